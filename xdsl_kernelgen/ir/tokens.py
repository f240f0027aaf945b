"""The few things that custom syntax needs and that xDSL keeps private or lacks."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, cast

from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer

STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'

_BRACKET_OR_STRING = re.compile(rf'->|>=(?= ?\d)|[<>()\[\]{{}}]|{STRING}|"')
_RESULTS = re.compile(r'%[\w$.-]+(?::\d+)?(?:, %[\w$.-]+(?::\d+)?)* = ["a-z]')
_CLOSER = {"<": ">", "(": ")", "[": "]", "{": "}"}


def peek(parser: AttrParser) -> str:
    """The text of the next token; empty at the end of the file."""
    return parser._parser_state.current_token.text


def starts_next_op(parser: AttrParser) -> bool:
    """Whether the `%name` that comes next is a result of the following op, and not an operand."""
    return _RESULTS.match(parser.lexer.input.content, parser.pos) is not None


def seek(parser: AttrParser, offset: int) -> None:
    """Go on reading at `offset`."""
    parser._resume_from(offset)


def balanced_end(parser: AttrParser, start: int) -> int:
    """The offset just after the bracket that closes the one at `start`."""
    expected: list[str] = []
    for match in _BRACKET_OR_STRING.finditer(parser.lexer.input.content, start):
        if match.end() - match.start() > 1:
            continue
        if (found := match[0]) in _CLOSER:
            expected.append(_CLOSER[found])
        elif found == '"':
            parser.raise_error("this string is not closed", match.start())
        elif found != expected.pop():
            parser.raise_error(f"unbalanced '{found}'", match.start())
        elif not expected:
            return match.end()
    parser.raise_error("this bracket is not closed before the file ends", start)


def verbatim(parser: AttrParser, start: int, end: int) -> str:
    """The text between two offsets, with the aliases in it written out."""
    text = parser.lexer.input.content[start:end]
    ours = getattr(parser, "_expand_aliases", None)
    return text if ours is None else cast(str, ours(text, start))


def parse_elements(parser: AttrParser, type: Attribute) -> Attribute:
    """A constant such as `dense<[1, 2]>`, whose type the text leaves out."""
    ours: Any = getattr(parser, "parse_elements", None)
    if ours is not None:
        return cast("Attribute", ours(type))
    parser.parse_keyword("dense")
    return parser.parse_dense_int_or_fp_elements_attr(cast(Any, type))


def print_elements(printer: Printer, value: Attribute) -> None:
    """A constant, without its type."""
    if (ours := getattr(printer, "print_elements", None)) is not None:
        ours(value)
    else:
        cast(Any, value).print_without_type(printer)


def op_class(parser: Parser, name: str) -> type[Operation]:
    """The class of an op that the text implies, such as a terminator."""
    ours: Callable[[str], type[Operation]] | None = getattr(parser, "op_class", None)
    return parser.ctx.get_op(name) if ours is None else ours(name)


def share_location(parser: AttrParser, source: Operation, *targets: Operation) -> None:
    """Give `targets` the location of `source`, the op that has just been read."""
    ours = getattr(parser, "share_location", None)
    for target in targets:
        target.location = source.location
        if ours is not None:
            ours(source, target)
        source = target


def print_inline(printer: Printer, region: Region) -> None:
    """A region whose one op is passed on by its terminator, as `{ op }` with no result named."""
    ours = getattr(printer, "print_without_results", None)
    if ours is None or printer.print_debuginfo:
        printer.print_region(region)
    else:
        with printer.delimited("{ ", " }"):
            ours(region.block.first_op)


def shadow(printer: Printer, argument: SSAValue, value: SSAValue) -> None:
    """Call an isolated region's `argument` by the name of `value`, which has been printed."""
    if (ours := getattr(printer, "shadow", None)) is not None:
        ours(argument, value)
    else:
        printer._ssa_values[argument] = printer._ssa_values[value]
