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

from collections.abc import Mapping
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from xdsl_kernelgen.analysis.symbols import Symbols
from xdsl_kernelgen.dialects.lmhlo import WhileOp
from xdsl_kernelgen.ir.locations import error_at
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass, apply_pattern
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while.lower import lower
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while.plan import Decision, Lowering, Refusal, plan
from xdsl_kernelgen.transforms.utils.invalid_code import invalid_code_set_aside

__all__ = ["LmhloToTfrtWhilePass", "LowerWhile"]


@dataclass(kw_only=True)
class LowerWhile(RewritePattern):
    """Lowers a loop, with those inside it. One that cannot be lowered stays, with a remark."""

    use_trip_count: bool = True
    report: Report = field(default_factory=lambda: Report("lmhlo-to-tfrt-while"))

    _walk: tuple[PatternRewriter, Symbols] | None = field(default=None, init=False)
    """The rewriter of the current walk, and the names that are taken in it."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: WhileOp, rewriter: PatternRewriter) -> None:
        decisions = self.decide(op, rewriter)
        if isinstance(decision := decisions[op], Refusal):
            self.report.refused(op, f"loop kept: {decision}", decision.blocker)
        elif isinstance(decision, Lowering):
            nest = [decisions[loop] for loop in walk(op) if isinstance(loop, WhileOp)]
            for each in nest:
                if not isinstance(each, Refusal):
                    self.report.applied(each.loop, str(each))
            lower([each for each in nest if isinstance(each, Lowering)], rewriter)

    def decide(self, loop: WhileOp, rewriter: PatternRewriter) -> Mapping[WhileOp, Decision]:
        """Only now, since another pattern may just have changed the loop."""
        if self._walk is None or self._walk[0] is not rewriter:
            self._walk = rewriter, Symbols()
        return plan(loop, self.use_trip_count, self._walk[1])


@dataclass(kw_only=True)
class _LowerAsPlanned(LowerWhile):
    """The pass decides on every loop first, so that it fails before it has changed anything."""

    decisions: Mapping[WhileOp, Decision]

    def decide(self, loop: WhileOp, rewriter: PatternRewriter) -> Mapping[WhileOp, Decision]:
        return self.decisions


@dataclass(frozen=True, kw_only=True)
class LmhloToTfrtWhilePass(ReportingPass):
    """Lower each `lmhlo.while` to `tfrt.while` or `tfrt.repeat.i32`."""

    name = "lmhlo-to-tfrt-while"

    allow_partial: bool = False
    """Keep a loop that cannot be lowered, with a remark, instead of failing."""

    use_trip_count: bool = True
    """Lower a counted loop by its count. Otherwise it runs on its condition too."""

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        with invalid_code_set_aside(module, report) as hidden:
            decisions = plan(module, self.use_trip_count, Symbols())
            reasons = {op: fault.message for op, fault in hidden.items() if isinstance(op, WhileOp)}
            reasons |= {op: str(d) for op, d in decisions.items() if isinstance(d, Refusal)}
            if reasons and not self.allow_partial:
                errors = [
                    error_at(op, f"cannot lower this loop: {why}") for op, why in reasons.items()
                ]
                errors[0].others = errors[1:]
                raise errors[0]
            apply_pattern(_LowerAsPlanned(decisions=decisions, report=report), decisions)
        report.summary["loops_lowered"] = sum(isinstance(d, Lowering) for d in decisions.values())
