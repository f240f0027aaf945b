"""Convolutional networks with odd sizes, strides and paddings, as `.tflite` models.

They are built with LiteRT's own classes. A network returns whole feature maps, and its weights
keep them near a deviation of 1, so that a wrong row shows in the outputs.
"""

import math
from typing import NamedTuple

import numpy as np
from hypothesis import strategies

import xdsl_kernelgen as kg
from tests.formats.models import Code, Graph, Kind, read, schema
from xdsl_kernelgen.transforms.split_layers import SplitLayersPass

PASS = SplitLayersPass()

SAME, VALID = schema.Padding.SAME, schema.Padding.VALID
_NUMPY = {Kind.FLOAT32: "<f4", Kind.INT8: "i1", Kind.INT16: "<i2", Kind.INT32: "<i4", Kind.INT64: "<i8"}  # fmt: skip
_BINARY = {Code.ADD: schema.AddOptionsT, Code.SUB: schema.SubOptionsT, Code.MUL: schema.MulOptionsT}


class Map(NamedTuple):
    """A feature map."""

    number: int
    shape: tuple
    scale: float
    zero: int


class Network(Graph):
    """Each method adds a layer, and returns its result. `kind` is the type of the elements."""

    def __init__(self, kind=Kind.INT8, seed=0, has_dynamic_batch=False):
        super().__init__()
        self.kind, self.has_dynamic_batch = kind, has_dynamic_batch
        self.random = np.random.default_rng(seed)

    def _quantized(self, scales, zero=0, axis=0):
        if self.kind == Kind.FLOAT32:
            return None
        zeros = [zero] * len(scales)
        return schema.QuantizationParametersT(
            scale=scales, zeroPoint=zeros, quantizedDimension=axis
        )

    def map(self, shape, like=None):
        """A new tensor. `like` has its scale and zero point, if they are not free."""
        scale = float(np.float32(self.random.uniform(0.02, 0.04)))
        free = (scale, int(self.random.integers(-20, 20))) if self.kind == Kind.INT8 else (scale / 256, 0)  # fmt: skip
        scale, zero = like[-2:] if like else free
        shape = tuple(map(int, shape))
        signature = [-1, *shape[1:]] if self.has_dynamic_batch else None
        quantization = self._quantized([scale], zero)
        number = self.tensor(shape, self.kind, quantization=quantization, shapeSignature=signature)
        return Map(number, shape, scale, zero)

    def image(self, *shape):
        x = self.map(shape)
        self.graph.inputs.append(x.number)
        return x

    def fed_with_floats(self, image):
        """The input `image` becomes a tensor of floats, which the first layer quantizes."""
        result, tensor = self.map(image.shape), self.graph.tensors[image.number]
        tensor.type, tensor.quantization = Kind.FLOAT32, None
        return self.layer(Code.QUANTIZE, [image], result)

    def returning(self, *maps):
        self.graph.outputs += [each.number for each in maps]
        return self.dump()

    def _constant(self, values, kind, scales=None, zero=0, axis=0):
        values, quantization = np.asarray(values), scales and self._quantized(scales, zero, axis)
        if quantization:
            limit = np.iinfo(_NUMPY[kind]).max
            values = np.clip(np.rint(values / np.mean(scales)) + zero, -limit, limit)
        elif scales:
            kind = Kind.FLOAT32
        content = values.astype(_NUMPY[kind]).tobytes()
        return self.tensor(values.shape, kind, content, quantization=quantization)

    def constant(self, shape, like=None):
        scale, zero = like[-2:] if like else (0.02 if self.kind == Kind.INT8 else 0.0001, 0)
        number = self._constant(self.random.normal(0.5, 0.5, shape), self.kind, [scale], zero)
        return Map(number, shape, scale, zero)

    def layer(self, code, inputs, result, options=None):
        numbers = [each.number if isinstance(each, Map) else each for each in inputs]
        self.operator(code, numbers, [result.number], options)
        return result

    def _slid(self, x, size, stride, dilation, padding):
        extents = [(n - 1) * d + 1 if padding == VALID else 1 for n, d in zip(size, dilation, strict=True)]  # fmt: skip
        sides = zip(x.shape[1:3], extents, stride, strict=True)
        return x.shape[0], *((side - extent) // step + 1 for side, extent, step in sides)

    def conv(self, x, channels, size=(1, 1), stride=(1, 1), dilation=(1, 1), padding=SAME, activation=0, is_depthwise=False):  # fmt: skip
        shape = (1, *size, channels) if is_depthwise else (channels, *size, x.shape[3])
        deviation = math.sqrt(channels / math.prod(shape))
        scales = [*(deviation / self.random.uniform(30, 50, channels))]
        values = self.random.normal(0, deviation, shape)
        weights = self._constant(values, Kind.INT8, scales, axis=3 if is_depthwise else 0)
        wide = Kind.INT32 if self.kind == Kind.INT8 else Kind.INT64
        bias = self._constant(self.random.normal(0, 0.2, channels), wide, [s * x.scale for s in scales])  # fmt: skip
        fields = {"padding": padding, "strideH": stride[0], "strideW": stride[1]}
        fields |= {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
        fields["fusedActivationFunction"] = activation
        result = self.map([*self._slid(x, size, stride, dilation, padding), channels])
        if is_depthwise:
            options = schema.DepthwiseConv2DOptionsT(
                depthMultiplier=channels // x.shape[3], **fields
            )
            return self.layer(Code.DEPTHWISE_CONV_2D, [x, weights, bias], result, options)
        return self.layer(Code.CONV_2D, [x, weights, bias], result, schema.Conv2DOptionsT(**fields))

    def pool(self, x, size, stride, padding=SAME, code=Code.AVERAGE_POOL_2D):
        options = schema.Pool2DOptionsT(padding, stride[1], stride[0], size[1], size[0])
        result = self.map([*self._slid(x, size, stride, (1, 1), padding), x.shape[3]], x)
        return self.layer(code, [x], result, options)

    def pad(self, x, rows, columns=(0, 0), code=Code.PAD):
        amounts = np.array([(0, 0), rows, columns, (0, 0)])
        inputs = [x, self._constant(amounts, Kind.INT32)]
        if code == Code.PADV2:
            inputs.append(self.constant((), x))
        options = schema.MirrorPadOptionsT() if code == Code.MIRROR_PAD else None
        return self.layer(code, inputs, self.map(x.shape + amounts.sum(1), x), options)

    def unary(self, code, x):
        fixed = {Code.LOGISTIC: (1 / 256, -128), Code.TANH: (1 / 128, 0), Code.RELU6: x}
        options = schema.LeakyReluOptionsT(0.3) if code == Code.LEAKY_RELU else None
        return self.layer(code, [x], self.map(x.shape, fixed.get(code)), options)

    def binary(self, code, x, y):
        result = self.map(
            np.broadcast_shapes(x.shape, y.shape), x if code == Code.MAXIMUM else None
        )
        options = _BINARY[code]() if code in _BINARY else None
        if hasattr(options, "potScaleInt16"):
            options.potScaleInt16 = False
        return self.layer(code, [x, y], result, options)

    def join(self, x, y, axis=3):
        if self.kind != Kind.FLOAT32:
            y = self.layer(Code.QUANTIZE, [y], self.map(y.shape, x))
        shape = [n + y.shape[axis] if each == axis else n for each, n in enumerate(x.shape)]
        options = schema.ConcatenationOptionsT(axis)
        return self.layer(Code.CONCATENATION, [x, y], self.map(shape, x), options)

    def mean(self, x):
        axes, result = self._constant([1, 2], Kind.INT32), self.map([x.shape[0], 1, 1, x.shape[3]])
        return self.layer(Code.MEAN, [x, axes], result, schema.ReducerOptionsT(True))


class RandomNetwork(Network):
    """Blocks that widen a map, work on it, and narrow it again."""

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def pair(self, *choices):
        return self.pick(*choices), self.pick(*choices)

    def window(self, x, keeps_size):
        size, dilation = self.pair(1, 2, 3, 3, 4, 5), self.pair(1, 1, 1, 2, 3)
        is_small = keeps_size or min(x.shape[1:3]) < 7
        stride = (1, 1) if is_small else self.pair(1, 1, 2, 2, 3)
        fits = min(self._slid(x, size, stride, dilation, VALID)[1:]) > 1
        padding = self.pick(SAME, VALID) if fits and not keeps_size else SAME
        how = {"dilation": dilation, "padding": padding, "activation": self.pick(0, 0, 1, 3)}
        match self.pick("conv", "depthwise", "depthwise", "pool"):
            case "conv":
                return self.conv(x, x.shape[3] if keeps_size else self.pick(5, 8, 19), size, stride, **how)  # fmt: skip
            case "depthwise":
                channels = x.shape[3] if keeps_size else x.shape[3] * self.pick(1, 1, 2)
                return self.conv(x, channels, size, stride, is_depthwise=True, **how)
        return self.pool(
            x, size, stride, padding, self.pick(Code.AVERAGE_POOL_2D, Code.MAX_POOL_2D)
        )

    def elementwise(self, x):
        _, height, width, channels = x.shape
        shape = self.pick((), (channels,), (1, 1, width, 1), (1, height, 1, 1), x.shape[1:])
        unary = [Code.RELU, Code.LEAKY_RELU]
        if self.kind == Kind.INT8:
            unary += Code.RELU6, Code.HARD_SWISH, Code.LOGISTIC, Code.TANH, Code.QUANTIZE
        elif self.kind == Kind.FLOAT32:
            unary += Code.RELU6, Code.HARD_SWISH, Code.LOGISTIC, Code.TANH, Code.ABS, Code.NEG
        code = self.pick(*unary, *_BINARY, *_BINARY, Code.MAXIMUM, Code.PRELU)
        if code in unary:
            return self.unary(code, x)
        if code == Code.PRELU and self.kind != Kind.INT16:
            return self.binary(code, x, self.constant(self.pick((1, 1, channels), x.shape[1:])))
        if code in _BINARY:
            return self.binary(code, *self.pick((x, x) if code != Code.SUB else (self.constant(shape), x), (x, self.constant(shape))))  # fmt: skip
        return self.binary(Code.MAXIMUM, x, self.constant(shape, x))

    def step(self, x, keeps_size):
        match self.pick(*["window"] * 6, *["elementwise"] * 3, "pad", "pad", "fork", "mean"):
            case "elementwise":
                return self.elementwise(x)
            case "pad" if not keeps_size:
                code = self.pick(Code.PAD, Code.PADV2)
                return self.pad(x, self.pair(0, 1, 1, 2, 7), self.pair(0, 1, 2), code)
            case "fork":
                left, right = self.window(x, True), self.window(x, True)
                if keeps_size or self.pick(True, False):
                    return self.binary(Code.ADD, left, right)
                return self.join(left, right)
            case "mean" if self.kind != Kind.INT16:
                return self.binary(Code.ADD, x, self.mean(x))
        return self.window(x, keeps_size)

    def block(self, x):
        is_residual = self.pick(True, False, False)
        wide = self.conv(x, self.pick(17, 24, 33), self.pair(1, 1, 3))
        for _ in range(self.pick(1, 2, 3, 4)):
            wide = self.step(wide, is_residual)
        if is_residual:
            return self.binary(Code.ADD, x, self.conv(wide, x.shape[3]))
        return self.conv(wide, self.pick(1, 2, 3, 5))


def kind_of(seed):
    return [Kind.INT8, Kind.FLOAT32, Kind.INT8, Kind.FLOAT32, Kind.INT16][seed % 5]


def model(seed):
    random, kind = np.random.default_rng(seed), kind_of(seed)
    batch = random.choice([1, 1, 1, 2, -1])
    network = RandomNetwork(kind, seed, has_dynamic_batch=batch < 0)
    x = network.image(abs(batch), random.integers(9, 64), random.integers(9, 32), random.integers(1, 4))  # fmt: skip
    if kind == Kind.INT8 and random.random() < 0.3:
        x = network.fed_with_floats(x)
    outputs = []
    for _ in range(random.integers(1, 4)):
        x = network.block(x)
        if random.random() < 0.2:
            outputs.append(x)
    return network.returning(*dict.fromkeys([*outputs, x]))


def programs():
    """The float models as text, since our executor does not round as quantized kernels do."""
    seeds = strategies.integers(0, 10**6).map(lambda n: 5 * n + 1)
    return seeds.map(lambda seed: kg.to_text(read(model(seed))))
