"""Gives offsets to blocks of bytes whose sizes may be known only at run time.

Sizes that are multiples of one product of symbols form a *layer*, which `packing` packs by their
coefficients. The layers are stacked, and each block then drops onto those that are live below it:

    offset
      ^          +-----+
      |          | 4*m |                The offset of `4*m` is `8*n`, and that of `6*m` is zero.
      |  +-------+-+---+ +-----+        The arena takes `max(8*n + 4*m, 6*m)`.
      |  |   8*n   |     | 6*m |
      +--+---------+-----+-----+--> program points

So no two blocks that are live at once overlap, whatever the symbols are and in whichever order the
blocks drop. A second order *mixes* the layers, as a packing at large sizes does. The better wins.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.analysis.sizes.polynomials import (
    Maximum,
    Number,
    from_terms,
    largest,
    terms_of,
    termwise,
)
from xdsl_kernelgen.analysis.sizes.symbols import evaluated
from xdsl_kernelgen.transforms.utils import packing
from xdsl_kernelgen.transforms.utils.packing import Span

_PAGE, _WIDE_ROW = 4096, 512
_SMALL, _LARGE = 32, 256
_SIZES = (4, _SMALL, _LARGE, 2048)
"""The values of the symbols at which two layouts are compared."""
_MAX_ALTERNATIVES = 4
"""An offset is the largest of at most this many sums."""


class Piece(NamedTuple):
    """Bytes that are taken from `start` to `end`, inclusive."""

    start: Point
    end: Point
    size: Maximum
    alignment: int


class Offsets(NamedTuple):
    """The offset of each piece, and the size of the arena."""

    offsets: list[Maximum]
    """One that is not a constant must still be rounded down to the alignment of the arena."""
    size: Maximum
    is_mixed: bool = False


def upper_bound(sizes: Iterable[Number]) -> Maximum:
    """The largest of `sizes`. Where that takes too many, the two closest give way to one bound."""
    kept: Maximum = (0,)
    for size in sizes:
        kept = largest((*kept, size), _MAX_ALTERNATIVES + 1, round_up=True)
        if len(kept) > _MAX_ALTERNATIVES:
            pair = min(combinations(kept, 2), key=partial(_loss, kept))
            kept = (*(each for each in kept if each not in pair), termwise(max, pair))
    return kept


def _loss(sizes: Maximum, pair: Maximum) -> float:
    """How much one bound for `pair` adds to it, as a share of all the `sizes`."""
    bound = (termwise(max, pair),)
    return sum((_at(n, bound) - _at(n, pair)) / max(_at(n, sizes), 1) for n in (_SMALL, _LARGE))


def constant_of(size: Maximum) -> int | None:
    return size[0] if len(size) == 1 and isinstance(size[0], int) else None


def is_aligned(size: Maximum, alignment: int) -> bool:
    return all(factor % alignment == 0 for each in size for factor in terms_of(each).values())


def lay_out(pieces: Sequence[Piece], alignment: int, *, may_mix: bool) -> Offsets:
    """`alignment` is that of the arena. With `may_mix`, the layers need not stay apart."""
    static: dict[int, Span] = {}
    layers: dict[Hashable, dict[int, Span]] = {}
    for number, (start, end, own, own_alignment) in enumerate(pieces):
        if (constant := constant_of(own)) is not None:
            static[number] = Span(start, end, constant, own_alignment)
        else:
            factor, unit = _factored(own)
            layers.setdefault(unit, {})[number] = Span(start, end, factor)
    if not layers:
        packed = packing.pack([_padded_for_the_cache(span) for span in static.values()])
        return Offsets([(at,) for at in packed], (packing.height([*static.values()], packed),))

    stacked = sorted(layers.values(), key=lambda each: _degree(pieces[min(each)].size))
    order = [number for layer in (static, *stacked) for number in _from_the_bottom(layer)]
    layered = _dropped(pieces, order, alignment)
    if not may_mix or len(layers) == 1:
        return layered
    spans = (Span(each.start, each.end, _at(_LARGE, each.size)) for each in pieces)
    mixed = _dropped(pieces, _from_the_bottom(dict(enumerate(spans))), alignment)
    candidates = layered, mixed._replace(is_mixed=True)
    return min(candidates, key=lambda each: math.prod(_at(size, each.size) for size in _SIZES))


def _at(typical: int, size: Maximum) -> int:
    return max(evaluated(each, lambda _: typical) for each in size)


def _from_the_bottom(spans: Mapping[int, Span]) -> list[int]:
    return [
        number for _, number in sorted(zip(packing.pack([*spans.values()]), spans, strict=True))
    ]


def _dropped(pieces: Sequence[Piece], order: Iterable[int], alignment: int) -> Offsets:
    """Each piece in turn comes to lie on those before it that are live at the same time."""
    skyline, offsets, size = _Skyline(), dict[int, Maximum](), upper_bound(())
    for number in order:
        piece = pieces[number]
        offsets[number] = skyline.under(piece)
        top = upper_bound(below + each for below in offsets[number] for each in piece.size)
        gap = _gap_above(piece.size, alignment)
        skyline.put(piece, tuple(each + gap for each in top))
        size = upper_bound((*size, *top))
    return Offsets([offsets[number] for number in range(len(pieces))], size)


def _factored(size: Maximum) -> tuple[int, Hashable]:
    """A coefficient, and the size that it multiplies."""
    terms = [terms_of(each) for each in size]
    factor = math.gcd(*(number for each in terms for number in each.values()))
    return factor, tuple(from_terms({key: n // factor for key, n in t.items()}) for t in terms)


def _degree(size: Maximum) -> int:
    return max(len(monomial) for each in size for monomial in terms_of(each))


def _padded_for_the_cache(span: Span) -> Span:
    """Buffers that lie whole pages apart get in each other's way in the processor's cache."""
    is_whole_pages = span.size > 0 and span.size % _PAGE == 0 and span.alignment < _PAGE
    return span._replace(size=span.size + span.alignment) if is_whole_pages else span


def _gap_above(size: Maximum, alignment: int) -> int:
    """Room to round the next offset down. Wide rows get it too, since they add up to pages."""
    if (constant := constant_of(size)) is not None:
        padded = _padded_for_the_cache(Span(0, 0, constant, alignment)).size
        return packing.aligned(padded, alignment) - constant
    return 0 if is_aligned(size, alignment) and not is_aligned(size, _WIDE_ROW) else alignment


class _Skyline:
    """The top of what has been placed, at each point."""

    def __init__(self) -> None:
        self._starts: list[Point] = [0]
        self._tops: list[Maximum] = [(0,)]

    def under(self, span: Piece) -> Maximum:
        first, end = (
            bisect_right(self._starts, span.start) - 1,
            bisect_right(self._starts, span.end),
        )
        return upper_bound(each for top in dict.fromkeys(self._tops[first:end]) for each in top)

    def put(self, span: Piece, top: Maximum) -> None:
        """`top` is no lower than what is under `span`."""
        after = span.end + 1
        first, end = bisect_left(self._starts, span.start), bisect_right(self._starts, after)
        self._tops[first:end] = [top, self._tops[end - 1]]
        self._starts[first:end] = [span.start, after]
