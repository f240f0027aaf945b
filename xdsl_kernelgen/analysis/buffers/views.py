"""Compares views: whether two are the same, whether they are apart, whether one overlaps itself."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, NoneAttr
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.alignment import has_aligned_elements
from xdsl_kernelgen.analysis.buffers.ops import ALLOCATIONS, view_source
from xdsl_kernelgen.facts import constant_int
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import array_ints
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.ir.layouts import Size, plus, times
from xdsl_kernelgen.standard.memref import full_subview
from xdsl_kernelgen.standard.memref_ops import ReshapeOp, TransposeOp

_KEEP_ELEMENTS_APART = (
    *(memref.SubviewOp, memref.CastOp, memref.CollapseShapeOp, memref.ExpandShapeOp, TransposeOp),
    *(memref.AssumeAlignmentOp, memref.MemorySpaceCastOp),
)


class _Range(NamedTuple):
    first: Size
    step: Size
    size: Size

    def bounds(self) -> tuple[float, float]:
        if self.first is None or (self.size != 1 and (self.step is None or self.step < 0)):
            return -math.inf, math.inf
        last = plus(self.first, times(self.step, plus(self.size, -1)))
        return self.first, math.inf if last is None else last


class _View(NamedTuple):
    identity: int
    """Equal for two values that are the same elements in the same arrangement."""
    base: int
    """The identity of the buffer that this is a box of, through subviews and casts."""
    box: tuple[_Range, ...] | None
    """In the indices of the base. `None` is all of it."""
    dimensions: tuple[int, ...]
    """For each of the view's dimensions, that of the base."""
    injective: bool
    aligned: bool
    """Whether each element has the alignment that its type implies."""
    static: bool
    """Whether every size and offset, back to the buffer itself, is a verified constant."""


def without_casts(value: SSAValue) -> SSAValue:
    while isinstance(cast := value.owner, memref.CastOp):
        value = cast.source
    return value


def may_fold_elements(op: Operation) -> bool:
    """Whether `op` may make a buffer in which two indices name one element."""
    makes_layout = isinstance(op, (*ALLOCATIONS, memref.ReinterpretCastOp))
    return makes_layout and not _injective_by_type(op.results[0])


def _injective_by_type(value: SSAValue) -> bool | None:
    if isinstance(value.type, MemRefType) and isinstance(value.type.layout, NoneAttr):
        return True
    layout = layouts.layout_of(value.type)
    return layouts.is_injective(layout) if layout else None


class Views:
    """MLIR forbids layouts that overlap themselves, yet `reinterpret_cast` makes them to broadcast.

    `strides_are_trusted` says that the module has none, so unknown strides are taken to be legal.
    """

    def __init__(self, strides_are_trusted: bool) -> None:
        self._trusted = strides_are_trusted
        self._views: dict[SSAValue, _View] = {}
        self._identities: dict[Hashable, int] = {}

    def forget(self, values: Iterable[SSAValue]) -> None:
        for value in values:
            self._views.pop(value, None)

    def are_same(self, a: SSAValue, b: SSAValue) -> bool:
        return self._of(a).identity == self._of(b).identity

    def is_injective(self, value: SSAValue) -> bool:
        return self._of(value).injective

    def is_aligned(self, value: SSAValue) -> bool:
        return self._of(value).aligned

    def is_within_bounds(self, value: SSAValue) -> bool:
        """Whether `value` lies inside its buffer, whatever happens at run time."""
        return self._of(value).static

    def are_apart(self, a: SSAValue, b: SSAValue) -> bool:
        x, y = self._of(a), self._of(b)
        if x.base != y.base or x.box is None or y.box is None:
            return False
        for p, q in zip(x.box, y.box, strict=False):
            (low, high), (other_low, other_high) = p.bounds(), q.bounds()
            if high < other_low or other_high < low:
                return True
        return False

    def _of(self, value: SSAValue) -> _View:
        if (known := self._views.get(value)) is not None:
            return known
        chain = [value]
        while chain[-1] not in self._views and (source := view_source(chain[-1])) is not None:
            chain.append(source)
        for each in reversed(chain):
            if each not in self._views:
                self._views[each] = self._describe(each)
        return self._views[value]

    def _identity(self, key: Hashable) -> int:
        return self._identities.setdefault(key, len(self._identities))

    def _describe(self, value: SSAValue) -> _View:
        op, viewed, by_type = value.owner, view_source(value), _injective_by_type(value)
        static = element_count(value.type) is not None
        if viewed is None or not isinstance(op, Operation):
            identity = self._identity(op.name_ if isinstance(op, memref.GetGlobalOp) else value)
            injective = self._trusted if by_type is None else by_type
            return _View(
                identity, identity, None, (), injective, has_aligned_elements(value), static
            )
        source, keeps_apart = self._views[viewed], isinstance(op, _KEEP_ELEMENTS_APART)
        static &= source.static and keeps_apart and len(op.operands) == 1
        if isinstance(op, memref.CastOp):
            return source._replace(static=static)
        operands = [v if (n := constant_int(v)) is None else n for v in op.operands[1:]]
        key = (op.name, source.identity, *operands, *sorted(op.properties.items()), value.type)
        identity = self._identity(value if isinstance(op, ReshapeOp) else key)
        injective = source.injective and keeps_apart if by_type is None else by_type
        aligned = has_aligned_elements(value) if isinstance(op, memref.ViewOp) else source.aligned
        if isinstance(op, memref.SubviewOp) and source.injective and (box := _box(op, source)):
            return _View(identity, source.base, *box, injective, aligned, static)
        return _View(identity, identity, None, (), injective, aligned, static)


def _box(op: memref.SubviewOp, source: _View) -> tuple[tuple[_Range, ...], tuple[int, ...]] | None:
    before, after = layouts.layout_of(op.source.type), layouts.layout_of(op.result.type)
    kept = layouts.kept_dimensions(full_subview(op, before), after) if before and after else None
    if before is None or kept is None:
        return None
    lists = (
        layouts.known(array_ints(each))
        for each in (op.static_offsets, op.static_strides, op.static_sizes)
    )
    dimensions = source.dimensions if source.box else tuple(range(len(before.sizes)))
    box = list(source.box or [_Range(0, 1, None)] * len(dimensions))
    for dimension, offset, step, size in zip(dimensions, *lists, strict=True):
        outer = box[dimension]
        first = plus(outer.first, times(outer.step, offset))
        box[dimension] = _Range(first, times(outer.step, step), size)
    return tuple(box), tuple(dimensions[i] for i in kept)
