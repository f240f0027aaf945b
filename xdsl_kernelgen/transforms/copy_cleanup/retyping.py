"""Plans how a buffer of another type can stand in for a temporary."""

from __future__ import annotations

from typing import Any, NamedTuple

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, NoneAttr
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.alignment import HEAP, allocation_alignment
from xdsl_kernelgen.analysis.buffers.carried import Slot, is_loop
from xdsl_kernelgen.analysis.buffers.model import Demand
from xdsl_kernelgen.analysis.buffers.ops import (
    ALLOCATIONS,
    has_contiguous_rows,
    takes_any_layout,
)
from xdsl_kernelgen.analysis.buffers.views import Views
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import int_attr
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.buffers import VectorAccess
from xdsl_kernelgen.opdefs.traits.regions import Yields
from xdsl_kernelgen.standard.memref import full_subview
from xdsl_kernelgen.standard.memref_ops import TransposeOp
from xdsl_kernelgen.transforms.copy_cleanup.reshaping import Step, reshaping_steps
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporary, WholeBuffer
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class Fit(NamedTuple):
    value: SSAValue
    """The buffer that stands in."""
    steps: list[Step]
    """The views that give it the type in which the temporary's users see it."""
    retyped: list[tuple[SSAValue, Attribute]]
    """The views whose types change."""
    realigned: memref.AllocOp | memref.AllocaOp | None
    """The allocation that takes over the temporary's alignment."""


def fit(
    temporary: Temporary, value: SSAValue, copied: SSAValue, reshapes: bool, side: str, views: Views
) -> Fit:
    """`value` is one side of a copy, which `side` names. The other, `copied`, is the temporary."""
    old = temporary.alloc.memref.type
    plain = views.without_casts(value)
    if not isinstance(value.type, MemRefType) or layouts.guarantees(plain.type, value.type):
        value = plain
    new = value.type
    if not isinstance(new, MemRefType):
        raise Refusal(f"its {side} is unranked")
    require_same_space(value, temporary.value)
    if not views.is_aligned(value):
        raise Refusal(f"its {side} may lack the alignment that {new.element_type} implies")
    if (user := temporary.demanding.get(Demand.ADDRESS)) is not None:
        raise Refusal("the address of the temporary is compared, through {op} at {at}", user)
    realigned = _realigned(temporary, views.whole(value), side)
    steps: list[Step] = []
    copied = views.without_casts(copied)
    if reshapes or copied is not temporary.value:
        steps = reshaping_steps(new, None if reshapes else copied.type, old.get_shape(), side)
        new = steps[-1].type if steps else new
    seen, retyped = _seen_as(temporary, new, side, views)
    return Fit(value, steps + [Step(memref.CastOp, seen)] * (seen != new), retyped, realigned)


def require_same_space(first: SSAValue, second: SSAValue) -> None:
    types = [each.type for each in (first, second) if isinstance(each.type, MemRefType)]
    if len({each.memory_space for each in types}) > 1:
        raise Refusal("it moves data between memory spaces", is_certain=True)


def _seen_as(
    temporary: Temporary, new: MemRefType, side: str, views: Views
) -> tuple[MemRefType, list[tuple[SSAValue, Attribute]]]:
    """The type in which the users get a stand-in of type `new`, and the views that change."""
    old = temporary.alloc.memref.type
    sized = _with_layout_of(new, old)
    if not layouts.can_cast(new, sized):
        raise Refusal("its source and its target have different shapes")
    same_strides = isinstance(old.layout, NoneAttr) and layouts.is_identity(sized)
    if same_strides and layouts.can_cast(new, old):
        return old, []
    if (crosser := temporary.demanding.get(Demand.ROWS)) and not layouts.same_strides(old, sized):
        reason = f"{{op}} at {{at}} may run past a row's end, and its {side} has other strides"
        raise Refusal(reason, crosser)
    if sized not in temporary.unfit:
        try:
            return sized, _retyped_views(temporary, sized, side, views)
        except Refusal as refusal:
            temporary.unfit[sized] = refusal
    raise temporary.unfit[sized]


def _with_layout_of(other: MemRefType, type: MemRefType) -> MemRefType:
    if other.layout == type.layout:
        return type
    return MemRefType.new((type.shape, type.element_type, other.layout, type.memory_space))


def _realigned(
    temporary: Temporary, value: SSAValue, side: str
) -> memref.AllocOp | memref.AllocaOp | None:
    owner, user = value.owner, temporary.demanding.get(Demand.ALIGNMENT)
    wanted = int_attr(temporary.alloc, "alignment") or 0
    leaves_heap = isinstance(temporary.alloc, memref.AllocOp) and isinstance(owner, memref.AllocaOp)
    if isinstance(owner, ALLOCATIONS) and not (user and leaves_heap and wanted < HEAP):
        if wanted <= allocation_alignment(owner):
            return None
        if isinstance(temporary, WholeBuffer):  # Else the padding would add to the heap.
            return owner
    if user is not None:
        raise Refusal(f"{{op}} at {{at}} relies on an alignment that its {side} may lack", user)
    return None


def _retyped_views(
    temporary: Temporary, type: MemRefType, side: str, views: Views
) -> list[tuple[SSAValue, Attribute]]:
    reason = f"{{op}} at {{at}} cannot take the layout of its {side}"
    if Demand.LAYOUT in temporary.demanding:
        raise Refusal(reason, temporary.demanding[Demand.LAYOUT])
    changes: list[tuple[SSAValue, Any]] = [(temporary.value, type)]
    for value, new in changes:
        for user in temporary.users_of[value] if new != value.type else ():
            takes_rows = facts.trait_of(user, VectorAccess) and has_contiguous_rows(new)
            if takes_any_layout(user) or takes_rows:
                continue
            if (carried := _carried_as(user, value, views)) is not None:
                changes += ((each, new) for each in carried)
                continue
            result = _view_type(user, new)
            if result is None or layouts.has_negative_offset(result):
                raise Refusal(reason, user)
            changes.append((user.results[0], result))
    return [(value, new) for value, new in changes[1:] if new != value.type]


def _carried_as(user: Operation, value: SSAValue, views: Views) -> list[SSAValue] | None:
    """The values whose type follows from that of `value`, if a loop only passes it on."""
    loop = user.parent_op() if facts.trait_of(user, Yields) else user
    if loop is None or not is_loop(loop):
        return None
    passed = user.operands[len(user.operands) - len(loop.results) :]
    slots = [Slot(loop, index) for index, each in enumerate(passed) if each is value]
    if not all(map(views.carried.is_steady, slots)):
        return None
    return [each for slot in slots for each in (slot.argument, slot.result)] if user is loop else []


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
            groups = layouts.reassociation(view)
            return layouts.collapsed(source, groups, view.result.type.get_shape())
        case memref.ExpandShapeOp():
            groups = layouts.reassociation(view)
            return layouts.expanded(source, groups, view.result.type.get_shape())
    return None
