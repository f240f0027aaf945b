"""Proves that an arena does not raise the peak of the heap, whatever the sizes and the path.

An arena is held from its first use to its last, also where few of its buffers were:

    %a = memref.alloc()     | 2 MB
    memref.dealloc %a       |               | An arena of 2 MB in place of %a and %b
    %t = memref.alloc(%n)   | any size      | would come on top of %t, or of a call.
    memref.dealloc %t       |               |
    %b = memref.alloc()     | 2 MB          |

So wherever memory is taken during its life, one of two things must hold. Either the arena is no
larger than the buffers that it replaces, as they stand before the next deallocation. Or the most
that the heap may hold there is no more than the least that it held at its highest point. Each loop
is taken to run, unless its bounds say otherwise.

The proof is about the input. The other rewrites of the pass only lower what it counts.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from operator import itemgetter

from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import Block, Operation

from xdsl_kernelgen.analysis.buffers.roots import Buffers
from xdsl_kernelgen.analysis.buffers.summaries import CallGraph
from xdsl_kernelgen.analysis.order import Place, counter_values
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import array_ints
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.regions import Branches, Forwards, Parallel
from xdsl_kernelgen.transforms.plan_memory.allocations import (
    UNBOUNDED,
    Allocation,
    Allocations,
    Need,
)
from xdsl_kernelgen.transforms.plan_memory.arena import Arena
from xdsl_kernelgen.transforms.plan_memory.packing import Span, loads, peak
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class PeakBounds:
    """What each function of a module takes from the heap, before the pass."""

    def __init__(self, graph: CallGraph, functions: Mapping[Operation, Buffers]) -> None:
        self._allocations: dict[Operation, Allocations] = {}
        needs: dict[Operation | None, Need] = {}
        touching = (each for buffers in functions.values() for each in buffers.accesses.values())
        will_be_freed = not any(access.frees for accesses in touching for access in accesses)
        for function, buffers in functions.items():  # Callees come first.
            found = Allocations(buffers, lambda op: needs.get(graph.callee.get(op)), will_be_freed)
            self._allocations[function] = found
            in_a_call = [_seen_from(function.regions[0].blocks[0], a) for a in found.in_order]
            least = peak([*map(_surely_held, in_a_call)])
            most = peak([Span(each.since, each.until, each.most) for each in in_a_call])
            needs[function] = Need(least, min(most, UNBOUNDED), found.leaks)

    def require_no_rise(self, arena: Arena) -> None:
        buffers, size = arena.temporaries[0].buffers, arena.size + arena.alignment
        order, allocations = buffers.order, self._allocations[buffers.function]
        allocs = {temporary.alloc for temporary in arena.temporaries}
        in_a_run = [_seen_from(arena.home, each) for each in allocations.inside(arena.home)]
        replaced = [each for each in in_a_run if each.op in allocs]
        others = [each for each in in_a_run if each.op not in allocs and each.most]

        held = _Load([*map(_surely_held, in_a_run)])
        limit, highest = max((held.at(each.first_free), each.first_free) for each in in_a_run)
        if size > limit or (not arena.is_freed and size > sum(each.least for each in replaced)):
            raise Refusal("an arena could take more than its buffers do, and raise the peak")

        def counted(allocation: Allocation) -> int:
            """What is at its fullest at the highest point adds no more elsewhere than there."""
            is_fullest = allocation.start <= highest <= allocation.first_free
            return allocation.least if is_fullest else allocation.most

        saved = _Load([*map(_surely_held, replaced)])
        beside = _Load([Span(each.since, each.until, counted(each)) for each in others])
        start = order.start[arena.first]
        end = order.end(arena.last) if arena.is_freed else order.block_end(arena.home)
        for op in [arena.first, *(each.op for each in others if start <= each.start <= end)]:
            place = order.start[op]
            if size > saved.at(allocations.grows_until(op)) and size + beside.at(place) > limit:
                there = (each for each in others if each.since <= place <= each.until)
                reason = "an arena would come on top of what {op} at {at} takes, and raise the peak"
                raise Refusal(reason, max(there, key=counted).op)


class _Load:
    """The bytes that some spans take together, at any place."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._changes = loads(spans)

    def at(self, place: Place) -> int:
        first = bisect_left(self._changes, place, key=itemgetter(0))
        last = bisect_right(self._changes, place, key=itemgetter(0))
        return max((total for _, total in self._changes[max(first - 1, 0) : last]), default=0)


def _surely_held(allocation: Allocation) -> Span:
    return Span(allocation.start, max(allocation.start, allocation.first_free), allocation.least)


def _seen_from(home: Block, allocation: Allocation) -> Allocation:
    """Its bounds for one run of `home`, in which it may not run, or run in many threads."""
    op = allocation.op
    while op.parent is not home:
        around = op.parent_op()
        if around is None or not _surely_runs(op.parent):
            allocation = allocation._replace(least=0)
        if around is None or around is home.parent_op():
            break
        if facts.trait_of(around, Parallel):
            most = allocation.most * _iterations(around)
            allocation = allocation._replace(least=0, most=most, first_free=0)
        op = around
    return allocation


def _surely_runs(block: Block | None) -> bool:
    """Whether `block` runs whenever the op around it does."""
    around = block.parent_op() if block and block.prev_block is None else None
    if around is None or facts.trait_of(around, Branches):
        return False
    return facts.trait_of(around, Forwards) is not None and counter_values(around) != range(0)


def _iterations(loop: Operation) -> int:
    """How many iterations of a parallel loop may run at once."""
    bounds: list[Sequence[int | None]] = []
    for name, static in ("lower", "LowerBound"), ("upper", "UpperBound"), ("step", "Step"):
        listed = loop.properties.get(f"static{static}")
        if isinstance(listed, DenseArrayBase):
            bounds.append(layouts.known(array_ints(listed)))
        else:
            bounds.append([facts.constant_int(value) for value in facts.parts(loop).get(name, ())])
    count = 1 if bounds[0] else UNBOUNDED
    for lower, upper, step in zip(*bounds, strict=True):
        if lower is None or upper is None or not step:
            return UNBOUNDED
        count *= max(-((lower - upper) // step), 0)
    return count
