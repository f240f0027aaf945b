"""Carries out the plans of the rules, and keeps the analysis true while it does."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.analysis.buffers import Access, FunctionBuffers, Root, RootKind
from xdsl_kernelgen.analysis.buffers.ops import is_copy
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import Moves
from xdsl_kernelgen.transforms.copy_cleanup.live_bytes import Growth
from xdsl_kernelgen.transforms.copy_cleanup.nests import Nests
from xdsl_kernelgen.transforms.copy_cleanup.retyping import Retyping
from xdsl_kernelgen.transforms.copy_cleanup.temporary import (
    AllUses,
    TemporaryUses,
    UsesCache,
    UsesOfOneValue,
)
from xdsl_kernelgen.transforms.utils.views import redirect, unused_views


class Replacement(NamedTuple):
    """The plan to give the `uses` of a temporary to the buffer of `retyping`, after `moves`."""

    uses: TemporaryUses
    retyping: Retyping
    moves: Moves
    growth: Growth | None = None
    """How the live range of that buffer grows, if it is larger than the temporary."""
    late_frees: Sequence[Operation] = ()
    """The deallocations of that buffer which move below the last of the `uses`."""


class CopyRewriter:
    """The edits that a plan may make. An edit that went past it would leave the analysis stale."""

    def __init__(self, buffers: FunctionBuffers, temporaries: UsesCache, nests: Nests) -> None:
        self._nests = nests
        self._buffers, self._timeline, self._temporaries = buffers, buffers.timeline, temporaries
        self.allocations_removed = 0
        self.replacements: set[Root] = set()
        """The buffers that have taken the place of another."""
        self._new_copies: list[Operation] = []

    def insert(self, op: Operation, before: Operation, repeats: Operation | None = None) -> None:
        """`op` is a new constant, view, fill, broadcast or copy. It may do what `repeats` does."""
        self._nests.repeated(op, repeats)
        assert before.parent is not None
        before.parent.insert_op_before(op, before)
        self._timeline.op_inserted(op)
        self._operands_changed(op)
        if is_copy(op):
            self._new_copies.append(op)

    def take_new_copies(self) -> list[Operation]:
        copies, self._new_copies = self._new_copies, []
        return copies

    def move_up(self, moves: Moves) -> None:
        assert moves.anchor.parent is not None
        for dim, size in moves.sizes:
            dim.results[0].replace_all_uses_with(size)
        for op in moves.ops:
            op.detach()
            moves.anchor.parent.insert_op_before(op, moves.anchor)
            self._timeline.op_moved(op)
            self._operands_changed(op)

    def set_operand(self, access: Access, buffer: SSAValue) -> None:
        """`buffer` is another view of the same memory."""
        old = access.buffer
        assert old is not None
        assert access.operand is not None
        access.op.operands[access.operand] = buffer
        self._timeline.operand_replaced(access)
        self.erase_if_unused(old)

    @contextmanager
    def changing(self, op: Operation) -> Iterator[None]:
        """For an edit of the operands of a linalg op with a pure payload."""
        self._timeline.op_erased(op)
        yield
        self._timeline.op_inserted(op)
        self._operands_changed(op)

    def remove(self, op: Operation) -> None:
        """Erase `op`, with the views and the allocations that served nothing else."""
        buffers = list(filter(is_buffer, operands_of(op)))
        self._erase(op)
        self.erase_if_unused(*buffers)

    def erase_if_unused(self, *buffers: SSAValue) -> None:
        """Each of these has lost a use. Its views and its allocation go if that was the last."""
        roots = [root for value in buffers for root in self._buffers.roots_of(value)]
        for value in buffers:
            for view in unused_views(value):
                self._erase(view)
        for root in roots:
            self._temporaries.uses_changed(root)
            is_there = root.kind is RootKind.TEMPORARY and root.op and root.op.parent
            if is_there and self._timeline.first_access(root) is None:
                uses = AllUses(self._buffers, root)
                if not uses.users:
                    self._erase_deallocations(uses)
                    self._erase(uses.alloc)

    def replace(self, replacement: Replacement) -> None:
        uses, retyping, moves, _, late_frees = replacement
        for free in late_frees:
            last = self._buffers.order.outermost(uses.users[-1], free)
            free.detach()
            Rewriter.insert_op(free, InsertPoint.after(last))
            self._timeline.op_moved(free)
        if isinstance(uses, AllUses):
            self._erase_deallocations(uses)
        self.move_up(moves)
        if retyping.realigned is not None:
            retyping.realigned.alignment = uses.alloc.alignment
        buffer = retyping.buffer
        self.replacements.update(self._buffers.roots_of(buffer))
        for planned in retyping.views:
            view = planned.build(buffer)
            view.location = uses.alloc.location
            self.insert(view, moves.anchor)
            buffer = view.results[0]
        for dim, _ in moves.sizes:  # Not before now, since one of them may be the anchor.
            self._erase(dim)
        if isinstance(uses, UsesOfOneValue):
            self._replace_value(uses, buffer, retyping, moves.anchor)
        else:
            self._replace_allocation(uses, buffer, retyping)

    def _replace_allocation(self, uses: TemporaryUses, new: SSAValue, retyping: Retyping) -> None:
        roots = self._buffers.roots_of(new)
        derived = [value for value in uses.users_of if value is not uses.buffer]
        uses.buffer.replace_all_uses_with(new)
        self._erase(uses.alloc)
        self._buffers.views.forget(derived)
        retyped = {
            value: Rewriter.replace_value_with_new_type(value, new_type)
            for value, new_type in retyping.new_types.items()
        }
        self._timeline.root_replaced(uses.root, [retyped.get(v, v) for v in derived], roots)
        for root in roots:
            self._temporaries.uses_changed(root)

    def _replace_value(
        self, uses: UsesOfOneValue, new: SSAValue, retyping: Retyping, anchor: Operation
    ) -> None:
        """Other stored values may share its views, so it gets new ones."""
        replaced, order = {uses.buffer: new}, self._buffers.order
        redirect(uses.accesses, replaced, anchor, order, self.insert, retyping.new_types)
        for access in uses.accesses:
            self._timeline.operand_replaced(access)
            self._operands_changed(access.op)
        self.erase_if_unused(*reversed(replaced))

    def _erase_deallocations(self, uses: AllUses) -> None:
        self.allocations_removed += 1
        for op in uses.erased_with_it:
            self._erase(op)

    def _erase(self, op: Operation) -> None:
        self._operands_changed(op)
        self._timeline.op_erased(op)
        Rewriter.erase_op(op)

    def _operands_changed(self, op: Operation) -> None:
        for value in operands_of(op):
            for root in self._buffers.flow.roots.get(value, ()):
                self._temporaries.uses_changed(root)
