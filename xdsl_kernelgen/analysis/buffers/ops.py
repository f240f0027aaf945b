"""What single ops do with the buffers that they are given."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.ir.affine import AffineDimExpr

from xdsl_kernelgen import facts
from xdsl_kernelgen.analysis.effects import effects_of
from xdsl_kernelgen.dialects import effects
from xdsl_kernelgen.dialects.effects import Kind
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import element_type, is_buffer

Flow = tuple[Sequence[SSAValue], Sequence[SSAValue]]

_YIELDS = ("scf.yield", "affine.yield", "memref.alloca_scope.return")
_BRANCHING = frozenset(
    "scf.if scf.index_switch scf.execute_region affine.if memref.alloca_scope".split()
)
_FOR = ("scf.for", "affine.for")


def flows(op: Operation) -> list[Flow] | None:
    """For an op that only passes values on: which become which. `None` for any other op."""
    name = op.name
    if name in _BRANCHING:
        return []
    if name == "arith.select":
        return [([value], op.results) for value in op.operands[1:]]
    if name in ("cf.br", "cf.cond_br", "cf.switch"):
        from xdsl_kernelgen.standard.cf import edges

        return [(values, block.args) for block, values in edges(op)]
    if name in _FOR:
        return _carried(op, op.operands[len(op.operands) - len(op.results) :])
    if name == "scf.while":
        return [(op.operands, op.regions[0].block.args)]
    if name not in _YIELDS and name != "scf.condition":
        return None
    parent = op.parent_op()
    if parent is not None and parent.name == "scf.while":
        before, after = (region.block.args for region in parent.regions)
        passed = op.operands[1:]
        return (
            [(op.operands, before)]
            if name in _YIELDS
            else [(passed, after), (passed, parent.results)]
        )
    if parent is not None and parent.name in _FOR:
        return _carried(parent, op.operands)
    return [(op.operands, parent.results)] if parent and parent.name in _BRANCHING else None


def _carried(loop: Operation, values: Sequence[SSAValue]) -> list[Flow]:
    return [(values, loop.regions[0].block.args[1:]), (values, loop.results)]


def roles_of(op: Operation) -> str:
    """A letter of `dialects.effects` for each operand."""
    known = effects_of(op)
    if known is None or known.kind is Kind.STATEFUL or known.calls:
        return effects.ESCAPE * len(op.operands)
    roles = known.roles_of(op)
    if is_structured(op) and len(arguments := op.regions[0].block.args) == len(roles):
        # An output whose old elements the payload never looks at is only written.
        return "".join(
            effects.WRITE if role == effects.MODIFY and not argument.uses else role
            for role, argument in zip(roles, arguments, strict=True)
        )
    return roles


def is_structured(op: Operation) -> bool:
    """Whether `op` is a linalg op that applies a scalar payload to its operands' elements."""
    return op.name.startswith("linalg.") and bool(op.regions) and bool(facts.row_of(op.name))


def is_atomic(op: Operation) -> bool:
    return op.name in ("memref.atomic_rmw", "memref.generic_atomic_rmw")


def is_view(value: SSAValue) -> bool:
    """Whether `value` is always a part or the whole of its op's first operand."""
    if not isinstance(value, OpResult) or value.index:
        return False
    known = effects_of(value.op)
    return known is not None and isinstance(known.roles, str) and known.roles[:1] == effects.VIEW


def defining_place(value: SSAValue) -> Operation:
    """The op that defines `value`, or the first op of the block that does."""
    owner = value.owner
    op = owner if isinstance(owner, Operation) else owner.first_op
    assert op is not None
    return op


def is_copy(op: Operation) -> bool:
    """Whether `op` makes its second operand equal to its first, and does nothing else."""
    if op.name != "linalg.copy":
        return op.name == "memref.copy"
    if len(op.operands) != 2 or not all(map(is_buffer, op.operands)):
        return False
    source, target = op.operand_types
    block = op.regions[0].block
    plain = block.first_op is block.last_op and tuple(block.ops.first.operands) == block.args[:1]  # type: ignore[union-attr]
    return plain and element_type(source) == element_type(target) and _same_shape(source, target)


def _same_shape(a: Attribute, b: Attribute) -> bool:
    if not isinstance(a, MemRefType) or not isinstance(b, MemRefType):
        return False
    return layouts.agree(layouts.known(a.get_shape()), layouts.known(b.get_shape()))


def overwrites(op: Operation, index: int) -> bool:
    """Whether `op` sets every element of its operand `index` without reading it."""
    if is_copy(op):
        return index == 1
    if not is_structured(op) or roles_of(op)[index] != effects.WRITE:
        return False
    maps: Any = op.properties.get("indexing_maps")
    if maps is None:
        return op.name != "linalg.reduce" and not op.regions[0].block.args[-1].uses
    map = maps.data[index].data
    used = {result.position for result in map.results if isinstance(result, AffineDimExpr)}
    return len(used) == len(map.results) == map.num_dims


def sees_layout(op: Operation) -> bool:
    """Whether `op` depends on strides or an offset that its operand's type does not state."""
    source = next((value.type for value in op.operands if is_buffer(value)), None)
    if source is None:
        return False
    if op.name == "memref.cast":
        return not layouts.guarantees(source, op.results[0].type)
    if op.name == "memref.collapse_shape":
        return layouts.collapsed(source, op) is None
    if op.name.startswith(("vector.", "affine.vector_")):
        layout = layouts.layout_of(source)
        return layout is None or layout.strides[-1:] not in ((), (1,))
    return not (takes_any_layout(op) or op.name in _KEEP_LAYOUT or flows(op) is not None)


_ANY_LAYOUT = frozenset(
    """memref.load memref.store memref.dim memref.rank memref.copy memref.atomic_rmw
    memref.generic_atomic_rmw affine.load affine.store linalg.softmax
    bufferization.materialize_in_destination""".split()
)
_KEEP_LAYOUT = frozenset(
    """memref.subview memref.expand_shape memref.transpose memref.memory_space_cast
    memref.assume_alignment memref.dealloc func.call func.return""".split()
)


def takes_any_layout(op: Operation) -> bool:
    """Whether `op` stays valid, and means the same, if an operand gets other strides."""
    return op.name in _ANY_LAYOUT or (is_structured(op) and not op.get_attr_or_prop("library_call"))


def needs_alignment(op: Operation) -> bool:
    return op.name == "memref.view" or op.get_attr_or_prop("alignment") is not None
