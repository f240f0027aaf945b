"""What the buffer analyses need to know of MLIR's ops, beyond their effects."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from xdsl.ir import Operation, SSAValue
from xdsl.traits import OpTrait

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


class Asserts(OpTrait):
    """The op may end the program, and touches no buffer."""


class Prints(OpTrait):
    """The op writes its operands out, and touches no buffer."""


class IsView(OpTrait):
    """The first result is a part or the whole of the first operand."""


class AnyLayout(OpTrait):
    """The op stays valid, and means the same, if an operand gets other strides."""


class SeesAddress(OpTrait):
    """The op can tell its buffers from others with the same contents."""


class Copies(OpTrait):
    """The op makes its second operand equal to its first, unless it converts the elements."""


FIRST = -1
"""The subscript that is always 0."""


class Indexing(NamedTuple):
    """How the loops of a linalg op run over its operands."""

    loops: int
    subscripts: Sequence[tuple[int | None, ...]]
    """For each dimension of each operand: a loop, `FIRST`, or `None` for any other expression."""


@dataclass(frozen=True)
class Structured(OpTrait):
    """A linalg op, which applies a scalar payload to the elements of `ins` and `outs`."""

    indexing: Callable[[Operation], Indexing | None]


class Reach(Enum):
    IN_BOUNDS = auto()
    """It masks the lanes that are out of bounds, or promises that none is."""
    CONSECUTIVE = auto()
    """It goes on from the indices `at` of `base`, whatever lies there."""
    ANYWHERE = auto()


@dataclass(frozen=True)
class VectorAccess(OpTrait):
    """The op needs only that the last dimension of its buffer is contiguous."""

    reach: Reach
