"""Loop values that equal another, or never change."""

import re

import pytest
from xdsl.traits import IsolatedFromAbove, RecursiveMemoryEffect

import xdsl_kernelgen as kg
from benchmarks import workloads
from tests.properties import check_properties
from tests.support import data_path, native, run
from tests.transforms import native_loops
from tests.transforms.test_own_loops import LOOP, context
from tests.transforms.test_reduce_any_while import reduce
from xdsl_kernelgen.transforms.reduce_while import ReduceAnyWhilePass, ReduceWhilePass
from xdsl_kernelgen.transforms.reduce_while.functions import MAX_PATHS

LOOPS = "scf.for", "scf.while", "stablehlo.while", "tf.While", "my.repeat"


def sizes(module):
    return [len(op.results) for op in module.walk() if op.name in LOOPS]


def case(name):
    return data_path(f"cases/loop_values/{name}.mlir").read_text()


@pytest.mark.parametrize("name", ["invariant_carry", "twin_carry"])
def test_a_small_case_ends_as_its_right_version(name):
    assert reduce(case(name))[0].is_structurally_equivalent(kg.parse(case(f"{name}.right")))


@pytest.mark.parametrize(
    ("name", "left"), [("jax_lstm_grad", [15, 4]), ("jax_odeint", [8, 7, 3]), ("tf_while", [3])]
)
def test_what_a_framework_prints(name, left):
    assert sizes(reduce(case(name))[0]) == left


@pytest.mark.native
@pytest.mark.parametrize("name", ["jax_lstm_grad", "jax_odeint"])
def test_iree_gives_the_same_results(name):
    native_loops.compare_program_in_iree(case(name))


def test_the_checker_takes_a_reduced_graph():
    assert check_properties(ReduceAnyWhilePass(), case("tf_while")).is_changed


@pytest.mark.native
def test_so_does_tensorflow():
    script = """import sys, tensorflow as tf
print(tf.mlir.experimental.run_pass_pipeline(sys.stdin.read(), "tf-functional-control-flow-to-regions"))"""
    output = run(native("tf"), "-c", script, stdin=kg.to_text(reduce(case("tf_while"))[0])).stdout
    assert ':3 = "tf.WhileRegion"' in output


# Which values are equal. `%a` and `%b` start so, and each test gives the code for the next ones.

CALLEES = """
func.func private @twice(%v: f32) -> f32 { %w = arith.addf %v, %v : f32
  return %w : f32 }
func.func private @double(%v: f32) -> f32 { %w = arith.addf %v, %v : f32
  return %w : f32 }
func.func private @both(%u: f32, %v: f32) -> (f32, f32) { %p = arith.negf %u : f32
  %q = arith.negf %v : f32
  return %p, %q : f32, f32 }
func.func private @read(%v: f32, %m: memref<f32>) -> f32 { %w = memref.load %m[] : memref<f32>
  %sum = arith.addf %v, %w : f32
  return %sum : f32 }
func.func private @either(%p: i1, %u: f32, %v: f32) -> f32 { cf.cond_br %p, ^yes, ^no
  ^yes: return %v : f32
  ^no: %w = arith.negf %u : f32
  return %w : f32 }
func.func private @outside(f32) -> f32
"""


def pair(body, second="%x", before=""):
    return f"""func.func @main(%x: f32, %y: f32, %p: i1, %q: i1, %m: memref<f32>) -> (f32, f32) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      {before}
      %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x, %b = {second}) -> (f32, f32) {{
        {body}
        scf.yield %a1, %b1 : f32, f32
      }}
      return %r#0, %r#1 : f32, f32
    }}{CALLEES}"""


def each(code, first="", second=None):
    """`code` for `%a` and then for `%b`, with `$` for the letter and the two variants for `?`."""
    variants = first, first if second is None else second
    return "\n".join(
        code.replace("$", v).replace("?", x) for v, x in zip("ab", variants, strict=True)
    )


SCALED = "%$k = arith.constant ? : f32\n%$1 = arith.mulf %$, %$k : f32"
BRANCH = """%$1 = scf.if ? -> f32 { %$n = arith.negf %$ : f32
  scf.yield %$n : f32 } else { scf.yield %y : f32 }"""
INNER = """%$1 = scf.for %$j = %c0 to ? step %c1 iter_args(%$v = %$) -> f32 {
  %$w = arith.addf %$v, %y : f32
  scf.yield %$w : f32 }"""
COUNTED = """%$1 = scf.for %$j = %c0 to %c3 step %c1 iter_args(%$v = %$) -> f32 {
  %$k = arith.index_cast ? : index to i32
  %$f = arith.sitofp %$k : i32 to f32
  %$w = arith.addf %$v, %$f : f32
  scf.yield %$w : f32 }"""
GENERATED = """%$t = tensor.generate { ^bb0(%$j: index, %$l: index):
  %$k = arith.index_cast ? : index to i32
  %$f = arith.sitofp %$k : i32 to f32
  %$w = arith.addf %$, %$f : f32
  tensor.yield %$w : f32 } : tensor<2x2xf32>
%$1 = tensor.extract %$t[%c0, %c1] : tensor<2x2xf32>"""
NESTED = """%$t = linalg.generic {indexing_maps = [affine_map<(d) -> (d)>], iterator_types = ["parallel"]}
  outs(%init : tensor<2xf32>) { ^bb0(%$out: f32):
  %$j = linalg.index 0 : index
  %$u = linalg.generic {indexing_maps = [affine_map<(d) -> (d)>], iterator_types = ["parallel"]}
    outs(%init : tensor<2xf32>) { ^bb0(%$in: f32):
    %$l = linalg.index 0 : index
    %$k = arith.index_cast ? : index to i32
    %$f = arith.sitofp %$k : i32 to f32
    linalg.yield %$f : f32 } -> tensor<2xf32>
  %$w = tensor.extract %$u[%c0] : tensor<2xf32>
  linalg.yield %$w : f32 } -> tensor<2xf32>
%$1 = tensor.extract %$t[%c1] : tensor<2xf32>"""
BLOCKS = """%$1 = scf.execute_region -> f32 { cf.cond_br %p, ?
  ^yes: scf.yield %$ : f32
  ^no: scf.yield %y : f32 }"""
LOADED = "%$w = memref.load %m[] : memref<f32>\n%$1 = arith.addf %$, %$w : f32\n"
STORE = "memref.store %$1, %m[] : memref<f32>"
BOTH = "%n:2 = func.call @both(%a, %b) : (f32, f32) -> (f32, f32)\n"

EQUAL = {
    "own constants": each(SCALED, "2.0"),
    "crossed": "%a1 = arith.subf %a, %b : f32\n%b1 = arith.subf %b, %a : f32",
    "one function": each("%$1 = func.call @twice(%$) : (f32) -> f32"),
    "two functions": each("%$1 = func.call ?(%$) : (f32) -> f32", "@twice", "@double"),
    "a call and an op": "%a1 = func.call @twice(%a) : (f32) -> f32\n%b1 = arith.addf %b, %b : f32",
    "one call": BOTH + "%a1 = math.exp %n#0 : f32\n%b1 = math.exp %n#1 : f32",
    "two branches": each(BRANCH, "%p"),
    "a choice of either": """%e = scf.if %p -> f32 { scf.yield %a : f32 } else { scf.yield %b : f32 }
        %a1 = arith.negf %e : f32\n%b1 = arith.negf %b : f32""",
    "two inner loops": each(INNER, "%c2"),
    "their counters": each(COUNTED.replace("?", "%$j")),
    "two regions": each(GENERATED.replace("?", "%$j")),
    "one effect": "%w = func.call @outside(%y) : (f32) -> f32\n"
    + each("%$1 = arith.addf %$, %w : f32"),
}
DIFFERENT = {
    "constants": each(SCALED, "2.0", "3.0"),
    "zeros": each(SCALED, "0.0", "-0.0"),
    "NaNs": each(SCALED, "0x7FC00000", "0x7FC00001"),
    "ops": each("%$1 = ? %$, %y : f32", "arith.addf", "arith.subf"),
    "attributes": each("%$1 = arith.addf %$, %y ? : f32", "", "fastmath<fast>"),
    "order": "%a1 = arith.subf %a, %y : f32\n%b1 = arith.subf %y, %b : f32",
    "results": """%v = arith.bitcast %a : f32 to i32\n%n:2 = arith.mulsi_extended %v, %v : i32
        %a1 = arith.bitcast %n#0 : i32 to f32\n%b1 = arith.bitcast %n#1 : i32 to f32""",
    "conditions": each(BRANCH, "%p", "%q"),
    "trip counts": each(INNER, "%c2", "%c3"),
    "counters": each(COUNTED, "%aj", "%i"),
    "arguments of regions": each(GENERATED, "%aj", "%bl"),
    "indices": "%init = tensor.splat %a : tensor<2xf32>\n" + each(NESTED, "%aj", "%bl"),
    "successors": each(BLOCKS, "^yes, ^no", "^no, ^yes"),
    "returns": each("%$1 = func.call @either(%p, %$, ?) : (i1, f32, f32) -> f32", "%x", "%y"),
    "unknown calls": each("%$1 = func.call @outside(%$) : (f32) -> f32"),
    "loads": each(LOADED + STORE),
    "loads in a call": each("%$1 = func.call @read(%$, %m) : (f32, memref<f32>) -> f32\n" + STORE),
}


@pytest.mark.parametrize("body", EQUAL.values(), ids=EQUAL)
def test_equal_values_become_one(body):
    module, remarks = reduce(pair(body))
    assert sizes(module)[0] == 1
    assert "merged #1 into #0" in remarks
    check_properties(ReduceAnyWhilePass(), pair(body))


@pytest.mark.parametrize("body", DIFFERENT.values(), ids=DIFFERENT)
def test_values_that_may_differ_stay(body):
    assert sizes(reduce(pair(body))[0])[0] == 2


def test_so_do_those_that_start_differently():
    assert sizes(reduce(pair(EQUAL["own constants"], second="%y"))[0]) == [2]


def test_values_of_two_types_are_not_called_equal():
    text = """func.func @f(%x: f32, %n: index) -> (f16, bf16) {
      %a0 = arith.truncf %x : f32 to f16
      %b0 = arith.truncf %x : f32 to bf16
      %r:2 = scf.for %i = %n to %n step %n iter_args(%a = %a0, %b = %b0) -> (f16, bf16) {
        %y = math.exp %x : f32
        %a1 = arith.truncf %y : f32 to f16
        %b1 = arith.truncf %y : f32 to bf16
        scf.yield %a1, %b1 : f16, bf16
      }
      return %r#0, %r#1 : f16, bf16
    }"""
    assert "equal" not in reduce(text)[1]


@pytest.mark.parametrize("name", ["twice", "read"])
def test_a_function_that_many_calls_reach_is_compared_as_a_whole(name):
    call = {"twice": "func.call @twice(%$) : (f32) -> f32", "read": "func.call @read(%$, %m) : (f32, memref<f32>) -> f32"}[name]  # fmt: skip
    others = "".join(f"%o{n} = {call.replace('$', 'x')}\nvector.print %o{n} : f32\n" for n in range(MAX_PATHS))  # fmt: skip
    module, _ = reduce(pair(each(f"%$1 = {call}\n{STORE}"), before=others))
    assert sizes(module) == [1 if name == "twice" else 2]


def test_the_code_of_the_second_goes_although_something_else_uses_it():
    module, _ = reduce(pair(EQUAL["own constants"] + "\nvector.print %b1 : f32"))
    assert kg.to_text(module).count("arith.mulf") == 1


def test_other_code_that_is_there_twice_stays():
    twice = each("%$e = math.exp %y : f32\nvector.print %$e : f32")
    assert kg.to_text(reduce(pair(f"{EQUAL['crossed']}\n{twice}"))[0]).count("math.exp") == 2


def test_code_in_a_branch_does_not_serve_code_outside_it():
    inside = "scf.if %p { %e = math.exp %b : f32\nvector.print %e : f32 }"
    check_properties(ReduceAnyWhilePass(), pair(f"{inside}\n{each('%$1 = math.exp %$ : f32')}"))


@pytest.mark.parametrize(
    "value", ["dense_resource<__elided__>", f'dense<"0x{"0000803F" * 1023}00000000">']
)
def test_weights_are_not_compared(value):
    code = f"""%$k = arith.constant {value} : tensor<1024xf32>
    %$w = tensor.extract %$k[%i] : tensor<1024xf32>\n%$1 = arith.addf %$, %$w : f32"""
    assert sizes(reduce(pair(each(code)))[0]) == [2]


# Values that never change. `%a` does.

CHANGES = "%a1 = arith.addf %a, %b : f32\n"
PASSED_THROUGH = (
    "%b1 = scf.for %j = %c0 to %i step %c1 iter_args(%v = %b) -> f32 { scf.yield ? : f32 }"
)


@pytest.mark.parametrize(
    ("body", "before", "left"),
    [
        (PASSED_THROUGH.replace("?", "%v"), "%s = math.exp %y : f32", 1),
        (PASSED_THROUGH.replace("?", "%s"), "%s = math.exp %y : f32", 1),
        (PASSED_THROUGH.replace("?", "%y"), "%s = math.exp %y : f32", 2),
        ("%b1 = math.exp %y : f32", "%s = math.exp %y : f32", 1),
        ("%b1 = math.exp %b : f32", "%s = math.exp %y : f32", 2),
        ("%b1 = arith.constant 1.0 : f32", "%s = arith.constant 1.0 : f32", 1),
    ],
)
def test_a_value_that_never_changes_leaves(body, before, left):
    text = pair(CHANGES + body, "%s", before)
    module, remarks = reduce(text)
    assert sizes(module)[0] == left
    assert ("took out #1, which never changes" in remarks) == (left == 1)
    check_properties(ReduceAnyWhilePass(), text)


def scf_while(name, start, forwarded, inside=""):
    return f"""{name}:2 = scf.while (%i = %zero) : (i32) -> (i32, i32) {{
        %five = arith.constant 5 : i32
        %square = arith.muli %i, %i : i32
        %go = arith.cmpi slt, %i, %five : i32
        scf.condition(%go) %i, {forwarded} : i32, i32
      }} do {{ ^bb0(%j: i32, %k: i32):
        {inside}
        %next = arith.addi %j, {start} : i32
        scf.yield %next : i32
      }}"""


def with_whiles(*loops):
    return f"""func.func @main(%x: i32) -> i32 {{
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      {chr(10).join(loops)}
      return %r#1 : i32
    }}"""


@pytest.mark.parametrize(
    ("forwarded", "left"), [("%x", 1), ("%five", 1), ("%i", 1), ("%square", 2)]
)
def test_what_the_condition_of_a_while_passes_on(forwarded, left):
    text = with_whiles(scf_while("%r", "%one", forwarded, "vector.print %k : i32"))
    assert sizes(reduce(text)[0]) == [left]
    check_properties(ReduceAnyWhilePass(), text)


def test_the_last_value_of_a_loop_is_not_each_value_of_one_like_it():
    inner = """%t:2 = scf.for %n = %zero to %one step %one iter_args(%a = %k, %b = %r#1) -> (i32, i32) : i32 {
      vector.print %a : i32
      vector.print %b : i32
      %c = arith.addi %a, %one : i32
      %d = arith.addi %b, %one : i32
      scf.yield %c, %d : i32, i32
    }"""
    text = with_whiles(
        scf_while("%r", "%one", "%square"), scf_while("%s", "%one", "%square", inner)
    )
    check_properties(ReduceAnyWhilePass(), text)


def test_an_inner_loop_is_not_like_the_one_around_it():
    text = """func.func @main(%x: i32) {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %three = arith.constant 3 : i32
      %r = scf.for %i = %zero to %three step %one iter_args(%a = %x) -> i32 : i32 {
        %s = scf.for %j = %zero to %three step %one iter_args(%b = %x) -> i32 : i32 {
          %t:2 = scf.for %k = %zero to %three step %one iter_args(%c = %a, %d = %b) -> (i32, i32) : i32 {
            vector.print %c : i32
            vector.print %d : i32
            %c1 = arith.addi %c, %one : i32
            %d1 = arith.addi %d, %one : i32
            scf.yield %c1, %d1 : i32, i32
          }
          %b1 = arith.addi %b, %one : i32
          scf.yield %b1 : i32
        }
        %a1 = arith.addi %a, %one : i32
        scf.yield %a1 : i32
      }
      return
    }"""
    assert sizes(reduce(text)[0]) == [1, 1, 2]


@pytest.mark.parametrize(
    ("make", "left"),
    [
        (workloads.twin_shift_registers, [150]),
        (workloads.loops_in_a_row, [1] * 50),
        (workloads.outlined_nest, [1] * 50),
    ],
)
def test_a_long_chain_takes_one_run(make, left):
    assert sizes(reduce(make(300))[0]) == left


# Loops that cannot capture.

T = "tensor<i32>"


def tf_loops(*starts, inside="", argument="", type=T, visibility="private"):
    """Each carries a counter `%i`, its twin `%j`, and a step `%k`."""
    three, arguments = f"({T}, {T}, {T})", f"(%i: {T}, %j: {T}, %k: {type} {argument})"
    loops = "\n".join(
        f'%r{n}:3 = "tf.While"({start}) {{cond = @cond, body = @body}} : {three} -> {three}\n'
        f'"tf.PrintV2"(%r{n}#0, %r{n}#1) : ({T}, {T}) -> ()'
        for n, start in enumerate(starts)
    )
    return f"""func.func @main(%x: {T}, %y: {T}) {{
      %two = "tf.Const"() {{value = dense<2> : {T}}} : () -> {T}
      %also_two = "tf.Const"() {{value = dense<2> : {T}}} : () -> {T}
      %three = "tf.Const"() {{value = dense<3> : {T}}} : () -> {T}
      {loops}
      return
    }}
    func.func private @cond{arguments} -> tensor<i1> {{
      %go = "tf.Less"(%j, %k) : ({T}, {type}) -> tensor<i1>
      return %go : tensor<i1>
    }}
    func.func {visibility} @body{arguments} -> ({T}, {T}, {type}) {{
      {inside}
      %i1 = "tf.AddV2"(%i, %k) : ({T}, {type}) -> {T}
      %j1 = "tf.AddV2"(%j, %k) : ({T}, {type}) -> {T}
      %j2 = "tf.Identity"(%j1) : ({T}) -> {T}
      %k1 = "tf.Identity"(%k) : ({type}) -> {type}
      return %i1, %j2, %k1 : {T}, {T}, {type}
    }}"""


def test_a_constant_moves_into_the_functions():
    module, remarks = reduce(tf_loops("%x, %x, %two"))
    assert "from 3 values to 1: merged #1 into #0; took out #2, which never changes" in remarks
    main, cond, body = (str(function).count("dense<2>") for function in module.ops)
    assert (main, cond, body) == (1, 1, 1)  # That of `@main` was unused before.


def test_any_other_value_stays_and_says_why():
    module, remarks = reduce(tf_loops("%x, %x, %y"))
    assert sizes(module) == [2]
    assert "#2 never changes, but the loop can take only constants from outside" in remarks


def test_a_constant_of_another_type_stays_outside():
    _, remarks = reduce(tf_loops("%x, %x, %two", type="tensor<*xi32>"))
    assert "#2 never changes, but the types differ: tensor<*xi32> and tensor<i32>" in remarks


@pytest.mark.parametrize(
    ("second", "left", "copies"),
    [
        ("%y, %y, %also_two", [1, 1], 0),
        ("%y, %y, %three", [1, 1], 2),
        ("%x, %y, %two", [1, 2], 2),
    ],
)
def test_loops_share_their_functions_if_they_agree(second, left, copies):
    text = tf_loops("%x, %x, %two", second)
    module, remarks = reduce(text)
    assert (sizes(module), f"{copies} functions cloned" in remarks) == (left, True)
    check_properties(ReduceAnyWhilePass(), text)


def test_a_function_is_copied_for_the_sake_of_one_that_it_calls():
    calls = "".join(f"func.call @outer(%x, {y}) : ({T}, {T}) -> ()\n" for y in ("%x", "%y"))
    text = f"""{tf_loops("%x, %y, %two").replace("@main", "private @inner")}
    func.func private @outer(%x: {T}, %y: {T}) {{ func.call @inner(%x, %y) : ({T}, {T}) -> ()
      return }}
    func.func @main(%x: {T}, %y: {T}) {{ {calls} return }}"""
    assert sizes(reduce(text)[0]) == [1, 2]
    check_properties(ReduceAnyWhilePass(), text)


def tf_function(name, lines, results=f"%r : {T}", arguments="%v"):
    declared = ", ".join(f"{each}: {T}" for each in arguments.split())
    return f"func.func private @{name}({declared}) -> ({results.partition(':')[2]}) {{ {lines}\nreturn {results} }}\n"  # fmt: skip


def below(name, bound, arguments="%v"):
    lines = f"""%end = "tf.Const"() {{value = dense<{bound}> : {T}}} : () -> {T}
    %go = "tf.Less"(%v, %end) : ({T}, {T}) -> tensor<i1>"""
    return tf_function(name, lines, "%go : tensor<i1>", arguments)


STEPS = below("below_5", 5) + below("below_9", 9)
STEPS += tf_function("square", f'%r = "tf.Square"(%v) : ({T}) -> {T}')
STEPS += tf_function("negate", f'%r = "tf.Neg"(%v) : ({T}) -> {T}')
TF_WHILE = f'%$2 = "tf.While"(%$) {{cond = ?, body = @square}} : ({T}) -> {T}'
TF_IF = f'%$2 = "tf.If"(?, %$) {{then_branch = @square, else_branch = @negate}} : ({T}, {T}) -> {T}'


@pytest.mark.parametrize(
    ("code", "first", "second", "left"),
    [
        (TF_WHILE, "@below_5", "@below_5", 1),
        (TF_WHILE, "@below_5", "@below_9", 2),
        (TF_IF, "%a", "%b", 1),
        (TF_IF, "%a", "%a1", 2),
    ],
)
def test_functions_that_a_loop_or_a_branch_names_are_seen_through(code, first, second, left):
    two = f"({T}, {T})"
    body = f'%a1 = "tf.Neg"(%a) : ({T}) -> {T}\n{each(code, first, second)}'
    text = f"""func.func @main(%x: {T}) -> {two} {{
      %r:2 = "tf.While"(%x, %x) {{cond = @cond, body = @body}} : {two} -> {two}
      return %r#0, %r#1 : {T}, {T}
    }}{below("cond", 99, "%v %b")}{tf_function("body", body, f"%a2, %b2 : {T}, {T}", "%a %b")}{STEPS}"""
    assert sizes(reduce(text)[0])[0] == left


def test_a_loop_of_functions_is_not_like_the_one_around_it():
    """Both count from 2 by squaring, and the inner one also carries the outer one's count."""
    two, square = f"({T}, {T})", f'%r = "tf.Square"(%v) : ({T}) -> {T}'
    start = f'%two = "tf.Const"() {{value = dense<2> : {T}}} : () -> {T}'
    inner = f'{start}\n%s:2 = "tf.While"(%two, %v) {{cond = @cond, body = @inner}} : {two} -> {two}'
    shown = f'{square}\n%t:2 = "tf.While"(%v, %w) {{cond = @cond, body = @show}} : {two} -> {two}'
    show = f'{square}\n%q = "tf.Square"(%w) : ({T}) -> {T}\n"tf.Probe"(%v, %w) : {two} -> ()'
    text = f"""func.func @main() {{ {start}
      %r = "tf.While"(%two) {{cond = @below_9, body = @outer}} : ({T}) -> {T}
      return
    }}{below("below_9", 9)}{below("cond", 9, "%v %w")}{tf_function("outer", f"{inner} {square}")}"""
    text += tf_function("inner", shown, f"%r, %w : {T}, {T}", "%v %w")
    text += tf_function("show", show, f"%r, %q : {T}, {T}", "%v %w")
    check_properties(ReduceAnyWhilePass(), text)


def test_a_public_body_is_copied():
    module, _ = reduce(tf_loops("%x, %x, %two", visibility=""))
    _, _, body, copy = module.ops
    assert (str(body).count("tf.AddV2"), str(copy).count("tf.AddV2"), sizes(module)) == (2, 1, [1])


@pytest.mark.parametrize(
    ("starts", "visibility", "left"),
    [(1, "private", [1]), (1, "", [3]), (2, "private", [3, 3])],
)
def test_a_body_with_random_numbers_is_not(starts, visibility, left):
    noise = f'%noise = "tf.RandomUniform"(%i) : ({T}) -> tensor<*xf32>'
    text = tf_loops(*["%x, %x, %two", "%x, %y, %y"][:starts], inside=noise, visibility=visibility)
    module, remarks = reduce(text)
    assert (sizes(module), "0 functions cloned" in remarks) == (left, True)
    assert ("not compared, since @body is not copied: a copy of its" in remarks) == (left != [1])


def test_random_numbers_are_never_equal():
    text = re.sub(r'"tf.AddV2"', '"tf.RandomUniformInt"', tf_loops("%x, %x, %two"))
    assert sizes(reduce(text)[0]) == [2]


def test_the_tfl_pass_names_a_tf_while():
    (remark,) = ReduceWhilePass().run(kg.parse(tf_loops("%x, %x, %two"))).remarks
    assert "passed over 'tf.While'" in remark.message


@pytest.mark.parametrize(
    ("traits", "start", "left"),
    [([], "%y", 1), ([IsolatedFromAbove()], "%y", 2), ([IsolatedFromAbove()], "%two", 1)],
)
def test_a_loop_of_the_users_own(traits, start, left):
    text = f"""func.func @f(%n: index, %x: f32, %y: f32) -> (f32, f32) {{
      %two = arith.constant 2.0 : f32
      %r:3 = "my.repeat"(%n, %x, %x, {start}) ({{ ^bb0(%a: f32, %b: f32, %k: f32):
        {each("%$1 = arith.mulf %$, %k : f32")}
        "my.end"(%a1, %b1, %k) : (f32, f32, f32) -> ()
      }}) : (index, f32, f32, f32) -> (f32, f32, f32)
      return %r#0, %r#1 : f32, f32
    }}"""
    module, _ = reduce(text, ctx=context(LOOP, RecursiveMemoryEffect(), *traits))
    assert sizes(module) == [left]


@pytest.mark.parametrize(("effects", "left"), [([RecursiveMemoryEffect()], 1), ([], 2)])
def test_two_loops_with_unknown_effects_may_run_differently(effects, left):
    inner = """%$1 = "my.repeat"(%i, %$) ({ ^bb0(%$v: f32): %$w = arith.negf %$v : f32
      "my.end"(%$w) : (f32) -> () }) : (index, f32) -> f32"""
    assert sizes(reduce(pair(each(inner)), ctx=context(LOOP, *effects))[0])[0] == left


# Attributes of a value.


def sharded(attributes, on_argument=""):
    """`%a` and `%b` are equal, and `%k` never changes."""
    return f"""!t = tensor<4xf32>
    func.func @main(%x: !t, %w: !t {on_argument}, %go: tensor<i1>) -> (!t, !t) {{
      %r:3 = stablehlo.while(%a = %x, %b = %x, %k = %w) : !t, !t, !t attributes {{{attributes}}}
      cond {{ stablehlo.return %go : tensor<i1> }} do {{
        {each("%$1 = stablehlo.add %$, %k : !t")}
        stablehlo.return %a1, %b1, %k : !t, !t, !t
      }}
      return %r#0, %r#1 : !t, !t
    }}"""


ROWS, WHOLE = '<@m, [{"x"}]>', "<@m, [{}]>"
ONE, ALL = "{maximal device=1}", "{replicated}"


def shardy(*entries):
    return f"sdy.sharding = #sdy.sharding_per_value<[{', '.join(entries)}]>"


def xla(*entries):
    return f'mhlo.sharding = "{{{", ".join(entries)}}}"'


@pytest.mark.parametrize(
    ("before", "on_argument", "after"),
    [
        (shardy(ROWS, ROWS, WHOLE), "", shardy(ROWS, WHOLE)),
        (shardy(ROWS, WHOLE, WHOLE), "", shardy(ROWS, WHOLE, WHOLE)),
        (shardy(ROWS, ROWS, WHOLE), f"{{sdy.sharding = #sdy.sharding{WHOLE}}}", shardy(ROWS)),
        (shardy(ROWS, ROWS, WHOLE), f"{{sdy.sharding = #sdy.sharding{ROWS}}}", shardy(ROWS, WHOLE)),
        (xla(ONE, ONE, ALL), "", xla(ONE, ALL)),
        (xla(ONE, ALL, ALL), f'{{mhlo.sharding = "{ALL}"}}', xla(ONE, ALL)),
        (f"f = {{{xla(ONE, ALL, ALL)}}}", "", f"f = {{{xla(ONE, ALL, ALL)}}}"),
    ],
)
def test_a_sharding_is_never_lost(before, on_argument, after):
    module, remarks = reduce(sharded(before, on_argument))
    assert f"attributes {{{after}}}\n" in kg.to_text(module)
    assert ("sharding' would be lost" in remarks) == (sizes(module) != [1])


def test_an_unknown_attribute_leaves_the_loop_as_it_is():
    text = sharded("my.layouts = [1, 2, 3]")
    assert kg.to_text(reduce(text)[0]) == kg.to_text(kg.parse(text))


@pytest.mark.parametrize(
    ("argument", "left"), [('{tf._user_specified_name = "k"}', 1), ('{tf.device = "GPU:0"}', 2)]
)
def test_an_attribute_of_an_argument_counts_too(argument, left):
    assert sizes(reduce(tf_loops("%x, %x, %two", argument=argument))[0]) == [left]


def test_tokens_stay_in_the_loop():
    text = """func.func @main(%t: !stablehlo.token, %go: tensor<i1>) -> !stablehlo.token {
      %r = stablehlo.while(%a = %t) : !stablehlo.token
      cond { stablehlo.return %go : tensor<i1> } do { stablehlo.return %a : !stablehlo.token }
      return %r : !stablehlo.token
    }"""
    assert kg.to_text(reduce(text)[0]) == kg.to_text(kg.parse(text))
