"""Reads types, attributes, locations and their aliases, exactly and with caches."""

import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar, cast

from xdsl.context import Context
from xdsl.dialects import builtin
from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Attribute, TypeAttribute
from xdsl.ir.affine import AffineMap
from xdsl.utils.exceptions import ParseError, VerifyException
from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind

from xdsl_kernelgen.formats.mlir.attribute_writer import attribute_text
from xdsl_kernelgen.formats.mlir.dense_literals import (
    CHUNK,
    check_float,
    dense_attribute,
    static_shape,
)
from xdsl_kernelgen.formats.mlir.lexer import SUFFIX_ID
from xdsl_kernelgen.formats.mlir.token_reader import TokenReader
from xdsl_kernelgen.ir import floats, tokens
from xdsl_kernelgen.ir.elements import (
    LongText,
    OpaqueElements,
    float_attribute,
    integer_value,
    is_decodable,
)
from xdsl_kernelgen.ir.limits import MAX_NESTING
from xdsl_kernelgen.ir.locations import FileRangeLoc
from xdsl_kernelgen.ir.opaque import OpaqueAttr, OpaqueType, TypedOpaqueAttr
from xdsl_kernelgen.ir.tokens import STRING, balanced_end
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.registry import OWN_DIALECTS
from xdsl_kernelgen.opdefs.syntax import affine

T = TypeVar("T")

_INSIDE = r'[^<>"\n]*'
_TYPE_TEXT = re.compile(
    rf"(?:tensor|memref|vector|![\w.]+)<{_INSIDE}(?:<{_INSIDE}(?:<{_INSIDE}>{_INSIDE})*>{_INSIDE})*>"
    r"|(?:[su]?i\d+|b?f\d+|index)(?![\w$.])"
)
_DICTIONARY_TEXT = re.compile(r"\{[^{}\n]{0,600}\}")
_SIGNATURE_TEXT = re.compile(
    r"\([^()\n]{0,999}\) -> (?:\([^()\n]{0,999}\)|[^()\n]{1,999}?(?= loc|$))", re.M
)
_DIMENSIONS = re.compile(r"(?:(?:\d+|\?)\s*x\s*)*")
_ALIAS_USE = re.compile(rf"{STRING}|[#!]{SUFFIX_ID}(?!<|[\w$.-])")
_DIALECT_BODY = re.compile(r"[#!](\w+)(\.[\w$.-]*|<\w*)")

KEPT_AS_TEXT = ("gpu", "vector")
"""xDSL lacks or misspells some attributes of these dialects."""
_EXPANSION_ALLOWANCE = 10_000_000
_ELEMENTS = ("dense", "dense_resource", "sparse", "opaque")
_UNIT = builtin.UnitAttr()


class _Alias(NamedTuple):
    value: Attribute
    depth: int
    """How many levels of types and attributes it nests."""
    size: int
    """The length of its text, were every alias in it written out."""


class AttributeReader(TokenReader):
    def __init__(self, ctx: Context, text: str, name: str, *, fast: bool, as_xdsl: bool) -> None:
        super().__init__(ctx, text, name)
        self.as_xdsl = as_xdsl
        self.aliases: dict[str, _Alias] = {}
        self.resource_uses: list[tuple[str, OpaqueElements]] = []
        self.fast = fast
        self._cache: dict[str, Any] = {}
        self._depth = 0
        """How many types and attributes are open around the current token."""
        self._deepest = self._expansion = 0
        """The greatest depth, and the size of the aliases used, since the last alias began."""

    def _nested(self, parse: Callable[[], T]) -> T:
        self._check_depth(1)
        self._depth += 1
        try:
            return parse()
        finally:
            self._depth -= 1

    def _check_depth(self, levels: int) -> None:
        if self._depth + levels > self._deepest:
            self._deepest = self._depth + levels
            if self._deepest > MAX_NESTING + 2:
                self.raise_error(
                    f"types and attributes nest deeper than the limit of {MAX_NESTING}"
                )

    def _cached(self, pattern: re.Pattern[str], parse: Callable[[], T]) -> T:
        """Run `parse`, unless the text that `pattern` matches here has been parsed before."""
        match = pattern.match(self.text, self.pos) if self.fast and self._depth < 8 else None
        if match is None:
            return parse()
        result: T | None = self._cache.get(match[0])
        if result is None:
            result = parse()
            is_whole = self.pos == match.end() or self.text[match.end() : self.pos].isspace()
            if result is not None and is_whole:
                self._cache[match[0]] = result
        else:
            self._resume_from(match.end())
        return result

    # Aliases

    def parse_alias_definition(self) -> None:
        token = self.advance()
        if token.text in self.aliases:
            self.raise_error(f"redefinition of alias '{token.text}'", token.start)
        self.parse_characters("=", " after the name of an alias")
        fast, self.fast = self.fast, False  # A cache hit would hide the depth and the size.
        self._deepest = self._expansion = 0
        value = self.parse_type() if token.text[0] == "!" else self.parse_attribute()
        self.fast = fast
        if isinstance(value, OpaqueType | OpaqueAttr | TypedOpaqueAttr) and value.alias is None:
            vars(value)["alias"] = token.text
        size = self._expansion + self.pos - token.start
        if size > 2 * len(self.text) + _EXPANSION_ALLOWANCE:
            self.raise_error(f"alias '{token.text}' expands to too much text", token.start)
        # The `loc(...)` around a location is no level of nesting.
        depth = self._deepest - 1 if isinstance(value, LocationAttr) else self._deepest
        self.aliases[token.text] = _Alias(value, depth, size)
        self._cache.clear()  # The name may have stood for itself in a dialect's attribute.

    def _use_alias(self, name: str, offset: int) -> Attribute:
        if name not in self.aliases:
            self.raise_error(f"undefined alias '{name}'", offset)
        value, depth, size = self.aliases[name]
        self._check_depth(depth - 1)
        self._expansion += size
        return value

    def _expand_aliases(self, start: int, end: int) -> str:
        """The text between two offsets, with each alias replaced by its definition."""
        limit = self._expansion + len(self.text) + _EXPANSION_ALLOWANCE

        def expand(match: re.Match[str]) -> str:
            if match[0] not in self.aliases:
                return match[0]
            value = self._use_alias(match[0], start)
            if self._expansion > limit:
                self.raise_error("the aliases here expand to too much text", start)
            return attribute_text(value)

        text = self.text[start:end]
        return _ALIAS_USE.sub(expand, text) if self.aliases else text

    # Types

    def parse_optional_type(self) -> TypeAttribute | None:
        return self._cached(_TYPE_TEXT, self._parse_uncached_type)

    def parse_type(self) -> TypeAttribute:
        found = self._cached(_TYPE_TEXT, self._parse_uncached_type)
        return self.raise_error("expected a type") if found is None else found

    def _parse_uncached_type(self) -> TypeAttribute | None:
        if self.state.current_token.kind is Kind.EXCLAMATION_IDENT:
            return cast(TypeAttribute, self._nested(self._parse_dialect_symbol))
        return self._nested(self._parse_optional_builtin_type)

    def parse_function_type(self) -> builtin.FunctionType:
        return self._cached(_SIGNATURE_TEXT, super().parse_function_type)

    def parse_ranked_shape(self) -> tuple[list[int], Attribute]:
        match = _DIMENSIONS.match(self.text, self.pos)
        assert match is not None
        sizes = [size.strip() for size in match[0].split("x")[:-1]]
        if any(size != "?" and int(size) >> 63 for size in sizes):
            self.raise_error("a dimension does not fit in 64 bits")
        self._resume_from(match.end())
        return [builtin.DYNAMIC_INDEX if s == "?" else int(s) for s in sizes], self.parse_type()

    def _parse_memref_attrs(self) -> Any:
        """Like MLIR, drop an identity layout and memory space 0, so that equal types are equal."""
        memref = super()._parse_memref_attrs()
        if self.as_xdsl or not isinstance(memref, builtin.MemRefType):
            return memref
        layout, space = memref.layout, memref.memory_space
        if isinstance(layout, builtin.AffineMapAttr | builtin.StridedLayoutAttr):
            is_map = isinstance(layout, builtin.AffineMapAttr)
            rank = layout.get_affine_map().num_dims if is_map else len(layout.get_strides() or ())
            if rank != memref.get_num_dims():
                self.raise_error("the layout does not have the rank of its memref")
            if is_map and layout.get_affine_map() == AffineMap.identity(rank):
                layout = builtin.NoneAttr()
        if isinstance(space, builtin.IntegerAttr) and not space.value.data:
            space = builtin.NoneAttr()
        if layout is memref.layout and space is memref.memory_space:
            return memref
        return builtin.MemRefType(memref.element_type, memref.shape, layout, space)

    def _parse_dialect_symbol(self) -> Attribute:
        """An alias, one of xDSL's dialect types or attributes, or else opaque text."""
        token = self.state.current_token
        is_type, end = token.text[0] == "!", token.start + len(token.text)
        has_body = self.text.startswith("<", end)
        if "." not in token.text and not has_body:
            self.advance()
            return self._use_alias(token.text, token.start)
        if (known := self._parse_xdsl_symbol(is_type)) is not None:
            return known
        text = token.text
        if has_body:
            end = balanced_end(self, end)
            text = self._expand_aliases(token.start, end)
        self._resume_from(end)
        if is_type:
            return OpaqueType(text)
        if self.parse_optional_characters(":"):
            return TypedOpaqueAttr((text, self.parse_type()))
        return OpaqueAttr(text)

    def is_replaced(self, dialect: str) -> bool:
        """Whether the context has someone else's dialect in place of the one that we know."""
        factory = self.ctx._registered_dialects.get(dialect)
        if dialect in facts.STANDARD_DIALECTS:
            return factory is not None and factory.__module__ != "xdsl.dialects"
        return factory is not None and factory is not OWN_DIALECTS.get(dialect, factory)

    def _parse_xdsl_symbol(self, is_type: bool) -> Attribute | None:
        """The dialect type or attribute here, if the context has a class that can read it."""
        start = self.pos
        match = _DIALECT_BODY.match(self.text, start)
        if match is None or (match[1] in KEPT_AS_TEXT and not self.as_xdsl):
            return None
        if match[1] not in OWN_DIALECTS or self.is_replaced(match[1]):
            self.ctx.get_optional_dialect(match[1])
        loaded = self.ctx._loaded_types if is_type else self.ctx._loaded_attrs
        known = loaded.get(f"{match[1]}.{match[2][1:]}", OpaqueAttr)
        if issubclass(known, OpaqueType | OpaqueAttr | builtin.UnregisteredAttr):
            return None
        try:
            return self._parse_extended_type_or_attribute(
                self.advance().text[1:], cast(Literal[False], is_type)
            )
        except (ParseError, VerifyException):
            if self._deepest > MAX_NESTING:
                raise
            self._resume_from(start)  # A newer MLIR may allow what xDSL does not.
            return None

    # Attributes

    def parse_optional_attribute(self) -> Attribute | None:
        return self._nested(self._parse_attribute_here)

    def _parse_attribute_here(self) -> Attribute | None:
        token = self.state.current_token
        if token.kind is Kind.STRING_LIT:
            if (raw := self.parse_optional_bytes_literal()) is not None:
                return builtin.BytesAttr(raw)
            return builtin.StringAttr(self.parse_str_literal())
        if token.kind in (Kind.INTEGER_LIT, Kind.FLOAT_LIT) or token.text in ("true", "false", "-"):
            return cast(Attribute, self.parse_optional_builtin_int_or_float_attr())
        if token.text in _ELEMENTS:
            return self.parse_elements()
        if token.text == "[":
            return self._parse_optional_array_attr()
        if token.text == "{":
            return self._parse_builtin_dict_attr()
        if token.text == "array":
            return self._parse_dense_array()
        if token.text == "distinct":
            return self._parse_distinct()
        if token.kind is Kind.HASH_IDENT:
            return self._parse_dialect_symbol()
        if token.kind is Kind.AT_IDENT:
            return self._parse_optional_symref_attr()
        return self.parse_optional_type() or self._parse_optional_builtin_attr()

    def parse_optional_dictionary_attr_dict(self) -> dict[str, Attribute]:
        if self.state.current_token.text != "{":
            return {}
        return dict(self._cached(_DICTIONARY_TEXT, self._parse_entries))

    parse_optional_attr_dict = parse_optional_dictionary_attr_dict

    def _parse_entries(self) -> dict[str, Attribute]:
        entries: dict[str, Attribute] = {}
        self.advance()
        while not self.parse_optional_characters("}"):
            if entries:
                self.parse_characters(",", " or '}' in a dictionary")
            start, key = self.pos, self.parse_optional_identifier_or_str_literal()
            if not key or key in entries:
                self.raise_error(f"duplicate key '{key}'" if key else "expected a key", start)
            entries[key] = self._parse_entry() if self.parse_optional_characters("=") else _UNIT
        return entries

    def _parse_entry(self) -> Attribute:
        token = self.state.current_token
        value = self.parse_attribute()
        if token.kind is Kind.STRING_LIT and self.parse_optional_characters(":"):
            return TypedOpaqueAttr((token.text, self.parse_type()))
        return value

    def parse_optional_builtin_int_or_float_attr(self) -> Any:
        if (boolean := self.try_parse_builtin_boolean_attr()) is not None:
            return boolean
        sign = self.parse_optional_characters("-") or ""
        token = self.state.current_token
        if token.kind is not Kind.INTEGER_LIT and token.kind is not Kind.FLOAT_LIT:
            return self.raise_error("expected a number") if sign else None
        word = sign + self.advance().text
        is_float = token.kind is Kind.FLOAT_LIT
        scalar: Attribute = builtin.f64 if is_float else builtin.i64
        if self.parse_optional_characters(":"):
            scalar = self.parse_type()
        try:
            if isinstance(scalar, builtin.AnyFloat):
                check_float(word, scalar)
                if is_decodable(scalar):
                    return float_attribute(word, scalar)
                return TypedOpaqueAttr((floats.respell(word, scalar), scalar))
            if is_float or not isinstance(scalar, builtin.IntegerType | builtin.IndexType):
                raise ValueError(f"'{word}' is not a value of type {scalar}")
            return builtin.IntegerAttr(integer_value(word), scalar)
        except (ValueError, VerifyException) as error:
            self.raise_error(str(error), token.start)

    def _angled_text(self) -> str | LongText:
        """After a keyword such as `dense`: the text in its angle brackets, which is not lexed."""
        self.advance()
        start = self.pos
        if self.state.current_token.text != "<":
            self.raise_error("expected '<'")
        # Weights are long, so a plain search finds their end if it can.
        if self.text.startswith('<"0x', start):
            end = self.text.find('"', start + 2) + 2
            if end == 1 or self.text.find("\n", start, end - 1) >= 0:
                self.raise_error("this string is not closed", start + 1)
        else:
            end = self.text.find(">", start) + 1
            if self.text.find('"', start, end) >= 0 or self.text.find("/", start, end) >= 0:
                end = 0
        if not end or not self.text.startswith(">", end - 1):
            end = balanced_end(self, start)
        self._resume_from(end)
        if end - start > 2 * CHUNK and self.text[start + 1] == self.text[end - 2] == '"':
            return LongText(self.text, start + 1, end - 1)
        return self.text[start + 1 : end - 1].strip()

    def parse_elements(self, shaped: Attribute | None = None) -> Attribute:
        start, keyword = self.pos, self.state.current_token.text
        if keyword not in _ELEMENTS:
            self.raise_error("expected a constant, such as dense<0>")
        text = self._angled_text()
        if keyword == "opaque" and self.state.current_token.text != ":":
            return OpaqueAttr(f"opaque<{text}>")
        if shaped is None:
            self.parse_characters(":", f" and a type after '{keyword}<...>'")
            shaped = self.parse_type()
        try:
            if keyword == "dense":
                return dense_attribute(text, shaped)
            static_shape(shaped)
        except ValueError as error:
            self.raise_error(str(error), start)
        attr = OpaqueElements((f"{keyword}<{text}>", shaped))
        if keyword == "dense_resource":
            self.resource_uses.append((str(text), attr))
        return attr

    def _parse_dense_array(self) -> Attribute:
        if re.compile(r"array<\s*b?f").match(self.text, self.pos):  # xDSL would round these.
            return OpaqueAttr(f"array<{self._angled_text()}>")
        self.advance()
        return cast(Attribute, self._parse_builtin_densearray_attr())

    def _parse_distinct(self) -> Attribute:
        start = self.advance().start
        self.parse_characters("[")
        self.parse_integer()
        self.parse_characters("]")
        if self.state.current_token.text != "<":
            self.raise_error("expected '<'")
        end = balanced_end(self, self.pos)
        self._resume_from(end)
        return OpaqueAttr(self._expand_aliases(start, end))

    parse_affine_map = affine.parse_map
    parse_affine_set = affine.parse_set

    # Locations

    def _parse_location(self) -> LocationAttr:
        return self._nested(self._parse_location_here)

    def _parse_location_here(self) -> LocationAttr:
        token = self.state.current_token
        if token.kind is Kind.HASH_IDENT:
            location = self._use_alias(self.advance().text, token.start)
            if not isinstance(location, LocationAttr):
                self.raise_error(f"'{token.text}' is not a location", token.start)
            return location
        if self.parse_optional_characters("fused"):
            metadata: Attribute = builtin.NoneAttr()
            if self.parse_optional_characters("<"):
                metadata = self.parse_attribute()
                self.parse_characters(">")
            parts = self.parse_comma_separated_list(self.Delimiter.SQUARE, self._parse_location)
            return builtin.FusedLoc(tuple(parts), metadata)  # type: ignore[arg-type]
        if token.kind is not Kind.STRING_LIT:
            return super()._parse_location()
        name = builtin.StringAttr(self.parse_str_literal())
        if self.parse_optional_characters(":"):
            return self._parse_file_location(name)
        if not self.parse_optional_characters("("):
            return builtin.NameLoc(name, builtin.NoneAttr())
        child = self._parse_location()
        self.parse_characters(")")
        return builtin.NameLoc(name, child)

    def _parse_file_location(self, file: builtin.StringAttr) -> LocationAttr:
        line = self.parse_integer(False, False)
        if not self.parse_optional_characters(":"):
            return FileRangeLoc(file, line, 0, f":{line}")
        column = self.parse_integer(False, False)
        if not self.parse_optional_characters("to"):
            return builtin.FileLineColLoc(file, builtin.IntAttr(line), builtin.IntAttr(column))
        last_line = self.parse_optional_integer(False, False)
        self.parse_characters(":")
        end = f"{'' if last_line is None else last_line}:{self.parse_integer(False, False)}"
        return FileRangeLoc(file, line, column, f":{line}:{column} to {end}")


tokens.verbatim.register(AttributeReader, AttributeReader._expand_aliases)
tokens.parse_elements.register(AttributeReader, AttributeReader.parse_elements)
