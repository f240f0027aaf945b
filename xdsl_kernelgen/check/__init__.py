"""Checks that a rewrite kept a program's meaning, by running both versions.

BEFORE is the original and AFTER the rewritten one. `modules` first tries the `proof`, which runs
both on names instead of numbers. For what that leaves open, the *sampler* looks for a
counterexample: `search` chooses inputs and compares the runs, which `executor` and `kernels` carry
out. `litert` does both jobs for `.tflite` models.
"""

from xdsl_kernelgen.check.equivalence import check_equivalence
from xdsl_kernelgen.check.verdict import Verdict

__all__ = ["Verdict", "check_equivalence"]
