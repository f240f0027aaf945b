"""`tfl-split-layers`, in LiteRT. `test_micro_native.py` runs tflite-micro itself."""

from itertools import product

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

import xdsl_kernelgen as kg
from tests.check.running import outcome
from tests.formats.models import Code, Kind, digests, dump, from_text, load, read, schema, written
from tests.generators import cnns
from tests.generators.cnns import SAME, VALID, Network
from tests.support import ROOT, run
from tests.transforms.native_cnns import REFERENCE, in_litert, multiply_adds, plan_of, shrunk
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.transforms.split_layers import SplitLayersPass
from xdsl_kernelgen.transforms.split_layers.layers import WindowLayer, layer_of

MOBILENET = ROOT / "examples/keras_mbv2_035_96.tflite"


def split(data, **options):
    module = read(data)
    report = SplitLayersPass(**options).run(module)
    return written(module), report


def around(middle, kind=Kind.INT8, shape=(1, 23, 16, 2), **options):
    """A network that is wide only around `middle`, so that it gains only if that is split."""
    network = Network(kind, **options)
    wide = network.conv(network.image(*shape), 64)
    return network.returning(network.conv(middle(network, wide), 1))


def codes(data):
    model = load(data)
    return [model.operatorCodes[op.opcodeIndex].builtinCode for op in model.subgraphs[0].operators]


def assert_split_exactly(old, code, **options):
    new, _ = split(old, **{"max_extra_work": 10, **options})
    assert codes(new).count(code) > 1 + codes(old).count(code) // 2
    assert in_litert(new, REFERENCE) == in_litert(old, REFERENCE)
    return new


def windows(height, extent, stride, is_padded):
    """The rows that each window of a kernel covers, with `None` for padding."""
    count = -(-height // stride) if is_padded else (height - extent) // stride + 1
    above = max((count - 1) * stride + extent - height, 0) // 2
    rows = (range(n * stride - above, n * stride - above + extent) for n in range(count))
    return [[row if 0 <= row < height else None for row in each] for each in rows]


@pytest.mark.parametrize("needs_two_rows", [False, True])
def test_every_strip_of_a_window_covers_the_rows_that_the_whole_does(needs_two_rows):
    op = next(op for op in read(around(lambda n, x: x)).walk() if op.name == "tfl.conv_2d")
    for height, extent, stride, is_padded in product(range(1, 14), range(1, 8), range(1, 5), (True, False)):  # fmt: skip
        layer = WindowLayer(
            op, [0], extent=extent, stride=stride, is_padded=is_padded, height=height
        )
        layer.needs_two_rows = needs_two_rows
        whole = windows(height, extent, stride, is_padded)
        for start, stop in product(range(len(whole) + 1), repeat=2):
            if start < stop:
                rows, made = layer.rows_for(range(start, stop))
                local = windows(len(rows), extent, stride, is_padded)
                seen = [[None if row is None else rows[row] for row in each] for each in local]
                assert len(made) == len(local)
                assert rows.stop <= height
                assert seen[start - made.start : stop - made.start] == whole[start:stop]


def test_every_strip_of_a_pad_has_its_part_of_the_padding():
    data = around(lambda n, x: n.pad(x, (3, 4)), shape=(1, 3, 4, 2))
    layer = layer_of(next(op for op in read(data).walk() if op.name == "tfl.pad"))
    whole = [None] * 3 + [0, 1, 2] + [None] * 4
    for start in range(10):
        for stop in range(start + 1, 11):
            rows, made = layer.rows_for(range(start, stop))
            above, below = layer.amounts_for(rows, made)[2:4]
            assert rows
            assert made.start <= start < stop <= made.stop
            assert [None] * above + [*rows] + [None] * below == whole[made.start : made.stop]


MIDDLES = {
    "strided": (Code.CONV_2D, lambda n, x: n.conv(x, 64, (4, 3), (3, 1))),
    "dilated": (Code.DEPTHWISE_CONV_2D, lambda n, x: n.conv(x, 64, (3, 1), dilation=(2, 3), is_depthwise=True)),
    "valid": (Code.DEPTHWISE_CONV_2D, lambda n, x: n.conv(x, 128, (3, 3), (2, 1), padding=VALID, is_depthwise=True)),
    "average": (Code.AVERAGE_POOL_2D, lambda n, x: n.pool(x, (3, 2), (2, 1), SAME)),
    "pad": (Code.PADV2, lambda n, x: n.pad(x, (9, 2), (1, 0), Code.PADV2)),
    "residual": (Code.ADD, lambda n, x: n.binary(Code.ADD, x, n.pool(x, (5, 1), (1, 1)))),
    "narrow branch first": (Code.ADD, lambda n, x: n.binary(Code.ADD, n.unary(Code.RELU, x), n.pool(x, (3, 1), (1, 1)))),
    "square": (Code.MUL, lambda n, x: n.binary(Code.MUL, x, x)),
    "broadcast": (Code.SUB, lambda n, x: n.binary(Code.SUB, n.constant((64,)), x)),
    "constant with rows": (Code.ADD, lambda n, x: n.binary(Code.ADD, x, n.constant((23, 1, 64)))),
    "channels joined": (Code.CONCATENATION, lambda n, x: n.join(x, n.unary(Code.RELU, x))),
}  # fmt: skip


@pytest.mark.parametrize("kind", [Kind.INT8, Kind.FLOAT32, Kind.INT16], ids=["i8", "f32", "i16"])
@pytest.mark.parametrize("name", MIDDLES)
def test_a_layer_is_split_and_gives_the_same_bits(name, kind):
    code, middle = MIDDLES[name]
    assert_split_exactly(around(middle, kind), code)


@pytest.mark.parametrize("seed", range(15))
def test_generated_networks_give_the_same_bits_through_text_too(seed):
    old = cnns.model(seed)
    module = kg.parse(kg.to_text(read(old)))
    SplitLayersPass().run(module)
    expected = in_litert(old, REFERENCE)
    assert in_litert(split(old)[0], REFERENCE) == expected
    assert in_litert(from_text(kg.to_text(module)), REFERENCE) == expected


@pytest.mark.parametrize("code", [Code.LEAKY_RELU, Code.HARD_SWISH, Code.PRELU])
def test_text_is_checked_by_kernels_that_agree_with_litert(code):
    network = Network(Kind.FLOAT32)
    x = network.image(1, 5, 4, 3)
    y = network.binary(code, x, network.constant((3,))) if code == Code.PRELU else network.unary(code, x)  # fmt: skip
    data = network.returning(y)
    image = np.random.default_rng(0).normal(size=x.shape).astype("f")  # As `in_litert` draws it.
    (result,) = outcome(kg.to_text(read(data)), image).results
    assert np.allclose(result.data.ravel(), np.frombuffer(in_litert(data)[0], "f"), atol=1e-6)


def test_no_concatenation_has_more_inputs_than_tflite_micro_takes():
    new = assert_split_exactly(around(lambda n, x: x, shape=(1, 60, 400, 1)), Code.SLICE)
    counts = [len(op.inputs) for op in load(new).subgraphs[0].operators]
    assert codes(new).count(Code.SLICE) > 10
    assert max(counts) == 10


def test_a_convolution_of_one_row_never_gets_an_input_of_one_row():
    def heights(size):
        model = load(split(around(lambda n, x: n.conv(x, 64, size), shape=(1, 9, 400, 1)), max_extra_work=2)[0])  # fmt: skip
        tensors = model.subgraphs[0].tensors
        shapes = ([tensors[n].shape for n in op.inputs[:2]] for op in model.subgraphs[0].operators)
        return {x[1] for x, weights in shapes if tuple(weights) == (64, *size, 64)}

    assert 1 in heights((1, 1))
    assert min(heights((1, 3))) == 2


def test_a_gain_of_less_than_a_hundredth_is_not_taken():
    network = Network()
    wide = network.conv(network.image(1, 23, 16, 2), 64)
    old = network.returning(network.conv(wide, 1), network.image(1, 1000, 1000, 3))
    assert split(old)[0] == old
    assert split(old, budget=split(old)[1].summary["arena_bytes_before"] - 1)[0] != old


def test_a_dynamic_batch_stays_dynamic():
    def call(data):
        interpreter = Interpreter(model_content=data, experimental_op_resolver_type=REFERENCE)
        interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], images.shape, strict=True)  # fmt: skip
        interpreter.allocate_tensors()
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], images)
        interpreter.invoke()
        return interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).tolist()

    images = np.random.default_rng(0).integers(-128, 127, (3, 23, 16, 2), np.int8)
    old = around(MIDDLES["residual"][1], has_dynamic_batch=True)
    assert call(assert_split_exactly(old, Code.ADD)) == call(old)


def test_a_result_keeps_its_name_and_its_signature():
    model = load(around(lambda n, x: x))
    graph = model.subgraphs[0]
    ports = [[schema.TensorMapT("port", each[0])] for each in (graph.inputs, graph.outputs)]
    model.signatureDefs = [schema.SignatureDefT(*ports, "serve", 0)]
    new = assert_split_exactly(old := dump(model), Code.SLICE)
    assert digests(new) == digests(old)
    graph_now = load(new).subgraphs[0]
    assert graph_now.tensors[graph_now.outputs[0]].name == graph.tensors[graph.outputs[0]].name


def test_a_tensor_that_is_used_elsewhere_stays_whole():
    network = Network()
    first = network.conv(network.image(1, 24, 16, 2), 4)
    last = network.conv(network.conv(first, 64), 1)
    old = network.returning(first, last)
    assert_split_exactly(old, Code.SLICE)


def test_a_layer_that_nothing_uses_is_no_part_of_a_strip():
    def middle(network, wide):
        network.unary(Code.RELU, wide)
        return wide

    new, report = split(old := around(middle))
    assert new == old
    assert "would have to begin or end with too large a tensor" in report.as_text()


def test_the_weights_are_shared_and_only_two_operators_are_added():
    old = MOBILENET.read_bytes()
    new, report = split(old)
    assert set(codes(new)) - set(codes(old)) == {Code.SLICE, Code.CONCATENATION}
    assert len(load(new).operatorCodes) == len(load(old).operatorCodes) + 2
    assert "register SLICE with AddSlice() and CONCATENATION with" in report.as_text()
    weights = [sum(b.data.size for b in load(d).buffers if b.data is not None) for d in (old, new)]
    assert weights[1] - weights[0] < 1000
    assert report.summary["extra_multiply_adds"] == multiply_adds(new) - multiply_adds(old)
    assert in_litert(new) == in_litert(old)


def test_the_work_is_bounded_and_more_of_it_buys_a_smaller_arena():
    old, arenas = MOBILENET.read_bytes(), []
    for bound in 0, 0.01, 0.1:
        new, _, plan = shrunk(old, max_extra_work=bound)
        assert multiply_adds(new) <= (1 + bound) * multiply_adds(old)
        arenas.append(plan.summary["arena_bytes"])
    assert arenas[0] > arenas[1] > arenas[2]


def test_a_budget_is_met_with_the_least_work():
    old, works = MOBILENET.read_bytes(), []
    for budget in 220_000, 190_000, 150_000, 137_000:
        new, report = split(old, budget=budget)
        assert (
            shrunk(new)[2].summary["arena_bytes"] <= report.summary["arena_bytes_after"] <= budget
        )
        assert (plan_of(new) is not None) == ("has a new plan" in report.as_text())
        works.append(multiply_adds(new))
    assert split(old, budget=220_000)[0] == old
    assert multiply_adds(old) == works[0] < works[1] < works[2] < works[3]
    assert plan_of(new) is not None, "the runtime's own plan does not fit this budget"


def test_a_budget_that_is_out_of_reach_is_an_error_and_nothing_is_written(tmp_path):
    least = shrunk(MOBILENET.read_bytes())[2].summary["arena_bytes"]
    (out := tmp_path / "out.tflite").write_bytes(b"precious")
    done = run("kernelgen-opt", MOBILENET, "--tfl-split-layers=budget=50000", "-o", out, status=1)
    assert (
        f"cannot fit the arena into 50000 bytes: the least that it found is {least}" in done.stderr
    )
    assert done.stderr.count("\n") == 1
    assert out.read_bytes() == b"precious"


@pytest.mark.parametrize(
    "options", [{"budget": 0}, {"budget": True}, {"max_extra_work": -1}, {"max_extra_work": float("nan")}]
)  # fmt: skip
def test_an_option_that_makes_no_sense_is_an_error(options):
    with pytest.raises(kg.KernelgenError, match="must be a"):
        split(around(lambda n, x: x), **options)


def test_a_model_that_would_not_gain_comes_back_unchanged():
    old = around(lambda n, x: x, shape=(1, 4, 2, 1))
    new, report = split(old)
    assert new == old
    assert "more strips would save too little" in report.as_text()


def test_a_second_run_changes_nothing():
    new, _ = split(MOBILENET.read_bytes(), max_extra_work=0.01)
    again, report = split(new)
    assert again == new
    assert "it already runs in strips" in report.as_text()


def with_int8_weights(network, wide):
    result = network.conv(wide, 64)
    weights = network.graph.tensors[network.graph.operators[-1].inputs[1]]
    weights.type, weights.buffer = Kind.INT8, network.buffer(bytes(64 * 64))
    weights.quantization = schema.QuantizationParametersT(scale=[0.5], zeroPoint=[0])
    return result


def altered(middle, change):
    def build(network, wide):
        result = middle(network, wide)
        change(network, network.graph.operators[-1], network.graph.tensors[result.number])
        return result

    return build


def pool(network, wide):
    return network.pool(wide, (3, 3), (1, 1))


def relu(network, wide):
    return network.unary(Code.RELU, wide)


def pad(network, wide):
    return network.pad(wide, (1, 1))


def pad_by_an_input(network, operator, _):
    operator.inputs[1] = network.input((4, 2), Kind.INT32)


def crop_and_pad(network, operator, _):
    operator.inputs[1] = network.tensor((4, 2), Kind.INT32, np.int32([0, 0, -1, 3, 0, 0, 0, 0]))


def scales_for_each_row(_, __, tensor):
    tensor.type = Kind.INT8
    tensor.quantization = schema.QuantizationParametersT(scale=[0.5] * 23, zeroPoint=[0] * 23, quantizedDimension=1)  # fmt: skip


def taller(_, __, tensor):
    tensor.shape[1] += 1


def relu_that_grows(network, wide):
    return network.layer(Code.RELU, [wide], network.map((1, 24, 16, 64)))


OBSTACLES = {
    "hybrid": (with_int8_weights, "quantizes its float input by the range of the whole"),
    "mirror": (lambda n, x: n.pad(x, (1, 1), code=Code.MIRROR_PAD), "'tfl.mirror_pad' cannot run in strips"),
    "rows joined": (lambda n, x: n.join(x, x, axis=1), "it joins its operands along the rows"),
    "unknown amounts": (altered(pad, pad_by_an_input), "amounts of padding are not constant"),
    "negative amounts": (altered(pad, crop_and_pad), "or are negative"),
    "no stride": (altered(pool, lambda n, op, t: setattr(op.builtinOptions, "strideH", 0)), "stride or padding is not valid"),
    "uint8": (altered(relu, lambda n, op, t: setattr(t, "type", Kind.UINT8)), "only tensors of f32"),
    "i16 with a zero point": (altered(relu, lambda n, op, t: vars(t).update(type=Kind.INT16, quantization=schema.QuantizationParametersT(scale=[0.5], zeroPoint=[3]))), "symmetric i16"),
    "scales for each row": (altered(relu, scales_for_each_row), "only tensors of f32"),
    "dynamic rows": (altered(relu, lambda n, op, t: vars(t).update(shape=[1, 23, 1, 64], shapeSignature=[1, 23, -1, 64])), "a dynamic one other than the batch"),
    "wrong pool": (altered(pool, taller), "does not have the rows that follow"),
    "wrong pad": (altered(pad, taller), "does not have the rows that follow"),
    "wrong relu": (relu_that_grows, "does not have the rows that follow"),
}  # fmt: skip


@pytest.mark.parametrize("name", OBSTACLES)
def test_what_cannot_be_split_exactly_stays_with_a_remark(name):
    middle, reason = OBSTACLES[name]
    old = around(middle, Kind.FLOAT32)
    new, report = split(old, max_extra_work=10)
    assert new == old
    assert reason in report.as_text()


def with_dynamic_rows(model):
    model.subgraphs[0].tensors[0].shapeSignature = [1, -1, 16, 2]


def with_a_batch_of_two(model):
    vars(model.subgraphs[0].tensors[0]).update(shape=[2, 23, 16, 2], shapeSignature=[-1, 23, 16, 2])


def with_a_scale_and_no_zero_point(model):
    model.subgraphs[0].tensors[1].quantization.zeroPoint = None


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (with_dynamic_rows, "its tensor 't0' has a dynamic shape"),
        (with_a_batch_of_two, "its tensor 't0' has a dynamic shape"),
        (with_a_scale_and_no_zero_point, "it can get no new tensors"),
        (lambda m: m.metadata.append(schema.MetadataT("COMPRESSION_METADATA", 1)), "by number"),
    ],
)
def test_a_model_that_cannot_be_split_is_kept_or_fails_its_budget(change, reason):
    change(model := load(around(lambda n, x: x)))
    new, report = split(old := dump(model))
    assert new == old
    assert reason in report.as_text()
    with pytest.raises(
        kg.KernelgenError, match=f"cannot fit the arena into 9000 bytes: .*{reason}"
    ):
        split(old, budget=9000)


def test_a_budget_is_not_promised_beside_a_custom_operator():
    old = around(lambda n, x: x)
    network = cnns.Graph(load(old), 0)
    network.operator(Code.CUSTOM, [0], [network.output()], custom="Mine")
    assert "needs more, for the custom operator 'Mine'" in split(network.dump())[1].as_text()
    with pytest.raises(kg.KernelgenError, match="the custom operator 'Mine' needs is not known"):
        split(network.dump(), budget=10**6)


def test_the_bias_of_an_old_converter_is_no_obstacle():
    """Such as tflite-micro's `person_detect`: its scales name an axis that the bias lacks."""
    model = load(around(MIDDLES["dilated"][1]))
    graph = model.subgraphs[0]
    graph.tensors[graph.operators[1].inputs[2]].quantization.quantizedDimension = 3
    new, _ = split(dump(model), max_extra_work=1)
    assert codes(new).count(Code.DEPTHWISE_CONV_2D) > 1


@pytest.mark.slow
def test_the_checker_tells_rounding_from_a_wrong_row():
    """LiteRT's optimized convolution adds in another order for the last few pixels of a tensor."""
    network = Network(Kind.FLOAT32)
    old = network.returning(network.conv(network.conv(network.image(1, 45, 31, 3), 24), 3))
    new, _ = split(old)
    verdict = check_equivalence(read(old), read(new), trials=2)
    assert verdict.status == "same"
    assert ("reference kernels" in str(verdict)) == (in_litert(old) != in_litert(new))
    model = load(new)
    last = model.subgraphs[0].operators[-1]
    last.inputs = last.inputs[::-1].copy()
    assert check_equivalence(read(old), read(dump(model)), trials=2).status == "different"
