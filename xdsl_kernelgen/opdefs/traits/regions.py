"""How an op runs its regions, and how values flow through them. Every pass reads these traits.

    RunsRegions             linalg.generic, lmhlo.fusion
    |- RunsOnce             scf.execute_region
    |  `- Branches          scf.if, tfl.if
    |- Loop                 scf.while, tfl.while, a loop of your own
    |  `- CountedLoop       scf.for, affine.for
    `- ParallelLoop         scf.forall

An op with none of them may run its regions at any time, even after it has finished. None of them
says anything of effects. Passes ask `analysis.regions`, which also checks that an op fits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from xdsl.ir import Operation, Region, SSAValue
from xdsl.traits import OpTrait


class RunsRegions(OpTrait):
    """The op runs its regions before it finishes, any number of times."""


class RunsOnce(RunsRegions):
    """The op runs one region at most, and once. Its terminator gives the op its results."""


class Branches(RunsOnce):
    """The op chooses which of its regions runs, if any does."""


class ParallelLoop(RunsRegions):
    """The iterations of this loop may run at the same time. No other op's regions do."""


class Carried(NamedTuple):
    """Values that an op passes along side by side. Those at one position stay or go together."""

    senders: Sequence[Operation | Region]
    """Each passes them as its last operands: the op itself, or the terminator of a region."""
    receivers: Sequence[Sequence[SSAValue]]
    """The results, and the arguments of regions, that they become."""


@dataclass(frozen=True)
class Loop(RunsRegions):
    """The op runs its regions, of one block each, again and again. It may never end.

    `carried` says which values it passes along. Its other operands, and those of its terminators,
    decide how often it runs.
    """

    carried: Callable[[Any], Sequence[Carried]]


def _while_values(op: Operation) -> list[Carried]:
    arguments = (region.block.args for region in op.regions)
    return [Carried([op, *op.regions[1:]], [op.results, *arguments])]


WHILE = Loop(_while_values)
"""`while cond(values): values = body(values)`."""


def _for_values(op: Operation) -> list[Carried]:
    return [Carried([op, *op.regions], [op.results, op.regions[0].block.args[1:]])]


@dataclass(frozen=True)
class CountedLoop(Loop):
    """A loop that always ends. Its region takes a counter, and then values of any type."""

    carried: Callable[[Any], Sequence[Carried]] = _for_values
    bounds: Callable[[Any], tuple[SSAValue, SSAValue, SSAValue]] | None = None
    """The lower bound, the upper bound and the step, if they are operands."""


@dataclass(frozen=True)
class Forwards(OpTrait):
    """The op has no regions, and only passes values on, as `arith.select` and `cf.br` do."""

    flows: Callable[[Any], list[tuple[Sequence[SSAValue], Sequence[SSAValue]]]]
    """Gives pairs of some values, and those that they may become."""
