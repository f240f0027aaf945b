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

from dataclasses import dataclass, field
from typing import cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from xdsl_kernelgen.dialects.lmhlo import WhileOp
from xdsl_kernelgen.ir.locations import error_at
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass, apply_pattern
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while.lower import lower
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while.plan import Decision, Lowering, Refusal, plan

__all__ = ["LmhloToTfrtWhilePass", "LowerWhile"]


@dataclass(kw_only=True)
class LowerWhile(RewritePattern):
    """Lowers a loop, with those inside it. One that cannot be lowered stays, with a remark."""

    use_trip_count: bool = True
    report: Report = field(default_factory=lambda: Report("lmhlo-to-tfrt-while"))

    _decisions: dict[WhileOp, Decision] = field(default_factory=dict, init=False)

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: WhileOp, rewriter: PatternRewriter) -> None:
        decision = self.decide(op)
        if isinstance(decision, Refusal):
            self.report.refused(op, f"loop kept: {decision}", decision.blocker)
        elif isinstance(decision, Lowering):
            nest = [self.decide(loop) for loop in walk(op) if isinstance(loop, WhileOp)]
            for each in nest:
                if not isinstance(each, Refusal):
                    self.report.applied(each.loop, str(each))
            lower([each for each in nest if isinstance(each, Lowering)], rewriter)

    def decide(self, loop: WhileOp) -> Decision:
        """The whole module is planned at once, so that its functions are named in source order."""
        if loop not in self._decisions:
            self._decisions = plan(cast(Operation, loop.get_toplevel_object()), self.use_trip_count)
        return self._decisions[loop]


@dataclass(frozen=True, kw_only=True)
class LmhloToTfrtWhilePass(ReportingPass):
    """Lower each `lmhlo.while` to `tfrt.while` or `tfrt.repeat.i32`."""

    name = "lmhlo-to-tfrt-while"

    allow_partial: bool = False
    """Keep a loop that cannot be lowered, with a remark, instead of failing."""

    use_trip_count: bool = True
    """Lower a counted loop by its count. Otherwise it runs on its condition too."""

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        pattern = LowerWhile(use_trip_count=self.use_trip_count, report=report)
        loops = [op for op in walk(module) if isinstance(op, WhileOp)]
        decisions = [*map(pattern.decide, loops)]
        refusals = [each for each in decisions if isinstance(each, Refusal)]
        if refusals and not self.allow_partial:
            first, *others = (error_at(r.loop, f"cannot lower this loop: {r}") for r in refusals)
            first.others = others
            raise first
        apply_pattern(pattern, loops)
        report.summary["loops_lowered"] = sum(isinstance(each, Lowering) for each in decisions)
