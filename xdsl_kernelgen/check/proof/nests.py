"""A loop nest that is one step need not depend on what its output held, or on where its input is.

    scf.for %i = 0 to 64 {              The store sets all of %b, so its old terms are no input.
      %x = memref.load %a[%i]           The load is done with each element before that is set, so
      memref.store %y, %b[%i]           the step is the same whether or not %a and %b are one.
    }

`StructuredOp` works out the same for one linalg op.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import Any

import numpy as np
from xdsl.ir import Operation
from xdsl.ir.affine import AffineDimExpr

from xdsl_kernelgen.check.executor.errors import Unsupported
from xdsl_kernelgen.check.executor.memory import Buffer, row_major
from xdsl_kernelgen.check.executor.shapes import ranked_shape
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.kernels.linalg import LoopNest
from xdsl_kernelgen.check.kernels.linalg_maps import STRUCTURED
from xdsl_kernelgen.check.proof.footprints import Footprint, UnknownFootprint, footprint_of
from xdsl_kernelgen.check.proof.machine import ProofMachine
from xdsl_kernelgen.check.proof.step import Hazard, Step
from xdsl_kernelgen.check.proof.terms import Value

_STORES = ("affine.store", "memref.copy", "memref.store", "vector.transfer_write")
_LOADS = ("affine.load", "memref.load", "vector.transfer_read")
_MAX_READS = 1 << 22


class _When(Enum):
    """When an op touches each element, compared with the write that sets it."""

    BEFORE = auto()
    AFTER = auto()
    ANY_TIME = auto()


def take_nest(m: ProofMachine, step: Step, values: Sequence[Any]) -> list[Value]:
    """Take the step of a loop."""
    nest, unread, in_place = _Nest(m, step, values), set[int](), set[tuple[int, int]]()
    groups = []
    for write in sorted(step.writes):
        if write in unread or not nest.overwrites(write):
            continue
        same = (i for i in step.reads - {write} if _are_the_same_bytes(values[i], values[write]))
        times = {i: nest.when(i, write) for i in same}
        group = {write, *(i for i in times if times[i] is _When.AFTER)}
        unread |= group
        groups.append([write, *sorted(group)])
        earlier = [i for i in times if times[i] is _When.BEFORE and i not in step.writes]
        in_place.update((written, read) for written in group for read in earlier)
    # Which inputs see what a write has set is now a part of the code.
    step = replace(step, code=step.code + str(groups).encode(), reads=step.reads - unread)
    return m.take(step, values, in_place=in_place)


def _are_the_same_bytes(a: Buffer, b: Buffer) -> bool:
    """Whether the k-th elements of the two, in row-major order, are at one address."""
    if a.allocation is not b.allocation or math.prod(a.sizes) != math.prod(b.sizes):
        return False
    if a.start != b.start or a.element.storage.itemsize != b.element.storage.itemsize:
        return False
    are_contiguous = all(each.strides == row_major(each.sizes) for each in (a, b))
    return are_contiguous or ((a.sizes, a.strides) == (b.sizes, b.strides) and _is_injective(a))


def _is_injective(buffer: Buffer) -> bool:
    reach = 0
    for stride, size in sorted(zip(map(abs, buffer.strides), buffer.sizes, strict=True)):
        if size > 1 and stride <= reach:
            return False
        reach += stride * (size - 1)
    return True


class _Nest:
    """Answers questions about the buffers among the inputs of a step, by their positions."""

    def __init__(self, m: ProofMachine, step: Step, values: Sequence[Any]) -> None:
        self._step, self._values, self._answers = step, values, m.side.answers
        self._known = dict(zip(step.inputs, values, strict=True))
        self._key = step.code, *map(_what_decides_indices, values)

    def _remembered(self, question: Hashable, answer: Callable[[], Any], default: Any) -> Any:
        key = self._key, question
        if key not in self._answers:
            try:
                self._answers[key] = answer()
            except (UnknownFootprint, Unsupported):
                self._answers[key] = default
        return self._answers[key]

    def overwrites(self, write: int) -> bool:
        """Whether it sets each element exactly once, whatever that held."""
        is_known = self._step.hazard is not Hazard.ANYTHING
        return is_known and bool(self._remembered(write, lambda: self._covers(write), False))

    def _covers(self, write: int) -> bool:
        op, operand = self._step.users[write]
        if op.name not in _STORES and not _sets_each_element(op, operand):
            return False
        count = math.prod(self._values[write].sizes)
        found = self._footprint(write, count)
        return found.is_certain and np.array_equal(np.sort(found.elements), np.arange(count))

    def when(self, other: int, write: int) -> _When:
        found = self._remembered((other, write), lambda: self._when(other, write), _When.ANY_TIME)
        assert isinstance(found, _When)
        return found

    def _when(self, other: int, write: int) -> _When:
        (op, operand), (writer, output) = self._step.users[other], self._step.users[write]
        if op.name not in (*_LOADS, *_STORES, *STRUCTURED):
            return _When.ANY_TIME
        touched, written = self._footprint(other, _MAX_READS), self._footprint(write, _MAX_READS)
        if op is writer:
            is_alike = op.name in STRUCTURED and _loops_of(op, operand) == _loops_of(op, output)
            is_elementwise = is_alike and np.array_equal(touched.elements, written.elements)
            return _When.BEFORE if is_elementwise else _When.ANY_TIME
        count = len(written.elements)
        if writer.is_ancestor(op) or not np.all(
            (touched.elements >= 0) & (touched.elements < count)
        ):
            return _When.ANY_TIME
        # Both must touch an element in the same iteration of the innermost loop around the two.
        loop = [each for each in written.iterations if each in touched.iterations][-1]
        set_in = written.iterations[loop][np.argsort(written.elements)]
        if not np.array_equal(set_in[touched.elements], touched.iterations[loop]):
            return _When.ANY_TIME
        return _When.BEFORE if other < write else _When.AFTER

    def _footprint(self, position: int, limit: int) -> Footprint:
        return footprint_of(*self._step.users[position], self._step.op, self._known, limit)


def _what_decides_indices(value: Any) -> Hashable:
    if isinstance(value, Buffer):
        return value.sizes
    return (value.data.tobytes(), value.poison is None) if isinstance(value, Tensor) else None


def _loops_of(op: Operation, operand: int) -> list[Any]:
    """What indexes the dimensions of a linalg op's operand, but for those of size 1."""
    pairs = zip(LoopNest(op).maps[operand], ranked_shape(op.operands[operand].type), strict=True)
    return [index for index, size in pairs if size != 1]


def _sets_each_element(op: Operation, operand: int) -> bool:
    """Whether each iteration of a linalg op sets another element, without reading it."""
    if op.name not in STRUCTURED:
        return False
    nest = LoopNest(op)
    if operand < len(nest.is_read) and nest.is_read[operand]:
        return False
    plain = {each for each in nest.maps[operand] if isinstance(each, AffineDimExpr)}
    return len(plain) == len(nest.maps[operand]) == nest.depth
