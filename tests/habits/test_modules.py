"""A module that we read behaves: it clones and prints, and its ops hide no state."""

from inspect import get_annotations

import pytest
from xdsl.context import Context

import xdsl_kernelgen as kg
from tests.habits.user import each_file, our_pass
from tests.support import ROOT
from xdsl_kernelgen.ir.module import FileModuleOp
from xdsl_kernelgen.transforms.reduce_while import ReduceWhilePass
from xdsl_kernelgen.universe import PASSES

AWKWARD = """
func.func @f(%a: memref<4xf32> loc("a.py":1:2), %b: memref<?xf32>) -> tensor<2xf32> {
  %0 = arith.constant dense<[0xFF800000, -0.0]> : tensor<2xf32> loc("a.py":3:4 to 5:6)
  %1 = arith.constant dense_resource<blob> : tensor<1xi32> loc(#late)
  %2 = arith.addf %0, %0 : tensor<2xf32>
  memref.copy %a, %b : memref<4xf32> to memref<?xf32>
  return %2 : tensor<2xf32>
}
#late = loc(fused["b.py":1:1, "c.py":2:2])
{-# dialect_resources: { builtin: { blob: "0x0400000001000000" } }, external_resources: { tool: { key: "value" } } #-}
"""


def all_passes(module):
    return [our_pass(name).run(module).as_text() for name in PASSES]


def spellings(module):
    return [kg.to_text(module, *options) for options in ((), (True, False), (False, True))]


@each_file
def test_a_clone_is_as_good_as_the_original(path):
    module = kg.read(path, allow_unregistered=True)
    clone, text = module.clone(), kg.to_text(module)
    clone.verify()
    assert str(clone) == str(module) == text
    reports = all_passes(clone)
    assert str(module) == text
    assert reports == all_passes(module)
    remarks = (line for report in reports for line in report.splitlines() if "remark:" in line)
    assert all(line.startswith(f"{path}:") for line in remarks)
    assert str(clone) == str(module)


@pytest.mark.parametrize("how", ["clone", "apply_to_clone"])
def test_a_clone_keeps_locations_resources_and_exact_constants(how):
    module = kg.parse(AWKWARD)
    if how == "clone":
        clone = module.clone().clone()
    else:
        _, clone = our_pass("tfl-reduce-while").apply_to_clone(Context(), module)
    clone.verify()
    assert spellings(clone) == spellings(module)
    assert clone.is_structurally_equivalent(module)
    for kept in "0xFF800000", "3:4 to 5:6", "0x0400000001000000", 'key: "value"', "fused":
        assert kept in str(clone)


def test_an_error_in_a_clone_has_its_position():
    clone = kg.parse(AWKWARD, "in.mlir").clone()
    add = next(op for op in clone.walk() if op.name == "arith.addf")
    block = add.parent
    block.insert_op_before(block.detach_op(add), block.first_op)
    with pytest.raises(kg.KernelgenError, match=r"in\.mlir:5:8: .*does not dominate"):
        clone.verify()


def test_a_clone_of_a_model_is_written_as_the_same_model(tmp_path):
    module = kg.read(path := ROOT / "examples/beam_search.tflite")
    clone = module.clone()
    clone.verify()
    assert str(clone) == str(module) == kg.to_text(module)
    of_clone, of_module = (ReduceWhilePass().run(each).as_text() for each in (clone, module))
    assert of_clone == of_module
    assert of_clone.startswith(f"{path}:")
    kg.write(clone, tmp_path / "clone.tflite")
    kg.write(module, tmp_path / "module.tflite")
    assert (tmp_path / "clone.tflite").read_bytes() == (tmp_path / "module.tflite").read_bytes()


def hidden_state(module):
    """The instance attributes that no class of xDSL's declares."""
    found = set()
    for op in module.walk():
        blocks = [block for region in op.regions for block in region.blocks]
        for node in op, *op.results, *op.regions, *blocks, *(a for b in blocks for a in b.args):
            owners = (
                c for c in type(node).__mro__ if c.__module__ == "xdsl.ir.core" or c is FileModuleOp
            )
            declared = {name for cls in owners for name in get_annotations(cls)}
            found |= getattr(node, "__dict__", {}).keys() - declared
    return found


@each_file
def test_no_state_hides_on_instances(path):
    module = kg.read(path, allow_unregistered=True)
    assert not hidden_state(module)
    all_passes(module)
    module.verify()
    str(module)
    assert not hidden_state(module)
    module.body.block.first_op.cache = None
    assert hidden_state(module) == {"cache"}
