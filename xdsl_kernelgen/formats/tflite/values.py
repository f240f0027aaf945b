"""Converts between plain Python values and attributes."""

from typing import Any

import numpy as np
from xdsl.dialects import builtin
from xdsl.ir import Attribute

from xdsl_kernelgen.formats.mlir.attribute_writer import attribute_text
from xdsl_kernelgen.formats.tflite.schema import ModelError
from xdsl_kernelgen.ir.attributes import array_ints


def string_attribute(raw: bytes | None) -> Attribute:
    """xDSL has one attribute for strings that are text, and one for those that are not."""
    try:
        return builtin.StringAttr((raw or b"").decode())
    except UnicodeDecodeError:
        return builtin.BytesAttr(raw or b"")


def attribute_of(value: Any, integer: builtin.IntegerType = builtin.i64) -> Attribute:
    match value:
        case bool():
            return builtin.BoolAttr.from_bool(value)
        case int():
            return builtin.IntegerAttr(value, integer, truncate_bits=True)
        case float():
            with np.errstate(over="ignore"):
                return builtin.FloatAttr(float(np.float32(value)), builtin.f32)
        case str():
            return builtin.StringAttr(value)
        case list():
            return builtin.ArrayAttr(map(attribute_of, value))
        case dict():
            return builtin.DictionaryAttr({k: attribute_of(v) for k, v in value.items()})
    return string_attribute(bytes(value or b""))


def value_of(attr: Attribute) -> Any:
    """Strings and symbols become bytes, and a constant tensor a flat list."""
    match attr:
        case builtin.IntegerAttr():
            return bool(attr.value.data) if attr.type == builtin.i1 else attr.value.data
        case builtin.FloatAttr():
            return attr.value.data
        case builtin.StringAttr():
            return attr.data.encode(errors="surrogateescape")
        case builtin.BytesAttr():
            return attr.data
        case builtin.SymbolRefAttr():
            return value_of(attr.root_reference)
        case builtin.ArrayAttr():
            return [*map(value_of, attr.data)]
        case builtin.DictionaryAttr():
            return {key: value_of(entry) for key, entry in attr.data.items()}
        case builtin.DenseArrayBase():
            return [*map(bool if attr.elt_type == builtin.i1 else int, array_ints(attr))]
        case builtin.DenseIntOrFPElementsAttr():
            return [*attr.get_values()]
    raise ModelError(f"a model cannot hold '{attribute_text(attr)}'")


def string_of(attr: Attribute | None, what: str) -> bytes:
    if not isinstance(attr, builtin.StringAttr | builtin.BytesAttr):
        raise ModelError(f"{what} must be a string")
    return bytes(value_of(attr))
