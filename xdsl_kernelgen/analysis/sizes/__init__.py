"""Sizes that are known only at run time, as formulas over the sizes of a function's arguments.

`polynomials` has the arithmetic, `symbols` what is not a sum or a product, and `intervals` the runs
of indices that a loop goes through. `buffers.sizes` finds the formula of an SSA value.
"""
