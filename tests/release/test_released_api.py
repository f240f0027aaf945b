"""What has been released, and must go on working. `CHANGELOG.md` has the exceptions."""

import dataclasses
import hashlib
import inspect
import json
from importlib import import_module
from pathlib import Path

import pytest
from xdsl.dialects import builtin
from xdsl.ir import Block, Region
from xdsl.passes import ModulePass
from xdsl.universe import Universe

import xdsl_kernelgen as kg
from tests.support import ROOT, custom_text, data_path, run

SIGNATURES = {
    "parse": "source name='<string>' allow_unregistered=False",
    "read": "path allow_unregistered=False",
    "to_text": "module generic=False locations=None",
    "write": "module path",
    "KernelgenError": "message position=None",
    "Position": "file line column",
    "Remark": "position applied message blocker=None blocker_position=None",
    "dialects.flow.DispatchOp": "entry_point arguments=() result_types=() workload=() argument_dims=() result_dims=() tied_operands=()",
    "dialects.lmhlo.CaseOp": "index branches",
    "dialects.lmhlo.FusionOp": "body",
    "dialects.lmhlo.TerminatorOp": "",
    "dialects.lmhlo.WhileOp": "predicate cond body trip_count=None",
    "dialects.tf.ConstOp": "value",
    "dialects.tf.IfOp": "cond arguments result_types then_branch else_branch",
    "dialects.tf.IfRegionOp": "cond result_types then otherwise",
    "dialects.tf.YieldOp": "values",
    "dialects.tf_device.ClusterOp": "body",
    "dialects.tf_device.LaunchOp": "device body",
    "dialects.tf_device.ParallelExecuteOp": "regions",
    "dialects.tf_device.ReplicateOp": "n replicated packed body",
    "dialects.tf_device.ReturnOp": "values",
    "dialects.tf_executor.FetchOp": "values",
    "dialects.tf_executor.GraphOp": "body",
    "dialects.tf_executor.IslandOp": "body controls=()",
    "dialects.tf_executor.YieldOp": "values",
    "dialects.tfl.ConstOp": "value",
    "dialects.tfl.IfOp": "cond result_types then otherwise",
    "dialects.tfl.NoValueOp": "",
    "dialects.tfl.QConstOp": "value type",
    "dialects.tfl.WhileOp": "values cond body result_types=None",
    "dialects.tfl.YieldOp": "values",
    "dialects.tfrt.CallOp": "callee arguments result_types",
    "dialects.tfrt.ConstantI32Op": "value",
    "dialects.tfrt.RepeatI32Op": "count values body",
    "dialects.tfrt.ReturnOp": "values",
    "dialects.tfrt.WhileOp": "condition body values parallel_iterations=1",
}
PASSES = {
    "copy-cleanup": ("copy_cleanup.CopyCleanupPass", "memref", {"assume_noalias": False}),
    "tfl-reduce-while": ("reduce_while.ReduceWhilePass", "tfl", {}),
    "iree-flow-hoist-unstreamable-ops": ("hoist_unstreamable_ops.HoistUnstreamableOpsPass", "flow", {}),
    "tf-device-constant-sinking": ("constant_sinking.ConstantSinkingPass", "tf_device", {"max_elements": None, "launch": False, "constant_like": False}),
    "lmhlo-to-tfrt-while": ("lmhlo_to_tfrt_while.LmhloToTfrtWhilePass", "lmhlo", {"allow_partial": False}),
}  # fmt: skip
FLAGS = {
    "kernelgen-opt": """--remarks --check --list-passes --mlir-print-ir-before-all
    --mlir-print-ir-after-all --mlir-print-local-scope --mlir-timing --mlir-disable-threading
    --verify-each --mlir-print-op-generic --mlir-print-debuginfo --pass-pipeline --passes
    --split-input-file --allow-unregistered-dialect --verify-diagnostics --output-file"""
    + "".join(f" --{name}" for name in PASSES),
    "kernelgen-check": """--entry --trials --seed --inputs --assume-noalias --no-assume-noalias
    --max-steps""",
}


def find(path):
    module, _, name = f"xdsl_kernelgen.{path}".rpartition(".")
    return getattr(import_module(module), name)


@pytest.mark.parametrize("path", SIGNATURES)
def test_arguments_keep_their_names_order_and_defaults(path):
    released = SIGNATURES[path].split()
    parameters = inspect.signature(find(path)).parameters.values()
    spelt = [p.name if p.default is p.empty else f"{p.name}={p.default!r}" for p in parameters]
    assert spelt[: len(released)] == released
    assert all("=" in added for added in spelt[len(released) :])


def test_the_other_public_names():
    check = inspect.signature(find("check.check_equivalence")).parameters
    assert list(check)[:2] == ["before", "after"]
    assert {"entry", "trials", "seed", "inputs", "assume_noalias", "max_steps"} <= check.keys()
    for path in "check.Verdict dialects.flow.Streamable Report".split():
        assert inspect.isclass(find(path))


@pytest.mark.parametrize("name", PASSES)
def test_passes_and_their_options(name):
    path, _, options = PASSES[name]
    cls = find(f"transforms.{path}")
    assert issubclass(cls, ModulePass)
    assert Universe.get_multiverse().all_passes[name]() is cls
    defaults = {field.name: field.default for field in dataclasses.fields(cls)}
    assert (options | {"remarks": False, "remarks_format": "text"}).items() <= defaults.items()


@pytest.mark.parametrize("tool", FLAGS)
def test_flags(tool):
    assert set(FLAGS[tool].split()) <= set(run(tool, "--help").stdout.replace(",", " ").split())


def built_ops():
    tf, tfl, tfrt, lmhlo, flow, device, executor = (
        import_module(f"xdsl_kernelgen.dialects.{name}")
        for name in "tf tfl tfrt lmhlo flow tf_device tf_executor".split()
    )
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

    island = executor.IslandOp(region(executor.YieldOp, x))
    entry.add_ops([
        tf.ConstOp(one), tfl.ConstOp(one), tfl.QConstOp(one, tensor), tfl.NoValueOp(),
        tf.IfOp(x, [x], [tensor], "f", "g"),
        tf.IfRegionOp(x, [tensor], region(tf.YieldOp, x), region(tf.YieldOp, x)),
        tfl.IfOp(x, [tensor], region(tfl.YieldOp, x), region(tfl.YieldOp, x)),
        tfl.WhileOp([x], region(tfl.YieldOp, arguments=[tensor]), region(tfl.YieldOp, arguments=[tensor])),
        device.ClusterOp(region(device.ReturnOp, x)),
        device.LaunchOp("CPU:0", region(device.ReturnOp, x)),
        device.ParallelExecuteOp(region(device.ReturnOp, x), region(device.ReturnOp)),
        device.ReplicateOp(2, [[x, x]], [x], region(device.ReturnOp, arguments=[tensor] * 2)),
        executor.GraphOp(Region(Block([island, executor.FetchOp(*island.results)]))),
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
    func = import_module("xdsl.dialects.func")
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


def digest(name, path):
    module = kg.read(path, allow_unregistered=True)
    options = {"assume_noalias": True} if name == "copy-cleanup" else {}  # Once the default.
    report = find(f"transforms.{PASSES[name][0]}")(**options).run(module)
    text = custom_text(module) + report.as_text().replace(str(path), "")
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@pytest.mark.parametrize("name", PASSES)
def test_output_and_remarks_on_the_corpus(name):
    """A pass that gets stronger changes its own digests, and no others."""
    expected = json.loads((ROOT / "tests/release/corpus_digests.json").read_text())[name]
    folder = data_path(f"corpus/{PASSES[name][1]}")
    assert {file: digest(name, folder / file) for file in expected} == expected
