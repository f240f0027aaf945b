"""Floating-point literals: their bits, and how MLIR spells them."""

import math
import re
import struct

from xdsl.dialects.builtin import AnyFloat, Float16Type, Float32Type, Float64Type

_PRECISION = {Float16Type: 5, Float32Type: 9, Float64Type: 17}
"""How many decimal digits MLIR prints for a number that six digits cannot give exactly."""

_SHORT_DECIMAL = re.compile(r"-?(?=[\d.]{1,7}(?![\d.]))\d+(?:\.\d*)?(?:[eE][-+]?\d{1,2})?")


def is_hex(literal: str) -> bool:
    return literal[1:2] == "x"


def literal_bytes(literal: str, float_type: AnyFloat) -> bytes:
    """The little-endian bits of a decimal or hexadecimal literal."""
    if is_hex(literal):
        return int(literal, 16).to_bytes(float_type.compile_time_size, "little")
    value = float(literal)
    try:
        return float_type.pack([value])
    except OverflowError:
        return float_type.pack([math.copysign(math.inf, value)])


def respell(literal: str, float_type: AnyFloat) -> str:
    """MLIR's spelling of a short literal such as `1.0`. Any other is kept, to stay exact."""
    if is_hex(literal):
        return literal
    if _SHORT_DECIMAL.fullmatch(literal):
        if float_type.__class__ in _PRECISION:
            return spell(literal_bytes(literal, float_type), float_type)
        padded = f"{float(literal):.6e}"
        if float(padded) == float(literal) and float_type.bitwidth <= 64:
            return padded
    return literal if "." in literal else f"{literal}.0"


def spell(bits: bytes, float_type: AnyFloat) -> str:
    """How MLIR prints these bits: six digits if they read back, else all that are needed."""
    value = float_type.unpack(bits, 1)[0]
    if math.isfinite(value):
        sign = "-" if math.copysign(1, value) < 0 else ""
        digits, exponent = _decimal(abs(value), 6)
        text = f"{sign}{digits[0]}.{digits[1:]:0<6}e{exponent + len(digits) - 1:+03}"
        if literal_bytes(text, float_type) == bits:
            return text
        text = sign + _positional(abs(value), _PRECISION.get(float_type.__class__, 9))
        if "." in text and literal_bytes(text, float_type) == bits:
            return text
    return f"0x{int.from_bytes(bits, 'little'):X}"


def _decimal(value: float, precision: int) -> tuple[str, int]:
    """Digits and a power of ten. Like LLVM, truncate to about `precision` digits, then round."""
    if value == 0:
        return "0", 0
    significand, denominator = value.as_integer_ratio()
    exponent = 1 - denominator.bit_length()
    significand *= 5**-exponent
    # 196 / 59 is LLVM's approximation of the number of bits in a decimal digit.
    spare = max(significand.bit_length() - (precision * 196 + 58) // 59, 0) * 59 // 196
    significand //= 10**spare
    excess = max(len(str(significand)) - precision, 0)
    text = str((significand + 10**excess // 2) // 10**excess)
    digits = text.rstrip("0")
    return digits, exponent + spare + excess + len(text) - len(digits)


def _positional(value: float, precision: int) -> str:
    """`value` with no exponent, unless that would need more than three zeros of padding."""
    digits, exponent = _decimal(value, precision)
    leading = exponent + len(digits) - 1
    if exponent > 3 or leading >= precision or leading < -3:
        return f"{digits[0]}.{digits[1:] or 0}E{leading:+}"
    if exponent >= 0:
        return digits + "0" * exponent
    if leading >= 0:
        return f"{digits[: leading + 1]}.{digits[leading + 1 :]}"
    return f"0.{'0' * (-leading - 1)}{digits}"


def literal_value(literal: str, float_type: AnyFloat) -> float:
    """The value of a literal. NaNs with different bits stay different."""
    bits = literal_bytes(literal, float_type)
    value = float_type.unpack(bits, 1)[0]
    if math.isnan(value) and float_type.bitwidth < 64:
        pattern = int.from_bytes(bits, "little")
        negative = pattern >> (float_type.bitwidth - 1)
        fraction = (pattern << 29) % (1 << 52) if float_type.bitwidth == 32 else (1 << 51) | pattern
        double = (negative << 63) | (0x7FF << 52) | fraction
        value = struct.unpack("<d", double.to_bytes(8, "little"))[0]
    return value
