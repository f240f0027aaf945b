"""Compares views: whether two are the same, whether they are apart, whether one overlaps itself."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from xdsl.dialects.builtin import MemRefType, NoneAttr
from xdsl.ir import Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers.alignment import has_aligned_elements
from xdsl_kernelgen.analysis.buffers.ops import is_view
from xdsl_kernelgen.analysis.effects import constant_int
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.ir.layouts import Size, plus, times
from xdsl_kernelgen.standard.memref import SUBVIEW, full_subview

_KEEP_ELEMENTS_APART = frozenset(
    f"memref.{name}"
    for name in """subview cast collapse_shape expand_shape transpose assume_alignment
    memory_space_cast""".split()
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
    while isinstance(value, OpResult) and value.op.name == "memref.cast":
        value = value.op.operands[0]
    return value


def may_fold_elements(op: Operation) -> bool:
    """Whether `op` may make a buffer in which two indices name one element."""
    if op.name not in ("memref.reinterpret_cast", "memref.alloc", "memref.alloca"):
        return False
    return not _injective_by_type(op.results[0])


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
        while chain[-1] not in self._views and is_view(chain[-1]):
            chain.append(chain[-1].owner.operands[0])  # type: ignore[union-attr]
        for each in reversed(chain):
            if each not in self._views:
                self._views[each] = self._describe(each)
        return self._views[value]

    def _identity(self, key: Hashable) -> int:
        return self._identities.setdefault(key, len(self._identities))

    def _describe(self, value: SSAValue) -> _View:
        by_type = _injective_by_type(value)
        op = value.op if isinstance(value, OpResult) else None
        static = element_count(value.type) is not None
        if op is None or not is_view(value):
            is_global = op is not None and op.name == "memref.get_global"
            identity = self._identity(op.properties["name"] if op and is_global else value)
            injective = self._trusted if by_type is None else by_type
            return _View(
                identity, identity, None, (), injective, has_aligned_elements(value), static
            )
        source = self._views[op.operands[0]]
        static &= source.static and len(op.operands) == 1 and op.name in _KEEP_ELEMENTS_APART
        if op.name == "memref.cast":
            return source._replace(static=static)
        aligned = has_aligned_elements(value) if op.name == "memref.view" else source.aligned
        operands = [v if (n := constant_int(v)) is None else n for v in op.operands[1:]]
        key = (op.name, source.identity, *operands, *sorted(op.properties.items()), value.type)
        identity = self._identity(value if op.name == "memref.reshape" else key)
        inherits = source.injective and op.name in _KEEP_ELEMENTS_APART
        injective = inherits if by_type is None else by_type
        if op.name == "memref.subview" and source.injective and (box := _box(op, source)):
            return _View(identity, source.base, *box, injective, aligned, static)
        return _View(identity, identity, None, (), injective, aligned, static)


def _box(op: Operation, source: _View) -> tuple[tuple[_Range, ...], tuple[int, ...]] | None:
    before, after = layouts.layout_of(op.operands[0].type), layouts.layout_of(op.results[0].type)
    kept = layouts.kept_dimensions(full_subview(op, before), after) if before and after else None
    if before is None or kept is None:
        return None
    view = SUBVIEW.view(op)
    lists = (layouts.known(view.ints(f"static_{name}")) for name in ("offsets", "strides", "sizes"))
    dimensions = source.dimensions if source.box else tuple(range(len(before.sizes)))
    box = list(source.box or [_Range(0, 1, None)] * len(dimensions))
    for dimension, offset, step, size in zip(dimensions, *lists, strict=True):
        outer = box[dimension]
        first = plus(outer.first, times(outer.step, offset))
        box[dimension] = _Range(first, times(outer.step, step), size)
    return tuple(box), tuple(dimensions[i] for i in kept)
