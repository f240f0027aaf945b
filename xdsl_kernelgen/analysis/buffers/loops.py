"""Sees through a loop that passes a buffer on unchanged.

    %result = scf.for iter_args(%argument = %initial) {
      write(%argument)
      scf.yield %argument
    }

A bufferizer leaves such a loop for each tensor that it updates in place. All three are one buffer.
"""

from __future__ import annotations

from typing import NamedTuple

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.regions import can_capture, carried_by, senders_of
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.opdefs.facts import trait_of
from xdsl_kernelgen.opdefs.traits.regions import Loop


class IterArg(NamedTuple):
    """One of the values that a loop carries, under its four names."""

    initial: SSAValue
    argument: SSAValue
    yielded: SSAValue
    result: SSAValue

    @staticmethod
    def of(loop: Operation, index: int) -> IterArg:
        """The one that becomes the result `index` of a loop that `has_iter_args`."""
        body, from_end = loop.regions[0].block, index - len(loop.results)
        assert body.last_op is not None
        initial, yielded = operands_of(loop)[from_end], operands_of(body.last_op)[from_end]
        return IterArg(initial, body.args[from_end], yielded, loop.results[index])


class IterArgs:
    """Answers questions about the values that loops carry, and remembers the answers."""

    def __init__(self) -> None:
        self._loops: dict[Operation, bool] = {}
        self._is_unchanged: dict[SSAValue, bool] = {}

    def has_iter_args(self, op: Operation) -> bool:
        """Whether `op` is a loop that carries its values as `scf.for` does."""
        if not op.regions or not trait_of(op, Loop):
            return False
        if op not in self._loops:
            self._loops[op] = can_capture(op) and _is_like_scf_for(op)
        return self._loops[op]

    def is_unchanged(self, carried: IterArg) -> bool:
        """Whether each iteration yields what it was given, perhaps by way of other loops."""
        if carried.result not in self._is_unchanged:
            value: SSAValue | None = carried.yielded
            while isinstance(value, OpResult) and value.op.parent is carried.argument.owner:
                value = self.initial_value(value)
            self._is_unchanged[carried.result] = value is carried.argument
        return self._is_unchanged[carried.result]

    def initial_value(self, value: SSAValue) -> SSAValue | None:
        """What a loop starts with, if `value` is its argument or result and always equals that."""
        owner = value.owner
        loop = owner if isinstance(owner, Operation) else owner.parent_op()
        if loop is None or not self.has_iter_args(loop):
            return None
        assert isinstance(value, OpResult | BlockArgument)
        index = value.index
        if isinstance(value, BlockArgument):  # A counter may come before the carried values.
            index -= len(value.block.args) - len(loop.results)
        if index < 0:
            return None
        carried = IterArg.of(loop, index)
        return carried.initial if self.is_unchanged(carried) else None


def _is_like_scf_for(loop: Operation) -> bool:
    groups = carried_by(loop) or ()
    if len(groups) != 1 or len(loop.regions) != 1:
        return False
    body, count = loop.regions[0].block, len(loop.results)
    receivers = {tuple(values) for values in groups[0].receivers}
    expected = {tuple(loop.results), body.args[len(body.args) - count :]}
    return set(senders_of(groups[0])) == {loop, body.last_op} and receivers == expected
