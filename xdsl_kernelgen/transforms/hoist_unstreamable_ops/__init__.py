"""Orders each block so that its streamable ops form as few unbroken runs as possible.

%a = flow.dispatch @first(%x)              %half = arith.divui %n, %c2
%half = arith.divui %n, %c2         =>     %a = flow.dispatch @first(%x)
%b = flow.dispatch @second(%a, %half)      %b = flow.dispatch @second(%a, %half)
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.ir.edits import move_to_front
from xdsl_kernelgen.ir.walk import child_blocks, walk
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.hoist_unstreamable_ops import explain
from xdsl_kernelgen.transforms.hoist_unstreamable_ops.graph import (
    Dependencies,
    Unordered,
    count_streams,
)
from xdsl_kernelgen.transforms.hoist_unstreamable_ops.schedule import schedule
from xdsl_kernelgen.transforms.utils.invalid_code import invalid_code_set_aside

__all__ = ["HoistUnstreamableOpsPass"]


@dataclass(frozen=True, kw_only=True)
class HoistUnstreamableOpsPass(ReportingPass):
    """Move ops that cannot be streamed out of the way of those that can."""

    name = "iree-flow-hoist-unstreamable-ops"

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        with invalid_code_set_aside(module, report):
            _hoist(module, report)


def _hoist(module: ModuleOp, report: Report) -> None:
    dependencies = Dependencies()
    before = after = 0
    for block in [block for op in walk(module) for block in child_blocks(op)]:
        if not (streams := count_streams(block)):
            continue
        nodes = dependencies.of(block)
        if isinstance(nodes, Unordered):
            explain.unordered(nodes, report)
        else:
            phases = schedule(nodes)
            explain.moves(nodes, phases, report)
            order = sorted(range(len(nodes)), key=phases.__getitem__)
            if order != sorted(order):
                move_to_front(block, [nodes[i].op for i in order])
        before += streams
        after += count_streams(block)
    report.summary.update(streams_before=before, streams_after=after)
