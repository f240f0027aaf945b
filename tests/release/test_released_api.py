"""What the user docs show, which must go on working. `CHANGELOG.md` has the exceptions.

Everything else in the package is internal, and is not pinned here.
"""

import inspect
from importlib import import_module
from pathlib import Path

import pytest
from xdsl.dialects import builtin, func
from xdsl.ir import Block, Dialect, Region
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern
from xdsl.traits import OpTrait
from xdsl.universe import Universe

import xdsl_kernelgen as kg
from tests.support import run
from xdsl_kernelgen.dialects import flow, lmhlo, tf, tf_device, tf_executor, tfl, tfrt, traits
from xdsl_kernelgen.transforms.base import ReportingPass

SIGNATURES = {
    "parse": "source name='<string>' allow_unregistered=False ctx=None",
    "read": "path allow_unregistered=False ctx=None",
    "to_text": "module generic=False locations=None",
    "write": "module path",
    "check.check_equivalence": "before after",
    "dialects.traits.Carried": "senders receivers",
}
CHECK_OPTIONS = {"entry": None, "trials": 16, "seed": 0, "inputs": None, "assume_noalias": False, "max_steps": None, "time_budget": 50}  # fmt: skip
SINKING_OPTIONS = {"max_elements": None, "launch": False, "constant_like": False, "filter": None}
PASSES = {
    "copy-cleanup": ("copy_cleanup.CopyCleanupPass", {"assume_noalias": False}),
    "plan-memory": ("plan_memory.PlanMemoryPass", {}),
    "reduce-while": ("reduce_while.ReduceAnyWhilePass", {}),
    "tfl-reduce-while": ("reduce_while.ReduceWhilePass", {}),
    "tfl-split-layers": ("split_layers.SplitLayersPass", {"max_extra_work": 0.1, "budget": None}),
    "tfl-plan-arena": ("plan_arena.PlanArenaPass", {}),
    "iree-flow-hoist-unstreamable-ops": ("hoist_unstreamable_ops.HoistUnstreamableOpsPass", {}),
    "tf-device-constant-sinking": ("constant_sinking.ConstantSinkingPass", SINKING_OPTIONS),
    "lmhlo-to-tfrt-while": (
        "lmhlo_to_tfrt_while.LmhloToTfrtWhilePass",
        {"allow_partial": False, "use_trip_count": True},
    ),
}
PATTERNS = {
    "constant_sinking.SinkConstants": SINKING_OPTIONS,
    "lmhlo_to_tfrt_while.LowerWhile": {"use_trip_count": True},
}
DIALECTS = """tf.TF tf_type.TFType tf_device.TFDevice tf_executor.TFExecutor tfl.TFL quant.Quant
    lmhlo.LMHLO mhlo.MHLO tfrt.TFRT flow.Flow shapex.Shapex util.Util hal.HAL
    iree_encoding.IREEEncoding iree_linalg_ext.IREELinalgExt iree_tensor_ext.IREETensorExt""".split()
FLAGS = {
    "kernelgen-opt": """--remarks --check --via --memory-plot --mlir-print-ir-before-all
    --mlir-print-ir-after-all --mlir-print-local-scope --mlir-timing --mlir-print-op-generic
    --print-op-custom --mlir-print-debuginfo --pass-pipeline --split-input-file
    --allow-unregistered-dialect --verify-diagnostics -p -o"""
    + "".join(f" --{name}" for name in PASSES),
    "kernelgen-check": """--entry --trials --seed --time-budget --max-steps --assume-noalias --via
    --inputs""",
}


def find(path):
    module, _, name = f"xdsl_kernelgen.{path}".rpartition(".")
    return getattr(import_module(module), name)


def defaults_of(function):
    return {name: each.default for name, each in inspect.signature(function).parameters.items()}


@pytest.mark.parametrize("path", SIGNATURES)
def test_arguments_keep_their_names_order_and_defaults(path):
    released = SIGNATURES[path].split()
    parameters = inspect.signature(find(path)).parameters.values()
    spelt = [p.name if p.default is p.empty else f"{p.name}={p.default!r}" for p in parameters]
    assert spelt[: len(released)] == released
    assert all("=" in added for added in spelt[len(released) :])


def test_the_checker():
    check_equivalence = find("check.check_equivalence")
    assert CHECK_OPTIONS.items() <= defaults_of(check_equivalence).items()
    module = kg.parse("func.func @f(%x: i32) -> i32 { return %x : i32 }")
    verdict = check_equivalence(module, module.clone(), trials=1)
    assert isinstance(verdict, find("check.Verdict"))
    assert verdict.status == "same"


@pytest.mark.parametrize("name", PASSES)
def test_passes_and_their_options(name):
    path, options = PASSES[name]
    cls = find(f"transforms.{path}")
    assert issubclass(cls, ModulePass)
    assert issubclass(cls, ReportingPass)
    assert Universe.get_multiverse().all_passes[name]() is cls
    expected = options | {"remarks": False, "remarks_format": "text"}
    assert expected.items() <= defaults_of(cls).items()


@pytest.mark.parametrize("path", PATTERNS)
def test_patterns_and_their_options(path):
    cls = find(f"transforms.{path}")
    assert issubclass(cls, RewritePattern)
    assert PATTERNS[path].items() <= defaults_of(cls).items()
    assert isinstance(cls().report, kg.Report)


def test_the_traits():
    effects = [make("source", "target") for make in (traits.reads, traits.writes, traits.frees)]
    loop = traits.Loop(lambda op: [traits.Carried(senders=[op], receivers=[op.results])])
    for trait in *effects, loop, flow.Streamable():
        assert isinstance(trait, OpTrait)


@pytest.mark.parametrize("path", DIALECTS)
def test_the_dialects(path):
    dialect = find(f"dialects.{path}")
    assert isinstance(dialect, Dialect)
    assert dialect.name == path.partition(".")[0]


def test_a_pass_of_the_user_fills_in_its_report():
    class Look(ReportingPass):
        name = "look"

        def rewrite(self, module, report):
            first, second = module.ops
            report.applied(first, "seen")
            report.refused(first, "kept", blocker=second)
            report.summary["ops"] = 2

    report = Look().run(kg.parse("func.func private @f()\nfunc.func private @g()", "in.mlir"))
    applied, refused = report.remarks
    assert isinstance(applied, kg.Remark)
    assert isinstance(applied.position, kg.Position)
    assert (applied.applied, applied.message, applied.position.line) == (True, "seen", 1)
    assert (refused.applied, refused.blocker, refused.blocker_position.line) == (
        False,
        "func.func",
        2,
    )
    assert (report.summary, list(report.causes)) == ({"ops": 2}, [])
    assert "seen" in report.as_text()
    assert '"seen"' in report.as_json_lines()


def test_an_error_has_its_message_and_position():
    with pytest.raises(kg.KernelgenError) as caught:
        kg.parse("\nno.such_op")
    assert "no.such_op" in caught.value.message
    assert caught.value.position.line == 2


@pytest.mark.parametrize("tool", FLAGS)
def test_flags(tool):
    assert set(FLAGS[tool].split()) <= set(run(tool, "--help").stdout.replace(",", " ").split())


def built_ops():
    tensor = builtin.TensorType(builtin.i32, [])
    one = builtin.DenseIntOrFPElementsAttr.from_list(tensor, [1])
    entry = Block(arg_types=[tensor, builtin.i1, builtin.i32, builtin.IndexType(), builtin.MemRefType(builtin.i1, [])])  # fmt: skip
    x, bit, count, index, buffer = entry.args

    def region(end, *values, arguments=()):
        block = Block(arg_types=arguments)
        block.add_op(end(*(values or block.args)))
        return Region(block)

    def empty():
        return region(lmhlo.TerminatorOp)

    island = tf_executor.IslandOp(region(tf_executor.YieldOp, x))
    entry.add_ops([
        tf.ConstOp(one), tfl.ConstOp(one), tfl.QConstOp(one, tensor), tfl.NoValueOp(),
        tf.IfOp(x, [x], [tensor], "f", "g"),
        tf.IfRegionOp(x, [tensor], region(tf.YieldOp, x), region(tf.YieldOp, x)),
        tfl.IfOp(x, [tensor], region(tfl.YieldOp, x), region(tfl.YieldOp, x)),
        tfl.WhileOp([x], region(tfl.YieldOp, arguments=[tensor]), region(tfl.YieldOp, arguments=[tensor])),
        tf_device.ClusterOp(region(tf_device.ReturnOp, x)),
        tf_device.LaunchOp("CPU:0", region(tf_device.ReturnOp, x)),
        tf_device.ParallelExecuteOp(region(tf_device.ReturnOp, x), region(tf_device.ReturnOp)),
        tf_device.ReplicateOp(2, [[x, x]], [x], region(tf_device.ReturnOp, arguments=[tensor] * 2)),
        tf_executor.GraphOp(Region(Block([island, tf_executor.FetchOp(*island.results)]))),
        lmhlo.WhileOp(buffer, empty(), empty(), 3), lmhlo.WhileOp(buffer, empty(), empty()),
        lmhlo.CaseOp(buffer, empty(), empty()), lmhlo.FusionOp(empty()),
        tfrt.ConstantI32Op(7), tfrt.CallOp("f", [x], [tensor]), tfrt.WhileOp(bit, "step", [x], 2),
        tfrt.RepeatI32Op(count, [x], region(tfrt.ReturnOp, arguments=[tensor])),
        flow.DispatchOp(builtin.SymbolRefAttr("e", ["k"]), [x], [tensor], workload=[index], tied_operands=[0]),
        tfrt.ReturnOp(),
    ])  # fmt: skip
    return entry


def test_builders_make_the_same_ops():
    t = "tensor<i32>"
    module = kg.parse(
        f"func.func private @f({t}) -> {t}\nfunc.func private @g({t}) -> {t}\n"
        f"func.func private @step({t}) -> ({t}, i1)"
    )
    entry = built_ops()
    module.body.block.add_op(func.FuncOp("main", (entry.arg_types, ()), Region(entry)))
    module.verify()
    expected = Path(__file__).with_name("built.mlir").read_text()
    assert f"{kg.to_text(module)}// -----\n{kg.to_text(module, generic=True)}" == expected


def test_what_the_op_classes_tell():
    ops = {op.name: op for op in reversed(built_ops().ops)}
    assert ops["tf.Const"].value.get_values() == ops["tfl.pseudo_const"].value.get_values() == (1,)
    assert ops["lmhlo.while"].trip_count == 3
    assert ops["lmhlo.while"].next_op.trip_count is None
    for loop in ops["lmhlo.while"], ops["tfl.while"]:
        assert (loop.cond, loop.body) == loop.regions
    assert ops["tf_device.cluster"].body is ops["tf_device.cluster"].regions[0]
    assert ops["tfrt.call"].callee.string_value() == "f"
    assert [value.type for value in ops["flow.dispatch"].workload] == [builtin.IndexType()]
