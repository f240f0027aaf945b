"""The `affine` dialect."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.interpreter import PythonValues
from xdsl.ir import Operation
from xdsl.ir.affine import AffineExpr, AffineMap, AffineSet

from xdsl_kernelgen.check.executor.attributes import get, mixed, segments, spans
from xdsl_kernelgen.check.executor.elements import Element, element_of
from xdsl_kernelgen.check.executor.errors import Trap
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.values import Tensor, index, ints
from xdsl_kernelgen.check.kernels.arith import ATOMIC_KINDS, combine
from xdsl_kernelgen.check.kernels.control import grid, steps_of
from xdsl_kernelgen.check.kernels.memref import load, store
from xdsl_kernelgen.check.kernels.registry import Kernel, kernel, simple_kernel


def _evaluate(expressions: Sequence[AffineExpr], dims: int, args: Sequence[Tensor]) -> list[int]:
    values = ints(args)
    try:
        return [expression.eval(values[:dims], values[dims:]) for expression in expressions]
    except ZeroDivisionError:
        raise Trap("division by zero") from None


def apply_map(mapping: AffineMap, args: Sequence[Tensor]) -> list[int]:
    return _evaluate(mapping.results, mapping.num_dims, args)


@kernel("affine.apply", "affine.min", "affine.max")
def _pick(op: Operation) -> Kernel:
    mapping, pick = get(op, "map"), max if op.name == "affine.max" else min

    def run(m: Machine, *args: Tensor) -> tuple[Tensor]:
        if not any(arg.shape for arg in args):
            return (index(pick(apply_map(mapping, args))),)
        # In the body of a structured op, the dimensions may be whole arrays.
        dims = [arg.defined() for arg in args[: mapping.num_dims]]
        symbols = ints(args[mapping.num_dims :])
        with np.errstate(divide="raise"):
            return (Tensor(np.asarray(mapping.results[0].eval(dims, symbols))),)

    return run


@kernel("affine.load")
def _load(op: Operation) -> Kernel:
    mapping = get(op, "map")
    return lambda m, buffer, *args: (load(m, buffer, list(map(index, apply_map(mapping, args)))),)


@kernel("affine.store")
def _store(op: Operation) -> Kernel:
    mapping = get(op, "map")
    return lambda m, value, buffer, *args: store(m, value, buffer, apply_map(mapping, args))


@kernel("affine.for")
def _for(op: Operation) -> Kernel:
    lower, upper, step = get(op, "lowerBoundMap"), get(op, "upperBoundMap"), get(op, "step")
    lower_args, upper_args, initial = segments(op)

    def run(m: Machine, *args: Any) -> PythonValues:
        carried = args[initial]
        start, stop = (
            max(apply_map(lower, args[lower_args])),
            min(apply_map(upper, args[upper_args])),
        )
        for at in steps_of(start, stop, step):
            carried = m.run_ssacfg_region(op.regions[0], (index(at), *carried))
        return carried

    return run


@simple_kernel("affine.if")
def _if(op: Operation, m: Machine, *args: Tensor, condition: AffineSet) -> PythonValues:
    for each in condition.constraints:
        lhs, rhs = _evaluate((each.lhs, each.rhs), condition.num_dims, args)
        if not getattr(operator, each.kind.name)(lhs, rhs):
            return m.run_ssacfg_region(op.regions[1], ())
    return m.run_ssacfg_region(op.regions[0], ())


def _neutral(kind: str, element: Element) -> Tensor:
    """The value from which a reduction of this kind starts."""
    floats = {"addf": 0, "mulf": 1, "maximumf": -math.inf, "minimumf": math.inf}
    floats |= {"maxnumf": math.nan, "minnumf": math.nan}
    if kind in floats:
        return Tensor(element.fit(np.float64(floats[kind])))
    ones, sign = (1 << element.bits) - 1, 1 << (element.bits - 1)
    bits = {"muli": 1, "andi": ones, "minui": ones, "maxsi": sign, "minsi": sign - 1}
    return Tensor(element.fit(np.uint64(bits.get(kind, 0))))


@kernel("affine.parallel")
def _parallel(op: Operation) -> Kernel:
    lower, upper = get(op, "lowerBoundsMap"), get(op, "upperBoundsMap")
    lower_groups = spans(get(op, "lowerBoundsGroups"))
    upper_groups = spans(get(op, "upperBoundsGroups"))
    kinds = [ATOMIC_KINDS[kind] for kind in get(op, "reductions")]
    elements = [element_of(type_) for type_ in op.result_types]
    split = lower.num_dims + lower.num_symbols

    def run(m: Machine, *args: Tensor) -> list[Tensor]:
        lows, highs = apply_map(lower, args[:split]), apply_map(upper, args[split:])
        ranges = [
            steps_of(max(lows[low]), min(highs[high]), step)
            for low, high, step in zip(lower_groups, upper_groups, get(op, "steps"), strict=True)
        ]
        totals = [_neutral(*each) for each in zip(kinds, elements, strict=True)]
        for point in grid(m, ranges):
            terms = m.run_ssacfg_region(op.regions[0], point)
            totals = [combine(*each) for each in zip(kinds, elements, totals, terms, strict=True)]
        return totals

    return run


@simple_kernel("affine.delinearize_index")
def _delinearize(op: Operation, m: Machine, linear: Tensor, *dynamic: Tensor) -> list[Tensor]:
    basis = mixed(get(op, "static_basis"), dynamic)
    rest, digits = int(linear), []
    for size in reversed(basis[len(basis) - len(op.results) + 1 :]):
        if size <= 0:
            raise Trap(f"a basis has the element {size}")
        rest, digit = divmod(rest, size)
        digits.append(index(digit))
    return [index(rest), *reversed(digits)]


@kernel("affine.linearize_index")
def _linearize(op: Operation) -> Kernel:
    digits, dynamic = segments(op)

    def run(m: Machine, *args: Tensor) -> tuple[Tensor]:
        basis = mixed(get(op, "static_basis"), args[dynamic])
        total, *rest = ints(args[digits])
        for digit, size in zip(rest, basis[len(basis) - len(rest) :], strict=True):
            total = total * size + digit
        return (index(total),)

    return run
