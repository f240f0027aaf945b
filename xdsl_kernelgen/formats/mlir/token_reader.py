"""xDSL's parser on our lexer, with quicker versions of the calls that it makes most."""

from typing import Any, cast

from xdsl.context import Context
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind

from xdsl_kernelgen.formats.mlir.lexer import Lexer, Token, unquote


class Operand(UnresolvedOperand):
    """A use of a value, such as `%0#1`, that has not been looked up yet."""

    operand_name = ""

    def __init__(self, token: Token, index: int) -> None:
        self.token = token
        self.operand_name = token.text[1:]
        self.index = index

    @property
    def span(self) -> Any:  # type: ignore[override]
        return self.token.span


class TokenReader(Parser):
    def __init__(self, ctx: Context, text: str, name: str) -> None:
        super().__init__(ctx, "", name)
        self.text = text
        self.scope: list[str] = []
        """The names of the values defined in the innermost region."""
        self.keeps_names = False
        self.numbered_names: dict[SSAValue, str] = {}
        self.state = cast(Any, self._parser_state)
        self.state.lexer = Lexer(Input(text, name))
        self.state.current_token = Token(Kind.EOF, "", 0, self.state.lexer.input)
        self._lex = self.state.lexer.lex

    @property
    def pos(self) -> int:
        start: int = self.state.current_token.start
        return start

    def _resume_from(self, pos: Any) -> None:
        self.state.lexer.pos = pos
        self.state.current_token = self._lex()

    def advance(self) -> Token:
        """Return the current token and move past it."""
        token: Token = self.state.current_token
        self.state.current_token = self._lex()
        return token

    def _consume_token(self, expected_kind: Kind | None = None) -> Any:
        if expected_kind is not None and self.state.current_token.kind is not expected_kind:
            self.raise_error(f"expected {expected_kind.name.lower().replace('_', ' ')}")
        return self.advance()

    def parse_optional_characters(self, text: Any) -> Any:
        state = self.state
        if state.current_token.text != text:
            return None
        state.current_token = self._lex()
        return text

    def parse_characters(self, text: Any, context_msg: str = "") -> Any:
        state = self.state
        if state.current_token.text != text:
            self.raise_error(f"expected '{text}'{context_msg}")
        state.current_token = self._lex()
        return text

    # A token's text is enough to tell a keyword or a punctuation mark.
    parse_optional_punctuation = parse_optional_characters  # type: ignore[assignment]
    parse_optional_keyword = parse_optional_characters  # type: ignore[assignment]
    parse_punctuation = parse_characters  # type: ignore[assignment]
    parse_keyword = parse_characters  # type: ignore[assignment]

    def parse_optional_str_literal(self) -> str | None:
        token = self.state.current_token
        if token.kind is not Kind.STRING_LIT:
            return None
        contents = unquote(token.text)
        self.advance()
        return contents

    def parse_optional_bytes_literal(self) -> bytes | None:
        """A string literal that is not valid UTF-8."""
        token = self.state.current_token
        if token.kind is not Kind.STRING_LIT or (token.text.isascii() and "\\" not in token.text):
            return None
        raw = unquote(token.text).encode("utf-8", "surrogateescape")
        try:
            raw.decode()
        except UnicodeDecodeError:
            self.advance()
            return raw
        return None

    def parse_optional_symbol_name(self) -> StringAttr | None:
        if self.state.current_token.kind is not Kind.AT_IDENT:
            return None
        name = self.advance().text[1:]
        return StringAttr(unquote(name) if name[0] == '"' else name)

    def parse_optional_unresolved_operand(self) -> Operand | None:
        state = self.state
        token = state.current_token
        if token.kind is not Kind.PERCENT_IDENT:
            return None
        following = state.current_token = self._lex()
        if following.kind is Kind.HASH_IDENT and following.text[1].isdigit():
            return Operand(token, int(self.advance().text[1:]))
        return Operand(token, 0)

    def parse_unresolved_operand(self, msg: str = "expected a value, such as %0") -> Operand:
        return self.parse_optional_unresolved_operand() or self.raise_error(msg)

    def define(self, name: str, values: tuple[SSAValue, ...]) -> None:
        """Let `%name` stand for `values`, until the innermost region ends."""
        self.ssa_values[name] = values
        self.scope.append(name)
        if self.keeps_names:
            self._set_name_hints(name, values)

    def _set_name_hints(self, name: str, values: tuple[SSAValue, ...]) -> None:
        """xDSL's `name_hint` cannot hold the number of a name such as `cst_0`."""
        if name[0].isdigit():
            return
        stem, _, number = name.rpartition("_")
        is_numbered = stem and number.isdigit()
        for value in values:
            value._name = stem if is_numbered else name
            if is_numbered:
                self.numbered_names[value] = name
