"""Drops the values that a loop carries and nothing needs.

    %r:3 = "tfl.while"(%i, %x, %sum) ({              %r:2 = "tfl.while"(%i, %x) ({
      ... call @cond(%i, %x, %sum) ...                 ... call @cond(%i, %x) ...
    }, {                                      =>     }, {
      ... call @body(%i, %x, %sum) ...                 ... call @body(%i, %x) ...
    })                                               })
    return %r#1                                      return %r#1

`@body` loses its third argument and result, and the ops that computed them. Any op with the trait
`Loop` is treated alike.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from xdsl_kernelgen.dialects import tfl
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.opdefs.facts import trait_of
from xdsl_kernelgen.opdefs.traits.regions import Loop
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.reduce_while.edit import apply_plan, erase
from xdsl_kernelgen.transforms.reduce_while.explain import Ledger
from xdsl_kernelgen.transforms.reduce_while.liveness.calls import CallGraph
from xdsl_kernelgen.transforms.reduce_while.liveness.scope import Scope
from xdsl_kernelgen.transforms.reduce_while.liveness.solver import Liveness
from xdsl_kernelgen.transforms.reduce_while.plan import plan_edits
from xdsl_kernelgen.transforms.reduce_while.versions import choose_versions
from xdsl_kernelgen.transforms.utils.invalid_code import invalid_code_set_aside

_MAX_ROUNDS = 8
_TOTALS = "loop_values_dropped loops_removed ops_removed functions_removed functions_cloned"


@dataclass(frozen=True)
class ReduceAnyWhilePass(ReportingPass):
    """Drop the values of any loop that nothing needs, and the code that computes them."""

    name = "reduce-while"

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        _reduce(module, Scope(), report)


@dataclass(frozen=True)
class ReduceWhilePass(ReportingPass):
    """Drop the loop values of `tfl.while` that nothing needs, and the code that computes them."""

    name = "tfl-reduce-while"

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        _reduce(module, Scope(only_tfl=True), report)
        others: dict[str, list[Operation]] = {}
        for op in walk(module):
            if op.regions and trait_of(op, Loop) and not isinstance(op, tfl.WhileOp):
                others.setdefault(op.name, []).append(op)
        for name, (first, *rest) in others.items():
            which = f"'{name}' and {len(rest)} more like it" if rest else f"'{name}'"
            report.refused(first, f"passed over {which}, which the pass 'reduce-while' would take")


def _reduce(module: ModuleOp, scope: Scope, report: Report) -> None:
    report.summary.update(dict.fromkeys(_TOTALS.split(), 0))
    ledger = Ledger()
    disposable: set[Operation] = set()
    with invalid_code_set_aside(module, report):
        for _ in range(_MAX_ROUNDS):
            if not _round(CallGraph(module, scope, disposable), disposable, ledger, report.summary):
                break
    ledger.fill(report)


def _round(
    calls: CallGraph, disposable: set[Operation], ledger: Ledger, totals: dict[str, int]
) -> bool:
    """Analyse, plan and rewrite. Returns whether another round may find more.

    One round reaches the fixed point for a given call graph. With fewer callers, though, a
    function that had to keep its signature, or to serve them all alike, may no longer have to.
    And a value that was at risk in LiteRT may no longer be, as when a branch returned it twice.
    """
    if not any(function.has_loop for function in calls.functions) and not disposable:
        return False
    disposable.update(function.op for function in calls.functions if not function.is_entry)
    liveness = Liveness(calls)
    plans = [*map(plan_edits, choose_versions(liveness, calls.names))]
    plans.sort(key=lambda plan: not plan.version.is_copy)  # Copy a function before it changes.
    ledger.start_round()
    fates = [*map(ledger.foresee, plans)]
    unused = [function for function, summary in liveness.summaries.items() if not summary.instances]

    again = False
    for plan, foreseen in zip(plans, fates, strict=True):
        copies = apply_plan(plan)
        ledger.record(foreseen, copies)
        function = plan.version.instance.summary.function
        if copies:
            disposable.add(copies[function.op])
        again |= bool(copies) or any(op in function.callees for op in plan.dead)
        again |= bool(plan.trims or plan.dead) and bool(ledger.kept_for_litert)
        totals["ops_removed"] += len(plan.dead)
        totals["functions_cloned"] += bool(copies)
    for function in unused:
        ledger.record_removal(function)
        erase(function.op)
        totals["ops_removed"] += len(function.ops)
    totals["functions_removed"] += len(unused)
    return again
