"""The remark for each loop: what went, and what needs the values that stay."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from xdsl.ir import Operation

from xdsl_kernelgen.diagnostics import Position
from xdsl_kernelgen.dialects import tfl
from xdsl_kernelgen.ir.locations import position_of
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
    Why.GROWS_FROM_EMPTY: "LiteRT, which may otherwise overlook that {subject} grows from empty",
    Why.RETURNED_TWICE: "LiteRT, which may otherwise not write {subject} of '{name}' at {at}",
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


class Ledger:
    """The fate of each loop, over all rounds."""

    def __init__(self) -> None:
        self._fates: dict[Operation, _Fate] = {}

    def _fate(self, loop: Operation) -> _Fate:
        count = len(loop.results)
        return self._fates.get(loop) or _Fate(
            position_of(loop), count, [(number, None) for number in range(count)]
        )

    def foresee(self, plan: Plan) -> dict[Operation, _Fate]:
        """What `plan` will do with each loop of its function."""
        instance = plan.version.instance
        graph, dead = instance.summary.graph, set(plan.dead)
        fates: dict[Operation, _Fate] = {}
        for loop in graph.function.ops:
            if not isinstance(loop, tfl.WhileOp):
                continue
            fate = self._fate(loop)
            if plan.version.is_copy:
                fate = replace(fate, place=f" in the copy @{plan.version.name}")
            if loop in dead:
                removal = "it has no effects, and nothing needs its results"
                fates[loop] = replace(fate, kept=(), removal=removal)
                continue
            causes = [instance.cause[graph.node[value]] for value in loop.results]
            numbered = zip((number for number, _ in fate.kept), causes, strict=True)
            kept = [*compress(numbered, causes)]
            fates[loop] = replace(fate, kept=kept, cause=instance.cause[graph.node[loop]])
        return fates

    def record(
        self, fates: Mapping[Operation, _Fate], copies: Mapping[Operation, Operation]
    ) -> None:
        self._fates.update((copies.get(loop, loop), fate) for loop, fate in fates.items())

    def record_removal(self, function: Function) -> None:
        for op in function.ops:
            if isinstance(op, tfl.WhileOp):
                removal = f"nothing needs {function.name} any more"
                self._fates[op] = replace(self._fate(op), kept=(), removal=removal)

    def fill(self, report: Report) -> None:
        fates = self._fates.values()
        report.remarks += map(_remark, fates)
        report.summary["loop_values_dropped"] = sum(fate.count - len(fate.kept) for fate in fates)
        report.summary["loops_removed"] = sum(bool(fate.removal) for fate in fates)


def _numbers(numbers: Sequence[int]) -> str:
    text = ", ".join(f"#{number}" for number in numbers[:_SHOWN])
    return f"{text} and {len(numbers) - _SHOWN} more" if len(numbers) > _SHOWN else text


def _reason(cause: Cause) -> str:
    at = position_of(cause.op).short
    reason = _REASONS[cause.why].format(subject=cause.subject, name=cause.op.name, at=at)
    return f"{reason}, which is not copied: {cause.not_copied}" if cause.not_copied else reason


def _remark(fate: _Fate) -> Remark:
    values = f"{fate.count} value{'s' * (fate.count != 1)}"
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
    return Remark(fate.position, False, message, op.name, position_of(op))
