"""Making the same calls on both programs, and deciding whether a difference is a real one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from xdsl_kernelgen.check.compare import Difference, first_difference, replaced_effects
from xdsl_kernelgen.check.inputs import Generator, Trial
from xdsl_kernelgen.check.machine import Machine, World
from xdsl_kernelgen.check.outcome import Outcome, execute
from xdsl_kernelgen.check.program import Program
from xdsl_kernelgen.check.progress import Progress
from xdsl_kernelgen.check.stops import Fault, Limit, Misaligned, Timeout, Trap, Unsupported

SLACK = 10
"""AFTER may take this many times BEFORE's steps, even beyond the limit."""


class Call(NamedTuple):
    function: Generator
    trial: Trial


class Limits(NamedTuple):
    """The steps that each side may take in one call."""

    before: int
    after: int
    is_elastic: bool = False


@dataclass(frozen=True)
class Round:
    """The calls that were made, and how the last of them went."""

    world: World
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


class Referee:
    def __init__(self, before: Program, after: Program, progress: Progress) -> None:
        self.before, self.after, self.progress = before, after, progress
        self.uninterpreted: set[str] = set()

    def judge(self, world: World, calls: Sequence[Call], limits: Limits) -> Round:
        """A round that keeps its `difference` only if that is a real counterexample."""
        played = self._play(world, calls, limits)
        while (
            isinstance(stop := played.before.stop, Misaligned) and stop.alignment > world.alignment
        ):
            # BEFORE expects more of its callers or its allocator than it states.
            world = replace(world, alignment=stop.alignment)
            played = self._play(world, calls, limits)
        before, after, found = played.before, played.after, played.difference
        if after is None or found is None:
            return replace(played, doubt=_doubt(before, after))
        if before.machine.loose and (world.style.edge or found.is_slight()):
            return _resting_on(played, before.machine.loose)
        if not after.machine.stand_ins.keys() <= before.machine.stand_ins.keys():
            return _resting_on(played, {"an elided constant that only AFTER has"})
        if isinstance(after.stop, Trap) and (gone := before.machine.guessed - self.after.op_names):
            # What AFTER spells out, such as a gather, may trap in BEFORE as well.
            return _resting_on(played, gone)
        return self._confirmed(played, after, limits)

    def _confirmed(self, played: Round, after: Outcome, limits: Limits) -> Round:
        """Replay with poison for each guess, and other addresses: what still differs is real."""
        sides = (played.before.machine, after.machine)
        guessed = sides[0].guessed | sides[1].guessed
        has_addresses = any(m.addresses.taken for m in sides)
        if not (guessed or has_addresses):
            return played
        again = self._play(replace(played.world, is_sceptical=True), played.calls, limits, played)
        # An op that may be pure has overwritten buffers on one side only.
        is_unfair = played.world.hostile and replaced_effects(*(m.trace for m in sides))
        if again.difference is None or is_unfair:
            return _resting_on(played, guessed or {"the value of an address"})
        if has_addresses and str(again.difference) != str(played.difference):
            return _resting_on(played, {*guessed, "the value of an address"})
        return replace(played, calls=again.calls, difference=again.difference)

    def _play(
        self, world: World, calls: Sequence[Call], limits: Limits, first: Round | None = None
    ) -> Round:
        """Stops at a call that differs or does not return. A replay is given the `first` round."""
        previous: tuple[Machine, Machine] | None = None
        for count, call in enumerate(calls, 1):
            old, new = Machine(self.before, world, limits.before), None
            if previous:
                old.resume(previous[0])
            before, after, found = self._execute(old, call, limits), None, None
            if first:
                before = _without_new_fault(before, first.before)
            is_cut_short = isinstance(before.stop, Fault | Limit | Unsupported)
            if not is_cut_short or (old.trace and not isinstance(before.stop, Timeout)):
                new = Machine(self.after, world, max(limits.after, SLACK * old.steps))
                new.script, new.sums = old.trace, old.sums
                new.max_events = len(old.trace) if is_cut_short else None
                if previous:
                    new.resume(previous[1])
                after = self._execute(new, call, limits)
                if first:
                    after = _without_new_fault(after, first.after)
                found = first_difference(before, after, first.difference if first else None)
            if found or before.stop or after is None or after.stop or count == len(calls):
                return Round(world, calls[:count], before, after, found)
            previous = old, after.machine
        raise ValueError("a round needs a call")

    def _execute(self, m: Machine, call: Call, limits: Limits) -> Outcome:
        m.is_elastic = limits.is_elastic
        m.tick = lambda: self.progress.tick(f", step {m.steps}")
        function = m.program.functions[call.function.name]
        outcome = execute(m, function, call.function.parameters, call.trial)
        # Comparing may make globals, which no limit should stop.
        m.tick, m.is_elastic, m.max_steps = None, True, max(m.max_steps, m.steps)
        self.uninterpreted |= m.uninterpreted
        return outcome


def _without_new_fault(outcome: Outcome, first: Outcome | None) -> Outcome:
    """A fault that only the replay has comes from using a guess: what follows is unknown."""
    if isinstance(outcome.stop, Fault) and (first is None or str(outcome.stop) != str(first.stop)):
        return replace(outcome, stop=Unsupported("a guess was used"))
    return outcome


def _resting_on(played: Round, causes: set[str]) -> Round:
    listed = ", ".join(sorted(causes))
    doubt = f"a difference rests on {listed}, which the checker does not model: {played.difference}"
    return replace(played, difference=None, doubt=doubt)


def _doubt(before: Outcome, after: Outcome | None) -> str:
    if isinstance(before.stop, Unsupported):
        return f"BEFORE cannot be run: {before.stop}"
    if after is None or isinstance(before.stop, Fault):
        return ""
    if isinstance(after.stop, Unsupported):
        return f"AFTER cannot be run: {after.stop}"
    if isinstance(after.stop, Timeout) and after.machine.steps <= SLACK * before.machine.steps:
        return ""
    if isinstance(after.stop, Limit):
        if not isinstance(before.stop, Limit):
            return f"BEFORE ends, but in AFTER {after.stop}"
        if len(after.machine.trace) < len(before.machine.trace):
            return f"AFTER lacks some of BEFORE's effects when {after.stop}"
    if loosened := after.machine.loose - before.machine.loose:
        return f"only AFTER has {min(loosened)}, which lets a compiler change its result"
    return ""
