"""Carries out a plan, and keeps the analyses true."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects import memref
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.rewriter import Rewriter

from xdsl_kernelgen.analysis.buffers.model import Origin, Root
from xdsl_kernelgen.analysis.buffers.ops import is_copy, view_source
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import Moves
from xdsl_kernelgen.transforms.copy_cleanup.retyping import Fit
from xdsl_kernelgen.transforms.copy_cleanup.temporary import (
    OneContents,
    Temporaries,
    Temporary,
    WholeBuffer,
)


class Replacement(NamedTuple):
    temporary: Temporary
    fit: Fit
    moves: Moves


class CopyRewriter:
    def __init__(self, timeline: Timeline, temporaries: Temporaries) -> None:
        self._timeline, self._buffers, self._temporaries = timeline, timeline.buffers, temporaries
        self.allocations_removed = 0
        self.stand_ins: set[Root] = set()
        """The buffers that have taken the place of another."""
        self._new_copies: list[Operation] = []

    def insert(self, op: Operation, before: Operation) -> None:
        """`op` is a new constant, view, fill, broadcast or copy."""
        assert before.parent is not None
        before.parent.insert_op_before(op, before)
        self._timeline.added(op)
        self._forget_users_of(op)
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
            self._timeline.moved(op)
            self._forget_users_of(op)

    def remove(self, op: Operation) -> None:
        """Erase `op`, with the views and the allocations that served nothing else."""
        buffers = list(filter(is_buffer, op.operands))
        self._erase(op)
        self.release(*buffers)

    def release(self, *buffers: SSAValue) -> None:
        """Each has lost a use."""
        roots = [root for value in buffers for root in self._buffers.roots_of(value)]
        for value in buffers:
            self._erase_unused_views(value)
        for root in roots:
            self._temporaries.forget(root)
            self._erase_if_unused(root)

    def forget(self, value: SSAValue) -> None:
        """`value` is about to go."""
        for root in self._buffers.roots.pop(value, ()):
            root.values.pop(value, None)

    def _erase(self, op: Operation) -> None:
        self._timeline.erased(op)
        self._forget_users_of(op)
        for result in op.results:
            self.forget(result)
        Rewriter.erase_op(op)

    def _forget_users_of(self, op: Operation) -> None:
        for value in op.operands:
            for root in self._buffers.roots.get(value, ()):
                self._temporaries.forget(root)

    def _erase_unused_views(self, value: SSAValue | None) -> None:
        while isinstance(value, OpResult) and value.op.parent:
            source = view_source(value)
            if source is None and not isinstance(value.op, memref.GetGlobalOp):
                return
            if any(result.first_use for result in value.op.results):
                return
            self._erase(value.op)
            value = source

    def _erase_if_unused(self, root: Root) -> None:
        if root.origin is not Origin.TEMPORARY or root.op is None or root.op.parent is None:
            return
        if self._timeline.first_access(root) is None:
            temporary = WholeBuffer(root, self._timeline)
            if not temporary.users:
                self._dispose(temporary)
                self._erase(temporary.alloc)

    def _dispose(self, temporary: WholeBuffer) -> None:
        self.allocations_removed += 1
        for op in temporary.disposal:
            self._erase(op)

    def replace(self, replacement: Replacement) -> None:
        temporary, fit, moves = replacement
        if isinstance(temporary, WholeBuffer):
            self._dispose(temporary)
        self.move_up(moves)
        if fit.realigned is not None:
            fit.realigned.alignment = temporary.alloc.alignment
        stand_in = fit.value
        self.stand_ins.update(self._buffers.roots_of(stand_in))
        for step in fit.steps:
            view = step.view_of(stand_in)
            view.location = temporary.alloc.location
            self.insert(view, moves.anchor)
            stand_in = view.results[0]
        for dim, _ in moves.sizes:  # Not before now, since one of them may be the anchor.
            self._erase(dim)
        if isinstance(temporary, OneContents):
            self._replace_contents(temporary, stand_in, fit, moves.anchor)
        else:
            self._replace_buffer(temporary, stand_in, fit)

    def _replace_buffer(self, temporary: Temporary, stand_in: SSAValue, fit: Fit) -> None:
        into = self._buffers.roots_of(stand_in)
        values = [value for value in temporary.users_of if value is not temporary.value]
        temporary.value.replace_all_uses_with(stand_in)
        self._erase(temporary.alloc)
        self._timeline.views.forget(values)
        renewed: dict[SSAValue, SSAValue] = {}
        for value, type in fit.retyped:
            renewed[value] = Rewriter.replace_value_with_new_type(value, type)
        self._timeline.absorbed(temporary.root, [renewed.get(v, v) for v in values], into)
        for root in into:
            self._temporaries.forget(root)

    def _replace_contents(
        self, contents: OneContents, stand_in: SSAValue, fit: Fit, anchor: Operation
    ) -> None:
        """Other contents may share its views, so it gets new ones."""
        start, types = self._timeline.order.start, dict(fit.retyped)
        new = {contents.value: stand_in}
        for old in contents.users_of:
            if isinstance(old, OpResult) and (source := view_source(old)) is not None:
                view = old.op.clone({source: new[source]})
                if old in types:
                    Rewriter.replace_value_with_new_type(view.results[0], types[old])
                self.insert(view, max(anchor, old.op, key=start.__getitem__))
                new[old] = view.results[0]
        for access in contents.accesses:
            assert access.operand is not None
            access.op.operands[access.operand] = new[access.op.operands[access.operand]]
            self._timeline.redirected(access)
            self._forget_users_of(access.op)
        self.release(*reversed(new))
