"""Keeps the operands of `affine` ops valid.

Inside a loop, `memref.dim` is an affine symbol only if its buffer is defined directly in the
function's body, or is an allocation whose size is a symbol. Its replacement may be neither.
"""

from functools import cached_property

from xdsl.dialects import memref
from xdsl.ir import Operation, OpResult

from xdsl_kernelgen.analysis.buffers import FunctionBuffers
from xdsl_kernelgen.opdefs.facts import dialect_of
from xdsl_kernelgen.transforms.copy_cleanup.temporary import TemporaryUses
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class AffineSymbols:
    """Knows which `memref.dim` ops of a function must stay affine symbols."""

    def __init__(self, buffers: FunctionBuffers) -> None:
        self._function, self._ops, self._views = buffers.function, buffers.order.ops, buffers.views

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

    def require_kept(self, uses: TemporaryUses, anchor: Operation, side: str) -> None:
        """The temporary's replacement is defined above `anchor`, in its block or further out."""
        if anchor.parent_op() is self._function:
            return
        for user in uses.users:
            if not isinstance(user, memref.DimOp):
                continue
            if self._views.without_casts(user.source) is uses.buffer and user in self._needed:
                reason = f"{{op}} at {{at}} is an affine symbol, and might not be one of its {side}"
                raise Refusal(reason, user)
