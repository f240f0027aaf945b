"""One module a pass: `PASS`, an instance, and `programs()`, a Hypothesis strategy of MLIR text."""

GENERATORS = [
    "copy_cleanup",
    "plan_memory",
    "reduce_while",
    "hoist",
    "constant_sinking",
    "lmhlo_while",
]
