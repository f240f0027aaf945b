"""A function that only xDSL accepts goes through `xdsl-opt`, and no pass touches it."""

import re

import pytest

import xdsl_kernelgen as kg
from tests.support import ROOT, run
from xdsl_kernelgen.diagnostics import Source
from xdsl_kernelgen.formats.mlir import for_xdsl
from xdsl_kernelgen.formats.mlir.text import new_context
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while import LmhloToTfrtWhilePass
from xdsl_kernelgen.transforms.reduce_while import ReduceAnyWhilePass
from xdsl_kernelgen.universe import PASSES, load

CYCLE = "%cycle = arith.addi %cycle, %cycle : i32"
WRONG_OFFSET = "%part = memref.subview %x[2] [2] [1] : memref<4xf32> to memref<2xf32>"
EXAMPLES = {
    "copy-cleanup": "pad_concat",
    "plan-memory": "resnet18",
    "reduce-while": "jax_while",
    "tfl-reduce-while": "cond_in_loop",
    "tfl-split-layers": "small_cnn",
    "tfl-plan-arena": "small_cnn",
    "iree-flow-hoist-unstreamable-ops": "iree_pyramid",
    "tf-device-constant-sinking": "tpu_mlp",
    "lmhlo-to-tfrt-while": "xla_rnn",
}


def read(text):
    return for_xdsl.read(new_context(), Source(text, "in.mlir"), implicit_module=True)


def with_a_copy(name, line=""):
    return f"""func.func @{name}(%x: memref<4xf32>, %i: index) -> f32 {{
      {line}
      %copy = memref.alloc() : memref<4xf32>
      "memref.copy"(%x, %copy) : (memref<4xf32>, memref<4xf32>) -> ()
      %value = memref.load %copy[%i] : memref<4xf32>
      memref.dealloc %copy : memref<4xf32>
      return %value : f32
    }}"""


def example_with_cycles(name):
    text = str(kg.read(ROOT / f"examples/{EXAMPLES[name]}.mlir"))
    return read(re.sub(r"((?:func|util)\.func .*\{)\n", rf"\1\n{CYCLE}\n", text))


@pytest.mark.parametrize("name", PASSES)
def test_each_pass_leaves_such_functions_alone(name):
    options = {"allow_partial": True} if name == "lmhlo-to-tfrt-while" else {}
    each = load(f"transforms.{PASSES[name]}")(**options)
    valid = kg.read(ROOT / f"examples/{EXAMPLES[name]}.mlir")
    assert any(remark.applied for remark in each.run(valid).remarks)

    module = example_with_cycles(name)
    before = str(module)
    remarks = each.run(module).remarks
    assert str(module) == before
    assert remarks
    for remark in remarks:
        assert "left alone, since MLIR would refuse 'arith.addi'" in remark.message


def test_a_loop_that_must_be_lowered_there_is_an_error():
    module = example_with_cycles("lmhlo-to-tfrt-while")
    before = str(module)
    with pytest.raises(kg.KernelgenError, match="cannot lower this loop: operand #0 does not"):
        LmhloToTfrtWhilePass().run(module)
    assert str(module) == before


@pytest.mark.parametrize("line", [CYCLE, WRONG_OFFSET])
def test_other_functions_are_still_rewritten(line):
    module = read(with_a_copy("odd", line) + with_a_copy("plain"))
    module.verify()
    module.clone().verify()
    refusal, rewrite = CopyCleanupPass().run(module).remarks
    assert refusal.message.startswith("@odd left alone")
    assert (refusal.blocker_position.line, rewrite.applied) == (2, True)
    assert ["memref.copy" in str(function) for function in module.ops] == [True, False]


@pytest.mark.parametrize("line", [CYCLE, WRONG_OFFSET])
@pytest.mark.slow
def test_only_xdsl_opt_accepts_them(line):
    text = with_a_copy("odd", line)
    assert line in run("xdsl-opt", "-p", "copy-cleanup", stdin=text).stdout
    assert "<stdin>:2:" in run("kernelgen-opt", "--copy-cleanup", stdin=text, status=1).stderr


def test_what_neither_accepts_is_refused():
    with pytest.raises(kg.KernelgenError, match=r"in\.mlir:2:"):
        read(with_a_copy("odd", "%y = memref.load %x[%i, %i] : memref<4xf32>")).verify()


def test_a_fault_outside_any_function_holds_back_the_module():
    module = read(f"{with_a_copy('f')}\n%x = memref.alloc() : memref<4xf32>\n{WRONG_OFFSET}")
    before = str(module)
    (remark,) = CopyCleanupPass().run(module).remarks
    assert remark.message.startswith("'builtin.module' left alone")
    assert str(module) == before


def test_a_call_of_such_a_function_may_write_its_arguments():
    callee = f"func.func private @odd(%x: memref<4xf32>) {{\n{CYCLE}\nreturn\n}}"
    call = "func.call @odd(%x) : (memref<4xf32>) -> ()\n%value ="
    caller = with_a_copy("f").replace("%value =", call)
    for text, removed in (callee.replace(CYCLE, ""), 1), (callee, 0):
        assert CopyCleanupPass().run(read(text + caller)).summary["copies_removed"] == removed


def test_its_callees_keep_their_signatures():
    module = read(f"""
    func.func private @step(%a: index, %b: index) -> (index, index) {{
      %twice = arith.addi %a, %a : index
      return %twice, %b : index, index
    }}
    func.func @loop(%n: index) -> index {{
      %r:2 = scf.for %i = %n to %n step %n iter_args(%a = %n, %b = %n) -> (index, index) {{
        %s:2 = func.call @step(%a, %b) : (index, index) -> (index, index)
        scf.yield %s#0, %s#1 : index, index
      }}
      return %r#0 : index
    }}
    func.func @odd(%n: index) -> index {{
      {CYCLE}
      %s:2 = func.call @step(%n, %n) : (index, index) -> (index, index)
      return %s#1 : index
    }}""")
    assert ReduceAnyWhilePass().run(module).summary["loop_values_dropped"] == 1
    module.verify()
    assert "@step(%arg0: index, %arg1: index) -> (index, index)" in str(module)


def test_its_callees_assume_nothing_about_their_arguments():
    text = """
    func.func private @callee(%x: memref<4xf32>, %y: memref<4xf32>, %i: index, %v: f32) -> f32 {
      %copy = memref.alloc() : memref<4xf32>
      memref.copy %x, %copy : memref<4xf32> to memref<4xf32>
      memref.store %v, %y[%i] : memref<4xf32>
      %value = memref.load %copy[%i] : memref<4xf32>
      memref.dealloc %copy : memref<4xf32>
      return %value : f32
    }
    func.func @apart(%i: index, %v: f32) -> f32 {
      %x = memref.alloc() : memref<4xf32>
      %y = memref.alloc() : memref<4xf32>
      memref.store %v, %x[%i] : memref<4xf32>
      %r = func.call @callee(%x, %y, %i, %v) : (memref<4xf32>, memref<4xf32>, index, f32) -> f32
      return %r : f32
    }"""
    overlapping = f"""
    func.func @odd(%x: memref<4xf32>, %i: index, %v: f32) -> f32 {{
      {CYCLE}
      %r = func.call @callee(%x, %x, %i, %v) : (memref<4xf32>, memref<4xf32>, index, f32) -> f32
      return %r : f32
    }}"""
    for source, removed in (text, 1), (text + overlapping, 0):
        assert CopyCleanupPass().run(read(source)).summary["copies_removed"] == removed


def test_what_the_driver_has_let_through_is_still_left_alone():
    text = f"func.func @f() {{\n  {CYCLE}\n  return\n}}"
    done = run("xdsl-opt", "-p", "copy-cleanup{remarks=true}", stdin=text)
    assert "@f left alone, since MLIR would refuse 'arith.addi'" in done.stderr
