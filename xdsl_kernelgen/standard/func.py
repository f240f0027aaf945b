"""The `func` dialect."""

from __future__ import annotations

from xdsl.dialects.builtin import FunctionType
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove

from xdsl_kernelgen.dialects.base import TERMINATOR, OpTable, Row
from xdsl_kernelgen.dialects.effects import PURE, calls
from xdsl_kernelgen.ir.checks import require_types
from xdsl_kernelgen.syntax import functions
from xdsl_kernelgen.syntax.directives import Custom
from xdsl_kernelgen.syntax.form import YIELD_FORM, Form
from xdsl_kernelgen.syntax.parts import Parts, View


def _parse_callee_type(parser: Parser, parts: Parts) -> None:
    type = parser.parse_function_type()
    parts.types.update(callee=[type], arguments=type.inputs.data, results=type.outputs.data)


def _print_callee_type(printer: Printer, view: View) -> None:
    type = FunctionType.from_lists(view.types("arguments"), view.types("results"))
    require_types(view.types("callee"), [type], "has a callee of type {}, not {}")
    printer.print_attribute(type)


OPS = OpTable(
    "func",
    rows={
        "func": Row(
            None,
            Form(
                "[? $sym_visibility.visibility?] $sym_name.symbol$function",
                properties="no_inline",
                regions=1,
                function=functions.FUNCTION,
            ),
            (IsolatedFromAbove(),),
            functions.verify_function,
            default_dialect="func",
        ),
        "return": Row(PURE, YIELD_FORM, TERMINATOR, functions.verify_return),
        "call": Row(
            calls("callee"),
            Form(
                " $callee.ref($arguments)$attrs : $signature",
                "*arguments",
                "*results",
                "arg_attrs res_attrs no_inline",
            ),
            verify_symbols=functions.verify_call,
        ),
        "call_indirect": Row(
            None,
            Form(
                " $callee($arguments)$attrs : $type",
                "callee *arguments",
                "*results",
                "arg_attrs res_attrs",
                type=Custom(_parse_callee_type, _print_callee_type),
            ),
        ),
        "constant": Row(
            PURE, Form("$attrs $value.ref : $result.type", "", "result"), result_names="f"
        ),
    },
)
