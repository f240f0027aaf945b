"""Splits a temporary into live ranges, each of which can get an offset of its own.

    linalg.fill outs(%t)        | one live range
    linalg.matmul ins(%t)       |
    ...
    linalg.fill outs(%t)        | another
    linalg.matmul ins(%t)       |

A bufferizer reuses one buffer all through a network, which would otherwise be live throughout.
The state of a loop has one live range for each of its slots.
"""

from dataclasses import dataclass, field

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import Access, StoredValue
from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.transforms.plan_memory.temporaries import Temporary


@dataclass(eq=False)
class LiveRange:
    """The accesses to one stored value of a temporary, or those that belong to no such value."""

    temporary: Temporary
    definition: Operation
    """The overwrite that starts it, or else the allocation."""
    accesses: list[Access] = field(default_factory=list)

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


def live_ranges_of(temporary: Temporary, may_split: bool) -> list[LiveRange]:
    """At least one, in the order in which they begin."""
    rest = LiveRange(temporary, temporary.alloc)
    ranges = [rest]
    # A value that is stored inside a loop or a branch lies within one from outside.
    nested: list[tuple[LiveRange, StoredValue]] = []
    accesses = (access for access in temporary.root.accesses if not access.only_frees)
    for access in sorted(accesses, key=lambda access: (access.point, access.writes)):
        while nested and _ends_before(nested[-1][1], access):
            nested.pop()
        if may_split and (stored := _value_started_by(access, temporary)) is not None:
            ranges.append(LiveRange(temporary, access.op))
            nested.append((ranges[-1], stored))
        current = nested[-1][0] if nested else rest
        current.accesses.append(access)
    if temporary.state is not None and temporary.state.slots == 2:
        return [rest, LiveRange(temporary, temporary.alloc, rest.accesses)]
    return [each for each in ranges if each.accesses] or [rest]


def _ends_before(stored: StoredValue, access: Access) -> bool:
    return stored.end is access or stored.until < access.point


def _value_started_by(access: Access, temporary: Temporary) -> StoredValue | None:
    buffers = temporary.buffers
    if not temporary.can_be_split or not buffers.timeline.is_full_overwrite(access):
        return None
    stored = buffers.stored_value_after(access.op, temporary.root)
    return stored if stored is not None and stored.start is access else None
