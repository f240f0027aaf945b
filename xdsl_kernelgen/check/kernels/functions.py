"""Elementary functions whose results do not depend on how their operands lie in memory."""

import math
from collections.abc import Sequence

import numpy as np

from xdsl_kernelgen.check.executor.elements import Array, Function
from xdsl_kernelgen.check.executor.errors import Trap
from xdsl_kernelgen.check.executor.progress import check_deadline
from xdsl_kernelgen.check.executor.shapes import check_size

_ELEMENTS_AT_ONCE = 1 << 20
_INTEGER_PRODUCTS_AT_ONCE, _BLAS_PRODUCTS_AT_ONCE = 1 << 24, 1 << 30


def widened(data: Array) -> Array:
    """A contiguous copy, in double precision unless it holds integers."""
    dtype = {"f": np.float64, "c": np.complex128}.get(data.dtype.kind, data.dtype)
    return np.array(data, dtype, order="C")


def precise(function: Function) -> Function:
    """Run `function` on contiguous doubles. NumPy's rounding would depend on the strides."""

    def run(*operands: Array) -> Array:
        operands = tuple(np.broadcast_arrays(*operands)) if len(operands) > 1 else operands
        flat = [widened(operand).reshape(-1) for operand in operands]
        if flat[0].size <= _ELEMENTS_AT_ONCE:
            return np.asarray(function(*flat)).reshape(operands[0].shape)
        parts = []
        for start in range(0, flat[0].size, _ELEMENTS_AT_ONCE):
            check_deadline()
            parts.append(function(*(each[start : start + _ELEMENTS_AT_ONCE] for each in flat)))
        return np.concatenate(parts).reshape(operands[0].shape)

    return run


def broadcasting(function: Function) -> Function:
    """Wrap `function` so that it checks the size of its result before it computes that."""

    def run(*operands: Array) -> Array:
        if len(operands) > 1:
            check_size(np.broadcast_shapes(*map(np.shape, operands)))
        return function(*operands)

    return run


def matmul(left: Array, right: Array) -> Array:
    """`left @ right` in double precision, a few rows at a time."""
    left, right = widened(left), widened(right)
    if min(left.ndim, right.ndim) < 2:
        return left @ right
    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    shape = check_size((*batch, left.shape[-2], right.shape[-1]))
    at_once = _INTEGER_PRODUCTS_AT_ONCE if left.dtype.kind in "iub" else _BLAS_PRODUCTS_AT_ONCE
    if math.prod(shape) * left.shape[-1] <= at_once:
        return left @ right
    result = np.empty(shape, np.result_type(left, right))
    left, right = (np.broadcast_to(x, (*batch, *x.shape[-2:])) for x in (left, right))
    rows = max(at_once // (right.shape[-2] * right.shape[-1]), 1)
    for index in np.ndindex(batch):
        for start in range(0, shape[-2], rows):
            check_deadline()
            result[index][start : start + rows] = left[index][start : start + rows] @ right[index]
    return result


def concatenate(parts: Sequence[Array], axis: int) -> Array:
    check_size([sum(part.size for part in parts)])
    return np.concatenate(parts, axis)


def maximum(a: Array, b: Array) -> Array:
    """IEEE 754 maximum: NaN wins, and +0 beats -0."""
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b))


def minimum(a: Array, b: Array) -> Array:
    return np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b))


def maximum_number(a: Array, b: Array) -> Array:
    return np.where(np.isnan(a), b, np.where(np.isnan(b), a, maximum(a, b)))


def minimum_number(a: Array, b: Array) -> Array:
    return np.where(np.isnan(a), b, np.where(np.isnan(b), a, minimum(a, b)))


def divisor(b: Array) -> Array:
    if b.dtype.kind in "iub" and np.count_nonzero(b) != b.size:
        raise Trap("division by zero")
    return b


def divide(a: Array, b: Array) -> Array:
    """Division, towards zero for integers."""
    return a / b if a.dtype.kind in "fc" else (a - np.fmod(a, divisor(b))) // b


_IN_NUMPY = """acos acosh asin asinh atan atan2 atanh cbrt cos cosh exp exp2 expm1 log log10 log1p
    log2 pow sin sinh tan tanh""".split()

ELEMENTARY: dict[str, Function] = {
    **{name: precise(getattr(np, name)) for name in _IN_NUMPY},
    "erf": precise(np.vectorize(math.erf, otypes=[float])),
    "erfc": precise(np.vectorize(math.erfc, otypes=[float])),
    "logistic": precise(lambda x: 1 / (1 + np.exp(-x))),
    "rsqrt": precise(lambda x: 1 / np.sqrt(x)),
    "ceil": np.ceil,
    "floor": np.floor,
    "sqrt": np.sqrt,
}


def softmax(x: Array, axis: int) -> Array:
    x = widened(x)
    powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return powers / powers.sum(axis, keepdims=True)
