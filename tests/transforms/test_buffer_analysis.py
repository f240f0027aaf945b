"""What the analysis of buffers promises any pass, beyond what `copy-cleanup` asks of it."""

from unittest.mock import patch

import pytest

import xdsl_kernelgen as kg
from tests.audit import audited
from tests.support import ROOT
from xdsl_kernelgen.analysis.buffers import BufferAnalysis
from xdsl_kernelgen.analysis.buffers.access_index import Grid
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.analysis.buffers.views import Box, Views
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

M = "memref<4xi32>"
FILL = f"linalg.fill ins(%k : i32) outs(%t : {M})"
STORE = f"memref.store %k, %t[%i] : {M}"
LOAD = f"%x = memref.load %t[%i] : {M}"
CASES = sorted((ROOT / "tests/filecheck/transforms/copy_cleanup").glob("*.mlir"))


def value_at_the_load(*lines):
    body = "\n".join([f"%t = memref.alloc() : {M}", *lines, "return"])
    module = kg.parse(f"func.func @f(%i: index, %k: i32) {{\n{body}\n}}")
    buffers = BufferAnalysis(module).of(module.ops.first)
    (load,) = (op for op in module.walk() if op.name == "memref.load")
    return buffers.stored_value_after(load, buffers.temporary_of(load.memref))


def test_a_stored_value_lasts_from_one_full_overwrite_to_the_next():
    stored = value_at_the_load(FILL, FILL, STORE, LOAD, FILL, STORE)
    assert [write.op.location.line.data for write in stored.writes()] == [4, 5]
    assert [read.op.name for read in stored.reads()] == ["memref.load"]
    assert stored.end.op.location.line.data == 7


def test_what_an_earlier_iteration_left_is_not_undefined():
    assert value_at_the_load(STORE, LOAD, FILL).start is None
    assert value_at_the_load("affine.for %j = 0 to 2 {", STORE, LOAD, FILL, "}") is None


def test_a_box_across_a_cut_is_in_no_cell():
    left, right, across = (Box(0, (bounds,)) for bounds in [(0, 3), (4, 7), (2, 5)])
    grid = Grid(0, [left, right])
    assert [grid.cell_of(box) for box in (left, right, across)] == [(0,), (1,), None]


def test_both_passes_give_a_buffer_the_same_size():
    """A `vector<3xf32>` takes 16 bytes."""
    buffer = "memref<100xvector<3xf32>>"
    module = kg.parse(
        f"""func.func @f(%in: {buffer}) -> {buffer} {{
          %t = memref.alloc() : {buffer}
          memref.copy %in, %t : {buffer} to {buffer}
          return %t : {buffer}
        }}"""
    )
    assert CopyCleanupPass().run(module).causes[0].bytes == 1600
    assert PlanMemoryPass().run(module).summary["peak_bytes_before"] == 1600


THROUGH_A_VIEW = f"""func.func @f(%out: {M}, %k: i32) {{
  %t = memref.alloc() : {M}
  %view = memref.cast %t : {M} to memref<?xi32>
  linalg.fill ins(%k : i32) outs(%view : memref<?xi32>)
  linalg.add ins(%t, %t : {M}, {M}) outs(%t : {M})
  memref.copy %t, %out : {M} to {M}
  return
}}"""


def clean_up_audited(cases):
    with audited():
        for text in cases.split("// -----\n"):
            CopyCleanupPass(assume_noalias=True).run(kg.parse(text, allow_unregistered=True))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_each_rewrite_keeps_the_analysis_true(path):
    clean_up_audited(path.read_text())


@pytest.mark.parametrize(
    ("cls", "update"),
    [
        (Timeline, "op_moved"),
        (Timeline, "op_erased"),
        (Timeline, "operand_replaced"),
        (Timeline, "root_replaced"),
        (Views, "forget"),
    ],
)
def test_the_audit_notices_a_missing_update(cls, update):
    cases = "// -----\n".join([THROUGH_A_VIEW, *(path.read_text() for path in CASES[::-1])])
    clean_up_audited(THROUGH_A_VIEW)
    with patch.object(cls, update, lambda *_: None), pytest.raises(AssertionError):
        clean_up_audited(cases)
