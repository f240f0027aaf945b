"""Proves that arenas do not raise the peak of the heap on the worst path, whatever the sizes.

An arena is held from its first use to its last, also where few of its buffers were:

    %a = memref.alloc()     | 2 MB
    memref.dealloc %a       |               | An arena of 2 MB in place of %a and %b
    func.call @external()   | any size      | would come on top of what the call takes.
    %b = memref.alloc()     | 2 MB          |

The input is sure to reach some peak on its worst path, here 2 MB. The heap grows only where memory
is taken. So at each such op while an arena is held, one of two things must be true:

1. The arenas are no larger than what their buffers are sure to hold between there and the next
   free. The input then reaches at least the total that the output has there.
2. The arenas, and the most that the other allocations may hold there, fit under the sure peak.

At the call above, the buffers hold nothing and the call may take any amount, so the arena is
refused. Sizes are polynomials, which are compared by their coefficients.

Each loop is taken to run, unless its bounds say otherwise. The proof is about the input. The other
rewrites of the pass only lower what it counts.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from xdsl.dialects import memref
from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import BufferAnalysis
from xdsl_kernelgen.analysis.buffers.alignment import MALLOC_ALIGNMENT
from xdsl_kernelgen.analysis.order import NEVER, Point
from xdsl_kernelgen.analysis.sizes.polynomials import (
    Maximum,
    at_most,
    from_terms,
    terms_of,
    termwise,
)
from xdsl_kernelgen.analysis.sizes.symbols import bounded, evaluated
from xdsl_kernelgen.transforms.plan_memory.allocations import (
    UNBOUNDED,
    Allocation,
    Allocations,
    CallBounds,
)
from xdsl_kernelgen.transforms.plan_memory.arena import Arena
from xdsl_kernelgen.transforms.plan_memory.heap import Held, Total
from xdsl_kernelgen.transforms.plan_memory.layout import constant_of, upper_bound
from xdsl_kernelgen.transforms.plan_memory.sure_bytes import SureBytes, in_one_run
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory
from xdsl_kernelgen.transforms.utils.refusal import Refusal

_GAPS = 8
"""How many times its alignment an arena of a dynamic size may add, to round its offsets."""


class PeakBounds:
    """Bounds on what each function of a module takes from the heap, before the pass."""

    def __init__(
        self, analysis: BufferAnalysis, memories: Mapping[Operation, FunctionMemory]
    ) -> None:
        self._allocations: dict[Operation, Allocations] = {}
        self.of_function: dict[Operation, CallBounds] = {}
        will_be_freed = not any(each.buffers.flow.frees() for each in memories.values())
        for function, memory in memories.items():  # Callees come first.
            calls = filter(analysis.callee.get, analysis.call_graph.calls[function])
            of_call = {c: _at_call(c, self.of_function[analysis.callee[c]], memory) for c in calls}
            found = self._allocations[function] = Allocations(memory, of_call, will_be_freed)
            if analysis.call_graph.callers[function]:
                self.of_function[function] = _call_bounds(found, memory)
        graph = analysis.call_graph
        repeated = [
            callee
            for function, memory in memories.items()
            for call in graph.calls[function]
            if memory.order.is_in_a_loop(call)
            for callee in graph.callees.get(call, ())
        ]
        self._called_again_and_again = {*graph.recursive, *repeated, *graph.called_from(repeated)}

    def replaces_everything(self, memory: FunctionMemory, arenas: Iterable[Arena]) -> bool:
        """Whether the function takes nothing from the heap but what `arenas` replace."""
        ops = {op for arena in arenas for op in _replaced_by(arena)}
        allocations = self._allocations[memory.function].in_order
        return all(each.op in ops for each in allocations if each.max_bytes)

    def require_no_rise(self, arenas: Sequence[Arena]) -> None:
        """Refuses unless one of the module's two conditions holds wherever memory is taken.

        The arenas are all those of one scope.
        """
        memory, scope = arenas[0].memory, arenas[0].scope
        allocations = self._allocations[memory.function]
        inside = in_one_run(allocations, scope, memory)
        ops = {op for arena in arenas for op in _replaced_by(arena)}
        replaced = [each for each in inside if ops.issuperset(each.passed_on or [each.op])]
        others = [each for each in inside if each.op not in ops and each.max_bytes]
        sure = SureBytes(memory, on_worst_path=False)
        of_input, of_replaced = sure.total(inside, scope), sure.total(replaced, scope)
        on_worst_path = SureBytes(memory, on_worst_path=True).total(inside, scope)
        sure_peak = on_worst_path.peak(round_up=False)
        are_too_large = not all(_fits(_together([arena]), sure_peak) for arena in arenas)
        if are_too_large or self._could_leak_more(arenas, replaced):
            raise Refusal("an arena could take more than its buffers do, and raise the peak")

        summit = of_input.typical_summit()

        def at_the_summit(each: Allocation) -> Held:
            """If it is part of that total, any bytes above its minimum raise that as well.

            That is not so if a loop may hold several instances of it, some only at other times.
            """
            is_part = each.start <= summit <= each.first_free and sure.runs(each, scope)
            is_part = is_part and each.since == each.start
            return each.maybe_held()._replace(size=each.min_bytes if is_part else each.max_bytes)

        of_others = Total(each.maybe_held() for each in others)
        beyond_summit = Total(map(at_the_summit, others))
        # The gaps of an arena are overlooked, except where each level of a recursion adds its own.
        unbounded = {each.op for each in others if each.max_bytes == UNBOUNDED}
        sizes = _HeldArenas(arenas, with_gaps=False)
        at_unbounded = _HeldArenas(arenas, with_gaps=True) if memory.is_recursive else sizes
        for op in [*(arena.first_user for arena in arenas), *(each.op for each in others)]:
            point = memory.order.start[op]
            for size in (at_unbounded if op in unbounded else sizes).at(point):
                if not (
                    at_most(size, of_replaced.at(allocations.next_free(op)))
                    or _fits((size + of_others.at(point),), sure_peak)
                    or at_most(size + beyond_summit.at(point), of_input.at(summit))
                ):
                    raise _on_top_of([each for each in others if each.since <= point <= each.until])

    def _could_leak_more(self, arenas: Sequence[Arena], replaced: Sequence[Allocation]) -> bool:
        """If nothing is ever freed, each run of the scope adds to the heap."""
        memory, scope = arenas[0].memory, arenas[0].scope
        runs_once = scope is memory.body and memory.function not in self.of_function
        allocs = (each for each in replaced if not each.op.regions)
        own = (each._replace(first_free=NEVER) for each in allocs)
        is_in_a_loop = memory.order.is_in_a_loop(arenas[0].first_user)
        if is_in_a_loop or memory.function in self._called_again_and_again:
            # A leak adds up even a few bytes, so neither a bound nor malloc's alignment counts.
            members = (member for arena in arenas for member in arena.members)
            bounded_ops = {member.op for member in members if not member.is_exact}
            own = (_as_requested(each) for each in own if each.op not in bounded_ops)
        leaked = SureBytes(memory, on_worst_path=runs_once).total(own, scope, until=NEVER)
        unfreed = (arena for arena in arenas if not arena.is_freed)
        return not _fits(_together(unfreed, with_gaps=not runs_once), (leaked.at(NEVER),))


class _HeldArenas:
    """The bytes of the arenas that are held at a point."""

    def __init__(self, arenas: Sequence[Arena], *, with_gaps: bool) -> None:
        self._together = partial(_together, with_gaps=with_gaps)
        several = [arena for arena in arenas if len(arena.size) > 1]
        simple = (arena for arena in arenas if len(arena.size) == 1)
        self._simple = Total(Held(a.start, a.end, self._together([a])[0]) for a in simple)
        self._several = several

    def at(self, point: Point) -> Maximum:
        """Empty if none is."""
        held = [arena for arena in self._several if arena.start <= point <= arena.end]
        sizes = tuple(size + self._simple.at(point) for size in self._together(held))
        return () if sizes == (0,) else sizes


def _on_top_of(held: Sequence[Allocation]) -> Refusal:
    if not held:
        return Refusal("several arenas would be held at once, and raise the peak")
    reason = "an arena would come on top of what {op} at {at} takes, and raise the peak"
    return Refusal(reason, max(held, key=lambda each: evaluated(each.max_bytes)).op)


def _as_requested(allocation: Allocation) -> Allocation:
    """Counts only the alignment that it asks for."""
    op = allocation.op
    if not isinstance(op, memref.AllocOp) or not allocation.min_bytes:
        return allocation
    asked = op.alignment.value.data if op.alignment else 0
    return allocation._replace(min_bytes=allocation.min_bytes - max(MALLOC_ALIGNMENT - asked, 0))


def _fits(size: Maximum, limit: Maximum) -> bool:
    return all(
        any(at_most(each, room) or at_most(bounded(each), room) for room in limit) for each in size
    )


def _together(arenas: Iterable[Arena], *, with_gaps: bool = False) -> Maximum:
    """What they take from the heap. MLIR allocates the alignment on top of the size."""
    total: Maximum = (0,)
    for arena in arenas:
        is_exact = with_gaps or constant_of(arena.size) is not None
        gaps = 0 if is_exact else min(len(arena.pieces), _GAPS)
        sizes = [each + arena.alignment for each in arena.size]
        sizes = [each - min(gaps * arena.alignment, terms_of(each)[()]) for each in sizes]
        total = upper_bound(a + b for a in total for b in sizes)
    return total


def _replaced_by(arena: Arena) -> Iterable[Operation]:
    for each in arena.with_slices():
        yield from (temporary.alloc for temporary in each.temporaries)
        yield from (inner.anchor for inner in each.inner if inner.is_all_of_the_call)


def _call_bounds(allocations: Allocations, memory: FunctionMemory) -> CallBounds:
    """In terms of what the function knows on entry."""
    inside = in_one_run(allocations, memory.body, memory)
    inside = [each for each in inside if each.since != memory.body.start]
    least, worst = (
        SureBytes(memory, on_worst_path=each).total(inside, memory.body).typical_peak()
        for each in (False, True)
    )
    most = termwise(max, Total(each.maybe_held() for each in inside).peak(round_up=True))
    is_known = memory.sizes.is_known_on_entry
    least = from_terms({m: n for m, n in terms_of(least).items() if is_known(from_terms({m: n}))})
    extra = terms_of(worst - least).get((), 0) if at_most(least, worst) else 0
    is_bounded = is_known(most) and max(terms_of(most).values(), default=0) < UNBOUNDED
    return CallBounds(least, most if is_bounded else UNBOUNDED, extra, allocations.leaks)


def _at_call(call: Operation, bounds: CallBounds, memory: FunctionMemory) -> CallBounds:
    least, most = (memory.sizing.of_call(call, each) for each in bounds[:2])
    return bounds._replace(min_bytes=least or 0, max_bytes=UNBOUNDED if most is None else most)
