"""The ops of TensorFlow Lite and LiteRT."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import NoneType, UnitAttr
from xdsl.ir import Attribute, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import RecursivelySpeculatable, RecursiveMemoryEffect

from xdsl_kernelgen.dialects.shared.tensorflow import verify_branches, verify_loop
from xdsl_kernelgen.dialects.tfl.rows import ROWS
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.opdefs.base import ConstantBase, Terminator, any_version
from xdsl_kernelgen.opdefs.row import TableDialect
from xdsl_kernelgen.opdefs.traits.checks import VerifiedByTypes
from xdsl_kernelgen.opdefs.traits.effects import CONSTANT
from xdsl_kernelgen.opdefs.traits.regions import WHILE, Branches


@any_version
@irdl_op_definition
class YieldOp(Terminator):
    """Ends a region of `tfl.while`, `tfl.if`, `tfl.control_node` or `tfl.custom_tf`."""

    name = "tfl.yield"

    traits = traits_def(VerifiedByTypes())


@any_version
@irdl_op_definition
class WhileOp(IRDLOperation):
    """`while cond(values): values = body(values)`. A value's shape may change on the way."""

    name = "tfl.while"

    values = var_operand_def()
    outputs = var_result_def()
    cond = region_def()
    body = region_def()

    traits = traits_def(RecursiveMemoryEffect(), WHILE)

    def __init__(
        self,
        values: Sequence[SSAValue],
        cond: Region,
        body: Region,
        result_types: Sequence[Attribute] | None = None,
    ) -> None:
        types = [value.type for value in values] if result_types is None else result_types
        super().__init__(operands=[values], result_types=[types], regions=[cond, body])

    def verify_(self) -> None:
        verify_loop(self, YieldOp.name)


@any_version
@irdl_op_definition
class IfOp(IRDLOperation):
    """Runs one of two regions. Without results, the second may be empty."""

    name = "tfl.if"

    cond = operand_def()
    outputs = var_result_def()
    then = region_def()
    otherwise = region_def()

    traits = traits_def(RecursiveMemoryEffect(), RecursivelySpeculatable(), Branches())

    def __init__(
        self, cond: SSAValue, result_types: Sequence[Attribute], then: Region, otherwise: Region
    ) -> None:
        super().__init__(operands=[cond], result_types=[result_types], regions=[then, otherwise])

    def verify_(self) -> None:
        verify_branches(self, YieldOp.name, else_is_optional=True)


@any_version
@irdl_op_definition
class ConstOp(ConstantBase):
    name = "tfl.pseudo_const"


@any_version
@irdl_op_definition
class QConstOp(ConstantBase):
    """A constant of a quantized type, whose `value` holds the stored integers."""

    name = "tfl.pseudo_qconst"

    qtype = prop_def()

    def __init__(self, value: Attribute, type: Attribute) -> None:
        IRDLOperation.__init__(
            self, result_types=[type], properties={"qtype": type, "value": value}
        )


@any_version
@irdl_op_definition
class NoValueOp(IRDLOperation):
    """Stands for an optional operand that is left out."""

    name = "tfl.no_value"

    value = opt_prop_def()
    output = result_def(NoneType)

    traits = traits_def(*CONSTANT, VerifiedByTypes())

    def __init__(self) -> None:
        super().__init__(result_types=[NoneType()], properties={"value": UnitAttr()})


def only_call(region: Region) -> func.CallOp | None:
    """The call in a region that does nothing but call a function and yield its results."""
    call = region.first_block.first_op if region.first_block else None
    if not isinstance(call, func.CallOp) or (end := call.next_op) is None or end.next_op:
        return None
    return call if tuple(end.operands) == tuple(call.results) else None


def outlined_calls(op: WhileOp | IfOp) -> tuple[func.CallOp, func.CallOp] | None:
    """The calls in the two regions of `op`, if it has the form that a `.tflite` file can hold.

    There each region is one call. A loop's calls take the loop's values, in order, and the
    calls of two branches take the same operands.
    """
    first, second = map(only_call, op.regions)
    if first is None or second is None:
        return None
    if isinstance(op, IfOp):
        fits = tuple(first.operands) == tuple(second.operands)
    else:
        passed = tuple(first.operands), tuple(second.operands)
        fits = passed == (op.cond.block.args, op.body.block.args)
    return (first, second) if fits else None


TFL = TableDialect(
    "tfl",
    [ConstOp, IfOp, NoValueOp, QConstOp, WhileOp, YieldOp],
    ROWS,
    lambda: opaque_classes(
        "tfl",
        "control",
        """const_bytes dimension_metadata dimension_type_attr external_buffer lstm_kernel_type_attr
        mirror_pad_attr sparsity_parameter""",
    ),
)
