"""The child process in which TensorFlow's translators run.

They log to the terminal and abort on bad input, so they never run in the user's process. This
file is started by path and imports nothing of the package. It reads a pickled function name and
arguments from standard input, and writes the pickled result, or a string that says what is wrong.
"""

from __future__ import annotations

import os
import pickle
import runpy
import sys
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

Facts = dict[str, Any]
"""What MLIR does not hold about a tensor: its name, default shape, range and variable flag."""

Rows = list[list[Facts | None]]
"""A subgraph's tensors: its inputs, its outputs, then each operator's inputs and outputs."""

Signature = tuple[bytes, list[bytes], list[bytes]]
"""A signature's key, and its sorted input and output names."""

_FLATBUFFER_LIMIT = 2**31 - 2**24
_BUFFER_ALIGNMENT = 16


class Refusal(Exception):
    """The model cannot be translated, for a reason that the user can read."""


def _tensorflow() -> tuple[Any, Any]:
    """The translators and the flatbuffer schema, without the rest of TensorFlow's Python."""
    spec = find_spec("tensorflow")
    assert spec is not None
    # An empty package in place of `tensorflow/__init__.py`, which takes many seconds.
    sys.modules.setdefault("tensorflow", module_from_spec(spec))
    from tensorflow.python import pywrap_tensorflow  # noqa: F401  # Loads the libraries.

    # isort: split
    from tensorflow.compiler.mlir.lite.python import _pywrap_converter_api as translators
    from tensorflow.lite.python import schema_py_generated as schema

    if not hasattr(translators, "MlirToFlatBuffer"):
        raise ImportError("the installed TensorFlow is older than 2.22")
    return translators, schema


def _list(vector: Any) -> list[Any]:
    if vector is None:
        return []
    return vector if isinstance(vector, list) else list(vector.tolist())


def _tensor_rows(subgraph: Any) -> list[list[int]]:
    rows = [subgraph.inputs, subgraph.outputs]
    for operator in _list(subgraph.operators):
        rows += operator.inputs, operator.outputs
    return [_list(row) for row in rows]


def _signatures(model: Any) -> list[Signature]:
    return sorted(
        (
            signature.signatureKey or b"",
            sorted(entry.name or b"" for entry in _list(signature.inputs)),
            sorted(entry.name or b"" for entry in _list(signature.outputs)),
        )
        for signature in _list(model.signatureDefs)
    )


def _check_indices(model: Any, size: int) -> None:
    """The importer follows these indices without looking, and may read past the file's end."""

    def check(what: str, indices: list[int], table: Any, least: int = 0) -> None:
        if not all(least <= index < len(_list(table)) for index in indices):
            raise Refusal(f"it refers to {what} that it does not have")

    check(
        "a subgraph", [0, *(s.subgraphIndex for s in _list(model.signatureDefs))], model.subgraphs
    )
    check("a buffer", [entry.buffer for entry in _list(model.metadata)], model.buffers)
    spans = [(buffer.offset, buffer.size) for buffer in _list(model.buffers)]
    for subgraph in model.subgraphs:
        check("a buffer", [tensor.buffer for tensor in _list(subgraph.tensors)], model.buffers)
        for row in _tensor_rows(subgraph):
            check("a tensor", row, subgraph.tensors, least=-1)
        for operator in _list(subgraph.operators):
            check("an operator code", [operator.opcodeIndex], model.operatorCodes)
            check("a tensor", _list(operator.intermediates), subgraph.tensors)
            spans.append((operator.largeCustomOptionsOffset, operator.largeCustomOptionsSize))
    if any(offset > 1 and offset + length > size for offset, length in spans):
        raise Refusal("it is cut short: its weights lie beyond its end")


def _name_subgraphs(model: Any) -> bool:
    """Give each subgraph a name of its own, by which the importer finds it. True if any changed."""
    first_is_main = len({s.subgraphIndex for s in _list(model.signatureDefs)}) <= 1
    taken = {b"main"} if first_is_main else set()
    changed = False
    for index, subgraph in list(enumerate(model.subgraphs))[first_is_main:]:
        while not subgraph.name or subgraph.name in taken:
            subgraph.name = b"%s_%d" % (subgraph.name or b"subgraph", index)
            changed = True
        taken.add(subgraph.name)
    return changed


def _facts(tensor: Any) -> Facts:
    found = tensor.quantization
    return {
        "name": tensor.name,
        "variable": tensor.isVariable,
        "shape": (_list(tensor.shapeSignature), _list(tensor.shape)),
        "range": found
        and (_list(found.scale), _list(found.min), _list(found.max), found.quantizedDimension),
    }


def _restore(tensor: Any, facts: Facts, schema: Any) -> None:
    tensor.name = facts.get("name") or tensor.name
    if facts.get("variable"):
        tensor.isVariable, tensor.buffer = True, 0
    signature, shape = facts.get("shape", ([], []))
    if signature and signature == _list(tensor.shapeSignature):
        tensor.shape = shape
    if facts["range"]:
        scale, least, most, axis = facts["range"]
        found = tensor.quantization or schema.QuantizationParametersT()
        if least and scale == _list(found.scale):
            found.min, found.max, found.quantizedDimension = least, most, axis
            tensor.quantization = found


def _drop_unused(model: Any) -> None:
    """Drop the constants that nothing reads, and the buffers that nothing refers to."""
    for index, subgraph in enumerate(model.subgraphs):
        operators = _list(subgraph.operators)
        used = {tensor for row in _tensor_rows(subgraph) for tensor in row}
        used.update(tensor for op in operators for tensor in _list(op.intermediates))
        kept = sorted(used - {-1})
        number = {old: new for new, old in enumerate(kept)} | {-1: -1}
        subgraph.tensors = [subgraph.tensors[old] for old in kept]
        for holder in subgraph, *operators:
            for field in "inputs", "outputs", "intermediates":
                if (row := getattr(holder, field, None)) is not None:
                    setattr(holder, field, [number[old] for old in _list(row)])
        for signature in _list(model.signatureDefs):
            if signature.subgraphIndex == index:
                for entry in *_list(signature.inputs), *_list(signature.outputs):
                    entry.tensorIndex = number[entry.tensorIndex]
    users = [*(tensor for graph in model.subgraphs for tensor in graph.tensors), *model.metadata]
    kept = sorted({0, *(user.buffer for user in users)})
    number = {old: new for new, old in enumerate(kept)}
    model.buffers = [model.buffers[old] for old in kept]
    for user in users:
        user.buffer = number[user.buffer]


def _pack(model: Any, data: bytes, schema: Any) -> bytes:
    """Serialize `model`, with the weights that lie behind the flatbuffer in `data` inside it."""
    import flatbuffers
    import numpy

    class AlignedBuffer:
        """The generated Python code ignores the schema's `force_align`, which kernels rely on."""

        def __init__(self, content: Any) -> None:
            self.content = content

        def Pack(self, builder: Any) -> Any:
            if self.content is not None:
                builder.Prep(_BUFFER_ALIGNMENT, len(self.content))
            return schema.BufferT(data=self.content).Pack(builder)

    def outside(offset: int, size: int) -> Any:
        return numpy.frombuffer(data, numpy.uint8, size, offset)

    model.buffers = [
        AlignedBuffer(outside(buffer.offset, buffer.size) if buffer.offset > 1 else buffer.data)
        for buffer in model.buffers
    ]
    for subgraph in model.subgraphs:
        for op in _list(subgraph.operators):
            if op.largeCustomOptionsOffset > 1:
                op.customOptions = outside(op.largeCustomOptionsOffset, op.largeCustomOptionsSize)
                op.largeCustomOptionsOffset = op.largeCustomOptionsSize = 0
    model.metadata = [entry for entry in _list(model.metadata) if entry.name != b"buffer_location"]
    builder = flatbuffers.Builder(len(data) + len(data) // 128)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def to_mlir(data: bytes, generic: bool) -> tuple[str, list[Rows], list[Signature]]:
    """A model's MLIR text, the tensors of each function in it, and the model's signatures."""
    translators, schema = _tensorflow()
    try:
        model = schema.ModelT.InitFromPackedBuf(data)
    except Exception as error:
        raise Refusal("it is damaged or cut short") from error
    _check_indices(model, len(data))
    tensors: list[Rows] = []
    for subgraph in model.subgraphs:
        facts = [*map(_facts, _list(subgraph.tensors)), None]  # Index -1 is an absent operand.
        tensors.append([[facts[index] for index in row] for row in _tensor_rows(subgraph)])
    if _name_subgraphs(model):
        data = _pack(model, data, schema)
    options = ["-mlir-print-op-generic"] if generic else []
    text = translators.FlatBufferToMlir(data, False, False, options)
    if not text:
        raise Refusal("TensorFlow's importer gave no text, and no reason")
    return text, tensors, _signatures(model)


def _export(text: bytes, tensors: dict[bytes, Rows]) -> tuple[Any, bytes]:
    """The model that `text` describes, and the bytes in which its weights lie."""
    translators, schema = _tensorflow()
    data = translators.MlirToFlatBuffer(text, emit_select_tf_ops=True, emit_custom_ops=True)
    if not data:
        raise Refusal("TensorFlow's exporter gave zero bytes")
    model = schema.ModelT.InitFromPackedBuf(data)
    for subgraph in model.subgraphs if len(data) <= _FLATBUFFER_LIMIT else ():
        rows, known = _tensor_rows(subgraph), tensors.get(subgraph.name, [])
        if len(rows) == len(known):
            for row, known_row in zip(rows, known, strict=True):
                for index, facts in zip(row, known_row, strict=False):
                    if facts and index >= 0:
                        _restore(subgraph.tensors[index], facts, schema)
    return model, data


def to_flatbuffer(text: bytes, tensors: dict[bytes, Rows]) -> tuple[bytes, list[Signature]]:
    """The model that `text` describes, given the tensors of its functions, and its signatures."""
    model, data = _export(text, tensors)
    if len(data) <= _FLATBUFFER_LIMIT:
        _drop_unused(model)
        data = _pack(model, data, _tensorflow()[1])
    return data, _signatures(model)


def first_change(text: bytes, tensors: dict[bytes, Rows], original: bytes) -> tuple[str]:
    """Where kernels could tell the model that `text` describes from `original`, if anywhere."""
    changes = runpy.run_path(str(Path(__file__).with_name("compare.py")))["changes"]
    schema = _tensorflow()[1]
    old = schema.ModelT.InitFromPackedBuf(original)
    change = next(changes(schema, (old, original), _export(text, tensors), [*tensors]), "")
    return (change,)


def main() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)
        sys.path[:], function, arguments = pickle.load(sys.stdin.buffer)
        try:
            result = globals()[function](*arguments)
        except ImportError as error:
            result = ImportError(str(error))
        except Exception as error:
            result = str(error)
        pickle.dump(result, answer)
    os._exit(0)  # Skips the teardown of TensorFlow's libraries.


if __name__ == "__main__":
    main()
