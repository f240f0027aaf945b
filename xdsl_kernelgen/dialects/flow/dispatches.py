"""The op that starts a function of an executable."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import ArrayAttr, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, NoMemoryEffect, SymbolOpInterface, SymbolTable

from xdsl_kernelgen.dialects.shared import iree, tied
from xdsl_kernelgen.dialects.shared.tied import SizedForm, TiedSignature, sized
from xdsl_kernelgen.ir.attributes import int_attr
from xdsl_kernelgen.ir.checks import SymbolLookup, inside, require, require_types
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs.base import OperandSegments, any_version
from xdsl_kernelgen.opdefs.row import Row
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Body, Custom
from xdsl_kernelgen.opdefs.syntax.form import YIELD_FORM, Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.traits.checks import SelfContained, UsesSymbols
from xdsl_kernelgen.opdefs.traits.effects import (
    MAY_TRAP,
    PURE,
    STREAMABLE,
    TERMINATOR,
    UNKNOWN,
    HidesItsRegions,
    Streamable,
)

_ARGUMENTS = "*arguments *arguments_dims:index *results_dims:index"
_END = "flow.executable_end"


def _parse_entry_points(parser: Parser, parts: Parts) -> None:
    if peek(parser) == "{":
        braces = parser.Delimiter.BRACES
        points = parser.parse_comma_separated_list(braces, lambda: helpers.parse_reference(parser))
    else:
        points = [helpers.parse_reference(parser)]
    parts.properties["entry_points"] = ArrayAttr(points)


def entry_points_of(op: Operation) -> Sequence[SymbolRefAttr]:
    attr = op.get_attr_or_prop("entry_points")
    entries = attr.data if isinstance(attr, ArrayAttr) else ()
    points = [entry for entry in entries if isinstance(entry, SymbolRefAttr)]
    require(0 < len(points) == len(entries), "needs at least one symbol in 'entry_points'")
    return points


def _print_entry_points(printer: Printer, view: View) -> None:
    points = entry_points_of(view.op)
    printer.print_string("{" if len(points) > 1 else "")
    printer.print_list(points, printer.print_attribute)
    printer.print_string("}" if len(points) > 1 else "")


DISPATCH = SizedForm(
    " $points[?[$workload]?]($arguments)$attrs : $type",
    f"*workload:index {_ARGUMENTS}",
    "*results",
    points=Custom(_parse_entry_points, _print_entry_points, "entry_points"),
    type=TiedSignature(),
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
        printer.print_string(" as(")
        printer.print_attribute(name)
        printer.print_string(")")


def _verify_export(op: Operation) -> None:
    inside("flow.executable")(op)
    View(op, {}).attr("sym_name", StringAttr)
    View(op, {}).attr("function_ref", SymbolRefAttr)


def _parse_region_results(parser: Parser, parts: Parts) -> None:
    if helpers.accept(parser, "->"):
        tied.parse_sized_types(parser, parts, "results")


def _print_region_results(printer: Printer, view: View) -> None:
    printer.print_string(" -> ")
    tied.print_sized_types(printer, view, "results")


def _verify_return(op: Operation) -> None:
    parent = op.parent_op()
    if parent and parent.name == "flow.dispatch.region" and op.parent_region() is parent.regions[0]:
        message = "returns {}, but its region gives {}"
        require_types(op.operand_types, parent.result_types, message)


def _workgroup(what: str) -> Row:
    return Row(
        PURE,
        Form("[$dimension.index]$attrs : $result.type", "", "result:index"),
        result_names=lambda op: [f"workgroup_{what}_{int_attr(op, 'dimension')}"],
    )


ROWS = {
    "executable": Row(
        UNKNOWN,
        Form(
            "$visibility $sym_name.symbol$attributes$ops",
            regions=1,
            visibility=iree.VISIBILITY,
            ops=Body(terminator=_END),
        ),
        (IsolatedFromAbove(), SymbolOpInterface(), SymbolTable()),
    ),
    "executable_end": Row(PURE, Form("$attrs"), TERMINATOR, inside("flow.executable")),
    "executable.export": Row(
        UNKNOWN,
        Form(
            "$visibility $name$count$attributes",
            regions=1,
            visibility=iree.VISIBILITY,
            name=Custom(_parse_export_name, _print_export_name, "sym_name function_ref"),
            count=iree.ArgumentsAndBody(0, "workgroups"),
        ),
        (IsolatedFromAbove(), SymbolOpInterface()),
        _verify_export,
    ),
    "return": Row(PURE, YIELD_FORM, TERMINATOR, _verify_return),
    "dispatch.region": Row(
        MAY_TRAP,
        SizedForm(
            "[?[$workload]?]$types$attributes$ops$count",
            "*results_dims:index *workload:index",
            "*results",
            regions=2,
            types=Custom(_parse_region_results, _print_region_results),
            ops=Body(),
            count=iree.ArgumentsAndBody(1, "count"),
        ),
        STREAMABLE,
    ),
    "dispatch.workgroups": Row(
        MAY_TRAP,
        SizedForm(
            "[?[$workload]?]($arguments) : $type$attributes =\n    $ops$count",
            f"*workload:index {_ARGUMENTS}",
            "*results",
            regions=2,
            type=TiedSignature(),
            ops=iree.ArgumentsAndBody(0, returns=()),
            count=iree.ArgumentsAndBody(1, "count"),
        ),
        (*STREAMABLE, IsolatedFromAbove(), HidesItsRegions()),
    ),
    **{f"dispatch.workgroup.{what}": _workgroup(what) for what in ("id", "count", "size")},
    "dispatch.tie_shape": Row(
        PURE,
        SizedForm(
            f" $source$attrs : {sized('source', 'result')}",
            "source:result *source_dims:index",
            "result",
        ),
    ),
    "func": Row(
        UNKNOWN,
        Form(
            "$visibility $sym_name.symbol$function",
            regions=1,
            visibility=iree.VISIBILITY,
            function=iree.FUNCTION,
        ),
        (IsolatedFromAbove(), SymbolOpInterface()),
        iree.verify_function,
    ),
    "call": Row(
        UNKNOWN,
        SizedForm(
            " $callee.ref($arguments)$keyed$attrs : $type",
            _ARGUMENTS,
            "*results",
            keyed=iree.CALL_ATTRIBUTES,
            type=TiedSignature(),
        ),
        STREAMABLE,
    ),
}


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
