"""The remark for each loop: what went, and what needs the values that stay."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat

from xdsl.ir import Operation

from xdsl_kernelgen.diagnostics import Position
from xdsl_kernelgen.ir.locations import name_of, position_of
from xdsl_kernelgen.remarks import Remark, Report
from xdsl_kernelgen.transforms.reduce_while.liveness.calls import Function
from xdsl_kernelgen.transforms.reduce_while.liveness.graph import Cause, Why
from xdsl_kernelgen.transforms.reduce_while.plan import Plan

_SHOWN = 4
"""How many values of a list, and how many reasons, a remark spells out."""

_REASONS = {
    Why.RETURNED: "what {subject} returns at {at}",
    Why.SIGNATURE: "the signature of {subject} at {at}",
    Why.EFFECT: "the effects of '{name}' at {at}",
    Why.CONDITION: "the loop condition at {at}",
    Why.UNKNOWN_USE: "'{name}' at {at}, which the pass does not see through",
    Why.SHARED: "other callers of {subject} at {at}",
    Why.TOKEN: "the order of effects, which a token of '{name}' at {at} keeps",
    Why.ATTRIBUTE: "the attribute '{subject}' of '{name}' at {at}, which may describe each value",
    Why.LITERT: "LiteRT, which may otherwise {subject}",
}


@dataclass(frozen=True)
class _Fate:
    position: Position
    count: int
    """How many values the loop had at first."""
    kept: Sequence[tuple[int, Cause | None]]
    """The original number of each value that stays, and why it does."""
    cause: Cause | None = None
    """Why the loop itself stays."""
    removal: str = ""
    """Why the loop went, if it did."""
    place: str = ""
    noun: str = "value"


class Ledger:
    """The fates of each loop, over all rounds: one for each list of values that it carries."""

    def __init__(self) -> None:
        self._fates: dict[Operation, list[_Fate]] = {}
        self._for_litert: dict[Position, Cause] = {}
        """Why dead code has stayed, by the position of the op at risk."""
        self.kept_for_litert: set[Position] = set()
        """Those positions for which it has stayed in the latest round too."""

    def start_round(self) -> None:
        self.kept_for_litert.clear()

    def _so_far(self, function: Function, loop: Operation) -> list[_Fate]:
        counts = (len(each.receivers[0]) for each in function.structures[loop].carried)
        return self._fates.get(loop) or [
            _Fate(position_of(loop), count, [(number, None) for number in range(count)], noun=noun)
            for count, noun in zip(counts, chain(["value"], repeat("result")), strict=False)
        ]

    def foresee(self, plan: Plan) -> dict[Operation, list[_Fate]]:
        """What `plan` will do with each loop of its function."""
        instance = plan.version.instance
        graph, dead = instance.summary.graph, set(plan.dead)
        function = graph.function
        for cause in instance.cause[: graph.code]:
            if cause is not None and _is_for_litert(cause):
                self._for_litert.setdefault(position_of(cause.op), cause)
                self.kept_for_litert.add(position_of(cause.op))
        fates: dict[Operation, list[_Fate]] = {}
        for loop in filter(function.is_loop, function.structures):
            fates[loop] = []
            lists = function.structures[loop].carried
            for fate, carried in zip(self._so_far(function, loop), lists, strict=True):
                if plan.version.is_copy:
                    fate = replace(fate, place=f" in the copy @{plan.version.name}")
                if loop in dead:
                    removal = "it has no effects, and nothing needs its results"
                    fates[loop].append(replace(fate, kept=(), removal=removal))
                    continue
                causes = [instance.cause[graph.node[value]] for value in carried.receivers[0]]
                kept = [
                    (number, earlier if _is_for_litert(earlier) else cause)
                    for (number, earlier), cause in zip(fate.kept, causes, strict=True)
                    if cause is not None
                ]
                fates[loop].append(replace(fate, kept=kept, cause=instance.cause[graph.node[loop]]))
        return fates

    def record(
        self, fates: Mapping[Operation, list[_Fate]], copies: Mapping[Operation, Operation]
    ) -> None:
        self._fates.update((copies.get(loop, loop), each) for loop, each in fates.items())

    def record_removal(self, function: Function) -> None:
        removal = f"nothing needs {function.name} any more"
        for loop in filter(function.is_loop, function.structures):
            fates = self._so_far(function, loop)
            self._fates[loop] = [replace(fate, kept=(), removal=removal) for fate in fates]

    def fill(self, report: Report) -> None:
        """The later lists of a loop get a remark only if they have changed."""
        fates = []
        for first, *later in self._fates.values():
            fates += [first, *(f for f in later if len(f.kept) < f.count and not f.removal)]
        report.remarks += map(_remark, fates)
        told = {
            position_of(c.op) for fate in fates for _, c in fate.kept if c and _is_for_litert(c)
        }
        for position in sorted(self.kept_for_litert - told):
            cause = self._for_litert[position]
            report.refused(cause.op, f"dead code kept for {_reason(cause)}", cause.op)
        report.summary["loop_values_dropped"] = sum(fate.count - len(fate.kept) for fate in fates)
        report.summary["loops_removed"] = sum(bool(fate.removal) for fate in fates)


def _is_for_litert(cause: Cause | None) -> bool:
    """Such a cause names a value by its number, which a later round would have changed."""
    return cause is not None and cause.why is Why.LITERT


def _numbers(numbers: Sequence[int]) -> str:
    text = ", ".join(f"#{number}" for number in numbers[:_SHOWN])
    return f"{text} and {len(numbers) - _SHOWN} more" if len(numbers) > _SHOWN else text


def _reason(cause: Cause) -> str:
    at = position_of(cause.op).short
    reason = _REASONS[cause.why].format(subject=cause.subject, name=name_of(cause.op), at=at)
    return f"{reason}, which is not copied: {cause.not_copied}" if cause.not_copied else reason


def _remark(fate: _Fate) -> Remark:
    values = f"{fate.count} {fate.noun}{'s' * (fate.count != 1)}"
    if fate.removal:
        return Remark(fate.position, True, f"loop of {values}{fate.place} removed: {fate.removal}")
    groups: dict[Cause, list[int]] = {}
    for number, cause in fate.kept:
        assert cause is not None
        groups.setdefault(cause, []).append(number)
    reasons = [f"{_numbers(n)} for {_reason(cause)}" for cause, n in [*groups.items()][:_SHOWN]]
    if len(groups) > _SHOWN:
        reasons.append(f"the rest for {len(groups) - _SHOWN} other reasons")
    assert fate.cause is not None
    stays = "; ".join(reasons) or f"the loop itself for {_reason(fate.cause)}"
    if len(fate.kept) < fate.count:
        dropped = sorted(set(range(fate.count)).difference(number for number, _ in fate.kept))
        message = (
            f"loop{fate.place} reduced from {values} to {len(fate.kept)}:"
            f" dropped {_numbers(dropped)}; kept {stays}"
        )
        return Remark(fate.position, True, message)
    # Every loop has a condition, so any other cause says more.
    blocker = next((c for c in [*groups][:_SHOWN] if c.why is not Why.CONDITION), None)
    op = (blocker or next(iter(groups), fate.cause)).op
    message = f"loop of {values}{fate.place} unchanged: kept {stays}"
    return Remark(fate.position, False, message, name_of(op), position_of(op))
