"""Lists of accesses, each sorted by program point, so that a search takes logarithmic time."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Hashable, Iterable, Iterator, Sequence
from operator import attrgetter

from xdsl_kernelgen.analysis.buffers.model import Access
from xdsl_kernelgen.analysis.buffers.views import Box, Views
from xdsl_kernelgen.analysis.order import Point

point_of = attrgetter("point")

_MAX_UNSPLIT = 16
"""A key with more accesses than this is split by the parts of the buffer that they touch."""


def between(accesses: Sequence[Access], low: Point, high: Point) -> Iterator[Access]:
    """Those of a sorted list from `low` to `high`, inclusive."""
    for index in range(bisect_left(accesses, low, key=point_of), len(accesses)):
        if accesses[index].point > high:
            return
        yield accesses[index]


class AccessIndex:
    """The reads, the writes and the frees under each key. An access may be under several keys."""

    def __init__(self, views: Views) -> None:
        self.reads: dict[Hashable, list[Access]] = {}
        self.writes: dict[Hashable, list[Access]] = {}
        self.frees: dict[Hashable, list[Access]] = {}
        """The accesses that do nothing else. They are not among the `writes`."""
        self._views = views
        self._grids: dict[Hashable, Grid] = {}

    def _tables_of(self, access: Access) -> list[dict[Hashable, list[Access]]]:
        tables = [self.reads] if access.reads else []
        if access.writes:
            tables.append(self.frees if access.only_frees else self.writes)
        return tables

    def add(self, access: Access, keys: set[Hashable]) -> None:
        if self._grids:
            keys |= {self._cell_key(key, access) for key in keys if key in self._grids}
        keys -= access.keys
        for table in self._tables_of(access):
            for key in keys:
                listed = table.setdefault(key, [])
                if listed and listed[-1].point > access.point:
                    insort(listed, access, key=point_of)
                else:
                    listed.append(access)
        access.keys |= keys

    def remove(self, access: Access) -> None:
        for table in self._tables_of(access):
            for key in access.keys:
                if listed := table.get(key):
                    first = bisect_left(listed, access.point, key=point_of)
                    del listed[listed.index(access, first)]
        access.keys.clear()

    def drop(self, key: Hashable) -> None:
        """Empty the lists of `key` at once. Removing one access after another would be slow."""
        for table in self.reads, self.writes, self.frees:
            table.pop(key, None)

    def keys_near(self, key: Hashable, box: Box) -> list[Hashable]:
        """Keys that have all the accesses of `key` which may touch `box`, and few others."""
        if key not in self._grids:
            self._split(key, box)
        cell = self._grids[key].cell_of(box) if key in self._grids else None
        return [key] if cell is None else [(key, "cell", cell), (key, "cell", None)]

    def _split(self, key: Hashable, box: Box) -> None:
        lists = [table.get(key, ()) for table in (self.reads, self.writes, self.frees)]
        if sum(map(len, lists)) > _MAX_UNSPLIT:
            accesses = [access for listed in lists for access in listed]
            boxes = (self._views.box(access.buffer) for access in accesses if access.buffer)
            self._grids[key] = Grid(box.base, [box, *filter(None, boxes)])
            for access in sorted(accesses, key=point_of):
                self.add(access, {self._cell_key(key, access)})

    def _cell_key(self, key: Hashable, access: Access) -> Hashable:
        box = self._views.box(access.buffer) if access.stays_in_view and access.buffer else None
        return key, "cell", self._grids[key].cell_of(box)


class Grid:
    """Sorts the boxes of one buffer into cells, so that boxes in different cells are disjoint.

        boxes     [0  3] [4   9] [10  15]
                           [6 7]
        cells     |  0  |   1   |   2   |

    Each dimension is cut wherever none of the given boxes reaches across.
    """

    def __init__(self, base: int, boxes: Sequence[Box]) -> None:
        self._base = base
        dimensions = zip(*(box.bounds for box in boxes if box.base == base), strict=False)
        self._cuts = [_cuts(intervals) for intervals in dimensions]

    def cell_of(self, box: Box | None) -> tuple[int, ...] | None:
        """`None` for anything that does not lie in one cell."""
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
