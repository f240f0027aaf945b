"""A segment tree, for the largest of many numbers that change in runs."""


class RangeMaximum:
    """A list of numbers, all zero at first. Adding to a run of them takes logarithmic time."""

    def __init__(self, length: int) -> None:
        self._leaves = 1 << length.bit_length()
        self._added = [0] * (2 * self._leaves)
        """For a node, what has been added to all the numbers under it."""
        self._largest = [0] * (2 * self._leaves)
        """For a node, the largest number under it, leaving out what its ancestors add."""

    @property
    def maximum(self) -> int:
        return self._largest[1]

    def add(self, start: int, end: int, amount: int) -> None:
        """To the numbers from `start` up to, but not with, `end`."""
        if start >= end:
            return
        low, high = start + self._leaves, end + self._leaves
        while low < high:
            if low % 2:
                self._add_to_node(low, amount)
            if high % 2:
                self._add_to_node(high - 1, amount)
            low, high = (low + 1) // 2, high // 2
        for leaf in start, end - 1:
            node = leaf + self._leaves
            while node := node // 2:
                children = self._largest[2 * node], self._largest[2 * node + 1]
                self._largest[node] = max(children) + self._added[node]

    def _add_to_node(self, node: int, amount: int) -> None:
        self._added[node] += amount
        self._largest[node] += amount
