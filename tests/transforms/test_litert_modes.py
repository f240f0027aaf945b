"""A loop or a branch changes its mode in LiteRT only where the fixed mode is right for it."""

import pytest
from xdsl.rewriter import Rewriter

import xdsl_kernelgen as kg
from tests.formats.models import MODELS, from_text, read
from tests.support import data_files
from tests.transforms import native_models
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.dialects import tfl
from xdsl_kernelgen.transforms.reduce_while import ReduceAnyWhilePass, ReduceWhilePass

INT, BOOL, LIST = "tensor<i32>", "tensor<i1>", "tensor<?xi32>"
ONE, PAIR, ANY = "tensor<1xi32>", "tensor<2xi32>", "tensor<*xi32>"
WORDS = "tensor<2x!tf_type.string>"
JOIN = '{axis = 0 : i32, fused_activation_function = "NONE"}'
ADD = '{fused_activation_function = "NONE"}'
LATE = f'%late = "tfl.range"(%i, %i, %i) : ({INT}, {INT}, {INT}) -> {LIST}'
CONSTANTS = "".join(
    f'%{name} = "tfl.pseudo_const"() {{value = dense<1> : {type}}} : () -> {type}\n'
    for name, type in (("one", INT), ("row", ONE), ("pair", PAIR))
)


def reduced(text):
    report = ReduceWhilePass().run(module := kg.parse(text))
    module.verify()
    return kg.to_text(module), report.as_text()


def inlined(text):
    """Each loop holds the code of its functions, as it does until the converter outlines it."""
    module = kg.parse(text)
    functions, called = {op.sym_name.data: op for op in module.ops}, set()
    for op in module.walk():
        for call in tfl.outlined_calls(op) or () if isinstance(op, tfl.WhileOp) else ():
            called.add(callee := functions[call.callee.string_value()])
            region, body = call.parent_region(), callee.body.clone()
            Rewriter.replace_op(body.block.last_op, tfl.YieldOp(*body.block.last_op.operands))
            region.erase_block(0, safe_erase=False)
            body.move_blocks(region)
    for callee in called:
        Rewriter.erase_op(callee)
    return kg.to_text(module)


each_form = pytest.mark.parametrize("form", [str, inlined], ids=["outlined", "inlined"])


def shuffle(value, type):
    """An op that keeps the shape, and is not sized late."""
    if type == WORDS:
        return (
            f'%next = "tfl.gather"({value}, %pair) {{axis = 0 : i32}} : ({type}, {PAIR}) -> {type}'
        )
    return f'%next = "tfl.neg"({value}) : ({type}) -> {type}'


def loop(start, type, step, loops=1):
    """It carries a counter, the live `%v`, and a dead log that grows. `step` defines `%next`."""
    step = step or shuffle("%v", type)
    types = f"{INT}, {type}, {LIST}"
    head = f"^bb0(%a: {INT}, %b: {type}, %c: {LIST}):"
    result = step.split()[-1]
    whiles = "".join(
        f"""%r{n}:3 = "tfl.while"(%one, %x, %pair) ({{ {head}
          %go = func.call @cond(%a, %b, %c) : ({types}) -> {BOOL}
          "tfl.yield"(%go) : ({BOOL}) -> ()
        }}, {{ {head}
          %n:3 = func.call @body(%a, %b, %c) : ({types}) -> ({INT}, {result}, {LIST})
          "tfl.yield"(%n#0, %n#1, %n#2) : ({INT}, {result}, {LIST}) -> ()
        }}) : ({INT}, {start}, {PAIR}) -> ({types})
        """
        for n in range(loops)
    )
    return f"""func.func @main(%x: {start}) -> ({", ".join([type] * loops)}) {{
      {CONSTANTS}{whiles}
      return {", ".join(f"%r{n}#1" for n in range(loops))} : {", ".join([type] * loops)}
    }}
    func.func private @cond(%i: {INT}, %v: {type}, %log: {LIST}) -> {BOOL} {{
      %go = "tfl.less"(%i, %i) : ({INT}, {INT}) -> {BOOL}
      return %go : {BOOL}
    }}
    func.func private @body(%i: {INT}, %v: {type}, %log: {LIST}) -> ({INT}, {result}, {LIST}) {{
      {CONSTANTS}%j = "tfl.add"(%i, %one) {ADD} : ({INT}, {INT}) -> {INT}
      {step}
      %longer = "tfl.concatenation"(%log, %row) {JOIN} : ({LIST}, {ONE}) -> {LIST}
      return %j, %next, %longer : {INT}, {result}, {LIST}
    }}"""


def append(part, type):
    return f'%next = "tfl.concatenation"(%v, {part}) {JOIN} : ({LIST}, {type}) -> {LIST}'


def add(term, type):
    return f'%next = "tfl.add"(%v, {term}) {ADD} : ({ANY}, {type}) -> {ANY}'


@pytest.mark.parametrize(
    ("start", "type", "step", "harm"),
    [
        (LIST, LIST, "", None),
        (ONE, LIST, append("%row", ONE), None),
        (LIST, LIST, append("%pair", PAIR), None),
        (LIST, LIST, append("%row", ONE), "overlook that #1 changes its shape"),
        (LIST, LIST, LATE.replace("%late", "%next"), None),
        (INT, ANY, add("%i", INT), None),
        (INT, ANY, add("%row", ONE), "overlook that #1 changes its shape"),
        (INT, ANY, add("%pair", PAIR), None),
        (WORDS, WORDS, "", "fail to resize #1"),
    ],
)
@each_form
def test_a_dead_log_stays_only_for_a_value_at_risk(form, start, type, step, harm):
    output, remarks = reduced(form(loop(start, type, step)))
    assert (':3 = "tfl.while"' in output) == bool(harm)
    assert (
        f"#2 for LiteRT, which may otherwise {harm}" in remarks if harm else "LiteRT" not in remarks
    )


@each_form
def test_a_value_that_takes_the_place_of_an_earlier_one_is_at_risk(form):
    text = loop(INT, INT, "").replace("return %j, %next,", "return %j, %i,")
    assert "overwrite #0 before it copies that to #1" in reduced(form(text))[1]


@pytest.mark.parametrize(("type", "is_kept"), [(LIST, True), (PAIR, False)])
def test_two_loops_share_a_body_in_the_fixed_mode_only_at_one_size(type, is_kept):
    text = loop(type, type, "", loops=2)
    if not is_kept:
        text = text.replace(LIST, PAIR).replace(
            '"tfl.concatenation"(%log, %row)', '"tfl.add"(%log, %row)'
        )
    assert ("prepared it for another caller" in reduced(text)[1]) == is_kept


@each_form
def test_a_dead_op_that_is_sized_late_stays_too(form):
    text = loop(WORDS, WORDS, "").replace("%longer =", f"{LATE}\n%longer =")
    output, remarks = reduced(form(text))
    assert "tfl.range" in output
    assert "LiteRT, which may otherwise fail to resize #1" in remarks
    assert "tfl.range" not in reduced(form(text.replace(WORDS, PAIR)))[0]


def test_so_does_one_in_a_function_that_the_body_calls():
    text = loop(WORDS, WORDS, f"%next = func.call @pass(%i, %v) : ({INT}, {WORDS}) -> {WORDS}")
    text += f"func.func private @pass(%i: {INT}, %v: {WORDS}) -> {WORDS} {{ {LATE}"
    text += f"\n{CONSTANTS}{shuffle('%v', WORDS)}"
    output, remarks = reduced(f"{text}\n return %next : {WORDS} }}")
    assert "tfl.range" in output
    assert "LiteRT, which may otherwise fail to resize #1" in remarks


def in_regions(lines, type):
    """A loop that is not outlined, with a dead op that is sized late. `lines` define `%next`."""
    return f"""func.func @main(%x: {type}, %start: {ONE}, %go: {BOOL}, %i: {INT}) -> {ONE} {{
      {CONSTANTS}%r:2 = "tfl.while"(%start, %start) ({{ ^bb0(%a: {ONE}, %b: {ONE}):
        "tfl.yield"(%go) : ({BOOL}) -> ()
      }}, {{ ^bb0(%v: {ONE}, %dead: {ONE}):
        {LATE}
        {lines}
        "tfl.yield"(%next, %dead) : ({ONE}, {ONE}) -> ()
      }}) : ({ONE}, {ONE}) -> ({ONE}, {ONE})
      return %r#0 : {ONE}
    }}"""


def choose(lines):
    return f"""%next = "tfl.if"(%go) ({{ {lines}
      "tfl.yield"(%made) : ({ONE}) -> ()
    }}, {{ "tfl.yield"(%row) : ({ONE}) -> () }}) : ({BOOL}) -> {ONE}"""


@pytest.mark.parametrize("type", [WORDS, PAIR])
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_captured_string_is_at_risk_since_the_converter_makes_the_loop_carry_it(type, is_nested):
    size = f'"tfl.shape"(%x) : ({type}) -> {ONE}'
    add = f'"tfl.add"(%size, %v) {ADD} : ({ONE}, {ONE}) -> {ONE}'
    lines = choose(f"%size = {size} %made = {add}") if is_nested else f"%next = {size}"
    output, remarks = reduced(in_regions(lines, type))
    assert ("tfl.range" in output) == ("a value that it captures" in remarks) == (type == WORDS)


@pytest.mark.parametrize(
    ("made", "is_kept"),
    [
        (f'"tfl.shape"(%x) : ({LIST}) -> {ONE}', True),
        (f'"tfl.add"(%row, %row) {ADD} : ({ONE}, {ONE}) -> {ONE}', True),
        (f'"tfl.add"(%row, %v) {ADD} : ({ONE}, {ONE}) -> {ONE}', False),
    ],
)
def test_a_branch_that_is_not_outlined_keeps_its_mode_too(made, is_kept):
    lines = choose(f"{LATE.replace('%late', '%inner')} %made = {made}")
    output, remarks = reduced(in_regions(lines, LIST))
    assert output.count("tfl.range") == is_kept
    assert ("LiteRT, which may otherwise not write #0" in remarks) == is_kept


def branch(lines, type):
    """A loop whose live value comes from a branch, which has a dead op that is sized late."""
    choice = f"""%go = "tfl.less"(%i, %one) : ({INT}, {INT}) -> {BOOL}
    %next = "tf.If"(%go, %i, %log) {{then_branch = @yes, else_branch = @no, is_stateless = false}}
      : ({BOOL}, {INT}, {LIST}) -> {type}"""
    return f"""{loop(type, type, choice)}
    func.func private @yes(%i: {INT}, %x: {LIST}) -> {type} {{
      {CONSTANTS}{LATE}
      {lines}
      return %made : {type}
    }}
    func.func private @no(%i: {INT}, %x: {LIST}) -> {type} {{
      %made = "tfl.pseudo_const"() {{value = dense<5> : {type}}} : () -> {type}
      return %made : {type}
    }}"""


@pytest.mark.parametrize(
    ("lines", "type", "harm"),
    [
        (f'%made = "tfl.add"(%i, %one) {ADD} : ({INT}, {INT}) -> {INT}', INT, None),
        (f'%made = "tfl.mul"(%one, %one) {ADD} : ({INT}, {INT}) -> {INT}', INT, "not write #0"),
        (f'%made = "tfl.shape"(%x) : ({LIST}) -> {ONE}', ONE, "not write #0"),
        (
            f'%made = "tfl.reshape"(%x, %row) : ({LIST}, {ONE}) -> {ONE}',
            ONE,
            "prepare 'tfl.reshape'",
        ),
    ],
)
def test_a_branch_keeps_its_mode_for_what_is_settled_when_it_is_prepared(lines, type, harm):
    output, remarks = reduced(branch(lines, type))
    assert ("tfl.range" in output) == bool(harm)
    assert f"LiteRT, which may otherwise {harm}" in remarks if harm else "LiteRT" not in remarks


def test_a_branch_keeps_its_mode_if_that_decides_the_mode_of_the_loop_around_it():
    lines = f'%made = "tfl.add"(%i, %one) {ADD} : ({INT}, {INT}) -> {INT}'
    text = branch(lines, INT).replace("return %j, %next,", "return %next, %i,")
    output, remarks = reduced(text)
    assert "tfl.range" in output
    assert "LiteRT, which may otherwise overwrite #0 before it copies that to #1" in remarks


def test_a_loop_keeps_its_mode_in_a_function_that_an_unknown_op_runs():
    text = f"""{loop(INT, INT, "").replace("@main", "private @inner")}
    func.func @main(%x: {INT}) -> {INT} {{
      %y = "stablehlo.composite"(%x) {{decomposition = @inner, name = "my.op"}} : ({INT}) -> {INT}
      return %y : {INT}
    }}"""
    assert "change the mode of the op that runs @inner" in reduced(text)[1]


def assert_reduced_and_the_same(before):
    for rewrite in ReduceWhilePass(), ReduceAnyWhilePass():
        after = before.clone()
        assert "LiteRT" in rewrite.run(after).as_text()
        verdict = check_equivalence(before, after, trials=6)
        assert verdict.status == "same", str(verdict)
        assert "in LiteRT" in verdict.summary


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(MODELS.glob("modes/*.tflite")), ids=lambda path: path.stem)
def test_a_converted_model_gives_the_same_outputs(path):
    assert_reduced_and_the_same(kg.read(path))


@pytest.mark.slow
@pytest.mark.parametrize("path", data_files("cases/litert_modes/*.mlir"))
def test_a_written_model_gives_the_same_outputs(path):
    assert_reduced_and_the_same(read(from_text(path.read_text())))


@pytest.mark.slow
@pytest.mark.parametrize("seed", [9, 51, 54, 112, 120, 151, 167, 197, 982])
def test_generated_models(seed, tmp_path):
    """Without the rule on modes, the pass breaks all but the last, which takes it two rounds."""
    assert native_models.compare(seed, tmp_path, has_twins=False)["calls"]
