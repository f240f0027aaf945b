"""How an op runs its regions, and how values flow through them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from xdsl.ir import Operation, Region, SSAValue
from xdsl.traits import (
    OpTrait,
)


class Carried(NamedTuple):
    """Values that an op passes along side by side. Those at one position stay or go together."""

    senders: Sequence[Operation | Region]
    """Each passes them as its last operands: the op itself, or the terminator of a region."""
    receivers: Sequence[Sequence[SSAValue]]
    """The results, and the arguments of regions, that they become."""


@dataclass(frozen=True)
class Loop(OpTrait):
    """The op runs its regions, of one block each, again and again.

    `carried` says which values it passes along. Its other operands, and those of its terminators,
    decide how often it runs. The trait says nothing of effects.
    """

    carried: Callable[[Any], Sequence[Carried]]


def _while_values(op: Operation) -> list[Carried]:
    arguments = (region.block.args for region in op.regions)
    return [Carried([op, *op.regions[1:]], [op.results, *arguments])]


WHILE = Loop(_while_values)
"""`while cond(values): values = body(values)`."""
FOR = Loop(lambda op: [Carried([op, *op.regions], [op.results, op.regions[0].block.args[1:]])])
"""The one region has a counter, and then the values."""


class Branches(OpTrait):
    """The op runs at most one of its regions, whose terminator gives it its results."""


Flow = tuple[Sequence[SSAValue], Sequence[SSAValue]]
"""Values, and those that they become."""


@dataclass(frozen=True)
class Forwards(OpTrait):
    """The op only passes values on, to its results, its regions or its successors."""

    flows: Callable[[Any], list[Flow]]


class Yields(OpTrait):
    """A terminator whose operands are among the flows of its parent, if that has `Forwards`."""


class RunsOnce(OpTrait):
    """Each run of the op runs at most one of its regions, once. Any other op may be a loop."""


class Parallel(OpTrait):
    """A loop whose iterations may run at the same time."""


class Counted(OpTrait):
    """A loop whose first argument goes from the operand `lower` to `upper`, by `step`."""


class MayNotEnd(OpTrait):
    """A loop that runs on a condition."""
