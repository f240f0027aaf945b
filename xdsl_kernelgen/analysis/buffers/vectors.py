"""Which vector accesses stay within the rows of their buffer."""

from __future__ import annotations

from xdsl.dialects.builtin import AffineMapAttr, MemRefType, VectorType
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.ir.affine import AffineMap

from xdsl_kernelgen.analysis.order import counter_values
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.facts import constant_int
from xdsl_kernelgen.opdefs.traits.buffers import Reach, VectorAccess
from xdsl_kernelgen.opdefs.traits.regions import Counted


def may_cross_rows(op: Operation) -> bool:
    """Whether `op` may step from one row into whatever follows it in memory."""
    access = facts.trait_of(op, VectorAccess)
    if access is None or access.reach is not Reach.CONSECUTIVE:
        return access is not None and access.reach is Reach.ANYWHERE
    parts = facts.parts(op)
    buffer, vector = parts["base"][0].type, parts["v"][0].type
    if not isinstance(buffer, MemRefType) or not isinstance(vector, VectorType):
        return True
    if buffer.element_type == vector:
        return False
    innermost_first = map(reversed, (parts["at"], vector.get_shape(), buffer.get_shape()))
    for index, lanes, size in zip(*innermost_first, strict=False):
        last = _largest_value(index)
        if last is None or last + lanes > size:
            return True
    return vector.get_num_scalable_dims() > 0


def stores_every_element(op: Operation) -> bool:
    """Whether `op` stores a vector of the very shape of its buffer, at the start and unmasked."""
    parts = facts.parts(op) if facts.trait_of(op, VectorAccess) else {}
    if "base" not in parts or op.results or parts.get("mask"):
        return False
    vector, buffer = op.operands[0].type, parts["base"][0].type
    if not isinstance(buffer, MemRefType) or not isinstance(vector, VectorType):
        return False
    order = op.get_attr_or_prop("permutation_map")
    if isinstance(order, AffineMapAttr) and order.data != AffineMap.identity(len(buffer.shape)):
        return False
    is_alike = (vector.shape, vector.element_type) == (buffer.shape, buffer.element_type)
    starts_at_zero = all(constant_int(index) == 0 for index in parts["at"])
    return is_alike and starts_at_zero and not vector.get_num_scalable_dims()


def _largest_value(index: SSAValue) -> int | None:
    """Of a constant, or of the counter of a loop with constant bounds."""
    loop = index.block.parent_op() if isinstance(index, BlockArgument) and not index.index else None
    if loop is None or not facts.trait_of(loop, Counted):
        return constant_int(index)
    counts = counter_values(loop)
    return None if counts is None else max(counts[-1:], default=counts.start)
