"""Compares views: whether two are the same, whether they are apart, whether one overlaps itself."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, NoneAttr
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.alignment import has_aligned_elements
from xdsl_kernelgen.analysis.buffers.carried import Carried
from xdsl_kernelgen.analysis.buffers.ops import ALLOCATIONS, view_source
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import array_ints
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.ir.layouts import Size, plus, times
from xdsl_kernelgen.opdefs.facts import constant_int
from xdsl_kernelgen.standard.memref import full_subview
from xdsl_kernelgen.standard.memref_ops import ReshapeOp, TransposeOp

_KEEP_ELEMENTS_APART = (
    *(memref.SubviewOp, memref.CastOp, memref.CollapseShapeOp, memref.ExpandShapeOp, TransposeOp),
    *(memref.AssumeAlignmentOp, memref.MemorySpaceCastOp),
)


_RESHAPES = (memref.CollapseShapeOp, memref.ExpandShapeOp)
_MAX_BOXES = 4


class _Range(NamedTuple):
    first: Size
    step: Size
    size: Size

    def bounds(self) -> tuple[float, float]:
        if self.first is None or (self.size != 1 and (self.step is None or self.step < 0)):
            return -math.inf, math.inf
        last = plus(self.first, times(self.step, plus(self.size, -1)))
        return self.first, math.inf if last is None else last


class Box(NamedTuple):
    """The first and the last index in each dimension of the buffer with the identity `base`."""

    base: int
    bounds: tuple[tuple[float, float], ...]

    def is_apart_from(self, other: Box) -> bool:
        pairs = zip(self.bounds, other.bounds, strict=False) if self.base == other.base else ()
        return any(
            high < other_low or other_high < low for (low, high), (other_low, other_high) in pairs
        )


class _View(NamedTuple):
    identity: int
    """Equal for two values that are the same elements in the same arrangement."""
    base: int
    """The identity of the buffer that this is a box of, through subviews and casts."""
    ranges: tuple[_Range, ...] | None
    """In the indices of the base. `None` is all of it."""
    dimensions: tuple[int, ...]
    """For each of the view's dimensions, that of the base."""
    injective: bool
    aligned: bool
    """Whether each element has the alignment that its type implies."""
    static: bool
    """Whether every size and offset, back to the buffer itself, is a verified constant."""
    boxes: tuple[Box, ...]
    """Some that it lies in, outermost first. There is a new base after each reshape."""
    plain: SSAValue
    whole: SSAValue
    origin: SSAValue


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
        self.carried = Carried()
        self._views: dict[SSAValue, _View] = {}
        self._identities: dict[Hashable, int] = {}

    def forget(self, values: Iterable[SSAValue]) -> None:
        for value in values:
            self._views.pop(value, None)

    def _source(self, value: SSAValue) -> SSAValue | None:
        """A loop that passes a buffer on unchanged counts as a cast."""
        return view_source(value) or self.carried.first_of(value)

    def without_casts(self, value: SSAValue) -> SSAValue:
        return self._of(value).plain if self._source(value) else value

    def whole(self, value: SSAValue) -> SSAValue:
        """The value before any casts and reshapes. It has the same elements, in the same order."""
        return self._of(value).whole if self._source(value) else value

    def origin(self, value: SSAValue) -> SSAValue:
        """The value before any views."""
        return self._of(value).origin if self._source(value) else value

    def box(self, value: SSAValue) -> Box | None:
        """One that `value` lies in, if it is a subview or a view of one."""
        return next(iter(self._of(value).boxes), None) if self._source(value) else None

    def are_same(self, a: SSAValue, b: SSAValue) -> bool:
        return a is b or self._of(a).identity == self._of(b).identity

    def is_injective(self, value: SSAValue) -> bool:
        return self._of(value).injective

    def is_aligned(self, value: SSAValue) -> bool:
        return self._of(value).aligned

    def is_within_bounds(self, value: SSAValue) -> bool:
        """Whether `value` lies inside its buffer, whatever happens at run time."""
        return self._of(value).static

    def are_apart(self, a: SSAValue, b: SSAValue) -> bool:
        return any(x.is_apart_from(y) for x in self._of(a).boxes for y in self._of(b).boxes)

    def _of(self, value: SSAValue) -> _View:
        if (known := self._views.get(value)) is not None:
            return known
        chain = [value]
        while chain[-1] not in self._views and (source := self._source(chain[-1])) is not None:
            chain.append(source)
        for each in reversed(chain):
            if each not in self._views:
                self._views[each] = self._describe(each)
        return self._views[value]

    def _identity(self, key: Hashable) -> int:
        return self._identities.setdefault(key, len(self._identities))

    def _describe(self, value: SSAValue) -> _View:
        if (first := self.carried.first_of(value)) is not None:
            return self._views[first]
        op, viewed, by_type = value.owner, view_source(value), _injective_by_type(value)
        static = element_count(value.type) is not None
        if viewed is None or not isinstance(op, Operation):
            identity = self._identity(op.name_ if isinstance(op, memref.GetGlobalOp) else value)
            injective = self._trusted if by_type is None else by_type
            traits = injective, has_aligned_elements(value), static
            return _View(identity, identity, None, (), *traits, (), value, value, value)
        source, keeps_apart = self._views[viewed], isinstance(op, _KEEP_ELEMENTS_APART)
        static &= source.static and keeps_apart and len(op.operands) == 1
        if isinstance(op, memref.CastOp):
            return source._replace(static=static)
        operands = [v if (n := constant_int(v)) is None else n for v in op.operands[1:]]
        key = (op.name, source.identity, *operands, *sorted(op.properties.items()), value.type)
        identity = self._identity(value if isinstance(op, ReshapeOp) else key)
        injective = source.injective and keeps_apart if by_type is None else by_type
        aligned = has_aligned_elements(value) if isinstance(op, memref.ViewOp) else source.aligned
        boxes = source.boxes if keeps_apart else ()
        whole = source.whole if isinstance(op, _RESHAPES) else value
        view = _View(
            identity,
            identity,
            None,
            (),
            injective,
            aligned,
            static,
            boxes,
            value,
            whole,
            source.origin,
        )
        if isinstance(op, memref.SubviewOp) and source.injective and (part := _part(op, source)):
            ranges, dimensions = part
            outer = [box for box in boxes if box.base != source.base][: _MAX_BOXES - 1]
            boxes = (*outer, Box(source.base, tuple(each.bounds() for each in ranges)))
            return view._replace(
                base=source.base, ranges=ranges, dimensions=dimensions, boxes=boxes
            )
        return view


def _part(op: memref.SubviewOp, source: _View) -> tuple[tuple[_Range, ...], tuple[int, ...]] | None:
    before, after = layouts.layout_of(op.source.type), layouts.layout_of(op.result.type)
    kept = layouts.kept_dimensions(full_subview(op, before), after) if before and after else None
    if before is None or kept is None:
        return None
    lists = (
        layouts.known(array_ints(each))
        for each in (op.static_offsets, op.static_strides, op.static_sizes)
    )
    dimensions = source.dimensions if source.ranges else tuple(range(len(before.sizes)))
    box = list(source.ranges or [_Range(0, 1, None)] * len(dimensions))
    for dimension, offset, step, size in zip(dimensions, *lists, strict=True):
        outer = box[dimension]
        first = plus(outer.first, times(outer.step, offset))
        box[dimension] = _Range(first, times(outer.step, step), size)
    return tuple(box), tuple(dimensions[i] for i in kept)
