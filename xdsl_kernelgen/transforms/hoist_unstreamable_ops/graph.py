"""The dependence graph of a block: which ops each op must follow."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby

from xdsl.ir import Block, Operation, OpResult
from xdsl.traits import IsTerminator

from xdsl_kernelgen.analysis.effects import Purity
from xdsl_kernelgen.analysis.purity import PurityAnalysis
from xdsl_kernelgen.dialects.flow import Streamable
from xdsl_kernelgen.ir.locations import name_of
from xdsl_kernelgen.ir.walk import Captures, block_ops
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.transforms.utils.refusal import Refusal


@dataclass(eq=False)
class OpNode:
    """An op, with all that decides where in its block it may go."""

    op: Operation
    streamable: bool
    inputs: list[OpNode]
    """The ops of the same block whose results it uses, itself or in its regions."""
    purity: Purity
    culprit: Operation
    """The op, perhaps in a region or a callee, that gives this one its purity."""


def is_streamable(op: Operation) -> bool:
    return facts.trait_of(op, Streamable) is not None


def count_streams(block: Block) -> int:
    return sum(1 for streamable, _ in groupby(block_ops(block), is_streamable) if streamable)


def movable_ops(block: Block) -> list[Operation]:
    ops = block_ops(block)
    return ops[:-1] if facts.trait_of(ops[-1], IsTerminator) else ops


class Dependencies:
    """Makes the nodes of all blocks of a module. Reordering a block does not outdate it."""

    def __init__(self, module: Operation) -> None:
        self._purity = PurityAnalysis(module)
        self._captures = Captures()
        self._nodes: dict[Operation, OpNode] = {}

    def add(self, op: Operation) -> OpNode:
        """The node of `op`. The ops above it in its block must have been added."""
        values = (*op.operands, *self._captures.of(op))
        sources = [v.op for v in values if isinstance(v, OpResult) and v.op.parent is op.parent]
        below = {source for source in sources if source not in self._nodes}
        if below and op.parent:  # A graph region or an unreachable block allows that.
            last = [each for each in block_ops(op.parent) if each in below][-1]
            raise Refusal(f"'{name_of(op)}' uses {{op}} at {{at}} before it is defined", last)
        inputs = [self._nodes[source] for source in sources]
        self._nodes[op] = OpNode(op, is_streamable(op), inputs, *self._purity.of(op))
        return self._nodes[op]
