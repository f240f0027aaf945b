"""The version of an operator that comes from text: the oldest with every feature that it uses.

A runtime or a delegate that is too old for that version refuses the operator.
"""

from xdsl_kernelgen.formats.tflite.operators import Code
from xdsl_kernelgen.formats.tflite.options import Tensors
from xdsl_kernelgen.formats.tflite.schema import Table, items, names_of
from xdsl_kernelgen.formats.tflite.types import DType

_TABLE = """
ABS: INT8=2 UINT8=2 INT16=3 INT16+plain=4 INT32=5
ADD: INT8=2 INT16+!potScaleInt16=3 INT64=4 INT16+plain=5 FLOAT16=6
ARG_MAX ARG_MIN: INT8=2 BOOL=3
AVERAGE_POOL_2D GREATER_EQUAL LESS LOGISTIC MAX_POOL_2D MEAN MIRROR_PAD: INT8=2 INT16=3
BATCH_MATMUL: INT8=2 amplifies=3 INT16=3 hybrid+asymmetricQuantizeInputs=4
BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND: INT8=2 rank_not_4=3 INT16=4
BIDIRECTIONAL_SEQUENCE_LSTM: hybrid=2 hybrid+asymmetricQuantizeInputs=3
BIDIRECTIONAL_SEQUENCE_RNN RNN UNIDIRECTIONAL_SEQUENCE_RNN: hybrid=2
BIDIRECTIONAL_SEQUENCE_RNN RNN UNIDIRECTIONAL_SEQUENCE_RNN: hybrid+asymmetricQuantizeInputs=3
BROADCAST_TO: always=2 INT8=3 INT16=3 FLOAT8=4
CAST: UINT32=2 out.UINT32=2 INT8=3 out.INT8=3 UINT16=4 out.UINT16=4 FLOAT64=5 out.FLOAT64=5
CAST: FLOAT16=5 out.FLOAT16=5 INT4=6 BFLOAT16=7 out.BFLOAT16=7 INT2=8 out.INT2=8 UINT4=8
CAST: out.UINT4=8 FLOAT8=9 out.FLOAT8=9
CONCATENATION: INT8=2 INT16=3 UINT32=4 INT4=5 FLOAT16=6 FLOAT8=7
CONV_2D: hybrid=2 INT8=3 hybrid+1.per_axis=5 grouped=6 INT8+1.INT4=7 INT16+quantizedBiasType=8
COS SIN: FLOAT16=2
DEPTHWISE_CONV_2D: dilated=2 INT8=3 hybrid=4 hybrid+1.per_axis=6 INT8+1.INT4=7
DEPTH_TO_SPACE GREATER L2_NORMALIZATION LESS_EQUAL LOG_SOFTMAX SPACE_TO_DEPTH: INT8=2
DEQUANTIZE: INT8=2 INT16=3 FLOAT16=3 INT8+per_axis=5 INT4=6 INT2=7 UINT4=8 FLOAT8=9
DIV: broadcast+rank5=2
DYNAMIC_UPDATE_SLICE: 2.INT64=2 FLOAT16=3 INT16=4 INT4=5 BFLOAT16=6
EMBEDDING_LOOKUP: 1.INT4=4 1.per_axis=4 1.INT2=5
EQUAL: INT8=2 STRING=3 INT16=5
EXP FLOOR_MOD LOG REDUCE_PROD SQRT: INT8=2 INT16=2
FAKE_QUANT: narrowRange=2
FILL: 1.BOOL=2 1.STRING=2 1.INT8=3 1.INT16=3 1.FLOAT16=4 1.FLOAT8=5
FLOOR_DIV: FLOAT32=2 INT8=3 INT16=3
FULLY_CONNECTED: weightsFormat=2 hybrid=3 INT8+1.INT8=4 keepNumDims=5 1.sparse=8 INT8+1.INT4=10
FULLY_CONNECTED: hybrid+asymmetricQuantizeInputs=9 INT16+quantizedBiasType=11
FULLY_CONNECTED: hybrid+1.per_axis=12 INT16+1.INT4=13 1.INT2=14
GATHER: INT8=2 BOOL=3 INT16=4 batchDims=5 1.INT16=6 INT4=7 FLOAT8=8
GATHER_ND: STRING=2 INT16=3 1.INT16=4 BOOL=5 FLOAT8=6
GELU: INT8=2 UINT8=2 FLOAT16=3
LEAKY_RELU: INT16=2
LSTM: kernelType=2 FLOAT32+2.INT8=3 FLOAT32+2.INT8+asymmetricQuantizeInputs=4 INT16+2.INT8=5
MAXIMUM MINIMUM: INT8=2 broadcast+rank5=3 INT16=4
MUL: INT8=2 amplifies=3 INT16=4 INT64=5 COMPLEX64=6 INT16+plain=7 UINT32=7 FLOAT16=8
NOT_EQUAL: INT8=2 STRING=3 INT16=4
PACK: INT8=2 INT16=3 UINT32=4 FLOAT8=5
PAD PADV2: INT8=2 INT16=3 rank5=4 BOOL=5 FLOAT8=6
QUANTIZE: out.INT16=2 out.per_axis=3 INT4=4 out.INT4=4 UINT4=5 out.UINT4=5
RANGE: INT64=2
REDUCE_MAX REDUCE_MIN RELU RELU6 RSQRT TANH: INT8=2 INT16=3
RELU: UINT8=2
RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR: INT8=2 halfPixelCenters=3 INT16=4
RESIZE_NEAREST_NEIGHBOR: alignCorners=3
REVERSE_V2: BOOL=2 INT8=3 FLOAT8=4
SELECT: rank5=3 1.rank5=3
SIGN: INT32=2
SLICE: INT8=2 STRING=3 INT16=4 rank5=5 UINT32=6 INT4=7 FLOAT16=8
SOFTMAX: INT8=2 INT16=3 FLOAT16=4
SPARSE_TO_DENSE: 2.INT64=2 2.INT8=3 2.UINT8=3
SPLIT: 1.INT8=2 1.INT32=3 1.INT16=4 1.FLOAT8=5
SPLIT_V: INT8=2 FLOAT8=3
SQUARED_DIFFERENCE SUM: INT8=2
SQUEEZE: STRING=2
STRIDED_SLICE: INT8=2 BOOL=3 rank5=4 STRING=5 ellipsisMask=6 newAxisMask=6 UINT32=7 offset=8
SUB: INT8=2 broadcast+rank5=3 INT64=4 INT16+!potScaleInt16=5
SVDF: hybrid=2 INT8=3 hybrid+asymmetricQuantizeInputs=4
TILE: STRING=2 INT8=3
TOPK_V2: INT8=2 INT16=3 1.INT16=3
TRANSPOSE: INT8=2 BOOL=3 rank5=4 INT16=5 rank6=6 INT4=7 rank7=8 BFLOAT16=8 FLOAT16=9
TRANSPOSE_CONV: 1.INT8=2 3.present=3 fusedActivationFunction=4
UNIDIRECTIONAL_SEQUENCE_LSTM: FLOAT32+2.INT8=2 FLOAT32+2.INT8+asymmetricQuantizeInputs=3
UNIDIRECTIONAL_SEQUENCE_LSTM: diagonalRecurrentTensors=4 INT16+2.INT8=5
UNPACK: INT8=2 UINT8=2 BOOL=3 INT16=4 FLOAT16=5 BFLOAT16=5 FLOAT8=6
WHERE: FLOAT32=2 INT8=2 UINT8=2 INT32=2 UINT32=2 INT64=2
"""
"""Operators, then the version that brought each feature, or each combination of features.

A feature is an option that is set, an option that is not (`!`), or a fact about the first input.
A prefix picks another tensor: `1.INT8` is about the second input, and `out.INT8` about the output.
"""

_ROWS = [line.split(":") for line in _TABLE.strip().splitlines()]


def _scales(tensor: Table) -> list[float]:
    return items(tensor.quantization and tensor.quantization.scale)


def _tensor_features(tensor: Table) -> list[str]:
    scales, rank = _scales(tensor), len(items(tensor.shape))
    facts = {
        "present": True,
        names_of(DType).get(tensor.type, "").partition("_")[0]: True,
        **{f"rank{least}": True for least in range(5, rank + 1)},
        "rank_not_4": rank != 4,
        "plain": not scales,
        "per_axis": len(scales) > 1,
        "sparse": tensor.sparsity,
    }
    return [feature for feature, holds in facts.items() if holds]


def _features(tensors: Tensors, options: Table) -> set[str]:
    features = {"always"}
    by_prefix = dict(zip(("", "1.", "2.", "3."), tensors.inputs, strict=False))
    for prefix, tensor in {**by_prefix, "out.": tensors.outputs[0]}.items():
        if tensor:
            features.update(prefix + feature for feature in _tensor_features(tensor))
    fields = vars(options) if options else {}
    for field, value in fields.items():
        features.add(field if value else f"!{field}")
        if field.startswith("dilation") and value != 1:
            features.add("dilated")
    if len(tensors.inputs) > 1 and all(tensors.inputs[:2]):
        first, second = (items(tensor.shape) for tensor in tensors.inputs[:2])
        left, right, result = map(_scales, (*tensors.inputs[:2], tensors.outputs[0]))
        facts = {
            "hybrid": [each.type for each in tensors.inputs[:2]] == [DType.FLOAT32, DType.INT8],
            "grouped": len(first) == len(second) == 4 and first[3] != second[3],
            "amplifies": left and right and result and left[0] * right[0] >= result[0],
            "broadcast": first != second,
        }
        features.update(feature for feature, holds in facts.items() if holds)
    return features


def version_of(code: int, tensors: Tensors, options: Table) -> int:
    name = names_of(Code)[code]
    entries = [entry for names, row in _ROWS if name in names.split() for entry in row.split()]
    features = _features(tensors, options) if entries and tensors.outputs else set()
    since = (entry.split("=") for entry in entries)
    return max((int(n) for needs, n in since if features.issuperset(needs.split("+"))), default=1)
