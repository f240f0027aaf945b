"""Plans how a buffer of another type can replace a temporary."""

from typing import Any, NamedTuple

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, NoneAttr
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen.analysis.buffers import Requirement
from xdsl_kernelgen.analysis.buffers.alignment import MALLOC_ALIGNMENT, allocation_alignment
from xdsl_kernelgen.analysis.buffers.loops import IterArg
from xdsl_kernelgen.analysis.buffers.ops import ALLOCATIONS, has_contiguous_rows, takes_any_layout
from xdsl_kernelgen.analysis.buffers.views import Views
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import int_attr
from xdsl_kernelgen.opdefs.facts import trait_of
from xdsl_kernelgen.opdefs.traits.buffers import VectorAccess
from xdsl_kernelgen.opdefs.traits.regions import CountedLoop
from xdsl_kernelgen.standard.memref import full_subview
from xdsl_kernelgen.standard.memref_ops import TransposeOp
from xdsl_kernelgen.transforms.copy_cleanup.reshaping import PlannedView, plan_reshaping
from xdsl_kernelgen.transforms.copy_cleanup.temporary import AllUses, TemporaryUses
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class Retyping(NamedTuple):
    """How `buffer` is made to suit the users of a temporary, and they to suit it."""

    buffer: SSAValue
    views: list[PlannedView]
    """The views of it that give it the temporary's shape. The users get the last."""
    new_types: dict[SSAValue, Attribute]
    """The views of the temporary whose types change, since `buffer` has other strides."""
    realigned: memref.AllocOp | memref.AllocaOp | None
    """The allocation that takes over the temporary's alignment."""


def plan_retyping(
    uses: TemporaryUses, buffer: SSAValue, copied: SSAValue, reshapes: bool, side: str, views: Views
) -> Retyping:
    """`buffer` is the side of a copy that `side` names. The other, `copied`, is the temporary."""
    uncast = views.without_casts(buffer)
    if not isinstance(buffer.type, MemRefType) or layouts.guarantees(uncast.type, buffer.type):
        buffer = uncast
    new = buffer.type
    if not isinstance(new, MemRefType):
        raise Refusal(f"its {side} is unranked")
    require_same_space(buffer, uses.buffer)
    if not views.is_aligned(buffer):
        raise Refusal(f"its {side} may lack the alignment that {new.element_type} implies")
    if (user := uses.requirements.get(Requirement.ADDRESS)) is not None:
        raise Refusal("the address of the temporary is compared, through {op} at {at}", user)
    realigned = _realigned(uses, views.without_reshapes(buffer), side)
    planned: list[PlannedView] = []
    copied = views.without_casts(copied)
    if reshapes or copied is not uses.buffer:
        shape = uses.alloc.memref.type.get_shape()
        planned = plan_reshaping(new, None if reshapes else copied.type, shape, side)
        new = planned[-1].result_type if planned else new
    seen, new_types = _type_for_users(uses, new, side, views)
    if seen != new:
        planned.append(PlannedView(memref.CastOp, seen))
    return Retyping(buffer, planned, new_types, realigned)


def require_same_space(first: SSAValue, second: SSAValue) -> None:
    types = [each.type for each in (first, second) if isinstance(each.type, MemRefType)]
    if len({each.memory_space for each in types}) > 1:
        raise Refusal("it moves data between memory spaces", is_certain=True)


def _type_for_users(
    uses: TemporaryUses, new: MemRefType, side: str, views: Views
) -> tuple[MemRefType, dict[SSAValue, Attribute]]:
    """The type in which the users get a buffer of type `new`, and the views that then change."""
    old = uses.alloc.memref.type
    sized = _with_layout_of(new, old)
    if not layouts.can_cast(new, sized):
        raise Refusal("its source and its target have different shapes")
    same_strides = isinstance(old.layout, NoneAttr) and layouts.is_identity(sized)
    if same_strides and layouts.can_cast(new, old):
        return old, {}
    if Requirement.ROWS in uses.requirements and not layouts.same_strides(old, sized):
        reason = f"{{op}} at {{at}} may run past a row's end, and its {side} has other strides"
        raise Refusal(reason, uses.requirements[Requirement.ROWS])
    if (sized, side) not in uses.unfit_types:
        try:
            return sized, _retyped_views(uses, sized, side, views)
        except Refusal as refusal:
            uses.unfit_types[sized, side] = refusal
    raise uses.unfit_types[sized, side]


def _with_layout_of(other: MemRefType, buffer: MemRefType) -> MemRefType:
    if other.layout == buffer.layout:
        return buffer
    return MemRefType.new((buffer.shape, buffer.element_type, other.layout, buffer.memory_space))


def _realigned(
    uses: TemporaryUses, value: SSAValue, side: str
) -> memref.AllocOp | memref.AllocaOp | None:
    """The allocation behind `value`, if it must take over the alignment of the temporary."""
    owner, user = value.owner, uses.requirements.get(Requirement.ALIGNMENT)
    wanted = int_attr(uses.alloc, "alignment") or 0
    leaves_heap = isinstance(uses.alloc, memref.AllocOp) and isinstance(owner, memref.AllocaOp)
    if isinstance(owner, ALLOCATIONS) and not (user and leaves_heap and wanted < MALLOC_ALIGNMENT):
        if wanted <= allocation_alignment(owner):
            return None
        if isinstance(uses, AllUses):  # Else the padding would add to the heap.
            return owner
    if user is not None:
        raise Refusal(f"{{op}} at {{at}} relies on an alignment that its {side} may lack", user)
    return None


def _retyped_views(
    uses: TemporaryUses, new_type: MemRefType, side: str, views: Views
) -> dict[SSAValue, Attribute]:
    """Follows a new type of the temporary through its views, as MLIR would infer theirs."""
    reason = f"{{op}} at {{at}} cannot take the layout of its {side}"
    if Requirement.LAYOUT in uses.requirements:
        raise Refusal(reason, uses.requirements[Requirement.LAYOUT])
    changes: list[tuple[SSAValue, Any]] = [(uses.buffer, new_type)]
    for value, new in changes:
        if new == value.type:
            continue
        for user in uses.users_of[value]:
            takes_rows = trait_of(user, VectorAccess) and has_contiguous_rows(new)
            if takes_any_layout(user) or takes_rows:
                continue
            if (carried := _carried_as(user, value, views)) is not None:
                changes += ((each, new) for each in carried)
                continue
            result = _view_type(user, new)
            if result is None or layouts.has_negative_offset(result):
                raise Refusal(reason, user)
            changes.append((user.results[0], result))
    return {value: new for value, new in changes[1:] if new != value.type}


def _carried_as(user: Operation, value: SSAValue, views: Views) -> list[SSAValue] | None:
    """The values whose type follows from that of `value`, if a loop only passes it on."""
    loop = user if user.next_op else user.parent_op()
    if loop is None or not trait_of(loop, CountedLoop) or not views.iter_args.has_iter_args(loop):
        return None
    passed = user.operands[len(user.operands) - len(loop.results) :]
    carried = [IterArg.of(loop, index) for index, each in enumerate(passed) if each is value]
    if not all(map(views.iter_args.is_unchanged, carried)):
        return None
    if user is not loop:
        return []
    return [new for each in carried for new in (each.argument, each.result)]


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
