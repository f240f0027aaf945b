"""What touches a buffer between two program points."""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.access_index import AccessIndex, between, point_of
from xdsl_kernelgen.analysis.buffers.aliasing import ASSUMED_NOALIAS, REACHABLE, UNKNOWN, Aliasing
from xdsl_kernelgen.analysis.buffers.footprints import Footprints
from xdsl_kernelgen.analysis.buffers.model import Access, Root, RootKind
from xdsl_kernelgen.analysis.buffers.ops import defining_op
from xdsl_kernelgen.analysis.buffers.views import Views
from xdsl_kernelgen.analysis.order import NEVER, Point
from xdsl_kernelgen.ir.attributes import is_buffer

MAX_COMPARISONS = 256
"""How many accesses to other parts of a buffer one question may look past."""

_FREES = "the accesses that may free any memory"


class Window(NamedTuple):
    """A question for the timeline: what touches `buffer` from `low` to `high`, inclusive?"""

    buffer: SSAValue
    low: Point
    high: Point
    reads: bool = True
    writes: bool = True
    """Frees count as writes."""

    def only_reads(self) -> "Window":
        return self._replace(writes=False)

    def only_writes(self) -> "Window":
        return self._replace(reads=False)


class _Overwrites(NamedTuple):
    """The key of the full overwrites of a temporary by the ops and the loop nests of one block."""

    root: Root
    block: Block | None


class TooManyAccessesError(Exception):
    """A question has looked past `MAX_COMPARISONS` accesses. `access` would have been the next."""

    def __init__(self, access: Access) -> None:
        super().__init__()
        self.access = access


def earliest(read: Access | None, write: Access | None) -> Access | None:
    """The one that comes first. An op reads before it writes."""
    if read is None or write is None:
        return read or write
    return write if write.point < read.point else read


class Timeline:
    """The accesses of one function, in the order of their program points.

        1   memref.copy %a, %t          reads %a, writes %t
        2   memref.store %x, %b[%i]     writes %b
        3   memref.load %t[%i]          reads %t

    `next_access(root of %t, 1)` is the read at 3. `touching(Window(%a, 2, 3))` gives the write at 2
    if `%b` may alias `%a`, and nothing otherwise. Each answer takes a binary search, in one list
    for each alias class. A pass that changes the IR must call the methods under "Updates".
    """

    def __init__(self, aliasing: Aliasing, views: Views, footprints: Footprints) -> None:
        self.aliasing, self.views, self.footprints = aliasing, views, footprints
        self.flow, self.order = aliasing.flow, aliasing.flow.order
        self._index = AccessIndex(views)
        self._overwriters: dict[Access, Operation | None] = {}
        for access in self.flow.all_accesses():
            self._add(access)

    def _add(self, access: Access) -> None:
        keys: set[Hashable] = set()
        for root in access.roots:
            keys.update(self.aliasing.classes_of(root, access.point))
        if access.frees:
            keys.add(_FREES)
        elif access.writes:
            overwriter = self._overwriters[access] = self._find_overwriter(access)
            if overwriter is not None:
                keys.add(_Overwrites(access.roots[0], overwriter.parent))
        self._index.add(access, keys)

    def _find_overwriter(self, write: Access) -> Operation | None:
        root = write.roots[0]
        if root.kind is not RootKind.TEMPORARY or root.op is None:
            return None
        return self.footprints.overwriter(write, root.op.results[0])

    # Questions about one root. They leave out the other roots that may alias it, and all frees.
    # `low` and `high` are inclusive, and `after` and `before` are exclusive.

    def reads(self, root: Root, low: Point = 0, high: Point = NEVER) -> Iterator[Access]:
        return between(self._index.reads.get(root, ()), low, high)

    def writes(self, root: Root, low: Point = 0, high: Point = NEVER) -> Iterator[Access]:
        return between(self._index.writes.get(root, ()), low, high)

    def first_access(self, root: Root) -> Access | None:
        return self.next_access(root, 0)

    def next_access(self, root: Root, after: Point) -> Access | None:
        read = _first_after(self._index.reads.get(root, ()), after)
        return earliest(read, self.next_write(root, after))

    def next_write(self, root: Root, after: Point) -> Access | None:
        return _first_after(self._index.writes.get(root, ()), after)

    def last_read(self, root: Root) -> Access | None:
        reads = self._index.reads.get(root)
        return reads[-1] if reads else None

    def previous_write(self, root: Root, before: Point) -> Access | None:
        writes = self._index.writes.get(root, [])
        index = bisect_left(writes, before, key=point_of)
        return writes[index - 1] if index else None

    def overwriter(self, write: Access) -> Operation | None:
        """The op or the loop nest in which `write` sets every element of a temporary."""
        return self._overwriters.get(write)

    def full_overwrites(self, root: Root, op: Operation, *, later: bool) -> Iterator[Access]:
        """Those in the block of `op`, nearest first: after it, or else in it and before."""
        writes = self._index.writes.get(_Overwrites(root, op.parent), [])
        split = bisect_right(writes, self.order.end(op), key=point_of)
        indices = range(split, len(writes)) if later else reversed(range(split))
        return (writes[i] for i in indices)

    # Questions about a buffer, and all that may alias it.

    def touching(self, window: Window, ignoring: Container[Operation] = ()) -> Iterator[Access]:
        """The accesses that may touch the memory of the window's buffer, in no particular order."""
        value = window.buffer
        starts: dict[Hashable, Point] = {}  # For each conflicting class, where its search starts.
        for root in self.flow.roots_of(value):
            # If a class conflicts only at the end, the root escapes within the window.
            from_the_start = self.aliasing.conflicts_of(root, window.low)
            for alias_class in self.aliasing.conflicts_of(root, window.high):
                low = window.low if alias_class in from_the_start else root.escaped_from
                starts[alias_class] = min(low, starts.get(alias_class, low))
        if (box := self.views.box(value)) is not None:
            starts = {k: low for c, low in starts.items() for k in self._index.keys_near(c, box)}
        for access in self._accesses_under(starts, window):
            if access.op in ignoring:
                continue
            if access.buffer is None or not self._is_elsewhere(access, access.buffer, value):
                yield access

    def may_be_touched(self, window: Window, ignoring: Container[Operation] = ()) -> bool:
        try:
            return any(self.touching(window, ignoring))
        except TooManyAccessesError:
            return True

    def relies_on_noalias(self, window: Window) -> bool:
        """Whether `touching` would find more if no argument were assumed to overlap nothing."""
        roots = self.flow.roots_of(window.buffer)
        if any(map(self.aliasing.is_assumed_noalias, roots)):
            classes = [REACHABLE, UNKNOWN]
        elif any(self.aliasing.is_reachable(root, 0) for root in roots):
            classes = [ASSUMED_NOALIAS]
        else:
            return False
        try:
            found = self._accesses_under(dict.fromkeys(classes, window.low), window)
            return any(root not in roots for access in found for root in access.roots)
        except TooManyAccessesError:
            return True

    def _accesses_under(self, starts: dict[Hashable, Point], window: Window) -> Iterator[Access]:
        """Those under each key, from its own start to the end of `window`."""
        tables = [self._index.writes, self._index.frees] if window.writes else []
        if window.reads:
            tables.append(self._index.reads)
        count = 0
        for key, low in starts.items():
            for listed in [table[key] for table in tables if key in table]:
                for access in between(listed, low, window.high):
                    count += 1
                    if count > MAX_COMPARISONS:
                        raise TooManyAccessesError(access)
                    yield access

    def _is_elsewhere(self, access: Access, buffer: SSAValue, value: SSAValue) -> bool:
        """Whether `access`, which is to `buffer`, misses `value` even if they share a root."""
        if access.stays_in_view and self.views.are_disjoint(value, buffer):
            return True
        # A buffer that is older than the allocation of `value` is another one. Here %old and %new
        # share a root, but %old is from the iteration before:
        #     scf.for iter_args(%old = ...) { %new = memref.alloc(); ...; scf.yield %new }
        root, alloc = self.flow.roots_of(value)[0], self.views.base(value).owner
        if root.kind is not RootKind.TEMPORARY or alloc is not root.op or not is_buffer(buffer):
            return False
        assert isinstance(alloc, Operation)
        base = self.views.base(buffer)
        if isinstance(base.owner, Operation):
            return self.order.end(base.owner) < self.order.start[alloc]
        return self.order.start[defining_op(base)] <= self.order.start[alloc]

    # Questions about what else happens between two points.

    def guard_between(self, low: Point, high: Point) -> Operation | None:
        """An op that may keep the program from getting to `high`."""
        return self._first_between(self.flow.guards, low, high)

    def print_between(self, low: Point, high: Point) -> Operation | None:
        return self._first_between(self.flow.prints, low, high)

    def free_between(self, low: Point, high: Point, allowance: int = 0) -> Operation | None:
        """An op that may leave less on the heap than there was.

        Buffers that come and go with a block are overlooked, up to `allowance` bytes in all.
        """
        for table in self._index.frees, self._index.writes:
            for access in between(table.get(_FREES, ()), low, high):
                return access.op
        for _ in range(MAX_COMPARISONS):
            end = self._first_between(self._implicit_frees, low, high)
            size = None if end is None else self.flow.implicit_frees.bytes_freed_at(end)
            if end is None or size is None or size > allowance:
                break
            low, allowance = self.order.start[end] + 1, allowance - size
        return end

    @cached_property
    def _implicit_frees(self) -> list[Operation]:
        return self.flow.implicit_frees.in_order()

    def _first_between(self, ops: list[Operation], low: Point, high: Point) -> Operation | None:
        index = bisect_left(ops, low, key=self.order.start_of)
        return ops[index] if index < len(ops) and self.order.start[ops[index]] <= high else None

    # Updates

    def op_inserted(self, op: Operation) -> None:
        """`op` is a new constant, view, fill, broadcast or copy."""
        self.order.renumber(op)
        self.flow.add_op(op)
        for access in self.flow.accesses.get(op, ()):
            self._add(access)

    def op_erased(self, op: Operation) -> None:
        for access in self.flow.accesses.pop(op, ()):
            self._index.remove(access)
            for root in access.roots:
                del root.accesses[access]
        for result in op.results:
            self.value_erased(result)

    def value_erased(self, value: SSAValue) -> None:
        for root in self.flow.roots.pop(value, ()):
            root.values.pop(value, None)

    def op_moved(self, op: Operation) -> None:
        self.order.renumber(op)
        for access in self.flow.accesses.get(op, ()):
            self._index.remove(access)
            access.point = self.order.start[op]
            self._add(access)

    def operand_replaced(self, access: Access) -> None:
        """The op of `access` has been given another buffer."""
        assert access.operand is not None
        access.buffer = access.op.operands[access.operand]
        self._index.remove(access)
        for root in access.roots:
            del root.accesses[access]
        access.roots = list(self.flow.roots_of(access.buffer))
        for root in access.roots:
            root.accesses[access] = None
        self._add(access)

    def root_replaced(self, old: Root, values: Iterable[SSAValue], new: tuple[Root, ...]) -> None:
        """`values` may have pointed into `old`, and may now point into the roots `new` instead."""

        def replaced(roots: Iterable[Root]) -> list[Root]:
            found: list[Root] = []
            for root in roots:
                found += new if root is old else [root]
            return list(dict.fromkeys(found))

        for value in values:
            self.flow.roots[value] = tuple(replaced(self.flow.roots.get(value, [old])))
            for root in new:
                root.values[value] = None
        for root in new:
            root.is_forwarded |= old.is_forwarded
            root.returned_by = root.returned_by or old.returned_by
            root.accesses.update(old.accesses)
        self._index.drop(old)
        for access in sorted(old.accesses, key=point_of):
            self._index.remove(access)
            access.roots = replaced(access.roots)
            if access.operand is not None:
                access.buffer = access.op.operands[access.operand]
            self._add(access)


def _first_after(accesses: Sequence[Access], point: Point) -> Access | None:
    index = bisect_right(accesses, point, key=point_of)
    return accesses[index] if index < len(accesses) else None
