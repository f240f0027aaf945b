"""Chooses the stacks to split, and their strips.

For a given limit on the live bytes, this is a shortest path through the operators: an edge is an
operator that fits as it is, or a stack in the fewest strips that fit. An edge has two lengths, the
added tail and the added work, so each operator keeps the paths that no other beats in both. A
lower limit shrinks the head and grows the tail, so many limits are tried.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.transforms.split_layers.strips import Split, SplitCost, Stack, Stage

_MAX_LAYERS = 32
"""In one stack."""
_COARSE, _FINE = 0.96, 0.996
"""The ratio of a limit to the one before, at first and then near the best one."""
_LEVELS_OF_WORK = 32
"""Paths whose work differs by less than the allowed work over this count as equal in it."""


class Choice(NamedTuple):
    """A path through the operators, as its last split and the path before that."""

    cost: SplitCost
    last: Split | None = None
    earlier: "Choice | None" = None

    def splits(self) -> list[Split]:
        found = []
        choice: Choice | None = self
        while choice is not None and choice.last is not None:
            found.append(choice.last)
            choice = choice.earlier
        return found[::-1]


class SplitSearch:
    """`steps` has a `Stage` for each operator that can be split, and else its live bytes."""

    def __init__(self, steps: Sequence[Stage | int], max_work: int) -> None:
        self._steps, self._max_work = steps, max_work
        self._live = [step.live if isinstance(step, Stage) else step for step in steps]
        self._peak = max(self._live, default=0)
        self._floor = max((step for step in steps if not isinstance(step, Stage)), default=0)
        self._stacks: dict[int, list[Stack]] = {}

    def choices(self, rank: Callable[[SplitCost], tuple[int, ...]]) -> list[Choice]:
        """The ways to lower the peak by more than they add to the tail, from the best `rank` on."""
        found = [*self._between(self._peak, self._floor, _COARSE)]
        peak = min((choice.cost for choice in found), key=rank).peak if found else self._peak
        high = min(int(peak / _COARSE), self._peak)
        found += self._between(high, max(int(peak * _COARSE), self._floor), _FINE)
        distinct = {choice.cost: choice for choice in found}
        return [distinct[cost] for cost in sorted(distinct, key=rank)]

    def is_in_a_stack(self, position: int) -> bool:
        """Whether enough strips could lower the bytes that are live at this operator."""
        ends = range(position, min(position + _MAX_LAYERS, len(self._steps)))
        return any(
            end - len(stack.layers) < position and stack.floor < self._live[position]
            for end in ends
            for stack in self._stacks_to(end)
        )

    def _between(self, high: int, low: int, ratio: float) -> Iterator[Choice]:
        limit = high
        while limit > low:
            limit = max(int(limit * ratio), low)
            if not (paths := self._paths(limit)):
                return
            yield from (path for path in paths if path.cost.peak + path.cost.tail < self._peak)
            limit = min(limit, max(path.cost.peak for path in paths))

    def _paths(self, limit: int) -> list[Choice]:
        paths = [[Choice(SplitCost(0, 0, 0))]]
        """For each operator, the paths that end before it."""
        reached = 0
        for end, live in enumerate(self._live):
            options: list[Choice] = []
            if live <= limit:
                options += (_with_peak(path, live) for path in paths[end])
            too_much = math.inf
            for stack in self._stacks_to(end):
                earlier = paths[end + 1 - len(stack.layers)]
                is_useful = stack.floor <= limit < stack.peak and stack.live_before < too_much
                if not earlier or not is_useful:
                    continue
                if (split := stack.split(limit)) is None:
                    too_much = stack.live_before  # A longer stack must begin with less to fit.
                else:
                    options += (_with_split(path, split) for path in earlier)
            paths.append(self._unbeaten(options))
            if paths[-1]:
                reached = end + 1
            elif end + 1 - reached >= _MAX_LAYERS:
                return []
        return paths[-1]

    def _unbeaten(self, paths: list[Choice]) -> list[Choice]:
        """Each that stays adds more tail than the one before, and less work."""
        kept: list[Choice] = []
        most_work = self._max_work
        for path in sorted(paths, key=lambda path: (path.cost.tail, path.cost.work)):
            if path.cost.work <= most_work and path.cost.tail < self._peak - self._floor:
                kept.append(path)
                most_work = path.cost.work - 1 - self._max_work // _LEVELS_OF_WORK
        return kept

    def _stacks_to(self, end: int) -> list[Stack]:
        """The stacks that end with this operator, and may lower the peak, from the shortest on."""
        if end not in self._stacks:
            stacks = map(Stack, self._stages_to(end))
            self._stacks[end] = [stack for stack in stacks if stack.floor < stack.peak]
        return self._stacks[end]

    def _stages_to(self, end: int) -> Iterator[list[Stage]]:
        stages: list[Stage] = []
        sliceable: set[tuple[Operation, int]] = set()
        for step in reversed(self._steps[max(end + 1 - _MAX_LAYERS, 0) : end + 1]):
            if not isinstance(step, Stage):
                return
            if stages and not _is_only_used_at(step.layer.result, sliceable):
                return
            stages = [step, *stages]
            sliceable.update((step.layer.op, index) for index in step.layer.row_operands)
            yield stages


def _is_only_used_at(value: SSAValue, operands: set[tuple[Operation, int]]) -> bool:
    uses = ((use.operation, use.index) for use in value.uses)
    return value.first_use is not None and all(use in operands for use in uses)


def _with_peak(path: Choice, live: int) -> Choice:
    return path if live <= path.cost.peak else path._replace(cost=path.cost._replace(peak=live))


def _with_split(path: Choice, split: Split) -> Choice:
    old, new = path.cost, split.cost
    total = SplitCost(max(old.peak, new.peak), old.tail + new.tail, old.work + new.work)
    return Choice(total, split, path)
