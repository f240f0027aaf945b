"""Runs of consecutive indices, and what they add up to over the iterations of a loop.

    scf.for %i = 0 to %n step 16            0       16      32   n
      [%i, %i + min(16, %n - %i))           [-------)-------)----)

Together these are the one interval `[0, %n)`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from xdsl.ir import SSAValue

from xdsl_kernelgen.analysis.sizes import symbols
from xdsl_kernelgen.analysis.sizes.polynomials import (
    Number,
    Symbol,
    inputs_of,
    symbols_of,
    terms_of,
)

Length: TypeAlias = frozenset[Number]
"""The least of these numbers, or zero if that is negative."""

_MAX_NUMBERS = 8


class Counter(NamedTuple):
    """The counter of a loop. It starts at `first`, and stays less than `span` above that."""

    value: SSAValue
    first: Number
    span: Length
    step: Number

    @property
    def has_one_value(self) -> bool:
        (span, *others), step = self.span, self.step
        return not others and isinstance(span, int) and isinstance(step, int) and 0 < span <= step


class Interval(NamedTuple):
    """The `length` indices from `first` on."""

    first: Number
    length: Length

    @property
    def inputs(self) -> frozenset[SSAValue]:
        return inputs_of(self.first, *self.length)

    def cut_to(self, length: Number) -> Interval:
        return Interval(self.first, length_of(length, *self.length))

    def covers(self, size: Number) -> bool:
        """Whether it has all the indices of a dimension of this size."""
        return self.contains(Interval(0, length_of(size)))

    def contains(self, other: Interval) -> bool:
        gap = other.first - self.first
        if not isinstance(gap, int) or gap < 0:
            return False
        return all(any(_is_at_least(a, b + gap) for b in other.length) for a in self.length)

    def over(self, counter: Counter) -> Interval | None:
        """The indices of all iterations together. `None` unless each starts where the last ends.

        Only the last ones may be shorter, because they reach an end that is the same for all.
        """
        own = [each for each in symbols_of(self.first) if each.inputs == {counter.value}]
        if not own or own[0].kind != "value":
            return None
        factor = terms_of(self.first).get((own[0],), 0)
        moved = factor * (symbols.as_number(own[0]) - counter.first)
        first, distance = self.first - moved, factor * counter.step
        if factor <= 0 or distance not in self.length:
            return None
        ends = [each + moved for each in self.length - {distance}]
        reached = [_rounded_up(each, counter.step) for each in counter.span]
        if None in reached or counter.value in inputs_of(first, *ends):
            return None
        return Interval(first, length_of(*ends, *(factor * n for n in reached if n is not None)))


def length_of(*numbers: Number) -> Length:
    """The least of `numbers`, with each `min` taken apart so that two spellings compare equal."""
    pending, found = [_unclamped(each) for each in numbers], set[Number]()
    for number in pending:
        least = _added_minimum(number)
        if least is None or len(pending) > _MAX_NUMBERS:
            found.add(number)
        else:
            rest = number - symbols.as_number(least)
            pending += (_unclamped(each + rest) for each in least.operands)
    return frozenset(each for each in found if not _is_needless(each, found))


def _is_needless(number: Number, others: Iterable[Number]) -> bool:
    return any(other != number and _is_at_least(number, other) for other in others)


def _unclamped(number: Number) -> Number:
    """As a length, `max(n, 0)` is `n`."""
    symbol = symbols.as_symbol(number)
    is_clamped = symbol is not None and symbol.kind == "max" and symbol.operands[1] == 0
    return symbol.operands[0] if symbol and is_clamped else number


def _added_minimum(number: Number) -> Symbol | None:
    added = (term[0] for term, factor in terms_of(number).items() if len(term) == factor == 1)
    return next((each for each in added if each.kind == "min"), None)


def _rounded_up(number: Number, step: Number) -> Number | None:
    if step == 1:
        return number
    steps = symbols.divided("ceildiv", number, step) if isinstance(step, int) else None
    return None if steps is None else steps * step


def _is_at_least(a: Number, b: Number) -> bool:
    """Whether `a` is `b` plus a constant, or `b` rounded up to a multiple."""
    difference = a - b
    if isinstance(difference, int):
        return difference >= 0
    factor, *others = terms_of(a).values() or [0]
    return not others and factor > 1 and a == _rounded_up(b, factor)
