"""`.tflite` files, judged by the flatbuffer schema and by LiteRT's interpreter."""

import json
import random
from importlib.util import find_spec
from pathlib import Path

import pytest

from benchmarks.tflite_models import models, reduce_all, run_in_litert
from tests.generators.reduce_while import program
from tests.support import NATIVE, ROOT, SHARED, native, run, shared, shared_files
from xdsl_kernelgen import parse, to_text
from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.formats.tflite import read_tflite, write_tflite

MODELS = models(SHARED)
SMALL = ROOT / "tests" / "models" / "unchanged_tensor.tflite"
CASES = ROOT / "tests" / "models" / "cases"

LOOPS = {
    "beam_search": ([8], [6]),
    "cond_in_loop": ([5], [3]),
    "custom_ops": ([5], [3]),
    "fused_lstm": ([5], [3]),
    "grows_from_empty": ([6], [5]),
    "nested": ([6, 5], [4, 3]),
    "returned_twice": ([7], [6]),
    "stateful": ([6], [4]),
    "two_signatures": ([5, 5], [3, 3]),
    "unchanged_tensor": ([6], [4]),
    "variables": ([6], [4]),
}
"""The values of each loop, before and after, in the models that have dead ones to drop."""

NO_KERNELS = {"custom_ops", "lstm_flex"}

each_model = pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)


def tools(*jobs):
    script = Path(__file__).with_name("tflite_tools.py")
    return json.loads(run(native("litert"), script, stdin=json.dumps(jobs, default=str)).stdout)


def opt(*arguments, status=0):
    return run(native("tf", "kernelgen-opt"), *arguments, status=status)


def assert_refused(source, output, message):
    """One short error, and nothing of TensorFlow's; no file is written."""
    done = opt(source, "-o", output, status=1)
    assert message in done.stderr.splitlines()[0]
    assert len(done.stderr.splitlines()) <= 3
    assert not output.exists()


@pytest.fixture(scope="module")
def reduced(tmp_path_factory):
    """For each model: its census, description and outputs, each before and after."""
    native("tf")
    folder = tmp_path_factory.mktemp("reduced")
    census = reduce_all(NATIVE, MODELS, folder)
    paths = [path for old in MODELS for path in (old, folder / old.name)]
    described = tools(*(("describe", path) for path in paths))
    outputs = run_in_litert(NATIVE, "outputs", paths)
    return {
        old: {
            "census": census[old.stem],
            "described": described[2 * index : 2 * index + 2],
            "outputs": (outputs[old], outputs[folder / old.name]),
        }
        for index, old in enumerate(MODELS)
    }


@pytest.mark.native
@each_model
def test_loops_lose_their_dead_values(reduced, path):
    before, after = reduced[path]["census"]
    if path.stem in LOOPS:
        assert (before[0], after[0]) == LOOPS[path.stem]
    else:
        assert after == before


@pytest.mark.native
@each_model
def test_litert_gives_the_same_bits(reduced, path):
    before, after = reduced[path]["outputs"]
    assert isinstance(before, dict) == isinstance(after, dict) == (path.stem in NO_KERNELS)
    if path.stem not in NO_KERNELS:
        assert len(set(before)) > 1
        assert after == before


@pytest.mark.native
@each_model
def test_everything_else_survives(reduced, path):
    before, after = reduced[path]["described"]
    for key in "description", "metadata", "signatures":
        assert after[key] == before[key]
    if path.stem not in LOOPS:
        assert after["subgraphs"] == before["subgraphs"]
        return
    for side in "inputs", "outputs":
        assert after["subgraphs"][0][side] == before["subgraphs"][0][side]
    old, new = (
        [op for graph in m["subgraphs"] for op in graph["operators"]] for m in (before, after)
    )
    tensors = [tensor for op in old for tensor in (*op["inputs"], *op["outputs"])]
    for op in new:
        if not any(key.endswith("SubgraphIndex") for key in op["options"][0]):
            assert op in old
        assert all(tensor in tensors for tensor in op["outputs"])


@pytest.mark.native
def test_the_models_hold_what_is_meant_to_survive(reduced):
    text = json.dumps([found["described"][1] for found in reduced.values()])
    for fact in '"isVariable": true', '"FlexErf"', '"Digamma"', '"scale": [', '"right"':
        assert fact in text


@pytest.mark.native
@each_model
def test_weights_are_inside_the_flatbuffer_and_aligned(reduced, path):
    before, after = reduced[path]["described"]
    assert "buffer_location" not in after["metadata"]
    assert after["layout"]["outside"] == after["layout"]["misaligned"] == 0
    assert after["layout"]["tensors"] <= before["layout"]["tensors"]


@pytest.mark.native
def test_generated_models_give_the_same_bits(tmp_path):
    convert = """
import sys
from pathlib import Path
from xdsl_kernelgen import read
from xdsl_kernelgen.formats.tflite import write_tflite
for path in map(Path, sys.argv[1:]):
    path.with_suffix(".tflite").write_bytes(write_tflite(read(path)))
"""
    sources = [tmp_path / f"{seed}.mlir" for seed in range(6)]
    for seed, source in enumerate(sources):
        source.write_text(program(random.Random(seed), exportable=True))
    run(native("tf"), "-c", convert, *sources)
    old = [source.with_suffix(".tflite") for source in sources]
    (tmp_path / "new").mkdir()
    census = reduce_all(NATIVE, old, tmp_path / "new")
    assert any(before != after for before, after in census.values())
    new = [tmp_path / "new" / path.name for path in old]
    outputs = run_in_litert(NATIVE, "outputs", old + new)
    assert all(isinstance(digests, list) for digests in outputs.values())
    assert [*map(outputs.get, new)] == [*map(outputs.get, old)]


@pytest.fixture(scope="module")
def altered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("altered")
    ways = "labelled decorated unnamed planned alias bad_tensor bad_offset bad_loop".split()
    tools(*(("alter", SMALL, folder / f"{how}.tflite", how) for how in ways))
    data = SMALL.read_bytes()
    (folder / "cut.tflite").write_bytes(data[: len(data) // 2])
    (folder / "junk.tflite").write_bytes(data[:8] + random.Random(0).randbytes(2000))
    return folder


@pytest.mark.native
def test_associated_files_odd_names_and_default_shapes_survive(altered, tmp_path):
    old, new = altered / "decorated.tflite", tmp_path / "new.tflite"
    assert opt(old, "-o", new).stderr == ""
    before, after = tools(("describe", old), ("describe", new))
    assert before["files"]["labels.txt"] == "cat\ndog\n"
    del before["layout"], after["layout"]
    assert after == before


@pytest.mark.native
@pytest.mark.parametrize(
    ("how", "mark"), [("composite", "my.op"), ("ranged", "[-2.0]"), ("ordered", "dependencies")]
)
def test_rarer_features_survive(tmp_path, how, mark):
    old, new = tmp_path / "old.tflite", tmp_path / "new.tflite"
    tools(("alter", SMALL.with_stem("fused_lstm"), old, how))
    opt(old, "-o", new)
    before, after = tools(("describe", old), ("describe", new))
    assert mark in str(before)
    del before["metadata"]["min_runtime_version"], after["metadata"]["min_runtime_version"]
    assert (after["subgraphs"], after["metadata"]) == (before["subgraphs"], before["metadata"])


def rewritten(old, folder, through_text):
    new, source = folder / "new.tflite", folder / "m.mlir" if through_text else old
    if through_text:
        opt(old, "-o", source)
    opt(source, "--tfl-reduce-while", "-o", new)
    return new


def call(path, *values):
    return tools(("call", path, values))[0]


def written(folder, text):
    (folder / "in.mlir").write_text(text)
    opt(folder / "in.mlir", "-o", folder / "old.tflite")
    return folder / "old.tflite"


each_route = pytest.mark.parametrize("through_text", [False, True], ids=["direct", "text"])


@pytest.mark.native
@each_route
def test_an_output_with_a_range_is_still_the_output(tmp_path, through_text):
    old = CASES / "minmax.tflite"
    new = rewritten(old, tmp_path, through_text)
    assert call(new, [1, -2]) == [[-1, 2]]
    before, after = (m["subgraphs"][0] for m in tools(("describe", old), ("describe", new)))
    assert before["outputs"][0]["quantization"]["min"]
    assert after["outputs"][0]["quantization"] == before["outputs"][0]["quantization"]


@pytest.mark.native
def test_ranges_in_and_around_a_loop_change_nothing(tmp_path):
    old = tmp_path / "old.tflite"
    tools(("alter", SMALL, old, "calibrated"))
    new = rewritten(old, tmp_path, through_text=False)
    outputs = run_in_litert(NATIVE, "outputs", [SMALL, new])
    assert outputs[new] == outputs[SMALL]
    graphs = tools(("describe", new))[0]["subgraphs"]
    ports = [port for graph in graphs for port in graph["inputs"] + graph["outputs"]]
    assert {tuple(port["quantization"]["max"] or ()) for port in ports} == {(3.0,)}


@pytest.mark.native
def test_a_range_may_have_a_range_and_its_tensor_other_users(tmp_path):
    stats = "{layerStats = dense<[-4.0, 5.0]> : tensor<2xf32>} : (!t) -> !t"
    text = f"""!t = tensor<2xf32>
    func.func @main(%x: !t) -> (!t, !t) {{
      %y = "tfl.neg"(%x) : (!t) -> !t
      %once = "quantfork.stats"(%y) {stats}
      %twice = "quantfork.stats"(%once) {stats}
      %z = tfl.mul %twice, %y {{fused_activation_function = "NONE"}} : !t
      return %twice, %z : !t, !t
    }}"""
    model = written(tmp_path, text)
    assert call(model, [3, -2]) == [[-3, 2], [9, 4]]
    found = tools(("describe", model))[0]["subgraphs"][0]["outputs"][0]["quantization"]
    assert (found["min"], found["max"]) == ([-4], [5])


@pytest.mark.native
def test_a_basic_lstm_whose_results_are_dead_still_writes_its_state(tmp_path):
    old = CASES / "basic_lstm.tflite"
    expected = call(old, [[1, -2]])
    assert all(expected[0][0])
    assert call(rewritten(old, tmp_path, through_text=False), [[1, -2]]) == expected


@pytest.mark.native
@each_route
def test_blockwise_quantization_is_read_but_not_written(tmp_path, through_text):
    source = CASES / "fc_blockwise.tflite"
    if through_text:
        opt(source, "-o", source := tmp_path / "m.mlir")
        assert "tfl.fully_connected" in source.read_text()
    cause = "blockwise or custom quantization of input 1 of operator 0 (FULLY_CONNECTED)"
    assert_refused(source, tmp_path / "out.tflite", cause)


ADDS_ZERO = """!t = tensor<2xf32>
func.func @main(%x: !t) -> !t {
  %zero = "tfl.pseudo_const"() {MARK value = dense<0.0> : !t} : () -> !t
  %same = tfl.add %x, %zero {fused_activation_function = "NONE"} : !t
  %twice = tfl.add %same, %x {fused_activation_function = "NONE"} : !t
  return %twice : !t
}"""


@pytest.mark.native
def test_the_importer_may_leave_out_an_operator_that_does_nothing(tmp_path):
    old = written(tmp_path, ADDS_ZERO.replace("MARK", ""))
    assert call(rewritten(old, tmp_path, through_text=False), [1, -2]) == [[2, -4]]


@pytest.mark.native
def test_the_importer_may_not_take_a_variable_for_zero(tmp_path):
    old = written(tmp_path, ADDS_ZERO.replace("MARK", "tfl.is_variable,"))
    assert_refused(old, tmp_path / "out.tflite", "of operator 0 (ADD)")


@pytest.mark.native
def test_a_quantized_variable_passes_through_text(tmp_path):
    text = """!t = tensor<2x!quant.uniform<i8:f32, 0.5>>
    func.func @main() -> tensor<2xf32> {
      %v = "tfl.pseudo_qconst"() {tfl.is_variable, qtype = !t, value = dense<0> : tensor<2xi8>} : () -> !t
      %y = "tfl.dequantize"(%v) : (!t) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }"""
    new = rewritten(written(tmp_path, text), tmp_path, through_text=True)
    assert tools(("describe", new))[0]["subgraphs"][0]["operators"][0]["inputs"][0]["isVariable"]


@pytest.mark.native
def test_the_branches_of_tfl_if_get_the_right_argument(tmp_path):
    region = '{ %v = func.call @same(%y) : (!t) -> !t\n "tfl.yield"(%v) : (!t) -> () }'
    (tmp_path / "in.mlir").write_text(f"""!t = tensor<f32>
    func.func @main(%c: tensor<i1>, %y: !t) -> !t {{
      %r = "tfl.if"(%c) ({region}, {region}) : (tensor<i1>) -> !t
      return %r : !t
    }}
    func.func private @same(%y: !t) -> !t {{ return %y : !t }}""")
    opt(tmp_path / "in.mlir", "-o", tmp_path / "out.tflite")
    main = tools(("describe", tmp_path / "out.tflite"))[0]["subgraphs"][0]
    assert main["operators"][0]["inputs"] == main["inputs"]


@pytest.mark.native
def test_subgraphs_need_no_names(altered, tmp_path):
    new = tmp_path / "new.tflite"
    opt(altered / "unnamed.tflite", "--tfl-reduce-while", "-o", new)
    outputs = run_in_litert(NATIVE, "outputs", [SMALL, new])
    assert outputs[new] == outputs[SMALL]


@pytest.mark.native
def test_a_model_can_pass_through_text(altered, tmp_path):
    old, text, new = altered / "labelled.tflite", tmp_path / "m.mlir", tmp_path / "new.tflite"
    opt(old, "-o", text)
    opt(text, "--tfl-reduce-while", "-o", new)
    before, after = tools(("describe", old), ("describe", new))
    assert (after["files"], after["metadata"]) == (before["files"], before["metadata"])
    outputs = run_in_litert(NATIVE, "outputs", [old, new])
    assert outputs[new] == outputs[old]


@pytest.mark.native
def test_xdsl_opt_prints_a_model_as_mlir():
    done = run(
        native("tf", "xdsl-opt"), shared("corpus/tfl/nested.tflite"), "-p", "tfl-reduce-while"
    )
    from_text = run("kernelgen-opt", shared("corpus/tfl/nested.mlir"), "--tfl-reduce-while")
    assert (done.stdout.strip(), done.stderr) == (from_text.stdout.strip(), "")


@pytest.mark.native
@pytest.mark.parametrize(
    ("how", "message"),
    [
        ("cut", "damaged or cut short"),
        ("junk", "damaged or cut short"),
        ("bad_tensor", "refers to a tensor that it does not have"),
        ("bad_offset", "its weights lie beyond its end"),
        ("bad_loop", "cannot read this model"),
        ("alias", "would lose a part of its signatures"),
        ("planned", "refers to tensors by number"),
    ],
)
def test_a_bad_model_is_refused(altered, tmp_path, how, message):
    assert_refused(altered / f"{how}.tflite", tmp_path / "out.tflite", message)


@pytest.mark.native
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func.func @main(%x: i32) -> i32 { return %x : i32 }", "cannot write a .tflite file"),
        ("module {}", "cannot write a .tflite file"),
        (
            "func.func private @f() { return }\nfunc.func @main() { call @f() : () -> ()\nreturn }",
            "gave zero bytes; 'func.call' may be why",
        ),
        (
            'func.func @main(%x: tensor<f32>) { %y = "tfl.softmax"(%x) : (tensor<f32>) -> tensor<f32>\nreturn }',
            "requires attribute 'beta'",
        ),
    ],
)
def test_what_the_exporter_refuses_is_an_error(tmp_path, text, message):
    (tmp_path / "in.mlir").write_text(text)
    assert_refused(tmp_path / "in.mlir", tmp_path / "out.tflite", message)


@pytest.mark.parametrize("passed", ["%b, %a", "%x, %b"])
def test_a_loop_that_the_exporter_would_get_wrong_is_refused(passed):
    text = f"""!t = tensor<i1>
    func.func private @cond(!t, !t) -> !t
    func.func private @body(!t, !t) -> (!t, !t)
    func.func @main(%x: !t) {{
      %r:2 = "tfl.while"(%x, %x) ({{
      ^bb0(%a: !t, %b: !t):
        %go = func.call @cond({passed}) : (!t, !t) -> !t
        "tfl.yield"(%go) : (!t) -> ()
      }}, {{
      ^bb0(%a: !t, %b: !t):
        %n:2 = func.call @body(%a, %b) : (!t, !t) -> (!t, !t)
        "tfl.yield"(%n#0, %n#1) : (!t, !t) -> ()
      }}) : (!t, !t) -> (!t, !t)
      return
    }}"""
    with pytest.raises(KernelgenError, match=r":5:14: error: .* 'tfl.while' is not outlined"):
        write_tflite(parse(text))


@pytest.mark.parametrize(("data", "message"), [(b"", "it is empty"), (b"\0" * 64, "it is not a")])
def test_other_files_are_refused_without_tensorflow(data, message):
    with pytest.raises(KernelgenError, match=f"m.tflite: error: cannot read this model: {message}"):
        read_tflite(data, "m.tflite")


@pytest.mark.skipif(find_spec("tensorflow") is not None, reason="TensorFlow is installed")
def test_without_the_extra_the_error_says_how_to_install_it():
    assert "pip install '.[tflite]'" in run("kernelgen-opt", SMALL, status=1).stderr


@pytest.mark.native
def test_tensorflow_stays_out_of_our_process():
    script = f"""
import sys
from xdsl_kernelgen.formats.tflite import read_tflite
read_tflite(open({str(SMALL)!r}, "rb").read(), "m.tflite")
print([name for name in sys.modules if name.startswith("tensorflow")])
"""
    assert run(native("tf"), "-c", script).stdout == "[]\n"


@pytest.mark.parametrize("path", shared_files("corpus/tfl/*.mlir", exclude=(".generic", ".loc")))
def test_what_litert_printed_comes_back_byte_for_byte(path):
    assert to_text(parse(path.read_text())).strip() == path.read_text().strip()


def test_a_control_node_keeps_its_location():
    text = """func.func @f(%x: tensor<f32>) {
      %y, %c = tfl.control_node controls "tfl.neg"(%x) : (tensor<f32>) -> tensor<f32> loc(#here)
      return
    }
    #here = loc("negated")"""
    assert "-> tensor<f32> loc(#loc)\n" in to_text(parse(text)).split(" controls ")[1]


@pytest.mark.native
def test_litert_reprints_our_output_as_it_does_the_input():
    paths = sorted(shared("corpus/tfl").glob("*.mlir"))
    texts = [text for p in paths for text in (p.read_text(), to_text(parse(p.read_text())))]
    printed = tools(*(("reprint", text) for text in texts))
    assert printed[1::2] == printed[0::2]


@pytest.mark.native
@pytest.mark.parametrize(("dialect", "environment"), [("tf", "tf"), ("tfl", "litert")])
def test_the_op_table_is_what_upstream_defines(dialect, environment):
    run(native(environment), ROOT / "scripts" / "derive_op_tables.py", dialect, "--check")
