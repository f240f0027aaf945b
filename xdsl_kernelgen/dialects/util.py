"""IREE's `util` dialect."""

from __future__ import annotations

from typing import ClassVar

from xdsl.dialects.builtin import FunctionType, StringAttr
from xdsl.ir import Attribute, Operation, Region
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
)
from xdsl.traits import CallableOpInterface, IsolatedFromAbove, SymbolOpInterface

from xdsl_kernelgen.dialects.tables.util import ROWS
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.opdefs.base import any_version
from xdsl_kernelgen.opdefs.row import TableDialect
from xdsl_kernelgen.opdefs.syntax import functions, iree
from xdsl_kernelgen.opdefs.syntax.form import Form


class _Callable(CallableOpInterface):
    @classmethod
    def get_callable_region(cls, op: Operation) -> Region:
        return op.regions[0]

    @classmethod
    def get_argument_types(cls, op: Operation) -> tuple[Attribute, ...]:
        return functions.function_type(op).inputs.data

    @classmethod
    def get_result_types(cls, op: Operation) -> tuple[Attribute, ...]:
        return functions.function_type(op).outputs.data


@any_version
@irdl_op_definition
class FuncOp(IRDLOperation):
    """A function whose results may be tied to its arguments."""

    name = "util.func"

    sym_name = prop_def(StringAttr)
    function_type = prop_def(FunctionType)
    sym_visibility = opt_prop_def(StringAttr)
    tied_operands = opt_prop_def()
    body = region_def()

    traits = traits_def(IsolatedFromAbove(), SymbolOpInterface(), _Callable())

    SYNTAX: ClassVar = Form(
        "$visibility $sym_name.symbol$function",
        properties="inlining_policy",
        regions=1,
        visibility=iree.VISIBILITY,
        function=iree.FUNCTION,
    )

    def verify_(self) -> None:
        iree.verify_function(self)


Util = TableDialect(
    "util",
    [FuncOp],
    ROWS,
    lambda: opaque_classes(
        "util", "buffer list object ptr variant", "inline.always inline.never int.assumption"
    ),
)
