"""Builds, describes and runs `.tflite` models with LiteRT's own classes, and none of ours."""

import io
import zipfile

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

import xdsl_kernelgen as kg
from benchmarks.tflite_runner import outputs
from tests.support import ROOT
from xdsl_kernelgen.formats.tflite import read_tflite, write_tflite
from xdsl_kernelgen.transforms.reduce_while import ReduceWhilePass

MODELS = ROOT / "tests" / "models"
SMALL = MODELS / "unchanged_tensor.tflite"
"""A loop of six values, of which two are dead."""

Code, Kind = schema.BuiltinOperator, schema.TensorType


def models(shared):
    """Those that a converter made."""
    corpus = sorted((shared / "corpus" / "tfl").glob("*.tflite")) if shared else []
    return [*corpus, *sorted(MODELS.glob("*.tflite"))]


def load(data):
    return schema.ModelT.InitFromPackedBuf(data)


def dump(model):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def read(data):
    return read_tflite(data, "m.tflite")


def written(module):
    return b"".join(write_tflite(module))


def from_text(text):
    return written(kg.parse(text, allow_unregistered=True))


def through_text(data):
    return from_text(kg.to_text(read(data)))


def reduced(data):
    module = read(data)
    ReduceWhilePass().run(module)
    return written(module)


def digests(data):
    """Of the outputs of several calls of each signature."""
    return outputs(model_content=data)


class Graph:
    """Adds to a subgraph of `model`, which by default is new and has only that one."""

    def __init__(self, model=None, number=None):
        self.model = model or schema.ModelT(3, [], [], buffers=[schema.BufferT()], metadata=[])
        if number is None:
            self.model.subgraphs.append(schema.SubGraphT([], [], [], []))
        self.number = len(self.model.subgraphs) - 1 if number is None else number
        self.graph = self.model.subgraphs[self.number]

    def buffer(self, content):
        self.model.buffers.append(schema.BufferT(np.frombuffer(content, np.uint8)))
        return len(self.model.buffers) - 1

    def tensor(self, shape=(4,), type=Kind.FLOAT32, content=None, **fields):
        number = len(self.graph.tensors)
        if content is not None:
            fields["buffer"] = self.buffer(bytes(content))
        fields = {"name": f"t{number}", "hasRank": True, **fields}
        self.graph.tensors.append(schema.TensorT(list(shape), type, **fields))
        return number

    def input(self, *arguments, **fields):
        self.graph.inputs = [*self.graph.inputs, number := self.tensor(*arguments, **fields)]
        return number

    def output(self, *arguments, **fields):
        self.graph.outputs = [*self.graph.outputs, number := self.tensor(*arguments, **fields)]
        for signature in self.model.signatureDefs or ():
            if signature.subgraphIndex == self.number:
                signature.outputs.append(schema.TensorMapT(f"extra{number}", number))
        return number

    def operator(self, code, inputs, outputs, options=None, version=1, custom=None, **fields):
        self.model.operatorCodes.append(schema.OperatorCodeT(min(code, 127), custom, version, code))
        name = type(options).__name__[:-1]
        for union in "BuiltinOptions", "BuiltinOptions2":
            if hasattr(getattr(schema, union), name):
                fields[f"b{union[1:]}"] = options
                fields[f"b{union[1:]}Type"] = getattr(getattr(schema, union), name)
        operator = schema.OperatorT(len(self.model.operatorCodes) - 1, inputs, outputs, **fields)
        self.graph.operators.append(operator)
        return operator

    def metadata(self, name, content):
        self.model.metadata.append(schema.MetadataT(name, self.buffer(content)))

    def dump(self):
        return dump(self.model)


def floats(*values):
    return np.array(values, "<f4").tobytes()


def plain(item):
    """An absent vector or string is as good as an empty one."""
    if isinstance(item, np.ndarray | list):
        return [*map(plain, item.tolist() if isinstance(item, np.ndarray) else item)] or None
    if hasattr(item, "__dict__"):
        return {key: plain(value) for key, value in vars(item).items()}
    return None if item == b"" else item


def describe(data):
    """All that a model holds, with what its numbers refer to in their place."""
    model = load(data)

    def stored(inside, offset, size):
        if offset > 1:
            return "behind", data[offset : offset + size]
        return "inside", b"" if inside is None else inside.tobytes()

    def content(number):
        return stored(*vars(model.buffers[number]).values())

    def tensor(graph, number):
        if number < 0:
            return None
        found = plain(graph.tensors[number]) | {"buffer": content(graph.tensors[number].buffer)}
        details = (found["quantization"] or {}).get("details") or {}
        for field in details.keys() & {"scales", "zeroPoints"}:
            details[field] = tensor(graph, details[field])
        return found

    def tensors(graph, numbers):
        return [tensor(graph, number) for number in plain(numbers) or ()]

    def operator(graph, op):
        found = plain(op) | {"opcodeIndex": plain(model.operatorCodes[op.opcodeIndex])}
        place = found.pop("largeCustomOptionsOffset"), found.pop("largeCustomOptionsSize")
        found["customOptions"] = stored(op.customOptions, *place)
        for field in "inputs", "outputs", "intermediates":
            found[field] = tensors(graph, getattr(op, field))
        options = found["builtinOptions"] or found["builtinOptions2"] or {}
        for field in [field for field in options if field.endswith("SubgraphIndex")]:
            options[field] = model.subgraphs[options[field]].name
        return found

    def subgraph(graph):
        return plain(graph) | {
            "tensors": tensors(graph, [*range(len(graph.tensors))]),
            "inputs": tensors(graph, graph.inputs),
            "outputs": tensors(graph, graph.outputs),
            "operators": [operator(graph, op) for op in graph.operators or ()],
        }

    def signature(found):
        graph = model.subgraphs[found.subgraphIndex]
        sides = found.inputs or (), found.outputs or ()
        ports = [[(p.name, tensor(graph, p.tensorIndex)) for p in side] for side in sides]
        return found.signatureKey, graph.name, ports

    archive = zipfile.ZipFile(file) if zipfile.is_zipfile(file := io.BytesIO(data)) else None
    return {
        "version": model.version,
        "description": model.description,
        "metadata": [(entry.name, content(entry.buffer)) for entry in model.metadata or ()],
        "metadata_buffers": [*map(content, plain(model.metadataBuffer) or ())],
        "signatures": [*map(signature, model.signatureDefs or ())],
        "external": (plain(model.externalBufferGroups), plain(model.externalBuffers)),
        "files": archive and {name: archive.read(name) for name in archive.namelist()},
        "subgraphs": [*map(subgraph, model.subgraphs)],
    }


def loop_sizes(data):
    model = load(data)
    operators = (op for graph in model.subgraphs for op in graph.operators or ())
    return [
        len(op.inputs) for op in operators if isinstance(op.builtinOptions, schema.WhileOptionsT)
    ]
