"""Running loops at once must give what running them in order gives."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.check.running import check

INDICES = ["(i, j)", "(j, i)", "(i, 0)", "(1, j)", "(i, i)", "(2 - i, j)", "((i + j) mod 3, j)"]
views = st.tuples(
    st.sampled_from([0, 0, 1, 3, 16]),
    st.sampled_from([(3, 1), (3, 1), (1, 3), (0, 1), (1, 1), (6, 2)]),
)
operands = st.tuples(views, st.sampled_from(INDICES))
PAYLOAD = """%n = arith.index_cast %at : index to i32
  %p = arith.muli %x0, %x1 : i32
  %q = arith.subi %p, %n : i32
  %r = arith.addi %q, %x2 : i32"""


@pytest.mark.slow
@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(views, operands, operands, st.none() | operands)
def test_a_generic_means_its_loop_nest(first, second, output, second_output):
    chosen = [(first, "(i, j)"), second, output, *filter(None, [second_output])]
    start, types, maps = ["func.func @f(%m: memref<36xi32>) {"], [], []
    for n, ((offset, strides), indices) in enumerate(chosen):
        types.append(f"memref<3x3xi32, strided<{list(strides)}, offset: {offset}>>")
        maps.append(f"affine_map<(i, j) -> {indices}>")
        start.append(
            f"%v{n} = memref.reinterpret_cast %m to offset: [{offset}], sizes: [3, 3], strides: {list(strides)} : memref<36xi32> to {types[n]}"
        )
    outputs = dict(zip(range(2, len(chosen)), ("%r", "%q"), strict=False))
    generic = f"""linalg.generic {{indexing_maps = [{", ".join(maps)}], iterator_types = ["parallel", "parallel"]}}
        ins(%v0, %v1 : {types[0]}, {types[1]}) outs({", ".join(f"%v{n}" for n in outputs)} : {", ".join(types[2:])}) {{
      ^bb0({", ".join(f"%x{n}: i32" for n in range(len(chosen)))}):
        %at = linalg.index 1 : index
        {PAYLOAD}
        linalg.yield {", ".join(outputs.values())} : {", ".join("i32" for _ in outputs)}
    }}"""
    places = [
        f"%v{n}[{indices[1:-1].replace('i', '%i').replace('j', '%at')}] : {types[n]}"
        for n, (_, indices) in enumerate(chosen)
    ]
    loops = [
        "affine.for %i = 0 to 3 { affine.for %at = 0 to 3 {",
        *(f"%x{n} = affine.load {place}" for n, place in enumerate(places)),
        PAYLOAD,
        *(f"affine.store {value}, {places[n]}" for n, value in outputs.items()),
        "} }",
    ]
    verdict = check(
        "\n".join([*start, *loops, "return }"]), "\n".join([*start, generic, "return }"]), trials=1
    )
    assert verdict.status == "same", str(verdict)


def test_a_large_op_takes_few_steps():
    t = "memref<200x200xf32>"
    text = f"func.func @f(%a: {t}, %c: {t}) {{\nlinalg.matmul ins(%a, %a : {t}, {t}) outs(%c : {t})\nreturn }}"
    assert check(text, text, trials=1, max_steps=5000).status == "same"
    assert check(text, text, trials=1, max_steps=1000).status == "inconclusive"


@pytest.mark.parametrize("strides", ["[40, 1]", "[1, 9]", "[90, 2]"])
def test_a_sum_of_floats_has_the_bits_of_its_loops_whatever_the_strides(strides):
    a, b, c = f"memref<9x40xf32, strided<{strides}>>", "memref<40x8xf32>", "memref<9x8xf32>"
    start = f"func.func @f(%a: {a}, %b: {b}, %c: {c}) {{\n"
    loops = f"""affine.for %i = 0 to 9 {{ affine.for %j = 0 to 8 {{ affine.for %k = 0 to 40 {{
      %x = affine.load %a[%i, %k] : {a}
      %y = affine.load %b[%k, %j] : {b}
      %z = affine.load %c[%i, %j] : {c}
      %p = arith.mulf %x, %y : f32
      %s = arith.addf %z, %p : f32
      affine.store %s, %c[%i, %j] : {c}
    }} }} }}"""
    matmul = f"linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c})"
    verdict = check(f"{start}{matmul}\nreturn }}", f"{start}{loops}\nreturn }}", trials=1)
    assert verdict.status == "same", str(verdict)


@pytest.mark.parametrize(("indices", "status"), [("(i, j)", "same"), ("(j, i)", "different")])
def test_a_generic_that_only_copies_leaves_its_target_under_the_assumption(indices, status):
    t = "memref<2x2xi32>"
    write = f"""linalg.generic {{indexing_maps = [affine_map<(i, j) -> {indices}>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}}
        ins(%b : {t}) outs(%out : {t}) {{
      ^bb0(%x: i32, %y: i32):
        linalg.yield %x : i32
    }}"""
    read = f"%r = affine.load %a[0, 1] : {t}"
    before, after = (
        f"func.func @f(%a: {t}, %b: {t}, %out: {t}) -> i32 {{\n{first}\n{second}\nreturn %r : i32 }}"
        for first, second in ((read, write), (write, read))
    )
    assert check(before, after, trials=12, assume_noalias=True).status == status
