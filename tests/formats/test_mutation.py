from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xdsl.irdl import IRDLOperation, irdl_op_definition

from benchmarks import workloads
from tests.formats.mutation import check_reader, damaged, outcome, seeds
from tests.generators import copy_cleanup
from tests.support import data_files
from xdsl_kernelgen.diagnostics import Source
from xdsl_kernelgen.formats.mlir.reader import Reader
from xdsl_kernelgen.formats.mlir.text import new_context

SEEDS = seeds()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.slow
def test_damaged_files_read_or_fail_cleanly(seed):
    rng = Random(seed)
    accepted = [check_reader(damaged(rng, SEEDS)) for _ in range(250)]
    assert 0 < sum(accepted) < len(accepted)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32))
@pytest.mark.slow
def test_the_fast_path_agrees_with_the_general_one_on_repetitive_files(seed):
    rng = Random(seed)
    texts = [copy_cleanup.program(seed), workloads.tensorflow_graph(104), workloads.far_reads(24)]
    data = rng.choice(texts).encode()
    assert check_reader(data)
    check_reader(damaged(rng, [data]))


@pytest.mark.parametrize("path", data_files("corpus/*/*.mlir", exclude=["native", "lstm"]))
@pytest.mark.slow
def test_the_fast_path_agrees_with_the_general_one_on_the_corpus(path):
    assert check_reader(path.read_bytes())


def test_the_fast_path_takes_most_lines():
    reader = Reader(new_context(), Source(workloads.tensorflow_graph(5200), "graph.mlir"))
    reader.parse_module()
    assert reader.lines.hits > 4000


@pytest.mark.parametrize(
    "op",
    [
        '"scf.for"(%i, %i, %i, %i) ({ ^b(%j: index, %k: index): END }) : (index, index, index, index)',
        '"scf.if"(%p) ({ END }, { END }) : (i1)',
    ],
)
def test_a_region_that_ends_in_an_unknown_op_reads_back(op):
    body = op.replace("END", '"other.end"(%i) : (index) -> ()')
    text = f"func.func @f(%i: index, %p: i1) {{\n%r = {body} -> index\nreturn\n}}"
    assert check_reader(text.encode())


def in_a_function(*lines):
    arguments = "%m: memref<4x4xf32>, %n: memref<4x4xf32>, %i: index, %j: index, %x: f32"
    return "\n".join([f"func.func @f({arguments}) {{", *lines, "return", "}"])


@pytest.mark.parametrize(
    "line",
    [
        "memref.store %x, %m[{}, {}] : memref<4x4xf32>",
        "affine.store %x, %m[{}, {}] : memref<4x4xf32>",
        '"other.op"({}) {{note = "{}"}} : (index) -> ()',
    ],
)
def test_lines_that_differ_in_which_values_they_repeat_are_told_apart(line):
    pairs = [("%i", "%i"), ("%i", "%j"), ("%j", "%j"), ("%j", "%i"), ("%i", "%i#0"), ("%j", "%i#0")]
    text = in_a_function(*(line.format(*pair) for pair in pairs * 2))
    assert check_reader(text.encode())


def test_the_fast_path_gives_each_named_op_its_own_payload():
    fills = [f"linalg.fill ins(%x : f32) outs({name} : memref<4x4xf32>)" for name in ("%m", "%n")]
    text = in_a_function(*fills * 3)
    reader = Reader(new_context(), Source(text, "fills.mlir"))
    *ops, _ = reader.parse_module().ops.first.body.ops
    assert reader.lines.hits == 5
    for op in ops:
        payload = op.regions[0].block
        assert list(payload.last_op.operands) == [payload.args[0]]
    assert check_reader(text.encode())


@pytest.mark.parametrize("name", ["f16", "bf16", "f32", "f64", "f80", "f8E5M2", "i32"])
def test_the_fast_path_reads_float_constants_as_the_general_one_does(name):
    words = ["1.0", "-0.0", "0.1", "1.e40", "2.5E-3", "0x3C", "7", "0.100000001490116119"]
    lines = (f"%c{i} = arith.constant {word} : {name}" for i, word in enumerate(words))
    assert check_reader(in_a_function(*lines).encode()) == (name != "i32")


def test_an_alias_that_is_defined_between_two_equal_lines_changes_the_second():
    line = '"other.op"() {a = #other.box<#late>} : () -> ()\n'
    text = f"{line}{line}#late = 7 : i32\n{line}{line}"
    assert check_reader(text.encode())
    assert outcome(text.encode(), fast=True)[0].count("#other.box<7 : i32>") == 2


def test_operands_on_the_next_line_are_not_taken_for_results():
    continued = ["func.return", "%i, %j : index, index"]
    first = in_a_function("func.return", '%a, %b = "other.op"() : () -> (i1, i1)')
    text = first + "\n" + in_a_function(*continued).replace("@f", "@g")
    reader = Reader(new_context(True), Source(text, "in.mlir"))
    assert len(reader.parse_module().ops.last.body.ops.first.operands) == 2


def test_the_fast_path_leaves_out_no_post_init():
    @irdl_op_definition
    class CountingOp(IRDLOperation):
        name = "demo.counting"

        def __post_init__(self):
            self.visits = 0

    ctx = new_context()
    ctx.load_op(CountingOp)
    module = Reader(ctx, Source('"demo.counting"() : () -> ()\n' * 4, "in.mlir")).parse_module()
    assert [op.visits for op in module.ops] == [0] * 4
