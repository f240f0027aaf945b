"""`tfl-plan-arena` gives tflite-micro an offset for each activation of a model.

The runtime's own planner places the largest tensor first, which can leave gaps. This pass uses the
packer of `plan-memory`, and keeps its result only if the runtime then needs fewer bytes. No two
tensors that one op touches overlap, except where `MicroKernel.works_in_place` allows it.
"""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.remarks import Report, size_text
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.utils import packing
from xdsl_kernelgen.transforms.utils.invalid_code import invalid_code_set_aside
from xdsl_kernelgen.transforms.utils.micro_arena import MicroArena, is_tflite
from xdsl_kernelgen.transforms.utils.refusal import Refusal

__all__ = ["PlanArenaPass"]


@dataclass(frozen=True, kw_only=True)
class PlanArenaPass(ReportingPass):
    """Plan the activations of a `.tflite` model for tflite-micro's arena."""

    name = "tfl-plan-arena"

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        with invalid_code_set_aside(module, report) as invalid:
            if invalid or not is_tflite(module):
                return
        try:
            arena = MicroArena(module)
        except Refusal as refusal:
            report.refused(module, f"no plan: {refusal}", refusal.blocker)
            return
        old, new, bound = arena.current, arena.best, packing.peak(arena.tight_spans)
        if arena.has_wrong_plan:
            report.applied(module, "the old plan is dropped: it does not fit the live ranges")
        if (custom := arena.model.unknown_kernel) is not None:
            cause = f"the scratch buffers of '{custom}' are not known, so it might need more"
            report.refused(module, f"no new plan: {cause}")
        elif new is old:
            whose = "the plan that it has" if old.plan else "the runtime's own"
            quality = "the best possible" if old.head == bound else "as good as any that was found"
            report.refused(module, f"no new plan: {whose} is {quality}")
        else:
            done = "planned" if new.plan else "the old plan is dropped, for the runtime's own"
            sizes = f"{size_text(new.head)} instead of {size_text(old.head)}"
            report.applied(module, f"{done}: the activations take {sizes}")
        arena.adopt(new)
        report.notes += arena.notes()
        report.summary.update(
            activation_bytes_before=old.head,
            activation_bytes_after=new.head,
            bytes_live_at_once=bound,
            arena_bytes=new.arena,
        )
