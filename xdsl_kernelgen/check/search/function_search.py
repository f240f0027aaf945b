"""The search for a counterexample in one entry function: which trials to run, and how many."""

import math
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import TypeVar

import numpy as np

from xdsl_kernelgen.check.executor import errors, sampling
from xdsl_kernelgen.check.executor.edge_values import EdgeValues
from xdsl_kernelgen.check.executor.errors import LimitExceeded, StepLimitExceeded, Timeout
from xdsl_kernelgen.check.executor.machine import Environment
from xdsl_kernelgen.check.executor.sampling import TRIAL_RANGES, Sizing, ValueRanges
from xdsl_kernelgen.check.executor.symbols import is_same_code
from xdsl_kernelgen.check.executor.values import digest
from xdsl_kernelgen.check.options import CheckOptions
from xdsl_kernelgen.check.search.arguments import ArgumentGenerator, Arguments
from xdsl_kernelgen.check.search.counterexample import describe
from xdsl_kernelgen.check.search.outcome import undefined_outputs
from xdsl_kernelgen.check.search.statistics import DID_NOT_END, TrialStatistics
from xdsl_kernelgen.check.search.trial import SLOWDOWN, StepLimits, Trial, TrialRunner
from xdsl_kernelgen.check.verdict import Status, Verdict

_ATTEMPTS_PER_TRIAL, _MIN_ATTEMPTS = 4, 40
_MAX_ENDLESS = 4
"""This many runs of BEFORE may reach a limit before the search gives up."""
_MAX_FAILURES = 3
"""BEFORE may fail this often on one choice of ranges or sizes before that choice is dropped."""
_DEFAULT_STEPS, _FEW_STEPS = 50_000, 1000
_STEPS_TO_SET_UP = 20
_SIZES = (3, 4, 2, 5, 4, 1, 6, 8)
_SIZINGS = (Sizing.EQUAL, Sizing.BY_AXIS, Sizing.TWO_VALUES, Sizing.EQUAL, Sizing.FREE)
_SEQUENCE_LENGTHS = (2, 3, 2, 4, 3, 8, 2, 40)

_T = TypeVar("_T")
_Choice = TypeVar("_Choice", ValueRanges, Sizing)


class FunctionSearch:
    """Runs ordinary trials, then trials on edge values, then sequences of calls.

    A trial *counts* if BEFORE returns, and returns something other than NaN or poison.

    With `assume_noalias`, a buffer argument overlaps others only once a run of BEFORE has used it
    other than as the destination of a copy. So that rule needs no analysis of the program.
    """

    def __init__(
        self,
        runner: TrialRunner,
        function: ArgumentGenerator,
        others: Sequence[str],
        options: CheckOptions,
        is_retry: bool,
    ) -> None:
        """`others` may be called before and after `function`. A retry has no limit of steps."""
        self.runner, self.function, self.others, self.options = runner, function, others, options
        self.stats = TrialStatistics()
        self.needs_more_steps = False
        """Whether only the step limit stood in the way of a verdict."""
        self._max_steps = options.max_steps or (sys.maxsize if is_retry else _DEFAULT_STEPS)
        self._phase_steps = 3 * options.trials**3
        """What each later phase may spend. It is in steps, so that the seed decides the report.

        The default of 16 trials takes a small function through all of its edge values.
        """
        self._used_buffers = set() if options.assume_noalias else set(function.buffers)
        self._endless_runs = 0
        self._longest = 0
        """The steps of the longest ordinary run of BEFORE that returned."""
        self._last_seconds = 0.0
        self._has_state = False
        self._failures: Counter[ValueRanges | Sizing] = Counter()
        self._working: set[ValueRanges | Sizing] = {Sizing.EQUAL}
        """The choices with which a trial has counted."""
        self._has_fixed_arguments = all(
            i in function.given and (parameter.layout is None or parameter.layout.strides is None)
            for i, parameter in enumerate(function.parameters)
        )
        self._one_trial_suffices = False

    def run(self, seconds: float) -> Verdict:
        """Once a trial has counted, no other is begun that would not end within `seconds`."""
        start = time.process_time()
        phases = ((self._ordinary, 0.7), (self._edge_values, 0.85), (self._call_sequences, 0.9))
        try:
            for phase, share in phases:
                for trial in phase(start + share * seconds):
                    if trial.difference is not None:
                        return self._counterexample(trial)
        except Timeout:  # The time ran out while inputs were being drawn.
            self.stats.is_out_of_time = True
        status, summary = self.stats.conclusion(self.runner.progress.budget)
        caveats = self.stats.caveats() if status == "same" else []
        return self._verdict(status, summary, [f"@{self.function.name}: {c}" for c in caveats])

    def _ordinary(self, end: float) -> Iterator[Trial]:
        stats, wanted, unrunnable = self.stats, self.options.trials, 0
        for attempt in range(max(_MIN_ATTEMPTS, _ATTEMPTS_PER_TRIAL * wanted)):
            if not self._has_time(end, f"trial {stats.usable + 1} of {wanted}"):
                return
            ranges = self._choose(TRIAL_RANGES, attempt)
            sizing = self._choose(_SIZINGS, attempt) if self.function.dynamic_rank else Sizing.EQUAL
            env = self._environment(ranges, attempt)
            overlaps = stats.usable > 0 and attempt % 2 == 1 and attempt < 2 * wanted
            aliased = self.function.aliasable(self._used_buffers) if overlaps else ()
            trial = self._run(env, [self.function.generate(env, sizing, aliased)], self._limits())
            yield trial
            self._learn_from(trial, ranges, sizing)
            if trial.doubt and trial.hit_executor_limit:
                unrunnable += 1
            max_endless = max(_MAX_ENDLESS, wanted) if stats.usable else _MAX_ENDLESS
            is_hopeless = unrunnable > 1 or self._endless_runs >= max_endless
            if self._one_trial_suffices or is_hopeless or stats.usable >= wanted:
                return

    def _learn_from(self, trial: Trial, ranges: ValueRanges, sizing: Sizing) -> None:
        """Count an ordinary trial, and note what it shows about the inputs that work."""
        stats, before, is_aliased = self.stats, trial.before, trial.calls[0].is_aliased
        could_vary = any(outcome.machine.depends_on_env for outcome in trial.outcomes)
        self._one_trial_suffices = self._has_fixed_arguments and not could_vary
        if not is_aliased:
            memory = before.machine.argument_memory
            self._used_buffers.update(i for i in memory if memory[i].allocation.is_used)
        if trial.doubt:
            stats.add_doubt(trial.doubt)
            self.needs_more_steps |= isinstance(trial.outcomes[-1].error, StepLimitExceeded)
        reason = self._why_not_counted(trial)
        if reason is None:
            stats.usable += 1
            if is_aliased:
                stats.aliased += 1
            self._working |= {ranges, sizing}
            return
        heading, details = reason
        stats.set_aside.setdefault(heading, []).append(details)
        if isinstance(before.error, LimitExceeded):
            self._endless_runs += 1
        if not is_aliased:
            self._failures[ranges if sizing is Sizing.EQUAL else sizing] += 1
        self.needs_more_steps |= not stats.usable and isinstance(before.error, StepLimitExceeded)

    def _edge_values(self, end: float) -> Iterator[Trial]:
        before = self.runner.before.reachable_ops(self.function.name)
        after = self.runner.after.reachable_ops(self.function.name)
        if self._one_trial_suffices or (self.stats.usable and is_same_code(before, after)):
            return
        yield from self._more_overlaps(end)
        edges = EdgeValues(before, after, digest(self.options.seed))
        sizes, stated = edges.sizes(self.function.dynamic_rank), self.options.max_steps
        steps = min(stated or sys.maxsize, max(_FEW_STEPS, 2 * self._longest))
        limits = StepLimits(steps, stated or _DEFAULT_STEPS)
        at_least = self.options.trials**2 // (16 if self._longest < _DEFAULT_STEPS else 64)
        edge, spent = sampling.EdgeRow(edges, 0), 0
        for attempt in count():
            is_affordable = spent < self._phase_steps or attempt < at_least
            if not (is_affordable and self._has_time(end, "edge values")):
                return
            ranges = ValueRanges(counts=(0, 4), integers=(0, 8), edge=edge)
            env = self._environment(ranges, attempt, "edge")
            if attempt % 4 == 3:
                env = replace(env, size=_in_turn(sizes, attempt // 4))
            sizing = _in_turn(_SIZINGS, attempt // 4) if attempt % 2 else Sizing.EQUAL
            trial = self._run(env, [self.function.generate(env, sizing)], limits)
            yield trial
            error, taken = trial.before.error, trial.before.machine.steps
            cost = min(taken, steps) + _STEPS_TO_SET_UP
            spent += 4 * cost if trial.doubt else cost
            # Extreme sizes or bounds may be too much for the executor. That is no reason for doubt.
            is_extreme = env.size not in _SIZES or taken > self._longest
            if not (trial.hit_executor_limit and (is_extreme or (error and error.__cause__))):
                self.stats.add_doubt(trial.doubt)
            if self._why_not_counted(trial) is None:
                self.stats.on_edges += 1
            if error is not None and edge.kept_small < sampling.KeptSmall.ALL:
                edge = edge._replace(kept_small=sampling.KeptSmall(edge.kept_small + 1))
            else:
                edge = sampling.EdgeRow(edges, edge.row + 1)
            if edge.row >= max(edges.rows, 4 * len(sizes)):
                return

    def _more_overlaps(self, end: float) -> Iterator[Trial]:
        """A rewrite may be wrong for only one way of shifting two arguments over each other."""
        aliased = self.function.aliasable(self._used_buffers)
        if not (aliased and self.stats.usable):
            return
        working = [ranges for ranges in TRIAL_RANGES if ranges in self._working]
        affordable = self._phase_steps // (self._longest + _STEPS_TO_SET_UP)
        for attempt in range(min(affordable, 4 * self.options.trials)):
            if not self._has_time(end, "overlapping arguments"):
                return
            env = self._environment(_in_turn(working, attempt), attempt, "overlaps")
            trial = self._run(env, [self.function.generate(env, aliased=aliased)], self._limits())
            yield trial
            if trial.before.error is None:
                self.stats.on_edges += 1

    def _call_sequences(self, end: float) -> Iterator[Trial]:
        """A global or a variable may hold what earlier calls left in it."""
        if not self._has_state:
            return
        program, trials = self.runner.before, self.options.trials
        functions = [self.function, *(ArgumentGenerator(program, name) for name in self.others)]
        working = [ranges for ranges in TRIAL_RANGES if ranges in self._working] or TRIAL_RANGES
        cost, spent = self._longest + _STEPS_TO_SET_UP, 0
        max_length = max(2, self._phase_steps // (8 * cost))
        for attempt in range(trials * min(len(functions), 8)):
            is_affordable = spent < self._phase_steps or attempt < trials // 4
            if not (is_affordable and self._has_time(end, "sequences of calls")):
                return
            env = self._environment(_in_turn(working, attempt), attempt, "calls")
            rng = np.random.default_rng(env.seed)
            length = min(_in_turn(_SEQUENCE_LENGTHS, attempt), max_length)
            picks = rng.integers(len(functions), size=length)
            picks[-1 if attempt % 2 else 0] = 0  # This function comes first or last.
            calls = []
            for position, pick in enumerate(picks):
                ranges, seed = working[rng.integers(len(working))], env.seed + position
                calls.append(functions[pick].generate(replace(env, seed=seed, ranges=ranges)))
            trial = self._run(env, calls, self._limits())
            yield trial
            spent += cost * len(trial.calls)
            if len(trial.calls) > 1:
                self.stats.sequences += 1
                self.stats.add_doubt(trial.doubt)

    def _has_time(self, end: float, activity: str) -> bool:
        """Whether one more trial fits. Until one has counted, the whole budget may be spent."""
        progress = self.runner.progress
        progress.text = f"@{self.function.name}: {activity}"
        progress.show()
        if not self.stats.has_evidence:
            end = progress.deadline
        has_time = time.process_time() + self._last_seconds < end
        self.stats.is_out_of_time |= not has_time
        return has_time

    def _choose(self, choices: Sequence[_Choice], attempt: int) -> _Choice:
        """Choices take turns. One on which BEFORE always fails drops out, if others work."""
        allowed = 1 if self._longest > _DEFAULT_STEPS else _MAX_FAILURES
        if self.stats.usable:
            choices = [c for c in choices if c in self._working or self._failures[c] < allowed]
        return _in_turn(choices, attempt)

    def _environment(self, ranges: ValueRanges, attempt: int, *phase: str) -> Environment:
        seed = digest(self.options.seed, self.function.name, attempt, *phase)
        size = _in_turn(_SIZES, attempt + attempt // len(_SIZES))
        return Environment(seed, size, is_adversarial=attempt % 4 in (1, 2), ranges=ranges)

    def _limits(self) -> StepLimits:
        stated, steps = self.options.max_steps, self._max_steps
        if not self.stats.usable:
            return StepLimits(steps, steps, large_ops_are_free=stated is None)
        ample = 4 * SLOWDOWN * self._longest
        if self._endless_runs:
            # On some inputs BEFORE never ends, so do not spend the whole limit on each of them.
            return StepLimits(min(max(_FEW_STEPS, ample), stated or sys.maxsize), steps)
        return StepLimits(stated or max(_DEFAULT_STEPS, ample), steps)

    def _run(self, env: Environment, calls: Sequence[Arguments], limits: StepLimits) -> Trial:
        start = time.process_time()
        trial = self.runner.run(env, calls, limits)
        self._last_seconds = time.process_time() - start
        for outcome in trial.outcomes:
            self._has_state |= outcome.machine.has_state
            self.stats.is_out_of_time |= isinstance(outcome.error, Timeout)
        if trial.before.error is None and not env.ranges.edge:
            self._longest = max(self._longest, trial.before.machine.steps)
        return trial

    def _why_not_counted(self, trial: Trial) -> tuple[str, str] | None:
        """What BEFORE did, and the details. If the trial counts, note its undefined outputs."""
        before, error = trial.before, trial.before.error
        if trial.after and isinstance(trial.after.error, Timeout):
            error = trial.after.error
        if isinstance(error, errors.Abort):
            is_informative = self._one_trial_suffices or before.machine.trace
            return None if is_informative else ("fails an assertion", str(error))
        if error is not None:
            return "faults" if isinstance(error, errors.RuntimeFault) else DID_NOT_END, str(error)
        outputs = undefined_outputs(before, trial.calls[-1])
        if outputs and all(outputs.values()):
            return "shows nothing", "every result is NaN or poison"
        self.stats.add_undefined({name for name, is_undefined in outputs.items() if is_undefined})
        return None

    def _verdict(self, status: Status, summary: str, details: Sequence[str]) -> Verdict:
        self.needs_more_steps &= status == "inconclusive"
        uninterpreted = tuple(sorted(self.runner.uninterpreted))
        return Verdict(status, f"@{self.function.name}: {summary}", tuple(details), uninterpreted)

    def _counterexample(self, trial: Trial) -> Verdict:
        self.runner.progress.deadline = math.inf  # Describing it draws the inputs again.
        summary, last = str(trial.difference), trial.calls[-1].function.name
        if len(trial.calls) > 1 or last != self.function.name:
            summary = f"in call {len(trial.calls)}, of @{last}, {summary}"
        return self._verdict("different", summary, describe(trial))


def _in_turn(choices: Sequence[_T], attempt: int) -> _T:
    return choices[attempt % len(choices)]
