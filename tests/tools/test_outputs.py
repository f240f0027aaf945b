"""Whatever is read or written, the input survives, and no name gets content that belies it."""

import shutil
import signal
import sys

import pytest

import xdsl_kernelgen as kg
from tests.formats.models import SMALL, Code, Graph, from_text, load, through_text
from tests.support import ROOT, llvm, run

TEXT = ROOT / "examples/pad_concat.mlir"


def is_model(path):
    return path.read_bytes()[4:8] == b"TFL3"


@pytest.mark.parametrize(
    ("name", "stays_a_model"),
    [("m.tflite", True), ("m.LITE", True), ("m.tfl", True), ("m.bin", True), ("m.mlir", False)],
)
def test_a_new_file_gets_what_its_name_calls_for(name, stays_a_model, tmp_path):
    kg.write(kg.read(SMALL), tmp_path / name)
    assert is_model(tmp_path / name) == stays_a_model


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("model.bin", "kernelgen-opt"),
        ("model.weights", "kernelgen-opt"),
        ("model.lite", "xdsl-opt -p tf-device-constant-sinking"),
        ("model.tflite", "xdsl-opt"),
        ("model.tflite", "xdsl-opt -t tflite"),
    ],
)
def test_a_model_is_replaced_by_a_model(name, command, tmp_path):
    shutil.copy(SMALL, path := tmp_path / name)
    run(*command.split(), path, "-o", path)
    assert path.read_bytes() == SMALL.read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["-f kernelgen", "-f kernelgen -t kernelgen -p dce"])
def test_stock_xdsl_opt_reads_text_before_it_replaces_that(flags, tmp_path):
    shutil.copy(TEXT, path := tmp_path / "in.mlir")
    run("xdsl-opt", *flags.split(), path, "-o", path)
    assert path.read_text().split() == TEXT.read_text().split()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("xdsl-opt -f kernelgen", 1),
        ("xdsl-opt -t kernelgen", 1),
        ("xdsl-opt -p copy-cleanup --parsing-diagnostics", 0),
        ("kernelgen-opt -verify-diagnostics", 0),
    ],
)
def test_an_input_with_an_error_is_not_replaced(command, status, tmp_path):
    text = "%0 = arith.negf %x : f32 // expected-error {{undeclared}}\n"
    (path := tmp_path / "in.mlir").write_text(text)
    run(*command.split(), path, "-o", path, status=status)
    assert path.read_text() == text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "command", "name", "message"),
    [
        (TEXT, "kernelgen-opt", "out.mlirbc", "only kernelgen-opt --via"),
        (TEXT, "xdsl-opt -f kernelgen", "out.mlirbc", "only kernelgen-opt --via"),
        (TEXT, "xdsl-opt -f kernelgen", "out.tflite", "cannot write a .tflite file"),
        (SMALL, "kernelgen-opt -t kernelgen", "out.tflite", "the target writes text"),
        (SMALL, "xdsl-opt -t kernelgen", "out.tflite", "the target writes text"),
        (SMALL, "xdsl-opt -t tflite", "out.mlir", "this file is for text"),
    ],
)
def test_a_name_that_would_belie_its_content_is_refused(source, command, name, message, tmp_path):
    done = run(*command.split(), source, "-o", tmp_path / name, status=1)
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not [*tmp_path.iterdir()]


def test_the_api_writes_no_text_as_bytecode(tmp_path):
    with pytest.raises(kg.KernelgenError, match="bytecode"):
        kg.write(kg.read(TEXT), tmp_path / "out.mlirbc")


@pytest.mark.native
@pytest.mark.parametrize("name", ["in.mlirbc", "in.bc"])
def test_bytecode_is_replaced_by_bytecode(name, tmp_path):
    run(llvm("mlir-opt"), TEXT, "--emit-bytecode", "-o", path := tmp_path / name)
    run("kernelgen-opt", path, f"--via={llvm('mlir-opt')}", "--copy-cleanup", "-o", path)
    assert path.read_bytes().startswith(b"ML\xefR")
    assert run(llvm("mlir-opt"), path).stdout.count("memref.copy") == 3


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_process_that_is_killed_as_it_writes_leaves_no_file(number, tmp_path):
    script = f"""if True:
        import signal
        from xdsl_kernelgen.formats import files
        def chunks():
            yield b"new"
            signal.raise_signal({number})
        files.write("out.mlir", chunks())
    """
    (tmp_path / "out.mlir").write_text("old")
    run(sys.executable, "-c", script, cwd=tmp_path, status=-number)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.mlir": "old"}


@pytest.mark.parametrize("names", [("x[batch, 3]", "y"), ("a,b", "c"), (" x", "y ")])
def test_the_names_of_inputs_survive_text(names):
    main = Graph()
    main.operator(Code.MAXIMUM, [main.input(name=name) for name in names], [main.output()])
    graph = load(through_text(main.dump())).subgraphs[0]
    assert tuple(graph.tensors[number].name.decode() for number in graph.inputs) == names


def test_text_with_more_names_than_inputs_is_refused():
    text = """func.func @main(%x: tensor<f32>) -> tensor<f32>
        attributes {tf.entry_function = {inputs = "x[batch, 3]"}} { return %x : tensor<f32> }"""
    with pytest.raises(kg.KernelgenError, match=r"1 inputs, and names for 2.*tfl\.input_names"):
        from_text(text)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    ["kernelgen-check {0} {0}", "kernelgen-opt {0} --reduce-while --remarks --check -o /dev/null"],
)
def test_control_characters_in_names_do_not_reach_the_terminal(command, tmp_path):
    (path := tmp_path / "\x1b[2J.mlir").write_text(r"""
    func.func @"\1B[2J"(%n: index) -> index {
      %r = scf.for %i = %n to %n step %n iter_args(%a = %n) -> index { scf.yield %i : index }
      return %r : index
    }""")
    done = run(*command.format(path).split())
    assert "\x1b" not in done.stdout + done.stderr
    assert r"@\x1b[2J" in done.stdout + done.stderr
