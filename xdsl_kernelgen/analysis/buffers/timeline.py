"""What touches a buffer between two places, by binary search. It follows a pass's rewrites."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Hashable, Iterable, Iterator
from operator import attrgetter

from xdsl.dialects import memref
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.model import Access, Root
from xdsl_kernelgen.analysis.buffers.overlap import ASSUMED, REACHABLE, UNKNOWN, Overlap
from xdsl_kernelgen.analysis.order import Place

MAX_COMPARISONS = 256
"""How many accesses to other parts of a buffer one question may look past."""

_AT = attrgetter("at")


class TooManyAccessesError(Exception):
    def __init__(self, access: Access) -> None:
        super().__init__()
        self.access = access


class Timeline:
    def __init__(self, overlap: Overlap) -> None:
        self.overlap, self.views = overlap, overlap.views
        self.buffers = overlap.buffers
        self.order = self.buffers.order
        self._reads: dict[Hashable, list[Access]] = {}
        self._writes: dict[Hashable, list[Access]] = {}
        self._frees: dict[Hashable, list[Access]] = {}
        for accesses in self.buffers.accesses.values():
            for access in accesses:
                self._post(access)

    def _tables(self, access: Access) -> list[dict[Hashable, list[Access]]]:
        is_plain_free = access.frees and isinstance(access.op, memref.DeallocOp)
        changes = [self._frees if is_plain_free else self._writes] * access.writes
        return [self._reads] * access.reads + changes

    def _post(self, access: Access) -> None:
        lines = {line for root in access.roots for line in self.overlap.posts(root, access.at)}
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

    # Questions

    def reads(self, root: Root) -> list[Access]:
        """In order, the reads through values that may be `root` itself."""
        return self._reads.get(root, [])

    def writes(self, root: Root) -> list[Access]:
        """Likewise, but for `memref.dealloc`."""
        return self._writes.get(root, [])

    def first_access(self, root: Root) -> Access | None:
        return min([*self.reads(root)[:1], *self.writes(root)[:1]], key=_AT, default=None)

    def next_write(self, root: Root, after: Place) -> Access | None:
        writes = self.writes(root)
        index = bisect_right(writes, after, key=_AT)
        return writes[index] if index < len(writes) else None

    def stop_between(self, low: Place, high: Place) -> Operation | None:
        """An op that may keep the program from getting to `high`."""
        return self._first_between(self.buffers.stops, low, high)

    def print_between(self, low: Place, high: Place) -> Operation | None:
        return self._first_between(self.buffers.prints, low, high)

    def _first_between(self, ops: list[Operation], low: Place, high: Place) -> Operation | None:
        index = bisect_left(ops, low, key=self.order.start.__getitem__)
        return ops[index] if index < len(ops) and self.order.start[ops[index]] <= high else None

    def _between(
        self, lines: Iterable[tuple[Hashable, Place]], high: Place, reads: bool, writes: bool
    ) -> Iterator[Access]:
        budget = MAX_COMPARISONS
        for line, low in lines:
            for table in [self._writes, self._frees] * writes + [self._reads] * reads:
                entries = table.get(line, ())
                for index in range(bisect_left(entries, low, key=_AT), len(entries)):
                    if entries[index].at > high:
                        break
                    if (budget := budget - 1) < 0:
                        raise TooManyAccessesError(entries[index])
                    yield entries[index]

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
        for access in self._between(lines.items(), high, reads, writes):
            index = access.operand
            if index is None or not self.views.are_apart(value, access.op.operands[index]):
                yield access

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
            other.accesses.update(root.accesses)
        for table in (self._reads, self._writes, self._frees):
            table.pop(root, None)
        for access in sorted(root.accesses, key=_AT):
            access.roots = list(replaced(access.roots))
            self._post(access)
