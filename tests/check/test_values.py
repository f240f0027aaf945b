"""Rewrites that are wrong only for rare values, and facts that no ordinary kernel looks at."""

import pytest

from tests.check.running import changed, check, results


def function(type_, result, *lines):
    body = "\n".join(lines)
    return f"func.func @f(%a: {type_}, %b: {type_}) -> {result} {{\n{body}\nreturn %r : {result} }}"


def binary(type_, op, result=None):
    return function(type_, result or type_, f"%r = {op} %a, %b : {type_}")


def with_constant(type_, value, op, result=None):
    lines = f"%c = arith.constant {value} : {type_}", f"%r = {op} %a, %c : {type_}"
    return function(type_, result or type_, *lines)


def itself(type_):
    return function(type_, type_, f"%r = arith.bitcast %a : {type_} to {type_}")


V, B = "tensor<4xf32>", "tensor<4xi1>"
WRONG = {
    "negative": (function("i32", "i32", "%r = math.absi %a : i32"), itself("i32")),
    "equal": (binary("f32", "arith.cmpf olt,", "i1"), binary("f32", "arith.cmpf ole,", "i1")),
    "equal lanes": (binary(V, "arith.cmpf olt,", B), binary(V, "arith.cmpf ole,", B)),
    "nan": (binary("f64", "arith.cmpf olt,", "i1"), binary("f64", "arith.cmpf ult,", "i1")),
    "nan in max": (binary("f16", "arith.maximumf"), binary("f16", "arith.maxnumf")),
    "negative zero": (with_constant("f32", "0.0", "arith.addf"), itself("f32")),
    "infinity": (
        function("bf16", "bf16", "%r = arith.subf %a, %a : bf16"),
        function("bf16", "bf16", "%r = arith.constant 0.0 : bf16"),
    ),
    "subnormal": (
        function(
            "f32",
            "f32",
            "%c = arith.constant 2.0 : f32",
            "%h = arith.divf %a, %c : f32",
            "%r = arith.mulf %h, %c : f32",
        ),
        itself("f32"),
    ),
    "largest": (
        function(
            "i64",
            "i1",
            "%c = arith.constant 1 : i64",
            "%n = arith.addi %a, %c : i64",
            "%r = arith.cmpi sgt, %n, %a : i64",
        ),
        function("i64", "i1", "%r = arith.constant true"),
    ),
    "own constant": (
        with_constant("i32", 123456, "arith.cmpi slt,", "i1"),
        with_constant("i32", 123456, "arith.cmpi sle,", "i1"),
    ),
    "neighbour": (
        with_constant("f32", "1000.0", "arith.cmpf ogt,", "i1"),
        with_constant("f32", "1000.25", "arith.cmpf ogt,", "i1"),
    ),
    "new promise": (
        binary("i8", "arith.addi"),
        changed(binary("i8", "arith.addi"), "%b : i8", "%b overflow<nsw> : i8"),
    ),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", WRONG)
def test_a_rare_value_is_drawn(name, seed):
    verdict = check(*WRONG[name], seed=seed)
    assert verdict.status == "different", str(verdict)
    assert verdict.details[0].startswith("argument 0: ")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (with_constant("f32", "-0.0", "arith.addf"), itself("f32")),
        (binary("f32", "arith.mulf"), changed(binary("f32", "arith.mulf"), "%a, %b", "%b, %a")),
        WRONG["new promise"][::-1],
        (with_constant("i32", 8, "arith.divui"), with_constant("i32", 3, "arith.shrui")),
    ],
)
def test_edge_values_raise_no_false_alarm(before, after):
    verdict = check(before, after)
    assert verdict.status == "same", str(verdict)
    assert "more on edge values" in verdict.summary


def test_a_rare_index_is_drawn():
    start = "func.func @f(%m: memref<100xi32>, %i: index) {\n%c = arith.constant 100 : index\n"
    guarded = "%ok = arith.cmpi {}, %i, %c : index\nscf.if %ok {{ %x = memref.load %m[%i] : memref<100xi32> }}\nreturn }}"
    verdict = check(start + guarded.format("ult"), start + guarded.format("ule"))
    assert "index [100] is out of bounds" in verdict.summary


def test_fast_math_excuses_rounding_but_not_a_wrong_op():
    def total(first, second):
        return function(
            "f32",
            "f32",
            "%c = arith.constant 0.1 : f32",
            f"%s = arith.addf {first} fastmath<reassoc> : f32",
            f"%r = arith.addf {second} fastmath<reassoc> : f32",
        )

    before, after = total("%a, %b", "%s, %c"), total("%b, %c", "%a, %s")
    assert "rests on arith.addf with fastmath<reassoc>" in check(before, after, trials=8).summary
    assert check(before, changed(before, "addf", "subf")).status == "different"


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("to_nearest_even", [2048, -2048, 2050]),
        ("downward", [2048, -2050, 2048]),
        ("upward", [2050, -2048, 2050]),
        ("toward_zero", [2048, -2048, 2048]),
        ("to_nearest_away", [2050, -2050, 2050]),
    ],
)
def test_rounding_modes(mode, expected):
    wide, narrow = "tensor<3xf32>", "tensor<3xf16>"
    text = function(wide, narrow, f"%r = arith.truncf %a {mode} : {wide} to {narrow}")
    assert results(text, [2049, -2049, 2049.5])[0].tolist() == expected


def test_a_quantized_type_has_its_scale_and_zero_point():
    q = "tensor<4x!quant.uniform<i8:f32, 0.5:-1>>"
    text = function(
        V,
        V,
        f'%q = "tfl.quantize"(%a) <{{qtype = {q}}}> : ({V}) -> {q}',
        f'%r = "tfl.dequantize"(%q) : ({q}) -> {V}',
    )
    assert results(text, [0.3, -0.2, 100, -100])[0].tolist() == [0.5, 0, 64, -63.5]
    assert check(text, text.replace("0.5:-1", "0.25:-1")).status == "different"
    assert check(text, text.replace("0.5:-1", "0.5:-2")).status == "different"


def test_an_attribute_that_a_kernel_ignores_is_named():
    t = "tensor<2x2xf32>"
    op = f'%r = "tf.MatMul"(%a, %b) {{precision = "high", _note = 1}} : ({t}, {t}) -> {t}'
    before = function(t, t, op)
    verdict = check(before, changed(before, "high", "low"), trials=2)
    assert verdict.status == "inconclusive"
    assert '{precision = "high"} in BEFORE and {precision = "low"} in AFTER' in verdict.summary
    assert check(before, changed(before, "_note = 1", "_note = 2"), trials=2).status == "same"


@pytest.mark.parametrize(
    ("sparse", "dense"),
    [
        ("sparse<[[0, 1], [1, 0]], [5, 7]>", [[0, 5], [7, 0]]),
        ("sparse<[[0, 0], [1, 1]], 3>", [[3, 0], [0, 3]]),
        ("sparse<1, 9>", [[0, 0], [0, 9]]),
        ("sparse<>", [[0, 0], [0, 0]]),
    ],
)
def test_sparse_constants(sparse, dense):
    t = "tensor<2x2xi32>"
    assert results(function(t, t, f"%r = arith.constant {sparse} : {t}"))[0].tolist() == dense


def test_elided_weights_are_seeded_and_the_same_on_both_sides():
    lines = f"%w = arith.constant dense_resource<__elided__> : {V}", f"%r = arith.addf %a, %w : {V}"
    before = function(V, V, *lines)
    assert check(before, changed(before, "%a, %w", "%w, %a"), trials=4).status == "same"
    verdict = check(before, changed(before, "addf", "subf"))
    assert verdict.status == "different"
    assert "elided constants had values that the seed decides" in verdict.details


def test_a_trial_of_only_nan_does_not_count():
    lines = (
        "%c = arith.constant -1.0 : f32",
        "%s = math.sqrt %c : f32",
        "%r = arith.addf %a, %s : f32",
    )
    before = function("f32", "f32", *lines)
    verdict = check(before, changed(before, "addf", "subf"), trials=4)
    assert verdict.status == "inconclusive"
    assert "every result is NaN or poison" in verdict.summary
    sometimes = function("f32", "f32", "%r = math.sqrt %a : f32")
    assert "set aside because BEFORE shows nothing" in str(check(sometimes, sometimes))


def test_relu6_is_a_maximum_and_a_minimum_even_for_negative_zero():
    spelt_out = function(
        V,
        V,
        f"%low = arith.constant dense<0.0> : {V}",
        f"%high = arith.constant dense<6.0> : {V}",
        f'%m = "tf.Maximum"(%low, %a) : ({V}, {V}) -> {V}',
        f'%r = "tf.Minimum"(%m, %high) : ({V}, {V}) -> {V}',
    )
    assert check(function(V, V, f'%r = "tf.Relu6"(%a) : ({V}) -> {V}'), spelt_out).status == "same"


def test_a_fused_multiply_add_of_vectors_is_rounded_to_its_type():
    """1 + 1/256 lies halfway between two values of bf16."""
    text = """func.func @main() -> vector<1xf32> {
      %one = arith.constant dense<1.0> : vector<1xbf16>
      %small = arith.constant dense<0.00390625> : vector<1xbf16>
      %sum = vector.fma %one, %one, %small : vector<1xbf16>
      %wide = arith.extf %sum : vector<1xbf16> to vector<1xf32>
      return %wide : vector<1xf32>
    }"""
    assert results(text)[0].tolist() == [1.0]
