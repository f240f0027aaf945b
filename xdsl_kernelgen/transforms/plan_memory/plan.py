"""Decides what becomes of each temporary of a function, without touching the IR."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from xdsl.ir import Attribute, Block

from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.analysis.order import Order
from xdsl_kernelgen.transforms.plan_memory.arena import Arena
from xdsl_kernelgen.transforms.plan_memory.heap import Heap, as_allocated, as_used, end_of
from xdsl_kernelgen.transforms.plan_memory.packing import Span, peak
from xdsl_kernelgen.transforms.plan_memory.peak import PeakBounds
from xdsl_kernelgen.transforms.plan_memory.temporaries import (
    Hoisting,
    Homes,
    Temporary,
    temporaries_of,
)
from xdsl_kernelgen.transforms.utils.refusal import Refusal


@dataclass
class Plan:
    order: Order
    temporaries: Sequence[Temporary]
    arenas: list[Arena] = field(default_factory=list)
    left: dict[Temporary, Refusal] = field(default_factory=dict)
    """The temporaries that are in no arena, and why."""
    to_shorten: set[Temporary] = field(default_factory=set)
    """Those of them that may move."""
    is_held_by_the_peak: bool = False
    """Whether an arena was given up because it would have raised the peak."""

    def leave(self, temporaries: Iterable[Temporary], refusal: Refusal) -> None:
        """These may move, but are in no arena."""
        for temporary in temporaries:
            self.left[temporary] = refusal
            self.to_shorten.add(temporary)

    @property
    def spans_before(self) -> list[Span]:
        return [*map(as_allocated, self.temporaries)]

    @property
    def spans_after(self) -> list[Span]:
        return [*map(_span_of, self.arenas), *map(self._span_of_left, self.left)]

    @property
    def live_spans(self) -> list[Span]:
        left = ((as_used if each in self.to_shorten else as_allocated)(each) for each in self.left)
        return [*left, *(span for arena in self.arenas for span in arena.spans)]

    def _span_of_left(self, temporary: Temporary) -> Span:
        span = as_allocated(temporary)
        if temporary not in self.to_shorten:
            return span
        return as_used(temporary) if temporary.frees else as_used(temporary)._replace(end=span.end)


class _Grouping:
    """Puts temporaries into arenas, as far out as they can lie without raising the peak."""

    def __init__(self, plan: Plan, timeline: Timeline, bounds: PeakBounds) -> None:
        self._plan, self._timeline, self._bounds, self._homes = plan, timeline, bounds, Homes()

    def place(self, temporaries: Iterable[Temporary], hoisting: Hoisting) -> None:
        groups: dict[tuple[Block, Attribute], list[Temporary]] = {}
        for temporary in temporaries:
            space = temporary.alloc.memref.type.memory_space
            home = self._homes.of(temporary.alloc, hoisting)
            groups.setdefault((home, space), []).append(temporary)
        for (home, _), group in groups.items():
            if len(group) == 1 and group[0].alloc.parent is home:
                self._plan.leave(group, Refusal("no other buffer could share its memory"))
                continue
            arena = Arena(group, home, self._timeline)
            try:
                self._bounds.require_no_rise(arena)
            except Refusal as refusal:
                self._plan.is_held_by_the_peak = True
                self._place_further_in(arena, hoisting, refusal)
            else:
                self._plan.arenas.append(arena)

    def _place_further_in(self, arena: Arena, hoisting: Hoisting, refusal: Refusal) -> None:
        for less in reversed(range(hoisting)):
            homes = (self._homes.of(each.alloc, Hoisting(less)) for each in arena.temporaries)
            if any(home is not arena.home for home in homes):
                self.place(arena.temporaries, Hoisting(less))
                break
        else:
            self._plan.leave(arena.temporaries, refusal)
        # The peak is also the reason why a buffer has come to be alone.
        self._plan.leave([each for each in arena.temporaries if each in self._plan.left], refusal)


def plan_function(timeline: Timeline, callees: Heap, bounds: PeakBounds) -> Plan:
    plan = Plan(timeline.order, [*temporaries_of(timeline.buffers)])
    for temporary in plan.temporaries:
        try:
            temporary.require_local()
        except Refusal as refusal:
            plan.left[temporary] = refusal
            continue
        try:
            temporary.require_static()
        except Refusal as refusal:
            plan.leave([temporary], refusal)
    movable = [temporary for temporary in plan.temporaries if temporary not in plan.left]
    _Grouping(plan, timeline, bounds).place(movable, Hoisting.OUT_OF_BRANCHES_TOO)
    if plan.arenas and _raises_the_peak(plan, callees.calls_of(timeline.buffers)):
        reason = Refusal("an arena would be held while other buffers are, and raise the peak")
        plan.is_held_by_the_peak = True
        while plan.arenas:
            plan.leave(plan.arenas.pop().temporaries, reason)
    return plan


def _span_of(arena: Arena) -> Span:
    order = arena.temporaries[0].buffers.order
    end = order.end(arena.last) if arena.is_freed else end_of(order)
    return Span(min(order.start[arena.first], end), end, arena.size, arena.alignment)


def _raises_the_peak(plan: Plan, calls: Sequence[Span]) -> bool:
    """Above what freeing each buffer after its last use would give.

    To take allocations out of loops is worth a tenth more, but not more than the input needed.
    """

    def freed_early(temporary: Temporary) -> Span:
        span = as_allocated(temporary)
        may_move = temporary in plan.to_shorten or temporary not in plan.left
        return span._replace(end=as_used(temporary).end) if may_move and temporary.frees else span

    def padded_peak(spans: Iterable[Span]) -> int:
        """MLIR allocates the alignment on top of the size."""
        return peak([*calls, *(each._replace(size=each.size + each.alignment) for each in spans)])

    limit = padded_peak(map(freed_early, plan.temporaries))
    if any(arena.hoists for arena in plan.arenas):
        limit = min(limit + limit // 10, padded_peak(plan.spans_before))
    return padded_peak(plan.spans_after) > limit
