"""How ops are defined: their classes and rows, their syntax, their traits, and the lookup."""
