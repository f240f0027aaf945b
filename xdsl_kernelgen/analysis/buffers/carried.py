"""The buffers that a loop carries without ever exchanging them.

    %result = scf.for iter_args(%each = %first) {
      write(%each)
      scf.yield %each
    }

A bufferizer leaves these for each tensor that it updates in place. All three are one buffer.
"""

from __future__ import annotations

from typing import Any

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.regions import Forwards
from xdsl_kernelgen.standard.common import CARRIES


class Slot:
    """One of the values that a loop carries."""

    def __init__(self, loop: Operation, index: int) -> None:
        body: Any = loop.regions[0].first_block
        from_end = index - len(loop.results)
        self.first: SSAValue = operands_of(loop)[from_end]
        self.argument: SSAValue = body.args[from_end]
        self.yielded: SSAValue = operands_of(body.last_op)[from_end]
        self.result: SSAValue = loop.results[index]


def is_loop(op: Operation | None) -> bool:
    """Whether `op` has slots, as `scf.for` and `affine.for` do."""
    return op is not None and bool(op.regions) and facts.trait_of(op, Forwards) is CARRIES


def _slot_of(value: SSAValue) -> Slot | None:
    if isinstance(value, OpResult):
        return Slot(value.op, value.index) if is_loop(value.op) else None
    if isinstance(value, BlockArgument) and value.index:  # The first is the counter.
        loop = value.block.parent_op()
        return Slot(loop, value.index - 1) if loop is not None and is_loop(loop) else None
    return None


class Carried:
    def __init__(self) -> None:
        self._is_steady: dict[SSAValue, bool] = {}

    def is_steady(self, slot: Slot) -> bool:
        """Whether each iteration yields what it was given, perhaps by way of other loops."""
        if slot.result not in self._is_steady:
            value: SSAValue | None = slot.yielded
            while isinstance(value, OpResult) and value.op.parent is slot.argument.owner:
                value = self.first_of(value)
            self._is_steady[slot.result] = value is slot.argument
        return self._is_steady[slot.result]

    def first_of(self, value: SSAValue) -> SSAValue | None:
        """What a loop starts with, if `value` is its argument or result and always equals that."""
        slot = _slot_of(value)
        return slot.first if slot is not None and self.is_steady(slot) else None
