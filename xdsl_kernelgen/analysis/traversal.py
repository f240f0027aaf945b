"""Depth-first search of any directed graph, without recursion."""

from collections.abc import Callable, Iterable
from typing import TypeVar

NodeT = TypeVar("NodeT")


def postorder(
    starts: Iterable[NodeT], successors: Callable[[NodeT], Iterable[NodeT]]
) -> list[NodeT]:
    """`starts` and all that they reach. A node follows its successors, except around a cycle."""
    order: list[NodeT] = []
    seen: set[NodeT] = set()
    path: list[NodeT] = []
    unvisited = [iter(starts)]  # The starts, and then the successors of each node on the path.
    while unvisited:
        for node in unvisited[-1]:
            if node not in seen:
                seen.add(node)
                path.append(node)
                unvisited.append(iter(successors(node)))
                break
        else:
            unvisited.pop()
            if path:
                order.append(path.pop())
    return order
