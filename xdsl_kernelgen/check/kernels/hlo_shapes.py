"""The ops of `stablehlo` and `mhlo` that move elements about, reduce them, or have regions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.attributes import get
from xdsl_kernelgen.check.executor.elements import Array, Function
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.shapes import check_size, ranked_shape
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.kernels.arrays import array_function, array_kernel
from xdsl_kernelgen.check.kernels.control import if_regions
from xdsl_kernelgen.check.kernels.functions import concatenate
from xdsl_kernelgen.check.kernels.hlo import SCALAR_OPS, hlo, static_shape
from xdsl_kernelgen.check.kernels.registry import Kernel, NoKernel, kernel
from xdsl_kernelgen.check.kernels.tf_control import case_of_regions


@kernel(hlo("case"), hlo("if"))
def _branch(op: Operation) -> Kernel:
    if len(op.operands) != 1:  # Old versions pass an operand to each region.
        raise NoKernel
    return case_of_regions(op) if op.name.endswith("case") else if_regions(op)


@array_kernel(hlo("iota"))
def _iota(op: Operation) -> Function:
    shape, axis = check_size(static_shape(op.results[0].type)), get(op, "iota_dimension")
    return lambda: np.broadcast_to(np.indices(shape, sparse=True)[axis], shape)


@array_kernel(hlo("concatenate"), computes=False)
def _concatenate(op: Operation) -> Function:
    axis = get(op, "dimension")
    return lambda *parts: concatenate(parts, axis)


@array_kernel(hlo("reverse"), computes=False)
def _reverse(op: Operation) -> Function:
    axes = get(op, "dimensions")
    return lambda x: np.flip(x, axes)


@array_kernel(hlo("slice"), computes=False)
def _slice(op: Operation) -> Function:
    bounds = (get(op, name) for name in ("start_indices", "limit_indices", "strides"))
    window = tuple(map(slice, *bounds))
    return lambda x: x[window]


def _window(whole: Array, starts: Sequence[Array], sizes: Sequence[int]) -> tuple[slice, ...]:
    """A start that is out of range is moved until the window fits."""
    room = np.subtract(whole.shape, sizes).tolist()
    moved = (min(max(int(start), 0), most) for start, most in zip(starts, room, strict=True))
    return tuple(slice(start, start + size) for start, size in zip(moved, sizes, strict=True))


@array_kernel(hlo("dynamic_slice"), computes=False)
def _dynamic_slice(op: Operation) -> Function:
    sizes = get(op, "slice_sizes")
    return lambda x, *starts: x[_window(x, starts, sizes)]


@array_function(hlo("dynamic_update_slice"), computes=False)
def _dynamic_update_slice(x: Array, update: Array, *starts: Array) -> Array:
    result = x.copy()
    result[_window(x, starts, update.shape)] = update
    return result


@array_kernel(hlo("pad"), computes=False)
def _pad(op: Operation) -> Function:
    lows, gaps = get(op, "edge_padding_low"), get(op, "interior_padding")
    highs = get(op, "edge_padding_high")

    def run(x: Array, value: Array) -> Array:
        for axis, (low, gap, high) in enumerate(zip(lows, gaps, highs, strict=True)):
            count = x.shape[axis]
            size = low + count + max(count - 1, 0) * gap + high
            places = low + np.arange(count) * (gap + 1)
            stays = (places >= 0) & (places < size)  # A negative padding cuts elements off.
            padded = np.full(check_size((*x.shape[:axis], size, *x.shape[axis + 1 :])), value)
            np.moveaxis(padded, axis, 0)[places[stays]] = np.moveaxis(x, axis, 0)[stays]
            x = padded
        return x

    return run


@kernel(hlo("reduce"))
def _reduce(op: Operation) -> Kernel:
    """The op leaves the order open, so neighbours are combined in pairs, on whole arrays."""
    axes, body, count = get(op, "dimensions"), op.regions[0], len(op.results)
    is_on_scalars = all(not ranked_shape(each.type) for each in body.block.args)
    if not is_on_scalars or any(each.name not in SCALAR_OPS for each in body.ops):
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
