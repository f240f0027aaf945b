"""Sorts the boxes of one buffer into cells, so that boxes in different cells are apart."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from xdsl_kernelgen.analysis.buffers.views import Box


class Grid:
    """Cuts each dimension wherever none of the given boxes reaches across."""

    def __init__(self, base: int, boxes: Sequence[Box]) -> None:
        self._base = base
        dimensions = zip(*(box.bounds for box in boxes if box.base == base), strict=False)
        self._cuts = [_cuts(intervals) for intervals in dimensions]

    def cell_of(self, box: Box | None) -> tuple[int, ...] | None:
        """`None` for all that does not lie in one cell."""
        if box is None or box.base != self._base:
            return None
        cell = []
        for (low, high), cuts in zip(box.bounds, self._cuts, strict=False):
            cell.append(bisect_right(cuts, low))
            if bisect_right(cuts, high) != cell[-1]:
                return None
        return tuple(cell)


def _cuts(intervals: Iterable[tuple[float, float]]) -> list[float]:
    (_, reached), *others = sorted(intervals)
    cuts = []
    for low, high in others:
        if low > reached:
            cuts.append(low)
        reached = max(reached, high)
    return cuts
