"""What custom syntax needs from a parser or a printer, and xDSL keeps private or lacks.

The body of a `singledispatch` function here serves xDSL's `Parser` and `Printer`. Our reader and
writer, in `formats/mlir/`, register versions of their own.
"""

import re
from functools import singledispatch
from typing import Any

from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer

STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
RESULT_NAMES = r'[\w$.-]+(?::\d+)?(?:, %[\w$.-]+(?::\d+)?)* = ["a-z]'
"""What follows the first `%` of an op with results, such as `%a, %b:2 = "x.y"`."""

_BRACKET_OR_STRING = re.compile(rf'->|>=(?= ?\d)|[<>()\[\]{{}}]|{STRING}|"')
_RESULTS = re.compile(f"%{RESULT_NAMES}")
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
        if match.end() - match.start() > 1:  # A string, `->` or `>=`.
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


@singledispatch
def verbatim(parser: AttrParser, start: int, end: int) -> str:
    """The text between two offsets. Our reader writes out the aliases in it."""
    return parser.lexer.input.content[start:end]


@singledispatch
def parse_elements(parser: AttrParser, shaped: Any) -> Attribute:
    """A constant such as `dense<[1, 2]>`, whose type `shaped` the text leaves out."""
    parser.parse_keyword("dense")
    return parser.parse_dense_int_or_fp_elements_attr(shaped)


@singledispatch
def op_class(parser: Parser, name: str) -> type[Operation]:
    """The class of an op that the text implies, such as a terminator."""
    return parser.ctx.get_op(name)


@singledispatch
def share_location(parser: AttrParser, source: Operation, *targets: Operation) -> None:
    """Give `targets` the location of `source`, the op that has just been read."""
    for target in targets:
        target.location = source.location


@singledispatch
def note_newer_syntax(parser: Parser, op: Operation) -> None:
    """Say that `op` was in the syntax of an MLIR after 22. Only our reader keeps a record."""


@singledispatch
def print_elements(printer: Printer, value: Any) -> None:
    """Print a constant without its type."""
    value.print_without_type(printer)


@singledispatch
def print_inline(printer: Printer, region: Region) -> None:
    """Print a region that yields the results of its one op. Our writer shortens it to `{ op }`."""
    printer.print_region(region)


@singledispatch
def shadow(printer: Printer, argument: SSAValue, value: SSAValue) -> None:
    """Call an isolated region's `argument` by the name of `value`, which has been printed."""
    printer._ssa_values[argument] = printer._ssa_values[value]
