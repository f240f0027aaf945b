"""Symbols, functions and regions, as IREE's dialects spell them."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, Operation, Region
from xdsl.parser import Parser
from xdsl.printer import Printer

from xdsl_kernelgen.dialects.shared import tied
from xdsl_kernelgen.ir.attributes import INDEX, string_attr
from xdsl_kernelgen.ir.checks import require, require_types
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs.syntax import functions, helpers
from xdsl_kernelgen.opdefs.syntax.directives import Custom, Directive
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.syntax.properties import Property

_VISIBILITIES = ("public", "private", "nested")


def _parse_visibility(parser: Parser, parts: Parts) -> None:
    if (word := peek(parser)) in _VISIBILITIES:
        parser.parse_characters(word)
        parts.properties["sym_visibility"] = StringAttr(word)


def _print_visibility(printer: Printer, view: View) -> None:
    word = string_attr(view.op, "sym_visibility") if view.has("sym_visibility") else "public"
    require(word in _VISIBILITIES, "has an unknown visibility")
    printer.print_string(f" {word}")


def symbol_form(rest: str, **custom: Any) -> Form:
    """The visibility, even if that is `public`, then the symbol's name, and then `rest`."""
    return Form(f"$visibility $sym_name.symbol{rest}", visibility=VISIBILITY, **custom)


VISIBILITY = Custom(_parse_visibility, _print_visibility, "sym_visibility")


class PropertyList(Directive):
    """` <name = value, ...>`. Earlier versions put these in the attribute dictionary."""

    def __init__(self, names: str, *typed: Property) -> None:
        """`typed` are properties whose values are spelt without their type or prefix."""
        self._members = {member.name: member for member in (*map(Property, names.split()), *typed)}
        self.properties = list(self._members)

    def parse(self, parser: Parser, parts: Parts) -> None:
        def parse_one() -> None:
            start, name = parser.pos, parser.parse_identifier()
            if name not in self._members:
                parser.raise_error(f"expected one of {', '.join(self._members)}", start)
            parser.parse_characters("=")
            self._members[name].parse(parser, parts)

        parser.parse_optional_comma_separated_list(parser.Delimiter.ANGLE, parse_one)

    def print(self, printer: Printer, view: View) -> None:
        present = [member for member in self._members.values() if member.present(view)]
        for i, member in enumerate(present):
            printer.print_string(f"{', ' if i else ' <'}{member.name} = ")
            member.print(printer, view)
        printer.print_string(">" if present else "")


CALL_ATTRIBUTES = PropertyList("arg_attrs res_attrs")


def _parse_function(parser: Parser, parts: Parts) -> None:
    inputs, arguments = functions.parse_arguments(parser)
    names = [f"{argument.name.text[1:]}#0" for argument in arguments]
    ties: list[int] = []

    def parse_result() -> functions.Entry:
        tie, typ = tied.parse_tied_type(parser, names, [typ for typ, _ in inputs])
        ties.append(tie)
        return typ, parser.parse_optional_attr_dict() if in_parens else {}

    outputs: list[functions.Entry] = []
    if helpers.accept(parser, "->"):
        in_parens = peek(parser) == "("
        outputs = tied.parse_one_or_list(parser, parse_result)
    if ties:
        parts.properties[tied.TIED] = tied.tied_attr(tuple(ties))
    functions.finish_function(parser, parts, inputs, outputs, arguments)


def _print_function(printer: Printer, view: View) -> None:
    op = view.op
    verify_function(op)
    signature, block = functions.function_type(op), op.regions[0].first_block
    inputs = functions.entries(op, "arg_attrs", signature.inputs.data)
    outputs = functions.entries(op, "res_attrs", signature.outputs.data)

    functions.print_arguments(printer, op, always_named=True)
    parens = len(outputs) > 1 or any(attributes for _, attributes in outputs)
    opening = " -> (" if parens else " -> "
    for i, tie in enumerate(tied.ties_of(op, len(inputs), len(outputs))):
        printer.print_string(", " if i else opening)
        if tie != tied.UNTIED:
            helpers.emit(printer, f"%arg{tie}" if block is None else block.args[tie])
        tied.print_tied_type(printer, outputs[i][0], None if tie == tied.UNTIED else inputs[tie][0])
        printer.print_op_attributes(outputs[i][1])
    printer.print_string(")" if parens else "")
    functions.print_function_rest(printer, view)


FUNCTION = Custom(
    _parse_function, _print_function, f"function_type arg_attrs res_attrs {tied.TIED}", regions=1
)
"""All that follows the name of a function whose results may be tied to its arguments."""


def verify_function(op: Operation) -> None:
    functions.verify_function(op)
    typ = functions.function_type(op)
    tied.ties_of(op, len(typ.inputs), len(typ.outputs))


class ArgumentsAndBody(Directive):
    """`keyword(%a: index) -> (types) { ... }`, for region number `index`.

    With a keyword the region may be empty, and is then left out. `returns` is what it yields.
    """

    regions = 1

    def __init__(
        self, index: int, keyword: str = "", returns: Sequence[Attribute] = (INDEX,) * 3
    ) -> None:
        self.index, self.keyword, self.returns = index, keyword, returns

    def parse(self, parser: Parser, parts: Parts) -> None:
        if self.keyword and not helpers.accept(parser, self.keyword):
            parts.regions.append(Region())
            return
        arguments = helpers.parse_list(parser, "()", helpers.parse_argument)
        start = parser.pos
        if helpers.parse_arrow_types(parser) != list(self.returns):
            parser.raise_error(f"expected '-> ({', '.join(map(str, self.returns))})'", start)
        parts.regions.append(helpers.parse_body(parser, arguments, isolated=not self.keyword))

    def print(self, printer: Printer, view: View) -> None:
        region = view.op.regions[self.index]
        if self.keyword and region.first_block is None:
            return
        printer.print_string(f" {self.keyword}" if self.keyword else "")
        helpers.print_arguments_and_body(printer, region, self.returns)

    def check(self, view: View) -> None:
        region = view.op.regions[self.index]
        if not self.keyword:
            helpers.entry_block(region)
        for block in region.blocks:
            if self.returns and block.last_op and block.last_op.name.endswith(".return"):
                message = "has a region that returns {}, not {}"
                require_types(block.last_op.operand_types, self.returns, message)
