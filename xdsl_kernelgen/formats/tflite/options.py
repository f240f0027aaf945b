"""Converts between an operator's options and the attributes of its op.

The schema gives the names and the types: `stride_w: int` is `stride_w = 1 : i32`. The tables here
hold what its Python classes do not say, and what the dialects spell in another way.
"""

import re
import struct
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, Self

import flatbuffers
from xdsl.dialects import builtin
from xdsl.ir import Attribute

from xdsl_kernelgen.formats.mlir.attribute_writer import attribute_text
from xdsl_kernelgen.formats.tflite import stablehlo, types, values
from xdsl_kernelgen.formats.tflite.numbering import SUBGRAPH_FIELDS, Reference
from xdsl_kernelgen.formats.tflite.schema import ModelError, Table, items, names_of, schema
from xdsl_kernelgen.formats.tflite.types import DType
from xdsl_kernelgen.ir.opaque import OpaqueAttr

_ENUMS = {
    "fusedActivationFunction": (schema.ActivationFunctionType, ""),
    "padding": (schema.Padding, ""),
    "weightsFormat": (schema.FullyConnectedOptionsWeightsFormat, ""),
    "combiner": (schema.CombinerType, ""),
    "type": (schema.LSHProjectionType, ""),
    "reduceFunction": (schema.ReduceWindowFunction, ""),
    "kernelType": (schema.LSTMKernelType, "#tfl<lstm_kernel_type_attr "),
    "mode": (schema.MirrorPadMode, "#tfl<mirror_pad_attr "),
    "algorithm": (schema.RngAlgorithm, "#stablehlo<rng_algorithm "),
    "comparisonDirection": (
        schema.StablehloComparisonDirection,
        "#stablehlo<comparison_direction ",
    ),
    "compareType": (schema.StablehloComparisonType, "#stablehlo<comparison_type "),
    "precisionConfig": (schema.StablehloPrecisionConfig, "#stablehlo<precision "),
}
"""For each field, its enum, and how its attribute starts if that is not a string."""

_TYPES = frozenset("idxOutType keyDtype outType outputType quantizedBiasType valueDtype".split())

_NAMES = {
    "thenSubgraphIndex": "then_branch",
    "elseSubgraphIndex": "else_branch",
    "initSubgraphIndex": "session_init_function",
    "decompositionSubgraphIndex": "decomposition",
    "algorithm": "rng_algorithm",
}
CALLEE_FIELDS = frozenset([*_NAMES, "calledComputations", "subgraph"]) & SUBGRAPH_FIELDS
_REGION_FIELDS = SUBGRAPH_FIELDS - CALLEE_FIELDS
"""These subgraphs are called from the op's regions, and not named in its attributes."""

_WITHOUT_ATTRIBUTE = frozenset(
    "compositeAttributesFormat inDataType newShape outDataType validateIndices".split()
)
"""These options get no attribute, since no kernel reads them or an operand says the same."""

_OPTIONAL = frozenset(
    """adjX adjY approximate asymmetricQuantizeInputs batchDims cellClip container
    diagonalRecurrentTensors exclusive halfPixelCenters kernelType projClip reverse seed seed2
    sharedName squeezeDims""".split()
)


class Tensors(NamedTuple):
    """The tensors of an operator. An input that is left out is `None`."""

    inputs: Sequence[Table]
    outputs: Sequence[Table]

    @classmethod
    def of(cls, tensors: Sequence[Table], inputs: Sequence[int], outputs: Sequence[int]) -> Self:
        return cls(
            [tensors[number] if number >= 0 else None for number in inputs],
            [tensors[number] for number in outputs if number >= 0],
        )


def _bias_dtype(tensors: Tensors) -> int:
    """A 16-bit kernel assumes a bias of 64 bits, unless `quantizedBiasType` says otherwise."""
    bias = tensors.inputs[-1] if tensors.inputs else None
    is_narrow = bias and bias.type == DType.INT32
    return int(DType.INT32) if is_narrow and tensors.outputs[0].type == DType.INT16 else 0


_INFERRED: dict[str, Callable[[Tensors], Any]] = {
    "outputType": lambda tensors: tensors.outputs[0].type,
    "outType": lambda tensors: tensors.outputs[0].type,
    "idxOutType": lambda tensors: tensors.outputs[-1].type,
    "potScaleInt16": lambda tensors: True,
    "quantizedBiasType": _bias_dtype,
    "quantSpec": lambda tensors: None,
}
"""How to infer the options that the dialect lacks. One that differs gets an attribute anyway."""

_ONLY_FOR_INT16 = "potScaleInt16", "quantizedBiasType"
_OPS_WITH_DEFAULTS = "tfl.basic_lstm", "tfl.if", "tfl.reduce_all", "tfl.reduce_any"


@cache
def _attribute_name(field: str) -> str:
    return _NAMES.get(field) or re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", field)


def is_inherent(name: str, attribute: str) -> bool:
    """Whether the op's definition has this attribute, which makes it a property."""
    is_extra = name == "tfl.basic_lstm" and attribute == "asymmetric_quantize_inputs"
    return not is_extra and attribute not in map(_attribute_name, _INFERRED)


def absent(table: str, name: str) -> Table:
    """The options that a kernel sees if the operator has none: every flag is off."""
    given = getattr(schema, f"{table}T")()
    if not SUBGRAPH_FIELDS.isdisjoint(vars(given)):
        raise ModelError(f"a '{name}' in it does not say which subgraphs it runs")
    for field, value in vars(given).items():
        setattr(given, field, False if value is True else value)
    return given


def _region_fields(options: Table) -> list[str]:
    return [field for field in vars(options) if field in _REGION_FIELDS]


def region_subgraphs(options: Table) -> list[int]:
    return [n for field in _region_fields(options) for n in Reference(options, field).numbers]


def set_region_subgraphs(options: Table, numbers: list[int]) -> None:
    fields = _region_fields(options) if options else []
    if fields == ["branchSubgraphIndices"]:
        options.branchSubgraphIndices = numbers
        return
    if isinstance(options, schema.IfOptionsT):  # `tfl.if` has regions where `tf.If` has names.
        fields = [*vars(options)]
    if len(fields) != len(numbers):
        raise ModelError(f"its operator has {len(fields)} subgraphs, and not {len(numbers)}")
    for field, number in zip(fields, numbers, strict=True):
        setattr(options, field, number)


def _is_vector(options: Table, field: str) -> bool:
    reader = getattr(schema, type(options).__name__.removesuffix("T"))
    return hasattr(reader, f"{field[0].upper()}{field[1:]}Length")


def _enum_words(field: str) -> dict[int, str]:
    prefix = r"STABLEHLO_COMPARISON_(DIRECTION_|TYPE_(FLOAT_(?=T))?)"
    names = names_of(_ENUMS[field][0]).items()
    return {n: re.sub(prefix, "", name).replace("TOTAL_", "TOTAL") for n, name in names}


def _needs_attribute(field: str, value: Any, tensors: Tensors) -> bool:
    """Whether an option in `_INFERRED` matters, and has another value than the inferred one."""
    if field in _ONLY_FOR_INT16 and all(each.type != DType.INT16 for each in tensors.outputs):
        return False
    return bool(tensors.outputs) and (value or None) != (_INFERRED[field](tensors) or None)


def attributes_of(options: Table, tensors: Tensors, callees: Sequence[str]) -> dict[str, Attribute]:
    """The attributes for `options`. `callees` has the name of the function for each subgraph."""
    is_hlo = stablehlo.owns(options)
    found: dict[str, Attribute] = {}
    for field, stored in vars(options).items():
        if field in _WITHOUT_ATTRIBUTE or field in _REGION_FIELDS:
            continue
        is_vector = _is_vector(options, field)
        value: Any = items(stored) if is_vector else stored
        if field in _INFERRED and not _needs_attribute(field, value, tensors):
            continue
        name = _attribute_name(field)
        if field in CALLEE_FIELDS:
            symbol = builtin.StringAttr if field == "initSubgraphIndex" else builtin.SymbolRefAttr
            if is_vector:
                found[name] = builtin.ArrayAttr(symbol(callees[each]) for each in value)
            elif value >= 0:
                found[name] = symbol(callees[value])
        elif field in _TYPES:
            found[name] = types.element_type(value)
        elif field == "precisionConfig":
            found[name] = builtin.ArrayAttr(_enum_attribute(field, each) for each in value)
        elif field in _ENUMS and not is_vector:
            found[name] = _enum_attribute(field, value)
        else:
            is_wide = is_hlo or field.startswith("seed")
            found[name] = values.attribute_of(value, builtin.i64 if is_wide else builtin.i32)
    return stablehlo.respelt(options, found) if is_hlo else found


def _enum_attribute(field: str, number: int) -> Attribute:
    word, start = _enum_words(field).get(number), _ENUMS[field][1]
    if word is None:
        return builtin.IntegerAttr(number, builtin.i64)
    return OpaqueAttr(f"{start}{word}>") if start else builtin.StringAttr(word)


def _enum_number(field: str, attr: Attribute) -> int:
    if isinstance(attr, builtin.IntegerAttr):
        return attr.value.data
    word = attribute_text(attr).rstrip('"> ').replace('"', " ").split()[-1:]
    for number, known in _enum_words(field).items():
        if [known] == word:
            return number
    raise ModelError(f"'{_attribute_name(field)}' cannot be {attribute_text(attr)}")


def options_of(
    table: str,
    name: str,
    given: Mapping[str, Attribute],
    tensors: Tensors,
    numbers: Mapping[bytes, int],
) -> Table:
    """The options of the op `name`, from its attributes. `numbers` is `Draft.numbers`."""
    options = getattr(schema, f"{table}T")()
    if _WITHOUT_ATTRIBUTE.issuperset(vars(options)):
        return None
    if is_hlo := stablehlo.owns(options):
        given = stablehlo.flattened(options, given)
    if name == "tfl.basic_lstm":
        options.fusedActivationFunction = schema.ActivationFunctionType.TANH
        options.kernelType = schema.LSTMKernelType.BASIC
    all_optional = is_hlo or name in _OPS_WITH_DEFAULTS
    for field in vars(options):
        attribute = _attribute_name(field)
        if field in _WITHOUT_ATTRIBUTE or field in _REGION_FIELDS:
            continue
        is_stray = field in _TYPES and isinstance(given.get(attribute), builtin.IntegerAttr)
        if attribute in given and not is_stray:
            setattr(options, field, _field_value(options, field, given[attribute], numbers))
            if not _fits(options):
                raise ModelError(f"'{attribute}' cannot be {attribute_text(given[attribute])}")
        elif field in _INFERRED and tensors.outputs:
            setattr(options, field, _INFERRED[field](tensors))
        elif not all_optional and field not in _OPTIONAL:
            raise ModelError(f"'{name}' requires attribute '{attribute}'")
    return options


def _fits(options: Table) -> bool:
    """Only the code that packs a table knows the width of each field."""
    try:
        options.Pack(flatbuffers.Builder())
    except (TypeError, OverflowError, struct.error):
        return False
    return True


def _field_value(options: Table, field: str, attr: Attribute, numbers: Mapping[bytes, int]) -> Any:
    default, is_vector = getattr(options, field), _is_vector(options, field)
    if field in _TYPES:
        return types.dtype_of(attr)
    if field == "precisionConfig" and isinstance(attr, builtin.ArrayAttr):
        return [_enum_number(field, each) for each in attr.data]
    if field in _ENUMS and not is_vector:
        return _enum_number(field, attr)
    value = values.value_of(attr)
    if field in CALLEE_FIELDS:
        names = value if isinstance(value, list) else [value]
        if not all(isinstance(each, bytes) and each in numbers for each in names):
            raise ModelError(f"'{_attribute_name(field)}' names no function with a body")
        return [numbers[each] for each in names] if is_vector else numbers[names[0]]
    scalar = bytes if default is None else type(default)
    if not isinstance(value, list if is_vector else scalar):
        raise ModelError(f"'{_attribute_name(field)}' cannot be {attribute_text(attr)}")
    return value
