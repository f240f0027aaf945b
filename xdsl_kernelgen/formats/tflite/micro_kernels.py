"""What tflite-micro's reference kernels ask of the arena, on a host with 64-bit pointers."""

import math
import struct

from flatbuffers import flexbuffers

from xdsl_kernelgen.formats.tflite import tensor_data
from xdsl_kernelgen.formats.tflite.arena import aligned_size
from xdsl_kernelgen.formats.tflite.numbering import options_of
from xdsl_kernelgen.formats.tflite.operators import Code, builtin_code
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

_CONVOLUTIONS = Code.CONV_2D, Code.DEPTHWISE_CONV_2D, Code.TRANSPOSE_CONV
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


class MicroKernel:
    """The kernel of one operator. Any of its tensors may be missing, if the model is damaged."""

    def __init__(self, model: Table, graph: Table, operator: Table) -> None:
        entry = model.operatorCodes[operator.opcodeIndex]
        self.operator, self.options = operator, options_of(operator)
        self.code, self._custom_code = builtin_code(entry), entry.customCode or b""
        self.input_numbers, self.output_numbers = items(operator.inputs), items(operator.outputs)
        self.inputs, self.outputs = Tensors.of(
            graph.tensors, self.input_numbers, self.output_numbers
        )
        self._first, self._second, *_ = *self.inputs, None, None
        self._result = self.outputs[0] if self.outputs else None

    @property
    def unknown_name(self) -> str | None:
        """The name of a custom operator whose needs are not known."""
        if self.code != Code.CUSTOM or self._detection_counts() is not None:
            return None
        return self._custom_code.decode(errors="replace")

    def works_in_place(self) -> bool:
        """Whether the result may start at the address of the input.

        The reference kernel that quantizes floats to `int8` is one forward loop, which reads each
        element before it writes a narrower one. CMSIS-NN has no kernel of its own for that.
        """
        sides = self.inputs, self.outputs
        types = [[tensor and tensor.type for tensor in side] for side in sides]
        is_narrowing = self.code == Code.QUANTIZE and types == [[DType.FLOAT32], [DType.INT8]]
        return is_narrowing and _count(self._first) == _count(self._result)

    def state_bytes(self) -> int:
        """What it keeps in the tail."""
        code, first, second, result = self.code, self._first, self._second, self._result
        size = _STATE.get(code, _OTHER_STATE)
        if not (first and result):
            return size
        scales = items(second and second.quantization and second.quantization.scale)
        if code in _CONVOLUTIONS or (code == Code.FULLY_CONNECTED and len(scales) > 1):
            channels = math.prod(items(result.shape)[-1:])
            size += 2 * aligned_size(4 * channels)  # A multiplier and a shift for each.
        elif code == Code.SOFTMAX and first.type == DType.INT16:
            size += _SOFTMAX_TABLES
        elif code == Code.BATCH_MATMUL and second:  # It keeps transposed copies.
            if getattr(self.options, "adjX", False):
                size += tensor_bytes(first) + _OTHER_STATE
            if not getattr(self.options, "adjY", False):
                size += tensor_bytes(second) + _OTHER_STATE
        return size

    def scratch_bytes(self) -> list[int]:
        """The buffers that it has in the head while it runs."""
        code, first, second, result = self.code, self._first, self._second, self._result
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
            sizes.append(8 * len(self.inputs))
        elif code == Code.SVDF:
            sizes.append(4 * math.prod(items(first.shape)[:1] + items(second.shape)[:1]))
            if is_quantized:
                sizes.append(4 * _count(result))
        elif code == Code.UNIDIRECTIONAL_SEQUENCE_LSTM:  # Four like the state of its cell.
            sizes += [tensor_bytes(cell) for cell in self.inputs[19:20] if cell] * 4
        elif (counts := self._detection_counts()) is not None:
            (most, classes), boxes = counts, math.prod(items(first.shape)[1:2])
            words = 1, 1, most, most, 1, most, max(classes, most), min(boxes, most)
            sizes += boxes, 16 * boxes, 4 * _count(second), *(4 * boxes * n for n in words)
        elif second.type == DType.INT4:  # The weights are unpacked.
            sizes.append(_count(second))
        return [aligned_size(size) for size in sizes if size > 0]

    def _detection_counts(self) -> tuple[int, int] | None:
        """The most detections and the number of classes, if it is the last step of a detector."""
        if self._custom_code != b"TFLite_Detection_PostProcess":
            return None
        try:
            options = flexbuffers.GetRoot(bytes(self.operator.customOptions)).AsMap
            return options["max_detections"].AsInt, options["num_classes"].AsInt
        except (LookupError, TypeError, ValueError, OverflowError, struct.error):
            return None
