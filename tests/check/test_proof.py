"""What the proof covers, where it stops, and what the report says.

Each case in `proofs/` is a pair of programs. A line that ends in `// BEFORE` or `// AFTER` is in
only one of them, and `CONSTANTS` stands for some definitions.
"""

import re
import time
from itertools import count
from pathlib import Path

import pytest

from tests.check.running import changed, module, proof, sampled
from tests.generators.builder import index_constants
from tests.support import data_files, data_path
from xdsl_kernelgen import to_text
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

CONSTANTS = " ".join(index_constants([0, 1, 2, 3, 4, 7, 200]))
CONSTANTS += " %one = arith.constant 1 : i32 %two = arith.constant 2 : i32"


def cases(name):
    texts = (Path(__file__).parent / f"proofs/{name}.mlir").read_text().split("// -----\n")
    return {re.search(r"// (\w+):", text)[1]: text for text in texts}


PROVED, NOT_PROVED = cases("proved"), cases("not_proved")


def pair(text):
    text = text.replace("CONSTANTS", CONSTANTS)
    before, after = (re.sub(rf".*// {other}\n", "\n", text) for other in ("AFTER", "BEFORE"))
    assert before != after
    return module(before), module(after)


def options(text):
    return {"assume_noalias": "With assume-noalias" in text}


@pytest.mark.parametrize("name", PROVED)
def test_a_right_rewrite_is_proved(name):
    text = PROVED[name]
    verdict = check_equivalence(*pair(text), **options(text))
    assert (verdict.status, verdict.proved) == ("same", True), str(verdict)
    assert str(verdict).startswith("same: @f: proved for all inputs")
    for expected in re.findall(r"// REPORT: (.*)", text):
        assert any(line.endswith(expected) for line in str(verdict).splitlines()), str(verdict)
    assert sampled(*pair(text), **options(text)).status == "same"


@pytest.mark.parametrize("name", NOT_PROVED)
def test_a_wrong_rewrite_is_not_proved(name):
    """The sampler does not see all of these. Only its counterexample gives `different`."""
    text = NOT_PROVED[name]
    verdict = check_equivalence(*pair(text), **options(text))
    assert not verdict.proved
    assert "proved" not in str(verdict)
    (stop,) = (line for line in verdict.details if "the proof stopped" in line)
    assert re.search(r"// STOPS: (.*)", text)[1] in stop
    assert (verdict.status == "different") == ("finds a counterexample" in text), str(verdict)


def test_the_report_names_the_op_at_which_the_proof_stopped():
    verdict = check_equivalence(*pair(NOT_PROVED["early_division"]))
    assert verdict.details[-1] == (
        "@f: the proof stopped at arith.divsi at test.mlir:7:8 in AFTER: "
        "it may fault, and BEFORE does it only after a later effect"
    )


SUM = "func.func @sum(%a: i32, %b: i32) -> i32 { %r = arith.addi %a, %b : i32 return %r : i32 }"


def test_a_module_is_proved_only_if_each_function_is():
    same = changed(SUM, "@sum", "@same")
    verdict = check_equivalence(module(same + SUM), module(same + changed(SUM, "%a, %b", "%b, %a")))
    assert (verdict.status, verdict.proved) == ("same", False)
    assert verdict.summary.startswith("@sum: 16 trials")
    assert verdict.details[-1] == "same: @same: proved for all inputs"


def test_what_is_proved_is_not_sampled(monkeypatch):
    monkeypatch.delattr("xdsl_kernelgen.check.modules.FunctionSearch.run")
    assert check_equivalence(module(SUM), module(SUM)).proved


def test_other_sizes_are_sampled():
    """BEFORE returns early at all the sizes that the proof tries."""
    text = """func.func @f(%c: i1, %n: index) -> i32 {
      CONSTANTS
      %r = scf.if %c -> i32 {
        %m = memref.alloca(%n) : memref<?xi32>
        %is_large = arith.cmpi sgt, %n, %c7 : index
        cf.assert %is_large, "too small"
        scf.yield %one : i32 // BEFORE
        scf.yield %two : i32 // AFTER
      } else { scf.yield %one : i32 }
      return %r : i32
    }"""
    assert proof(*pair(text)).summary.endswith("at these sizes and layouts only")
    assert check_equivalence(*pair(text)).status == "different"


def test_the_state_that_other_functions_leave_is_sampled():
    text = """memref.global "private" @g : memref<i32> = dense<0>
    func.func @get() -> i32 {
      %g = memref.get_global @g : memref<i32>
      %x = memref.load %g[] : memref<i32>
      return %x : i32
    }
    func.func @set(%x: i32) {
      %g = memref.get_global @g : memref<i32>
      memref.store %x, %g[] : memref<i32> // BEFORE
      return
    }"""
    assert check_equivalence(*pair(text), entry="get").status == "different"


def test_a_changed_initializer_is_not_proved():
    text = """util.initializer {
      CONSTANTS
      vector.print %one : i32 // BEFORE
      util.return
    }
    func.func @f() { return }"""
    assert "the initializers have changed" in str(proof(*pair(text)))


def test_a_loop_on_data_does_not_give_endless_paths():
    text = """func.func @f(%x: i32) -> i32 {
      CONSTANTS
      cf.br ^loop(%x : i32)
    ^loop(%y: i32):
      %next = arith.subi %y, %one : i32
      %dead = arith.addi %y, %one : i32 // BEFORE
      %goes_on = arith.cmpi sgt, %next, %one : i32
      cf.cond_br %goes_on, ^loop(%next : i32), ^end
    ^end:
      return %next : i32
    }"""
    assert "the branches on data give too many paths" in str(proof(*pair(text)))


def test_the_proof_leaves_time_for_sampling(monkeypatch):
    """The clock goes on by a second whenever it is read, and each copy reads it."""
    copies = "memref.copy %a, %t : memref<4xi32> to memref<4xi32>\n" * 100
    text = f"func.func @f(%a: memref<4xi32>) {{ %t = memref.alloca() : memref<4xi32> {copies} return }}"
    both = module(text)
    monkeypatch.setattr(time, "process_time", count().__next__)
    verdict = check_equivalence(both, both, trials=1, time_budget=100)
    assert verdict.status == "same"
    assert verdict.details[-1].endswith("its share of the time ran out")


def optimised(path):
    after = module(path.read_text())
    CopyCleanupPass().run(after)
    PlanMemoryPass().run(after)
    return to_text(after)


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", data_files("networks/*.mlir") + data_files("pipelines/*.mlir", exclude=[".cf"])
)
def test_both_passes_are_proved_on_a_network(path):
    verdict = proof(module(path.read_text()), module(optimised(path)), time_budget=300)
    assert verdict.proved, str(verdict)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["networks/bert", "pipelines/gpt.affine", "pipelines/gpt.forall"])
def test_an_arena_whose_buffers_all_start_at_zero_is_not_proved(name):
    path = data_path(f"{name}.mlir")
    wrong, views = re.subn(r"(memref.view %\w+\[)%\w+", r"\1%zero", optimised(path))
    wrong = re.sub(r"func.func @net.*\n", r"\g<0>%zero = arith.constant 0 : index\n", wrong)
    assert views
    assert "the proof stopped" in str(proof(module(path.read_text()), module(wrong), time_budget=8))
