"""The shapes of types, and the checks on sizes and indices."""

import math
from collections.abc import Iterator, Sequence

from xdsl.dialects import builtin
from xdsl.ir import Attribute

from xdsl_kernelgen.check.executor.errors import LimitExceeded, RuntimeFault, Trap, Unsupported

DYNAMIC = builtin.DYNAMIC_INDEX
MAX_ELEMENTS = 1 << 27
MEMREF_TYPES = (builtin.MemRefType, builtin.UnrankedMemRefType)
_RANKED_TYPES = (builtin.TensorType, builtin.MemRefType, builtin.VectorType)
SHAPED_TYPES = (*_RANKED_TYPES, builtin.UnrankedTensorType, builtin.UnrankedMemRefType)


def scalar_type_of(type_: Attribute) -> Attribute:
    """The element type of a shaped type; any other type itself."""
    return type_.element_type if isinstance(type_, SHAPED_TYPES) else type_


def shape_of(type_: Attribute) -> tuple[int, ...] | None:
    """The shape, with `DYNAMIC` for `?`; empty for a scalar, None without a rank."""
    if isinstance(type_, _RANKED_TYPES):
        return type_.get_shape()
    return None if isinstance(type_, SHAPED_TYPES) else ()


def is_scalar_or_vector(type_: Attribute) -> bool:
    return shape_of(type_) == () or isinstance(type_, builtin.VectorType)


def ranked_shape(type_: Attribute) -> tuple[int, ...]:
    shape = shape_of(type_)
    if shape is None:
        raise Unsupported(f"{type_} has no rank")
    return shape


def has_shape(actual: Sequence[int], declared: Sequence[int] | None) -> bool:
    if declared is None:
        return True
    return len(actual) == len(declared) and all(
        want in (DYNAMIC, size) for size, want in zip(actual, declared, strict=True)
    )


def check_size(shape: Sequence[int]) -> tuple[int, ...]:
    """Return `shape`, or end the run if a value of that shape is invalid or too large."""
    if any(size < 0 for size in shape):
        raise RuntimeFault(f"the sizes {list(shape)} are negative")
    if math.prod(shape) > MAX_ELEMENTS:
        raise LimitExceeded(
            f"a value of shape {list(shape)} exceeds the limit of {MAX_ELEMENTS} elements"
        )
    return tuple(shape)


def check_indices(indices: Sequence[int], shape: Sequence[int]) -> tuple[int, ...]:
    if not all(0 <= at < size for at, size in zip(indices, shape, strict=True)):
        raise Trap(f"index {list(indices)} is out of bounds of shape {list(shape)}")
    return tuple(indices)


def points(ranges: Sequence[range]) -> Iterator[tuple[int, ...]]:
    """The points of a loop nest. `itertools.product` would first store every range whole."""
    if not ranges:
        yield ()
    elif all(ranges):
        yield from ((*outer, last) for outer in points(ranges[:-1]) for last in ranges[-1])
