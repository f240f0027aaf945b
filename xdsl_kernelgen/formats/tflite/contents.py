"""The bytes of a constant tensor, as an attribute, and back."""

from __future__ import annotations

import codecs
import math
import re
import struct
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from xdsl.dialects.builtin import BytesAttr, DenseIntOrFPElementsAttr, TensorType
from xdsl.ir import Attribute

from xdsl_kernelgen.formats.mlir.attribute_writer import elements_text, nested, quote
from xdsl_kernelgen.formats.tflite.schema import ModelError
from xdsl_kernelgen.formats.tflite.types import ELEMENTS, WIDTHS, Kind, kind_of
from xdsl_kernelgen.ir.elements import LongText, OpaqueElements, dense_literal
from xdsl_kernelgen.ir.opaque import TypedOpaqueAttr
from xdsl_kernelgen.ir.tokens import STRING

_LISTED_UP_TO = 100
"""MLIR prints more elements than this in hex."""

_ESCAPE = re.compile(rb'\\([0-9a-fA-F]{2}|[\\"nt])')
_ESCAPED = {b"\\": b"\\", b'"': b'"', b"n": b"\n", b"t": b"\t"}
_PROTO_CONTENT = re.compile(rb'tensor_content: "((?:[^"\\]|\\.)*)"')


def bits_of(kind: int) -> int:
    """What one element takes in a buffer, or 0 if that is not fixed."""
    element: Any = ELEMENTS.get(kind)
    return WIDTHS.get(kind) or 8 * getattr(element, "compile_time_size", 0)


def _spread(packed: Any, bits: int) -> Any:
    """A byte for each element. The first of several in a byte has the lowest bits."""
    shifts = np.arange(0, 8, bits, dtype=np.uint8)
    return (packed[:, None] >> shifts & (1 << bits) - 1).ravel()


class _Hex(LongText):
    """`"0x..."`, spelt piece by piece as it is asked for, so that weights are not copied."""

    def __init__(self, content: Any, bits: int, count: int) -> None:
        self._content, self._bits = content, min(bits, 8)
        self._size = count if bits < 8 else len(content)

    def __len__(self) -> int:
        return 2 * self._size + 4

    def __getitem__(self, part: slice) -> str:
        start, end, _ = part.indices(len(self))
        per_byte = 8 // self._bits
        first = max(start - 3, 0) // 2 // per_byte
        piece = self._content[first : end // 2 // per_byte + 1]
        skipped = first * per_byte
        piece = _spread(piece, self._bits)[: self._size - skipped] if per_byte > 1 else piece
        text = f'"0x{piece.data.hex().upper()}"'
        return text[start - 2 * skipped : end - 2 * skipped]


def _is_splat(content: Any, size: int) -> bool:
    step = size << 16
    pattern = np.tile(content[:size], min(len(content), step) // size)
    pieces = (content[start : start + step] for start in range(0, len(content), step))
    return all(np.array_equal(piece, pattern[: len(piece)]) for piece in pieces)


def attribute_of(content: Any, kind: int, type: TensorType[Any]) -> Attribute | None:
    """The elements in the array of bytes `content`, unless they do not fill `type`."""
    count, bits = math.prod(type.get_shape()), bits_of(kind)
    if kind == Kind.STRING:
        return _strings_attribute(content.tobytes(), type)
    if not bits or not type.has_static_shape() or len(content) != (count * bits + 7) // 8:
        return None
    if count > _LISTED_UP_TO and kind != Kind.BOOL:
        if bits < 8 or not _is_splat(content, bits // 8):
            return dense_literal(_Hex(content, bits, count), type)
        return splat(content[: bits // 8].tobytes(), type)
    if bits < 8 or kind == Kind.BOOL:
        content = _spread(content, bits)[:count] if bits < 8 else np.minimum(content, 1)
        content = dense_literal(f'"0x{content.data.hex()}"', type).data.data
    return DenseIntOrFPElementsAttr(type, BytesAttr(bytes(content)))


def splat(element: bytes, type: Any) -> Attribute:
    one = DenseIntOrFPElementsAttr(TensorType(type.element_type, ()), BytesAttr(element))
    return dense_literal(elements_text(one) if math.prod(type.get_shape()) else "", type)


def _strings_attribute(content: bytes, type: TensorType) -> Attribute | None:
    """A buffer of strings has their count, where each starts, where the last ends, and them."""
    count = math.prod(type.get_shape())
    if not 0 < count <= len(content) // 4 - 2:
        return None
    stated, *bounds = struct.unpack_from(f"<{count + 2}i", content)
    if stated != count or sorted([0, *bounds, len(content)]) != [0, *bounds, len(content)]:
        return None
    words = [quote(content[start:end]) for start, end in pairwise(bounds)]
    text = words[0] if len(set(words)) == 1 else nested(words, type.get_shape())
    return OpaqueElements((f"dense<{text}>", type))


def unescaped(text: str) -> bytes:
    """The bytes that `text` stands for between quotes."""
    raw = text.encode(errors="surrogateescape")
    return _ESCAPE.sub(lambda m: _ESCAPED.get(m[1]) or bytes.fromhex(m[1].decode()), raw)


def _strings_content(text: str, count: int) -> bytes:
    strings = [unescaped(word[1:-1]) for word in re.findall(STRING, text)]
    strings *= count if len(strings) == 1 else 1
    bounds = accumulate(map(len, strings), initial=4 * (count + 2))
    return struct.pack(f"<{count + 2}i", count, *bounds) + b"".join(strings)


def content_of(attr: Attribute | None) -> bytes | None:
    """The buffer for a constant, or `None` for a kind of attribute that only TensorFlow knows."""
    if not isinstance(attr, DenseIntOrFPElementsAttr | TypedOpaqueAttr):
        return None
    type: Any = attr.type
    kind, count = kind_of(type.element_type), math.prod(type.get_shape())
    if isinstance(attr, DenseIntOrFPElementsAttr):
        content = attr.data.data
    elif attr.text.startswith("dense_resource<"):
        if not isinstance(attr, OpaqueElements) or attr.blob is None:
            raise ModelError(f"the text does not have the elements of '{attr.text}'")
        content = bytes.fromhex(attr.blob[10:])
    elif kind == Kind.STRING and attr.text.startswith("dense<"):
        return _strings_content(attr.text, count)
    elif attr.text.startswith("#tf_type<tensor_proto"):  # Which is how complex numbers print.
        found = _PROTO_CONTENT.search(quoted_bytes(attr.text))
        return codecs.escape_decode(found[1])[0] if found and kind != Kind.STRING else None
    else:
        return None
    bits = bits_of(kind)
    if kind == Kind.BOOL:
        return (np.frombuffer(content, np.uint8) & 1).tobytes()
    if bits < 8 and len(content) == count:
        shifts = np.arange(0, 8, bits, dtype=np.uint8)
        spread = np.frombuffer(content + bytes(-count % len(shifts)), np.uint8) & (1 << bits) - 1
        return bytes(np.bitwise_or.reduce(spread.reshape(-1, len(shifts)) << shifts, axis=1))
    return content


def quoted_bytes(text: str) -> bytes:
    """The bytes in an attribute such as `#tfl<const_bytes : "0x00FF">`, which need not be hex."""
    inside = text.partition('"')[2].rpartition('"')[0]
    is_hex = re.fullmatch(r"0x(?:[0-9a-fA-F]{2})*+", inside)
    return bytes.fromhex(inside[2:]) if is_hex else unescaped(inside)
