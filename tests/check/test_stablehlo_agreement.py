"""The executor's kernels for StableHLO, against IREE."""

import numpy as np
import pytest

from tests.check.running import changed, check, results
from tests.support import data_path, run_in_iree

PROGRAM = """
!m = tensor<3x4xf32>
!f = tensor<f32>
!i = tensor<i32>
func.func @main(%x: !m, %n: !i) -> (!m, tensor<4x9xf32>, tensor<3xf32>, tensor<3xi32>, tensor<4x3x3xf32>, !f) {
  %low = stablehlo.constant dense<-9.0> : !f
  %zero = stablehlo.constant dense<0> : !i
  %one = stablehlo.constant dense<1> : !i
  %r:2 = stablehlo.while(%i = %zero, %m = %x) : !i, !m
  cond {
    %go = stablehlo.compare LT, %i, %n : (!i, !i) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %part = stablehlo.dynamic_slice %m, %i, %n, sizes = [2, 2] : (!m, !i, !i) -> tensor<2x2xf32>
    %new = "stablehlo.case"(%i) ({
      %a = chlo.erf %part : tensor<2x2xf32> -> tensor<2x2xf32>
      stablehlo.return %a : tensor<2x2xf32>
    }, {
      %b = stablehlo.reverse %part, dims = [1] : tensor<2x2xf32>
      stablehlo.return %b : tensor<2x2xf32>
    }) : (!i) -> tensor<2x2xf32>
    %updated = stablehlo.dynamic_update_slice %m, %new, %n, %i : (!m, tensor<2x2xf32>, !i, !i) -> !m
    %next = stablehlo.add %i, %one : !i
    stablehlo.return %next, %updated : !i, !m
  }
  %strided = stablehlo.slice %x [0:3, 1:4:2] : (!m) -> tensor<3x2xf32>
  %both = stablehlo.concatenate %x, %strided, dim = 1 : (!m, tensor<3x2xf32>) -> tensor<3x6xf32>
  %padded = stablehlo.pad %both, %low, low = [-1, 2], high = [0, 1], interior = [1, 0] : (tensor<3x6xf32>, !f) -> tensor<4x9xf32>
  %places = stablehlo.iota dim = 1 : tensor<3x4xi32>
  %best:2 = stablehlo.reduce(%x init: %low), (%places init: %zero) across dimensions = [1] : (!m, tensor<3x4xi32>, !f, !i) -> (tensor<3xf32>, tensor<3xi32>)
   reducer(%a: !f, %b: !f) (%p: !i, %q: !i) {
    %wins = stablehlo.compare GT, %a, %b : (!f, !f) -> tensor<i1>
    %value = stablehlo.select %wins, %a, %b : tensor<i1>, !f
    %place = stablehlo.select %wins, %p, %q : tensor<i1>, !i
    stablehlo.return %value, %place : !f, !i
  }
  %outer = stablehlo.dot_general %x, %r#1, batching_dims = [1] x [1], contracting_dims = [] x [] : (!m, !m) -> tensor<4x3x3xf32>
  %inner = stablehlo.dot_general %x, %r#1, contracting_dims = [1, 0] x [1, 0] : (!m, !m) -> !f
  return %r#1, %padded, %best#0, %best#1, %outer, %inner : !m, tensor<4x9xf32>, tensor<3xf32>, tensor<3xi32>, tensor<4x3x3xf32>, !f
}
"""


@pytest.mark.native
def test_the_results_are_irees():
    inputs = np.random.default_rng(0).normal(size=(3, 4)).astype("f4"), np.int32(3)
    (theirs,) = run_in_iree(PROGRAM, [("main", inputs)])
    for ours, expected in zip(results(PROGRAM, *inputs), theirs, strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-5, atol=1e-6)


@pytest.mark.slow
def test_a_network_from_jax_is_run_whole():
    text = data_path("cases/syntax/jax_lstm.mlir").read_text()
    verdict = check(text, text, trials=1)
    assert (verdict.status, verdict.uninterpreted) == ("same", ())
    wrong = changed(text, "%24 = stablehlo.add", "%24 = stablehlo.subtract")
    assert check(text, wrong, trials=2).status == "different"
