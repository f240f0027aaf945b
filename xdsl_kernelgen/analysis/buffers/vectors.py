"""Which vector accesses stay within the rows of their buffer."""

from itertools import takewhile

from xdsl.dialects.builtin import AffineMapAttr, MemRefType, VectorType
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue
from xdsl.ir.affine import AffineMap

from xdsl_kernelgen.analysis.regions import counter_values
from xdsl_kernelgen.ir.attributes import INDEX, is_buffer, is_tensor
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.facts import constant_int
from xdsl_kernelgen.opdefs.traits.buffers import Reach, VectorAccess


def _parts(op: Operation) -> tuple[Attribute, list[SSAValue], list[Attribute]]:
    """The type of the buffer of a vector access, its indices, and the types of its vectors.

    Those are the vector that is stored or loaded, and any mask. All have one shape.
    """
    values = [*op.results, *op.operands]
    position = next(i for i, value in enumerate(values) if is_buffer(value) or is_tensor(value))
    indices = list(takewhile(lambda value: value.type == INDEX, values[position + 1 :]))
    vectors: list[Attribute] = [v.type for v in values if isinstance(v.type, VectorType)]
    return values[position].type, indices, vectors


def may_cross_rows(op: Operation) -> bool:
    """Whether `op` may step from one row into whatever follows it in memory."""
    access = facts.trait_of(op, VectorAccess)
    if access is None or access.reach is Reach.IN_BOUNDS:
        return False
    if access.reach is Reach.ANYWHERE:
        return True
    buffer, indices, vectors = _parts(op)
    vector = vectors[0]
    if not isinstance(buffer, MemRefType) or not isinstance(vector, VectorType):
        return True
    if buffer.element_type == vector:
        return False
    innermost_first = map(reversed, (indices, vector.get_shape(), buffer.get_shape()))
    for index, lanes, size in zip(*innermost_first, strict=False):
        last = _largest_value(index)
        if last is None or last + lanes > size:
            return True
    return vector.get_num_scalable_dims() > 0


def stores_every_element(op: Operation) -> bool:
    """Whether `op` stores a vector of the very shape of its buffer, at the start and unmasked."""
    access = facts.trait_of(op, VectorAccess)
    if access is None or access.reach is Reach.ANYWHERE or op.results:
        return False
    buffer, indices, (vector, *masks) = _parts(op)
    if masks or not isinstance(buffer, MemRefType) or not isinstance(vector, VectorType):
        return False
    order = op.get_attr_or_prop("permutation_map")
    if isinstance(order, AffineMapAttr) and order.data != AffineMap.identity(len(buffer.shape)):
        return False
    is_alike = (vector.shape, vector.element_type) == (buffer.shape, buffer.element_type)
    starts_at_zero = all(constant_int(index) == 0 for index in indices)
    return is_alike and starts_at_zero and not vector.get_num_scalable_dims()


def _largest_value(index: SSAValue) -> int | None:
    """Of a constant, or of the counter of a loop with constant bounds."""
    if not isinstance(index, BlockArgument):
        return constant_int(index)
    loop = index.block.parent_op()
    counts = counter_values(loop) if loop is not None and index.index == 0 else None
    if counts is None:
        return None
    return counts[-1] if counts else counts.start
