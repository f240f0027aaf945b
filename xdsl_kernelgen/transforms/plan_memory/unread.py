"""Deletes the buffers of a dynamic size that are only stored to.

MLIR's `-canonicalize` would do so later, so such a buffer is not sure to be part of the input's
peak. An arena that had room for it could raise the peak.
"""

from xdsl.dialects import memref
from xdsl.ir import Operation, Use
from xdsl.rewriter import Rewriter

from xdsl_kernelgen.analysis.buffers.ops import may_be_shared
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.remarks import Report

IDLE_USES = {"affine.store": 1, "memref.store": 1, "memref.dealloc": 0}
"""The ops that do not keep a buffer alive, each with the position of that operand."""


def delete_unread_buffers(module: Operation, report: Report) -> None:
    for alloc in [op for op in walk(module) if isinstance(op, memref.AllocOp) and op.operands]:
        uses = [*alloc.memref.uses]
        if all(map(_is_idle, uses)) and not may_be_shared(alloc.memref):
            report.applied(alloc, "buffer deleted, since nothing reads it")
            for op in [*(use.operation for use in uses), alloc]:
                Rewriter.erase_op(op)


def _is_idle(use: Use) -> bool:
    return IDLE_USES.get(use.operation.name) == use.index
