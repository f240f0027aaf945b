"""The allocations of a function, and the conditions under which one may move."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from xdsl.dialects import memref
from xdsl.dialects.builtin import NoneAttr
from xdsl.ir import Block, Operation, Use

from xdsl_kernelgen.analysis.buffers import FunctionBuffers, Requirement, Root
from xdsl_kernelgen.analysis.buffers.alignment import MALLOC_ALIGNMENT, allocation_alignment
from xdsl_kernelgen.analysis.regions import can_capture, how_regions_run
from xdsl_kernelgen.ir.sizes import byte_size
from xdsl_kernelgen.opdefs.traits.regions import Branches, Loop, RunsOnce
from xdsl_kernelgen.transforms.plan_memory.packing import Span
from xdsl_kernelgen.transforms.utils.refusal import Refusal
from xdsl_kernelgen.transforms.utils.views import views_to_rebuild

_MAX_SIZE = 1 << 48
"""So that the size of an arena fits in 64 bits."""


@dataclass(eq=False)
class Temporary:
    """One `memref.alloc`, with what the pass needs to know of it."""

    alloc: memref.AllocOp
    buffers: FunctionBuffers

    @cached_property
    def root(self) -> Root:
        return self.buffers.roots_of(self.alloc.memref)[0]

    @cached_property
    def size(self) -> int | None:
        return byte_size(self.alloc.memref.type)

    @property
    def alignment(self) -> int:
        """A program may rely on what `malloc` gives."""
        return max(allocation_alignment(self.alloc), MALLOC_ALIGNMENT)

    @cached_property
    def frees(self) -> list[Operation]:
        return [access.op for access in self.root.accesses if access.frees]

    @cached_property
    def uses(self) -> list[Use]:
        """Of every value that may be this buffer."""
        return [use for value in self.root.values for use in value.uses]

    @cached_property
    def can_be_split(self) -> bool:
        """Whether each use is through a chain of views that can be rebuilt on another buffer."""
        known = {self.alloc.memref}
        return all(views_to_rebuild(value, known) is not None for value in self.root.values)

    @cached_property
    def first_user(self) -> Operation:
        """The op in the allocation's region that is, or holds, its first use. A free is no use."""
        order = self.buffers.order
        first = min(_users(self.alloc.memref.uses), key=order.start_of, default=self.alloc)
        return order.outermost(first, self.alloc)

    @cached_property
    def last_user(self) -> Operation:
        order = self.buffers.order
        last = max(_users(self.uses), key=order.start_of, default=self.alloc)
        return order.outermost(last, self.alloc)

    def allocated_span(self) -> Span:
        """From the allocation to the last op that may free it, or else to the function's end."""
        order = self.buffers.order
        start = order.start[self.alloc]
        end = max(map(order.start_of, self.frees), default=order.end(order.ops[-1]))
        return Span(start, max(start, end), self.size or 0, self.alignment)

    def used_span(self) -> Span:
        """From the first use to the last. It means little unless `require_local` holds."""
        order = self.buffers.order
        start, end = order.start[self.first_user], order.end(self.last_user)
        return Span(min(start, end), end, self.size or 0, self.alignment)

    def require_local(self) -> None:
        """All that happens to the buffer is in sight, and within one run of its block."""
        root, order, block = self.root, self.buffers.order, self.alloc.parent
        if (around := self.buffers.flow.unknown_around.get(block)) is not None:
            raise Refusal("it is inside {op} at {at}, which may run it at any time", around)
        if root.is_shared:
            raise Refusal("other threads may see it, in its memory space")
        if root.returned_by is not None:
            raise Refusal("it is returned at {at}", root.returned_by)
        if root.escapes_through is not None:
            raise Refusal("it escapes through {op} at {at}", root.escapes_through)
        for use in self.uses:
            user = use.operation
            if user.parent is block and user.next_op is None:
                raise Refusal("{op} at {at} passes it on", user)
            if not order.is_in(user, block):
                raise Refusal("{op} at {at} uses it in another block", user)
            if Requirement.ADDRESS in self.buffers.flow.requirements(user, use.index):
                raise Refusal("{op} at {at} looks at its address", user)
        if self.last_user.next_op is None:
            raise Refusal("it is used inside {op} at {at}, which ends its block", self.last_user)
        for free in self.frees:
            is_plain = isinstance(free, memref.DeallocOp) and free.parent is block
            if not is_plain or self.buffers.roots_of(free.operands[0]) != (root,):
                raise Refusal("{op} at {at} may or may not free it", free)
            if len(self.frees) > 1 or order.start[free] < order.start[self.last_user]:
                raise Refusal("it is used after {op} at {at}", free)

    def require_static(self) -> None:
        """A `memref.view` can replace it."""
        if not self.alloc.memref.type.has_static_shape():
            raise Refusal("its size is known only at run time")
        if self.size is None:
            raise Refusal("the size of its elements is not known")
        if self.size > _MAX_SIZE:
            raise Refusal("it is larger than any memory")
        if not isinstance(self.alloc.memref.type.layout, NoneAttr):
            raise Refusal("it has a layout, which a view of bytes cannot have")
        if notes := self.alloc.attributes.keys() - {"alignment"}:
            raise Refusal(f"its attribute '{min(notes)}' would be lost")


def _users(uses: Iterable[Use]) -> list[Operation]:
    return [use.operation for use in uses if not isinstance(use.operation, memref.DeallocOp)]


def temporaries_of(buffers: FunctionBuffers) -> list[Temporary]:
    return [Temporary(op, buffers) for op in buffers.order.ops if isinstance(op, memref.AllocOp)]


class Hoisting(IntEnum):
    """How far out an arena may lie from the allocations that it replaces."""

    NONE = 0
    OUT_OF_LOOPS = 1
    OUT_OF_BRANCHES_TOO = 2


class ArenaBlocks:
    """Finds the block for an allocation's arena: the outermost that it may be hoisted to.

    It never leaves a parallel loop, whose iterations would then share it.
    """

    def __init__(self) -> None:
        self._known: dict[tuple[Block, Hoisting], Block] = {}

    def of(self, op: Operation, hoisting: Hoisting) -> Block:
        block, around = op.parent, op.parent_op()
        assert block is not None
        assert around is not None
        if (block, hoisting) not in self._known:
            trait = how_regions_run(around)
            is_branch = isinstance(trait, Branches)
            needed = Hoisting.OUT_OF_BRANCHES_TOO if is_branch else Hoisting.OUT_OF_LOOPS
            is_sequential = isinstance(trait, Loop | RunsOnce)
            is_only_block = block.prev_block is None and block.next_block is None
            may_leave = (
                is_sequential and is_only_block and can_capture(around) and hoisting >= needed
            )
            self._known[block, hoisting] = self.of(around, hoisting) if may_leave else block
        return self._known[block, hoisting]
