"""The search for a counterexample in one entry function."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from xdsl_kernelgen.check.compare import first_difference
from xdsl_kernelgen.check.counterexample import describe
from xdsl_kernelgen.check.inputs import Generator, Trial
from xdsl_kernelgen.check.machine import Machine, World
from xdsl_kernelgen.check.outcome import Outcome, execute
from xdsl_kernelgen.check.program import Program
from xdsl_kernelgen.check.progress import Progress
from xdsl_kernelgen.check.sampling import STYLES, Sizing, Style
from xdsl_kernelgen.check.stops import Fault, Limit, Misaligned, Stop, Timeout, Trap, Unsupported
from xdsl_kernelgen.check.values import Tensor, digest
from xdsl_kernelgen.check.verdict import Status, Verdict

_ATTEMPTS_PER_TRIAL = 4
_MIN_ATTEMPTS = 40
_MAX_ENDLESS = 4
"""Runs of BEFORE that may reach the step limit before the search gives up."""
_SLACK = 10
"""AFTER may take this many times BEFORE's steps, even beyond the limit."""
_SIZES = (3, 4, 2, 5, 4, 1, 6, 8)
_SIZINGS = (Sizing.EQUAL, Sizing.BY_AXIS, Sizing.TWO_VALUES, Sizing.EQUAL, Sizing.FREE)
_MAX_FAILURES = 3

_Choice = TypeVar("_Choice", Style, Sizing)


@dataclass(frozen=True)
class Settings:
    trials: int
    seed: int
    assume_noalias: bool
    max_steps: int


class Search:
    """Runs trials until enough were usable or one shows a difference.

    A trial is usable if BEFORE ends without a fault. Under `assume_noalias`, a buffer argument
    is overlapped with others only once a run has used its contents other than as the
    destination of a copy, so the rule needs no analysis of the program.
    """

    def __init__(
        self,
        before: Program,
        after: Program,
        name: str,
        given: Mapping[int, Tensor],
        settings: Settings,
        progress: Progress,
    ) -> None:
        self.before, self.after, self.name = before, after, name
        self.settings, self.progress = settings, progress
        self.generator = Generator(before, before.functions[name], given)
        self.touched = set() if settings.assume_noalias else set(self.generator.buffers)
        self.uninterpreted: set[str] = set()
        self.usable = self.aliased = self.endless = self.longest = 0
        self.set_aside: list[Stop] = []
        self.doubt = ""
        """Why the answer cannot be `same`, whatever the other trials show."""
        self._failures: Counter[Style | Sizing] = Counter()
        self._proven: set[Style | Sizing] = {Sizing.EQUAL}
        self._is_fixed = all(
            position in given and (parameter.layout is None or parameter.layout.strides is None)
            for position, parameter in enumerate(self.generator.parameters)
        )

    def run(self) -> Verdict:
        wanted, doubts = self.settings.trials, 0
        for attempt in range(max(_MIN_ATTEMPTS, _ATTEMPTS_PER_TRIAL * wanted)):
            self.progress.text = f"@{self.name}: trial {self.usable + 1} of {wanted}"
            try:
                self.progress.tick()
            except Timeout as timeout:
                self.set_aside.append(timeout)
                break
            style, sizing = self._choose(STYLES, attempt), Sizing.EQUAL
            if self.generator.has_dynamic_sizes:
                sizing = self._choose(_SIZINGS, attempt)
            trial, before = self._run_before(self._trial(attempt, style, sizing))
            after = self._run_after(trial, before)
            if after is not None and (difference := first_difference(before, after)):
                return self._counterexample(trial, difference)
            if doubt := self._doubt(before, after):
                self.doubt, doubts = self.doubt or doubt, doubts + 1
            elif isinstance(before.stop, Fault | Limit):
                self.set_aside.append(before.stop)
                self.endless += isinstance(before.stop, Limit)
                self._failures[style if sizing is Sizing.EQUAL else sizing] += not trial.is_aliased
            else:
                self.usable += 1
                self.aliased += trial.is_aliased
                self.longest = max(self.longest, before.machine.steps)
                self._proven |= {style, sizing}
            varies = before.machine.varies or (after is not None and after.machine.varies)
            if self._is_fixed and not varies:
                break
            if self.usable >= wanted or doubts > 1 or self.endless >= self._patience:
                break
        return self._conclusion()

    @property
    def _patience(self) -> int:
        return max(_MAX_ENDLESS, self.settings.trials) if self.usable else _MAX_ENDLESS

    def _choose(self, choices: Sequence[_Choice], attempt: int) -> _Choice:
        """Choices take turns. One on which BEFORE only ever fails drops out, if others work."""
        working = [
            each
            for each in choices
            if each in self._proven or self._failures[each] < _MAX_FAILURES or not self.usable
        ]
        return working[attempt % len(working)]

    def _trial(self, attempt: int, style: Style, sizing: Sizing) -> Trial:
        seed = digest(self.settings.seed, self.name, attempt)
        size = _SIZES[(attempt + attempt // len(_SIZES)) % len(_SIZES)]
        world = World(seed, size, hostile=attempt % 4 in (1, 2))
        overlap = self.usable > 0 and attempt % 2 == 1 and attempt < 2 * self.settings.trials
        aliased = self.generator.aliasable(self.touched) if overlap else ()
        return self.generator.trial(world, style, sizing, aliased)

    def _execute(self, m: Machine, trial: Trial) -> Outcome:
        m.tick = lambda: self.progress.tick(f", step {m.steps}")
        outcome = execute(m, m.program.functions[self.name], self.generator.parameters, trial)
        m.tick = None
        self.uninterpreted |= m.uninterpreted
        return outcome

    def _run_before(self, trial: Trial) -> tuple[Trial, Outcome]:
        steps = self.settings.max_steps
        if self.endless and self.usable:
            # Some inputs never end: do not spend the whole limit on each of them.
            steps = min(steps, max(1000, 4 * _SLACK * self.longest))
        while True:
            outcome = self._execute(Machine(self.before, trial.world, steps), trial)
            stop = outcome.stop
            if not isinstance(stop, Misaligned) or stop.alignment <= trial.world.alignment:
                break
            # BEFORE expects more of its callers or its allocator than it states.
            trial = replace(trial, world=replace(trial.world, alignment=stop.alignment))
        if not trial.is_aliased:
            hosts = outcome.machine.hosts
            self.touched.update(i for i, host in hosts.items() if host.allocation.touched)
        return trial, outcome

    def _run_after(self, trial: Trial, before: Outcome) -> Outcome | None:
        """Run AFTER, unless BEFORE's run left nothing to hold it to."""
        trace, steps = before.machine.trace, _SLACK * before.machine.steps
        m = Machine(self.after, trial.world, max(self.settings.max_steps, steps))
        m.script = trace
        if isinstance(before.stop, Fault | Limit | Unsupported):
            if not trace or (isinstance(before.stop, Fault) and not isinstance(before.stop, Trap)):
                return None
            m.max_events = len(trace)
        return self._execute(m, trial)

    def _doubt(self, before: Outcome, after: Outcome | None) -> str:
        if isinstance(before.stop, Unsupported):
            return f"BEFORE cannot be run: {before.stop}"
        if after is None or isinstance(before.stop, Fault):
            return ""
        if isinstance(after.stop, Unsupported):
            return f"AFTER cannot be run: {after.stop}"
        if not isinstance(after.stop, Limit):
            return ""
        if not isinstance(before.stop, Limit):
            return f"BEFORE ends, but in AFTER {after.stop}"
        if len(after.machine.trace) < len(before.machine.trace):
            return f"AFTER lacks some of BEFORE's effects when {after.stop}"
        return ""

    def _verdict(self, status: Status, summary: str, details: list[str]) -> Verdict:
        uninterpreted = tuple(sorted(self.uninterpreted))
        return Verdict(status, f"@{self.name}: {summary}", tuple(details), uninterpreted)

    def _counterexample(self, trial: Trial, difference: str) -> Verdict:
        fresh = Machine(self.before, trial.world, 0)
        details = describe(fresh, self.generator.parameters, trial)
        if trial.world.hostile and self.uninterpreted:
            details.append(
                "in this trial, unknown code overwrote and kept the buffers it could reach"
            )
        return self._verdict("different", difference, details)

    def _conclusion(self) -> Verdict:
        if self.doubt:
            return self._verdict("inconclusive", self.doubt, [])
        reasons = {isinstance(stop, Limit): stop for stop in reversed(self.set_aside)}
        if not self.usable:
            stop = reasons.get(True) or reasons[False]
            return self._verdict("inconclusive", f"no trial was usable: in BEFORE, {stop}", [])
        summary = f"{self.usable} trial{'s' * (self.usable != 1)}"
        if self.aliased:
            summary += f", {self.aliased} with overlapping arguments"
        details = [
            f"@{self.name}: {sum(isinstance(s, Limit) == is_limit for s in self.set_aside)} more "
            f"set aside because BEFORE {'did not end' if is_limit else 'faults'}, first: {stop}"
            for is_limit, stop in sorted(reasons.items())
        ]
        return self._verdict("same", summary, details)
