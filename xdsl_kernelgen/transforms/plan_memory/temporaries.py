"""The allocations of a function, and the conditions under which one may move."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from xdsl.dialects import memref
from xdsl.dialects.builtin import NoneAttr
from xdsl.ir import Block, Operation, SSAValue, Use

from xdsl_kernelgen.analysis.buffers.alignment import HEAP, allocation_alignment, byte_size
from xdsl_kernelgen.analysis.buffers.model import Demand, Root
from xdsl_kernelgen.analysis.buffers.ops import view_source
from xdsl_kernelgen.analysis.buffers.roots import Buffers
from xdsl_kernelgen.analysis.buffers.summaries import demands
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.regions import Branches, Forwards
from xdsl_kernelgen.transforms.utils.refusal import Refusal

_MAX_VIEWS = 16
_MAX_SIZE = 1 << 48
"""So that the size of an arena fits in 64 bits."""


@dataclass(eq=False)
class Temporary:
    alloc: memref.AllocOp
    buffers: Buffers

    @cached_property
    def root(self) -> Root:
        return self.buffers.roots_of(self.alloc.memref)[0]

    @cached_property
    def size(self) -> int | None:
        return byte_size(self.alloc.memref.type)

    @property
    def alignment(self) -> int:
        """A program may rely on what `malloc` gives."""
        return max(allocation_alignment(self.alloc), HEAP)

    @cached_property
    def frees(self) -> list[Operation]:
        return [access.op for access in self.root.accesses if access.frees]

    @cached_property
    def uses(self) -> list[Use]:
        """Of every value that may be this buffer."""
        return [use for value in self.root.values for use in value.uses]

    @cached_property
    def has_only_views(self) -> bool:
        """Whether each use is through a short chain of views, which can be copied."""
        depths: dict[SSAValue | None, int] = {}
        for value in self.root.values:
            if value is not self.alloc.memref and not self.buffers.can_repeat(value):
                return False
            depths[value] = depths.get(view_source(value), -1) + 1
        return max(depths.values()) <= _MAX_VIEWS

    @cached_property
    def first_user(self) -> Operation:
        """The op beside the allocation that is, or holds, its first use but for a deallocation."""
        return self._beside(min, self.alloc.memref.uses)

    @cached_property
    def last_user(self) -> Operation:
        return self._beside(max, self.uses)

    def _beside(self, choose: Callable[..., Operation], uses: Iterable[Use]) -> Operation:
        order = self.buffers.order
        users = (use.operation for use in uses if not isinstance(use.operation, memref.DeallocOp))
        user = choose(users, key=order.start.__getitem__, default=self.alloc)
        return order.ancestors(user, self.alloc)[-1]

    def require_local(self) -> None:
        """All that happens to the buffer is in sight, and within one run of its block."""
        root, order, block = self.root, self.buffers.order, self.alloc.parent
        if (around := self.buffers.opaque_around.get(block)) is not None:
            raise Refusal("it is inside {op} at {at}, which may run it at any time", around)
        if root.is_shared:
            raise Refusal("other threads may see it, in its memory space")
        if root.returned_by is not None:
            raise Refusal("it is returned at {at}", root.returned_by)
        if root.escape is not None:
            raise Refusal("it escapes through {op} at {at}", root.escape)
        for use in self.uses:
            user = use.operation
            if user.parent is block and user.next_op is None:
                raise Refusal("{op} at {at} passes it on", user)
            if not order.is_in(user, block):
                raise Refusal("{op} at {at} uses it in another block", user)
            if Demand.ADDRESS in demands(self.buffers, user, use.index):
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
        """A `memref.view` can stand in for it."""
        type = self.alloc.memref.type
        if not type.has_static_shape():
            raise Refusal("its size is known only at run time")
        if self.size is None:
            raise Refusal("the size of its elements is not known")
        if self.size > _MAX_SIZE:
            raise Refusal("it is larger than any memory")
        if not isinstance(type.layout, NoneAttr):
            raise Refusal("it has a layout, which a view of bytes cannot have")
        if notes := self.alloc.attributes.keys() - {"alignment"}:
            raise Refusal(f"its attribute '{min(notes)}' would be lost")


def temporaries_of(buffers: Buffers) -> Iterator[Temporary]:
    return (Temporary(op, buffers) for op in buffers.order.ops if isinstance(op, memref.AllocOp))


class Hoisting(IntEnum):
    """How far out an arena may lie from the allocations that it replaces."""

    NONE = 0
    OUT_OF_LOOPS = 1
    OUT_OF_BRANCHES_TOO = 2


class Homes:
    """The home of a block is the outermost one that runs it, and never twice at the same time."""

    def __init__(self) -> None:
        self._known: dict[tuple[Block, Hoisting], Block] = {}

    def of(self, op: Operation, hoisting: Hoisting) -> Block:
        block, around = op.parent, op.parent_op()
        assert block is not None
        assert around is not None
        if (block, hoisting) not in self._known:
            is_branch = facts.trait_of(around, Branches) is not None
            needed = Hoisting.OUT_OF_BRANCHES_TOO if is_branch else Hoisting.OUT_OF_LOOPS
            is_sequential = facts.trait_of(around, Forwards) is not None
            is_alone = block.prev_block is None and block.next_block is None
            may_leave = is_sequential and is_alone and hoisting >= needed
            self._known[block, hoisting] = self.of(around, hoisting) if may_leave else block
        return self._known[block, hoisting]
