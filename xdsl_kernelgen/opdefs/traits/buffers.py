"""What the buffer analysis needs to know of an op, beyond its effects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from xdsl.ir import Operation
from xdsl.traits import OpTrait

from xdsl_kernelgen.opdefs.traits.regions import RunsRegions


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
class Structured(RunsRegions):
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
