"""A tensor of a model, as a type, and back."""

from __future__ import annotations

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

Kind = schema.TensorType

_SIGNED = {Kind.INT2: 2, Kind.INT4: 4, Kind.INT8: 8, Kind.INT16: 16, Kind.INT32: 32, Kind.INT64: 64}
_UNSIGNED = {Kind.UINT4: 4, Kind.UINT8: 8, Kind.UINT16: 16, Kind.UINT32: 32, Kind.UINT64: 64}
WIDTHS = _SIGNED | _UNSIGNED

ELEMENTS: dict[int, Attribute] = {
    **{kind: IntegerType(width) for kind, width in _SIGNED.items()},
    **{kind: IntegerType(width, Signedness.UNSIGNED) for kind, width in _UNSIGNED.items()},
    Kind.BOOL: builtin.i1,
    Kind.FLOAT8_E4M3FN: builtin.Float8E4M3FNType(),
    Kind.FLOAT8_E5M2: builtin.Float8E5M2Type(),
    Kind.BFLOAT16: builtin.bf16,
    Kind.FLOAT16: builtin.f16,
    Kind.FLOAT32: builtin.f32,
    Kind.FLOAT64: builtin.f64,
    Kind.COMPLEX64: builtin.ComplexType(builtin.f32),
    Kind.COMPLEX128: builtin.ComplexType(builtin.f64),
    Kind.STRING: OpaqueType("!tf_type.string"),
    Kind.RESOURCE: OpaqueType("!tf_type.resource"),
    Kind.VARIANT: OpaqueType("!tf_type.variant"),
}
_KINDS = {attribute_text(element): kind for kind, element in ELEMENTS.items()}
_KINDS["!tf_type.quint8"] = Kind.UINT8

_MAX_RANK = 256
_SPELT_AS_MLIR = 1024
"""Longer lists of scales are spelt in a way that is as exact, and quicker."""

_UNIFORM = re.compile(r"!quant\.uniform<([iu])(\d+)(?:<.*?>)?:\w+(?::(\d+))?,\{?([^{}]*)\}?>")
_CALIBRATED = re.compile(r"!quant\.calibrated<(\w+)<(.*):(.*)>>")
_HOLDS = re.compile(r"!tf_type\.variant<tensor<(\*x|(?:[?\d]+x)*)([^,]*)>>")


def element_type(kind: int) -> Attribute:
    return ELEMENTS.get(kind) or OpaqueType(f'!tfl.unknown_type<"{kind}">')


def kind_of(element: Attribute | str) -> int:
    text = element if isinstance(element, str) else attribute_text(element)
    plain = text.partition("<")[0] if text.startswith("!tf_type.") else re.sub("^si", "i", text)
    if plain not in _KINDS:
        raise ModelError(f"a model has no tensors of '{text}'")
    return _KINDS[plain]


def is_uniform(tensor: Table) -> bool:
    """Whether its quantization can be written as `!quant.uniform`."""
    found = tensor.quantization
    if not found or found.detailsType or tensor.type not in WIDTHS:
        return False
    if found.scale is None or found.zeroPoint is None:
        return False
    count, axis, shape = len(found.scale), found.quantizedDimension, items(tensor.shape)
    fits = count == 1 or (count > 1 and 0 <= axis < len(shape) and shape[axis] == count)
    return (
        fits and len(found.zeroPoint) in (1, count) and all(0 <= s < math.inf for s in found.scale)
    )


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
        return OpaqueType(f"!quant.uniform<{storage}:f32:{found.quantizedDimension}, {{{pairs}}}>")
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
    if tensor.type == Kind.VARIANT and len(items(tensor.variantTensors)) == 1:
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


def _float(word: str) -> float:
    return floats.literal_value(word, builtin.f64)


def _set_shape(holder: Table, shape: Sequence[int] | None) -> None:
    holder.hasRank, holder.shape = shape is not None, [max(size, -1) for size in shape or ()]


def tensor_of(type: Attribute) -> Table:
    """A tensor of that type, with no name and no content."""
    if not isinstance(type, TensorType | UnrankedTensorType):
        raise ModelError(f"a model holds only tensors, and not '{attribute_text(type)}'")
    tensor = schema.TensorT(quantization=schema.QuantizationParametersT())
    found, text = tensor.quantization, "".join(attribute_text(type.element_type).split())
    _set_shape(tensor, type.get_shape() if isinstance(type, TensorType) else None)
    if max(tensor.shape, default=0) >= 1 << 31:
        raise ModelError(f"the sizes of '{attribute_text(type)}' do not fit in 32 bits")
    if -1 in tensor.shape:
        tensor.shapeSignature, tensor.shape = tensor.shape, [*map(abs, tensor.shape)]
    if uniform := _UNIFORM.fullmatch(text):
        sign, width, axis, pairs = uniform.groups()
        text = f"{'ui' if sign == 'u' else 'i'}{width}"
        parts = [pair.partition(":") for pair in pairs.split(",")]
        found.scale = [_float(scale) for scale, _, _ in parts]
        found.zeroPoint = [int(zero or 0) for _, _, zero in parts]
        found.quantizedDimension = int(axis or 0)
    elif calibrated := _CALIBRATED.fullmatch(text):
        text, found.min, found.max = calibrated[1], [_float(calibrated[2])], [_float(calibrated[3])]
    elif holds := _HOLDS.fullmatch(text):
        tensor.variantTensors = [inner := schema.VariantSubTypeT(type=kind_of(holds[2]))]
        sizes = holds[1].replace("?", "-1").split("x")[:-1]
        _set_shape(inner, None if sizes == ["*"] else [*map(int, sizes)])
    tensor.type = kind_of(text)
    return tensor
