"""Proving the functions of a pair of modules."""

from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.check.executor.errors import MALFORMED, ExecutionError
from xdsl_kernelgen.check.executor.program import Program
from xdsl_kernelgen.check.executor.symbols import is_same_code
from xdsl_kernelgen.check.options import CheckOptions
from xdsl_kernelgen.check.proof.function import FunctionProver, Proof
from xdsl_kernelgen.check.proof.kernels import compile_for_proof
from xdsl_kernelgen.check.proof.loops import common_loops
from xdsl_kernelgen.check.proof.machine import Side
from xdsl_kernelgen.check.proof.step import Steps
from xdsl_kernelgen.check.proof.terms import NotProved
from xdsl_kernelgen.check.search.ignored_attributes import change_in_ignored_attributes

_FEW_OPS, _MANY_OPS = 100, 50_000
_FAILURES = (ExecutionError, MemoryError, RecursionError, *MALFORMED)


def prove_functions(
    before: ModuleOp, after: ModuleOp, names: Sequence[str], options: CheckOptions
) -> dict[str, Proof]:
    """A proof, or the obstacle to one, for each of these functions. Both modules define them."""
    old, new = (Program(module, compile_for_proof) for module in (before, after))
    sides = Side(old, Steps(old), is_after=False), Side(new, Steps(new), is_after=True)
    try:
        if not is_same_code(*(each.reachable_from(each.initializers) for each in (old, new))):
            raise NotProved("because the initializers have changed")
        mutable = old.mutable_globals.keys() & old.globals.keys()
        passable = {name for name in mutable if old.may_be_passed(old.globals[name])}
        loops = common_loops(*sides)
        for side in sides:
            side.common_loops, side.passable_globals = loops, passable
        with np.errstate(all="ignore"):
            proofs = {name: _prove(*sides, name, options) for name in names}
    except _FAILURES as error:
        return dict.fromkeys(names, _failed(error))
    if doubt := change_in_ignored_attributes(old, new):
        return {name: Proof(proofs[name].obstacle or f"because {doubt}") for name in names}
    return proofs


def _prove(before: Side, after: Side, name: str, options: CheckOptions) -> Proof:
    """A loop as one step is quick. If the proof then fails, unrolling the loop may tell more."""
    failed = []
    for max_unrolled in (_FEW_OPS, _MANY_OPS):
        before.max_unrolled = after.max_unrolled = max_unrolled
        before.shortest_step = float("inf")
        try:
            return FunctionProver(before, after, name, options).run()
        except _FAILURES as error:
            failed.append(_failed(error))
        if before.shortest_step > _MANY_OPS:
            break
    return failed[0]


def _failed(error: Exception) -> Proof:
    is_explained = isinstance(error, NotProved)
    return Proof(str(error) if is_explained else f"on {error!r}")
