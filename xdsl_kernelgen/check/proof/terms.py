"""Terms, and the values that hold them. A term is an integer, and equal terms are equal values."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn, TypeAlias

import numpy as np
from xdsl.ir import Attribute

from xdsl_kernelgen.check.executor.elements import Array
from xdsl_kernelgen.check.executor.errors import ExecutionError, RuntimeFault
from xdsl_kernelgen.check.executor.values import Tensor

POISON = 0
"""The term of uninitialised memory. All other terms are positive."""


class NotProved(ExecutionError):
    """The proof cannot go on. That does not show that the programs differ."""


class Undecided(ExecutionError):
    """An op needs a number, such as a condition or a size, and has only a term."""

    def __init__(self, value: Symbolic) -> None:
        super().__init__("a bound, size or condition depends on data")
        self.value = value


@dataclass(eq=False, slots=True)
class Symbolic:
    """A scalar, vector or tensor whose numbers are not known. One term stands for all of it."""

    term: int
    type: Attribute
    source: Symbolic | None = None
    """For integer arithmetic, an operand that is not known either."""

    def defined(self) -> NoReturn:
        if self.term == POISON:
            raise RuntimeFault("a branch, size or index depends on an uninitialised value")
        raise Undecided(self)

    def __int__(self) -> int:
        self.defined()

    def __bool__(self) -> bool:
        self.defined()


Value: TypeAlias = Symbolic | Tensor


class Cells:
    """The terms of a buffer's elements. It is a view, so it lasts only until the next write."""

    def __init__(self, terms: Array) -> None:
        self.terms = terms

    @cached_property
    def key(self) -> Hashable:
        return self.terms.shape, hashlib.sha256(np.ascontiguousarray(self.terms).data).digest()

    @cached_property
    def lowest(self) -> int:
        return int(self.terms.min(initial=1))


Input: TypeAlias = Cells | int


def key_of(value: Input) -> Hashable:
    return value.key if isinstance(value, Cells) else value


def terms_of(value: Input) -> Array:
    return value.terms if isinstance(value, Cells) else np.int64(value)


def has_poison(value: Input) -> bool:
    return (value.lowest if isinstance(value, Cells) else value) == POISON


def refines(new: Array, old: Array) -> bool:
    """Whether `new` has the terms of `old`, except where that has poison."""
    return new.shape == old.shape and bool(((new == old) | (old == POISON)).all())


def consecutive(first: int, shape: tuple[int, ...]) -> Array:
    return np.arange(first, first + math.prod(shape)).reshape(shape)


class Terms:
    """Gives out terms, the same ones for the same description."""

    def __init__(self) -> None:
        self._first: dict[Hashable, int] = {}
        self._next = POISON + 1
        self.constants: dict[int, Tensor] = {}
        """The value of each term that is a known constant."""
        self.never_poison: set[int] = set()

    def named(self, description: Hashable, count: int = 1) -> int:
        """The first of `count` consecutive terms. The description must imply the count."""
        first = self._first.setdefault(description, self._next)
        if first == self._next:
            self._next += max(count, 1)
        return first

    def find(self, description: Hashable) -> int | None:
        return self._first.get(description)

    def of(self, value: Value) -> int:
        if isinstance(value, Symbolic):
            return value.term
        if value.poison is not None and value.poison.all():
            return POISON
        poison = None if value.poison is None else value.poison.tobytes()
        term = self.named((value.data.dtype.str, value.shape, value.data.tobytes(), poison))
        self.constants[term] = value
        return term
