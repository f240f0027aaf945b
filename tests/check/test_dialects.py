"""The meaning of the control flow of the ML dialects, on programs with known answers."""

import numpy as np
import pytest

from tests.check.running import changed, check, outcome, results

I, B = "tensor<i32>", "tensor<i1>"  # noqa: E741
FUNCTIONS = f"""
func.func private @double(%x: {I}) -> {I} {{
  %r = "tf.AddV2"(%x, %x) : ({I}, {I}) -> {I}
  return %r : {I}
}}
func.func private @square(%x: {I}) -> {I} {{
  %r = "tf.Mul"(%x, %x) : ({I}, {I}) -> {I}
  return %r : {I}
}}
func.func private @small(%x: {I}) -> {B} {{
  %k = "tf.Const"() <{{value = dense<4> : {I}}}> : () -> {I}
  %r = "tf.Less"(%x, %k) : ({I}, {I}) -> {B}
  return %r : {B}
}}"""


def region(callee, end, argument=False):
    result, value = B if callee == "small" else I, "%y" if argument else "%x"
    start = f"^bb0(%y: {I}):" if argument else ""
    return f'{{ {start} %z = func.call @{callee}({value}) : ({I}) -> {result}\n"{end}"(%z) : ({result}) -> () }}'


def two_regions(first, second, end, argument=False):
    return f"({region(first, end, argument)}, {region(second, end, argument)})"


@pytest.mark.parametrize(
    ("op", "answers"),
    [
        (
            f'"tf.If"(%p, %x) <{{then_branch = @double, else_branch = @square, is_stateless = true}}> : ({B}, {I})',
            [2, 6, 25],
        ),
        (
            f'"tf.IfRegion"(%p) <{{is_stateless = true}}> {two_regions("double", "square", "tf.Yield")} : ({B})',
            [2, 6, 25],
        ),
        (f'"tfl.if"(%p) {two_regions("double", "square", "tfl.yield")} : ({B})', [2, 6, 25]),
        (
            f'"tf.Case"(%x, %x) <{{branches = [@square, @double, @square], is_stateless = true}}> : ({I}, {I})',
            [2, 9, 25],
        ),
        (
            f'"tf.CaseRegion"(%x) <{{is_stateless = true}}> {two_regions("square", "double", "tf.Yield")} : ({I})',
            [2, 6, 10],
        ),
        (
            f'"tf.While"(%x) <{{cond = @small, body = @double, is_stateless = true}}> : ({I})',
            [4, 6, 5],
        ),
        (
            f'"tf.WhileRegion"(%x) <{{is_stateless = true}}> {two_regions("small", "double", "tf.Yield", True)} : ({I})',
            [4, 6, 5],
        ),
        (f'"tfl.while"(%x) {two_regions("small", "double", "tfl.yield", True)} : ({I})', [4, 6, 5]),
        (f'"tf.PartitionedCall"(%x) <{{f = @square}}> : ({I})', [1, 9, 25]),
        (f'"tf_device.cluster"() ({region("square", "tf_device.return")}) : ()', [1, 9, 25]),
    ],
    ids=lambda value: value.split('"')[1] if isinstance(value, str) else "",
)
def test_tensorflow_control_flow(op, answers):
    text = f"""func.func @main(%x: {I}) -> {I} {{
      %p = func.call @small(%x) : ({I}) -> {B}
      %r = {op} -> {I}
      return %r : {I}
    }}{FUNCTIONS}"""
    assert [results(text, x)[0] for x in (1, 3, 5)] == answers


def test_replicas_take_their_own_operands():
    text = f"""func.func @main(%a: {I}, %b: {I}, %c: {I}) -> ({I}, {I}, {I}, {I}) {{
      %r:4 = "tf_device.replicate"(%a, %b, %c) <{{n = 2 : i32, operandSegmentSizes = array<i32: 2, 1>}}> ({{
      ^bb0(%own: {I}, %packed: {I}):
        %s = "tf.AddV2"(%own, %packed) : ({I}, {I}) -> {I}
        "tf_device.return"(%own, %s) : ({I}, {I}) -> ()
      }}) : ({I}, {I}, {I}) -> ({I}, {I}, {I}, {I})
      return %r#0, %r#1, %r#2, %r#3 : {I}, {I}, {I}, {I}
    }}"""
    assert results(text, 1, 2, 10) == [1, 2, 11, 12]


S, P = "memref<i32>", "memref<i1>"
COMPARE = f'"lmhlo.compare"(%x, %limit, %p) {{comparison_direction = "LT"}} : ({S}, {S}, {P}) -> ()'
DOUBLE = f'"lmhlo.add"(%x, %x, %x) : ({S}, {S}, {S}) -> ()'
ARGUMENTS, TYPES = f"%x: {S}, %limit: {S}, %p: {P}", f"{S}, {S}, {P}"
WHILE = f"""func.func @main({ARGUMENTS}) {{
  "lmhlo.while"(%p) ({{
    {COMPARE}
    "lmhlo.terminator"() : () -> ()
  }}, {{
    {DOUBLE}
    "lmhlo.terminator"() : () -> ()
  }}) {{}} : ({P}) -> ()
  return
}}"""
LOWERED = f"""func.func private @cond({ARGUMENTS}) -> i1 {{
  {COMPARE}
  %r = memref.load %p[] : {P}
  return %r : i1
}}
func.func private @body({ARGUMENTS}) -> ({TYPES}, i1) {{
  {DOUBLE}
  %c = tfrt.call @cond(%x, %limit, %p) : ({TYPES}) -> i1
  return %x, %limit, %p, %c : {TYPES}, i1
}}
func.func @main({ARGUMENTS}) {{
  %c = tfrt.call @cond(%x, %limit, %p) : ({TYPES}) -> i1
  %r:3 = tfrt.while %c @body(%x, %limit, %p) parallel_iterations(1) : ({TYPES}) -> ({TYPES})
  return
}}"""
REPEATED = f"""func.func @main({ARGUMENTS}) {{
  %n = tfrt.constant.i32 3
  %r = tfrt.repeat.i32 %n, %x : {S} {{
    {DOUBLE}
    tfrt.return %x : {S}
  }}
  return
}}"""


def counted(count):
    return changed(WHILE, "{} :", f"{{trip_count = {count} : i64}} :")


@pytest.mark.parametrize(
    ("text", "x", "predicate"),
    [
        (WHILE, 32, False),
        (LOWERED, 32, False),
        (counted(2**31), 32, False),
        (counted(3), 8, True),
        (REPEATED, 8, True),
        (counted(0), 1, True),
    ],
    ids=["while", "lowered", "huge count", "counted", "repeated", "zero"],
)
def test_loops_on_buffers(text, x, predicate):
    done = outcome(text, 1, 20, True)
    assert done.error is None
    assert [buffer.peek().defined().item() for buffer in done.arguments] == [x, 20, predicate]


def test_lowered_loops_are_compared_with_their_originals():
    assert check(WHILE, LOWERED, max_steps=2000).status == "same"
    assert check(counted(3), REPEATED).status == "same"
    assert check(counted(2), REPEATED).status == "different"


def test_flow_tensor_ops_and_globals():
    text = """util.global private mutable @g = dense<[[9, 9]]> : tensor<1x2xi32>
    util.func public @main(%x: tensor<6xi32>) -> (tensor<?x2xi32>, tensor<?xi32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      %rows = flow.tensor.reshape %x : tensor<6xi32> -> tensor<?x2xi32>{%c3}
      %first = flow.tensor.slice %rows[%c0, %c0 for %c1, %c2] : tensor<?x2xi32>{%c3} -> tensor<1x2xi32>
      %old = util.global.load @g : tensor<1x2xi32>
      util.global.store %first, @g : tensor<1x2xi32>
      %new = util.global.load @g : tensor<1x2xi32>
      %a = flow.tensor.update %old, %rows[%c0, %c0] : tensor<1x2xi32> -> %rows as tensor<?x2xi32>{%c3}
      %b = flow.tensor.update %new, %a[%c2, %c0] : tensor<1x2xi32> -> %a as tensor<?x2xi32>{%c3}
      %item = flow.tensor.load %rows[%c2, %c1] : tensor<?x2xi32>{%c3}
      %c = flow.tensor.store %item, %b[%c1, %c0] : tensor<?x2xi32>{%c3}
      %d = flow.tensor.splat %item : tensor<?xi32>{%c2}
      util.return %c, %d : tensor<?x2xi32>, tensor<?xi32>
    }"""
    assert [each.tolist() for each in results(text, np.arange(6))] == [
        [[9, 9], [5, 3], [0, 1]],
        [5, 5],
    ]


@pytest.mark.parametrize(
    ("type_", "literal", "expected"),
    [
        ("2xf32", "[0xFF800000, -0.0]", [-np.inf, -0.0]),
        ("2xbf16", "[1.5, -3.0]", [1.5, -3.0]),
        ("3xi1", '"0x05"', [True, False, True]),
        ("2xi4", "[-8, 7]", [-8, 7]),
        ("2xui8", "255", [255, 255]),
        ("1xcomplex<f32>", "(1.0, 2.0)", [1 + 2j]),
    ],
)
def test_constants(type_, literal, expected):
    t = f"tensor<{type_}>"
    text = f'func.func @f() -> {t} {{ %k = "tf.Const"() <{{value = dense<{literal}> : {t}}}> : () -> {t}\nreturn %k : {t} }}'
    assert repr(results(text)[0].tolist()) == repr(expected)


def test_attributes_reach_a_kernel_as_parameters():
    text = """func.func @f(%x: tensor<3xi32>, %v: tensor<i32>) -> (tensor<3xi32>, tensor<1x3xi32>) {
      %a = "stablehlo.reverse"(%x) {dimensions = array<i64: 0>} : (tensor<3xi32>) -> tensor<3xi32>
      %b = "stablehlo.pad"(%a, %v) {edge_padding_low = array<i64: 1>, edge_padding_high = array<i64: 0>, interior_padding = array<i64: 1>} : (tensor<3xi32>, tensor<i32>) -> tensor<6xi32>
      %c = "stablehlo.slice"(%b) {start_indices = array<i64: 1>, limit_indices = array<i64: 4>, strides = array<i64: 1>} : (tensor<6xi32>) -> tensor<3xi32>
      %d = "tf.Pack"(%c) : (tensor<3xi32>) -> tensor<1x3xi32>
      return %c, %d : tensor<3xi32>, tensor<1x3xi32>
    }"""
    assert [each.tolist() for each in results(text, [1, 2, 3], 9)] == [[3, 9, 2], [[3, 9, 2]]]
    without = text.replace("{dimensions = array<i64: 0>}", "")
    assert "the attribute 'dimensions' is missing" in str(outcome(without, [1, 2, 3], 9).error)


def test_shapes_and_variables_of_tensorflow():
    text = """func.func @f(%x: tensor<2xi32>, %zero: tensor<i32>, %two: tensor<i32>) -> (tensor<4xi32>, tensor<2x2xi32>, tensor<2xf32>) {
      %a = tensor.expand_shape %x [[0, 1]] output_shape [1, 2] : tensor<2xi32> into tensor<1x2xi32>
      %b = "tf.Squeeze"(%a) {squeeze_dims = [0]} : (tensor<1x2xi32>) -> tensor<2xi32>
      %c = "tf.Squeeze"(%a) : (tensor<1x2xi32>) -> tensor<2xi32>
      %h = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource>
      "tf.AssignVariableOp"(%h, %b) : (tensor<!tf_type.resource>, tensor<2xi32>) -> ()
      "tf.AssignAddVariableOp"(%h, %c) : (tensor<!tf_type.resource>, tensor<2xi32>) -> ()
      %d = "tf.ReadVariableOp"(%h) : (tensor<!tf_type.resource>) -> tensor<2xi32>
      %e = "tf.ConcatV2"(%x, %d, %zero) : (tensor<2xi32>, tensor<2xi32>, tensor<i32>) -> tensor<4xi32>
      %hot = "tf.OneHot"(%x, %two, %two, %zero) {axis = 0 : i64} : (tensor<2xi32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x2xi32>
      %real = "tf.Cast"(%x) : (tensor<2xi32>) -> tensor<2xf32>
      %soft = "tf.Softmax"(%real) : (tensor<2xf32>) -> tensor<2xf32>
      return %e, %hot, %soft : tensor<4xi32>, tensor<2x2xi32>, tensor<2xf32>
    }"""
    found = [each.tolist() for each in results(text, [1, 1], 0, 2)]
    assert found == [[1, 1, 2, 2], [[0, 0], [2, 2]], [0.5, 0.5]]
