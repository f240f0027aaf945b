"""What outlasts a call, what a module offers to others, and what nobody can observe."""

import pytest

from tests.check.running import changed, check

COUNTER = """memref.global "private" @g : memref<i32> = dense<0>
func.func @next() -> i32 {
  %one = arith.constant 1 : i32
  %g = memref.get_global @g : memref<i32>
  %old = memref.load %g[] : memref<i32>
  %new = arith.addi %old, %one : i32
  memref.store %new, %g[] : memref<i32>
  return %new : i32
}"""
STORE = "memref.store %new, %g[] : memref<i32>"
PUBLIC = changed(COUNTER, '"private"', '"public"')


def test_a_second_call_sees_what_the_first_left():
    verdict = check(COUNTER, changed(COUNTER, STORE, ""))
    assert verdict.summary == "@next: in call 2, of @next, result 0 is 2 in BEFORE and 1 in AFTER"


def test_a_private_global_that_nothing_reads_is_not_compared():
    before = changed(COUNTER, "return %new", "return %one")
    assert check(before, changed(before, STORE, ""), trials=4).status == "same"


def test_a_public_global_may_have_been_changed_from_outside():
    before = changed(PUBLIC, STORE, "")
    verdict = check(before, changed(before, "return %new", "return %one"))
    assert verdict.status == "different"
    assert "global @g = " in str(verdict)


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        (PUBLIC.replace("@g", "@h"), "AFTER does not define it"),
        (COUNTER, "it is not public in AFTER"),
        (changed(PUBLIC, "dense<0>", "dense<1>"), "it has another initial value in AFTER"),
        (changed(PUBLIC, '"public"', '"public" constant'), "it is constant in AFTER"),
    ],
)
def test_a_public_global_is_part_of_the_interface(after, reason):
    assert str(check(PUBLIC, after)) == f"different: global @g: {reason}"


T = "tensor<2xf32>"
LAUNCH = f"""func.func private @g(%a: {T}) -> {T} {{
  %r = "tf.Neg"(%a) : ({T}) -> {T}
  return %r : {T}
}}
func.func @f(%a: {T}) -> {T} {{
  %r = "my.launch"(%a) {{function = @g}} : ({T}) -> {T}
  return %r : {T}
}}"""


def test_a_function_that_an_unknown_op_names_is_checked_too():
    assert str(check(LAUNCH, changed(LAUNCH, "tf.Neg", "tf.Abs"))).startswith("different: @g")
    same = changed(LAUNCH, "%r =", "%dead = arith.constant 0 : i32\n%r =")
    assert check(LAUNCH, same, trials=2).status == "same"
    flagged = changed(LAUNCH, '"tf.Neg"(%a)', '"tf.Neg"(%a) {mode = 1}')
    assert "which its kernel ignores" in check(LAUNCH, flagged, trials=2).summary


R = f"tensor<!tf_type.resource<{T}>>"
READ = f'%r = "tf.ReadVariableOp"(%v) : ({R}) -> {T}'
WRITE = f'"tf.AssignVariableOp"(%v, %a) : ({R}, {T}) -> ()'
UPDATE = f'"my.update"(%v) : ({R}) -> ()'


@pytest.mark.parametrize("lines", [(READ, UPDATE), (UPDATE, READ), (WRITE, READ)])
def test_a_read_of_a_variable_keeps_its_place(lines):
    before, after = (
        f"func.func @f(%v: {R}, %a: {T}) -> {T} {{\n{first}\n{second}\nreturn %r : {T} }}"
        for first, second in (lines, lines[::-1])
    )
    assert check(before, after).status == "different"


ADDRESS = """func.func private @use(index)
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>) {
  %m = memref.alloc() : memref<4xi32>
  %p = memref.extract_aligned_pointer_as_index %m : memref<4xi32> -> index
  func.call @use(%p) : (index) -> ()
  memref.dealloc %m : memref<4xi32>
  return
}"""


def test_an_address_counts_by_what_it_points_to():
    other = "%d = memref.alloca() : memref<i8>\n%q = memref.extract_aligned_pointer_as_index %d : memref<i8> -> index"
    assert check(ADDRESS, changed(ADDRESS, "%m =", f"{other}\n%m ="), trials=4).status == "same"
    first, second = (changed(ADDRESS, "index %m", f"index {name}") for name in ("%a", "%b"))
    assert check(first, second).status == "different"


ON_TENSORS = f"""func.func @f(%a: {T}) -> {T} {{
  %r = linalg.add ins(%a, %a : {T}, {T}) outs(%a : {T}) -> {T}
  return %r : {T}
}}"""
M = "memref<2xf32>"
BUFFERIZED = f"""func.func @f(%a: {T}) -> {T} {{
  %in = bufferization.to_buffer %a : {T} to {M}
  %out = memref.alloc() : {M}
  linalg.add ins(%in, %in : {M}, {M}) outs(%out : {M})
  %r = bufferization.to_tensor %out : {M} to {T}
  return %r : {T}
}}"""


def test_bufferization_need_not_free_but_must_not_clobber():
    assert check(ON_TENSORS, BUFFERIZED, trials=4).status == "same"
    for wrong in (
        changed(BUFFERIZED, "outs(%out", "outs(%in", "to_tensor %out", "to_tensor %in"),
        changed(BUFFERIZED, "return", f"memref.dealloc %out : {M}\nreturn"),
    ):
        assert "which a tensor shares" in check(ON_TENSORS, wrong).summary


@pytest.mark.parametrize(
    ("visibility", "effect", "status"),
    [
        ("public", '"my.op"() : () -> ()', "different"),
        ("private", '"my.op"() {target = @g} : () -> ()', "different"),
        ("private", '"my.op"() : () -> ()', "same"),
    ],
)
@pytest.mark.parametrize(
    ("declaration", "load"),
    [
        ("util.global {} mutable @g = 0 : i32", "%r = util.global.load @g : i32"),
        (
            'memref.global "{}" @g : memref<i32> = dense<0>',
            "%g = memref.get_global @g : memref<i32>\n%r = memref.load %g[] : memref<i32>",
        ),
    ],
)
def test_unknown_code_changes_the_globals_that_it_can_name(
    declaration, load, visibility, effect, status
):
    start = f"{declaration.format(visibility)}\nfunc.func @f() -> i32 {{"
    before, after = (
        f"{start}\n{first}\n{second}\nreturn %r : i32 }}"
        for first, second in ((load, effect), (effect, load))
    )
    assert check(before, after, trials=8).status == status
