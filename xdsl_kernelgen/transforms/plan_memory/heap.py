"""Adds up the bytes that are held at each program point."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.analysis.sizes.polynomials import Maximum, Number, largest
from xdsl_kernelgen.analysis.sizes.symbols import evaluated

_MAX_PEAKS = 16
"""With sizes that are known only at run time, any of several points may be the peak."""


class Held(NamedTuple):
    """Bytes that are held from `start` to `end`, inclusive."""

    start: Point
    end: Point
    size: Number


class Total:
    """The bytes that are held together."""

    def __init__(self, held: Iterable[Held]) -> None:
        changes: dict[Point, list[Number]] = {}
        for start, end, size in held:
            changes.setdefault(start, [0, 0])[0] += size
            changes.setdefault(end, [0, 0])[1] += size
        self._points = sorted(changes)
        self._at: list[Number] = []
        self._after: list[Number] = [0]
        """Entry `i` is for the points just before `_points[i]`."""
        self.summits: dict[Point, Number] = {}
        """The totals at the points after which they fall."""
        for point in self._points:
            taken, released = changes[point]
            self._at.append(self._after[-1] + taken)
            self._after.append(self._at[-1] - released)
            if released:
                self.summits[point] = self._at[-1]

    def at(self, point: Point) -> Number:
        index = bisect_left(self._points, point)
        is_a_change = self._points[index : index + 1] == [point]
        return self._at[index] if is_a_change else self._after[index]

    def peak(self, *, round_up: bool) -> Maximum:
        return largest(self.summits.values(), _MAX_PEAKS, round_up=round_up)

    def typical_summit(self) -> Point:
        """The last point of the peak, if each unknown size is a typical one."""
        return max(self.summits, key=lambda p: (evaluated(self.summits[p]), p), default=0)

    def typical_peak(self) -> Number:
        return self.at(self.typical_summit())
