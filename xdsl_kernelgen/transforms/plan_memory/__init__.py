"""`plan-memory` lets the temporaries of a function share one allocation, the arena.

    %a = memref.alloc() : memref<8xf32>         %arena = memref.alloc() : memref<64xi8>
    %b = memref.alloc() : memref<8xf32>         %a = memref.view %arena[%c0][]
    %c = memref.alloc() : memref<8xf32>    =>   %b = memref.view %arena[%c32][]
    ... %a is read for the last time ...        ...
    ... %c is written for the first ...         %c = memref.view %arena[%c0][]

`temporaries` finds the buffers that may move, `pieces` cuts each into the contents that it holds,
`in_place` and `packing` give those their offsets, and `arena` rewrites. `shorten` does what it can
for the other buffers. `peak` proves from the `allocations` that an arena does no harm, and `heap`
has the figures of the summary.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers.overlap import overlaps
from xdsl_kernelgen.analysis.buffers.summaries import CallGraph, Functions
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.analysis.buffers.views import Views
from xdsl_kernelgen.remarks import Report, size_text
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.plan_memory.heap import Heap
from xdsl_kernelgen.transforms.plan_memory.peak import PeakBounds
from xdsl_kernelgen.transforms.plan_memory.plan import Plan, plan_function
from xdsl_kernelgen.transforms.plan_memory.shorten import Shortener
from xdsl_kernelgen.transforms.utils.invalid_code import invalid_code_set_aside
from xdsl_kernelgen.transforms.utils.refusal import Refusal

__all__ = ["PlanMemoryPass"]

_TOTALS = """buffers_planned buffers_left ops_in_place peak_bytes_before peak_bytes_after
    lower_bound_bytes"""
_MAX_ROUNDS = 4
"""An arena that would raise the peak may no longer do so once other buffers have moved."""


@dataclass(frozen=True, kw_only=True)
class PlanMemoryPass(ReportingPass):
    """Let the temporary buffers of each function share one allocation."""

    name = "plan-memory"

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        report.summary.update(dict.fromkeys(_TOTALS.split(), 0))
        edits = _Edits(report)
        with invalid_code_set_aside(module, report):
            for number in range(_MAX_ROUNDS):
                plans, before, after, least = _plan_module(module)
                if number == 0:
                    report.summary["peak_bytes_before"] = before.peak
                    report.summary["lower_bound_bytes"] = least.peak
                report.summary["peak_bytes_after"] = after.peak
                changed = [plan for plan in plans if edits.carry_out(plan)]
                if not changed or not any(plan.is_held_by_the_peak for plan in plans):
                    break
        edits.report_the_rest()


def _plan_module(module: ModuleOp) -> tuple[list[Plan], Heap, Heap, Heap]:
    """The plans, and the heap before them, after them, and at its lower bound."""
    graph = CallGraph(module)
    functions = Functions(graph).buffers
    before, after, least = Heap(graph), Heap(graph), Heap(graph)
    plans, bounds = [], PeakBounds(graph, functions)
    views = Views(strides_are_trusted=False)
    for function, overlap in overlaps(graph, functions, {}, views).items():
        plans.append(plan := plan_function(Timeline(overlap), after, bounds))
        before.enter(functions[function], plan.spans_before)
        after.enter(functions[function], plan.spans_after)
        least.enter(functions[function], plan.live_spans)
    return plans, before, after, least


class _Edits:
    """Carries out plans, and gives each allocation of the input one remark."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._arenas: set[Operation] = set()
        self._shortened: set[Operation] = set()
        self._left: dict[Operation, Refusal] = {}

    def carry_out(self, plan: Plan) -> bool:
        """Returns whether anything has changed."""
        for arena in plan.arenas:
            count, live = len(arena.temporaries), size_text(arena.lower_bound)
            self._report.applied(
                arena.temporaries[0].alloc,
                f"an arena of {size_text(arena.size)} replaces {count} buffer{'s' * (count > 1)} of"
                f" {size_text(arena.replaced)}; at most {live} are live at once",
            )
            for temporary in arena.temporaries:
                self._left.pop(temporary.alloc, None)
                self._report.summary["buffers_planned"] += temporary.alloc not in self._arenas
            self._report.summary["ops_in_place"] += arena.ops_in_place
        shortener, has_changed = Shortener(plan.order), bool(plan.arenas)
        for temporary, refusal in plan.left.items():
            if temporary.alloc not in self._arenas:
                self._left.setdefault(temporary.alloc, refusal)
            if temporary in plan.to_shorten and shortener.shorten(temporary):
                self._shortened.add(temporary.alloc)
                has_changed = True
        self._arenas.update(arena.rewrite() for arena in plan.arenas)
        return has_changed

    def report_the_rest(self) -> None:
        self._report.summary["buffers_left"] = len(self._left)
        for alloc, refusal in self._left.items():
            if alloc in self._shortened:
                message = f"buffer allocated late and freed early, but not planned: {refusal}"
                self._report.applied(alloc, message)
            else:
                self._report.refused(alloc, f"buffer not planned: {refusal}", refusal.blocker)
