"""From model to text, and from text to model."""

import sys

import numpy as np
import pytest
from flatbuffers import flexbuffers

import xdsl_kernelgen as kg
from tests.formats.features import FEATURES, NEED_MORE_THAN_LITERT, with_feature
from tests.formats.models import (
    MODELS,
    Code,
    Graph,
    Kind,
    describe,
    digests,
    from_text,
    load,
    models,
    plain,
    read,
    schema,
    through_text,
)
from tests.support import DATA, data_files
from xdsl_kernelgen.formats.tflite.operators import options_name

LOST = {
    "blockwise": "the blockwise or custom quantization of tensor",
    "custom_options": "the use as an intermediate of tensor",
    "newer_operator": "the operator with the code 999",
    "written_variable": "the state of tensor",
}
CODES = {name: code for name, code in vars(Code).items() if not name.startswith("_")}


@pytest.mark.parametrize("path", data_files("corpus/tfl/*.tflite"))
def test_a_model_prints_as_litert_prints_it(path):
    assert kg.to_text(kg.read(path)).strip() == path.with_suffix(".mlir").read_text().strip()


@pytest.mark.parametrize("path", data_files("corpus/tfl/*.mlir", exclude=(".generic", ".loc")))
def test_what_litert_printed_comes_back_byte_for_byte(path):
    assert kg.to_text(kg.parse(path.read_text())).strip() == path.read_text().strip()


@pytest.mark.parametrize("path", models(DATA), ids=lambda path: path.stem)
@pytest.mark.slow
def test_a_converters_model_keeps_its_operators_through_text(path):
    def operators(data):
        model = load(data)
        found = (op for graph in model.subgraphs for op in graph.operators)
        return [
            (plain(model.operatorCodes[op.opcodeIndex]), plain(op.customOptions)) for op in found
        ]

    result = through_text(data := path.read_bytes())
    assert operators(result) == operators(data)
    assert kg.to_text(read(result)) == kg.to_text(read(data))


@pytest.mark.parametrize("name", FEATURES)
@pytest.mark.slow
def test_a_feature_passes_through_text_or_is_refused(name):
    data = with_feature(name)
    if name in LOST:
        with pytest.raises(kg.KernelgenError, match=f"MLIR text cannot hold {LOST[name]}"):
            through_text(data)
        return
    before, after = describe(data), describe(result := through_text(data))
    for key in "files", "external":
        assert after[key] == before[key]
    assert dict(after["metadata"]) == {
        k: v for k, v in before["metadata"] if k != b"debug_metadata"
    }
    if name == "default_sizes":
        first = after["subgraphs"][0]["inputs"][0]
        assert (first["shape"], first["shapeSignature"]) == ([8], [-1])
    if name not in NEED_MORE_THAN_LITERT:
        assert digests(result) == digests(data)


@pytest.mark.parametrize("name", ["basic_lstm", "minmax", "rnn"])
def test_ranges_and_state_pass_through_text(name):
    data = (MODELS / "cases" / f"{name}.tflite").read_bytes()
    old, new = (describe(each)["subgraphs"][0]["outputs"][0] for each in (data, through_text(data)))
    assert new["quantization"]["max"] == (old["quantization"] or {}).get("max")
    assert digests(through_text(data)) == digests(data)


def unusual_value(options, field, callee):
    reader = getattr(schema, type(options).__name__[:-1])
    default, is_vector = (
        getattr(options, field),
        hasattr(reader, f"{field[0].upper()}{field[1:]}Length"),
    )
    if field in ("compositeAttributes", "customAttributes"):
        return list(flexbuffers.Dumps({"a": 1, "b": [0.5, "c"]}))
    if "ubgraph" in field or field == "calledComputations":
        return [callee, callee] if is_vector else callee
    if is_vector:
        return {"boundaries": [0.5, 2.0], "windowReversal": [True, False]}.get(field, [1, 2])
    if isinstance(default, bool):
        return not default
    return b"text" if default is None else type(default)(default + 1)


def model_of_one(code):
    """An operator, with an unusual value in each of its options."""
    main, kind = Graph(), Kind.INT16
    callee = Graph(main.model)
    callee.graph.outputs = [callee.input(type=kind)]
    name = options_name(code)
    options = name and getattr(schema, f"{name}T")()
    for field in vars(options) if options else ():
        setattr(options, field, unusual_value(options, field, callee.number))
    inputs = [
        main.input(type=kind) for _ in range(1 if code in (Code.WHILE, Code.STABLEHLO_WHILE) else 2)
    ]
    main.operator(
        code, inputs, [main.output(type=kind)], options, custom="Mine" * (code == Code.CUSTOM)
    )
    return main.dump()


def test_every_table_of_options_has_its_operator():
    tables = [
        name for union in (schema.BuiltinOptions, schema.BuiltinOptions2) for name in vars(union)
    ]
    with_fields = {t for t in tables if t.endswith("Options") and vars(getattr(schema, f"{t}T")())}
    assert with_fields <= {*map(options_name, CODES.values())}


@pytest.mark.parametrize("code", CODES.values(), ids=CODES)
def test_every_builtin_operator_passes_through_text(code):
    def facts(data):
        model = load(data)
        (op,) = model.subgraphs[0].operators
        options = plain(op.builtinOptions or op.builtinOptions2) or {}
        unread = "compositeAttributesFormat inDataType newShape outDataType validateIndices"
        kept = {field: value for field, value in options.items() if field not in unread.split()}
        return model.operatorCodes[op.opcodeIndex].builtinCode, kept

    assert facts(through_text(data := model_of_one(code))) == facts(data)


def main_of(body, types="(%x: !t) -> !t"):
    return f"!t = tensor<2xf32>\nfunc.func @main{types} {{\n{body}\n}}"


@pytest.mark.parametrize(
    ("value", "type", "content"),
    [
        ("dense<[true, false]>", "2xi1", b"\1\0"),
        ("dense<[-1, 2, 7]>", "3xi4", b"\x2f\x07"),
        ("dense<-2>", "5xi2", b"\xaa\x02"),
        ("dense<1.0>", "2xbf16", b"\x80\x3f" * 2),
        ("dense<(1.0, -0.0)>", "1xcomplex<f32>", b"\0\0\x80\x3f\0\0\0\x80"),
        ("dense<>", "0xf32", b""),
        (
            'dense<"a\\22">',
            "2x!tf_type.string",
            np.array([2, 16, 18, 20], "<i4").tobytes() + b'a"a"',
        ),
        ("dense_resource<blob>", "1xi32", b"\1\2\3\4"),
        (
            '#tf_type<tensor_proto : "0x' + rb'tensor_content: "abc\001ef\"h"'.hex() + '">',
            "1xcomplex<f32>",
            b'abc\1ef"h',
        ),
    ],
)
def test_constants_get_the_layout_of_a_model(value, type, content):
    type = f"tensor<{type}>"
    body = f'%c = "tfl.pseudo_const"() <{{value = {value} : {type}}}> : () -> {type}\nreturn %c : {type}'
    blob = '\n{-# dialect_resources: {builtin: {blob: "0x0400000001020304"}} #-}'
    data = from_text(main_of(body, f"() -> {type}") + blob)
    for each in data, through_text(data):
        assert describe(each)["subgraphs"][0]["outputs"][0]["buffer"] == ("inside", content)


def test_a_range_may_have_a_range_and_its_tensor_other_users():
    stats = "{layerStats = dense<[-4.0, 5.0]> : tensor<2xf32>} : (!t) -> !t"
    body = f"""%y = "tfl.neg"(%x) : (!t) -> !t loc("negated")
      %once = "quantfork.stats"(%y) {stats}
      %twice = "quantfork.stats"(%once) {stats}
      %z = tfl.mul %twice, %y {{fused_activation_function = "NONE"}} : !t
      return %twice, %z : !t, !t"""
    (graph,) = describe(from_text(main_of(body, "(%x: !t) -> (!t, !t)")))["subgraphs"]
    first = graph["outputs"][0]
    assert graph["operators"][1]["inputs"] == [first, first]
    assert (first["name"], first["quantization"]["min"]) == (b"negated", [-4])


def test_the_branches_of_tfl_if_get_the_right_argument():
    region = '{ %v = func.call @same(%y) : (!t) -> !t\n "tfl.yield"(%v) : (!t) -> () }'
    body = f'%r = "tfl.if"(%c) ({region}, {region}) : (tensor<i1>) -> !t\nreturn %r : !t'
    callee = "func.func private @same(%y: !t) -> !t { return %y : !t }"
    main, _ = describe(from_text(main_of(body, "(%c: tensor<i1>, %y: !t) -> !t") + callee))[
        "subgraphs"
    ]
    assert main["operators"][0]["inputs"] == main["inputs"]
    assert set(main["operators"][0]["builtinOptions"].values()) == {b"same"}


def test_a_region_of_stablehlo_becomes_a_subgraph():
    body = """%zero = "stablehlo.constant"() <{value = dense<0.0> : tensor<f32>}> : () -> tensor<f32>
    %r = "stablehlo.reduce"(%x, %zero) <{dimensions = array<i64: 0>}> ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %sum = "stablehlo.add"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%sum) : (tensor<f32>) -> ()
    }) : (!t, tensor<f32>) -> tensor<f32>
    return %r : tensor<f32>"""
    model = load(from_text(main_of(body, "(%x: !t) -> tensor<f32>")))
    options = plain(model.subgraphs[0].operators[0].builtinOptions2)
    assert options == {"dimensions": [0], "bodySubgraphIndex": 1}
    (add,) = model.subgraphs[1].operators
    assert model.operatorCodes[add.opcodeIndex].builtinCode == Code.STABLEHLO_ADD


def test_a_convolutions_layout_is_read_as_stablehlo_prints_it():
    numbers = "#stablehlo.conv<[b, 1, 0, f]x[0, 1, o, i]->[f, 0, 1, b]>"
    body = (
        f'%r = "stablehlo.convolution"(%x, %x) <{{dimension_numbers = {numbers}}}> : (!t, !t) -> !t'
    )
    options = (
        load(from_text(main_of(f"{body}\nreturn %r : !t")))
        .subgraphs[0]
        .operators[0]
        .builtinOptions2
    )
    assert plain(options.inputSpatialDimensions) == [2, 1]
    assert (options.kernelInputFeatureDimension, options.outputBatchDimension) == (3, 3)


def loop(passed):
    return f"""%r:2 = "tfl.while"(%x, %x) ({{
      ^bb0(%a: !t, %b: !t):
        %go = func.call @cond({passed}) : (!t, !t) -> !t
        "tfl.yield"(%go) : (!t) -> ()
      }}, {{
      ^bb0(%a: !t, %b: !t):
        %n:2 = func.call @body(%a, %b) : (!t, !t) -> (!t, !t)
        "tfl.yield"(%n#0, %n#1) : (!t, !t) -> ()
      }}) : (!t, !t) -> (!t, !t)"""


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (loop("%b, %a"), "'tfl.while' is not outlined"),
        (loop("%x, %b"), "'tfl.while' is not outlined"),
        (loop("%a, %b"), "the function @cond has no body"),
        ("%r = call @cond(%x, %x) : (!t, !t) -> !t", "no operator for 'func.call'"),
        ('%r = "tfl.softmax"(%x) : (!t) -> !t', "requires attribute 'beta'"),
        ('%r = "tfl.softmax"(%x) <{beta = "one"}> : (!t) -> !t', "'beta' cannot be \"one\""),
        (
            '%r = "tfl.pack"(%x) <{axis = 4294967296, values_count = 1}> : (!t) -> !t',
            "'axis' cannot",
        ),
        ('%r = tfl.add %x, %x {fused_activation_function = "GELU"} : !t', 'cannot be "GELU"'),
        ('%r = "tfl.neg"(%x) : (!t) -> i32', "holds only tensors, and not 'i32'"),
        ('%r = "tfl.neg"(%x) : (!t) -> tensor<2xi7>', "no tensors of 'i7'"),
        ('%r = "tf.Erf"(%x) : (!t) -> !t', r"'tf.Erf' needs TensorFlow.*\[tflite\]"),
    ],
)
def test_what_a_model_cannot_hold_is_an_error_at_the_op(body, message, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    callees = "func.func private @cond(!t, !t) -> !t\nfunc.func private @body(!t, !t) -> (!t, !t)"
    with pytest.raises(kg.KernelgenError, match=rf":3:\d+: error: cannot write .*{message}"):
        from_text(main_of(f"{body}\nreturn", "(%x: !t)") + callees)


def test_a_module_without_a_function_is_no_model():
    with pytest.raises(kg.KernelgenError, match="no function with a body"):
        from_text("module {}")


def test_a_control_node_keeps_its_location():
    text = """func.func @f(%x: tensor<f32>) {
      %y, %c = tfl.control_node controls "tfl.neg"(%x) : (tensor<f32>) -> tensor<f32> loc(#here)
      return
    }
    #here = loc("negated")"""
    assert "-> tensor<f32> loc(#loc)\n" in kg.to_text(kg.parse(text)).split(" controls ")[1]
