"""The ops that can compute some rows of their result from some rows of their inputs.

A tensor is `batch x rows x columns x channels`, and a `range` stands for some of its rows.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects import builtin
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, TensorType
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from xdsl_kernelgen.ir.attributes import element_type, int_attr, string_attr
from xdsl_kernelgen.ir.opaque import OpaqueType
from xdsl_kernelgen.opdefs.facts import is_constant
from xdsl_kernelgen.transforms.utils.refusal import Refusal

ROW_AXIS = -3
"""It is counted from the end, as broadcasting does."""

_CONVOLUTIONS = "tfl.conv_2d", "tfl.depthwise_conv_2d"
_POOLINGS = "tfl.average_pool_2d", "tfl.max_pool_2d"
_PADS = "tfl.pad", "tfl.padv2"
_ELEMENTWISE = frozenset(
    f"tfl.{name}"
    for name in """abs add ceil cos dequantize div elu exp floor hard_swish leaky_relu log logistic
    maximum minimum mul neg prelu quantize relu relu6 round rsqrt sin sqrt square
    squared_difference sub tanh""".split()
)
NAMES = _ELEMENTWISE.union(_CONVOLUTIONS, _POOLINGS, _PADS, ["tfl.concatenation"])

_INT8 = re.compile(r"!quant\.uniform<i8\b[^{]*")
"""With one scale for the whole tensor."""
_INT16 = re.compile(r"!quant\.uniform<i16\b.*,[^{}:]*")
"""With one scale and no zero point."""


@dataclass(eq=False)
class Layer:
    """An op that computes each row from the same row of its inputs."""

    op: Operation
    row_operands: Sequence[int]
    """The positions of the inputs that have rows. Each strip takes the others whole."""
    work: int = 0
    """The multiply-adds for one row of the result."""

    def __post_init__(self) -> None:
        self.result: SSAValue = self.op.results[0]
        self.inputs = [*dict.fromkeys(self.op.operands[index] for index in self.row_operands)]
        self.row_bytes = {value: _row_bytes(value) for value in (*self.inputs, self.result)}

    def rows_for(self, wanted: range) -> tuple[range, range]:
        """The input rows that the op needs for `wanted`, and the rows that it makes of those."""
        return wanted, wanted


@dataclass(eq=False, kw_only=True)
class WindowLayer(Layer):
    """A convolution or a pooling. A strip of it keeps all its attributes.

    With `SAME`, the kernel pads each strip as if it were the whole input. The windows still fall
    on the same rows if the strip starts and ends in the same phase of the stride as the whole. The
    rows of the result that see padding where the whole has data are wrong, and are cut off later.
    """

    extent: int
    """The rows that a window covers, with its dilation."""
    stride: int
    is_padded: bool
    height: int
    """That of the input."""
    needs_two_rows: bool = False
    """For a convolution of 1 x n. On an input of one row, CMSIS-NN takes another kernel for it,
    which refuses some paddings and strides."""

    def result_height(self, height: int) -> int:
        return (height - (1 if self.is_padded else self.extent)) // self.stride + 1

    def rows_for(self, wanted: range) -> tuple[range, range]:
        start, stop = wanted.start * self.stride, (wanted.stop - 1) * self.stride + self.extent
        if self.is_padded:
            covered = (self.result_height(self.height) - 1) * self.stride + self.extent
            padding = max(covered - self.height, 0) // 2
            start, stop = max(start - padding, 0), min(stop - padding, self.height)
            start -= start % self.stride
            stop += (self.height - stop) % self.stride
        if self.needs_two_rows and stop - start == 1:
            if stop + self.stride <= self.height:
                stop += self.stride
            else:
                start = max(start - self.stride, 0)
        first = start // self.stride
        return range(start, stop), range(first, first + self.result_height(stop - start))


@dataclass(eq=False, kw_only=True)
class PadLayer(Layer):
    """A pad with a constant. Each strip gets the part of the padding that lies in it."""

    amounts: Sequence[int]
    """Before and after each dimension."""
    height: int
    """That of the input."""

    def rows_for(self, wanted: range) -> tuple[range, range]:
        above = self.amounts[2]
        # A strip that is all padding reads the nearest row, since a tensor must not be empty.
        start = min(max(wanted.start - above, 0), self.height - 1)
        stop = min(max(wanted.stop - above, start + 1), self.height)
        made = range(min(wanted.start, start + above), max(wanted.stop, stop + above))
        return range(start, stop), made

    def amounts_for(self, read: range, made: range) -> list[int]:
        above = read.start + self.amounts[2] - made.start
        return [*self.amounts[:2], above, len(made) - len(read) - above, *self.amounts[4:]]


def shape_of(value: SSAValue) -> tuple[int, ...]:
    if not isinstance(value.type, TensorType):
        raise Refusal("it has an operand or a result of unknown rank")
    return value.type.get_shape()


def height_of(value: SSAValue) -> int:
    shape = shape_of(value)
    return shape[ROW_AXIS] if len(shape) >= -ROW_AXIS else 1


def _element_bytes(element: Attribute) -> int:
    """For the types that tflite-micro can both slice and concatenate."""
    if element == builtin.f32:
        return 4
    for size, pattern in (1, _INT8), (2, _INT16):
        if isinstance(element, OpaqueType) and pattern.fullmatch(element.data):
            return size
    raise Refusal("only tensors of f32, or of i8 or symmetric i16 with one scale, can be split")


def _row_bytes(value: SSAValue) -> int:
    """A dynamic batch is 1 in tflite-micro."""
    batch, height, width, channels = (1, 1, 1, 1, *shape_of(value))[-4:]
    if min(height, width, channels) < 1 or batch == 0:
        raise Refusal("it has an empty dimension, or a dynamic one other than the batch")
    return max(batch, 1) * width * channels * _element_bytes(element_type(value.type))


def multiply_adds(op: Operation) -> int:
    """Those of a convolution, and 0 for any other op."""
    if op.name not in _CONVOLUTIONS or len(op.operands) < 2 or len(op.results) != 1:
        return 0
    weights, result = op.operands[1].type, op.results[0].type
    if not isinstance(weights, TensorType) or not isinstance(result, TensorType):
        return 0
    window = weights.get_shape()[1:] if op.name == "tfl.conv_2d" else weights.get_shape()[1:3]
    return math.prod(max(size, 1) for size in (*window, *result.get_shape()))


def joins_rows(op: Operation) -> bool:
    """Whether it concatenates feature maps along their rows."""
    are_maps = all(isinstance(t, TensorType) and t.get_num_dims() == 4 for t in op.result_types)
    return op.name == "tfl.concatenation" and int_attr(op, "axis") in (1, ROW_AXIS) and are_maps


def layer_of(op: Operation) -> Layer:
    """Raises `Refusal` unless strips of `op` give exactly the bits that it gives."""
    if op.name not in NAMES or not op.operands or len(op.results) != 1 or op.regions:
        raise Refusal("{op} cannot run in strips of rows", op)
    (result,) = op.results
    if len(shape_of(result)) != 4:
        raise Refusal("its result is not a feature map of four dimensions")
    if op.name in _CONVOLUTIONS or op.name in _POOLINGS:
        return _window(op)
    return _pad(op) if op.name in _PADS else _elementwise(op)


def _window(op: Operation) -> WindowLayer:
    x, result = op.operands[0], op.results[0]
    size, dilation, is_flat = int_attr(op, "filter_height"), 1, False
    if op.name in _CONVOLUTIONS and len(op.operands) > 1:
        weights = op.operands[1]
        size, dilation = height_of(weights), int_attr(op, "dilation_h_factor") or 0
        is_flat = op.name == "tfl.conv_2d" and size == 1 and shape_of(weights)[2:3] != (1,)
        if (element_type(x.type) == builtin.f32) != (element_type(weights.type) == builtin.f32):
            raise Refusal("it quantizes its float input by the range of the whole tensor")
    stride, padding = int_attr(op, "stride_h") or 0, string_attr(op, "padding")
    if size is None or min(size, dilation, stride) < 1 or padding not in ("SAME", "VALID"):
        raise Refusal("its window, stride or padding is not valid")
    layer = WindowLayer(
        op,
        [0],
        work=multiply_adds(op) // max(height_of(result), 1),
        extent=(size - 1) * dilation + 1,
        stride=stride,
        is_padded=padding == "SAME",
        height=height_of(x),
        needs_two_rows=is_flat,
    )
    _require_height(op, layer.result_height(layer.height))
    return layer


def _pad(op: Operation) -> PadLayer:
    paddings = op.operands[1] if len(op.operands) > 1 else None
    value: Any = None
    if isinstance(paddings, OpResult) and is_constant(paddings.op):
        value = paddings.op.get_attr_or_prop("value")
    is_dense = isinstance(value, DenseIntOrFPElementsAttr) and value.get_shape() == (4, 2)
    amounts = [*value.get_values()] if is_dense else []
    if not amounts or not all(isinstance(amount, int) and amount >= 0 for amount in amounts):
        raise Refusal("its amounts of padding are not constant, or are negative")
    layer = PadLayer(op, [0], amounts=amounts, height=height_of(op.operands[0]))
    _require_height(op, layer.height + amounts[2] + amounts[3])
    return layer


def _elementwise(op: Operation) -> Layer:
    """A concatenation is as good as elementwise, if its axis is not that of the rows."""
    height, heights = height_of(op.results[0]), [*map(height_of, op.operands)]
    if joins_rows(op):
        raise Refusal("it joins its operands along the rows")
    if height not in heights or not {1, height}.issuperset(heights):
        raise Refusal("its result does not have the rows that follow from its operands")
    return Layer(op, [index for index, each in enumerate(heights) if each == height])


def _require_height(op: Operation, height: int) -> None:
    if len(shape_of(op.operands[0])) != 4 or height_of(op.results[0]) != height:
        raise Refusal("its result does not have the rows that follow from its operands")
