"""IREE's dialects: what we read and write, iree-opt reprints exactly as it does the input."""

from pathlib import Path

import pytest

import xdsl_kernelgen as kg
from tests.support import ROOT, custom_text, data_files, native, run, shared_files
from xdsl_kernelgen.transforms.hoist_unstreamable_ops import HoistUnstreamableOpsPass

MODELS = sorted((Path(__file__).parent / "iree_models").glob("*.mlir"))
OPTIONS = {
    "vmvx": "--iree-hal-local-target-device-backends=vmvx",
    "tiled": """--iree-hal-local-target-device-backends=llvm-cpu --iree-llvmcpu-target-cpu=generic
        --iree-opt-data-tiling --iree-opt-level=O3 --mlir-print-debuginfo""",
}


def reprinted(text, *flags):
    return run(
        native("iree", "iree-opt"), "--allow-unregistered-dialect", *flags, stdin=text
    ).stdout


def assert_survives(text):
    expected = reprinted(text)
    for source in (text, reprinted(text, "--mlir-print-op-generic")):
        module = kg.parse(source, allow_unregistered=True)
        assert reprinted(kg.to_text(module)) == expected
    assert reprinted(kg.to_text(kg.parse(text, allow_unregistered=True), generic=True)) == expected


@pytest.mark.native
@pytest.mark.parametrize("path", data_files("corpus/flow/*.mlir"))
def test_corpus(path):
    ours = run("xdsl-opt", path, "-f", "kernelgen", "-t", "kernelgen").stdout
    flags = ["--mlir-print-debuginfo"] if ".loc" in path.name else []
    assert reprinted(ours, *flags) == reprinted(path.read_text(), *flags)


@pytest.mark.parametrize("path", shared_files("upstream/syntax/flow_*"))
def test_irees_own_syntax_tests(path):
    for chunk in path.read_text().split("// -----"):
        if "expected-error" in chunk:
            with pytest.raises(kg.KernelgenError):
                kg.parse(chunk, allow_unregistered=True)
        else:
            module = kg.parse(chunk, allow_unregistered=True)
            text = kg.to_text(module)
            assert '"flow.' not in text
            generic = kg.to_text(module, generic=True)
            assert custom_text(kg.parse(generic, allow_unregistered=True)) == text


@pytest.mark.native
@pytest.mark.parametrize("path", shared_files("upstream/syntax/flow_*"))
def test_irees_own_syntax_tests_natively(path):
    chunks = [
        chunk for chunk in path.read_text().split("// -----") if "expected-error" not in chunk
    ]
    ours = [kg.to_text(kg.parse(chunk, allow_unregistered=True)) for chunk in chunks]
    first, second = (reprinted("// -----\n".join(x), "--split-input-file") for x in (chunks, ours))
    assert first == second


@pytest.mark.native
@pytest.mark.parametrize("dialect", ["flow", "util", "hal", "iree_tensor_ext", "iree_linalg_ext"])
def test_every_op_of_the_lit_tests(dialect):
    assert_survives((ROOT / f"tests/filecheck/dialects/{dialect}.mlir").read_text())


@pytest.mark.native
@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("model", MODELS, ids=lambda path: path.stem)
def test_compiled_models(model, options):
    flags = ["--iree-hal-target-device=local", "--compile-to=flow", *OPTIONS[options].split()]
    text = run(native("iree", "iree-compile"), model, *flags).stdout
    assert_survives(text)
    module = kg.parse(text)
    assert HoistUnstreamableOpsPass().run(module).summary["streams_after"]
    assert "flow.dispatch" in reprinted(kg.to_text(module))


def test_a_tie_to_the_second_of_two_equal_operands_is_written_generically():
    text = """func.func @f(%t: tensor<f32>) {
      %0 = "flow.dispatch"(%t, %t) <{entry_points = [@e::@f], tied_operands = [1 : index],
        operandSegmentSizes = array<i32: 0, 2, 0, 0>}> : (tensor<f32>, tensor<f32>) -> tensor<f32>
      return
    }"""
    assert "tied_operands = [1 : index]" in kg.to_text(kg.parse(text))


def test_the_earlier_spelling_of_keyed_properties_is_read():
    text = "util.global private @g {inlining_policy = #util.inline.never} : i32"
    assert "@g <inlining_policy = #util.inline.never> : i32" in kg.to_text(kg.parse(text))
