"""Runs models in tflite-micro's own interpreter, with the reference kernels.

This file is started by its path, in the environment `micro` of `make native`. It reads a pickled
list of jobs from standard input, and writes a pickled list of results. A job is the name of a
function here, and its arguments.
"""

import os
import pickle
import re
import sys
import tempfile
import time

import numpy as np
from tflite_micro.python.tflite_micro import runtime

ROOMY = 256 << 20
CALLS = 3


def _graph(model):
    return runtime.schema_fb.Model.GetRootAsModel(model, 0).Subgraphs(0)


def _call(interpreter, model, random):
    for index in range(_graph(model).InputsLength()):
        details = interpreter.get_input_details(index)
        shape, dtype = details["shape"], details["dtype"]
        if dtype == np.float32:
            values = random.normal(size=shape)
        else:
            values = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape)
        interpreter.set_input(np.asarray(values, dtype), index)
    interpreter.invoke()


def _plain(array):
    return array.dtype.str, array.shape, array.tobytes()


def run(model, arena_size=ROOMY):
    """The `outputs` of some calls, and the bytes of the arena's `head` and `tail`."""
    interpreter = runtime.Interpreter.from_bytes(model, arena_size=arena_size)
    random, outputs = np.random.default_rng(0), []
    for _ in range(CALLS):
        _call(interpreter, model, random)
        outputs += (_plain(interpreter.get_output(n)) for n in range(_graph(model).OutputsLength()))
    with tempfile.TemporaryFile("w+") as log:  # The sizes are only printed, to standard error.
        standard_error = os.dup(2)
        os.dup2(log.fileno(), 2)
        interpreter.print_allocations()
        os.dup2(standard_error, 2)
        os.close(standard_error)
        log.seek(0)
        sizes = re.findall(r"Arena allocation (head|tail) (\d+)", log.read())
    return {"outputs": outputs, **{part: int(size) for part, size in sizes}}


def seconds(models, rounds):
    """The best time of a call of each model. They take turns, so noise hits all alike."""
    interpreters = [runtime.Interpreter.from_bytes(each, arena_size=ROOMY) for each in models]
    times = [[] for _ in models]
    for interpreter, model in zip(interpreters, models, strict=True):
        _call(interpreter, model, np.random.default_rng(0))
    for _ in range(rounds):
        for interpreter, found in zip(interpreters, times, strict=True):
            start = time.thread_time()
            interpreter.invoke()
            found.append(time.thread_time() - start)
    return [*map(min, times)]


if __name__ == "__main__":
    functions = {each.__name__: each for each in (run, seconds)}
    jobs = pickle.load(sys.stdin.buffer)
    pickle.dump([functions[name](*arguments) for name, *arguments in jobs], sys.stdout.buffer)
