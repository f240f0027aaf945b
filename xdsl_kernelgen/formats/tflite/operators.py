"""Which op stands for an operator, and where the `tfl` dialect departs from the schema."""

from functools import cache

from xdsl.ir import SSAValue

from xdsl_kernelgen.dialects.tfl import STATE_OPERANDS
from xdsl_kernelgen.formats.tflite.schema import Table, names_of, schema

Code = schema.BuiltinOperator

_OPTIONS = {
    "Pool2DOptions": "AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D",
    "ReducerOptions": "MEAN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD SUM",
    "RandomOptions": "MULTINOMIAL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM",
    "Conv3DOptions": "CONV_3D_TRANSPOSE",
    "L2NormOptions": "L2_NORMALIZATION",
    "SequenceRNNOptions": "UNIDIRECTIONAL_SEQUENCE_RNN",
}
"""The options that are not named after their operator."""

OPERAND_COUNTS = {
    "tfl.bidirectional_sequence_lstm": 48,
    "tfl.conv_2d": 3,
    "tfl.conv_3d": 3,
    "tfl.conv_3d_transpose": 4,
    "tfl.depthwise_conv_2d": 3,
    "tfl.fully_connected": 3,
    "tfl.lstm": 24,
    "tfl.svdf": 5,
    "tfl.transpose_conv": 4,
    "tfl.unidirectional_sequence_lstm": 24,
}
"""An operator may leave out its last inputs, where the op has `none`."""

WEIGHTED = frozenset(
    f"tfl.{name}"
    for name in "conv_2d depthwise_conv_2d fully_connected prelu transpose_conv".split()
)
"""The ops whose second operand, if quantized, has a narrow range."""

LSTMS = "tfl.lstm", "tfl.unidirectional_sequence_lstm"
INTERMEDIATES = [
    f"{name}_intermediate"
    for name in (
        "input_to_input input_to_forget input_to_cell input_to_output effective_hidden_scale"
    ).split()
]
"""The attributes of `LSTMS` that hold the types of their inner tensors."""


def is_state(value: SSAValue) -> bool:
    """Whether an op keeps its state in `value`, which must then be a variable tensor."""
    return any(use.index in STATE_OPERANDS.get(use.operation.name, ()) for use in value.uses)


def builtin_code(code: Table) -> int:
    """An operator code has two fields for its number, since the first only holds up to 127."""
    return int(max(code.builtinCode, code.deprecatedBuiltinCode))


def op_name(code: int, options: Table = None) -> str:
    name = names_of(Code).get(code, f"BUILTIN_{code}").lower()
    if code == Code.IF:
        return "tf.If"
    if code == Code.LSTM and getattr(options, "kernelType", None) == schema.LSTMKernelType.BASIC:
        return "tfl.basic_lstm"
    return name.replace("_", ".", 1) if name.startswith("stablehlo_") else f"tfl.{name}"


CODES = {op_name(code): code for code in names_of(Code)}
CODES |= {"tfl.if": Code.IF, "tfl.basic_lstm": Code.LSTM}


@cache
def options_name(code: int) -> str | None:
    """The table of options that goes with an operator."""
    name = names_of(Code).get(code, "")
    for table, users in _OPTIONS.items():
        if name in users.split():
            return table
    tables = *names_of(schema.BuiltinOptions).values(), *names_of(schema.BuiltinOptions2).values()
    wanted = f"{name.replace('_', '')}OPTIONS"
    return next((table for table in tables if table.upper() == wanted), None)


def set_options(operator: Table, options: Table) -> None:
    name = type(options).__name__.removesuffix("T")
    if hasattr(schema.BuiltinOptions, name):
        operator.builtinOptions = options
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, name)
    else:
        operator.builtinOptions2 = options
        operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, name)
