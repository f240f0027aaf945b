"""Lets a loop carry no value that nothing needs, that equals another, or that never changes.

    %r:3 = "tfl.while"(%i, %x, %sum) ({              %r:2 = "tfl.while"(%i, %x) ({
      ... call @cond(%i, %x, %sum) ...                 ... call @cond(%i, %x) ...
    }, {                                      =>     }, {
      ... call @body(%i, %x, %sum) ...                 ... call @body(%i, %x) ...
    })                                               })
    return %r#1                                      return %r#1

`@body` loses its third argument and result, and the ops that computed them. Any op with the trait
`Loop` is treated alike.

`scope` recognises loops and branches, and `functions` gathers facts about each function. Two steps
then take turns, and `explain` writes the remarks on both:

1. Dead values are dropped. `liveness` finds what is needed, `versions` decides which functions to
   copy, `plan` lists the edits to each, and `edit` makes them.
2. `numbering` replaces the uses of a value that equals another or never changes, so it is dead too.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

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
from xdsl_kernelgen.transforms.reduce_while.functions import Function, ModuleFunctions
from xdsl_kernelgen.transforms.reduce_while.liveness.solver import Liveness
from xdsl_kernelgen.transforms.reduce_while.numbering.replacements import Replacements
from xdsl_kernelgen.transforms.reduce_while.numbering.substitute import specialise, substitute
from xdsl_kernelgen.transforms.reduce_while.plan import plan_edits
from xdsl_kernelgen.transforms.reduce_while.scope import TF_WHILE
from xdsl_kernelgen.transforms.reduce_while.versions import choose_versions
from xdsl_kernelgen.transforms.utils.invalid_code import invalid_code_set_aside

_MAX_ROUNDS = 16
"""Each takes linear time, and a real program needs two or three."""
_TOTALS = "loop_values_dropped loops_removed ops_removed functions_removed functions_cloned"


@dataclass(frozen=True)
class ReduceAnyWhilePass(ReportingPass):
    """Drop the values of any loop that are dead, equal another, or never change."""

    name = "reduce-while"

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        _reduce(module, report, only_tfl=False)


@dataclass(frozen=True)
class ReduceWhilePass(ReportingPass):
    """Drop the values of `tfl.while` that are dead, equal another, or never change."""

    name = "tfl-reduce-while"

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        _reduce(module, report, only_tfl=True)
        others: dict[str, list[Operation]] = {}
        for op in walk(module):
            is_loop = isinstance(op, TF_WHILE) or (trait_of(op, Loop) and carried_by(op))
            if is_loop and not isinstance(op, tfl.WhileOp):
                others.setdefault(op.name, []).append(op)
        for name, (first, *rest) in others.items():
            which = f"'{name}' and {len(rest)} more like it" if rest else f"'{name}'"
            report.refused(first, f"passed over {which}, which the pass 'reduce-while' would take")


def _reduce(module: ModuleOp, report: Report, only_tfl: bool) -> None:
    report.summary.update(dict.fromkeys(_TOTALS.split(), 0))
    with invalid_code_set_aside(module, report):
        reduction = _Reduction(module, only_tfl, report.summary)
        reduction.run()
    reduction.history.add_to(report)


class _Reduction:
    """One run of the pass."""

    def __init__(self, module: ModuleOp, only_tfl: bool, totals: dict[str, int]) -> None:
        self._module, self._only_tfl, self._totals = module, only_tfl, totals
        self.history = LoopHistory()
        self._removable: set[Operation] = set()
        self._copied_constants: set[Operation] = set()

    @cached_property
    def _functions(self) -> ModuleFunctions:
        """A step that changes the module deletes this."""
        functions = ModuleFunctions(self._module, self._only_tfl, self._removable)
        self._removable.update(each.op for each in functions.callees_first if not each.is_entry)
        return functions

    def run(self) -> None:
        if not any(each.has_loop for each in self._functions.callees_first):
            return
        for rounds_left in reversed(range(_MAX_ROUNDS)):
            may_drop_more = self._drop_dead_values()
            if not may_drop_more and not (rounds_left and self._replace_values()):
                break
        for constant in self._copied_constants:
            if constant.results[0].first_use is None:
                erase(constant)

    def _drop_dead_values(self) -> bool:
        """Returns whether doing so again may find more.

        One call reaches the fixed point for a given call graph. With fewer callers, though, a
        function that had to keep its signature, or to serve them all alike, may no longer have to.
        And a value that was at risk in LiteRT may no longer be, as when a branch returned it twice.
        """
        liveness = Liveness(self._functions)
        versions = choose_versions(liveness, self._functions.names)
        plans = [plan_edits(version) for version in versions]
        plans.sort(key=lambda edits: edits.version.copy_name is None)  # Copy before any change.
        for_litert = [each for edits in plans for each in edits.version.context.litert_reasons()]
        self.history.record_litert(for_litert)
        for edits in plans:
            copies = self._copy(edits.version.context.function, edits.version.copy_name)
            self.history.record_edits(edits, copies)
            apply_edits(edits, copies)
            self._totals["ops_removed"] += len(edits.dead)
        unused = [function for function, contexts in liveness.contexts.items() if not contexts]
        for function in unused:
            self.history.record_removal(function)
            erase(function.op)
            self._totals["ops_removed"] += len(function.ops)
            self._totals["functions_removed"] += 1
        changes_calls = any(edits.version.copy_name or edits.removes_a_call for edits in plans)
        changes_code = any(edits.trims or edits.dead for edits in plans)
        if changes_calls or changes_code or unused:
            del self._functions
        return changes_calls or (changes_code and bool(for_litert))

    def _replace_values(self) -> bool:
        """Returns whether any value has been replaced."""
        replacements = Replacements(self._functions)
        plans = specialise(replacements, self._functions.names)
        plans.sort(key=lambda edits: edits.copy_name is None)
        self._copied_constants.update(replacements.copied_constants())
        for edits in plans:
            copies = self._copy(edits.function, edits.copy_name)
            self.history.record_findings(edits, copies)
            substitute(edits, copies)
        del self._functions
        return any(edits.substitution.values for edits in plans)

    def _copy(self, function: Function, name: str | None) -> dict[Any, Any]:
        if name is None:
            return {}
        copies = copy_function(function, name)
        self._removable.add(copies[function.op])
        self._totals["functions_cloned"] += 1
        return copies
