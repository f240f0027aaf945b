"""TensorFlow's ops."""

from collections.abc import Sequence

from xdsl.dialects.builtin import BoolAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import RecursivelySpeculatable, RecursiveMemoryEffect

from xdsl_kernelgen.dialects.shared.tensorflow import verify_branches, verify_loop
from xdsl_kernelgen.dialects.tf.names import IMPURE_OPS, PURE_OPS, RESULT_NAMES
from xdsl_kernelgen.ir.checks import SymbolLookup, require, yielded
from xdsl_kernelgen.opdefs.base import ConstantBase, Terminator, op_definition
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.functions import callee_type
from xdsl_kernelgen.opdefs.traits.checks import UsesSymbols, VerifiedByTypes
from xdsl_kernelgen.opdefs.traits.effects import MAY_TRAP, PURE, STATEFUL, SharesState, calls
from xdsl_kernelgen.opdefs.traits.names import Names
from xdsl_kernelgen.opdefs.traits.regions import WHILE, Branches, Carried, Loop


def _verify_callee(op: Operation, name: str, lookup: SymbolLookup, *counts: int) -> None:
    """Types are not compared, since shape inference may refine one side alone."""
    reference = op.get_attr_or_prop(name)
    callee = callee_type(reference, lookup)
    fits = (len(callee.inputs), len(callee.outputs)) == counts
    require(fits, f"needs {reference} to have {counts[0]} arguments and {counts[1]} results")


def _verify_if_callees(op: "IfOp", lookup: SymbolLookup) -> None:
    for branch in "then_branch", "else_branch":
        _verify_callee(op, branch, lookup, len(op.arguments), len(op.outputs))


def _verify_while_callees(op: Operation, lookup: SymbolLookup) -> None:
    count = len(op.operands)
    require(len(op.results) == count, f"has {count} operands but {len(op.results)} results")
    _verify_callee(op, "cond", lookup, count, 1)
    _verify_callee(op, "body", lookup, count, count)


@op_definition
class ConstOp(ConstantBase):
    """`%0 = "tf.Const"() <{value = dense<7> : tensor<i32>}> : () -> tensor<i32>`."""

    name = "tf.Const"

    traits = traits_def(Names("cst"), VerifiedByTypes())


@op_definition
class YieldOp(Terminator):
    """Ends a region of `tf.IfRegion` or `tf.WhileRegion`."""

    name = "tf.Yield"


@op_definition
class IfOp(IRDLOperation):
    """Calls one of two functions."""

    name = "tf.If"

    cond = operand_def()
    arguments = var_operand_def()
    outputs = var_result_def()
    then_branch = prop_def(SymbolRefAttr)
    else_branch = prop_def(SymbolRefAttr)
    is_stateless = opt_prop_def(BoolAttr)

    traits = traits_def(*calls("then_branch", "else_branch"), UsesSymbols(_verify_if_callees))

    def __init__(
        self,
        cond: SSAValue,
        arguments: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        then_branch: str,
        else_branch: str,
    ) -> None:
        super().__init__(
            operands=[cond, arguments],
            result_types=[result_types],
            properties={
                "else_branch": SymbolRefAttr(else_branch),
                "is_stateless": BoolAttr.from_bool(False),
                "then_branch": SymbolRefAttr(then_branch),
            },
        )


@op_definition
class IfRegionOp(IRDLOperation):
    """Runs one of two regions."""

    name = "tf.IfRegion"

    cond = operand_def()
    outputs = var_result_def()
    is_stateless = opt_prop_def(BoolAttr)
    then = region_def()
    otherwise = region_def()

    traits = traits_def(RecursiveMemoryEffect(), RecursivelySpeculatable(), Branches())

    def __init__(
        self, cond: SSAValue, result_types: Sequence[Attribute], then: Region, otherwise: Region
    ) -> None:
        super().__init__(
            operands=[cond],
            result_types=[result_types],
            properties={"is_stateless": BoolAttr.from_bool(False)},
            regions=[then, otherwise],
        )

    def verify_(self) -> None:
        verify_branches(self, YieldOp.name)


IDENTITIES = "tf.Identity", "tf.IdentityN"
"""These return their operands."""

_SHARE_STATE = """ReadVariableOp AssignVariableOp AssignAddVariableOp AssignSubVariableOp Assert
PrintV2"""


def _carried(loop: Operation) -> list[Carried]:
    """The condition of a `tf.WhileRegion` may yield the values too, after its boolean."""
    ((senders, receivers),), cond = WHILE.carried(loop), loop.regions[0]
    forwards = len(yielded(cond, YieldOp.name, len(loop.results))) > 1
    return [Carried([*senders, cond] if forwards else senders, receivers)]


def _rows() -> dict[str, Row]:
    rows = dict.fromkeys(PURE_OPS, Row(PURE)) | dict.fromkeys(IMPURE_OPS, Row(STATEFUL))
    rows |= dict.fromkeys(_SHARE_STATE.split(), Row(STATEFUL, traits=(SharesState(),)))
    for entry in RESULT_NAMES:
        name, _, groups = entry.partition(":")
        rows[name] = rows[name]._replace(result_names=groups.replace(",", " "))
    return rows | {
        "While": Row(calls("cond", "body"), verify_symbols=_verify_while_callees),
        "WhileRegion": Row(
            MAY_TRAP,
            traits=(Loop(_carried),),
            verify=lambda op: verify_loop(op, YieldOp.name, True),
        ),
    }


TF = TableDialect("tf", [ConstOp, IfOp, IfRegionOp, YieldOp], _rows())
