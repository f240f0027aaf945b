"""The remark for each loop: what went and why, and what needs the values that stay."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from xdsl.ir import Operation

from xdsl_kernelgen.diagnostics import Position
from xdsl_kernelgen.ir.locations import name_of, position_of
from xdsl_kernelgen.remarks import Remark, Report
from xdsl_kernelgen.transforms.reduce_while.functions import Function
from xdsl_kernelgen.transforms.reduce_while.liveness.reasons import LiveReason, Why
from xdsl_kernelgen.transforms.reduce_while.numbering.replacements import Finding
from xdsl_kernelgen.transforms.reduce_while.numbering.substitute import Specialisation
from xdsl_kernelgen.transforms.reduce_while.plan import FunctionEdits

_SHOWN = 4
"""How many values of a list, and how many reasons, a remark spells out."""


@dataclass(frozen=True)
class _Outcome:
    """What has become of one list of values that a loop carries. An `scf.while` has two."""

    position: Position
    noun: str
    count: int
    """How many values the list had in the input."""
    kept: Mapping[int, LiveReason]
    """For each value that stays, by its number in the input, why it does."""
    reason: LiveReason | None = None
    """Why the loop itself stays."""
    removal: str = ""
    """Why the loop went, if it did."""
    in_copy: str = ""
    findings: Mapping[int, Finding] = field(default_factory=dict)
    """The values that never change or equal another, with their numbers in the input."""
    not_compared: str = ""
    """Why none could be found, if so."""


class LoopHistory:
    """Follows each loop through the rounds of the pass, so that it gets one remark for them all."""

    def __init__(self) -> None:
        self._outcomes: dict[Operation, list[_Outcome]] = {}
        self._for_litert: dict[Position, LiveReason] = {}
        self._still_for_litert: set[Position] = set()

    def record_litert(self, reasons: Sequence[LiveReason]) -> None:
        """`reasons` are all those for which this round keeps dead code for LiteRT."""
        self._still_for_litert = {position_of(reason.op) for reason in reasons}
        for reason in reasons:
            self._for_litert.setdefault(position_of(reason.op), reason)

    def record_edits(self, edits: FunctionEdits, copies: Mapping[Operation, Operation]) -> None:
        """Call this before the edits are made. `copies` is as for `apply_edits`."""
        context, dead = edits.version.context, set(edits.dead)
        function, node = context.function, context.graph.node
        for loop in filter(function.is_loop, function.structures):
            outcomes, lists = [], function.structures[loop].carried
            for old, carried in zip(self._so_far(function, loop), lists, strict=True):
                if copies:
                    old = replace(old, in_copy=f" in the copy @{edits.version.copy_name}")
                if loop in dead:
                    removal = "it has no effects, and nothing needs its results"
                    outcomes.append(replace(old, kept={}, removal=removal))
                    continue
                kept = {}
                for number, value in zip(old.kept, carried.receivers[0], strict=True):
                    if reason := context.reasons[node[value]]:
                        # A reason for LiteRT quotes a value's number, which later rounds change.
                        earlier = old.kept[number]
                        kept[number] = earlier if earlier.why is Why.LITERT else reason
                outcomes.append(replace(old, kept=kept, reason=context.reasons[node[loop]]))
            self._outcomes[copies.get(loop, loop)] = outcomes

    def record_findings(self, edits: Specialisation, copies: Mapping[Operation, Operation]) -> None:
        function = edits.function
        for loop in filter(function.is_loop, function.structures):
            reason = edits.substitution.not_compared.get(loop, "")
            outcomes = [replace(each, not_compared=reason) for each in self._so_far(function, loop)]
            for index, found in enumerate(edits.substitution.findings.get(loop, ())):
                numbers, findings = [*outcomes[index].kept], dict(outcomes[index].findings)
                for position, (other, obstacle) in found.items():
                    equals = None if other is None else numbers[other]
                    findings[numbers[position]] = Finding(equals, obstacle)
                outcomes[index] = replace(outcomes[index], findings=findings)
            if copies:
                in_copy = f" in the copy @{edits.copy_name}"
                outcomes = [replace(each, in_copy=in_copy) for each in outcomes]
            self._outcomes[copies.get(loop, loop)] = outcomes

    def record_removal(self, function: Function) -> None:
        removal = f"nothing needs {function.name} any more"
        for loop in filter(function.is_loop, function.structures):
            outcomes = self._so_far(function, loop)
            self._outcomes[loop] = [replace(each, kept={}, removal=removal) for each in outcomes]

    def _so_far(self, function: Function, loop: Operation) -> list[_Outcome]:
        if loop in self._outcomes:
            return self._outcomes[loop]
        outcomes = []
        for index, carried in enumerate(function.structures[loop].carried):
            noun, count = "result" if index else "value", len(carried.receivers[0])
            kept = dict.fromkeys(range(count), LiveReason(Why.UNKNOWN_USE, loop))  # Not analysed.
            outcomes.append(_Outcome(position_of(loop), noun, count, kept))
        return outcomes

    def add_to(self, report: Report) -> None:
        outcomes = []
        for first, *others in self._outcomes.values():  # The others count only if they shrank.
            outcomes += [first, *(o for o in others if len(o.kept) < o.count and not o.removal)]
        report.remarks += map(_remark, outcomes)
        reasons = {reason for outcome in outcomes for reason in outcome.kept.values()}
        mentioned = {position_of(reason.op) for reason in reasons if reason.why is Why.LITERT}
        for position in sorted(self._still_for_litert - mentioned):
            reason = self._for_litert[position]
            report.refused(reason.op, f"dead code kept for {reason}", reason.op)
        report.summary["loop_values_dropped"] = sum(o.count - len(o.kept) for o in outcomes)
        report.summary["loops_removed"] = sum(1 for outcome in outcomes if outcome.removal)


def _listed(items: Sequence[str]) -> str:
    text = ", ".join(items[:_SHOWN])
    return f"{text} and {len(items) - _SHOWN} more" if len(items) > _SHOWN else text


def _numbers(numbers: Sequence[int]) -> str:
    return _listed([f"#{number}" for number in numbers])


def _never_change(numbers: Sequence[int]) -> str:
    return "never changes" if len(numbers) == 1 else "never change"


def _what_went(outcome: _Outcome) -> list[str]:
    gone = [number for number in range(outcome.count) if number not in outcome.kept]
    findings = {number: outcome.findings[number] for number in gone if number in outcome.findings}
    clauses = []
    if dead := [number for number in gone if number not in findings]:
        clauses.append(f"dropped {_numbers(dead)}")
    if merged := [f"#{n} into #{f.equals}" for n, f in findings.items() if f.equals is not None]:
        clauses.append(f"merged {_listed(merged)}")
    if same := [number for number, finding in findings.items() if finding.equals is None]:
        clauses.append(f"took out {_numbers(same)}, which {_never_change(same)}")
    return clauses


def _obstacles(outcome: _Outcome) -> list[str]:
    groups: dict[Finding, list[int]] = {}
    for number, finding in sorted(outcome.findings.items()):
        if finding.obstacle and number in outcome.kept:
            groups.setdefault(finding, []).append(number)
    clauses = []
    for (other, obstacle), numbers in [*groups.items()][:_SHOWN]:
        verb = "equals" if len(numbers) == 1 else "equal"
        fact = _never_change(numbers) if other is None else f"{verb} #{other}"
        clauses.append(f"{_numbers(numbers)} {fact}, but {obstacle}")
    if outcome.not_compared:
        clauses.append(f"its values were not compared, since {outcome.not_compared}")
    return clauses


def _remark(outcome: _Outcome) -> Remark:
    position, count, in_copy = outcome.position, outcome.count, outcome.in_copy
    values = f"1 {outcome.noun}" if count == 1 else f"{count} {outcome.noun}s"
    if outcome.removal:
        return Remark(position, True, f"loop of {values}{in_copy} removed: {outcome.removal}")
    assert outcome.reason is not None
    groups: dict[LiveReason, list[int]] = {}
    for number, reason in outcome.kept.items():
        groups.setdefault(reason, []).append(number)
    shown = list(groups)[:_SHOWN]
    clauses = [f"{_numbers(groups[reason])} for {reason}" for reason in shown]
    if len(groups) > _SHOWN:
        clauses.append("the rest for other reasons")
    if not clauses:
        clauses.append(f"the loop itself for {outcome.reason}")
    kept = "; ".join(clauses + _obstacles(outcome))
    if went := _what_went(outcome):
        change = f"reduced from {values} to {len(outcome.kept)}: {'; '.join(went)}"
        return Remark(position, True, f"loop{in_copy} {change}; kept {kept}")
    # Every loop has a condition, so any other reason says more.
    telling = [reason for reason in shown if reason.why is not Why.CONDITION]
    blocker = (telling or shown or [outcome.reason])[0].op
    message = f"loop of {values}{in_copy} unchanged: kept {kept}"
    return Remark(position, False, message, name_of(blocker), position_of(blocker))
