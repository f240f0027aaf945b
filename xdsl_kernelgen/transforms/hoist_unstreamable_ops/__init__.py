"""Orders each block so that its streamable ops form as few streams as possible.

A *stream* is an unbroken run of streamable ops. Here two streams become one:

    %a = flow.dispatch @first(%x)              %half = arith.divui %n, %c2
    %half = arith.divui %n, %c2         =>     %a = flow.dispatch @first(%x)
    %b = flow.dispatch @second(%a, %half)      %b = flow.dispatch @second(%a, %half)
"""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block

from xdsl_kernelgen.ir.edits import move_to_front
from xdsl_kernelgen.ir.walk import child_blocks, walk
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.hoist_unstreamable_ops import explain, graph
from xdsl_kernelgen.transforms.hoist_unstreamable_ops.schedule import schedule
from xdsl_kernelgen.transforms.utils.invalid_code import invalid_code_set_aside
from xdsl_kernelgen.transforms.utils.refusal import Refusal


@dataclass(frozen=True, kw_only=True)
class HoistUnstreamableOpsPass(ReportingPass):
    """Move ops that cannot be streamed out of the way of those that can."""

    name = "iree-flow-hoist-unstreamable-ops"

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        before = after = 0
        with invalid_code_set_aside(module, report):
            dependencies = graph.Dependencies(module)
            for block in [block for op in walk(module) for block in child_blocks(op)]:
                if streams := graph.count_streams(block):
                    _reorder(block, dependencies, report)
                    before += streams
                    after += graph.count_streams(block)
        report.summary.update(streams_before=before, streams_after=after)


def _reorder(block: Block, dependencies: graph.Dependencies, report: Report) -> None:
    nodes = []
    for op in graph.movable_ops(block):
        try:
            nodes.append(dependencies.add(op))
        except Refusal as refusal:
            report.refused(op, f"block kept: {refusal}", refusal.blocker)
            return
    phases = schedule(nodes)
    explain.report_moves(phases, report)
    ordered = sorted(nodes, key=lambda node: phases[node])
    if ordered != nodes:
        move_to_front(block, [node.op for node in ordered])
