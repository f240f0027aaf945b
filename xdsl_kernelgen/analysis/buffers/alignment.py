"""The size and alignment that a type implies, and the buffers that are known to be aligned."""

from __future__ import annotations

import math

from xdsl.dialects import memref
from xdsl.dialects.builtin import ComplexType, FixedBitwidthType, IndexType, MemRefType, VectorType
from xdsl.ir import Attribute, SSAValue

from xdsl_kernelgen.ir.attributes import element_type, int_attr
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.opdefs.facts import constant_int

WORD = 8
"""A buffer of unknown origin is trusted to be aligned for elements of up to this many bytes."""

HEAP = 16
"""What `malloc` gives."""


def natural_alignment(element: Attribute) -> int:
    """What LLVM assumes of the address when it loads or stores an `element`."""
    if isinstance(element, ComplexType):
        return natural_alignment(element.element_type)
    if isinstance(element, VectorType):
        lanes = element.get_shape()[-1] if element.get_shape() else 1
        size = lanes * natural_alignment(element.element_type)
    else:
        size = element.size if isinstance(element, FixedBitwidthType) else WORD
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


def byte_size(type: Attribute) -> int | None:
    """What a buffer of this type takes in memory, if the type says."""
    count = element_count(type)
    size = element_size(type.element_type) if isinstance(type, MemRefType) else None
    return None if count is None or size is None else count * size


def allocation_alignment(allocation: memref.AllocOp | memref.AllocaOp) -> int:
    """What it states, or else what its elements imply."""
    element = element_type(allocation.memref.type)
    return int_attr(allocation, "alignment") or natural_alignment(element)


def _known_alignment(buffer: SSAValue) -> int:
    owner = buffer.owner
    if isinstance(owner, memref.AllocOp):
        return max(allocation_alignment(owner), HEAP)
    if isinstance(owner, memref.AllocaOp):
        return allocation_alignment(owner)
    return min(natural_alignment(element_type(buffer.type)), WORD)


def has_aligned_elements(buffer: SSAValue) -> bool:
    """For a buffer that is no view, or is a `memref.view` of bytes.

    A copy works at any address, so a program that only copies a buffer says nothing about this.
    """
    needed = natural_alignment(element_type(buffer.type))
    if isinstance(view := buffer.owner, memref.ViewOp):
        shift = constant_int(view.byte_shift)
        if needed > 1 and (shift is None or shift % needed):
            return False
        buffer = view.source
    return _known_alignment(buffer) >= needed
