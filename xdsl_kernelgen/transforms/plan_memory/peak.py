"""Proves that an arena does not raise the peak of the heap, whatever the sizes and the path.

An arena is held from its first use to its last, also where few of its buffers were:

    %a = memref.alloc()     | 2 MB
    memref.dealloc %a       |               | An arena of 2 MB in place of %a and %b
    %t = memref.alloc(%n)   | any size      | would come on top of %t, or of a call.
    memref.dealloc %t       |               |
    %b = memref.alloc()     | 2 MB          |

The input is sure to reach some peak, here 2 MB. The heap grows only where memory is taken. So at
each such op while the arena is held, one of two things must be true:

1. The arena is no larger than what its buffers are sure to hold between there and the next free.
   The input then reaches at least the total that the output has there.
2. The arena, and the most that the other allocations may hold there, fit under the sure peak.

At `%t` above, the buffers hold nothing and `%t` may be of any size, so the arena is refused.

Each loop is taken to run, unless its bounds say otherwise. The proof is about the input. The other
rewrites of the pass only lower what it counts.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import itemgetter

from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import Block, Operation

from xdsl_kernelgen.analysis.buffers import BufferAnalysis
from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.analysis.regions import counter_values, how_regions_run, trip_count
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import array_ints
from xdsl_kernelgen.opdefs.facts import constant_int, parts, trait_of
from xdsl_kernelgen.opdefs.traits.regions import Branches, Loop, ParallelLoop, RunsOnce
from xdsl_kernelgen.transforms.plan_memory.allocations import (
    UNBOUNDED,
    Allocation,
    Allocations,
    CallBounds,
)
from xdsl_kernelgen.transforms.plan_memory.arena import Arena
from xdsl_kernelgen.transforms.plan_memory.packing import Span, peak, totals
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class PeakBounds:
    """Bounds on what each function of a module takes from the heap, before the pass."""

    def __init__(self, analysis: BufferAnalysis) -> None:
        self._allocations: dict[Operation, Allocations] = {}
        flows = [analysis.of(function).flow for function in analysis.functions]
        will_be_freed = not any(flow.frees_anything() for flow in flows)
        of_function: dict[Operation, CallBounds] = {}
        for flow in flows:  # Callees come first.
            calls = analysis.call_graph.calls[flow.function]
            callee = analysis.callee
            of_call = {call: of_function[callee[call]] for call in calls if call in callee}
            found = self._allocations[flow.function] = Allocations(flow, of_call, will_be_freed)
            entry = flow.function.regions[0].blocks[0]
            in_a_call = [_in_one_run_of(entry, each) for each in found.in_order]
            least = peak([each.surely_held() for each in in_a_call])
            most = peak([each.maybe_held() for each in in_a_call])
            of_function[flow.function] = CallBounds(least, min(most, UNBOUNDED), found.leaks)

    def require_no_rise(self, arena: Arena) -> None:
        """Refuses unless one of the module's two conditions holds wherever memory is taken."""
        order, size = arena.buffers.order, arena.size + arena.alignment
        allocations = self._allocations[arena.buffers.function]
        allocs = {temporary.alloc for temporary in arena.temporaries}
        in_a_run = [_in_one_run_of(arena.block, each) for each in allocations.inside(arena.block)]
        replaced = [each for each in in_a_run if each.op in allocs]
        others = [each for each in in_a_run if each.op not in allocs and each.max_bytes]

        of_input = _Total([each.surely_held() for each in in_a_run])
        sure_peak, peak_point = max((of_input.at(a.first_free), a.first_free) for a in in_a_run)
        is_held_to_the_end = not arena.is_freed
        if size > sure_peak or (is_held_to_the_end and size > sum(a.min_bytes for a in replaced)):
            raise Refusal("an arena could take more than its buffers do, and raise the peak")

        def upper_bound(allocation: Allocation) -> int:
            """If it is part of the sure peak, any bytes above its minimum raise that as well."""
            is_in_peak = allocation.start <= peak_point <= allocation.first_free
            return allocation.min_bytes if is_in_peak else allocation.max_bytes

        of_replaced = _Total([each.surely_held() for each in replaced])
        of_others = _Total([a.maybe_held()._replace(size=upper_bound(a)) for a in others])
        start = order.start[arena.first_user]
        end = order.block_end(arena.block) if is_held_to_the_end else order.end(arena.last_user)
        for op in [arena.first_user, *(each.op for each in others if start <= each.start <= end)]:
            point = order.start[op]
            is_no_larger = size <= of_replaced.at(allocations.next_free(op))
            fits_under_peak = size + of_others.at(point) <= sure_peak
            if not is_no_larger and not fits_under_peak:
                held = (each for each in others if each.since <= point <= each.until)
                reason = "an arena would come on top of what {op} at {at} takes, and raise the peak"
                raise Refusal(reason, max(held, key=upper_bound).op)


class _Total:
    """The bytes that some spans take together, at any point."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._changes = totals(spans)

    def at(self, point: Point) -> int:
        first = bisect_left(self._changes, point, key=itemgetter(0))
        last = bisect_right(self._changes, point, key=itemgetter(0))
        return max((total for _, total in self._changes[max(first - 1, 0) : last]), default=0)


def _in_one_run_of(block: Block, allocation: Allocation) -> Allocation:
    """Its bounds for one run of `block`, in which it may not run, or may run in many threads."""
    op = allocation.op
    while op.parent is not block:
        around = op.parent_op()
        if around is None or not _surely_runs(op.parent):
            allocation = allocation._replace(min_bytes=0)
        if around is None or around is block.parent_op():
            break
        if trait_of(around, ParallelLoop):
            # No point is sure to hold it, which an empty range up to `first_free` says.
            max_bytes = allocation.max_bytes * _iterations(around)
            allocation = allocation._replace(min_bytes=0, max_bytes=max_bytes, first_free=0)
        op = around
    return allocation


def _surely_runs(block: Block | None) -> bool:
    """Whether `block` runs whenever the op around it does."""
    around = block.parent_op() if block and block.prev_block is None else None
    if around is None:
        return False
    trait = how_regions_run(around)
    if isinstance(trait, Loop):
        return counter_values(around) != range(0)
    return isinstance(trait, RunsOnce) and not isinstance(trait, Branches)


def _iterations(loop: Operation) -> int:
    """How many iterations of a parallel loop may run at once."""
    bounds: list[Sequence[int | None]] = []
    if loop.name == "scf.parallel":
        operands = parts(loop)
        for name in "lowerBound", "upperBound", "step":
            bounds.append([constant_int(value) for value in operands[name]])
    for name in "staticLowerBound", "staticUpperBound", "staticStep":  # Those of `scf.forall`.
        listed = loop.properties.get(name)
        if isinstance(listed, DenseArrayBase):
            bounds.append(layouts.known(array_ints(listed)))
    if not bounds or not bounds[0]:
        return UNBOUNDED
    count = 1
    for lower, upper, step in zip(*bounds, strict=True):
        if lower is None or upper is None or not step:
            return UNBOUNDED
        count *= trip_count(lower, upper, step)
    return count
