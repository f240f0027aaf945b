"""Verdicts on the shared cases, and on each pass's result for the real files of its family."""

import pytest
from xdsl.context import Context
from xdsl.universe import Universe

from tests.check.running import check, module
from tests.support import data_files
from xdsl_kernelgen import to_text
from xdsl_kernelgen.check import check_equivalence

FAMILIES = {
    "memref": "copy-cleanup",
    "tfl": "tfl-reduce-while",
    "tf_device": "tf-device-constant-sinking",
    "flow": "iree-flow-hoist-unstreamable-ops",
    "lmhlo": "lmhlo-to-tfrt-while",
}


@pytest.mark.parametrize(
    "path", data_files("cases/copy_cleanup/*.wrong.mlir", exclude=["invalid_ir"])
)
def test_wrong_rewrite_is_different(path):
    original = path.with_name(path.name.replace(".wrong", "")).read_text()
    assert check(original, path.read_text()).status == "different"


@pytest.mark.parametrize("path", data_files("cases/copy_cleanup/*.mlir", exclude=[".wrong"]))
def test_case_is_the_same_as_itself(path):
    verdict = check(path.read_text(), path.read_text(), trials=6)
    assert verdict.status == "same", str(verdict)


@pytest.mark.parametrize("path", data_files("corpus/*/*.native.mlir"))
def test_result_of_the_original_pass_is_the_same(path):
    original = path.with_name(path.name.replace(".native", "")).read_text()
    verdict = check(original, path.read_text(), trials=6)
    assert verdict.status == "same", str(verdict)


@pytest.mark.parametrize("path", data_files("corpus/*/*.mlir"))
@pytest.mark.slow
def test_pass_keeps_the_meaning(path):
    before, after = module(path.read_text()), module(path.read_text())
    Universe.get_multiverse().all_passes[FAMILIES[path.parent.name]]()().apply(Context(), after)
    verdict = check_equivalence(before, module(to_text(after)), trials=6)
    assert verdict.status == "same", str(verdict)


@pytest.mark.parametrize("path", data_files("cases/checker/*.*.mlir"))
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 10))]
)
def test_a_pair_gets_the_verdict_of_its_name(path, seed):
    name, answer, _ = path.name.split(".")
    verdict = check(path.with_name(f"{name}.mlir").read_text(), path.read_text(), seed=seed)
    assert verdict.status == {"wrong": "different", "same": "same"}[answer], str(verdict)
