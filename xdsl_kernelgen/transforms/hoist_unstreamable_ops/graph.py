"""What each op of a block must follow."""

from __future__ import annotations

from itertools import groupby
from typing import NamedTuple

from xdsl.ir import Block, Operation, OpResult
from xdsl.traits import IsTerminator

from xdsl_kernelgen.analysis.effects import Purities, Purity
from xdsl_kernelgen.analysis.symbols import Symbols
from xdsl_kernelgen.dialects.flow import Streamable
from xdsl_kernelgen.ir.walk import Captures, block_ops
from xdsl_kernelgen.opdefs import facts


class Node(NamedTuple):
    op: Operation
    streamable: bool
    purity: Purity
    inputs: list[int]
    """The earlier nodes whose results the op uses, itself or in its regions."""
    culprit: Operation
    """The op, perhaps in a region or a callee, that gives this one its purity."""


class Unordered(NamedTuple):
    """A use above its definition, as graph regions and unreachable blocks may have."""

    user: Operation
    definition: Operation


def is_streamable(op: Operation) -> bool:
    return facts.trait_of(op, Streamable) is not None


def count_streams(block: Block) -> int:
    return sum(streamable for streamable, _ in groupby(map(is_streamable, block_ops(block))))


class Dependencies:
    """Reordering a block changes neither purity nor captures, so one instance serves a module."""

    def __init__(self) -> None:
        self._purities = Purities(Symbols())
        self._captures = Captures()

    def of(self, block: Block) -> list[Node] | Unordered:
        """A node for each op of `block` but its terminator."""
        ops = block_ops(block)
        if facts.trait_of(ops[-1], IsTerminator):
            ops.pop()
        number = {op: i for i, op in enumerate(ops)}
        nodes = []
        for i, op in enumerate(ops):
            values = (*op.operands, *self._captures.of(op))
            inputs = [number[v.op] for v in values if isinstance(v, OpResult) and v.op in number]
            if (latest := max(inputs, default=-1)) >= i:
                return Unordered(op, ops[latest])
            purity, culprit = self._purities.of(op), self._purities.culprit(op)
            nodes.append(Node(op, is_streamable(op), purity, inputs, culprit))
        return nodes
