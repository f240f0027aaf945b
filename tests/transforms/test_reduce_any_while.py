"""What `reduce-while` adds to `tfl-reduce-while`: other loops, tokens and attributes."""

import pytest
from xdsl.context import Context
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import IsTerminator

import xdsl_kernelgen as kg
from tests.generators.loops import KINDS
from tests.support import data_path
from tests.transforms import native_loops
from xdsl_kernelgen.dialects.traits import Carried, Loop
from xdsl_kernelgen.transforms.reduce_while import ReduceAnyWhilePass, ReduceWhilePass


def reduce(text, **options):
    """The module and its remarks, after checking that a second run changes nothing."""
    module = kg.parse(text, allow_unregistered=True, **options)
    remarks = ReduceAnyWhilePass().run(module).as_text()
    module.verify()
    once = kg.to_text(module)
    ReduceAnyWhilePass().run(module)
    assert kg.to_text(module) == once
    return module, remarks


def only(module, name):
    (op,) = (op for op in module.walk() if op.name == name)
    return op


def hlo_loop(inside="", attributes="", type="!t", returned="%r#2", callees=""):
    """Nothing needs `%junk` but what `inside` does with it."""
    return f"""!t = tensor<i32>
    func.func @main(%x: !t, %first: {type}) -> !t {{
      %r:3 = stablehlo.while(%i = %x, %junk = %first, %keep = %x) : !t, {type}, !t
          {attributes and f"attributes {{{attributes}}}"}
      cond {{
        %go = stablehlo.compare LT, %i, %x : (!t, !t) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      }} do {{
        {inside}
        %next = stablehlo.add %i, %x : !t
        %other = "stablehlo.optimization_barrier"(%junk) : ({type}) -> {type}
        %negated = stablehlo.negate %keep : !t
        stablehlo.return %next, %other, %negated : !t, {type}, !t
      }}
      return {returned} : !t
    }}
    {callees}"""


@pytest.mark.parametrize(
    ("case", "name", "left"),
    [("scf_dead", "scf.for", 1), ("stablehlo_while", "stablehlo.while", 2)],
)
def test_the_shared_cases(case, name, left):
    module, _ = reduce(data_path(f"cases/dead_values/{case}.mlir").read_text())
    assert len(only(module, name).results) == left


CALL = "%c = stablehlo.custom_call @f(%junk) {} : (!t) -> !t"
GATHER = '%g = "stablehlo.all_gather"(%junk) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>}> : (!t) -> !t'


@pytest.mark.parametrize(
    ("inside", "left"),
    [
        ("", 2),
        (CALL, 2),
        ("%c = chlo.erf %junk : !t -> !t", 2),
        (CALL.replace("{}", "{has_side_effect = true}"), 3),
        (CALL.replace("{}", "{called_computations = [@main]}"), 3),
        ("stablehlo.custom_call @f(%junk) : (!t) -> ()", 3),
        ('%c = stablehlo.composite "my.op" %junk {decomposition = @main} : (!t) -> !t', 3),
        (GATHER, 3),
        ('%c = "stablehlo.op_of_next_year"(%junk) : (!t) -> !t', 3),
    ],
)
def test_effects_keep_what_they_use(inside, left):
    module, remarks = reduce(hlo_loop(inside))
    assert len(only(module, "stablehlo.while").results) == left
    assert ("#1 for the effects of" in remarks) == (left == 3)


@pytest.mark.parametrize("type", ["!stablehlo.token", "tuple<tensor<i1>, !stablehlo.token>"])
def test_a_token_stays_and_so_does_its_loop(type):
    module, remarks = reduce(hlo_loop(type=type, returned="%x"))
    assert len(only(module, "stablehlo.while").results) == 2
    assert "#1 for the order of effects" in remarks


def test_a_function_with_a_collective_is_not_copied():
    callee = f"""func.func private @two(%junk: !t) -> (!t, !t) {{
      {GATHER}
      %a = stablehlo.negate %g : !t
      %b = stablehlo.abs %g : !t
      return %a, %b : !t, !t
    }}"""
    inside = "\n".join(
        f"""%c{n}:2 = func.call @two(%i) : (!t) -> (!t, !t)
        stablehlo.custom_call @f(%c{n}#{n}) : (!t) -> ()"""
        for n in (0, 1)
    )
    module, remarks = reduce(hlo_loop(inside, callees=callee))
    assert only(module, "stablehlo.all_gather")
    assert "0 functions cloned" in remarks


def test_an_argument_that_names_a_result_keeps_the_signature():
    callee = """func.func private @g(%a: !t {tf.aliasing_output = 1 : i32}) -> (!t, !t) {
      return %a, %a : !t, !t
    }"""
    inside = (
        "%c:2 = func.call @g(%i) : (!t) -> (!t, !t)\nstablehlo.custom_call @f(%c#1) : (!t) -> ()"
    )
    module, _ = reduce(hlo_loop(inside, callees=callee))
    assert len(only(module, "func.call").results) == 2


SHARDS = "<@m, []>", '<@m, [{"x", "y"}, {?}]>', '<@m, [], replicated={"x"}>'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            'mhlo.sharding = "{{replicated}, {maximal device=1}, {devices=[2,2]<=[4]}}"',
            'mhlo.sharding = "{{replicated}, {devices=[2,2]<=[4]}}"',
        ),
        ('mhlo.sharding = "{maximal device=0}"',) * 2,
        (
            f"sdy.sharding = #sdy.sharding_per_value<[{', '.join(SHARDS)}]>",
            f"sdy.sharding = #sdy.sharding_per_value<[{', '.join(SHARDS[::2])}]>",
        ),
        (
            'mhlo.frontend_attributes = {group = "1", xla.sdy.sharding = "#sdy.sharding_per_value<[<@a, []>, <@b, []>, <@c, []>]>"}',
            'mhlo.frontend_attributes = {group = "1", xla.sdy.sharding = "#sdy.sharding_per_value<[<@a, []>, <@c, []>]>"}',
        ),
        ("T = [i8, i16, i32]", "T = [i8, i32]"),
        ("_num_original_outputs = 3 : i64", "_num_original_outputs = 2 : i64"),
        ('device = "/device:CPU:0", stages = 3 : i32, unroll',) * 2,
    ],
)
def test_attributes_follow_their_values(before, after):
    module, _ = reduce(hlo_loop(attributes=before))
    assert f": tensor<i32>, tensor<i32> attributes {{{after}}}\n" in kg.to_text(module)


def test_the_sharding_of_one_value_is_no_list():
    sharding = 'mhlo.sharding = "{{maximal device=1}, {replicated}, {replicated}}"'
    module, _ = reduce(hlo_loop(attributes=sharding, returned="%r#0"))
    assert 'attributes {mhlo.sharding = "{maximal device=1}"}' in kg.to_text(module)


@pytest.mark.parametrize(
    "attribute",
    [
        'xla_shape = "(s32[], s32[], s32[])"',
        'mhlo.sharding = "{{replicated}, {replicated}, {replicated}, {replicated}}"',
        "my.layouts = [1, 2, 3]",
        "my.order = #my.order<2, 0, 1>",
        "tt.divisibility_arg1 = 16 : i32",
        '_XlaSharding = "abc"',
        "my.notes = {each = array<i64: 1, 2, 3>}",
    ],
)
def test_an_attribute_that_cannot_follow_keeps_the_loop(attribute):
    module, remarks = reduce(hlo_loop(attributes=attribute))
    assert len(only(module, "stablehlo.while").results) == 3
    assert f"the attribute '{attribute.split()[0]}' of 'stablehlo.while' at 3:14" in remarks


@pytest.mark.parametrize(
    ("attribute", "expected"),
    [
        ('mhlo.sharding = "{{replicated}, {manual}}"', '{mhlo.sharding = "{manual}"} : (tensor<i32>) -> tensor<i32>'),
        ("my.layouts = [1, 2]", "{my.layouts = [1, 2]} : (tensor<i32>) -> (tensor<i32>, tensor<i32>)"),
    ],
)  # fmt: skip
def test_so_it_is_for_a_call(attribute, expected):
    callee = "func.func private @g(%a: !t) -> (!t, !t) { return %a, %a : !t, !t }"
    inside = f"""%c:2 = func.call @g(%i) {{{attribute}}} : (!t) -> (!t, !t)
    stablehlo.custom_call @f(%c#1) : (!t) -> ()"""
    assert expected in kg.to_text(reduce(hlo_loop(inside, callees=callee))[0])


def test_a_loop_that_is_not_as_described_is_left():
    text = """func.func @f(%x: tensor<i1>) {
      %r:2 = "mhlo.while"(%x, %x) ({
      ^bb0(%a: tensor<i1>): "mhlo.return"(%a) : (tensor<i1>) -> ()
      }, {
      ^bb0(%a: tensor<i1>): "my.effect"() : () -> ()
        "mhlo.return"(%a) : (tensor<i1>) -> ()
      }) : (tensor<i1>, tensor<i1>) -> (tensor<i1>, tensor<i1>)
      return
    }"""
    assert kg.to_text(reduce(text)[0]) == kg.to_text(kg.parse(text, allow_unregistered=True))


def test_the_tfl_pass_says_what_it_passes_over():
    module = kg.parse(text := hlo_loop())
    (remark,) = ReduceWhilePass().run(module).remarks
    assert "passed over 'stablehlo.while', which the pass 'reduce-while' would take" in str(remark)
    assert kg.to_text(module) == kg.to_text(kg.parse(text))


@irdl_op_definition
class RepeatOp(IRDLOperation):
    name = "my.repeat"

    counts = var_operand_def()
    values = var_operand_def()
    outputs = var_result_def()
    body = region_def()

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(Loop(lambda op: [Carried([op, op.body], [op.outputs, op.body.block.args])]))


@irdl_op_definition
class NextOp(IRDLOperation):
    name = "my.next"

    values = var_operand_def()

    traits = traits_def(IsTerminator())


def test_a_loop_of_the_users_own():
    ctx = Context()
    ctx.load_op(RepeatOp)
    ctx.load_op(NextOp)
    module, remarks = reduce(
        """func.func @f(%n: index, %x: f32) -> f32 {
          %r:2 = "my.repeat"(%n, %x, %x) <{operandSegmentSizes = array<i32: 1, 2>}> ({
          ^bb0(%junk: f32, %keep: f32):
            %more = arith.mulf %junk, %keep : f32
            %negated = arith.negf %keep : f32
            "my.next"(%more, %negated) : (f32, f32) -> ()
          }) : (index, f32, f32) -> (f32, f32)
          return %r#1 : f32
        }""",
        ctx=ctx,
    )
    loop = only(module, "my.repeat")
    assert (len(loop.counts), len(loop.values), len(loop.body.block.ops)) == (1, 1, 2)
    assert "loop reduced from 2 values to 1: dropped #0" in remarks


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_generated_programs_mean_the_same(kind):
    assert native_loops.compare_in_checker(kind, range(25))["changed"] > 12


@pytest.mark.slow
def test_so_do_those_with_a_loop_of_the_users_own():
    assert native_loops.compare_as_a_loop_of_the_users(range(25))["changed"] > 12


@pytest.mark.native
@pytest.mark.parametrize("kind", ["scf.for", "scf.while"])
def test_no_more_values_are_left_than_by_mlir(kind):
    assert native_loops.compare_with_mlirs_passes(kind, range(25))["programs"] > 12


@pytest.mark.native
@pytest.mark.parametrize("kind", ["scf.for", "scf.while", "affine.for"])
def test_generated_programs_under_mlir_runner(kind):
    native_loops.compare_in_mlir_runner(kind, range(40))


@pytest.mark.native
def test_generated_programs_in_iree():
    native_loops.compare_in_iree(range(6))
