"""What touches a buffer between two places, by binary search. It follows a pass's rewrites."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Hashable, Iterable, Iterator, Sequence
from operator import attrgetter

from xdsl.dialects import memref
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.alignment import byte_size
from xdsl_kernelgen.analysis.buffers.grid import Grid
from xdsl_kernelgen.analysis.buffers.model import Access, Origin, Root
from xdsl_kernelgen.analysis.buffers.ops import defining_place, overwrites
from xdsl_kernelgen.analysis.buffers.overlap import ASSUMED, REACHABLE, UNKNOWN, Overlap
from xdsl_kernelgen.analysis.order import NEVER, Place
from xdsl_kernelgen.ir.attributes import is_buffer

MAX_COMPARISONS = 256
"""How many accesses to other parts of a buffer one question may look past."""

_CROWDED = 16
"""A line with more accesses than this is split by the parts of the buffer that they touch."""

_FREES = "what may free any memory"
_AT = attrgetter("at")

_Table = dict[Hashable, list[Access]]


class TooManyAccessesError(Exception):
    def __init__(self, access: Access) -> None:
        super().__init__()
        self.access = access


def earliest(read: Access | None, write: Access | None) -> Access | None:
    """An op reads before it writes."""
    return write if read is None or (write is not None and write.at < read.at) else read


def _within(entries: Sequence[Access], low: Place, high: Place) -> Iterator[Access]:
    for index in range(bisect_left(entries, low, key=_AT), len(entries)):
        if entries[index].at > high:
            return
        yield entries[index]


def _first_after(entries: Sequence[Access], place: Place) -> Access | None:
    index = bisect_right(entries, place, key=_AT)
    return entries[index] if index < len(entries) else None


class Timeline:
    def __init__(self, overlap: Overlap) -> None:
        self.overlap, self.views = overlap, overlap.views
        self.buffers = overlap.buffers
        self.order = self.buffers.order
        self._reads: _Table = {}
        self._writes: _Table = {}
        self._frees: _Table = {}
        self._overwrites: dict[Access, bool] = {}
        self._grids: dict[Hashable, Grid] = {}
        for accesses in self.buffers.accesses.values():
            for access in accesses:
                self._post(access)

    def _tables(self, access: Access) -> list[_Table]:
        changes = [self._frees if access.only_frees else self._writes] * access.writes
        return [self._reads] * access.reads + changes

    def _post(self, access: Access) -> None:
        lines = {line for root in access.roots for line in self.overlap.posts(root, access.at)}
        if self._grids:
            lines.update([self._part_of(line, access) for line in lines if line in self._grids])
        if access.frees:
            lines.add(_FREES)
        elif access.writes and not access.reads and self._is_to_whole_temporary(access):
            lines.add((access.roots[0], access.op.parent))
        self._post_on(lines, access)

    def _post_on(self, lines: set[Hashable], access: Access) -> None:
        for table in self._tables(access):
            for line in lines - access.lines:
                entries = table.setdefault(line, [])
                if entries and entries[-1].at > access.at:
                    insort(entries, access, key=_AT)
                else:
                    entries.append(access)
        access.lines |= lines

    def _unpost(self, access: Access) -> None:
        for table in self._tables(access):
            for line in access.lines:
                if entries := table.get(line):
                    del entries[entries.index(access, bisect_left(entries, access.at, key=_AT))]
        access.lines.clear()

    def _is_to_whole_temporary(self, access: Access) -> bool:
        root, buffer = access.roots[0], access.buffer
        is_temporary = root.origin is Origin.TEMPORARY
        return is_temporary and buffer is not None and self.views.whole(buffer).owner is root.op

    def _part_of(self, line: Hashable, access: Access) -> Hashable:
        box = self.views.box(access.buffer) if access.is_confined and access.buffer else None
        return line, "part", self._grids[line].cell_of(box)

    def _narrowed(self, line: Hashable, value: SSAValue) -> list[Hashable]:
        """The parts of `line` that have all of its accesses which may touch `value`."""
        if (box := self.views.box(value)) is None:
            return [line]
        lists = [table.get(line, ()) for table in (self._reads, self._writes, self._frees)]
        if line not in self._grids and sum(map(len, lists)) > _CROWDED:
            accesses = [access for entries in lists for access in entries]
            boxes = (self.views.box(access.buffer) for access in accesses if access.buffer)
            self._grids[line] = Grid(box.base, [box, *filter(None, boxes)])
            for access in sorted(accesses, key=_AT):
                self._post_on({self._part_of(line, access)}, access)
        cell = self._grids[line].cell_of(box) if line in self._grids else None
        return [line] if cell is None else [(line, "part", cell), (line, "part", None)]

    # Questions about a root

    def reads(self, root: Root, low: Place = 0, high: Place = NEVER) -> Iterator[Access]:
        """In order, the reads through values that may be `root` itself."""
        return _within(self._reads.get(root, ()), low, high)

    def writes(self, root: Root, low: Place = 0, high: Place = NEVER) -> Iterator[Access]:
        """Likewise, but for deallocations."""
        return _within(self._writes.get(root, ()), low, high)

    def first_access(self, root: Root) -> Access | None:
        return self.next_access(root, 0)

    def next_access(self, root: Root, after: Place) -> Access | None:
        read = _first_after(self._reads.get(root, ()), after)
        return earliest(read, self.next_write(root, after))

    def next_write(self, root: Root, after: Place) -> Access | None:
        return _first_after(self._writes.get(root, ()), after)

    def last_read(self, root: Root) -> Access | None:
        reads = self._reads.get(root)
        return reads[-1] if reads else None

    def previous_write(self, root: Root, before: Place) -> Access | None:
        writes = self._writes.get(root, [])
        index = bisect_left(writes, before, key=_AT)
        return writes[index - 1] if index else None

    def overwrites_all(self, access: Access) -> bool:
        """Whether `access` sets every element of a temporary, and does not look at the old ones."""
        if access.operand is None or (access.roots[0], access.op.parent) not in access.lines:
            return False
        if access not in self._overwrites:
            self._overwrites[access] = overwrites(access.op, access.operand)
        return self._overwrites[access]

    def overwrites_around(
        self, root: Root, op: Operation
    ) -> tuple[Iterator[Access], Iterator[Access]]:
        """Such accesses in the block of `op`, nearest first: those up to it, and those after."""
        writes = self._writes.get((root, op.parent), [])
        split = bisect_right(writes, self.order.start[op], key=_AT)
        earlier = map(writes.__getitem__, reversed(range(split)))
        later = map(writes.__getitem__, range(split, len(writes)))
        return filter(self.overwrites_all, earlier), filter(self.overwrites_all, later)

    # Questions about a stretch of the function

    def stop_between(self, low: Place, high: Place) -> Operation | None:
        """An op that may keep the program from getting to `high`."""
        return self._first_between(self.buffers.stops, low, high)

    def print_between(self, low: Place, high: Place) -> Operation | None:
        return self._first_between(self.buffers.prints, low, high)

    def free_between(self, low: Place, high: Place, allowance: int = 0) -> Operation | None:
        """An op that may leave less on the heap than there was.

        Buffers that come and go with a block are overlooked, up to `allowance` bytes in all.
        """
        for table in (self._frees, self._writes):
            for access in _within(table.get(_FREES, ()), low, high):
                return access.op
        for _ in range(MAX_COMPARISONS):
            end = self._first_between(self.buffers.releases, low, high)
            size = None if end is None else self._released_bytes(end)
            if end is None or size is None or size > allowance:
                break
            low, allowance = self.order.start[end] + 1, allowance - size
        return end

    def _released_bytes(self, end: Operation) -> int | None:
        """The most that is held of what is freed at `end`, if that is known."""
        released = self.buffers.released.get(end, [])
        allocs = (value for value in released if isinstance(value.owner, memref.AllocOp))
        sizes = [size for value in allocs if (size := byte_size(value.type)) is not None]
        in_parallel = self.order.parallel_loop_at(self.order.start[end]) is not None
        if in_parallel or not released or len(sizes) < len(released):
            return None
        return sum(sizes) * (1 + sum(map(is_buffer, end.operands)))  # A loop carries older ones.

    def _first_between(self, ops: list[Operation], low: Place, high: Place) -> Operation | None:
        index = bisect_left(ops, low, key=self.order.start.__getitem__)
        return ops[index] if index < len(ops) and self.order.start[ops[index]] <= high else None

    def _between(
        self, lines: Iterable[tuple[Hashable, Place]], high: Place, reads: bool, writes: bool
    ) -> Iterator[Access]:
        budget = MAX_COMPARISONS
        for line, low in lines:
            for table in [self._writes, self._frees] * writes + [self._reads] * reads:
                for access in _within(table[line], low, high) if line in table else ():
                    if (budget := budget - 1) < 0:
                        raise TooManyAccessesError(access)
                    yield access

    def touching(
        self, value: SSAValue, low: Place, high: Place, *, reads: bool = True, writes: bool = True
    ) -> Iterator[Access]:
        """The accesses from `low` to `high`, inclusive, that may touch the memory of `value`."""
        lines: dict[Hashable, Place] = {}
        for root in self.buffers.roots_of(value):
            early = set(self.overlap.watches(root, low))
            for line in self.overlap.watches(root, high):
                since = low if line in early else root.escaped_from
                lines[line] = min(since, lines.get(line, since))
        parts = [(part, at) for line, at in lines.items() for part in self._narrowed(line, value)]
        for access in self._between(parts, high, reads, writes):
            if (buffer := access.buffer) is None:
                yield access
                continue
            is_apart = access.is_confined and self.views.are_apart(value, buffer)
            if not is_apart and not self._is_older(buffer, value):
                yield access

    def _is_older(self, buffer: SSAValue, value: SSAValue) -> bool:
        """Whether `buffer` was there before `value` was allocated, as what a loop carries is."""
        root, made = self.buffers.roots_of(value)[0], self.views.origin(value).owner
        if root.origin is not Origin.TEMPORARY or made is not root.op or not is_buffer(buffer):
            return False
        assert isinstance(made, Operation)
        origin = self.views.origin(buffer)
        if isinstance(origin.owner, Operation):
            return self.order.end(origin.owner) < self.order.start[made]
        return self.order.start[defining_place(origin)] <= self.order.start[made]

    def relies_on_assumption(
        self, value: SSAValue, low: Place, high: Place, *, reads: bool = True, writes: bool = True
    ) -> bool:
        """Whether `touching` would find more if no argument were assumed to overlap nothing."""
        roots = self.buffers.roots_of(value)
        if any(map(self.overlap.is_assumed, roots)):
            lines = [REACHABLE, UNKNOWN]
        else:
            lines = [ASSUMED] * any(self.overlap.is_reachable(root, 0) for root in roots)
        try:
            found = self._between([(line, low) for line in lines], high, reads, writes)
            return any(root not in roots for access in found for root in access.roots)
        except TooManyAccessesError:
            return True

    # Updates

    def added(self, op: Operation) -> None:
        """`op` is a new constant, view, fill, broadcast or copy."""
        self.order.place(op)
        self.buffers.add(op)
        for access in self.buffers.accesses.get(op, ()):
            self._post(access)

    def erased(self, op: Operation) -> None:
        for access in self.buffers.accesses.pop(op, ()):
            self._unpost(access)
            for root in access.roots:
                del root.accesses[access]

    def moved(self, op: Operation) -> None:
        self.order.place(op)
        for access in self.buffers.accesses.get(op, ()):
            self._unpost(access)
            access.at = self.order.start[op]
            self._post(access)

    def redirected(self, access: Access) -> None:
        """The op of `access` has been given another buffer."""
        assert access.buffer is not None
        self._unpost(access)
        for root in access.roots:
            del root.accesses[access]
        access.roots = list(self.buffers.roots_of(access.buffer))
        for root in access.roots:
            root.accesses[access] = None
        self._post(access)

    def absorbed(self, root: Root, values: Iterable[SSAValue], into: tuple[Root, ...]) -> None:
        """`values`, which may have been `root`, may now be the roots `into` instead."""

        def replaced(roots: Iterable[Root]) -> dict[Root, None]:
            return dict.fromkeys(new for old in roots for new in (into if old is root else (old,)))

        for value in values:
            self.buffers.roots[value] = tuple(replaced(self.buffers.roots.get(value, (root,))))
            for other in into:
                other.values[value] = None
        for other in into:
            other.merged |= root.merged
            other.returned_by = other.returned_by or root.returned_by
            other.accesses.update(root.accesses)
        for table in (self._reads, self._writes, self._frees):
            table.pop(root, None)
        for access in sorted(root.accesses, key=_AT):
            self._unpost(access)
            access.roots = list(replaced(access.roots))
            self._post(access)
