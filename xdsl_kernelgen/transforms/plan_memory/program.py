"""Plans all the functions of a module, callees first, so that a caller can lend them their arenas.

    func.func private @layer(%x) {              func.func private @layer(%x, %arena) {
      %t = memref.alloc()                         %t = memref.view %arena
    }                                    =>     }
    func.func @net(%x) {                        func.func @net(%x) {
      func.call @layer(%x)                        %part = memref.view %own_arena
    }                                             func.call @layer(%x, %part)

If a caller turns out to have no room, the callee keeps its arena, and planning starts again.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import BufferAnalysis
from xdsl_kernelgen.analysis.regions import how_regions_run
from xdsl_kernelgen.analysis.sizes.polynomials import Maximum, Number, at_most, termwise
from xdsl_kernelgen.analysis.sizes.symbols import evaluated
from xdsl_kernelgen.opdefs.traits.regions import Loop, RunsOnce
from xdsl_kernelgen.transforms.plan_memory import figures
from xdsl_kernelgen.transforms.plan_memory.arena import Home, InnerArena
from xdsl_kernelgen.transforms.plan_memory.heap import Held, Total
from xdsl_kernelgen.transforms.plan_memory.layout import upper_bound
from xdsl_kernelgen.transforms.plan_memory.peak import PeakBounds
from xdsl_kernelgen.transforms.plan_memory.plan import MemoryPlan, Request, plan_function
from xdsl_kernelgen.transforms.plan_memory.sizing import Bounds
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory
from xdsl_kernelgen.transforms.utils.refusal import Refusal

ARENA_SIZE, ARENA_ALIGNMENT = "kernelgen.arena_size", "kernelgen.arena_alignment"
"""The attributes of a function that takes its arena as an argument."""

_MAX_ATTEMPTS = 4
"""The last one lends no arena at all."""
_BOUNDS = {Home.GLOBAL: Bounds.ALL, Home.ARGUMENT: Bounds.LATE}


class Peaks:
    """The peak of each function, with what it calls. Callees must be added first."""

    def __init__(self, analysis: BufferAnalysis) -> None:
        self._analysis = analysis
        self._of_function: dict[Operation, Maximum] = {}

    def of_calls(self, memory: FunctionMemory) -> list[Held]:
        """For each call, the peak of its callee at the point of the call."""
        held = []
        for call in self._analysis.call_graph.calls[memory.function]:
            if call in self._analysis.callee:
                peak = termwise(max, self._of_function[self._analysis.callee[call]])
                size, point = memory.sizes.at_call(call, peak), memory.order.start[call]
                held.append(Held(point, point, evaluated(peak) if size is None else size))
        return held

    def add(self, memory: FunctionMemory, held: Iterable[Held]) -> None:
        total = Total([*held, *self.of_calls(memory)])
        self._of_function[memory.function] = total.peak(round_up=True)

    def of_entries(self) -> list[Number]:
        """Those of the functions that may be called from outside. The peak is the largest."""
        is_internal = self._analysis.has_only_known_callers
        return [n for f, peak in self._of_function.items() if not is_internal(f) for n in peak]


class ModulePlan(NamedTuple):
    """The plan of each function, callees first, and the peaks of the heap."""

    functions: list[MemoryPlan]
    before: Peaks
    after: Peaks
    lower_bound: Peaks
    may_gain_more: bool


class Planner:
    """`home` is where the arena of an entry function is asked to be."""

    def __init__(self, analysis: BufferAnalysis, home: Home) -> None:
        self.analysis = analysis
        self._home, self._graph = home, analysis.call_graph
        bounds = _BOUNDS.get(home, Bounds.SMALL_AND_LATE)
        self._memories = {
            each: FunctionMemory(analysis.of(each), bounds, each in self._graph.recursive)
            for each in analysis.functions
        }
        self._bounds = PeakBounds(analysis, self._memories)
        self._keep_their_own: dict[Operation, Refusal] = {}
        """The functions to which some caller cannot lend an arena."""
        self._plans: dict[Operation, MemoryPlan] = {}

    def plan(self) -> ModulePlan:
        changed = set(self._memories)
        for attempt in range(1, _MAX_ATTEMPTS + 1):
            after, failed = Peaks(self.analysis), dict[Operation, Refusal]()
            for function, memory in self._memories.items():
                if function in changed or not changed.isdisjoint(self._graph.called_by(function)):
                    changed.add(function)
                    failed |= self._plan_function(memory, after)
                after.add(memory, self._plans[function].held_after())
            if not failed:
                break
            if attempt == _MAX_ATTEMPTS - 1:
                called = (f for f in self._memories if self._graph.callers[f])
                failed = dict.fromkeys(called, next(iter(failed.values()))) | failed
            self._keep_their_own |= failed
            changed = set(failed)

        before, least = Peaks(self.analysis), Peaks(self.analysis)
        for function, memory in self._memories.items():
            plan = self._plans[function]
            before.add(memory, figures.allocated(memory.temporaries.values()))
            live = [each for arena in plan.arenas for each in figures.live_in(arena)]
            least.add(memory, live + figures.needed(plan.temporaries_left, plan.to_shorten))
        plans = [self._plans[each] for each in self._memories]
        may_gain_more = bool(self._keep_their_own) or any(each.may_gain_more for each in plans)
        return ModulePlan(plans, before, after, least, may_gain_more)

    def _plan_function(self, memory: FunctionMemory, after: Peaks) -> dict[Operation, Refusal]:
        """Returns the callees to which it cannot lend an arena."""
        function, failed, calls = memory.function, dict[Operation, Refusal](), []
        for call, plan in self._calls_in(function):
            if (arena := plan.from_the_caller) is None:
                continue
            sizes = [memory.sizing.of_call(call, each) for each in arena.size]
            size = upper_bound(each for each in sizes if each is not None)
            if None in sizes or not memory.scopes.is_known_before(call, size):
                reason = "{op} at {at} cannot work out its size"
                failed[plan.memory.function] = Refusal(reason, call)
            else:
                exact = [memory.sizes.at_call(call, each) for each in arena.size]
                is_exact = arena.is_exact and sizes == exact
                calls.append(InnerArena(call, arena, size, self._takes_no_heap(plan), is_exact))
        request = Request(self._home_of(function), calls, after.of_calls(memory))
        plan = self._plans[function] = plan_function(memory, request, self._bounds)
        left = [each for each in calls if each in plan.left]
        # One callee that may need more than it surely did can spoil the arena for the others.
        for each in [each for each in left if self._may_grow(each)] or left:
            failed[each.arena.memory.function] = plan.left[each]
        return failed

    def _calls_in(self, function: Operation) -> Iterator[tuple[Operation, MemoryPlan]]:
        for call in self._graph.calls[function]:
            if call in self.analysis.callee:
                yield call, self._plans[self.analysis.callee[call]]

    def _may_grow(self, call: InnerArena) -> bool:
        bounds = self._bounds.of_function[call.arena.memory.function]
        least = bounds.min_bytes + bounds.extra_bytes
        return not all(at_most(each, least) for each in call.arena.size)

    def _takes_no_heap(self, plan: MemoryPlan) -> bool:
        """Whether all that the function took from the heap is now in the arena that it is lent."""
        return not plan.on_the_heap and self._bounds.replaces_everything(plan.memory, plan.arenas)

    def _home_of(self, function: Operation) -> Home:
        if self._home is Home.TYPED_BUFFER:
            return self._home
        can_change = isinstance(function, func.FuncOp) and function not in self._keep_their_own
        can_change &= ARENA_SIZE not in function.attributes
        if can_change and self.analysis.has_only_known_callers(function):
            return Home.OUTER_ARENA
        return Home.HEAP if self.obstacle(function) else self._home

    def obstacle(self, function: Operation) -> str | None:
        """Why the arena of `function` cannot be where it is asked to be."""
        if not _is_on_the_host(function):
            return "its function is not a 'func.func' of a 'builtin.module'"
        if function in self._graph.recursive:
            return "its function is recursive, or is called by one that is"
        if self._home is Home.GLOBAL:
            return "its function may run twice at once" if function in self._concurrent else None
        if function in self.analysis.with_unseen_callers:
            return "its function is used as a value, so its type must stay"
        if function in self._keep_their_own:
            return f"a caller cannot lend it an arena: {self._keep_their_own[function]}"
        return "its function has an arena already" if ARENA_SIZE in function.attributes else None

    @cached_property
    def _concurrent(self) -> set[Operation]:
        """The functions that unknown code, a kernel or a loop's threads may call."""
        heads = [*self.analysis.with_unseen_callers]
        heads += (function for function in self._memories if not _is_on_the_host(function))
        for call, caller in self._graph.caller.items():
            op = call.parent_op()
            while op is not caller and op is not None:
                if not isinstance(how_regions_run(op), Loop | RunsOnce):
                    heads += self._graph.callees.get(call, ())
                op = op.parent_op()
        return {*heads, *self._graph.called_from(heads)}


def _is_on_the_host(function: Operation) -> bool:
    return isinstance(function, func.FuncOp) and isinstance(function.parent_op(), ModuleOp)
