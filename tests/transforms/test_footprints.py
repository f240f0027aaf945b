"""Which loop nests overwrite a buffer, and which can work in place.

In the sketches, `for i` is a loop from 0 to 8, and `for i 0 n 4` gives the bounds and the step.
`put t i j` stores to `%t[%i, %j]`, and `get a i j` loads from `%a`. A number is a constant.
"""

import re

import pytest

import xdsl_kernelgen as kg
from xdsl_kernelgen.analysis.buffers import BufferAnalysis
from xdsl_kernelgen.analysis.buffers.stored_values import starts_a_value
from xdsl_kernelgen.analysis.buffers.tiles import with_its_mask
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

M, D, V = "memref<8x8xi32>", "memref<?xi32>", "vector<4xi32>"
TYPES = {"d": D, "e": D, "one": "memref<1x8xi32>", "bits": "memref<8xi1>"}
MAP = "affine_map<(i, j) -> (i, j)>"


def _name(word):
    return f"%c{word}" if word.isdigit() else f"%{word}"


def _expanded(number, line):
    word, *rest = line.split() or [""]
    if word == "for":
        i, low, high, step = map(_name, [*rest, *["0", "8", "1"][len(rest) - 1 :]])
        return f"scf.for {i} = {low} to {high} step {step} {{"
    if word not in ("get", "put"):
        return line
    place = f"%{rest[0]}[{', '.join(map(_name, rest[1:]))}] : {TYPES.get(rest[0], M)}"
    return f"%got{number} = memref.load {place}" if word == "get" else f"memref.store %k, {place}"


def function(sketch):
    """`%a` and `%e` hold something. The sketch is to write one of the other buffers."""
    body = "\n".join(_expanded(*each) for each in enumerate(re.split(r"\n| ; ", sketch)))
    constants = "\n".join(f"%c{n} = arith.constant {n} : index" for n in range(17))
    return f"""func.func @f(%n: index, %m: index, %k: i32, %p: i1, %v: {V}, %lanes: vector<4xi1>,
        %x: {M}, %y: {D}) {{
      {constants}
      %a = memref.alloc() : {M}
      %e = memref.alloc(%n) : {D}
      memref.copy %x, %a : {M} to {M}
      memref.copy %y, %e : {D} to {D}
      %t = memref.alloc() : {M}
      %d = memref.alloc(%n) : {D}
      %one = memref.alloc() : {TYPES["one"]}
      %bits = memref.alloc() : {TYPES["bits"]}
      {body}
      {"}" * (body.count("{") - body.count("}"))}
      return
    }}"""


def apply(expression, *operands, op="apply", name="at"):
    names = ", ".join("ab"[: len(operands)])
    values = ", ".join(map(_name, operands))
    return f"%{name} = affine.{op} affine_map<({names}) -> ({expression})>({values})"


def tile(name, offsets, sizes, strides="1, 1"):
    """Defines `%name_tile`. Returns that line, and the view as an operand."""
    shape = "x".join(size if size.isdigit() else "?" for size in sizes.split(", "))
    first, second = map(int, strides.split(", "))
    kind = f"memref<{shape}xi32, strided<[{8 * first}, {second}], offset: ?>>"
    view = f"memref.subview %{name}[{offsets}] [{sizes}] [{strides}] : {M} to {kind}"
    return f"%{name}_tile = {view}", f"%{name}_tile : {kind}"


def filled(*arguments):
    line, operand = tile("t", *arguments)
    return f"{line} ; linalg.fill ins(%k : i32) outs({operand})"


def transfer(place, rest="{in_bounds = [true]}", kind=M):
    return f"vector.transfer_write %v, {place}{rest} : {V}, {kind}"


def added(source, target):
    (first, operand), (second, result) = tile("a", *source), tile("t", *target)
    return f"{first} ; {second} ; linalg.add ins(%a_tile, {operand}, {operand.split(' : ')[1]}) outs({result})"


LEFT = apply("4, b - a", "i", "n", op="min", name="left")
MASK = "%mask = vector.create_mask %left : vector<4xi1>"
MASKED = ", %mask {in_bounds = [true]}"
COLUMNS = " {in_bounds = [true], permutation_map = affine_map<(i, j) -> (i)>}"
UNSIGNED = "scf.for unsigned %i = %c0 to %n step %c1 {"
ROWS = f"%rows = memref.expand_shape %t [[0], [1, 2]] output_shape [8, 2, 4] : {M} into memref<8x2x4xi32>"
ROW, ROW_TYPE = tile("t", "%i, 0", "1, 8")[0], "memref<1x8xi32, strided<[8, 1], offset: ?>>"
INPUT, SQUARE = (tile(name, "%i, %j", "2, 2") for name in "at")

OVERWRITES = {
    "elements": "for i ; for j ; put t i j",
    "permuted": "for j ; for i ; put t i j",
    "shifted": f"for i 3 11 ; for j ; {apply('a - 3', 'i')} ; put t at j",
    "affine": f"affine.for %i = 0 to 8 {{ ; affine.for %j = 2 to 10 {{ ; affine.store %k, %t[%i, %j - 2] : {M}",
    "parallel": "scf.parallel (%i, %j) = (%c0, %c0) to (%c8, %c8) step (%c1, %c1) { ; put t i j",
    "two counters in one dimension": f"scf.forall (%i, %l, %j) in (2, 4, 8) {{ ; {apply('a * 4 + b', 'i', 'l')} ; put t at j",
    "a batch of one": "for i 0 1 ; for j ; put one i j",
    "tiles": f"for i 0 8 2 ; for j 0 8 4 ; {filled('%i, %j', '2, 4')}",
    "partial tiles": f"for i 0 8 3 ; {apply('3, 8 - a', 'i', op='min')} ; {filled('%i, 0', '%at, 8')}",
    "loops within tiles": """affine.for %tile = 0 to %n step 4 {
        affine.for %i = affine_map<(a) -> (a)>(%tile) to min affine_map<(a)[n] -> (a + 4, n)>(%tile)[%n] {
        put d i""",
    "a dynamic size": "for i 0 n ; put d i",
    "counted tiles": f"""{apply("a ceildiv 4", "n", name="count")} ; scf.forall (%l) in (%count) {{
        {apply("a * 4", "l", name="i")} ; {LEFT} ; {MASK} ; {transfer("%d[%i]", MASKED, D)}""",
    "vectors": f"for i ; for j 0 8 4 ; {transfer('%t[%i, %j]')}",
    "columns": f"for i 0 8 4 ; for j ; {transfer('%t[%i, %j]', COLUMNS)}",
    "stores of vectors": f"for i ; for j 0 8 4 ; vector.store %v, %t[%i, %j] : {M}, {V}",
    "a mask": f"for i 0 n 4 ; {LEFT} ; {MASK} ; {transfer('%d[%i]', MASKED, D)}",
    "a mask around": f"for i 0 n 4 ; {LEFT} ; {MASK} ; vector.mask %mask {{ {transfer('%d[%i]', kind=D)} }} : vector<4xi1>",
    "lanes out of bounds": f"for i 0 n 4 ; {transfer('%d[%i]', '', D)}",
    "another shape": f"{ROWS} ; for i ; for j 0 2 ; for l 0 4 ; memref.store %k, %rows[%i, %j, %l] : memref<8x2x4xi32>",
    "a collapsed row": f"""for i ; {ROW}
        %flat = memref.collapse_shape %t_tile [[0, 1]] : {ROW_TYPE} into memref<8xi32, strided<[1], offset: ?>>
        linalg.fill ins(%k : i32) outs(%flat : memref<8xi32, strided<[1], offset: ?>>)""",
    "a sum in each element": "for i ; for j ; put t i j ; for l ; get t i j ; put t i j",
    "an update in place": "for i ; for j ; get t i j ; put t i j",
    "a row is read, and then set": "for i ; for j ; get t i j ; } ; for j ; put t i j",
}
OTHERS = {
    "a late start": "for i 1 8 ; for j ; put t i j",
    "an early end": "for i 0 7 ; for j ; put t i j",
    "a shift": f"for i 0 8 ; for j ; {apply('a + 1', 'i')} ; put t at j",
    "gaps": "for i 0 8 2 ; for j ; put t i j",
    "no trips": "for l 0 0 ; for i ; for j ; put t i j",
    "perhaps no trips": "for i ; for l 0 m ; for j ; put t i j",
    "each element twice": "for i ; for l 0 2 ; for j ; put t i j",
    "another size": "for i 0 m ; put d i",
    "unsigned bounds": f"{UNSIGNED} ; put d i",
    "bounds that may wrap": f"{apply('a + b', 'm', 'n', name='end')} ; for i m end ; {apply('a - b', 'i', 'm')} ; put d at",
    "the diagonal": "for i ; put t i i",
    "a triangle": "for i ; for j 0 i ; put t i j",
    "a branch": "for i ; for j ; scf.if %p { ; put t i j",
    "backwards from the start": f"for i ; for j ; {apply('0 - a', 'i')} ; put t at j",
    "an offset from memory": "for i ; %word = memref.load %x[%i, %i] : memref<8x8xi32>\n%end = arith.index_cast %word : i32 to index ; for j 0 end ; put t i j",
    "tiles with gaps": f"for i 0 8 4 ; {filled('%i, 0', '2, 8')}",
    "tiles that overlap": f"for i 0 8 4 ; {apply('8 - a', 'i')} ; {filled('%i, 0', '%at, 8')}",
    "a tile that is transposed onto itself": f"""for i 0 8 2 ; for j 0 8 2 ; {SQUARE[0]}
        linalg.transpose ins({SQUARE[1]}) outs({SQUARE[1]}) permutation = [1, 0]""",
    "strides": f"for i 0 8 4 ; {filled('%i, 0', '4, 8', '0, 1')}",
    "tiles that end early": f"for i 0 8 3 ; {apply('3, 7 - a', 'i', op='min')} ; {filled('%i, 0', '%at, 8')}",
    "tiles that shrink": f"for i 0 8 4 ; {apply('4, 8 - a * 2', 'i', op='min')} ; {filled('%i, 0', '%at, 8')}",
    "any mask": f"for i ; for j 0 8 4 ; {transfer('%t[%i, %j]', ', %lanes {in_bounds = [true]}')}",
    "any mask around": f"for i ; for j 0 8 4 ; vector.mask %lanes {{ {transfer('%t[%i, %j]')} }} : vector<4xi1>",
    "a short mask": f"%mask = vector.constant_mask [3] : vector<4xi1> ; for i ; for j 0 8 4 ; {transfer('%t[%i, %j]', MASKED)}",
    "a mask around one vector": f"""%all = vector.broadcast %k : i32 to vector<8x8xi32>
        %mask = vector.create_mask %m, %m : vector<8x8xi1>
        vector.mask %mask {{ vector.transfer_write %all, %t[%c0, %c0] : vector<8x8xi32>, {M} }} : vector<8x8xi1>""",
    "a mask on the batch": f"""%row = vector.broadcast %k : i32 to vector<1x4xi32>
        %mask = vector.create_mask %m, %c4 : vector<1x4xi1> ; for j 0 8 4
        vector.transfer_write %row, %one[%c0, %j], %mask : vector<1x4xi32>, {TYPES["one"]}""",
    "packed bits": "for i 0 8 4 ; vector.transfer_write %lanes, %bits[%i] : vector<4xi1>, memref<8xi1>",
    "a transposed view": f"""for i ; {ROW}
        %other = memref.reinterpret_cast %t_tile to offset: [0], sizes: [8], strides: [1] : {ROW_TYPE} to memref<8xi32>
        linalg.fill ins(%k : i32) outs(%other : memref<8xi32>)""",
    "a tile that is added to": f"""for i ; {ROW}
        linalg.generic {{indexing_maps = [{MAP}], iterator_types = ["parallel", "parallel"]}} outs(%t_tile : {ROW_TYPE}) {{
        ^bb0(%old: i32): ; linalg.yield %old : i32 ; }}""",
    "a read of the row before": f"for i ; for j ; {apply('a - 1, 0', 'i', op='max')} ; get t at j ; put t i j",
    "a later read of the next row": f"for i ; for j ; put t i j ; {apply('a + 1', 'i')} ; get t at j",
    "a later write to another element": "for i ; for j ; put t i j ; put t j i",
    "an earlier write": "for i ; for j ; scf.if %p { ; put t i j ; } ; put t i j ; put t 0 0",
}


def starts_a_value_at_the_top(sketch):
    module = kg.parse(function(sketch))
    module.verify()
    buffers = BufferAnalysis(module).of(module.ops.first)
    *_, last, _ = module.ops.first.body.ops
    writes = (access for each in buffers.flow.accesses.values() for access in each)
    timeline = buffers.timeline
    ops = (timeline.overwriter(write) for write in writes if starts_a_value(timeline, write))
    return any(with_its_mask(op) is last for op in ops)


@pytest.mark.parametrize("name", [*OVERWRITES, *OTHERS])
def test_whether_a_nest_overwrites_a_buffer(name):
    assert starts_a_value_at_the_top((OVERWRITES | OTHERS)[name]) == (name in OVERWRITES)


READ = f"%w = vector.transfer_read %e[%i], %k REST : {D}, {V}"
FLAT = f"%flat = memref.collapse_shape %a [[0, 1]] : {M} into memref<64xi32>"
WIDE = f"""{FLAT}
%wide = memref.expand_shape %flat [[0, 1]] output_shape [4, 16] : memref<64xi32> into memref<4x16xi32>"""
IN_PLACE = {
    "elements": "for i ; for j ; get a i j ; put t i j",
    "a row at a time": "for i ; for j ; get a i j ; get a i 0 ; } ; for j ; put t i j",
    "tiles": f"for i 0 8 2 ; {added(('%i, 0', '2, 8'), ('%i, 0', '2, 8'))}",
    "masks": f"""for i 0 n 4 ; {LEFT} ; {MASK} ; {READ.replace("REST", MASKED)}
        {transfer("%d[%i]", MASKED, D)}""",
    "a loop of one trip": "for l 0 1 ; for i ; for j ; get a i j ; put t i j",
}
APART = {
    "transposed": "for i ; for j ; get a j i ; put t i j",
    "a neighbour": f"for i ; for j ; {apply('a - 1', 'j')} ; get a i at ; put t i j",
    "the start of the row": "for i ; for j ; get a i 0 ; put t i j",
    "a read after the write": "for i ; for j ; put t i j ; get a i j",
    "a write to the input": "for i ; for j ; put a i j ; get a i j ; put t i j",
    "a read after the nest": "for i ; for j ; get a i j ; put t i j ; } ; } ; get a 0 0",
    "a longer read": f"for i ; for j ; %w = vector.transfer_read %a[%i, %j], %k : {M}, {V} ; put t i j",
    "a vector that runs into the next row": f"""for i ; %w = vector.load %a[%i, %m] : {M}, {V}
        for j ; put t i j""",
    "rows of another length": f"""{WIDE} ; for i ; for j
        scf.if %p {{ ; %w = memref.load %wide[%i, %j] : memref<4x16xi32> ; }} ; put t i j""",
    "a transposed tile": f"""for i 0 8 2 ; for j 0 8 2 ; {INPUT[0]} ; {SQUARE[0]}
        linalg.transpose ins({INPUT[1]}) outs({SQUARE[1]}) permutation = [1, 0]""",
    "a reversed tile": f"for i ; {added(('%i, 7', '1, 8', '1, -1'), ('%i, 0', '1, 8'))}",
    "an outer loop that reads it again": "for l 0 2 ; for i ; for j ; get a i j ; put t i j",
}


@pytest.mark.parametrize("name", [*IN_PLACE, *APART])
def test_whether_a_nest_works_in_place(name):
    summary = PlanMemoryPass().run(kg.parse(function((IN_PLACE | APART)[name]))).summary
    assert summary["ops_in_place"] == (name in IN_PLACE)
