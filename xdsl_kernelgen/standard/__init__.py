"""What xDSL's own dialects lack of MLIR's: ops, syntax and effects.

Where xDSL has a class, the op is an instance of that, and its row here corrects the facts.
"""
