"""The search for a counterexample in one entry function."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeVar

import numpy as np

from xdsl_kernelgen.check.executor.edge_values import EdgeValues
from xdsl_kernelgen.check.executor.errors import (
    Abort,
    LimitExceeded,
    RuntimeFault,
    StepLimitExceeded,
    Timeout,
    Unsupported,
)
from xdsl_kernelgen.check.executor.machine import Environment
from xdsl_kernelgen.check.executor.sampling import (
    TRIAL_RANGES,
    EdgeRow,
    KeptSmall,
    Sizing,
    ValueRanges,
)
from xdsl_kernelgen.check.executor.symbols import is_same_code
from xdsl_kernelgen.check.executor.values import Tensor, digest
from xdsl_kernelgen.check.search.arguments import ArgumentGenerator
from xdsl_kernelgen.check.search.counterexample import describe
from xdsl_kernelgen.check.search.outcome import undefined_outputs
from xdsl_kernelgen.check.search.statistics import ENDLESS, SetAside, TrialStatistics
from xdsl_kernelgen.check.search.trial import SLACK, Call, Limits, Trial, TrialRunner
from xdsl_kernelgen.check.verdict import Status, Verdict

_ATTEMPTS_PER_TRIAL = 4
_MIN_ATTEMPTS = 40
_MAX_ENDLESS = 4
"""Runs of BEFORE that may reach a limit before the search gives up."""
_MAX_FAILURES = 3
_FIRST_STEPS = 50_000
"""The step limit without `max_steps`, until the search is known to need more."""
_FEW_STEPS = 1000
_STEPS_TO_SET_UP = 20
_SIZES = (3, 4, 2, 5, 4, 1, 6, 8)
_SIZINGS = (Sizing.EQUAL, Sizing.BY_AXIS, Sizing.TWO_VALUES, Sizing.EQUAL, Sizing.FREE)
_CALLS = (2, 3, 2, 4, 3, 8, 2, 40)
"""The lengths of the sequences of calls."""

_Choice = TypeVar("_Choice", ValueRanges, Sizing)


@dataclass(frozen=True)
class Settings:
    trials: int
    seed: int
    assume_noalias: bool
    max_steps: int | None
    is_patient: bool = False
    """Whether, without `max_steps`, a run may go on until the time is spent."""

    @property
    def allowance(self) -> int:
        """The steps for edge values, and as many for sequences of calls.

        Steps and not seconds, so that the seed decides the report. A fuzzer's 3 trials buy next
        to none, and the default of 16 takes a small function through all of its edge values.
        """
        return 3 * self.trials**3


class FunctionSearch:
    """Runs ordinary trials, then trials on edge values, then sequences of calls.

    A trial counts if BEFORE returns, and not only NaN or poison. Under `assume_noalias`, a buffer
    argument is overlapped with others only once a run has used its contents other than as the
    destination of a copy, so the rule needs no analysis of the program.
    """

    def __init__(
        self,
        runner: TrialRunner,
        name: str,
        given: Mapping[int, Tensor],
        siblings: Sequence[str],
        settings: Settings,
    ) -> None:
        """The `siblings` are the functions that may be called before and after this one."""
        self.runner, self.name, self.siblings, self.settings = runner, name, siblings, settings
        self.generator = ArgumentGenerator(runner.before, runner.before.functions[name], given)
        self.stats = TrialStatistics()
        self.needs_more_steps = False
        """Whether only the step limit stood in the way of a verdict."""
        self._touched = set() if settings.assume_noalias else set(self.generator.buffers)
        self._endless = 0
        self._longest = 0
        """The steps of the longest ordinary run of BEFORE that returned."""
        self._last_seconds = 0.0
        self._has_state = False
        self._is_settled = False
        """Whether the function depends on nothing that another trial would change."""
        self._failures: Counter[ValueRanges | Sizing] = Counter()
        self._proven: set[ValueRanges | Sizing] = {Sizing.EQUAL}
        self._is_fixed = all(
            position in given and (parameter.layout is None or parameter.layout.strides is None)
            for position, parameter in enumerate(self.generator.parameters)
        )

    def run(self, seconds: float) -> Verdict:
        """Once a trial has counted, no other is begun that would not end within `seconds`."""
        start = time.process_time()
        phases = ((self._ordinary, 0.7), (self._edge_values, 0.85), (self._call_sequences, 0.9))
        try:
            for phase, share in phases:
                for played in phase(start + share * seconds):
                    if played.difference is not None:
                        self.needs_more_steps = False
                        return self._counterexample(played)
        except Timeout:  # While inputs were drawn.
            self.stats.is_out_of_time = True
        status, summary = self.stats.conclusion(self.runner.progress.budget)
        if status != "same":
            return self._verdict(status, summary)
        self.needs_more_steps = False
        caveats = [f"@{self.name}: {line}" for line in self.stats.caveats()]
        return self._verdict(status, summary, caveats)

    def _ordinary(self, end: float) -> Iterator[Trial]:
        stats, wanted, unrunnable = self.stats, self.settings.trials, 0
        for attempt in range(max(_MIN_ATTEMPTS, _ATTEMPTS_PER_TRIAL * wanted)):
            if not self._has_time(end, f"trial {stats.usable + 1} of {wanted}"):
                return
            ranges, sizing = self._choose(TRIAL_RANGES, attempt), Sizing.EQUAL
            if self.generator.dynamic_rank:
                sizing = self._choose(_SIZINGS, attempt)
            env = self._world(ranges, attempt)
            overlap = stats.usable > 0 and attempt % 2 == 1 and attempt < 2 * wanted
            aliased = self.generator.aliasable(self._touched) if overlap else ()
            call = Call(self.generator, self.generator.trial(env, sizing, aliased))
            played = self._judge(env, [call], self._limits())
            yield played
            self._learn_from(played, ranges, sizing)
            unrunnable += bool(played.doubt) and _was_cut_short(played)
            patience = max(_MAX_ENDLESS, wanted) if stats.usable else _MAX_ENDLESS
            is_hopeless = unrunnable > 1 or self._endless >= patience
            if self._is_settled or is_hopeless or stats.usable >= wanted:
                return

    def _learn_from(self, played: Trial, ranges: ValueRanges, sizing: Sizing) -> None:
        """Count an ordinary trial, and note what it shows about the inputs that work."""
        stats, before, is_aliased = self.stats, played.before, played.calls[0].trial.is_aliased
        self._is_settled = self._is_fixed and not any(
            side.machine.depends_on_env for side in played.sides
        )
        if not is_aliased:
            argument_memory = before.machine.argument_memory
            self._touched.update(
                i for i, host in argument_memory.items() if host.allocation.touched
            )
        if played.doubt:
            stats.add_doubt(played.doubt)
            self.needs_more_steps |= isinstance(played.sides[-1].error, StepLimitExceeded)
        if reason := self._why_not_counted(played):
            stats.put_aside(reason)
            self._endless += isinstance(before.error, LimitExceeded)
            self._failures[ranges if sizing is Sizing.EQUAL else sizing] += not is_aliased
            self.needs_more_steps |= not stats.usable and isinstance(
                before.error, StepLimitExceeded
            )
        else:
            stats.usable += 1
            stats.aliased += is_aliased
            self._proven |= {ranges, sizing}

    def _edge_values(self, end: float) -> Iterator[Trial]:
        programs = (self.runner.before, self.runner.after)
        before, after = (list(each.reachable_ops(each.functions[self.name])) for each in programs)
        if self._is_settled or (self.stats.usable and is_same_code(before, after)):
            return
        yield from self._more_overlaps(end)
        edges = EdgeValues(before, after, digest(self.settings.seed))
        sizes = edges.sizes(self.generator.dynamic_rank)
        trials, stated = self.settings.trials, self.settings.max_steps
        steps = min(stated or sys.maxsize, max(_FEW_STEPS, 2 * self._longest))
        limits = Limits(steps, stated or _FIRST_STEPS)
        at_least = trials**2 // (16 if self._longest < _FIRST_STEPS else 64)
        edge, spent = EdgeRow(edges, 0), 0
        for attempt in count():
            is_affordable = spent < self.settings.allowance or attempt < at_least
            if not (is_affordable and self._has_time(end, "edge values")):
                return
            env = self._world(
                ValueRanges(counts=(0, 4), integers=(0, 8), edge=edge), attempt, "edge"
            )
            if attempt % 4 == 3:
                env = replace(env, size=sizes[attempt // 4 % len(sizes)])
            sizing = _SIZINGS[attempt // 4 % len(_SIZINGS)] if attempt % 2 else Sizing.EQUAL
            call = Call(self.generator, self.generator.trial(env, sizing))
            played = self._judge(env, [call], limits)
            yield played
            error, taken = played.before.error, played.before.machine.steps
            spent += (min(taken, steps) + _STEPS_TO_SET_UP) * (4 if played.doubt else 1)
            # With extreme sizes or bounds, either side may reach limits of the executor itself.
            is_extreme = env.size not in _SIZES or taken > self._longest
            if not (_was_cut_short(played) and (is_extreme or (error and error.__cause__))):
                self.stats.add_doubt(played.doubt)
            self.stats.on_edges += not self._why_not_counted(played)
            if error is not None and edge.kept_small < KeptSmall.ALL:
                edge = edge._replace(kept_small=KeptSmall(edge.kept_small + 1))
            else:
                edge = EdgeRow(edges, edge.row + 1)
            if edge.row >= max(edges.rows, 4 * len(sizes)):
                return

    def _more_overlaps(self, end: float) -> Iterator[Trial]:
        """A rewrite may be wrong for only one way of shifting two arguments over each other."""
        aliased = self.generator.aliasable(self._touched) if self.stats.usable else ()
        choices = [ranges for ranges in TRIAL_RANGES if ranges in self._proven]
        affordable = self.settings.allowance // (self._longest + _STEPS_TO_SET_UP)
        for attempt in range(min(affordable, 4 * self.settings.trials) if aliased else 0):
            if not self._has_time(end, "overlapping arguments"):
                return
            env = self._world(choices[attempt % len(choices)], attempt, "overlaps")
            call = Call(self.generator, self.generator.trial(env, Sizing.EQUAL, aliased))
            played = self._judge(env, [call], self._limits())
            yield played
            self.stats.on_edges += played.before.error is None

    def _call_sequences(self, end: float) -> Iterator[Trial]:
        """A global or a variable may hold what earlier calls left in it."""
        if not self._has_state:
            return
        program, trials = self.runner.before, self.settings.trials
        others = [ArgumentGenerator(program, program.functions[name], {}) for name in self.siblings]
        functions = [self.generator, *others]
        choices = [ranges for ranges in TRIAL_RANGES if ranges in self._proven] or TRIAL_RANGES
        cost, spent = self._longest + _STEPS_TO_SET_UP, 0
        longest = max(2, self.settings.allowance // (8 * cost))
        for attempt in range(trials * min(len(functions), 8)):
            is_affordable = spent < self.settings.allowance or attempt < trials // 4
            if not (is_affordable and self._has_time(end, "sequences of calls")):
                return
            env = self._world(choices[attempt % len(choices)], attempt, "calls")
            rng = np.random.default_rng(env.seed)
            picks = rng.integers(len(functions), size=min(_CALLS[attempt % len(_CALLS)], longest))
            picks[-1 if attempt % 2 else 0] = 0  # This function comes first or last.
            calls = []
            for position, pick in enumerate(picks):
                ranges = choices[rng.integers(len(choices))]
                trial = functions[pick].trial(replace(env, seed=env.seed + position, ranges=ranges))
                calls.append(Call(functions[pick], trial))
            played = self._judge(env, calls, self._limits())
            yield played
            spent += cost * len(played.calls)
            if len(played.calls) > 1:
                self.stats.sequences += 1
                self.stats.add_doubt(played.doubt)

    def _has_time(self, end: float, activity: str) -> bool:
        progress = self.runner.progress
        progress.text = f"@{self.name}: {activity}"
        progress.show()
        if not self.stats.has_evidence:
            end = progress.deadline
        has_time = time.process_time() + self._last_seconds < end
        self.stats.is_out_of_time |= not has_time
        return has_time

    def _choose(self, choices: Sequence[_Choice], attempt: int) -> _Choice:
        """Choices take turns. One on which BEFORE only ever fails drops out, if others work."""
        allowed = 1 if self._longest > _FIRST_STEPS else _MAX_FAILURES
        working = [
            each
            for each in choices
            if each in self._proven or self._failures[each] < allowed or not self.stats.usable
        ]
        return working[attempt % len(working)]

    def _world(self, ranges: ValueRanges, attempt: int, *phase: str) -> Environment:
        seed = digest(self.settings.seed, self.name, attempt, *phase)
        size = _SIZES[(attempt + attempt // len(_SIZES)) % len(_SIZES)]
        return Environment(seed, size, is_adversarial=attempt % 4 in (1, 2), ranges=ranges)

    def _limits(self) -> Limits:
        stated = self.settings.max_steps
        steps = stated or (sys.maxsize if self.settings.is_patient else _FIRST_STEPS)
        if not self.stats.usable:
            return Limits(steps, steps, large_ops_are_free=stated is None)
        ample = 4 * SLACK * self._longest
        if self._endless:
            # Some inputs never end: do not spend the whole limit on each of them.
            return Limits(min(max(_FEW_STEPS, ample), stated or sys.maxsize), steps)
        return Limits(stated or max(_FIRST_STEPS, ample), steps)

    def _judge(self, env: Environment, calls: Sequence[Call], limits: Limits) -> Trial:
        start = time.process_time()
        played = self.runner.judge(env, calls, limits)
        self._last_seconds = time.process_time() - start
        for side in played.sides:
            self._has_state |= side.machine.has_state
            self.stats.is_out_of_time |= isinstance(side.error, Timeout)
        if played.before.error is None and not env.ranges.edge:
            self._longest = max(self._longest, played.before.machine.steps)
        return played

    def _why_not_counted(self, played: Trial) -> SetAside | None:
        before, error = played.before, played.before.error
        if played.after and isinstance(played.after.error, Timeout):
            error = played.after.error
        if isinstance(error, Abort):
            is_all_there_is = self._is_settled or before.machine.trace
            return None if is_all_there_is else SetAside("fails an assertion", str(error))
        if error is not None:
            return SetAside("faults" if isinstance(error, RuntimeFault) else ENDLESS, str(error))
        outputs = undefined_outputs(before, played.calls[-1].trial)
        if outputs and all(outputs.values()):
            return SetAside("shows nothing", "every result is NaN or poison")
        self.stats.add_blanks({name for name, is_blank in outputs.items() if is_blank})
        return None

    def _verdict(self, status: Status, summary: str, details: Sequence[str] = ()) -> Verdict:
        uninterpreted = tuple(sorted(self.runner.uninterpreted))
        return Verdict(status, f"@{self.name}: {summary}", tuple(details), uninterpreted)

    def _counterexample(self, played: Trial) -> Verdict:
        summary, last = str(played.difference), played.calls[-1].function.name
        if len(played.calls) > 1 or last != self.name:
            summary = f"in call {len(played.calls)}, of @{last}, {summary}"
        return self._verdict("different", summary, describe(played))


def _was_cut_short(played: Trial) -> bool:
    return any(isinstance(side.error, LimitExceeded | Unsupported) for side in played.sides)
