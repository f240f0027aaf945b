"""A *stored value* is what a temporary holds from one full overwrite to the next.

    linalg.fill outs(%t)                The first stored value starts,
    linalg.matmul outs(%t)              is updated,
    memref.copy %t, %a                  and is read.
    linalg.exp ins(%t) outs(%t)         This is its last read, and the start of the second.

A loop nest that overwrites the buffer starts a value just as one op does. A bufferizer stores many
values in one buffer, one after the other. Nothing passes from one to the next through the buffer,
so each has a live range of its own, and could be stored anywhere else.
"""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers.model import Access, Root, RootKind
from xdsl_kernelgen.analysis.buffers.timeline import Timeline, earliest
from xdsl_kernelgen.analysis.order import NEVER, Point

_MAX_ACCESSES = 64
"""To one buffer in a nest that starts a value. The limit keeps the time linear."""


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
        at = timeline.order.start[timeline.order.outermost(end.op, op)]
        is_visible = timeline.aliasing.is_reachable(root, at)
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


def starts_a_value(timeline: Timeline, write: Access) -> bool:
    """An overwrite may read the old value, as long as it never reads what it has itself written.

    A loop nest may also go on to use the elements that it has set.
    """
    root, footprints = write.roots[0], timeline.footprints
    if root.op is None or (others := _other_accesses_by(timeline, write)) is None:
        return False
    buffer = root.op.results[0]
    return all(
        footprints.is_elementwise(other, buffer, write, buffer)
        or footprints.follows(other, write, buffer)
        for other in others
    )


def _nearest_start(timeline: Timeline, root: Root, op: Operation, later: bool) -> Access | None:
    """If there is none nearby, the values on both sides count as one."""
    nearby = islice(timeline.full_overwrites(root, op, later=later), _MAX_ACCESSES)
    return next((write for write in nearby if starts_a_value(timeline, write)), None)


def _other_accesses_by(timeline: Timeline, write: Access) -> list[Access] | None:
    """What else the op or nest of a full overwrite does to its root. `None` if that is too much."""
    if (op := timeline.overwriter(write)) is None:
        return None
    span = write.roots[0], timeline.order.start[op], timeline.order.end(op)
    accesses = [*islice(chain(timeline.writes(*span), timeline.reads(*span)), _MAX_ACCESSES + 1)]
    if len(accesses) > _MAX_ACCESSES:
        return None
    return [each for each in accesses if each is not write]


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
        killer = _killer(timeline, again)
        if killer is None or killer.parent is not op.parent:
            return False
    following = timeline.next_access(root, order.block_end(op.parent))
    if following is None:
        return root.is_private and not root.is_forwarded
    killer = _killer(timeline, following)
    return killer is not None and order.is_in(op, killer.parent) and not order.contains(killer, op)


def _killer(timeline: Timeline, first: Access | None) -> Operation | None:
    """The op or the nest whose `first` access starts a value, so that it reads no old element."""
    is_kill = first is not None and starts_a_value(timeline, first)
    return timeline.overwriter(first) if first and is_kill else None
