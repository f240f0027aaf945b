"""Converts between constant ops and the tensors that no operator writes."""

import math
import re
from typing import Any

import numpy as np
from xdsl.dialects.builtin import AnyFloat, IntegerAttr, IntegerType, TensorType, UnitAttr, i32, i64
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.dialects.tfl import VARIABLE
from xdsl_kernelgen.formats.mlir.attribute_writer import attribute_text, quote
from xdsl_kernelgen.formats.mlir.lexer import unescape
from xdsl_kernelgen.formats.tflite import tensor_data, types
from xdsl_kernelgen.formats.tflite.numbering import buffer_data
from xdsl_kernelgen.formats.tflite.schema import ModelError, Table, items, names_of, schema
from xdsl_kernelgen.formats.tflite.types import DType
from xdsl_kernelgen.ir.elements import attribute_type
from xdsl_kernelgen.ir.opaque import OpaqueAttr

STORAGE = "tfl.storage_type"
"""Marks a quantized constant of 64 bits. MLIR's quantized types have 32 at most."""

_DIMENSION = re.compile(r"format=(\w+),dense_size=(\d+),segments=\[(.*?)\],indices=\[(.*?)\]")
_EXTERNAL = re.compile(r'group_name\s*=\s*"(.*)".*offset\s*=\s*(\d+).*length\s*=\s*(\d+).*"(.*)"')

ConstantSpec = tuple[str, Attribute, dict[str, Attribute], dict[str, Attribute]]
"""The name, the result type, the properties and the attributes of a constant op."""


def constant_of(model: Table, tensor: Table, is_narrow: bool, serial: int) -> ConstantSpec | None:
    """The op for `tensor`, or `None` if its data does not fit its type.

    A variable tensor gets `serial` as its value, so that no pass merges two variables.
    """
    result: Any = types.type_of(tensor, is_constant=True, is_narrow=is_narrow)
    if tensor.externalBuffer:
        place = _external_place(model, tensor.externalBuffer)
        return "tfl.external_const", result, {"external_buffer": place}, {}
    content = buffer_data(model, tensor.buffer)
    name, dtype, element = "const", tensor.type, types.element_type(tensor.type)
    properties: dict[str, Any] = {}
    attributes: dict[str, Attribute] = {}
    if types.is_uniform(tensor):
        name, element = "qconst", IntegerType(min(types.WIDTHS[dtype], 32))
        properties["qtype"] = result
        if types.WIDTHS[dtype] == 64:
            wide = np.frombuffer(content, "<i8", len(content) // 8)
            narrow = wide.astype("<i4")
            if not np.array_equal(narrow, wide):
                return None
            content, dtype, attributes = narrow.view(np.uint8), DType.INT32, {STORAGE: i64}
    stored, bits = TensorType(element, result.shape), tensor_data.bits_of(dtype)
    size = (bits + 7) // 8
    if tensor.isVariable and bits:
        properties["value"] = tensor_data.splat(_serial_bytes(serial, element, size), stored)
        attributes[VARIABLE] = UnitAttr()
    elif tensor.sparsity and bits:
        name, flat = f"sparse_{name}", TensorType(element, [len(content) * 8 // bits])
        properties["compressed_data"] = tensor_data.attribute_of(content, dtype, flat)
        properties["s_param"] = _sparsity_attribute(tensor.sparsity)
        properties["value"] = tensor_data.splat(bytes(size), stored)
    else:
        properties["value"] = tensor_data.attribute_of(content, dtype, stored)
    if any(attr is None for attr in properties.values()):
        return None
    return f"tfl.pseudo_{name}", result, properties, attributes


def placeholder_of(tensor: Table) -> ConstantSpec:
    """The op for a tensor whose elements are not known. It only names the buffer."""
    index = IntegerAttr(tensor.buffer, i32)
    return "tfl.external_const", types.type_of(tensor), {"buffer_index": index}, {}


def _serial_bytes(serial: int, element: Attribute, size: int) -> bytes:
    if isinstance(element, IntegerType):
        return (serial % (1 << (element.bitwidth - 1))).to_bytes(size, "little")
    return bytes(element.pack([serial % 256])) if isinstance(element, AnyFloat) else bytes(size)


def _external_place(model: Table, buffer_id: int) -> Attribute:
    found = next((each for each in items(model.externalBuffers) if each.id == buffer_id), None)
    if found is None or found.group >= len(items(model.externalBufferGroups)):
        raise ModelError("it refers to an external buffer that it does not have")
    group = quote(model.externalBufferGroups[found.group].name or "")
    return OpaqueAttr(
        f"#tfl.external_buffer<group_name = {group}, offset = {found.offset},"
        f" length = {found.length}, packing = {quote(found.packing or '')}>"
    )


def _sparsity_attribute(sparsity: Table) -> Attribute:
    def listed(vector: Table) -> list[int]:
        return items(vector and vector.values)

    dimensions = ", ".join(
        f"<format = {names_of(schema.DimensionType).get(each.format, each.format)},"
        f" dense_size = {each.denseSize}, segments = {listed(each.arraySegments)},"
        f" indices = {listed(each.arrayIndices)}>"
        for each in items(sparsity.dimMetadata)
    )
    return OpaqueAttr(
        f"#tfl.sparsity_parameter<traversal_order = {items(sparsity.traversalOrder)},"
        f" block_map = {items(sparsity.blockMap)}, dim_metadata = {dimensions}>"
    )


def _sparsity(attr: Attribute) -> Table:
    def numbers(text: str) -> list[int]:
        return [*map(int, re.findall(r"-?\d+", text))]

    text = "".join(attribute_text(attr).split())
    sparsity = schema.SparsityParametersT(dimMetadata=[])
    for field, name in ("traversalOrder", "traversal_order"), ("blockMap", "block_map"):
        setattr(sparsity, field, numbers(text.partition(f"{name}=")[2].partition("]")[0]))
    for storage, size, segments, indices in _DIMENSION.findall(text):
        dimension = schema.DimensionMetadataT(getattr(schema.DimensionType, storage), int(size))
        if storage != "DENSE":
            dimension.arraySegments = schema.Int32VectorT(numbers(segments))
            dimension.arrayIndices = schema.Int32VectorT(numbers(indices))
            dimension.arraySegmentsType = schema.SparseIndexVector.Int32Vector
            dimension.arrayIndicesType = schema.SparseIndexVector.Int32Vector
        sparsity.dimMetadata.append(dimension)
    if not sparsity.dimMetadata or len(sparsity.dimMetadata) != text.count("format="):
        raise ModelError("its 's_param' is not spelt as LiteRT's tools spell it")
    return sparsity


def stored_value(op: Operation) -> Attribute | None:
    return op.get_attr_or_prop("compressed_data") or op.get_attr_or_prop("value")


def describe(op: Operation, tensor: Table, content: bytes) -> bytes:
    """Complete `tensor` from the constant `op`, and return `content` as a buffer holds it."""
    value_type = attribute_type(op.get_attr_or_prop("value"))
    if isinstance(value_type, TensorType):  # The result's type may be less exact.
        tensor.shape, tensor.shapeSignature = [*value_type.get_shape()], None
    if op.get_attr_or_prop(STORAGE) == i64 and tensor.type == DType.INT32:
        tensor.type, content = DType.INT64, np.frombuffer(content, "<i4").astype("<i8").tobytes()
    bits = 0 if tensor.isVariable else tensor_data.bits_of(tensor.type)
    if (parameters := op.get_attr_or_prop("s_param")) is not None:
        tensor.sparsity = _sparsity(parameters)
    elif bits and len(content) != (math.prod(tensor.shape) * bits + 7) // 8:
        raise ModelError(f"the value of this '{op.name}' does not fill its type")
    return content


def add_external_buffer(model: Table, op: Operation) -> int:
    """Add the external buffer that a `tfl.external_const` names to `model`, and return its id."""
    place = op.get_attr_or_prop("external_buffer")
    if place is None or not (found := _EXTERNAL.search(attribute_text(place))):
        raise ModelError("the text does not have the elements of this 'tfl.external_const'")
    group, offset, length, packing = found.groups()
    model.externalBufferGroups = groups = items(model.externalBufferGroups)
    model.externalBuffers = buffers = items(model.externalBuffers)
    names = [each.name for each in groups]
    if (name := unescape(group)) not in names:
        groups.append(schema.ExternalBufferGroupT(name))
        names.append(name)
    buffer_id = max((each.id + 1 for each in buffers), default=1 << 31)
    number, packing = names.index(name), unescape(packing)
    buffers.append(schema.ExternalBufferT(buffer_id, number, int(offset), int(length), packing))
    return buffer_id
