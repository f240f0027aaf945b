"""What the analysis of buffers promises any pass, beyond what `copy-cleanup` asks of it."""

import xdsl_kernelgen as kg
from xdsl_kernelgen.analysis.buffers.contents import contents_after
from xdsl_kernelgen.analysis.buffers.grid import Grid
from xdsl_kernelgen.analysis.buffers.overlap import overlaps
from xdsl_kernelgen.analysis.buffers.summaries import CallGraph, Functions
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.analysis.buffers.views import Box, Views

M = "memref<4xi32>"
FILL = f"linalg.fill ins(%k : i32) outs(%t : {M})"
STORE = f"memref.store %k, %t[%i] : {M}"
LOAD = f"%x = memref.load %t[%i] : {M}"


def contents_at_the_load(*lines):
    body = "\n".join([f"%t = memref.alloc() : {M}", *lines, "return"])
    graph = CallGraph(module := kg.parse(f"func.func @f(%i: index, %k: i32) {{\n{body}\n}}"))
    (overlap,) = overlaps(graph, Functions(graph).buffers, {}, Views(True)).values()
    (load,) = (op for op in module.walk() if op.name == "memref.load")
    return contents_after(Timeline(overlap), load, *overlap.buffers.roots_of(load.memref))


def test_a_contents_lasts_from_one_full_overwrite_to_the_next():
    contents = contents_at_the_load(FILL, FILL, STORE, LOAD, FILL, STORE)
    assert [write.op.location.line.data for write in contents.writes()] == [4, 5]
    assert [read.op.name for read in contents.reads()] == ["memref.load"]
    assert contents.end.op.location.line.data == 7


def test_what_an_earlier_iteration_left_is_not_undefined():
    assert contents_at_the_load(STORE, LOAD, FILL).start is None
    assert contents_at_the_load("affine.for %j = 0 to 2 {", STORE, LOAD, FILL, "}") is None


def test_a_box_across_a_cut_is_in_no_cell():
    left, right, across = (Box(0, (bounds,)) for bounds in [(0, 3), (4, 7), (2, 5)])
    grid = Grid(0, [left, right])
    assert [grid.cell_of(box) for box in (left, right, across)] == [(0,), (1,), None]
