"""Turning a NumPy function into the kernel of a `tf`, `tfl` or `mhlo` op."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from xdsl.dialects.builtin import NoneType
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.elements import Element, element_of
from xdsl_kernelgen.check.executor.errors import RuntimeFault, Trap
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.program import Run
from xdsl_kernelgen.check.executor.shapes import check_size
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.kernels.functions import Function
from xdsl_kernelgen.check.kernels.registry import NoKernel, kernel

ArrayBuilder: TypeAlias = Callable[[Operation], Function]
"""Returns a function from arrays (None for an absent operand) to one array or a list of them."""


def apply(
    m: Machine, function: Function, args: Sequence[Tensor | None], results: Sequence[Element]
) -> list[Tensor]:
    """Call `function` on the arrays of `args`. Poison in any operand makes every result poison."""
    present = [arg for arg in args if arg is not None]
    m.spend_elements(sum([arg.data.size for arg in present]))
    poison = np.True_ if any(arg.poison is not None for arg in present) else None
    try:
        out = function(*[None if arg is None else arg.data for arg in args])
    except (ValueError, IndexError) as error:
        if poison:
            raise RuntimeFault("a size or an index depends on an uninitialised value") from None
        raise Trap(f"the operands do not fit the op: {str(error).strip()}") from None
    arrays, values = out if isinstance(out, list) else [out], []
    for data, element in zip(map(np.asarray, arrays), results, strict=True):
        m.spend_elements(math.prod(check_size(data.shape)))
        values.append(Tensor(element.fit(data), poison))
    return values


def array_kernel(*names: str, computes: bool = True) -> Callable[[ArrayBuilder], ArrayBuilder]:
    """Register a builder of a function on arrays. An op that `computes` takes only numbers."""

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
    """Register a function on arrays, for ops that have no attributes."""

    def register(function: Function) -> Function:
        array_kernel(*names, computes=computes)(lambda op: function)
        return function

    return register
