"""`plan-memory` lets the temporaries of a program share one allocation, the *arena*.

    %a = memref.alloc() : memref<8xf32>         %arena = memref.alloc() : memref<64xi8>
    %b = memref.alloc() : memref<8xf32>         %a = memref.view %arena[%c0][]
    %c = memref.alloc() : memref<8xf32>    =>   %b = memref.view %arena[%c32][]
    ... %a is read for the last time ...        ...
    ... %c is written for the first ...         %c = memref.view %arena[%c0][]

`sink_fills` first moves each fill down to its use. `program` then goes through the functions,
callees first, and `plan` decides what happens in one:

1. `temporaries` finds the allocations that may move. It asks `sizing` how large each is, `frees`
   what frees it, and `passed_on` how loops and branches pass it on.
2. `grouping` puts them into arenas, each in one of the `scopes`. `slices` helps with parallel
   loops, and `reuse` with `arena=none`. `shared_frees` finds those that can only move together.
3. `arena` gives each of their `live_ranges` an offset. `in_place` finds those that share one,
   `layout` deals with dynamic sizes, and `utils.packing` with constant ones.
4. `peak` proves, from the bounds in `allocations` and `sure_bytes`, that the arenas do not raise
   the peak of the `heap`. They must also do no worse than freeing each buffer early, by the
   estimates in `figures`.

Only then does the IR change: `homes` gets the bytes, `rewrite` builds the views with the help of
`index_ops`, `parity` and `carried_offsets`, and `shorten` moves the other allocations closer to
their uses. If some are left, the pass starts again on the result. `explain` and `arena_remark`
write the remarks, and `picture` has what the plot shows.
"""

from dataclasses import dataclass
from typing import Literal

from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.analysis.buffers import BufferAnalysis
from xdsl_kernelgen.analysis.symbols import Symbols
from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.plan_memory.arena import Home
from xdsl_kernelgen.transforms.plan_memory.explain import Explainer
from xdsl_kernelgen.transforms.plan_memory.plan import MemoryPlan
from xdsl_kernelgen.transforms.plan_memory.program import Planner
from xdsl_kernelgen.transforms.plan_memory.rewrite import ArenaRewriter
from xdsl_kernelgen.transforms.plan_memory.shorten import Shortener
from xdsl_kernelgen.transforms.plan_memory.sink_fills import sink_fills
from xdsl_kernelgen.transforms.plan_memory.unread import delete_unread_buffers
from xdsl_kernelgen.transforms.utils.invalid_code import invalid_code_set_aside

__all__ = ["PlanMemoryPass"]

_HOMES = {
    "heap": Home.HEAP,
    "global": Home.GLOBAL,
    "argument": Home.ARGUMENT,
    "none": Home.TYPED_BUFFER,
}
_MAX_ROUNDS = 4
"""An arena that would raise the peak may no longer do so once other buffers have moved."""


@dataclass(frozen=True, kw_only=True)
class PlanMemoryPass(ReportingPass):
    """Let the temporary buffers of a program share one allocation."""

    name = "plan-memory"

    arena: Literal["heap", "global", "argument", "none"] = "heap"
    """Where the arena of an entry function is. With `none`, buffers of one type are reused."""

    sizes: tuple[int, ...] = ()
    """For the figures in the remarks: the k-th `?` of each argument takes the k-th of these."""

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        if any(isinstance(size, bool) or size < 0 for size in self.sizes):
            raise KernelgenError("plan-memory: sizes must be whole numbers, and not negative")
        home = _HOMES[self.arena]
        explainer = Explainer(report, home, self.sizes)
        with invalid_code_set_aside(module, report):
            delete_unread_buffers(module, report)
            analysis = BufferAnalysis(module)
            if [f for f in analysis.functions if sink_fills(analysis.of(f), report)]:
                analysis.recompute()
            for _ in range(_MAX_ROUNDS):
                planner = Planner(analysis, home)
                plan, symbols = planner.plan(), analysis.call_graph.symbols
                explainer.add_peaks(plan)
                for each in plan.functions:
                    explainer.add_function(each, planner.obstacle(each.memory.function))
                changed = [each for each in plan.functions if _carry_out(each, explainer, symbols)]
                if not changed or not plan.may_gain_more:
                    break
                analysis = BufferAnalysis(module)
        explainer.finish()


def _carry_out(plan: MemoryPlan, explainer: Explainer, symbols: Symbols) -> bool:
    """Returns whether anything has changed."""
    shortener = Shortener(plan.memory.order)
    movable = [each for each in plan.temporaries_left if each in plan.to_shorten]
    moved = [each.alloc for each in movable if shortener.shorten(each)]
    explainer.shortened.update(moved)
    buffers = ArenaRewriter(symbols).rewrite(plan.arenas)
    explainer.new_allocations.update(buffer.owner for buffer in buffers)
    return bool(moved or buffers)
