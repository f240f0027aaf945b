"""Scalars, vectors and tensors as NumPy arrays that know which of their elements are poison."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence

import numpy as np

from xdsl_kernelgen.check.executor.elements import Array, Element
from xdsl_kernelgen.check.executor.errors import RuntimeFault
from xdsl_kernelgen.check.executor.shapes import check_indices, check_size


class Tensor:
    """An immutable scalar, vector or tensor.

    As in LLVM, *poison* is a value that is not defined, such as that of uninitialised memory.
    `poison` marks such elements in an array of the shape of `data`, or is None if there are none.
    """

    __slots__ = ("data", "poison")

    def __init__(self, data: Array, poison: Array | None = None) -> None:
        self.data = data
        self.poison = None
        if poison is not None and np.count_nonzero(poison):
            same = poison.shape == data.shape
            self.poison = poison if same else np.broadcast_to(poison, data.shape)

    @staticmethod
    def undefined(element: Element, shape: Sequence[int]) -> Tensor:
        return Tensor(np.zeros(check_size(shape), element.dtype), np.True_)

    @property
    def shape(self) -> tuple[int, ...]:
        shape: tuple[int, ...] = self.data.shape
        return shape

    @property
    def mask(self) -> Array:
        """`poison`, as an array even when there is none."""
        return np.zeros(self.shape, bool) if self.poison is None else self.poison

    def rearranged(self, move: Callable[[Array], Array]) -> Tensor:
        """Apply a function that only moves elements about."""
        return Tensor(move(self.data), None if self.poison is None else move(self.poison))

    def defined(self) -> Array:
        """The data, for a use that poison makes undefined."""
        if self.poison is not None:
            raise RuntimeFault("a branch, size, index or divisor depends on an uninitialised value")
        return self.data

    def __int__(self) -> int:
        return int(self.defined().item())

    def __bool__(self) -> bool:
        data = self.defined()
        if data.size != 1:
            raise RuntimeFault(f"a condition has {data.size} elements")
        return bool(data.item())


def index(value: int) -> Tensor:
    """A value of type `index`, wrapped to 64 bits."""
    return Tensor(np.int64((value + (1 << 63)) % (1 << 64) - (1 << 63)))


def token(*parts: str | bytes | int) -> Tensor:
    """A scalar that identifies `parts`, for a value such as a handle that is not a number."""
    return Tensor(np.int64(digest(*parts)))


def ints(values: Sequence[Tensor]) -> list[int]:
    return [int(value) for value in values]


def any_poison(values: Sequence[Tensor]) -> Array | None:
    """Where any of the broadcast `values` is poison, or None if none has poison."""
    found = None
    for value in values:
        if value.poison is not None:
            found = value.poison if found is None else found | value.poison
    return found


def unequal(a: Array, b: Array) -> Array:
    """Where `a` and `b` differ bit for bit. All NaNs count as equal."""
    if a.dtype.kind == "c":
        return unequal(a.real, b.real) | unequal(a.imag, b.imag)
    if a.dtype.kind == "f":
        return ((a != b) | (np.signbit(a) != np.signbit(b))) & ~(np.isnan(a) & np.isnan(b))
    return a != b


def checked_indices(indices: Sequence[Tensor], shape: Sequence[int]) -> tuple[Array, ...]:
    """Indices that are in bounds. In the body of a structured op, they may be whole arrays."""
    if not any(each.shape for each in indices):
        return check_indices(ints(indices), shape)
    where = tuple(each.defined() for each in indices)
    for extreme in (np.min, np.max):
        check_indices([extreme(at) for at in where], shape)
    return where


def digest(*parts: str | bytes | int | Tensor) -> int:
    """A 63-bit hash of `parts` that is the same in every process."""
    state = hashlib.blake2b(digest_size=8)
    for part in parts:
        if isinstance(part, Tensor):
            data = part.data
            if part.poison is not None:
                data = np.where(part.poison, np.zeros((), data.dtype), data)
                state.update(part.poison.tobytes())
            if data.dtype.kind == "f":
                data = np.where(np.isnan(data), data.dtype.type("nan"), data)
            state.update(str(data.shape).encode())
            part = data.tobytes()
        state.update(part if isinstance(part, bytes) else ascii(part).encode())
        state.update(b"|")
    return int.from_bytes(state.digest(), "little") >> 1
