"""The strides of memref types, and the types that MLIR infers for views.

A size, stride or offset is `None` where the type has `?`.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, islice, pairwise
from typing import Any, NamedTuple

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    MemRefType,
    NoneAttr,
    StridedLayoutAttr,
    UnrankedMemRefType,
)
from xdsl.ir import Attribute, Operation
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
)
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.ir.attributes import MEMREFS

Size = int | None
Groups = Sequence[Sequence[int]]
"""The reassociation of a reshape: `[[0, 1], [2]]` merges, or splits into, dimensions 0 and 1."""

_MAX_CHOICES = 64
"""How many ways to drop dimensions of size 1 from a subview are tried."""


class Layout(NamedTuple):
    """Element `i` of a memref is at `offset + sum(i[d] * strides[d])`, counted in elements."""

    sizes: tuple[Size, ...]
    strides: tuple[Size, ...]
    offset: Size

    def select(self, dimensions: Sequence[int]) -> "Layout":
        sizes = tuple(self.sizes[i] for i in dimensions)
        return Layout(sizes, tuple(self.strides[i] for i in dimensions), self.offset)


_MAX_LAYOUTS = 1 << 14
_LAYOUTS: dict[int, tuple[Attribute, Layout | None]] = {}
"""A cache by the `id` of a type, since hashing one takes longer than working out its layout."""


def known(numbers: Sequence[int]) -> tuple[Size, ...]:
    return tuple(None if number == DYNAMIC_INDEX else number for number in numbers)


def times(a: Size, b: Size) -> Size:
    if a == 0 or b == 0:
        return 0
    return None if a is None or b is None else a * b


def plus(a: Size, b: Size) -> Size:
    return None if a is None or b is None else a + b


def agree(left: Sequence[Size], right: Sequence[Size]) -> bool:
    """Whether the two could be the same numbers at run time."""
    pairs = zip(left, right, strict=False)
    return len(left) == len(right) and all(a == b or a is None or b is None for a, b in pairs)


def row_major(sizes: Sequence[Size]) -> tuple[Size, ...]:
    strides: list[Size] = [1]
    for size in reversed(sizes):
        strides.append(times(strides[-1], size) or None)
    return tuple(reversed(strides[:-1]))


def layout_of(memref: Attribute) -> Layout | None:
    """The layout of a type, or `None` if it is not a ranked, strided memref."""
    if id(memref) not in _LAYOUTS:
        if len(_LAYOUTS) > _MAX_LAYOUTS:
            _LAYOUTS.clear()
        layout = _layout_of(memref) if isinstance(memref, MemRefType) else None
        _LAYOUTS[id(memref)] = memref, layout
    return _LAYOUTS[id(memref)][1]


def _layout_of(memref: MemRefType) -> Layout | None:
    sizes, layout = known(memref.get_shape()), memref.layout
    if isinstance(layout, NoneAttr):
        return Layout(sizes, row_major(sizes), 0)
    if isinstance(layout, StridedLayoutAttr):
        return Layout(sizes, tuple(layout.get_strides()), layout.get_offset())
    if not isinstance(layout, AffineMapAttr) or len(layout.data.results) != 1:
        return None
    terms: list[Size] = [0] * (len(sizes) + 1)
    if not _collect(layout.data.results[0], 1, terms):
        return None
    return Layout(sizes, tuple(terms[:-1]), terms[-1])


def _collect(expr: AffineExpr, factor: Size, terms: list[Size]) -> bool:
    """Add `expr * factor` to `terms`, the strides and then the offset. False if not linear."""
    if isinstance(expr, AffineDimExpr):
        terms[expr.position] = plus(terms[expr.position], factor)
    elif not isinstance(expr, AffineBinaryOpExpr):
        terms[-1] = plus(terms[-1], times(factor, _constant(expr)))
    elif expr.kind is AffineBinaryOpKind.Add:
        return _collect(expr.lhs, factor, terms) and _collect(expr.rhs, factor, terms)
    elif expr.kind is AffineBinaryOpKind.Mul:
        varying, fixed = (expr.rhs, expr.lhs) if expr.rhs.used_dims() else (expr.lhs, expr.rhs)
        return not fixed.used_dims() and _collect(varying, times(factor, _constant(fixed)), terms)
    else:
        return False
    return True


def _constant(expr: AffineExpr) -> Size:
    return expr.value if isinstance(expr, AffineConstantExpr) else None


def strided_type(like: MemRefType, layout: Layout) -> MemRefType:
    """A memref with the elements and the memory space of `like`."""
    shape = [DYNAMIC_INDEX if size is None else size for size in layout.sizes]
    strided = StridedLayoutAttr(layout.strides, layout.offset)
    return MemRefType(like.element_type, shape, strided, like.memory_space)


def subview_layout(
    source: Layout, offsets: Sequence[Size], sizes: Sequence[Size], steps: Sequence[Size]
) -> Layout:
    """The layout of a subview before any dimension of size 1 is dropped."""
    offset = source.offset
    for start, stride in zip(offsets, source.strides, strict=True):
        offset = plus(offset, times(start, stride))
    return Layout(tuple(sizes), tuple(map(times, source.strides, steps)), offset)


def kept_dimensions(full: Layout, reduced: Layout) -> list[int] | None:
    """Which dimensions of `full` a rank-reducing view of layout `reduced` keeps, if it fits."""
    kept: list[int] = []
    for i, (size, stride) in enumerate(zip(full.sizes, full.strides, strict=True)):
        j = len(kept)
        fits = j < len(reduced.sizes) and size == reduced.sizes[j]
        if fits and agree([stride], [reduced.strides[j]]):
            kept.append(i)
        elif size != 1:
            return None
    return kept if len(kept) == len(reduced.sizes) else None


def rank_reduced(source: Layout, full: Layout, shape: Sequence[int]) -> Layout | None:
    """`full`, a subview of `source`, with dimensions of size 1 dropped to leave `shape`.

    The op does not record which are dropped. MLIR works that out from the strides, of `full`
    when it verifies and of `source` when it lowers, so the result must lead both to the shape.
    """
    units = [i for i, size in enumerate(full.sizes) if size == 1]
    choices = combinations(units, max(len(full.sizes) - len(shape), 0))
    for dropped in islice(choices, _MAX_CHOICES):
        reduced = full.select([i for i in range(len(full.sizes)) if i not in dropped])
        verified = full.select(_kept_by_mlir(full.strides, units, reduced))
        lowered = full.select(_kept_by_mlir(source.strides, units, reduced))
        if reduced.sizes == known(shape) and verified == lowered == reduced:
            return reduced
    return None


def _kept_by_mlir(strides: Sequence[Size], units: Sequence[int], reduced: Layout) -> list[int]:
    """MLIR drops each unit dimension whose stride occurs more often than in `reduced`."""
    dimensions = range(len(strides))
    if len(strides) == len(reduced.strides):
        return list(dimensions)
    if len(strides) - len(units) == len(reduced.strides):
        return [i for i in dimensions if i not in units]
    spare = Counter(strides)
    spare.subtract(reduced.strides)
    dropped = set()
    for i in units:
        if spare[strides[i]] < 0:
            return list(dimensions)  # MLIR gives up, and this matches no reduced layout.
        if spare[strides[i]] > 0:
            spare[strides[i]] -= 1
            dropped.add(i)
    return [i for i in dimensions if i not in dropped]


def same_strides(a: Attribute, b: Attribute) -> bool:
    """Whether two types of one shape are known to put their elements equally far apart."""
    first, second = layout_of(a), layout_of(b)
    if first is None or second is None:
        return False
    dimensions = zip(first.sizes, first.strides, second.strides, strict=True)
    return all(size == 1 or (s is not None and s == t) for size, s, t in dimensions)


def has_negative_offset(memref: Attribute) -> bool:
    """MLIR accepts such a view, but cannot lower it."""
    layout = layout_of(memref)
    return layout is not None and (layout.offset or 0) < 0


def _has_identity_map(memref: MemRefType) -> bool:
    """MLIR's own test, which `strided<[1]>` passes and `strided<[4, 1]>` does not."""
    layout = layout_of(memref)
    is_plain_row = layout is not None and layout.strides == (1,) and layout.offset == 0
    return isinstance(memref.layout, NoneAttr) or is_plain_row


def can_cast(source: Attribute, target: Attribute) -> bool:
    """Whether MLIR accepts a `memref.cast` between the two."""
    if not isinstance(source, MEMREFS) or not isinstance(target, MEMREFS):
        return False
    if source.element_type != target.element_type or source.memory_space != target.memory_space:
        return False
    if not isinstance(source, MemRefType) or not isinstance(target, MemRefType):
        return isinstance(source, MemRefType) or isinstance(target, MemRefType)
    if not agree(known(source.get_shape()), known(target.get_shape())):
        return False
    if source.layout == target.layout:
        return True
    a, b = layout_of(source), layout_of(target)
    if a is None or b is None or not agree([a.offset], [b.offset]):
        return False
    dimensions = zip(a.sizes, b.sizes, a.strides, b.strides, strict=True)
    return all(1 in (m, n) or agree([s], [t]) for m, n, s, t in dimensions)


def is_identity(memref: Attribute) -> bool:
    """Whether the type promises that its elements are in row-major order from offset 0."""
    layout = layout_of(memref)
    if layout is None or not isinstance(memref, MemRefType):
        return False
    plain = None not in layout.strides and layout.strides == row_major(layout.sizes)
    return isinstance(memref.layout, NoneAttr) or (plain and layout.offset == 0)


def guarantees(actual: Attribute, wanted: Attribute) -> bool:
    """Whether every buffer of type `actual` has the strides and the offset that `wanted` states."""
    if actual == wanted or isinstance(wanted, UnrankedMemRefType):
        return True
    have, want = layout_of(actual), layout_of(wanted)
    if have is None or want is None or not isinstance(wanted, MemRefType):
        return False
    if isinstance(wanted.layout, NoneAttr):
        return is_identity(actual)
    pairs = zip((*have.strides, have.offset), (*want.strides, want.offset), strict=False)
    return all(stated is None or stated == number for number, stated in pairs)


def is_injective(layout: Layout) -> bool | None:
    """Whether different indices always name different elements; `None` if the type cannot say."""
    dimensions = [(s, n) for s, n in zip(layout.strides, layout.sizes, strict=True) if n != 1]
    if any(stride is None for stride, _ in dimensions):
        return False if any(stride == 0 for stride, _ in dimensions) else None
    # From the smallest stride up, each must step over all that the earlier dimensions span.
    span: Size = 1
    for stride, size in sorted((abs(s or 0), -1 if n is None else n) for s, n in dimensions):
        if span is None:
            return None
        if stride < span:
            return False
        span = None if size < 0 else span + stride * (size - 1)
    return True


def reassociation(reshape: Operation) -> list[list[int]]:
    """The groups of dimensions of a `collapse_shape` or an `expand_shape`."""
    groups: Any = reshape.get_attr_or_prop("reassociation")
    try:
        return [[int(index.value.data) for index in group] for group in groups]
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise VerifyException("needs lists of integers in 'reassociation'") from None


def collapsed(source: Attribute, groups: Groups, shape: Sequence[int]) -> MemRefType | None:
    """The type of a `collapse_shape` of `source`, if that is known to be contiguous."""
    layout = layout_of(source)
    if layout is None or not isinstance(source, MemRefType):
        return None
    if _has_identity_map(source):
        return MemRefType(source.element_type, shape, memory_space=source.memory_space)
    strides: list[Size] = []
    for group in groups:
        real = [i for i in group if layout.sizes[i] != 1] or group[:1]
        if len(group) > 1 and layout.sizes[real[-1]] is None:
            return None
        for outer, inner in pairwise(real):
            step = times(layout.strides[inner], layout.sizes[inner])
            if step is None or step != layout.strides[outer]:
                return None
        strides.append(layout.strides[real[-1]])
    return strided_type(source, Layout(known(shape), tuple(strides), layout.offset))


def expanded(source: MemRefType, groups: Groups, shape: Sequence[int]) -> MemRefType | None:
    """The type of an `expand_shape` of `source`."""
    if _has_identity_map(source):
        return MemRefType(source.element_type, shape, memory_space=source.memory_space)
    layout, sizes = layout_of(source), known(shape)
    if layout is None:
        return None
    strides: list[Size] = [1] * len(sizes)
    for stride, group in zip(layout.strides, groups, strict=True):
        for i in reversed(group):
            strides[i] = stride
            stride = times(stride, sizes[i])
    return strided_type(source, Layout(sizes, tuple(strides), layout.offset))


def common_groups(old: Sequence[int], new: Sequence[int]) -> tuple[Groups, Groups]:
    """The smallest groups of dimensions in which one static shape is reshaped into another.

    For `[6, 4]` and `[2, 3, 4]` they are `[[0], [1]]` and `[[0, 1], [2]]`. The shapes must have
    the same number of elements, and not 0.
    """
    if not old or not new:
        return [], []
    left: list[list[int]] = []
    right: list[list[int]] = []
    i = j = 0
    while i < len(old) and j < len(new):
        first_i, first_j = i, j
        i, j = i + 1, j + 1
        while (a := math.prod(old[first_i:i])) != (b := math.prod(new[first_j:j])):
            if a < b:
                i += 1
            else:
                j += 1
        left.append(list(range(first_i, i)))
        right.append(list(range(first_j, j)))
    left[-1] += range(i, len(old))  # These are of size 1.
    right[-1] += range(j, len(new))
    return left, right
