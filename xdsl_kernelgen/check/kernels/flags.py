"""The attributes that change what an `arith` or `math` op means."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce
from typing import TypeAlias

import numpy as np
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.attributes import flags, get
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.program import Run
from xdsl_kernelgen.check.executor.values import Array, Element, Tensor, element_of
from xdsl_kernelgen.check.kernels.functions import Function

Breach: TypeAlias = Callable[..., Array]
"""From an op's result and operands, the places where a promise of the op does not hold."""

_FAST = {"nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"}
_EXCLUDED = {"nnan": np.isnan, "ninf": np.isinf}
_UNBOUNDED: dict[str, Function] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.shli": lambda a, b: a * 2.0 ** np.clip(b, 0, 64),
    "arith.trunci": operator.pos,
}


def _excludes(test: Function) -> Breach:
    return lambda *values: reduce(operator.or_, map(test, values))


def _wraps(op: Operation, flag: str) -> Breach:
    source, result = element_of(op.operands[0].type), element_of(op.results[0].type)
    read = Element.signed if flag == "nsw" else Element.unsigned

    def breach(out: Array, *operands: Array) -> Array:
        # Wrapping is off by 2^bits or more, which the rounding of doubles cannot hide.
        true = _UNBOUNDED[op.name](*(read(source, x).astype(np.float64) for x in operands))
        return np.abs(true - read(result, out)) >= 2.0 ** (result.bits - 1)

    return breach


def _is_inexact(op: Operation) -> Breach:
    fit = element_of(op.results[0].type).fit
    undo = operator.lshift if op.name.startswith("arith.shr") else operator.mul
    return lambda out, a, b: fit(undo(out, b)) != a


def with_flags(op: Operation, run: Run) -> Run:
    """`run`, giving poison where a flag of `op` promises what is not so."""
    fast = _FAST if "fast" in flags(op, "fastmath") else flags(op, "fastmath")
    breaches = [_excludes(test) for flag, test in _EXCLUDED.items() if flag in fast]
    breaches += (_wraps(op, flag) for flag in flags(op, "overflowFlags"))
    if get(op, "isExact", False):
        breaches.append(_is_inexact(op))
    fast_math = {f"{op.name} with fastmath<{flag}>" for flag in fast - _EXCLUDED.keys()}
    if not (breaches or fast_math):
        return run

    def flagged(m: Machine, *operands: Tensor) -> tuple[Tensor]:
        m.fast_math |= fast_math
        (result,) = run(m, *operands)
        found = (breach(result.data, *(each.data for each in operands)) for breach in breaches)
        return (Tensor(result.data, reduce(operator.or_, found, result.mask)),)

    return flagged


def rounding(op: Operation, result: Element) -> Function:
    """Rounds to `result` as the `roundingmode` of `op` says."""
    mode = get(op, "roundingmode", 0)

    def directed(x: Array) -> Array:
        nearest = result.fit(x)
        other = result.step(nearest, np.where(np.abs(nearest) > np.abs(x), -1, 1))
        is_tie = np.abs(x - nearest) == np.abs(x - other)
        downward, upward, toward_zero = nearest > x, nearest < x, np.abs(nearest) > np.abs(x)
        takes_other = (downward, upward, toward_zero, is_tie & ~toward_zero)[mode - 1]
        return np.where(takes_other, other, nearest)

    return directed if mode else operator.pos
