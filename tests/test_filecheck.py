"""Runs each lit test as a pytest test, so that one command runs and counts them all."""

import re

import pytest

from tests.support import ROOT, run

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


@pytest.mark.parametrize("name", OF_PASSES)
def test_a_pass_is_tested_through_xdsl_opt(name):
    """`kernelgen-opt` serves only to match remarks and errors with the lines that they name."""
    commands = re.findall(r"^// RUN: (.*)", (SUITE / name).read_text(), re.MULTILINE)
    assert any(re.search(r"xdsl-opt .* -p ", command) for command in commands)
    assert all("-verify-diagnostics" in each for each in commands if "kernelgen-opt" in each)
