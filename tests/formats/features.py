"""For each feature of the schema, a function that adds it to a model whose loop has dead values.

It goes into the main subgraph, behind tensors and buffers that the pass removes. A function
that returns bytes has made the file itself.
"""

import copy
import io
import zipfile

import numpy as np
from flatbuffers import flexbuffers

from tests.formats.models import MODELS, SMALL, Code, Graph, Kind, floats, load, schema

FEATURES = {}


def feature(function):
    FEATURES[function.__name__] = function
    return function


def with_feature(name):
    main = Graph(load(SMALL.read_bytes()), 0)
    return FEATURES[name](main) or main.dump()


def quantized(scale, zero, **fields):
    return schema.QuantizationParametersT(scale=scale, zeroPoint=zero, **fields)


def constant(main):
    return main.tensor(content=floats(1, -2, 3, 4))


def graft(main, case):
    """Add the one subgraph of another model, with constants for its inputs."""
    other = load((MODELS / "cases" / f"{case}.tflite").read_bytes())
    (graph,), first = other.subgraphs, len(main.graph.tensors)
    for number, tensor in enumerate(graph.tensors):
        content = other.buffers[tensor.buffer].data
        if number in graph.inputs:
            content = floats(*range(1, np.prod(tensor.shape) + 1))
        tensor.buffer = 0 if content is None else main.buffer(bytes(content))
        if details := tensor.quantization and tensor.quantization.details:
            details.scales += first
        (main.output if number in graph.outputs else main.tensor)()
        main.graph.tensors[-1] = tensor
    for op in graph.operators:
        main.model.operatorCodes.append(other.operatorCodes[op.opcodeIndex])
        op.opcodeIndex = len(main.model.operatorCodes) - 1
        op.inputs, op.outputs = (
            [n + first if n >= 0 else n for n in ns] for ns in (op.inputs, op.outputs)
        )
        main.graph.operators.append(op)


@feature
def blockwise(main):
    graft(main, "fc_blockwise")


@feature
def variables(main):
    graft(main, "rnn")
    main.graph.operators[-1].mutatingVariableInputs = [False, False, False, False, True]


@feature
def written_variable(main):
    """A counter in the loop's body, which only the next iteration reads."""
    body = Graph(main.model, main.graph.operators[-1].builtinOptions.bodySubgraphIndex)
    state, seen = body.tensor(isVariable=True), body.tensor()
    body.operator(Code.ADD, [state, constant(body)], [seen], schema.AddOptionsT())
    body.operator(Code.ABS, [seen], [state])


@feature
def ranges(main):
    for tensor in (tensor for graph in main.model.subgraphs for tensor in graph.tensors):
        tensor.quantization = schema.QuantizationParametersT(min=[-2.0], max=[3.0])


@feature
def per_axis(main):
    scales = quantized([0.5, 0.25], [0, 1], quantizedDimension=1, min=[-1.0, -2], max=[1.0, 2])
    weights = main.tensor((2, 2), Kind.INT8, b"\x01\x80\x7f\x03", quantization=scales)
    main.operator(Code.DEQUANTIZE, [weights], [main.output((2, 2))], version=5)


@feature
def four_bits(main):
    for count in 5, 301:
        content = bytes(range(100, 100 + (count + 1) // 2))[:-1] + b"\x09"
        weights = main.tensor((count,), Kind.INT4, content, quantization=quantized([0.5], [0]))
        main.operator(Code.DEQUANTIZE, [weights], [main.output((count,))], version=6)


@feature
def wide_bias(main):
    def scaled():
        return {"quantization": quantized([0.5], [0])}

    x = main.tensor((1, 2), Kind.INT16, b"\x01\x00\x02\x00", **scaled())
    weights = main.tensor((1, 2), Kind.INT8, b"\x03\x04", **scaled())
    bias = np.array([-70], "<i8").tobytes()
    bias = main.tensor((1,), Kind.INT64, bias, quantization=quantized([0.25], [0]))
    result = main.output((1, 1), Kind.INT16, **scaled())
    main.operator(
        Code.FULLY_CONNECTED, [x, weights, bias], [result], schema.FullyConnectedOptionsT()
    )


@feature
def other_quantization(main):
    kinds = schema.QuantizationDetails
    scales = main.tensor((1,), Kind.FLOAT16, b"\x00\x3c")
    for kind, details in [
        (kinds.CustomQuantization, schema.CustomQuantizationT(list(b"mine"))),
        (kinds.MultiAxisQuantization, schema.MultiAxisQuantizationT(scales, -1, 0, [0])),
    ]:
        found = schema.QuantizationParametersT(detailsType=kind, details=details)
        main.tensor((4,), Kind.INT8, b"abcd", quantization=found)


@feature
def sparsity(main):
    narrow = schema.SparseIndexVector.Uint8Vector
    segments, indices = schema.Uint8VectorT([0, 1, 2]), schema.Uint8VectorT([1, 0])
    dimensions = [
        schema.DimensionMetadataT(schema.DimensionType.DENSE, 2),
        schema.DimensionMetadataT(
            schema.DimensionType.SPARSE_CSR, 0, narrow, segments, narrow, indices
        ),
    ]
    layout = schema.SparsityParametersT([0, 1], None, dimensions)
    weights = main.tensor((2, 2), content=floats(5, 7), sparsity=layout)
    main.operator(Code.DENSIFY, [weights], [main.output((2, 2))])


@feature
def strings_and_booleans(main):
    strings = np.array([2, 16, 18, 21], "<i4").tobytes() + b'a"\xff\\\n'
    index = main.tensor((1,), Kind.INT32, b"\x01\0\0\0")
    for kind, content in (Kind.STRING, strings), (Kind.BOOL, b"\x00\x01"):
        inputs = [main.tensor((2,), kind, content), index]
        main.operator(Code.GATHER, inputs, [main.output((1,), kind)], schema.GatherOptionsT(), 3)


@feature
def old_operators(main):
    """With inputs and options left out, a shape in the options, and versions that are too high."""
    matrix, row = main.tensor((2, 2)), main.output((2, 1))
    main.operator(Code.RESHAPE, [constant(main)], [matrix], schema.ReshapeOptionsT([2, 2]))
    weights = main.tensor((1, 2), content=floats(2, 3))
    main.operator(
        Code.FULLY_CONNECTED, [matrix, weights], [row], schema.FullyConnectedOptionsT(), 6
    )
    main.operator(Code.MUL, [row, row], [main.output((2, 1))], version=4)


@feature
def idle_parts(main):
    main.tensor(content=floats(9, 9, 9, 9))
    main.model.operatorCodes.append(schema.OperatorCodeT(Code.TANH, None, 1, Code.TANH))
    main.model.metadataBuffer = [main.buffer(b"older metadata")]
    spare = Graph(main.model)
    spare.operator(Code.NEG, [spare.input()], [spare.output()])


@feature
def default_sizes(main):
    first = main.graph.tensors[main.graph.inputs[0]]
    first.shapeSignature = [-1] * len(first.shape)


@feature
def odd_names(main):
    for graph in main.model.subgraphs[1:]:
        graph.name = None
        for number, tensor in enumerate(graph.tensors):
            tensor.name = b"gr\xf6\xdfe, %d" % (number % 2)


@feature
def debug_metadata(main):
    main.metadata("debug_metadata", bytes(range(64)))
    for number, graph in enumerate(main.model.subgraphs):
        graph.debugMetadataIndex = number
        for index, op in enumerate(graph.operators):
            op.debugMetadataIndex = index


@feature
def two_signatures(main):
    main.model.signatureDefs.append(alias := copy.deepcopy(main.model.signatureDefs[0]))
    alias.signatureKey = "alias"


@feature
def control_dependencies(main):
    first, count = len(main.graph.operators), len(main.model.subgraphs)
    for code in Code.NEG, Code.ABS:
        main.operator(code, [constant(main)], [main.output()])
    edges = [1, count, 1, 2 * first, 2 * first + 2] + [0] * (count - 1)
    main.metadata("model_control_dependencies", bytes(edges))


@feature
def composite(main):
    inner = Graph(main.model)
    inner.graph.name = "inner"
    inner.operator(Code.NEG, [inner.input()], [inner.output()])
    attributes = list(
        flexbuffers.Dumps({"count": -3, "flag": True, "mode": "fast", "sizes": [1, 2]})
    )
    options = schema.StableHLOCompositeOptionsT("my.op", inner.number, attributes)
    main.operator(Code.STABLEHLO_COMPOSITE, [constant(main)], [main.output()], options)


@feature
def stablehlo_regions(main):
    """The body ignores its second argument, and must keep it."""
    body = Graph(main.model)
    body.graph.name = "reducer"
    first, _ = body.input(()), body.input(())
    body.operator(Code.STABLEHLO_ADD, [first, first], [body.output(())])
    options = schema.StablehloReduceWindowOptionsT([2], [2], [1], [1], [0, 0], body.number)
    inputs = [constant(main), main.tensor((), content=floats(0))]
    main.operator(Code.STABLEHLO_REDUCE_WINDOW, inputs, [main.output((2,))], options)


@feature
def associated_files(main):
    main.metadata("TFLITE_METADATA", bytes(range(256)))
    with zipfile.ZipFile(file := io.BytesIO(main.dump()), "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
        archive.writestr("vocabulary/words.bin", bytes(range(256)), zipfile.ZIP_DEFLATED)
    return file.getvalue()


def put_behind(main, holders):
    """Move `(holder, field, offset field, size field)` each behind the flatbuffer."""
    tail = b""
    for holder, field, offset, size in holders:
        content = bytes(getattr(holder, field))
        vars(holder).update({field: None, offset: 8192 + len(tail), size: len(content)})
        tail += content + bytes(-len(content) % 64)
    head = main.dump()
    assert len(head) <= 8192
    return head.ljust(8192, b"\0") + tail


@feature
def weights_behind(main):
    main.operator(Code.NEG, [constant(main)], [main.output()])
    used = {tensor.buffer for graph in main.model.subgraphs for tensor in graph.tensors}
    buffers = [main.model.buffers[number] for number in sorted(used)]
    return put_behind(main, [(b, "data", "offset", "size") for b in buffers if b.data is not None])


NEED_MORE_THAN_LITERT = "custom_options", "external_buffers", "newer_operator"


@feature
def custom_options(main):
    for content in b"inside", b"behind":
        op = main.operator(Code.CUSTOM, [constant(main)], [main.output()], custom="Mine", version=2)
        op.customOptions, op.intermediates = list(content), [main.tensor()]
    fields = "customOptions", "largeCustomOptionsOffset", "largeCustomOptionsSize"
    return put_behind(main, [(op, *fields)])


@feature
def external_buffers(main):
    main.model.externalBufferGroups = [schema.ExternalBufferGroupT("weights.bin")]
    main.model.externalBuffers = [schema.ExternalBufferT(1 << 31, 0, 64, 16, "unpacked")]
    main.operator(Code.NEG, [main.tensor(externalBuffer=1 << 31)], [main.output()])


@feature
def newer_operator(main):
    main.operator(999, [constant(main)], [main.output()], schema.SoftmaxOptionsT(2.0))
