import pytest

import xdsl_kernelgen as kg
from tests.generators.lmhlo_while import END, program
from tests.properties import check_properties
from tests.support import ROOT, data_files, llvm, run, shared
from xdsl_kernelgen.analysis.symbols import symbol_name
from xdsl_kernelgen.ir.limits import MAX_NESTING
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while import LmhloToTfrtWhilePass

PASS = LmhloToTfrtWhilePass()
ARGUMENTS = {
    "%p": "memref<i1>",
    "%two": "memref<2xi1>",
    "%unranked": "memref<*xi1>",
    "%m": "memref<f32>",
    "%slot": "memref<memref<f32>>",
}
ALLOCA = "%stack = memref.alloca() : memref<f32>\n"
NEGATE = '"lmhlo.negate"(%m, %m) : (memref<f32>, memref<f32>) -> ()\n'


def loop(body="", cond="", on=("%p",), trips=None):
    count = "" if trips is None else f"{{trip_count = {trips} : i64}}"
    types = ", ".join(ARGUMENTS[name] for name in on)
    regions = f"({{\n{cond}{END}\n}}, {{\n{body}{END}\n}})"
    return f'"lmhlo.while"({", ".join(on)}) {regions} {count} : ({types}) -> ()\n'


def function(body):
    arguments = ", ".join(f"{name}: {type}" for name, type in ARGUMENTS.items())
    return f"func.func @main({arguments}) {{\n{body}return\n}}\n"


def lowered(text, rewrite=PASS):
    report = rewrite.run(module := kg.parse(text))
    module.verify()
    return module, report


def names(module):
    return [op.name for op in walk(module)]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (loop(on=()), "but has none"),
        (loop(on=("%p", "%p")), "but has 2"),
        (loop(on=("%two",)), "exactly one element"),
        (loop(on=("%unranked",)), "exactly one element"),
        (loop(on=(), trips=2**31), "but has none"),
        (loop(trips=-1), "is negative"),
        (loop(f"{ALLOCA}memref.store %stack, %slot[] : {ARGUMENTS['%slot']}\n"), "alloca at 1"),
        (
            loop(
                f'"lmhlo.fusion"() ({{\n{ALLOCA}'
                f"affine.store %stack, %slot[] : {ARGUMENTS['%slot']}\n{END}\n}}) : () -> ()\n"
            ),
            "alloca at 1",
        ),
        (loop(f'{ALLOCA}"tfrt_test.keep"(%stack) : (memref<f32>) -> ()\n'), "alloca at 1"),
        ("module {\n" + loop(on=(), trips=1) + "}\n", "not inside a function"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_refusal_changes_nothing_unless_partial_is_allowed(bad, reason):
    text = function(loop() + bad + bad)
    module = kg.parse(text)
    with pytest.raises(kg.KernelgenError, match=reason) as caught:
        PASS.run(module)
    assert len(caught.value.others) == 1
    assert kg.to_text(module) == kg.to_text(kg.parse(text))

    module, report = lowered(text, LmhloToTfrtWhilePass(allow_partial=True))
    assert names(module).count("lmhlo.while") == 2
    assert report.summary == {"loops_lowered": 1}
    assert [remark.applied for remark in report.remarks] == [True, False, False]
    assert reason in report.remarks[1].message
    assert report.remarks[1].position == caught.value.position


def test_a_loop_outside_any_function_is_an_error():
    with pytest.raises(kg.KernelgenError, match=r"<string>:2:1: .* not inside a function"):
        lowered("%p = memref.alloc() : memref<i1>\n" + loop())


def test_an_alloca_that_cannot_escape_is_no_obstacle():
    store = "%x = memref.load %m[] : memref<f32>\nmemref.store %x, %stack[] : memref<f32>\n"
    assert lowered(function(loop(ALLOCA + store)))[1].summary == {"loops_lowered": 1}


@pytest.mark.parametrize(("trips", "op"), [(2**31 - 1, "tfrt.repeat.i32"), (2**31, "tfrt.while")])
def test_the_largest_count(trips, op):
    assert op in names(lowered(function(loop(trips=trips)))[0])


def test_every_way_out_of_a_region_returns():
    blocks = f"%go = memref.load %p[] : memref<i1>\ncf.cond_br %go, ^a, ^b\n^a:\n{END}\n^b:\n"
    test, step, _ = lowered(function(loop(blocks, blocks)))[0].ops
    for new in (test, step):
        ends = [block.last_op.name for block in new.body.blocks]
        assert ends == ["cf.cond_br", "func.return", "func.return"]


def test_a_counted_body_with_affine_ops_becomes_a_function():
    size = "%n = memref.rank %unranked : memref<*xi1>\n"
    body, main = lowered(function(size + loop("affine.for %i = 0 to %n {\n}\n", trips=2)))[0].ops
    assert "affine.for" in names(body)
    assert {"tfrt.repeat.i32", "tfrt.call"} < set(names(main))


def test_loops_in_a_condition_that_never_runs_go_with_it():
    module, report = lowered(function(loop(cond=loop(loop(), on=()), trips=1)))
    assert [symbol_name(op) for op in module.ops] == ["main"]
    kinds = [remark.message.split()[1] for remark in report.remarks]
    assert kinds == ["lowered", "removed:", "removed:"]


def test_functions_are_named_in_source_order_and_go_before_their_user():
    text = function(loop(loop()) + loop())
    module, _ = lowered(text + text.replace("@main", "@while_body_1"))
    assert [symbol_name(op) for op in module.ops][:7] == [
        *("while_cond", "while_body", "while_cond_0", "while_body_2"),
        *("while_cond_3", "while_body_4", "main"),
    ]
    assert [position_of(op).line for op in module.ops][:7] == [2, 2, 5, 5, 12, 12, 1]


def test_arguments_and_constants():
    before = "%kept = arith.constant 1.0 : f32\n%gone = arith.constant 2.0 : f32\n"
    body = "%sum = arith.addf %kept, %gone : f32\nmemref.store %sum, %m[] : memref<f32>\n"
    cond = '"lmhlo.copy"(%two, %p) : (memref<2xi1>, memref<i1>) -> ()\n'
    after = "memref.store %kept, %m[] : memref<f32>\n"
    test, step, main = lowered(function(before + loop(body, cond) + after))[0].ops
    assert [*map(str, step.function_type.inputs)] == ["memref<i1>", "memref<2xi1>", "memref<f32>"]
    assert [names(op).count("arith.constant") for op in (test, step, main)] == [0, 2, 1]


@pytest.mark.parametrize("trips", [None, 2])
def test_the_deepest_nest_is_moved_and_not_cloned(trips):
    text = NEGATE
    for _ in range(MAX_NESTING - 1):
        text = loop(text, trips=trips)
    module = kg.parse(function(text))
    original = next(op for op in walk(module) if op.name == "lmhlo.negate")
    assert PASS.run(module).summary == {"loops_lowered": MAX_NESTING - 1}
    assert [op for op in walk(module) if op.name == "lmhlo.negate"] == [original]
    assert "lmhlo.while" not in names(kg.parse(kg.to_text(module)))


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.slow
def test_generated_programs_keep_no_loop(seed):
    text = program(seed)
    check_properties(PASS, text)
    assert "lmhlo.while" not in names(lowered(text)[0])


@pytest.mark.parametrize("path", data_files("corpus/lmhlo/*.mlir"))
def test_corpus_keeps_its_meaning_and_no_loop(path):
    assert check_properties(PASS, path.read_text(), trials=8).is_changed
    assert "lmhlo.while" not in names(lowered(path.read_text())[0])


@pytest.mark.native
def test_mlir_accepts_the_generic_form_of_the_output():
    texts = [(ROOT / "examples/xla_rnn.mlir").read_text(), *map(program, range(50))]
    chunks = [kg.to_text(lowered(text)[0], generic=True) for text in texts]
    flags = ("-allow-unregistered-dialect", "-split-input-file")
    output = run(llvm("mlir-opt"), *flags, stdin="// -----\n".join(chunks)).stdout
    assert output.count("// -----") == len(texts) - 1


@pytest.mark.native
def test_upstream_test_passes():
    path = shared("upstream/passes/lmhlo_to_tfrt_while.mlir")
    output = run("kernelgen-opt", path, "-lmhlo-to-tfrt-while").stdout
    run(llvm("FileCheck"), path, stdin=output)


def test_a_counted_body_that_names_a_symbol_becomes_a_function():
    module = lowered("""memref.global "private" constant @g : memref<i1> = dense<true>
    func.func @f(%p: memref<i1>) {
      "lmhlo.while"(%p) ({ "lmhlo.terminator"() : () -> () }, {
        %g = memref.get_global @g : memref<i1>
        memref.copy %g, %p : memref<i1> to memref<i1>
        "lmhlo.terminator"() : () -> ()
      }) {trip_count = 2 : i64} : (memref<i1>) -> ()
      return
    }""")[0]
    (use,) = (op for op in module.walk() if op.name == "memref.get_global")
    assert use.parent_op().name == "func.func"
    assert "tfrt.repeat.i32" in names(module)
