"""Converts between a model's tensors and MLIR types."""

import math
import re
from collections.abc import Sequence

from xdsl.dialects import builtin
from xdsl.dialects.builtin import IntegerType, Signedness, TensorType, UnrankedTensorType
from xdsl.ir import Attribute

from xdsl_kernelgen.formats.mlir.attribute_writer import attribute_text
from xdsl_kernelgen.formats.tflite.schema import ModelError, Table, items, schema
from xdsl_kernelgen.ir import floats
from xdsl_kernelgen.ir.opaque import OpaqueType

DType = schema.TensorType

_SIGNED = {getattr(DType, f"INT{width}"): width for width in (2, 4, 8, 16, 32, 64)}
_UNSIGNED = {getattr(DType, f"UINT{width}"): width for width in (4, 8, 16, 32, 64)}
WIDTHS = _SIGNED | _UNSIGNED

ELEMENTS: dict[int, Attribute] = {
    **{dtype: IntegerType(width) for dtype, width in _SIGNED.items()},
    **{dtype: IntegerType(width, Signedness.UNSIGNED) for dtype, width in _UNSIGNED.items()},
    DType.BOOL: builtin.i1,
    DType.FLOAT8_E4M3FN: builtin.Float8E4M3FNType(),
    DType.FLOAT8_E5M2: builtin.Float8E5M2Type(),
    DType.BFLOAT16: builtin.bf16,
    DType.FLOAT16: builtin.f16,
    DType.FLOAT32: builtin.f32,
    DType.FLOAT64: builtin.f64,
    DType.COMPLEX64: builtin.ComplexType(builtin.f32),
    DType.COMPLEX128: builtin.ComplexType(builtin.f64),
    DType.STRING: OpaqueType("!tf_type.string"),
    DType.RESOURCE: OpaqueType("!tf_type.resource"),
    DType.VARIANT: OpaqueType("!tf_type.variant"),
}
_DTYPES = {attribute_text(element): dtype for dtype, element in ELEMENTS.items()}
_DTYPES["!tf_type.quint8"] = DType.UINT8

_MAX_RANK = 256
_SPELT_AS_MLIR = 1024
"""A longer list of scales gets 17 digits each, which is as exact as MLIR's way and quicker."""

_UNIFORM = re.compile(r"!quant\.uniform<([iu])(\d+)(?:<.*?>)?:\w+(?::(\d+))?,\{?([^{}]*)\}?>")
_CALIBRATED = re.compile(r"!quant\.calibrated<(\w+)<(.*):(.*)>>")
_VARIANT = re.compile(r"!tf_type\.variant<tensor<(\*x|(?:[?\d]+x)*)([^,]*)>>")


def element_type(dtype: int) -> Attribute:
    return ELEMENTS.get(dtype) or OpaqueType(f'!tfl.unknown_type<"{dtype}">')


def dtype_of(element: Attribute | str) -> int:
    text = element if isinstance(element, str) else attribute_text(element)
    plain = text.partition("<")[0] if text.startswith("!tf_type.") else re.sub("^si", "i", text)
    if plain not in _DTYPES:
        raise ModelError(f"a model has no tensors of '{text}'")
    return _DTYPES[plain]


def _quantized_axis(tensor: Table) -> int:
    """Old converters gave the bias of a depthwise convolution the axis of its weights."""
    return 0 if len(items(tensor.shape)) == 1 else int(tensor.quantization.quantizedDimension)


def is_uniform(tensor: Table) -> bool:
    """Whether its quantization can be written as `!quant.uniform`."""
    found = tensor.quantization
    if not found or found.detailsType or tensor.type not in WIDTHS:
        return False
    if found.scale is None or found.zeroPoint is None:
        return False
    count, axis, shape = len(found.scale), _quantized_axis(tensor), items(tensor.shape)
    fits = count == 1 or (count > 1 and 0 <= axis < len(shape) and shape[axis] == count)
    is_finite = all(0 <= scale < math.inf for scale in found.scale)
    return fits and is_finite and len(found.zeroPoint) in (1, count)


def _numbers(values: Sequence[float]) -> list[str]:
    if len(values) > _SPELT_AS_MLIR:
        return [f"{value:.16e}" for value in values]
    return [floats.spell(builtin.f64.pack([value]), builtin.f64) for value in values]


def _uniform(tensor: Table, is_narrow: bool) -> OpaqueType:
    """MLIR's quantized types have at most 32 bits, and no scale of zero."""
    found, width = tensor.quantization, min(WIDTHS[tensor.type], 32)
    is_signed = tensor.type in _SIGNED
    storage = f"{'i' if is_signed else 'u'}{width}"
    if is_narrow and width == 8:
        storage += "<-127:127>" if is_signed else "<1:255>"
    scales = _numbers([scale or 2.0**-126 for scale in items(found.scale)])
    zeros = items(found.zeroPoint) * (len(scales) // len(found.zeroPoint))
    pairs = ",".join(f"{s}:{zero}" if zero else s for s, zero in zip(scales, zeros, strict=True))
    if len(scales) > 1:
        return OpaqueType(f"!quant.uniform<{storage}:f32:{_quantized_axis(tensor)}, {{{pairs}}}>")
    return OpaqueType(f"!quant.uniform<{storage}:f32, {pairs}>")


def _shaped(element: Attribute, shape: Sequence[int], has_rank: bool) -> Attribute:
    if len(shape) > _MAX_RANK:
        raise ModelError(f"it has a tensor of more than {_MAX_RANK} dimensions")
    if not len(shape) and not has_rank:
        return UnrankedTensorType(element)
    return TensorType(element, [n if n >= 0 else builtin.DYNAMIC_INDEX for n in items(shape)])


def type_of(tensor: Table, *, is_constant: bool = False, is_narrow: bool = False) -> Attribute:
    """With `is_narrow`, a quantized type of 8 bits lacks its lowest value, as weights do."""
    element = _uniform(tensor, is_narrow) if is_uniform(tensor) else element_type(tensor.type)
    if tensor.type == DType.VARIANT and len(items(tensor.variantTensors)) == 1:
        (inner,) = tensor.variantTensors
        held = _shaped(element_type(inner.type), items(inner.shape), inner.hasRank)
        element = OpaqueType(f"!tf_type.variant<{attribute_text(held)}>")
    shape = () if tensor.shape is None else tensor.shape
    if not is_constant and tensor.shapeSignature is not None and len(tensor.shapeSignature):
        shape = tensor.shapeSignature
    return _shaped(element, shape, is_constant or tensor.hasRank)


def intermediate_type(tensor: Table) -> Attribute:
    """An LSTM's inner tensors have no values, so their ranges are in their types."""
    found = tensor.quantization
    if is_uniform(tensor) or not found or not items(found.min) or not items(found.max):
        return type_of(tensor)
    least, most = _numbers([float(found.min[0]), float(found.max[0])])
    element = OpaqueType(f"!quant.calibrated<{element_type(tensor.type)}<{least}:{most}>>")
    return _shaped(element, items(tensor.shape), tensor.hasRank)


def _set_shape(holder: Table, shape: Sequence[int] | None) -> None:
    holder.hasRank, holder.shape = shape is not None, [max(size, -1) for size in shape or ()]


def tensor_of(shaped: Attribute) -> Table:
    """A tensor of that type, with no name and no content."""
    if not isinstance(shaped, TensorType | UnrankedTensorType):
        raise ModelError(f"a model holds only tensors, and not '{attribute_text(shaped)}'")
    tensor = schema.TensorT(quantization=schema.QuantizationParametersT())
    found, text = tensor.quantization, "".join(attribute_text(shaped.element_type).split())
    _set_shape(tensor, shaped.get_shape() if isinstance(shaped, TensorType) else None)
    if max(tensor.shape, default=0) >= 1 << 31:
        raise ModelError(f"the sizes of '{attribute_text(shaped)}' do not fit in 32 bits")
    if -1 in tensor.shape:
        tensor.shapeSignature, tensor.shape = tensor.shape, [*map(abs, tensor.shape)]
    if uniform := _UNIFORM.fullmatch(text):
        sign, width, axis, pairs = uniform.groups()
        text = f"{'ui' if sign == 'u' else 'i'}{width}"
        parts = [pair.partition(":") for pair in pairs.split(",")]
        found.scale = [floats.literal_value(scale, builtin.f64) for scale, _, _ in parts]
        found.zeroPoint = [int(zero or 0) for _, _, zero in parts]
        found.quantizedDimension = int(axis or 0)
    elif calibrated := _CALIBRATED.fullmatch(text):
        text, *bounds = calibrated.groups()
        found.min, found.max = ([floats.literal_value(each, builtin.f64)] for each in bounds)
    elif variant := _VARIANT.fullmatch(text):
        inner = schema.VariantSubTypeT(type=dtype_of(variant[2]))
        tensor.variantTensors = [inner]
        sizes = variant[1].replace("?", "-1").split("x")[:-1]
        _set_shape(inner, None if sizes == ["*"] else [*map(int, sizes)])
    tensor.type = dtype_of(text)
    return tensor
