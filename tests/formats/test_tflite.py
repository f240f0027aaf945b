"""From model to model, judged by the schema's own classes and by LiteRT's interpreter."""

import random
import sys
import tracemalloc

import numpy as np
import pytest
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, DictionaryAttr, StringAttr

import xdsl_kernelgen as kg
from tests.formats.features import FEATURES, NEED_MORE_THAN_LITERT, with_feature
from tests.formats.models import (
    MODELS,
    SMALL,
    Code,
    Graph,
    describe,
    digests,
    floats,
    from_text,
    load,
    loop_sizes,
    models,
    read,
    reduced,
    schema,
    written,
)
from tests.generators.reduce_while import program
from tests.support import DATA, data_path, run
from xdsl_kernelgen.formats.mlir.writer import write_chunks
from xdsl_kernelgen.formats.tflite import pack, write_tflite
from xdsl_kernelgen.transforms.reduce_while import ReduceWhilePass

LOOPS = {
    "basic_lstm": ([3], [2]),
    "beam_search": ([8], [6]),
    "bilstm": ([6, 6, 5], [5, 5, 4]),
    "cond_in_loop": ([5], [3]),
    "custom_ops": ([5], [3]),
    "fused_lstm": ([5], [3]),
    "grows_from_empty": ([6], [5]),
    "keras_lstm": ([6], [5]),
    "keras_masked_lstm": ([8], [6]),
    "lstm": ([6], [5]),
    "lstm_flex": ([6], [5]),
    "nested": ([6, 5], [4, 3]),
    "returned_twice": ([7], [5]),
    "stateful": ([6], [4]),
    "two_signatures": ([5, 5], [3, 3]),
    "unchanged_tensor": ([6], [4]),
    "variables": ([6], [4]),
}
"""The values of each loop, before and after, in the models that have some to drop."""
WITH_EQUAL_VALUES = "bilstm", "keras_lstm", "keras_masked_lstm", "lstm", "lstm_flex"

NO_KERNELS = {"custom_ops", "lstm_flex", *NEED_MORE_THAN_LITERT}

FILES = {path.stem: path for path in (*models(DATA), *sorted(MODELS.glob("cases/*.tflite")))}
each_model = pytest.mark.parametrize("name", [*FILES, *(f"with {name}" for name in FEATURES)])


def content(name):
    return FILES[name].read_bytes() if name in FILES else with_feature(name.removeprefix("with "))


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(item in rest for item in part)


@each_model
@pytest.mark.slow
def test_without_a_pass_the_file_comes_back(name):
    data = content(name)
    assert written(read(data)) == data


@each_model
@pytest.mark.slow
def test_a_change_to_one_field_leaves_all_the_others(name):
    module = read(data := content(name))
    module.attributes["tfl.description"] = StringAttr("changed")
    assert describe(written(module)) == describe(data) | {"description": b"changed"}


@each_model
def test_the_pass_only_takes_away(name):
    before, after = describe(data := content(name)), describe(result := reduced(data))
    if name in FILES:
        assert (loop_sizes(data), loop_sizes(result)) == LOOPS.get(name, (loop_sizes(data),) * 2)
    else:
        assert loop_sizes(result) == [4]
    assert after | {"subgraphs": None} == before | {"subgraphs": None}
    for side in "inputs", "outputs":
        assert after["subgraphs"][0][side] == before["subgraphs"][0][side]
    assert len(after["subgraphs"]) == len(before["subgraphs"]) + 2 * (name == "two_signatures")
    for old, new in zip(before["subgraphs"], after["subgraphs"], strict=False):
        assert is_subsequence(new["tensors"], old["tensors"])
        assert (new["name"], new["debugMetadataIndex"]) == (old["name"], old["debugMetadataIndex"])
        for op in (*old["operators"], *new["operators"]):
            if op["opcodeIndex"]["builtinCode"] in (Code.WHILE, Code.IF):
                del op["inputs"], op["outputs"], op["builtinOptions"]
            elif name in WITH_EQUAL_VALUES:  # An input may give way to an equal one.
                op["inputs"] = [each and each["shape"] for each in op["inputs"] or ()]
        assert is_subsequence(new["operators"], old["operators"])


@each_model
@pytest.mark.slow
def test_litert_gives_the_same_bits(name):
    data = content(name)
    if name.removeprefix("with ") in NO_KERNELS:
        with pytest.raises((RuntimeError, ValueError)):
            digests(data)
    else:
        assert digests(reduced(data)) == digests(data)


def test_what_the_pass_frees_is_not_left_in_the_file():
    model = load(reduced(with_feature("idle_parts")))
    spare = []
    for graph in model.subgraphs:
        used = {*graph.inputs, *(n for op in graph.operators for n in (*op.inputs, *op.outputs))}
        spare += (t for n, t in enumerate(graph.tensors) if n not in used | {*graph.outputs})
    assert [bytes(model.buffers[tensor.buffer].data) for tensor in spare] == [floats(9, 9, 9, 9)]
    users = [*(t for graph in model.subgraphs for t in graph.tensors), *model.metadata]
    assert {0, *model.metadataBuffer, *(u.buffer for u in users)} == {*range(len(model.buffers))}
    codes = {op.opcodeIndex for graph in model.subgraphs for op in graph.operators}
    assert len(model.operatorCodes) == len(codes) + 1


def test_a_write_to_a_variable_tensor_is_never_dead():
    graphs = describe(reduced(with_feature("written_variable")))["subgraphs"]
    outputs = [t for graph in graphs for op in graph["operators"] for t in op["outputs"]]
    assert sum(tensor["isVariable"] for tensor in outputs) == 1


def test_the_flags_of_a_loops_inputs_follow_them():
    model = load(SMALL.read_bytes())
    loop = model.subgraphs[0].operators[-1]
    marked = model.subgraphs[0].tensors[loop.inputs[-1]].name
    loop.mutatingVariableInputs = [number == loop.inputs[-1] for number in loop.inputs]
    new = describe(reduced(Graph(model, 0).dump()))["subgraphs"][0]["operators"][-1]
    assert new["mutatingVariableInputs"] == [tensor["name"] == marked for tensor in new["inputs"]]
    assert any(new["mutatingVariableInputs"])


def test_control_dependencies_follow_their_operators():
    main = Graph(load(SMALL.read_bytes()), 0)
    number = main.graph.operators[-1].builtinOptions.bodySubgraphIndex
    body, old = Graph(main.model, number), len(main.model.subgraphs[number].operators)
    for name in "First", "Second":
        body.operator(Code.CUSTOM, [], [body.tensor()], custom=name)
    edges = [[1, 2 * old, 2 * old + 2] if n == number else [0] for n in range(3)]
    main.metadata("model_control_dependencies", bytes([1, 3, *(n for e in edges for n in e)]))
    after = describe(reduced(main.dump()))
    new = len(after["subgraphs"][number]["operators"]) - 2
    edges[number] = [1, 2 * new, 2 * new + 2]
    assert new < old
    _, stored = dict(after["metadata"])[b"model_control_dependencies"]
    assert stored == bytes([1, 3, *(n for e in edges for n in e)])


@pytest.mark.parametrize("name", ["with four_bits", "with weights_behind", "beam_search"])
def test_weights_are_aligned(name):
    model = load(data := reduced(content(name)))
    base = np.frombuffer(data, np.uint8).ctypes.data
    places = [b.offset if b.data is None else b.data.ctypes.data - base for b in model.buffers]
    assert {place % 16 for place in places} == {0}


def test_weights_that_do_not_fit_a_flatbuffer_go_behind_it(monkeypatch):
    monkeypatch.setattr(pack, "_WEIGHT_LIMIT", 100)
    result = reduced(data := FILES["beam_search"].read_bytes())
    found = describe(result)
    buffers = [tensor["buffer"] for graph in found["subgraphs"] for tensor in graph["tensors"]]
    assert {place for place, content in buffers if content} == {"behind"}
    assert found["metadata"] == describe(data)["metadata"]
    assert digests(result) == digests(data)


@pytest.mark.slow
def test_weights_are_copied_once():
    main, size = Graph(load(SMALL.read_bytes()), 0), 1 << 26
    weights = main.tensor((size // 4,), content=np.arange(size // 4, dtype="<f4").tobytes())
    main.operator(Code.NEG, [weights], [main.output((size // 4,))])
    data = main.dump()
    tracemalloc.start()
    ReduceWhilePass().run(module := read(data))
    assert tracemalloc.get_traced_memory()[1] < size // 10
    assert sum(map(len, write_chunks(module))) > 2 * size
    assert tracemalloc.get_traced_memory()[1] < size // 10
    assert sum(map(len, write_tflite(module))) > size
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size * 1.6


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_generated_models_give_the_same_bits(seed):
    data = from_text(program(random.Random(seed), exportable=True))
    FEATURES["ranges"](calibrated := Graph(load(data), 0))
    assert loop_sizes(reduced(calibrated.dump())) == loop_sizes(reduced(data))
    assert digests(reduced(calibrated.dump())) == digests(data)
    assert digests(reduced(data)) == digests(data)


@pytest.mark.slow
def test_a_function_that_the_pass_copies_keeps_its_tensors():
    for seed in range(200):
        module = read(data := from_text(program(random.Random(seed), exportable=True)))
        if ReduceWhilePass().run(module).summary["functions_cloned"]:
            break
    before, after = describe(data), describe(result := written(module))
    old = [tensor for graph in before["subgraphs"] for tensor in graph["tensors"]]
    assert {g["name"] for g in after["subgraphs"]} - {g["name"] for g in before["subgraphs"]}
    assert all(tensor in old for graph in after["subgraphs"] for tensor in graph["tensors"])
    assert digests(result) == digests(data)


def test_what_a_users_pass_edits_is_written():
    main = Graph()
    inputs = [main.input(name="x"), main.tensor(content=floats(1, 2, 3, 4), name="bias")]
    main.operator(Code.ADD, inputs, [main.output()], schema.AddOptionsT(), debugMetadataIndex=7)
    function = (module := read(main.dump())).ops.first
    bias, add, _ = function.body.ops
    bias.properties["value"] = DenseIntOrFPElementsAttr.from_list(
        bias.result_types[0], [5, 6, 7, 8]
    )
    add.properties["fused_activation_function"] = StringAttr("RELU")
    function.attributes["tf.entry_function"] = DictionaryAttr({"inputs": StringAttr("renamed")})
    (graph,) = describe(written(module))["subgraphs"]
    (op,) = graph["operators"]
    assert [tensor["name"] for tensor in op["inputs"]] == [b"renamed", b"bias"]
    assert op["inputs"][1]["buffer"] == ("inside", floats(5, 6, 7, 8))
    assert op["builtinOptions"]["fusedActivationFunction"] == schema.ActivationFunctionType.RELU
    assert (op["debugMetadataIndex"], len(graph["tensors"])) == (7, 3)


class NewerOptions:
    """`AddOptions` with a field that the schema does not have."""

    def Pack(self, builder):
        builder.StartObject(9)
        builder.PrependInt32Slot(8, 5, 0)
        return builder.EndObject()


def newer(kind):
    def alter(main):
        x = main.tensor(content=floats(1, 2, 3, 4))
        op = main.operator(Code.ADD, [x, x], [main.output()])
        op.builtinOptions, op.builtinOptionsType = NewerOptions(), kind

    return alter


@pytest.mark.parametrize(
    ("alter", "cause"),
    [
        (newer(schema.BuiltinOptions.AddOptions), "a field of its table AddOptions is newer"),
        (newer(250), "the kind 250 of its BuiltinOptions is newer"),
        (lambda main: main.metadata("COMPRESSION_METADATA", bytes(16)), "tensors by number"),
        (lambda main: main.operator(Code.CUSTOM, [], [], custom="ethos-u"), "one plan"),
        (lambda main: main.operator(Code.CUSTOM, [], [], custom="DISPATCH_OP"), "its place"),
    ],
)
def test_what_cannot_follow_a_change_is_kept_or_refused(alter, cause):
    alter(main := Graph(load(SMALL.read_bytes()), 0))
    data = main.dump()
    assert written(read(data)) == data
    with pytest.raises(kg.KernelgenError, match=f"cannot write a .tflite file: .*{cause}"):
        reduced(data)


def test_remarks_point_into_the_printed_model():
    module = kg.read(FILES["beam_search"])
    as_text = kg.parse(kg.to_text(module), str(FILES["beam_search"]))
    assert ReduceWhilePass().run(module).as_text() == ReduceWhilePass().run(as_text).as_text()


@pytest.mark.slow
def test_xdsl_opt_prints_a_model_as_mlir():
    done = run("xdsl-opt", data_path("corpus/tfl/nested.tflite"), "-p", "tfl-reduce-while")
    expected = run("kernelgen-opt", data_path("corpus/tfl/nested.mlir"), "--tfl-reduce-while")
    assert (done.stdout.strip(), done.stderr) == (expected.stdout.strip(), "")


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "ai_edge_litert", None)
    with pytest.raises(kg.KernelgenError, match=r"pip install '\.\[litert\]'"):
        kg.read(SMALL)
