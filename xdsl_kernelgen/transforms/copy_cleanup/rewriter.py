"""Carries out a plan, and keeps the analyses true."""

from __future__ import annotations

from typing import Any

from xdsl.dialects import memref
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.rewriter import Rewriter

from xdsl_kernelgen.analysis.buffers.model import Origin, Root
from xdsl_kernelgen.analysis.buffers.ops import view_source
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import Moves
from xdsl_kernelgen.transforms.copy_cleanup.plan import Plan
from xdsl_kernelgen.transforms.copy_cleanup.retyping import Fit
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporaries, Temporary


class CopyRewriter:
    def __init__(self, timeline: Timeline, temporaries: Temporaries) -> None:
        self._timeline, self._buffers, self._temporaries = timeline, timeline.buffers, temporaries
        self.allocations_removed = 0

    def apply(self, copy: Operation, plan: Plan) -> None:
        roots = [root for value in copy.operands for root in self._buffers.roots_of(value)]
        if plan.replacement is not None:
            self._replace(*plan.replacement)
        operands = tuple(copy.operands)
        self._erase(copy)
        for value in operands:
            self._erase_unused_views(value)
        for root in roots:
            self._erase_if_unused(root)

    def _erase(self, op: Operation) -> None:
        self._timeline.erased(op)
        self._forget_users_of(op)
        for result in op.results:
            for root in self._buffers.roots.pop(result, ()):
                root.values.pop(result, None)
        Rewriter.erase_op(op)

    def _forget_users_of(self, op: Operation) -> None:
        for value in op.operands:
            for root in self._buffers.roots.get(value, ()):
                self._temporaries.forget(root)

    def _erase_unused_views(self, value: SSAValue) -> None:
        """The views that were made only for the copy go with it."""
        while isinstance(value, OpResult) and value.op.parent and (source := view_source(value)):
            if any(result.uses for result in value.op.results):
                return
            self._erase(value.op)
            value = source

    def _erase_if_unused(self, root: Root) -> None:
        if root.origin is not Origin.TEMPORARY or root.op is None or root.op.parent is None:
            return
        if self._timeline.first_access(root) is None:
            temporary = Temporary(root, self._buffers)
            if not temporary.users:
                self._dispose(temporary)
                self._erase(temporary.alloc)

    def _dispose(self, temporary: Temporary) -> None:
        self.allocations_removed += 1
        for op in temporary.disposal:
            self._erase(op)

    def _replace(self, temporary: Temporary, fit: Fit, moves: Moves) -> None:
        self._dispose(temporary)
        for dim, size in moves.sizes:
            dim.results[0].replace_all_uses_with(size)
        for op in moves.ops:
            op.detach()
            self._insert(op, moves.anchor)
        if fit.realigned is not None:
            fit.realigned.alignment = temporary.alloc.alignment
        into = self._buffers.roots_of(fit.value)
        values = [value for value in temporary.values if value is not temporary.value]
        stand_in = fit.value
        if stand_in.type != fit.type:
            adapter = _adapter(fit)
            adapter.location = temporary.alloc.location
            self._insert(adapter, moves.anchor)
            values.insert(0, stand_in := adapter.results[0])
        for dim, _ in moves.sizes:
            self._erase(dim)
        temporary.value.replace_all_uses_with(stand_in)
        self._erase(temporary.alloc)
        self._timeline.views.forget(values)
        renewed: dict[SSAValue, SSAValue] = {}
        for value, type in fit.retyped:
            renewed[value] = Rewriter.replace_value_with_new_type(value, type)
        self._timeline.absorbed(temporary.root, [renewed.get(v, v) for v in values], into)
        for root in into:
            self._temporaries.forget(root)

    def _insert(self, op: Operation, anchor: Operation) -> None:
        assert anchor.parent is not None
        anchor.parent.insert_op_before(op, anchor)
        self._timeline.moved(op)
        self._forget_users_of(op)


def _adapter(fit: Fit) -> Operation:
    if not fit.reshapes:
        return memref.CastOp.build(operands=[fit.value], result_types=[fit.type])
    layout: Any = layouts.layout_of(fit.type)
    return memref.ReinterpretCastOp(
        fit.value, [], [], [], [0], layout.sizes, layout.strides, fit.type
    )
