"""One way through both programs: what is assumed on it, and what BEFORE did there."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.check.executor.elements import Array
from xdsl_kernelgen.check.proof.terms import (
    POISON,
    Cells,
    Input,
    Symbolic,
    Terms,
    Value,
    has_poison,
    key_of,
    terms_of,
)


class Effect(NamedTuple):
    """A visible effect. Its term depends on its operands and on all the effects before it."""

    term: int
    op: Operation


_Masks: TypeAlias = dict[int, Array]
"""Where the inputs of a step had poison, by the position of each input that had some."""


class Path:
    """BEFORE runs first, and notes its steps here. AFTER then looks its own up.

    A term of AFTER means "BEFORE's value of that term, or anything if that is poison". So where a
    step of BEFORE read poison, the same step of AFTER may read anything, and gets the same terms.
    That is what lets AFTER reuse memory in which an earlier buffer has left its contents.
    """

    def __init__(self, terms: Terms, assumed: Mapping[int, int]) -> None:
        self.terms = terms
        self.assumed = assumed
        """For each condition or size that has been decided, the term of its value."""
        self.done: dict[int, int] = {}
        """The terms of BEFORE's steps, each with the number of effects that came before it."""
        self.effects: list[Effect] = []
        self.lanes: dict[int, Array] = {}
        """For the term of a vector that was read from memory, the terms of its lanes."""
        self._masks: dict[Hashable, dict[Hashable, _Masks]] = defaultdict(dict)
        """For each kind of step, the places at which BEFORE has read poison, each once."""

    def value(self, term: int, type_: Attribute, source: Symbolic | None = None) -> Value:
        """The SSA value that holds `term`. It is a number if that is known on this path."""
        term = self.assumed.get(term, term)
        constant = self.terms.constants.get(term)
        return Symbolic(term, type_, source) if constant is None else constant

    def record(self, kind: Hashable, inputs: Sequence[Input], count: int) -> int:
        """Note a step of BEFORE that has `count` outputs, and return the first of their terms."""
        term = self.terms.named((kind, *map(key_of, inputs)), count)
        if term not in self.done:
            self.done[term] = len(self.effects)
            masks = {i: terms_of(v) == POISON for i, v in enumerate(inputs) if has_poison(v)}
            if masks:
                key = tuple((i, mask.shape, mask.tobytes()) for i, mask in masks.items())
                self._masks[kind][key] = masks
        return term

    def match(self, kind: Hashable, inputs: Sequence[Input], count: int) -> int:
        """The first term of a step of AFTER. It is in `done` if BEFORE has such a step."""
        term = self.terms.named((kind, *map(key_of, inputs)), count)
        if term in self.done:
            return term
        # The step that read the least poison is the likeliest to be this one.
        for masks in sorted(self._masks[kind].values(), key=_amount):
            keys = (_masked_key(each, masks.get(i)) for i, each in enumerate(inputs))
            found = self.terms.find((kind, *keys))
            if found in self.done:
                return found
        return term


def _amount(masks: _Masks) -> int:
    return sum(int(mask.sum()) for mask in masks.values())


def _masked_key(value: Input, mask: Array | None) -> Hashable:
    """The key of `value` with poison where `mask` is set."""
    if mask is None or mask.shape != terms_of(value).shape:
        return key_of(value)
    return Cells(np.where(mask, POISON, value.terms)).key if isinstance(value, Cells) else POISON
