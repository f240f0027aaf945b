"""What tflite-micro's reference kernels ask of the arena, on a host with 64-bit pointers."""

import math

from xdsl_kernelgen.formats.tflite import tensor_data
from xdsl_kernelgen.formats.tflite.arena import aligned_size
from xdsl_kernelgen.formats.tflite.operators import Code
from xdsl_kernelgen.formats.tflite.options import Tensors
from xdsl_kernelgen.formats.tflite.schema import Table, items
from xdsl_kernelgen.formats.tflite.types import DType

_STATE_BY_SIZE = {
    0: """ASSIGN_VARIABLE CEIL COS EXP FLOOR LOG MAXIMUM MINIMUM NEG READ_VARIABLE ROUND SIN SLICE
        SQRT SQUARE TRANSPOSE""",
    16: "LOGISTIC RELU6 SPLIT SPLIT_V TANH",
    32: "ABS CALL_ONCE HARD_SWISH PRELU QUANTIZE RELU RSQRT",
    48: "DEQUANTIZE DIV LEAKY_RELU LOG_SOFTMAX RESHAPE VAR_HANDLE",
    64: "MIRROR_PAD MUL PAD PADV2",
    80: "ADD AVERAGE_POOL_2D MAX_POOL_2D MEAN SUB",
    96: "CONCATENATION FULLY_CONNECTED SOFTMAX",
    112: "CONV_2D DEPTHWISE_CONV_2D SQUARED_DIFFERENCE",
    128: "STRIDED_SLICE",
    256: "ELU",
    800: "UNIDIRECTIONAL_SEQUENCE_LSTM",
}
_STATE = {getattr(Code, name): n for n, names in _STATE_BY_SIZE.items() for name in names.split()}
"""The bytes of an operator's options and of its kernel's own data."""
_OTHER_STATE = 160
_SOFTMAX_TABLES = 2080

_REDUCTIONS = Code.MEAN, Code.SUM, Code.REDUCE_ALL, Code.REDUCE_MAX, Code.REDUCE_MIN

RESIZES_ITS_RESULT = frozenset(
    getattr(Code, name)
    for name in """BATCH_MATMUL CUSTOM DEPTH_TO_SPACE EMBEDDING_LOOKUP GATHER GATHER_ND L2_POOL_2D
    SPACE_TO_DEPTH""".split()
)
"""These kernels may replace the shape that the file gives their result, before it is allocated."""


def _count(tensor: Table) -> int:
    return math.prod(items(tensor.shape)) if tensor else 0


def tensor_bytes(tensor: Table) -> int:
    """A resource takes an `int32`, and an element of fewer than 8 bits a whole byte."""
    bits = 32 if tensor.type == DType.RESOURCE else tensor_data.bits_of(tensor.type)
    return aligned_size(_count(tensor) * ((bits + 7) // 8))


def _operands(tensors: Tensors) -> tuple[Table, Table, Table]:
    """The first two inputs and the first output. Any of them may be `None`."""
    first, second, *_ = *tensors.inputs, None, None
    return first, second, tensors.outputs[0] if tensors.outputs else None


def works_in_place(code: int, tensors: Tensors) -> bool:
    """Whether the result may start at the address of the input.

    The reference kernel that quantizes floats to `int8` is one forward loop, which reads each
    element before it writes a narrower one. CMSIS-NN has no kernel of its own for that.
    """
    types = [tensor and tensor.type for tensor in (*tensors.inputs, *tensors.outputs)]
    is_unary = len(tensors.inputs) == 1 and types == [DType.FLOAT32, DType.INT8]
    return (
        code == Code.QUANTIZE and is_unary and _count(*tensors.inputs) == _count(*tensors.outputs)
    )


def state_bytes(code: int, tensors: Tensors, options: Table) -> int:
    """What the kernel keeps in the tail."""
    first, second, result = _operands(tensors)
    size = _STATE.get(code, _OTHER_STATE)
    if not (first and result):
        return size
    channels = math.prod(items(result.shape)[-1:])
    scales = items(second and second.quantization and second.quantization.scale)
    is_convolution = code in (Code.CONV_2D, Code.DEPTHWISE_CONV_2D, Code.TRANSPOSE_CONV)
    if is_convolution or (code == Code.FULLY_CONNECTED and len(scales) > 1):
        size += 2 * aligned_size(4 * channels)  # A multiplier and a shift for each.
    elif code == Code.SOFTMAX and first.type == DType.INT16:
        size += _SOFTMAX_TABLES
    elif code == Code.BATCH_MATMUL and second:  # It keeps transposed copies.
        if getattr(options, "adjX", False):
            size += tensor_bytes(first) + _OTHER_STATE
        if not getattr(options, "adjY", False):
            size += tensor_bytes(second) + _OTHER_STATE
    return size


def scratch_bytes(code: int, tensors: Tensors) -> list[int]:
    """The buffers that the kernel has in the head while it runs."""
    first, second, result = _operands(tensors)
    if not (first and second and result):
        return []
    is_quantized, sizes = result.type in (DType.INT8, DType.INT16), []
    if code in _REDUCTIONS or code == Code.MIRROR_PAD:
        if is_quantized and code in (Code.MEAN, Code.SUM):
            sizes.append(4 * _count(result))
        sizes += [4 * len(items(first.shape))] * 2
    elif code == Code.TRANSPOSE_CONV and is_quantized:
        sizes.append(_count(result) * (4 if result.type == DType.INT8 else 8))
    elif code == Code.ADD_N:
        sizes.append(8 * len(tensors.inputs))
    elif code == Code.SVDF:
        sizes.append(4 * math.prod(items(first.shape)[:1] + items(second.shape)[:1]))
        if is_quantized:
            sizes.append(4 * _count(result))
    elif code == Code.UNIDIRECTIONAL_SEQUENCE_LSTM and len(tensors.inputs) > 19:
        cell = tensors.inputs[19]
        sizes += [tensor_bytes(cell) if cell else 0] * 4
    elif second.type == DType.INT4:  # The weights are unpacked.
        sizes.append(_count(second))
    return [aligned_size(size) for size in sizes if size > 0]
