"""A short, seeded run of `python -m scripts.soundness faults`."""

import pytest

from tests.soundness import try_planted_faults


@pytest.mark.slow
def test_the_sampler_agrees_with_each_proof():
    counts = try_planted_faults(range(60), natively=False)
    assert 10 < counts["proved"] < counts["programs"] - 10


@pytest.mark.native
def test_native_runs_agree_with_each_proof():
    assert try_planted_faults(range(60, 100), natively=True)["run natively"] > 5
