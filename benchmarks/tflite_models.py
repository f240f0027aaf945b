"""What `tfl-reduce-while` does for each model, and what it costs from file to file.

    python -m benchmarks.tflite_models

It measures the models in `tests/data/corpus/tfl` and `tests/models`.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import once, print_table, side_by_side
from benchmarks.tflite_runner import latencies
from tests.formats.models import SMALL, Code, Graph, load, loop_sizes, models
from tests.support import DATA

LARGE_BYTES, LARGE_TENSORS = 500_000_000, 50


def reducing(old, new):
    return [Path(sys.executable).with_name("kernelgen-opt"), old, "--tfl-reduce-while", "-o", new]


def row(old, new):
    (cost,) = side_by_side([reducing(old, new)], runs=3)
    loops = " → ".join(", ".join(map(str, loop_sizes(path.read_bytes()))) for path in (old, new))
    sizes = [f"{path.stat().st_size:,}" for path in (old, new)]
    try:
        latencies([old])
    except RuntimeError:
        times = ["does not run", "-", "-"]
    else:
        before, after = latencies([old, new])
        times = [f"{before:.1f}", f"{after:.1f}", f"{before / after:.2f}"]
    return [f"`{old.stem}`", loops, *sizes, *times, f"{cost.seconds:.2f}"]


def large_model():
    """A small model with a dead value in its loop, and large weights beside it."""
    main, random = Graph(load(SMALL.read_bytes()), 0), np.random.default_rng(0)
    shape = (LARGE_BYTES // LARGE_TENSORS // 4,)
    for _ in range(LARGE_TENSORS):
        weights = main.tensor(shape, content=random.random(shape, np.float32).tobytes())
        main.operator(Code.NEG, [weights], [main.output(shape)])
    return main.dump()


def main():
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old.tflite"), Path(folder, "new.tflite")
        header = ["Model", "Loop values", "Bytes before", "Bytes after", "µs before", "µs after"]
        rows = (row(path, new) for path in models(DATA))
        print_table([*header, "Speed-up", "s from file to file"], rows)
        size = old.write_bytes(large_model()) / 1e6
        seconds, peak, _ = once(reducing(old, new))
        print(
            f"A model of {size:.0f} MB: {seconds:.1f} s and {peak:.0f} MB, {peak / size:.2f} times its size"
        )


if __name__ == "__main__":
    main()
