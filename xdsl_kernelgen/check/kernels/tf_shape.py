"""The `tf` and `tfl` ops that move elements about."""

import math
from itertools import accumulate
from typing import Any

import numpy as np
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.attributes import get, keyword
from xdsl_kernelgen.check.executor.elements import Array, Function, element_of
from xdsl_kernelgen.check.executor.shapes import check_size
from xdsl_kernelgen.check.executor.values import token
from xdsl_kernelgen.check.kernels.arrays import array_function, array_kernel
from xdsl_kernelgen.check.kernels.elementwise import activated
from xdsl_kernelgen.check.kernels.functions import concatenate, divisor
from xdsl_kernelgen.check.kernels.registry import NoKernel, simple_kernel


def _list(x: Array) -> list[int]:
    return list(x.ravel().tolist())


_NONE = (token("none"),)
simple_kernel("tfl.no_value")(lambda op, m: _NONE)

_MOVES: dict[str, Function] = {
    "tf.BroadcastTo tfl.broadcast_to": lambda x, to: np.broadcast_to(x, check_size(_list(to))),
    "tf.ConcatV2": lambda *args: concatenate(args[:-1], args[-1].item()),
    "tf.ExpandDims tfl.expand_dims": lambda x, axis: np.expand_dims(x, axis.item()),
    "tf.Fill tfl.fill": lambda shape, x: np.broadcast_to(x, check_size(_list(shape))),
    "tf.Rank tfl.rank": np.ndim,
    "tf.Reshape tfl.reshape": lambda x, shape: x.reshape(_list(shape)),
    "tf.ReverseV2 tfl.reverse_v2": lambda x, axes: np.flip(x, tuple(_list(axes))),
    "tf.Shape tfl.shape": lambda x: np.array(x.shape, np.int64),
    "tf.Size": np.size,
    "tf.Squeeze tfl.squeeze": lambda x, *, squeeze_dims=(): x.squeeze(tuple(squeeze_dims) or None),
    "tf.Transpose tfl.transpose": lambda x, axes: np.transpose(x, _list(axes)),
}
for _names, _move in _MOVES.items():
    array_function(_names, computes=False)(_move)


@array_function("tf.Tile", "tfl.tile", computes=False)
def _tile(x: Array, times: Array) -> Array:
    check_size([size * n for size, n in zip(x.shape, _list(times), strict=True)])
    return np.tile(x, _list(times))


@array_function("tf.Range", "tfl.range")
def _range(start: Array, limit: Array, delta: Array) -> Array:
    count = (limit.item() - start.item()) / divisor(delta).item() if delta else math.nan
    if not math.isfinite(count):
        raise ValueError("the range has no end")
    return start + delta * np.arange(*check_size([math.ceil(count)]))


@array_function("tf.Pad", "tf.PadV2", "tfl.pad", "tfl.padv2")
def _pad(x: Array, pads: Array, value: Array = 0) -> Array:
    check_size([size + sum(both) for size, both in zip(x.shape, pads.tolist(), strict=True)])
    return np.pad(x, pads, constant_values=value)


@array_kernel("tfl.concatenation", computes=False)
def _concatenation(op: Operation) -> Function:
    axis, is_plain = get(op, "axis"), keyword(op, "fused_activation_function", "NONE") == "NONE"
    if not (is_plain or element_of(op.results[0].type).is_number):
        raise NoKernel
    return activated(op, lambda *parts: concatenate(parts, axis))


@array_function("tf.Pack", "tfl.pack", computes=False)
def _pack(*parts: Array, axis: int = 0) -> Array:
    return concatenate([np.expand_dims(part, axis) for part in parts], axis)


@array_kernel("tf.Unpack", "tfl.unpack", computes=False)
def _unpack(op: Operation) -> Function:
    axis = get(op, "axis", 0)

    def run(x: Array) -> list[Array]:
        if x.shape[axis] != len(op.results):
            raise ValueError(f"{x.shape[axis]} slices for {len(op.results)} results")
        return list(np.moveaxis(x, axis, 0))

    return run


@array_kernel("tf.Split", "tfl.split", computes=False)
def _split(op: Operation) -> Function:
    return lambda axis, x: list(np.split(x, len(op.results), axis.item()))


@array_function("tf.SplitV", "tfl.split_v", computes=False)
def _split_v(x: Array, sizes: Array, axis: Array) -> list[Array]:
    rest = x.shape[axis.item()] - sum(size for size in _list(sizes) if size >= 0)
    ends = list(accumulate(rest if size < 0 else size for size in _list(sizes)))
    return list(np.split(x, ends[:-1], axis.item()))


@array_function("tf.Slice", "tfl.slice", computes=False)
def _slice(x: Array, begins: Array, sizes: Array) -> Array:
    where = []
    for begin, size, limit in zip(_list(begins), _list(sizes), x.shape, strict=True):
        end = limit if size == -1 else begin + size
        if not 0 <= begin <= end <= limit:
            raise IndexError(f"the slice {begin}:{end} is out of bounds of size {limit}")
        where.append(slice(begin, end))
    return x[tuple(where)]


@array_kernel("tf.StridedSlice", "tfl.strided_slice", computes=False)
def _strided_slice(op: Operation) -> Function:
    from_start, to_end, ellipsis, new_axis, shrink = (
        get(op, f"{name}_mask", 0)
        for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
    )
    ends_are_sizes = get(op, "offset", False)

    def item(bit: int, begin: int, end: int, step: int) -> Any:
        if bit & (ellipsis | new_axis):
            return ... if bit & ellipsis else None
        if bit & shrink:
            return 0 if bit & from_start else begin
        if ends_are_sizes:
            end += begin
        return slice(None if bit & from_start else begin, None if bit & to_end else end, step)

    def run(x: Array, *bounds: Array) -> Array:
        specs = zip(*map(_list, bounds), strict=True)
        return x[tuple(item(1 << position, *spec) for position, spec in enumerate(specs))]

    return run


@array_kernel("tf.GatherV2", "tfl.gather", computes=False)
def _gather(op: Operation) -> Function:
    if get(op, "batch_dims", 0):
        raise NoKernel
    stated = get(op, "axis", 0)

    def run(x: Array, indices: Array, axis: Array | None = None) -> Array:
        if indices.size and indices.min() < 0:
            raise IndexError(f"index {indices.min()} is negative")
        along = stated if axis is None else axis.item()
        check_size([indices.size, x.size // max(x.shape[along], 1)])
        return np.take(x, indices, along)

    return run


@array_function("tf.OneHot", "tfl.one_hot")
def _one_hot(indices: Array, depth: Array, on: Array, off: Array, *, axis: int = -1) -> Array:
    check_size([indices.size, depth.item()])
    hot = np.asarray(indices)[..., None] == np.arange(depth.item())
    return np.where(np.moveaxis(hot, -1, axis), on, off)
