"""Our reader and writer of models, against the translators of TensorFlow and LiteRT's parser."""

import json
import re

import pytest

import xdsl_kernelgen as kg
from tests.formats.features import FEATURES, with_feature
from tests.formats.models import MODELS, SMALL, describe, from_text, models, read, reduced
from tests.generators import cnns
from tests.support import DATA, ROOT, data_path, native, run
from tests.tensorflow_tool import run_script
from tests.transforms.native_cnns import shrunk

pytestmark = pytest.mark.native

REPRINT = """
import json, sys
from litert_converter.mlir import ir
from litert_converter.mlir._mlir_libs import converter_api_ext

def reprint(text):
    context = ir.Context()
    converter_api_ext.prepare_mlir_context(context)
    with context:
        try:
            return ir.Module.parse(text).operation.get_asm(enable_debug_info="loc(" in text)
        except ir.MLIRError as error:
            return f"error: {error}"

json.dump([*map(reprint, json.load(sys.stdin))], sys.stdout)
"""

TRANSLATE = """
import json, sys
import tensorflow
from tensorflow.compiler.mlir.lite.python import _pywrap_converter_api as translators

def translate(path):
    text = translators.FlatBufferToMlir(path, True)
    model = translators.MlirToFlatBuffer(text, emit_select_tf_ops=True, emit_custom_ops=True)
    return text, model.hex(), translators.FlatBufferToMlir(model, False)

json.dump([*map(translate, json.load(sys.stdin))], sys.stdout)
"""

CONVERTED = {path.stem: path for path in models(DATA)}
each_converted = pytest.mark.parametrize("name", CONVERTED)


def reprinted(texts):
    return json.loads(run(native("litert"), "-c", REPRINT, stdin=json.dumps([*texts])).stdout)


@pytest.fixture(scope="module")
def by_tensorflow():
    """For each model: TensorFlow's text, the model that it makes of that, and its text again."""
    return dict(zip(CONVERTED, run_script(TRANSLATE, [*map(str, CONVERTED.values())]), strict=True))


@each_converted
def test_a_model_is_read_as_tensorflow_reads_it(name, by_tensorflow):
    assert kg.to_text(kg.read(CONVERTED[name])).strip() == by_tensorflow[name][0].strip()


def test_litert_reads_the_text_of_a_model_in_strips_with_a_plan():
    models = [shrunk(cnns.model(seed))[0] for seed in (0, 1, 2, 3, 5, 7)]
    texts = [kg.to_text(read(data)) for data in models]
    assert any("tfl.arena_plan" in text and "tfl.slice" in text for text in texts)
    assert [text for text in reprinted(texts) if text.startswith("error")] == []


def computation(data):
    """The operators, with what a kernel sees of their tensors."""

    def tensor(found):
        scales = found and {k: v for k, v in (found["quantization"] or {}).items() if v}
        return found and (
            found["type"],
            found["shape"],
            found["isVariable"],
            found["buffer"][1],
            scales,
        )

    def operator(found):
        options = found["builtinOptions"] or found["builtinOptions2"] or {}
        tensors = [*map(tensor, (*found["inputs"], *found["outputs"], *found["intermediates"]))]
        return found["opcodeIndex"], options, found["customOptions"][1], tensors

    return {g["name"]: [*map(operator, g["operators"])] for g in describe(data)["subgraphs"]}


@each_converted
def test_text_is_written_as_tensorflow_writes_it(name, by_tensorflow):
    text, theirs, _ = by_tensorflow[name]
    assert computation(from_text(text)) == computation(bytes.fromhex(theirs))


@each_converted
def test_what_tensorflow_wrote_is_read(name, by_tensorflow):
    _, theirs, text = by_tensorflow[name]
    ours = kg.to_text(read(bytes.fromhex(theirs)))
    serial = re.compile(r"dense<\S+>(?=.*is_variable)")  # Theirs counts on from model to model.
    assert serial.sub("", ours).strip() == serial.sub("", text).strip()


def test_litert_accepts_the_text_of_a_reduced_model():
    found = {name: path.read_bytes() for name, path in CONVERTED.items()}
    found |= {name: with_feature(name) for name in FEATURES}
    texts = reprinted(kg.to_text(read(reduced(data))) for data in found.values())
    refused = {
        name: text for name, text in zip(found, texts, strict=True) if text.startswith("error")
    }
    assert refused.keys() == {"newer_operator", "variables"}, refused
    assert "tfl.rnn" in refused["variables"]  # Which the dialect lacks.


def test_litert_reprints_our_output_as_it_does_the_input():
    theirs = [path.read_text() for path in sorted(data_path("corpus/tfl").glob("*.mlir"))]
    printed = reprinted([*theirs, *(kg.to_text(kg.parse(text)) for text in theirs)])
    assert not [text for text in printed if text.startswith("error")]
    assert printed[len(theirs) :] == printed[: len(theirs)]


def with_tensorflow(text, folder, status=0):
    (folder / "in.mlir").write_text(text)
    arguments = folder / "in.mlir", "-o", folder / "out.tflite"
    return run(native("tf", "kernelgen-opt"), *arguments, status=status)


def test_an_op_of_tensorflow_becomes_a_flex_op(tmp_path):
    with_tensorflow(
        """!t = tensor<2xf32>
        func.func @main(%x: !t) -> !t {
          %c = "tf.Const"() <{value = dense<[1.0, 2.0]> : !t}> : () -> !t
          %y = tfl.add %x, %c {fused_activation_function = "NONE"} : !t
          %z = "tf.Erf"(%y) : (!t) -> !t
          %w = "tf.Digamma"(%z) : (!t) -> !t
          return %w : !t
        }""",
        tmp_path,
    )
    (graph,) = describe((tmp_path / "out.tflite").read_bytes())["subgraphs"]
    add, erf, digamma = graph["operators"]
    assert erf["opcodeIndex"]["customCode"] == b"FlexErf"
    assert b"Erf" in erf["customOptions"][1]
    assert b"Digamma" in digamma["opcodeIndex"]["customCode"]
    assert (erf["inputs"], digamma["inputs"]) == (add["outputs"], erf["outputs"])


def test_what_tensorflow_refuses_is_a_short_error(tmp_path):
    text = 'func.func @main(%x: tensor<f32>) { %y = "tf.Erf"(%x, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>\nreturn }'
    (line,) = with_tensorflow(text, tmp_path, status=1).stderr.splitlines()
    assert "cannot write a .tflite file: TensorFlow's exporter" in line
    assert not (tmp_path / "out.tflite").exists()


def test_a_model_never_needs_tensorflow(tmp_path):
    script = """
import subprocess, sys
import xdsl_kernelgen as kg
subprocess.Popen = None
for path in sys.argv[1:]:
    kg.write(kg.parse(kg.to_text(kg.read(path))), "out.tflite")
print([name for name in sys.modules if name.startswith("tensorflow")])
"""
    paths = SMALL, MODELS / "custom_ops.tflite"
    assert run(native("tf"), "-c", script, *paths, cwd=tmp_path).stdout == "[]\n"


@pytest.mark.parametrize(("dialect", "environment"), [("tf", "tf"), ("tfl", "litert")])
def test_the_op_table_is_what_upstream_defines(dialect, environment):
    run(native(environment), ROOT / "scripts" / "derive_op_tables.py", dialect, "--check")
