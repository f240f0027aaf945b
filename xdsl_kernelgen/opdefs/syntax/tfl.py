"""The syntax of the binary ops of TensorFlow Lite."""

from __future__ import annotations

from xdsl.ir import Operation
from xdsl.parser import Parser
from xdsl.printer import Printer

from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.base import Syntax


class Binary(Syntax):
    """`%a, %b {...} : type` if the three types are one, and else the generic form, unquoted."""

    def __init__(self, inherent: str = "") -> None:
        self.inherent = frozenset(inherent.split())

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        start, is_long = parser.pos, peek(parser) == "("
        names = (
            helpers.parse_operands_in(parser, "()") if is_long else helpers.parse_operands(parser)
        )
        properties = parser.parse_optional_properties_dict() if is_long else {}
        attributes = parser.parse_optional_attr_dict()
        parser.parse_characters(":")
        if is_long:
            signature = parser.parse_function_type()
            inputs, outputs = signature.inputs.data, signature.outputs.data
        else:
            outputs = (parser.parse_type(),)
            inputs = outputs * len(names)
        if len(inputs) != len(names):
            parser.raise_error(f"expected {len(names)} operand types, but got {len(inputs)}", start)
        for name in self.inherent.intersection(attributes).difference(properties):
            properties[name] = attributes.pop(name)
        operands = [*map(parser.resolve_operand, names, inputs)]
        return build(cls, operands, outputs, properties, attributes)

    def check(self, op: Operation) -> None:
        require(len(op.operands) == 2 and len(op.results) == 1, "has two operands and one result")
        require(not op.regions and not op.successors, "has neither regions nor successors")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        require(op.properties.keys().isdisjoint(op.attributes), "has an attribute twice")
        type, (left, right) = op.results[0].type, op.operands
        everything = dict(sorted({**op.properties, **op.attributes}.items()))
        if left.type == type == right.type and self.inherent.issuperset(op.properties):
            printer.print_string(" ")
            helpers.print_values(printer, (left, right))
            helpers.print_attributes(printer, everything)
            printer.print_string(" : ")
            printer.print_attribute(type)
            return
        helpers.print_values(printer, (left, right), "()")
        if names := sorted(self.inherent.intersection(everything).union(op.properties)):
            printer.print_string(" <")
            printer.print_attr_dict({name: everything.pop(name) for name in names})
            printer.print_string(">")
        helpers.print_attributes(printer, everything)
        printer.print_string(" : ")
        printer.print_function_type((left.type, right.type), (type,))
