"""Splits a temporary into live ranges, and finds those that can be written over another.

    linalg.fill outs(%t)                | one live range
    linalg.matmul ins(%t)               |
    ...
    linalg.fill outs(%t)                | another
    linalg.exp ins(%t) outs(%u)         | It ends here, and that of %u can take its bytes.

A bufferizer reuses one buffer all through a network, which would otherwise be live throughout.
`plan-memory` gives each live range an offset. `copy-cleanup` adds them up, to keep that peak down.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from xdsl.dialects.builtin import AnyFloat, IntegerType
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen.analysis.buffers import Access, FunctionBuffers, Root, StoredValue
from xdsl_kernelgen.analysis.buffers.ops import defining_op
from xdsl_kernelgen.analysis.buffers.stored_values import starts_a_value
from xdsl_kernelgen.analysis.order import Order, Point
from xdsl_kernelgen.ir.attributes import element_type
from xdsl_kernelgen.transforms.utils.views import views_to_rebuild

_MAX_CANDIDATES = 64
"""The limit keeps the time linear in a nest that reads and writes thousands of buffers."""


@dataclass(eq=False)
class LiveRange:
    """The accesses to one stored value of a temporary, or those that belong to no such value."""

    buffer: SSAValue
    """The result of the allocation."""
    definition: Operation
    """The op or the loop nest that overwrites the buffer, or else the allocation."""
    accesses: list[Access] = field(default_factory=list)

    def end(self, since: Operation, order: Order) -> Point:
        """Where it dies. What a loop touches is live in all of it, unless `since` is there too."""
        last = self.accesses[-1].op if self.accesses else self.definition
        return max(order.live_range_end(order.outermost(last, since), since), order.end(since))


LiveRangeT = TypeVar("LiveRangeT", bound=LiveRange)


def can_be_split(root: Root) -> bool:
    """Whether each use is through a chain of views that can be rebuilt on another buffer."""
    known = {next(iter(root.values))}
    return all(views_to_rebuild(value, known) is not None for value in root.values)


def anchor_of(root: Root, order: Order) -> Operation:
    """The allocation, or else the outermost branch or loop that passes the buffer on."""
    assert root.op is not None
    anchor = root.op
    if root.is_forwarded:
        for op in map(defining_op, root.values):
            while not order.ancestors(op, anchor):
                anchor = anchor.parent_op() or anchor
    return anchor


def live_ranges(buffers: FunctionBuffers, root: Root, may_split: bool) -> list[LiveRange]:
    """At least one, in the order in which they begin."""
    assert root.op is not None
    rest = LiveRange(root.op.results[0], root.op)
    ranges, timeline = [rest], buffers.timeline
    may_split = may_split and can_be_split(root)
    # A value that is stored inside a loop or a branch lies within one from outside.
    nested: list[tuple[LiveRange, StoredValue]] = []
    accesses = (access for access in root.accesses if not access.only_frees)
    for access in sorted(accesses, key=lambda access: (access.point, access.writes)):
        while nested and _ends_before(nested[-1][1], access):
            nested.pop()
        op = timeline.overwriter(access) if may_split else None
        if op is not None and starts_a_value(timeline, access):
            stored = buffers.stored_value_after(op, root)
            if stored is not None and stored.start is access:
                ranges.append(LiveRange(rest.buffer, op))
                nested.append((ranges[-1], stored))
        current = nested[-1][0] if nested else rest
        current.accesses.append(access)
    return [each for each in ranges if each.accesses] or [rest]


def _ends_before(stored: StoredValue, access: Access) -> bool:
    return stored.end is access or stored.until < access.point


def written_in_place(
    buffers: FunctionBuffers,
    new_ranges: Sequence[LiveRangeT],
    old_ranges: Iterable[LiveRangeT],
    fits: Callable[[LiveRangeT, LiveRangeT], bool] = lambda new, old: True,
) -> dict[LiveRangeT, LiveRangeT]:
    """For a new range, an old one that its definition is the last to read, element by element."""
    dying_at: dict[Operation, list[LiveRangeT]] = {}
    for old in old_ranges:
        last = old.accesses and buffers.order.outermost(old.accesses[-1].op, old.definition)
        if last and last.parent is old.definition.parent:
            dying_at.setdefault(last, []).append(old)
    found = {}
    for new in new_ranges:
        candidates = dying_at.get(new.definition, [])
        for old in candidates[:_MAX_CANDIDATES]:
            if fits(new, old) and _may_overwrite(buffers, new, old):
                found[new] = old
                candidates.remove(old)
                break
    return found


def _may_overwrite(buffers: FunctionBuffers, new: LiveRange, old: LiveRange) -> bool:
    elements = (element_type(each.buffer.type) for each in (old, new))
    if old is new or not _take_the_same_room(*elements):
        return False
    write, start = new.accesses[0], buffers.order.start[new.definition]
    return all(
        buffers.footprints.is_elementwise(read, old.buffer, write, new.buffer)
        for read in old.accesses
        if read.point >= start
    )


def _take_the_same_room(left: Attribute, right: Attribute) -> bool:
    if isinstance(left, IntegerType | AnyFloat) and isinstance(right, IntegerType | AnyFloat):
        return left == right or left.bitwidth == right.bitwidth in (8, 16, 32, 64)
    return left == right
