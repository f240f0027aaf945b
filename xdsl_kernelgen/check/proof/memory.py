"""Memory that holds terms, and what a write does to buffers that a caller may have overlapped."""

from collections.abc import Callable, Hashable, Sequence
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from xdsl_kernelgen.check.executor.elements import Array, Element
from xdsl_kernelgen.check.executor.errors import LimitExceeded, RuntimeFault
from xdsl_kernelgen.check.executor.memory import Buffer, RuntimeAllocation, extent, may_repeat
from xdsl_kernelgen.check.executor.progress import check_deadline
from xdsl_kernelgen.check.proof.terms import POISON, Cells, Input, NotProved, consecutive

MAX_CELLS = 1 << 27
_OTHER_TYPE = -1
"""In place of a term: these bytes were last written as elements of another type."""

Apply: TypeAlias = Callable[[Hashable, Sequence[Input], int], int]


def is_outside(allocation: RuntimeAllocation) -> bool:
    """Whether the memory was there before the call."""
    return allocation.owner in ("argument", "global")


def _view(cells: Array, buffer: Buffer) -> Array:
    """The part of an allocation's `cells` that `buffer` shows."""
    if 0 in buffer.sizes:
        return np.empty(buffer.sizes, np.int64)
    start = buffer.start // buffer.element.storage.itemsize * cells.itemsize
    strides = [stride * cells.itemsize for stride in buffer.strides]
    return np.ndarray(buffer.sizes, np.int64, cells, start, strides)


class TermMemory:
    """An allocation has an array of terms for each element type as which it is used.

    Each argument has an allocation of its own, although a caller may overlap them. To cover every
    overlap at once, a write through one *hides* the elements of the others: reading those gives new
    terms, which depend on all that has been written. So these two reads of `%a` are not equal:

        %x = memref.load %a[%c0]
        memref.store %v, %b[%c3]
        %y = memref.load %a[%c0]

    Only the last write to each element counts, and only the order between writes through
    different arguments. So it does not matter in how many steps an argument was filled.
    """

    def __init__(self, apply: Apply, is_after: bool) -> None:
        self._apply = apply
        self._other_type = POISON if is_after else _OTHER_TYPE
        """Poison is the worst that AFTER can read. For BEFORE, it would excuse too much."""
        self._cells: dict[RuntimeAllocation, dict[Element, Array]] = {}
        self._count = 0
        self._reads: dict[RuntimeAllocation, dict[Hashable, Cells]] = {}
        """What has been read since the last write, so that it is hashed only once."""
        self.overlapping: set[RuntimeAllocation] = set()
        """The arguments and globals that a caller may overlap."""
        self._times: dict[RuntimeAllocation, Array] = {}
        """For those that were written: the `_time` of each element's last write, or zero."""
        self._time = 0
        self._last_written: RuntimeAllocation | None = None
        self._visible: dict[RuntimeAllocation, Array] = {}

    def may_overlap(self, a: RuntimeAllocation, b: RuntimeAllocation) -> bool:
        """Whether two allocations that are separate here may share memory in a real call."""
        are_exposed = a in self.overlapping and b in self.overlapping
        return are_exposed and a is not b and "argument" in (a.owner, b.owner)

    def initialise(self, whole: Buffer, first: int) -> None:
        """Give the whole allocation consecutive terms."""
        cells = self._array(whole)
        cells += consecutive(first, cells.shape)

    def release(self, allocation: RuntimeAllocation) -> None:
        self._count -= sum(cells.size for cells in self._cells.pop(allocation, {}).values())
        self._reads.pop(allocation, None)

    def check(self, buffer: Buffer) -> None:
        """Raise unless `buffer` is alive and in bounds."""
        try:
            buffer.arrays()
        except RuntimeFault:
            if buffer.allocation.owner == "argument" and not buffer.problem:
                raise NotProved("it reaches memory around an argument") from None
            raise
        if not buffer.element.is_number:
            raise NotProved("its elements are not numbers")
        if buffer.start % buffer.element.storage.itemsize:
            raise NotProved("its elements are not aligned to their size")

    def read(self, buffer: Buffer, where: Any = ...) -> Cells:
        self.check(buffer)
        if where is not ...:
            return self._read(buffer, where)
        reads = self._reads.setdefault(buffer.allocation, {})
        placement = buffer.placement
        if placement not in reads:
            check_deadline()
            reads[placement] = self._read(buffer, where)
        return reads[placement]

    def _read(self, buffer: Buffer, where: Any) -> Cells:
        cells = Cells(_view(self._visible_terms(buffer), buffer)[where])
        if cells.lowest == _OTHER_TYPE:
            raise NotProved("it reads bytes that were written as another type")
        return cells

    def write(self, buffer: Buffer, terms: Array, where: Any = ...) -> None:
        self.check(buffer)
        allocation = buffer.allocation
        if 0 in buffer.sizes:
            return
        if may_repeat(buffer.sizes, buffer.strides):
            raise NotProved("it writes through a view whose elements overlap")
        check_deadline()
        cells = self._array(buffer)
        if allocation in self.overlapping:
            # Writing back the initial contents changes nothing, until something else is written.
            if not self._times and np.all(_view(cells, buffer)[where] == terms):
                return
            self._hide_others(buffer, where)
        _view(cells, buffer)[where] = terms
        allocation.writes += 1
        self._reads.pop(allocation, None)
        for element, others in self._cells[allocation].items():
            if element is not buffer.element:
                low, high = extent(buffer.sizes, buffer.strides)
                width, other = buffer.element.storage.itemsize, element.storage.itemsize
                first, end = buffer.start + low * width, buffer.start + high * width
                others[first // other : -(-end // other)] = self._other_type

    def _array(self, buffer: Buffer) -> Array:
        allocation = buffer.allocation
        arrays = self._cells.setdefault(allocation, {})
        if buffer.element not in arrays:
            if arrays and is_outside(allocation):
                raise NotProved(f"it uses {allocation.label} with another element type")
            size = allocation.data.size // buffer.element.storage.itemsize
            self._count += size
            if self._count > MAX_CELLS:
                raise LimitExceeded(f"the limit of {MAX_CELLS} elements in memory was reached")
            arrays[buffer.element] = np.zeros(size, np.int64)
            if allocation.writes:
                arrays[buffer.element][:] = self._other_type
        return arrays[buffer.element]

    def _hide_others(self, buffer: Buffer, where: Any) -> None:
        allocation = buffer.allocation
        if allocation is not self._last_written:
            self._time, self._last_written = self._time + 1, allocation
        if allocation not in self._times:
            self._times[allocation] = np.zeros(self._array(buffer).size, np.int64)
        _view(self._times[allocation], buffer)[where] = self._time
        self._visible.clear()
        for other in self.overlapping:
            self._reads.pop(other, None)

    def _visible_terms(self, buffer: Buffer) -> Array:
        """The terms of the whole allocation, with new ones for the elements that are hidden."""
        allocation, stored = buffer.allocation, self._array(buffer)
        if allocation not in self.overlapping:
            return stored
        if allocation not in self._visible:
            self._visible[allocation] = stored
            if others := [each for each in self._times if self.may_overlap(allocation, each)]:
                latest = max(self._times[each].max() for each in others)
                hidden = consecutive(self._after_writes(allocation, others), stored.shape)
                is_newer = self._times.get(allocation, 0) > latest
                self._visible[allocation] = np.where(is_newer, stored, hidden)
        return self._visible[allocation]

    def _after_writes(self, allocation: RuntimeAllocation, others: list[RuntimeAllocation]) -> int:
        """The first term for what `allocation` holds once it and the `others` were written."""
        written = [each for each in (allocation, *others) if each in self._times]
        written.sort(key=lambda each: each.label)
        last_writes = sorted(
            (int(time), each.label)
            for each in written
            for time in np.flatnonzero(np.bincount(self._times[each]))
            if time
        )
        # Number the writes that still count, and join the neighbours through one argument.
        ranks = np.ones(self._time + 1, np.int64)
        for rank, (_, group) in enumerate(groupby(last_writes, lambda write: write[1]), 2):
            ranks[[time for time, _ in group]] = rank
        inputs = []
        for each in written:
            (stored,) = self._cells[each].values()
            inputs += [Cells(stored), Cells(ranks[self._times[each]])]
        (own,) = self._cells[allocation].values()
        initial = () if allocation in written else (Cells(own),)
        kind = "after writes", allocation.label, *(each.label for each in written)
        return self._apply(kind, [*inputs, *initial], own.size)
