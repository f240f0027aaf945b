"""Plans how a buffer of another type can stand in for a temporary."""

from __future__ import annotations

from typing import Any, NamedTuple

from xdsl.dialects.builtin import MemRefType, NoneAttr
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers.alignment import HEAP, allocation_alignment
from xdsl_kernelgen.analysis.buffers.ops import is_view, sees_layout, takes_any_layout
from xdsl_kernelgen.analysis.buffers.views import Views, without_casts
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import int_attr
from xdsl_kernelgen.standard.memref import full_subview
from xdsl_kernelgen.transforms.copy_cleanup.refusal import RefusalError
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporary

_ALLOCATIONS = ("memref.alloc", "memref.alloca")


class Fit(NamedTuple):
    value: SSAValue
    """The buffer that stands in."""
    type: Attribute
    """The type in which the temporary's users see it."""
    reshapes: bool
    """Whether it takes a `reinterpret_cast`, not just a `cast`, to give it that type."""
    retyped: list[tuple[SSAValue, Attribute]]
    """The views whose types change."""
    realigned: Operation | None
    """The allocation that takes over the temporary's alignment."""


def fit(
    temporary: Temporary, value: SSAValue, side: str, views: Views, reshapes: bool = False
) -> Fit:
    """`side` names `value` in a refusal."""
    old: Any = temporary.value.type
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
    sized = MemRefType(old.element_type, old.shape, new.layout, old.memory_space)
    if not layouts.can_cast(new, sized):
        raise RefusalError("its source and its target have different shapes")
    same_strides = isinstance(old.layout, NoneAttr) and layouts.is_identity(sized)
    if same_strides and layouts.can_cast(new, old):
        return Fit(value, old, False, [], realigned)
    if temporary.row_crosser is not None and not layouts.same_strides(old, sized):
        reason = f"{{op}} at {{at}} may run past a row's end, and its {side} has other strides"
        raise RefusalError(reason, temporary.row_crosser)
    if sized not in temporary.unfit:
        try:
            return Fit(value, sized, False, _retyped_views(temporary, sized, side), realigned)
        except RefusalError as refusal:
            temporary.unfit[sized] = refusal
    raise temporary.unfit[sized]


def _realigned(temporary: Temporary, value: SSAValue, side: str) -> Operation | None:
    whole = without_casts(value)
    wanted = int_attr(temporary.alloc, "alignment") or 0
    if isinstance(whole, OpResult) and whole.op.name in _ALLOCATIONS:
        leaves_heap = (temporary.alloc.name, whole.op.name) == _ALLOCATIONS
        if not (leaves_heap and wanted < HEAP and temporary.alignment_user):
            return whole.op if wanted > allocation_alignment(whole.op) else None
    if temporary.alignment_user is not None:
        raise RefusalError(
            f"{{op}} at {{at}} relies on an alignment that its {side} may lack",
            temporary.alignment_user,
        )
    return None


def _retyped_views(
    temporary: Temporary, type: Attribute, side: str
) -> list[tuple[SSAValue, Attribute]]:
    reason = f"{{op}} at {{at}} cannot take the layout of its {side}"
    if temporary.layout_user is not None:
        raise RefusalError(reason, temporary.layout_user)
    changes: list[tuple[SSAValue, Attribute]] = [(temporary.value, type)]
    for value, new in changes:
        for user in dict.fromkeys(use.operation for use in value.uses if new != value.type):
            if user in temporary.disposal or takes_any_layout(user) or _takes_rows(user, new):
                continue
            viewed = user.results and is_view(user.results[0]) and user.operands[0] is value
            result = _view_type(user, new) if viewed else None
            if result is None or layouts.has_negative_offset(result):
                raise RefusalError(reason, user)
            changes.append((user.results[0], result))
    return [(value, new) for value, new in changes[1:] if new != value.type]


def _takes_rows(user: Operation, type: Attribute) -> bool:
    """Vector loads and stores need only that the last dimension is contiguous."""
    layout = layouts.layout_of(type)
    contiguous = layout is not None and layout.strides[-1:] in ((), (1,))
    return contiguous and user.name.startswith(("vector.transfer_", "vector.load", "vector.store"))


def _view_type(view: Operation, source: Any) -> Attribute | None:
    """The type of `view` over a source of this type, if it stays valid."""
    old: Any = view.results[0].type
    layout = layouts.layout_of(source)
    if layout is None:
        return None
    if view.name == "memref.cast" and not sees_layout(view):
        if layouts.guarantees(source, old) and layouts.can_cast(source, old):
            return view.results[0].type
        return MemRefType(old.element_type, old.shape, source.layout, old.memory_space)
    if view.name == "memref.subview":
        reduced = layouts.rank_reduced(layout, full_subview(view, layout), old.get_shape())
        return None if reduced is None else layouts.strided_type(source, reduced)
    if view.name == "memref.transpose":
        permutation: Any = view.properties["permutation"]
        order = [dim.position for dim in permutation.data.results]
        return layouts.strided_type(source, layout.select(order))
    if view.name == "memref.collapse_shape":
        return layouts.collapsed(source, view)
    return layouts.expanded(source, view) if view.name == "memref.expand_shape" else None
