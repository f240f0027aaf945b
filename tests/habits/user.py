"""What a user brings: ops of their own, a context, and files."""

import pytest
from xdsl.context import Context
from xdsl.ir import Dialect
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import ConstantLike, Pure

import xdsl_kernelgen as kg
from tests.support import DATA, ROOT
from xdsl_kernelgen.universe import PASSES, UNIVERSE

EXAMPLES = sorted((ROOT / "examples").glob("*.mlir"))


def corpus(pattern="*/*.mlir"):
    return sorted((DATA / "corpus").glob(pattern)) if DATA else []


def files(*paths, marks=()):
    return [pytest.param(p, id=f"{p.parent.name}/{p.name}", marks=marks) for p in paths]


each_file = pytest.mark.parametrize(
    "path", files(*EXAMPLES) + files(*corpus(), marks=pytest.mark.slow)
)


def our_pass(name, **options):
    assert name in PASSES
    return UNIVERSE.all_passes[name]()(**options)


def names(module):
    return [op.name for op in module.walk()]


def context(*ops):
    ctx = Context()
    ctx.load_dialect(Dialect("my", list(ops)))
    return ctx


def parse_with(text, *ops):
    return kg.parse(text, ctx=context(*ops))


def op_with(*op_traits):
    """`my.op`, which takes and gives anything."""

    @irdl_op_definition
    class MyOp(IRDLOperation):
        name = "my.op"
        inputs = var_operand_def()
        outputs = var_result_def()
        traits = traits_def(*op_traits)

    return MyOp


@irdl_op_definition
class MyConstantOp(IRDLOperation):
    name = "my.constant"
    value = prop_def()
    output = result_def()
    traits = traits_def(ConstantLike(), Pure())
