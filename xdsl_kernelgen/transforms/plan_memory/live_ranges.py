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
        """What a loop touches is live in all of the loop, unless it is defined there."""
        temporary, order = self.temporary, self.temporary.memory.order
        ops = [access.op for access in self.accesses] or [self.definition]
        is_local = temporary.anchor is temporary.alloc
        since = self.definition if is_local else temporary.anchor
        if is_local:
            start = order.live_range_start(ops[0], since)
        else:
            start = order.start[temporary.first_user]
        end = max(order.live_range_end(order.outermost(ops[-1], since), since), order.end(since))
        if (state := temporary.state) is not None:
            return min(start, state.start), max(end, state.end)
        return start, end


def live_ranges_of(temporary: Temporary, may_split: bool) -> list[PlannedRange]:
    """At least one, in the order in which they begin."""
    ranges = live_ranges(temporary.buffers, temporary.root, may_split)
    if temporary.state is not None and temporary.state.slots == 2:
        ranges *= 2
    return [PlannedRange(r.buffer, r.definition, r.accesses, temporary=temporary) for r in ranges]
