"""xDSL's traits tell the truth about our ops, so its own passes may run on them."""

import re

import pytest
from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, SymbolRefAttr, i32
from xdsl.traits import CallableOpInterface, ConstantLike, SymbolTable
from xdsl.transforms import get_all_passes

import xdsl_kernelgen as kg
from tests.habits.user import MyConstantOp, context, each_file, names, our_pass, parse_with
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.dialects import util
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.registry import OWN_DIALECTS

T = "tensor<i32>"
ONE = f"dense<1> : {T}"
CONSTANTS = [
    *(f'"{name}"() <{{value = {ONE}}}> : () -> {T}' for name in ("tf.Const", "tfl.pseudo_const")),
    *(f'"{name}.constant"() <{{value = {ONE}}}> : () -> {T}' for name in ("arith", "mhlo", "my")),
    f'"stablehlo.constant"() <{{value = {ONE}}}> : () -> {T}',
]
each_constant = pytest.mark.parametrize("constant", CONSTANTS, ids=lambda text: text.split('"')[1])


@each_constant
def test_a_constant_is_constant_like(constant):
    op = parse_with(f"%k = {constant}", MyConstantOp).body.block.first_op
    assert op.has_trait(ConstantLike, value_if_unregistered=False)
    assert facts.is_constant(op)


def test_the_constants_of_our_dialects():
    ops = [op for factory in OWN_DIALECTS.values() for op in factory().operations]
    by_name = {op.name for op in ops if "const" in op.name.lower()} | {"tfl.no_value"}
    only_by_name = """flow.tensor.dynamic_constant lmhlo.constant shapex.const_ranked_shape
    tf._EagerConst util.buffer.constant util.unfoldable_constant""".split()
    assert {op.name for op in ops if op.has_trait(ConstantLike)} == by_name - {*only_by_name}


def test_xdsl_finds_the_value_of_a_constant():
    op = kg.parse("%k = tfrt.constant.i32 7").body.block.first_op
    assert ConstantLike.get_constant_value(op.output) == IntegerAttr(7, i32)


@pytest.mark.parametrize(
    "text",
    [
        f'"other.constant"() <{{value = {ONE}}}> : () -> {T}',
        f'"tf.NewConst"() <{{value = {ONE}}}> : () -> {T}',
        '"my.constant"() <{value = 1}> : () -> memref<i32>',
    ],
)
def test_neither_an_unknown_op_nor_a_buffer_is_a_constant(text):
    module = kg.parse(f"%k = {text}", allow_unregistered=True, ctx=context(MyConstantOp))
    assert not facts.is_constant(module.body.block.first_op)


@each_constant
def test_any_constant_is_sunk(constant):
    text = f"""func.func @f() -> {T} {{
      %k = {constant}
      %0 = "tf_device.cluster"() ({{ tf_device.return %k : {T} }}) : () -> {T}
      return %0 : {T}
    }}"""
    module = parse_with(text, MyConstantOp)
    our_pass("tf-device-constant-sinking", constant_like=True).run(module)
    assert names(module)[2:4] == ["tf_device.cluster", constant.split('"')[1]]


@each_constant
def test_any_constant_is_copied_into_a_lowered_loop(constant):
    text = f"""func.func @f(%p: memref<i1>) {{
      %k = {constant}
      "lmhlo.while"(%p) ({{ "lmhlo.terminator"() : () -> () }}, {{
        "tf.PrintV2"(%k) : ({T}) -> ()
        "lmhlo.terminator"() : () -> ()
      }}) {{trip_count = 2}} : (memref<i1>) -> ()
      return
    }}"""
    module = parse_with(text, MyConstantOp)
    our_pass("lmhlo-to-tfrt-while").run(module)
    assert names(module)[3:5] == ["tfrt.repeat.i32", constant.split('"')[1]]


@pytest.mark.parametrize("constant", [*CONSTANTS, f'"tf.Rank"(%x) : (tensor<i1>) -> {T}'])
def test_reduce_while_leaves_any_constant_of_an_entry_function(constant):
    text = f"""func.func @f(%x: tensor<i1>) -> tensor<i1> {{
      %k = {constant}
      %0:2 = "tfl.while"(%x, %k) ({{
      ^bb0(%a: tensor<i1>, %b: {T}):
        "tfl.yield"(%a) : (tensor<i1>) -> ()
      }}, {{
      ^bb0(%a: tensor<i1>, %b: {T}):
        %not = "tfl.logical_not"(%a) : (tensor<i1>) -> tensor<i1>
        "tfl.yield"(%not, %b) : (tensor<i1>, {T}) -> ()
      }}) : (tensor<i1>, {T}) -> (tensor<i1>, {T})
      return %0#0 : tensor<i1>
    }}"""
    module = parse_with(text, MyConstantOp)
    assert our_pass("tfl-reduce-while").run(module).remarks[0].applied
    assert (constant.split('"')[1] in names(module)) == (constant in CONSTANTS)


def test_the_symbol_table_finds_a_util_func():
    module = kg.parse("""
      util.func private @f(%x: i32) -> i32 { util.return %x : i32 }
      util.global private @g : i32
      flow.executable private @e {
        flow.executable.export public @entry
        builtin.module {}
      }""")
    function = SymbolTable.lookup_symbol(module, "f")
    assert isinstance(function, util.FuncOp)
    assert function.get_trait(CallableOpInterface).get_result_types(function) == (i32,)
    assert SymbolTable.lookup_symbol(function.body.block.last_op, "g").name == "util.global"
    assert SymbolTable.lookup_symbol(module, SymbolRefAttr("e", ["entry"])) is not None
    assert SymbolTable.lookup_symbol(module, "missing") is None


def xdsl_pass(name, module):
    get_all_passes()[name]()().apply(Context(), module)
    module.verify()


each_xdsl_pass = pytest.mark.parametrize("name", ["cse", "dce", "canonicalize"])


@each_xdsl_pass
@each_file
def test_xdsls_passes_keep_what_a_program_does(name, path):
    before, after = kg.read(path, True), kg.read(path, True)
    xdsl_pass(name, after)
    kg.parse(str(after), allow_unregistered=True)
    if str(after) != str(before):
        verdict = check_equivalence(before, after, trials=2)
        assert verdict.status != "different", str(verdict)


@each_xdsl_pass
def test_xdsls_passes_remove_only_ops_without_effects(name):
    kept = f"""
      %r = "tf.RandomUniform"(%x) : ({T}) -> tensor<f32>
      %u = "tf.NewOp"(%x) : ({T}) -> {T}
      "lmhlo.add"(%m, %m, %m) : (memref<i32>, memref<i32>, memref<i32>) -> ()
      %c = tfrt.call @f(%x, %m) : ({T}, memref<i32>) -> i32
      """
    dead = f'%k = {CONSTANTS[0]}\n%sum = "tf.AddV2"(%x, %k) : ({T}, {T}) -> {T}'

    def function(body):
        twice = body + re.sub(r"%(\w) =", r"%\g<1>2 =", kept)
        return f"""func.func @f(%x: {T}, %m: memref<i32>) -> i32 {{ {twice} return %c : i32 }}"""

    module = kg.parse(function(dead + kept))
    xdsl_pass(name, module)
    xdsl_pass(name, module)  # A run of cse removes only the last op of a dead chain.
    assert str(module) == str(kg.parse(function(kept)))
