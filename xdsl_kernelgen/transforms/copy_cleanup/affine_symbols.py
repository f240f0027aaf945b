"""Keeps the operands of `affine` ops valid.

Inside a loop, `memref.dim` is an affine symbol only if its buffer is defined directly in the
function's body, or is an allocation whose size is a symbol. A stand-in may be neither.
"""

from __future__ import annotations

from functools import cached_property

from xdsl.dialects import memref
from xdsl.ir import Operation, OpResult

from xdsl_kernelgen.analysis.buffers.roots import Buffers
from xdsl_kernelgen.analysis.buffers.views import Views
from xdsl_kernelgen.opdefs.facts import dialect_of
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporary
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class AffineSymbols:
    def __init__(self, buffers: Buffers, views: Views) -> None:
        self._function, self._ops, self._views = buffers.function, buffers.order.ops, views

    @cached_property
    def _needed(self) -> set[Operation]:
        """The nested ops from whose results an `affine` op gets an index."""
        needed: set[Operation] = set()
        pending = [op for op in self._ops if dialect_of(op) == "affine"]
        while pending:
            for value in pending.pop().operands:
                op = value.op if isinstance(value, OpResult) else None
                if op is not None and op not in needed and op.parent_op() is not self._function:
                    needed.add(op)
                    pending.append(op)
        return needed

    def require_kept(self, temporary: Temporary, anchor: Operation, side: str) -> None:
        """The stand-in for `temporary` is defined above `anchor`, in its block or further out."""
        if anchor.parent_op() is self._function:
            return
        for user in temporary.users:
            if not isinstance(user, memref.DimOp):
                continue
            if self._views.without_casts(user.source) is temporary.value and user in self._needed:
                reason = f"{{op}} at {{at}} is an affine symbol, and might not be one of its {side}"
                raise Refusal(reason, user)
