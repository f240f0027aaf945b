"""The alignment that a buffer is known to have."""

from xdsl.dialects import memref
from xdsl.ir import SSAValue

from xdsl_kernelgen.ir.attributes import element_type, int_attr
from xdsl_kernelgen.ir.sizes import natural_alignment
from xdsl_kernelgen.opdefs.facts import constant_int

_WORD = 8
"""A buffer of unknown origin is trusted to be aligned for elements of up to this many bytes."""

MALLOC_ALIGNMENT = 16


def allocation_alignment(allocation: memref.AllocOp | memref.AllocaOp) -> int:
    """What it states, or else what its elements imply."""
    element = element_type(allocation.results[0].type)
    return int_attr(allocation, "alignment") or natural_alignment(element)


def _known_alignment(buffer: SSAValue) -> int:
    owner = buffer.owner
    if isinstance(owner, memref.AllocOp):
        return max(allocation_alignment(owner), MALLOC_ALIGNMENT)
    if isinstance(owner, memref.AllocaOp):
        return allocation_alignment(owner)
    return min(natural_alignment(element_type(buffer.type)), _WORD)


def has_aligned_elements(buffer: SSAValue) -> bool:
    """Whether a buffer that is no view, or is a `memref.view`, is aligned for its elements.

    A copy works at any address, so a buffer that is only copied may not be.
    """
    needed = natural_alignment(element_type(buffer.type))
    view = buffer.owner
    if isinstance(view, memref.ViewOp):
        shift = constant_int(view.byte_shift)
        if needed > 1 and (shift is None or shift % needed):
            return False
        buffer = view.source
    return _known_alignment(buffer) >= needed
