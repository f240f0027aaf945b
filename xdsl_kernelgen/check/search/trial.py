"""Running one trial: the same calls in both programs, and whether a difference is a real one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from xdsl_kernelgen.check.executor import errors
from xdsl_kernelgen.check.executor.errors import LimitExceeded, RuntimeFault, Timeout, Unsupported
from xdsl_kernelgen.check.executor.machine import Environment, Machine
from xdsl_kernelgen.check.executor.program import Program
from xdsl_kernelgen.check.executor.progress import Progress
from xdsl_kernelgen.check.search.arguments import Arguments
from xdsl_kernelgen.check.search.compare import Difference, first_difference, replaced_effects
from xdsl_kernelgen.check.search.outcome import Outcome, execute

SLOWDOWN = 10
"""AFTER may take this many times BEFORE's steps, even beyond its own limit."""


class StepLimits(NamedTuple):
    """The steps that each program may take in one call."""

    before: int
    after: int
    large_ops_are_free: bool = False


@dataclass(frozen=True)
class Trial:
    """The calls that were made, and how the last of them went."""

    env: Environment
    calls: Sequence[Arguments]
    before: Outcome
    after: Outcome | None
    """None if AFTER was not run, because BEFORE failed before it had any effect."""
    difference: Difference | None
    doubt: str = ""
    """Why the trial shows neither a counterexample nor that the two programs agree."""

    @property
    def outcomes(self) -> list[Outcome]:
        return [self.before] if self.after is None else [self.before, self.after]

    @property
    def hit_executor_limit(self) -> bool:
        return any(isinstance(each.error, LimitExceeded | Unsupported) for each in self.outcomes)


class TrialRunner:
    """Runs trials on one pair of programs, and notes the ops that it could not interpret."""

    def __init__(self, before: Program, after: Program, progress: Progress) -> None:
        self.before, self.after, self.progress = before, after, progress
        self.uninterpreted: set[str] = set()

    def run(self, env: Environment, calls: Sequence[Arguments], limits: StepLimits) -> Trial:
        """Run a trial. A difference that may not be real becomes the trial's `doubt`."""
        trial = self._make_calls(env, calls, limits)
        while isinstance(trial.before.error, errors.Misaligned):
            if trial.before.error.alignment <= env.alignment:
                break
            # BEFORE expects more alignment from its callers or its allocator than it states.
            env = replace(env, alignment=trial.before.error.alignment)
            trial = self._make_calls(env, calls, limits)
        if trial.after is None or trial.difference is None:
            return replace(trial, doubt=_doubt(trial.before, trial.after))
        old, new = trial.before.machine, trial.after.machine
        if old.fast_math and (env.ranges.edge or trial.difference.is_slight()):
            return _as_doubt(trial, old.fast_math)
        if not new.elided_constants.keys() <= old.elided_constants.keys():
            return _as_doubt(trial, {"an elided constant that only AFTER has"})
        has_trapped = isinstance(trial.after.error, errors.Trap)
        if has_trapped and (lowered := old.guessed - self.after.op_names):
            # AFTER has lowered an unknown op, such as a gather, which might trap in BEFORE too.
            return _as_doubt(trial, lowered)
        guessed = old.guessed | new.guessed
        has_addresses = old.addresses.taken or new.addresses.taken
        if not (guessed or has_addresses):
            return trial

        # Replay with poison for each guess, and with other addresses. What still differs is real.
        replay = self._make_calls(replace(env, is_replay=True), trial.calls, limits, trial)
        # An unknown op that only one program has may have overwritten buffers, though it is pure.
        is_one_sided = env.is_adversarial and replaced_effects(old.trace, new.trace)
        if replay.difference is None or is_one_sided:
            return _as_doubt(trial, guessed or {"the value of an address"})
        if has_addresses and str(replay.difference) != str(trial.difference):
            return _as_doubt(trial, {*guessed, "the value of an address"})
        return replace(trial, calls=replay.calls, difference=replay.difference)

    def _make_calls(
        self,
        env: Environment,
        calls: Sequence[Arguments],
        limits: StepLimits,
        first: Trial | None = None,
    ) -> Trial:
        """Stop at the first call that differs or fails. For a replay, `first` is the first run."""
        old = new = None
        for count, call in enumerate(calls, 1):
            old = Machine(self.before, env, limits.before, previous=old)
            before = self._execute(old, call, limits)
            if first:
                before = _without_new_fault(before, first.before)
            has_failed = isinstance(before.error, RuntimeFault | LimitExceeded | Unsupported)
            if has_failed and (not old.trace or isinstance(before.error, Timeout)):
                return Trial(env, calls[:count], before, None, None)
            new = Machine(self.after, env, max(limits.after, SLOWDOWN * old.steps), previous=new)
            new.reference_trace, new.reduction_cache = old.trace, old.reduction_cache
            if has_failed:  # Only the effects up to the failure can be compared.
                new.max_events = len(old.trace)
            after = self._execute(new, call, limits)
            if first:
                after = _without_new_fault(after, first.after)
            difference = first_difference(before, after, first.difference if first else None)
            if difference or before.error or after.error:
                break
        return Trial(env, calls[:count], before, after, difference)

    def _execute(self, m: Machine, call: Arguments, limits: StepLimits) -> Outcome:
        m.large_ops_are_free = limits.large_ops_are_free
        m.tick = lambda: self.progress.tick(f", step {m.steps}")
        outcome = execute(m, call)
        # The comparison may allocate globals that the run did not use. No limit should stop that.
        m.tick, m.large_ops_are_free, m.max_steps = None, True, max(m.max_steps, m.steps)
        self.uninterpreted |= m.uninterpreted
        return outcome


def _without_new_fault(outcome: Outcome, first: Outcome | None) -> Outcome:
    """A fault that only the replay has comes from using a guess, so what follows is unknown."""
    if isinstance(outcome.error, RuntimeFault) and (
        first is None or str(outcome.error) != str(first.error)
    ):
        return replace(outcome, error=Unsupported("a guess was used"))
    return outcome


def _as_doubt(trial: Trial, causes: set[str]) -> Trial:
    listed = ", ".join(sorted(causes))
    doubt = f"a difference rests on {listed}, which the checker does not model: {trial.difference}"
    return replace(trial, difference=None, doubt=doubt)


def _doubt(before: Outcome, after: Outcome | None) -> str:
    """Why a trial that found no difference still does not show that the programs agree."""
    if isinstance(before.error, Unsupported):
        return f"BEFORE cannot be run: {before.error}"
    if after is None or isinstance(before.error, RuntimeFault):
        return ""
    if isinstance(after.error, Unsupported):
        return f"AFTER cannot be run: {after.error}"
    if isinstance(after.error, Timeout) and after.machine.steps <= SLOWDOWN * before.machine.steps:
        return ""
    if isinstance(after.error, LimitExceeded):
        if not isinstance(before.error, LimitExceeded):
            return f"BEFORE ends, but in AFTER {after.error}"
        if len(after.machine.trace) < len(before.machine.trace):
            return f"AFTER lacks some of BEFORE's effects when {after.error}"
    if new_flags := after.machine.fast_math - before.machine.fast_math:
        return f"only AFTER has {min(new_flags)}, which lets a compiler change its result"
    return ""
