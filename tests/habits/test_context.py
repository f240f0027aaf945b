"""`parse` and `read` use the ops that are loaded in a user's context."""

import pytest
from xdsl.context import Context
from xdsl.dialects import arith, builtin, func
from xdsl.ir import Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    result_def,
)

import xdsl_kernelgen as kg
from tests.habits.user import EXAMPLES
from tests.support import custom_text
from xdsl_kernelgen.opdefs.registry import OWN_DIALECTS

NAMES = [
    "my.gelu",
    "tfl.my_gelu",
    "tfl.gelu",
    "tf.Const",
    "arith.my_gelu",
    "math.erf",
    "stablehlo.my_gelu",
    "test.my_gelu",
]
CUSTOM = "%0 = {} %arg0 fast : f32"
GENERIC = '%0 = "{}"(%arg0) <{{fast}}> : (f32) -> f32'


def gelu(op_name):
    @irdl_op_definition
    class GeluOp(IRDLOperation):
        name = op_name
        input = operand_def(builtin.f32)
        output = result_def()
        fast = opt_prop_def(builtin.UnitAttr)
        assembly_format = "$input (`fast` $fast^)? attr-dict `:` type($output)"

    return GeluOp


def function(line, type="f32"):
    return f"func.func @f(%arg0: {type}) {{\n  {line}\n  return\n}}"


def first(module):
    return module.body.block.first_op.body.block.first_op


@pytest.mark.parametrize("form", [CUSTOM, GENERIC], ids=["custom", "generic"])
@pytest.mark.parametrize("name", NAMES)
def test_a_loaded_op_is_used(name, form):
    (ctx := Context()).load_op(cls := gelu(name))
    module = kg.parse(function(form.format(name)), ctx=ctx)
    assert type(first(module)) is cls
    assert first(module).fast is not None
    assert CUSTOM.format(name) in (str(module) if form == CUSTOM else custom_text(module))
    assert GENERIC.format(name) in kg.to_text(module, generic=True)


@pytest.mark.parametrize("name", NAMES)
def test_a_loaded_op_is_verified_by_its_class(name):
    (ctx := Context()).load_op(gelu(name))
    with pytest.raises(kg.KernelgenError, match=f"<string>:2:8: error: '{name}' op"):
        kg.parse(function(GENERIC.format(name), "f32").replace("f32", "i32"), ctx=ctx)


@pytest.mark.parametrize("how", ["load_dialect", "register_dialect"])
@pytest.mark.parametrize("dialect", ["my", "tfl"])
def test_read_takes_a_context_and_leaves_it_unchanged(tmp_path, dialect, how):
    ctx, cls = Context(), gelu(f"{dialect}.my_gelu")
    if how == "load_dialect":
        ctx.load_dialect(Dialect(dialect, [cls]))
    else:
        ctx.register_dialect(dialect, lambda: Dialect(dialect, [cls]))
    before = [*ctx.loaded_ops], [*ctx.registered_dialect_names]
    lines = CUSTOM.format(cls.name) + '\n%1 = "tfl.no_value"() : () -> none'
    (path := tmp_path / "in.mlir").write_text(function(lines))
    assert type(first(kg.read(path, True, ctx=ctx))) is cls
    assert ([*ctx.loaded_ops], [*ctx.registered_dialect_names]) == before
    assert not ctx.allow_unregistered


def test_one_context_does_not_leak_into_the_next():
    text = function(GENERIC.format("tfl.my_gelu"))
    (ctx := Context()).load_op(cls := gelu("tfl.my_gelu"))
    assert [type(first(kg.parse(text, ctx=c))) is cls for c in (None, ctx, None)] == [0, 1, 0]


@pytest.mark.parametrize("dialect", ["my", "tfl"])
def test_a_loaded_type_is_used(dialect):
    @irdl_attr_definition
    class Handle(ParametrizedAttribute, TypeAttribute):
        name = f"{dialect}.handle"

    (ctx := Context()).load_attr_or_type(Handle)
    module = kg.parse(function("", f"!{dialect}.handle"), ctx=ctx)
    assert module.body.block.first_op.args[0].type == Handle()
    assert f"!{dialect}.handle" in str(module)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_loading_our_dialects_and_xdsls_changes_nothing(path):
    ctx = Context()
    for dialect in builtin.Builtin, arith.Arith, func.Func, *(f() for f in OWN_DIALECTS.values()):
        ctx.load_dialect(dialect)
    assert str(kg.read(path, ctx=ctx)) == str(kg.read(path))
