"""Plans how a buffer of another type can stand in for a temporary."""

from __future__ import annotations

from typing import Any, NamedTuple

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, NoneAttr
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen import facts
from xdsl_kernelgen.analysis.buffers.alignment import HEAP, allocation_alignment
from xdsl_kernelgen.analysis.buffers.model import Demand
from xdsl_kernelgen.analysis.buffers.ops import (
    ALLOCATIONS,
    has_contiguous_rows,
    takes_any_layout,
)
from xdsl_kernelgen.analysis.buffers.views import Views, without_casts
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import int_attr
from xdsl_kernelgen.standard.memref import full_subview
from xdsl_kernelgen.standard.memref_ops import TransposeOp
from xdsl_kernelgen.standard.traits import VectorAccess
from xdsl_kernelgen.transforms.copy_cleanup.refusal import RefusalError
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporary


class Fit(NamedTuple):
    value: SSAValue
    """The buffer that stands in."""
    type: MemRefType
    """The type in which the temporary's users see it."""
    reshapes: bool
    """Whether it takes a `reinterpret_cast`, not just a `cast`, to give it that type."""
    retyped: list[tuple[SSAValue, Attribute]]
    """The views whose types change."""
    realigned: memref.AllocOp | memref.AllocaOp | None
    """The allocation that takes over the temporary's alignment."""


def fit(
    temporary: Temporary, value: SSAValue, side: str, views: Views, reshapes: bool = False
) -> Fit:
    """`side` names `value` in a refusal."""
    old = temporary.alloc.memref.type
    plain = without_casts(value)
    if not isinstance(value.type, MemRefType) or layouts.guarantees(plain.type, value.type):
        value = plain
    new = value.type
    if not isinstance(new, MemRefType):
        raise RefusalError(f"its {side} is unranked")
    if new.memory_space != old.memory_space:
        raise RefusalError("it moves data between memory spaces")
    if not views.is_aligned(value):
        raise RefusalError(f"its {side} may lack the alignment that {new.element_type} implies")
    realigned = _realigned(temporary, value, side)
    if reshapes:
        if not layouts.is_identity(new) or not isinstance(old.layout, NoneAttr):
            raise RefusalError(f"it copies a reshaped temporary, and its {side} is not contiguous")
        return Fit(value, old, True, [], realigned)
    sized = _with_layout_of(new, old)
    if not layouts.can_cast(new, sized):
        raise RefusalError("its source and its target have different shapes")
    same_strides = isinstance(old.layout, NoneAttr) and layouts.is_identity(sized)
    if same_strides and layouts.can_cast(new, old):
        return Fit(value, old, False, [], realigned)
    if (crosser := temporary.demanding.get(Demand.ROWS)) and not layouts.same_strides(old, sized):
        reason = f"{{op}} at {{at}} may run past a row's end, and its {side} has other strides"
        raise RefusalError(reason, crosser)
    if sized not in temporary.unfit:
        try:
            return Fit(value, sized, False, _retyped_views(temporary, sized, side), realigned)
        except RefusalError as refusal:
            temporary.unfit[sized] = refusal
    raise temporary.unfit[sized]


def _with_layout_of(other: MemRefType, type: MemRefType) -> MemRefType:
    if other.layout == type.layout:
        return type
    return MemRefType.new((type.shape, type.element_type, other.layout, type.memory_space))


def _realigned(
    temporary: Temporary, value: SSAValue, side: str
) -> memref.AllocOp | memref.AllocaOp | None:
    owner, user = without_casts(value).owner, temporary.demanding.get(Demand.ALIGNMENT)
    wanted = int_attr(temporary.alloc, "alignment") or 0
    leaves_heap = isinstance(temporary.alloc, memref.AllocOp) and isinstance(owner, memref.AllocaOp)
    if isinstance(owner, ALLOCATIONS) and not (user and leaves_heap and wanted < HEAP):
        return owner if wanted > allocation_alignment(owner) else None
    if user is not None:
        raise RefusalError(
            f"{{op}} at {{at}} relies on an alignment that its {side} may lack", user
        )
    return None


def _retyped_views(
    temporary: Temporary, type: MemRefType, side: str
) -> list[tuple[SSAValue, Attribute]]:
    reason = f"{{op}} at {{at}} cannot take the layout of its {side}"
    if Demand.LAYOUT in temporary.demanding:
        raise RefusalError(reason, temporary.demanding[Demand.LAYOUT])
    changes: list[tuple[SSAValue, Any]] = [(temporary.value, type)]
    for value, new in changes:
        for user in dict.fromkeys(use.operation for use in value.uses if new != value.type):
            takes_rows = facts.trait_of(user, VectorAccess) and has_contiguous_rows(new)
            if user in temporary.disposal or takes_any_layout(user) or takes_rows:
                continue
            result = _view_type(user, new)
            if result is None or layouts.has_negative_offset(result):
                raise RefusalError(reason, user)
            changes.append((user.results[0], result))
    return [(value, new) for value, new in changes[1:] if new != value.type]


def _view_type(view: Operation, source: MemRefType) -> Attribute | None:
    """The type of `view` over a source of this type, if it is a view that stays valid."""
    if (layout := layouts.layout_of(source)) is None:
        return None
    match view:
        case memref.CastOp():
            old: Any = view.dest.type
            if layouts.guarantees(source, old) and layouts.can_cast(source, old):
                return view.dest.type
            return _with_layout_of(source, old)
        case memref.SubviewOp():
            shape = view.result.type.get_shape()
            reduced = layouts.rank_reduced(layout, full_subview(view, layout), shape)
            return None if reduced is None else layouts.strided_type(source, reduced)
        case TransposeOp():
            dimensions: Any = view.permutation.data.results
            return layouts.strided_type(source, layout.select([d.position for d in dimensions]))
        case memref.CollapseShapeOp():
            return layouts.collapsed(source, view)
        case memref.ExpandShapeOp():
            return layouts.expanded(source, view)
    return None
