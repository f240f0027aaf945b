"""The op that starts a function of an executable."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import ArrayAttr, SymbolRefAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import NoMemoryEffect

from xdsl_kernelgen.dialects.tables.flow_dispatches import DISPATCH, entry_points_of
from xdsl_kernelgen.ir.checks import SymbolLookup, require
from xdsl_kernelgen.opdefs.base import OperandSegments, any_version
from xdsl_kernelgen.opdefs.syntax import tied
from xdsl_kernelgen.opdefs.traits.checks import SelfContained, UsesSymbols
from xdsl_kernelgen.opdefs.traits.effects import Streamable


def _verify_workload(op: DispatchOp, lookup: SymbolLookup) -> None:
    """As in IREE, an entry point need not be in the module."""
    if isinstance(op.get_attr_or_prop("entry_point"), SymbolRefAttr):  # The early spelling.
        return
    for point in entry_points_of(op):
        export, given = lookup(point), DISPATCH.operand_sizes(op)[0]
        if export is None or export.name != "flow.executable.export" or not export.regions:
            continue
        if (count := export.regions[0].first_block) is not None:
            needed = len(count.args)
            require(needed == given, f"has a workload of {given}, but its export takes {needed}")


@any_version
@irdl_op_definition
class DispatchOp(IRDLOperation):
    """Runs a function of an executable on a grid of workgroups."""

    name = "flow.dispatch"

    workload = var_operand_def()
    arguments = var_operand_def()
    argument_dims = var_operand_def()
    result_dims = var_operand_def()
    outputs = var_result_def()
    entry_points = prop_def(ArrayAttr)
    tied_operands = opt_prop_def()

    irdl_options = (OperandSegments(as_property=True),)
    traits = traits_def(
        Streamable(), NoMemoryEffect(), SelfContained(), UsesSymbols(_verify_workload)
    )

    SYNTAX: ClassVar = DISPATCH

    def __init__(
        self,
        entry_point: SymbolRefAttr,
        arguments: Sequence[SSAValue] = (),
        result_types: Sequence[Attribute] = (),
        *,
        workload: Sequence[SSAValue] = (),
        argument_dims: Sequence[SSAValue] = (),
        result_dims: Sequence[SSAValue] = (),
        tied_operands: Sequence[int] = (),
    ) -> None:
        """`tied_operands` has, for each result, the argument that it overwrites, or -1."""
        ties = tuple(tied_operands) or (tied.UNTIED,) * len(result_types)
        super().__init__(
            operands=[workload, arguments, argument_dims, result_dims],
            result_types=[result_types],
            properties={
                "entry_points": ArrayAttr([entry_point]),
                "tied_operands": tied.tied_attr(ties) if ties else None,
            },
        )
