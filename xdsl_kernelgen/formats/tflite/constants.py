"""A tensor that no operator writes, as the op that stands for it, and back."""

from __future__ import annotations

import math
import re
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import IntegerAttr, IntegerType, TensorType, UnitAttr, i32, i64
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.formats.mlir.attribute_writer import attribute_text, quote
from xdsl_kernelgen.formats.tflite import contents, types
from xdsl_kernelgen.formats.tflite.schema import ModelError, Table, items, names_of, schema
from xdsl_kernelgen.formats.tflite.types import Kind
from xdsl_kernelgen.ir.opaque import OpaqueAttr

VARIABLE = "tfl.is_variable"
"""Marks a constant that stands for a variable tensor. Its value means nothing."""

STORAGE = "tfl.storage_type"
"""`i64` on a quantized constant that has 64 bits in the model, which no type of MLIR has."""

_DIMENSION = re.compile(r"format=(\w+),dense_size=(\d+),segments=\[(.*?)\],indices=\[(.*?)\]")
_EXTERNAL = re.compile(r'group_name\s*=\s*"(.*)".*offset\s*=\s*(\d+).*length\s*=\s*(\d+).*"(.*)"')


class Constant(NamedTuple):
    """What to build an op from."""

    name: str
    type: Attribute
    properties: dict[str, Attribute]
    attributes: dict[str, Attribute] = {}  # noqa: RUF012


def constant_of(model: Table, tensor: Table, is_narrow: bool, serial: int) -> Constant | None:
    """`None` if the content does not fit the type. `serial` keeps variables from looking alike."""
    type: Any = types.type_of(tensor, is_constant=True, is_narrow=is_narrow)
    if tensor.externalBuffer:
        place = _external_place(model, tensor.externalBuffer)
        return Constant("tfl.external_const", type, {"external_buffer": place})
    content = model.buffers[tensor.buffer].data if model.buffers else None
    content = np.zeros(0, np.uint8) if content is None else content
    kind, element = tensor.type, types.element_type(tensor.type)
    quantized: dict[str, Attribute] = {}
    attributes: dict[str, Attribute] = {}
    if types.is_uniform(tensor):
        quantized = {"qtype": type}
        element = IntegerType(min(types.WIDTHS[kind], 32))
        if types.WIDTHS[kind] == 64:
            wide = content[: len(content) & ~7].view("<i8")
            if not np.array_equal(narrow := wide.astype("<i4"), wide):
                return None
            content, kind, attributes = narrow.view(np.uint8), Kind.INT32, {STORAGE: i64}
    stored = TensorType(element, type.shape)
    name, size = "qconst" if quantized else "const", -(-contents.bits_of(kind) // 8)
    if tensor.isVariable and size:
        value = contents.splat(_counter(serial, element, size), stored)
        attributes = {**attributes, VARIABLE: UnitAttr()}
        return Constant(f"tfl.pseudo_{name}", type, {**quantized, "value": value}, attributes)
    if tensor.sparsity and contents.bits_of(kind):
        flat = TensorType(element, [len(content) * 8 // contents.bits_of(kind)])
        parts = {
            "compressed_data": contents.attribute_of(content, kind, flat),
            "s_param": _sparsity_attribute(tensor.sparsity),
            "value": contents.splat(bytes(size), stored),
        }
        name = f"sparse_{name}"
    else:
        parts = {"value": contents.attribute_of(content, kind, stored)}
    properties = {key: attr for key, attr in parts.items() if attr is not None}
    if len(properties) < len(parts):
        return None
    return Constant(f"tfl.pseudo_{name}", type, quantized | properties, attributes)


def placeholder_of(tensor: Table) -> Constant:
    """For a tensor whose elements are not known: it only names the buffer."""
    index = IntegerAttr(tensor.buffer, i32)
    return Constant("tfl.external_const", types.type_of(tensor), {"buffer_index": index})


def _counter(serial: int, element: Any, size: int) -> bytes:
    if isinstance(element, IntegerType):
        return (serial % (1 << element.bitwidth - 1)).to_bytes(size, "little")
    return bytes(element.pack([serial % 256])) if hasattr(element, "bitwidth") else bytes(size)


def _external_place(model: Table, id: int) -> Attribute:
    found = next((each for each in items(model.externalBuffers) if each.id == id), None)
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
    for format, size, segments, indices in _DIMENSION.findall(text):
        dimension = schema.DimensionMetadataT(getattr(schema.DimensionType, format), int(size))
        if format != "DENSE":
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
    """Complete `tensor` from the constant `op`, whose value has `content`. Returns its buffer."""
    value_type = getattr(op.get_attr_or_prop("value"), "type", None)
    if isinstance(value_type, TensorType):  # The op's own may be less exact.
        tensor.shape, tensor.shapeSignature = [*value_type.get_shape()], None
    if op.get_attr_or_prop(STORAGE) == i64 and tensor.type == Kind.INT32:
        tensor.type, content = Kind.INT64, np.frombuffer(content, "<i4").astype("<i8").tobytes()
    bits = 0 if tensor.isVariable else contents.bits_of(tensor.type)
    if (parameters := op.get_attr_or_prop("s_param")) is not None:
        tensor.sparsity = _sparsity(parameters)
    elif bits and len(content) != (math.prod(tensor.shape) * bits + 7) // 8:
        raise ModelError(f"the value of this '{op.name}' does not fill its type")
    return content


def add_external_buffer(model: Table, op: Operation) -> int:
    """Enter the place that a `tfl.external_const` names, and return its id."""
    place = op.get_attr_or_prop("external_buffer")
    if place is None or not (found := _EXTERNAL.search(attribute_text(place))):
        raise ModelError("the text does not have the elements of this 'tfl.external_const'")
    group, offset, length, packing = found.groups()
    model.externalBufferGroups = groups = items(model.externalBufferGroups)
    model.externalBuffers = buffers = items(model.externalBuffers)
    names = [each.name for each in groups]
    if (name := contents.unescaped(group)) not in names:
        groups.append(schema.ExternalBufferGroupT(name))
        names.append(name)
    id = max((each.id + 1 for each in buffers), default=1 << 31)
    number, packing = names.index(name), contents.unescaped(packing)
    buffers.append(schema.ExternalBufferT(id, number, int(offset), int(length), packing))
    return id
