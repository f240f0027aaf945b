"""Dialect types and attributes that no pass inspects, kept as the text that was read."""

import re
from functools import cache
from typing import Any

from xdsl.ir import Attribute, BuiltinAttribute, Data, TypeAttribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from xdsl_kernelgen.ir.tokens import balanced_end, peek, seek


class _Verbatim(Data[Any], BuiltinAttribute):
    alias: str | None = None
    """The alias under which the input defined this, such as `#encoding`."""

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Any:
        """Only xDSL's own parser calls this. It has read the name, and stands before the body."""
        sigil = "!" if issubclass(cls, TypeAttribute) else "#"
        text, start = parser.lexer.input.content, parser.pos
        dialect, _, name = cls.name.partition(".")
        before = text[max(start - len(name) - 20, 0) : start]
        if angled := re.search(rf"<{name}\s*$", before):  # The spelling `!dialect<name ...>`.
            end = balanced_end(parser, start - len(angled[0])) - 1
            seek(parser, end)
            return f"{sigil}{dialect}{angled[0]}{text[start:end]}>"
        end = balanced_end(parser, start) if peek(parser) == "<" else start
        seek(parser, end)
        return f"{sigil}{cls.name}{text[start:end]}"

    def print_parameter(self, printer: Printer) -> None:
        self.print_builtin(printer)

    def print_builtin(self, printer: Printer) -> None:
        printer.print_string(self.data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Verbatim) and self.data == other.data

    def __hash__(self) -> int:
        return hash(self.data)


class OpaqueType(_Verbatim, TypeAttribute):
    """A dialect type. `data` is all of its spelling, such as `!tf_type.resource`."""

    name = "kernelgen.opaque_type"
    data: str


class OpaqueAttr(_Verbatim):
    """A dialect attribute. `data` is all of its spelling, such as `#tf_type.shape<2x?>`."""

    name = "kernelgen.opaque"
    data: str


class TypedOpaqueAttr(_Verbatim):
    """An attribute of the form `text : type`, such as `#hal.device.target<...> : !hal.device`."""

    name = "kernelgen.typed_opaque"
    data: tuple[str, Attribute]

    @property
    def text(self) -> str:
        return self.data[0]

    @property
    def type(self) -> Attribute:
        return self.data[1]

    def print_builtin(self, printer: Printer) -> None:
        printer.print_string(self.text)
        printer.print_string(" : ")
        printer.print_attribute(self.type)


@cache
def opaque_classes(dialect: str, types: str = "", attributes: str = "") -> list[type[Attribute]]:
    """Classes for the named types and attributes, for a `Dialect`."""
    return [
        type(name, (base,), {"name": f"{dialect}.{name}"})
        for base, names in ((OpaqueType, types), (OpaqueAttr, attributes))
        for name in names.split()
    ]
