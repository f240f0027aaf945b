"""Lowers XLA's loops on buffers to the control flow of TensorFlow Runtime.

    "lmhlo.while"(%p) ({ COND }, { BODY })

becomes two functions of the predicate and of all that the regions capture:

    func.func @while_cond(%p, %captures) -> i1 { COND; return memref.load %p[] }
    func.func @while_body(%p, %captures) { BODY; return %p, %captures, tfrt.call @while_cond }

    %first = tfrt.call @while_cond(%p, %captures)
    tfrt.while %first @while_body(%p, %captures)

A loop with a `trip_count` becomes `tfrt.repeat.i32 %count, %captures { BODY }`.
"""

from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint

from xdsl_kernelgen.analysis.symbols import Symbols
from xdsl_kernelgen.dialects.lmhlo import WhileOp
from xdsl_kernelgen.ir.locations import error_at
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while.lower import lower
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while.plan import Lowering, plan_loops
from xdsl_kernelgen.transforms.utils.invalid_code import invalid_code_set_aside
from xdsl_kernelgen.transforms.utils.refusal import Refusal


@dataclass(kw_only=True)
class LowerWhile(RewritePattern):
    """Lowers a loop, with those inside it. One that cannot be lowered stays, with a remark."""

    use_trip_count: bool = True
    report: Report = field(default_factory=lambda: Report("lmhlo-to-tfrt-while"))

    _rewriter: PatternRewriter | None = field(default=None, init=False)
    _symbols: Symbols = field(default_factory=Symbols, init=False)
    """The names that are taken. To collect them for each loop would take quadratic time."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: WhileOp, rewriter: PatternRewriter) -> None:
        if rewriter is not self._rewriter:  # A new walk has begun, and names may have been added.
            self._rewriter, self._symbols = rewriter, Symbols()
        decisions = plan_loops(op, self.use_trip_count)
        decision = decisions[op]
        if isinstance(decision, Refusal):
            self.report.refused(op, f"loop kept: {decision}", decision.blocker)
        else:
            lower(decisions, self._symbols, rewriter, self.report)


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
            decisions = plan_loops(module, self.use_trip_count)
            refusals = {op: each for op, each in decisions.items() if isinstance(each, Refusal)}
            if not self.allow_partial:
                invalid = [op for op in hidden if isinstance(op, WhileOp)]
                _fail_for({op: Refusal(hidden[op].message) for op in invalid} | refusals)
            for loop, refusal in refusals.items():
                report.refused(loop, f"loop kept: {refusal}", refusal.blocker)
            rewriter = PatternRewriter(InsertPoint.at_end(module.body.block))
            lower(decisions, Symbols(), rewriter, report)
        report.summary["loops_lowered"] = sum(isinstance(d, Lowering) for d in decisions.values())


def _fail_for(refusals: dict[WhileOp, Refusal]) -> None:
    errors = [error_at(op, f"cannot lower this loop: {why}") for op, why in refusals.items()]
    if errors:
        errors[0].others = errors[1:]
        raise errors[0]
