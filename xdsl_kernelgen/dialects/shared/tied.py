"""IREE's spelling of dynamic sizes and of tied results.

`tensor<?xf32>{%n}` has the size `%n`. A result is tied to an operand if it takes over that
operand's storage. Its type is then spelt `%operand`, or `%operand as type` if the two differ.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import TypeVar

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.ir.attributes import INDEX, SEGMENTS
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.opaque import OpaqueType
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Custom, Directive
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View

T = TypeVar("T")

TIED = "tied_operands"
UNTIED = -1

_BINDING_SHAPE = re.compile(r"![\w.]*dispatch\.tensor<\w+:\s*(?:tensor<)?([\dx?]*)")
_SIZES_FOLLOW = re.compile(r"\{\s*%")


def dynamic_sizes(typ: Attribute) -> int:
    """How many `?` the shape of a tensor, a memref or a dispatch's binding has."""
    if typ.__class__ is builtin.TensorType or typ.__class__ is builtin.MemRefType:
        return sum(size.data < 0 for size in typ.shape.data)
    shape = _BINDING_SHAPE.match(typ.data) if isinstance(typ, OpaqueType) else None
    return shape[1].count("?") if shape else 0


def dims_of(group: str) -> str:
    """The name of the operands that hold the dynamic sizes of `group`."""
    return {"arguments": "argument_dims", "outputs": "result_dims"}.get(group, f"{group}_dims")


class SizedForm(Form):
    """A form that checks that each group has its dynamic sizes, if there is one for those."""

    @cached_property
    def _sized(self) -> list[str]:
        names = [group.name for group in (*self.operands, *self.results)]
        return [name for name in names if dims_of(name) in names]

    def _checked_view(self, op: Operation) -> View:
        view = super()._checked_view(op)
        for name in self._sized:
            needed, given = sum(map(dynamic_sizes, view.types(name))), len(view[dims_of(name)])
            if needed != given:
                raise VerifyException(f"needs {needed} dynamic sizes for '{name}', not {given}")
        return view

    def is_early(self, op: Operation) -> bool:
        """Whether `op` is spelt as in IREE's first years, with no array of segment sizes.

        Such an op cannot be split into groups, so it is kept as it is, in generic form.
        """
        return self.segmented and op.get_attr_or_prop(SEGMENTS) is None

    def check(self, op: Operation) -> None:
        if not self.is_early(op):
            super().check(op)


def parse_sizes(parser: Parser) -> list[UnresolvedOperand]:
    """`{%a, %b}`, or nothing. A brace that opens a dictionary or a region is left alone."""
    if peek(parser) == "{" and _SIZES_FOLLOW.match(parser.lexer.input.content, parser.pos):
        return helpers.parse_operands_in(parser, "{}")
    return []


def _parse_sizes_of(parser: Parser, typ: Attribute) -> list[UnresolvedOperand]:
    """The count is checked at once, since in a list a spare size would go to the next type."""
    start, needed = parser.pos, dynamic_sizes(typ)
    sizes = parse_sizes(parser)
    if len(sizes) != needed:
        parser.raise_error(f"{typ} needs {needed} dynamic sizes, not {len(sizes)}", start)
    return sizes


def parse_sized_type(parser: Parser, sizes: list[UnresolvedOperand]) -> Attribute:
    """A type, whose dynamic sizes are appended to `sizes`."""
    typ = parser.parse_type()
    sizes += _parse_sizes_of(parser, typ)
    return typ


def print_sizes(printer: Printer, typ: Attribute, sizes: Iterator[SSAValue] | None) -> None:
    """Print `{%a, %b}`, with as many of `sizes` as `typ` needs."""
    if sizes is not None and (count := dynamic_sizes(typ)):
        helpers.emit(printer, "{", islice(sizes, count), "}")


def parse_sized_types(parser: Parser, parts: Parts, group: str) -> None:
    """`(tensor<?xf32>{%n}, index)`."""
    sizes: list[UnresolvedOperand] = []
    parts.types[group] = helpers.parse_list(parser, "()", lambda p: parse_sized_type(p, sizes))
    parts.operands[dims_of(group)] = sizes


def print_sized_types(printer: Printer, view: View, group: str) -> None:
    sizes = iter(view[dims_of(group)])
    printer.print_string("(")
    for i, value in enumerate(view[group]):
        helpers.emit(printer, ", " if i else "", value.type)
        print_sizes(printer, value.type, sizes)
    printer.print_string(")")


@cache
def tied_attr(ties: tuple[int, ...]) -> Attribute:
    """The value of `tied_operands`."""
    return builtin.ArrayAttr(builtin.IntegerAttr(tie, INDEX) for tie in ties)


def ties_of(op: Operation, operands: int, results: int) -> list[int]:
    """For each result, the number of the operand whose storage it takes over, or `UNTIED`."""
    attr = op.get_attr_or_prop(TIED)
    entries = attr.data if isinstance(attr, builtin.ArrayAttr) else [attr] if attr else []
    ties = [entry.value.data for entry in entries if isinstance(entry, builtin.IntegerAttr)]
    require(len(ties) == len(entries) <= results, f"needs at most one of '{TIED}' for each result")
    require(all(UNTIED <= tie < operands for tie in ties), "ties a result to a missing operand")
    return ties + [UNTIED] * (results - len(ties))


def parse_tied_type(
    parser: Parser, names: Sequence[str], types: Sequence[Attribute]
) -> tuple[int, Attribute]:
    """`type`, `%operand` or `%operand as type`. `names` come from `use_name`."""
    start, use = parser.pos, parser.parse_optional_unresolved_operand()
    if use is None:
        return UNTIED, parser.parse_type()
    if use_name(use) not in names[: len(types)]:
        parser.raise_error("a result can only be tied to one of the operands", start)
    tie = names.index(use_name(use))
    return tie, parser.parse_type() if helpers.accept(parser, "as") else types[tie]


def use_name(use: UnresolvedOperand) -> str:
    return f"{use.operand_name}#{use.index}"


def parse_one_or_list(parser: Parser, parse_one: Callable[[], T]) -> list[T]:
    """`(a, b)`. IREE reads a list without its parentheses too."""
    delimiter = parser.Delimiter.PAREN if peek(parser) == "(" else parser.Delimiter.NONE
    return parser.parse_comma_separated_list(delimiter, parse_one)


class TiedSignature(Directive):
    """`(argument types) -> result types` of the groups `arguments` and `outputs`."""

    properties = (TIED,)

    def __init__(self, sized: bool = True) -> None:
        self.sized = sized

    def parse(self, parser: Parser, parts: Parts) -> None:
        if self.sized:
            parse_sized_types(parser, parts, "arguments")
        else:
            parts.types["arguments"] = helpers.parse_list(parser, "()", lambda p: p.parse_type())
        parser.parse_characters("->")
        names = [*map(use_name, parts.operands.get("arguments", ()))]
        sizes: list[UnresolvedOperand] = []

        def parse_result() -> tuple[int, Attribute]:
            tie, typ = parse_tied_type(parser, names, parts.types["arguments"])
            if self.sized:
                sizes.extend(_parse_sizes_of(parser, typ))
            return tie, typ

        results = parse_one_or_list(parser, parse_result)
        parts.types["outputs"] = [typ for _, typ in results]
        parts.operands["result_dims"] = sizes
        if results:
            parts.properties[TIED] = tied_attr(tuple(tie for tie, _ in results))

    def print(self, printer: Printer, view: View) -> None:
        arguments, results = view["arguments"], view["outputs"]
        if self.sized:
            print_sized_types(printer, view, "arguments")
        else:
            helpers.emit(printer, "(", view.types("arguments"), ")")
        sizes = iter(view["result_dims"]) if self.sized else None
        printer.print_string(" -> " if len(results) == 1 else " -> (")
        for i, tie in enumerate(ties_of(view.op, len(arguments), len(results))):
            printer.print_string(", " if i else "")
            typ = results[i].type
            if tie != UNTIED:
                require(arguments.index(arguments[tie]) == tie, "is tied to a repeated operand")
                printer.print_ssa_value(arguments[tie])
            print_tied_type(printer, typ, None if tie == UNTIED else arguments[tie].type)
            print_sizes(printer, typ, sizes)
        printer.print_string("" if len(results) == 1 else ")")

    def check(self, view: View) -> None:
        ties_of(view.op, len(view["arguments"]), len(view["outputs"]))


def print_tied_type(printer: Printer, typ: Attribute, tied_to: Attribute | None) -> None:
    """What follows the name of the operand, if the result is tied to one."""
    if typ != tied_to:
        helpers.emit(printer, "" if tied_to is None else " as ", typ)


def in_place(stored: bool = False) -> Custom:
    """`%target as type{sizes}`. With `stored`, the tie is a property as well."""

    def parse(parser: Parser, parts: Parts) -> None:
        start, use = parser.pos, parser.parse_optional_unresolved_operand()
        if use is not None:
            if use_name(use) != use_name(parts.operands["target"][0]):
                parser.raise_error("the result can only be tied to the target", start)
            parser.parse_characters("as")
        parts.types["result"] = [parser.parse_type()]
        parts.operands["target_dims"] = parse_sizes(parser)
        if stored:
            parts.properties[TIED] = tied_attr((UNTIED if use is None else 0,))

    def write(printer: Printer, view: View) -> None:
        if not stored or ties_of(view.op, 1, 1) == [0]:
            helpers.emit(printer, view["target"], " as ")
        helpers.emit(printer, view.types("result"))
        print_sizes(printer, view["result"][0].type, iter(view["target_dims"]))

    return Custom(parse, write, TIED if stored else "")


def sized(group: str, type_of: str = "") -> str:
    """The template for the type of `group` and its dynamic sizes."""
    return f"${type_of or group}.type[?{{${group}_dims}}?]"


RESHAPE_TEMPLATE = f" $source : {sized('source')} -> {sized('result')}$attributes"
RESHAPE = SizedForm(
    RESHAPE_TEMPLATE, "source=tensor *source_dims:index *result_dims:index", "result=tensor"
)
