"""The syntax of TFRT's kernels, and of its ops with regions."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from xdsl.dialects import builtin
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import InferenceContext, OpDef
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.ir.checks import require, require_types, yielded
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.elements import NUMBER, float_attribute, integer_value, number_text
from xdsl_kernelgen.ir.opaque import OpaqueType
from xdsl_kernelgen.ir.tokens import op_class, seek, shadow
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.base import Syntax

CHAIN = OpaqueType("!tfrt.chain")
"""Orders kernels that have effects."""

_RETURN = "tfrt.return"
_FLOAT = re.compile(r"0x\w+|-?\d+\..*")


def _parse_number(parser: Parser, typ: builtin.IntegerType | builtin.AnyFloat) -> Attribute:
    """A literal such as `1`, `true`, `2.5` or `0x7F800000`, as a value of type `typ`."""
    start = parser.pos
    found = NUMBER.match(parser.lexer.input.content, start)
    word = found[0] if found else ""
    seek(parser, start + len(word))
    with suppress(ValueError, IndexError, OverflowError, VerifyException):
        if isinstance(typ, builtin.IntegerType):
            return builtin.IntegerAttr(integer_value(word), typ)
        if _FLOAT.fullmatch(word):
            return float_attribute(word, typ)
    parser.raise_error(f"expected a value of type {typ}", start)


class KernelSyntax(Syntax):
    """An op whose name gives all of its types: its operands, then any numbers, then attributes."""

    def __init__(
        self,
        inputs: Sequence[Attribute],
        outputs: Sequence[Attribute],
        **numbers: builtin.IntegerType | builtin.AnyFloat,
    ) -> None:
        self.inputs, self.outputs, self.numbers = inputs, outputs, numbers

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        operands: list[SSAValue] = []
        attributes: dict[str, Attribute] = {}
        for typ in self.inputs:
            helpers.expect(parser, "," if operands else "")
            operands.append(parser.resolve_operand(parser.parse_unresolved_operand(), typ))
        for name, typ in self.numbers.items():
            helpers.expect(parser, "," if attributes else "")
            attributes[name] = _parse_number(parser, typ)
        attributes = parser.parse_optional_attr_dict() | attributes
        return build(cls, operands, self.outputs, {}, attributes)

    def check(self, op: Operation) -> None:
        require(not op.regions, "has no regions")
        types = op.operand_types
        if self.inputs:  # Kernels ignore further chains, which only make them wait.
            types = [t for i, t in enumerate(types) if i < len(self.inputs) or t != CHAIN]
        require_types(types, self.inputs, "has operands {}, but needs {}")
        require_types(op.result_types, self.outputs, "has results {}, but needs {}")
        for name, typ in self.numbers.items():
            value = op.get_attr_or_prop(name)
            fits = isinstance(value, IntegerAttr | builtin.FloatAttr) and value.type == typ
            require(fits, f"requires attribute '{name}', of type {typ}")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        require(len(op.operands) == len(self.inputs), "has further chains")
        require(op.properties.keys() <= self.numbers.keys(), "has an unknown property")
        attributes = {**op.properties, **op.attributes}
        printer.print_string(" " if self.inputs or self.numbers else "")
        helpers.emit(printer, op.operands)
        numbers: list[Any] = [attributes.pop(name) for name in self.numbers]
        printer.print_string(", ".join(map(number_text, numbers)))
        printer.print_op_attributes(attributes)


def _parse_shadowing(
    parser: Parser, names: Sequence[UnresolvedOperand], values: Sequence[SSAValue]
) -> Region:
    """An isolated region whose arguments go by the names of the operands that they receive."""
    entry = Block(arg_types=[value.type for value in values])
    scope: dict[str, list[SSAValue]] = {}
    for name, value, argument in zip(names, values, entry.args, strict=True):
        group = scope.setdefault(name.operand_name, [])
        group += [value] * (name.index + 1 - len(group))  # The verifier refuses a use of these.
        group[name.index] = argument
    outer = parser.ssa_values
    parser.ssa_values = {name: tuple(group) for name, group in scope.items()}
    start, region = parser.pos, parser.parse_region()
    parser.ssa_values = outer
    if len(region.blocks) != 1 or region.block.args:
        parser.raise_error("expected one block, with no label", start)
    entry.add_ops([region.block.detach_op(op) for op in list(region.ops)])
    return Region(entry)


class RegionSyntax(Syntax):
    """`%first, %a, %b attributes {...} : types { ... }`. The regions receive `%a` and `%b`."""

    def bind(self, definition: OpDef) -> None:
        (self.first,) = definition.operands[0][1].constr.infer(InferenceContext(), length=1)
        self.regions = len(definition.regions)

    def parse_types(self, parser: Parser) -> tuple[Sequence[Attribute], Sequence[Attribute]]:
        types = helpers.parse_types(parser) if helpers.accept(parser, ":") else []
        return types, types

    def print_types(self, printer: Printer, op: Operation) -> None:
        printer.print_string(" : " if op.results else "")
        helpers.emit(printer, op.result_types)

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        start, names = parser.pos, helpers.parse_operands(parser)
        attributes = helpers.parse_attributes_with_keyword(parser)
        inputs, outputs = self.parse_types(parser)
        if len(names) != len(inputs) + 1:
            parser.raise_error(f"expected {len(inputs) + 1} operands, but got {len(names)}", start)
        operands = [*map(parser.resolve_operand, names, (self.first, *inputs))]
        regions = [_parse_shadowing(parser, names[1:], operands[1:])]
        if self.regions == 2 and helpers.accept(parser, "else"):
            regions.append(_parse_shadowing(parser, names[1:], operands[1:]))
        elif self.regions == 2:
            regions.append(Region(Block([build(op_class(parser, _RETURN))], arg_types=inputs)))
        return build(cls, operands, outputs, {}, attributes, regions)

    def check(self, op: Operation) -> None:
        types = op.operand_types
        require(types and types[0] == self.first, f"needs a first operand of type {self.first}")
        require(len(op.regions) == self.regions, f"needs {self.regions} regions")
        for region in op.regions:
            returned = [value.type for value in yielded(region, _RETURN, len(types) - 1)]
            require_types(region.block.arg_types, types[1:], "has a region that takes {}, not {}")
            require_types(returned, op.result_types, "returns {}, but has results {}")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        values = op.operands[1:]
        require(len(set(values)) == len(values), "would give two arguments one name")
        require(not op.properties, "has no properties")
        helpers.emit(printer, " ", op.operands)
        printer.print_op_attributes(op.attributes, print_keyword=True)
        self.print_types(printer, op)
        for i, region in enumerate(op.regions):
            for argument, value in zip(region.block.args, values, strict=True):
                shadow(printer, argument, value)
            printer.print_string(" else " if i else "")
            helpers.print_body(printer, region)


class IfSyntax(RegionSyntax):
    """The same with a function type, and with `else` before the second region."""

    def parse_types(self, parser: Parser) -> tuple[Sequence[Attribute], Sequence[Attribute]]:
        parser.parse_characters(":")
        typ = parser.parse_function_type()
        return typ.inputs.data, typ.outputs.data

    def print_types(self, printer: Printer, op: Operation) -> None:
        helpers.emit(printer, " : (", op.operand_types[1:], ") -> (", op.result_types, ") ")
