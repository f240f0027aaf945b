"""A loop or a branch that is described once is one to every pass."""

import pytest
from xdsl.context import Context
from xdsl.interfaces import RegionBranchOpInterface, RegionBranchTerminatorOpInterface
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import (
    IsolatedFromAbove,
    IsTerminator,
    Pure,
    RecursiveMemoryEffect,
    RegionSuccessor,
)

import xdsl_kernelgen as kg
from xdsl_kernelgen.dialects.traits import Carried, Loop, reads, writes
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass
from xdsl_kernelgen.transforms.reduce_while import ReduceAnyWhilePass

M = "memref<64xf32>"
LOOP = Loop(lambda op: [Carried([op, op.body], [op.results, op.body.block.args])])


@irdl_op_definition
class EndOp(IRDLOperation, RegionBranchTerminatorOpInterface):
    name = "my.end"
    values = var_operand_def()
    traits = traits_def(IsTerminator(), Pure())


def context(*loop_traits, base=()):
    @irdl_op_definition
    class RepeatOp(IRDLOperation, *base):
        name = "my.repeat"
        count = operand_def()
        values = var_operand_def()
        outputs = var_result_def()
        body = region_def("single_block")
        traits = traits_def(*loop_traits)

    ctx = Context()
    ctx.load_op(RepeatOp)
    ctx.load_op(EndOp)
    return ctx


class Repeats(RegionBranchOpInterface):
    def successor_regions(self, point):
        return [RegionSuccessor(self.body), RegionSuccessor(self)]


DESCRIBED = {
    "trait": context(LOOP, RecursiveMemoryEffect()),
    "interface": context(RecursiveMemoryEffect(), base=[Repeats]),
}
described = pytest.mark.parametrize("ctx", DESCRIBED.values(), ids=DESCRIBED)


def run(rewrite, ctx, body):
    text = f"func.func @f(%n: index, %k: f32, %in: {M}, %out: {M}) {{\n{body}\nreturn\n}}"
    module = kg.parse(text, ctx=ctx)
    report = rewrite.run(module)
    module.verify()
    return module, [remark.message for remark in report.remarks]


def repeat(body):
    return f'"my.repeat"(%n) ({{\n{body}\n"my.end"() : () -> ()\n}}) : (index) -> ()'


def carrying(initial, body, yielded):
    return f"""%r = "my.repeat"(%n, {initial}) ({{
    ^bb0(%a: {M}):
      {body}
      "my.end"({yielded}) : ({M}) -> ()
    }}) : (index, {M}) -> {M}"""


def alloc(name):
    return f"{name} = memref.alloc() : {M}\n"


def copy(source, target):
    return f"memref.copy {source}, {target} : {M} to {M}\n"


def read(buffer, into="%x"):
    return f"{into} = memref.load {buffer}[%n] : {M}\nvector.print {into} : f32\n"


def fill(buffer):
    return f"linalg.fill ins(%k : f32) outs({buffer} : {M})\n"


@described
def test_a_copy_inside_goes(ctx):
    _, remarks = run(CopyCleanupPass(), ctx, repeat(alloc("%t") + copy("%in", "%t") + read("%t")))
    assert remarks == ["copy removed: its readers use the source"]


@pytest.mark.parametrize("traits", [[RecursiveMemoryEffect()], [LOOP]], ids=["no loop", "effects"])
def test_half_a_description_is_not_enough(traits):
    body = repeat(alloc("%t") + copy("%in", "%t") + read("%t"))
    _, (remark,) = run(CopyCleanupPass(), context(*traits), body)
    assert "it is inside 'my.repeat' at 2:1, which may run it at any time" in remark


@described
def test_the_next_iteration_sees_a_write(ctx):
    body = alloc("%t") + copy("%in", "%t") + repeat(read("%t") + fill("%in"))
    _, (remark,) = run(CopyCleanupPass(), ctx, body)
    assert "its source is written at 7:1 before the last read" in remark


def test_a_carried_buffer_is_followed():
    ctx = DESCRIBED["trait"]
    start = alloc("%t") + copy("%in", "%t")
    module, remarks = run(CopyCleanupPass(), ctx, start + carrying("%t", read("%a"), "%a"))
    assert remarks == ["copy removed: its readers use the source"]
    assert '"my.repeat"(%arg0, %arg2)' in str(module)
    _, (remark,) = run(
        CopyCleanupPass(), ctx, start + carrying("%t", fill("%a"), "%a") + read("%r")
    )
    assert "written at 6:7, and its source must not change" in remark


def test_what_it_does_to_a_carried_buffer_counts():
    body = alloc("%t") + copy("%in", "%t") + carrying("%t", read("%a"), "%a")
    _, (remark,) = run(CopyCleanupPass(), context(LOOP, writes("values")), body)
    assert "its target escapes through 'my.repeat'" in remark


def test_it_is_never_given_other_strides():
    strided = "memref<64xf32, strided<[2]>>"
    body = f"""%wide = memref.alloc() : memref<128xf32>
    linalg.fill ins(%k : f32) outs(%wide : memref<128xf32>)
    memref.store %k, %wide[%n] : memref<128xf32>
    %s = memref.subview %wide[0] [64] [2] : memref<128xf32> to {strided}
    {alloc("%t")}memref.copy %s, %t : {strided} to {M}
    {carrying("%t", read("%a"), "%a")}"""
    _, (remark,) = run(CopyCleanupPass(), DESCRIBED["trait"], body)
    assert "'my.repeat' at 8:10 cannot take the layout of its source" in remark


def test_a_buffer_that_steers_it_is_read_on_each_iteration():
    body = f"""{alloc("%t")}"my.repeat"(%t) ({{
      {copy("%in", "%t")}{fill("%in")}"my.end"() : () -> ()
    }}) : ({M}) -> ()"""
    _, (remark,) = run(CopyCleanupPass(), context(LOOP, reads("count")), body)
    assert "'my.end' at 6:1 cannot be given another buffer for its target" in remark


def test_the_predicate_of_lmhlo_while_is_read_on_each_iteration():
    body = """%p = memref.alloc() : memref<i1>
    %q = "test.op"() : () -> memref<i1>
    "lmhlo.while"(%p) ({
      memref.copy %q, %p : memref<i1> to memref<i1>
      "lmhlo.terminator"() : () -> ()
    }, {
      "test.op"(%q) : (memref<i1>) -> ()
      "lmhlo.terminator"() : () -> ()
    }) : (memref<i1>) -> ()"""
    _, (remark,) = run(CopyCleanupPass(), None, body)
    assert "its target is already used at 4:5" in remark


TWO_TEMPORARIES = (
    alloc("%t") + fill("%t") + read("%t") + alloc("%u") + fill("%u") + read("%u", "%y")
)


@described
def test_an_arena_is_hoisted_out_of_it(ctx):
    module, (remark,) = run(PlanMemoryPass(), ctx, repeat(TWO_TEMPORARIES))
    assert remark.startswith("an arena of 256 B replaces 2 buffers")
    assert [op.name for op in module.ops.first.body.ops][:2] == ["memref.alloc", "my.repeat"]


def test_an_isolated_one_keeps_the_state_that_it_allocates():
    ctx = context(LOOP, RecursiveMemoryEffect(), IsolatedFromAbove())
    _, (remark,) = run(PlanMemoryPass(), ctx, carrying("%in", alloc("%b") + copy("%a", "%b"), "%b"))
    assert "cannot see an arena" in remark


def test_nothing_from_outside_is_brought_into_an_isolated_one():
    ctx = context(LOOP, RecursiveMemoryEffect(), IsolatedFromAbove())
    own = "%n = arith.constant 0 : index\n%k = arith.constant 1.0 : f32\n"
    own, body = (each.replace("%n", "%i").replace("%k", "%j") for each in (own, TWO_TEMPORARIES))
    module, _ = run(PlanMemoryPass(), ctx, repeat(own + body))
    assert module.ops.first.body.ops.first.name == "my.repeat"

    text = f"""memref.global "private" @g : {M} = uninitialized
    func.func @f(%n: index, %k: f32, %out: {M}) {{
      %g = memref.get_global @g : {M}
      {fill("%g")}
      "my.repeat"(%n) ({{
        %h = memref.get_global @g : {M}
        {alloc("%t")}{copy("%h", "%t")}
        %i = arith.constant 0 : index
        %j = arith.constant 1.0 : f32
        memref.store %j, %t[%i] : {M}
        %x = memref.load %t[%i] : {M}
        vector.print %x : f32
        "my.end"() : () -> ()
      }}) : (index) -> ()
      return
    }}"""
    module = kg.parse(text, ctx=ctx)
    (remark,) = CopyCleanupPass().run(module).remarks
    module.verify()
    assert "its source must not change" in remark.message


def test_an_isolated_one_keeps_its_own_name_for_a_carried_buffer():
    ctx = context(LOOP, RecursiveMemoryEffect(), IsolatedFromAbove())
    body = "%i = arith.constant 0 : index\n" + alloc("%t") + copy("%a", "%t")
    body += read("%t").replace("%n", "%i")
    module, remarks = run(CopyCleanupPass(), ctx, carrying("%in", body, "%a"))
    assert remarks == ["copy removed: its readers use the source"]
    (load,) = (op for op in module.walk() if op.name == "memref.load")
    assert load.memref is load.parent.args[0]


def test_reduce_while_reads_the_same_description():
    module, _ = run(ReduceAnyWhilePass(), DESCRIBED["trait"], carrying("%in", read("%out"), "%a"))
    assert '"my.repeat"(%arg0) (' in str(module)
