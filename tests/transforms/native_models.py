"""Runs generated models in LiteRT, before and after `tfl-reduce-while`.

python -m tests.transforms.native_models [MODELS] [FIRST_SEED]

LiteRT runs some of these wrongly to begin with, or crashes. Our executor tells which, and those
are left out. In the others, each call that works before the pass must give the same afterwards.
"""

import sys
import tempfile
from collections import Counter
from itertools import cycle
from pathlib import Path

import numpy as np

import xdsl_kernelgen as kg
from tests.check.running import outcome
from tests.generators import models
from tests.properties import run_pass
from tests.transforms.native_batches import run_batches
from xdsl_kernelgen.check.litert import runs
from xdsl_kernelgen.transforms.reduce_while import ReduceWhilePass

WORDS = np.array([b"one", b"three"]), np.array([b"", b"eleven"])


def inputs(seed):
    """Those of four calls, in which the list has each length from 0 to 3."""
    random = np.random.default_rng(seed)
    for length in random.permutation(4):
        numbers = [random.integers(-1, 4, shape, np.int32) for shape in ((), (), length)]
        yield [*map(np.asarray, numbers), *WORDS]


def expected(text, arguments):
    """What the executor returns, with `None` for strings, which it does not know."""
    done = outcome(text, *(each for each in arguments if each.dtype.kind != "S"))
    if not done.results:  # The run has stopped at an error or a limit.
        return None
    (main,) = (op for op in kg.parse(text).ops if op.sym_name.data == "main")
    types = main.function_type.outputs
    pairs = zip(types, done.results, strict=True)
    return [None if "string" in str(t) else result.data for t, result in pairs]


def in_litert(path, calls):
    entries = [runs.EntryPoint(None, dict(enumerate(arguments))) for arguments in calls]
    trial = runs.run(str(path), entries, [0], 0, 60, 10)[0]
    return [] if trial.has_crashed else [outputs for _, outputs in trial.calls]


def is_right(outputs, values):
    pairs = zip(outputs.values(), values or (), strict=False)
    return bool(values) and all(v is None or np.array_equal(v, found) for (_, found), v in pairs)


def compare(seed, folder, has_twins=True):
    """Assert that no call goes wrong. Returns what the pass did, and the calls compared."""
    before, after = Path(folder, "before.tflite"), Path(folder, "after.tflite")
    text = models.program(seed, has_twins)
    kg.write(kg.parse(text), before)
    module = kg.read(before)
    report = run_pass(ReduceWhilePass(), module)
    kg.write(module, after)
    again = run_pass(ReduceWhilePass(), kg.read(after)).summary
    assert not again["loop_values_dropped"], f"seed {seed}: a second run drops more"

    calls = [*inputs(seed)]
    values = [expected(text, arguments) for arguments in calls]
    old = in_litert(before, calls)
    if not all(map(is_right, old, cycle(values))):
        return Counter()
    new, compared = in_litert(after, calls), len(old)
    assert len(new) >= len(old), f"seed {seed}: call {len(new)} fails"
    for index, sides in enumerate(zip(old, new, strict=False)):
        was, now = ([digest for digest, _ in outputs.values()] for outputs in sides)
        assert now == was, f"seed {seed}: call {index} differs"
    return Counter(
        programs=bool(compared),
        calls=compared,
        reduced=bool(compared and report.summary["loop_values_dropped"]),
        merged=bool(compared and "merged" in report.as_text()),
        invariant=bool(compared and "took out" in report.as_text()),
        guarded=bool(compared and "LiteRT" in report.as_text()),
    )


def main(count=1000, first_seed=0):
    with tempfile.TemporaryDirectory() as folder:
        run_batches("models", lambda seeds: compare(seeds[0], folder), count, 1, first_seed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
