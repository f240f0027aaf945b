"""StableHLO is read and written as JAX prints it."""

from pathlib import Path

import pytest

import xdsl_kernelgen as kg
from tests.support import custom_text, data_path, native, run
from xdsl_kernelgen.universe import UNIVERSE

FORMS = Path(__file__).with_name("stablehlo_forms.mlir")

SHARDED = """\
module {
  sdy.mesh @mesh = <["x"=4]>
  func.func @main(%arg0: tensor<8xf32>) -> tensor<8xf32> {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{"x"}]> : tensor<8xf32>
    %1 = sdy.manual_computation(%0) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{"x"}]>] manual_axes={"x"} (%arg1: tensor<2xf32>) {
      sdy.return %arg1 : tensor<2xf32>
    } : (tensor<8xf32>) -> tensor<8xf32>
    return %1 : tensor<8xf32>
  }
}
"""


@pytest.mark.parametrize("name", ["forms", "sharded", "lstm"])
def test_custom_forms_come_back_also_from_the_generic_form(name):
    path = data_path("cases/syntax/jax_lstm.mlir") if name == "lstm" else FORMS
    text = SHARDED if name == "sharded" else path.read_text()
    assert kg.to_text(kg.parse(text)) == text
    assert custom_text(kg.parse(kg.to_text(kg.parse(text), generic=True))) == text


@pytest.mark.native
def test_iree_reads_the_same_ops_from_each_form():
    def generic(text):
        return run(native("iree", "iree-opt"), "--mlir-print-op-generic", stdin=text).stdout

    theirs = generic(FORMS.read_text())
    assert generic(kg.to_text(kg.read(FORMS), generic=True)) == theirs
    assert generic(kg.to_text(kg.parse(theirs))) == theirs


@pytest.mark.parametrize(
    "op",
    [
        '"stablehlo.transpose"(%arg0) {permutation = dense<0> : tensor<1xi64>}',
        '"stablehlo.compare"(%arg0, %arg0) {comparison_direction = "LT"}',
        '"stablehlo.add"(%arg0, %arg0) <{of_next_year}>',
        '"stablehlo.dot_general"(%arg0, %arg0) <{dot_dimension_numbers = #stablehlo.dot<new = 1>}>',
    ],
)
def test_an_op_of_another_version_stays_generic(op):
    types = ", ".join(["tensor<1xi1>"] * op.count("%"))
    line = f"%0 = {op} : ({types}) -> tensor<1xi1>"
    assert line in kg.to_text(kg.parse(f"func.func @f(%arg0: tensor<1xi1>) {{ {line}\nreturn }}"))


def test_the_names_are_left_to_xdsl_jax():
    assert not {"chlo", "sdy", "stablehlo"} & UNIVERSE.all_dialects.keys()
