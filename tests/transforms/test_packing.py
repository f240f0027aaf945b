"""The packer that gives each buffer its offset in an arena."""

import random
from fractions import Fraction
from itertools import accumulate, combinations
from statistics import median

import pytest

from benchmarks.packing import OPTIMUM, read_spans
from tests.support import shared
from xdsl_kernelgen.transforms.utils import packing, skyline
from xdsl_kernelgen.transforms.utils.packing import Span, height, pack, peak


def random_spans(seed, count=60, sizes=(0, 1, 24, 64, 1000), alignments=(1, 16, 64)):
    generator, spans = random.Random(seed), []
    for _ in range(count):
        start = generator.randrange(100)
        end = start + generator.randrange(30)
        spans.append(Span(start, end, generator.choice(sizes), generator.choice(alignments)))
    return spans


def brick_wall(seed, tallest):
    """Spans that fill a rectangle of 1024 bytes by 40 points, and so fit it without a gap.

    Their sizes are up to `tallest` times 16 bytes.
    """
    generator, spans, tops = random.Random(seed), [], [0] * 40
    while (level := min(tops)) < 1024:
        start = end = tops.index(level)
        while end < 39 and tops[end + 1] == level and generator.random() < 0.9:
            end += 1
        size = min(16 * generator.randint(1, tallest), 1024 - level)
        tops[start : end + 1] = [level + size] * (end + 1 - start)
        spans.append(Span(start, end, size))
    generator.shuffle(spans)
    return spans


def largest_first(spans):
    return packing.largest_first(spans)


def meet(a, b):
    return a.start <= b.end and b.start <= a.end and a.size > 0 and b.size > 0


def checked_height(spans, offsets):
    placed = [*zip(spans, offsets, strict=True)]
    assert all(offset >= 0 and offset % span.alignment == 0 for span, offset in placed)
    for (a, at), (b, bt) in combinations(placed, 2):
        if meet(a, b):
            assert at + a.size <= bt or bt + b.size <= at
    return height(spans, offsets)


@pytest.fixture
def searches(monkeypatch):
    """Each search that the packer starts."""
    started = []

    def recorded(*arguments):
        started.append(skyline.Search(*arguments))
        return started[-1]

    monkeypatch.setattr(packing, "Search", recorded)
    return started


def searched(spans):
    """What the search finds on its own, when all it has to beat is one stack of all the spans."""
    stacked = accumulate((packing.aligned(span.size, 64) for span in spans[:-1]), initial=0)
    return packing.improved(spans, [*stacked])


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("method", [pack, packing._in_order_of_time, largest_first, searched])
def test_spans_that_meet_do_not_overlap(method, seed):
    spans = random_spans(seed)
    checked_height(spans, method(spans))


@pytest.mark.parametrize("seed", range(5))
def test_huge_sizes_odd_alignments_and_fractional_points(seed):
    spans = random_spans(seed, 30, sizes=(0, 7, 2**47 + 1, 2**48), alignments=(6, 9, 4096))
    spans = [s._replace(start=Fraction(s.start, 3), end=Fraction(s.end, 3)) for s in spans]
    assert checked_height(spans, pack(spans)) < 1.1 * peak(spans)


def test_nothing_to_pack():
    assert pack([]) == []
    assert pack([Span(0, 1, 0), Span(1, 1, 0, 64)]) == [0, 0]


def test_no_search_is_needed_if_a_greedy_method_reaches_the_lower_bound(searches):
    spans = [Span(0, 1, 16), Span(1, 3, 16), Span(2, 3, 32)]
    assert height(spans, packing._in_order_of_time(spans)) == 64
    assert checked_height(spans, pack(spans)) == peak(spans) == 48
    assert not searches


def test_padding_that_cannot_be_saved_starts_no_search(searches):
    spans = [Span(0, 1, 4, 64)] * 3
    assert checked_height(spans, pack(spans)) == 64 + 64 + 4
    assert not searches


@pytest.mark.parametrize("seed", range(3))
def test_a_problem_that_is_too_hard_for_the_greedy_method(seed):
    spans = brick_wall(seed, 16)
    assert checked_height(spans, largest_first(spans)) > 1.1 * 1024
    assert checked_height(spans, pack(spans)) == peak(spans) == 1024


def test_the_result_is_the_same_on_every_run(searches):
    spans = brick_wall(0, 8)
    first = pack(spans)
    assert len(searches) > 1
    assert pack(spans) == first


def test_a_long_chain_of_sizes_that_rise_and_fall():
    """As in a forward and a backward pass. The search alone does badly on this."""
    spans = [Span(n, n + 2, 64 * (1 + min(n, 1000 - n))) for n in range(1000)]
    assert height(spans, pack(spans)) <= 1.01 * peak(spans)


def test_the_work_of_one_search_is_near_linear():
    def work(count):
        problem = skyline.Problem(packing._boxes([Span(n, n + 2, n + 1) for n in range(count)]))
        search = skyline.Search(problem, 100 * count, dict.fromkeys(range(count), 1.0))
        assert search.run(max_work=10**9) is not None
        return search.work

    assert work(5000) < 15 * work(500)


def test_too_many_pairs_are_not_listed():
    spans = [Span(n, 5000 - n, 16) for n in range(2000)]
    assert packing._neighbours(spans) is None
    assert height(spans, pack(spans)) == peak(spans)


@pytest.mark.slow
def test_the_budget_holds_when_all_spans_are_live_at_once(searches):
    spans = [Span(n % 3, 5 + n % 7, 1 + n % 100, (16, 64)[n % 2]) for n in range(2000)]
    pack(spans)
    assert 0 < sum(search.work for search in searches) < 1.01 * packing._budget(2000, False)


@pytest.mark.slow
def test_the_hard_problems_of_minimalloc():
    problems = map(read_spans, sorted(shared("packing").glob("*.csv")))
    ratios = [checked_height(spans, pack(spans)) / OPTIMUM for spans in problems]
    assert median(ratios) < 1.05
    assert max(ratios) < 1.1


@pytest.mark.parametrize("seed", range(10))
def test_a_span_that_must_lie_at_zero_stays_there(seed):
    rng = random.Random(seed)
    starts = [rng.randrange(20) for _ in range(30)]
    spans = [Span(at, at + rng.randrange(4), rng.randrange(1, 50)) for at in starts]
    stacked = [*accumulate((span.size for span in spans[:-1]), initial=0)]
    offsets = packing.improved(spans, stacked, at_zero=[0])
    assert offsets[0] == 0
    assert checked_height(spans, offsets) < 1.2 * peak(spans)
