"""`plan-memory` lets the temporaries of a function share one allocation, the *arena*.

    %a = memref.alloc() : memref<8xf32>         %arena = memref.alloc() : memref<64xi8>
    %b = memref.alloc() : memref<8xf32>         %a = memref.view %arena[%c0][]
    %c = memref.alloc() : memref<8xf32>    =>   %b = memref.view %arena[%c32][]
    ... %a is read for the last time ...        ...
    ... %c is written for the first ...         %c = memref.view %arena[%c0][]

`plan` decides what happens in one function, in these steps:

1. `temporaries` finds the allocations that may move, and the block that their arena goes in.
2. `live_ranges` splits each into one live range for each value that it stores.
3. `in_place` joins two live ranges where an elementwise op can write over its dying input.
4. `packing` gives each live range an offset. It knows nothing of the IR.
5. `peak` proves, from the bounds in `allocations`, that the arena does not raise the heap's peak.
6. The arenas must also do no worse than freeing each buffer early, by the static sizes in `heap`.

Only then does the IR change: `arena` builds the views, and `shorten` moves the other allocations
closer to their uses. If an arena was given up, the pass starts again on the result. `picture` has
the figures for the plot.
"""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import BufferAnalysis
from xdsl_kernelgen.remarks import Report, size_text
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.plan_memory.arena import Arena
from xdsl_kernelgen.transforms.plan_memory.heap import StaticPeaks
from xdsl_kernelgen.transforms.plan_memory.peak import PeakBounds
from xdsl_kernelgen.transforms.plan_memory.plan import MemoryPlan, plan_function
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
                plans, before, after, lower_bound = _plan_module(module)
                if number == 0:
                    report.summary["peak_bytes_before"] = before
                    report.summary["lower_bound_bytes"] = lower_bound
                report.summary["peak_bytes_after"] = after
                changed = [plan for plan in plans if edits.carry_out(plan)]
                if not changed or not any(plan.gave_up_an_arena for plan in plans):
                    break
        edits.report_the_rest()


def _plan_module(module: ModuleOp) -> tuple[list[MemoryPlan], int, int, int]:
    """The plans, and the peak of the heap before them, after them, and at its lower bound."""
    analysis = BufferAnalysis(module)
    before, after, least = StaticPeaks(analysis), StaticPeaks(analysis), StaticPeaks(analysis)
    plans, bounds = [], PeakBounds(analysis)
    for function in analysis.functions:
        plan = plan_function(analysis.of(function), after.calls_in(function), bounds)
        before.add(function, plan.spans_before())
        after.add(function, plan.spans_after())
        least.add(function, plan.live_spans())
        plans.append(plan)
    return plans, before.highest, after.highest, least.highest


class _Edits:
    """Carries out plans, and gives each allocation of the input one remark."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._arenas: set[Operation] = set()
        """Those of earlier rounds. They are no allocations of the input."""
        self._shortened: set[Operation] = set()
        self._left: dict[Operation, Refusal] = {}

    def carry_out(self, plan: MemoryPlan) -> bool:
        """Returns whether anything has changed."""
        for arena in plan.arenas:
            self._report_arena(arena)
        shortener, has_changed = Shortener(plan.order), bool(plan.arenas)
        for temporary, refusal in plan.left.items():
            if temporary.alloc not in self._arenas:
                self._left.setdefault(temporary.alloc, refusal)
            if temporary in plan.to_shorten and shortener.shorten(temporary):
                self._shortened.add(temporary.alloc)
                has_changed = True
        self._arenas.update(arena.rewrite() for arena in plan.arenas)
        return has_changed

    def _report_arena(self, arena: Arena) -> None:
        count = len(arena.temporaries)
        buffers = "1 buffer" if count == 1 else f"{count} buffers"
        self._report.applied(
            arena.temporaries[0].alloc,
            f"an arena of {size_text(arena.size)} replaces {buffers} of "
            f"{size_text(arena.replaced_bytes)}; at most {size_text(arena.lower_bound)} "
            "are live at once",
        )
        for temporary in arena.temporaries:
            self._left.pop(temporary.alloc, None)
            if temporary.alloc not in self._arenas:
                self._report.summary["buffers_planned"] += 1
        self._report.summary["ops_in_place"] += arena.ops_in_place

    def report_the_rest(self) -> None:
        self._report.summary["buffers_left"] = len(self._left)
        for alloc, refusal in self._left.items():
            if alloc in self._shortened:
                message = f"buffer allocated late and freed early, but not planned: {refusal}"
                self._report.applied(alloc, message)
            else:
                self._report.refused(alloc, f"buffer not planned: {refusal}", refusal.blocker)
