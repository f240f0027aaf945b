"""Equal and unchanging values in `.tflite` models, where LiteRT has a say."""

import numpy as np
import pytest

import xdsl_kernelgen as kg
from tests.formats.models import describe, digests, from_text, load, loop_sizes, read, written
from tests.transforms.test_reduce_while import outlined_loop
from xdsl_kernelgen.transforms.reduce_while import ReduceAnyWhilePass, ReduceWhilePass

INT, BOOL, LIST = "tensor<i32>", "tensor<i1>", "tensor<?xi32>"
NONE = '{fused_activation_function = "NONE"}'


def constant(name, value, type=INT, attributes=""):
    return f'{name} = "tfl.pseudo_const"() {{value = dense<{value}> : {type}{attributes}}} : () -> {type}\n'


def binary(name, op, left, right, type=INT):
    return f'{name} = "tfl.{op}"({left}, {right}) {NONE} : ({type}, {type}) -> {type}\n'


def function(name, arguments, lines, results):
    """`arguments` and `results` are pairs of a name and a type."""
    declared = ", ".join(f"{name}: {type}" for name, type in arguments)
    names, types = (", ".join(each) for each in zip(*results, strict=True))
    private = "" if name == "main" else "private "
    return f"func.func {private}@{name}({declared}) -> ({types}) {{\n{lines}\nreturn {names} : {types}\n}}\n"


def counted(starts, body, following, types):
    """The loop `%r`, which carries a counter and then `%v1` and so on, and its two functions."""
    types = [INT, *types]
    arguments = [(f"%v{n}", type) for n, type in enumerate(types)]
    less = f'%go = "tfl.less"(%v0, %end) : ({INT}, {INT}) -> {BOOL}'
    step = constant("%one", 1) + binary("%next", "add", "%v0", "%one") + body
    functions = function("cond", arguments, constant("%end", 3) + less, [("%go", BOOL)])
    functions += function("body", arguments, step, zip(["%next", *following], types, strict=True))
    loop = outlined_loop("%r", f"%zero, {starts}", "cond", "body", types)
    return constant("%zero", 0) + loop, functions


def model(loop, results, before="", after="", arguments=(("%x", INT),)):
    code, functions = loop
    return function("main", arguments, before + code + after, results) + functions


def reduce(text):
    """The model after the pass and its remarks, once LiteRT has given the same bits."""
    module = read(before := from_text(text))
    remarks = ReduceWhilePass().run(module).as_text()
    after = written(module)
    assert digests(after) == digests(before)
    assert describe(after)["subgraphs"][0]["outputs"] == describe(before)["subgraphs"][0]["outputs"]
    return after, remarks


DOUBLED = binary("%a", "add", "%v1", "%v1") + binary("%b", "add", "%v2", "%v2")
TWINS = counted("%x, %x", DOUBLED, ["%a", "%b"], [INT] * 2)
SUM = binary("%sum", "add", "%r#1", "%r#2")


@pytest.mark.parametrize(
    ("results", "left", "remark"),
    [
        (["%sum"], 2, "merged #2 into #1"),
        (["%sum", "%r#2"], 2, "merged #1 into #2"),
        (["%r#1", "%r#2"], 3, "#2 equals #1, but each output of a model needs a tensor of its own"),
    ],
)
def test_each_output_keeps_its_tensor(results, left, remark):
    after, remarks = reduce(model(TWINS, [(each, INT) for each in results], after=SUM))
    assert (loop_sizes(after), remark in remarks) == ([left], True)


@pytest.mark.parametrize("is_used_outside", [False, True])
def test_a_constant_moves_into_the_body_and_its_bytes_are_there_once(is_used_outside):
    row, weights = "tensor<500xi32>", np.arange(500, dtype="<i4")
    loop = counted("%x, %w", binary("%a", "add", "%v1", "%v2", row), ["%a", "%v2"], [row] * 2)
    outside = binary("%y", "add", "%r#1", "%r#2" if is_used_outside else "%x", row)
    text = model(loop, [("%y", row)], constant("%w", weights.tolist(), row), outside, [("%x", row)])
    after, _ = reduce(text)
    assert (loop_sizes(after), after.count(weights.tobytes())) == ([2], 1)
    assert kg.to_text(read(after)).count(f"> : {row}}}") == 1 + is_used_outside


def test_a_value_does_not_become_one_that_is_overwritten_first():
    loop = counted("%x, %zero, %x", DOUBLED.replace("%v2", "%v3"), ["%a", "%v3", "%b"], [INT] * 3)
    after, remarks = reduce(model(loop, [("%sum", INT)], after=SUM))
    assert loop_sizes(after) == [4]
    assert "#3 equals #1, but LiteRT may then overwrite a value before it is passed on" in remarks


def in_a_branch(loop, lines, results):
    """The branch that runs holds `loop`, and then `lines`."""
    code, functions = loop
    types, outputs = ", ".join([INT] * len(results)), [(each, INT) for each in results]
    choice = f"""{constant("%yes", "true", BOOL)}%s:{len(results)} = "tf.If"(%yes, %x)
      {{then_branch = @yes, else_branch = @no, is_stateless = false}} : ({BOOL}, {INT}) -> ({types})"""
    main = function("main", [("%x", INT)], choice, [(f"%s#{n}", INT) for n in range(len(results))])
    other = function("no", [("%x", INT)], "", [("%x", INT)] * len(results))
    return main + function("yes", [("%x", INT)], code + lines, outputs) + other + functions


def test_a_branch_does_not_come_to_return_a_tensor_twice():
    after, remarks = reduce(in_a_branch(TWINS, "", ["%r#1", "%r#2"]))
    assert loop_sizes(after) == [3]
    assert "#2 equals #1, but LiteRT may then not write a result of the branch" in remarks


def test_nor_to_compute_a_result_from_constants_alone():
    loop = counted("%x, %zero", DOUBLED, ["%a", "%v2"], [INT] * 2)
    lines = constant("%two", 2) + binary("%y", "add", "%r#2", "%two")
    _, remarks = reduce(in_a_branch(loop, lines, ["%r#1", "%y"]))
    assert "#2 never changes, but LiteRT may then compute 'tfl.add'" in remarks


@pytest.mark.parametrize("is_at_risk", [False, True])
def test_a_constant_stays_outside_if_an_op_that_it_sizes_decides_the_mode(is_at_risk):
    body = f"""%list = "tfl.range"(%one, %v1, %one) : ({INT}, {INT}, {INT}) -> {LIST}
    {constant("%axis", 0)}
    %total = "tfl.sum"(%list, %axis) {{keep_dims = false}} : ({LIST}, {INT}) -> {INT}
    {binary("%a", "add", "%v2", "%total")}{binary("%b", "add", "%v3", "%v2")}"""
    loop = counted("%k, %x, %zero", body, ["%v1", "%a", "%v2" if is_at_risk else "%b"], [INT] * 3)
    after, remarks = reduce(model(loop, [("%r#3", INT)], constant("%k", 4)))
    assert loop_sizes(after) == [3 + is_at_risk]
    assert ("LiteRT may then size 'tfl.range'" in remarks) == is_at_risk


def test_or_that_of_a_loop_around_it():
    body = f"""%list = "tfl.range"(%one, %v1, %one) : ({INT}, {INT}, {INT}) -> {LIST}
    {constant("%axis", 0)}
    %a = "tfl.sum"(%list, %axis) {{keep_dims = false}} : ({LIST}, {INT}) -> {INT}"""
    code, functions = counted("%k, %v1", body, ["%v1", "%a"], [INT] * 2)
    inner = (constant("%k", 4) + code).replace("@", "@inner_")
    outer = counted("%x, %x", inner + binary("%a", "add", "%r#2", "%v1"), ["%a", "%v1"], [INT] * 2)
    text = model(outer, [("%sum", INT)], after=SUM) + functions.replace("@", "@inner_")
    assert "LiteRT may then size 'tfl.range'" in reduce(text)[1]


def doubling_branch():
    arguments, results = [("%v", LIST)], [("%y", LIST)]
    code = f"""{constant("%p", "true", BOOL)}%s = "tf.If"(%p, %v1)
      {{then_branch = @yes, else_branch = @no, is_stateless = false}} : ({BOOL}, {LIST}) -> {LIST}"""
    yes = function("yes", arguments, binary("%y", "add", "%v", "%v", LIST), results)
    return code, yes + function("no", arguments, binary("%y", "mul", "%v", "%v", LIST), results)


def doubling_loop():
    code, functions = counted("%v1", binary("%y", "add", "%v1", "%v1", LIST), ["%y"], [LIST])
    code += binary("%s", "add", "%r#1", "%r#1", LIST)
    return code.replace("@", "@inner_"), functions.replace("@", "@inner_")


@pytest.mark.parametrize("inner", [doubling_branch, doubling_loop])
def test_a_copy_of_a_body_does_not_come_to_share_a_subgraph(inner):
    """Two loops run one body, on lists of two sizes, and each needs another of its results."""
    body, inner_functions = inner()
    body += f"""{constant("%axis", 0)}
    %t = "tfl.sum"(%s, %axis) {{keep_dims = false}} : ({LIST}, {INT}) -> {INT}
    {binary("%a", "add", "%t", "%v2")}{binary("%b", "mul", "%t", "%v3")}"""
    types, loops = [LIST, INT, INT], constant("%zero", 0)
    _, functions = counted("", body, ["%v1", "%a", "%b"], types)
    for name, size in ("%r", 2), ("%q", 40):
        loops += constant(f"{name}0", [*range(size)], f"tensor<{size}xi32>")
        loop = outlined_loop(name, f"%zero, {name}0, %x, %x", "cond", "body", [INT, *types])
        loops += loop.replace(f"}}) : ({INT}, {LIST}", f"}}) : ({INT}, tensor<{size}xi32>")
    after = binary("%sum", "add", "%r#2", "%q#3")
    _, remarks = reduce(model((loops, functions + inner_functions), [("%sum", INT)], after=after))
    assert "which is not copied: LiteRT may go wrong if two ops run @" in remarks


def test_a_loop_in_a_control_node_keeps_its_results():
    code, functions = TWINS
    types = f"{INT}, {INT}, {INT}"
    start, loop = code.replace("%r:3", "%w:3").split("\n", 1)
    node = f"""{start}\n%r:4 = "tfl.control_node"() ({{ {loop}
      "tfl.yield"(%w#0, %w#1, %w#2) : ({types}) -> () }}) : () -> ({types}, !tfl.control)\n"""
    module = kg.parse(model((node, functions), [("%sum", INT)], after=SUM))
    remarks = ReduceWhilePass().run(module).as_text()
    assert loop_sizes(written(module)) == [3]
    assert "must yield all the results of its op" in remarks


def test_an_outlined_branch_stays_outlined():
    pair = f"({INT}, {INT})"
    region = f"""{{ %c:2 = func.call @both(%v1, %v2) : {pair} -> {pair}
      "tfl.yield"(%c#0, %c#1) : {pair} -> () }}"""
    body = f'{constant("%yes", "true", BOOL)}%s:2 = "tfl.if"(%yes) ({region}, {region}) : ({BOOL}) -> {pair}\n'
    body += binary("%c", "add", "%v3", "%s#1")
    loop = counted("%x, %x, %zero", body, ["%s#0", "%s#1", "%c"], [INT] * 3)
    both = function("both", [("%v1", INT), ("%v2", INT)], DOUBLED, [("%a", INT), ("%b", INT)])
    module = kg.parse(model(loop, [("%sum", INT), ("%r#3", INT)], after=SUM) + both)
    ReduceWhilePass().run(module)
    assert loop_sizes(written(module)) == [3]


def reduced_text(text):
    ReduceWhilePass().run(module := kg.parse(text))
    return [len(op.results) for op in module.walk() if op.name == "tfl.while"]


def lstm(first, second):
    types = ", ".join([INT] * 4)
    return f'%cell:4 = "tfl.basic_lstm"(%one, {first}, %one, %one, {second}) : ({types}, {INT}) -> ({types})\n'


def test_a_tensor_that_a_kernel_writes_into_does_change():
    loop = counted("%zero, %zero", lstm("%v1", "%v2"), ["%v1", "%v2"], [INT] * 2)
    assert reduced_text(model(loop, [("%sum", INT)], after=SUM)) == [3]


def test_so_two_of_them_do_not_become_one():
    following = binary("%a", "add", "%v0", "%v0")
    loop = counted("%x, %x", lstm("%v1", "%v2") + following, ["%a", "%a"], [INT] * 2)
    assert reduced_text(model(loop, [("%sum", INT)], after=SUM)) == [3]


def test_and_is_not_the_same_before_and_after():
    first, second = binary("%a", "add", "%v1", "%state"), binary("%b", "add", "%v2", "%state")
    body = constant("%state", 0) + first + lstm("%state", "%state") + second
    assert reduced_text(model(counted("%x, %x", body, ["%a", "%b"], [INT] * 2), [("%sum", INT)], after=SUM)) == [3]  # fmt: skip


def test_a_variable_is_no_constant():
    loop = counted("%x, %k", binary("%a", "add", "%v1", "%v2"), ["%a", "%v2"], [INT] * 2)
    variable = constant("%k", 4, attributes=", tfl.is_variable")
    assert reduced_text(model(loop, [("%r#1", INT)], variable)) == [3]


@pytest.mark.parametrize("form", ["model", "its text", "regions"])
def test_a_loop_of_stablehlo_in_a_model_stays_a_loop_of_subgraphs(form):
    text = f"""!t = {INT}
    func.func @main(%x: !t, %w: !t) -> !t {{
      %r:4 = stablehlo.while(%a = %x, %b = %x, %k = %w, %dead = %w) : !t, !t, !t, !t cond {{
        %go = stablehlo.compare LT, %b, %b : (!t, !t) -> {BOOL}
        stablehlo.return %go : {BOOL}
      }} do {{
        %a1 = stablehlo.add %a, %k : !t
        %b1 = stablehlo.add %b, %k : !t
        stablehlo.return %a1, %b1, %k, %a : !t, !t, !t, !t
      }}
      return %r#0 : !t
    }}"""
    module = read(from_text(text))
    if form == "its text":
        module = kg.parse(kg.to_text(module))
    elif form == "regions":
        module = kg.parse(
            f"module attributes {{tfl.schema_version = 3 : i32}} {{ {text} }}".replace(
                "!t =", "//"
            ).replace("!t", INT)
        )
    ReduceAnyWhilePass().run(module)
    assert [len(graph.inputs) for graph in load(written(module)).subgraphs] == [2, 2, 2]
