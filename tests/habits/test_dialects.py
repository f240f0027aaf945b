"""Our dialects in a plain `Context`, and our ops as IRDL classes."""

import pkgutil
from importlib import import_module
from io import StringIO

import pytest
from xdsl.context import Context
from xdsl.dialects import builtin, get_all_dialects
from xdsl.ir import Block, Dialect, Region
from xdsl.irdl import IRDLOperation, VariadicDef
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.rewriter import Rewriter
from xdsl.utils.exceptions import VerifyException

import xdsl_kernelgen as kg
from tests.dialects.built import built_module
from xdsl_kernelgen import dialects
from xdsl_kernelgen.dialects import tf, tf_device, tfrt, util
from xdsl_kernelgen.opdefs.registry import OWN_DIALECTS
from xdsl_kernelgen.standard import memref_ops

MODULES = {m.name for m in pkgutil.iter_modules(dialects.__path__)} - {"shared", "traits"}
CLASSES = [
    cls
    for module in (
        *(import_module(f"{dialects.__name__}.{m}") for m in sorted(MODULES)),
        memref_ops,
    )
    for name, cls in vars(module).items()
    if name.endswith("Op") and cls.__module__.startswith(module.__name__)
]
each_class = pytest.mark.parametrize("cls", CLASSES, ids=lambda cls: cls.name)

UTIL_AND_MEMREF = """
util.func public @buffers(%m: memref<4xf32>, %shape: memref<2xindex>, %i: index) {
  %0 = memref.realloc %m(%i) : memref<4xf32> to memref<?xf32>
  %1 = memref.reshape %m(%shape) : (memref<4xf32>, memref<2xindex>) -> memref<2x2xf32>
  %2 = memref.transpose %1 (i, j) -> (j, i) : memref<2x2xf32> to memref<2x2xf32, strided<[1, 2]>>
  %3 = memref.generic_atomic_rmw %m[%i] : memref<4xf32> {
  ^bb0(%old: f32):
    memref.atomic_yield %old : f32
  }
  memref.prefetch %m[%i], read, locality<3>, data : memref<4xf32>
  %4 = memref.distinct_objects %m : memref<4xf32>
  util.return
}
"""


def every_class():
    """A module with an op of each class."""
    module, built = kg.parse(UTIL_AND_MEMREF), built_module().body.block
    module.body.block.add_ops([built.detach_op(op) for op in list(built.ops)])
    return module


def first(module, cls):
    return next(op for op in module.walk() if type(op) is cls)


def plain_context():
    ctx = Context()
    for name, factory in (get_all_dialects() | OWN_DIALECTS).items():
        ctx.register_dialect(name, factory)
    return ctx


def test_every_module_is_registered_but_those_of_xdsl_jax():
    assert OWN_DIALECTS.keys() == MODULES - {"chlo", "sdy", "stablehlo"}


@pytest.mark.parametrize("name", sorted(MODULES))
def test_a_dialect_loads_into_a_plain_context(name):
    members = vars(import_module(f"{dialects.__name__}.{name}")).values()
    (dialect,) = (each for each in members if isinstance(each, Dialect))
    (ctx := Context()).load_dialect(dialect)
    assert dialect.name == name
    assert [*ctx.loaded_ops] == [*dialect.operations]
    loaded = [*ctx.loaded_ops, *ctx.loaded_attrs, *ctx.loaded_types]
    assert {each.name.partition(".")[0] for each in loaded} == {name}
    assert {cls for cls in CLASSES if cls.dialect_name() == name} <= {*ctx.loaded_ops}


@each_class
def test_an_op_is_built_again_from_its_named_parts(cls):
    assert issubclass(cls, IRDLOperation)
    module, definition = every_class(), cls.get_irdl_definition()
    expected, op = kg.to_text(module), first(module, cls)

    def types(name, kind):
        part = getattr(op, name)
        return part.types if isinstance(kind, VariadicDef) else part.type

    def copied(name, kind):
        part = getattr(op, name)
        return [r.clone() for r in part] if isinstance(kind, VariadicDef) else part.clone()

    built = cls.build(
        operands=[getattr(op, name) for name, _ in definition.operands],
        result_types=[types(*each) for each in definition.results],
        regions=[copied(*each) for each in definition.regions],
        properties=op.properties,
        attributes=op.attributes,
    )
    Rewriter.replace_op(op, built)
    built.verify()
    module.verify()
    assert kg.to_text(module) == expected
    for field, (name, _) in definition.accessor_names.items():
        assert getattr(built, field) is op.get_attr_or_prop(name)


@pytest.mark.parametrize("generic", [False, True])
def test_xdsls_own_printer_and_parser_agree_on_our_ops(generic):
    module = every_class()
    first(module, util.FuncOp).detach()  # xDSL's `memref` lacks those ops.
    Printer(text := StringIO(), print_generic_format=generic).print_op(module)
    again = Parser(plain_context(), text.getvalue()).parse_module()
    again.verify()
    assert [*map(type, again.body.walk())] == [*map(type, module.body.walk())]
    assert kg.to_text(again) == kg.to_text(module)


def test_the_parts_have_their_names():
    module = every_class()
    assert first(module, tfrt.CallOp).callee == builtin.SymbolRefAttr("f")
    assert first(module, tf.ConstOp).value.get_values() == (1,)
    assert isinstance(first(module, tf_device.ClusterOp).body.block.last_op, tf_device.ReturnOp)


def test_a_field_is_set_where_the_file_had_it():
    module = kg.parse('%0 = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>')
    op = first(module, tf.ConstOp)
    op.value = builtin.DenseIntOrFPElementsAttr.from_list(op.output.type, [2])
    assert '"tf.Const"() {value = dense<2> : tensor<i32>}' in str(module)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tf.ConstOp.build(result_types=[builtin.i32]), "value"),
        (lambda: tfrt.CallOp.build(operands=[[]], result_types=[[]]), "callee"),
        (lambda: tf_device.ClusterOp(Region([Block(), Block()])), "block"),
    ],
)
def test_a_badly_built_op_does_not_verify(build, message):
    with pytest.raises((VerifyException, ValueError), match=message):
        build().verify()


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("{trip_count = 1 : i64} : (memref<i1>)", "{trip_count = 1 : i32} : (memref<i1>)"),
        ("{trip_count = 1 : i64} : (memref<i1>)", '{trip_count = "1"} : (memref<i1>)'),
    ],
)
def test_an_op_is_checked_although_one_much_like_it_has_passed(good, bad):
    region = '{ "lmhlo.terminator"() : () -> () }'
    loops = [f'"lmhlo.while"(%p) ({region}, {region}) {rest} -> ()\n' for rest in (good, bad)]
    with pytest.raises(kg.KernelgenError, match=r":3:1: error: 'lmhlo.while' op"):
        kg.parse(f"func.func @f(%p: memref<i1>) {{\n{''.join(loops)}return }}")
