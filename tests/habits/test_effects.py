"""The passes and the checker believe the effects of a user's op, and no more than those."""

import pytest
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, traits_def
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect, get_effects
from xdsl.utils.exceptions import PyRDLOpDefinitionError

from tests.habits.user import names, op_with, our_pass, parse_with
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.dialects.traits import frees, reads, writes

M, T = "memref<4xf32>", "tensor<4xf32>"

only_a_reader = pytest.mark.parametrize(
    ("traits", "is_reader"),
    [
        pytest.param([MemoryReadEffect()], True, id="MemoryReadEffect"),
        pytest.param([reads("inputs")], True, id="reads"),
        pytest.param([MemoryWriteEffect()], False, id="MemoryWriteEffect"),
        pytest.param([MemoryReadEffect(), MemoryWriteEffect()], False, id="both"),
        pytest.param([], False, id="unknown"),
    ],
)


def buffers(*lines):
    return f"func.func @f(%a: {M}, %b: {M}) {{\n" + "\n".join(lines) + "\nreturn }"


def use(*operands):
    return f'"my.op"({", ".join(operands)}) : ({", ".join([M] * len(operands))}) -> ()'


def copy(source, target):
    return f"memref.copy {source}, {target} : {M} to {M}"


ALLOC = f"%t = memref.alloc() : {M}"
LOAD = f"%i = arith.constant 0 : index\n%v = memref.load %t[%i] : {M}\nvector.print %v : f32"


def cleaned(text, cls):
    """The operands of `my.op` if the copy has gone. The checker must agree."""
    before, module = parse_with(text, cls), parse_with(text, cls)
    our_pass("copy-cleanup", assume_noalias=True).run(module)
    module.verify()
    if "memref.copy" in names(module):
        return None
    verdict = check_equivalence(before, module, trials=3, assume_noalias=True)
    assert verdict.status == "same", str(verdict)
    return str(module).partition('"my.op"(')[2].partition(")")[0]


@only_a_reader
def test_copy_cleanup_gives_a_reader_the_source(traits, is_reader):
    text = buffers(ALLOC, copy("%a", "%t"), use("%t"))
    assert cleaned(text, op_with(*traits)) == ("%arg0" if is_reader else None)


def test_copy_cleanup_knows_that_a_reader_may_read_any_buffer():
    compute = f"linalg.exp ins(%a : {M}) outs(%t : {M})"
    text = buffers(ALLOC, compute, use(), copy("%t", "%b"))
    assert cleaned(text, op_with(reads("inputs"))) == ""
    assert cleaned(text, op_with(MemoryReadEffect())) is None


@only_a_reader
def test_reduce_while_drops_a_reader_of_a_dead_value(traits, is_reader):
    text = f"""func.func @f(%x: tensor<i1>, %y: {T}) -> tensor<i1> {{
      %0:2 = "tfl.while"(%x, %y) ({{
      ^bb0(%a: tensor<i1>, %b: {T}):
        "tfl.yield"(%a) : (tensor<i1>) -> ()
      }}, {{
      ^bb0(%a: tensor<i1>, %b: {T}):
        %not = "tfl.logical_not"(%a) : (tensor<i1>) -> tensor<i1>
        %next = "my.op"(%b) : ({T}) -> {T}
        "tfl.yield"(%not, %next) : (tensor<i1>, {T}) -> ()
      }}) : (tensor<i1>, {T}) -> (tensor<i1>, {T})
      return %0#0 : tensor<i1>
    }}"""
    module = parse_with(text, op_with(*traits))
    our_pass("tfl-reduce-while").run(module)
    assert ("my.op" not in names(module)) == is_reader


@only_a_reader
@pytest.mark.parametrize("between", ["", f"memref.store %v, %m[%i] : {M}"], ids=["", "store"])
def test_a_reader_is_hoisted_but_not_above_a_write(traits, is_reader, between):
    text = f"""func.func @f(%x: {T}, %m: {M}, %i: index, %v: f32) -> ({T}, f32) {{
      %0 = flow.dispatch @e::@k(%x) : ({T}) -> {T}
      {between}
      %r = "my.op"(%m) : ({M}) -> f32
      %1 = flow.dispatch @e::@k(%0) : ({T}) -> {T}
      %2 = flow.dispatch @e::@k(%1, %r) : ({T}, f32) -> {T}
      return %2, %r : {T}, f32
    }}"""
    module = parse_with(text, op_with(*traits))
    our_pass("iree-flow-hoist-unstreamable-ops").run(module)
    above = ["flow.dispatch", "memref.store"] if between else [] if is_reader else ["flow.dispatch"]
    assert names(module)[2 : names(module).index("my.op")] == above


@only_a_reader
def test_the_checker_lets_readers_swap(traits, is_reader):
    cls = op_with(*traits)
    before, after = buffers(use("%a"), use("%b")), buffers(use("%b"), use("%a"))
    verdict = check_equivalence(parse_with(before, cls), parse_with(after, cls), trials=3)
    assert verdict.status == ("same" if is_reader else "different")


@pytest.mark.parametrize("trait", [MemoryReadEffect(), reads("inputs")], ids=["any", "operands"])
def test_the_checker_sees_what_a_reader_reads(trait):
    read, cls = f'%r = "my.op"(%b) : ({M}) -> f32', op_with(trait)
    before, after = (
        parse_with(f"func.func @f(%a: {M}, %b: {M}) -> f32 {{ {x}\n{y}\nreturn %r : f32 }}", cls)
        for x, y in ((read, copy("%a", "%b")), (copy("%a", "%b"), read))
    )
    assert "a difference rests on my.op" in check_equivalence(before, after, trials=2).summary


def binary(*effects):
    @irdl_op_definition
    class MyOp(IRDLOperation):
        name = "my.op"
        left = operand_def()
        right = operand_def()
        traits = traits_def(*effects)

    return MyOp


@pytest.mark.parametrize(
    ("effects", "operands"),
    [
        ([reads("left"), writes("right")], "%arg0, %alloc"),
        ([reads("left", "right")], "%arg0, %alloc"),
        ([reads("left"), frees("right")], "%arg0, %alloc"),
        ([writes("left"), reads("right")], None),
        ([reads("left", "right"), writes("left")], None),
        ([reads("right")], None),
        ([MemoryReadEffect(), writes("left")], None),
        ([MemoryReadEffect(), reads("left"), writes("right")], "%arg0, %alloc"),
    ],
)
def test_copy_cleanup_obeys_the_effect_on_each_operand(effects, operands):
    other = ALLOC.replace("%t", "%u")
    text = buffers(ALLOC, other, copy("%a", "%t"), use("%t", "%u"), LOAD)
    assert cleaned(text, binary(*effects)) == operands


def test_xdsl_too_takes_an_operand_without_an_effect_of_its_own_as_read():
    module = parse_with(buffers(use("%a", "%b")), binary(MemoryReadEffect(), writes("right")))
    (op,) = (op for op in module.walk() if op.name == "my.op")
    on_left = {effect.kind.name for effect in get_effects(op) if effect.value is op.left}
    assert on_left == {"READ"}


def test_a_copy_is_needless_if_its_target_is_only_freed():
    text = buffers(ALLOC, copy("%a", "%t"), use("%t", "%b"))
    assert cleaned(text, binary(frees("left"), reads("right"))) == "%alloc, %arg1"


def test_the_checker_sees_a_use_after_free():
    cls, free = binary(frees("left", "right")), use("%t", "%t")
    before = parse_with(buffers(ALLOC, copy("%a", "%t"), copy("%t", "%b"), free), cls)
    after = parse_with(buffers(ALLOC, copy("%a", "%t"), free, copy("%t", "%b")), cls)
    verdict = check_equivalence(before, after, trials=3)
    assert verdict.status == "different"
    assert "free" in str(verdict)


@pytest.mark.parametrize("effect", [writes, frees])
def test_a_copy_stays_if_its_source_is_changed(effect):
    text = buffers(ALLOC, copy("%a", "%t"), use("%t", "%a"))
    assert cleaned(text, binary(reads("left"), effect("right"))) is None


def test_a_writer_is_given_the_target():
    text = buffers(ALLOC, use("%a", "%t"), copy("%t", "%b"))
    assert cleaned(text, binary(reads("left"), writes("right"))) == "%arg0, %arg1"


def test_xdsl_sees_the_effect_on_each_operand():
    module = parse_with(
        buffers(use("%a", "%b")), binary(reads("left"), writes("right"), frees("left"))
    )
    op = module.body.block.first_op.body.block.first_op
    found = {(effect.kind.name, effect.value) for effect in get_effects(op)}
    assert found == {("READ", op.left), ("FREE", op.left), ("WRITE", op.right)}


def test_an_effect_on_no_operand_is_a_mistake_in_the_op():
    text = buffers(ALLOC, copy("%a", "%t"), use("%t", "%b"))
    with pytest.raises(PyRDLOpDefinitionError, match=r"'my\.op'.*'lfet'"):
        cleaned(text, binary(reads("lfet")))
