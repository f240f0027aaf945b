"""`tfl-split-layers` runs the layers that make the peak of a model's memory in strips of rows.

    %wide = tfl.conv_2d(%x)              %x0 = tfl.slice(%x)    // the upper rows
    %y = tfl.conv_2d(%wide)       =>     %y0 = tfl.conv_2d(tfl.conv_2d(%x0))
                                         %x1 = tfl.slice(%x)    // the lower rows
                                         %y1 = tfl.conv_2d(tfl.conv_2d(%x1))
                                         %y = tfl.concatenation(%y0, %y1)

So `%wide` is never live as a whole. `layers` says which rows an op needs, and `strips` what it
costs to split some consecutive layers. `search` chooses which to split, `plan` measures the best
choices, and `rewrite` changes the IR. `explain` writes the remarks.
"""

import math
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.diagnostics import KernelgenError, Position
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.split_layers import explain
from xdsl_kernelgen.transforms.split_layers.plan import SplitPlanner
from xdsl_kernelgen.transforms.split_layers.rewrite import StripBuilder
from xdsl_kernelgen.transforms.utils.invalid_code import invalid_code_set_aside
from xdsl_kernelgen.transforms.utils.micro_arena import MicroArena, is_tflite
from xdsl_kernelgen.transforms.utils.refusal import Refusal

__all__ = ["SplitLayersPass"]


@dataclass(frozen=True, kw_only=True)
class SplitLayersPass(ReportingPass):
    """Run the largest layers of a `.tflite` model in strips, for a smaller tflite-micro arena."""

    name = "tfl-split-layers"

    max_extra_work: int | float = 0.1
    """The most multiply-adds that it may add, as a fraction of those of the convolutions."""

    budget: int | None = None
    """The bytes that the arena may take. The pass then does the least that fits, or fails."""

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        if isinstance(self.max_extra_work, bool) or not 0 <= self.max_extra_work < math.inf:
            raise KernelgenError(f"{self.name}: max-extra-work must be a number, and not negative")
        if isinstance(self.budget, bool) or (self.budget is not None and self.budget < 1):
            raise KernelgenError(f"{self.name}: budget must be a positive number of bytes")
        with invalid_code_set_aside(module, report) as invalid:
            is_model = not invalid and is_tflite(module)
        try:
            if is_model:
                self._split(module, report)
            elif self.budget is not None:
                raise Refusal("it is not a valid model")
        except Refusal as refusal:
            if self.budget is not None:
                raise self._over_budget(module, str(refusal)) from None
            report.refused(module, f"nothing split: {refusal}", refusal.blocker)

    def _split(self, module: ModuleOp, report: Report) -> None:
        before = MicroArena(module)
        if self.budget is not None and (custom := before.model.unknown_kernel) is not None:
            raise Refusal(f"the memory that the custom operator '{custom}' needs is not known")
        planner = SplitPlanner(module, before, self.max_extra_work)
        found = planner.smallest() if self.budget is None else planner.within(self.budget)
        if self.budget is not None and found.arena > self.budget:
            raise self._over_budget(module, explain.nearest(planner, found))
        explain.add_remarks(report, planner, found.choice, is_done=self.budget is not None)
        arena, after, limit = before, before.current, self.budget
        if found is not planner.unsplit:
            StripBuilder().carry_out(found.choice)
            arena = MicroArena(module)
            after, limit = arena.unplanned, limit or before.current.arena - 1
        if limit is not None:
            # The gain, or the budget, must hold even if `tfl-plan-arena` does not follow.
            if after.arena > limit:
                after = arena.best
            arena.adopt(after)
        explain.add_summary(report, planner, found, before.current, after)
        report.notes += arena.notes()

    def _over_budget(self, module: ModuleOp, cause: str) -> KernelgenError:
        message = f"cannot fit the arena into {self.budget} bytes: {cause}"
        return KernelgenError(message, Position(position_of(module).file, 0, 0))
