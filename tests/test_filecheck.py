"""Runs each lit test as a pytest test, so that one command runs and counts them all.

Plain `lit tests/filecheck` runs them too, more slowly.
"""

import re

import pytest

from tests.run_lines import run_lines
from tests.support import ROOT, run
from xdsl_kernelgen.universe import PASSES

SUITE = ROOT / "tests/filecheck"
NAMES = sorted(
    str(path.relative_to(SUITE)) for path in SUITE.rglob("*.mlir") if "Output" not in path.parts
)
UNDER_LIT = [
    "transforms/constant_sinking/used_before.mlir",
    "transforms/hoist/remarks.mlir",
    "transforms/lmhlo_while/outside_func.mlir",
]
"""These start the installed `xdsl-opt` from lit, for an output, a remark and an error."""


@pytest.mark.parametrize("name", [name for name in NAMES if name not in UNDER_LIT])
def test_lit(name, tmp_path):
    run_lines(SUITE / name, tmp_path)


@pytest.mark.parametrize("name", UNDER_LIT)
def test_under_lit_itself(name, tmp_path):
    done = run("lit", "-v", "-j1", f"-Doutput={tmp_path}", SUITE / name, status=None)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr


@pytest.mark.parametrize(
    "line",
    [
        "kernelgen-opt %s | filecheck %s",
        "kernelgen-opt %s -verify-diagnostics",
        "xdsl-opt %s --no-such-flag | cat",
        "not kernelgen-opt %s",
        "kernelgen-opt %s | cmp - %s",
    ],
)
def test_a_failing_command_fails_its_test(line, tmp_path):
    path = tmp_path / "fails.mlir"
    path.write_text(f"// RUN: {line}\n// CHECK: absent\n// expected-error {{{{absent}}}}\n")
    with pytest.raises(AssertionError):
        run_lines(path, tmp_path)


@pytest.mark.parametrize("name", PASSES)
def test_each_pass_is_tested_through_xdsl_opt(name):
    """The other tests use `kernelgen-opt`, for MLIR's names of values or for its diagnostics."""
    text = "".join(path.read_text() for path in SUITE.glob("transforms/**/*.mlir"))
    assert re.search(rf"// RUN: xdsl-opt .* -p ['\"]?{name}", text)
