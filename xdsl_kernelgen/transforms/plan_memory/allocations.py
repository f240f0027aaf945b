"""The least and the most that each op of a function takes from the heap, and for how long."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from operator import attrgetter
from typing import NamedTuple, TypeVar

from xdsl.dialects import memref
from xdsl.dialects.builtin import NoneAttr, i1
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers import Root, RootKind
from xdsl_kernelgen.analysis.buffers.alignment import MALLOC_ALIGNMENT
from xdsl_kernelgen.analysis.buffers.ops import may_allocate_on_heap, may_be_shared
from xdsl_kernelgen.analysis.order import NEVER, Point
from xdsl_kernelgen.analysis.regions import counter_values
from xdsl_kernelgen.analysis.sizes.polynomials import Number, terms_of, termwise
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.ir.sizes import byte_size
from xdsl_kernelgen.opdefs.facts import dialect_of
from xdsl_kernelgen.transforms.plan_memory.heap import Held
from xdsl_kernelgen.transforms.plan_memory.scopes import Scope
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory, Temporary
from xdsl_kernelgen.transforms.plan_memory.unread import IDLE_USES

T = TypeVar("T")

UNBOUNDED = 1 << 64
"""More bytes than any heap has."""

_MAX_CONDITION = 32
"""How many values are looked at to see what a condition comes from."""
_AFFINE_ARITHMETIC = ("affine.apply", "affine.max", "affine.min")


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
    min_bytes: Number
    max_bytes: Number
    since: Point
    until: Point
    extra_bytes: int = 0
    """What it holds beyond `min_bytes` on the worst path, whatever the sizes."""
    passed_on: Sequence[Operation] = ()
    """If `op` is a loop or a branch that gives a new buffer: the allocations that it may be."""

    def surely_held(self) -> Held:
        return Held(self.start, max(self.start, self.first_free), self.min_bytes)

    def maybe_held(self) -> Held:
        return Held(self.since, self.until, self.max_bytes)


class CallBounds(NamedTuple):
    """Bounds on the peak of one call of a function. The default is for unknown code."""

    min_bytes: Number = 0
    max_bytes: Number = UNBOUNDED
    extra_bytes: int = 0
    leaks: bool = False


class Allocations:
    """The `Allocation`s of one function. `calls` has the bounds of its calls with known callees.

    `will_be_freed` says that the module frees nothing yet. MLIR's deallocation pipeline may then
    follow, which frees each buffer at the end of its block. Otherwise, what is not freed leaks.
    """

    def __init__(
        self, memory: FunctionMemory, calls: Mapping[Operation, CallBounds], will_be_freed: bool
    ) -> None:
        self._memory, self._will_be_freed = memory, will_be_freed
        self._order = memory.order
        self._flow = flow = memory.buffers.flow
        self.leaks = False
        self.in_order: list[Allocation] = []
        calls = {**calls, **dict.fromkeys(flow.unknown_code, CallBounds())}
        for op in self._order.ops:
            if op in calls:
                self.in_order += self._held_during(op, calls[op])
            if any(map(is_buffer, op.results)) and may_allocate_on_heap(op):
                self.in_order += self._results_of(op, calls.get(op))
        for op, found in memory.branch_results:
            sources = [memory.temporaries[alloc] for alloc in found.allocs]
            self.in_order.append(self._result(op, sources, is_always_new=found.is_complete))
        for temporary in memory.temporaries.values():
            self.in_order += self._earlier_instances(temporary)
        self.in_order.sort(key=attrgetter("start"))
        self._freeing = flow.frees()
        implicit = map(self._order.start_of, flow.implicit_frees.in_order())
        self._free_points = sorted([*implicit, *(access.point for access in self._freeing)])

    def next_free(self, op: Operation) -> Point:
        """The first point from `op` on that may free memory, or else the end of its block."""
        assert op.parent is not None
        index = bisect_left(self._free_points, self._order.start[op])
        return min([*self._free_points[index : index + 1], self._order.block_end(op.parent)])

    def inside(self, scope: Scope) -> Iterator[Allocation]:
        """Those that are made in `scope`, and those from outside that it frees."""
        order, start, end = self._order, scope.start, scope.end
        yield from _between(self.in_order, start, end, attrgetter("start"))
        for access in _between(self._freeing, start, end, attrgetter("point")):
            first_free = order.start[scope.holder_of(access.op)]
            for root in self._memory.frees.roots_of.get(access.op, ()):
                if root.op not in order.start or not start < order.start[root.op] <= end:
                    is_named = root.kind in (RootKind.TEMPORARY, RootKind.ARGUMENT)
                    most = self._most_bytes(next(iter(root.values))) if is_named else UNBOUNDED
                    yield Allocation(access.op, start, first_free, 0, most, start, access.point)

    def _held_during(self, call: Operation, bounds: CallBounds) -> Iterator[Allocation]:
        at, end = self._order.start[call], self._order.end(call)
        yield Allocation(
            call, at, at, bounds.min_bytes, bounds.max_bytes, at, end, bounds.extra_bytes
        )
        if bounds.leaks:
            self.leaks = True
            leak = Allocation(call, at, NEVER, 0, bounds.max_bytes, at, NEVER)
            yield _after_the_call(self._outliving(leak))

    def _results_of(self, op: Operation, call: CallBounds | None) -> Iterator[Allocation]:
        for result in op.results:
            if not is_buffer(result) or may_be_shared(result) or result in self._flow.carried:
                continue
            for root in self._flow.roots_of(result):
                if root.kind is RootKind.TEMPORARY and root.op is op:
                    least = _least_bytes(self._memory.temporaries[op])
                    yield self._of_buffer(op, root, least, self._most_bytes(result))
                elif root.op is op or root.kind is RootKind.UNKNOWN:
                    most = call.max_bytes if call else self._most_bytes(result)
                    allocation = self._of_buffer(op, root, 0, most)
                    yield _after_the_call(allocation) if call else allocation

    def _of_buffer(self, op: Operation, root: Root, least: Number, most: Number) -> Allocation:
        order, block, frees = self._order, op.parent, self._memory.frees.of(root)
        assert block is not None
        at, block_end = order.start[op], order.block_end(block)
        if frees:  # It may be gone once the loop or the branch around the free has started.
            first_free = order.start[order.outermost(frees[0], op)]
        elif root.escapes_through is not None and not self._will_be_freed:
            first_free = at
        else:  # The pipeline cannot follow if branches make a loop.
            scope = self._memory.scopes.around(op)
            first_free = scope.end if scope.has_loop and block in scope else block_end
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
        is_steady = self._memory.sizes.is_known_on_entry(allocation.max_bytes)
        max_bytes = allocation.max_bytes * instances if is_steady else UNBOUNDED
        if order.has_cycle(outermost.parent):  # It may be held from the function's start.
            return allocation._replace(max_bytes=max_bytes, since=0)
        if order.repeats(allocation.op, outermost):
            return allocation._replace(max_bytes=max_bytes, since=order.start[outermost])
        return allocation

    def _earlier_instances(self, temporary: Temporary) -> Iterator[Allocation]:
        """What a loop holds of a buffer that it yields: in the next iteration, and at its end."""
        state, alloc, views = temporary.state, temporary.alloc, self._memory.buffers.views
        if state is None or not state.slots or not temporary.is_exact:
            return
        counts = None
        if state.is_of_branches:
            if all(each.owner is not state.body for each in self._flow.edges[alloc.memref]):
                return
        else:
            values = (each for each in temporary.root.values if views.base(each) is alloc.memref)
            users = (use.operation for value in values for use in value.uses)
            if alloc.parent is not state.body or state.body.last_op not in users:
                return
            counts = counter_values(state.loop)
            if counts is None or counts:
                yield self._result(state.loop, [temporary], is_always_new=True)
        own = self._of_buffer(alloc, temporary.root, _least_bytes(temporary), 0)
        if state.slots == 2 and own.start < own.first_free and (counts is None or counts[1:]):
            yield own._replace(max_bytes=0, passed_on=[alloc])

    def _result(
        self, op: Operation, sources: Sequence[Temporary], *, is_always_new: bool
    ) -> Allocation:
        """The buffer that `op` gives. Its `max_bytes` are with the allocations themselves."""
        order, start = self._order, self._order.end(op) + 2
        assert op.parent is not None
        frees = (free for each in sources for free in each.frees if order.start[free] > start)
        ends = [order.start[order.outermost(free, op)] for free in frees]
        if not ends and any(each.frees for each in sources):
            ends = [start]
        first_free = min([*ends, order.block_end(op.parent)])
        sizes = [_least_bytes(each) if first_free > start else 0 for each in sources]
        least, extra = over_branches(op, sizes if is_always_new else [*sizes, 0])
        allocs = [each.alloc for each in sources]
        return Allocation(op, start, first_free, least, 0, start, start, extra, allocs)

    def _most_bytes(self, buffer: SSAValue) -> Number:
        if not isinstance(buffer.owner, memref.AllocOp):
            return (byte_size(buffer.type) or UNBOUNDED) + MALLOC_ALIGNMENT
        temporary = self._memory.temporaries[buffer.owner]
        if temporary.bytes is None or not isinstance(buffer.owner.memref.type.layout, NoneAttr):
            return UNBOUNDED
        return temporary.bytes + temporary.alignment


def _after_the_call(kept: Allocation) -> Allocation:
    """What a call returns or leaks is a part of its peak, and does not come on top of that."""
    since = kept.since + 1 if kept.since == kept.start else kept.since
    return kept._replace(start=kept.start + 1, since=since)


def over_branches(op: Operation, sizes: Sequence[Number]) -> tuple[Number, int]:
    """What is taken whichever branch of `op` runs, and what the worst one takes beyond that.

    Only constants count for the worst. A branch may be there to keep a dynamic size in check.
    """
    constants = [terms_of(size).get((), 0) for size in sizes]
    return termwise(min, sizes), max(constants) - min(constants) if may_go_either_way(op) else 0


def may_go_either_way(branch: Operation) -> bool:
    """Whether its condition comes from data or a flag, so that the sizes do not settle the path."""
    pending = [*branch.operands[:1]]
    for value in islice(pending, _MAX_CONDITION):
        if not isinstance(value, OpResult):
            if value.type == i1:
                return True
        elif dialect_of(value.op) == "arith" or value.op.name in _AFFINE_ARITHMETIC:
            pending += value.op.operands
        elif value.op.name != "memref.dim":
            return True
    return False


def _between(items: list[T], low: Point, high: Point, key: Callable[[T], Point]) -> list[T]:
    return items[bisect_left(items, low, key=key) : bisect_right(items, high, key=key)]


def _least_bytes(temporary: Temporary) -> Number:
    """MLIR allocates the alignment on top of the size.

    Its `-canonicalize` removes a buffer that is only stored to, so that may take nothing.
    """
    root = temporary.root
    if root.returned_by is None and all(each.op.name in IDLE_USES for each in root.accesses):
        return 0
    return (temporary.bytes or 0) + temporary.alignment
