"""Looks into and alters flatbuffers by their schema. Runs in the environment that has LiteRT.

Reads a JSON list of `[function, argument...]`, and prints the list of their results.
"""

import copy
import hashlib
import io
import json
import sys
import zipfile
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from flatbuffers import flexbuffers

COMPOSITE_ATTRIBUTES = {"count": -3, "flag": True, "mode": "fast", "scale": float(np.float32(1e-6))}


def plain(item):
    if isinstance(item, np.ndarray):
        return item.tolist()
    if isinstance(item, bytes):
        return item.decode("latin1")
    if isinstance(item, list):
        return [*map(plain, item)]
    if hasattr(item, "__dict__"):
        return {key: plain(value) for key, value in vars(item).items()}
    return item


def describe(path):
    """All that a model holds, with what its indices refer to in their place."""
    data = Path(path).read_bytes()
    model = schema.ModelT.InitFromPackedBuf(data)
    base = np.frombuffer(data, np.uint8).ctypes.data
    stored = [b.data for b in model.buffers if b.data is not None and len(b.data)]

    def content(index):
        found = model.buffers[index].data
        return hashlib.sha256(b"" if found is None else found.tobytes()).hexdigest()

    def tensor(graph, index):
        if index < 0:
            return None
        found = graph.tensors[index]
        quantization = plain(found.quantization or schema.QuantizationParametersT())
        return plain(found) | {"buffer": content(found.buffer), "quantization": quantization}

    def operator(graph, op):
        options = plain(op.builtinOptions) or {}
        for key in [key for key in options if key.endswith("SubgraphIndex")]:
            options[key] = plain(model.subgraphs[options[key]].name)
        if isinstance(composite := op.builtinOptions2, schema.StableHLOCompositeOptionsT):
            options = {
                "name": plain(composite.name),
                "attributes": flexbuffers.Loads(composite.compositeAttributes.tobytes()),
                "decomposition": plain(model.subgraphs[composite.decompositionSubgraphIndex].name),
            }
        return {
            "code": plain(model.operatorCodes[op.opcodeIndex]),
            "options": [options, plain(op.customOptions)],
            "inputs": [tensor(graph, index) for index in op.inputs],
            "outputs": [tensor(graph, index) for index in op.outputs],
        }

    def signature(found):
        graph = model.subgraphs[found.subgraphIndex]
        ports = found.inputs, found.outputs
        return [{plain(p.name): tensor(graph, p.tensorIndex) for p in side} for side in ports]

    archive = zipfile.ZipFile(io.BytesIO(data)) if zipfile.is_zipfile(path) else None
    return {
        "description": plain(model.description),
        "metadata": {plain(entry.name): content(entry.buffer) for entry in model.metadata or ()},
        "signatures": {plain(s.signatureKey): signature(s) for s in model.signatureDefs or ()},
        "files": archive and {name: plain(archive.read(name)) for name in archive.namelist()},
        "subgraphs": [
            {
                "name": plain(graph.name),
                "inputs": [tensor(graph, index) for index in graph.inputs],
                "outputs": [tensor(graph, index) for index in graph.outputs],
                "operators": [operator(graph, op) for op in graph.operators],
            }
            for graph in model.subgraphs
        ],
        "layout": {
            "outside": sum(buffer.offset > 1 for buffer in model.buffers),
            "misaligned": sum((array.ctypes.data - base) % 16 != 0 for array in stored),
            "tensors": sum(len(graph.tensors) for graph in model.subgraphs),
        },
    }


def call(path, values):
    """The outputs of one call of the main subgraph, by LiteRT's own kernels."""
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_path=path, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    for detail, value in zip(interpreter.get_input_details(), values, strict=True):
        interpreter.set_tensor(detail["index"], np.array(value, detail["dtype"]))
    interpreter.invoke()
    return [plain(interpreter.get_tensor(d["index"])) for d in interpreter.get_output_details()]


def add_metadata(model, name, content):
    model.buffers.append(schema.BufferT(np.frombuffer(content, np.uint8)))
    model.metadata.append(schema.MetadataT(name, len(model.buffers) - 1))


def wrap_in_composite(model):
    """Move the last operator of the last subgraph into a subgraph of its own."""
    graph = model.subgraphs[-1]
    op = graph.operators.pop()
    tensors = [copy.copy(graph.tensors[index]) for index in (*op.inputs, *op.outputs)]
    for tensor in tensors:
        tensor.buffer = 0
    code = schema.BuiltinOperator.STABLEHLO_COMPOSITE
    model.operatorCodes.append(schema.OperatorCodeT(127, builtinCode=code))
    graph.operators.append(
        schema.OperatorT(
            len(model.operatorCodes) - 1,
            op.inputs,
            op.outputs,
            builtinOptions2Type=schema.BuiltinOptions2.StableHLOCompositeOptions,
            builtinOptions2=schema.StableHLOCompositeOptionsT(
                "my.op",
                len(model.subgraphs),
                np.frombuffer(flexbuffers.Dumps(COMPOSITE_ATTRIBUTES), np.uint8),
            ),
        )
    )
    op.inputs, op.outputs = [0, 1], [2]
    model.subgraphs.append(schema.SubGraphT(tensors, op.inputs, op.outputs, [op], "inside"))


def alter(path, new_path, how):
    model = schema.ModelT.InitFromPackedBuf(Path(path).read_bytes())
    main, first = model.subgraphs[0], model.subgraphs[0].tensors[model.subgraphs[0].inputs[0]]
    if has_files := how in ("labelled", "decorated"):
        add_metadata(model, "TFLITE_METADATA", bytes(range(256)))
    if how == "decorated":
        first.shape, first.shapeSignature = [8], [-1]
        for number, graph in enumerate(model.subgraphs[1:]):
            for index, tensor in enumerate(graph.tensors):
                tensor.name = f"größe, {number}; {index % 2}"
    elif how == "unnamed":
        for graph in model.subgraphs:
            graph.name = None
    elif how == "composite":
        wrap_in_composite(model)
    elif how == "ranged":
        for tensor in main.tensors:
            if tensor is first or (tensor.quantization and tensor.quantization.scale is not None):
                tensor.quantization.min, tensor.quantization.max = [-2.0], [3.0]
    elif how == "calibrated":
        for tensor in (tensor for graph in model.subgraphs for tensor in graph.tensors):
            tensor.quantization = schema.QuantizationParametersT(min=[-2.0], max=[3.0])
    elif how == "ordered":
        # Version 1; for each of three subgraphs, its edges. In the last, operator 0 precedes 1.
        add_metadata(model, "model_control_dependencies", bytes([1, 3, 0, 0, 1, 0, 2]))
    elif how == "planned":
        add_metadata(model, "OfflineMemoryAllocation", bytes(16))
    elif how == "alias":
        model.signatureDefs.append(schema.SignatureDefT(**vars(model.signatureDefs[0])))
        model.signatureDefs[1].signatureKey = "alias"
    elif how == "bad_tensor":
        main.operators[0].outputs = [10**6]
    elif how == "bad_offset":
        model.buffers[2] = schema.BufferT(offset=10**6, size=4)
    elif how == "bad_loop":
        next(
            op.builtinOptions
            for op in main.operators
            if hasattr(op.builtinOptions, "bodySubgraphIndex")
        ).bodySubgraphIndex = 99
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    Path(new_path).write_bytes(builder.Output())
    if has_files:
        with zipfile.ZipFile(new_path, "a") as archive:
            archive.writestr("labels.txt", "cat\ndog\n")
            archive.writestr("vocabulary/words.bin", bytes(range(256)), zipfile.ZIP_DEFLATED)


def reprint(text):
    from litert_converter.mlir import ir
    from litert_converter.mlir._mlir_libs import converter_api_ext

    context = ir.Context()
    converter_api_ext.prepare_mlir_context(context)
    with context:
        return ir.Module.parse(text).operation.get_asm(enable_debug_info="loc(" in text)


if __name__ == "__main__":
    print(json.dumps([globals()[name](*arguments) for name, *arguments in json.load(sys.stdin)]))
