"""The *tile* of an access: the box of elements that one run of its op touches.

    %part = memref.subview %a[%i, %j] [1, 16] [1, 1]
    vector.transfer_write %v, %part[0, 0], %mask        Row %i of %a, from column %j on,
                                                        for as many lanes as the mask has set.

Dimensions of size 1 are left out, so a view that only adds or drops them changes nothing.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from xdsl.dialects import memref
from xdsl.dialects.builtin import AffineMapAttr, DenseArrayBase, IntegerType, MemRefType, VectorType
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr

from xdsl_kernelgen.analysis.buffers.model import Access
from xdsl_kernelgen.analysis.buffers.ops import is_copy, overwrites
from xdsl_kernelgen.analysis.buffers.sizes import Sizes
from xdsl_kernelgen.analysis.buffers.structured import visits_each_element_once
from xdsl_kernelgen.analysis.buffers.views import MAX_VIEWS, Views
from xdsl_kernelgen.analysis.sizes.intervals import Interval, length_of
from xdsl_kernelgen.analysis.sizes.polynomials import Number
from xdsl_kernelgen.ir.attributes import INDEX, array_ints
from xdsl_kernelgen.opdefs.facts import parts

SCALAR_ACCESSES = ("affine.load", "affine.store", "memref.load", "memref.store")
VECTOR_ACCESSES = ("vector.load", "vector.store", "vector.transfer_read", "vector.transfer_write")

_KEEP_THE_ORDER = (memref.CastOp, memref.CollapseShapeOp, memref.ExpandShapeOp)
_ONE = length_of(1)


class Tile(NamedTuple):
    """A box within `buffer`."""

    buffer: SSAValue[MemRefType]
    intervals: Sequence[Interval | None]
    """One for each of the `long_axes` of the buffer. `None` stands for any of its indices."""
    is_exact: bool
    """Whether it has only elements that are touched. A write then sets all of them."""


def long_axes(buffer: SSAValue[MemRefType]) -> list[int]:
    return [axis for axis, size in enumerate(buffer.type.get_shape()) if size != 1]


def with_its_mask(op: Operation) -> Operation:
    """The `vector.mask` around `op`, or else `op`."""
    around = op.parent_op()
    return around if around is not None and around.name == "vector.mask" else op


def touches_each_element_once(access: Access) -> bool:
    """Whether its op, by itself, goes through all of the operand."""
    op, index = access.op, access.operand
    if index is None or with_its_mask(op) is not op:
        return False
    return is_copy(op) or visits_each_element_once(op, index) or overwrites(op, index)


class Tiles:
    """Finds the tiles of one function's accesses."""

    def __init__(self, views: Views, sizes: Sizes) -> None:
        self._views, self._sizes = views, sizes

    def is_all_of(self, value: SSAValue, buffer: SSAValue) -> bool:
        """Whether the two have the same elements in the same order, in whatever shape."""
        return self._views.are_same(*map(self._views.without_reshapes, (value, buffer)))

    def of(self, access: Access, buffer: SSAValue) -> Tile | None:
        """The tile within `buffer`, in the shape in which the op's views see that."""
        tile = self._within_operand(access)
        for _ in range(MAX_VIEWS):
            if tile is None or self.is_all_of(tile.buffer, buffer):
                return tile
            tile = self._within_source(tile, access.op)
        return None

    def _within_operand(self, access: Access) -> Tile | None:
        op, buffer = access.op, _if_ranked(access.buffer)
        if buffer is None or access.operand is None or not access.stays_in_view:
            return None
        axes = range(buffer.type.get_num_dims())
        if op.name not in SCALAR_ACCESSES + VECTOR_ACCESSES:
            intervals = [Interval(0, length_of(self._sizes.at(op, buffer, axis))) for axis in axes]
            return _tile(buffer, intervals, touches_each_element_once(access))
        following = op.operands[access.operand + 1 :]
        values = [*takewhile(lambda value: value.type == INDEX, following)]
        subscripts = op.properties.get("map")
        if isinstance(subscripts, AffineMapAttr):
            indices = self._sizes.of_map(op, subscripts, values)
        else:
            indices = [self._sizes.at(op, value) for value in values[: len(axes)]]
        if indices is None:
            return None
        if op.name in SCALAR_ACCESSES:
            return _tile(buffer, [Interval(index, _ONE) for index in indices], is_exact=True)
        return self._of_vector(op, buffer, indices)

    def _of_vector(
        self, op: Operation, buffer: SSAValue[MemRefType], indices: Sequence[Number]
    ) -> Tile | None:
        vector, element = (*op.result_types, *op.operand_types)[0], buffer.type.element_type
        if not isinstance(vector, VectorType) or vector.element_type != element:
            return None
        is_packed = isinstance(element, IntegerType) and element.bitwidth % 8 != 0
        if is_packed or vector.get_num_scalable_dims():
            return None
        intervals = [Interval(index, _ONE) for index in indices]
        in_bounds: Any = op.properties.get("in_bounds")
        axes = _axes_of_vector(op, len(indices), vector.get_num_dims())
        for axis, position in axes.items():
            intervals[axis] = Interval(indices[axis], length_of(vector.get_shape()[position]))
            if in_bounds is not None and not in_bounds.data[position].value.data:
                left = self._sizes.at(op, buffer, axis) - indices[axis]
                intervals[axis] = intervals[axis].cut_to(left)
        is_exact = True
        for mask in [*parts(op).get("mask", ()), *_outer_mask(op)]:
            lanes = self._lanes_set(op, mask)
            if lanes is None or len(lanes) != len(axes):
                is_exact = False
                continue
            for axis, count in zip(sorted(axes), lanes, strict=True):
                intervals[axis] = intervals[axis].cut_to(count)
        return _tile(buffer, intervals, is_exact)

    def _lanes_set(self, op: Operation, mask: SSAValue) -> Sequence[Number] | None:
        """How many lanes are set at the start of each dimension, if no others are."""
        maker = mask.owner
        if not isinstance(maker, Operation):
            return None
        if maker.name == "vector.create_mask":
            return [self._sizes.at(op, each) for each in maker.operands]
        listed = maker.properties.get("mask_dim_sizes")
        if maker.name == "vector.constant_mask" and isinstance(listed, DenseArrayBase):
            return array_ints(listed)
        return None

    def _within_source(self, tile: Tile, user: Operation) -> Tile | None:
        view, source = tile.buffer.owner, _if_ranked(self._views.source_of(tile.buffer))
        if source is None:
            return None
        if not isinstance(view, memref.SubviewOp):
            is_carried = not isinstance(view, Operation) or bool(view.regions)
            keeps_axes = len(long_axes(source)) == len(tile.intervals)
            if isinstance(view, memref.CastOp):
                keeps_axes = long_axes(source) == long_axes(tile.buffer)
            is_alike = (is_carried or isinstance(view, _KEEP_THE_ORDER)) and keeps_axes
            return tile._replace(buffer=source) if is_alike else None
        offsets = self._sizes.of_list(user, view.static_offsets, view.offsets)
        sizes, strides = array_ints(view.static_sizes), array_ints(view.static_strides)
        long = [axis for axis, size in enumerate(sizes) if size != 1]
        if len(long) != len(tile.intervals):
            return None
        intervals: list[Interval | None] = [Interval(offset, _ONE) for offset in offsets]
        for axis, inner in zip(long, tile.intervals, strict=True):
            if inner is None or strides[axis] != 1:
                intervals[axis] = None
            else:
                intervals[axis] = Interval(offsets[axis] + inner.first, inner.length)
        return _tile(source, intervals, tile.is_exact)


def _tile(
    buffer: SSAValue[MemRefType], intervals: Sequence[Interval | None], is_exact: bool
) -> Tile:
    """`intervals` has one for every dimension."""
    for interval, size in zip(intervals, buffer.type.get_shape(), strict=True):
        # A mask may clear the one lane of a dimension that is left out.
        if interval is None or (size == 1 and not _is_never_empty(interval)):
            is_exact = False
    return Tile(buffer, [intervals[axis] for axis in long_axes(buffer)], is_exact)


def _is_never_empty(interval: Interval) -> bool:
    return interval.contains(Interval(interval.first, _ONE))


def _if_ranked(value: SSAValue[Any] | None) -> SSAValue[MemRefType] | None:
    return value if value is not None and isinstance(value.type, MemRefType) else None


def _outer_mask(op: Operation) -> Sequence[SSAValue]:
    around = with_its_mask(op)
    return () if around is op else around.operands[:1]


def _axes_of_vector(op: Operation, rank: int, vector_rank: int) -> dict[int, int]:
    """For each dimension of the buffer that the vector runs along, that of the vector."""
    permutation = op.properties.get("permutation_map")
    if not isinstance(permutation, AffineMapAttr):
        return dict(zip(range(rank - vector_rank, rank), range(vector_rank), strict=True))
    results = enumerate(permutation.data.results)
    return {each.position: i for i, each in results if isinstance(each, AffineDimExpr)}
