"""Drops the values that a loop carries and nothing needs.

    %r:3 = "tfl.while"(%i, %x, %sum) ({              %r:2 = "tfl.while"(%i, %x) ({
      ... call @cond(%i, %x, %sum) ...                 ... call @cond(%i, %x) ...
    }, {                                      =>     }, {
      ... call @body(%i, %x, %sum) ...                 ... call @body(%i, %x) ...
    })                                               })
    return %r#1                                      return %r#1

`@body` loses its third argument and result, and the ops that computed them. Any op with the trait
`Loop` is treated alike.

A *round* has four steps: `liveness` finds what is needed, `versions` decides which functions to
copy, `plan` lists the edits to each, and `edit` makes them. `explain` writes the remarks.
"""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from xdsl_kernelgen.analysis.regions import carried_by
from xdsl_kernelgen.dialects import tfl
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.opdefs.facts import trait_of
from xdsl_kernelgen.opdefs.traits.regions import Loop
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.reduce_while.edit import apply_edits, copy_function, erase
from xdsl_kernelgen.transforms.reduce_while.explain import LoopHistory
from xdsl_kernelgen.transforms.reduce_while.liveness.functions import ModuleFunctions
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
        _reduce(module, report, only_tfl=False)


@dataclass(frozen=True)
class ReduceWhilePass(ReportingPass):
    """Drop the loop values of `tfl.while` that nothing needs, and the code that computes them."""

    name = "tfl-reduce-while"

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        _reduce(module, report, only_tfl=True)
        others: dict[str, list[Operation]] = {}
        for op in walk(module):
            if trait_of(op, Loop) and carried_by(op) and not isinstance(op, tfl.WhileOp):
                others.setdefault(op.name, []).append(op)
        for name, (first, *rest) in others.items():
            which = f"'{name}' and {len(rest)} more like it" if rest else f"'{name}'"
            report.refused(first, f"passed over {which}, which the pass 'reduce-while' would take")


def _reduce(module: ModuleOp, report: Report, only_tfl: bool) -> None:
    report.summary.update(dict.fromkeys(_TOTALS.split(), 0))
    history = LoopHistory()
    removable: set[Operation] = set()
    with invalid_code_set_aside(module, report):
        for _ in range(_MAX_ROUNDS):
            functions = ModuleFunctions(module, only_tfl, removable)
            if not removable and not any(each.has_loop for each in functions.callees_first):
                break
            removable.update(each.op for each in functions.callees_first if not each.is_entry)
            if not _round(functions, removable, history, report.summary):
                break
    history.add_to(report)


def _round(
    functions: ModuleFunctions,
    removable: set[Operation],
    history: LoopHistory,
    totals: dict[str, int],
) -> bool:
    """Analyse, plan and rewrite. Returns whether another round may find more.

    One round reaches the fixed point for a given call graph. With fewer callers, though, a
    function that had to keep its signature, or to serve them all alike, may no longer have to.
    And a value that was at risk in LiteRT may no longer be, as when a branch returned it twice.
    """
    liveness = Liveness(functions)
    plans = [plan_edits(version) for version in choose_versions(liveness, functions.names)]
    plans.sort(key=lambda edits: edits.version.copy_name is None)  # Copy before any change.
    for_litert = [each for edits in plans for each in edits.version.context.litert_reasons()]
    history.record_litert(for_litert)
    for edits in plans:
        function, copies = edits.version.context.function, {}
        if edits.version.copy_name is not None:
            copies = copy_function(function, edits.version.copy_name)
            removable.add(copies[function.op])
            totals["functions_cloned"] += 1
        history.record_edits(edits, copies)
        apply_edits(edits, copies)
        totals["ops_removed"] += len(edits.dead)
    for function, contexts in liveness.contexts.items():
        if not contexts:
            history.record_removal(function)
            erase(function.op)
            totals["ops_removed"] += len(function.ops)
            totals["functions_removed"] += 1
    if any(edits.version.copy_name or edits.removes_a_call for edits in plans):
        return True
    return bool(for_litert) and any(edits.trims or edits.dead for edits in plans)
