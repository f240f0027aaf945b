"""The least and the most that each op of a function takes from the heap, and for how long."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from operator import attrgetter
from typing import NamedTuple, TypeVar

from xdsl.dialects import affine, memref
from xdsl.dialects.builtin import NoneAttr
from xdsl.ir import Block, BlockArgument, Operation, SSAValue
from xdsl.ir.affine import AffineConstantExpr

from xdsl_kernelgen.analysis.buffers.alignment import (
    HEAP,
    allocation_alignment,
    byte_size,
    element_size,
)
from xdsl_kernelgen.analysis.buffers.model import Origin, Root
from xdsl_kernelgen.analysis.buffers.ops import allocates_on_heap, may_be_shared
from xdsl_kernelgen.analysis.buffers.roots import Buffers
from xdsl_kernelgen.analysis.order import NEVER, Place
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.opdefs.facts import constant_int

T = TypeVar("T")

UNBOUNDED = 1 << 64
"""More bytes than any heap has."""


class Allocation(NamedTuple):
    """If `op` runs, it holds `least` bytes from `start` to `first_free`.

    It never holds more than `most`, and nothing before `since` or after `until`.
    """

    op: Operation
    start: Place
    first_free: Place
    least: int
    most: int
    since: Place
    until: Place


class Need(NamedTuple):
    """Bounds on the peak of one call of a function. The default is for unknown code."""

    least: int = 0
    most: int = UNBOUNDED
    leaks: bool = False


class Allocations:
    """`need_of` is given each op, and answers for a call of a function with a body.

    `will_be_freed` says that the module frees nothing yet. MLIR's deallocation pipeline may then
    follow, which frees each buffer at the end of its block. Otherwise, what is not freed leaks.
    """

    def __init__(
        self, buffers: Buffers, need_of: Callable[[Operation], Need | None], will_be_freed: bool
    ) -> None:
        self._buffers, self._order, self._will_be_freed = buffers, buffers.order, will_be_freed
        self._frees = cache(self._first_and_last_free)
        self.leaks = False
        self.in_order: list[Allocation] = []
        unknown_code = set(buffers.unknown_code)
        for op in self._order.ops:
            need = Need() if op in unknown_code else need_of(op)
            if need is not None or op.results:
                self.in_order += self._made_by(op, need)
        accesses = (access for each in buffers.accesses.values() for access in each)
        self._freeing = sorted((each for each in accesses if each.frees), key=attrgetter("at"))
        releases = [self._order.start[op] for op in buffers.releases]
        self._falls = sorted([*releases, *(access.at for access in self._freeing)])

    def grows_until(self, op: Operation) -> Place:
        """The last place in the block of `op` up to which nothing has been freed since `op`."""
        assert op.parent is not None
        index = bisect_left(self._falls, self._order.start[op])
        return min([*self._falls[index : index + 1], self._order.block_end(op.parent)])

    def inside(self, block: Block) -> Iterator[Allocation]:
        """Those that are made in `block`, and those from outside that it frees."""
        order, end = self._order, self._order.block_end(block)
        assert block.first_op is not None
        start = order.start[block.first_op]
        yield from _between(self.in_order, start, end, attrgetter("start"))
        for access in _between(self._freeing, start, end, attrgetter("at")):
            first_free = order.start[order.ancestors(access.op, block.first_op)[-1]]
            for root in access.roots:
                is_made_here = root.op is not None and order.is_in(root.op, block)
                if root.origin is not Origin.GLOBAL and not is_made_here:
                    is_named = root.origin in (Origin.TEMPORARY, Origin.ARGUMENT)
                    most = _most_bytes(next(iter(root.values))) if is_named else UNBOUNDED
                    yield Allocation(access.op, start, first_free, 0, most, start, access.at)

    def _made_by(self, op: Operation, need: Need | None) -> Iterator[Allocation]:
        at = self._order.start[op]
        if need is not None:
            yield Allocation(op, at, at, need.least, need.most, at, self._order.end(op))
            if need.leaks:
                self.leaks = True
                yield self._outliving(Allocation(op, at, NEVER, 0, need.most, at, NEVER))
        for result in op.results:
            if not is_buffer(result) or not allocates_on_heap(op) or may_be_shared(result):
                continue
            for root in self._buffers.roots_of(result):
                if root.origin is Origin.TEMPORARY and root.op is op:
                    yield self._of_buffer(op, root, _least_bytes(root), _most_bytes(result))
                elif root.op is op or root.origin is Origin.UNKNOWN:
                    yield self._of_buffer(op, root, 0, need.most if need else _most_bytes(result))

    def _first_and_last_free(self, root: Root) -> list[Operation]:
        frees = [access.op for access in root.accesses if access.frees]
        frees.sort(key=lambda free: self._order.start[free])
        return frees[:1] + frees[-1:]

    def _of_buffer(self, op: Operation, root: Root, least: int, most: int) -> Allocation:
        order, block, frees = self._order, op.parent, self._frees(root)
        assert block is not None
        at, block_end = order.start[op], order.block_end(block)
        if frees:  # It may be gone once the loop or the branch around the free has started.
            first_free = order.start[(order.ancestors(frees[0], op) or frees[:1])[-1]]
        else:
            first_free = block_end if root.escape is None or self._will_be_freed else at
        allocation = Allocation(op, at, first_free, least, most, at, NEVER)

        if not (root.merged or root.returned_by or root.origin is Origin.UNKNOWN):
            if frees and frees[-1].parent is block:
                return allocation._replace(until=order.start[frees[-1]])
            if self._will_be_freed and block.prev_block is None and block.next_block is None:
                return allocation._replace(until=block_end)
        if not frees and not self._will_be_freed:
            self.leaks |= root.returned_by is None
            return self._outliving(allocation)
        if root.origin is Origin.UNKNOWN:
            return self._outliving(allocation)
        carried = sum(isinstance(value, BlockArgument) for value in root.values)
        return self._outliving(allocation, instances=1 + carried)

    def _outliving(self, allocation: Allocation, instances: int = UNBOUNDED) -> Allocation:
        """It outlives its block, so a loop around it may hold several `instances` at once."""
        order = self._order
        outermost = order.ancestors(allocation.op, order.ops[0])[-1]
        if order.has_cycle(outermost.parent):
            return allocation._replace(most=allocation.most * instances, since=0)
        if order.repeats(allocation.op, outermost):
            since = order.start[outermost]
            return allocation._replace(most=allocation.most * instances, since=since)
        return allocation


def _between(items: list[T], low: Place, high: Place, key: Callable[[T], Place]) -> list[T]:
    return items[bisect_left(items, low, key=key) : bisect_right(items, high, key=key)]


def _padding(op: Operation) -> int:
    """MLIR allocates the alignment on top of the size, and `malloc` keeps a few bytes too."""
    return max(allocation_alignment(op), HEAP) if isinstance(op, memref.AllocOp) else HEAP


def _least_bytes(root: Root) -> int:
    """MLIR's `-canonicalize` removes a buffer that is never read, so that may take nothing."""
    assert root.op is not None
    if root.returned_by is None and not any(access.reads for access in root.accesses):
        return 0
    return (byte_size(root.op.results[0].type) or 0) + _padding(root.op)


def _most_bytes(buffer: SSAValue) -> int:
    alloc = buffer.owner
    if not isinstance(alloc, memref.AllocOp):
        return (byte_size(buffer.type) or UNBOUNDED) + HEAP
    static_sizes = [size for size in alloc.memref.type.get_shape() if size >= 0]
    count = math.prod([*static_sizes, *map(_upper_bound, alloc.dynamic_sizes)])
    each = element_size(alloc.memref.type.element_type)
    if each is None or not isinstance(alloc.memref.type.layout, NoneAttr):
        return UNBOUNDED
    return count * each + _padding(alloc)


def _upper_bound(size: SSAValue) -> int:
    """The size of a partial tile is an `affine.min` with a constant among its terms."""
    if isinstance(size.owner, affine.MinOp):
        terms = size.owner.map.data.results
        constants = (term.value for term in terms if isinstance(term, AffineConstantExpr))
        return min(constants, default=UNBOUNDED)
    return constant_int(size) or UNBOUNDED
