"""`plan-memory` with `arena=none`, before the tools that cannot take a `memref.view`.

The default's output is tested as well, so that we notice when one of them learns to.
`docs/no-malloc.md` is the native test of `arena=argument`.
"""

import re

import pytest

from tests.support import llvm, run, run_natively
from tests.transforms.native_fusion import FUSION, planned

pytestmark = pytest.mark.native

TAKING_TURNS = """func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2.0 : f32
  %a = memref.alloc() : memref<4xf32>
  %b = memref.alloc() : memref<4xf32>
  memref.store %two, %a[%c0] : memref<4xf32>
  %x = memref.load %a[%c0] : memref<4xf32>
  memref.store %x, %b[%c1] : memref<4xf32>
  %y = memref.load %b[%c1] : memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  memref.dealloc %b : memref<4xf32>
  return %y : f32
}
"""
"""%a is dead before %b is written, so one buffer serves for both."""

TWO_LAYERS = """!m = memref<2x2xi32>
memref.global "private" @input : !m = dense<[[1, 2], [3, 5]]>
func.func @net(%x: !m, %out: !m) {
  %zero = arith.constant 0 : i32
  %product = memref.alloc() : !m
  linalg.fill ins(%zero : i32) outs(%product : !m)
  linalg.matmul ins(%x, %x : !m, !m) outs(%product : !m)
  %hidden = memref.alloc() : !m
  linalg.add ins(%product, %x : !m, !m) outs(%hidden : !m)
  linalg.fill ins(%zero : i32) outs(%out : !m)
  linalg.matmul ins(%hidden, %x : !m, !m) outs(%out : !m)
  memref.dealloc %product : !m
  memref.dealloc %hidden : !m
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %x = memref.get_global @input : !m
  %out = memref.alloca() : !m
  func.call @net(%x, %out) : (!m, !m) -> ()
  %flat = memref.collapse_shape %out [[0, 1]] : !m into memref<4xi32>
  %result = vector.load %flat[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %result : vector<4xi32>
  return
}
"""
"""Fusion repeats the `linalg.add` for each column of %out, which is wrong if it works in place."""
TWO_LAYERS_RESULT = "( 50, 86, 129, 222 )\n"


def run_in_xdsl(text, folder, status=0):
    path = folder / "program.mlir"
    path.write_text(text)
    return run("xdsl-run", "--verbose", path, status=status)


def test_xdsl_runs_the_output_without_an_arena(tmp_path):
    output = planned(TAKING_TURNS, "none")
    assert output.count("memref.alloc") == 1
    for text in TAKING_TURNS, output:
        assert "result: 2.0" in run_in_xdsl(text, tmp_path).stdout


def test_xdsl_cannot_run_an_arena(tmp_path):
    assert "memref.view" in run_in_xdsl(planned(TAKING_TURNS, "heap"), tmp_path, status=1).stderr


def printed_after_fusion(text):
    return run_natively(run(llvm("mlir-opt"), *FUSION, stdin=text).stdout, "void").stdout


def test_loop_fusion_keeps_the_result_without_an_arena():
    for text in TWO_LAYERS, planned(TWO_LAYERS, "none"):
        assert printed_after_fusion(text) == TWO_LAYERS_RESULT


def test_loop_fusion_miscompiles_an_arena():
    output = planned(TWO_LAYERS, "heap")
    assert run_natively(output, "void").stdout == TWO_LAYERS_RESULT
    assert printed_after_fusion(output) != TWO_LAYERS_RESULT


def ops_that_emitc_leaves(text):
    converted = run(llvm("mlir-opt"), "-convert-to-emitc", "-mlir-print-op-generic", stdin=text)
    return set(re.findall(r'"((?!emitc\.|builtin\.)\w+\.\w+)"\(', converted.stdout))


def test_the_output_without_an_arena_converts_to_emitc_as_far_as_its_input():
    """MLIR 22 converts no `memref.dealloc`, so only a program that frees nothing converts whole."""
    assert ops_that_emitc_leaves(TAKING_TURNS) == {"memref.dealloc"}
    assert ops_that_emitc_leaves(planned(TAKING_TURNS, "none")) == {"memref.dealloc"}

    without_frees = re.sub(r".*memref\.dealloc.*\n", "", TAKING_TURNS)
    output = planned(without_frees, "none")
    assert output.count("memref.alloc") == 1
    for text in without_frees, output:
        assert ops_that_emitc_leaves(text) == set()


def test_emitc_cannot_convert_an_arena():
    assert "memref.view" in ops_that_emitc_leaves(planned(TAKING_TURNS, "heap"))
