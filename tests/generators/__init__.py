"""Generators of random MLIR programs.

Those that the checker can run have `PASS`, the pass that they are for, and `programs()`, a
Hypothesis strategy of text. The others are for the native tools: see `tests/transforms/native_*.py`.
"""

GENERATORS = [
    "copy_cleanup",
    "crowded",
    "contents",
    "nests",
    "plan_memory",
    "loops",
    "reduce_while",
    "cnns",
    "cnn_plans",
    "hoist",
    "constant_sinking",
    "lmhlo_while",
]
"""The modules that have `PASS` and `programs()`."""
