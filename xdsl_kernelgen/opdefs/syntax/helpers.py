"""Pieces of syntax that recur in hand-written directives."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from xdsl.dialects.builtin import DYNAMIC_INDEX, UNKNOWN_LOC, FunctionType, SymbolRefAttr, UnitAttr
from xdsl.ir import Attribute, Block, BlockArgument, Region, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.ir.elements import attribute_type
from xdsl_kernelgen.ir.tokens import op_class, peek, starts_next_op

T = TypeVar("T")
Printable = str | SSAValue | Attribute

_DELIMITERS = {"".join(each.value or ()): each for each in Parser.Delimiter}


def parse_list(parser: Parser, brackets: str, parse_one: Callable[[Parser], T]) -> list[T]:
    """A list with commas between `brackets`, which are `"()"`, `"[]"`, `"{}"`, `"<>"` or `""`."""
    return parser.parse_comma_separated_list(_DELIMITERS[brackets], lambda: parse_one(parser))


def accept(parser: Parser, text: str) -> bool:
    """Read the keyword or punctuation `text` if it comes next."""
    return parser.parse_optional_characters(text) is not None


def expect(parser: Parser, words: str) -> None:
    """Read each of the keywords and punctuation marks in `words`."""
    for word in words.split():
        parser.parse_characters(word)


def parse_operands(parser: Parser) -> list[UnresolvedOperand]:
    """`%a, %b`, or nothing."""
    if starts_next_op(parser):
        return []
    first, others = parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
    return parser.parse_optional_undelimited_comma_separated_list(first, others) or []


def parse_operands_in(parser: Parser, brackets: str) -> list[UnresolvedOperand]:
    parser.parse_characters(brackets[0])
    operands = parse_operands(parser)
    parser.parse_characters(brackets[1])
    return operands


def parse_operands_maybe_in_parens(parser: Parser) -> list[UnresolvedOperand]:
    return parse_operands_in(parser, "()") if peek(parser) == "(" else parse_operands(parser)


def parse_types(parser: Parser) -> list[Attribute]:
    """`i32, f32`, or nothing."""
    first, others = parser.parse_optional_type, parser.parse_type
    return [*(parser.parse_optional_undelimited_comma_separated_list(first, others) or ())]


def parse_arrow_types(parser: Parser) -> list[Attribute]:
    """`-> i32`, `-> (i32, f32)`, or nothing."""
    if not accept(parser, "->"):
        return []
    if not accept(parser, "("):
        return [parser.parse_type()]
    types = parse_types(parser)
    parser.parse_characters(")")
    return types


def parse_mixed(
    parser: Parser, brackets: str = "[]"
) -> tuple[list[UnresolvedOperand], tuple[int, ...]]:
    """`[%a, 4]`, as its operands and a list of integers with `DYNAMIC_INDEX` in their place."""
    operands: list[UnresolvedOperand] = []
    static: list[int] = []
    parser.parse_characters(brackets[0])
    while not accept(parser, brackets[1]):
        if static:
            parser.parse_characters(",")
        if (operand := parser.parse_optional_unresolved_operand()) is not None:
            operands.append(operand)
            static.append(DYNAMIC_INDEX)
        else:
            static.append(parse_int(parser))
    return operands, tuple(static)


def parse_int(parser: Parser, width: int = 64) -> int:
    start = parser.pos
    value = parser.parse_integer(allow_boolean=False)
    if not -(1 << width - 1) <= value < 1 << width - 1:
        parser.raise_error(f"this integer does not fit in {width} bits", start)
    return value


def parse_typed_value(parser: Parser) -> tuple[Attribute, Attribute]:
    """A constant such as `1 : i32`, and its type."""
    start, value = parser.pos, parser.parse_attribute()
    return value, attribute_type(value) or parser.raise_error("expected a value with a type", start)


def parse_reference(parser: Parser) -> SymbolRefAttr:
    start, attr = parser.pos, parser.parse_optional_attribute()
    if not isinstance(attr, SymbolRefAttr):
        parser.raise_error("expected a symbol, such as @name", start)
    return attr


def parse_argument(parser: Parser, typ: Attribute | None = None) -> Parser.Argument:
    """A region's argument: `%a: i32`, or just `%a` if `typ` is given, and its location."""
    if typ is None:
        argument = parser.parse_argument()
    else:
        argument = parser.parse_argument(expect_type=False).resolve(typ)
    argument.location = parser.parse_optional_location()
    return argument


def parse_assignments(
    parser: Parser,
) -> tuple[list[Parser.UnresolvedArgument], list[UnresolvedOperand]]:
    """`(%argument = %operand, ...)`."""
    arguments: list[Parser.UnresolvedArgument] = []
    operands: list[UnresolvedOperand] = []

    def parse_one() -> None:
        arguments.append(parser.parse_argument(expect_type=False))
        parser.parse_characters("=")
        operands.append(parser.parse_unresolved_operand())

    parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_one)
    return arguments, operands


def typed_arguments(
    parser: Parser, arguments: Sequence[Parser.UnresolvedArgument], types: Sequence[Attribute]
) -> list[Parser.Argument]:
    if len(arguments) != len(types):
        parser.raise_error(f"expected {len(arguments)} types, but got {len(types)}")
    return [argument.resolve(typ) for argument, typ in zip(arguments, types, strict=True)]


def parse_body(
    parser: Parser,
    arguments: Sequence[Parser.Argument] | None = None,
    terminator: str | None = None,
    *,
    isolated: bool = False,
) -> Region:
    """A region, ended with an op named `terminator` if the text leaves that out.

    An `isolated` region sees none of the names outside it, so it may use them again.
    """
    outer = parser.ssa_values
    if isolated:
        parser.ssa_values = {}
    region = parser.parse_region(arguments or None)
    if isolated:
        parser.ssa_values = outer
    if terminator is not None:
        if region.last_block is None:
            region.add_block(Block())
        block = region.blocks[-1]
        if block.last_op is None or block.last_op.name != terminator:
            block.add_op(build(op_class(parser, terminator)))
    return region


def parse_arguments_and_body(parser: Parser) -> Region:
    """`(%a: i32, %b: f32) { ... }`."""
    return parse_body(parser, parse_list(parser, "()", parse_argument))


def parse_properties(parser: Parser) -> dict[str, Attribute]:
    """`<name = value, flag>`, which is how MLIR after 22 spells an op's leftover properties."""

    def parse_one() -> tuple[str, Attribute]:
        name = parser.parse_identifier()
        return name, parser.parse_attribute() if accept(parser, "=") else UnitAttr()

    return dict(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parse_one))


def parse_attributes_with_keyword(parser: Parser) -> dict[str, Attribute]:
    if not accept(parser, "attributes"):
        return {}
    if peek(parser) != "{":
        parser.raise_error("expected '{' after 'attributes'")
    return parser.parse_optional_attr_dict()


def emit(printer: Printer, *pieces: Printable | Iterable[Printable]) -> None:
    """Print text, values and attributes, in order. The items of a list are separated by commas."""
    for piece in pieces:
        if isinstance(piece, str):
            printer.print_string(piece)
        elif isinstance(piece, SSAValue):
            printer.print_ssa_value(piece)
        elif isinstance(piece, Attribute):
            printer.print_attribute(piece)
        else:
            printer.print_list(piece, lambda item: emit(printer, item))


def print_location(printer: Printer, argument: BlockArgument) -> None:
    if printer.print_debuginfo and argument.location is not UNKNOWN_LOC:
        printer.print_string(" ")
        printer.print_attribute(argument.location)


def print_arrow_types(printer: Printer, types: Sequence[Attribute], parens: bool = False) -> None:
    if len(types) == 1 and not parens and not isinstance(types[0], FunctionType):
        emit(printer, " -> ", types[0])
    elif types:
        emit(printer, " -> (", types, ")")


def print_mixed(
    printer: Printer, values: Sequence[SSAValue], static: Sequence[int], brackets: str = "[]"
) -> None:
    require(static.count(DYNAMIC_INDEX) == len(values), "needs an operand for each dynamic entry")
    dynamic = iter(values)
    printer.print_string(brackets[0])
    for i, number in enumerate(static):
        printer.print_string(", " if i else "")
        if number == DYNAMIC_INDEX:
            printer.print_ssa_value(next(dynamic))
        else:
            printer.print_string(str(number))
    printer.print_string(brackets[1])


def print_assignments(
    printer: Printer, arguments: Sequence[SSAValue], operands: Sequence[SSAValue]
) -> None:
    require(len(arguments) == len(operands), "needs a region argument for each operand")
    printer.print_string("(")
    for i, (argument, operand) in enumerate(zip(arguments, operands, strict=True)):
        emit(printer, ", " if i else "", argument, " = ", operand)
    printer.print_string(")")


def print_body(
    printer: Printer, region: Region, terminator: str | None = None, *, arguments: bool = False
) -> None:
    """A space and a region, without its `terminator` if that says nothing."""
    last = region.last_block.last_op if region.last_block else None
    # Reading would add a second terminator after any other, so only the generic form will do.
    is_terminated = last is not None and last.name == terminator
    require(is_terminated or terminator is None, f"needs a region that ends in {terminator}")
    implied = (
        last is not None
        and is_terminated
        and region.first_block is region.last_block
        and not (last.operands or last.attributes or last.properties or last.regions)
    )
    printer.print_string(" ")
    printer.print_region(region, arguments, False, not implied)


def print_arguments_and_body(
    printer: Printer, region: Region, returns: Sequence[Attribute] = ()
) -> None:
    with printer.in_parens():
        printer.print_list(entry_block(region).args, printer.print_block_argument)
    print_arrow_types(printer, returns)
    print_body(printer, region)


def entry_block(region: Region) -> Block:
    if region.first_block is None:
        raise VerifyException("needs a region with a block")
    return region.first_block
