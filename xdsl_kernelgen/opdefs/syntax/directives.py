"""What the placeholders of a `Form` template stand for. See also `properties.py`."""

import re
from collections.abc import Callable, Sequence

from xdsl.dialects import builtin
from xdsl.ir import Block
from xdsl.parser import Parser
from xdsl.printer import Printer

from xdsl_kernelgen.ir.attributes import int_array
from xdsl_kernelgen.ir.checks import require, require_types
from xdsl_kernelgen.ir.tokens import peek, starts_next_op
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.parts import Group, Parts, View

_WORD = re.compile(r"->|[\w.]+|\S")


class Directive:
    """One piece of an op's syntax."""

    properties: Sequence[str] = ()
    """The properties that it spells, and that so stay out of the attribute dictionary."""
    regions: int | None = 0
    """How many regions it spells, or `None` for any number."""

    def parse(self, parser: Parser, parts: Parts) -> None:
        raise NotImplementedError

    def print(self, printer: Printer, view: View) -> None:
        raise NotImplementedError

    def starts(self, token: str) -> bool:
        """Whether it can begin with `token`, at the head of an optional group."""
        raise NotImplementedError

    def present(self, view: View) -> bool:
        """Whether it has something to print, inside an optional group."""
        return any(map(view.has, self.properties))

    def check(self, view: View) -> None:
        """Raise `VerifyException` if the op lacks what this needs."""


class Custom(Directive):
    """A hand-written piece. `write` raises `VerifyException` for an op that it cannot spell."""

    def __init__(
        self,
        read: Callable[[Parser, Parts], None],
        write: Callable[[Printer, View], None],
        properties: str = "",
        regions: int | None = 0,
    ) -> None:
        self._read, self._write = read, write
        self.properties, self.regions = properties.split(), regions

    def parse(self, parser: Parser, parts: Parts) -> None:
        self._read(parser, parts)

    def print(self, printer: Printer, view: View) -> None:
        self._write(printer, view)


def inferred(
    infer: Callable[[Parser, Parts], None], properties: str = "", regions: int = 0
) -> Custom:
    """A piece with no text. `infer` works out more of the op from what has been read."""
    return Custom(infer, lambda printer, view: None, properties, regions)


class SameTypes(Directive):
    """A piece with no text, which gives the group `results` the types of the group `operands`."""

    def __init__(self, operands: str, message: str = "takes {}, but gives {}") -> None:
        self._operands, self._message = operands, message

    def parse(self, parser: Parser, parts: Parts) -> None:
        parts.types["results"] = parts.types.get(self._operands, ())

    def print(self, printer: Printer, view: View) -> None:
        self.check(view)

    def check(self, view: View) -> None:
        require_types(view.types(self._operands), view.types("results"), self._message)


class Text(Directive):
    """Keywords and punctuation. Their spaces matter only for printing."""

    def __init__(self, text: str) -> None:
        self.text, self.words = text, _WORD.findall(text)

    def parse(self, parser: Parser, parts: Parts) -> None:
        for word in self.words:
            parser.parse_characters(word)

    def print(self, printer: Printer, view: View) -> None:
        printer.print_string(self.text)

    def starts(self, token: str) -> bool:
        return bool(self.words) and token == self.words[0]


class OptionalGroup(Directive):
    """`[? ... ?]`: the members are read if the first of them comes next."""

    def __init__(self, members: Sequence[Directive]) -> None:
        self.members = members
        self._variable = [member for member in members if not isinstance(member, Text)]
        self._head = next((m for m in members if not isinstance(m, Text) or m.words), members[0])
        self.properties = [name for member in members for name in member.properties]

    def parse(self, parser: Parser, parts: Parts) -> None:
        token = peek(parser)
        if self._head.starts(token) and not (token[0] == "%" and starts_next_op(parser)):
            for member in self.members:
                member.parse(parser, parts)

    def present(self, view: View) -> bool:
        return any(member.present(view) for member in self._variable)

    def print(self, printer: Printer, view: View) -> None:
        if self.present(view):
            for member in self.members:
                member.print(printer, view)

    def check(self, view: View) -> None:
        if self.properties and self.present(view):
            for member in self.members:
                member.check(view)


class _OfGroup(Directive):
    def __init__(self, group: Group) -> None:
        self.name, self.arity = group.name, group.arity

    def present(self, view: View) -> bool:
        return bool(view[self.name])


class Operands(_OfGroup):
    """`%a, %b`: the operands of a group."""

    def parse(self, parser: Parser, parts: Parts) -> None:
        if self.arity == "*":
            parts.operands[self.name] = helpers.parse_operands(parser)
        else:
            parts.operands[self.name] = (parser.parse_unresolved_operand(),)

    def print(self, printer: Printer, view: View) -> None:
        printer.print_list(view[self.name], printer.print_ssa_value)

    def starts(self, token: str) -> bool:
        return token.startswith("%")


class Types(_OfGroup):
    """`i32, f32`: the types of a group."""

    def parse(self, parser: Parser, parts: Parts) -> None:
        many = self.arity == "*"
        parts.types[self.name] = helpers.parse_types(parser) if many else (parser.parse_type(),)

    def print(self, printer: Printer, view: View) -> None:
        printer.print_list(view.types(self.name), printer.print_attribute)


class Arrow(_OfGroup):
    """`-> i32` or `-> (i32, f32)`: the types of a group, or nothing if it is empty."""

    def __init__(self, group: Group, parens: bool = False) -> None:
        super().__init__(group)
        self._parens = parens

    def parse(self, parser: Parser, parts: Parts) -> None:
        parts.types[self.name] = helpers.parse_arrow_types(parser)

    def print(self, printer: Printer, view: View) -> None:
        helpers.print_arrow_types(printer, view.types(self.name), self._parens)


class Mixed(_OfGroup):
    """`[%a, 4]`: an operand group together with the property `static_<group>`."""

    def __init__(self, group: Group, brackets: str = "[]") -> None:
        super().__init__(group)
        self.properties = ("static_" + group.name.removeprefix("dynamic_"),)
        self.brackets = brackets

    def parse(self, parser: Parser, parts: Parts) -> None:
        parts.operands[self.name], static = helpers.parse_mixed(parser, self.brackets)
        parts.properties[self.properties[0]] = int_array(static)

    def print(self, printer: Printer, view: View) -> None:
        helpers.print_mixed(printer, view[self.name], view.ints(self.properties[0]), self.brackets)

    def check(self, view: View) -> None:
        dynamic = view.ints(self.properties[0]).count(builtin.DYNAMIC_INDEX)
        require(dynamic == len(view[self.name]), f"expects {dynamic} dynamic {self.name}")


class Signature(Directive):
    """`(operand types) -> result types`, for the named groups. One of each may be variadic."""

    def __init__(self, operands: Sequence[Group], results: Sequence[Group]) -> None:
        self.operands, self.results = operands, results

    def parse(self, parser: Parser, parts: Parts) -> None:
        start, typ = parser.pos, parser.parse_function_type()
        for groups, types in ((self.operands, typ.inputs.data), (self.results, typ.outputs.data)):
            spare = len(types) - sum(not group.arity for group in groups)
            if spare < 0 or (spare and not any(group.arity for group in groups)):
                parser.raise_error("this signature has the wrong number of types", start)
            for group in groups:
                size = spare if group.arity else 1
                parts.types[group.name], types = types[:size], types[size:]

    def print(self, printer: Printer, view: View) -> None:
        printer.print_function_type(
            [typ for group in self.operands for typ in view.types(group.name)],
            [typ for group in self.results for typ in view.types(group.name)],
        )


class Attributes(Directive):
    """The attribute dictionary, which with `keyword` comes after the word `attributes`."""

    def __init__(self, keyword: bool) -> None:
        self.keyword = keyword

    def parse(self, parser: Parser, parts: Parts) -> None:
        if peek(parser) == "<":
            parts.properties.update(helpers.parse_properties(parser))
            parts.is_newer = True
        if self.keyword:
            parts.attributes.update(helpers.parse_attributes_with_keyword(parser))
        elif peek(parser) == "{":
            parts.attributes.update(parser.parse_optional_attr_dict())

    def print(self, printer: Printer, view: View) -> None:
        printer.print_op_attributes(view.extra, print_keyword=self.keyword)


class Body(Directive):
    """A space and the op's first region, whose `terminator` may be left out."""

    regions = 1

    def __init__(self, terminator: str | None = None) -> None:
        self.terminator = terminator

    def parse(self, parser: Parser, parts: Parts) -> None:
        parts.regions.append(helpers.parse_body(parser, None, self.terminator))

    def print(self, printer: Printer, view: View) -> None:
        helpers.print_body(printer, view.op.regions[0], self.terminator, arguments=True)


class BlockBody(Body):
    """The same, for a region that has a block even if it has no ops."""

    def parse(self, parser: Parser, parts: Parts) -> None:
        super().parse(parser, parts)
        if parts.regions[-1].first_block is None:
            parts.regions[-1].add_block(Block())


OF_GROUP: dict[str, Callable[[Group], Directive]] = {
    "": Operands,
    "type": Types,
    "arrow": Arrow,
    "mixed": Mixed,
}
"""`$group`, `$group.type` and so on."""
