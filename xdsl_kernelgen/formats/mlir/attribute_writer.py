"""Writes types, attributes and locations as MLIR does, and collects their aliases."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from io import StringIO
from typing import Any

from xdsl.dialects import builtin
from xdsl.ir import Attribute
from xdsl.printer import Printer

from xdsl_kernelgen.ir import floats, tokens
from xdsl_kernelgen.ir.attributes import MEMREFS
from xdsl_kernelgen.ir.elements import DenseLiteral, OpaqueElements, number_text
from xdsl_kernelgen.ir.locations import FileRangeLoc
from xdsl_kernelgen.ir.opaque import OpaqueAttr, OpaqueType, TypedOpaqueAttr
from xdsl_kernelgen.opdefs.syntax import affine

_BARE = re.compile(r"[a-zA-Z_][\w$.]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(rb"[^ !#-\[\]-~]")
_LOCATIONS = (*builtin.LocationAttr.__args__, FileRangeLoc)
_LONG = 4096
"""Text longer than this is neither copied nor cached."""


def quote(data: str | bytes) -> str:
    raw = data.encode("utf-8", "surrogateescape") if isinstance(data, str) else data
    escaped = _NEEDS_ESCAPE.sub(lambda m: b"\\\\" if m[0] == b"\\" else b"\\%02X" % m[0][0], raw)
    return f'"{escaped.decode("ascii")}"'


@lru_cache(1024)
def _key_text(key: str) -> str:
    return key if _BARE.fullmatch(key) else quote(key)


def attribute_text(attr: Attribute) -> str:
    """The spelling of `attr`, with no aliases."""
    return AttributeWriter(use_aliases=False)._text(attr)


class AttributeWriter(Printer):
    """Collects its output in `pieces`, where a weight is the very string that was read."""

    sorts_dictionaries = True
    """MLIR sorts a `DictionaryAttr`, but its order matters to some of xDSL's dialects."""

    def __init__(self, *, use_aliases: bool = True) -> None:
        super().__init__(StringIO())
        self.pieces: list[Any] = []
        """Strings, and `LongText`s."""
        self.aliases: dict[str, str] = {}
        """By its definition, the name of each alias that has been used."""
        self.location_aliases: dict[str, str] = {}
        self.blobs: dict[str, str] = {}
        self._use_aliases = use_aliases
        self._alias_counts: dict[str, int] = {}
        self._alias_names: set[str] = set()
        self._texts: dict[int, str] = {}
        self._location_names: dict[int, str] = {}
        self._alive: list[Attribute] = []
        """The attributes whose `id` is a key in a cache, and so must not be used again."""
        self._signatures: dict[tuple[int, ...], str] = {}

    def print_string(self, text: str, *, indent: int | None = None) -> None:
        if "\n" in text:
            text = text.replace("\n", "\n" + "  " * (self._indent if indent is None else indent))
        self.pieces.append(text)

    def _print_new_line(self, indent: int | None = None, print_message: bool = True) -> None:
        self.print_string("\n", indent=indent)

    def print_string_literal(self, string: str) -> None:
        self.pieces.append(quote(string))

    def print_bytes_literal(self, bytestring: bytes) -> None:
        self.pieces.append(quote(bytestring))

    def print_float(self, value: float, float_type: builtin.AnyFloat) -> None:
        self.pieces.append(floats.spell(float_type.pack([value]), float_type))

    def print_attribute(self, attribute: Attribute) -> None:
        pieces = self.pieces
        if (text := self._texts.get(id(attribute))) is not None:
            pieces.append(text)
            return
        start = len(pieces)
        self._print_uncached(attribute)
        if sum(map(len, pieces[start:])) < _LONG:
            text = self._texts[id(attribute)] = self.take_text(start)
            pieces.append(text)
            self._alive.append(attribute)

    def _print_uncached(self, attr: Any) -> None:
        cls = attr.__class__
        if cls in (builtin.IntegerAttr, builtin.FloatAttr):
            self._number(attr)
        elif cls is TypedOpaqueAttr and attr.alias:
            self._aliased(attr.alias, f"{attr.text} : {self._text(attr.type)}")
        elif cls in (builtin.DenseIntOrFPElementsAttr, TypedOpaqueAttr, OpaqueElements):
            self.print_elements(attr)
            self.pieces.append(" : ")
            self.print_attribute(attr.type)
        elif cls is builtin.ArrayAttr:
            with self.in_square_brackets():
                self.print_list(attr.data, lambda item: self._number(item, with_default_type=False))
        elif cls is builtin.DictionaryAttr:
            self._entries(attr.data, sorted(attr.data) if self.sorts_dictionaries else attr.data)
        elif cls in MEMREFS:
            self._memref(attr)
        elif cls in (OpaqueType, OpaqueAttr):
            self._aliased(attr.alias, attr.data)
        elif cls is builtin.AffineMapAttr:
            self._aliased("#map", f"affine_map<{affine.map_text(attr.data)}>")
        elif cls is builtin.AffineSetAttr:
            self._aliased("#set", f"affine_set<{affine.set_text(attr.data)}>")
        elif cls in _LOCATIONS:
            self.print_string(f"loc({self._inline_location(attr)})")
        else:
            super().print_attribute(attr)

    def print_attr_dict(self, attr_dict: Mapping[str, Attribute]) -> None:
        self._entries(attr_dict, sorted(attr_dict))

    def _entries(self, attr_dict: Mapping[str, Attribute], keys: Iterable[str]) -> None:
        append, separator = self.pieces.append, "{"
        for key in keys:
            value = attr_dict[key]
            if value.__class__ is builtin.UnitAttr:
                append(separator + _key_text(key))
            else:
                append(f"{separator}{_key_text(key)} = ")
                self.print_attribute(value)
            separator = ", "
        append("}" if attr_dict else "{}")

    def print_function_type(
        self, input_types: Iterable[Attribute], output_types: Iterable[Attribute]
    ) -> None:
        inputs, outputs = list(input_types), list(output_types)
        key = (*map(id, inputs), 0, *map(id, outputs))
        if key not in self._signatures:
            start = len(self.pieces)
            super().print_function_type(inputs, outputs)
            self._signatures[key] = self.take_text(start)
            self._alive += inputs + outputs
        self.pieces.append(self._signatures[key])

    def take_text(self, start: int = 0) -> str:
        """Remove the pieces from `start` on, and return them as one string."""
        text = "".join(map(str, self.pieces[start:]))
        del self.pieces[start:]
        return text

    def _text(self, attr: Attribute) -> str:
        start = len(self.pieces)
        self.print_attribute(attr)
        return self.take_text(start)

    def _new_alias(self, stem: str) -> str:
        while True:
            count = self._alias_counts[stem] = self._alias_counts.get(stem, -1) + 1
            separator = "_" if stem[-1].isdigit() else ""
            name = f"{stem}{separator}{count}" if count else stem
            if name not in self._alias_names:
                self._alias_names.add(name)
                return name

    def _aliased(self, stem: str | None, text: str) -> None:
        """Print `text`, or an alias for it whose name starts with `stem`."""
        if stem is not None and self._use_aliases:
            if text not in self.aliases:
                self.aliases[text] = self._new_alias(stem)
            text = self.aliases[text]
        self.pieces.append(text)

    def _number(self, attr: Attribute, *, with_default_type: bool = True) -> None:
        """MLIR leaves out `: i64` and `: f64` inside arrays and memref types."""
        if not isinstance(attr, builtin.IntegerAttr | builtin.FloatAttr):
            self.print_attribute(attr)
            return
        text = number_text(attr)
        self.pieces.append(text)
        is_default = attr.type in (builtin.i64, builtin.f64) and not floats.is_hex(text)
        if attr.type != builtin.i1 and (with_default_type or not is_default):
            self.pieces.append(" : ")
            self.print_attribute(attr.type)

    def _memref(self, memref: builtin.MemRefType | builtin.UnrankedMemRefType) -> None:
        sizes, extras = "*x", [memref.memory_space]
        if isinstance(memref, builtin.MemRefType):
            sizes = "".join("?x" if size < 0 else f"{size}x" for size in memref.get_shape())
            extras = [memref.layout, memref.memory_space]
        self.pieces.append(f"memref<{sizes}")
        self.print_attribute(memref.element_type)
        for extra in extras:
            if not isinstance(extra, builtin.NoneAttr):
                self.pieces.append(", ")
                self._number(extra, with_default_type=False)
        self.pieces.append(">")

    def print_elements(self, attr: Any) -> None:
        """Print a constant without its type."""
        if isinstance(attr, builtin.DenseIntOrFPElementsAttr):
            literal = attr.data.text if isinstance(attr.data, DenseLiteral) else elements_text(attr)
            self.pieces += ("dense<", literal, ">")
        elif isinstance(attr, TypedOpaqueAttr):
            if isinstance(attr, OpaqueElements) and attr.literal is not None:
                self.blobs[attr.text.removeprefix("dense_resource<")[:-1]] = attr.literal
            self.pieces.append(attr.text)
        else:
            attr.print_without_type(self)

    def _location(self, location: Any, child: Callable[[Any], str]) -> str:
        """The text inside `loc(...)`. `child` gives that of a nested location, or its alias."""
        if isinstance(location, FileRangeLoc):
            return quote(location.filename.data) + location.numbers
        if isinstance(location, builtin.FileLineColLoc):
            return f"{quote(location.filename.data)}:{location.line.data}:{location.column.data}"
        if isinstance(location, builtin.NameLoc):
            plain = isinstance(location.location, builtin.NoneAttr | builtin.UnknownLoc)
            return quote(location.desc.data) + ("" if plain else f"({child(location.location)})")
        if isinstance(location, builtin.CallSiteLoc):
            return f"callsite({child(location.callee)} at {child(location.caller)})"
        if isinstance(location, builtin.FusedLoc):
            plain = isinstance(location.metadata, builtin.NoneAttr)
            metadata = "" if plain else f"<{self._text(location.metadata)}>"
            parts: Any = location.locations
            return f"fused{metadata}[{', '.join(child(part) for part in parts)}]"
        return "unknown"

    def _inline_location(self, location: Any) -> str:
        return self._location(location, self._inline_location)

    def location_alias(self, location: Attribute) -> str:
        if id(location) not in self._location_names:
            text = self._location(location, self.location_alias)
            self._location_names[id(location)] = self.alias_for_location_text(text)
            self._alive.append(location)
        return self._location_names[id(location)]

    def alias_for_location_text(self, text: str) -> str:
        if not self._use_aliases:
            return text
        if text not in self.location_aliases:
            self.location_aliases[text] = self._new_alias("#loc")
        return self.location_aliases[text]


def elements_text(attr: builtin.DenseIntOrFPElementsAttr) -> str:
    """The literal for elements that did not come from our reader."""
    raw, element = attr.data.data, attr.get_element_type()
    size = element.compile_time_size
    if not raw:
        return ""
    splat = raw == raw[:size] * (len(raw) // size)
    if not splat and len(raw) > 100 * size and element != builtin.i1:
        return f'"0x{raw.hex().upper()}"'

    def word(bits: bytes, scalar: Any) -> str:
        if isinstance(scalar, builtin.ComplexType):
            halves = bits[: size // 2], bits[size // 2 :]
            return f"({','.join(word(half, scalar.element_type) for half in halves)})"
        if isinstance(scalar, builtin.AnyFloat):
            return floats.spell(bits, scalar)
        value = scalar.unpack(bits, 1)[0]
        return str(bool(value)).lower() if scalar == builtin.i1 else str(value)

    words = [word(raw[i : i + size], element) for i in range(0, size if splat else len(raw), size)]
    return words[0] if splat else nested(words, attr.get_shape())


def nested(words: Sequence[str], shape: Sequence[int]) -> str:
    """The elements of a tensor, in a pair of brackets for each dimension."""
    for n in reversed(shape):
        words = [f"[{', '.join(words[i : i + n])}]" for i in range(0, len(words), n)]
    return words[0]


tokens.print_elements.register(AttributeWriter, lambda writer, attr: writer.print_elements(attr))
