"""The attributes of StableHLO ops that do not match the schema's options field by field."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from flatbuffers import flexbuffers
from xdsl.dialects import builtin
from xdsl.dialects.builtin import ArrayAttr, DenseIntOrFPElementsAttr, DictionaryAttr, TensorType
from xdsl.ir import Attribute

from xdsl_kernelgen.formats.mlir.attribute_writer import attribute_text
from xdsl_kernelgen.formats.tflite import types, values
from xdsl_kernelgen.formats.tflite.schema import ModelError, Table
from xdsl_kernelgen.ir.attributes import int_array
from xdsl_kernelgen.ir.opaque import OpaqueAttr

_DIMENSION_NUMBERS = {
    "Convolution": ("dimension_numbers", "conv<raw ", r"(input|kernel|output)_.*"),
    "DotGeneral": ("dot_dimension_numbers", "dot<", r".*_dimensions"),
    "Gather": ("dimension_numbers", "gather<", r".*_dims?|start_index_map"),
    "Scatter": ("scatter_dimension_numbers", "scatter<", r".*_dims?"),
}
"""For an op: the attribute that holds several fields, how its text starts, and those fields."""

_MAY_BE_ABSENT = re.compile(r"window_(?!dimensions).*|.*_dilations?|padding|precision_config")
_LAYOUTS = re.compile(r"\[(.*)\]x\[(.*)\]->\[(.*)\]")
_TENSOR = "_TENSOR_V1_"
_FLEXBUFFERS = "composite_attributes", "custom_attributes"
_MAX_VALUES = 1_000_000


def owns(options: Table) -> bool:
    return type(options).__name__.lower().startswith("stablehlo")


def _dimension_numbers(options: Table) -> tuple[str, str, str] | None:
    op = type(options).__name__.removeprefix("Stablehlo").removesuffix("OptionsT")
    return _DIMENSION_NUMBERS.get(op)


def respelt(options: Table, plain: dict[str, Attribute]) -> dict[str, Attribute]:
    """The attributes of the op, from `plain`, which has one attribute for each field."""
    found: dict[str, Attribute] = {}
    if group := _dimension_numbers(options):
        name, start, pattern = group
        keys = [key for key in plain if re.fullmatch(pattern, key)]
        parts = ", ".join(f"{key} = {values.value_of(plain.pop(key))}" for key in keys)
        found[name] = OpaqueAttr(f"#stablehlo.{start}{parts}>")
    for key, attr in plain.items():
        if key in ("version", "api_version"):
            found[key] = values.attribute_of(values.value_of(attr), builtin.i32)
        elif not isinstance(attr, ArrayAttr) or key == "called_computations":
            found[key] = attr
        elif not attr.data and (key in _FLEXBUFFERS or _MAY_BE_ABSENT.fullmatch(key)):
            continue
        elif key == "precision_config":
            found[key] = attr
        else:
            found[key] = _vector_attribute(key, values.value_of(attr))
    if found.get("version") == values.attribute_of(0, builtin.i32):
        del found["version"]
    return found


def _vector_attribute(key: str, numbers: list[int]) -> Attribute:
    if key in _FLEXBUFFERS:
        return _dictionary(bytes(numbers))
    if key == "padding" and len(numbers) % 2 == 0:
        pairs = TensorType(builtin.i64, [len(numbers) // 2, 2])
        return DenseIntOrFPElementsAttr.from_list(pairs, numbers)
    return int_array(tuple(map(int, numbers)), 1 if key == "window_reversal" else 64)


def flattened(options: Table, given: Mapping[str, Attribute]) -> dict[str, Attribute]:
    """One attribute for each field, from the attributes of the op."""
    plain = dict(given)
    if (group := _dimension_numbers(options)) and group[0] in given:
        text = "".join(attribute_text(given[group[0]]).replace("raw", "").split())
        fields = _layouts(text) or {
            key: json.loads(value) for key, value in re.findall(r"(\w+)=(\[.*?\]|-?\d+)", text)
        }
        if any("batching_dims" in key for key in fields):
            raise ModelError("a model's gather and scatter have no batching dimensions")
        plain |= {key: values.attribute_of(value) for key, value in fields.items()}
    for key in _FLEXBUFFERS:
        if hasattr(options, key.replace("_a", "A")):
            entries = _entries(given.get(key, DictionaryAttr({})))
            plain[key] = values.attribute_of([*flexbuffers.Dumps(entries)])
    return plain


def _layouts(text: str) -> dict[str, Any]:
    """The fields for a convolution's `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`."""
    if not (found := _LAYOUTS.search(text)):
        return {}
    roles = {"b": "batch", "f": "feature", "i": "input_feature", "o": "output_feature"}
    fields: dict[str, Any] = {}
    for side, layout in zip(("input", "kernel", "output"), found.groups(), strict=True):
        marks = layout.split(",")
        fields |= {f"{side}_{roles[m]}_dimension": n for n, m in enumerate(marks) if m in roles}
        fields[f"{side}_spatial_dimensions"] = [marks.index(str(n)) for n in range(len(marks) - 2)]
    return fields


def _dictionary(data: bytes) -> Attribute:
    """The attributes of a composite op are a FlexBuffer, in which a tensor is a map."""
    try:
        entries = _loaded(flexbuffers.GetRoot(data), iter(range(min(4 * len(data), _MAX_VALUES))))
        found: dict[str, Attribute] = {}
        for key, value in entries.items():
            if key.startswith(_TENSOR):
                element: Any = types.element_type(value["TENSOR_TYPE"])
                shaped = TensorType(element, value["TENSOR_SHAPE"])
                if len(value["TENSOR_DATA"]) != np.prod(shaped.get_shape()):
                    raise ValueError
                attr = DenseIntOrFPElementsAttr.from_list(shaped, value["TENSOR_DATA"])
                found[key.removeprefix(_TENSOR)] = attr
            else:
                found[key] = values.attribute_of(value)
    except Exception:  # The library trusts its input, and fails in any way.
        raise ModelError("the attributes of a StableHLO operator are damaged") from None
    return DictionaryAttr(found)


def _loaded(node: Any, budget: Iterator[int]) -> Any:
    """Like `node.Value`, which never returns if a FlexBuffer refers to itself."""
    if next(budget, None) is None:
        raise ValueError
    if node.IsMap:
        pairs = zip(node.AsMap.Keys, node.AsMap.Values, strict=True)
        return {key.AsKey: _loaded(value, budget) for key, value in pairs}
    return [_loaded(each, budget) for each in node.AsVector] if node.IsVector else node.Value


def _entries(attr: Attribute) -> Any:
    if isinstance(attr, ArrayAttr):
        return [*map(_entries, attr.data)]
    if not isinstance(attr, DictionaryAttr):
        value = values.value_of(attr)
        return value.decode(errors="replace") if isinstance(value, bytes) else value
    entries = {}
    for key, entry in attr.data.items():
        if isinstance(entry, DenseIntOrFPElementsAttr):
            entries[_TENSOR + key] = {
                "TENSOR_SHAPE": [*entry.get_shape()],
                "TENSOR_TYPE": types.dtype_of(entry.get_element_type()),
                "TENSOR_DATA": values.value_of(entry),
            }
        else:
            entries[key] = _entries(entry)
    return entries
