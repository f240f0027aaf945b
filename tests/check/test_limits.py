"""The checker's word holds at its limits: of time, of memory, and of what it can see."""

import os
import sys
import time
import tracemalloc
from itertools import count

import pytest

import xdsl_kernelgen as kg
from tests.check.running import sampled
from tests.support import run
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.check.executor import machine
from xdsl_kernelgen.check.search import function_search
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass
from xdsl_kernelgen.transforms.reduce_while import ReduceAnyWhilePass

CONVOLUTION = '{strides = [1, 1, 1, 1], padding = "SAME"}'
DOT = "{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}"


def one_op(name, attributes, *shapes):
    *inputs, output = (f"tensor<{shape}>" for shape in shapes)
    names = [f"%a{number}" for number in range(len(inputs))]
    arguments = ", ".join(f"{name}: {type}" for name, type in zip(names, inputs, strict=True))
    return kg.parse(f"""func.func @f({arguments}) -> {output} {{
      %r = "{name}"({", ".join(names)}) {attributes} : ({", ".join(inputs)}) -> {output}
      return %r : {output}
    }}""")


@pytest.mark.parametrize(
    "op",
    [
        ("tf.AddV2", "", "20000x1xf32", "1x20000xf32", "*xf32"),
        ("tf.MatMul", "", "20000x1xf32", "1x20000xf32", "*xf32"),
        ("stablehlo.dot_general", DOT, "20000x1xf32", "1x20000xf32", "?x?xf32"),
        ("tfl.gather", "{axis = 0 : i32}", "64x20000xf32", "20000xui8", "*xf32"),
        ("tf.Conv2D", CONVOLUTION, "1x200x200x1xf32", "1x1x1x20000xf32", "*xf32"),
    ],
    ids=lambda op: op[0],
)
def test_a_result_that_is_too_large_is_not_computed(op):
    module = one_op(*op)
    tracemalloc.start()
    verdict = sampled(module, module, trials=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "exceeds the limit of 134217728 elements" in str(verdict)
    assert verdict.status == "inconclusive"
    assert peak < 100_000_000


@pytest.mark.parametrize(
    "op",
    [
        ("stablehlo.dot_general", DOT, "800x800xi32", "800x800xi32", "800x800xi32"),
        ("tf.Conv2D", CONVOLUTION, "1x8x8x1xf32", "7x7x1x1xf32", "*xf32"),
    ],
    ids=lambda op: op[0],
)
def test_the_budget_runs_out_inside_one_op(op, monkeypatch):
    """The clock goes on by a second whenever it is read, so only a long op sees it run out."""
    monkeypatch.setattr(time, "process_time", count().__next__)
    module = one_op(*op)
    verdict = sampled(module, module, trials=1, time_budget=25)
    assert str(verdict).startswith("inconclusive: @f: no trial fitted the time budget")


def test_the_points_of_a_long_parallel_loop_are_not_listed():
    module = kg.parse("func.func @f() { scf.forall (%i) in (100000000000) {} return }")
    assert "time budget" in str(sampled(module, module, time_budget=0.2))


@pytest.mark.slow
def test_the_tensors_of_a_function_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(machine, "MAX_BYTES", 100_000_000)
    t = "tensor<4000000xf32>"
    lines = "".join(f"%v{n + 1} = stablehlo.negate %v{n} : {t}\n" for n in range(20))
    module = kg.parse(f"func.func @f(%v0: {t}) -> {t} {{ {lines} return %v20 : {t} }}")
    assert "limit of 100000000 bytes" in str(sampled(module, module, trials=1))


def planned(text, **options):
    summary = PlanMemoryPass().run(after := kg.parse(text)).summary
    assert summary["buffers_planned"]
    return check_equivalence(kg.parse(text), after, **options)


@pytest.mark.slow
def test_an_arena_may_have_more_bytes_than_a_value_has_elements():
    m = "memref<17000000xf32>"
    text = f"""func.func @f(%x: f32) -> (f32, f32) {{
      %a = memref.alloc() : {m}
      %b = memref.alloc() : {m}
      affine.store %x, %a[0] : {m}
      affine.store %x, %b[0] : {m}
      %u = affine.load %a[0] : {m}
      %v = affine.load %b[0] : {m}
      return %u, %v : f32, f32
    }}"""
    assert planned(text, trials=1).status == "same"


IN_A_LOOP = """func.func @f(%x: memref<4xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %outer = memref.alloc() : memref<9xf32>
  memref.dealloc %outer : memref<9xf32>
  scf.for %i = %c0 to %n step %c1 {
    %t = memref.alloc() : memref<4xf32>
    linalg.exp ins(%x : memref<4xf32>) outs(%t : memref<4xf32>)
    memref.copy %t, %x : memref<4xf32> to memref<4xf32>
  }
  return
}"""


def test_an_arena_that_leaves_a_loop_before_deallocation_is_no_leak():
    text = "\n".join(line for line in IN_A_LOOP.splitlines() if "%outer" not in line)
    assert planned(text).status == "same"


def test_a_lost_deallocation_beside_such_a_loop_is_a_leak():
    leaking = IN_A_LOOP.replace("memref.dealloc", "// ")
    assert "AFTER leaks" in str(check_equivalence(kg.parse(IN_A_LOOP), kg.parse(leaking)))


@pytest.mark.parametrize(
    "escape",
    [
        "func.func @f() { HANDLER call @install(%h) : ((i32) -> i32) -> () return }",
        "func.func @f() -> ((i32) -> i32) { HANDLER return %h : (i32) -> i32 }",
        'func.func @f() { return } "my.export"() {function = @handler} : () -> ()',
    ],
    ids=["passed", "returned", "named"],
)
def test_a_function_that_escapes_is_checked(escape):
    text = f"""func.func private @install((i32) -> i32)
    func.func private @handler(%x: i32) -> i32 {{
      %y = arith.addi %x, %x : i32
      return %y : i32
    }}
    {escape.replace("HANDLER", "%h = func.constant @handler : (i32) -> i32")}"""
    before, after = (
        kg.parse(each, allow_unregistered=True) for each in (text, text.replace("addi", "muli"))
    )
    assert check_equivalence(before, before.clone()).status == "same"
    assert str(check_equivalence(before, after)).startswith("different: @handler")


def test_an_op_of_a_dialect_that_was_never_audited_has_unknown_effects():
    text = """func.func @f(%counter: memref<i32>, %n: index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      scf.for %i = %c0 to %n step %c1 {
        acc.atomic.update %counter : memref<i32> {
        ^bb0(%old: i32):
          %new = arith.addi %old, %old : i32
          acc.yield %new : i32
        }
      }
      return
    }"""
    ReduceAnyWhilePass().run(module := kg.parse(text))
    assert "acc.atomic.update" in kg.to_text(module)
    empty = kg.parse("func.func @f(%counter: memref<i32>, %n: index) { return }")
    assert check_equivalence(module, empty).status == "different"


@pytest.mark.slow
def test_a_name_that_the_terminal_cannot_encode_is_escaped(tmp_path):
    (path := tmp_path / "f.mlir").write_text('func.func @"模型"() { return }', "utf-8")
    done = run("kernelgen-check", path, path, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert done.stdout.startswith(r"same: @\u6a21\u578b")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("place", "error", "status"),
    [
        ("formats.mlir.text.read_source", "MemoryError", 2),
        ("check.modules._check_function", "MemoryError", 3),
        ("check.modules._changed_global", "RuntimeError", 2),
        ("check.modules._changed_global", "lambda *_: ctypes.CDLL(None).exit(1)", 2),
    ],
)
def test_only_a_difference_gives_status_1(place, error, status, tmp_path):
    (path := tmp_path / "f.mlir").write_text("func.func @f() { return }")
    script = f"""if True:
        import ctypes
        from unittest import mock
        from xdsl_kernelgen.tools import console
        with mock.patch("xdsl_kernelgen.{place}", side_effect={error}):
            console.check()
    """
    done = run(sys.executable, "-c", script, path, path, status=status)
    assert ("memory" in done.stdout + done.stderr) == (error == "MemoryError")


def test_a_counterexample_that_is_found_as_the_time_runs_out_is_reported(monkeypatch):
    """Describing it draws the large global again, which asks for the time."""
    real = function_search.describe

    def describe_late(trial):
        monkeypatch.setattr(time, "process_time", lambda: 1e9)
        return real(trial)

    monkeypatch.setattr(function_search, "describe", describe_late)
    text = """memref.global @g : memref<1100000xi8> = dense<7>
    func.func @f(%unused: i8) -> i8 {
      %g = memref.get_global @g : memref<1100000xi8>
      %c0 = arith.constant 0 : index
      %initial = arith.constant 7 : i8
      %loaded = memref.load %g[%c0] : memref<1100000xi8>
      return RESULT : i8
    }"""
    before, after = (kg.parse(text.replace("RESULT", each)) for each in ("%loaded", "%initial"))
    assert check_equivalence(before, after).status == "different"
