"""Code for a device, and its entry points."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import StringAttr, SymbolRefAttr
from xdsl.ir import Operation, Region
from xdsl.irdl import IRDLOperation, opt_prop_def, prop_def, region_def, traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, IsTerminator, Pure, SymbolOpInterface, SymbolTable

from xdsl_kernelgen.dialects.shared import iree
from xdsl_kernelgen.ir.checks import inside
from xdsl_kernelgen.opdefs.base import op_definition
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Body, Custom
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View


@op_definition
class ExecutableEndOp(IRDLOperation):
    """Ends an executable, whose custom form leaves it out: `flow.executable_end`."""

    name = "flow.executable_end"

    traits = traits_def(IsTerminator(), Pure())

    assembly_format = "attr-dict"

    def verify_(self) -> None:
        inside(ExecutableOp.name)(self)


@op_definition
class ExecutableOp(IRDLOperation):
    """Code for a device, with its exports: `flow.executable private @e { ... }`."""

    name = "flow.executable"

    sym_name = prop_def(StringAttr)
    sym_visibility = opt_prop_def(StringAttr)
    body = region_def()

    traits = traits_def(IsolatedFromAbove(), SymbolOpInterface(), SymbolTable())

    SYNTAX: ClassVar = iree.symbol_form("$attributes$ops", ops=Body(ExecutableEndOp.name))

    def __init__(self, name: str, ops: Sequence[Operation], visibility: str = "private") -> None:
        super().__init__(
            properties={"sym_name": StringAttr(name), "sym_visibility": StringAttr(visibility)},
            regions=[[*ops, ExecutableEndOp()]],
        )


def _parse_export_name(parser: Parser, parts: Parts) -> None:
    reference = parts.properties["function_ref"] = helpers.parse_reference(parser)
    parts.properties["sym_name"] = reference.root_reference
    if helpers.accept(parser, "as"):
        with parser.in_parens():
            parts.properties["sym_name"] = StringAttr(parser.parse_str_literal())


def _print_export_name(printer: Printer, view: View) -> None:
    reference, name = view.attr("function_ref", SymbolRefAttr), view.attr("sym_name", StringAttr)
    printer.print_attribute(reference)
    if name != reference.root_reference:
        helpers.emit(printer, " as(", name, ")")


@op_definition
class ExecutableExportOp(IRDLOperation):
    """Makes a function an entry point. `count`, if it has a block, computes the size of the grid.

    flow.executable.export public @f workgroups(%n: index) -> (index, index, index) { ... }
    """

    name = "flow.executable.export"

    sym_name = prop_def(StringAttr)
    function_ref = prop_def(SymbolRefAttr)
    count = region_def()

    traits = traits_def(IsolatedFromAbove(), SymbolOpInterface())

    SYNTAX: ClassVar = Form(
        "$visibility $name$count$attributes",
        visibility=iree.VISIBILITY,
        name=Custom(_parse_export_name, _print_export_name, "sym_name function_ref"),
        count=iree.ArgumentsAndBody(0, "workgroups"),
    )

    def __init__(self, function: str, count: Region | None = None) -> None:
        named = {"function_ref": SymbolRefAttr(function), "sym_name": StringAttr(function)}
        properties = {**named, "sym_visibility": StringAttr("public")}
        super().__init__(properties=properties, regions=[count or Region()])

    def verify_(self) -> None:
        inside(ExecutableOp.name)(self)


EXECUTABLE_OPS = (ExecutableEndOp, ExecutableOp, ExecutableExportOp)
