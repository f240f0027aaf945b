"""`tfl-split-layers` and `tfl-plan-arena` in tflite-micro's own interpreter."""

import numpy as np
import pytest
from flatbuffers import flexbuffers

from tests.formats.models import Code, Kind, dump, load, schema
from tests.generators.cnns import Network
from tests.support import ROOT, in_micro, shared
from tests.transforms import native_cnns
from tests.transforms.native_cnns import arena, common_tensors, in_litert, plan_of, shrunk, up_to

pytestmark = pytest.mark.native

LEAST_GAIN = {
    "esphome_okay_nabu": 0,
    "keras_mbv2_035_96": 0.28,
    "mcunet_vww": 0.30,
    "tiny_kws": 0,
    "tiny_resnet8": 0.15,
    "tiny_vww": 0.20,
    "torch_mbv2_224": 0.60,
}


def compared(old):
    """Runs the model before and after the passes, the latter in just the arena that they name."""
    new, _, plan = shrunk(old)
    before, after = in_micro(("run", old), ("run", new, plan.summary["arena_bytes"]))
    assert after["outputs"] == before["outputs"]
    assert after["head"] == plan.summary["activation_bytes_after"]
    return new, before, after


@pytest.mark.parametrize("name", LEAST_GAIN)
def test_a_real_model_gives_the_same_bits_in_a_smaller_arena(name):
    is_ours = name.startswith("keras")
    old = ((ROOT / "examples" if is_ours else shared("micro")) / f"{name}.tflite").read_bytes()
    new, before, after = compared(old)
    assert arena(after) <= (1 - LEAST_GAIN[name]) * arena(before)
    assert in_litert(new) == in_litert(old)
    if LEAST_GAIN[name]:  # The first of these tensors are the results of the strips.
        names = common_tensors(old, new)[:6]
        runs = in_micro(*(("run", up_to(each, name)) for name in names for each in (old, new)))
        assert [run["outputs"] for run in runs[0::2]] == [run["outputs"] for run in runs[1::2]]


def test_generated_networks():
    counts = native_cnns.compare(range(40))
    assert counts["split"] > 20
    assert counts["planned"] > 15


def test_a_wrong_plan_shows_in_the_middle():
    old = (ROOT / "examples/keras_mbv2_035_96.tflite").read_bytes()
    model = load(new := shrunk(old)[0])
    numbers = np.int32(plan_of(new))
    numbers[3:] = np.minimum(numbers[3:], 20_000)
    model.buffers[model.metadata[-1].buffer].data = numbers.view(np.uint8)
    name = common_tensors(old, new)[0]
    right, wrong = in_micro(("run", up_to(old, name)), ("run", up_to(dump(model), name)))
    assert right["outputs"] != wrong["outputs"]


def upsampling(network, x):
    shape = (1, 2 * x.shape[1], 2 * x.shape[2], x.shape[3])
    network.conv(x, x.shape[3], (2, 2))
    _, weights, bias = network.graph.operators.pop().inputs
    sizes = network.tensor([4], Kind.INT32, np.int32(shape))
    options = schema.TransposeConvOptionsT(0, 2, 2)
    return [network.layer(Code.TRANSPOSE_CONV, [sizes, weights, x, bias], network.map(shape), options)]  # fmt: skip


def detecting(network, x):
    count, floats = np.prod(x.shape) // 4, Network(Kind.FLOAT32)
    floats.model, floats.graph = network.model, network.graph
    plain = floats.layer(Code.DEQUANTIZE, [x], floats.map(x.shape))
    shape = network.tensor([3], Kind.INT32, np.int32([1, count, 4]))
    boxes = floats.layer(Code.RESHAPE, [plain, shape], floats.map((1, count, 4)))
    inputs = [
        boxes.number,
        boxes.number,
        network.tensor((count, 4), content=np.ones((count, 4), "f")),
    ]
    outputs = [floats.map(each) for each in ((1, 5, 4), (1, 5), (1, 5), (1,))]
    options = {"max_detections": 5, "max_classes_per_detection": 1, "num_classes": 3}
    options |= {"nms_score_threshold": -100.0, "nms_iou_threshold": 0.99}
    options |= {f"{name}_scale": 10.0 for name in "xywh"}
    custom = {"custom": "TFLite_Detection_PostProcess", "customOptions": [*flexbuffers.Dumps(options)]}  # fmt: skip
    network.operator(Code.CUSTOM, inputs, [each.number for each in outputs], **custom)
    return outputs


@pytest.mark.parametrize("last", [upsampling, detecting, lambda network, x: [network.mean(x)]])
def test_the_scratch_buffers_of_a_kernel_are_counted(last):
    network = Network()
    x = network.conv(network.conv(network.image(1, 24, 24, 2), 32), 4)
    _, before, after = compared(network.returning(*last(network, x)))
    assert arena(after) <= arena(before)


def test_a_branch_with_a_variable_runs_among_planned_tensors():
    main = Network(Kind.FLOAT32)
    x = main.conv(main.conv(main.image(1, 24, 8, 2), 32), 4)
    for code in Code.ADD, Code.SUB:
        branch = Network(Kind.FLOAT32)
        branch.model, branch.graph = main.model, schema.SubGraphT([], [], [], [])
        main.model.subgraphs.append(branch.graph)
        # The runtime looks for a variable's offset among those of the first subgraph.
        state = branch.map(x.shape)
        branch.graph.tensors[state.number].isVariable = True
        branch.returning(branch.binary(code, branch.image(*x.shape), state))
    flag = main.tensor([1], Kind.BOOL, b"\1")
    y = main.layer(Code.IF, [flag, x], main.map(x.shape), schema.IfOptionsT(1, 2))
    new, before, after = compared(main.returning(main.binary(Code.MUL, x, y)))
    assert plan_of(new) is not None
    assert arena(after) < arena(before)
