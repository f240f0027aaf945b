"""Making the same calls on both programs, and deciding whether a difference is a real one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from xdsl_kernelgen.check.executor.errors import (
    LimitExceeded,
    Misaligned,
    RuntimeFault,
    Timeout,
    Trap,
    Unsupported,
)
from xdsl_kernelgen.check.executor.machine import Environment, Machine
from xdsl_kernelgen.check.executor.program import Program
from xdsl_kernelgen.check.executor.progress import Progress
from xdsl_kernelgen.check.search.arguments import ArgumentGenerator, Arguments
from xdsl_kernelgen.check.search.compare import Difference, first_difference, replaced_effects
from xdsl_kernelgen.check.search.outcome import Outcome, execute

SLACK = 10
"""AFTER may take this many times BEFORE's steps, even beyond the limit."""


class Call(NamedTuple):
    function: ArgumentGenerator
    trial: Arguments


class Limits(NamedTuple):
    """The steps that each side may take in one call."""

    before: int
    after: int
    large_ops_are_free: bool = False


@dataclass(frozen=True)
class Trial:
    """The calls that were made, and how the last of them went."""

    env: Environment
    calls: Sequence[Call]
    before: Outcome
    after: Outcome | None
    """None if BEFORE's run left nothing to hold AFTER to."""
    difference: Difference | None
    doubt: str = ""
    """Why the round shows neither a counterexample nor that the two agree."""

    @property
    def sides(self) -> list[Outcome]:
        return [self.before] if self.after is None else [self.before, self.after]


class TrialRunner:
    def __init__(self, before: Program, after: Program, progress: Progress) -> None:
        self.before, self.after, self.progress = before, after, progress
        self.uninterpreted: set[str] = set()

    def judge(self, env: Environment, calls: Sequence[Call], limits: Limits) -> Trial:
        """A round that keeps its `difference` only if that is a real counterexample."""
        played = self._play(env, calls, limits)
        while (
            isinstance(error := played.before.error, Misaligned) and error.alignment > env.alignment
        ):
            # BEFORE expects more of its callers or its allocator than it states.
            env = replace(env, alignment=error.alignment)
            played = self._play(env, calls, limits)
        before, after, found = played.before, played.after, played.difference
        if after is None or found is None:
            return replace(played, doubt=_doubt(before, after))
        if before.machine.fast_math and (env.ranges.edge or found.is_slight()):
            return _resting_on(played, before.machine.fast_math)
        if not after.machine.elided_constants.keys() <= before.machine.elided_constants.keys():
            return _resting_on(played, {"an elided constant that only AFTER has"})
        if isinstance(after.error, Trap) and (gone := before.machine.guessed - self.after.op_names):
            # What AFTER spells out, such as a gather, may trap in BEFORE as well.
            return _resting_on(played, gone)
        return self._confirmed(played, after, limits)

    def _confirmed(self, played: Trial, after: Outcome, limits: Limits) -> Trial:
        """Replay with poison for each guess, and other addresses: what still differs is real."""
        sides = (played.before.machine, after.machine)
        guessed = sides[0].guessed | sides[1].guessed
        has_addresses = any(m.addresses.taken for m in sides)
        if not (guessed or has_addresses):
            return played
        again = self._play(replace(played.env, is_replay=True), played.calls, limits, played)
        # An op that may be pure has overwritten buffers on one side only.
        is_unfair = played.env.is_adversarial and replaced_effects(*(m.trace for m in sides))
        if again.difference is None or is_unfair:
            return _resting_on(played, guessed or {"the value of an address"})
        if has_addresses and str(again.difference) != str(played.difference):
            return _resting_on(played, {*guessed, "the value of an address"})
        return replace(played, calls=again.calls, difference=again.difference)

    def _play(
        self, env: Environment, calls: Sequence[Call], limits: Limits, first: Trial | None = None
    ) -> Trial:
        """Stops at a call that differs or does not return. A replay is given the `first` round."""
        previous: tuple[Machine, Machine] | None = None
        for count, call in enumerate(calls, 1):
            old, new = Machine(self.before, env, limits.before), None
            if previous:
                old.resume(previous[0])
            before, after, found = self._execute(old, call, limits), None, None
            if first:
                before = _without_new_fault(before, first.before)
            is_cut_short = isinstance(before.error, RuntimeFault | LimitExceeded | Unsupported)
            if not is_cut_short or (old.trace and not isinstance(before.error, Timeout)):
                new = Machine(self.after, env, max(limits.after, SLACK * old.steps))
                new.reference_trace, new.reduction_cache = old.trace, old.reduction_cache
                new.max_events = len(old.trace) if is_cut_short else None
                if previous:
                    new.resume(previous[1])
                after = self._execute(new, call, limits)
                if first:
                    after = _without_new_fault(after, first.after)
                found = first_difference(before, after, first.difference if first else None)
            if found or before.error or after is None or after.error or count == len(calls):
                return Trial(env, calls[:count], before, after, found)
            previous = old, after.machine
        raise ValueError("a round needs a call")

    def _execute(self, m: Machine, call: Call, limits: Limits) -> Outcome:
        m.large_ops_are_free = limits.large_ops_are_free
        m.tick = lambda: self.progress.tick(f", step {m.steps}")
        function = m.program.functions[call.function.name]
        outcome = execute(m, function, call.function.parameters, call.trial)
        # Comparing may make globals, which no limit should stop.
        m.tick, m.large_ops_are_free, m.max_steps = None, True, max(m.max_steps, m.steps)
        self.uninterpreted |= m.uninterpreted
        return outcome


def _without_new_fault(outcome: Outcome, first: Outcome | None) -> Outcome:
    """A fault that only the replay has comes from using a guess: what follows is unknown."""
    if isinstance(outcome.error, RuntimeFault) and (
        first is None or str(outcome.error) != str(first.error)
    ):
        return replace(outcome, error=Unsupported("a guess was used"))
    return outcome


def _resting_on(played: Trial, causes: set[str]) -> Trial:
    listed = ", ".join(sorted(causes))
    doubt = f"a difference rests on {listed}, which the checker does not model: {played.difference}"
    return replace(played, difference=None, doubt=doubt)


def _doubt(before: Outcome, after: Outcome | None) -> str:
    if isinstance(before.error, Unsupported):
        return f"BEFORE cannot be run: {before.error}"
    if after is None or isinstance(before.error, RuntimeFault):
        return ""
    if isinstance(after.error, Unsupported):
        return f"AFTER cannot be run: {after.error}"
    if isinstance(after.error, Timeout) and after.machine.steps <= SLACK * before.machine.steps:
        return ""
    if isinstance(after.error, LimitExceeded):
        if not isinstance(before.error, LimitExceeded):
            return f"BEFORE ends, but in AFTER {after.error}"
        if len(after.machine.trace) < len(before.machine.trace):
            return f"AFTER lacks some of BEFORE's effects when {after.error}"
    if loosened := after.machine.fast_math - before.machine.fast_math:
        return f"only AFTER has {min(loosened)}, which lets a compiler change its result"
    return ""
