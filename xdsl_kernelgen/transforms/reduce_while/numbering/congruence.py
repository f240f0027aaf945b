"""Gives two nodes of a graph the same number if they always have the same value. It knows no IR.

Two nodes are equal if they have the same label and equal operands. A phi, which chooses among its
sources, also equals those if they are all equal. Until they turn out not to be, it is a *copy* of
the first one, and changes its number whenever that does.

The nodes start in one class for each label. When some nodes move to a new class, the classes of
their users split. The largest part of a class keeps its number, as in Hopcroft's algorithm, so a
node that is no copy moves only a logarithmic number of times.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import count


@dataclass(eq=False, slots=True)
class Node:
    """A value. Without a label, it equals only its own copies."""

    label: Hashable = None
    operands: Sequence[Node] = ()
    sources: Sequence[Node] = ()
    """For a phi, the values that it may be."""
    is_copy: bool = False
    number: int = 0
    users: list[tuple[Node, int]] = field(default_factory=list)
    """Each with the position of this node among its operands. Copies watch their sources at -1."""
    copies: list[Node] = field(default_factory=list)
    """The phis whose first source this is."""


def number_nodes(nodes: Sequence[Node]) -> None:
    """Sets `number` and `is_copy` of each node."""
    by_label: dict[Hashable, list[Node]] = defaultdict(list)
    for index, node in enumerate(nodes):
        node.number, node.is_copy = -1 - index, bool(node.sources)
        for position, operand in enumerate(node.operands):
            operand.users.append((node, position))
        for source in node.sources:
            source.users.append((node, -1))
        if node.is_copy:
            node.sources[0].copies.append(node)
        else:
            by_label[node if node.label is None else node.label].append(node)
    classes = _Classes()
    parts: list[Collection[Node]] = [*by_label.values()]
    while parts:
        moved = [node for part in parts for node in classes.add(part)]
        parts = classes.split_users_of(moved)


class _Classes:
    def __init__(self) -> None:
        self._numbers = count()
        self._members: dict[int, set[Node]] = {}
        """The nodes of each class that are no copies."""

    def add(self, members: Collection[Node]) -> list[Node]:
        """Moves `members` to a new class, with their copies. Returns all that have moved."""
        number, moved = next(self._numbers), [*members]
        self._members[number] = set(members)
        for node in moved:
            node.number = number
            moved += (each for each in node.copies if each.is_copy)
        return moved

    def split_users_of(self, moved: Sequence[Node]) -> list[Collection[Node]]:
        """Takes out the parts that are to become new classes."""
        changes: dict[Node, set[tuple[int, int]]] = defaultdict(set)
        for node in moved:
            for user, position in node.users:
                if position >= 0 or user.is_copy:
                    changes[user].add((position, node.number))

        # The members of a class had equal operands, so only those that moved need comparing.
        by_change: dict[int, dict[Hashable, list[Node]]] = defaultdict(lambda: defaultdict(list))
        former_copies: dict[Hashable, list[Node]] = defaultdict(list)
        for node, changed in changes.items():
            if not node.is_copy:
                by_change[node.number][frozenset(changed)].append(node)
            elif any(source.number != node.number for source in node.sources):
                node.is_copy = False
                operands = (operand.number for operand in node.operands)
                former_copies[node.number, node.label, *operands].append(node)

        parts: list[Collection[Node]] = [*former_copies.values()]
        for number, groups in by_change.items():
            parts += self._all_but_the_largest(number, [*groups.values()])
        return parts

    def _all_but_the_largest(self, number: int, groups: list[list[Node]]) -> list[Collection[Node]]:
        """Of `groups`, and the members of the class that are in none of them."""
        unchanged = self._members[number]
        for group in groups:
            unchanged.difference_update(group)
        largest = max(groups, key=len)
        if len(largest) <= len(unchanged):
            return [*groups]
        self._members[number] = set(largest)
        return [part for part in (*groups, unchanged) if part and part is not largest]
