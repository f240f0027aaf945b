"""The `func` dialect."""

from xdsl.dialects.builtin import FunctionType
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove

from xdsl_kernelgen.ir.checks import require_types
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import functions
from xdsl_kernelgen.opdefs.syntax.directives import Custom
from xdsl_kernelgen.opdefs.syntax.form import YIELD_FORM, Form
from xdsl_kernelgen.opdefs.syntax.functions import verify_calls
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.traits.effects import PURE, TERMINATOR, UNKNOWN, calls
from xdsl_kernelgen.opdefs.traits.names import Names


def _parse_callee_type(parser: Parser, parts: Parts) -> None:
    typ = parser.parse_function_type()
    parts.types.update(callee=[typ], arguments=typ.inputs.data, results=typ.outputs.data)


def _print_callee_type(printer: Printer, view: View) -> None:
    typ = FunctionType.from_lists(view.types("arguments"), view.types("results"))
    require_types(view.types("callee"), [typ], "has a callee of type {}, not {}")
    printer.print_attribute(typ)


OPS = TableDialect(
    "func",
    rows={
        "func": Row(
            UNKNOWN,
            Form(
                "[? $sym_visibility.visibility?] $sym_name.symbol$function",
                properties="no_inline",
                function=functions.FUNCTION,
            ),
            (IsolatedFromAbove(), Names(default_dialect="func")),
            functions.verify_function,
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
            verify_symbols=verify_calls("callee"),
        ),
        "call_indirect": Row(
            UNKNOWN,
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
