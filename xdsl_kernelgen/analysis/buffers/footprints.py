"""Which elements a loop nest touches, so that it can count as one op on a whole buffer.

    scf.for %i = 0 to 64 step 16 {
      %v = vector.transfer_read %a[%i]          The *footprint* of this write is 16 elements in one
      %w = math.exp %v                          iteration, and all of %b in the whole loop. The read
      vector.transfer_write %w, %b[%i]          comes first and stays within those 16, so %a and %b
    }                                           may be one buffer.

A footprint is the tile of an access, widened over the loops around it. It must stay a box.
"""

from collections.abc import Iterator, Sequence

from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.counters import counters_of
from xdsl_kernelgen.analysis.buffers.model import Access
from xdsl_kernelgen.analysis.buffers.ops import takes_any_layout
from xdsl_kernelgen.analysis.buffers.sizes import Sizes
from xdsl_kernelgen.analysis.buffers.structured import maps_element_to_element
from xdsl_kernelgen.analysis.buffers.tiles import (
    Tile,
    Tiles,
    long_axes,
    touches_each_element_once,
    with_its_mask,
)
from xdsl_kernelgen.analysis.buffers.views import Views
from xdsl_kernelgen.analysis.effects import Purity, own_purity
from xdsl_kernelgen.analysis.order import Order
from xdsl_kernelgen.analysis.sizes import symbols
from xdsl_kernelgen.analysis.sizes.intervals import Counter, Interval, length_of
from xdsl_kernelgen.analysis.sizes.polynomials import Number, Symbol, inputs_of

_MAX_DEPTH = 16
"""The most loops in a nest. The limit keeps the time linear."""


class Footprints:
    """Answers questions about the accesses of one function, as the IR is when they are asked.

    Each takes the buffer that an access is meant to be about. The access may be to any view of it.
    """

    def __init__(self, order: Order, views: Views, sizes: Sizes) -> None:
        self._order, self._sizes = order, sizes
        self.tiles = Tiles(views, sizes)
        self._counters: dict[Operation, list[Counter]] = {}

    def overwriter(self, write: Access, buffer: SSAValue) -> Operation | None:
        """The op of `write`, or the nest around it, that sets each element whatever it held."""
        return None if write.reads else self.visitor(write, buffer)

    def visitor(self, write: Access, buffer: SSAValue) -> Operation | None:
        """The op of `write`, or the smallest nest around it, that writes each element just once."""
        if write.buffer is None or not write.writes or write.frees:
            return None
        if self.tiles.is_all_of(write.buffer, buffer) and touches_each_element_once(write):
            return write.op
        for op, footprint in self._footprints(write, buffer):
            if not footprint.is_exact:
                break
            shape = self._shape(op, footprint)
            if shape is not None and all(map(_covers, footprint.intervals, shape)):
                return self._with_loops_of_one_trip(op)
        return None

    def _with_loops_of_one_trip(self, op: Operation) -> Operation:
        """A dimension of size 1, such as a batch, often has a loop that holds nothing but `op`."""
        for _ in range(_MAX_DEPTH):
            loop = op.parent_op()
            counters = self._counters_of(loop) if loop in self._order.start else []
            if loop is None or not counters or not all(each.has_one_value for each in counters):
                break
            body = loop.regions[0].block
            others = (each for each in body.ops if each is not op and each is not body.last_op)
            if any(each.regions or own_purity(each) is Purity.EFFECTFUL for each in others):
                break
            op = loop
        return op

    def is_elementwise(
        self, read: Access, source: SSAValue, write: Access, target: SSAValue
    ) -> bool:
        """Whether `write` sets all of `target`, each element after `read` is done with its index.

        The two buffers may then be one.
        """
        if read.writes or read.buffer is None or read.operand is None or write.operand is None:
            return False
        if (nest := self.visitor(write, target)) is None:
            return False
        if read.op is not write.op:
            return read.point < write.point and self._is_within(read, source, write, target, nest)
        if not takes_any_layout(write.op):  # A library may require its buffers to be apart.
            return False
        if not maps_element_to_element(read.op, read.operand, write.operand):
            return False
        if nest is write.op:
            return self.tiles.is_all_of(read.buffer, source)
        return self.has_same_tile(read, source, write, target, nest)

    def follows(self, access: Access, write: Access, buffer: SSAValue) -> bool:
        """Whether `access` touches only what `write`, in the same nest, has set by then.

        A tile that is filled and then accumulated into is like that.
        """
        nest = self.overwriter(write, buffer)
        if nest is None or access.point <= self._order.end(write.op):
            return False
        return self._is_within(access, buffer, write, buffer, nest)

    def has_same_tile(
        self, read: Access, source: SSAValue, write: Access, target: SSAValue, nest: Operation
    ) -> bool:
        """Whether each run of the two touches the same indices of `source` and of `target`."""
        a, b = self._tile(read, source), self._tile(write, target)
        if a is None or b is None or not a.is_exact or a.intervals != b.intervals:
            return False
        return self._shape(nest, a) == self._shape(nest, b)

    def _is_within(
        self, access: Access, buffer: SSAValue, write: Access, target: SSAValue, nest: Operation
    ) -> bool:
        """Compares the footprints for one iteration of the innermost loop around both."""
        if not self._order.contains(nest, access.op):
            return False
        inner = self._footprint_beside(access, buffer, write.op)
        outer = self._footprint_beside(write, target, access.op)
        if inner is None or outer is None:
            return False
        shape = self._shape(nest, outer)
        if shape is None or shape != self._shape(nest, inner):
            return False
        return all(map(_contains, outer.intervals, inner.intervals, shape))

    def _footprint_beside(self, access: Access, buffer: SSAValue, other: Operation) -> Tile | None:
        for op, footprint in self._footprints(access, buffer):
            if self._order.is_in(other, op.parent):
                holds_other = op is not with_its_mask(other) and self._order.contains(op, other)
                return None if holds_other else footprint
        return None

    def _footprints(self, access: Access, buffer: SSAValue) -> Iterator[tuple[Operation, Tile]]:
        """For one run of the op of `access`, and then of each op around that."""
        op, footprint = with_its_mask(access.op), self._tile(access, buffer)
        if footprint is None:
            return
        yield op, footprint
        for _ in range(_MAX_DEPTH):
            around = op.parent_op()
            if around is None or around not in self._order.start:
                return
            op, footprint = around, self._widened(footprint, around)
            yield op, footprint

    def _widened(self, footprint: Tile, op: Operation) -> Tile:
        """It stays exact if each iteration of `op` touches other elements, next to the last.

        Any other value from inside `op` stays in its formulas, which then equal none from outside.
        """
        intervals, counters = [*footprint.intervals], self._counters_of(op)
        is_exact = footprint.is_exact and bool(counters)
        for counter in reversed(counters):
            if counter.has_one_value:
                continue
            moving = [
                (axis, each.over(counter))
                for axis, each in enumerate(intervals)
                if each is not None and counter.value in each.inputs
            ]
            is_exact &= len(moving) == 1
            for axis, interval in moving:
                intervals[axis] = interval
        return Tile(footprint.buffer, intervals, is_exact and None not in intervals)

    def _shape(self, op: Operation, tile: Tile) -> Sequence[Number] | None:
        """That of the tile's buffer, if it is the same throughout `op`."""
        shape = [self._sizes.at(op, tile.buffer, axis) for axis in long_axes(tile.buffer)]
        may_change = any(self._order.defines_within(op, each) for each in inputs_of(*shape))
        return None if may_change else shape

    def _tile(self, access: Access, buffer: SSAValue) -> Tile | None:
        tile = self.tiles.of(access, buffer)
        if tile is None:
            return None
        intervals = [each and self._settled(each) for each in tile.intervals]
        return tile._replace(intervals=intervals)

    def _counters_of(self, op: Operation) -> list[Counter]:
        if op not in self._counters:
            self._counters[op] = []
            for counter in counters_of(op, self._sizes):
                first, span = self._settled(Interval(counter.first, counter.span))
                self._counters[op].append(counter._replace(first=first, span=span))
        return self._counters[op]

    def _settled(self, interval: Interval) -> Interval:
        """With its one value in place of the counter of each loop that runs once."""
        first, *length = (
            symbols.substituted(each, self._only_value)
            for each in (interval.first, *interval.length)
        )
        return Interval(first, length_of(*length))

    def _only_value(self, symbol: Symbol) -> Number | None:
        if symbol.kind != "value":
            return None
        (value,) = symbol.inputs
        loop = None if isinstance(value.owner, Operation) else value.owner.parent_op()
        counters = self._counters_of(loop) if loop in self._order.start else ()
        return next((c.first for c in counters if c.value is value and c.has_one_value), None)


def _covers(interval: Interval | None, size: Number) -> bool:
    return interval is not None and interval.covers(size)


def _contains(outer: Interval | None, inner: Interval | None, size: Number) -> bool:
    if outer is None:
        return False
    return outer.covers(size) or (inner is not None and outer.contains(inner))
