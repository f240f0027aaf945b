"""Decides what becomes of each temporary of a function, without touching the IR."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from xdsl_kernelgen.analysis.sizes.symbols import evaluated, joined
from xdsl_kernelgen.transforms.plan_memory import figures
from xdsl_kernelgen.transforms.plan_memory.arena import Arena, Home, InnerArena, Member
from xdsl_kernelgen.transforms.plan_memory.grouping import Grouping
from xdsl_kernelgen.transforms.plan_memory.heap import Held, Total
from xdsl_kernelgen.transforms.plan_memory.layout import constant_of
from xdsl_kernelgen.transforms.plan_memory.peak import PeakBounds
from xdsl_kernelgen.transforms.plan_memory.reuse import require_reusable
from xdsl_kernelgen.transforms.plan_memory.shared_frees import SharedFrees
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory, Temporary
from xdsl_kernelgen.transforms.utils.refusal import Refusal

_ON_THE_HEAP = (Home.HEAP, Home.TYPED_BUFFER)


@dataclass
class MemoryPlan:
    """The arenas of one function, and what is left out of them."""

    memory: FunctionMemory
    calls: Sequence[InnerArena]
    """The calls whose callees expect their arenas from this function."""
    arenas: list[Arena] = field(default_factory=list)
    left: dict[Member, Refusal] = field(default_factory=dict)
    """What is in no arena, and why."""
    to_shorten: set[Temporary] = field(default_factory=set)
    """The temporaries that can be allocated later and freed earlier, if they are left."""
    gave_up_an_arena: bool = False
    """Whether one would have raised the peak."""
    refused: Container[Member] = ()
    """The temporaries that no arena could hold, wherever it were."""

    @property
    def may_gain_more(self) -> bool:
        """Whether a plan for the result could join what this one keeps apart."""
        is_left = any(each.root.returned_by is None for each in self.temporaries_left)
        return is_left or self.gave_up_an_arena or len(self.on_the_heap) > 1

    @property
    def on_the_heap(self) -> list[Arena]:
        return [arena for arena in self.arenas if arena.home in _ON_THE_HEAP]

    @property
    def from_the_caller(self) -> Arena | None:
        homes = Home.OUTER_ARENA, Home.ARGUMENT
        return next((arena for arena in self.arenas if arena.home in homes), None)

    @property
    def temporaries_left(self) -> Iterator[Temporary]:
        return (each for each in self.left if isinstance(each, Temporary))

    def held_after(self) -> list[Held]:
        """What the function itself will hold on the heap."""
        held = [figures.of_arena(arena) for arena in self.on_the_heap]
        return held + figures.allocated(self.temporaries_left, shortened=self.to_shorten)


@dataclass(frozen=True)
class Request:
    """What the rest of the module asks of the plan for one function."""

    home: Home
    calls: Sequence[InnerArena]
    held_by_calls: Sequence[Held]
    """What the callees take from the heap themselves."""


def plan_function(memory: FunctionMemory, request: Request, bounds: PeakBounds) -> MemoryPlan:
    refused: dict[Member, Refusal] = {}
    to_shorten = set()
    for temporary in memory.temporaries.values():
        try:
            temporary.require_in_sight()
            # `-affine-loop-fusion` moves a use through a view past a free that has moved up.
            if temporary.is_plain and request.home is not Home.TYPED_BUFFER:
                to_shorten.add(temporary)
            temporary.require_room()
            if request.home is Home.TYPED_BUFFER:
                require_reusable(temporary)
        except Refusal as refusal:
            refused[temporary] = refusal

    def attempt(*, may_slice: bool) -> MemoryPlan:
        grouping = Grouping(memory, bounds, request.home)
        temporaries = (each for each in memory.temporaries.values() if each not in refused)
        grouping.run([*temporaries, *request.calls], may_slice=may_slice)
        left, gave_up = refused | grouping.left, grouping.gave_up_an_arena
        return MemoryPlan(
            memory, request.calls, grouping.arenas, left, to_shorten, gave_up, refused
        )

    def within_the_peak() -> MemoryPlan:
        plan = attempt(may_slice=True)
        if request.home is Home.TYPED_BUFFER or not _is_worse_than_freeing_early(plan, request):
            return plan
        if any(each.is_loop for arena in plan.on_the_heap for each in arena.inner):
            plan = attempt(may_slice=False)
            if not _is_worse_than_freeing_early(plan, request):
                return plan
        reason = Refusal("an arena would be held while other buffers are, and raise the peak")
        for arena in plan.on_the_heap:
            plan.left.update(dict.fromkeys(arena.members, reason))
        plan.arenas = [arena for arena in plan.arenas if arena.home not in _ON_THE_HEAP]
        plan.gave_up_an_arena = True
        return plan

    shared = SharedFrees(memory)
    refused |= shared.stranded_by(refused)
    plan = within_the_peak()
    if shared.stranded_by(plan.left):
        # Another attempt could strand others, so all that share a free stay out of it.
        refused |= {
            each: plan.left.get(each, reason) for each, reason in shared.everything().items()
        }
        plan = within_the_peak()
        plan.gave_up_an_arena = True
    return plan


def _is_worse_than_freeing_early(plan: MemoryPlan, request: Request) -> bool:
    """Whether the peak is above what freeing each buffer after its last use would give.

    An arena is worth a hundredth more, and a tenth if it takes allocations out of a loop or has a
    dynamic size. Both peaks are taken at typical sizes.
    """
    if not plan.on_the_heap:
        return False
    elsewhere = (arena for arena in plan.arenas if arena.home not in _ON_THE_HEAP)
    gone = {each for arena in elsewhere for part in arena.with_slices() for each in part.members}
    temporaries = [each for each in plan.memory.temporaries.values() if each not in gone]
    start = plan.memory.order.start
    calls = [(start[each.anchor], each) for each in plan.calls if each not in gone]
    lent = [Held(point, point, joined(each.size) + each.alignment) for point, each in calls]

    def peak(*parts: Iterable[Held]) -> int:
        held = (each for part in (request.held_by_calls, *parts) for each in part)
        return evaluated(Total(held).typical_peak())

    freed_early = [each for each in plan.to_shorten if each.frees]
    limit = peak(lent, figures.allocated(temporaries, padded=True, freed_early=set(freed_early)))
    gains_more = any(a.is_hoisted or constant_of(a.size) is None for a in plan.on_the_heap)
    limit += limit // (10 if gains_more else 100)
    arenas = (figures.of_arena(arena, padded=True) for arena in plan.on_the_heap)
    left = figures.allocated(plan.temporaries_left, padded=True, shortened=plan.to_shorten)
    return peak(arenas, left) > limit
