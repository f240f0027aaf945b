"""Lists every element that one op of a loop nest touches, and in which iteration.

The sizes are known in a proof, so NumPy simply goes through all iterations at once. Each row of a
table is one iteration of the loops so far, and at the end one element.
"""

import operator
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import IndexType, VectorType
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.ir.affine import AffineDimExpr

from xdsl_kernelgen.check.executor.attributes import get, segments
from xdsl_kernelgen.check.executor.elements import Array
from xdsl_kernelgen.check.executor.memory import Buffer, row_major
from xdsl_kernelgen.check.executor.shapes import DYNAMIC, ranked_shape
from xdsl_kernelgen.check.executor.values import Tensor

_ARITHMETIC: dict[str, Any] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.minsi": np.minimum,
    "arith.maxsi": np.maximum,
}
_PICKS: dict[str, Any] = {"affine.apply": max, "affine.max": np.maximum, "affine.min": np.minimum}
_LARGE = 1 << 40
_SCALARS = ("affine.load", "affine.store", "memref.load", "memref.store")
_TRANSFERS = ("vector.transfer_read", "vector.transfer_write")


class UnknownFootprint(Exception):
    """An index depends on data or on an op that is not listed here, or there are too many rows."""


class Footprint(NamedTuple):
    """What an op touches of a buffer from outside the nest."""

    elements: Array
    """Their positions in row-major order."""
    iterations: Mapping[Operation, Array]
    """For each loop around the op, a number for the iteration in which each element is touched."""
    is_certain: bool
    """False if a branch or an unknown mask may leave some out."""


class _View(NamedTuple):
    """One for each row. Dimensions of size 1 are left out."""

    offset: Any
    sizes: Sequence[Any]
    strides: Sequence[Any]


def footprint_of(
    op: Operation, operand: int, nest: Operation, known: Mapping[SSAValue, Any], limit: int
) -> Footprint:
    """`known` has the values from outside `nest`. There may be up to `limit` rows."""
    table, around = _Table(known, limit), [op]
    while around[-1] is not nest:
        around.append(around[-1].parent_op() or nest)
    with np.errstate(divide="ignore", over="ignore"):
        for each in reversed(around[1:]):
            table.enter(each)
        return table.touched_by(op, operand)


class _Table:
    def __init__(self, known: Mapping[SSAValue, Any], limit: int) -> None:
        self._known, self._limit = known, limit
        self._rows, self._is_certain = 1, True
        self._columns: dict[Hashable, Any] = {}
        self._loops: list[Operation] = []

    def _repeat(self, counts: Any) -> Array:
        """Repeats each row so often, and returns the number of each among its repetitions."""
        counts = np.clip(np.broadcast_to(counts, self._rows), 0, self._limit + 1)
        if counts.sum() > self._limit:
            raise UnknownFootprint
        rows = np.repeat(np.arange(self._rows), counts)
        self._columns = {k: v[rows] if np.ndim(v) else v for k, v in self._columns.items()}
        self._rows = len(rows)
        return np.arange(self._rows) - (np.cumsum(counts) - counts)[rows]

    def enter(self, op: Operation) -> None:
        count = len(self._bounds(op))
        for index in range(count):
            first, end, step = self._bounds(op)[index]
            may_wrap = any(np.any((each < -_LARGE) | (each > _LARGE)) for each in (first, end))
            if np.ndim(step) or not 0 < step < _LARGE or may_wrap:
                raise UnknownFootprint
            counter = op.regions[0].block.args[index]
            self._columns[counter] = first
            trip = self._repeat(-((first - end) // step))
            self._columns[counter] = self._columns[counter] + trip * step
        if count:
            self._columns[op] = np.arange(self._rows)
            self._loops.append(op)
        elif op.name != "vector.mask":
            self._is_certain = False

    def _bounds(self, op: Operation) -> list[tuple[Any, ...]]:
        """The first value, the end and the step of each counter."""
        if op.name == "scf.for" and not get(op, "unsignedCmp", False):
            return [tuple(self._numbers(op.operands[:3]))]
        if op.name not in ("affine.for", "scf.forall", "scf.parallel"):
            return []
        groups = [self._numbers(op.operands[span]) for span in segments(op)[:-1]]
        if op.name == "affine.for":
            first = reduce(np.maximum, _applied(get(op, "lowerBoundMap"), groups[0]))
            end = reduce(np.minimum, _applied(get(op, "upperBoundMap"), groups[1]))
            return [(first, end, get(op, "step"))]
        if op.name == "scf.forall":
            lists = (get(op, f"static{name}") for name in ("LowerBound", "UpperBound", "Step"))
            groups = [_mixed(*each) for each in zip(lists, groups, strict=True)]
        return list(zip(*groups, strict=True))

    def _numbers(self, values: Iterable[SSAValue]) -> list[Any]:
        return [self._number(value) for value in values]

    def _number(self, value: SSAValue) -> Any:
        if not isinstance(value.type, IndexType):
            raise UnknownFootprint
        if value not in self._columns:
            self._columns[value] = self._computed(value)
        return self._columns[value]

    def _computed(self, value: SSAValue) -> Any:
        known = self._known.get(value)
        if isinstance(known, Tensor) and known.poison is None:
            return np.int64(known.data)
        if known is not None or not isinstance(value, OpResult):
            raise UnknownFootprint
        op = value.op
        if op.name == "arith.constant":
            return np.int64(get(op, "value"))
        if op.name in _ARITHMETIC:
            return _ARITHMETIC[op.name](*self._numbers(op.operands))
        if op.name in _PICKS:
            return reduce(_PICKS[op.name], _applied(get(op, "map"), self._numbers(op.operands)))
        if op.name == "memref.dim" and not np.ndim(self._number(op.operands[1])):
            sizes = _with_ones(op.operands[0], self._view(op.operands[0]).sizes, 1)
            return dict(enumerate(sizes)).get(self._number(op.operands[1]), 0)
        raise UnknownFootprint

    def _view(self, value: SSAValue) -> _View:
        known, long = self._known.get(value), [size != 1 for size in ranked_shape(value.type)]
        if isinstance(known, Buffer):
            return _View(0, _kept(known.sizes, long), _kept(row_major(known.sizes), long))
        op = value.owner
        if not isinstance(op, Operation) or not op.operands:
            raise UnknownFootprint
        if op.name in ("memref.collapse_shape", "memref.expand_shape"):
            view = self._view(op.operands[0])
            if len(view.sizes) == sum(long):  # It only adds or drops dimensions of size 1.
                return view
        if op.name != "memref.subview":
            raise UnknownFootprint
        source, names = op.operands[0], ("static_offsets", "static_sizes", "static_strides")
        offsets, sizes, steps = (
            _mixed(get(op, name), self._numbers(op.operands[span]))
            for name, span in zip(names, segments(op)[1:], strict=True)
        )
        view, long = self._view(source), [size != 1 for size in get(op, "static_sizes")]
        strides = _with_ones(source, view.strides, 0)
        offset = view.offset + sum(map(operator.mul, offsets, strides))
        return _View(offset, _kept(sizes, long), _kept(map(operator.mul, steps, strides), long))

    def touched_by(self, op: Operation, operand: int) -> Footprint:
        buffer = op.operands[operand]
        view = self._view(buffer)
        sizes, strides = _with_ones(buffer, view.sizes, 1), _with_ones(buffer, view.strides, 0)
        indices, lengths = [0] * len(sizes), sizes
        if op.name in _SCALARS + _TRANSFERS:
            following = op.operands[operand + 1 :]
            if op.name.startswith("affine."):
                indices = _applied(get(op, "map"), self._numbers(following))
            else:
                indices = self._numbers(following[: len(sizes)])
            lengths = self._lanes(op, len(sizes)) if op.name in _TRANSFERS else [1] * len(sizes)
        self._columns["element"] = view.offset + sum(map(operator.mul, indices, strides))
        for axis, size in enumerate(sizes):
            self._columns["length", axis] = np.minimum(lengths[axis], size - indices[axis])
            self._columns["stride", axis] = strides[axis]
        self._columns = {k: v for k, v in self._columns.items() if not isinstance(k, SSAValue)}
        for axis in range(len(sizes)):
            lane = self._repeat(self._columns.pop(("length", axis)))
            self._columns["element"] += lane * self._columns.pop(("stride", axis))
        elements = np.broadcast_to(self._columns["element"], self._rows)
        return Footprint(
            elements, {each: self._columns[each] for each in self._loops}, self._is_certain
        )

    def _lanes(self, op: Operation, rank: int) -> list[Any]:
        """How many elements a transfer takes along each dimension of its buffer."""
        vector = (*op.result_types, *op.operand_types)[0]
        if not isinstance(vector, VectorType) or vector.get_num_scalable_dims():
            raise UnknownFootprint
        pairs = zip(get(op, "permutation_map").results, vector.get_shape(), strict=True)
        lanes: dict[int, Any] = {e.position: n for e, n in pairs if isinstance(e, AffineDimExpr)}
        masks, around = [*op.operands[segments(op)[-1]]], op.parent_op()
        if around is not None and around.name == "vector.mask":
            masks.append(around.operands[0])
        for mask in masks:
            counts = self._lanes_set(mask)
            self._is_certain &= len(counts) == len(lanes) > 0
            for axis, count in zip(sorted(lanes), counts, strict=False):
                lanes[axis] = np.minimum(lanes[axis], count)
        return [lanes.get(axis, 1) for axis in range(rank)]

    def _lanes_set(self, mask: SSAValue) -> list[Any]:
        """At the start of each dimension. The list is empty if other lanes may be set."""
        known, op = self._known.get(mask), mask.owner
        if isinstance(known, Tensor) and known.poison is None:
            counts = [int(at.max(initial=-1)) + 1 for at in np.nonzero(known.data)]
            return counts if np.prod(counts) == np.count_nonzero(known.data) else []
        if known is not None or not isinstance(op, Operation):
            return []
        if op.name == "vector.create_mask":
            return self._numbers(op.operands)
        return list(get(op, "mask_dim_sizes")) if op.name == "vector.constant_mask" else []


def _applied(mapping: Any, operands: Sequence[Any]) -> list[Any]:
    dims, symbols = operands[: mapping.num_dims], operands[mapping.num_dims :]
    return [each.eval(dims, symbols) for each in mapping.results]


def _mixed(static: Sequence[int], dynamic: Sequence[Any]) -> list[Any]:
    rest = iter(dynamic)
    return [next(rest) if each == DYNAMIC else each for each in static]


def _kept(items: Iterable[Any], flags: Sequence[bool]) -> list[Any]:
    return [each for each, flag in zip(items, flags, strict=True) if flag]


def _with_ones(buffer: SSAValue, items: Sequence[Any], default: int) -> list[Any]:
    """`items`, with `default` for each dimension of size 1."""
    rest = iter(items)
    return [default if size == 1 else next(rest) for size in ranked_shape(buffer.type)]
