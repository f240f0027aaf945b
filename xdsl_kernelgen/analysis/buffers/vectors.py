"""Which vector accesses stay within the rows of their buffer."""

from __future__ import annotations

from xdsl.dialects.builtin import MemRefType, VectorType
from xdsl.ir import BlockArgument, Operation, SSAValue

from xdsl_kernelgen.analysis.effects import constant_int
from xdsl_kernelgen.ir.attributes import is_buffer

_CONSECUTIVE = frozenset(
    f"vector.{name}"
    for name in "load store maskedload maskedstore expandload compressstore".split()
)
_ANYWHERE = ("vector.gather", "vector.scatter", "affine.vector_load", "affine.vector_store")


def may_cross_rows(op: Operation) -> bool:
    """Whether `op` may step from one row into whatever follows it in memory.

    A transfer does not: it masks the lanes that are out of bounds, or promises that none is.
    """
    if op.name not in _CONSECUTIVE:
        return op.name in _ANYWHERE
    position = next(i for i, value in enumerate(op.operands) if is_buffer(value))
    buffer = op.operands[position].type
    vector = next(t for t in (*op.result_types, *op.operand_types) if isinstance(t, VectorType))
    if not isinstance(buffer, MemRefType) or vector.get_num_scalable_dims():
        return True
    if buffer.element_type == vector:
        return False
    indices = op.operands[position + 1 : position + 1 + buffer.get_num_dims()]
    innermost_first = map(reversed, (indices, vector.get_shape(), buffer.get_shape()))
    for index, lanes, size in zip(*innermost_first, strict=False):
        last = _largest_value(index)
        if last is None or last + lanes > size:
            return True
    return False


def _largest_value(index: SSAValue) -> int | None:
    """Of a constant, or of the counter of an `scf.for` with constant bounds."""
    loop = index.block.parent_op() if isinstance(index, BlockArgument) and not index.index else None
    if loop is None or loop.name != "scf.for":
        return constant_int(index)
    first, end, step = map(constant_int, loop.operands[:3])
    if first is None or end is None or step is None or step <= 0:
        return None
    return max(range(first, end, step)[-1:], default=first)
