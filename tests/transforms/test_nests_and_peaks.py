"""The two buffer passes on loop nests, on copies that could raise the peak, and on their kin."""

import re

import pytest

import xdsl_kernelgen as kg
from tests.generators import nests
from tests.properties import check_properties, run_pass
from tests.support import data_path
from tests.transforms import both_passes, native_nests
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.copy_cleanup.range_maximum import RangeMaximum
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

M = "memref<4x4xi32>"
MAPS = 'indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]'


def kind(name):
    """A name gives the rows of its buffer after an underscore. A `p` there makes it a part."""
    rows = re.search(r"_(p?)(\d+)$", name)
    if not rows:
        return M
    return f"memref<{rows[2]}x4xi32{', strided<[4, 1], offset: ?>' * bool(rows[1])}>"


def mix(source, target):
    """It reads all of `source` for each element, and so cannot work in place."""
    return f"""linalg.generic {{indexing_maps = [affine_map<(i, j, l) -> (l, j)>, affine_map<(i, j, l) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}} ins(%{source} : {kind(source)}) outs(%{target} : {kind(target)}) {{
    ^bb0(%in: i32, %out: i32):
      %scaled = arith.muli %out, %k : i32
      %sum = arith.addi %in, %scaled : i32
      linalg.yield %sum : i32
    }}"""


def loops(*lines):
    body = "\n".join(lines)
    return f"affine.for %i = 0 to 4 {{\naffine.for %j = 0 to 4 {{\n{body}\n}}\n}}"


def part(name, whole, first):
    rows, offset = name.rpartition("_p")[2], int(first) * 4 if first.isdigit() else "?"
    exact = kind(name).replace("?", str(offset))
    view = f"memref.subview %{whole}[{first}, 0] [{rows}, 4] [1, 1] : {kind(whole)} to {exact}"
    if exact == kind(name):
        return f"%{name} = {view}"
    return f"%{name}_exact = {view}\n%{name} = memref.cast %{name}_exact : {exact} to {kind(name)}"


WORDS = {
    "new": lambda *names: "\n".join(f"%{n} = memref.alloc() : {kind(n)}" for n in names),
    "free": lambda name: f"memref.dealloc %{name} : {kind(name)}",
    "fill": lambda name: f"linalg.fill ins(%k : i32) outs(%{name} : {kind(name)})",
    "make": lambda a, b: f"{WORDS['new'](b)}\n{WORDS['fill'](b)}\n{mix(a, b)}",
    "mix": mix,
    "part": part,
    "copy": lambda a, b: f"memref.copy %{a}, %{b} : {kind(a)} to {kind(b)}",
    "add": lambda a, b: f"linalg.add ins(%{a}, %{a} : {kind(a)}, {kind(a)}) outs(%{b} : {kind(b)})",
    "update": lambda name: (
        f"""linalg.generic {{{MAPS}}} outs(%{name} : {kind(name)}) {{
        ^bb0(%old: i32):
          %changed = arith.addi %old, %k : i32
          linalg.yield %changed : i32
        }}"""
    ),
    "loop-copy": lambda a, b, at="%i, %j": loops(
        f"%e = affine.load %{a}[{at}] : {kind(a)}", f"affine.store %e, %{b}[%i, %j] : {kind(b)}"
    ),
    "loop-fill": lambda name: loops(f"affine.store %k, %{name}[%i, %j] : {kind(name)}"),
    "loop-add": lambda a, b: loops(
        f"%e = affine.load %{a}[%i, %j] : {kind(a)}",
        "%sum = arith.addi %e, %k : i32",
        f"affine.store %sum, %{b}[%i, %j] : {kind(b)}",
    ),
}


def program(sketch, result="", before=""):
    """`%x` is the input and `%y` the output. `%u` and `%w` may overlap."""
    lines = [line.split() for line in sketch.split(" ; ")]
    body = "\n".join(WORDS[w](*rest) if w in WORDS else " ".join([w, *rest]) for w, *rest in lines)
    constants = "\n".join(f"%c{n} = arith.constant {n} : index" for n in range(9))
    apart = f"{M} {{llvm.noalias}}"
    return f"""{before}
    func.func @f(%x: {apart}, %y: {apart}, %u: {M}, %w: {M}, %k: i32, %p: i1) -> ({result and kind(result)}) {{
      {constants}
      {body}
      return {result and f"%{result} : {kind(result)}"}
    }}"""


def cleaned(text):
    """The output, which means the same, and the remarks on the copies that stay."""
    check_properties(CopyCleanupPass(), text)
    report = run_pass(CopyCleanupPass(), module := kg.parse(text))
    return kg.to_text(module), [each.message for each in report.remarks if not each.applied]


def peak(text, *passes):
    module = kg.parse(text)
    for rewrite in passes:
        run_pass(rewrite, module)
    return run_pass(PlanMemoryPass(), module).summary["lower_bound_bytes"]


def vector_rows(target, source=None, between=""):
    read = f"%v = vector.transfer_read %{source}[%i, %c0], %k {between} : {M}, vector<4xi32>"
    made = read if source else "%v = arith.constant dense<7> : vector<4xi32>"
    write = f"vector.transfer_write %v, %{target}[%i, %c0] : vector<4xi32>, {M}"
    return f"scf.for %i = %c0 to %c4 step %c1 {{ ; {made} ; {write} ; }}"


TILES = "scf.for %i = %c0 to %c4 step %c2 { ; part from_p2 a %i ; part to_p2 b %i ; copy from_p2 to_p2 ; }"
COPY_NESTS = {"scalars": "loop-copy a b", "vectors": vector_rows("b", "a"), "tiles": TILES}


@pytest.mark.parametrize("name", COPY_NESTS)
def test_a_nest_that_copies_goes(name):
    output, kept = cleaned(program(f"make x a ; new b ; {COPY_NESTS[name]} ; mix b y"))
    assert (kept, output.count("memref.alloc"), "for" in output) == ([], 1, False)


@pytest.mark.parametrize("name", COPY_NESTS)
def test_a_nest_that_is_needed_stays_as_it_was_and_says_why(name):
    text = program(f"make x a ; new b ; {COPY_NESTS[name]} ; mix x b ; mix x a ; mix a y ; mix b y")
    output, (kept,) = cleaned(text)
    assert output == kg.to_text(kg.parse(text))
    assert kept.startswith("copy kept: needed")


OUTER = f"%e = affine.load %a[%i, %j] : {M}", f"affine.store %e, %b[%i, %j] : {M}"
PAD = "%mask = vector.constant_mask [3] : vector<4xi1>"
ANY = "%mask = vector.broadcast %p : i1 to vector<4xi1>"


@pytest.mark.parametrize(
    "nest",
    [
        "loop-copy a b %j,%i",
        loops(*OUTER, "vector.print %e : i32"),
        loops(*OUTER, f"affine.store %k, %y[%i, %j] : {M}"),
        loops(*OUTER, "scf.while : () -> () { ; scf.condition(%p) ; } do { ; scf.yield ; }"),
        f"{PAD} ; {vector_rows('b', 'a', ', %mask')}",
        f"{ANY} ; {vector_rows('b', 'a', ', %mask')}",
        "make x big_8 ; loop-copy big_8 b ; mix big_8 y",
        f"""%v = vector.transfer_read %a[%c0, %c0], %k : {M}, vector<1x4xi32>
        scf.for %i = %c0 to %c4 step %c1 {{ ; vector.transfer_write %v, %b[%i, %c0] : vector<1x4xi32>, {M} ; }}""",
        f"""scf.for %i = %c0 to %c4 step %c2 {{ ; scf.for %j = %c0 to %c4 step %c2 {{
        %v = vector.transfer_read %a[%i, %j], %k {{permutation_map = affine_map<(i, j) -> (j, i)>}} : {M}, vector<2x2xi32>
        vector.transfer_write %v, %b[%i, %j] : vector<2x2xi32>, {M} ; }} ; }}""",
        loops("%at = arith.index_cast %i : index to i32", f"affine.store %at, %b[%i, %j] : {M}"),
    ],
)
def test_a_nest_that_does_more_or_other_is_no_copy(nest):
    text = program(
        f"make x a ; new b c ; {nest} ; copy b c ; mix x c ; mix b y ; mix c y ; mix a y"
    )
    report = run_pass(CopyCleanupPass(), module := kg.parse(text))
    assert kg.to_text(module) == kg.to_text(kg.parse(text))
    assert len(report.remarks) == 1


def test_a_nest_between_buffers_that_may_overlap_is_no_copy():
    text = program("new a ; copy x a ; loop-copy u w ; mix a y")
    assert len(run_pass(CopyCleanupPass(), kg.parse(text)).remarks) == 1


@pytest.mark.parametrize("fill", ["loop-fill z", vector_rows("z")])
def test_a_nest_that_fills_is_repeated_as_it_is_written(fill):
    layers = "new a b ; copy z a ; mix x a ; copy z b"
    text = program(f"new z ; {fill} ; {layers} ; mix a b ; mix b z ; mix z y")
    output, kept = cleaned(text)
    store = "affine.store" if "loop" in fill else "vector.transfer_write"
    assert (kept, output.count(store), "linalg.fill" in output) == ([], 3, False)


@pytest.mark.parametrize(
    ("fill", "store"), [("loop-fill z", "affine.store"), (vector_rows("z"), "memref.store")]
)
def test_a_fill_that_moves_to_other_strides_stays_valid(fill, store):
    columns = "memref<4x4xi32, strided<[8, 2]>>"
    view = f"%even = memref.subview %all[0, 0] [4, 4] [1, 2] : memref<4x8xi32> to {columns}"
    text = program(f"new z ; {fill} ; {view} ; memref.copy %z, %even : {M} to {columns}")
    output, kept = cleaned(text.replace("%k: i32", "%k: i32, %all: memref<4x8xi32>"))
    assert (kept, store in output, "linalg" in output) == ([], True, False)


def test_a_fill_that_moves_up_takes_its_bounds_along():
    bound = "%four = arith.constant 4 : index"
    fill = vector_rows("b").replace("%c4", "%four")
    sketch = f"make x r_1 ; new b ; {bound} ; {fill} ; part to_p1 b 1 ; copy r_1 to_p1"
    output, kept = cleaned(program(sketch, result="b"))
    assert (kept, "vector.transfer_write" in output) == ([], True)
    assert output.index("arith.constant 4", output.index("memref.alloc")) < output.index("scf.for")


@pytest.mark.parametrize(
    ("sketch", "result"),
    [
        ("new a ; copy x a ; loop-add a a", "a"),
        ("new a ; copy x a ; update a", "a"),
        ("new a ; loop-add u a ; copy a u", ""),
        ("new a ; copy u a ; loop-add a u", ""),
        ("copy x y ; loop-add x y", ""),
    ],
)
def test_a_copy_gives_way_to_an_elementwise_update(sketch, result):
    assert cleaned(program(sketch, result))[1] == []


@pytest.mark.parametrize(
    "sketch",
    [
        "new a ; copy u a ; fill w ; update a",
        "new a ; copy x a ; mix a y ; update a",
        "new a ; copy x a ; scf.if %p { ; update a ; }",
        "new a ; copy x a ; part top_p1 a 0 ; update top_p1",
        "new a ; copy x a ; mix u a",
        "new a ; copy u w ; update w ; fill a",
    ],
)
def test_an_update_cannot_always_read_the_source(sketch):
    assert len(cleaned(program(sketch, result="a"))[1]) == 1


CACHE = f"%cache = memref.get_global @cache : {M}"
STEP = f"{CACHE} ; new a ; copy cache a ; part row_p1 a 1 ; mix u row_p1 ; mix a w ; copy a cache"
GLOBAL = f'memref.global "private" @cache : {M} = dense<1>'
SEEN = "func.func @{}{} {{\n" + CACHE + "\n{}\n}}"


@pytest.mark.parametrize(
    ("before", "copies"),
    [
        (GLOBAL, 0),
        (GLOBAL.replace('"private"', ""), 2),
        (GLOBAL + SEEN.format("get", f"() -> {M}", f"return %cache : {M}"), 2),
        (
            GLOBAL
            + SEEN.format(
                "store",
                f"(%table: memref<{M}>)",
                f"memref.store %cache, %table[] : memref<{M}>\nreturn",
            ),
            2,
        ),
        (f"{GLOBAL}\n{CACHE.replace('%cache', '%outside')}", 2),
        (
            f"{GLOBAL}\nfunc.func private @id(%m: {M}) {{ return }}"
            + SEEN.format("pass", "()", f"func.call @id(%cache) : ({M}) -> ()\nreturn"),
            2,
        ),
    ],
)
def test_no_argument_overlaps_a_global_that_no_caller_can_get(before, copies):
    summary = run_pass(CopyCleanupPass(), kg.parse(program(STEP, before=before))).summary
    assert summary["copies_kept"] == copies


@pytest.mark.parametrize(
    ("between", "copies"),
    [("new z", 1), ("fill w", 2), ('cf.assert %p, "valid"', 1), ("mix a y", 2)],
)
def test_the_copy_of_a_cache_moves_above_the_new_row(between, copies):
    sketch = (
        f"new a ; fill a ; make x r_1 ; {between} ; copy u a ; part row_p1 a 1 ; copy r_1 row_p1"
    )
    assert len(cleaned(program(sketch, result="a"))[1]) == copies


@pytest.mark.parametrize(
    ("between", "reason"),
    [
        ("new c_1 ; fill c_1 ; mix c_1 y ; free c_1", None),
        ("new c_1 d_2 ; fill d_2 ; mix d_2 y ; free c_1 ; free d_2", "only after 'memref.alloc'"),
        ("func.call @other() : () -> ()", "only after 'func.call'"),
        (" ; ".join(["fill y"] * 130), "long before the last read"),
    ],
    ids=["fits", "too large", "a call", "too far"],
)
def test_a_free_moves_down_if_that_keeps_the_heap_low(between, reason):
    sketch = f"make x a ; part top_p2 a 0 ; new b_2 ; copy top_p2 b_2 ; free a ; {between} ; mix b_2 y ; free b_2"
    _, kept = cleaned(program(sketch, before="func.func private @other()"))
    assert [reason in each for each in kept] == [True] * bool(reason)


def concatenated(between="new z", second="2"):
    return f"""make x a ; part a0_p2 a 0 ; part a1_p2 a 2 ; new b_8 ; fill b_8 ; part b0_p2 b_8 0 ;
    part b1_p2 b_8 {second} ; copy a0_p2 b0_p2 ; {between} ; copy a1_p2 b1_p2""".replace(
        ";\n", "; "
    )


@pytest.mark.parametrize(
    ("sketch", "copies"),
    [
        (concatenated(), 0),
        (concatenated(second="3"), 2),
        (concatenated("update a0_p2"), 2),
        (concatenated("mix b0_p2 y"), 2),
        (concatenated("scf.if %p {") + " ; }", 2),
    ],
)
def test_the_parts_of_one_buffer_are_computed_in_the_next(sketch, copies):
    assert len(cleaned(program(sketch, result="b_8"))[1]) == copies


def test_the_concatenations_of_a_dense_block_lie_within_the_last():
    sketch = """make x room_8 ; make room_8 more_8 ; make more_8 a_1 ; make a_1 b_1 ; new ab_2 ; part ab0_p1 ab_2 0 ;
    part ab1_p1 ab_2 1 ; copy a_1 ab0_p1 ; copy b_1 ab1_p1 ; make ab_2 c_1 ; new abc_3 ; part abc0_p1 abc_3 0 ;
    part abc1_p1 abc_3 1 ; part abc2_p1 abc_3 2 ; copy a_1 abc0_p1 ; copy b_1 abc1_p1 ; copy c_1 abc2_p1 ; mix abc_3 y"""
    assert cleaned(program(sketch.replace(";\n", "; ")))[1] == []


BUSY = "func.func private @busy(%x: TYPE, %y: TYPE, %k: i32) {{\n{}\n{}\nreturn\n}}".format(
    WORDS["make"]("x", "big_8"), mix("big_8", "y")
).replace("TYPE", M)
CALL = f"func.call @busy(%x, %y, %k) : ({M}, {M}, i32) -> ()"
PADDED = "new b_8 ; fill b_8 ; part to_p4 b_8 2 ; copy a to_p4 ; mix b_8 y"
CARRIED = f"""make x first ; %last = scf.for %n = %c0 to %c4 step %c1 iter_args(%old = %first) -> ({M}) {{ ;
    make x big_8 ; mix big_8 old ; make old t ; new next ; copy t next ; scf.yield %next : {M} ; }} ; mix last y"""
COSTLY = {
    "a padding": (f"make x big_8 ; make big_8 a ; {PADDED}", ""),
    "a padding after an op in place": (
        f"make x room_7 ; new c ; add x c ; mix room_7 c ; make x keep_1 ; new a ; add c a ; mix keep_1 y ; {PADDED}",
        "",
    ),
    "a slice": (
        "make x a_8 ; part top_p1 a_8 0 ; new b_1 ; copy top_p1 b_1 ; make b_1 c_8 ; mix c_8 y",
        "",
    ),
    "a call": (
        f"make x a_8 ; part top_p1 a_8 0 ; new b_1 ; copy top_p1 b_1 ; {CALL} ; mix b_1 y",
        "",
    ),
    "the state of a loop": (CARRIED.replace(";\n", "; "), ""),
    "an update": (
        "make x a_8 ; part top_p4 a_8 0 ; copy top_p4 y ; make x c_8 ; mix c_8 w ; update y",
        "",
    ),
}


@pytest.mark.parametrize("name", COSTLY)
def test_a_copy_stays_if_more_would_be_live_without_it(name):
    text = program(*COSTLY[name], before=BUSY)
    (kept,) = cleaned(text)[1]
    assert "raise the peak" in kept
    assert peak(text, CopyCleanupPass()) <= peak(text)


def test_a_value_does_not_move_from_a_result_into_the_arena():
    text = program("make x a ; new b ; copy a b ; mix x b ; make b c ; fill b ; mix c b", "b")
    assert peak(text, CopyCleanupPass()) <= peak(text)


def test_the_same_padding_goes_where_the_peak_is_elsewhere():
    assert (
        cleaned(program(f"make x c_8 ; make c_8 d_8 ; make d_8 e_1 ; make e_1 a ; {PADDED}"))[1]
        == []
    )


def test_both_passes_need_no_more_than_the_second_alone():
    counts = both_passes.compare(range(40))
    assert counts["need more"] == 0 < counts["kept for the peak"]


def test_the_largest_of_numbers_that_change_in_runs():
    tree, numbers = RangeMaximum(11), [0] * 11
    for step in range(200):
        start, end, amount = step * 7 % 11, step * 5 % 12, step * 13 % 9 - 3
        tree.add(start, end, amount)
        numbers[start:end] = [each + amount for each in numbers[start:end]]
        assert tree.maximum == max(0, *numbers)


@pytest.mark.parametrize("fill", ["fill z", "loop-fill z", vector_rows("z")])
def test_a_fill_moves_down_to_its_first_use(fill):
    text = program(f"new z ; {fill} ; make x a ; make a b ; mix b z ; mix z y")
    assert check_properties(PlanMemoryPass(), text).is_proved
    assert peak(text) == 128


@pytest.mark.parametrize(
    "sketch",
    [
        "new z ; loop-copy u z ; mix x u ; mix z y",
        "new z ; fill z ; mix x y ; scf.if %p { ; free z ; } ; mix z y",
        f"new z ; fill z ; func.call @other(%z) : ({M}) -> () ; fill z ; func.call @none() : () -> () ; mix z y",
        "new z ; scf.if %p { ; fill z ; mix x y ; } ; mix z y",
        "new z ; fill z ; mix x y ; fill z ; mix z y",
        f"new z a ; %e = arith.select %p, %z, %a : {M} ; fill e ; mix a y ; mix z y",
        f"new z a ; %e = arith.select %p, %a, %z : {M} ; fill e ; mix a y ; mix z y",
    ],
)
def test_a_fill_stays_where_something_might_notice(sketch):
    before = f"func.func private @other({M})\nfunc.func private @none()"
    report = run_pass(PlanMemoryPass(), kg.parse(program(sketch, before=before)))
    assert not any("fill moved" in each.message for each in report.remarks)


@pytest.mark.parametrize("fill", ["fill", "loop-fill"])
def test_a_fill_does_not_pass_one_that_has_gone_into_the_arena(fill):
    sketch = f"make x c ; make c d ; mix d y ; new z a ; {fill} z ; {fill} a ; mix a z"
    assert check_properties(PlanMemoryPass(), program(sketch, result="z")).is_changed


def test_a_reshape_is_named_as_the_obstacle():
    module = kg.read(data_path("cases/loop_nests/reshape_remark.mlir"))
    (kept,) = run_pass(CopyCleanupPass(), module).remarks
    assert "'memref.reshape' at 8:8, which needs a contiguous source" in kept.message


@pytest.mark.parametrize(
    ("name", "copies", "most"),
    [
        ("loop_copy", 0, 1024),
        ("loop_in_place", 0, 1024),
        ("row_before_copy", 1, 1024),
        ("slice_then_free", 0, 1024),
        ("state_global", 0, 0),
        ("tiled_overwrite", 0, 4096),
        ("cleanup_raises_peak", 1, 5120),
        ("fill_stays_early", 0, 8192),
        ("slice_keeps_source", 1, 4_004_000),
    ],
)
def test_a_case_ends_with_its_copies_and_its_peak(name, copies, most):
    text = data_path(f"cases/loop_nests/{name}.mlir").read_text()
    module = kg.parse(text)
    assert run_pass(CopyCleanupPass(), module).summary["copies_kept"] == copies
    assert run_pass(PlanMemoryPass(), module).summary["lower_bound_bytes"] == most
    verdict = check_equivalence(kg.parse(text), module, time_budget=5)
    assert verdict.proved, str(verdict)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("loops", "whole"), [("affine", "fused"), ("vector", "plain"), ("tiled", "plain")]
)
def test_a_network_of_loops_needs_no_more_than_the_one_it_was_made_from(loops, whole):
    peaks = []
    for name in loops, whole:
        report = CopyCleanupPass().run(module := kg.read(data_path(f"pipelines/gpt.{name}.mlir")))
        assert report.summary["copies_kept"] == 0
        peaks.append(PlanMemoryPass().run(module).summary["peak_bytes_after"])
    assert peaks[0] == peaks[1] < 1_200_000


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(50, 60))
def test_generated_nests_mean_the_same_in_an_arena(seed):
    check_properties(PlanMemoryPass(), nests.program(seed))


@pytest.mark.native
def test_generated_nests_run_the_same():
    counts = native_nests.compare(range(25))
    assert min(counts["copies removed"], counts["nests in place"]) > 0
