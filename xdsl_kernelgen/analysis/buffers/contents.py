"""What a temporary holds between two full overwrites.

    linalg.fill outs(%t)                one contents starts,
    linalg.matmul outs(%t)              is updated,
    memref.copy %t, %a                  and is read.
    linalg.exp ins(%t) outs(%t)         Its last read, and the start of the next.

A bufferizer puts many values into one buffer, one after the other. Nothing passes from one to the
next through the buffer, so each has a live range of its own, and could live anywhere else.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers.model import Access, Origin, Root
from xdsl_kernelgen.analysis.buffers.structured import are_in_step
from xdsl_kernelgen.analysis.buffers.timeline import Timeline, earliest
from xdsl_kernelgen.analysis.order import NEVER, Place


@dataclass(frozen=True)
class Contents:
    """By default, all that `root` ever holds. It describes the timeline as it is when asked."""

    timeline: Timeline
    root: Root
    start: Access | None = None
    """The overwrite that makes it. Without one, it starts out undefined."""
    end: Access | None = None
    """The overwrite that replaces it, and that may be the last to read it."""
    until: Place = NEVER
    """No access of it comes later."""

    def reads(self) -> Iterator[Access]:
        """In order."""
        since = self.start.at if self.start else 0
        found = self.timeline.reads(self.root, since, self.until)
        return (read for read in found if self.start is None or read.op is not self.start.op)

    def writes(self, after: Operation | None = None) -> Iterator[Access]:
        """In order, from `start` on. A deallocation is none of them."""
        since = self.timeline.order.start[after] if after else self.start.at if self.start else 0
        for write in self.timeline.writes(self.root, since, self.until):
            if write is not self.end and write.op is not after:
                yield write

    def first_access(self) -> Access | None:
        return earliest(next(self.reads(), None), next(self.writes(), None))

    @property
    def is_whole_buffer(self) -> bool:
        return self.until == NEVER

    @property
    def is_all(self) -> bool:
        """Whether the buffer never holds anything else."""
        is_first = self.start is None or self.timeline.first_access(self.root) is self.start
        return is_first and not self.end and not self.timeline.next_access(self.root, self.until)


def contents_after(timeline: Timeline, op: Operation, root: Root) -> Contents | None:
    """What `root` holds once `op` has run.

    `None` unless that is made, used and given up within one run of the block of `op`, out of the
    sight of all other code.
    """
    contents = contents_until(timeline, op, root)
    if contents is None or op.parent is None:
        return None
    _, later = timeline.overwrites_around(root, op)
    end = next((write for write in later if _starts_anew(timeline, root, write)), None)
    if end is not None:
        is_seen = timeline.overlap.is_reachable(root, end.at)
        return None if is_seen else replace(contents, end=end, until=end.at)
    if not _is_dead_on_exit(timeline, root, op):
        return None
    return replace(contents, until=timeline.order.block_end(op.parent))


def contents_until(timeline: Timeline, op: Operation, root: Root) -> Contents | None:
    """The first part of that, up to and with `op`. It says nothing of what happens later."""
    at = timeline.order.start[op]
    if root.origin is not Origin.TEMPORARY or timeline.overlap.is_reachable(root, at):
        return None
    earlier, _ = timeline.overwrites_around(root, op)
    start = next((write for write in earlier if _starts_anew(timeline, root, write)), None)
    if start is None and not _is_undefined_on_entry(timeline, root, op):
        return None
    return Contents(timeline, root, start, until=at)


def _others_in(timeline: Timeline, root: Root, write: Access) -> Iterator[Access]:
    """What else the op of `write`, and its payload, does to `root`."""
    window = write.at, timeline.order.end(write.op)
    yield from timeline.reads(root, *window)
    yield from (other for other in timeline.writes(root, *window) if other is not write)


def _starts_anew(timeline: Timeline, root: Root, write: Access) -> bool:
    """An overwrite may read the old contents, if it never reads what it has written itself."""
    return all(is_read_in_step(timeline, x, write) for x in _others_in(timeline, root, write))


def is_read_in_step(timeline: Timeline, read: Access, write: Access) -> bool:
    """Whether one op reads each element of a view only in the step that writes it."""
    if read.buffer is None or write.buffer is None:
        return False
    return goes_in_step(read, write) and timeline.views.are_same(read.buffer, write.buffer)


def goes_in_step(read: Access, write: Access) -> bool:
    """Whether the same would hold, if the two views were one."""
    if read.op is not write.op or read.writes or read.operand is None or write.operand is None:
        return False
    return are_in_step(read.op, read.operand, write.operand)


def _is_blind_overwrite(timeline: Timeline, root: Root, access: Access | None) -> bool:
    if access is None or not timeline.overwrites_all(access):
        return False
    return not any(_others_in(timeline, root, access))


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
        outermost = order.ancestors(op, root.op)[-1:]
        is_structured = bool(outermost) and outermost[0].parent is root.op.parent
        again = timeline.next_access(root, order.start[outermost[0] if is_structured else root.op])
        if again is None or again.op.parent is not op.parent:
            return False
        if not _is_blind_overwrite(timeline, root, again):
            return False
    following = timeline.next_access(root, order.block_end(op.parent))
    if following is None:
        return root.is_private and not root.merged
    is_on_every_path = order.is_in(op, following.op.parent)
    return is_on_every_path and _is_blind_overwrite(timeline, root, following)
