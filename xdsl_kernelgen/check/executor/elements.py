"""How the elements of each MLIR type are computed with and stored, in NumPy."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeAlias

import numpy as np
from xdsl.dialects import builtin
from xdsl.ir import Attribute

from xdsl_kernelgen.check.executor.errors import Unsupported
from xdsl_kernelgen.check.executor.shapes import MEMREF_TYPES, scalar_type_of
from xdsl_kernelgen.ir.opaque import OpaqueType

Array: TypeAlias = Any
"""A NumPy array or scalar."""

Function: TypeAlias = Callable[..., Array]

Kind: TypeAlias = Literal["bool", "int", "float", "complex", "token", "buffer"]


@dataclass(frozen=True, eq=False)
class Element:
    """An element type. Kernels compute in `dtype`, and memory holds `storage`.

    A type that has no arithmetic here (a string, an 8-bit float, a resource) is of the kind
    `token`: 64 bits that identify the value. A memref inside a memref is of the kind `buffer`.
    """

    kind: Kind
    bits: int
    dtype: np.dtype[Any]
    storage: np.dtype[Any]

    @property
    def is_number(self) -> bool:
        return self.kind not in ("token", "buffer")

    def fit(self, data: Array) -> Array:
        """Wrap or round `data` to this type."""
        if self.kind == "bool":
            return data if data.dtype == self.dtype else (data.astype(np.uint8) & 1) != 0
        if data.dtype != self.dtype:
            data = data.astype(self.dtype)
        spare = 8 * self.dtype.itemsize - self.bits
        if not spare:
            return data
        if self.kind == "int":
            return (data << spare) >> spare
        bits = data.view(np.uint32)  # The type is bf16: round to the nearest, with ties to even.
        rounded = ((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16 << 16).view(np.float32)
        return np.where(np.isnan(data), np.float32("nan"), rounded)

    def pack(self, data: Array) -> Array:
        """`data` as it lies in memory."""
        return (data.view(np.uint32) >> 16).astype(np.uint16) if self is BF16 else data

    def unpack(self, stored: Array) -> Array:
        if self is BF16:
            return (stored.astype(np.uint32) << 16).view(np.float32)
        return self.fit(stored)

    def step(self, data: Array, by: Array) -> Array:
        """The values whose bits are those of `data` plus `by`: with 1 and -1, its neighbours."""
        bits = np.array(self.pack(data)).view(f"i{self.storage.itemsize}")
        return self.unpack(np.array(bits + by, bits.dtype).view(self.storage))

    def signed(self, data: Array) -> Array:
        return -data.astype(np.int8) if self.kind == "bool" else data

    def unsigned(self, data: Array) -> Array:
        return data.astype(f"u{self.dtype.itemsize}") & ((1 << self.bits) - 1)


@dataclass(frozen=True, eq=False)
class Quantized(Element):
    """A `!quant.uniform` type. It holds the real numbers that its integers stand for."""

    integers: Element
    low: int
    high: int
    axis: int | None
    scales: Array
    zero_points: Array

    def _along(self, data: Array) -> tuple[Array, Array]:
        """The scales and zero points, shaped to broadcast against `data`."""
        shape = () if self.axis is None else (-1,) + (1,) * (data.ndim - self.axis - 1)
        return self.scales.reshape(shape), self.zero_points.reshape(shape)

    def real(self, stored: Array) -> Array:
        scales, zero_points = self._along(stored)
        stored = np.clip(self.integers.fit(stored).astype(np.float64), self.low, self.high)
        return (stored - zero_points) * scales

    def stored(self, data: Array) -> Array:
        scales, zero_points = self._along(data)
        nearest = round_away(np.nan_to_num(data / scales)) + zero_points
        return np.clip(nearest, self.low, self.high).astype(self.integers.dtype)

    def fit(self, data: Array) -> Array:
        return self.real(self.stored(data))

    def unpack(self, stored: Array) -> Array:
        return stored


@dataclass(frozen=True, eq=False)
class Vector(Element):
    """The element of a memref of vectors. NumPy turns the shape of `storage` into a last axis."""

    lane: Element


@cache
def _vector(lane: Element, shape: tuple[int, ...]) -> Element:
    is_plain = lane.kind in ("int", "float") and lane.bits == 8 * lane.dtype.itemsize
    if not is_plain or len(shape) != 1 or shape[0].bit_count() != 1:
        raise Unsupported("vectors that are packed or padded in memory are not supported")
    return Vector(lane.kind, lane.bits, lane.dtype, np.dtype((lane.storage, shape)), lane)


def holds_vectors(type_: Attribute) -> bool:
    return isinstance(type_, MEMREF_TYPES) and isinstance(type_.element_type, builtin.VectorType)


def round_away(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


@cache
def _quantized(text: str) -> Element:
    pattern = r"!quant\.uniform<([iu])(\d+)(?:<(-?\d+):(-?\d+)>)?:\w+(?::(\d+))?,\{?([^{}]+)\}?>"
    if not (match := re.fullmatch(pattern, re.sub(r"\s", "", text))):
        return TOKEN
    sign, bits, low, high, axis, parameters = match.groups()
    count = 1 << int(bits)
    first = -count // 2 if sign == "i" else 0
    pairs = np.array([f"{each}:0".split(":")[:2] for each in parameters.split(",")], float)
    real, integers = np.dtype("f8"), _integer(sign, int(bits))
    limits = int(low or first), int(high or first + count - 1)
    along = int(axis) if axis else None
    return Quantized("float", 64, real, real, integers, *limits, along, *pairs.T)


@cache
def _integer(sign: str, bits: int) -> Element:
    size = next(size for size in (1, 2, 4, 8) if 8 * size >= bits)
    return _element("int", bits, f"{sign}{size}")


@cache
def _element(kind: Kind, bits: int, dtype: str, storage: str = "") -> Element:
    return Element(kind, bits, np.dtype(dtype), np.dtype(storage or dtype))


BOOL = _element("bool", 1, "?", "u1")
INDEX = Element("int", 64, np.dtype("i8"), np.dtype("i8"))
"""Distinct from the element of `i64`, so that trials can give indices other values."""
BF16 = _element("float", 16, "f4", "u2")
TOKEN = _element("token", 64, "i8")
HANDLE = _element("buffer", 64, "i8")

_FLOATS: dict[type[Attribute], Element] = {
    builtin.BFloat16Type: BF16,
    builtin.Float16Type: _element("float", 16, "f2"),
    builtin.Float32Type: _element("float", 32, "f4"),
    builtin.Float64Type: _element("float", 64, "f8"),
}


def element_of(type_: Attribute) -> Element:
    """The elements of a shaped type, or the one element of a scalar type."""
    scalar = scalar_type_of(type_)
    if isinstance(scalar, builtin.IndexType):
        return INDEX
    if isinstance(scalar, builtin.IntegerType) and 0 < (bits := scalar.width.data) <= 64:
        if bits == 1:
            return BOOL
        sign = "u" if scalar.signedness.data == builtin.Signedness.UNSIGNED else "i"
        return _integer(sign, bits)
    if scalar.name == "quant.uniform" or isinstance(scalar, OpaqueType):
        return _quantized(str(scalar))
    if isinstance(scalar, builtin.ComplexType):
        part = element_of(scalar.element_type)
        if part.kind == "float" and part.bits >= 32:
            return _element("complex", 2 * part.bits, f"c{part.bits // 4}")
    if isinstance(scalar, MEMREF_TYPES):
        return HANDLE
    if isinstance(scalar, builtin.VectorType):
        if not holds_vectors(type_):
            raise Unsupported("tensors of vectors are not supported")
        return _vector(element_of(scalar), scalar.get_shape())
    return _FLOATS.get(type(scalar), TOKEN)


def part_of(element: Element) -> Element:
    """The real part of a complex element."""
    return _element("float", element.bits // 2, f"f{element.bits // 16}")
