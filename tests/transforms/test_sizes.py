"""The formulas that `analysis.sizes` finds, and the layout that `plan-memory` makes of them."""

import random
from itertools import combinations

import pytest

import xdsl_kernelgen as kg
from xdsl_kernelgen.analysis.buffers import BufferAnalysis
from xdsl_kernelgen.analysis.sizes import symbols
from xdsl_kernelgen.transforms.plan_memory.layout import Piece, lay_out

D = "memref<?xi32>"
SHAPE = f"""%shape = memref.alloca() : memref<1xindex>
{{}}
%b = memref.reshape %x(%shape) : ({D}, memref<1xindex>) -> {D}
{{}}
%r = memref.dim %b, %c0 : {D}"""
STORE = "memref.store %{}, %shape[%c0] : memref<1xindex>\n"
STATE = f"""%b = scf.for %i = %c0 to %k step %c4 iter_args(%old = %x) -> {D} {{{{
  %size = memref.dim %old, %c0 : {D}
  %more = arith.addi %size, %{{}} : index
  %new = memref.alloc(%more) : {D}
  scf.yield %new : {D}
}}}}
%r = memref.dim %b, %c0 : {D}"""
ASSERTION = '%same = arith.cmpi eq, %k, %n : index\ncf.assert %same, "unequal"\n'


def formula(body):
    """That of `%r`, where the function ends."""
    module = kg.parse(f"""func.func @f(%x: {D}, %k: index, %p: i1, %y: memref<1xindex>) -> index {{
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %n = memref.dim %x, %c0 : {D}
      {body}
      return %r : index
    }}""")
    analysis = BufferAnalysis(module)
    (function,) = analysis.functions
    end = function.regions[0].blocks[-1].last_op
    return str(analysis.of(function).sizes.at(end, end.operands[0]))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%m = arith.muli %n, %c4 : index\n%r = arith.divsi %m, %c4 : index", "arg0[0]"),
        ("%m = arith.muli %k, %c4 : index\n%r = arith.divsi %m, %c4 : index", "div(4*arg1, 4)"),
        ("%m = arith.muli %n, %n : index\n%r = arith.divui %m, %n : index", "arg0[0]"),
        ("%r = arith.divsi %c4, %n : index", "late0"),
        ("%r = arith.maxui %n, %c0 : index", "arg0[0]"),
        ("%r = arith.minui %k, %c4 : index", "late0"),
        ("%r = arith.maxsi %k, %c0 : index", "max(arg1, 0)"),
        ("%m = arith.addi %k, %c4 : index\n%r = arith.maxsi %k, %m : index", "max(arg1, arg1 + 4)"),
        ("%r = affine.apply affine_map<(d) -> (d ceildiv 4 - 1)>(%n)", "ceildiv(arg0[0], 4) - 1"),
        (
            "%w = arith.index_cast %n : index to i64\n%r = arith.index_cast %w : i64 to index",
            "arg0[0]",
        ),
        (
            "%w = arith.index_cast %n : index to i8\n%r = arith.index_cast %w : i8 to index",
            "wrap(arg0[0], 8)",
        ),
        (
            "%no = arith.cmpi slt, %n, %c0 : index\n%r = arith.select %no, %c4, %n : index",
            "arg0[0]",
        ),
        (
            "%no = arith.cmpi sle, %n, %c0 : index\n%r = arith.select %no, %c4, %n : index",
            "select(3, arg0[0], 0, 4, arg0[0])",
        ),
        ("%no = arith.cmpi ult, %k, %c4 : index\n%r = arith.select %no, %k, %n : index", "late0"),
        (f"%b = memref.alloc(%k) : {D}\n%r = memref.dim %b, %c0 : {D}", "max(arg1, 0)"),
        (
            f"""%b = memref.alloc(%n, %n) : memref<?x3x?xi32>
            %flat = memref.collapse_shape %b [[0, 1, 2]] : memref<?x3x?xi32> into {D}
            %r = memref.dim %flat, %c0 : {D}""",
            "3*arg0[0]*arg0[0]",
        ),
        (SHAPE.format(STORE.format("n"), ""), "arg0[0]"),
        (SHAPE.format(STORE.format("n") + STORE.format("c4"), ""), "late0[0]"),
        (SHAPE.format(f"scf.if %p {{ {STORE.format('n')} }}", ""), "late0[0]"),
        (
            SHAPE.format(
                STORE.format("n") + "memref.copy %y, %shape : memref<1xindex> to memref<1xindex>",
                "",
            ),
            "late0[0]",
        ),
        (STATE.format("c0"), "arg0[0]"),
        (STATE.format("c4"), "late0[0]"),
        (ASSERTION + "%r = arith.muli %k, %c4 : index", "4*arg0[0]"),
        (f"scf.if %p {{ {ASSERTION} }}\n%r = arith.muli %k, %c4 : index", "4*arg1"),
        (ASSERTION.replace("eq", "ne", 1) + "%r = arith.muli %k, %c4 : index", "4*arg1"),
    ],
)
def test_a_formula(body, expected):
    assert formula(body) == expected


def test_a_formula_that_doubles_again_and_again_is_given_up():
    steps = (f"%v{n + 1} = arith.muli %v{n}, %v{n} : index" for n in range(60))
    body = "\n".join(
        ["%v0 = arith.addi %n, %c4 : index", *steps, "%r = arith.addi %v60, %c0 : index"]
    )
    assert "late" in formula(body)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("may_mix", [False, True])
def test_pieces_that_meet_do_not_overlap_at_any_sizes(seed, may_mix):
    generator = random.Random(seed)
    (function,) = kg.parse("func.func @f(%x: memref<?x?xi32>) { return }").ops
    m, n = (symbols.dimension(function.args[0], axis, "x") for axis in range(2))
    pieces = []
    for _ in range(25):
        start = 10 * generator.randrange(30)
        size = generator.choice([1, 3, 16, 512]) * generator.choice([1, m, n, m * n])
        pieces.append(Piece(start, start + 10 * generator.randrange(8), (size,), 16))
    layout = lay_out(pieces, 16, may_mix=may_mix)
    for sizes in (0, 0), (0, 7), (1, 1), (5, 300), (300, 2):

        def at(size, sizes=sizes):
            return max(symbols.evaluated(each, lambda s: sizes[s.operands[0]]) for each in size)

        placed = [
            (p, at(offset) & -16, at(p.size))
            for p, offset in zip(pieces, layout.offsets, strict=True)
        ]
        assert all(offset + size <= at(layout.size) for _, offset, size in placed)
        for (a, low, size), (b, other, other_size) in combinations(placed, 2):
            if a.start <= b.end and b.start <= a.end and size and other_size:
                assert low + size <= other or other + other_size <= low
