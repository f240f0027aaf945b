"""`plan-memory` makes an arena only where the peak of the heap provably does not rise."""

import pytest

import xdsl_kernelgen as kg
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

PRELUDE = """func.func private @external()
func.func private @small(%x: memref<1000xi32>, %i: index) { SMALL return }
func.func private @dynamic(%x: memref<1000xi32>, %i: index, %n: index) { DYNAMIC return }
func.func private @leaky(%x: memref<1000xi32>, %i: index) { LEAKED return }
"""


def buffer(name, size=1000, operand="", frees=True, stays=False):
    """Lines that allocate, write and read a buffer, and the one that frees it.

    If it `stays`, it has an attribute that keeps it out of any arena.
    """
    type = f"memref<{size}xi32>"
    use = f"""%{name} = memref.alloc({operand}) {"{my.note}" * stays} : {type}
    %{name}_in = memref.load %x[%i] : memref<1000xi32>
    memref.store %{name}_in, %{name}[%i] : {type}
    %{name}_out = memref.load %{name}[%i] : {type}
    memref.store %{name}_out, %x[%i] : memref<1000xi32>
    """
    return use, f"memref.dealloc %{name} : {type}\n" if frees else ""


def brief(*arguments, **options):
    return "".join(buffer(*arguments, **options))


def arenas(body, more=""):
    """The sizes of the arenas that a function of `body` gets."""
    prelude = PRELUDE.replace("SMALL", brief("s", 10, stays=True))
    prelude = prelude.replace("LEAKED", brief("s", 10, frees=False, stays=True))
    text = f"""{prelude.replace("DYNAMIC", brief("s", "?", "%n", stays=True))}
    func.func @f(%x: memref<1000xi32>, %i: index, %n: index, %p: i1{more}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      {body}
      return
    }}"""
    PlanMemoryPass().run(module := kg.parse(text, allow_unregistered=True))
    module.verify()
    types = (op.memref.type for op in module.walk() if op.name == "memref.alloc")
    sizes = [type.get_shape()[0] for type in types if str(type.element_type) == "i8"]
    return [size if size >= 0 else "?" for size in sizes]


def around(middle, first=1000):
    """One buffer, then `middle`, then one that is made from another. All three can share bytes."""
    (b, free_b), type = buffer("b"), "memref<1000xi32>"
    return f"""{brief("a", first)}{middle}{b}
    %c = memref.alloc() : {type}
    linalg.add ins(%b, %b : {type}, {type}) outs(%c : {type})
    memref.copy %c, %x : {type} to {type}
    {free_b}memref.dealloc %c : {type}
    """


def parallel(bound, size):
    return (
        f"scf.parallel (%j) = (%c0) to ({bound}) step (%c1) {{ {brief('t', size, stays=True)} }}\n"
    )


TILE = "%tile = affine.min affine_map<(d) -> (d, 8)>(%n)\n"
CALL = "func.call @{}(%x, %i) : (memref<1000xi32>, index) -> ()\n"
MIDDLES = {
    "nothing": ("", True),
    "a dynamic buffer": (brief("t", "?", "%n", stays=True), False),
    "a partial tile": (TILE + brief("t", "?", "%tile", stays=True), True),
    "an external call": ("func.call @external() : () -> ()\n", False),
    "an unknown op": ('"my.op"() : () -> ()\n', False),
    "output": ("vector.print %i : index\n", True),
    "a small callee": (CALL.format("small"), True),
    "a dynamic callee": (
        "func.call @dynamic(%x, %i, %n) : (memref<1000xi32>, index, index) -> ()\n",
        False,
    ),
    "recursion": (
        "func.call @f(%x, %i, %n, %p) : (memref<1000xi32>, index, index, i1) -> ()\n",
        False,
    ),
    "four threads": (parallel("%c4", 10), True),
    "four hungry threads": (parallel("%c4", 400), False),
    "any number of threads": (parallel("%n", 10), False),
}


@pytest.mark.parametrize("name", MIDDLES)
def test_an_arena_is_held_only_across_what_has_a_bound(name):
    middle, is_planned = MIDDLES[name]
    assert arenas(around(middle)) == [4000] * is_planned


def test_a_dynamic_buffer_that_is_there_at_the_peak_does_not_matter():
    use, free = buffer("t", "?", "%n", stays=True)
    last_use = "%late = memref.load %t[%i] : memref<?xi32>\n"
    assert arenas(around(use) + last_use + free) == [4000]


def test_an_arena_does_not_come_before_an_argument_is_freed():
    free = "memref.dealloc %owned : memref<?xi32>\n"
    assert arenas(around(free, first=10), ", %owned: memref<?xi32>") == []
    assert arenas(around("", first=10), ", %owned: memref<?xi32>") == [4000]


def test_what_a_callee_leaks_in_a_loop_has_no_bound():
    leaks = f"scf.for %j = %c0 to %n step %c1 {{ {CALL.format('leaky')} }}\n"
    last = TILE + brief("t", "?", "%tile", stays=True) + brief("e")
    assert arenas(around("") + leaks + last) == []
    assert arenas(around("") + leaks.replace("leaky", "small") + last) == [4000]


@pytest.mark.parametrize(
    ("head", "size", "sizes"),
    [
        ("scf.if %p", 10, [4000]),
        ("scf.if %p", 5000, [20000]),
        ("%no = arith.constant false\nscf.if %no", 5000, [4000]),
        ("%few = arith.cmpi ult, %n, %c4 : index\nscf.if %few", 5000, [4000]),
        ("scf.for %j = %c0 to %c0 step %c1", 5000, [4000]),
        ("affine.for %j = 0 to 0", 5000, [4000]),
        ("scf.for %j = %c0 to %n step %c1", 5000, [20000]),
    ],
)
def test_an_arena_has_room_only_for_what_may_run(head, size, sizes):
    assert arenas(around("") + f"{head} {{ {brief('t', size)} }}") == sizes


@pytest.mark.parametrize(("condition", "sizes"), [("%p", [20000]), ("%few", [4000])])
def test_a_block_counts_unless_the_sizes_settle_whether_it_runs(condition, sizes):
    few = "%few = arith.cmpi ult, %n, %c4 : index\n"
    block = f"cf.cond_br {condition}, ^big, ^end\n^big:\n{brief('t', 5000)}cf.br ^end\n^end:"
    assert arenas(around("") + few + block) == sizes


def test_a_branch_may_be_there_to_keep_a_dynamic_size_in_check():
    size = "%rows = memref.dim %y, %c0 : memref<?xi32>\n"
    dynamic, more = brief("t", "?", "%rows"), ", %y: memref<?xi32>"
    assert arenas(around("") + size + f"scf.if %p {{ {dynamic} }}", more) == [4000]
    assert arenas(around("") + size + f"scf.if %p {{ {dynamic} }} else {{ {dynamic} }}", more) == [
        "?"
    ]


def test_arenas_that_are_held_together_count_together():
    """The size of `%t` and `%u` is known only once the first arena is in use."""
    late = "%word = memref.load %x[%i] : memref<1000xi32>\n%m = arith.index_cast %word : i32 to index\n"
    two = late + brief("t", "?", "%m") + brief("u", "?", "%m")
    assert arenas(around("") + two) == [4000, "?"]
    assert arenas(around(two)) == ["?"]


def test_a_buffer_that_nothing_reads_makes_no_room_for_an_arena():
    unread = "%t = memref.alloc() : memref<5000xi32>\nmemref.dealloc %t : memref<5000xi32>\n"
    assert arenas(around("") + unread) == []


def test_a_loop_leaks_no_arena_for_a_branch_that_it_does_not_take():
    loop = "scf.parallel (%j) = (%c0) to (%n) step (%c1) {{ {} scf.if %p {{ {} }} }}"
    room = brief("big", 5000, stays=True)
    assert arenas(loop.format(room, brief("t", frees=False))) == []
    assert arenas(loop.format(room, brief("t"))) == [4000]


def test_there_is_no_arena_where_freeing_each_buffer_early_gains_more():
    (a, free_a), (b, free_b) = buffer("a"), buffer("b")
    assert arenas(a + brief("t", 100, stays=True) + b + free_a + free_b) == []
    assert arenas(a + b + free_a + free_b) == [4000]
