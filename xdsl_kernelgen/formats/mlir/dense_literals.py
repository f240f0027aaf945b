"""Checks the text inside `dense<...>` against its type, without decoding it."""

from __future__ import annotations

import math
import re
from binascii import Error as HexError
from binascii import a2b_hex
from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import AnyFloat, ComplexType, IndexType, IntegerType, Signedness
from xdsl.ir import Attribute

from xdsl_kernelgen.ir import elements, floats
from xdsl_kernelgen.ir.elements import NUMBER, LongText, OpaqueElements
from xdsl_kernelgen.ir.tokens import STRING

_STRING = re.compile(f"({STRING})")
_COMMENT = re.compile(r"//[^\n]*")
CHUNK = 1 << 16
"""Long text is handled in pieces of this size, which stay in the cache and the heap."""

_RESPELL_UP_TO = 100
"""MLIR prints longer lists in hex, so their spelling could not match its own anyway."""

_HAND_WRITTEN = re.compile(r"(?<![\w.+])(?<![eE]-)(?=[\d.]{1,7}(?![\d.x]))")


def dense_attribute(text: str | LongText, type: Any) -> Attribute:
    """The attribute `dense<text> : type`. Raises `ValueError` if the two disagree."""
    shape = static_shape(type)
    scalar = elements.scalar_type(type.element_type)
    numeric = isinstance(scalar, IntegerType | IndexType | AnyFloat)
    if not numeric:
        text = str(text)
        _check_structure(_STRING.split(text) if '"' in text else NUMBER.split(text), shape, "%s")
    elif text[:1] == '"':
        _check_hex(text, math.prod(shape), type.element_type)
    else:
        text = _checked_numbers(str(text), shape, type.element_type)
    if numeric and elements.is_decodable(type.element_type):
        return elements.dense_literal(text, type)
    return OpaqueElements((f"dense<{text}>", type))


def static_shape(type: Any) -> tuple[int, ...]:
    shape: tuple[int, ...] = type.get_shape() if hasattr(type, "get_shape") else (-1,)
    if any(size < 0 for size in shape):
        raise ValueError("a constant needs a tensor or vector type of static shape")
    return shape


def is_hex_string(text: str | LongText) -> bool:
    """Whether `text` is `"0x..."`, quotes included, with whole bytes."""
    if text[:3] != '"0x' or text[-1:] != '"':
        return False
    try:
        for start in range(3, len(text) - 1, CHUNK):
            a2b_hex(text[start : min(start + CHUNK, len(text) - 1)])
    except (HexError, ValueError):
        return False
    return True


def _check_hex(text: str | LongText, count: int, element_type: Any) -> None:
    if not is_hex_string(text):
        raise ValueError("expected a string of hex bytes that starts with 0x")
    scalar: Any = elements.scalar_type(element_type)
    bits = 64 if isinstance(scalar, IndexType) else scalar.bitwidth
    width = (bits + 7) // 8 * (1 if scalar is element_type else 2)
    allowed = {width, width * count}
    if bits == 1:  # Packed up to MLIR 22, and a byte each after it.
        allowed.add((count + 7) // 8)
    if scalar.name == "tf32":  # Stored in three bytes or four, depending on the version.
        allowed |= {4, 4 * count}
    if (size := (len(text) - 4) // 2) not in allowed:
        raise ValueError(f"the hex data has {size} bytes, but its type needs {width * count}")


def _check_structure(pieces: list[str], shape: Sequence[int], element: str) -> str:
    """Compare the brackets between the elements with `shape`; return them as a `%` template."""
    found = "%s".join(pieces[::2])
    found = "".join((_COMMENT.sub("", found) if "//" in found else found).split())
    count = math.prod(shape)
    if found == element or (not found and not count):
        return found
    if count * element.count("%") == len(pieces) // 2:
        expected = element
        for size in reversed(shape):
            if size * len(expected) > 2 * len(found):
                break
            expected = f"[{', '.join([expected] * size)}]"
        else:
            if found == expected.replace(" ", ""):
                return expected
    if re.search(r"[^][(),%s]", found):
        raise ValueError("expected numbers in nested brackets")
    raise ValueError(f"the elements do not have the shape {list(shape)} of their type")


def _checked_numbers(text: str, shape: Sequence[int], element_type: Attribute) -> str:
    if "//" in text:
        text = _COMMENT.sub("", text)
    pieces = NUMBER.split(text)
    element = "(%s,%s)" if isinstance(element_type, ComplexType) else "%s"
    template, words = _check_structure(pieces, shape, element), pieces[1::2]
    if not words:
        return ""
    scalar = elements.scalar_type(element_type)
    if isinstance(scalar, IntegerType | IndexType):
        words = _checked_integers(words, text, scalar)
    else:
        assert isinstance(scalar, AnyFloat)
        if "x" in text or "ue" in text or "se" in text:
            for word in words:
                check_float(word, scalar)
        if text.count(".") < len(words) or (
            len(words) <= _RESPELL_UP_TO and _HAND_WRITTEN.search(text)
        ):
            words = [_respelt(word, scalar) for word in words]
    if element == "%s" and words.count(words[0]) == len(words):
        return words[0]
    return template % tuple(words)


def _respelt(word: str, type: AnyFloat) -> str:
    """As MLIR spells it, unless that is in hex, which xDSL would take for an integer."""
    spelt = floats.respell(word, type)
    if not floats.is_hex(spelt) or floats.is_hex(word):
        return spelt
    return word if "." in word else f"{word}.0"


def check_float(word: str, type: AnyFloat) -> None:
    if word[0] in "tf" or word.startswith("-0x"):
        raise ValueError(f"'{word}' is not a floating-point literal")
    if floats.is_hex(word) and int(word, 16) >> type.bitwidth:
        raise ValueError(f"'{word}' has more bits than {type}")


def _checked_integers(words: list[str], text: str, type: IntegerType | IndexType) -> list[str]:
    if "." in text:
        raise ValueError(f"expected integers for elements of type {type}")
    width = 64 if isinstance(type, IndexType) else type.bitwidth
    if width != 1 and ("ue" in text or "se" in text):
        raise ValueError("'true' and 'false' need elements of type i1")
    values = [*map(elements.integer_value, set(words))]
    signedness = Signedness.SIGNED if isinstance(type, IndexType) else type.signedness.data
    low = 0 if signedness is Signedness.UNSIGNED else -(1 << width >> 1)
    high = 1 << width >> (signedness is Signedness.SIGNED)
    if min(values) < low or max(values) >= high:
        raise ValueError(f"an element is out of the range of {type}")
    if width == 1 and signedness is Signedness.SIGNLESS:
        return ["true" if elements.integer_value(word) else "false" for word in words]
    return words
