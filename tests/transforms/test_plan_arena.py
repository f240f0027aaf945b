"""`tfl-plan-arena`, and what the reader, the writer and the checker do with a plan."""

import numpy as np
import pytest
from xdsl.dialects.builtin import ArrayAttr, StringAttr, TensorType, f32
from xdsl.rewriter import Rewriter

import xdsl_kernelgen as kg
from tests.formats.models import Code, Graph, Kind, from_text, load, read, schema, written
from tests.generators import cnns
from tests.generators.cnns import Network
from tests.support import ROOT, run
from tests.transforms.native_cnns import plan_of, shrunk
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.check.litert.plans import plan_report
from xdsl_kernelgen.ir.attributes import array_ints, int_array
from xdsl_kernelgen.transforms.plan_arena import PlanArenaPass
from xdsl_kernelgen.transforms.split_layers import SplitLayersPass
from xdsl_kernelgen.transforms.utils import packing

SMALL_CNN = ROOT / "examples/small_cnn.mlir"


def planned(data):
    module = read(data)
    report = PlanArenaPass().run(module)
    return written(module), report


def chain():
    """Tensors of 80, 48, 32 and 64 bytes. The runtime needs 160 for them, and a plan 128."""
    main = Graph()
    x, zero = main.input([20]), main.tensor([1], Kind.INT32, np.int32([0]))
    for size in 12, 8:
        count = main.tensor([1], Kind.INT32, np.int32([size]))
        main.operator(Code.SLICE, [x, zero, count], [x := main.tensor([size])])
    main.operator(Code.CONCATENATION, [x, x], [main.output([16])], schema.ConcatenationOptionsT())
    return main


X, A, B, Y = 0, 3, 5, 6
"""The numbers of those tensors."""


def with_plan(main, offsets, count=None):
    total = sum(len(graph.tensors) for graph in main.model.subgraphs)
    numbers = [0, 1, count or total, *(offsets.get(n, -1) for n in range(total))]
    main.metadata("OfflineMemoryAllocation", np.int32(numbers).tobytes())
    return main.dump()


def is_right(data, folder):
    (folder / "m.tflite").write_bytes(data)
    return plan_report(folder / "m.tflite")[0]


def test_the_metadata_has_an_aligned_offset_for_each_activation(tmp_path):
    new, report = planned(chain().dump())
    version, subgraphs, count, *offsets = plan_of(new)
    assert (version, subgraphs, count, len(offsets)) == (0, 1, 7, 7)
    assert [n for n, offset in enumerate(offsets) if offset != -1] == [X, A, B, Y]
    assert all(offsets[n] % 16 == 0 for n in (X, A, B, Y))
    assert is_right(new, tmp_path)
    assert report.summary["activation_bytes_before"] == 160
    assert report.summary["activation_bytes_after"] == 128
    assert planned(new)[0] == new


def test_no_plan_is_written_that_is_no_better_than_the_runtimes(monkeypatch):
    monkeypatch.setattr(packing, "pack", lambda spans: [80 * n for n in range(len(spans))])
    new, report = planned(old := chain().dump())
    assert new == old
    assert "the runtime's own is as good as any that was found" in report.as_text()


def test_a_packing_with_an_overlap_is_an_error(monkeypatch):
    monkeypatch.setattr(packing, "pack", lambda spans: [0] * len(spans))
    with pytest.raises(kg.KernelgenError, match="two live tensors overlap"):
        planned(chain().dump())


def test_variables_other_subgraphs_and_resized_results_are_left_to_the_runtime():
    main = chain()
    variable, unwritten = main.tensor([1], isVariable=True), main.tensor([1])
    main.operator(Code.ADD, [variable, unwritten], [state := main.tensor([1], isVariable=True)])
    main.operator(Code.GATHER, [state, 1], [gathered := main.tensor([1])], schema.GatherOptionsT())
    other = Graph(main.model)
    other.operator(Code.NEG, [other.input()], [other.output()])
    main.operator(Code.CALL_ONCE, [], [], schema.CallOnceOptionsT(1))
    _, subgraphs, count, *offsets = plan_of(planned(main.dump())[0])
    assert (subgraphs, count) == (2, gathered + 3)
    assert [n for n, offset in enumerate(offsets) if offset != -1] == [X, A, B, Y]


def test_a_tensor_that_has_the_number_of_another_subgraphs_variable_is_left_too():
    main = chain()
    assert Graph(main.model).tensor(isVariable=True) == X
    module = read(with_plan(main, {X: 0, A: 80, B: 0, Y: 32}))
    module.attributes["tfl.description"] = StringAttr("changed")
    assert plan_of(written(module))[3:10] == [-1, -1, -1, 80, -1, 0, 32]


def test_an_input_that_is_read_again_is_not_overwritten():
    network = Network()
    image = network.image(1, 8, 8, 4)
    quantized = network.fed_with_floats(image)
    old = network.returning(network.unary(Code.RELU, quantized), image)
    assert planned(old)[0] == old


def test_only_a_quantization_to_int8_works_in_place():
    network = Network(Kind.INT16)
    old = network.returning(network.conv(network.fed_with_floats(network.image(1, 8, 8, 4)), 1))
    assert planned(old)[0] == old


def test_a_custom_operator_may_have_any_scratch_buffers():
    main = chain()
    main.operator(Code.CUSTOM, [Y], [main.output([1])], custom="Mine")
    new, report = planned(old := main.dump())
    assert new == old
    assert "the scratch buffers of 'Mine' are not known" in report.as_text()


def calling_itself(main):
    main.operator(Code.CALL_ONCE, [], [], schema.CallOnceOptionsT(0))


def with_rows_in_the_batch(main):
    result = main.output([1, 4], shapeSignature=[-1, 4])
    main.operator(Code.SPACE_TO_BATCH_ND, [Y, 1, 1], [result])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda main: main.input([1, 1], shapeSignature=[1, -1]), "has a dynamic shape"),
        (with_rows_in_the_batch, "has a dynamic shape"),
        (lambda main: main.input([1], Kind.STRING), "no tensors of the type STRING"),
        (lambda main: main.input([1 << 30]), "is too large for tflite-micro"),
        (lambda main: [main.input([1 << 28]) for _ in "ab"], "activations are too large"),
        (calling_itself, "run each other in a cycle"),
        (lambda main: main.operator(Code.CUSTOM, [], [], custom="ethos-u"), "and then Vela"),
    ],
)
def test_a_model_whose_sizes_are_not_known_gets_no_plan(change, reason):
    change(main := chain())
    new, report = planned(old := main.dump())
    assert new == old
    assert reason in report.as_text()


def test_a_plan_survives_text_and_a_change_of_the_description(tmp_path):
    new = shrunk(from_text(SMALL_CNN.read_text()))[0]
    text = kg.to_text(read(new)).replace("MLIR Converted.", "mine")
    assert sorted(plan_of(from_text(text))[3:]) == sorted(plan_of(new)[3:])
    assert is_right(from_text(text), tmp_path)


def ops_of(module, name):
    return [op for op in module.walk() if op.name == name]


def returning_a_too(module):
    (end,) = ops_of(module, "func.return")
    end.operands = [*end.operands, ops_of(module, "tfl.slice")[0].results[0]]
    end.parent_op().update_function_type()
    del end.parent_op().attributes["tf.entry_function"]


def with_a_smaller_input(module):
    (function,) = ops_of(module, "func.func")
    Rewriter.replace_value_with_new_type(function.args[0], TensorType(f32, [16]))
    function.update_function_type()


def with_offsets(offsets):
    def change(module):
        rows = map(array_ints, module.attributes["tfl.arena_plan"])
        pairs = zip(rows, offsets, strict=True)
        module.attributes["tfl.arena_plan"] = ArrayAttr(int_array((*r[:3], o)) for r, o in pairs)

    return change


@pytest.mark.parametrize(
    "change",
    [
        returning_a_too,
        with_a_smaller_input,
        with_offsets([0, 64, 0, 32]),
        with_offsets([16, 0, 48, 80]),
        with_offsets([0, 84, 0, 32]),
        with_offsets([-96, 80, 0, 32]),
        with_offsets([1 << 31, 80, 0, 32]),
        lambda module: module.attributes.update({"tfl.arena_plan": ArrayAttr([f32])}),
        lambda module: module.attributes.pop("tfl.arena_plan"),
    ],
)
def test_a_change_drops_the_plan_and_its_buffer(change):
    old = chain().dump()
    change(module := read(planned(old)[0]))
    new = written(module)
    assert plan_of(new) is None
    assert len(load(new).buffers) == len(load(old).buffers)


def test_splitting_drops_the_plan_that_a_model_had():
    module = read(planned(from_text(SMALL_CNN.read_text()))[0])
    assert "tfl.arena_plan" in module.attributes
    SplitLayersPass().run(module)
    assert "tfl.arena_plan" not in module.attributes
    assert plan_of(written(module)) is None


def test_the_bytes_of_a_plan_in_another_tools_text_are_not_trusted():
    entry = 'tfl.metadata = {OfflineMemoryAllocation = "\\00\\00\\00\\00"}, tfl.schema_version'
    text = kg.to_text(read(chain().dump())).replace("tfl.schema_version", entry)
    assert plan_of(from_text(text)) is None


@pytest.mark.parametrize(
    ("offsets", "count", "remark"),
    [
        ({X: 0, A: 256, B: 512, Y: 768}, None, "take 128 B instead of 832 B"),
        ({X: 0, A: 0, B: 0, Y: 0}, None, "the old plan is dropped"),
        ({X: 0, A: 80, B: 0, Y: 32}, 3, "the old plan is dropped"),
    ],
)
def test_a_worse_or_wrong_plan_from_elsewhere_is_renewed(offsets, count, remark, tmp_path):
    old = with_plan(chain(), offsets, count)
    assert written(read(old)) == old
    new, report = planned(old)
    assert remark in report.as_text()
    assert is_right(new, tmp_path)
    assert len(load(new).metadata) == 1


def test_a_good_plan_from_elsewhere_is_kept():
    old = with_plan(chain(), {X: 0, A: 80, B: 0, Y: 32})
    assert planned(old)[0] == old


@pytest.mark.slow
@pytest.mark.parametrize(
    ("offsets", "count", "status", "text"),
    [
        ({X: 0, A: 80, B: 0, Y: 32}, None, "same", "keeps the live ranges of 4 tensors"),
        ({X: 0, A: 64, B: 0, Y: 32}, None, "different", "tensors 0 and 3 overlap"),
        ({B: 0, Y: 0}, None, "different", "both are live at operator 2"),
        ({}, 6, "different", "an offset for each of its 7 tensors"),
    ],
)
def test_the_checker_holds_a_plan_against_the_live_ranges(offsets, count, status, text):
    after = read(with_plan(chain(), offsets, count))
    verdict = check_equivalence(read(chain().dump()), after, trials=1)
    assert verdict.status == status
    assert text in str(verdict)


def test_the_checker_keeps_an_output_and_a_variable_live_to_the_end(tmp_path):
    main = chain()
    main.graph.outputs.append(X)
    assert not is_right(with_plan(main, {X: 0, Y: 0}), tmp_path)
    main = chain()
    assert not is_right(with_plan(main, {main.tensor(isVariable=True): 0, Y: 0}), tmp_path)


@pytest.mark.parametrize(
    ("offsets", "is_read_again", "holds"),
    [
        ({0: 0, 1: 0}, False, True),
        ({0: 0, 1: 0}, True, False),
        ({0: 0, 1: 16}, False, False),
        ({1: 0, 2: 0}, False, False),
    ],
)
def test_a_quantization_may_overwrite_a_dead_input_from_its_start(
    offsets, is_read_again, holds, tmp_path
):
    network = Network()
    image = network.image(1, 8, 8, 4)
    result = network.unary(Code.RELU, network.fed_with_floats(image))
    network.returning(*([result, image] if is_read_again else [result]))
    data = with_plan(network, offsets)
    assert is_right(data, tmp_path) == holds
    assert ("it does not fit the live ranges" not in planned(data)[1].as_text()) == holds


@pytest.mark.parametrize("seed", range(20))
def test_the_plan_of_a_generated_network_passes_the_checker(seed, tmp_path):
    new, _, report = shrunk(cnns.model(seed))
    has_gained = (
        report.summary["activation_bytes_after"] < report.summary["activation_bytes_before"]
    )
    assert plan_of(new) is not None or not has_gained
    assert plan_of(new) is None or is_right(new, tmp_path)


@pytest.mark.slow
def test_the_plot_shows_the_activations(tmp_path):
    passes, plot = ("--tfl-split-layers", "--tfl-plan-arena"), tmp_path / "arena.svg"
    done = run("kernelgen-opt", SMALL_CNN, *passes, "--remarks", "--memory-plot", plot)
    after = int(done.stderr.partition(" activation bytes after")[0].split()[-1])
    assert "Before: activations, peak 47.1 kB" in plot.read_text()
    assert f"After: activations, peak {after / 1000:.1f} kB" in plot.read_text()
