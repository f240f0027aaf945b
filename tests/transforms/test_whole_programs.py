"""`plan-memory` on dynamic sizes, calls, loop state, branches, blocks and parallel loops.

Each sketch lists the allocations that remain, and the checker runs it before and after the pass.
"""

import pytest

import xdsl_kernelgen as kg
from tests.properties import check_properties
from tests.support import data_path, llvm, run
from tests.transforms import native_planning
from tests.transforms.sketches import TYPES, allocations, planned, program
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

PASS = PlanMemoryPass()
LOOP = "scf.for %i = %c0 to %c5 step %c1"
LOADED = """%word = memref.load %x[%c0, %c0] : !m ; %seven = arith.constant 7 : i32
%low = arith.andi %word, %seven : i32 ; %late = arith.index_cast %low : i32 to index"""
ROOM = "new r1 ; new r2 ; new r3 ; new r4 ; use r1 r2 r3 r4 ; free r1 r2 r3 r4"
"""A peak of four buffers, under which an arena is not refused."""
SQUARE = "%square = arith.muli %n, %n : index ; new dz %square ; use dz"


def carrying(body, *, first="a", more="", types="!m", results="%last"):
    return f"{results} = {LOOP} iter_args(%old = %{first}{more}) -> ({types}) {{ ; {body} ; }}"


def branch_loop(body, *, entry="%a", passed="%b"):
    """A loop of blocks that runs five times, and carries `%old`."""
    return f"""cf.br ^head(%c0, {entry} : index, !m)
    ^head(%i: index, %old: !m):
    %more = arith.cmpi slt, %i, %c5 : index
    cf.cond_br %more, ^body, ^exit
    ^body: ; {body}
    %next = arith.addi %i, %c1 : index
    cf.br ^head(%next, {passed} : index, !m)
    ^exit:"""


def threads(body, count=4, mapping=""):
    return f"scf.forall (%i) in ({count}) {{ ; {body} ; }} {mapping}"


IN_THREAD = """%t = memref.alloc() : memref<4xi32>
%v = memref.load %x[%i, %c0] : !m ; memref.store %v, %t[%c1] : memref<4xi32>
%w = memref.load %t[%c1] : memref<4xi32> ; memref.store %w, %x[%i, %c1] : !m
memref.dealloc %t : memref<4xi32>"""

SKETCHES = {
    # Dynamic sizes
    "one size": ("mix dx da ; mix da db ; mix db dc ; use dc", ["?"]),
    "static and dynamic": ("new a ; new da %n ; new b ; use a da b ; new db %n ; use db a", ["?"]),
    "two sizes": (
        "%m = arith.addi %n, %c3 : index ; new da %n ; new db %m ; new dc %n ; use da db dc",
        ["?"],
    ),
    "odd rows are aligned": (
        """%a = memref.alloc(%n) : memref<?xi8> ; %b = memref.alloc(%n) : memref<?xi8>
        %one = arith.constant 1 : i8 ; %two = arith.constant 2 : i8
        %odd = memref.alloc() : memref<3xi8> ; linalg.fill ins(%two : i8) outs(%odd : memref<3xi8>)
        linalg.fill ins(%one : i8) outs(%a : memref<?xi8>)
        linalg.fill ins(%two : i8) outs(%b : memref<?xi8>)
        %aligned = memref.assume_alignment %b, 16 : memref<?xi8>
        %first = memref.assume_alignment %a, 16 : memref<?xi8>
        scf.for %i = %c0 to %n step %c1 {
        %u = memref.load %first[%i] : memref<?xi8> ; %v = memref.load %aligned[%i] : memref<?xi8>
        %w = memref.load %odd[%c2] : memref<3xi8>
        vector.print %u : i8 ; vector.print %v : i8 ; vector.print %w : i8 ; }""",
        ["?"],
    ),
    "a late size": (
        f"new a ; mix a b ; use b ; {LOADED} ; new da %late ; mix da db ; use db",
        [128, "?"],
    ),
    "a size that is checked first": (
        """new a ; mix a b ; use b ; %small = arith.cmpi slt, %k, %c5 : index
        cf.assert %small, "too large" ; new da %k ; mix da db ; use db""",
        [128, "?"],
    ),
    "a size that is checked inside a loop": (
        f"""{LOOP} {{ ; new a ; use a ; %small = arith.cmpi ult, %k, %c5 : index
        cf.assert %small, "too large" ; new da %k ; mix da db ; use db ; free da db ; }}""",
        [64, "?"],
    ),
    "a product of sizes that is checked first": (
        f"""new da %n ; mix da db ; use db ; %small = arith.cmpi slt, %n, %c5 : index
        cf.assert %small, "too large" ; {SQUARE}""",
        ["?", "!d"],
    ),
    "a product of sizes in a loop that may not run": (
        f"""new a ; mix a b ; use b ; %small = arith.cmpi slt, %n, %c5 : index
        scf.while (%go = %small) : (i1) -> () {{ ; scf.condition(%go) ; }} do {{
        {SQUARE} ; scf.yield %false : i1 ; }}""",
        [128, "!d"],
    ),
    "a negative size that is never allocated": (
        """new a ; use a ; %less = arith.constant -3 : index ; %no = arith.cmpi slt, %n, %c0 : index
        scf.if %no { ; new da %less ; use da ; }""",
        ["!m", "!d"],
    ),
    "a loop that does not run may have any size": (
        """new a ; use a ; %huge = arith.cmpi ugt, %k, %c5 : index
        %trips = arith.select %huge, %c0, %c2 : index
        scf.for %i = %c0 to %n step %c1 { ; new da %k ; mix da db ; use db a ; }""",
        ["?"],
    ),
    "a size that grows in a loop": (
        f"""{LOOP} {{ ; %m = arith.minsi %i, %n : index
        new da %m ; mix da db ; use db ; free da db ; }}""",
        ["?"],
    ),
    "each iteration would leak the arena's alignment too": (
        f"{LOOP} {{ ; %m = arith.minsi %i, %n : index ; new da %m ; mix da db ; use db ; }}",
        ["!d", "!d"],
    ),
    "a tile": (
        f"""{LOOP} {{ ; %m = affine.min affine_map<(i) -> (5 - i, 3)>(%i)
        new da %m ; mix da db ; use db ; }}""",
        [96],
    ),
    "a size that grows up to a bound": (
        f"""{LOOP} {{ ; %m = affine.min affine_map<(i) -> (i + 1, 3)>(%i)
        new da %m ; mix da db ; use db ; }}""",
        [96],
    ),
    "a size that grows as a minimum shrinks": (
        f"""{LOOP} {{ ; %left = affine.min affine_map<(i) -> (5 - i, 9)>(%i)
        %m = affine.apply affine_map<(i) -> (6 - i)>(%left) ; new da %m ; use da ; }}""",
        ["!d"],
    ),
    "a size that may grow or shrink": (
        f"""{LOOP} {{ ; %less = arith.muli %i, %k : index ; %m = arith.subi %c3, %less : index
        new da %m ; use da ; }}""",
        ["!d"],
    ),
    "a late size in a branch": (
        f"new a ; mix a b ; use b ; free a b ; {LOADED} ; scf.if %p {{ ; new da %late ; use da ; free da ; }}",
        [128, "!d"],
    ),
    "a large bound is not taken": (
        f"""{LOADED} ; %bound = arith.constant 100000 : index
        %m = arith.minsi %late, %bound : index ; new da %m ; mix da db ; use db""",
        ["?"],
    ),
    "a dynamic buffer that nothing reads": (
        """%t = memref.alloc(%n) : !d ; %v = memref.load %sum[] : !sum
        scf.for %i = %c0 to %n step %c1 { ; memref.store %v, %t[%i, %c0] : !d ; }""",
        [],
    ),
    # The state of a loop
    "two slots, one with the first state": (
        f"new a ; {carrying('mix old b ; scf.yield %b : !m')} ; use last",
        [128],
    ),
    "the first state is an argument": (
        f"{carrying('mix old b ; scf.yield %b : !m', first='x')} ; use last",
        [128],
    ),
    "one slot": (
        f"{carrying('use old ; new b ; scf.yield %b : !m', first='x')} ; use last",
        [64],
    ),
    "a state is live before it is made again": (
        f"{carrying('new t ; use t old ; new b ; scf.yield %b : !m', first='x')} ; use last",
        [128],
    ),
    "a loop of blocks starts again from the first state": (
        "new a ; "
        + branch_loop(
            carrying("mix s b ; scf.yield %b : !m").replace("%old", "%s").replace("%i ", "%j ")
            + " ; use last",
            entry="%x",
            passed="%x",
        ),
        [192],
    ),
    "the first state is used in the loop": (
        f"new a ; {carrying('mix old b ; use a ; scf.yield %b : !m')} ; use last",
        [192],
    ),
    "the first state is one of two, and the other is used later": (
        f"""%first, %kept = scf.if %p -> (!m, !m) {{ ; new a ; scf.yield %a, %x : !m, !m
        }} else {{ ; new c ; scf.yield %c, %c : !m, !m ; }}
        {carrying("mix old b ; scf.yield %b : !m", first="first")} ; use last kept""",
        [192],
    ),
    "the first state is used later": (
        f"new a ; {carrying('mix old b ; scf.yield %b : !m')} ; use last a",
        [192],
    ),
    "the first state is passed on": (
        "new a ; "
        + carrying(
            "mix old b ; use kept ; scf.yield %b, %kept : !m, !m",
            more=", %kept = %a",
            types="!m, !m",
            results="%last, %unused",
        ),
        [192],
    ),
    "the loop starts again from its first state": (
        f"""new a ; scf.for %j = %c0 to %c2 step %c1 {{
        {carrying("mix old b ; scf.yield %b : !m")} ; use last ; }}""",
        [192],
    ),
    "a state that lives for three iterations": (
        carrying(
            "mix old b ; use older ; scf.yield %b, %old : !m, !m",
            first="x",
            more=", %older = %x",
            types="!m, !m",
            results="%last, %unused",
        ),
        ["!m"],
    ),
    "a state of two loops": (
        f"""{ROOM} ; %end = scf.for %j = %c0 to %c3 step %c1 iter_args(%outer = %x) -> (!m) {{
        {carrying("mix old b ; scf.yield %b : !m", first="outer")} ; scf.yield %last : !m ; }}
        use end""",
        [256, "!m"],
    ),
    "the result of an inner loop is the state of an outer one": (
        f"""{ROOM} ; %end = scf.for %j = %c0 to %c3 step %c1 iter_args(%outer = %x) -> (!m) {{
        use outer ; {carrying("mix old b ; scf.yield %b : !m", first="x")}
        scf.yield %last : !m ; }} ; use end""",
        [256, "!m"],
    ),
    "a state is still read once another branch has made its own": (
        f"""{ROOM} ; %last:2 = {LOOP} iter_args(%old = %x, %kept = %x) -> (!m, !m) {{ ; use old
        %odd = arith.index_cast %i : index to i1
        %r:2 = scf.if %odd -> (!m, !m) {{ ; new c ; use kept c ; scf.yield %c, %x : !m, !m
        }} else {{ ; new b ; scf.yield %b, %b : !m, !m ; }}
        scf.yield %r#0, %r#1 : !m, !m ; }}""",
        [256],
    ),
    "a loop of blocks reads its input again": (
        f"new a ; {branch_loop('map a b ; use b ; free b', entry='%x', passed='%x')} ; free a",
        [128],
    ),
    "the last use is in the header of a loop": (
        f"""new a ; mix a b ; free a
        {branch_loop("", entry="%x", passed="%x").replace("%more =", "use b ; %more =")} ; free b""",
        [128],
    ),
    "a buffer is freed where its flag is false": (
        """new a ; use a ; free a ; %r, %is_lent = scf.if %p -> (!m, i1) { ; scf.yield %x, %true : !m, i1
        } else { ; new b ; scf.yield %b, %false : !m, i1 ; } ; use r
        scf.if %is_lent { ; } else { ; free r ; }""",
        ["!m", "!m"],
    ),
    "a state that grows": (
        f"""%dlast = {LOOP} iter_args(%dold = %dx) -> (!d) {{
        new db %i ; use dold ; scf.yield %db : !d ; }} ; use dlast""",
        ["!d"],
    ),
    "a state that shrinks": (
        f"""%dlast = {LOOP} iter_args(%dold = %dx) -> (!d) {{
        %m = affine.min affine_map<(i) -> (5 - i, 5)>(%i) ; new db %m ; use dold
        scf.yield %db : !d ; }} ; use dlast""",
        ["!d"],
    ),
    "a state whose size is that of another loop's": (
        f"""new da %c2 ; %dmid = scf.for %j = %c0 to %n step %c1 iter_args(%dfirst = %da) -> (!d) {{
        new db %c3 ; use dfirst ; scf.yield %db : !d ; }} ; %m = memref.dim %dmid, %c0 : !d
        %dlast = {LOOP} iter_args(%dold = %dmid) -> (!d) {{
        mix dold dc %m ; scf.yield %dc : !d ; }} ; use dlast""",
        [96, "?"],
    ),
    "a dynamic state": (
        f"""%dlast = {LOOP} iter_args(%dold = %dx) -> (!d) {{
        mix dold db ; scf.yield %db : !d ; }} ; use dlast""",
        ["?"],
    ),
    "scf.while": (
        """new a ; %last, %count = scf.while (%s = %a, %i = %c0) : (!m, index) -> (!m, index) {
        %more = arith.cmpi slt, %i, %c5 : index ; scf.condition(%more) %s, %i : !m, index
        } do { ; ^bb0(%old: !m, %j: index): ; mix old b ; %next = arith.addi %j, %c1 : index
        scf.yield %b, %next : !m, index ; } ; use last""",
        [128],
    ),
    "affine.for": (
        """new a ; %last = affine.for %i = 0 to 5 iter_args(%old = %a) -> (!m) {
        mix old b ; affine.yield %b : !m ; } ; use last""",
        [128],
    ),
    "a loop of blocks": (
        f"new a ; {branch_loop('mix old b ; free old')} ; use old ; free old",
        [128],
    ),
    "a switch cannot be given another value": (
        f"{ROOM} ; "
        + branch_loop("mix old b", entry="%x").replace(
            "cf.br ^head(%next, %b : index, !m)",
            "cf.switch %p : i1, [default: ^head(%next, %b : index, !m)]",
        ),
        [256, "!m"],
    ),
    # Frees
    "a flag says whether the state is owned": (
        carrying(
            "mix old b ; scf.if %owned { ; free old ; } ; scf.yield %b, %true : !m, i1",
            first="x",
            more=", %owned = %false",
            types="!m, i1",
            results="%last, %owns",
        )
        + " ; use last ; scf.if %owns { ; free last ; }",
        [128],
    ),
    "a flag says that an argument is owned": (
        carrying(
            "mix old b ; scf.if %owned { ; } else { ; free old ; } ; scf.yield %b, %true : !m, i1",
            first="x",
            more=", %owned = %false",
            types="!m, i1",
            results="%last, %owns",
        )
        + " ; use last ; free last",
        ["!m"],
    ),
    "in blocks, a flag says that an argument is owned": (
        f"""{ROOM} ; new a ; cf.cond_br %p, ^merge(%a, %true : !m, i1), ^merge(%x, %false : !m, i1)
        ^merge(%b: !m, %stays: i1): ; use b ; cf.cond_br %stays, ^last, ^free
        ^free: ; free b ; cf.br ^last ; ^last:""",
        [256, "!m"],
    ),
    "a free that is shared with a buffer of a late size": (
        f"""%many = affine.apply affine_map<(n) -> (20 * n)>(%n)
        new da %n ; new dc %many ; use dc ; new de %many ; use de ; {LOADED} ; new db %late
        %ds = arith.select %p, %da, %db : !d ; %dt = arith.select %p, %db, %da : !d
        use ds dt ; free ds dt dc de""",
        ["!d", "?", "!d"],
    ),
    "addresses that decide the free of a buffer that stays": (
        """new a ; use a ; new b ; use b ; %z = memref.alloc() {my.note} : !m
        %u = memref.extract_aligned_pointer_as_index %a : !m -> index
        %v = memref.extract_aligned_pointer_as_index %b : !m -> index
        %other = arith.cmpi ne, %u, %v : index ; scf.if %other { ; free z ; } ; free a b""",
        ["!m", "!m", "!m"],
    ),
    "addresses that a callee prints": (
        """new a ; use a ; new b ; use b
        %u = memref.extract_aligned_pointer_as_index %a : !m -> index
        %v = memref.extract_aligned_pointer_as_index %b : !m -> index
        %other = arith.cmpi ne, %u, %v : index ; func.call @show(%other) : (i1) -> () ; free a b""",
        ["!m", "!m"],
    ),
    "a free of one of two": (
        """new a ; new b ; %s = arith.select %p, %a, %b : !m ; %t = arith.select %p, %b, %a : !m
        use s t ; free s t""",
        [128],
    ),
    "a free that is shared with a buffer that stays": (
        """new a ; %b = memref.alloc() {my.note} : !m ; memref.copy %x, %b : !m to !m
        %s = arith.select %p, %a, %b : !m ; %t = arith.select %p, %b, %a : !m
        use s t ; new c ; use c ; free s t c""",
        ["!m", "!m", "!m"],
    ),
    "addresses that decide a free": (
        """new a ; new b ; %s = arith.select %p, %a, %b : !m ; use s ; new c ; use c
        %u = memref.extract_aligned_pointer_as_index %a : !m -> index
        %v = memref.extract_aligned_pointer_as_index %s : !m -> index
        %other = arith.cmpi ne, %u, %v : index
        scf.if %other { ; free s ; } else { ; free b ; } ; free a c""",
        [128],
    ),
    "addresses that decide more": (
        """new a ; use a ; new b ; use b
        %u = memref.extract_aligned_pointer_as_index %a : !m -> index
        %v = memref.extract_aligned_pointer_as_index %b : !m -> index
        %other = arith.cmpi ne, %u, %v : index ; scf.if %other { ; use x ; } ; free a b""",
        ["!m", "!m"],
    ),
    "a comparison of addresses that the caller sees": (
        """new a ; use a ; new b ; use b
        %u = memref.extract_aligned_pointer_as_index %a : !m -> index
        %v = memref.extract_aligned_pointer_as_index %b : !m -> index
        %other = arith.cmpi ne, %u, %v : index
        %flag = memref.get_global @flag : memref<i1> ; memref.store %other, %flag[] : memref<i1>
        free a b""",
        ["!m", "!m"],
    ),
    # Branches
    "the results of branches": (
        """new a ; %r = scf.if %p -> !m { ; mix a b ; scf.yield %b : !m
        } else { ; mix a c ; scf.yield %c : !m ; } ; mix r e ; use e ; free a r e""",
        [128],
    ),
    "a branch that yields an older buffer": (
        """new a ; %r = scf.if %p -> !m { ; mix a b ; scf.yield %b : !m
        } else { ; scf.yield %a : !m ; } ; use a r""",
        [128],
    ),
    "a result outlives its branch": (
        """%r = scf.if %p -> !m { ; new a ; scf.yield %a : !m ; } else { ; scf.yield %x : !m ; }
        new b ; use b r""",
        [128],
    ),
    "branches that replace a state": (
        f"""{ROOM}
        %last = {LOOP} iter_args(%old = %x) -> (!m) {{ ; %r = scf.if %p -> !m {{
        mix old b ; scf.yield %b : !m ; }} else {{ ; mix old c ; scf.yield %c : !m ; }}
        scf.yield %r : !m ; }} ; use last""",
        [256],
    ),
    "two branches on one condition": (
        """%dr = scf.if %p -> !d { ; new da %c5 ; scf.yield %da : !d
        } else { ; new db %c1 ; scf.yield %db : !d ; }
        %ds = scf.if %p -> !d { ; new dc %c1 ; scf.yield %dc : !d
        } else { ; new de %c5 ; scf.yield %de : !d ; } ; use dr ds ; free dr ds""".replace(
            "%c5", "%big"
        ).replace("%dr =", "%big = arith.constant 50 : index ; %dr ="),
        ["!d", "!d", "!d", "!d"],
    ),
    # Blocks
    "views must not enter a block before the deallocation pipeline": (
        "new a ; mix a b ; use b ; cf.br ^next ; ^next: ; new c ; mix c e ; use e",
        [128, 128],
    ),
    "nor one that is made by inlining a region": (
        "new a ; new b ; scf.execute_region { ; cf.br ^next ; ^next: ; scf.yield ; } ; use a b",
        ["!m", "!m"],
    ),
    "a block that cannot be reached": (
        "new a ; use a ; free a ; return ; ^never: ; new b ; use b a ; free b",
        ["!m", "!m"],
    ),
    "a buffer is live around a loop of blocks": (
        f"""new a ; {branch_loop("use a ; new b ; use b ; free b", entry="%x", passed="%x")}
        free a""",
        [128],
    ),
    "a buffer is first written in a loop of blocks": (
        f"""%a = memref.alloc() : !m ; {
            branch_loop(
                '''new b ; use b ; free b ; %again = arith.cmpi ne, %i, %c0 : index
                scf.if %again { ; use a ; } ; memref.copy %x, %a : !m to !m''',
                entry="%x",
                passed="%x",
            )
        } ; free a""",
        [128],
    ),
    "a branch is the last to use a buffer": (
        "new b ; use b ; free b ; new a ; use a ; cf.br ^next(%a : !m) ; ^next(%c: !m): ; free c",
        [64],
    ),
    "an early return": (
        f"""new a ; cf.cond_br %p, ^early, ^on ; ^early: ; use a ; free a ; return
        ^on: ; mix a b ; use b ; free a b ; {ROOM}""",
        [256],
    ),
    "a block that may be skipped": (
        f"""cf.cond_br %p, ^some, ^last ; ^some: ; new a ; use a ; free a ; cf.br ^last
        ^last: ; {ROOM}""",
        [256],
    ),
    # Parallel loops
    "a slice for each thread": (f"{ROOM} ; {threads(IN_THREAD)}", [256]),
    "a few threads use the stack": (threads(IN_THREAD), ["stack 16"]),
    "the stack would grow with a loop": (
        f"scf.for %j = %c0 to %n step %c1 {{ ; {threads(IN_THREAD)} ; }}",
        ["!m"],
    ),
    "the threads may be on a device": (
        f"{ROOM} ; {threads(IN_THREAD, mapping='{mapping = [#gpu.thread<x>]}')}",
        [256, "!m"],
    ),
}
OTHER_SYMBOLS = """memref.global "public" @flag : memref<i1> = dense<false>
func.func private @show(%flag: i1) {
  vector.print %flag : i1
  return
}"""


@pytest.mark.parametrize("name", SKETCHES)
def test_a_sketch(name):
    body, expected = SKETCHES[name]
    text = program(body) + OTHER_SYMBOLS
    module, _ = planned(PASS, text)
    assert allocations(module) == expected
    if "an argument is owned" not in name:  # The checker does not let a function free one.
        check_properties(PASS, text)


def test_a_loop_that_does_not_run_takes_no_room():
    body = SKETCHES["a loop that does not run may have any size"][0]
    _, report = planned(PlanMemoryPass(sizes=(0, 1000)), program(body))
    assert report.summary["peak_bytes_after"] < 1000


def test_what_a_call_returns_is_a_part_of_its_peak_and_still_counts_after_it():
    call = f"%r = func.call @g(%x, %dx, %sum, %p, %q, %k) : ({TYPES}) -> !m"
    body = f"{call} ; new a ; use r ; free r ; new b ; new c ; use a b c ; free a b c"
    text = program(body, g="new r ; new b ; new c ; use b c ; free b c ; RESULT")
    head, _, callee = text.rpartition("%k: index)")
    callee = callee.replace("RESULT\nreturn", "return %r : !m")
    callee = callee.replace("alloc()", "alloc() {my.note, alignment = 32}")
    module, _ = planned(PASS, f"{head}%k: index) -> !m{callee}")
    assert 192 not in allocations(module.ops.first)


def test_ops_go_in_place_if_their_sizes_are_seen_to_be_equal():
    sizes = "%m = arith.maxsi %k, %c0 : index ; %same = arith.cmpi eq, %m, %n : index"
    body = "map dx da ; map da db %m ; use db"
    checked = program(f'{sizes} ; cf.assert %same, "unequal" ; {body}')
    assert planned(PASS, checked)[1].summary["ops_in_place"] == 1
    assert planned(PASS, program(f"{sizes} ; {body}"))[1].summary["ops_in_place"] == 0


def test_threads_with_other_bounds_get_slices_of_their_own():
    body = IN_THREAD.replace("[%i, %c0]", "[%i, %j]").replace("[%i, %c1]", "[%i, %j]")
    text = program(f"{ROOM} ; scf.forall (%i, %j) = (1, 2) to (4, 4) step (2, 1) {{ ; {body} ; }}")
    assert allocations(planned(PASS, text)[0]) == [256]
    verdict = check_equivalence(kg.parse(text), planned(PASS, text)[0], assume_noalias=True)
    assert verdict.proved, str(verdict)


LATE = "%read = memref.load %sum[] : !sum ; %any = arith.index_cast %read : i32 to index"
FEW = f"{LATE} ; %few = arith.minsi %any, %c5 : index"
TWO = "new da {0} ; use da ; new db {0} ; use db"
PASSES_FEW = f"{FEW} ; func.call @g(%x, %dx, %sum, %p, %q, %few) : ({TYPES}) -> ()"


@pytest.mark.parametrize(
    ("inside", "callee"),
    [
        (f"{FEW} ; {TWO.format('%few')}", ""),
        ("call g ; call g", f"{FEW} ; {TWO.format('%few')}"),
        (f"{PASSES_FEW} ; {PASSES_FEW.split(' ; ')[-1]}", TWO.format("%k")),
    ],
)
def test_no_iteration_leaks_the_bound_of_a_size_in_place_of_that_size(inside, callee):
    loop = f"scf.parallel (%j) = (%c0) to (%n) step (%c1) {{ ; {inside} ; }}"
    module, _ = planned(PASS, program(loop, g=callee))
    assert not any(isinstance(each, int) for each in allocations(module))


CALLS = {
    "a callee called twice": (
        {"body": "new a ; call g ; use a ; call g ; free a", "g": "new b ; use b ; free b"},
        [128],
    ),
    "through a function with no buffers": (
        {"body": f"{LOOP} {{ ; call g ; }}", "g": "call h", "h": "mix dx da ; use da ; free da"},
        ["?"],
    ),
    "each call would leak the arena's alignment too": (
        {
            "body": f"""{LOOP} {{ ; call g ; }}
            %a = memref.alloc() {{my.note}} : !m ; memref.copy %x, %a : !m to !m""",
            "g": "new b ; mix b c ; use c",
        },
        ["!m", "!m", "!m"],
    ),
    "a caller that has no room": (
        {
            "body": "call g ; %a = memref.alloc() {my.note} : !m ; memref.copy %x, %a : !m to !m",
            "g": "new b ; mix b c ; use c",
        },
        ["!m", 128],
    ),
    "a callee that takes more than its arena": (
        {
            "body": "new a ; use a ; free a ; call g ; new b ; use b ; free b",
            "g": """new c ; use c ; free c ; %e = memref.alloc() {my.note} : !m
            memref.copy %x, %e : !m to !m ; use e ; free e""",
        },
        ["!m", "!m", "!m", "!m"],
    ),
    "recursion": (
        {
            "body": "new a ; use a ; call g",
            "g": f"""new b ; mix b c ; use c ; free b c ; scf.if %p {{
            func.call @g(%x, %dx, %sum, %false, %q, %k) : ({TYPES}) -> () ; }}""",
        },
        ["!m", 128],
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_callee_gets_its_arena_from_its_callers(name):
    functions, expected = CALLS[name]
    text = program(**functions)
    assert allocations(planned(PASS, text)[0]) == expected
    check_properties(PASS, text)


def test_a_callee_may_have_a_block_that_cannot_be_reached():
    text = program("call g ; call g", g="new a ; use a ; free a ; return ; ^never: ; new b ; use b")
    assert allocations(planned(PlanMemoryPass(arena="global"), text)[0]) == ["!m"]


def test_the_attributes_of_a_call_stay_in_step():
    call = """"func.call"(%k) <{callee = @g, arg_attrs = [{llvm.signext}]}> : (index) -> ()"""
    text = f"""func.func private @g(%k: index) {{
      %t = memref.alloc() : memref<4xindex>
      memref.store %k, %t[%k] : memref<4xindex>
      %v = memref.load %t[%k] : memref<4xindex>
      return
    }}
    func.func @f(%k: index) {{\n{call}\n{call}\nreturn\n}}"""
    calls = [op for op in planned(PASS, text)[0].walk() if op.name == "func.call"]
    assert [len(op.get_attr_or_prop("arg_attrs")) for op in calls] == [2, 2]


def test_a_loop_carries_no_buffer_before_the_deallocation_pipeline():
    module, _ = planned(PASS, program(SKETCHES["scf.while"][0]))
    (loop,) = (op for op in module.walk() if op.name == "scf.while")
    assert [str(each) for each in loop.result_types] == ["index", "index", "i1"]


def test_a_public_callee_keeps_its_type():
    text = program("new a ; call g ; use a", g="new b ; mix b c ; use c").replace("private ", "")
    module, _ = planned(PASS, text)
    assert [len(op.args) for op in module.ops] == [6, 6]


@pytest.mark.parametrize(("callee", "expected"), [("f", ["?", "!m"]), ("other", ["?"])])
def test_the_padding_of_an_arena_does_not_add_up_over_a_recursion(callee, expected):
    """`%a` would fit in the gaps that a dynamic arena may have, but each level would hold it."""
    call = f"scf.if %p {{ ; call {callee} ; }}"
    body = f"new da %n ; new db %n ; {call} ; new a ; use a da db ; free a da db"
    text = program(body).replace("(%n) :", "(%n) {alignment = 64} :")
    module, _ = planned(PASS, f"{text}func.func private @other({TYPES})")
    assert allocations(module) == expected


def test_an_arena_is_not_held_on_top_of_two_states_of_a_loop():
    """The peak is `%a`, `%old`, `%c` and `%b`. An arena for `%s` and `%t` would be a fifth."""
    text = program("""new s ; use s ; free s ; new a
    cf.br ^head(%c0, %a, %false : index, !m, i1)
    ^head(%i: index, %old: !m, %owned: i1):
    %more = arith.cmpi slt, %i, %c5 : index
    cf.cond_br %more, ^body, ^exit
    ^body: ; new t ; use t ; free t ; mix old c ; mix c b ; free c
    scf.if %owned { ; free old ; }
    %next = arith.addi %i, %c1 : index
    cf.br ^head(%next, %b, %true : index, !m, i1)
    ^exit: ; use a old ; free a ; scf.if %owned { ; free old ; }""")
    text = text.replace("%c = memref.alloc()", "%c = memref.alloc() {my.note}")  # In no arena.
    module, report = planned(PASS, text)
    assert (allocations(module), report.summary["peak_bytes_after"]) == (
        ["!m", 192, "!m", "!m"],
        256,
    )


def test_a_recursive_function_has_no_arena_on_the_stack():
    again = f"scf.if %p {{ ; func.call @f(%x, %dx, %sum, %false, %q, %k) : ({TYPES}) -> () ; }}"
    assert allocations(planned(PASS, program(f"{threads(IN_THREAD)} ; {again}"))[0]) == ["!m"]


@pytest.mark.parametrize(
    ("name", "expected", "peak"),
    [
        ("blocks", [4096], 4096),
        ("bounded_size", [320], 320),
        ("callee_arena", [3072], 3072),
        ("conditional_free", [3072], 3072),
        ("dynamic_batch", ["?"], 2 * 16 * 256),
        ("dynamic_pool", ["?"], 2 * 16 * 64),
        ("heap_free", [2048], 2048),
        ("partial_tile", [1024], 1024),
        ("passed_on", [2048], 2048),
        ("scan_state", [6144], 6144),
    ],
)
def test_a_case_ends_with_one_arena(name, expected, peak):
    text = data_path(f"cases/planning/{name}.mlir").read_text()
    module, report = planned(PlanMemoryPass(sizes=(16,)), text)
    assert (allocations(module), report.summary["peak_bytes_after"]) == (expected, peak)
    verdict = check_equivalence(kg.parse(text), module, time_budget=5)
    assert verdict.proved, str(verdict)


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", sorted(data_path("pipelines").glob("*.mlir")), ids=lambda p: p.stem
)
def test_a_network_from_a_real_pipeline_has_one_arena(path):
    CopyCleanupPass().run(module := kg.read(path))
    summary = PlanMemoryPass(sizes=(2, 64)).run(module).summary
    assert len(allocations(module)) == 1
    assert summary["peak_bytes_after"] <= 1.2 * summary["lower_bound_bytes"]


@pytest.mark.slow
def test_a_dynamic_network_stays_near_its_lower_bound_at_large_sizes():
    CopyCleanupPass().run(module := kg.read(data_path("pipelines/gpt_dyn.vector.mlir")))
    summary = PlanMemoryPass(sizes=(8, 256)).run(module).summary
    assert summary["peak_bytes_after"] <= 1.01 * summary["lower_bound_bytes"]


@pytest.mark.native
def test_the_deallocation_pipeline_adds_no_allocation_to_a_scan():
    module, _ = planned(PASS, data_path("pipelines/gru.fused.mlir").read_text())
    freed = run(llvm("mlir-opt"), "-buffer-deallocation-pipeline", stdin=kg.to_text(module)).stdout
    assert freed.count("memref.alloc(") == 1


@pytest.mark.native
@pytest.mark.parametrize("arena", ["heap", "global", "argument", "none"])
def test_generated_programs_run_the_same(arena):
    counts = native_planning.compare(range(15), PlanMemoryPass(arena=arena))
    assert counts["allocations after"] < counts["allocations before"]


@pytest.mark.native
def test_generated_programs_under_valgrind():
    assert native_planning.compare(range(15, 18), PASS, under_valgrind=True)["programs"] == 3
