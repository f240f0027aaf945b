"""The option `arena` of `plan-memory`, and what its remarks and its summary say."""

import json

import pytest

import xdsl_kernelgen as kg
from tests.support import run
from tests.transforms.sketches import TYPES, allocations, planned, program
from tests.transforms.test_whole_programs import IN_THREAD, LOADED, SQUARE, threads
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.tools import memory_plot
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass
from xdsl_kernelgen.transforms.plan_memory.picture import picture_of

STATIC = "new a ; mix a b ; mix b c ; use c ; free a b c"
DYNAMIC = "mix dx da ; mix da db ; mix db dc ; use dc ; free da db dc"
AGAIN = f"scf.if %p {{ ; func.call @f(%x, %dx, %sum, %false, %q, %k) : ({TYPES}) -> () ; }}"
BOUNDED = "%m = arith.minsi %n, %c3 : index ; new da %m ; use da ; free da"


def checked(arena, text, **options):
    """The module after the pass, which the checker proves and a second run keeps, and the report."""
    rewrite = PlanMemoryPass(arena=arena, **options)
    module, report = planned(rewrite, text)
    verdict = check_equivalence(kg.parse(text), module, time_budget=5)
    assert verdict.proved, str(verdict)
    once = kg.to_text(module)
    assert kg.to_text(planned(rewrite, once)[0]) == once
    return module, report


@pytest.mark.parametrize("arena", ["global", "argument"])
@pytest.mark.parametrize(
    ("functions", "size"),
    [
        ({"body": STATIC}, 128),
        ({"body": "new a ; use a ; free a"}, 64),
        ({"body": "new e ; call g ; use e ; free e", "g": STATIC}, 192),
        ({"body": "scf.if %p { ; new a ; use a ; free a ; }"}, 64),
        ({"body": BOUNDED}, 48),
    ],
)
def test_nothing_is_allocated(arena, functions, size):
    module, report = checked(arena, program(**functions))
    assert allocations(module) == []
    assert "memref.dealloc" not in kg.to_text(module)
    figures = [
        report.summary[key] for key in ("arena_bytes", "arena_alignment", "peak_bytes_after")
    ]
    assert figures == [size, 16, 0]


def test_the_function_says_what_it_needs():
    (function,) = checked("argument", program(STATIC))[0].ops
    assert str(function.args[-1].type) == "memref<128xi8>"
    assert str(function.attributes["kernelgen.arena_size"]) == "128 : i64"
    assert str(function.attributes["kernelgen.arena_alignment"]) == "16 : i64"


def test_another_function_works_out_a_dynamic_size():
    module, report = checked("argument", program(DYNAMIC), sizes=(10,))
    of_size, function = module.ops
    assert str(function.attributes["kernelgen.arena_size"]) == "@f_arena_size"
    assert list(of_size.function_type.inputs) == list(function.function_type.inputs)[:-1]
    assert report.summary["arena_bytes"] == 320
    assert "arena bytes = 32*arg1[0]" in report.notes


def test_a_caller_inside_the_module_passes_the_argument_too():
    text = program("new e ; call g ; use e ; free e", g=STATIC).replace("private ", "")
    module, _ = checked("argument", text)
    assert [str(op.args[-1].type) for op in module.ops] == ["memref<192xi8>", "memref<128xi8>"]


def test_the_attributes_of_the_arguments_stay_in_step():
    text = program(STATIC).replace("%x: !m", "%x: !m {my.note}")
    (function,) = planned(PlanMemoryPass(arena="argument"), text)[0].ops
    assert [len(each.data) for each in function.arg_attrs] == [1, 0, 0, 0, 0, 0, 0]


IN_THREADS = "scf.parallel (%i) = (%c0) to (%n) step (%c1) {{ ; {} ; }}"
KERNEL = """"my.module"() ({
  func.func @f() {
    %t = memref.alloc() : memref<4xi32>
    return
  }
}) : () -> ()"""
AS_A_VALUE = f"%callback = func.constant @f : ({TYPES}) -> ()"
GUARDED = (
    "%fits = arith.cmpi ult, %k, %c5 : index ; scf.if %fits { ; new da %k ; use da ; free da ; }"
)


@pytest.mark.parametrize(
    ("arena", "text", "reason"),
    [
        ("global", program(f"{STATIC} ; {AGAIN}"), "its function is recursive"),
        ("argument", program(f"{STATIC} ; {AGAIN}"), "its function is recursive"),
        ("global", program(DYNAMIC), "its size is known only at run time"),
        ("argument", program(f"{LOADED} ; new da %late ; use da"), "its size is not known when"),
        ("argument", program(GUARDED), "the function may check its size"),
        ("argument", program(f"{STATIC} ; {AS_A_VALUE}"), "its function is used as a value"),
        ("global", program(f"{STATIC} ; {AS_A_VALUE}"), "its function may run twice at once"),
        (
            "global",
            program(IN_THREADS.format("call g"), g=STATIC).replace("private ", ""),
            "its function may run twice at once",
        ),
        ("argument", program(f"scf.if %p {{ ; {SQUARE} ; }}"), "the function may check its size"),
        ("global", KERNEL, "its function is not a 'func.func' of a 'builtin.module'"),
        ("global", program(IN_THREADS.format(STATIC)), "whose threads cannot share an arena"),
        (
            "global",
            program("%t = memref.alloc() : memref<4xi32, #gpu.address_space<private>>"),
            "it is in another memory space",
        ),
    ],
)
def test_an_allocation_that_remains_has_its_reason(arena, text, reason):
    module, report = planned(PlanMemoryPass(arena=arena), text)
    assert len(allocations(module)) == 1
    (remark,) = report.remarks
    assert reason in remark.message


def test_each_thread_has_a_slice_of_the_global():
    _, report = planned(PlanMemoryPass(arena="global"), program(threads(IN_THREAD)))
    assert report.summary["arena_bytes"] == 4 * 64


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (STATIC, ["!m", "!m"]),
        ("new a ; use a ; new b ; use b ; new c ; use c", ["!m"]),
        (DYNAMIC, ["!d", "!d"]),
        ("new da %n ; use da ; %m = arith.addi %n, %c1 : index ; new db %m ; use db", ["!d", "!d"]),
        ("new a ; use a ; new b ; %c = memref.cast %b : !m to !m ; use c", ["!m", "!m"]),
        (
            """scf.for %i = %c0 to %c5 step %c3 { ; %m = affine.min affine_map<(i) -> (5 - i, 3)>(%i)
            new da %m ; use da ; new db %m ; use db ; }""",
            ["!d", "!d"],
        ),
    ],
)
def test_without_an_arena_buffers_of_one_type_are_reused(body, expected):
    module, _ = checked("none", program(body))
    assert allocations(module) == expected
    assert "memref.view" not in kg.to_text(module)


def test_a_store_separates_the_turns_in_a_buffer():
    module, _ = planned(PlanMemoryPass(arena="none"), program("new a ; use a ; new b ; use b"))
    assert kg.to_text(module).count("memref.store") == 1


def test_a_negative_size_is_an_error():
    done = run("kernelgen-opt", "--plan-memory=sizes=-1", stdin="module {}", status=1)
    assert "not negative" in done.stderr


def test_dynamic_sizes_are_counted():
    _, report = planned(PlanMemoryPass(sizes=(1000,)), program(DYNAMIC))
    assert (report.summary["peak_bytes_before"], report.summary["peak_bytes_after"]) == (
        48000,
        32000,
    )
    assert report.notes[:3] == [
        "some sizes are known only at run time; the figures take arg1[0] = 1000",
        "peak bytes before = 48*arg1[0]",
        "peak bytes after = 32*arg1[0]",
    ]
    assert json.loads(report.as_json_lines().splitlines()[-1])["notes"] == report.notes
    assert all(note in report.as_text() for note in report.notes)


def test_each_question_mark_takes_its_own_size():
    text = """func.func @f(%x: memref<?x3x?xi8>) {
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %m = memref.dim %x, %c0 : memref<?x3x?xi8>
      %n = memref.dim %x, %c2 : memref<?x3x?xi8>
      %t = memref.alloc(%m, %n) : memref<?x3x?xi8>
      memref.copy %x, %t : memref<?x3x?xi8> to memref<?x3x?xi8>
      return
    }"""
    done = run("kernelgen-opt", "--plan-memory=sizes=2,50", "--remarks", stdin=text)
    assert "300 peak bytes after" in done.stderr


def test_only_one_of_the_branches_counts():
    body = """%r = scf.if %p -> !m { ; new a ; scf.yield %a : !m
    } else { ; new b ; scf.yield %b : !m ; } ; use r ; free r"""
    assert planned(PlanMemoryPass(), program(body))[1].summary["peak_bytes_before"] == 64


def test_equal_remarks_become_one():
    body = "\n".join(f"%t{n} = memref.alloc() {{my.note}} : !m" for n in range(100))
    _, report = planned(PlanMemoryPass(), program(body))
    (remark,) = report.remarks
    assert remark.message.endswith("would be lost (and 99 more like it)")
    assert report.summary["buffers_left"] == 100


@pytest.mark.parametrize("arena", ["heap", "argument"])
def test_the_picture_has_the_dynamic_buffers(arena):
    module, _ = planned(PlanMemoryPass(arena=arena), text := program(DYNAMIC))
    before, after = (picture_of(each, sizes=[10]) for each in (kg.parse(text), module))
    assert (before.peak, after.peak, after.lower_bound) == (480, 320, 320)
    assert "arg1[0] = 10" in memory_plot.draw(before, after).axes[-1].get_xlabel()
