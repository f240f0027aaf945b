"""The least and the most that each op of a function takes from the heap, and for how long."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from operator import attrgetter
from typing import NamedTuple, TypeVar

from xdsl.dialects import affine, memref
from xdsl.dialects.builtin import NoneAttr
from xdsl.ir import Block, BlockArgument, Operation, SSAValue
from xdsl.ir.affine import AffineConstantExpr

from xdsl_kernelgen.analysis.buffers import Root, RootKind
from xdsl_kernelgen.analysis.buffers.alignment import MALLOC_ALIGNMENT, allocation_alignment
from xdsl_kernelgen.analysis.buffers.flow import BufferFlow
from xdsl_kernelgen.analysis.buffers.ops import may_allocate_on_heap, may_be_shared
from xdsl_kernelgen.analysis.order import NEVER, Point
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.ir.sizes import byte_size, element_size
from xdsl_kernelgen.opdefs.facts import constant_int
from xdsl_kernelgen.transforms.plan_memory.packing import Span

T = TypeVar("T")

UNBOUNDED = 1 << 64
"""More bytes than any heap has."""


class Allocation(NamedTuple):
    """Bounds on what one op, an allocation or a call, holds on the heap.

        since       start       first_free      until
          |           |=============|             |      If it runs, at least `min_bytes` here,
          |---------------------------------------|      and never more than `max_bytes` here.

    `since` is before `start` if a loop may still hold it from an earlier iteration.
    """

    op: Operation
    start: Point
    first_free: Point
    min_bytes: int
    max_bytes: int
    since: Point
    until: Point

    def surely_held(self) -> Span:
        return Span(self.start, max(self.start, self.first_free), self.min_bytes)

    def maybe_held(self) -> Span:
        return Span(self.since, self.until, self.max_bytes)


class CallBounds(NamedTuple):
    """Bounds on the peak of one call of a function. The default is for unknown code."""

    min_bytes: int = 0
    max_bytes: int = UNBOUNDED
    leaks: bool = False


class Allocations:
    """The `Allocation`s of one function. `calls` has the bounds of its calls with known callees.

    `will_be_freed` says that the module frees nothing yet. MLIR's deallocation pipeline may then
    follow, which frees each buffer at the end of its block. Otherwise, what is not freed leaks.
    """

    def __init__(
        self, flow: BufferFlow, calls: Mapping[Operation, CallBounds], will_be_freed: bool
    ) -> None:
        self._flow, self._order, self._will_be_freed = flow, flow.order, will_be_freed
        self._frees = cache(self._first_and_last_free)
        self.leaks = False
        self.in_order: list[Allocation] = []
        calls = {**calls, **dict.fromkeys(flow.unknown_code, CallBounds())}
        for op in self._order.ops:
            if op in calls:
                self.in_order += self._held_during(op, calls[op])
            if any(map(is_buffer, op.results)) and may_allocate_on_heap(op):
                self.in_order += self._results_of(op, calls.get(op))
        accesses = (access for each in flow.accesses.values() for access in each)
        self._freeing = sorted((each for each in accesses if each.frees), key=attrgetter("point"))
        implicit = map(self._order.start_of, flow.implicit_frees.in_order())
        self._free_points = sorted([*implicit, *(access.point for access in self._freeing)])

    def next_free(self, op: Operation) -> Point:
        """The first point from `op` on that may free memory, or else the end of its block."""
        assert op.parent is not None
        index = bisect_left(self._free_points, self._order.start[op])
        return min([*self._free_points[index : index + 1], self._order.block_end(op.parent)])

    def inside(self, block: Block) -> Iterator[Allocation]:
        """Those that are made in `block`, and those from outside that it frees."""
        order, end = self._order, self._order.block_end(block)
        assert block.first_op is not None
        start = order.start[block.first_op]
        yield from _between(self.in_order, start, end, attrgetter("start"))
        for access in _between(self._freeing, start, end, attrgetter("point")):
            first_free = order.start[order.outermost(access.op, block.first_op)]
            for root in access.roots:
                is_made_here = root.op is not None and order.is_in(root.op, block)
                if root.kind is not RootKind.GLOBAL and not is_made_here:
                    is_named = root.kind in (RootKind.TEMPORARY, RootKind.ARGUMENT)
                    most = _most_bytes(next(iter(root.values))) if is_named else UNBOUNDED
                    yield Allocation(access.op, start, first_free, 0, most, start, access.point)

    def _held_during(self, call: Operation, bounds: CallBounds) -> Iterator[Allocation]:
        at, end = self._order.start[call], self._order.end(call)
        yield Allocation(call, at, at, bounds.min_bytes, bounds.max_bytes, at, end)
        if bounds.leaks:
            self.leaks = True
            yield self._outliving(Allocation(call, at, NEVER, 0, bounds.max_bytes, at, NEVER))

    def _results_of(self, op: Operation, call: CallBounds | None) -> Iterator[Allocation]:
        for result in op.results:
            if not is_buffer(result) or may_be_shared(result) or result in self._flow.carried:
                continue
            for root in self._flow.roots_of(result):
                if root.kind is RootKind.TEMPORARY and root.op is op:
                    yield self._of_buffer(op, root, _least_bytes(root), _most_bytes(result))
                elif root.op is op or root.kind is RootKind.UNKNOWN:
                    most = call.max_bytes if call else _most_bytes(result)
                    yield self._of_buffer(op, root, 0, most)

    def _first_and_last_free(self, root: Root) -> list[Operation]:
        frees = [access.op for access in root.accesses if access.frees]
        frees.sort(key=self._order.start_of)
        return frees[:1] + frees[-1:]

    def _of_buffer(self, op: Operation, root: Root, least: int, most: int) -> Allocation:
        order, block, frees = self._order, op.parent, self._frees(root)
        assert block is not None
        at, block_end = order.start[op], order.block_end(block)
        if frees:  # It may be gone once the loop or the branch around the free has started.
            first_free = order.start[order.outermost(frees[0], op)]
        else:
            first_free = block_end if root.escapes_through is None or self._will_be_freed else at
        allocation = Allocation(op, at, first_free, least, most, at, NEVER)

        if not (root.is_forwarded or root.returned_by or root.kind is RootKind.UNKNOWN):
            if frees and frees[-1].parent is block:
                return allocation._replace(until=order.start[frees[-1]])
            if self._will_be_freed and block.prev_block is None and block.next_block is None:
                return allocation._replace(until=block_end)
        if not frees and not self._will_be_freed:
            self.leaks |= root.returned_by is None
            return self._outliving(allocation)
        if root.kind is RootKind.UNKNOWN:
            return self._outliving(allocation)
        carried = [value for value in root.values if isinstance(value, BlockArgument)]
        return self._outliving(allocation, instances=1 + len(carried))

    def _outliving(self, allocation: Allocation, instances: int = UNBOUNDED) -> Allocation:
        """It outlives its block, so a loop around it may hold several `instances` at once."""
        order = self._order
        outermost = order.outermost(allocation.op, order.ops[0])
        max_bytes = allocation.max_bytes * instances
        if order.has_cycle(outermost.parent):  # It may be held from the function's start.
            return allocation._replace(max_bytes=max_bytes, since=0)
        if order.repeats(allocation.op, outermost):
            return allocation._replace(max_bytes=max_bytes, since=order.start[outermost])
        return allocation


def _between(items: list[T], low: Point, high: Point, key: Callable[[T], Point]) -> list[T]:
    return items[bisect_left(items, low, key=key) : bisect_right(items, high, key=key)]


def _padding(op: Operation) -> int:
    """MLIR allocates the alignment on top of the size, and `malloc` keeps a few bytes too."""
    return (
        max(allocation_alignment(op), MALLOC_ALIGNMENT)
        if isinstance(op, memref.AllocOp)
        else MALLOC_ALIGNMENT
    )


def _least_bytes(root: Root) -> int:
    """MLIR's `-canonicalize` removes a buffer that is never read, so that may take nothing."""
    assert root.op is not None
    if root.returned_by is None and not any(access.reads for access in root.accesses):
        return 0
    return (byte_size(root.op.results[0].type) or 0) + _padding(root.op)


def _most_bytes(buffer: SSAValue) -> int:
    alloc = buffer.owner
    if not isinstance(alloc, memref.AllocOp):
        return (byte_size(buffer.type) or UNBOUNDED) + MALLOC_ALIGNMENT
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
