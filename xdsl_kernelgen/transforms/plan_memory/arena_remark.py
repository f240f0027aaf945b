"""What the remark on an arena says: what it replaces, and what is live at its peak."""

from bisect import bisect_left

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.ir.locations import name_of, position_of
from xdsl_kernelgen.remarks import size_text
from xdsl_kernelgen.transforms.plan_memory.arena import Arena, Home
from xdsl_kernelgen.transforms.plan_memory.figures import GivenSizes
from xdsl_kernelgen.transforms.plan_memory.heap import Held, Total
from xdsl_kernelgen.transforms.plan_memory.live_ranges import PlannedRange

_BUFFERS_SHOWN = 3
_WHERE = {
    Home.STACK: " on the stack",
    Home.GLOBAL: " in a global",
    Home.ARGUMENT: " in the last argument",
    Home.OUTER_ARENA: " from its callers",
}


def describe(arena: Arena, sizes: GivenSizes) -> str:
    temporaries = [each for part in arena.with_slices() for each in part.temporaries]
    calls = [each for part in arena.with_slices() for each in part.inner if not each.is_loop]
    replaced = []
    if temporaries:
        total = sum(sizes.of(*each.size) for each in temporaries)
        replaced.append(f"{_count(len(temporaries), 'buffer')} of {size_text(total)}")
    if calls:
        replaced.append(f"the arenas of {_count(len(calls), 'call')}")
    size, what = size_text(sizes.of(*arena.size)), " and ".join(replaced)
    if arena.home is Home.TYPED_BUFFER:
        return f"one buffer of {size} replaces {what}"
    return f"an arena of {size}{_WHERE.get(arena.home, '')} replaces {what}; {_peak(arena, sizes)}"


def _peak(arena: Arena, sizes: GivenSizes) -> str:
    """Names the first op at which the most is live, and the largest buffers there."""
    order = arena.memory.order
    held = [Held(start, end, sizes.of(*size)) for start, end, size, _ in arena.pieces]
    total = Total(held)
    point = max(sorted(each.start for each in held), key=lambda at: sizes.of(total.at(at)))
    op = order.ops[bisect_left(order.ops, point, key=order.start_of)]
    pairs = zip(held, _owners_at(point, arena), strict=True)
    live = [
        (sizes.of(each.size), owner) for each, owner in pairs if each.start <= point <= each.end
    ]
    live.sort(key=lambda each: -each[0])
    named = [f"{size_text(n)} from {position_of(at).short}" for n, at in live[:_BUFFERS_SHOWN]]
    if len(live) > _BUFFERS_SHOWN:
        named.append(f"{len(live) - _BUFFERS_SHOWN} more")
    most, where = size_text(sizes.of(total.at(point))), position_of(op).short
    return f"at most {most} are live at once, at '{name_of(op)}' at {where}: {', '.join(named)}"


def _owners_at(point: Point, arena: Arena) -> list[Operation]:
    """For each piece of the arena, the allocation, call or loop that has it at `point`."""
    owners: list[Operation] = []
    for chain in arena.chains:
        begun = [live for live in chain if live.bounds()[0] <= point] or chain
        owners.append(max(begun, key=PlannedRange.bounds).temporary.alloc)
    return owners + [each.anchor for each in arena.inner]


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"
