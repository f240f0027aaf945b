"""Turning a NumPy function into the kernel of a `tf`, `tfl` or HLO op."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
from xdsl.dialects.builtin import NoneType
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.check.executor.elements import Element, Function, element_of
from xdsl_kernelgen.check.executor.errors import RuntimeFault, Trap
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.shapes import check_size
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.kernels.registry import Kernel, NoKernel, kernel, with_attributes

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


def result_types(op: Operation) -> Sequence[Attribute]:
    """An `lmhlo` op has no results. It writes to its last operand."""
    return op.operand_types[-1:] if op.name.startswith("lmhlo.") else op.result_types


def _build(builder: ArrayBuilder, computes: bool, op: Operation) -> Kernel:
    types = [t for t in (*op.operand_types, *op.result_types) if not isinstance(t, NoneType)]
    if op.regions or (computes and not all(element_of(type_).is_number for type_ in types)):
        raise NoKernel
    function, results = builder(op), [element_of(type_) for type_ in result_types(op)]
    absent = [i for i, type_ in enumerate(op.operand_types) if isinstance(type_, NoneType)]

    def on_buffers(m: Machine, *buffers: Buffer) -> None:
        (value,) = apply(m, function, [buffer.read() for buffer in buffers[:-1]], results)
        buffers[-1].assign(value)

    def on_tensors(m: Machine, *args: Tensor) -> list[Tensor]:
        present = [None if i in absent else arg for i, arg in enumerate(args)] if absent else args
        return apply(m, function, present, results)

    return on_buffers if op.name.startswith("lmhlo.") else on_tensors


def array_kernel(*names: str, computes: bool = True) -> Callable[[ArrayBuilder], ArrayBuilder]:
    """Register a builder of a function on arrays. An op that `computes` takes only numbers.

    A name such as `hlo.add` stands for that op in `stablehlo`, `mhlo` and `lmhlo`.
    """
    spelt = re.sub(r"\bhlo(\.\w+)", r"stablehlo\1 mhlo\1 lmhlo\1", " ".join(names))

    def register(builder: ArrayBuilder) -> ArrayBuilder:
        kernel(spelt)(partial(_build, builder, computes))
        return builder

    return register


def array_function(*names: str, computes: bool = True) -> Callable[[Function], Function]:
    """Register a function on arrays, whose keyword-only parameters are the op's attributes."""

    def register(function: Function) -> Function:
        array_kernel(*names, computes=computes)(partial(with_attributes, function))
        return function

    return register
