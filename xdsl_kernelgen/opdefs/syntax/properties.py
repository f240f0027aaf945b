"""The directives of a `Form` template that spell one property."""

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects import builtin
from xdsl.ir import Attribute
from xdsl.parser import Parser
from xdsl.printer import Printer

from xdsl_kernelgen.ir.attributes import INDEX, int_array
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.elements import attribute_type
from xdsl_kernelgen.ir.opaque import OpaqueAttr
from xdsl_kernelgen.ir.tokens import balanced_end, peek, seek, verbatim
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Directive
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View


class Property(Directive):
    """A property, with functions that `read` and `write` its value. By default it may be any."""

    def __init__(
        self,
        name: str,
        kind: Any = Attribute,
        read: Callable[[Parser], Attribute] = lambda parser: parser.parse_attribute(),
        write: Callable[[Printer, Any], None] = lambda printer, a: printer.print_attribute(a),
        starts: Sequence[str] = ('"',),
        default: Attribute | None = None,
    ) -> None:
        """`starts` has the tokens that can begin it; `"` is any string and `@` any symbol."""
        self.name, self.properties, self.kind, self.default = name, (name,), kind, default
        self.read, self._write, self._starts = read, write, starts

    def parse(self, parser: Parser, parts: Parts) -> None:
        parts.properties[self.name] = self.read(parser)

    def print(self, printer: Printer, view: View) -> None:
        self._write(printer, view.attr(self.name, self.kind))

    def starts(self, token: str) -> bool:
        return token in self._starts or (token.startswith(('"', "@")) and token[0] in self._starts)

    def present(self, view: View) -> bool:
        attr = view.op.get_attr_or_prop(self.name)
        return attr is not None and attr is not self.default and attr != self.default

    def check(self, view: View) -> None:
        view.attr(self.name, self.kind)


class TypedValue(Directive):
    """The property `value`, whose type is that of the group `result`."""

    properties = ("value",)

    def __init__(self, result: str = "result") -> None:
        self._result = result

    def parse(self, parser: Parser, parts: Parts) -> None:
        parts.properties["value"], typ = helpers.parse_typed_value(parser)
        parts.types[self._result] = [typ]

    def print(self, printer: Printer, view: View) -> None:
        self.check(view)
        printer.print_attribute(view.attr("value", Attribute))

    def check(self, view: View) -> None:
        typ = attribute_type(view.op.get_attr_or_prop("value"))
        require([typ] == view.types(self._result), "needs a value of its result's type")


def flag(name: str, keyword: str = "") -> Property:
    """A unit property, spelt as a keyword."""
    word = keyword or name

    def parse(parser: Parser) -> Attribute:
        parser.parse_keyword(word)
        return builtin.UnitAttr()

    return Property(name, builtin.UnitAttr, parse, lambda p, _: p.print_string(word), [word])


def integer(name: str, typ: Any, default: int | None = None) -> Property:
    """An integer property, spelt without its type."""

    def write(printer: Printer, attr: builtin.IntegerAttr[Any]) -> None:
        require(attr.type == typ, f"needs '{name}' to be of type {typ}")
        printer.print_string(str(attr.value.data))

    width = 64 if typ == INDEX else typ.bitwidth
    return Property(
        name,
        builtin.IntegerAttr,
        lambda parser: builtin.IntegerAttr(helpers.parse_int(parser, width), typ),
        write,
        default=None if default is None else builtin.IntegerAttr(default, typ),
    )


def enum(name: str, cases: str, typ: Any = builtin.i64) -> Property:
    """An integer property, spelt as one of the keywords in `cases`."""
    words = cases.split()

    def parse(parser: Parser) -> Attribute:
        start, word = parser.pos, parser.parse_identifier_or_str_literal()
        if word not in words:
            parser.raise_error(f"expected one of {', '.join(words)}", start)
        return builtin.IntegerAttr(words.index(word), typ)

    def write(printer: Printer, attr: builtin.IntegerAttr[Any]) -> None:
        require(0 <= attr.value.data < len(words), f"has an unknown '{name}'")
        printer.print_string(words[attr.value.data])

    return Property(name, builtin.IntegerAttr, parse, write, words)


def stripped(name: str, prefix: str, default: str | None = None) -> Property:
    """A dialect attribute such as `#vector.kind<add>`, spelt without its prefix."""

    def parse(parser: Parser) -> Attribute:
        if peek(parser) != "<":
            return parser.parse_attribute()
        start, end = parser.pos, balanced_end(parser, parser.pos)
        seek(parser, end)
        return OpaqueAttr(prefix + verbatim(parser, start, end))

    def write(printer: Printer, attr: Attribute) -> None:
        printer.print_string(str(attr).removeprefix(prefix))

    implied = None if default is None else OpaqueAttr(prefix + default)
    return Property(name, Attribute, parse, write, ["<"], implied)


def _symbol(name: str) -> Property:
    return Property(
        name,
        builtin.StringAttr,
        lambda parser: parser.parse_symbol_name(),
        lambda printer, attr: printer.print_symbol_name(attr),
        ["@"],
    )


def _reference(name: str) -> Property:
    return Property(name, builtin.SymbolRefAttr, helpers.parse_reference, starts=["@"])


def _string(name: str) -> Property:
    def parse(parser: Parser) -> Attribute:
        if (data := parser.parse_optional_bytes_literal()) is not None:
            return builtin.BytesAttr(data)
        return builtin.StringAttr(parser.parse_str_literal())

    return Property(name, builtin.StringAttr | builtin.BytesAttr, parse)


def _visibility(name: str) -> Property:
    words = ("public", "private", "nested")

    def write(printer: Printer, attr: builtin.StringAttr) -> None:
        require(attr.data in words, "has an unknown visibility")
        printer.print_string(attr.data)

    parse = Parser.parse_visibility_keyword
    return Property(name, builtin.StringAttr, parse, write, words)


def _array(name: str) -> Property:
    def parse(parser: Parser) -> Attribute:
        return int_array(tuple(helpers.parse_list(parser, "[]", helpers.parse_int)))

    def write(printer: Printer, attr: builtin.DenseArrayBase[Any]) -> None:
        require(attr.elt_type == builtin.i64, f"needs '{name}' to be an array of i64")
        printer.print_string(str(list(attr.get_values())))

    return Property(name, builtin.DenseArrayBase, parse, write)


OF_PROPERTY: dict[str, Callable[[str], Directive]] = {
    "": Property,
    "flag": flag,
    "i32": lambda name: integer(name, builtin.i32),
    "i64": lambda name: integer(name, builtin.i64),
    "index": lambda name: integer(name, INDEX),
    "array": _array,
    "string": _string,
    "symbol": _symbol,
    "ref": _reference,
    "visibility": _visibility,
}
"""`$property`, `$property.flag` and so on."""
