"""The live ranges of a temporary, each of which can get an offset of its own.

The state of a loop has one for each of its slots.
"""

from dataclasses import dataclass

from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.transforms.plan_memory.temporaries import Temporary
from xdsl_kernelgen.transforms.utils.live_ranges import LiveRange, live_ranges


@dataclass(eq=False, kw_only=True)
class PlannedRange(LiveRange):
    """A live range of a temporary that goes into an arena."""

    temporary: Temporary

    def bounds(self) -> tuple[Point, Point]:
        """Where it begins and ends."""
        temporary, order = self.temporary, self.temporary.memory.order
        if temporary.anchor is temporary.alloc:
            first = self.accesses[0].op if self.accesses else self.definition
            start = order.live_range_start(first, self.definition)
            end = self.end(self.definition, order)
        else:
            start, end = order.start[temporary.first_user], self.end(temporary.anchor, order)
        if (state := temporary.state) is not None:
            return min(start, state.start), max(end, state.end)
        return start, end


def live_ranges_of(temporary: Temporary, may_split: bool) -> list[PlannedRange]:
    """At least one, in the order in which they begin."""
    ranges = live_ranges(temporary.buffers, temporary.root, may_split)
    if temporary.state is not None and temporary.state.slots == 2:
        ranges *= 2
    return [PlannedRange(r.buffer, r.definition, r.accesses, temporary=temporary) for r in ranges]
