"""Effects, traps, loops that do not end, and ops without kernels."""

import pytest

from tests.check.running import changed, check, results

EFFECT = '"my.effect"(%x) : (i32) -> ()'
OTHER = '"my.other"() {level = 1} : () -> ()'
DIVIDE = "%q = arith.divsi %x, %y : i32"
GUARD = 'cf.assert %p, "guard"'
LOOP = "scf.while : () -> () { scf.condition(%p) } do { scf.yield }"
UNUSED = "%unused = arith.addi %x, %y : i32"


def program(*lines):
    return "func.func @f(%x: i32, %y: i32, %p: i1) {\n" + "\n".join(lines) + "\nreturn }"


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ((EFFECT, OTHER), (OTHER, EFFECT), "effect 1 is my.effect in BEFORE and my.other in AFTER"),
        ((EFFECT, OTHER), (EFFECT,), "AFTER lacks effect 2"),
        ((EFFECT,), (EFFECT, EFFECT), "only AFTER has effect 2"),
        ((EFFECT,), (EFFECT.replace("%x", "%y"),), "at effect 1 (my.effect), operand 0 is"),
        ((OTHER,), (OTHER.replace("1", "2"),), "level = 2"),
        ((EFFECT, DIVIDE), (DIVIDE, EFFECT), "AFTER traps before effect 1"),
        ((GUARD, DIVIDE), (DIVIDE, GUARD), "division by zero"),
        ((GUARD,), (), "in BEFORE the assertion 'guard' fails"),
        ((EFFECT, GUARD), (GUARD, EFFECT), "AFTER lacks effect 1"),
        ((), (DIVIDE,), "AFTER faults where BEFORE does not"),
        ((EFFECT, LOOP), (f"scf.if %p {{ {OTHER} }}", EFFECT, LOOP), "my.other in AFTER"),
    ],
)
def test_different(before, after, reason):
    verdict = check(program(*before), program(*after), max_steps=1000)
    assert verdict.status == "different"
    assert reason in str(verdict)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((EFFECT, UNUSED), (UNUSED, EFFECT)),
        ((EFFECT, DIVIDE, OTHER), (EFFECT, OTHER)),
        ((EFFECT, DIVIDE, GUARD), (EFFECT, DIVIDE, GUARD)),
        ((EFFECT, LOOP, OTHER), (EFFECT, OTHER)),
    ],
)
def test_same(before, after):
    verdict = check(program(*before), program(*after), max_steps=1000)
    assert verdict.status == "same", str(verdict)


FOREVER = "%true = arith.constant true\n" + LOOP.replace("%p", "%true")
ZERO = "%zero = arith.constant 0 : i32\n" + DIVIDE.replace("%y", "%zero")
NO_KERNEL = """%m = memref.alloca() : memref<4xi32>
  %c0 = arith.constant 0 : index
  %v = "memref.brand_new"(%m) : (memref<4xi32>) -> i32"""


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ((FOREVER,), (FOREVER,), "the limit of 1000 steps"),
        ((), (LOOP,), "BEFORE ends, but in AFTER the limit of 1000 steps"),
        ((EFFECT, LOOP), (LOOP, EFFECT), "AFTER lacks some of BEFORE's effects"),
        (
            (ZERO,),
            (ZERO,),
            "no trial was usable: in BEFORE, division by zero (arith.divsi at test.mlir:3:",
        ),
        (("func.call @f(%x, %y, %p) : (i32, i32, i1) -> ()",), (), "200 nested calls"),
        (
            (f"scf.if %p {{ {NO_KERNEL} }}",),
            (),
            "BEFORE cannot be run: the executor has no kernel for the op (memref.brand_new",
        ),
        ((), (NO_KERNEL,), "AFTER cannot be run"),
        (("%m = memref.alloc() : memref<99999999999xi32>",), (), "exceeds the limit"),
    ],
)
def test_inconclusive(before, after, reason):
    verdict = check(program(*before), program(*after), max_steps=1000)
    assert verdict.status == "inconclusive"
    assert reason in str(verdict)


def test_trials_that_were_set_aside_are_reported():
    report = str(check(program(DIVIDE, LOOP), program(DIVIDE, LOOP), max_steps=1000))
    assert report.startswith("same")
    assert "because BEFORE faults" in report
    assert "because BEFORE did not end" in report


def test_effects_inside_an_unknown_op_are_seen():
    before = program(f'"my.scope"() ({{ {EFFECT}\n "my.yield"(%x) : (i32) -> () }}) : () -> ()')
    assert check(before, before).status == "same"
    assert check(before, changed(before, EFFECT, "")).status == "different"
    assert check(before, changed(before, '"my.yield"(%x)', '"my.yield"(%y)')).status == "different"


V = "tensor<4xf32>"
PURE = f"""func.func @f(%x: {V}, %y: {V}) -> ({V}, {V}) {{
  %unused = "tfl.gelu"(%x) : ({V}) -> {V}
  %a = "tfl.local_response_normalization"(%x) <{{alpha = 0.5 : f32}}> : ({V}) -> {V}
  %b = arith.addf %x, %y : {V}
  return %a, %b : {V}, {V}
}}"""


def test_a_pure_op_without_a_kernel_may_be_dropped():
    verdict = check(PURE, changed(PURE, "%unused", "//"), trials=4)
    assert verdict.status == "same"
    assert (
        "not interpreted, only compared by use: tfl.gelu, tfl.local_response_normalization"
        in str(verdict)
    )


@pytest.mark.parametrize(
    "name", ["tfl.local_response_normalization", "my.unregistered", "tosa.unregistered"]
)
def test_a_difference_that_rests_on_an_op_without_a_kernel_is_inconclusive(name):
    before = changed(PURE, "tfl.local_response_normalization", name)
    for after in (
        changed(before, '"(%x) <', '"(%y) <'),
        changed(before, "0.5", "0.25"),
        changed(before, "%a =", f"%a = arith.negf %x : {V} //"),
    ):
        for pair in ((before, after), (after, before)):
            verdict = check(*pair, trials=4)
            assert verdict.status == "inconclusive", str(verdict)
            assert name in verdict.summary.partition("rests on")[2]
        verdict = check(before, changed(after, "addf", "subf"))
        assert str(verdict).startswith("different: @f: result 1"), str(verdict)


GUESS = '%g = "tosa.clz"(%x) : (i32) -> i32'
ASK = ('%a = "my.ask"(%x) : (i32) -> i32', '%b = "my.ask"(%y) : (i32) -> i32')
BOTH = "%s = arith.addi %a, %b : i32\nvector.print %s : i32"
NEGATIVE = "%zero = arith.constant 0 : i32\n%n = arith.cmpi slt, %g, %zero : i32"
UNSET = "%m = memref.alloca() : memref<i32>\n%u = memref.load %m[] : memref<i32>"
SHOW = "vector.print %{} : i32".format


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ((GUESS, NEGATIVE, f"scf.if %n {{ {OTHER} }}"), (), "inconclusive"),
        ((GUESS,), (GUESS, DIVIDE.replace("%y", "%g")), "inconclusive"),
        ((GUESS,), (GUESS, DIVIDE), "different"),
        ((GUESS, SHOW("g"), SHOW("x")), (GUESS, UNSET, SHOW("g"), SHOW("u")), "different"),
        ((*ASK, BOTH), (*reversed(ASK), BOTH), "different"),
        ((ASK[0],), (), "different"),
        (
            (ASK[0], ASK[1].replace("%y", "%x"), BOTH),
            (ASK[0], BOTH.replace("%b", "%a")),
            "different",
        ),
    ],
    ids=["branch", "divisor", "fault", "poison", "reordered", "dropped", "merged"],
)
def test_only_a_real_counterexample_is_different(before, after, status):
    verdict = check(program(*before), program(*after), trials=8)
    assert verdict.status == status, str(verdict)


def test_a_dispatch_that_cannot_be_entered_is_pure():
    dispatch = "flow.dispatch @e::@{}(%x) : (tensor<4xf32>) -> tensor<4xf32>"
    first, second = f"%a = {dispatch.format('a')}", f"%b = {dispatch.format('b')}"
    text = (
        "func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {{\n{}\n{}\nreturn %{} : tensor<4xf32> }}"
    )
    assert check(text.format(first, second, "a"), text.format(second, first, "a")).status == "same"
    assert (
        check(text.format(first, second, "a"), text.format(first, second, "b")).status
        == "inconclusive"
    )


R, I = "tensor<!tf_type.resource>", "tensor<i32>"  # noqa: E741
VARIABLE = f"""func.func @f(%x: {I}) -> {I} {{
  "tfl.call_once"() <{{session_init_function = "init"}}> : () -> ()
  %v = "tfl.var_handle"() <{{container = "", shared_name = "v"}}> : () -> {R}
  %old = "tfl.read_variable"(%v) : ({R}) -> {I}
  "tfl.assign_variable"(%v, %x) : ({R}, {I}) -> ()
  "tfl.call_once"() <{{session_init_function = "init"}}> : () -> ()
  %new = "tfl.read_variable"(%v) : ({R}) -> {I}
  %r = "tfl.sub"(%new, %old) <{{fused_activation_function = "NONE"}}> : ({I}, {I}) -> {I}
  %unused = "tfl.read_variable"(%v) : ({R}) -> {I}
  return %r : {I}
}}
func.func private @init() {{
  %v = "tfl.var_handle"() <{{container = "", shared_name = "v"}}> : () -> {R}
  %k = "tfl.pseudo_const"() <{{value = dense<10> : {I}}}> : () -> {I}
  "tfl.assign_variable"(%v, %k) : ({R}, {I}) -> ()
  return
}}"""


def test_variables():
    assert results(VARIABLE, 3) == [-7]
    assert check(VARIABLE, changed(VARIABLE, "%unused", "//")).status == "same"
    assert "a write to variable 'v'" in str(
        check(VARIABLE, changed(VARIABLE, "(%v, %x)", "(%v, %old)"))
    )


def test_a_trap_in_what_replaces_an_op_without_a_kernel_is_inconclusive():
    before = program('%q = "tosa.intdiv"(%x, %y) : (i32, i32) -> i32')
    assert "rests on tosa.intdiv" in check(before, program(DIVIDE), trials=4).summary
