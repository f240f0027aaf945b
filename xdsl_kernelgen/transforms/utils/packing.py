"""Gives offsets to blocks of bytes, so that two which are live at the same time do not overlap.

    offset
      ^    +---+ +-----+
      |    | b | |  d  |        `height` is the size of the arena. `peak` is the most bytes
      |  +-+---+-+-+---+        that are live at one point, and so a lower bound on the height.
      |  |   a   |c|
      +--+-------+-+------> program points

The best packing is hard to find. Two greedy methods go first, and one of them often reaches the
lower bound. If not, the search in `skyline` runs again and again, with other priorities, to beat
the best so far. Its budget counts work and its random numbers are seeded, so the result is the
same on every run.
"""

from bisect import bisect_left, insort
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate
from math import gcd, lcm
from random import Random
from typing import NamedTuple

from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.transforms.utils.skyline import WORK_OF_A_STEP, Problem, Rectangle, Search

_STEPS_FOR_EACH_SPAN, _MAX_STEPS = 700, 150_000
"""The budget of the search. The most steps take about a second."""
_MIN_STEPS_FOR_EACH_SPAN = 30
"""A problem that is too large for `_MAX_STEPS` still gets enough for about one try."""
_WORK_TO_SET_UP_A_SPAN = 6
_PAIRS, _PAIRS_FOR_EACH = 100_000, 50
"""With more pairs that are live at once, `largest_first` gives up, to stay linear."""


class Span(NamedTuple):
    """Bytes that are taken from `start` to `end`, inclusive."""

    start: Point
    end: Point
    size: int
    alignment: int = 1


def aligned(offset: int, alignment: int) -> int:
    return offset + -offset % alignment


def _events(spans: Sequence[Span]) -> list[tuple[Point, bool, int]]:
    """In order: a point, whether a span ends there, and its number."""
    starts = ((span.start, False, number) for number, span in enumerate(spans))
    return sorted([*starts, *((span.end, True, number) for number, span in enumerate(spans))])


def totals(spans: Sequence[Span]) -> list[tuple[Point, int]]:
    """The bytes that are taken after each start and each end."""
    events = _events(spans)
    totals = accumulate(-spans[n].size if ends else spans[n].size for _, ends, n in events)
    return [(point, total) for (point, _, _), total in zip(events, totals, strict=True)]


def peak(spans: Sequence[Span]) -> int:
    return max((total for _, total in totals(spans)), default=0)


def height(spans: Sequence[Span], offsets: Sequence[int]) -> int:
    return max((at + span.size for span, at in zip(spans, offsets, strict=True)), default=0)


def pack(spans: Sequence[Span]) -> list[int]:
    """The offset of each span."""
    best = _in_order_of_time(spans)
    if height(spans, best) > peak(spans) and (greedy := largest_first(spans)) is not None:
        best = min(best, greedy, key=lambda offsets: height(spans, offsets))
    return improved(spans, best)


def improved(spans: Sequence[Span], best: list[int], at_zero: Collection[int] = ()) -> list[int]:
    """Searches until the lower bound, with padding, is reached or the budget is spent.

    The spans whose numbers are in `at_zero` have the offset 0 in `best`, and keep it.
    """
    if height(spans, best) <= peak(spans):
        return best
    problem, random, work = Problem(_boxes(spans), at_zero), Random(0), 0
    # With mixed alignments the lower bound leaves out some padding, and may be out of reach.
    fully_padded = peak([each._replace(size=aligned(each.size, each.alignment)) for each in spans])
    while (to_beat := height(spans, best)) > problem.lower_bound:
        budget = _budget(len(spans), is_close=to_beat <= fully_padded + fully_padded // 100)
        if work >= budget:
            break
        search = Search(problem, to_beat, _priorities(problem, random))
        found = search.run(budget - work)
        work += search.work + _WORK_TO_SET_UP_A_SPAN * len(spans)
        if found is not None:
            best = [found.get(number, 0) for number in range(len(spans))]
    return best


def _budget(count: int, is_close: bool) -> int:
    """The work that the search may do on `count` spans. It is little if only 1% is left to gain."""
    steps = max(min(_STEPS_FOR_EACH_SPAN * count, _MAX_STEPS), _MIN_STEPS_FOR_EACH_SPAN * count)
    if is_close:
        steps //= 16
    return steps * WORK_OF_A_STEP


def _boxes(spans: Sequence[Span]) -> list[Rectangle]:
    """The spans that have bytes, in as few sections as keep the same ones apart.

        points    0 1 2 3 4 5 6        sections   0 1
                  [-a-]   [-c-]                   a c
                    [---b---]                     b b

    Every offset is a multiple of what all alignments have in common, so the sizes are padded to it.
    """
    unit = gcd(*(span.alignment for span in spans if span.size))
    boxes: list[Rectangle] = []
    lefts: dict[int, int] = {}
    section, last_was_an_end = -1, True
    for _, ends, number in _events(spans):
        span = spans[number]
        if span.size == 0:
            continue
        if ends:
            size = aligned(span.size, unit)
            boxes.append(Rectangle(lefts[number], section + 1, size, span.alignment, number))
        else:
            if last_was_an_end:
                section += 1
            lefts[number] = section
        last_was_an_end = ends
    return boxes


def _priorities(problem: Problem, random: Random) -> dict[int, float]:
    """Roughly by area, by length or by size, as none of them is the best for every problem."""
    by_length, by_size = random.choice([(True, True), (True, False), (False, True)])
    priorities = {}
    for box in problem.boxes:
        length = box.right - box.left if by_length else 1
        size = box.size if by_size else 1
        priorities[box.number] = length * size * random.uniform(1, 3)
    return priorities


def largest_first(spans: Sequence[Span], given: Mapping[int, int] = {}) -> list[int] | None:
    """Each span in turn takes the lowest gap that fits it, unless its offset is `given`.

    Returns `None` if too many are live at once.
    """
    if (neighbours := _neighbours(spans)) is None:
        return None
    offsets = dict(given)
    free = (number for number in range(len(spans)) if number not in given)
    for number in sorted(free, key=lambda n: -spans[n].size):
        span, offset = spans[number], 0
        taken = sorted((offsets[n], spans[n].size) for n in neighbours[number] if n in offsets)
        for start, size in taken:
            if offset + span.size <= start:
                break
            offset = max(offset, aligned(start + size, span.alignment))
        offsets[number] = offset
    return [offsets[number] for number in range(len(spans))]


def _neighbours(spans: Sequence[Span]) -> list[list[int]] | None:
    """For each span, those that are live at the same time. `None` if there are too many."""
    found: list[list[int]] = [[] for _ in spans]
    live: set[int] = set()
    pairs_left = _PAIRS + _PAIRS_FOR_EACH * len(spans)
    for _, ends, number in _events(spans):
        if ends:
            live.remove(number)
            continue
        pairs_left -= len(live)
        if pairs_left < 0:
            return None
        found[number] += live
        for other in live:
            found[other].append(number)
        live.add(number)
    return found


def _in_order_of_time(spans: Sequence[Span]) -> list[int]:
    """As `malloc` would: each takes the smallest gap that fits it, or else the top."""
    unit = lcm(*(span.alignment for span in spans))
    offsets, gaps = [0] * len(spans), _Gaps()
    for _, ends, number in _events(spans):
        size = aligned(spans[number].size, unit)
        if size == 0:
            continue
        if ends:
            gaps.give(offsets[number], offsets[number] + size)
        else:
            offsets[number] = gaps.take(size)
    return offsets


class _Gaps:
    """The free ranges of bytes, as a best-fit allocator keeps them."""

    def __init__(self) -> None:
        self._top = 0
        """All is free from here on."""
        self._by_size: list[tuple[int, int]] = []
        self._end_of: dict[int, int] = {}
        self._start_of: dict[int, int] = {}

    def take(self, size: int) -> int:
        index = bisect_left(self._by_size, (size, 0))
        if index == len(self._by_size):
            self._top += size
            return self._top - size
        start, end = self._remove(self._by_size[index][1])
        if start + size < end:
            self.give(start + size, end)
        return start

    def give(self, start: int, end: int) -> None:
        if start in self._start_of:
            start, _ = self._remove(self._start_of[start])
        if end in self._end_of:
            _, end = self._remove(end)
        if end == self._top:
            self._top = start
        else:
            self._end_of[start], self._start_of[end] = end, start
            insort(self._by_size, (end - start, start))

    def _remove(self, start: int) -> tuple[int, int]:
        end = self._end_of.pop(start)
        del self._start_of[end]
        del self._by_size[bisect_left(self._by_size, (end - start, start))]
        return start, end
