"""What single ops do with the buffers that they are given."""

from itertools import islice

from xdsl.dialects import func, memref
from xdsl.dialects.builtin import IntegerAttr, MemRefType, NoneAttr
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers.model import Requirement
from xdsl_kernelgen.analysis.buffers.structured import (
    has_equal_subscripts,
    maps_element_to_element,
    passed_through,
    repeats_its_input,
    structured_usages,
    visits_each_element_once,
)
from xdsl_kernelgen.analysis.buffers.vectors import may_cross_rows, stores_every_element
from xdsl_kernelgen.analysis.effects import Purity, own_purity, usages_of
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import is_buffer, refers_to_memory
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.buffers import (
    AnyLayout,
    IsView,
    SeesAddress,
    Structured,
    VectorAccess,
)
from xdsl_kernelgen.opdefs.traits.effects import Usage
from xdsl_kernelgen.opdefs.traits.regions import Forwards
from xdsl_kernelgen.standard.memref_ops import GenericAtomicRMWOp, TransposeOp

ALLOCATIONS = (memref.AllocOp, memref.AllocaOp)
ATOMICS = (memref.AtomicRMWOp.name, GenericAtomicRMWOp.name)
_TRUST_THE_TYPE = (
    *(memref.SubviewOp, memref.ExpandShapeOp, TransposeOp, memref.MemorySpaceCastOp),
    *(memref.AssumeAlignmentOp, memref.DeallocOp, func.CallOp, func.ReturnOp),
)
"""These work on any buffer that has the layout which its type states."""


def may_allocate_on_heap(op: Operation) -> bool:
    """Whether the buffers that `op` gives may be new, and need to be freed."""
    if isinstance(op, memref.AllocOp):
        return True
    if isinstance(op, memref.AllocaOp | memref.GetGlobalOp) or facts.trait_of(op, IsView):
        return False
    return any(map(is_buffer, op.results)) and not facts.trait_of(op, Forwards)


def is_injective_by_type(buffer: SSAValue) -> bool | None:
    """Whether different indices name different elements. `None` if its type does not say."""
    if isinstance(buffer.type, MemRefType) and isinstance(buffer.type.layout, NoneAttr):
        return True
    layout = layouts.layout_of(buffer.type)
    return layouts.is_injective(layout) if layout else None


def may_overlap_itself(op: Operation) -> bool:
    """Whether `op` may make a buffer in which two indices name one element."""
    makes_layout = isinstance(op, (*ALLOCATIONS, memref.ReinterpretCastOp))
    return makes_layout and not is_injective_by_type(op.results[0])


def may_be_shared(buffer: SSAValue) -> bool:
    """Whether an allocation of this type may be one buffer for many threads.

    All the threads of a workgroup get the same bytes from a `memref.alloc` in its memory space.
    Any space but the default and the GPU's private one may be like that.
    """
    space = buffer.type.memory_space if isinstance(buffer.type, MemRefType) else NoneAttr()
    if isinstance(space, IntegerAttr):
        return space.value.data != 0
    return not isinstance(space, NoneAttr) and str(space) != "#gpu.address_space<private>"


def buffer_usages(op: Operation) -> list[Usage]:
    """What `op` does with the memory behind each operand."""
    if facts.trait_of(op, Structured):
        return structured_usages(op)
    usages = usages_of(op)
    if buffers_defined_by(op) and not facts.trait_of(op, IsView):
        # A buffer that it defines may be one of its operands.
        for index, value in enumerate(operands_of(op)):
            if is_buffer(value):
                usages[index] = Usage.ESCAPES
    return usages


def buffers_defined_by(op: Operation) -> list[SSAValue]:
    """Among its results, and the arguments of its regions and its successors."""
    if not op.regions and not op.successor_uses:
        return list(filter(is_buffer, op.results))
    values: list[SSAValue] = list(op.results)
    for region in op.regions:
        if region.first_block is not None:
            values += region.first_block.args
    if op.successor_uses:
        values += [argument for successor in op.successors for argument in successor.args]
    return list(filter(is_buffer, values))


def view_source(value: SSAValue) -> SSAValue | None:
    """The buffer that `value` is always a part or the whole of, if it is a view."""
    if isinstance(value, OpResult) and not value.index and facts.trait_of(value.op, IsView):
        return operands_of(value.op)[0]
    return None


def defining_op(value: SSAValue) -> Operation:
    """The op that defines `value`, or the first op of the block that does."""
    owner = value.owner
    op = owner if isinstance(owner, Operation) else owner.first_op
    assert op is not None
    return op


def is_copy(op: Operation) -> bool:
    """Whether `op` gives its second operand the elements of its first, and does nothing else.

    A linalg op may add or drop dimensions of size 1 as it does so.
    """
    operands = operands_of(op)
    if len(operands) != 2:
        return False
    if (source := passed_through(op)) is None:
        return op.name == memref.CopyOp.name
    old, new = source.type, operands[1].type
    if not isinstance(old, MemRefType) or not isinstance(new, MemRefType):
        return False
    if old.element_type != new.element_type:
        return False
    shapes = layouts.known(old.get_shape()), layouts.known(new.get_shape())
    if keeps_shape(op):
        return visits_each_element_once(op, 1) and layouts.agree(*shapes)
    return maps_element_to_element(op, 0, 1)


def keeps_shape(copy: Operation) -> bool:
    """Whether the two sides of `copy` have the same dimensions."""
    return copy.name == memref.CopyOp.name or has_equal_subscripts(copy)


def fill_value(op: Operation) -> SSAValue | None:
    """The scalar to which `op` sets every element of its last operand, if that is all it does."""
    value = passed_through(op)
    if value is None or any(map(refers_to_memory, operands_of(op)[:-1])):
        return None
    return value if overwrites(op, len(op.operands) - 1) else None


def has_pure_payload(op: Operation) -> bool:
    """Whether `op` is a linalg op that touches only its operands, and cannot trap."""
    inside = islice(walk(op), 1, None)
    return bool(facts.trait_of(op, Structured)) and all(
        own_purity(e) is Purity.PURE for e in inside
    )


def is_broadcast(op: Operation) -> bool:
    """Whether `op` fills its second operand with the elements of a smaller one, and no more."""
    source = passed_through(op)
    if source is None or len(op.operands) != 2 or source is not op.operands[0]:
        return False
    return is_buffer(source) and repeats_its_input(op) and overwrites(op, 1)


def overwrites(op: Operation, index: int) -> bool:
    """Whether `op` sets every element of its operand `index`, whatever that held.

    It may still read the same memory through another operand.
    """
    if facts.trait_of(op, Structured):
        ignores_old = structured_usages(op)[index] is Usage.WRITES
        return ignores_old and visits_each_element_once(op, index)
    if isinstance(op, memref.StoreOp):
        return index == 1 and element_count(op.memref.type) == 1
    return index == 1 and (isinstance(op, memref.CopyOp) or stores_every_element(op))


def has_contiguous_rows(buffer: Attribute) -> bool:
    layout = layouts.layout_of(buffer)
    return layout is not None and layout.strides[-1:] in ((), (1,))


def takes_any_layout(op: Operation) -> bool:
    """Whether `op` stays valid, and means the same, if an operand gets other strides."""
    if facts.trait_of(op, Structured):
        return op.get_attr_or_prop("library_call") is None
    return facts.trait_of(op, AnyLayout) is not None


def _relies_on_layout(op: Operation, buffer: SSAValue) -> bool:
    """Whether `op` depends on strides or an offset that the type of `buffer` does not state."""
    if takes_any_layout(op):
        return False
    if isinstance(op, memref.CastOp):
        return not layouts.guarantees(buffer.type, op.dest.type)
    if isinstance(op, memref.CollapseShapeOp):
        shape = op.result.type.get_shape()
        return layouts.collapsed(buffer.type, layouts.reassociation(op), shape) is None
    if facts.trait_of(op, VectorAccess):
        return not has_contiguous_rows(buffer.type)
    return not isinstance(op, _TRUST_THE_TYPE)


def requirements_of(op: Operation, buffer: SSAValue, is_forwarded: bool) -> set[Requirement]:
    """What `op` itself relies on in its operand `buffer`, which it may only be passing on."""
    found = set()
    if not is_forwarded and _relies_on_layout(op, buffer):
        found.add(Requirement.LAYOUT)
    if op.get_attr_or_prop("alignment") is not None or op.name == memref.ViewOp.name:
        found.add(Requirement.ALIGNMENT)
    if facts.trait_of(op, SeesAddress):
        found.add(Requirement.ADDRESS)
    if may_cross_rows(op):
        found.add(Requirement.ROWS)
    return found
