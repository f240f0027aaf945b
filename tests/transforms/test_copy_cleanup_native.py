"""`copy-cleanup` under mlir-runner. `make fuzz-native` runs thousands of programs."""

import re
import signal

import pytest

import xdsl_kernelgen as kg
from benchmarks.network_runner import measure
from tests.generators import networks
from tests.generators.tensor_programs import PIPELINES
from tests.support import ROOT, data_files, llvm, run, run_natively
from tests.transforms import native_buffers
from tests.transforms.native_batches import BATCH
from tests.transforms.test_copy_cleanup import NEEDED, REMOVED, cleaned

pytestmark = pytest.mark.native


@pytest.mark.parametrize("path", data_files("cases/copy_cleanup/*.mlir", exclude=[".wrong"]))
def test_a_case_keeps_its_value(path):
    right = re.search(r"RIGHT: (\d+)", path.read_text())[1]
    assert run_natively(cleaned(path.read_text())[0]).stdout.strip() == right


@pytest.mark.parametrize(
    ("name", "status", "output"),
    [
        ("affine", 0, "1 2 1 2"),
        ("alignment_lowered", 0, f"( {'1, ' * 15}1 )"),
        ("atomic", 0, "1"),
        ("expand", 0, "4"),
        ("guard", -signal.SIGABRT, ""),
        ("guard_in_caller", 7, ""),
        ("index_from_tensor", 0, "7"),
        ("past_the_view", 0, "3"),
        ("rankreduce", 0, "5"),
        ("tensor", 0, "1 2"),
        ("tensor_argument", 0, "1"),
        ("vecalign", 0, f"( {'0, ' * 7}0 )"),
        ("vector_rows", 0, "( 1, 2, 5, 6 )"),
    ],
)
def test_a_hazard_behaves_as_its_input_does(name, status, output):
    text = (ROOT / f"tests/transforms/hazards/{name}.mlir").read_text()
    for version in text, cleaned(text)[0]:
        assert run_natively(version, "void", status=status).stdout.split() == output.split()


def with_main(text):
    """`text` with a `@main` that calls `@f` on distinct data and prints every buffer."""
    function = next(
        op for op in kg.parse(text).ops if op.name == "func.func" and op.sym_name.data == "f"
    )
    inputs, outputs = (
        [str(t) for t in side]
        for side in (function.function_type.inputs, function.function_type.outputs)
    )
    data_globals, lines = [], []
    for i, value_type in enumerate(inputs):
        if value_type == "i1":
            lines.append(f"%a{i} = arith.constant {{flag}}")
            continue
        shape = [
            8 if size == "?" else int(size)
            for size in re.match(r"memref<([\d?x]*)f32", value_type)[1].split("x")[:-1]
        ]
        values = [
            (7 * n + 3 * i) % 11 - 4.5
            for n in range(shape[0] * shape[-1] if shape[1:] else shape[0])
        ]
        data = (
            [values[n : n + shape[1]] for n in range(0, len(values), shape[1])]
            if shape[1:]
            else values
        )
        static = f"memref<{''.join(f'{size}x' for size in shape)}f32>"
        data_globals.append(f'memref.global "private" @data{i} : {static} = dense<{data}>')
        lines += [
            f"%g{i} = memref.get_global @data{i} : {static}",
            f"%a{i} = memref.cast %g{i} : {static} to {value_type}",
        ]
    call = f"call @f({', '.join(f'%a{i}' for i in range(len(inputs)))}) : ({', '.join(inputs)}) -> ({', '.join(outputs)})"
    lines.append(f"%r:{len(outputs)} = {call}" if outputs else call)
    shown = [(f"%a{i}", t) for i, t in enumerate(inputs) if t != "i1"] + [
        (f"%r#{i}", t) for i, t in enumerate(outputs)
    ]
    for n, (name, value_type) in enumerate(shown):
        lines += [
            f"%u{n} = memref.cast {name} : {value_type} to memref<*xf32>",
            f"call @printMemrefF32(%u{n}) : (memref<*xf32>) -> ()",
        ]
    driver = "\n".join(
        [
            *data_globals,
            "func.func private @printMemrefF32(memref<*xf32>)",
            "func.func @main() {",
            *lines,
            "return\n}\n}",
        ]
    )
    return text.rstrip()[:-1] + driver


def printed(text):
    flags = ["true", "false"] if "i1" in text else ["true"]
    outputs = (
        run_natively(with_main(text).replace("{flag}", flag), "void").stdout for flag in flags
    )
    return [re.sub(r"base@ = \w+", "", output) for output in outputs]


@pytest.mark.parametrize(
    "path", data_files("corpus/memref/*_*.mlir", exclude=["nofb", ".generic", ".loc"])
)
def test_a_corpus_file_prints_the_same(path):
    before = printed(path.read_text())
    assert "data =" in before[0]
    assert printed(cleaned(path.read_text())[0]) == before


def test_mlir_accepts_what_the_lit_tests_become():
    outputs = (cleaned(text)[0] for text in REMOVED.values())
    flags = ["-split-input-file", "-allow-unregistered-dialect"]
    assert (
        "memref.copy" not in run(llvm("mlir-opt"), *flags, stdin="// -----\n".join(outputs)).stdout
    )


@pytest.mark.parametrize("batch", range(4))
def test_random_buffer_programs(batch):
    texts = native_buffers.buffer_programs(range(batch * BATCH, (batch + 1) * BATCH))
    assert native_buffers.compare(texts, under_valgrind=batch == 0) > BATCH / 2


@pytest.mark.parametrize("batch", range(8))
def test_random_shaped_programs(batch):
    texts = native_buffers.shaped_programs(range(batch * BATCH, (batch + 1) * BATCH))
    assert native_buffers.compare(texts) > BATCH / 4


@pytest.mark.parametrize("batch", range(len(PIPELINES)))
def test_random_bufferized_programs(batch):
    texts = native_buffers.bufferized_programs(range(batch * BATCH, (batch + 1) * BATCH))
    assert len(texts) > BATCH / 2
    assert native_buffers.compare(texts) > 0


def test_random_crowded_programs():
    assert native_buffers.compare(native_buffers.crowded_programs(range(BATCH))) > BATCH / 2


def test_random_programs_that_reuse_their_buffers():
    assert native_buffers.compare(native_buffers.content_programs(range(10))) > 5


@pytest.mark.parametrize("batch", range(len(networks.PIPELINES)))
def test_random_networks(batch):
    texts = native_buffers.network_programs(range(batch * BATCH, batch * BATCH + 8))
    assert native_buffers.compare(texts) > 4


@pytest.mark.parametrize("path", data_files("cases/needless_copies/*.right.mlir"))
def test_a_case_prints_as_its_right_version_does(path):
    output = cleaned(path.with_name(path.name.replace(".right", "")).read_text())[0]
    ours, right = (
        re.sub(r"base@ = \w+", "", run_natively(text, "void").stdout)
        for text in (output, path.read_text())
    )
    assert "data =" in ours
    assert ours == right


@pytest.mark.parametrize("path", data_files("networks/lstm*.mlir"))
def test_a_network_computes_the_same(path):
    """`benchmarks.networks` compares the checksums of those that take longer to compile."""
    llvm("mlir-runner")
    before, after = measure(path.read_text()), measure(cleaned(path.read_text())[0])
    assert after["checksum"] == before["checksum"]
    assert after["copied"] <= NEEDED[path.name.partition(".")[0]]
    assert after["peak"] <= before["peak"]
    assert after["leaked"] <= before["leaked"]
