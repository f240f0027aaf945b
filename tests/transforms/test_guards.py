"""Safety conditions that only a rare program reaches."""

import re

from xdsl.pattern_rewriter import PatternRewriterListener, PatternRewriteWalker

import xdsl_kernelgen as kg
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while import LowerWhile


def test_a_constant_of_both_regions_of_a_loop_is_erased_once():
    module = kg.parse("""func.func @main(%p: memref<i1>) {
      %no = arith.constant false
      "lmhlo.while"(%p) ({
        memref.store %no, %p[] : memref<i1>
        "lmhlo.terminator"() : () -> ()
      }, {
        memref.store %no, %p[] : memref<i1>
        "lmhlo.terminator"() : () -> ()
      }) : (memref<i1>) -> ()
      return
    }""")
    erased = []
    listener = PatternRewriterListener(operation_removal_handler=[erased.append])
    PatternRewriteWalker(LowerWhile(), listener=listener).rewrite_module(module)
    module.verify()
    assert [op.name for op in erased].count("arith.constant") == 1
    constants = [sum(op.name == "arith.constant" for op in f.walk()) for f in module.ops]
    assert constants == [1, 1, 0]


def why_the_copy_stays(text):
    (remark,) = CopyCleanupPass().run(kg.parse(text)).remarks
    assert not remark.applied
    return remark.message


def test_a_vector_load_does_not_get_a_source_with_gaps_in_its_rows():
    strided = "memref<4xi32, strided<[2]>>"
    text = f"""func.func @f(%s: {strided}) -> vector<1xi32> {{
      %zero = arith.constant 0 : index
      %t = memref.alloc() : memref<4xi32>
      memref.copy %s, %t : {strided} to memref<4xi32>
      %v = vector.load %t[%zero] : memref<4xi32>, vector<1xi32>
      return %v : vector<1xi32>
    }}"""
    assert re.search("'vector.load' at .* cannot take the layout", why_the_copy_stays(text))


def test_the_regions_of_an_op_without_effects_may_still_run_at_any_time():
    text = """func.func @f(%s: memref<i32>) {
      flow.dispatch.region -> () {
        %t = memref.alloc() : memref<i32>
        memref.copy %s, %t : memref<i32> to memref<i32>
        %x = memref.load %t[] : memref<i32>
        flow.return
      }
      return
    }"""
    assert re.search(
        "'flow.dispatch.region' at .* may run it at any time", why_the_copy_stays(text)
    )


def test_a_device_allocation_does_not_move_up():
    text = """func.func @f(%k: i32) -> memref<i32> {
      %t = memref.alloc() : memref<i32>
      memref.store %k, %t[] : memref<i32>
      %device = gpu.alloc host_shared () : memref<i32>
      memref.copy %t, %device : memref<i32> to memref<i32>
      return %device : memref<i32>
    }"""
    assert re.search("'gpu.alloc' at .* cannot move up", why_the_copy_stays(text))
