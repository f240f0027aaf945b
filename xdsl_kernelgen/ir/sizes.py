"""The size and the alignment in memory that a type implies."""

import math

from xdsl.dialects.builtin import ComplexType, FixedBitwidthType, IndexType, MemRefType, VectorType
from xdsl.ir import Attribute

from xdsl_kernelgen.ir.elements import element_count

_INDEX_BYTES = 8


def natural_alignment(element: Attribute) -> int:
    """What LLVM assumes of the address when it loads or stores an `element`."""
    if isinstance(element, ComplexType):
        return natural_alignment(element.element_type)
    if isinstance(element, VectorType):
        lanes = element.get_shape()[-1] if element.get_shape() else 1
        size = lanes * natural_alignment(element.element_type)
    else:
        size = element.size if isinstance(element, FixedBitwidthType) else _INDEX_BYTES
    return 1 << (size - 1).bit_length()


def element_size(element: Attribute) -> int | None:
    """The most bytes that an element takes in memory."""
    if isinstance(element, VectorType):
        rows = math.prod(element.get_shape()[:-1])
        return None if element.get_num_scalable_dims() else rows * natural_alignment(element)
    if isinstance(element, ComplexType):
        return 2 * natural_alignment(element)
    is_number = isinstance(element, FixedBitwidthType | IndexType)
    return natural_alignment(element) if is_number else None


def byte_size(buffer: Attribute) -> int | None:
    """What a buffer of this type takes in memory, if the type says."""
    count = element_count(buffer)
    size = element_size(buffer.element_type) if isinstance(buffer, MemRefType) else None
    return None if count is None or size is None else count * size
