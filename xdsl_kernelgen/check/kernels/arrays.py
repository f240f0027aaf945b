"""Turning a NumPy function into the kernel of a `tf`, `tfl` or `mhlo` op."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from xdsl.dialects.builtin import NoneType
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.errors import RuntimeFault, Trap
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.program import Run
from xdsl_kernelgen.check.executor.values import Element, Tensor, check_size, element_of
from xdsl_kernelgen.check.kernels.functions import Function
from xdsl_kernelgen.check.kernels.registry import NoKernel, kernel

ArrayBuilder: TypeAlias = Callable[[Operation], Function]
"""Returns a function from arrays (None for an absent operand) to one array or a list of them."""


def apply(
    m: Machine, function: Function, args: Sequence[Tensor | None], results: Sequence[Element]
) -> list[Tensor]:
    """Poison anywhere in an operand makes all of every result poison."""
    m.spend_elements(sum([arg.data.size for arg in args if arg is not None]))
    try:
        out = function(*[None if arg is None else arg.data for arg in args])
    except (ValueError, IndexError) as error:
        if any(arg is not None and arg.poison is not None for arg in args):
            raise RuntimeFault("a size or an index depends on an uninitialised value") from None
        raise Trap(f"the operands do not fit the op: {str(error).strip()}") from None
    poison = np.True_ if any(arg is not None and arg.poison is not None for arg in args) else None
    values = []
    for data, element in zip(out if isinstance(out, list) else [out], results, strict=True):
        data = np.asarray(data)
        m.spend_elements(math.prod(check_size(data.shape)))
        values.append(Tensor(element.fit(data), poison))
    return values


def array_kernel(*names: str, computes: bool = True) -> Callable[[ArrayBuilder], ArrayBuilder]:
    """An op that `computes` needs plain numbers; one that only moves elements takes any."""

    def register(builder: ArrayBuilder) -> ArrayBuilder:
        @kernel(*names)
        def build(op: Operation) -> Run:
            present = [not isinstance(operand.type, NoneType) for operand in op.operands]
            values = [v for v in (*op.operands, *op.results) if not isinstance(v.type, NoneType)]
            if op.regions or (computes and not all(element_of(v.type).is_number for v in values)):
                raise NoKernel
            function, results = builder(op), [element_of(result.type) for result in op.results]
            if all(present):
                return lambda m, *args: apply(m, function, args, results)
            return lambda m, *args: apply(
                m, function, [a if p else None for a, p in zip(args, present, strict=True)], results
            )

        return builder

    return register


def array_function(*names: str, computes: bool = True) -> Callable[[Function], Function]:
    """Like `array_kernel`, for ops without attributes."""

    def register(function: Function) -> Function:
        array_kernel(*names, computes=computes)(lambda op: function)
        return function

    return register
