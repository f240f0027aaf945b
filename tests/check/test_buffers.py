"""What the checker must notice in buffer programs, and what it must let pass."""

import pytest

from tests.check.running import changed, check

M = "memref<4xi32>"
COPY = f": {M} to {M}"


def function(arguments, body, result="", top=""):
    constants = "%c0 = arith.constant 0 : index\n%k = arith.constant 99 : i32"
    return f"{top}\nfunc.func @f({arguments}) -> ({result}) {{\n{constants}\n{body}\n}}"


def differs(before, after, reason, **options):
    verdict = check(before, after, **options)
    assert verdict.status == "different", str(verdict)
    assert reason in str(verdict)


def agrees(before, after, trials=8, **options):
    verdict = check(before, after, trials=trials, **options)
    assert verdict.status == "same", str(verdict)


READ_COPY = function(
    f"%a: {M}",
    f"""%t = memref.alloc() : {M}
    memref.copy %a, %t {COPY}
    %r = memref.load %t[%c0] : {M}
    memref.dealloc %t : {M}
    return %r : i32""",
    "i32",
)
NO_COPY = changed(READ_COPY, f"memref.copy %a, %t {COPY}", "")


def test_poison_may_be_refined_but_not_introduced():
    both = [
        changed(
            text,
            "-> (i32)",
            "-> (i32, i32)",
            "return %r : i32",
            f"%s = memref.load %a[%c0] : {M}\nreturn %r, %s : i32, i32",
        )
        for text in (NO_COPY, READ_COPY)
    ]
    agrees(*both)
    differs(READ_COPY, NO_COPY, "uninitialised in AFTER")


FREE = f"memref.dealloc %t : {M}"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (FREE, "", "AFTER leaks 1 allocation"),
        (FREE, f"{FREE}\n{FREE}", "double free"),
        (FREE, f"{FREE}\nmemref.dealloc %a : {M}", "only AFTER frees argument 0"),
        (FREE, f"{FREE}\nmemref.store %k, %t[%c0] : {M}", "after it was freed"),
        (FREE, f"{FREE}\nmemref.store %k, %a[%c0] : {M}", "argument 0, element [0], is"),
        (
            FREE,
            f"%c4 = arith.constant 4 : index\nmemref.store %k, %t[%c4] : {M}\n{FREE}",
            "out of bounds",
        ),
        ("memref.alloc()", "memref.alloca()", "not on the heap"),
        (FREE, f"%u = memref.assume_alignment %t, 32 : {M}\n{FREE}", "not aligned to 32"),
    ],
)
def test_memory_errors_in_after_alone(old, new, reason):
    differs(READ_COPY, changed(READ_COPY, old, new), reason)


def test_a_leak_may_stay_or_go():
    leaky = changed(READ_COPY, FREE, "")
    agrees(leaky, leaky)
    agrees(leaky, READ_COPY)


def test_stated_alignment_needs_an_aligned_buffer():
    aligned = changed(
        READ_COPY, "alloc()", "alloc() {alignment = 64}", "%t[%c0]", "%t[%c0] {alignment = 16}"
    )
    differs(aligned, changed(aligned, "%t[%c0]", "%a[%c0]"), "not aligned to 16")


def test_arguments_are_aligned_as_before_requires():
    text = changed(READ_COPY, "%t[%c0]", "%a[%c0] {alignment = 128}")
    agrees(text, text)


def test_write_to_a_constant_global():
    top = f'memref.global "private" constant @g : {M} = dense<99>'
    before = function(
        "", f"%t = memref.alloca() : {M}\nmemref.store %k, %t[%c0] : {M}\nreturn", top=top
    )
    differs(before, changed(before, "memref.alloca()", "memref.get_global @g"), "which is constant")


def test_final_contents_of_public_globals_count():
    top = f"memref.global @g : {M} = dense<1>"
    before = function(
        "", f"%t = memref.alloca() : {M}\nmemref.store %k, %t[%c0] : {M}\nreturn", top=top
    )
    differs(
        before, changed(before, "memref.alloca()", "memref.get_global @g"), "global @g, element [0]"
    )


@pytest.mark.parametrize(
    ("returned", "reason"),
    [
        ("%a, %u", "result 0 is a new buffer in BEFORE and a view of argument 0"),
        ("%t, %t", "in the same allocation as result 0"),
        ("%t, %s", "result 1 cannot be used"),
    ],
)
def test_returned_buffers_stay_apart(returned, reason):
    allocations = [("t", "alloc"), ("u", "alloc"), ("s", "alloca")]
    copies = "\n".join(
        f"%{n} = memref.{op}() : {M}\nmemref.copy %a, %{n} {COPY}" for n, op in allocations
    )
    before = function(f"%a: {M}", f"{copies}\nreturn %t, %u : {M}, {M}", f"{M}, {M}")
    differs(before, changed(before, "return %t, %u", f"return {returned}"), reason)


def reverse(source, target, source_type=M, target_type=M):
    return f"""linalg.generic {{indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>],
        iterator_types = ["parallel"]}} ins({source} : {source_type}) outs({target} : {target_type}) {{
      ^bb0(%x: i32, %y: i32):
        linalg.yield %x : i32
    }}"""


VIA_TEMPORARY = f"%t = memref.alloca() : {M}\n{reverse('%a', '%t')}\nmemref.copy %t, %out {COPY}"


def test_a_mere_destination_overlaps_nothing_only_under_the_assumption():
    before = function(f"%a: {M}, %out: {M}", f"{VIA_TEMPORARY}\nreturn")
    after = function(f"%a: {M}, %out: {M}", f"{reverse('%a', '%out')}\nreturn")
    agrees(before, after, trials=40, assume_noalias=True)
    differs(before, after, "in the memory of argument")


def test_a_destination_that_is_also_read_may_overlap():
    read = f"%r = memref.load %out[%c0] : {M}\nreturn"
    before = function(f"%a: {M}, %out: {M}", f"{VIA_TEMPORARY}\n{read}")
    after = function(f"%a: {M}, %out: {M}", f"{reverse('%a', '%out')}\n{read}")
    differs(before, after, "in the memory of argument", assume_noalias=True)
    agrees(
        *(changed(text, f"%out: {M}", f"%out: {M} {{llvm.noalias}}") for text in (before, after))
    )


@pytest.mark.parametrize(
    ("visibility", "other", "is_reachable"),
    [
        ("public", "", True),
        ("private", "", False),
        (
            "private",
            "func.func @get() -> memref<6xi32> { %g = memref.get_global @g : memref<6xi32>\nreturn %g : memref<6xi32> }",
            True,
        ),
    ],
)
def test_arguments_overlap_the_globals_that_a_caller_can_have(visibility, other, is_reachable):
    top = f'memref.global "{visibility}" @g : memref<6xi32> = dense<[1, 2, 3, 4, 5, 6]>\n{other}'
    write = "%g = memref.get_global @g : memref<6xi32>\nlinalg.fill ins(%k : i32) outs(%g : memref<6xi32>)"
    before = top + changed(READ_COPY, "%r =", f"{write}\n%r =")
    verdict = check(before, changed(before, "%t[%c0]", "%a[%c0]"), entry="f")
    assert verdict.status == ("different" if is_reachable else "same")
    assert ("in the memory of global @g" in str(verdict)) == is_reachable


def test_arguments_overlap_in_part():
    """Computing in place is right for separate buffers and for equal ones, but not when shifted."""
    view = "memref<4xi32, strided<[?], offset: ?>>"
    arguments = f"%a: {view}, %b: {view}"
    add = f"linalg.add ins(%t, %b : {M}, {view}) outs(%b : {view})"
    before = function(
        arguments, f"%t = memref.alloca() : {M}\nmemref.copy %a, %t : {view} to {M}\n{add}\nreturn"
    )
    differs(
        before, changed(before, f"ins(%t, %b : {M}", f"ins(%a, %b : {view}"), "in the memory of"
    )


def test_a_copy_must_not_come_to_overlap_itself():
    views = f"""%low = memref.subview %a[0] [3] [1] : {M} to memref<3xi32, strided<[1]>>
      %high = memref.subview %a[1] [3] [1] : {M} to memref<3xi32, strided<[1], offset: 1>>"""
    low, high = "memref<3xi32, strided<[1]>>", "memref<3xi32, strided<[1], offset: 1>>"
    steps = f"""%t = memref.alloca() : memref<3xi32>
      memref.copy %low, %t : {low} to memref<3xi32>
      memref.copy %t, %high : memref<3xi32> to {high}"""
    before = function(f"%a: {M}", f"{views}\n{steps}\nreturn")
    differs(before, changed(before, steps, f"memref.copy %low, %high : {low} to {high}"), "overlap")


@pytest.mark.parametrize(
    "layout", ["strided<[?], offset: ?>", "strided<[1], offset: ?>", "strided<[?]>"]
)
def test_arguments_get_the_layouts_that_their_types_allow(layout):
    view = f"memref<4xi32, {layout}>"
    before = changed(READ_COPY, f"%a: {M}", f"%a: {view}", COPY, f": {view} to {M}")
    after = changed(
        before, "%r = memref.load %t", f"%v = memref.cast %a : {view} to {M}\n%r = memref.load %v"
    )
    differs(before, after, "has a type with another layout")


def test_a_bad_view_is_harmless_until_it_is_used():
    view = f"%c9 = arith.constant 9 : index\n%v = memref.subview %a[%c9] [1] [1] : {M} to memref<1xi32, strided<[1], offset: ?>>"
    agrees(READ_COPY, changed(READ_COPY, FREE, f"{FREE}\n{view}"))


def test_dynamic_sizes_fit_together():
    t = "memref<?x?xf32>"
    text = function(
        f"%a: {t}, %b: {t}, %c: {t}", f"linalg.matmul ins(%a, %b : {t}, {t}) outs(%c : {t})\nreturn"
    )
    assert "16 trials" in str(check(text, text))
    differs(text, changed(text, "ins(%a, %b", "ins(%b, %a"), "argument 2")


@pytest.mark.parametrize("wrong", ["%b, %c0", "%a, %c1"])
def test_dynamic_sizes_differ_where_they_may(wrong):
    t = "memref<?x?xf32>"
    body = f"%c1 = arith.constant 1 : index\n%n = memref.dim %a, %c0 : {t}\nreturn %n : index"
    text = function(f"%a: {t}, %b: {t}", body, "index")
    differs(text, changed(text, "%a, %c0", wrong), "result 0")


def test_freeing_an_argument_may_free_another():
    before = changed(
        READ_COPY, f"%a: {M}", f"%a: {M}, %b: {M}", "%r =", f"memref.dealloc %b : {M}\n%r ="
    )
    differs(before, changed(before, "%t[%c0]", "%a[%c0]"), "after it was freed")


def calling(name, declaration=M):
    call = f"func.call @{name}(%t) : ({M}) -> ()"
    top = f"func.func private @{name}({declaration})"
    return top + changed(READ_COPY, "%r =", f"{call}\n%r =")


def test_an_external_function_sees_contents_and_not_addresses():
    before = calling("use")
    after = changed(
        before, "%t = memref.alloc()", f"%other = memref.alloca() : {M}\n%t = memref.alloc()"
    )
    agrees(before, after)
    differs(
        before, changed(before, f"memref.copy %a, %t {COPY}", ""), "at effect 1 (@use), operand 0"
    )


@pytest.mark.parametrize(
    ("name", "declaration", "status"),
    [
        ("use", M, "different"),
        ("use", f'{M} {{bufferization.access = "read"}}', "same"),
        ("printMemrefI32", M, "same"),
    ],
)
def test_an_external_function_may_write_unless_it_is_known_not_to(name, declaration, status):
    before = calling(name, declaration)
    assert check(before, changed(before, f"@{name}(%t)", f"@{name}(%a)")).status == status


def test_an_external_function_may_keep_a_buffer():
    top = f"func.func private @keep({M})\nfunc.func private @later()"
    later = "func.call @later() : () -> ()"
    before = top + changed(
        READ_COPY, "%t =", f"func.call @keep(%a) : ({M}) -> ()\n%t =", "%r =", f"{later}\n%r ="
    )
    differs(before, changed(before, "%t[%c0]", "%a[%c0]"), "overwrote and kept")


def test_an_external_function_does_not_use_what_before_has_freed():
    top = f"func.func private @keep({M})\nfunc.func private @later()"
    keep, later = f"func.call @keep(%t) : ({M}) -> ()", "func.call @later() : () -> ()"
    fill = f"linalg.fill ins(%k : i32) outs(%t : {M})"
    body = f"%t = memref.alloc() : {M}\n{fill}\n{keep}\nmemref.copy %t, %out {COPY}\n{FREE}\n{later}\nreturn"
    agrees(
        function(f"%out: {M}", body, top=top),
        function(f"%t: {M}", f"{fill}\n{keep}\n{later}\nreturn", top=top),
    )


def test_an_external_function_may_write_public_globals():
    top = f"memref.global @g : {M} = dense<1>\nfunc.func private @later()"
    before = top + changed(
        READ_COPY,
        f"%a: {M}",
        "",
        "%t =",
        f"%a = memref.get_global @g : {M}\n%t =",
        "%r =",
        "func.call @later() : () -> ()\n%r =",
    )
    assert check(before, changed(before, "%t[%c0]", "%a[%c0]")).status == "different"


def test_the_buffer_of_a_tensor_keeps_its_value():
    body = f"""%a = bufferization.to_buffer %x : tensor<4xi32> to {M}
      %t = memref.alloca() : {M}
      memref.store %k, %t[%c0] : {M}
      return"""
    before = function("%x: tensor<4xi32>", body)
    differs(before, changed(before, "%t[%c0]", "%a[%c0]"), "which a tensor shares")
