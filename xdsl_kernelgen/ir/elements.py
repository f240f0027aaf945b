"""Constant tensors. They stay the text that was read, and are decoded only when asked."""

import math
import re
from binascii import a2b_hex
from functools import cached_property, lru_cache
from typing import Any

from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    ComplexType,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    FloatData,
    IndexType,
    IntegerAttr,
    IntegerType,
    ShapedType,
    Signedness,
    i1,
)
from xdsl.ir import Attribute

from xdsl_kernelgen.ir import attributes, floats
from xdsl_kernelgen.ir.opaque import TypedOpaqueAttr

NUMBER = re.compile(r"(-?0x[0-9a-fA-F]+|-?\d+(?:\.\d*(?:[eE][-+]?\d+)?)?|true|false)")
_SIZED = IntegerType | AnyFloat


class Subclassable:
    """As a first base, lets a class derive from an attribute that xDSL has sealed."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        pass


class OpaqueElements(TypedOpaqueAttr):
    """Strings, `sparse<...>`, `dense_resource<...>`, and numbers of types that xDSL lacks."""

    name = "kernelgen.opaque_elements"
    literal: str | None = None
    """For a `dense_resource`, the quoted string of its data, if the file has that."""

    @property
    def blob(self) -> str | None:
        """`literal` without its quotes: `0x`, four bytes of alignment, then the data."""
        return self.literal and self.literal[1:-1]


class LongText:
    """A long part of the input, which is never copied whole unless someone asks for `str`."""

    def __init__(self, whole: str, start: int, end: int) -> None:
        self._whole, self._start, self._end = whole, start, end

    def __len__(self) -> int:
        return self._end - self._start

    def __getitem__(self, part: slice) -> str:
        start, end, _ = part.indices(len(self))
        return self._whole[self._start + start : self._start + end]

    def __str__(self) -> str:
        return self[:]


class DenseLiteral(Subclassable, BytesAttr):  # type: ignore[misc, unused-ignore]
    """The bytes of a `DenseIntOrFPElementsAttr`, held as the text inside `dense<...>`."""

    text: str | LongText
    element_type: Any
    count: int

    def __init__(self, text: str | LongText, element_type: Attribute, count: int) -> None:
        vars(self).update(text=text, element_type=element_type, count=count)

    @cached_property
    def compact(self) -> bytes:
        """All the elements, or just one for a splat."""
        scalar = scalar_type(self.element_type)
        if self.text[:1] != '"':
            return b"".join(_scalar_bytes(word, scalar) for word in NUMBER.findall(self.text[:]))
        raw = a2b_hex(self.text[3:-1])
        if not isinstance(scalar, IntegerType) or scalar.bitwidth >= 8:
            return raw
        if scalar.bitwidth == 1 and len(raw) == 1 and self.count > 8:  # A splat.
            raw = bytes([raw[0] & 1])
        elif scalar.bitwidth == 1 and len(raw) != self.count:  # Eight elements to a byte.
            raw = bytes((raw[i // 8] >> (i % 8)) & 1 for i in range(self.count))
        extended = b"".join(_scalar_bytes(str(byte), scalar) for byte in range(256))
        return raw.translate(extended)

    @property
    def is_splat(self) -> bool:
        return bool(len(self.compact) == self.element_type.compile_time_size)

    @cached_property
    def data(self) -> bytes:
        return self.compact * self.count if self.is_splat else self.compact

    def __eq__(self, other: object) -> bool:
        if isinstance(other, DenseLiteral):
            return self.count == other.count and self.compact == other.compact
        return isinstance(other, BytesAttr) and self.data == other.data

    def __hash__(self) -> int:
        return hash(self.compact)

    def __repr__(self) -> str:
        return f"DenseLiteral({self.text[:60]!r})"


def scalar_type(element_type: Attribute) -> Attribute:
    return element_type.element_type if type(element_type) is ComplexType else element_type


def is_decodable(element_type: Attribute) -> bool:
    """Whether xDSL lays out elements of this type as MLIR does."""
    scalar = scalar_type(element_type)
    if isinstance(scalar, _SIZED):
        width = scalar.bitwidth
        return 0 < width <= 8 or width in (16, 32, 64)
    return isinstance(scalar, IndexType)


def integer_value(word: str) -> int:
    if word[0] in "tf":
        return int(word == "true")
    return int(word, 16 if "x" in word else 10)


def _scalar_bytes(word: str, scalar: Any) -> bytes:
    if not isinstance(scalar, IntegerType | IndexType):
        return floats.literal_bytes(word, scalar)
    width = scalar.bitwidth if isinstance(scalar, IntegerType) else 64
    value = integer_value(word) % (1 << width)
    signed = isinstance(scalar, IndexType) or scalar.signedness.data != Signedness.UNSIGNED
    if signed and value >> (width - 1):
        value -= 1 << width
    return value.to_bytes(scalar.compile_time_size, "little", signed=signed)


def dense_literal(text: str | LongText, shaped: Any) -> DenseIntOrFPElementsAttr:
    """The attribute `dense<text> : shaped`. The caller has checked that the two agree."""
    attr = object.__new__(DenseIntOrFPElementsAttr)
    count = math.prod(shaped.get_shape())
    vars(attr).update(type=shaped, data=DenseLiteral(text, shaped.element_type, count))
    return attr


def splat_bytes(attr: DenseIntOrFPElementsAttr) -> bytes | None:
    """The one element of an attribute that was written as a splat, without expanding it."""
    if isinstance(attr.data, DenseLiteral) and attr.data.is_splat:
        return attr.data.compact
    return None


def attribute_type(attr: Attribute | None) -> Attribute | None:
    """The type after the colon of a constant, if it has one."""
    found = getattr(attr, "type", None)
    return found if isinstance(found, Attribute) else None


def element_count(value_type: Attribute) -> int | None:
    """How many elements a value of this type has, if that is known. A scalar has one."""
    if isinstance(value_type, ShapedType):
        shape = value_type.get_shape()
        return None if any(size < 0 for size in shape) else math.prod(shape)
    return 1 if attributes.element_type(value_type) is value_type else None


class SpeltFloat(Subclassable, FloatData):  # type: ignore[misc, unused-ignore]
    """A number with its text, since a Python float may not hold its bits."""

    spelling: str

    def __init__(self, word: str, float_type: AnyFloat) -> None:
        value, spelling = floats.literal_value(word, float_type), floats.respell(word, float_type)
        vars(self).update(data=value, spelling=spelling)


@lru_cache(1024)
def float_attribute(word: str, float_type: AnyFloat) -> Attribute:
    attr = object.__new__(FloatAttr)  # Its constructor is slow, and would round the value.
    vars(attr).update(value=SpeltFloat(word, float_type), type=float_type)
    return attr


def number_text(attr: IntegerAttr[Any] | FloatAttr) -> str:
    """The number as MLIR spells it, without its type."""
    if isinstance(attr, IntegerAttr):
        return str(bool(attr.value.data)).lower() if attr.type == i1 else str(attr.value.data)
    if isinstance(attr.value, SpeltFloat):
        return attr.value.spelling
    return floats.spell(attr.type.pack([attr.value.data]), attr.type)


def splat_element(attr: DenseIntOrFPElementsAttr) -> Attribute | None:
    """The one value of a splat, if an `arith.constant` can make it."""
    bits, element = splat_bytes(attr), attributes.element_type(attr.type)
    if bits is None:
        return None
    if isinstance(element, AnyFloat):
        return float_attribute(floats.spell(bits, element), element)
    if isinstance(element, IntegerType) and element.signedness.data is not Signedness.SIGNLESS:
        return None
    if isinstance(element, IntegerType | IndexType):
        return IntegerAttr(int.from_bytes(bits, "little", signed=True), element)
    return None
