"""The `tensor` dialect."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor import shapes
from xdsl_kernelgen.check.executor.attributes import get, mixed, segments
from xdsl_kernelgen.check.executor.elements import element_of
from xdsl_kernelgen.check.executor.errors import RuntimeFault
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.shapes import check_size, ranked_shape
from xdsl_kernelgen.check.executor.values import Tensor, checked_indices, ints
from xdsl_kernelgen.check.kernels.control import grid
from xdsl_kernelgen.check.kernels.functions import concatenate
from xdsl_kernelgen.check.kernels.memref import slicer
from xdsl_kernelgen.check.kernels.registry import Kernel, kernel, simple_kernel


def extract(value: Tensor, indices: Sequence[Tensor]) -> Tensor:
    where = checked_indices(indices, value.shape)
    return value.rearranged(lambda data: data[where])


def insert(item: Tensor, target: Tensor, where: Any) -> Tensor:
    data, poison = np.array(target.data), np.array(target.mask)
    data[where], poison[where] = item.data, item.mask
    return Tensor(data, poison)


def insert_element(item: Tensor, target: Tensor, indices: Sequence[Tensor]) -> Tensor:
    return insert(item, target, shapes.check_indices(ints(indices), target.shape))


def reshape(value: Tensor, sizes: Sequence[int]) -> Tensor:
    if math.prod(check_size(sizes)) != value.data.size:
        raise RuntimeFault(f"shape {list(value.shape)} is reshaped to {list(sizes)}")
    return value.rearranged(lambda data: data.reshape(sizes))


@simple_kernel("tensor.empty", "flow.tensor.empty", "flow.tensor.alloca")
def _empty(op: Operation, m: Machine, *dynamic: Tensor) -> tuple[Tensor]:
    type_ = op.results[0].type
    sizes = check_size(mixed(ranked_shape(type_), dynamic))
    m.spend_elements(math.prod(sizes))
    return (Tensor.undefined(element_of(type_), sizes),)


@kernel("tensor.splat", "flow.tensor.splat", "vector.splat", "vector.broadcast")
def _splat(op: Operation) -> Kernel:
    shape = ranked_shape(op.results[0].type)

    def run(m: Machine, value: Tensor, *dynamic: Tensor) -> tuple[Tensor]:
        sizes = check_size(mixed(shape, dynamic))
        m.spend_elements(math.prod(sizes))
        return (value.rearranged(lambda data: np.broadcast_to(data, sizes)),)

    return run


@simple_kernel("tensor.cast")
def _cast(op: Operation, m: Machine, value: Tensor) -> tuple[Tensor]:
    if not shapes.has_shape(value.shape, shapes.shape_of(op.results[0].type)):
        raise RuntimeFault(f"a tensor of shape {list(value.shape)} is cast to another shape")
    return (value,)


simple_kernel("tensor.extract")(lambda op, m, value, *at: (extract(value, at),))
simple_kernel("tensor.insert")(lambda op, m, item, target, *at: (insert_element(item, target, at),))


@kernel("tensor.from_elements", "vector.from_elements")
def _from_elements(op: Operation) -> Kernel:
    dtype, shape = element_of(op.results[0].type).dtype, ranked_shape(op.results[0].type)

    def run(m: Machine, *items: Tensor) -> tuple[Tensor]:
        data, poison = np.array([i.data for i in items], dtype), np.array([i.mask for i in items])
        return (reshape(Tensor(data, poison), shape),)

    return run


@kernel("tensor.extract_slice")
def _extract_slice(op: Operation) -> Kernel:
    element, take = element_of(op.results[0].type), slicer(op, op.results[0].type)
    return lambda m, *args: (take(Buffer.holding(args[0], element), args).read(),)


@kernel("tensor.insert_slice")
def _insert_slice(op: Operation) -> Kernel:
    element, take = element_of(op.results[0].type), slicer(op, op.operands[0].type)

    def run(m: Machine, *args: Any) -> tuple[Tensor]:
        result = Buffer.holding(args[1], element)
        take(result, args).assign(args[0])
        return (result.read(),)

    return run


@kernel("tensor.parallel_insert_slice")
def _parallel_insert_slice(op: Operation) -> Kernel:
    take = slicer(op, op.operands[0].type)
    return lambda m, *args: take(args[1].result, args).assign(args[0])


@simple_kernel("tensor.reshape")
def _reshape(op: Operation, m: Machine, value: Tensor, shape: Tensor) -> tuple[Tensor]:
    return (reshape(value, shape.defined().tolist()),)


@simple_kernel("tensor.expand_shape")
def _expand(op: Operation, m: Machine, value: Tensor, *sizes: Any, static_output_shape: Any) -> Any:
    return (reshape(value, mixed(static_output_shape, sizes)),)


@simple_kernel("tensor.collapse_shape")
def _collapse(op: Operation, m: Machine, value: Tensor, *, reassociation: Any) -> tuple[Tensor]:
    sizes = [math.prod(value.shape[axis] for axis in group) for group in reassociation]
    return (reshape(value, sizes),)


@simple_kernel("tensor.concat")
def _concat(op: Operation, m: Machine, *parts: Tensor, dim: int) -> tuple[Tensor]:
    if len({part.shape[:dim] + part.shape[dim + 1 :] for part in parts}) > 1:
        raise RuntimeFault("tensors of different shapes are concatenated")
    data = concatenate([part.data for part in parts], dim)
    return (Tensor(data, np.concatenate([part.mask for part in parts], dim)),)


def _generated(op: Operation, m: Machine, sizes: Sequence[int]) -> Buffer:
    """A buffer that holds what the region of `op` yields at each index."""
    body, result = op.regions[0], Buffer.scratch(element_of(op.results[0].type), sizes)
    uses_indices = any(argument.first_use for argument in body.block.args)
    for point in grid(m, [range(size if uses_indices else min(size, 1)) for size in sizes]):
        (item,) = m.run_ssacfg_region(body, point)
        result.write(item, tuple(ints(point)) if uses_indices else ...)
    return result


@simple_kernel("tensor.generate")
def _generate(op: Operation, m: Machine, *dynamic: Tensor) -> tuple[Tensor]:
    return (_generated(op, m, mixed(ranked_shape(op.results[0].type), dynamic)).read(),)


@kernel("tensor.pad")
def _pad(op: Operation) -> Kernel:
    _, low, high = segments(op)

    def run(m: Machine, *args: Tensor) -> tuple[Tensor]:
        before = mixed(get(op, "static_low"), args[low])
        after = mixed(get(op, "static_high"), args[high])
        inner = args[0].shape
        result = _generated(op, m, list(map(sum, zip(before, inner, after, strict=True))))
        result.subview(before, inner, [1] * len(inner)).assign(args[0])
        return (result.read(),)

    return run
