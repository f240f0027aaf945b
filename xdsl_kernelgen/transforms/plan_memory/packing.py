"""Gives offsets to blocks of bytes, so that two which are live at the same time do not overlap.

    offset
      ^    +---+ +-----+
      |    | b | |  d  |        `height` is the size of the arena. `peak` is the most bytes
      |  +-+---+-+-+---+        that are live at one point, and so a lower bound on the height.
      |  |   a   |c|
      +--+-------+-+------> program points

The best packing is hard to find. This tries a few orders that are known to do well, and stops at
one that reaches the lower bound.
"""

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from xdsl_kernelgen.analysis.order import Point

_TRIES = 5
_PAIRS, _PAIRS_FOR_EACH = 100_000, 50
"""With more pairs that are live at once, only `_in_order_of_time` is tried, to stay linear."""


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
    best, bound = _in_order_of_time(spans), peak(spans)
    attempts = _attempts(spans, bound)
    while height(spans, best) > bound and (offsets := next(attempts, None)) is not None:
        if height(spans, offsets) < height(spans, best):
            best = offsets
    return best


def _attempts(spans: Sequence[Span], bound: int) -> Iterator[list[int]]:
    """If an order overshoots the bound, the spans that overshot go first and it is tried again."""
    if (neighbours := _neighbours(spans)) is None:
        return
    for order in _orders(spans, neighbours):
        for _ in range(_TRIES):
            offsets = _greedy(spans, neighbours, order)
            yield offsets
            overshot = {n for n in order if offsets[n] + spans[n].size > bound}
            order = [n for n in order if n in overshot] + [n for n in order if n not in overshot]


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


def _orders(spans: Sequence[Span], neighbours: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """The orders in which `_greedy` places the spans."""
    numbers = range(len(spans))
    by_size = sorted(numbers, key=lambda n: -spans[n].size)
    yield by_size

    # The *breadth* of a span is the most bytes that are live at any point of it.
    total_at = dict(sorted(totals(spans), key=lambda each: each[1]))  # The highest one stays.
    breadths = []
    for n, span in enumerate(spans):
        starts = [spans[other].start for other in (n, *neighbours[n])]
        breadths.append(max(total_at[start] for start in starts if start >= span.start))
    yield sorted(by_size, key=lambda n: -breadths[n])

    lengths = [span.end - span.start for span in spans]
    yield sorted(by_size, key=lambda n: -lengths[n])
    yield sorted(numbers, key=lambda n: -lengths[n] * spans[n].size)
    yield sorted(by_size, key=lambda n: spans[n].start)
    yield sorted(by_size, key=lambda n: -spans[n].end)


def _greedy(
    spans: Sequence[Span], neighbours: Sequence[Sequence[int]], order: Iterable[int]
) -> list[int]:
    """Each in turn takes the lowest gap that fits it."""
    offsets: dict[int, int] = {}
    for number in order:
        span, offset = spans[number], 0
        taken = sorted((offsets[n], spans[n].size) for n in neighbours[number] if n in offsets)
        for start, size in taken:
            if offset + span.size <= start:
                break
            offset = max(offset, aligned(start + size, span.alignment))
        offsets[number] = offset
    return [offsets[number] for number in range(len(spans))]


def _in_order_of_time(spans: Sequence[Span]) -> list[int]:
    """As `malloc` would: each takes the smallest gap that fits it, or else the top."""
    unit = max((span.alignment for span in spans), default=1)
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
