"""The `tf` and `tfl` ops that compute. Most elementwise ones are in `elementwise`."""

import operator
from collections.abc import Iterator, Sequence
from functools import partial, reduce

import numpy as np
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.attributes import get, keyword
from xdsl_kernelgen.check.executor.elements import Array, Function, Quantized, element_of
from xdsl_kernelgen.check.executor.progress import check_deadline
from xdsl_kernelgen.check.executor.shapes import check_size, points
from xdsl_kernelgen.check.kernels import functions
from xdsl_kernelgen.check.kernels.arrays import array_function, array_kernel
from xdsl_kernelgen.check.kernels.elementwise import activated
from xdsl_kernelgen.check.kernels.functions import broadcasting
from xdsl_kernelgen.check.kernels.registry import NoKernel

_REDUCTIONS: dict[str, Function] = {
    "tf.All tfl.reduce_all": np.all,
    "tf.Any tfl.reduce_any": np.any,
    "tf.Max tfl.reduce_max": np.max,
    "tf.Mean tfl.mean": lambda x, axis, keepdims: (
        np.sum(x, axis, keepdims=keepdims) / np.prod([x.shape[each] for each in axis])
    ),
    "tf.Min tfl.reduce_min": np.min,
    "tf.Prod tfl.reduce_prod": np.prod,
    "tf.Sum tfl.sum": np.sum,
}


def _reduce(function: Function, op: Operation) -> Function:
    keep = bool(get(op, "keep_dims", False))

    def run(x: Array, axes: Array) -> Array:
        unique = {range(x.ndim)[axis] for axis in axes.ravel().tolist()}
        return function(functions.widened(x), axis=tuple(unique), keepdims=keep)

    return run


for _names, _function in _REDUCTIONS.items():
    array_kernel(_names)(partial(_reduce, _function))
array_function("tf.ArgMax", "tfl.arg_max")(lambda x, axis: np.argmax(x, axis.item()))
array_function("tf.ArgMin", "tfl.arg_min")(lambda x, axis: np.argmin(x, axis.item()))


@array_function("tf.Select", "tfl.select")
def _select_rows(which: Array, a: Array, b: Array) -> Array:
    return broadcasting(np.where)(which.reshape(which.shape + (1,) * (a.ndim - which.ndim)), a, b)


@array_kernel("quant.scast")
def _storage_cast(op: Operation) -> Function:
    source, result = element_of(op.operands[0].type), element_of(op.results[0].type)
    if isinstance(source, Quantized):
        return source.stored
    if isinstance(result, Quantized):
        return result.real
    raise NoKernel


@array_function("tf.Softmax", "tfl.softmax")
def _softmax(x: Array, *, beta: float = 1.0) -> Array:
    return functions.softmax(x * beta, -1)


@array_kernel("tf.BiasAdd")
def _bias_add(op: Operation) -> Function:
    if keyword(op, "data_format", "NHWC") == "NHWC":
        return broadcasting(operator.add)
    return lambda x, bias: _biased(x, bias.reshape([-1] + [1] * (x.ndim - 2)))


@array_kernel("tf.MatMul", "tf.BatchMatMul", "tf.BatchMatMulV2", "tfl.batch_matmul")
def _matmul(op: Operation) -> Function:
    def side(transposed: str, adjoint: str) -> Function:
        if get(op, adjoint, False):
            return lambda x: np.conj(np.swapaxes(x, -1, -2))
        return (lambda x: np.swapaxes(x, -1, -2)) if get(op, transposed, False) else np.asarray

    left, right = side("transpose_a", "adj_x"), side("transpose_b", "adj_y")

    def run(a: Array, b: Array) -> Array:
        if min(a.ndim, b.ndim) < 2:
            raise ValueError("a factor is not a matrix")
        return functions.matmul(left(a), right(b))

    return run


def _biased(total: Array, bias: Array | None) -> Array:
    return total if bias is None else broadcasting(operator.add)(total, bias)


@array_kernel("tfl.fully_connected")
def _fully_connected(op: Operation) -> Function:
    if keyword(op, "weights_format", "DEFAULT") != "DEFAULT" or len(op.results) != 1:
        raise NoKernel
    keep_rank = get(op, "keep_num_dims", False)

    def run(x: Array, weights: Array, bias: Array | None = None) -> Array:
        rows = x if keep_rank else x.reshape(-1, weights.shape[1])
        return _biased(functions.matmul(rows, weights.T), bias)

    return activated(op, run)


def _taps(
    image: Array,
    window: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
    padding: str,
    fill: float = 0.0,
) -> Iterator[tuple[int, int, Array]]:
    """For each place (y, x) in the window, the NHWC pixels that it covers at all outputs."""
    pads, counts = [], []
    for size, taps, stride, gap in zip(image.shape[1:3], window, strides, dilations, strict=True):
        span = (taps - 1) * gap + 1
        count = -(-size // stride) if padding == "SAME" else (size - span) // stride + 1
        if count <= 0:
            raise ValueError("the window is larger than the image")
        missing = max((count - 1) * stride + span - size, 0)
        pads.append((missing // 2, missing - missing // 2))
        counts.append(count)
    check_size([size + sum(pad) for size, pad in zip(image.shape, [(), *pads, ()], strict=True)])
    padded = np.pad(image.astype(np.float64), [(0, 0), *pads, (0, 0)], constant_values=fill)
    for y, x in points([*map(range, window)]):
        check_deadline()
        pixels = padded[:, y * dilations[0] :: strides[0], x * dilations[1] :: strides[1]]
        yield y, x, pixels[:, : counts[0], : counts[1]]


def _padding(op: Operation) -> str:
    padding = keyword(op, "padding")
    if padding not in ("SAME", "VALID") or keyword(op, "data_format", "NHWC") != "NHWC":
        raise NoKernel
    return padding


def _convolve(image: Array, filters: Array, *geometry: Array) -> Array:
    """`filters` is laid out as height, width, input channels of one group, output channels."""
    groups = image.shape[3] // filters.shape[2]
    check_size([*image.shape[:3], filters.shape[3]])
    banks = np.split(functions.widened(filters), groups, 3)
    parts = []
    for channels, bank in zip(np.split(image, groups, 3), banks, strict=True):
        taps = _taps(channels, filters.shape[:2], *geometry)
        parts.append(sum(functions.matmul(pixels, bank[y, x]) for y, x, pixels in taps))
    return np.concatenate(parts, 3)


@array_kernel("tf.Conv2D")
def _tf_convolution(op: Operation) -> Function:
    geometry = get(op, "strides")[1:3], get(op, "dilations", [1] * 4)[1:3], _padding(op)
    return lambda image, filters: _convolve(image, filters, *geometry)


@array_kernel("tfl.conv_2d", "tfl.depthwise_conv_2d")
def _tfl_convolution(op: Operation) -> Function:
    strides = [get(op, f"stride_{axis}") for axis in "hw"]
    geometry = strides, [get(op, f"dilation_{axis}_factor", 1) for axis in "hw"], _padding(op)

    def plain(image: Array, filters: Array, bias: Array | None = None) -> Array:
        return _biased(_convolve(image, filters.transpose(1, 2, 3, 0), *geometry), bias)

    def depthwise(image: Array, filters: Array, bias: Array | None = None) -> Array:
        check_size([*image.shape[:3], filters.shape[3]])
        image = np.repeat(image, filters.shape[3] // image.shape[3], 3)
        taps = _taps(image, filters.shape[1:3], *geometry)
        return _biased(sum(pixels * filters[0, y, x] for y, x, pixels in taps), bias)

    return activated(op, plain if op.name == "tfl.conv_2d" else depthwise)


@array_kernel("tfl.max_pool_2d", "tfl.average_pool_2d")
def _pool(op: Operation) -> Function:
    window = [get(op, "filter_height"), get(op, "filter_width")]
    geometry = window, [get(op, "stride_h"), get(op, "stride_w")], (1, 1), _padding(op)

    def fold(combine: Function, image: Array, fill: float) -> Array:
        return reduce(combine, (pixels for _, _, pixels in _taps(image, *geometry, fill)))

    if op.name == "tfl.max_pool_2d":
        return activated(op, lambda image: fold(np.maximum, image, -np.inf))
    return activated(
        op, lambda image: fold(np.add, image, 0) / fold(np.add, np.ones_like(image), 0)
    )
