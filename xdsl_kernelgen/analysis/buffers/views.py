"""Compares views: whether two are the same or disjoint, and whether one overlaps itself."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from xdsl.dialects import memref
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.alignment import has_aligned_elements
from xdsl_kernelgen.analysis.buffers.loops import IterArgs
from xdsl_kernelgen.analysis.buffers.ops import is_injective_by_type, view_source
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import array_ints
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.ir.layouts import Size, plus, times
from xdsl_kernelgen.opdefs.facts import constant_int
from xdsl_kernelgen.standard.memref import full_subview
from xdsl_kernelgen.standard.memref_ops import ReshapeOp, TransposeOp

_RESHAPES = (memref.CollapseShapeOp, memref.ExpandShapeOp)
_KEEP_ELEMENTS_APART = (
    *(memref.SubviewOp, memref.CastOp, *_RESHAPES, TransposeOp),
    *(memref.AssumeAlignmentOp, memref.MemorySpaceCastOp),
)
"""The views that never give two indices to one element of their source."""

MAX_VIEWS = 16
"""The longest chain of views that is followed or rebuilt. The limit keeps the passes linear."""
_MAX_BOXES = 4


class Box(NamedTuple):
    """A rectangular part of a buffer, as a subview takes it."""

    base: int
    """The number that `Views` has given to that buffer."""
    bounds: tuple[tuple[float, float], ...]
    """The first and the last index in each dimension. An unknown one is infinite."""

    def is_disjoint_from(self, other: Box) -> bool:
        if self.base != other.base:
            return False
        pairs = zip(self.bounds, other.bounds, strict=False)
        return any(
            high < other_low or other_high < low for (low, high), (other_low, other_high) in pairs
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


class _Slice(NamedTuple):
    """What a chain of subviews and casts takes of the buffer with the number `base`."""

    base: int
    ranges: tuple[_Range, ...]
    """One for each dimension of that buffer."""
    dimensions: tuple[int, ...]
    """For each dimension of the view, that of the buffer."""


class _View(NamedTuple):
    number: int
    """Equal for two values that are the same elements in the same arrangement."""
    is_injective: bool
    aligned_as: SSAValue
    """The base, or the last `memref.view` on the way from it."""
    is_static: bool
    """Whether each view on the way has constant offsets and sizes, which the verifier checks."""
    without_casts: SSAValue
    without_reshapes: SSAValue
    base: SSAValue
    boxes: tuple[Box, ...] = ()
    """Some that it lies in, outermost first. A subview of a reshape starts another."""
    part: _Slice | None = None


class Views:
    """Answers questions about chains of views, and remembers the answers.

        %a = memref.alloc()                 base(%d)
        %b = memref.subview %a              without_reshapes(%d)
        %c = memref.collapse_shape %b       without_casts(%d)
        %d = memref.cast %c

    A loop that passes a buffer on unchanged counts as a cast.

    MLIR forbids layouts that overlap themselves, yet `reinterpret_cast` makes them to broadcast.
    `trusts_strides` says that the module makes none, so unknown strides are taken to be legal.
    """

    def __init__(self, trusts_strides: bool) -> None:
        self._trusts_strides = trusts_strides
        self.iter_args = IterArgs()
        self._views: dict[SSAValue, _View] = {}
        self._numbers: dict[Hashable, int] = {}

    def forget(self, values: Iterable[SSAValue]) -> None:
        """These have become views of something else."""
        for value in values:
            self._views.pop(value, None)

    def source_of(self, value: SSAValue) -> SSAValue | None:
        """The value that `value` is a view of, one step back."""
        return view_source(value) or self.iter_args.initial_value(value)

    def without_casts(self, value: SSAValue) -> SSAValue:
        return self._of(value).without_casts

    def without_reshapes(self, value: SSAValue) -> SSAValue:
        """The value before any casts and reshapes. It has the same elements, in the same order."""
        return self._of(value).without_reshapes

    def base(self, value: SSAValue) -> SSAValue:
        """The value before any views."""
        return self._of(value).base

    def box(self, value: SSAValue) -> Box | None:
        """A box that `value` lies in, if it is a subview or a view of one."""
        boxes = self._of(value).boxes
        return boxes[0] if boxes else None

    def are_same(self, a: SSAValue, b: SSAValue) -> bool:
        """Whether the two have the same element at each index."""
        return a is b or self._of(a).number == self._of(b).number

    def are_disjoint(self, a: SSAValue, b: SSAValue) -> bool:
        """Whether the two are parts of one buffer that share no element."""
        return any(x.is_disjoint_from(y) for x in self._of(a).boxes for y in self._of(b).boxes)

    def is_injective(self, value: SSAValue) -> bool:
        """Whether different indices name different elements."""
        return self._of(value).is_injective

    def is_aligned(self, value: SSAValue) -> bool:
        """Whether each element has the alignment that its type implies."""
        return has_aligned_elements(self._of(value).aligned_as)

    def is_within_bounds(self, value: SSAValue) -> bool:
        """Whether constant sizes and offsets show that `value` lies inside its buffer."""
        return self._of(value).is_static and element_count(self.base(value).type) is not None

    def _of(self, value: SSAValue) -> _View:
        if (known := self._views.get(value)) is not None:
            return known
        chain = [value]
        while chain[-1] not in self._views and (source := self.source_of(chain[-1])) is not None:
            chain.append(source)
        if chain[-1] not in self._views:
            self._views[chain[-1]] = self._describe_base(chain[-1])
        source = chain.pop()
        for view in reversed(chain):
            self._views[view] = self._describe_view(view, self._views[source])
            source = view
        return self._views[value]

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def _describe_base(self, value: SSAValue) -> _View:
        op, by_type = value.owner, is_injective_by_type(value)
        return _View(
            self._number(op.name_ if isinstance(op, memref.GetGlobalOp) else value),
            is_injective=self._trusts_strides if by_type is None else by_type,
            aligned_as=value,
            is_static=True,
            without_casts=value,
            without_reshapes=value,
            base=value,
        )

    def _describe_view(self, value: SSAValue, source: _View) -> _View:
        op = value.owner
        if view_source(value) is None or not isinstance(op, Operation):  # A loop passes it on.
            return source
        keeps_apart = isinstance(op, _KEEP_ELEMENTS_APART)
        has_constant_sizes = element_count(value.type) is not None and len(op.operands) == 1
        is_static = source.is_static and keeps_apart and has_constant_sizes
        if isinstance(op, memref.CastOp):
            return source._replace(is_static=is_static)

        operands = [v if (n := constant_int(v)) is None else n for v in op.operands[1:]]
        key = (op.name, source.number, *operands, *sorted(op.properties.items()), value.type)
        by_type = is_injective_by_type(value)
        view = _View(
            self._number(value if isinstance(op, ReshapeOp) else key),
            is_injective=source.is_injective and keeps_apart if by_type is None else by_type,
            aligned_as=value if isinstance(op, memref.ViewOp) else source.aligned_as,
            is_static=is_static,
            without_casts=value,
            without_reshapes=source.without_reshapes if isinstance(op, _RESHAPES) else value,
            base=source.base,
            boxes=source.boxes if keeps_apart else (),
        )
        if not isinstance(op, memref.SubviewOp) or not source.is_injective:
            return view
        if (part := _slice_of(op, source)) is None:
            return view
        outer = [box for box in source.boxes if box.base != part.base][: _MAX_BOXES - 1]
        box = Box(part.base, tuple(each.bounds() for each in part.ranges))
        return view._replace(boxes=(*outer, box), part=part)


def _slice_of(op: memref.SubviewOp, source: _View) -> _Slice | None:
    before, after = layouts.layout_of(op.source.type), layouts.layout_of(op.result.type)
    if before is None or after is None:
        return None
    if (kept := layouts.kept_dimensions(full_subview(op, before), after)) is None:
        return None
    rank = len(before.sizes)
    outer = source.part or _Slice(source.number, (_Range(0, 1, None),) * rank, tuple(range(rank)))
    offsets, steps, sizes = (
        layouts.known(array_ints(each))
        for each in (op.static_offsets, op.static_strides, op.static_sizes)
    )
    ranges = list(outer.ranges)
    for dimension, offset, step, size in zip(outer.dimensions, offsets, steps, sizes, strict=True):
        old = ranges[dimension]
        first = plus(old.first, times(old.step, offset))
        ranges[dimension] = _Range(first, times(old.step, step), size)
    return _Slice(outer.base, tuple(ranges), tuple(outer.dimensions[i] for i in kept))
