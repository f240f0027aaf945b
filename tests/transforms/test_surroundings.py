"""The buffer passes among what they do not see: callers, threads, and the passes that follow."""

import pytest

import xdsl_kernelgen as kg
from tests.properties import run_pass
from tests.support import ROOT, llvm, run
from tests.transforms import native_libraries as native
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

M = "memref<4xi32>"


def hazard(name):
    return (ROOT / f"tests/transforms/hazards/{name}.mlir").read_text()


def after(rewrite, text):
    module = kg.parse(text, allow_unregistered=True)
    report = run_pass(rewrite, module)
    return kg.to_text(module), " ".join(remark.message for remark in report.remarks)


@pytest.mark.native
@pytest.mark.parametrize("passes", native.PIPELINES, ids=["cleanup", "plan", "both"])
@pytest.mark.parametrize(
    ("name", "flags", "printed", "megabytes"),
    [
        ("arena_before_dealloc", [native.DEALLOCATE], "8", 4),
        ("clone_source", ["-canonicalize"], "( 1, 2, 3, 4 )", 0),
        ("dynamic_peak", [], "2", 4),
        ("free_after_terminator", [], "5", 0),
        ("hoist_before_dealloc", [native.DEALLOCATE], "( 7, 7, 7, 7, 0, 0, 0, 0 )", 4),
        ("inplace_caller", [], "( 0, 9, 9, 9, 0, 0 )", 0),
        ("recursion_peak", [], "5051", 1),
        ("reshape_shape", [], "0 4", 0),
    ],
)
def test_a_program_prints_the_same_in_the_same_memory(name, flags, printed, megabytes, passes):
    (outcome,) = native.outcomes([native.rewritten(hazard(name), passes)], flags)
    assert outcome.printed.split() == [*printed.split(), "0"]  # And then its exit status.
    assert round(outcome.peak / 1e6) == megabytes


@pytest.mark.native
def test_a_pipeline_without_linalg_still_lowers_the_output():
    flags = "-lower-affine -convert-scf-to-cf -convert-to-llvm -reconcile-unrealized-casts"
    output, _ = after(CopyCleanupPass(), hazard("fill_without_linalg"))
    lowered = run(llvm("mlir-opt"), *flags.split(), stdin=output).stdout
    assert "llvm.func @main" in lowered
    assert "linalg" not in lowered


@pytest.mark.native
@pytest.mark.parametrize("batch", range(len(native.PIPELINES)))
def test_generated_libraries(batch):
    assert native.compare(range(12 * batch, 12 * batch + 12), native.PIPELINES[batch]) > 6


@pytest.mark.parametrize(
    ("rewrite", "name", "reason"),
    [
        (CopyCleanupPass(), "fill_without_linalg", "its module has no linalg op"),
        (CopyCleanupPass(), "hoist_before_dealloc", "before 'func.call' at 17:3 frees"),
        (PlanMemoryPass(), "arena_before_dealloc", "what 'memref.alloc' at 13:10 takes"),
        (PlanMemoryPass(), "recursion_peak", "could take more than its buffers do"),
    ],
)
def test_what_would_do_harm_is_left_alone(rewrite, name, reason):
    output, remarks = after(rewrite, hazard(name))
    assert output == kg.to_text(kg.parse(hazard(name)))
    assert reason in remarks


def test_nothing_is_freed_after_a_terminator():
    output, remarks = after(PlanMemoryPass(), hazard("free_after_terminator"))
    assert "inside 'scf.reduce'" in remarks
    assert "memref.dealloc" not in output


def test_a_reshape_is_not_made_again_once_its_shape_is_dead():
    output, _ = after(PlanMemoryPass(), hazard("reshape_shape"))
    assert (output.count("memref.view"), output.count("memref.reshape")) == (2, 1)


CLONES = {
    "its source is replaced": hazard("clone_source"),
    "its result is updated in place": f"""func.func @f(%s: {M}, %i: index, %k: i32) -> (i32, i32) {{
      %c = bufferization.clone %s : {M} to {M}
      %t = memref.alloc() : {M}
      memref.copy %c, %t : {M} to {M}
      memref.store %k, %t[%i] : {M}
      %x = memref.load %t[%i] : {M}
      %y = memref.load %s[%i] : {M}
      return %x, %y : i32, i32
    }}""",
    "its source is updated in place": f"""func.func @f(%i: index, %j: index, %k: i32) -> ({M}, i32) {{
      %s = memref.alloc() : {M}
      memref.store %k, %s[%i] : {M}
      %c = bufferization.clone %s : {M} to {M}
      %t = memref.alloc() : {M}
      memref.copy %s, %t : {M} to {M}
      memref.store %k, %t[%j] : {M}
      %x = memref.load %t[%i] : {M}
      return %c, %x : {M}, i32
    }}""",
    "its function is passed another buffer": f"""func.func private @keep(%b: {M}) -> {M} {{
      %c = bufferization.clone %b : {M} to {M}
      return %c : {M}
    }}
    func.func @f(%s: {M}, %i: index, %k: i32) -> {M} {{
      %t = memref.alloc() : {M}
      memref.copy %s, %t : {M} to {M}
      %c = call @keep(%t) : ({M}) -> {M}
      memref.store %k, %s[%i] : {M}
      return %c : {M}
    }}""",
}


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("its source is replaced", "its source is written at"),
        ("its result is updated in place", "its target is written at"),
        ("its source is updated in place", "its source is written again"),
        ("its function is passed another buffer", "its target is returned"),
    ],
)
def test_a_clone_becomes_a_copy_if_one_of_its_buffers_may_gain_a_write(name, reason):
    output, remarks = after(CopyCleanupPass(), CLONES[name])
    assert (output.count("bufferization.clone"), output.count("memref.copy")) == (0, 1)
    assert reason in remarks


def test_a_clone_stays_beside_a_rewrite_of_other_buffers():
    output, remarks = after(
        CopyCleanupPass(),
        f"""func.func @f(%s: {M}, %i: index) -> ({M}, i32) {{
          %c = bufferization.clone %s : {M} to {M}
          %t, %u = "my.two"() : () -> ({M}, {M})
          memref.copy %t, %t : {M} to {M}
          %x = memref.load %u[%i] : {M}
          return %c, %x : {M}, i32
        }}""",
    )
    assert (output.count("bufferization.clone"), output.count("memref.copy")) == (1, 0)
    assert "its target is returned" in remarks


@pytest.mark.parametrize("rewrite", [CopyCleanupPass(), PlanMemoryPass()], ids=lambda p: p.name)
@pytest.mark.parametrize(
    ("space", "is_private"),
    [
        ("", True),
        (", #gpu.address_space<private>", True),
        (", #gpu.address_space<workgroup>", False),
        (", 3", False),
        (', "L1"', False),
    ],
)
def test_memory_that_threads_may_share_is_left_alone(rewrite, space, is_private):
    m = f"memref<64xf32{space}>"
    text = f"""func.func @kernel(%x: f32, %other: index) -> f32 {{
      %thread = gpu.thread_id x
      %a = memref.alloc() : {m}
      %b = memref.alloc() : {m}
      memref.store %x, %a[%thread] : {m}
      gpu.barrier
      memref.copy %a, %b : {m} to {m}
      gpu.barrier
      %y = memref.load %b[%other] : {m}
      return %y : f32
    }}"""
    output, remarks = after(rewrite, text)
    assert (output != kg.to_text(kg.parse(text))) == is_private
    assert ("other threads may see" in remarks) != is_private


def test_a_small_copy_does_not_keep_a_large_buffer_alive():
    part = "memref<4xi32, strided<[1]>>"
    _, remarks = after(
        CopyCleanupPass(),
        f"""func.func @f(%k: i32, %i: index) -> i32 {{
          %large = memref.alloc() : memref<1000000xi32>
          memref.store %k, %large[%i] : memref<1000000xi32>
          %start = memref.subview %large[0] [4] [1] : memref<1000000xi32> to {part}
          %t = memref.alloc() : {M}
          memref.copy %start, %t : {part} to {M}
          cf.br ^later
        ^later:
          %x = memref.load %t[%i] : {M}
          return %x : i32
        }}""",
    )
    assert "all of its source's buffer would live on" in remarks


@pytest.mark.parametrize(
    ("scratch", "size", "goes"),
    [("memref<2xi32>", "", True), ("memref<5xi32>", "", False), ("memref<?xi32>", "%n", False)],
)
def test_a_target_moves_above_a_loop_whose_buffers_are_smaller_than_what_goes(scratch, size, goes):
    part = "memref<4xi32, strided<[1]>>"
    output, remarks = after(
        CopyCleanupPass(),
        f"""func.func @f(%n: index, %k: i32) -> memref<100xi32> {{
          %t = memref.alloc() : {M}
          scf.for %i = %n to %n step %n {{
            %s = memref.alloc({size}) : {scratch}
            %x = memref.load %s[%i] : {scratch}
            memref.store %x, %t[%i] : {M}
          }}
          %large = memref.alloc() : memref<100xi32>
          %start = memref.subview %large[0] [4] [1] : memref<100xi32> to {part}
          memref.copy %t, %start : {M} to {part}
          return %large : memref<100xi32>
        }}""",
    )
    assert ("memref.copy" not in output) == goes
    assert ("raise the peak" in remarks) != goes


def test_an_unsigned_loop_counts_its_trips_so():
    report = CopyCleanupPass().run(
        kg.parse(f"""func.func @f(%a: {M}, %b: {M}) {{
          %zero = arith.constant 0 : i8
          %one = arith.constant 1 : i8
          %end = arith.constant 200 : i8
          scf.for unsigned %i = %zero to %end step %one : i8 {{
            memref.copy %a, %b : {M} to {M}
          }}
          return
        }}""")
    )
    assert report.causes[0].bytes == 200 * 16


def test_both_passes_give_a_buffer_one_size():
    m = "memref<100xvector<3xf32>>"
    text = f"""func.func @f(%s: {m}) -> {m} {{
      %t = memref.alloc() : {m}
      memref.copy %s, %t : {m} to {m}
      return %t : {m}
    }}"""
    assert CopyCleanupPass().run(kg.parse(text)).causes[0].bytes == 1600
    assert PlanMemoryPass().run(kg.parse(text)).summary["peak_bytes_before"] == 1600
