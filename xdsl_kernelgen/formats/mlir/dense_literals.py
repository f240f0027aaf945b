"""Checks the text inside `dense<...>` against its type, without decoding it."""

import math
import re
from binascii import a2b_hex
from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import (
    AnyFloat,
    ComplexType,
    IndexType,
    IntegerType,
    ShapedType,
    Signedness,
)
from xdsl.ir import Attribute

from xdsl_kernelgen.ir import elements, floats
from xdsl_kernelgen.ir.elements import NUMBER, LongText, OpaqueElements
from xdsl_kernelgen.ir.tokens import STRING

_STRING = re.compile(f"({STRING})")
_COMMENT = re.compile(r"//[^\n]*")
_INTEGERS = IntegerType | IndexType
_NUMERIC = _INTEGERS | AnyFloat
CHUNK = 1 << 16
"""Long text is handled in pieces of this size, which stay in the cache and the heap."""

_RESPELL_UP_TO = 100
"""Longer lists keep their spelling. MLIR prints them in hex, so ours could not match anyway."""

_HAND_WRITTEN = re.compile(r"(?<![\w.+])(?<![eE]-)(?=[\d.]{1,7}(?![\d.x]))")
"""Finds a number with fewer digits than MLIR prints, such as `1.0`."""


def dense_attribute(text: str | LongText, shaped: Any) -> Attribute:
    """The attribute `dense<text> : shaped`. Raises `ValueError` if the two disagree."""
    shape = static_shape(shaped)
    is_decodable = elements.is_decodable(shaped.element_type)
    if not is_decodable and not isinstance(elements.scalar_type(shaped.element_type), _NUMERIC):
        text = str(text)
        _check_structure(_STRING.split(text) if '"' in text else NUMBER.split(text), shape, "%s")
    elif text[:1] == '"':
        _check_hex(text, math.prod(shape), shaped.element_type)
    else:
        text = _checked_numbers(str(text), shape, shaped.element_type)
    if is_decodable:
        return elements.dense_literal(text, shaped)
    return OpaqueElements((f"dense<{text}>", shaped))


def static_shape(shaped: Attribute) -> tuple[int, ...]:
    shape = shaped.get_shape() if isinstance(shaped, ShapedType) else None
    if shape is None or min(shape, default=0) < 0:
        raise ValueError("a constant needs a tensor or vector type of static shape")
    return shape


def is_hex_string(text: str | LongText) -> bool:
    """Whether `text` is `"0x..."`, quotes included, with whole bytes."""
    if text[:3] != '"0x' or text[-1:] != '"':
        return False
    try:
        for start in range(3, len(text) - 1, CHUNK):
            a2b_hex(text[start : min(start + CHUNK, len(text) - 1)])
    except ValueError:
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
    """Check the brackets between the elements against `shape`, and return them with `%s` holes.

    `pieces` alternates between the text around the elements and the elements themselves.
    """
    if "%" in _COMMENT.sub("", "".join(pieces[::2])):
        raise ValueError("expected numbers in nested brackets")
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
    """`text` in MLIR's spelling, after checking its shape and each of its numbers."""
    if "//" in text:
        text = _COMMENT.sub("", text)
    pieces = NUMBER.split(text)
    element = "(%s,%s)" if type(element_type) is ComplexType else "%s"
    template, words = _check_structure(pieces, shape, element), pieces[1::2]
    if not words:
        return ""
    scalar = elements.scalar_type(element_type)
    if isinstance(scalar, _INTEGERS):
        words = _checked_integers(words, text, scalar)
    else:
        assert isinstance(scalar, AnyFloat)
        if "x" in text or "true" in text or "false" in text:
            for word in words:
                check_float(word, scalar)
        has_integers = text.count(".") < len(words)
        if has_integers or (len(words) <= _RESPELL_UP_TO and _HAND_WRITTEN.search(text)):
            words = [_respelt(word, scalar) for word in words]
    if element == "%s" and words.count(words[0]) == len(words):
        return words[0]
    return template % tuple(words)


def _respelt(word: str, scalar: AnyFloat) -> str:
    """`word` as MLIR spells it, unless that is in hex, which xDSL would take for an integer."""
    spelt = floats.respell(word, scalar)
    if not floats.is_hex(spelt) or floats.is_hex(word):
        return spelt
    return word if "." in word else f"{word}.0"


def check_float(word: str, scalar: AnyFloat) -> None:
    if word[0] in "tf" or word.startswith("-0x"):
        raise ValueError(f"'{word}' is not a floating-point literal")
    if floats.is_hex(word) and int(word, 16) >> scalar.bitwidth:
        raise ValueError(f"'{word}' has more bits than {scalar}")


def _checked_integers(words: list[str], text: str, scalar: IntegerType | IndexType) -> list[str]:
    if "." in text:
        raise ValueError(f"expected integers for elements of type {scalar}")
    width = 64 if isinstance(scalar, IndexType) else scalar.bitwidth
    if width != 1 and ("true" in text or "false" in text):
        raise ValueError("'true' and 'false' need elements of type i1")
    values = [*map(elements.integer_value, set(words))]
    signedness = Signedness.SIGNED if isinstance(scalar, IndexType) else scalar.signedness.data
    low = 0 if signedness is Signedness.UNSIGNED else -(2**width // 2)
    high = 2**width // 2 if signedness is Signedness.SIGNED else 2**width
    if min(values) < low or max(values) >= high:
        raise ValueError(f"an element is out of the range of {scalar}")
    if width == 1 and signedness is Signedness.SIGNLESS:
        return ["true" if elements.integer_value(word) else "false" for word in words]
    return words
