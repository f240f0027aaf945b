"""The forms of arena that `plan-memory` makes. Each right rewrite has some wrong twins."""

import pytest

from tests.check.running import changed, module, outcome, proof, sampled
from tests.generators.builder import index_constants
from xdsl_kernelgen import to_text
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.check.arenas import without_global_arenas, wrap_arena_arguments
from xdsl_kernelgen.check.executor.program import Program
from xdsl_kernelgen.check.kernels import compile_op

CONSTANTS = " ".join(index_constants([0, 1, 2, 3, 4, 8, 16, 32, 63, 64, 128]))


def parsed(text):
    return module(text.replace("CONSTANTS", CONSTANTS))


def assert_proved(before, after):
    old, new = parsed(before), parsed(after)
    texts = to_text(old), to_text(new)
    verdict = check_equivalence(old, new)
    assert (verdict.status, verdict.proved) == ("same", True), str(verdict)
    verdict = sampled(old, new, trials=6)
    assert verdict.status == "same", str(verdict)
    assert (to_text(old), to_text(new)) == texts


def assert_not_proved(before, after):
    verdict = proof(parsed(before), parsed(after))
    assert not verdict.proved, str(verdict)


def assert_different(before, after, reason):
    assert_not_proved(before, after)
    verdict = check_equivalence(parsed(before), parsed(after))
    assert verdict.status == "different", str(verdict)
    assert reason in verdict.summary


def function(buffers, frees="", arena="", attributes="", size="4"):
    """@f copies %x to %a, converts that into %b, and combines both into %out."""
    floats, integers = f"memref<{size}xf32>", f"memref<{size}xi16>"
    return f"""
    func.func @f(%x: {floats}, %out: {floats}{arena}) {attributes} {{
      CONSTANTS
      %n = memref.dim %x, %c0 : {floats}
      {buffers}
      %aligned = memref.assume_alignment %a, 64 : {floats}
      memref.copy %x, %aligned : {floats} to {floats}
      linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
                      iterator_types = ["parallel"]}} ins(%a : {floats}) outs(%b : {integers}) {{
      ^bb0(%v: f32, %unused: i16):
        %bits = arith.bitcast %v : f32 to i32
        %low = arith.trunci %bits : i32 to i16
        linalg.yield %low : i16
      }}
      scf.for %i = %c0 to %n step %c1 {{
        %p = memref.load %a[%i] : {floats}
        %q = memref.load %b[%i] : {integers}
        %r = arith.sitofp %q : i16 to f32
        %s = arith.addf %p, %r : f32
        memref.store %s, %out[%i] : {floats}
      }}
      {frees}
      return
    }}"""


ALLOCS = "%a = memref.alloc() {alignment = 64} : memref<4xf32> %b = memref.alloc() : memref<4xi16>"
FREES = "memref.dealloc %a : memref<4xf32> memref.dealloc %b : memref<4xi16>"
VIEWS = """
      %a = memref.view %arena[%c0][] : memref<24xi8> to memref<4xf32>
      %b = memref.view %arena[%c16][] : memref<24xi8> to memref<4xi16>"""
BEFORE = function(ALLOCS, FREES)
COPY_IN = "memref.copy %x, %aligned : memref<4xf32> to memref<4xf32>"


def caller(body):
    return f"func.func @g(%x: memref<4xf32>, %out: memref<4xf32>) {{ CONSTANTS {body} return }}"


CALL = "func.call @f(%x, %out) : (memref<4xf32>, memref<4xf32>) -> ()"

# arena=global

DECLARATION = 'memref.global "private" @arena : memref<24xi8> = uninitialized {alignment = 64}'
GET = "%arena = memref.get_global @arena : memref<24xi8>"
GLOBAL = DECLARATION + function(GET + VIEWS)


@pytest.mark.parametrize(
    "others",
    [
        "",
        caller(f"scf.for %i = %c0 to %c2 step %c1 {{ {CALL} }}"),
        caller(f"{CALL} func.call @external() : () -> () {CALL}") + "func.func private @external()",
    ],
    ids=["alone", "called in a loop", "called around unknown code"],
)
def test_a_global_arena_is_proved(others):
    assert_proved(BEFORE + others, GLOBAL + others)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (COPY_IN, "", "uninitialised in AFTER"),
        ("%arena[%c16]", "%arena[%c8]", "argument 1"),
        ("%arena[%c16]", "%arena[%c32]", "out of bounds of 24 bytes"),
        ("alignment = 64", "alignment = 16", "not aligned to 64"),
        ("return", "memref.dealloc %arena : memref<24xi8> return", "is not on the heap"),
    ],
)
def test_a_wrong_global_arena_is_different(old, new, reason):
    assert_different(BEFORE, changed(GLOBAL, old, new), reason)


ON_HEAP = "%t = memref.alloc() : memref<i32>"
IN_GLOBAL = f"{GET} %t = memref.view %arena[%c0][] : memref<24xi8> to memref<i32>"
KEEP = """
func.func private @keep(%v: i32, %again: i1) -> i32 {
  CONSTANTS BUFFER
  memref.store %v, %t[] : memref<i32>
  MEANWHILE
  %r = memref.load %t[] : memref<i32>
  return %r : i32
}
func.func private @relay(%v: i32) -> i32 {
  %no = arith.constant false
  %r = func.call @keep(%v, %no) : (i32, i1) -> i32
  return %r : i32
}
func.func @f(%v: i32, %out: memref<2xi32>) {
  CONSTANTS %yes = arith.constant true
  scf.for %i = %c0 to %c2 step %c1 {
    %r = func.call @keep(%v, %yes) : (i32, i1) -> i32
    memref.store %r, %out[%i] : memref<2xi32>
  }
  return
}"""


def keeping(meanwhile, *replacements):
    """A pair in which @keep holds a value in its buffer while it does something else."""
    text = changed(KEEP, "MEANWHILE", meanwhile, *replacements)
    return changed(text, "BUFFER", ON_HEAP), DECLARATION + changed(text, "BUFFER", IN_GLOBAL)


def test_a_global_arena_in_a_callee_is_proved():
    assert_proved(*keeping(""))


def test_a_global_arena_in_a_recursive_function_is_different():
    again = "scf.if %again { %z = arith.constant 0 : i32 func.call @relay(%z) : (i32) -> i32 }"
    assert_different(*keeping(again), "argument 1")


@pytest.mark.parametrize("call", ["@keep(%v, %yes) : (i32, i1)", "@relay(%v) : (i32)"])
def test_a_global_arena_that_threads_share_is_not_proved(call):
    loop = "scf.for %i = %c0 to %c2 step %c1", "scf.forall (%i) in (2)"
    assert_not_proved(*keeping("", *loop, "@keep(%v, %yes) : (i32, i1)", call))


def test_a_global_arena_of_a_function_that_escapes_is_not_proved():
    escape = "func.func private @h() { %p = func.constant @relay : (i32) -> i32 return }"
    assert_not_proved(*(text + escape for text in keeping("")))


def test_a_global_that_two_functions_use_is_no_arena():
    before, after = keeping("func.call @other() : () -> ()")
    other = """func.func private @other() {
      CONSTANTS BUFFER %z = arith.constant 0 : i32 memref.store %z, %t[] : memref<i32> return }"""
    before += changed(other, "BUFFER", ON_HEAP)
    assert_different(before, after + changed(other, "BUFFER", IN_GLOBAL), "argument 1")


def test_a_global_arena_is_the_same_memory_in_each_iteration():
    text = """func.func @f(%v: i32) { CONSTANTS
      scf.forall (%i) in (2) { BUFFER memref.store %v, %t[] : memref<i32> } return }"""
    assert_not_proved(
        changed(text, "BUFFER", ON_HEAP), DECLARATION + changed(text, "BUFFER", IN_GLOBAL)
    )


def test_a_global_that_before_has_too_may_hold_state():
    text = f"""{DECLARATION} func.func @f(%v: i32) -> i32 {{ CONSTANTS {IN_GLOBAL}
      %r = memref.load %t[] : memref<i32> memref.store %v, %t[] : memref<i32> return %r : i32 }}"""
    assert_not_proved(text, changed(text, "memref.store %v, %t[] : memref<i32>", ""))


# arena=argument

SIZE, ALIGNMENT = "kernelgen.arena_size = 24", "kernelgen.arena_alignment = 64"
ATTRIBUTES = f"attributes {{{SIZE}, {ALIGNMENT}}}"
ARGUMENT = function(VIEWS, arena=", %arena: memref<24xi8>", attributes=ATTRIBUTES)
CALL_WITH_ARENA = """
      %all = memref.alloca() {alignment = 64} : memref<128xi8>
      %part = memref.view %all[%c64][] : memref<128xi8> to memref<24xi8>
      func.call @f(%x, %out, %part) : (memref<4xf32>, memref<4xf32>, memref<24xi8>) -> ()"""


def test_an_arena_argument_is_proved():
    assert_proved(BEFORE, ARGUMENT)
    assert_proved(function(ALLOCS), ARGUMENT)
    assert_proved(f"module @inner {{ {BEFORE} }}", f"module @inner {{ {ARGUMENT} }}")


@pytest.mark.parametrize("attribute", ["", "{llvm.noalias}", "{bufferization.writable = true}"])
def test_a_call_inside_the_module_passes_its_own_arena(attribute):
    marked = "%out: memref<4xf32>", f"%out: memref<4xf32> {attribute}"
    before = changed(BEFORE, *marked) + caller(CALL)
    after = changed(ARGUMENT, *marked) + caller(CALL_WITH_ARENA)
    if "noalias" in attribute:  # The caller has to keep that promise too.
        before, after = (text.replace(marked[0] + ")", marked[1] + ")") for text in (before, after))
    assert_proved(before, after)
    assert_different(before, changed(after, "%all[%c64]", "%all[%c32]"), "not aligned to 64")


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (COPY_IN, "", "uninitialised in AFTER"),
        ("%arena[%c16]", "%arena[%c8]", "argument 1"),
        ("return", "memref.dealloc %arena : memref<24xi8> return", "the arena of @f is freed"),
        (ALIGNMENT, "kernelgen.arena_alignment = 32", "not aligned to 64"),
        (ATTRIBUTES, "", "its type is"),
    ],
)
def test_a_wrong_arena_argument_is_different(old, new, reason):
    assert_different(BEFORE, changed(ARGUMENT, old, new), reason)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (f", {ALIGNMENT}", "", "must be a power of two"),
        (ALIGNMENT, "kernelgen.arena_alignment = 48", "must be a power of two"),
        (ALIGNMENT, 'kernelgen.arena_alignment = "64"', "must be a power of two"),
        (f"{SIZE}, ", "", "must be a number of bytes"),
        (SIZE, "kernelgen.arena_size = -1", "must be a number of bytes"),
        (SIZE, "kernelgen.arena_size = 16", "its last argument must be a memref<16xi8>"),
        (SIZE, "kernelgen.arena_size = @missing", "@missing must be a public function"),
        (SIZE, "kernelgen.arena_size = @f", "@f must be a public function"),
    ],
)
def test_malformed_attributes_are_named(old, new, reason):
    malformed = changed(ARGUMENT, old, new)
    assert_different(BEFORE, malformed, reason)
    verdict = check_equivalence(parsed(malformed), parsed(ARGUMENT))
    assert verdict.status == "inconclusive"
    assert verdict.summary.startswith("@f: in BEFORE, ")


def test_a_function_without_arguments_has_no_arena():
    text = "func.func @f() ATTRIBUTES { return }"
    before, after = changed(text, "ATTRIBUTES", ""), changed(text, "ATTRIBUTES", ATTRIBUTES)
    assert_different(before, after, "its last argument must be a memref<24xi8>")


def test_an_unknown_op_may_not_pass_the_arena():
    user = caller('"test.launch"() {callees = [@f]} : () -> ()')
    verdict = check_equivalence(parsed(BEFORE + user), parsed(ARGUMENT + user))
    assert verdict.status == "inconclusive"
    assert "may call it without one" in verdict.summary


def test_a_view_of_the_arena_must_not_be_returned():
    before = """func.func @f(%v: i32) -> memref<i32> { CONSTANTS
      %t = memref.alloc() : memref<i32> memref.store %v, %t[] : memref<i32>
      return %t : memref<i32> }"""
    in_global = DECLARATION + changed(before, ON_HEAP, IN_GLOBAL)
    assert_different(before, in_global, "a view of global @arena")
    signature = ") -> memref<i32>", f", %arena: memref<24xi8>) -> memref<i32> {ATTRIBUTES}"
    in_argument = changed(before, ON_HEAP, IN_GLOBAL, GET, "", *signature)
    assert_different(before, in_argument, "result 0 cannot be used: use of the arena of @f")


def test_the_final_contents_of_an_arena_argument_do_not_matter():
    fill = "%z = arith.constant 0 : i8 linalg.fill ins(%z : i8) outs(%arena : memref<24xi8>)"
    assert_proved(changed(ARGUMENT, "return", f"{fill} return"), ARGUMENT)
    assert_different(ARGUMENT, changed(ARGUMENT, COPY_IN, ""), "uninitialised in AFTER")


def test_nothing_is_cloned_without_need():
    old, new = (Program(parsed(BEFORE), compile_op) for _ in range(2))
    assert wrap_arena_arguments(old, new) == (old, new)
    assert without_global_arenas(old, new) is new.module


# Dynamic sizes

DYNAMIC_BEFORE = function(
    ALLOCS.replace("()", "(%n)").replace("4x", "?x"), FREES.replace("4x", "?x"), size="?"
)
OFFSETS = """
      %count = arith.maxsi %n, %c0 : index
      %a_bytes = arith.muli %count, %c4 : index
      %blocks = arith.ceildivsi %a_bytes, %c8 : index
      %rounded = arith.muli %blocks, %c8 : index
      %is_empty = arith.cmpi eq, %n, %c0 : index
      %b_at = arith.select %is_empty, %c0, %rounded : index
      %halves = arith.floordivsi %a_bytes, %c2 : index
      %b_bytes = arith.minsi %halves, %a_bytes : index
      %end = arith.addi %b_at, %b_bytes : index
      %mask = arith.constant -2 : index
      %size = arith.andi %end, %mask : index"""
DYNAMIC_VIEWS = """
      %a = memref.view %arena[%c0][%n] : memref<?xi8> to memref<?xf32>
      %b = memref.view %arena[%b_at][%n] : memref<?xi8> to memref<?xi16>"""
DYNAMIC_HEAP = function(
    f"{OFFSETS} %arena = memref.alloc(%size) {{alignment = 64}} : memref<?xi8> {DYNAMIC_VIEWS}",
    "memref.dealloc %arena : memref<?xi8>",
    size="?",
)
DYNAMIC_ARGUMENT = f"""
    func.func @size(%x: memref<?xf32>, %out: memref<?xf32>) -> index {{
      CONSTANTS %n = memref.dim %x, %c0 : memref<?xf32> {OFFSETS}
      return %size : index
    }}""" + function(
    OFFSETS + DYNAMIC_VIEWS,
    arena=", %arena: memref<?xi8>",
    attributes=changed(ATTRIBUTES, "24", "@size"),
    size="?",
)


def sized_by_an_integer(text):
    """`text` with an argument in place of the size of %x, of which a part is then copied."""
    text = text.replace("(%x: memref<?xf32>", "(%n: index, %x: memref<?xf32>")
    text = text.replace("%n = memref.dim %x, %c0 : memref<?xf32>", "")
    part = "memref<?xf32, strided<[1]>>"
    subview = f"%part = memref.subview %x[0] [%n] [1] : memref<?xf32> to {part}"
    copy = "memref.copy %x, %aligned : memref<?xf32>"
    return changed(text, copy, f"{subview} memref.copy %part, %aligned : {part}")


@pytest.mark.parametrize("variant", [str, sized_by_an_integer], ids=["dim", "integer"])
@pytest.mark.parametrize("after", [DYNAMIC_HEAP, DYNAMIC_ARGUMENT], ids=["heap", "argument"])
def test_an_arena_of_a_dynamic_size(after, variant):
    before, after = variant(DYNAMIC_BEFORE), variant(after)
    assert_proved(before, after)
    assert_different(before, changed(after, "andi %end", "andi %b_at"), "out of bounds")
    assert_different(before, changed(after, "%arena[%b_at]", "%arena[%c0]"), "argument")


# Callees and loops

ROWS = """
func.func private @move(%x: memref<4xi32>, %out: memref<4xi32>, %i: index PARAMETER) {
  CONSTANTS BUFFER
  %v = memref.load %x[%i] : memref<4xi32>
  memref.store %v, %t[] : memref<i32>
  %r = memref.load %t[] : memref<i32>
  memref.store %r, %out[%i] : memref<4xi32>
  return
}
func.func @f(%x: memref<4xi32>, %out: memref<4xi32>) {
  CONSTANTS OUTSIDE
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    INSIDE
    func.call @move(%x, %out, %i OPERAND) : (memref<4xi32>, memref<4xi32>, index TYPE) -> ()
  }
  return
}"""


def rows(outside, inside):
    """A pair whose callee gets %part for its buffer, in each iteration of a parallel loop."""
    before = changed(ROWS, "BUFFER", "%t = memref.alloca() : memref<i32>")
    for word in ("PARAMETER", "OUTSIDE", "INSIDE", "OPERAND", "TYPE"):
        before = changed(before, word, "")
    view = "%t = memref.view %part[%c0][] : memref<4xi8> to memref<i32>"
    after = changed(ROWS, "BUFFER", view, "OUTSIDE", outside, "INSIDE", inside)
    after = changed(after, "PARAMETER", ", %part: memref<4xi8>", "OPERAND", ", %part")
    return before, changed(after, "TYPE", ", memref<4xi8>")


def test_an_arena_on_the_stack_of_each_iteration():
    alloca = "%part = memref.alloca() {alignment = 4} : memref<4xi8>"
    assert_proved(*rows("", alloca))
    assert_not_proved(*rows(alloca, ""))


@pytest.mark.parametrize("is_global", [False, True])
def test_a_slice_of_the_arena_for_each_iteration(is_global):
    before, after = rows(
        GET if is_global else "%arena = memref.alloca() : memref<24xi8>",
        """%at = arith.muli %i, %c4 : index
           %part = memref.view %arena[%at][] : memref<24xi8> to memref<4xi8>""",
    )
    after = DECLARATION + after
    assert_proved(before, after)
    assert_not_proved(before, changed(after, "muli %i, %c4", "muli %i, %c0"))
    assert_different(before, changed(after, "muli %i, %c4", "muli %i, %c8"), "out of bounds")


REVERSE = """
    scf.for %j = %c0 to %c4 step %c1 {
      %k = arith.subi %c3, %j : index
      %v = memref.load %old[%k] : memref<4xi32>
      memref.store %v, %new[%j] : memref<4xi32>
    }"""
CARRIED = f"""
func.func @f(%x: memref<4xi32>) {{
  CONSTANTS
  %first = memref.alloc() : memref<4xi32>
  memref.copy %x, %first : memref<4xi32> to memref<4xi32>
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %first) -> memref<4xi32> {{
    %new = memref.alloc() : memref<4xi32> {REVERSE}
    memref.dealloc %old : memref<4xi32>
    scf.yield %new : memref<4xi32>
  }}
  memref.copy %last, %x : memref<4xi32> to memref<4xi32>
  memref.dealloc %last : memref<4xi32>
  return
}}"""
ALTERNATING = f"""
func.func @f(%x: memref<4xi32>) {{
  CONSTANTS %yes = arith.constant true
  %arena = memref.alloc() : memref<32xi8>
  %first = memref.view %arena[%c0][] : memref<32xi8> to memref<4xi32>
  memref.copy %x, %first : memref<4xi32> to memref<4xi32>
  %last, %unused = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %first, %is_even = %yes)
      -> (memref<4xi32>, i1) {{
    %at = arith.select %is_even, %c16, %c0 : index
    %new = memref.view %arena[%at][] : memref<32xi8> to memref<4xi32> {REVERSE}
    %is_odd = arith.xori %is_even, %yes : i1
    scf.yield %new, %is_odd : memref<4xi32>, i1
  }}
  memref.copy %last, %x : memref<4xi32> to memref<4xi32>
  memref.dealloc %arena : memref<32xi8>
  return
}}"""


def test_a_loop_that_alternates_between_two_offsets():
    assert_proved(CARRIED, ALTERNATING)
    assert_different(CARRIED, changed(ALTERNATING, "arith.xori", "arith.andi"), "argument 0")


@pytest.mark.parametrize(
    "arena",
    [
        "%arena = memref.alloc(%n) : memref<?xi8>",
        "%arena = memref.alloca(%n) : memref<?xi8>",
        """%all = memref.get_global @large : memref<134217732xi8>
           %arena = memref.view %all[%c0][%n] : memref<134217732xi8> to memref<?xi8>""",
    ],
    ids=["heap", "stack", "global"],
)
def test_any_arena_may_have_more_bytes_than_a_value_has_elements(arena):
    done = outcome(
        f"""
    memref.global "private" @large : memref<134217732xi8> = uninitialized
    func.func @main(%v: i32) {{
      {CONSTANTS} %n = arith.constant 134217732 : index %at = arith.subi %n, %c4 : index
      {arena}
      %t = memref.view %arena[%at][] : memref<?xi8> to memref<i32>
      memref.store %v, %t[] : memref<i32>
      return
    }}""",
        1,
    )
    assert done.error is None, str(done.error)
