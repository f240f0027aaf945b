"""Runs each lit test as a pytest test, so that one command runs and counts them all."""

import re

import pytest

from tests.support import ROOT, run
from xdsl_kernelgen.universe import PASSES

SUITE = ROOT / "tests/filecheck"
NAMES = sorted(str(path.relative_to(SUITE)) for path in SUITE.rglob("*.mlir"))
OF_PASSES = [name for name in NAMES if name.startswith("transforms")]
QUICK = [name for name in OF_PASSES if "/kept_" not in name]


@pytest.mark.parametrize(
    "name",
    [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in NAMES],
)
def test_lit(name, tmp_path):
    done = run("lit", "-v", "-j1", f"-Doutput={tmp_path}", SUITE / name, status=None)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr


@pytest.mark.parametrize("name", PASSES)
def test_each_pass_is_tested_through_xdsl_opt(name):
    """The other tests use `kernelgen-opt`, for MLIR's names of values or for its diagnostics."""
    text = "".join((SUITE / each).read_text() for each in OF_PASSES)
    assert re.search(rf"// RUN: xdsl-opt .* -p ['\"]?{name}", text)
