"""What single ops do with the buffers that they are given."""

from __future__ import annotations

from typing import Any

from xdsl.dialects import func, memref
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.ir.affine import AffineDimExpr

from xdsl_kernelgen import facts
from xdsl_kernelgen.analysis.buffers.model import Demand
from xdsl_kernelgen.analysis.buffers.vectors import may_cross_rows
from xdsl_kernelgen.analysis.effects import usages_of
from xdsl_kernelgen.dialects.traits import Usage
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.standard.memref_ops import GenericAtomicRMWOp, TransposeOp
from xdsl_kernelgen.standard.traits import (
    AnyLayout,
    Copies,
    Forwards,
    IsView,
    Structured,
    VectorAccess,
    Yields,
)

ALLOCATIONS = (memref.AllocOp, memref.AllocaOp)
ATOMICS = (memref.AtomicRMWOp, GenericAtomicRMWOp)
_KEEP_LAYOUT = (
    *(memref.SubviewOp, memref.ExpandShapeOp, TransposeOp, memref.MemorySpaceCastOp),
    *(memref.AssumeAlignmentOp, memref.DeallocOp, func.CallOp, func.ReturnOp),
)


def passes_on(op: Operation) -> bool:
    """Whether `op` only passes its operands on, as the flows of it or of its parent say."""
    owner = op.parent_op() if facts.trait_of(op, Yields) else op
    return owner is not None and facts.trait_of(owner, Forwards) is not None


def buffer_usages(op: Operation) -> list[Usage]:
    """One for each operand."""
    usages = usages_of(op)
    if facts.trait_of(op, Structured) and len(arguments := op.regions[0].block.args) == len(usages):
        # An output whose old elements the payload never looks at is only written.
        operands = operands_of(op)
        for argument in arguments:
            is_blind = argument.first_use is None and usages[argument.index] is Usage.UPDATES
            if is_blind and operands.count(operands[argument.index]) == 1:
                usages[argument.index] = Usage.WRITES
    elif any(map(is_buffer, op.results)) and not facts.trait_of(op, IsView):
        # Its result may be one of its operands.
        return [
            Usage.ESCAPES if is_buffer(v) else u for v, u in zip(op.operands, usages, strict=True)
        ]
    return usages


def view_source(value: SSAValue) -> SSAValue | None:
    """The buffer that `value` is always a part or the whole of, if it is a view."""
    if isinstance(value, OpResult) and not value.index and facts.trait_of(value.op, IsView):
        return operands_of(value.op)[0]
    return None


def defining_place(value: SSAValue) -> Operation:
    """The op that defines `value`, or the first op of the block that does."""
    owner = value.owner
    op = owner if isinstance(owner, Operation) else owner.first_op
    assert op is not None
    return op


def is_copy(op: Operation) -> bool:
    """Whether `op` makes its second operand equal to its first, and does nothing else."""
    if not facts.trait_of(op, Copies):
        return False
    if isinstance(op, memref.CopyOp):
        return True
    source, target = op.operand_types[0], op.operand_types[-1]
    if not isinstance(source, MemRefType) or not isinstance(target, MemRefType):
        return False
    payload = op.regions[0].block
    only_yields = [tuple(inner.operands) for inner in payload.ops] == [payload.args[:1]]
    same_shape = layouts.agree(layouts.known(source.get_shape()), layouts.known(target.get_shape()))
    return (
        len(op.operands) == 2
        and only_yields
        and same_shape
        and source.element_type == target.element_type
    )


def overwrites(op: Operation, index: int) -> bool:
    """Whether `op` sets every element of its operand `index` without reading it."""
    if is_copy(op):
        return index == 1
    structured = facts.trait_of(op, Structured)
    if structured is None or buffer_usages(op)[index] is not Usage.WRITES:
        return False
    maps: Any = op.properties.get("indexing_maps")
    if maps is None:
        return not structured.reduces
    map = maps.data[index].data
    used = {result.position for result in map.results if isinstance(result, AffineDimExpr)}
    return len(used) == len(map.results) == map.num_dims


def has_contiguous_rows(type: Attribute) -> bool:
    layout = layouts.layout_of(type)
    return layout is not None and layout.strides[-1:] in ((), (1,))


def takes_any_layout(op: Operation) -> bool:
    """Whether `op` stays valid, and means the same, if an operand gets other strides."""
    if facts.trait_of(op, Structured):
        return op.get_attr_or_prop("library_call") is None
    return facts.trait_of(op, AnyLayout) is not None


def sees_layout(op: Operation, buffer: SSAValue) -> bool:
    """Whether `op` depends on strides or an offset that the type of `buffer` does not state."""
    if takes_any_layout(op):
        return False
    if isinstance(op, memref.CastOp):
        return not layouts.guarantees(buffer.type, op.dest.type)
    if isinstance(op, memref.CollapseShapeOp):
        return layouts.collapsed(buffer.type, op) is None
    if facts.trait_of(op, VectorAccess):
        return not has_contiguous_rows(buffer.type)
    return not (isinstance(op, _KEEP_LAYOUT) or passes_on(op))


def demands_of(op: Operation, buffer: SSAValue) -> Demand:
    """What `op` itself assumes of its operand `buffer`."""
    demand = Demand.LAYOUT if sees_layout(op, buffer) else Demand.NONE
    if op.get_attr_or_prop("alignment") is not None or isinstance(op, memref.ViewOp):
        demand |= Demand.ALIGNMENT
    return demand | Demand.ROWS if may_cross_rows(op) else demand
