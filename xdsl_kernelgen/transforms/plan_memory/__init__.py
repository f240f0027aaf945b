"""`plan-memory` lets the temporaries of a function share one allocation, the arena.

    %a = memref.alloc() : memref<8xf32>         %arena = memref.alloc() : memref<64xi8>
    %b = memref.alloc() : memref<8xf32>         %a = memref.view %arena[%c0][]
    %c = memref.alloc() : memref<8xf32>    =>   %b = memref.view %arena[%c32][]
    ... %a is read for the last time ...        ...
    ... %c is written for the first ...         %c = memref.view %arena[%c0][]

`temporaries` finds the buffers that may move, `pieces` cuts each into the contents that it holds,
`in_place` and `packing` give those their offsets, and `arena` rewrites. `shorten` does what it can
for the other buffers, and `heap` says what the heap holds over time.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.analysis.buffers.overlap import overlaps
from xdsl_kernelgen.analysis.buffers.summaries import CallGraph, Functions
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.analysis.buffers.views import Views
from xdsl_kernelgen.remarks import Report, size_text
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.plan_memory.heap import Heap
from xdsl_kernelgen.transforms.plan_memory.plan import Plan, plan_function
from xdsl_kernelgen.transforms.plan_memory.shorten import Shortener

__all__ = ["PlanMemoryPass"]

_TOTALS = "buffers_planned buffers_left ops_in_place"


@dataclass(frozen=True, kw_only=True)
class PlanMemoryPass(ReportingPass):
    """Let the temporary buffers of each function share one allocation."""

    name = "plan-memory"

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        graph = CallGraph(module)
        functions = Functions(graph).buffers
        before, after, least = Heap(graph), Heap(graph), Heap(graph)
        plans = []
        views = Views(strides_are_trusted=False)
        for function, overlap in overlaps(graph, functions, {}, views).items():
            plans.append(plan := plan_function(Timeline(overlap), after))
            before.enter(functions[function], plan.spans_before)
            after.enter(functions[function], plan.spans_after)
            least.enter(functions[function], plan.live_spans)

        report.summary.update(dict.fromkeys(_TOTALS.split(), 0))
        for plan in plans:
            _carry_out(plan, report)
        report.summary["peak_bytes_before"] = before.peak
        report.summary["peak_bytes_after"] = after.peak
        report.summary["lower_bound_bytes"] = least.peak


def _carry_out(plan: Plan, report: Report) -> None:
    for arena in plan.arenas:
        count, live = len(arena.temporaries), size_text(arena.lower_bound)
        report.applied(
            arena.temporaries[0].alloc,
            f"an arena of {size_text(arena.size)} replaces {count} buffer{'s' * (count > 1)} of"
            f" {size_text(arena.replaced)}; at most {live} are live at once",
        )
        report.summary["buffers_planned"] += count
        report.summary["ops_in_place"] += arena.ops_in_place
    shortener = Shortener(plan.order)
    for temporary, refusal in plan.left.items():
        report.summary["buffers_left"] += 1
        if temporary in plan.to_shorten and shortener.shorten(temporary):
            message = f"buffer allocated late and freed early, but not planned: {refusal}"
            report.applied(temporary.alloc, message)
        else:
            report.refused(temporary.alloc, f"buffer not planned: {refusal}", refusal.blocker)
    for arena in plan.arenas:
        arena.rewrite()
