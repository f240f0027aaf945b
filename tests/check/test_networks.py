"""Whole networks get a verdict, and the time budget bounds the wait for it."""

import re

import pytest

from tests.check.running import changed, check, module
from tests.support import data_files
from xdsl_kernelgen import to_text
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass


@pytest.mark.slow
@pytest.mark.parametrize("path", data_files("networks/*.mlir", exclude=[".plain"]))
def test_a_network_is_the_same_when_cleaned_and_different_with_a_fault(path):
    before = path.read_text()
    cleaned = module(before)
    CopyCleanupPass().run(cleaned)
    after = to_text(cleaned)
    verdict = check(before, after, trials=1)
    assert verdict.status == "same", str(verdict)
    assert check(before, changed(after, "arith.addf", "arith.subf")).status == "different"


def counting_to(limit):
    return f"""func.func @f(%x: f32) -> f32 {{
      %r = affine.for %i = 0 to {limit} iter_args(%sum = %x) -> f32 {{
        %next = arith.addf %sum, %x : f32
        affine.yield %next : f32
      }}
      return %r : f32
    }}"""


def test_a_run_that_outlasts_the_budget_names_the_flag():
    verdict = check(*[counting_to(10**12)] * 2, time_budget=0.3)
    assert verdict.status == "inconclusive"
    assert verdict.summary == "@f: no trial fitted the time budget of 0.3 s (--time-budget)"


def test_the_report_says_how_many_trials_fitted():
    verdict = check(*[counting_to(10)] * 2, trials=10**9, time_budget=0.5)
    assert verdict.status == "same"
    assert re.fullmatch(r"@f: \d+ trials; no more fitted the time budget .*", verdict.summary)


def test_a_step_limit_names_its_flag():
    assert "(--max-steps)" in check(*[counting_to(1000)] * 2, max_steps=100).summary


@pytest.mark.slow
def test_a_long_run_needs_no_flag():
    verdict = check(counting_to(30_000), counting_to(30_001))
    assert verdict.status == "different"
