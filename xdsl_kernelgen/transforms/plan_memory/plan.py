"""Decides what becomes of each temporary of a function, without touching the IR."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from xdsl.ir import Attribute, Block

from xdsl_kernelgen.analysis.buffers import FunctionBuffers
from xdsl_kernelgen.analysis.order import Order
from xdsl_kernelgen.transforms.plan_memory.arena import Arena
from xdsl_kernelgen.transforms.plan_memory.packing import Span, peak
from xdsl_kernelgen.transforms.plan_memory.peak import PeakBounds
from xdsl_kernelgen.transforms.plan_memory.temporaries import (
    ArenaBlocks,
    Hoisting,
    Temporary,
    temporaries_of,
)
from xdsl_kernelgen.transforms.utils.refusal import Refusal


@dataclass
class MemoryPlan:
    """The arenas of one function, and the temporaries that are left out of them."""

    order: Order
    temporaries: Sequence[Temporary]
    arenas: list[Arena] = field(default_factory=list)
    left: dict[Temporary, Refusal] = field(default_factory=dict)
    """The temporaries that are in no arena, and why."""
    to_shorten: set[Temporary] = field(default_factory=set)
    """Those of them that can still be allocated later and freed earlier."""
    gave_up_an_arena: bool = False
    """Whether one would have raised the peak."""

    def only_shorten(self, temporaries: Iterable[Temporary], refusal: Refusal) -> None:
        """These are in no arena, but may move."""
        for temporary in temporaries:
            self.left[temporary] = refusal
            self.to_shorten.add(temporary)

    def spans_before(self) -> list[Span]:
        """What the function holds on the heap as it is."""
        return [temporary.allocated_span() for temporary in self.temporaries]

    def spans_after(self) -> list[Span]:
        """What it will hold."""
        spans = [arena.allocated_span() for arena in self.arenas]
        for temporary in self.left:
            span = temporary.allocated_span()
            if temporary in self.to_shorten:
                used = temporary.used_span()
                span = used if temporary.frees else used._replace(end=span.end)
            spans.append(span)
        return spans

    def live_spans(self) -> list[Span]:
        """What it would hold if nothing that can move were held longer than it is needed."""
        spans = [span for arena in self.arenas for span in arena.spans]
        for temporary in self.left:
            can_move = temporary in self.to_shorten
            spans.append(temporary.used_span() if can_move else temporary.allocated_span())
        return spans


def plan_function(
    buffers: FunctionBuffers, calls: Sequence[Span], bounds: PeakBounds
) -> MemoryPlan:
    """`calls` has what each call in the function takes from the heap."""
    plan = MemoryPlan(buffers.order, temporaries_of(buffers))
    for temporary in plan.temporaries:
        try:
            temporary.require_local()
        except Refusal as refusal:
            plan.left[temporary] = refusal
            continue
        try:
            temporary.require_static()
        except Refusal as refusal:
            plan.only_shorten([temporary], refusal)
    movable = [temporary for temporary in plan.temporaries if temporary not in plan.left]
    _Grouping(plan, bounds).make_arenas(movable, Hoisting.OUT_OF_BRANCHES_TOO)
    if plan.arenas and _is_worse_than_freeing_early(plan, calls):
        reason = Refusal("an arena would be held while other buffers are, and raise the peak")
        plan.gave_up_an_arena = True
        while plan.arenas:
            plan.only_shorten(plan.arenas.pop().temporaries, reason)
    return plan


class _Grouping:
    """Puts temporaries into arenas, as far out of loops and branches as the peak allows."""

    def __init__(self, plan: MemoryPlan, bounds: PeakBounds) -> None:
        self._plan, self._bounds, self._blocks = plan, bounds, ArenaBlocks()

    def make_arenas(self, temporaries: Iterable[Temporary], hoisting: Hoisting) -> None:
        """One for each block and memory space."""
        groups: dict[tuple[Block, Attribute], list[Temporary]] = {}
        for temporary in temporaries:
            space = temporary.alloc.memref.type.memory_space
            block = self._blocks.of(temporary.alloc, hoisting)
            groups.setdefault((block, space), []).append(temporary)
        for (block, _), group in groups.items():
            if len(group) == 1 and group[0].alloc.parent is block:
                self._plan.only_shorten(group, Refusal("no other buffer could share its memory"))
                continue
            arena = Arena(group, block)
            try:
                self._bounds.require_no_rise(arena)
            except Refusal as refusal:
                self._plan.gave_up_an_arena = True
                self._try_less_hoisting(arena, hoisting, refusal)
            else:
                self._plan.arenas.append(arena)

    def _try_less_hoisting(self, arena: Arena, hoisting: Hoisting, refusal: Refusal) -> None:
        for less in map(Hoisting, reversed(range(hoisting))):
            blocks = {self._blocks.of(each.alloc, less) for each in arena.temporaries}
            if blocks != {arena.block}:
                self.make_arenas(arena.temporaries, less)
                # If a buffer has come to be alone, the peak is the true reason.
                alone = [each for each in arena.temporaries if each in self._plan.left]
                return self._plan.only_shorten(alone, refusal)
        self._plan.only_shorten(arena.temporaries, refusal)


def _is_worse_than_freeing_early(plan: MemoryPlan, calls: Sequence[Span]) -> bool:
    """Whether the peak is above what freeing each buffer after its last use would give.

    To take allocations out of loops is worth a tenth more, but not more than the input needed.
    """

    def freed_early(temporary: Temporary) -> Span:
        span = temporary.allocated_span()
        can_move = temporary in plan.to_shorten or temporary not in plan.left
        if can_move and temporary.frees:
            return span._replace(end=temporary.used_span().end)
        return span

    def padded_peak(spans: Iterable[Span]) -> int:
        """MLIR allocates the alignment on top of the size."""
        return peak([*calls, *(each._replace(size=each.size + each.alignment) for each in spans)])

    limit = padded_peak(map(freed_early, plan.temporaries))
    if any(arena.is_hoisted for arena in plan.arenas):
        limit = min(limit + limit // 10, padded_peak(plan.spans_before()))
    return padded_peak(plan.spans_after()) > limit
