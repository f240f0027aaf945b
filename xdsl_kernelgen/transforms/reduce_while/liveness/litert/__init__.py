"""Keeps the dead values and ops without which LiteRT might run a model wrongly.

LiteRT's `WHILE` and `IF` each have two modes. They use the *fixed mode* unless an op in their
subgraph is sized at run time, or a value changes its shape. That op or value may be dead, so to
remove it can change the mode. The fixed mode is right only for some values. So the mode may change
only if every live value is shown to be one of those.

`subgraph` works out what LiteRT makes of the ops of a function, and `modes` applies the rule.
"""
