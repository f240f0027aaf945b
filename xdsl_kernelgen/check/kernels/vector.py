"""The `vector` ops that move data between memory and registers, and a few beside them."""

from dataclasses import replace
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np
from xdsl.ir import Operation
from xdsl.ir.affine import AffineDimExpr

from xdsl_kernelgen.check.executor.attributes import get, keyword, mixed, segments
from xdsl_kernelgen.check.executor.elements import Array, element_of
from xdsl_kernelgen.check.executor.errors import Trap, Unsupported
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.progress import check_deadline
from xdsl_kernelgen.check.executor.shapes import check_indices, check_size, ranked_shape
from xdsl_kernelgen.check.executor.values import Tensor, any_poison, ints
from xdsl_kernelgen.check.kernels.arith import combine
from xdsl_kernelgen.check.kernels.registry import Kernel, kernel, simple_kernel
from xdsl_kernelgen.check.kernels.tensor import insert, reshape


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


def transfer_lanes(
    op: Operation, buffer: Buffer, starts: list[int], shape: tuple[int, ...], mask: Tensor | None
) -> tuple[Array, tuple[Array, ...]]:
    """Which lanes of a transfer are enabled and in bounds, and the indices of those in `buffer`.

    The axes of `mask` are in the buffer's order, and it has none for a broadcast axis.
    """
    check_size([len(starts) + len(shape), *shape])
    where = [np.full(shape, start) for start in starts]
    inside = np.ones(shape, bool)
    lanes = {}
    promises = get(op, "in_bounds", [False] * len(shape))
    for result, lane, promised in zip(
        get(op, "permutation_map").results, np.indices(shape), promises, strict=True
    ):
        if isinstance(result, AffineDimExpr):
            lanes[result.position] = lane
            where[result.position] += lane
            if not promised:
                inside &= where[result.position] < buffer.sizes[result.position]
    if mask is not None:
        enabled = mask.defined()
        inside &= enabled[tuple(lanes[axis] for axis in sorted(lanes))] if lanes else enabled.item()
    picked = tuple(axis[inside] for axis in where)
    for axis, size in zip(picked, buffer.sizes, strict=True):
        if axis.size and (axis.min() < 0 or axis.max() >= size):
            raise Trap(f"a transfer at {starts} is out of bounds of shape {list(buffer.sizes)}")
    return inside, picked


def _unmasked(op: Operation) -> list[slice]:
    *groups, mask = segments(op)
    if mask.start != mask.stop:
        raise Unsupported("masked transfers are not supported")
    return groups


@kernel("vector.transfer_read")
def _transfer_read(op: Operation) -> Kernel:
    element, shape = element_of(op.results[0].type), ranked_shape(op.results[0].type)
    _, starts, padding = _unmasked(op)

    def run(m: Machine, *args: Any) -> tuple[Tensor]:
        source = args[0] if isinstance(args[0], Buffer) else Buffer.holding(args[0], element)
        inside, where = transfer_lanes(op, source, ints(args[starts]), shape, None)
        result = args[padding][0].rearranged(lambda data: np.broadcast_to(data, shape))
        return (insert(source.read(where), result, inside),)

    return run


@kernel("vector.transfer_write")
def _transfer_write(op: Operation) -> Kernel:
    element, starts = element_of(op.operands[0].type), _unmasked(op)[2]

    def run(m: Machine, *args: Any) -> tuple[Tensor, ...]:
        value, target = args[:2]
        buffer = target if isinstance(target, Buffer) else Buffer.holding(target, element)
        inside, where = transfer_lanes(op, buffer, ints(args[starts]), value.shape, None)
        buffer.write(value.rearranged(lambda data: data[inside]), where or ...)
        return () if buffer is target else (buffer.read(),)

    return run


@kernel("vector.reduction")
def _reduction(op: Operation) -> Kernel:
    element, kind = element_of(op.results[0].type), keyword(op, "kind")
    if kind in ("add", "mul", "and", "or", "xor"):
        kind += "f" if element.kind == "float" else "i"

    def run(m: Machine, value: Tensor, *initial: Tensor) -> tuple[Tensor]:
        def fold(total: Tensor, lane: Tensor) -> Tensor:
            check_deadline()
            return combine(kind, element, total, lane)

        return (reduce(fold, chain(initial, map(Tensor, value.data, value.mask))),)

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


@simple_kernel("vector.fma")
def _fma(op: Operation, m: Machine, a: Tensor, b: Tensor, c: Tensor) -> tuple[Tensor]:
    data = a.data.astype(np.float64) * b.data + c.data
    return (Tensor(element_of(op.results[0].type).fit(data), any_poison((a, b, c))),)
