"""The function, the command and the pass."""

import io
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from xdsl.context import Context
from xdsl.passes import ModulePass
from xdsl.universe import Universe

from tests.check.running import changed, check, module
from tests.check.test_buffers import VIA_TEMPORARY, M, function, reverse
from tests.support import run
from xdsl_kernelgen import to_text
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.check.check_pass import CheckPass
from xdsl_kernelgen.check.executor import progress
from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.tools.kernelgen_check import main

SUM = """func.func @f(%a: tensor<2xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %r = arith.addi %a, %b : tensor<2xi32>
  return %r : tensor<2xi32>
}"""
PRODUCT = changed(SUM, "addi", "muli")
SECOND = changed(SUM, "@f", "@g")
ENDLESS = "func.func @f() {\ncf.br ^loop\n^loop:\ncf.br ^loop\n}"
COPIED_OUT = function(f"%a: {M}, %out: {M}", f"{VIA_TEMPORARY}\nreturn")
IN_PLACE = function(f"%a: {M}, %out: {M}", f"{reverse('%a', '%out')}\nreturn")


def test_the_report_gives_function_inputs_and_first_differing_element():
    assert str(check(SUM, PRODUCT, inputs=[[2, 3], [2, 4]])) == (
        "different: @f: result 0, element [1], is 7 in BEFORE and 12 in AFTER\n"
        "  argument 0: tensor<2xi32> = [2, 3]\n"
        "  argument 1: tensor<2xi32> = [2, 4]"
    )


def test_the_seed_decides_the_inputs():
    first, again, other = (str(check(SUM, PRODUCT, seed=seed)) for seed in (1, 1, -2))
    assert first == again != other


def test_neither_module_changes():
    before, after = module(COPIED_OUT), module(IN_PLACE)
    check_equivalence(before, after)
    assert (to_text(before), to_text(after)) == (
        to_text(module(COPIED_OUT)),
        to_text(module(IN_PLACE)),
    )


@pytest.mark.parametrize(
    ("before", "after", "options", "start"),
    [
        (SUM + SECOND, PRODUCT + SECOND, {"entry": "@g", "trials": 3}, "same: @g: 3 trials"),
        (SECOND + SUM, SECOND + PRODUCT, {}, "different: @f"),
        (SECOND + ENDLESS, SECOND + ENDLESS, {"max_steps": 50}, "inconclusive: @f"),
        (ENDLESS, ENDLESS, {"time_budget": 1e-9}, "inconclusive: @f"),
        (SUM + SECOND, SUM, {}, "different: @g: AFTER does not define it"),
        (SUM + changed(SECOND, "@g", "private @g"), SUM, {}, "same: @f"),
        (SUM, changed(SUM, "@f", "private @f"), {}, "different: @f: it is not public"),
        (SUM, SUM.replace("i32", "i64"), {}, "different: @f: its type"),
        (changed(SUM, "@f", "private @f"), SUM, {}, "inconclusive: BEFORE has no public function"),
        (
            f"module @m {{{SUM}}} module {{}}",
            f"module @m {{{PRODUCT}}} module {{}}",
            {},
            "different: @m::f",
        ),
        (SUM, PRODUCT, {"inputs": {"arg0": [2, 0], "arr_1": [2, 0]}}, "same: @f: 1 trial"),
        (SUM, PRODUCT, {"inputs": {0: [2, 0]}}, "different"),
    ],
    ids=lambda value: "" if "func" in str(value)[:20] else None,
)
def test_entries(before, after, options, start):
    assert str(check(before, after, **options)).startswith(start)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"entry": "h"}, "BEFORE defines no function @h; it has @f, @g"),
        ({"trials": 0}, "trials must be at least 1"),
        ({"max_steps": -1}, "max-steps must be at least 1"),
        ({"time_budget": 0}, "time-budget must be above 0"),
        ({"inputs": [[1, 2]]}, "choose an entry"),
        ({"entry": "f", "inputs": [[1, 2, 3]]}, r"has the shape \[3\]"),
        ({"entry": "f", "inputs": [[1.5, 2]]}, "holds float64"),
        ({"entry": "f", "inputs": [[1, 2**40]]}, "do not fit"),
        ({"entry": "f", "inputs": [[1, [2]]]}, "not an array"),
        ({"entry": "f", "inputs": {"x": [1, 2]}}, "names no argument"),
        ({"entry": "f", "inputs": {"arg2": [1, 2]}}, "has no argument 2"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(KernelgenError, match=message):
        check(SUM + SECOND, SUM + SECOND, **options)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_on_a_terminal_and_is_wiped(is_terminal, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    check(SUM, SUM)
    assert ("@f: trial 1 of 16" in screen.getvalue()) == is_terminal
    assert screen.getvalue().endswith("\r\x1b[K") == is_terminal


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {
        "sum": SUM,
        "product": PRODUCT,
        "swapped": changed(SUM, "addi %a, %b", "addi %b, %a"),
        "endless": ENDLESS,
        "copied": COPIED_OUT,
        "in_place": IN_PLACE,
        "broken": SUM[:40],
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    np.savez("twos.npz", np.array([2, 2]), np.array([2, 2]))
    np.savez("pickled.npz", np.array([{}, {}]))


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("line", "status", "output"),
    [
        ("sum sum", 0, "same: @f: proved for all inputs"),
        ("sum swapped --trials 2 --seed 5", 0, "same: @f: 2 trials"),
        ("sum product", 1, "different: @f"),
        ("sum product --inputs twos.npz", 0, "same"),
        ("endless endless --max-steps 99", 3, "limit of 99 steps"),
        ("copied in_place", 1, "different"),
        ("--assume-noalias copied in_place", 0, "same"),
        ("copied in_place --assume-noalias=false", 1, "different"),
        ("--assume-noalias 0 copied in_place", 1, "different"),
        ("copied in_place --no-assume-noalias", 1, "different"),
        ("sum missing", 2, "missing"),
        ("sum broken", 2, "broken:1:"),
        ("sum sum --entry g", 2, "no function @g"),
        ("sum sum --inputs sum", 2, "not an .npz file"),
        ("sum sum --inputs missing.npz", 2, "cannot read missing.npz"),
        ("sum sum --inputs pickled.npz", 2, "cannot read pickled.npz"),
    ],
)
def test_command(line, status, output, capsys):
    assert main(line.split()) == status
    captured = capsys.readouterr()
    assert output in (captured.err if status == 2 else captured.out)


@pytest.mark.usefixtures("files")
def test_installed_command():
    assert run("kernelgen-check", "sum", "product", status=1).stdout.startswith("different")
    assert "usage:" in run("kernelgen-check", "sum", status=2).stderr


@dataclass(frozen=True)
class ComputeInPlace(ModulePass):
    """Makes the rewrite that needs the assumption, whatever its option says."""

    name = "in-place"
    assume_noalias: bool = True

    def apply(self, ctx, op):
        op.body.block.erase_op(op.body.block.first_op)
        module(IN_PLACE).body.move_blocks(op.body)
        op.body.erase_block(0)


@pytest.fixture
def _in_place(monkeypatch):
    universe = Universe(all_passes={"in-place": lambda: ComputeInPlace})
    monkeypatch.setattr(Universe, "get_multiverse", lambda: universe)


@pytest.mark.usefixtures("_in_place")
def test_pass_leaves_the_result_of_its_pipeline(capsys):
    subject = module(COPIED_OUT)
    CheckPass("in-place", trials=5).apply(Context(), subject)
    assert to_text(subject) == to_text(module(IN_PLACE))
    assert capsys.readouterr().err.startswith("kernelgen-check: same: @f: proved")


@pytest.mark.usefixtures("_in_place")
@pytest.mark.parametrize(
    ("wrapper", "message"),
    [
        (CheckPass("in-place", assume_noalias=False), "different: @f"),
        (CheckPass("in-place{assume-noalias=false}"), "different: @f"),
        (CheckPass(), "name the passes to check"),
        (CheckPass("absent"), "cannot build the pipeline 'absent'"),
        (CheckPass("in-place{colour=1}"), "colour"),
        (CheckPass("in-place{"), "cannot read the pipeline"),
    ],
)
def test_pass_fails(wrapper, message):
    with pytest.raises(KernelgenError) as error:
        wrapper.apply(Context(), module(COPIED_OUT))
    assert message in str(error.value)
