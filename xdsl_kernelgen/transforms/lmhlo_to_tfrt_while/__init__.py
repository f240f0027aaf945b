"""Lowers XLA's loops on buffers to the control flow of TensorFlow Runtime.

    "lmhlo.while"(%p) ({ COND }, { BODY })

becomes two functions of the predicate and of all that the regions capture:

    func.func @while_cond(%p, %captures) -> i1 { COND; return memref.load %p[] }
    func.func @while_body(%p, %captures) { BODY; return %p, %captures, tfrt.call @while_cond }

    %first = tfrt.call @while_cond(%p, %captures)
    tfrt.while %first @while_body(%p, %captures)

A loop with a `trip_count` becomes `tfrt.repeat.i32 %count, %captures { BODY }`.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.diagnostics import error_at, position_of
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while.lower import lower
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while.plan import Refusal, plan

__all__ = ["LmhloToTfrtWhilePass"]


def _explain(refusal: Refusal) -> str:
    where = f" at {position_of(refusal.blocker).short}" if refusal.blocker else ""
    return refusal.reason + where


@dataclass(frozen=True, kw_only=True)
class LmhloToTfrtWhilePass(ReportingPass):
    """Lower each `lmhlo.while` to `tfrt.while` or `tfrt.repeat.i32`."""

    name = "lmhlo-to-tfrt-while"

    allow_partial: bool = False
    """Keep a loop that cannot be lowered, with a remark, instead of failing."""

    use_trip_count: bool = True
    """With `false`, a counted loop runs on its condition too, and no `tfrt.repeat.i32` is made."""

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        found = plan(module, self.use_trip_count)
        if found.refusals and not self.allow_partial:
            first, *others = (
                error_at(refusal.loop, f"cannot lower this loop: {_explain(refusal)}")
                for refusal in found.refusals
            )
            first.others = others
            raise first
        for refusal in found.refusals:
            report.refused(refusal.loop, f"loop kept: {_explain(refusal)}", refusal.blocker)
        for loop, counted in found.dropped:
            where = position_of(counted).short
            report.applied(loop, f"loop removed: the condition of the loop at {where} never runs")
        for lowering in found.lowerings:
            report.applied(lowering.loop, f"loop lowered to {lowering}")
        lower(found.lowerings)
        report.summary["loops_lowered"] = len(found.lowerings)
