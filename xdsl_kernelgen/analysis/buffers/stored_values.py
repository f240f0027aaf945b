"""A *stored value* is what a temporary holds from one full overwrite to the next.

    linalg.fill outs(%t)                The first stored value starts,
    linalg.matmul outs(%t)              is updated,
    memref.copy %t, %a                  and is read.
    linalg.exp ins(%t) outs(%t)         This is its last read, and the start of the second.

A bufferizer stores many values in one buffer, one after the other. Nothing passes from one to the
next through the buffer, so each has a live range of its own, and could be stored anywhere else.
"""

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers.model import Access, Root, RootKind
from xdsl_kernelgen.analysis.buffers.structured import maps_element_to_element
from xdsl_kernelgen.analysis.buffers.timeline import Timeline, earliest
from xdsl_kernelgen.analysis.order import NEVER, Point


class StoredValue(NamedTuple):
    """One stored value of `root`. With the defaults, it stands for all that `root` ever holds.

    Its methods look at the timeline as it is when they are called.
    """

    timeline: Timeline
    root: Root
    start: Access | None = None
    """The overwrite that makes it. Without one, it starts out undefined."""
    end: Access | None = None
    """The overwrite that replaces it. That op may also be the last to read it."""
    until: Point = NEVER
    """No access to it comes later."""

    @property
    def is_whole_buffer(self) -> bool:
        return self.until == NEVER

    @property
    def is_the_only_one(self) -> bool:
        """Whether the buffer never holds anything else."""
        is_first = self.start is None or self.timeline.first_access(self.root) is self.start
        return is_first and not self.end and not self.timeline.next_access(self.root, self.until)

    def reads(self) -> Iterator[Access]:
        """In order."""
        since = self.start.point if self.start else 0
        for read in self.timeline.reads(self.root, since, self.until):
            if self.start is None or read.op is not self.start.op:
                yield read

    def writes(self, after: Operation | None = None) -> Iterator[Access]:
        """In order, beginning with `start`. A deallocation is not among them."""
        since = self.start.point if self.start else 0
        if after is not None:
            since = self.timeline.order.start[after]
        for write in self.timeline.writes(self.root, since, self.until):
            if write is not self.end and write.op is not after:
                yield write

    def first_access(self) -> Access | None:
        return earliest(next(self.reads(), None), next(self.writes(), None))


def stored_value_after(timeline: Timeline, op: Operation, root: Root) -> StoredValue | None:
    """What `root` holds once `op` has run.

    `None` unless that value is made, used and dead within one run of the block of `op`, and no
    other code can see it.
    """
    stored = stored_value_until(timeline, op, root)
    if stored is None or op.parent is None:
        return None
    end = _nearest_start(timeline, root, op, later=True)
    if end is not None:
        is_visible = timeline.aliasing.is_reachable(root, end.point)
        return None if is_visible else stored._replace(end=end, until=end.point)
    if not _is_dead_on_exit(timeline, root, op):
        return None
    return stored._replace(until=timeline.order.block_end(op.parent))


def stored_value_until(timeline: Timeline, op: Operation, root: Root) -> StoredValue | None:
    """The same value, but only up to and with `op`. It says nothing of what happens later."""
    point = timeline.order.start[op]
    if root.kind is not RootKind.TEMPORARY or timeline.aliasing.is_reachable(root, point):
        return None
    start = _nearest_start(timeline, root, op, later=False)
    if start is None and not _is_undefined_on_entry(timeline, root, op):
        return None
    return StoredValue(timeline, root, start, until=point)


def is_elementwise(read: Access, write: Access) -> bool:
    """Whether one op makes both accesses, and computes each element from the one at its index."""
    if read.op is not write.op or read.writes or read.operand is None or write.operand is None:
        return False
    return maps_element_to_element(read.op, read.operand, write.operand)


def _nearest_start(timeline: Timeline, root: Root, op: Operation, later: bool) -> Access | None:
    """An overwrite may read the old value, as long as it never reads what it has itself written."""
    for write in timeline.full_overwrites(root, op, later=later):
        others = _other_accesses_by(timeline, root, write)
        if all(_is_in_place(timeline, other, write) for other in others):
            return write
    return None


def _is_in_place(timeline: Timeline, read: Access, write: Access) -> bool:
    if read.buffer is None or write.buffer is None:
        return False
    return is_elementwise(read, write) and timeline.views.are_same(read.buffer, write.buffer)


def _other_accesses_by(timeline: Timeline, root: Root, write: Access) -> Iterator[Access]:
    """What else the op of `write`, and the ops inside it, do to `root`."""
    end = timeline.order.end(write.op)
    yield from timeline.reads(root, write.point, end)
    yield from (other for other in timeline.writes(root, write.point, end) if other is not write)


def _kills(timeline: Timeline, root: Root, access: Access) -> bool:
    """Whether the op of `access` overwrites all of `root`, and reads none of it."""
    if not timeline.is_full_overwrite(access):
        return False
    return not any(_other_accesses_by(timeline, root, access))


def _is_undefined_on_entry(timeline: Timeline, root: Root, op: Operation) -> bool:
    """Whether nothing has touched `root` when the block of `op` starts."""
    assert root.op is not None
    order, first = timeline.order, timeline.first_access(root)
    return first is not None and order.is_in(first.op, op.parent) and not order.repeats(op, root.op)


def _is_dead_on_exit(timeline: Timeline, root: Root, op: Operation) -> bool:
    """Whether nothing reads what `root` holds when the block of `op` ends."""
    assert root.op is not None
    assert op.parent is not None
    order = timeline.order
    if order.repeats(op, root.op):
        # The next iteration must come to an overwrite in this block before any other access.
        loop = order.outermost(op, root.op)
        loop_start = order.start[loop if loop.parent is root.op.parent else root.op]
        again = timeline.next_access(root, loop_start)
        if again is None or again.op.parent is not op.parent:
            return False
        if not _kills(timeline, root, again):
            return False
    following = timeline.next_access(root, order.block_end(op.parent))
    if following is None:
        return root.is_private and not root.is_forwarded
    is_on_every_path = order.is_in(op, following.op.parent)
    return is_on_every_path and _kills(timeline, root, following)
