"""The ops of `stablehlo`, `mhlo` and `lmhlo`, apart from those in `elementwise`."""

import math
import operator
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import DictionaryAttr
from xdsl.interpreter import PythonValues
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.check.executor import attributes
from xdsl_kernelgen.check.executor.attributes import get, keyword
from xdsl_kernelgen.check.executor.elements import Array, Function
from xdsl_kernelgen.check.executor.errors import Unsupported
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.shapes import DYNAMIC, check_size, ranked_shape
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.kernels import functions
from xdsl_kernelgen.check.kernels.arrays import array_function, array_kernel, result_types
from xdsl_kernelgen.check.kernels.control import if_regions
from xdsl_kernelgen.check.kernels.elementwise import HLO_OPS
from xdsl_kernelgen.check.kernels.functions import broadcasting
from xdsl_kernelgen.check.kernels.registry import Kernel, NoKernel, kernel, simple_kernel
from xdsl_kernelgen.check.kernels.tf_control import case_of_regions, pick_case

_MAX_I32 = 2**31 - 1


def _on_tensors(name: str) -> str:
    """The op `name` in `stablehlo` and `mhlo`, for a kernel that does not serve `lmhlo`."""
    return f"stablehlo.{name} mhlo.{name}"


_SCALAR_NAMES = [*HLO_OPS, "hlo.compare", "hlo.constant", "hlo.convert", "hlo.return"]
_SCALAR_OPS = {prefix + name for name in _SCALAR_NAMES for prefix in ("stable", "m")}
"""A region of these, written for scalars, computes the same for each element of arrays."""


def _static_shape(type_: Attribute) -> tuple[int, ...]:
    if DYNAMIC in ranked_shape(type_):
        raise NoKernel
    return ranked_shape(type_)


@array_kernel("hlo.compare")
def _compare(op: Operation) -> Function:
    if keyword(op, "compare_type", "") == "TOTALORDER":
        raise NoKernel
    return broadcasting(getattr(operator, keyword(op, "comparison_direction").lower()))


@array_kernel("hlo.broadcast_in_dim")
def _broadcast(op: Operation) -> Function:
    shape, axes = _static_shape(result_types(op)[0]), get(op, "broadcast_dimensions")

    def run(x: Array) -> Array:
        sizes = dict(zip(axes, x.shape, strict=True))
        spread = np.transpose(x, np.argsort(axes).tolist())
        return np.broadcast_to(spread.reshape([sizes.get(a, 1) for a in range(len(shape))]), shape)

    return run


@array_kernel("hlo.reshape")
def _reshape(op: Operation) -> Function:
    shape = _static_shape(result_types(op)[0])
    return lambda x: x.reshape(shape)


@array_function("hlo.transpose")
def _transpose(x: Array, *, permutation: list[int]) -> Array:
    return np.transpose(x, permutation)


@array_kernel("hlo.dot", "hlo.dot_general")
def _dot(op: Operation) -> Function:
    numbers = attributes.optional(op, "dot_dimension_numbers")
    if numbers is None:
        return functions.matmul
    if isinstance(numbers, DictionaryAttr):
        fields = {key: attributes.plain(value) for key, value in numbers.data.items()}
    else:
        listed = re.findall(r"(\w+)\s*=\s*\[(.*?)\]", str(numbers))
        fields = {key: [*map(int, re.findall(r"\d+", value))] for key, value in listed}

    def matrices(x: Array, side: str) -> tuple[Array, tuple[int, ...]]:
        """`x` with the shape (batch..., free, contracted), and the sizes of its free axes."""
        batch = fields.get(f"{side}_batching_dimensions", [])
        summed = fields.get(f"{side}_contracting_dimensions", [])
        free = [axis for axis in range(x.ndim) if axis not in (*batch, *summed)]
        sizes = [tuple(x.shape[axis] for axis in axes) for axes in (batch, free, summed)]
        ordered = np.transpose(x, [*batch, *free, *summed])
        return ordered.reshape(*sizes[0], *map(math.prod, sizes[1:])), sizes[1]

    def run(a: Array, b: Array) -> Array:
        (left, rows), (right, columns) = matrices(a, "lhs"), matrices(b, "rhs")
        product = functions.matmul(left, right.swapaxes(-1, -2))
        return product.reshape((*product.shape[:-2], *rows, *columns))

    return run


@kernel(_on_tensors("case"), _on_tensors("if"))
def _branch(op: Operation) -> Kernel:
    if len(op.operands) != 1:  # Old versions pass an operand to each region.
        raise NoKernel
    return case_of_regions(op) if op.name.endswith("case") else if_regions(op)


@array_kernel(_on_tensors("iota"))
def _iota(op: Operation) -> Function:
    shape, axis = check_size(_static_shape(op.results[0].type)), get(op, "iota_dimension")
    return lambda: np.broadcast_to(np.indices(shape, sparse=True)[axis], shape)


@array_function(_on_tensors("concatenate"), computes=False)
def _concatenate(*parts: Array, dimension: int) -> Array:
    return functions.concatenate(parts, dimension)


@array_function(_on_tensors("reverse"), computes=False)
def _reverse(x: Array, *, dimensions: list[int]) -> Array:
    return np.flip(x, tuple(dimensions))


@array_function(_on_tensors("slice"), computes=False)
def _slice(x: Array, *, start_indices: Any, limit_indices: Any, strides: Any) -> Array:
    return x[tuple(map(slice, start_indices, limit_indices, strides))]


def _window(whole: Array, starts: Sequence[Array], sizes: Sequence[int]) -> tuple[slice, ...]:
    """A start that is out of range is moved until the window fits."""
    room = np.subtract(whole.shape, sizes).tolist()
    moved = (min(max(int(start), 0), most) for start, most in zip(starts, room, strict=True))
    return tuple(slice(start, start + size) for start, size in zip(moved, sizes, strict=True))


@array_function(_on_tensors("dynamic_slice"), computes=False)
def _dynamic_slice(x: Array, *starts: Array, slice_sizes: list[int]) -> Array:
    return x[_window(x, starts, slice_sizes)]


@array_function(_on_tensors("dynamic_update_slice"), computes=False)
def _dynamic_update_slice(x: Array, update: Array, *starts: Array) -> Array:
    result = x.copy()
    result[_window(x, starts, update.shape)] = update
    return result


@array_function(_on_tensors("pad"), computes=False)
def _pad(
    x: Array, value: Array, *, edge_padding_low: Any, interior_padding: Any, edge_padding_high: Any
) -> Array:
    axes = zip(edge_padding_low, interior_padding, edge_padding_high, strict=True)
    for axis, (low, gap, high) in enumerate(axes):
        count = x.shape[axis]
        size = low + count + max(count - 1, 0) * gap + high
        places = low + np.arange(count) * (gap + 1)
        stays = (places >= 0) & (places < size)  # A negative padding cuts elements off.
        padded = np.full(check_size((*x.shape[:axis], size, *x.shape[axis + 1 :])), value)
        np.moveaxis(padded, axis, 0)[places[stays]] = np.moveaxis(x, axis, 0)[stays]
        x = padded
    return x


@kernel(_on_tensors("reduce"))
def _reduce(op: Operation) -> Kernel:
    """The op leaves the order open, so neighbours are combined in pairs, on whole arrays."""
    axes, body, count = get(op, "dimensions"), op.regions[0], len(op.results)
    is_on_scalars = all(not ranked_shape(each.type) for each in body.block.args)
    if not is_on_scalars or any(each.name not in _SCALAR_OPS for each in body.ops):
        raise NoKernel

    def stacked(value: Tensor, initial: Tensor) -> Tensor:
        data = np.moveaxis(value.data, axes, range(len(axes)))
        rest = data.shape[len(axes) :]
        data = data.reshape(math.prod(data.shape[: len(axes)]), *rest)
        data = np.concatenate([np.broadcast_to(initial.data, (1, *rest)), data])
        return Tensor(data, None if value.poison is None and initial.poison is None else np.True_)

    def part(value: Tensor, which: Any) -> Tensor:
        return Tensor(value.data[which], None if value.poison is None else np.True_)

    def run(m: Machine, *args: Tensor) -> list[Tensor]:
        stacks = [*map(stacked, args[:count], args[count:])]
        while (length := len(stacks[0].data)) > 1:
            paired = length - length % 2
            halves = [part(s, slice(start, paired, 2)) for start in (0, 1) for s in stacks]
            for i, made in enumerate(m.run_ssacfg_region(body, halves)):
                pairs = np.broadcast_to(made.data, halves[0].shape)
                data = np.concatenate([pairs, stacks[i].data[paired:]])
                is_clean = made.poison is None and stacks[i].poison is None
                stacks[i] = Tensor(data, None if is_clean else np.True_)
        return [part(stack, (0, ...)) for stack in stacks]

    return run


@kernel("lmhlo.constant")
def _constant(op: Operation) -> Kernel:
    value = attributes.constant(attributes.required(op, "value"), op.operands[0].type)
    return lambda m, target: target.assign(value)


@kernel("lmhlo.while")
def _while(op: Operation) -> Kernel:
    condition, body = op.regions
    count = get(op, "trip_count", -1)

    def counted(m: Machine, *predicates: Buffer) -> None:
        for _ in range(count):
            m.run_ssacfg_region(body, ())

    def tested(m: Machine, predicate: Buffer) -> None:
        m.run_ssacfg_region(condition, ())
        while predicate.read():
            m.run_ssacfg_region(body, ())
            m.run_ssacfg_region(condition, ())

    if 0 <= count <= _MAX_I32:
        return counted
    if len(op.operands) != 1:
        raise Unsupported(f"the loop has {len(op.operands)} predicates instead of one")
    return tested


@simple_kernel("lmhlo.case")
def _case(op: Operation, m: Machine, selector: Buffer) -> PythonValues:
    return m.run_ssacfg_region(pick_case(op.regions, selector.read()), ())
