"""The attributes that change what an `arith` or `math` op means."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import TypeAlias

import numpy as np
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.attributes import flags, get
from xdsl_kernelgen.check.executor.elements import Array, Element, Function, element_of
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.kernels.registry import Kernel

Violation: TypeAlias = Callable[..., Array]
"""Takes an op's result and operands, and marks the elements at which a flag is violated."""

_FAST = {"nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"}
_EXCLUDED = {"nnan": np.isnan, "ninf": np.isinf}
_UNBOUNDED: dict[str, Function] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.shli": lambda a, b: a * 2.0 ** np.clip(b, 0, 64),
    "arith.trunci": operator.pos,
}


def _excludes(test: Function) -> Violation:
    return lambda *values: reduce(operator.or_, map(test, values))


def _wraps(op: Operation, flag: str) -> Violation:
    source, result = element_of(op.operands[0].type), element_of(op.results[0].type)
    read = Element.signed if flag == "nsw" else Element.unsigned

    def violated(out: Array, *operands: Array) -> Array:
        # Wrapping is off by 2^bits or more, which the rounding of doubles cannot hide.
        exact = _UNBOUNDED[op.name](*(read(source, x).astype(np.float64) for x in operands))
        return np.abs(exact - read(result, out)) >= 2.0 ** (result.bits - 1)

    return violated


def _inexact(op: Operation) -> Violation:
    fit = element_of(op.results[0].type).fit
    undo = operator.lshift if op.name.startswith("arith.shr") else operator.mul
    return lambda out, a, b: fit(undo(out, b)) != a


def with_flags(op: Operation, run: Kernel) -> Kernel:
    """Wrap `run` so that it gives poison where a flag of `op`, such as `nsw`, is violated."""
    fast = _FAST if "fast" in flags(op, "fastmath") else flags(op, "fastmath")
    violations = [_excludes(test) for flag, test in _EXCLUDED.items() if flag in fast]
    violations += (_wraps(op, flag) for flag in flags(op, "overflowFlags"))
    if get(op, "isExact", False):
        violations.append(_inexact(op))
    fast_math = {f"{op.name} with fastmath<{flag}>" for flag in fast - _EXCLUDED.keys()}
    if not (violations or fast_math):
        return run

    def flagged(m: Machine, *operands: Tensor) -> tuple[Tensor]:
        m.fast_math |= fast_math
        (result,) = run(m, *operands)
        poison = result.mask
        for violated in violations:
            poison = poison | violated(result.data, *(each.data for each in operands))
        return (Tensor(result.data, poison),)

    return flagged


def rounding(op: Operation, result: Element) -> Function:
    """A function that rounds to `result` as the `roundingmode` of `op` says."""
    mode = get(op, "roundingmode", 0)

    def directed(x: Array) -> Array:
        nearest = result.fit(x)
        other = result.step(nearest, np.where(np.abs(nearest) > np.abs(x), -1, 1))
        is_tie = np.abs(x - nearest) == np.abs(x - other)
        downward, upward, toward_zero = nearest > x, nearest < x, np.abs(nearest) > np.abs(x)
        ties_away = is_tie & ~toward_zero
        takes_other = (downward, upward, toward_zero, ties_away)[mode - 1]
        return np.where(takes_other, other, nearest)

    return directed if mode else operator.pos
