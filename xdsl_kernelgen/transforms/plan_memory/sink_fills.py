"""Moves the fill of a temporary down to the next op that touches that buffer.

    linalg.fill outs(%zero)                     ... many layers ...
    ... many layers ...                 =>      linalg.fill outs(%zero)
    linalg.matmul outs(%zero)                   linalg.matmul outs(%zero)

A bufferizer fills a zero that all layers share once, at the top, and the last of them takes it in
place. Once `copy-cleanup` has given the others fills of their own, it would be live for nothing.
"""

from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.analysis.buffers import FunctionBuffers
from xdsl_kernelgen.analysis.buffers.nests import all_fills, first_uses_of_fills
from xdsl_kernelgen.ir.locations import name_of, position_of
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.plan_memory.shorten import Work


def sink_fills(buffers: FunctionBuffers, report: Report) -> bool:
    """Returns whether any has moved. The analysis is then out of date."""
    first_uses = first_uses_of_fills(buffers)
    if not first_uses:
        return False
    # Other fills do not count, also once they are in an arena, so that two never swap places.
    work = Work(buffers.order, ignoring=all_fills(buffers))
    early = {fill: use for fill, use in first_uses.items() if work.is_between(fill, use)}
    for fill in sorted(early, key=buffers.order.start_of):
        _move(fill, early[fill], report)
    return bool(early)


def _move(fill: Operation, use: Operation, report: Report) -> None:
    where = f"'{name_of(use)}' at {position_of(use).short}"
    report.applied(fill, f"fill moved down to {where}, which is the first to use it")
    fill.detach()
    Rewriter.insert_op(fill, InsertPoint.before(use))
