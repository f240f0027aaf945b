"""Converts between the bytes of a constant tensor and its attribute."""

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
from xdsl_kernelgen.formats.mlir.lexer import unescape
from xdsl_kernelgen.formats.tflite.schema import ModelError
from xdsl_kernelgen.formats.tflite.types import ELEMENTS, WIDTHS, DType, dtype_of
from xdsl_kernelgen.ir.elements import LongText, OpaqueElements, dense_literal
from xdsl_kernelgen.ir.opaque import TypedOpaqueAttr
from xdsl_kernelgen.ir.tokens import STRING

_LISTED_UP_TO = 100
"""MLIR prints more elements than this in hex."""

_PROTO_CONTENT = re.compile(rb'tensor_content: "((?:[^"\\]|\\.)*)"')


def bits_of(dtype: int) -> int:
    """How many bits one element takes in a buffer, or 0 if that is not fixed."""
    element: Any = ELEMENTS.get(dtype)
    return WIDTHS.get(dtype) or 8 * getattr(element, "compile_time_size", 0)


def _spread(packed: Any, bits: int) -> Any:
    """Unpack elements of fewer than 8 bits to a byte each. The first is in the lowest bits."""
    shifts = np.arange(0, 8, bits, dtype=np.uint8)
    return ((packed[:, None] >> shifts) & (2**bits - 1)).ravel()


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


def attribute_of(content: Any, dtype: int, shaped: TensorType[Any]) -> Attribute | None:
    """The attribute for the array of bytes `content`, or `None` if that does not fill `shaped`."""
    count, bits = math.prod(shaped.get_shape()), bits_of(dtype)
    if dtype == DType.STRING:
        return _strings_attribute(content.tobytes(), shaped)
    if not bits or not shaped.has_static_shape() or len(content) != (count * bits + 7) // 8:
        return None
    if count > _LISTED_UP_TO and dtype != DType.BOOL:
        if bits < 8 or not _is_splat(content, bits // 8):
            return dense_literal(_Hex(content, bits, count), shaped)
        return splat(content[: bits // 8].tobytes(), shaped)
    if bits < 8 or dtype == DType.BOOL:
        content = _spread(content, bits)[:count] if bits < 8 else np.minimum(content, 1)
        content = dense_literal(f'"0x{content.data.hex()}"', shaped).data.data
    return DenseIntOrFPElementsAttr(shaped, BytesAttr(bytes(content)))


def splat(element: bytes, shaped: Any) -> Attribute:
    one = DenseIntOrFPElementsAttr(TensorType(shaped.element_type, ()), BytesAttr(element))
    return dense_literal(elements_text(one) if math.prod(shaped.get_shape()) else "", shaped)


def _strings_attribute(content: bytes, shaped: TensorType) -> Attribute | None:
    """A buffer of strings holds their count, an offset for each and for the end, and the text."""
    count = math.prod(shaped.get_shape())
    if not 0 < count <= len(content) // 4 - 2:
        return None
    stated, *bounds = struct.unpack_from(f"<{count + 2}i", content)
    if stated != count or sorted([0, *bounds, len(content)]) != [0, *bounds, len(content)]:
        return None
    words = [quote(content[start:end]) for start, end in pairwise(bounds)]
    text = words[0] if len(set(words)) == 1 else nested(words, shaped.get_shape())
    return OpaqueElements((f"dense<{text}>", shaped))


def _strings_content(text: str, count: int) -> bytes:
    strings = [unescape(word[1:-1]) for word in re.findall(STRING, text)]
    if len(strings) == 1:  # A splat.
        strings *= count
    bounds = accumulate(map(len, strings), initial=4 * (count + 2))
    return struct.pack(f"<{count + 2}i", count, *bounds) + b"".join(strings)


def content_of(attr: Attribute | None) -> bytes | None:
    """The bytes of a constant in a buffer, or `None` if only TensorFlow can decode `attr`."""
    if not isinstance(attr, DenseIntOrFPElementsAttr | TypedOpaqueAttr):
        return None
    shaped: Any = attr.type
    dtype, count = dtype_of(shaped.element_type), math.prod(shaped.get_shape())
    if isinstance(attr, DenseIntOrFPElementsAttr):
        content = attr.data.data
    elif attr.text.startswith("dense_resource<"):
        if not isinstance(attr, OpaqueElements) or attr.blob is None:
            raise ModelError(f"the text does not have the elements of '{attr.text}'")
        content = bytes.fromhex(attr.blob[10:])
    elif dtype == DType.STRING and attr.text.startswith("dense<"):
        return _strings_content(attr.text, count)
    elif attr.text.startswith("#tf_type<tensor_proto"):  # Which is how complex numbers print.
        found = _PROTO_CONTENT.search(quoted_bytes(attr.text))
        return codecs.escape_decode(found[1])[0] if found and dtype != DType.STRING else None
    else:
        return None
    bits = bits_of(dtype)
    if dtype == DType.BOOL:
        return (np.frombuffer(content, np.uint8) & 1).tobytes()
    if bits < 8 and len(content) == count:
        shifts = np.arange(0, 8, bits, dtype=np.uint8)
        spread = np.frombuffer(content + bytes(-count % len(shifts)), np.uint8) & (2**bits - 1)
        return bytes(np.bitwise_or.reduce(spread.reshape(-1, len(shifts)) << shifts, axis=1))
    return content


def quoted_bytes(text: str) -> bytes:
    """The bytes in an attribute such as `#tfl<const_bytes : "0x00FF">`, which need not be hex."""
    inside = text.partition('"')[2].rpartition('"')[0]
    is_hex = re.fullmatch(r"0x(?:[0-9a-fA-F]{2})*+", inside)
    return bytes.fromhex(inside[2:]) if is_hex else unescape(inside)
