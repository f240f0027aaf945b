"""The executor against LiteRT's interpreter, TensorFlow and IREE."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.check.running import module, outcome, results
from tests.support import data_files, data_path, native, run
from xdsl_kernelgen.check.user_inputs import load_inputs

pytestmark = pytest.mark.native

FLOAT_MODELS = "bilstm cond_in_loop decoder lstm nested variables".split()
SAMPLES = 3

LITERT = """
import json, sys
import numpy as np
from ai_edge_litert.interpreter import Interpreter

rng, answers = np.random.default_rng(0), {}
for path in sys.argv[3:]:
    for sample in range(int(sys.argv[2])):
        model = Interpreter(model_path=path)
        model.allocate_tensors()
        inputs = []
        for each in model.get_input_details():
            is_float = each["dtype"] == np.float32
            data = rng.uniform(-1, 1, each["shape"]) if is_float else np.full(each["shape"], 1 + 2 * sample)
            inputs.append(data.astype(each["dtype"]))
            model.set_tensor(each["index"], inputs[-1])
        model.invoke()
        outputs = [model.get_tensor(each["index"]) for each in model.get_output_details()]
        answers.setdefault(path, []).append([[a.tolist() for a in side] for side in (inputs, outputs)])
json.dump(answers, open(sys.argv[1], "w"))
"""


@pytest.fixture(scope="module")
def litert_answers(tmp_path_factory):
    models = [data_path(f"corpus/tfl/{name}.tflite") for name in FLOAT_MODELS]
    path = tmp_path_factory.mktemp("litert") / "answers.json"
    run(native("litert"), "-c", LITERT, path, SAMPLES, *models)
    answers = json.loads(path.read_text())
    return {model.stem: answers[str(model)] for model in models}


# Inlining has deleted the function that initialises the variable of `variables`.
FORMS = [
    (name, form)
    for name in FLOAT_MODELS
    for form in ("", ".generic", ".inlined", ".captured")[: 2 if name == "variables" else 4]
]


@pytest.mark.parametrize(("name", "form"), FORMS)
def test_float_models_agree_with_litert(name, form, litert_answers):
    text = data_path(f"corpus/tfl/{name}{form}.mlir").read_text()
    assert len(litert_answers[name]) == SAMPLES
    for inputs, expected in litert_answers[name]:
        done = outcome(text, *inputs)
        assert (done.error, done.machine.uninterpreted) == (None, set())
        for ours, theirs in zip(done.results, expected, strict=True):
            assert ours.shape == np.shape(theirs)
            np.testing.assert_allclose(ours.defined(), theirs, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("path", data_files("corpus/flow/*.mlir", exclude=["generic", ".loc"]))
def test_flow_files_agree_with_iree(path, tmp_path):
    compiled, output = tmp_path / "module.vmfb", tmp_path / "output.npy"
    run(native("iree", "iree-compile"), path, "--compile-from=flow", "-o", compiled)
    function = next(op for op in module(path.read_text()).ops if op.name == "util.func")
    rng = np.random.default_rng(0)
    for size in (2, 4):
        # Near 0.75, so that `readback`, which takes a size from a product, stays in bounds.
        inputs = [
            rng.uniform(0.7, 0.8, (size, size)).astype(np.float32)
            for _ in function.regions[0].blocks[0].args
        ]
        flags = [
            f"--module={compiled}",
            "--device=local-sync",
            f"--function={path.stem}",
            f"--output=@{output}",
        ]
        for position, array in enumerate(inputs):
            np.save(tmp_path / f"{position}.npy", array)
            flags.append(f"--input=@{tmp_path}/{position}.npy")
        run(native("iree", "iree-run-module"), *flags)
        assert not outcome(path.read_text(), *inputs).machine.uninterpreted
        (ours,) = results(path.read_text(), *inputs)
        assert ours.shape == np.load(output).shape
        np.testing.assert_allclose(ours, np.load(output), rtol=1e-5)


@pytest.fixture(scope="module")
def tensorflow_samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tensorflow")
    run(native("tf"), Path(__file__).with_name("tensorflow_samples.py"), folder)
    return folder


@pytest.mark.parametrize("dialect", ["tf", "tfl"])
def test_kernels_agree_with_tensorflow(dialect, tensorflow_samples):
    inputs, expected = (
        load_inputs(tensorflow_samples / f"{name}.npz").values() for name in ("inputs", dialect)
    )
    done = outcome((tensorflow_samples / f"{dialect}.mlir").read_text(), *inputs)
    assert (done.error, done.machine.uninterpreted) == (None, set())
    for position, (ours, theirs) in enumerate(zip(done.results, expected, strict=True)):
        assert (ours.shape, ours.data.dtype) == (theirs.shape, theirs.dtype), position
        np.testing.assert_allclose(ours.defined(), theirs, rtol=1e-5, atol=1e-6, err_msg=position)
