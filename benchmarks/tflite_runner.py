"""Runs `.tflite` models in LiteRT's interpreter."""

import hashlib
import time

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

TRIP_COUNTS = 3, 0, 1, 7, 3, 2
"""The value of the integer inputs, call by call. Most models take their trip count from one."""

TIMED_TRIP_COUNT = 20
ROUNDS, ROUND_SECONDS = 15, 0.02


def inputs_for(details, integer, random):
    def value(detail):
        if np.issubdtype(detail["dtype"], np.floating):
            return random.normal(size=detail["shape"]).astype(detail["dtype"])
        return np.full(detail["shape"], integer, detail["dtype"])

    return {key: value(detail) for key, detail in sorted(details.items())}


def entry_points(interpreter):
    """The input details and the runner of each signature, or of the main subgraph."""
    if keys := sorted(interpreter.get_signature_list()):
        runners = map(interpreter.get_signature_runner, keys)
        return [(runner.get_input_details(), runner) for runner in runners]
    interpreter.allocate_tensors()
    inputs = {str(n): detail for n, detail in enumerate(interpreter.get_input_details())}
    outputs = interpreter.get_output_details()

    def run(**values):
        for name, value in values.items():
            interpreter.set_tensor(inputs[name]["index"], value)
        interpreter.invoke()
        return {str(i): interpreter.get_tensor(d["index"]) for i, d in enumerate(outputs)}

    return [(inputs, run)]


def content(array):
    return array.tolist() if array.dtype == object else array.tobytes()


def outputs(model_content):
    """A digest of the outputs of each call, all on one interpreter, so that state carries over."""
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=model_content, experimental_op_resolver_type=kernels)
    random, digests, entries = np.random.default_rng(0), [], entry_points(interpreter)
    for integer in TRIP_COUNTS:
        for details, run in entries:
            results = sorted(run(**inputs_for(details, integer, random)).items())
            exact = [(key, str(v.dtype), v.shape, content(v)) for key, v in results]
            digests.append(hashlib.sha256(repr(exact).encode()).hexdigest()[:16])
    return digests


def latencies(paths):
    """Microseconds to call every signature once: the best of rounds that take turns."""
    calls, best = {}, {}
    for path in paths:
        random = np.random.default_rng(0)
        entries = entry_points(Interpreter(model_path=str(path), num_threads=1))
        calls[path] = [(run, inputs_for(d, TIMED_TRIP_COUNT, random)) for d, run in entries]
    for _ in range(ROUNDS):
        for path, entries in calls.items():
            start, count = time.thread_time(), 0
            while time.thread_time() - start < ROUND_SECONDS:
                for run, values in entries * 10:
                    run(**values)
                count += 10
            each = (time.thread_time() - start) / count * 1e6
            best[path] = min(best.get(path, each), each)
    return [*best.values()]
