"""`tfl-reduce-while` on the shared files, and on programs that are too large for a lit test."""

import random

import pytest

from tests.generators.reduce_while import program
from tests.support import data_files, llvm, run, shared
from xdsl_kernelgen import parse, to_text
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.transforms.reduce_while import ReduceWhilePass
from xdsl_kernelgen.transforms.reduce_while.functions import MAX_PATHS

T, B = "tensor<i32>", "tensor<i1>"

CORPUS = {
    "bilstm": ([6, 6, 5], [5, 5, 4]),
    "lstm": ([6], [5]),
    "lstm_flex": ([6], [5]),
    "cond_in_loop": ([5], [3]),
    "nested": ([6, 5], [4, 3]),
    "variables": ([6], [4]),
}


def sizes(module):
    return [len(op.operands) for op in walk(module) if op.name == "tfl.while"]


def functions(module):
    return [op.sym_name.data for op in module.ops]


def reduce(text):
    """The reduced module and its report, after checking that a second run has nothing to do."""
    module = parse(text, allow_unregistered=True)
    report = ReduceWhilePass().run(module)
    module.verify()
    once = to_text(module)
    again = ReduceWhilePass().run(module)
    assert to_text(module) == once
    assert not any(again.summary.values())
    return module, report


def listed(pattern, count):
    return ", ".join(pattern.format(i) for i in range(count))


def outlined_loop(result, operands, cond, body, types):
    count, types = len(types), ", ".join(types)
    header = ", ".join(f"%a{i}: {type}" for i, type in enumerate(types.split(", ")))
    return f"""{result}:{count} = "tfl.while"({operands}) ({{
    ^bb0({header}):
      %go = func.call @{cond}({listed("%a{}", count)}) : ({types}) -> {B}
      "tfl.yield"(%go) : ({B}) -> ()
    }}, {{
    ^bb0({header}):
      %n:{count} = func.call @{body}({listed("%a{}", count)}) : ({types}) -> ({types})
      "tfl.yield"({listed("%n#{}", count)}) : ({types}) -> ()
    }}) : ({types}) -> ({types})
    """


def loop(result, operands="%x, %x, %x", body="body"):
    return outlined_loop(result, operands, "cond", body, [T] * 3)


def step(name, lines, results="%i, %a, %b", visibility="private"):
    """A function that fits as the body of `loop`. Those that are one change each value in its way."""
    header = f"func.func {visibility} @{name}(%i: {T}, %a: {T}, %b: {T}) -> ({T}, {T}, {T})"
    if name in ("body", "f0"):
        for op, result in zip(("abs", "neg", "square"), results.split(", "), strict=True):
            lines += f'\n%{op} = "tfl.{op}"({result}) : ({T}) -> {T}'
        results = "%abs, %neg, %square"
    return f"{header} {{\n{lines}\nreturn {results} : {T}, {T}, {T}\n}}\n"


def forward(name, callee):
    call = f"%r:3 = call @{callee}(%i, %a, %b) : ({T}, {T}, {T}) -> ({T}, {T}, {T})"
    return step(name, call, "%r#0, %r#1, %r#2")


def entry(name, lines, result):
    return f"func.func @{name}(%x: {T}) -> {T} {{\n{lines}\nreturn {result} : {T}\n}}\n"


COND = f"""func.func private @cond(%i: {T}, %a: {T}, %b: {T}) -> {B} {{
  %go = tfl.less(%i, %i) : ({T}, {T}) -> {B}
  return %go : {B}
}}
"""


@pytest.mark.parametrize(
    ("kernel", "kept"),
    [
        ("add_n", 1),
        ("basic_lstm", 3),
        ("lstm", 3),
        ("svdf", 3),
        ("unidirectional_sequence_lstm", 3),
        ("unidirectional_sequence_rnn", 3),
        ("bidirectional_sequence_lstm", 3),
        ("bidirectional_sequence_rnn", 3),
        ("rnn", 3),
    ],
)
def test_a_kernel_that_writes_to_its_inputs_stays_without_users(kernel, kept):
    count = {"basic_lstm": 4, "bidirectional_sequence_lstm": 2}.get(kernel, 1)
    line = f'%dead:{count} = "tfl.{kernel}"(%a, %b) : ({T}, {T}) -> ({listed(T, count)})'
    module, report = reduce(COND + step("body", line) + entry("main", loop("%r"), "%r#0"))
    assert sizes(module) == [kept]
    assert (f"#1, #2 for the effects of 'tfl.{kernel}'" in report.as_text()) == (kept == 3)


@pytest.mark.parametrize("path", data_files("corpus/tfl/*.mlir", exclude=("inlined", "captured")))
def test_outlined_models(path):
    before = parse(path.read_text())
    after, report = reduce(path.read_text())
    on_loops = [remark for remark in report.remarks if remark.message.startswith("loop")]
    assert len(on_loops) == len(sizes(before))
    if expected := CORPUS.get(path.name.partition(".")[0]):
        assert (sizes(before), sizes(after)) == expected
        assert report.summary["loop_values_dropped"] == sum(expected[0]) - sum(expected[1])
        assert functions(after) == functions(before)
    else:
        assert to_text(after) == to_text(before)
        assert all(remark.blocker and not remark.applied for remark in report.remarks)


@pytest.mark.parametrize("path", data_files("corpus/tfl/*.inlined.mlir"))
def test_removes_at_least_what_the_native_pass_does(path):
    ours, _ = reduce(path.read_text())
    native = parse(path.with_suffix(".native.mlir").read_text())
    assert all(a <= b for a, b in zip(sizes(ours), sizes(native), strict=True))
    assert len([*walk(ours)]) <= len([*walk(native)])


@pytest.mark.native
def test_passes_the_lit_test_of_the_native_pass():
    path = shared("upstream/passes/reduce_while_operands.mlir")
    run(llvm("FileCheck"), path, stdin=run("kernelgen-opt", "-tfl-reduce-while", path).stdout)


@pytest.mark.parametrize("seed", range(40))
def test_a_report_accounts_for_every_loop(seed):
    module, report = reduce(program(random.Random(seed)))
    on_loops = [remark for remark in report.remarks if remark.message.startswith("loop")]
    assert len(on_loops) == len(sizes(module)) + report.summary["loops_removed"]


def test_a_module_without_loops_is_left_alone():
    text = step("idle", "") + forward("caller", "idle")
    module, report = reduce(text)
    assert to_text(module) == to_text(parse(text))
    assert not report.remarks


@pytest.mark.parametrize(("returned", "kept"), [(0, 1), (700, 701), (1999, 2000)])
@pytest.mark.slow
def test_values_that_feed_each_other(returned, kept):
    count = 2000
    arguments, types = listed(f"%v{{}}: {T}", count), ", ".join([T] * count)
    text = f"""func.func private @cond({arguments}) -> {B} {{
      %go = tfl.less(%v0, %v0) : ({T}, {T}) -> {B}
      return %go : {B}
    }}
    func.func private @body({arguments}) -> ({types}) {{
      %next = "tfl.abs"(%v0) : ({T}) -> {T}
      return %next, {listed("%v{}", count - 1)} : {types}
    }}
    """
    wide = outlined_loop("%r", ", ".join(["%x"] * count), "cond", "body", [T] * count)
    module, report = reduce(text + entry("main", wide, f"%r#{returned}"))
    assert sizes(module) == [kept]
    assert len(report.remarks[0].message) < 300


def test_a_dead_value_goes_from_a_deep_nest():
    depth, text = 254, ""
    for level in range(depth):
        outer = f"%i{level - 1}, %d{level - 1}" if level else "%x, %x"
        text += f"""%r{level}:2 = "tfl.while"({outer}) ({{
        ^bb0(%c: {T}, %e: {T}):
          %go = tfl.less(%c, %c) : ({T}, {T}) -> {B}
          "tfl.yield"(%go) : ({B}) -> ()
        }}, {{
        ^bb0(%i{level}: {T}, %d{level}: {T}):
        """
    text += f'%next = "tfl.abs"(%i{depth - 1}) : ({T}) -> {T}\n'
    for level in reversed(range(depth)):
        inner = f"%r{level + 1}#0, %r{level + 1}#1" if level + 1 < depth else "%next, %x"
        text += f'"tfl.yield"({inner}) : ({T}, {T}) -> ()\n}}) : ({T}, {T}) -> ({T}, {T})\n'
    assert sizes(reduce(entry("main", text, "%r0#0"))[0]) == [1] * depth


@pytest.mark.parametrize(("last", "kept"), [("", 2), (f'"tf.Print"(%b) : ({T}) -> ()', 3)])
@pytest.mark.slow
def test_a_long_chain_of_calls(last, kept):
    chain = "".join(forward(f"f{i}", f"f{i + 1}") for i in range(1500)) + step("f1500", last)
    module, report = reduce(COND + chain + entry("main", loop("%r", body="f0"), "%r#1"))
    assert sizes(module) == [kept]
    assert ("#2 for the effects of 'tf.Print'" in report.as_text()) == (kept == 3)


def test_calls_that_fan_out_are_not_followed_down_every_path():
    signature = f"({T}, {T}, {T}) -> ({T}, {T}, {T})"
    levels = "".join(
        step(
            f"f{i}",
            f"%p:3 = call @f{i + 1}(%i, %a, %b) : {signature}\n"
            f"%q:3 = call @f{i + 1}(%p#0, %p#1, %p#2) : {signature}",
            "%q#0, %q#1, %q#2",
        )
        for i in range(16)
    )
    text = COND + levels + step("f16", "") + entry("main", loop("%r", body="f0"), "%r#1")
    module, report = reduce(text)
    assert sizes(module) == [2]
    assert report.summary["functions_cloned"] == 0


@pytest.mark.parametrize(("count", "kept"), [(MAX_PATHS, 2), (MAX_PATHS + 1, 3)])
def test_only_so_many_loops_get_a_body_of_their_own(count, kept):
    entries = (entry(f"main{i}", loop("%r"), f"%r#{1 + i % 2}") for i in range(count))
    module, report = reduce(COND + step("body", "") + "".join(entries))
    assert sizes(module) == [kept] * count
    assert ("chains of calls reach it" in report.remarks[0].message) == (kept == 3)


def test_a_function_is_free_once_the_call_that_fixed_its_signature_has_gone():
    call = f"%c:3 = call @helper(%x, %x, %x) : ({T}, {T}, {T}) -> ({T}, {T}, {T})\n"
    main = entry("main", call + loop("%r", "%x, %x, %c#0"), "%r#1")
    module, _ = reduce(COND + step("body", "") + step("helper", "") + main)
    assert functions(module) == ["cond", "body", "main"]


def test_calls_apart_from_any_loop_get_no_copies():
    inner = step("inner", f"%d = tfl.pow %b, %b : {T}", "%i, %a, %d")
    helper = forward("helper", "inner").replace("%r#2", "%b")
    call = f"%c:3 = call @helper(%x, %x, %x) : ({T}, {T}, {T}) -> ({T}, {T}, {T})\n"
    main = entry("main", call + loop("%r", "%c#0, %x, %x"), "%r#1")
    module, _ = reduce(COND + step("body", "") + inner + helper + main)
    assert functions(module) == ["cond", "body", "inner", "helper", "main"]


def test_a_copy_is_made_where_it_frees_a_value_of_the_caller():
    helper = step("helper", "", "%i, %a, %a", "public")
    module, _ = reduce(
        COND + helper + forward("body", "helper") + entry("main", loop("%r"), "%r#1")
    )
    assert sizes(module) == [2]
    assert functions(module)[-1] == "helper_1"


def test_a_copy_is_made_where_its_callee_runs_fewer_ops():
    inner = step("inner", f"%d = tfl.pow %b, %b : {T}", "%i, %b, %d")
    helper = inner + forward("helper", "inner").replace("%r#2", "%a")
    body = forward("body", "helper").replace("private", "")
    module, _ = reduce(COND + helper + body + entry("main", loop("%r"), "%r#1"))
    assert functions(module)[-3:] == ["inner_1", "helper_1", "body_1"]


def test_functions_that_only_call_each_other_stay():
    text = COND + forward("ping", "pong") + forward("pong", "ping") + step("body", "")
    module, _ = reduce(text + entry("main", loop("%r"), "%r#1"))
    assert functions(module) == ["cond", "ping", "pong", "body", "main"]


def test_a_recursive_public_body_keeps_its_signature():
    body = forward("body", "body").replace("private", "")
    module, report = reduce(COND + body + entry("main", loop("%r"), "%r#1"))
    assert sizes(module) == [3]
    assert "not copied: it is recursive" in report.remarks[0].message


@pytest.mark.parametrize(
    "name", ['"body"', '#vhlo.string_v1<"body">', "[#tf_type.func<@body, {}>]"]
)
def test_a_function_that_an_unknown_op_names_keeps_its_signature(name):
    user = f'"tf.Unheard"() {{runs = {name}}} : () -> ()\n'
    module, _ = reduce(COND + step("body", "") + entry("main", user + loop("%r"), "%r#1"))
    assert functions(module) == ["cond", "body", "main", "body_1"]


def test_each_module_has_its_own_functions():
    quiet, loud = step("body", ""), step("body", f'"tf.Print"(%b) : ({T}) -> ()')
    main = entry("main", loop("%r"), "%r#1")
    text = f"module {{ {COND}{quiet}{main} module @inner {{ {COND}{loud}{main} }} }}"
    module, report = reduce(text)
    assert sizes(module) == [2, 3]
    assert "#2 for the effects of 'tf.Print'" in report.remarks[1].message


def test_calls_inside_an_unknown_op_with_functions_are_not_followed():
    quiet, loud = step("body", ""), step("body", f'"tf.Print"(%b) : ({T}) -> ()')
    inner = f'"tf.Library"() ({{ {loud} {entry("main", loop("%r"), "%r#1")} }}) : () -> ()'
    module, report = reduce(COND + quiet + inner)
    assert sizes(module) == [3]
    assert "#2 for the effects of 'func.call'" in report.remarks[0].message


def test_calls_in_a_symbol_table_that_is_no_module_are_not_followed():
    inside = COND + step("body", "") + entry("main", loop("%r"), "%r#1")
    module, report = reduce(f"flow.executable @kernels {{ {inside} }}")
    assert sizes(module) == [3]
    assert "#2 for the effects of 'func.call'" in report.remarks[0].message


def test_a_call_into_another_module_is_not_followed():
    three = f"({T}, {T}, {T})"
    choice = f"""%go = arith.constant dense<true> : {B}
    %r:3 = "tf.If"(%go, %i, %a, %b) {{then_branch = @inner::@f, else_branch = @inner::@f}}
      : ({B}, {three[1:]} -> {three}"""
    body, inner = step("body", choice, "%r#0, %r#1, %r#2"), f"module @inner {{ {step('f', '')} }}"
    module, report = reduce(COND + body + inner + entry("main", loop("%r"), "%r#1"))
    assert sizes(module) == [3]
    assert "#2 for the effects of 'tf.If'" in report.remarks[0].message


def test_a_copy_of_a_function_keeps_the_functions_inside_it():
    inner = "builtin.module { func.func @nested() { return } func.func private @declared() }"
    body = step("body", inner, visibility="public")
    module, report = reduce(COND + body + entry("main", loop("%r"), "%r#1"))
    assert report.summary["functions_cloned"] == 1
    assert [to_text(module).count(name) for name in ("@nested", "@declared")] == [2, 2]


def test_a_function_inside_an_unknown_op_stays():
    callee = step("body", "")
    inner = f'"tf.Library"() ({{ {COND} {callee} {entry("main", loop("%r"), "%r#1")} }}) : () -> ()'
    module = parse(COND + callee + inner)
    ReduceWhilePass().run(module)
    assert to_text(module).count("@body(") == 3


def test_a_loop_outside_any_function():
    start = f"%x = arith.constant dense<0> : {T}\n"
    after = f"%y = tfl.pow %r#1, %x : {T}\n"
    module, _ = reduce(start + loop("%r") + after + COND + step("body", ""))
    assert sizes(module) == [2]
    assert "tfl.pow" in to_text(module)


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ('%rows = "tfl.reshape"(%i, %k) : (tensor<i32>, tensor<1xi32>) -> tensor<1xi32>', 3),
        ('%rows = "tfl.fill"(%k, %i) : (tensor<1xi32>, tensor<i32>) -> tensor<1xi32>', 3),
        (
            '%rows = "tfl.range"(%i, %i, %i) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1xi32>',
            2,
        ),
        ("%rows = arith.constant dense<1> : tensor<2xi32>", 2),
    ],
)
def test_a_value_that_starts_empty_keeps_the_others_unless_litert_sees_it_grow(rows, kept):
    grows = "tensor<?xi32>"
    types = [T, grows, grows, T]
    arguments, results = f"%i: {T}, %a: {grows}, %b: {grows}, %idle: {T}", ", ".join(types)
    growing = outlined_loop("%r", "%x, %empty, %other, %x", "cond", "body", types)
    text = f"""{COND.replace(f"%i: {T}, %a: {T}, %b: {T}", arguments)}
    func.func private @body({arguments}) -> ({results}) {{
      %k = arith.constant dense<1> : tensor<1xi32>
      {rows}
      %more = "tfl.concatenation"(%a, %rows) {{axis = 0 : i32}} : ({grows}, {rows.split()[-1]}) -> {grows}
      %log = "tfl.concatenation"(%b, %b) {{axis = 0 : i32}} : ({grows}, {grows}) -> {grows}
      return %i, %more, %log, %idle : {results}
    }}
    func.func @main(%x: {T}, %empty: tensor<0xi32>, %other: {grows}) -> {grows} {{
      {growing.replace(f"}}) : ({T}, tensor<?", f"}}) : ({T}, tensor<0")}
      return %r#1 : {grows}
    }}"""
    module, report = reduce(text)
    assert sizes(module) == [kept]
    assert ("otherwise overlook that #1 grows from empty" in report.as_text()) == (kept == 3)


@pytest.mark.parametrize("outlined", [False, True])
@pytest.mark.parametrize(
    ("waste", "returned", "kept"),
    [
        (f'"tfl.slice"(%v, %i, %b) : (tensor<4xi32>, {T}, {T}) -> {T}', "%n, %n, %w", 3),
        (f'"tfl.slice"(%v, %i, %b) : (tensor<4xi32>, {T}, {T}) -> {T}', "%n, %a, %w", 2),
        (f"tfl.pow %i, %b : {T}", "%n, %n, %w", 2),
    ],
)
def test_a_branch_that_returns_a_tensor_twice_keeps_what_is_sized_late(
    outlined, waste, returned, kept
):
    three = f"({T}, {T}, {T})"
    lines = f"""%n = tfl.pow %i, %a : {T}
    %v = "tfl.pack"(%b, %b, %b, %b) : ({T}, {T}, {T}, {T}) -> tensor<4xi32>
    %w = {waste}"""
    region = f"""{{ %c:3 = func.call @branch(%i, %a, %b) : {three} -> {three}
      "tfl.yield"(%c#0, %c#1, %c#2) : {three} -> () }}"""
    branch = (
        f'"tfl.if"(%go) ({region}, {region}) : ({B})'
        if outlined
        else f'"tf.If"(%go, %i, %a, %b) {{then_branch = @branch, else_branch = @branch}} : ({B}, {three[1:]}'
    )
    choice = f"%go = arith.constant dense<true> : {B}\n%r:3 = {branch} -> {three}"
    functions = step("branch", lines, returned) + step("body", choice, "%r#0, %r#1, %r#2")
    module, report = reduce(COND + functions + entry("main", loop("%r"), "%r#1"))
    assert sizes(module) == [kept]
    assert ("#2 for LiteRT, which may otherwise not write #0" in report.as_text()) == (kept == 3)


def test_a_branch_gets_no_result_that_only_its_other_caller_needs():
    three = f"({T}, {T}, {T})"
    choice = (
        '%{0}:3 = "tf.If"(%go, %i, %a, %b) {{then_branch = @shared, else_branch = @{0}}}'
        f" : ({B}, {three[1:]} -> {three}\n"
    )
    lines = f"%go = arith.constant dense<true> : {B}\n{choice.format('p')}{choice.format('q')}"
    lines += f'%sum = "tfl.add_n"(%p#0, %p#1, %q#0) : {three} -> {T}'
    functions = "".join(step(name, "", "%i, %i, %b") for name in ("shared", "p", "q"))
    text = (
        COND + functions + step("body", lines, "%sum, %a, %b") + entry("main", loop("%r"), "%r#0")
    )
    module, _ = reduce(text)
    assert [len(op.results) for op in module.walk() if op.name == "tf.If"] == [2, 1]
