"""Where LiteRT runs a model correctly only because of values that are otherwise dead.

Its loop and branch kernels each have a mode for fixed shapes, which they use unless some value,
dead or not, changes shape or is sized at run time. That mode has two faults. A loop fails if a
value grows from no rows to one. And a branch that returns a tensor twice writes only the second.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerType, NoneType, TensorType
from xdsl.ir import Operation, OpResult, SSAValue

from xdsl_kernelgen import facts
from xdsl_kernelgen.dialects import tfl
from xdsl_kernelgen.dialects.tables.tfl import Concatenates, ReadsOnlyShape, SizedBy
from xdsl_kernelgen.facts import is_constant
from xdsl_kernelgen.ir.attributes import int_attr
from xdsl_kernelgen.transforms.reduce_while.liveness.calls import Function


class Shield(NamedTuple):
    """Result numbers: while one of `exposed` is live, all of `keeping` must stay."""

    exposed: Sequence[int] = ()
    keeping: Sequence[int] = ()


def _rows(value: SSAValue) -> int:
    shape = value.type.get_shape() if isinstance(value.type, TensorType) else ()
    return shape[0] if shape else DYNAMIC_INDEX


def _is_static(value: SSAValue) -> bool:
    type = value.type
    return isinstance(type, NoneType) or (isinstance(type, TensorType) and type.has_static_shape())


def _is_constant(value: SSAValue) -> bool:
    return isinstance(value, OpResult) and is_constant(value.op)


def _may_take_size_from(operand: SSAValue, result: SSAValue) -> bool:
    """An op that works element by element does not, and no op takes a size from floats."""
    given, made = operand.type, result.type
    if _is_constant(operand) or not isinstance(given, TensorType):
        return False
    is_elementwise = isinstance(made, TensorType) and given.shape == made.shape
    return isinstance(given.element_type, IntegerType) and not is_elementwise


def _adds_several_rows(value: SSAValue) -> bool:
    return (
        isinstance(value, OpResult)
        and facts.trait_of(value.op, Concatenates) is not None
        and int_attr(value.op, "axis") == 0
        and sum(max(_rows(part), 0) for part in value.op.operands) > 1
    )


class _Results:
    """What LiteRT makes of the results of one function, by their numbers."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._block = function.op.regions[0].blocks[0]
        *self._ops, end = self._block.ops
        self._values = tuple(end.operands) if isinstance(end, func.ReturnOp) else ()

    @cached_property
    def repeated(self) -> list[int]:
        """Those that a later result repeats."""
        last = {value: index for index, value in enumerate(self._values)}
        return [
            index
            for index, value in enumerate(self._values)
            if isinstance(value, OpResult) and not _is_constant(value) and last[value] != index
        ]

    @cached_property
    def unsettled(self) -> list[int]:
        """Those whose computation may be what keeps LiteRT out of its mode for fixed shapes."""
        found: set[SSAValue] = {value for value in self._block.args if not _is_static(value)}
        for op in self._ops:
            if (
                op.regions
                or op in self._function.callees
                or not all(map(_is_static, op.results))
                or not found.isdisjoint(op.operands)
                or any(_may_take_size_from(v, r) for v in op.operands for r in op.results[:1])
            ):
                found.update(op.results)
        return [index for index, value in enumerate(self._values) if value in found]

    @cached_property
    def noticed(self) -> set[int]:
        """Those whose computation is sure to keep it out of that mode."""
        varying: set[SSAValue] = set(self._block.args)
        sized_late: set[SSAValue] = set()
        for op in self._ops:
            operands = tuple(op.operands)
            if not facts.trait_of(op, ReadsOnlyShape) and not varying.isdisjoint(operands):
                varying.update(op.results)
            sized = None if int_attr(op, "offset") else facts.trait_of(op, SizedBy)
            sizing = operands[sized.operands.start : sized.operands.stop] if sized else ()
            passes_on = not op.regions and op not in self._function.callees
            if not varying.isdisjoint(sizing) or (
                passes_on and not sized_late.isdisjoint(operands)
            ):
                sized_late.update(op.results)
        values = enumerate(self._values)
        return {
            index for index, value in values if value in sized_late or _adds_several_rows(value)
        }


class Faults:
    """Finds the values that are exposed to those faults, and looks at each function once."""

    def __init__(self) -> None:
        self._results = cache(_Results)

    def in_loop(self, loop: tfl.WhileOp, body: Function) -> Shield:
        pairs = enumerate(zip(loop.operands, loop.body.block.args, strict=True))
        empty = [i for i, (first, later) in pairs if _rows(first) == 0 and _rows(later) != 0]
        exposed = [index for index in empty if index not in self._results(body).noticed]
        return Shield(exposed, self._results(body).unsettled) if exposed else Shield()

    def in_branches(self, op: Operation, branches: Sequence[Function]) -> Shield:
        results = [*map(self._results, branches)]
        exposed = [index for branch in results for index in branch.repeated]
        if not exposed:
            return Shield()
        keeping = [value.index for value in op.results if not _is_static(value)]
        return Shield(exposed, [*keeping, *(i for branch in results for i in branch.unsettled)])
