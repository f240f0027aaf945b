"""The allocations of a function, and the conditions under which one may move."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, NoneAttr
from xdsl.ir import Attribute, Operation, Use

from xdsl_kernelgen.analysis.buffers import FunctionBuffers, Requirement, Root
from xdsl_kernelgen.analysis.buffers.alignment import MALLOC_ALIGNMENT, allocation_alignment
from xdsl_kernelgen.analysis.regions import can_capture
from xdsl_kernelgen.analysis.sizes.polynomials import Maximum, Number, symbols_of, terms_of
from xdsl_kernelgen.analysis.sizes.symbols import evaluated
from xdsl_kernelgen.ir.sizes import element_size
from xdsl_kernelgen.opdefs.facts import constant_int
from xdsl_kernelgen.transforms.plan_memory.frees import TAKES_ADDRESS, Frees
from xdsl_kernelgen.transforms.plan_memory.passed_on import (
    Alternatives,
    State,
    branch_results,
    state_of,
)
from xdsl_kernelgen.transforms.plan_memory.scopes import Scopes
from xdsl_kernelgen.transforms.plan_memory.sizing import Bounds, PlannedSizes
from xdsl_kernelgen.transforms.utils.live_ranges import anchor_of
from xdsl_kernelgen.transforms.utils.refusal import Refusal

_MAX_SIZE = 1 << 48
"""So that the size of an arena fits in 64 bits."""


class FunctionMemory:
    """What the pass knows of one function."""

    def __init__(
        self,
        buffers: FunctionBuffers,
        bounds: Bounds = Bounds.SMALL_AND_LATE,
        is_recursive: bool = False,
    ) -> None:
        self.is_recursive = is_recursive
        """Whether it is on a cycle of calls, or is called from one."""
        self.buffers, self.order, self.function = buffers, buffers.order, buffers.function
        self.sizes = buffers.sizes
        self.sizing = PlannedSizes(self.sizes, bounds)
        self.frees, self.scopes = Frees(buffers), Scopes(buffers.order)
        self.body = self.scopes.of_region(buffers.function.regions[0])
        allocs = (op for op in buffers.order.ops if isinstance(op, memref.AllocOp))
        self.temporaries: dict[Operation, Temporary] = {
            op: Temporary(op, self, self.sizing.of_buffer(op, op.memref)) for op in allocs
        }

    @cached_property
    def branch_results(self) -> list[tuple[Operation, Alternatives]]:
        return [*branch_results(self.buffers)]

    @cached_property
    def alternatives(self) -> dict[Operation, list[memref.AllocOp]]:
        """For an allocation that a branch yields, it and those that the other branches do."""
        return {alloc: each.allocs for _, each in self.branch_results for alloc in each.allocs}


@dataclass(eq=False)
class Temporary:
    """One `memref.alloc`, with what the pass needs to know of it."""

    alloc: memref.AllocOp
    memory: FunctionMemory
    bytes: Number | None

    @property
    def op(self) -> Operation:
        return self.alloc

    @property
    def buffers(self) -> FunctionBuffers:
        return self.memory.buffers

    @cached_property
    def root(self) -> Root:
        return self.buffers.roots_of(self.alloc.memref)[0]

    @property
    def size(self) -> Maximum:
        """Its `bytes`, or else a typical number for the summary."""
        if self.bytes is not None:
            return (self.bytes,)
        element = element_size(self.alloc.memref.type.element_type) or 1
        return (element * math.prod(map(evaluated, self.shape)),)

    @cached_property
    def shape(self) -> tuple[Number, ...]:
        return self.memory.sizing.shape_of(self.alloc, self.alloc.memref)

    @property
    def dynamic_sizes(self) -> list[Number]:
        pairs = zip(self.shape, self.alloc.memref.type.get_shape(), strict=True)
        return [size for size, declared in pairs if declared == DYNAMIC_INDEX]

    @property
    def is_exact(self) -> bool:
        """Whether `bytes` is what it takes in each run, and not only a bound."""
        own = {symbol for size in self.shape for symbol in symbols_of(size)}
        return own == set(symbols_of(self.size[0]))

    @cached_property
    def alignment(self) -> int:
        """A program may rely on what `malloc` gives."""
        return max(allocation_alignment(self.alloc), MALLOC_ALIGNMENT)

    @property
    def memory_space(self) -> Attribute:
        return self.alloc.memref.type.memory_space

    @property
    def frees(self) -> list[Operation]:
        return self.memory.frees.of(self.root)

    @property
    def is_freed(self) -> bool:
        return bool(self.frees)

    @cached_property
    def uses(self) -> list[Use]:
        """Of every value that may be this buffer."""
        return [use for value in self.root.values for use in value.uses]

    @cached_property
    def anchor(self) -> Operation:
        return anchor_of(self.root, self.memory.order)

    @cached_property
    def state(self) -> State | None:
        """How a loop carries the buffer, if one does."""
        return state_of(self.alloc, self.anchor, self.first_user, self.buffers)

    @cached_property
    def first_user(self) -> Operation:
        """The op in the allocation's block that is, or holds, its first use. A free is no use.

        If only other blocks use it, it is the allocation.
        """
        order = self.memory.order
        first = min(_users(self.alloc.memref.uses), key=order.start_of, default=self.alloc)
        first = order.outermost(first, self.alloc)
        return first if first.parent is self.alloc.parent else self.alloc

    @cached_property
    def last_user(self) -> Operation:
        """The op in the region of the anchor that is, or holds, its last use."""
        order = self.memory.order
        last = max(_users(self.uses), key=order.start_of, default=self.alloc)
        return order.outermost(last, self.anchor)

    @cached_property
    def spans_blocks(self) -> bool:
        """Whether it is used or freed in another block than that of its anchor."""
        order, block = self.memory.order, self.anchor.parent
        users = (use.operation for use in self.uses)
        return any(
            not order.is_in(op, block) or (op.successors and op.parent is block) for op in users
        )

    @cached_property
    def address_takers(self) -> list[Operation]:
        requirements = self.buffers.flow.requirements
        uses = (u for u in self.uses if Requirement.ADDRESS in requirements(u.operation, u.index))
        return [use.operation for use in uses]

    @cached_property
    def is_plain(self) -> bool:
        """Whether it lives within one run of its block, where at most one op frees just it."""
        if self.anchor is not self.alloc or self.spans_blocks or self.address_takers:
            return False
        roots_of, block = self.buffers.roots_of, self.alloc.parent
        return len(self.frees) < 2 and all(
            free.parent is block and roots_of(free.operands[0]) == (self.root,)
            for free in self.frees
        )

    def require_in_sight(self) -> None:
        """All that happens to the buffer happens in this function, at known times."""
        root, flow, order = self.root, self.buffers.flow, self.memory.order
        if (around := flow.unknown_around.get(self.alloc.parent)) is not None:
            raise Refusal("it is inside {op} at {at}, which may run it at any time", around)
        if root.is_shared:
            raise Refusal("other threads may see it, in its memory space")
        if root.returned_by is not None:
            raise Refusal("it is returned at {at}", root.returned_by)
        if root.escapes_through is not None:
            raise Refusal("it escapes through {op} at {at}", root.escapes_through)
        for op in self.address_takers:
            if op.name != TAKES_ADDRESS or self.memory.frees.decided_by_addresses is None:
                raise Refusal("{op} at {at} looks at its address", op)
        if self.last_user.next_op is None and not self.last_user.successors:
            raise Refusal("it is used inside {op} at {at}, which ends its block", self.last_user)
        for free in self.frees:
            if not isinstance(free, memref.DeallocOp):
                raise Refusal("{op} at {at} may or may not free it", free)
            if self.is_plain and order.start[free] < order.start[self.last_user]:
                raise Refusal("it is used after {op} at {at}", free)

    def require_room(self) -> None:
        """A `memref.view` of an arena can replace it."""
        if element_size(self.alloc.memref.type.element_type) is None:
            raise Refusal("the size of its elements is not known")
        if self.bytes is None:
            raise Refusal("the function has too many different sizes")
        if any((constant_int(size) or 0) < 0 for size in self.alloc.dynamic_sizes):
            raise Refusal("its size is negative")
        if max(terms_of(self.bytes).values(), default=0) > _MAX_SIZE:
            raise Refusal("it is larger than any memory")
        if not isinstance(self.alloc.memref.type.layout, NoneAttr):
            raise Refusal("it has a layout, which a view of bytes cannot have")
        if notes := self.alloc.attributes.keys() - {"alignment"}:
            raise Refusal(f"its attribute '{min(notes)}' would be lost")
        for op in self.memory.order.ancestors(self.alloc, self.anchor)[1:]:
            if not can_capture(op):
                raise Refusal("{op} at {at} passes it on, and cannot see an arena", op)
        scopes, first = self.memory.scopes, self.anchor
        if self.spans_blocks:
            if not self.memory.order.unreachable.isdisjoint([first.parent, self.last_user.parent]):
                raise Refusal("it is used in a block that cannot be reached")
            first = scopes.around(first).before(first)
        if self.state is not None and not self.state.slots:
            raise Refusal("{op} at {at} may keep it for more than one iteration", self.state.loop)
        if not scopes.is_known_before(first, self.size):
            raise Refusal("its size is not known before {op} at {at}, which it outlives", first)


def _users(uses: Iterable[Use]) -> list[Operation]:
    return [use.operation for use in uses if not isinstance(use.operation, memref.DeallocOp)]
