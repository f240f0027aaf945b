"""Which vector accesses stay within the rows of their buffer."""

from __future__ import annotations

from xdsl.dialects.builtin import MemRefType, VectorType
from xdsl.ir import BlockArgument, Operation, SSAValue

from xdsl_kernelgen import facts
from xdsl_kernelgen.facts import constant_int
from xdsl_kernelgen.standard.traits import Counted, Reach, VectorAccess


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


def _largest_value(index: SSAValue) -> int | None:
    """Of a constant, or of the counter of a loop with constant bounds."""
    loop = index.block.parent_op() if isinstance(index, BlockArgument) and not index.index else None
    if loop is None or not facts.trait_of(loop, Counted):
        return constant_int(index)
    first, end, step = (
        constant_int(facts.parts(loop)[name][0]) for name in ("lower", "upper", "step")
    )
    if first is None or end is None or step is None or step <= 0:
        return None
    return max(range(first, end, step)[-1:], default=first)
