"""Places in a file, and errors that point there."""

import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from xdsl.ir import Operation
from xdsl.utils.exceptions import DiagnosticException

_LONE_CR = re.compile(r"\r(?!\n)")
_STRING_COMMENT_OR_LONE_CR = re.compile(r'"(?:[^"\\\n]|\\.)*+"|//[^\r\n]*|(\r)(?!\n)')
_EXCERPT_WIDTH = 100
_MESSAGE_WIDTH = 500

TRY_VIA = "run kernelgen-opt with --via=mlir-opt (or whichever tool wrote it)"
"""What to do with a file that only its own tool can read."""

XDSL_COMPLAINTS = (
    DiagnosticException,
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    NotImplementedError,
    TypeError,
    ValueError,
)
"""What xDSL's constructors, parsers and verifiers raise on bad input, besides `ParseError`."""


class Position(NamedTuple):
    """A place in a file. Lines and columns count from 1; line 0 means unknown."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return printable(f"{self.file}:{self.line}:{self.column}" if self.line else self.file)

    @property
    def short(self) -> str:
        """`line:column`, for a message that has already named the file."""
        return f"{self.line}:{self.column}" if self.line else "an unknown position"


class KernelgenError(DiagnosticException):
    """Bad input, or a pass that cannot go on. Prints as `file:line:col: error: cause`."""

    __slots__ = ("op",)  # So that pickling an error leaves out the IR.

    def __init__(self, message: str, position: Position | None = None, excerpt: str = "") -> None:
        super().__init__(message)
        self.op: Operation | None = None
        """The op that the error is about, if there is one."""
        self.message = _shorten(message)
        self.position = position
        self.excerpt = excerpt
        self.others: list[KernelgenError] = []
        """Further errors that were found together with this one."""

    def __str__(self) -> str:
        where = f"{self.position}: " if self.position else ""
        lines = [f"{where}error: {self.message}", self.excerpt, *map(str, self.others)]
        return "\n".join(filter(None, lines))


class Source:
    """The text of a file, or of the chunk of one that starts at `first_line`."""

    def __init__(self, text: str, name: str, first_line: int = 1) -> None:
        if "\r" in text and _LONE_CR.search(text):  # A lone CR ends a line, except in a string.
            text = _STRING_COMMENT_OR_LONE_CR.sub(
                lambda match: "\n" if match[1] else match[0], text
            )
        self.text = text
        self.name = name
        self.first_line = first_line

    @cached_property
    def _line_starts(self) -> list[int]:
        starts = [0]
        while start := self.text.find("\n", starts[-1]) + 1:
            starts.append(start)
        return starts

    def position(self, offset: int) -> Position:
        row = bisect_right(self._line_starts, offset) - 1
        return Position(self.name, row + self.first_line, offset - self._line_starts[row] + 1)

    def offset(self, line: int, column: int) -> int:
        """The offset in `text` of a position whose column counts bytes, as MLIR's columns do."""
        row = min(max(line - self.first_line, 0), len(self._line_starts) - 1)
        start, before = self._line_starts[row], max(column - 1, 0)
        head = self.text[start : start + before].encode(errors="surrogateescape")[:before]
        return start + len(head.decode(errors="surrogateescape"))

    def excerpt(self, offset: int) -> str:
        """The part of the line around `offset`, above a caret."""
        line_start = self.text.rfind("\n", 0, offset) + 1
        line_end = self.text.find("\n", offset)
        if line_end < 0:
            line_end = len(self.text)
        start = max(line_start, min(offset - _EXCERPT_WIDTH // 2, line_end - _EXCERPT_WIDTH))
        end = min(line_end, start + _EXCERPT_WIDTH)
        head = "..." if start > line_start else ""
        tail = "..." if end < line_end else ""
        part = self.text[start:end].rstrip("\r").replace("\t", " ")
        shown = "".join(char if char.isprintable() else "?" for char in part)
        return f"{head}{shown}{tail}\n{' ' * (len(head) + offset - start)}^"

    def error(self, offset: int, message: str) -> KernelgenError:
        offset = min(offset, len(self.text))
        return KernelgenError(message, self.position(offset), self.excerpt(offset))


def printable(text: str) -> str:
    """`text` with escapes for its control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _shorten(message: str) -> str:
    """Keep a message that quotes weights or junk to one short line."""
    if len(message) > _MESSAGE_WIDTH:
        message = f"{message[: _MESSAGE_WIDTH - 100]} ... {message[-95:]}"
    return printable(re.sub(r"\s*\n\s*", " ", message))
