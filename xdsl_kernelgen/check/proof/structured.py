"""A structured `linalg` op on buffers: it moves terms, or it is one step."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from xdsl.ir import BlockArgument, Operation
from xdsl.ir.affine import AffineDimExpr

from xdsl_kernelgen.check.executor.memory import Buffer, linear_form
from xdsl_kernelgen.check.kernels.linalg import LoopNest
from xdsl_kernelgen.check.kernels.linalg_arrays import ArrayAccess, counters_of
from xdsl_kernelgen.check.proof.machine import ProofMachine
from xdsl_kernelgen.check.proof.sharing import overlaps
from xdsl_kernelgen.check.proof.step import Hazard


class StructuredOp:
    """The kernel of one structured op.

    Its result is a function of what its inputs held before it only if no iteration reads what an
    earlier one wrote. So any overlap of an output with another buffer is a part of the step,
    unless each iteration reads just the element that it, and no other, goes on to write.
    """

    def __init__(self, op: Operation) -> None:
        self.op, self.nest = op, LoopNest(op)
        nest = self.nest
        self.unread = {i for i in nest.shaped if i >= len(nest.is_read) or not nest.is_read[i]}
        self.plain_loops = [
            [each.position for each in indexing if isinstance(each, AffineDimExpr)]
            for indexing in nest.maps
        ]
        """For each operand, the loops that are by themselves the index of one of its axes."""
        self.forms = [
            [linear_form(each, nest.depth) for each in indexing] for indexing in nest.maps
        ]
        first, *_ = nest.body.block.ops
        self.only_yields = first.next_op is None and len(first.operands) == 1
        self._checked: dict[tuple[Any, ...], list[int]] = {}

    def __call__(self, m: ProofMachine, *operands: Any) -> tuple[()]:
        nest, step = self.nest, m.side.steps.of(self.op)
        is_copy = nest.is_copy(operands)
        trips = self._trip_counts(m, operands)
        for i in nest.shaped:
            operands[i].allocation.is_used |= i not in nest.outputs or not is_copy
        if not all(trips):
            return ()
        values = m.inputs_of(step, operands)
        if step.hazard is Hazard.ANYTHING:  # Unknown code in the body sees every iteration.
            m.take(step, values)
            return ()

        overwritten = {i for i in nest.outputs if self._covers(i, operands[i])}
        unread = {i for i in self.unread if i not in nest.outputs or i in overwritten}
        step = replace(step, reads=step.reads - unread)
        written_once = [i for i in nest.outputs if self._is_one_to_one(i, trips)]
        in_place = {
            (out, i)
            for out in written_once
            for i in step.reads.intersection(range(nest.outputs.start))
            if self._same_bytes(out, i, operands, trips)
        }
        if self.only_yields and written_once and overwritten:
            used = {i: operands[i] for i in step.reads}
            if not any(overlaps(m.memory, {nest.outputs[0]: operands[-1]}, used, in_place)):
                self._move(m, operands, trips, is_copy)
                return ()
        m.take(step, values, len(operands), in_place)
        return ()

    def _trip_counts(self, m: ProofMachine, operands: Sequence[Any]) -> list[int]:
        """Also checks that the op stays within its operands."""
        sizes = tuple(operands[i].sizes for i in self.nest.shaped)
        trips = self._checked.get(sizes) or self.nest.trip_counts(operands)
        if all(trips):
            for i in self.nest.shaped:
                m.memory.check(operands[i])
            if sizes not in self._checked:
                self.nest.check_bounds(operands, trips)
        self._checked[sizes] = trips
        return trips

    def _covers(self, operand: int, buffer: Buffer) -> bool:
        """Whether the iterations reach every element of the operand."""
        axes = zip(self.nest.maps[operand], buffer.sizes, strict=True)
        indices = [each for each, size in axes if size > 1]
        are_loops = all(isinstance(each, AffineDimExpr) for each in indices)
        return are_loops and len(set(indices)) == len(indices)

    def _is_one_to_one(self, operand: int, trips: Sequence[int]) -> bool:
        """Whether no two iterations reach the same element of the operand."""
        plain = self.plain_loops[operand]
        return all(trip == 1 or loop in plain for loop, trip in enumerate(trips))

    def _same_bytes(self, a: int, b: int, operands: Sequence[Buffer], trips: Sequence[int]) -> bool:
        """Whether, in each iteration, the elements of two operands have the same bytes."""
        if operands[a].allocation is not operands[b].allocation:
            return False
        first, second = (self._addresses(i, operands[i], trips) for i in (a, b))
        return first is not None and first == second

    def _addresses(self, operand: int, buffer: Buffer, trips: Sequence[int]) -> list[int] | None:
        """The size of an element, the address of the first, and the step of each loop."""
        forms = [form for form in self.forms[operand] if form is not None]
        if len(forms) < len(buffer.strides):
            return None
        width, axes = buffer.element.storage.itemsize, list(zip(forms, buffer.strides, strict=True))
        loops = [loop for loop, trip in enumerate(trips) if trip > 1]
        shift, *steps = (sum(form[i] * stride for form, stride in axes) for i in (-1, *loops))
        return [width, buffer.start + shift * width, *steps]

    def _move(
        self, m: ProofMachine, operands: Sequence[Any], trips: Sequence[int], is_copy: bool
    ) -> None:
        """Run a copy, a transposition, a broadcast or a fill."""
        nest, target = self.nest, operands[-1]
        (yielded,) = next(iter(nest.body.block.ops)).operands
        is_argument = isinstance(yielded, BlockArgument) and yielded.block is nest.body.block
        source = operands[yielded.index] if is_argument else m.value_of(yielded)
        if not isinstance(source, Buffer):
            m.write(target, m.terms.of(source))
            return
        loops = [loop for loop in self.plain_loops[-1] if trips[loop] > 1]
        access = ArrayAccess.of(nest.maps[yielded.index], source.sizes, counters_of(loops, trips))
        terms = np.broadcast_to(access.view(m.read(source)), [trips[loop] for loop in loops])
        m.write(target, terms.reshape(target.sizes), is_copy=is_copy)
