"""Polynomials with integer coefficients. One without a symbol is a plain `int`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TypeAlias

from xdsl.ir import SSAValue


@dataclass(frozen=True)
class Symbol:
    """An integer that is known only at run time. The functions in `symbols` make them."""

    text: str
    inputs: frozenset[SSAValue]
    """The buffers and integers from which it is computed."""
    kind: str = field(compare=False)
    operands: tuple[Number, ...] = field(compare=False)
    is_natural: bool = field(compare=False)
    """Whether it is never negative."""


Monomial: TypeAlias = tuple[Symbol, ...]
"""A product of symbols, sorted by their text."""


@dataclass(frozen=True)
class Polynomial:
    """A sum of products of symbols. It has at least one symbol."""

    terms: Mapping[Monomial, int]
    """The coefficients. None is zero."""

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: Number) -> Number:
        terms = dict(self.terms)
        for monomial, factor in terms_of(other).items():
            terms[monomial] = terms.get(monomial, 0) + factor
        return from_terms(terms)

    def __mul__(self, other: Number) -> Number:
        terms: dict[Monomial, int] = {}
        for left, a in self.terms.items():
            for right, b in terms_of(other).items():
                monomial = tuple(sorted(left + right, key=attrgetter("text")))
                terms[monomial] = terms.get(monomial, 0) + a * b
        return from_terms(terms)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Number:
        return self * -1

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __str__(self) -> str:
        products = []
        for monomial, factor in sorted_terms(self):
            coefficient = [] if factor == 1 and monomial else [str(factor)]
            products.append("*".join([*coefficient, *(each.text for each in monomial)]))
        return " + ".join(products).replace("+ -", "- ")


Number: TypeAlias = int | Polynomial
Maximum: TypeAlias = tuple[Number, ...]
"""The largest of these numbers. Which one that is depends on the symbols."""


def terms_of(number: Number) -> Mapping[Monomial, int]:
    if isinstance(number, Polynomial):
        return number.terms
    return {(): number} if number else {}


def from_terms(terms: Mapping[Monomial, int]) -> Number:
    terms = {monomial: factor for monomial, factor in terms.items() if factor}
    return Polynomial(terms) if any(terms) else terms.get((), 0)


def sorted_terms(number: Number) -> list[tuple[Monomial, int]]:
    """Those of the highest degree come first."""
    terms = terms_of(number).items()
    return sorted(terms, key=lambda term: (-len(term[0]), [each.text for each in term[0]]))


def symbols_of(number: Number) -> list[Symbol]:
    return [symbol for monomial in terms_of(number) for symbol in monomial]


def inputs_of(*numbers: Number) -> frozenset[SSAValue]:
    symbols = (symbol for number in numbers for symbol in symbols_of(number))
    return frozenset(value for symbol in symbols for value in symbol.inputs)


# The functions below compare sizes, so they take every symbol to be natural.


def at_most(a: Number, b: Number) -> bool:
    """Whether `a <= b` for all values of the symbols, as far as the coefficients show."""
    difference = b - a
    return min(terms_of(difference).values(), default=0) >= 0


def termwise(choose: Callable[[Iterable[int]], int], numbers: Iterable[Number]) -> Number:
    """With `max`, an upper bound of all the numbers. With `min`, a lower bound."""
    terms = [terms_of(number) for number in numbers]
    monomials = dict.fromkeys(monomial for each in terms for monomial in each)
    return from_terms({key: choose(each.get(key, 0) for each in terms) for key in monomials})


def largest(numbers: Iterable[Number], limit: int, *, round_up: bool) -> Maximum:
    """Those that are not always below another, and at least one.

    If there are more than `limit`, the result is an upper bound, or else a lower one.
    """
    kept: list[Number] = [0]
    for number in numbers:
        if not any(at_most(number, other) for other in kept):
            kept = [other for other in kept if not at_most(other, number)] + [number]
        if len(kept) > limit:
            kept = [termwise(max, kept)] if round_up else kept[:limit]
    return tuple(kept)
