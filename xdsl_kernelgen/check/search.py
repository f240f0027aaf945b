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

from xdsl_kernelgen.check.counterexample import describe
from xdsl_kernelgen.check.edges import Edges
from xdsl_kernelgen.check.inputs import Generator
from xdsl_kernelgen.check.machine import World
from xdsl_kernelgen.check.outcome import blank_outputs
from xdsl_kernelgen.check.rounds import SLACK, Call, Limits, Referee, Round
from xdsl_kernelgen.check.sampling import STYLES, EdgeRow, Sizing, Style, Tamed
from xdsl_kernelgen.check.stops import Abort, Fault, Limit, StepLimit, Timeout, Unsupported
from xdsl_kernelgen.check.symbols import is_same_code
from xdsl_kernelgen.check.tally import ENDLESS, SetAside, Tally
from xdsl_kernelgen.check.values import Tensor, digest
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

_Choice = TypeVar("_Choice", Style, Sizing)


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


class Search:
    """Runs ordinary trials, then trials on edge values, then sequences of calls.

    A trial counts if BEFORE returns, and not only NaN or poison. Under `assume_noalias`, a buffer
    argument is overlapped with others only once a run has used its contents other than as the
    destination of a copy, so the rule needs no analysis of the program.
    """

    def __init__(
        self,
        referee: Referee,
        name: str,
        given: Mapping[int, Tensor],
        siblings: Sequence[str],
        settings: Settings,
    ) -> None:
        """The `siblings` are the functions that may be called before and after this one."""
        self.referee, self.name, self.siblings, self.settings = referee, name, siblings, settings
        self.generator = Generator(referee.before, referee.before.functions[name], given)
        self.tally = Tally()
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
        self._failures: Counter[Style | Sizing] = Counter()
        self._proven: set[Style | Sizing] = {Sizing.EQUAL}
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
            self.tally.is_out_of_time = True
        status, summary = self.tally.conclusion(self.referee.progress.budget)
        if status != "same":
            return self._verdict(status, summary)
        self.needs_more_steps = False
        caveats = [f"@{self.name}: {line}" for line in self.tally.caveats()]
        return self._verdict(status, summary, caveats)

    def _ordinary(self, end: float) -> Iterator[Round]:
        tally, wanted, unrunnable = self.tally, self.settings.trials, 0
        for attempt in range(max(_MIN_ATTEMPTS, _ATTEMPTS_PER_TRIAL * wanted)):
            if not self._has_time(end, f"trial {tally.usable + 1} of {wanted}"):
                return
            style, sizing = self._choose(STYLES, attempt), Sizing.EQUAL
            if self.generator.dynamic_rank:
                sizing = self._choose(_SIZINGS, attempt)
            world = self._world(style, attempt)
            overlap = tally.usable > 0 and attempt % 2 == 1 and attempt < 2 * wanted
            aliased = self.generator.aliasable(self._touched) if overlap else ()
            call = Call(self.generator, self.generator.trial(world, sizing, aliased))
            played = self._judge(world, [call], self._limits())
            yield played
            self._learn_from(played, style, sizing)
            unrunnable += bool(played.doubt) and _was_cut_short(played)
            patience = max(_MAX_ENDLESS, wanted) if tally.usable else _MAX_ENDLESS
            is_hopeless = unrunnable > 1 or self._endless >= patience
            if self._is_settled or is_hopeless or tally.usable >= wanted:
                return

    def _learn_from(self, played: Round, style: Style, sizing: Sizing) -> None:
        """Count an ordinary trial, and note what it shows about the inputs that work."""
        tally, before, is_aliased = self.tally, played.before, played.calls[0].trial.is_aliased
        self._is_settled = self._is_fixed and not any(side.machine.varies for side in played.sides)
        if not is_aliased:
            hosts = before.machine.hosts
            self._touched.update(i for i, host in hosts.items() if host.allocation.touched)
        if played.doubt:
            tally.add_doubt(played.doubt)
            self.needs_more_steps |= isinstance(played.sides[-1].stop, StepLimit)
        if reason := self._why_not_counted(played):
            tally.put_aside(reason)
            self._endless += isinstance(before.stop, Limit)
            self._failures[style if sizing is Sizing.EQUAL else sizing] += not is_aliased
            self.needs_more_steps |= not tally.usable and isinstance(before.stop, StepLimit)
        else:
            tally.usable += 1
            tally.aliased += is_aliased
            self._proven |= {style, sizing}

    def _edge_values(self, end: float) -> Iterator[Round]:
        programs = (self.referee.before, self.referee.after)
        before, after = (list(each.closure(each.functions[self.name])) for each in programs)
        if self._is_settled or (self.tally.usable and is_same_code(before, after)):
            return
        yield from self._more_overlaps(end)
        edges = Edges(before, after, digest(self.settings.seed))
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
            world = self._world(Style(counts=(0, 4), integers=(0, 8), edge=edge), attempt, "edge")
            if attempt % 4 == 3:
                world = replace(world, size=sizes[attempt // 4 % len(sizes)])
            sizing = _SIZINGS[attempt // 4 % len(_SIZINGS)] if attempt % 2 else Sizing.EQUAL
            call = Call(self.generator, self.generator.trial(world, sizing))
            played = self._judge(world, [call], limits)
            yield played
            stop, taken = played.before.stop, played.before.machine.steps
            spent += (min(taken, steps) + _STEPS_TO_SET_UP) * (4 if played.doubt else 1)
            # With extreme sizes or bounds, either side may reach limits of the executor itself.
            is_extreme = world.size not in _SIZES or taken > self._longest
            if not (_was_cut_short(played) and (is_extreme or (stop and stop.__cause__))):
                self.tally.add_doubt(played.doubt)
            self.tally.on_edges += not self._why_not_counted(played)
            if stop is not None and edge.tamed < Tamed.ALL:
                edge = edge._replace(tamed=Tamed(edge.tamed + 1))
            else:
                edge = EdgeRow(edges, edge.row + 1)
            if edge.row >= max(edges.rows, 4 * len(sizes)):
                return

    def _more_overlaps(self, end: float) -> Iterator[Round]:
        """A rewrite may be wrong for only one way of shifting two arguments over each other."""
        aliased = self.generator.aliasable(self._touched) if self.tally.usable else ()
        styles = [style for style in STYLES if style in self._proven]
        affordable = self.settings.allowance // (self._longest + _STEPS_TO_SET_UP)
        for attempt in range(min(affordable, 4 * self.settings.trials) if aliased else 0):
            if not self._has_time(end, "overlapping arguments"):
                return
            world = self._world(styles[attempt % len(styles)], attempt, "overlaps")
            call = Call(self.generator, self.generator.trial(world, Sizing.EQUAL, aliased))
            played = self._judge(world, [call], self._limits())
            yield played
            self.tally.on_edges += played.before.stop is None

    def _call_sequences(self, end: float) -> Iterator[Round]:
        """A global or a variable may hold what earlier calls left in it."""
        if not self._has_state:
            return
        program, trials = self.referee.before, self.settings.trials
        others = [Generator(program, program.functions[name], {}) for name in self.siblings]
        functions = [self.generator, *others]
        styles = [style for style in STYLES if style in self._proven] or STYLES
        cost, spent = self._longest + _STEPS_TO_SET_UP, 0
        longest = max(2, self.settings.allowance // (8 * cost))
        for attempt in range(trials * min(len(functions), 8)):
            is_affordable = spent < self.settings.allowance or attempt < trials // 4
            if not (is_affordable and self._has_time(end, "sequences of calls")):
                return
            world = self._world(styles[attempt % len(styles)], attempt, "calls")
            rng = np.random.default_rng(world.seed)
            picks = rng.integers(len(functions), size=min(_CALLS[attempt % len(_CALLS)], longest))
            picks[-1 if attempt % 2 else 0] = 0  # This function comes first or last.
            calls = []
            for position, pick in enumerate(picks):
                style = styles[rng.integers(len(styles))]
                trial = functions[pick].trial(
                    replace(world, seed=world.seed + position, style=style)
                )
                calls.append(Call(functions[pick], trial))
            played = self._judge(world, calls, self._limits())
            yield played
            spent += cost * len(played.calls)
            if len(played.calls) > 1:
                self.tally.sequences += 1
                self.tally.add_doubt(played.doubt)

    def _has_time(self, end: float, activity: str) -> bool:
        progress = self.referee.progress
        progress.text = f"@{self.name}: {activity}"
        progress.show()
        if not self.tally.has_evidence:
            end = progress.deadline
        has_time = time.process_time() + self._last_seconds < end
        self.tally.is_out_of_time |= not has_time
        return has_time

    def _choose(self, choices: Sequence[_Choice], attempt: int) -> _Choice:
        """Choices take turns. One on which BEFORE only ever fails drops out, if others work."""
        allowed = 1 if self._longest > _FIRST_STEPS else _MAX_FAILURES
        working = [
            each
            for each in choices
            if each in self._proven or self._failures[each] < allowed or not self.tally.usable
        ]
        return working[attempt % len(working)]

    def _world(self, style: Style, attempt: int, *phase: str) -> World:
        seed = digest(self.settings.seed, self.name, attempt, *phase)
        size = _SIZES[(attempt + attempt // len(_SIZES)) % len(_SIZES)]
        return World(seed, size, hostile=attempt % 4 in (1, 2), style=style)

    def _limits(self) -> Limits:
        stated = self.settings.max_steps
        steps = stated or (sys.maxsize if self.settings.is_patient else _FIRST_STEPS)
        if not self.tally.usable:
            return Limits(steps, steps, is_elastic=stated is None)
        ample = 4 * SLACK * self._longest
        if self._endless:
            # Some inputs never end: do not spend the whole limit on each of them.
            return Limits(min(max(_FEW_STEPS, ample), stated or sys.maxsize), steps)
        return Limits(stated or max(_FIRST_STEPS, ample), steps)

    def _judge(self, world: World, calls: Sequence[Call], limits: Limits) -> Round:
        start = time.process_time()
        played = self.referee.judge(world, calls, limits)
        self._last_seconds = time.process_time() - start
        for side in played.sides:
            self._has_state |= side.machine.has_state
            self.tally.is_out_of_time |= isinstance(side.stop, Timeout)
        if played.before.stop is None and not world.style.edge:
            self._longest = max(self._longest, played.before.machine.steps)
        return played

    def _why_not_counted(self, played: Round) -> SetAside | None:
        before, stop = played.before, played.before.stop
        if played.after and isinstance(played.after.stop, Timeout):
            stop = played.after.stop
        if isinstance(stop, Abort):
            is_all_there_is = self._is_settled or before.machine.trace
            return None if is_all_there_is else SetAside("fails an assertion", str(stop))
        if stop is not None:
            return SetAside("faults" if isinstance(stop, Fault) else ENDLESS, str(stop))
        outputs = blank_outputs(before, played.calls[-1].trial)
        if outputs and all(outputs.values()):
            return SetAside("shows nothing", "every result is NaN or poison")
        self.tally.add_blanks({name for name, is_blank in outputs.items() if is_blank})
        return None

    def _verdict(self, status: Status, summary: str, details: Sequence[str] = ()) -> Verdict:
        uninterpreted = tuple(sorted(self.referee.uninterpreted))
        return Verdict(status, f"@{self.name}: {summary}", tuple(details), uninterpreted)

    def _counterexample(self, played: Round) -> Verdict:
        summary, last = str(played.difference), played.calls[-1].function.name
        if len(played.calls) > 1 or last != self.name:
            summary = f"in call {len(played.calls)}, of @{last}, {summary}"
        return self._verdict("different", summary, describe(played))


def _was_cut_short(played: Round) -> bool:
    return any(isinstance(side.stop, Limit | Unsupported) for side in played.sides)
