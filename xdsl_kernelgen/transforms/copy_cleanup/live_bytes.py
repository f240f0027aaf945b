"""Counts the bytes that are live at each op of a function. `plan-memory` needs the most of those.

The count is that of `plan-memory`: by live ranges, with fills moved down and ops put in place. A
dynamic size counts as a typical one. What is returned or escapes is in no arena, and is left out.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from xdsl.dialects import memref
from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import Access, BufferAnalysis, FunctionBuffers, Root
from xdsl_kernelgen.analysis.buffers.alignment import MALLOC_ALIGNMENT
from xdsl_kernelgen.analysis.buffers.nests import first_uses_of_fills
from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.analysis.sizes import symbols
from xdsl_kernelgen.ir.sizes import element_size
from xdsl_kernelgen.transforms.copy_cleanup.range_maximum import RangeMaximum
from xdsl_kernelgen.transforms.utils.live_ranges import (
    LiveRange,
    anchor_of,
    live_ranges,
    written_in_place,
)


@dataclass(eq=False)
class _Counted:
    """A live range as it is counted: at the ops with the numbers from `start` up to `end`."""

    start: int
    end: int
    size: int
    replaces: "tuple[_Counted, int] | None" = None
    """The range that it is written over, with the end which that would have otherwise."""


class Growth(NamedTuple):
    """The plan to let the live range `host` reach from `start` to `end`, in place of others."""

    host: _Counted
    start: int
    end: int
    replaced: dict[Access, _Counted]

    def in_second_slot(self) -> "Growth":
        """The same, but in a new buffer of the host's size."""
        return self._replace(host=_Counted(self.start, self.start, self.host.size))


class LiveBytes:
    """The bytes that are live at each op of one function, when it is first asked.

    It is told only of the rewrites that may add some. After others, it counts too many.
    """

    def __init__(self, buffers: FunctionBuffers, peaks: "CalleePeaks") -> None:
        self.buffers, self._peaks, self._order = buffers, peaks, buffers.order

    @cached_property
    def peak(self) -> int:
        return self._totals.maximum

    def growth_of(
        self, host: Access, first: Operation, last: Point, replaced: Iterable[Access]
    ) -> Growth | None:
        """What `host` touches is to be live from `first` to `last`, and `replaced` no longer.

        `None` if it is in no arena.
        """
        if (counted := self._of_access.get(host)) is None:
            return None
        gone = {each: self._of_access[each] for each in replaced if each in self._of_access}
        start, end = self._number(self._order.start[first]), self._number(last) + 1
        return Growth(counted, min(start, counted.start), max(end, counted.end), gone)

    def raises_peak(self, growth: Growth) -> bool:
        """Beyond the next multiple of the alignment, to which the heap rounds it anyway."""
        limit = self.peak + -self.peak % MALLOC_ALIGNMENT
        changes = [*self._changes(growth)]
        for start, end, size in changes:
            self._totals.add(start, end, size)
        is_higher = self._totals.maximum > limit
        for start, end, size in changes:
            self._totals.add(start, end, -size)
        return is_higher

    def grow(self, growth: Growth) -> None:
        for change in [*self._changes(growth)]:
            self._totals.add(*change)
        for each in growth.replaced.values():
            each.size = 0
            if each.replaces is not None:
                (old, end), each.replaces = each.replaces, None
                old.end = max(old.end, end)
        growth.host.start, growth.host.end = growth.start, growth.end
        self._of_access.update(dict.fromkeys(growth.replaced, growth.host))

    def _changes(self, growth: Growth) -> Iterator[tuple[int, int, int]]:
        host, replaced = growth.host, {*growth.replaced.values()} - {growth.host}
        yield growth.start, host.start, host.size
        yield host.end, growth.end, host.size
        for each in replaced:
            yield each.start, each.end, -each.size
            if each.replaces is not None and each.replaces[0] not in replaced:
                old, end = each.replaces
                yield old.end, end, old.size

    @cached_property
    def _points(self) -> list[Point]:
        return sorted(map(self._order.start_of, self._order.ops))

    def _number(self, point: Point) -> int:
        return min(bisect_left(self._points, point), len(self._points) - 1)

    @cached_property
    def _ranges(self) -> dict[LiveRange, _Counted]:
        buffers = self.buffers
        first_uses = first_uses_of_fills(buffers)
        counted: dict[LiveRange, _Counted] = {}
        local: list[LiveRange] = []
        for op in self._order.ops:
            if not isinstance(op, memref.AllocOp) or op.parent is None:
                continue
            root = buffers.roots_of(op.memref)[0]
            if root.is_private and root.accesses:
                size = self._typical_size(op)
                for live in live_ranges(buffers, root, may_split=True):
                    first, last = self._bounds(live, root, first_uses)
                    counted[live] = _Counted(self._number(first), self._number(last) + 1, size)
                    if not root.is_forwarded:
                        local.append(live)
        for new, old in written_in_place(buffers, local, local).items():
            counted[new].replaces = counted[old], counted[old].end
            counted[old].end = counted[new].start
        return counted

    @cached_property
    def _of_access(self) -> dict[Access, _Counted]:
        return {access: each for live, each in self._ranges.items() for access in live.accesses}

    @cached_property
    def _totals(self) -> RangeMaximum:
        totals = RangeMaximum(len(self._points))
        for each in self._ranges.values():
            totals.add(each.start, each.end, each.size)
        for call, peak in self._peaks.of_calls_in(self.buffers.function):
            number = self._number(self._order.start[call])
            totals.add(number, number + 1, peak)
        return totals

    def _typical_size(self, alloc: memref.AllocOp) -> int:
        count = symbols.product(self.buffers.sizes.shape_at(alloc, alloc.memref) or ())
        return (element_size(alloc.memref.type.element_type) or 1) * symbols.evaluated(count)

    def _bounds(
        self, live: LiveRange, root: Root, first_uses: dict[Operation, Operation]
    ) -> tuple[Point, Point]:
        order = self._order
        since = anchor_of(root, order) if root.is_forwarded else live.definition
        first = order.outermost(live.accesses[0].op if live.accesses else since, since)
        return order.live_range_start(first_uses.get(first, first), since), live.end(since, order)


class CalleePeaks:
    """The peaks of a module's functions, as they are when a caller first asks."""

    def __init__(self, analysis: BufferAnalysis) -> None:
        self._analysis, self._pending = analysis, iter(analysis.functions)
        self._known: dict[Operation, int] = {}

    def of_calls_in(self, function: Operation) -> Iterator[tuple[Operation, int]]:
        for call in self._analysis.call_graph.calls[function]:
            if (callee := self._analysis.callee.get(call)) is not None:
                while callee not in self._known:  # Callees come first, so this never nests.
                    each = next(self._pending)
                    self._known[each] = LiveBytes(self._analysis.of(each), self).peak
                yield call, self._known[callee]
