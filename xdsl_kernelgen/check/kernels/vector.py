"""The `vector` ops that move data: between memory and vectors, and from lane to lane."""

from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr

from xdsl_kernelgen.check.executor.attributes import get, mixed, segments
from xdsl_kernelgen.check.executor.elements import Array, element_of
from xdsl_kernelgen.check.executor.errors import Trap, Unsupported
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.shapes import check_indices, check_size, ranked_shape
from xdsl_kernelgen.check.executor.values import Tensor, ints
from xdsl_kernelgen.check.kernels.registry import Kernel, kernel, simple_kernel
from xdsl_kernelgen.check.kernels.tensor import insert, reshape
from xdsl_kernelgen.check.kernels.vector_masks import mask_around, transfer_mask


def tile_of(op: Operation, buffer: Buffer, starts: list[int], shape: tuple[int, ...]) -> Buffer:
    """The elements that a `vector.load` or `vector.store` reaches.

    As in MLIR's lowering, the last axis of the vector runs on past the end of its row.
    """
    rank = len(buffer.sizes)
    sizes = [1] * (rank - len(shape)) + [*shape[:-1], 1][: len(shape)]
    firsts = buffer.subview(starts, sizes, [1] * rank).with_axes(range(rank - len(shape), rank))
    return replace(firsts, sizes=shape)


def _aligned_tile(op: Operation, buffer: Buffer, at: Any, shape: tuple[int, ...]) -> Buffer:
    buffer.check_alignment(get(op, "alignment", 1), ints(at))
    return tile_of(op, buffer, ints(at), shape)


@kernel("vector.load")
def _load(op: Operation) -> Kernel:
    shape = ranked_shape(op.results[0].type)
    return lambda m, buffer, *at: (_aligned_tile(op, buffer, at, shape).read(),)


@kernel("vector.store")
def _store(op: Operation) -> Kernel:
    return lambda m, value, buffer, *at: _aligned_tile(op, buffer, at, value.shape).assign(value)


def _enabled_rows(
    op: Operation, buffer: Buffer, starts: list[int], mask: Array
) -> Iterator[tuple[Any, Buffer, Array]]:
    """For each row of a masked load or store: its enabled lanes, a tile, and their places in it.

    The tile ends at the last enabled lane, since the others may be out of bounds.
    """
    if mask.any():
        buffer.check_alignment(get(op, "alignment", 1), starts)
    for row in np.ndindex(mask.shape[:-1]):
        lanes = np.flatnonzero(mask[row])
        if lanes.size:
            first = min(int(lanes[0]), max(-starts[-1], 0))
            offsets = [0] * (len(starts) - mask.ndim) + [*row, first]
            at = [start + offset for start, offset in zip(starts, offsets, strict=True)]
            tile = tile_of(op, buffer, at, (int(lanes[-1]) + 1 - first,))
            yield (*row, lanes), tile, lanes - first


@simple_kernel("vector.maskedload")
def _masked_load(op: Operation, m: Machine, buffer: Buffer, *args: Tensor) -> tuple[Tensor]:
    *starts, mask, result = args
    for lanes, tile, where in _enabled_rows(op, buffer, ints(starts), mask.defined()):
        result = insert(tile.read(where), result, lanes)
    return (result,)


@simple_kernel("vector.maskedstore")
def _masked_store(op: Operation, m: Machine, buffer: Buffer, *args: Tensor) -> None:
    *starts, mask, value = args
    for lanes, tile, where in _enabled_rows(op, buffer, ints(starts), mask.defined()):
        tile.write(value.rearranged(itemgetter(lanes)), where)


def transfer_lanes(
    op: Operation, buffer: Buffer, starts: list[int], shape: tuple[int, ...], mask: Tensor | None
) -> tuple[Array, tuple[Array, ...]]:
    """Which lanes of a transfer are enabled and in bounds, and the indices of those in `buffer`."""
    check_size([len(starts) + len(shape), *shape])
    where = [np.full(shape, start) for start in starts]
    inside = np.ones(shape, bool)
    promises = get(op, "in_bounds", [False] * len(shape))
    for result, lane, promised in zip(
        get(op, "permutation_map").results, np.indices(shape), promises, strict=True
    ):
        if isinstance(result, AffineDimExpr):
            where[result.position] += lane
            if not promised:
                inside &= where[result.position] < buffer.sizes[result.position]
    if mask is not None:
        inside &= transfer_mask(op, mask, shape).defined()
    picked = tuple(axis[inside] for axis in where)
    for axis, size in zip(picked, buffer.sizes, strict=True):
        if axis.size and (axis.min() < 0 or axis.max() >= size):
            raise Trap(f"a transfer at {starts} is out of bounds of shape {list(buffer.sizes)}")
    return inside, picked


def _mask_of(op: Operation) -> SSAValue | None:
    """The mask of a transfer, which is its own operand or that of a `vector.mask`."""
    own, outer = op.operands[segments(op)[-1]], mask_around(op)
    if own and outer is not None:
        raise Unsupported("a transfer with two masks is not supported")
    return own[0] if own else outer


@kernel("vector.transfer_read")
def _transfer_read(op: Operation) -> Kernel:
    element, shape = element_of(op.results[0].type), ranked_shape(op.results[0].type)
    _, starts, padding, _ = segments(op)
    mask = _mask_of(op)

    def run(m: Machine, *args: Any) -> tuple[Tensor]:
        source = args[0] if isinstance(args[0], Buffer) else Buffer.holding(args[0], element)
        enabled = None if mask is None else m.value_of(mask)
        inside, where = transfer_lanes(op, source, ints(args[starts]), shape, enabled)
        result = args[padding][0].rearranged(lambda data: np.broadcast_to(data, shape))
        return (insert(source.read(where), result, inside) if inside.any() else result,)

    return run


@kernel("vector.transfer_write")
def _transfer_write(op: Operation) -> Kernel:
    element, starts, mask = element_of(op.operands[0].type), segments(op)[2], _mask_of(op)

    def run(m: Machine, *args: Any) -> tuple[Tensor, ...]:
        value, target = args[:2]
        buffer = target if isinstance(target, Buffer) else Buffer.holding(target, element)
        enabled = None if mask is None else m.value_of(mask)
        inside, where = transfer_lanes(op, buffer, ints(args[starts]), value.shape, enabled)
        if inside.any():
            buffer.write(value.rearranged(lambda data: data[inside]), where or ...)
        return () if buffer is target else (buffer.read(),)

    return run


def _position(op: Operation, value: Tensor, dynamic: tuple[Tensor, ...]) -> tuple[int, ...]:
    position = mixed(get(op, "static_position"), dynamic)
    return check_indices(position, value.shape[: len(position)])


@kernel("vector.extract")
def _extract(op: Operation) -> Kernel:
    return lambda m, value, *at: (value.rearranged(lambda data: data[_position(op, value, at)]),)


@kernel("vector.insert")
def _insert(op: Operation) -> Kernel:
    return lambda m, item, value, *at: (insert(item, value, _position(op, value, at)),)


@kernel("vector.shape_cast")
def _shape_cast(op: Operation) -> Kernel:
    shape = ranked_shape(op.results[0].type)
    return lambda m, value: (reshape(value, shape),)


@simple_kernel("vector.transpose")
def _transpose(op: Operation, m: Machine, value: Tensor, *, permutation: Any) -> tuple[Tensor]:
    return (value.rearranged(lambda data: data.transpose(permutation)),)
