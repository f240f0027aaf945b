import dataclasses

import pytest
from xdsl.context import Context
from xdsl.dialects.builtin import Builtin
from xdsl.parser import Parser
from xdsl.passes import get_pass_option_infos
from xdsl.utils.arg_spec import parse_spec

import xdsl_kernelgen as kg
from tests.generators.constant_sinking import program
from tests.properties import check_properties
from tests.support import ROOT, data_files, data_path, llvm, run, shared
from tests.tensorflow_tool import run_pipelines
from xdsl_kernelgen.dialects import tf_device
from xdsl_kernelgen.ir.limits import MAX_NESTING
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.transforms.constant_sinking import ConstantSinkingPass

T = "tensor<i32>"
EXAMPLE = ROOT / "examples/tpu_mlp.mlir"


def constant(name, op="tf.Const"):
    return f'%{name} = "{op}"() {{value = dense<1> : {T}}} : () -> {T}\n'


def use(name):
    return f'"tf.Use"(%{name}) : ({T}) -> ()\n'


def scope(label, body, op="cluster"):
    return (
        f'"tf_device.{op}"() ({{\n{body}tf_device.return\n}}) {{device = "{label}"}} : () -> ()\n'
    )


def label(op):
    return op.attributes["device"].data if "device" in op.attributes else "outside"


def holders(text, **options):
    """The labels of the scopes that hold a constant after the pass, and the report."""
    module = kg.parse(text)
    report = ConstantSinkingPass(**options).run(module)
    module.verify()
    constants = [op for op in walk(module) if op.name.lower().endswith(("const", "constant"))]
    return [label(op.parent_op()) for op in constants], report


def test_the_filter_sees_the_cluster_and_the_value():
    seen = []

    def only_scalars(cluster, value):
        seen.append((cluster.name, value.type.get_shape()))
        return not value.type.get_shape()

    report = ConstantSinkingPass(filter=only_scalars).run(kg.read(EXAMPLE))
    assert sorted(seen) == [("tf_device.cluster", shape) for shape in [(), (8, 16), (16,)]]
    assert report.summary == {"constants_sunk": 1}
    assert [remark.applied for remark in report.remarks] == [True, False, False]
    assert report.remarks[1].message.endswith("the filter refused it")


def test_an_outer_cluster_takes_what_an_inner_one_refuses():
    text = constant("k") + scope("a", scope("b", use("k")) + scope("c", use("k")) + use("k"))
    found, report = holders(text, filter=lambda cluster, _: label(cluster) != "b")
    assert found == ["a", "c"]
    assert report.summary == {"constants_sunk": 2}


def test_a_constant_never_moves_outwards_or_within_its_own_cluster():
    text = scope("a", scope("b", constant("k") + use("k") + scope("c", use("k"))))
    found, report = holders(text, filter=lambda cluster, _: label(cluster) != "c")
    assert found == ["b"]
    (remark,) = report.remarks
    assert not remark.applied
    assert remark.message.endswith("the filter refused it")


@pytest.mark.parametrize(("launch", "expected"), [(False, ["outside", "a"]), (True, ["b", "c"])])
def test_launch(launch, expected):
    text = (
        constant("k") + scope("a", scope("b", use("k"), "launch")) + scope("c", use("k"), "launch")
    )
    found, report = holders(text, launch=launch)
    assert found == expected
    assert ("a launch takes constants only with launch=true" in report.as_text()) != launch


@pytest.mark.parametrize("op", ["arith.constant", "mhlo.constant", "stablehlo.constant"])
def test_constant_like(op):
    text = constant("k", op) + scope("a", use("k"))
    found, report = holders(text)
    assert found == ["outside"]
    assert report.remarks[0].message.endswith(f"'{op}' is sunk only with constant-like=true")
    assert holders(text, constant_like=True)[0] == ["a"]


@pytest.mark.parametrize(
    ("definition", "type"),
    [
        (f'%k = "tf.RandomUniform"() {{value = dense<1> : {T}}} : () -> {T}', T),
        (f'%k = "stablehlo.constant"() : () -> {T}', T),
        (f'%k = "stablehlo.constant"(%x) {{value = 1}} : ({T}) -> {T}', T),
        (f'%k = "stablehlo.constant"() ({{"tf.Use"() : () -> ()}}) {{value = 1}} : () -> {T}', T),
        (f'%k, %l = "stablehlo.constant"() {{value = 1}} : () -> ({T}, {T})', T),
        ('%k = "stablehlo.constant"() {value = 1} : () -> memref<i32>', "memref<i32>"),
    ],
)
def test_what_only_looks_like_a_constant_stays(definition, type):
    module = kg.parse(f"{constant('x')}{definition}\n{scope('a', use('k').replace(T, type))}")
    before = kg.to_text(module)
    ConstantSinkingPass(constant_like=True).run(module)
    assert kg.to_text(module) == before


def test_an_unregistered_op_is_no_constant_although_it_claims_every_trait():
    text = constant("k", "mystery.source") + scope("a", use("k"))
    context = Context(allow_unregistered=True)
    context.load_dialect(tf_device.TFDevice)
    context.load_dialect(Builtin)
    report = ConstantSinkingPass(constant_like=True).run(Parser(context, text).parse_module())
    assert report.summary == {"constants_sunk": 0}


@pytest.mark.parametrize(("limit", "sunk"), [(0, 0), (15, 1), (16, 2), (128, 3)])
def test_max_elements(limit, sunk):
    report = ConstantSinkingPass(max_elements=limit).run(kg.read(EXAMPLE))
    assert report.summary == {"constants_sunk": sunk}
    assert len(report.remarks) == 3
    assert report.as_text().count(f"elements, and max-elements is {limit}") == 3 - sunk


def test_a_negative_limit_is_an_error():
    with pytest.raises(kg.KernelgenError, match="cannot be negative"):
        ConstantSinkingPass(max_elements=-1).run(kg.read(EXAMPLE))


def test_a_constant_that_is_inside_already_is_no_candidate():
    found, report = holders(scope("a", constant("k") + use("k")))
    assert (found, report.remarks) == (["a"], [])


def test_a_value_of_unknown_size_exceeds_any_limit():
    value = '#tf_type<tensor_proto : "0x00"> : tensor<*xi32>'
    text = f'%k = "tf.Const"() {{value = {value}}} : () -> {T}\n{scope("a", use("k"))}'
    assert holders(text)[0] == ["a"]
    found, report = holders(text, max_elements=10**9)
    assert found == ["outside"]
    assert "its size is unknown" in report.remarks[0].message


def test_copies_keep_source_order_and_positions_and_share_their_weights():
    names = [f"k{i}" for i in range(20)]
    uses = "".join(map(use, reversed(names)))
    module = kg.parse("".join(map(constant, names)) + scope("a", uses) + scope("b", uses))
    values = [op.value for op in module.ops if op.name == "tf.Const"]
    ConstantSinkingPass().run(module)
    assert [op.name for op in module.ops] == ["tf_device.cluster"] * 2
    for cluster in module.ops:
        copies = list(cluster.regions[0].ops)[:20]
        assert all(copy.value is value for copy, value in zip(copies, values, strict=True))
        assert [position_of(copy).line for copy in copies] == list(range(1, 21))


def test_options_are_spelt_without_the_filter():
    spec = "tf-device-constant-sinking{max_elements=4 launch=true constant_like=true}"
    sinking = ConstantSinkingPass.from_spec(parse_spec(spec))
    assert str(sinking) == spec
    filtered = dataclasses.replace(sinking, filter=lambda cluster, value: False)
    assert str(filtered) == spec
    assert "filter" not in [option.name for option in get_pass_option_infos(ConstantSinkingPass)]
    report = dataclasses.replace(filtered, max_elements=None).run(kg.read(EXAMPLE))
    assert report.summary == {"constants_sunk": 0}


def test_the_deepest_nest():
    text = ""
    for level in range(MAX_NESTING):
        text = scope(level, use("k") + text)
    assert holders(constant("k") + text)[0] == [str(n) for n in reversed(range(MAX_NESTING))]


@pytest.mark.parametrize("seed", range(20))
def test_generated_programs_with_every_option(seed):
    check_properties(ConstantSinkingPass(launch=True, constant_like=True), program(seed))


@pytest.mark.parametrize("path", data_files("corpus/tf_device/*.mlir", exclude=[".native."]))
def test_corpus_keeps_its_meaning(path):
    assert check_properties(ConstantSinkingPass(), path.read_text()).is_changed


def _in_order_of_use(text):
    """The text, with the constants that open each cluster sorted by their first use."""
    module = kg.parse(text)
    uses = [value for op in walk(module) for value in op.operands]
    rank = {value: i for i, value in reversed(list(enumerate(uses)))}
    for cluster in [op for op in walk(module) if op.name == "tf_device.cluster"]:
        block, constants = cluster.regions[0].block, []
        while block.first_op.name == "tf.Const":
            constants.append(block.detach_op(block.first_op))
        constants.sort(key=lambda op: rank.get(op.results[0], len(uses)))
        block.insert_ops_before(constants, block.first_op)
    return kg.to_text(module)


@pytest.mark.native
def test_tensorflows_pass_agrees_up_to_the_order_of_constants():
    texts = [path.read_text() for path in sorted(data_path("corpus/tf_device").glob("*.mlir"))]
    texts += map(program, range(500))
    jobs, changed = [], 0
    for text in texts:
        changed += any(ConstantSinkingPass().run(module := kg.parse(text)).summary.values())
        jobs += [(kg.to_text(module), ""), (text, "func.func(tf-device-constant-sinking)")]
    printed = run_pipelines(jobs)
    for ours, theirs in zip(printed[::2], printed[1::2], strict=True):
        assert _in_order_of_use(ours) == _in_order_of_use(theirs)
    assert changed > len(texts) / 2


@pytest.mark.native
def test_upstream_test_passes():
    path = shared("upstream/passes/sink_constant.mlir")
    output = run("kernelgen-opt", path, "-tf-device-constant-sinking").stdout
    run(llvm("FileCheck"), path, stdin=output)
