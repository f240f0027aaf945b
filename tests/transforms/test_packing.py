"""The packer that gives each buffer its offset in an arena."""

import random
from itertools import combinations

import pytest

from xdsl_kernelgen.transforms.plan_memory import packing
from xdsl_kernelgen.transforms.plan_memory.packing import Span


def random_spans(seed, count, length):
    generator = random.Random(seed)
    for _ in range(count):
        start, size = generator.randrange(100), generator.choice([0, 1, 24, 64, 1000])
        yield Span(start, start + generator.randrange(length), size, generator.choice([1, 16, 64]))


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("pack", [packing.pack, packing._in_order_of_time])
def test_spans_that_meet_do_not_overlap(pack, seed):
    spans = [*random_spans(seed, 60, 30)]
    placed = [*zip(spans, pack(spans), strict=True)]
    assert all(offset % span.alignment == 0 for span, offset in placed)
    for (a, at), (b, bt) in combinations(placed, 2):
        if a.start <= b.end and b.start <= a.end and a.size and b.size:
            assert at + a.size <= bt or bt + b.size <= at


def test_the_best_order_is_kept():
    spans = [Span(0, 1, 16), Span(1, 3, 16), Span(2, 3, 32)]
    assert packing.height(spans, packing._in_order_of_time(spans)) == 64
    assert packing.height(spans, packing.pack(spans)) == packing.peak(spans) == 48


def test_too_many_pairs_are_not_listed():
    spans = [Span(n, 5000 - n, 16) for n in range(2000)]
    assert packing._neighbours(spans) is None
    assert packing.height(spans, packing.pack(spans)) == packing.peak(spans)
