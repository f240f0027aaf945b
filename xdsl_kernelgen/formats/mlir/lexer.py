"""A lexer for xDSL's parser that takes one regular-expression match a token."""

import re
from binascii import a2b_hex
from typing import Any, NoReturn

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Input, Span
from xdsl.utils.mlir_lexer import KIND_BY_PUNCTUATION_SPELLING, MLIRLexer
from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind

from xdsl_kernelgen.ir.tokens import STRING

SUFFIX_ID = r"(?:[0-9]+|[a-zA-Z$._-][\w$.-]*)"

_PATTERNS: list[tuple[str, Kind | None]] = [
    (r"->|\{-#|#-\}|\.\.\.|[-:,()\[\]{}<>=+*?|/]", None),
    (rf"%{SUFFIX_ID}", Kind.PERCENT_IDENT),
    (r"[a-zA-Z_][\w$.]*", Kind.BARE_IDENT),
    (r'"[^"\\\n]{0,200}"', Kind.STRING_LIT),
    (r"\d+\.\d*(?:[eE][-+]?\d+)?", Kind.FLOAT_LIT),
    (r"0x[0-9a-fA-F]+|\d+", Kind.INTEGER_LIT),
    (rf"#{SUFFIX_ID}", Kind.HASH_IDENT),
    (rf"!{SUFFIX_ID}", Kind.EXCLAMATION_IDENT),
    (rf"\^{SUFFIX_ID}", Kind.CARET_IDENT),
    (rf"@(?:[a-zA-Z_][\w$.]*|{STRING})", Kind.AT_IDENT),
    (r"\Z", Kind.EOF),
    (r"[\s\S]", Kind.BYTES_LIT),  # A long or escaped string, or an error.
]
_TOKEN = re.compile(
    r"\s*(?://[^\n]*\s*)*(?:" + "|".join(f"({pattern})" for pattern, _ in _PATTERNS) + ")", re.ASCII
)
_KINDS = [None, *(kind for _, kind in _PATTERNS)]
_UNUSUAL = len(_PATTERNS)
_STRING = re.compile(STRING)
_ESCAPE = re.compile(rb'\\([0-9a-fA-F]{2}|[\\"nt])')
_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}


class Token:
    """Stands in for xDSL's token, and makes its `Span` only when someone asks."""

    __slots__ = ("kind", "source", "start", "text")

    def __init__(self, kind: Kind, text: str, start: int, source: Input[str]) -> None:
        self.kind = kind
        self.text = text
        self.start = start
        self.source = source

    @property
    def span(self) -> Span[str]:
        return Span(self.start, self.start + len(self.text), self.source)


class Lexer(MLIRLexer):
    def lex(self) -> Any:
        match = _TOKEN.match(self.input.content, self.pos)
        assert match is not None
        group = match.lastindex or 0
        start, self.pos = match.span(group)
        if group == _UNUSUAL:
            return self._lex_string(start)
        text = match[group]
        return Token(_KINDS[group] or KIND_BY_PUNCTUATION_SPELLING[text], text, start, self.input)

    def _lex_string(self, start: int) -> Token:
        content = self.input.content
        if content[start] != '"':
            self._fail(start, f"unexpected character {content[start]!a}")
        end = content.find('"', start + 1) + 1
        if not end or content.find("\\", start, end) >= 0 or content.find("\n", start, end) >= 0:
            match = _STRING.match(content, start)
            if match is None:
                self._fail(start, "this string is not closed")
            end = match.end()
        self.pos = end
        return Token(Kind.STRING_LIT, content[start:end], start, self.input)

    def _fail(self, offset: int, message: str) -> NoReturn:
        raise ParseError(Span(offset, offset + 1, self.input), message)


def unescape(text: str) -> bytes:
    """The bytes that `text` stands for between quotes. An unknown escape stands for itself."""
    raw = text.encode(errors="surrogateescape")
    return _ESCAPE.sub(lambda match: _ESCAPES.get(match[1]) or a2b_hex(match[1]), raw)


def unquote(literal: str) -> str:
    """The contents of a string literal. Bytes that are not UTF-8 become lone surrogates."""
    if "\\" not in literal:
        return literal[1:-1]
    if b"\\" in _ESCAPE.sub(b"", literal.encode(errors="surrogateescape")):
        raise ValueError("unknown escape in a string")
    return unescape(literal[1:-1]).decode(errors="surrogateescape")
