"""Structured `linalg` ops.

An op means its loop nest, run in order, as `-convert-linalg-to-loops` has it. Where its operands
do not overlap, `linalg_arrays` gets the same bits from whole arrays.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.ir import Operation
from xdsl.ir.affine import AffineDimExpr

from xdsl_kernelgen.check.executor.attributes import get, optional, segments
from xdsl_kernelgen.check.executor.elements import element_of
from xdsl_kernelgen.check.executor.errors import RuntimeFault, Unsupported
from xdsl_kernelgen.check.executor.machine import ELEMENTS_PER_STEP, Machine
from xdsl_kernelgen.check.executor.memory import Buffer, may_repeat
from xdsl_kernelgen.check.executor.shapes import SHAPED_TYPES, check_size, points
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.kernels.functions import softmax
from xdsl_kernelgen.check.kernels.linalg_arrays import ArrayNest
from xdsl_kernelgen.check.kernels.linalg_maps import STRUCTURED, indexing_maps, loops_in
from xdsl_kernelgen.check.kernels.registry import Kernel, kernel, simple_kernel

_STEPS_TO_SET_UP = 10


def first_output(op: Operation) -> int:
    """The position of the first `outs` operand of a structured op."""
    if optional(op, "operandSegmentSizes") is not None:
        return int(segments(op)[1].start)
    return len(op.operands) // 2 if op.name == "linalg.reduce" else len(op.operands) - 1


class LoopNest:
    """The kernel of one structured op."""

    def __init__(self, op: Operation) -> None:
        self.body = op.regions[0]
        self.maps = indexing_maps(op)
        self.elements = [element_of(operand.type) for operand in op.operands]
        self.shaped = [i for i, o in enumerate(op.operands) if isinstance(o.type, SHAPED_TYPES)]
        self.outputs = range(first_output(op), len(op.operands))
        self.is_read = [argument.first_use is not None for argument in self.body.block.args]
        first, *_ = self.body.block.ops
        self.only_moves = self.shaped == [0, 1] and (
            op.name == "linalg.copy"
            or (first.next_op is None and tuple(first.operands) == self.body.block.args[:1])
        )
        self.depth = max((loop for each in self.maps for loop in loops_in(each)), default=-1) + 1
        self.on_arrays = ArrayNest(op, self.maps, self.outputs)
        self._read_redundant_attributes(op)

    def _read_redundant_attributes(self, op: Operation) -> None:
        """Mark as read the attributes that the body and the maps make redundant.

        `iterator_types` is not among them if it calls a loop `parallel` that in fact reduces.
        """
        for name in ("cast", "kind", "fun", "doc", "strides", "dilations"):
            optional(op, name)
        kinds = getattr(op.get_attr_or_prop("iterator_types"), "data", ())
        parallel = {loop for loop, kind in enumerate(kinds) if "parallel" in str(kind)}
        written = {loop for i in self.outputs for loop in loops_in(self.maps[i])}
        if parallel <= written:
            optional(op, "iterator_types")

    def __call__(self, m: Machine, *args: Any) -> list[Tensor]:
        m.spend_elements(_STEPS_TO_SET_UP * ELEMENTS_PER_STEP)
        operands = list(args)
        for i in self.shaped:
            if isinstance(args[i], Tensor):
                operands[i] = Buffer.holding(args[i], self.elements[i])
        trips = self.trip_counts(operands)
        is_copy = self.is_copy(operands)
        for i in self.shaped:
            if i < self.outputs.start or not is_copy:
                operands[i].allocation.is_used = True
        if all(trips):
            self.check_bounds(operands, trips)
            is_independent = not self._interfere(operands, trips)
            if not (is_independent and self.on_arrays.run(m, operands, trips, is_copy)):
                self._run_in_order(m, operands, trips, is_copy)
        return [operands[i].read() for i in self.outputs if isinstance(args[i], Tensor)]

    def is_copy(self, operands: Sequence[Buffer]) -> bool:
        """Whether each element keeps its indices, apart from those along axes of size 1."""
        if not self.only_moves:
            return False
        source, target = (
            [each for each, size in zip(indexing, buffer.sizes, strict=True) if size != 1]
            for indexing, buffer in zip(self.maps, operands, strict=True)
        )
        return source == target

    def trip_counts(self, operands: Sequence[Buffer]) -> list[int]:
        trips: dict[int, int] = {}
        for i in self.shaped:
            for each, size in zip(self.maps[i], operands[i].sizes, strict=True):
                if (
                    isinstance(each, AffineDimExpr)
                    and trips.setdefault(each.position, size) != size
                ):
                    shapes = ", ".join(str(list(operands[i].sizes)) for i in self.shaped)
                    raise RuntimeFault(f"the shapes {shapes} do not fit together")
        if len(trips) != self.depth:
            raise Unsupported("no operand gives the size of one of the loops")
        return [trips[loop] for loop in range(self.depth)]

    def check_bounds(self, operands: Sequence[Buffer], trips: Sequence[int]) -> None:
        for i in self.shaped:
            operands[i].arrays()  # Raises if the view is freed or invalid.
            for each, size in zip(self.maps[i], operands[i].sizes, strict=True):
                if not isinstance(each, AffineDimExpr):
                    check_size([trips[loop] for loop in each.used_dims()])
                    reached = np.asarray(each.eval(np.ix_(*map(np.arange, trips)), ()))  # type: ignore[arg-type]
                    if reached.min() < 0 or reached.max() >= size:
                        raise RuntimeFault(f"the index {each} is out of bounds of size {size}")

    def _interfere(self, operands: Sequence[Buffer], trips: Sequence[int]) -> bool:
        """Whether an element that one iteration writes may be an input of another."""
        for out in self.outputs:
            target = operands[out]
            if may_repeat(target.sizes, target.strides):
                return True
            for i in self.shaped:
                if i != out and target.overlaps(operands[i]):
                    written = loops_in(self.maps[out])
                    is_written_once = math.prod(trips[dim] for dim in written) == math.prod(trips)
                    is_same_view = operands[i].placement == target.placement
                    has_same_map = tuple(self.maps[i]) == tuple(self.maps[out])
                    if not (is_same_view and has_same_map and is_written_once):
                        return True
        return False

    def _run_in_order(
        self, m: Machine, operands: list[Any], trips: list[int], is_copy: bool
    ) -> None:
        m.spend(math.prod(trips))
        values = operands[: len(self.is_read)]
        read = [i for i in self.shaped if i < len(values) and self.is_read[i]]
        for point in points([*map(range, trips)]):
            for i in read:
                values[i] = operands[i].read(self._indices(i, point))
            m.loops.append(point)
            results = m.run_ssacfg_region(self.body, values)
            m.loops.pop()
            for i, result in zip(self.outputs, results, strict=True):
                operands[i].write(result, self._indices(i, point), is_copy=is_copy)

    def _indices(self, operand: int, point: Sequence[int]) -> tuple[int, ...]:
        return tuple(each.eval(point, ()) for each in self.maps[operand])


kernel(*STRUCTURED)(LoopNest)


@kernel("linalg.index")
def _index(op: Operation) -> Kernel:
    loop = get(op, "dim")
    return lambda m: (Tensor(np.asarray(m.loops[-1][loop], np.int64)),)


@simple_kernel("linalg.softmax")
def _softmax(op: Operation, m: Machine, source: Any, target: Any, *, dimension: int) -> Any:
    value = source.read() if isinstance(source, Buffer) else source
    data = element_of(op.operands[1].type).fit(softmax(value.data, dimension))
    result = Tensor(data, value.mask.any(dimension, keepdims=True))
    if isinstance(target, Buffer):
        target.assign(result)
    return (result,)
