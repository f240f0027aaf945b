"""A damaged model gets a short error."""

import io
import random
import zipfile

import flatbuffers
import pytest

import xdsl_kernelgen as kg
from scripts.fuzz_models import damaged, exercise, seeds
from tests.formats.models import SMALL, Code, Graph, load, read, schema
from tests.support import run


def altered(change):
    main = Graph(load(SMALL.read_bytes()), 0)
    change(main)
    return main.dump()


def overlapping():
    """A file of 40 kB in which 5,000 subgraphs each list 5,000 tensors."""
    builder = flatbuffers.Builder()

    def repeated(table):
        builder.StartVector(4, 5000, 4)
        for _ in range(5000):
            builder.PrependUOffsetTRelative(table)
        return builder.EndVector()

    tensors = repeated(schema.TensorT().Pack(builder))
    schema.SubGraphStart(builder)
    schema.SubGraphAddTensors(builder, tensors)
    graphs = repeated(schema.SubGraphEnd(builder))
    schema.ModelStart(builder)
    schema.ModelAddSubgraphs(builder, graphs)
    builder.Finish(schema.ModelEnd(builder), b"TFL3")
    return bytes(builder.Output())


def with_swollen_archive():
    with zipfile.ZipFile(file := io.BytesIO(SMALL.read_bytes()), "a") as archive:
        archive.writestr("labels.txt", "cat")
        archive.getinfo("labels.txt").file_size = 1 << 30
    return file.getvalue()


def set_loop_body(main):
    main.graph.operators[-1].builtinOptions.bodySubgraphIndex = 99


CASES = {
    "it is empty": lambda: b"",
    "it is not a TensorFlow Lite model": lambda: bytes(64),
    "it is damaged or cut short$": lambda: SMALL.read_bytes()[:900],
    "it is damaged or cut short, or has more than": overlapping,
    "it has no subgraph": lambda: altered(lambda main: main.model.subgraphs.clear()),
    "it refers to a tensor": lambda: altered(lambda main: main.operator(Code.NEG, [10**6], [])),
    "it refers to a buffer": lambda: altered(lambda main: main.tensor(buffer=10**6)),
    "it refers to a subgraph": lambda: altered(set_loop_body),
    "it refers to an external buffer": lambda: altered(lambda main: main.output(externalBuffer=5)),
    "it is cut short: its weights lie beyond": lambda: altered(
        lambda main: main.model.buffers.append(schema.BufferT(offset=10**6, size=4))
    ),
    "it has a tensor of more than 256": lambda: altered(lambda main: main.input([1] * 300)),
    "a 'tfl.while' in it does not say": lambda: altered(lambda m: m.operator(Code.WHILE, [], [])),
    "its associated files unpack to more": with_swollen_archive,
}


@pytest.mark.parametrize("message", CASES)
def test_the_error_names_the_cause(message):
    with pytest.raises(
        kg.KernelgenError, match=f"^m.tflite: error: cannot read this model: {message}"
    ):
        read(CASES[message]())


def test_the_command_prints_one_line_and_writes_nothing(tmp_path):
    (tmp_path / "cut.tflite").write_bytes(SMALL.read_bytes()[:900])
    done = run("kernelgen-opt", tmp_path / "cut.tflite", "-o", tmp_path / "out.tflite", status=1)
    assert done.stderr.count("\n") == 1
    assert not (tmp_path / "out.tflite").exists()


@pytest.mark.slow
def test_random_damage_is_read_or_refused():
    generator, models = random.Random(0), seeds()
    outcomes = {exercise(damaged(generator.choice(models), generator)) for _ in range(400)}
    assert outcomes == {"written", "refused"}
