"""The ops of Shardy that JAX prints for a sharded function. Their effects are unknown."""

from xdsl.ir import Attribute
from xdsl.parser import Parser
from xdsl.printer import Printer

from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.opaque import OpaqueAttr
from xdsl_kernelgen.ir.tokens import balanced_end, peek, seek, verbatim
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Custom
from xdsl_kernelgen.opdefs.syntax.form import YIELD_FORM, Form
from xdsl_kernelgen.opdefs.syntax.properties import Property, stripped
from xdsl_kernelgen.opdefs.traits.effects import PURE, TERMINATOR


def _bracketed(name: str, prefix: str) -> Property:
    """`[...]` or `{...}`, for the attribute that has it between `prefix` and `>`."""

    def parse(parser: Parser) -> Attribute:
        if peek(parser) not in ("[", "{"):
            parser.raise_error("expected '[' or '{'")
        start, end = parser.pos, balanced_end(parser, parser.pos)
        seek(parser, end)
        return OpaqueAttr(f"{prefix}{verbatim(parser, start, end)}>")

    def write(printer: Printer, attr: Attribute) -> None:
        require(str(attr).startswith(prefix), f"has the wrong kind of '{name}'")
        printer.print_string(str(attr)[len(prefix) : -1])

    return Property(name, Attribute, parse, write)


_MANUAL = Form(
    "($inputs) in_shardings=$given out_shardings=$made manual_axes=$axes $body$attrs : $signature",
    "*inputs",
    "*results",
    given=_bracketed("in_shardings", "#sdy.sharding_per_value<"),
    made=_bracketed("out_shardings", "#sdy.sharding_per_value<"),
    axes=_bracketed("manual_axes", "#sdy<manual_axes"),
    body=Custom(
        lambda parser, parts: parts.regions.append(helpers.parse_arguments_and_body(parser)),
        lambda printer, view: helpers.print_arguments_and_body(printer, view.op.regions[0]),
        regions=1,
    ),
)
_CONSTRAINT = Form(
    " $input $sharding$attrs : $input.type",
    "input",
    "result:input",
    sharding=stripped("sharding", "#sdy.sharding"),
)
_MESH = Form(" $sym_name.symbol = $mesh$attrs", mesh=stripped("mesh", "#sdy.mesh"))

Shardy = TableDialect(
    "sdy",
    rows={
        "manual_computation": Row(syntax=_MANUAL),
        "mesh": Row(syntax=_MESH),
        "reshard sharding_constraint": Row(syntax=_CONSTRAINT),
        "return": Row(PURE, YIELD_FORM, TERMINATOR),
    },
)
