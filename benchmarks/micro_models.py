"""What `tfl-split-layers` and `tfl-plan-arena` do for a model in tflite-micro.

    python -m benchmarks.micro_models [MODEL...]

The figures are from this host and the reference kernels, not from a device. By default it measures
the models in `$KERNELGEN_SHARED/micro`, or else the one in `examples/`.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import once, print_table
from tests.support import BIN, ROOT, SHARED, in_micro
from tests.transforms.native_cnns import arena, in_litert, multiply_adds

ROUNDS = 7
PASSES = "tfl-split-layers{remarks-format=json},tfl-plan-arena"


def row(path, out):
    cost = once([BIN / "kernelgen-opt", path, "-p", PASSES, "-o", out])
    summary = json.loads(cost.output.splitlines()[-1])["summary"]
    old, new = path.read_bytes(), out.read_bytes()
    before, after, seconds = in_micro(("run", old), ("run", new), ("seconds", [old, new], ROUNDS))
    if before["outputs"] != after["outputs"] or in_litert(old) != in_litert(new):
        sys.exit(f"the outputs of {path} have changed")
    return [
        f"`{path.stem}`",
        f"{arena(before):,} → {arena(after):,}",
        f"{1 - arena(after) / arena(before):.1%}",
        str(summary["layers_split"]),
        f"{multiply_adds(new) / max(multiply_adds(old), 1) - 1:.1%}",
        f"{seconds[0] * 1e3:.2f} → {seconds[1] * 1e3:.2f}",
        f"{len(old) / 1e3:,.0f} → {len(new) / 1e3:,.0f}",
        f"{cost.seconds:.1f}",
    ]


def main(*names):
    shared = sorted(SHARED.glob("micro/*.tflite")) if SHARED else []
    paths = [*map(Path, names)] or shared or [ROOT / "examples/keras_mbv2_035_96.tflite"]
    header = ["Model", "Arena, bytes", "Smaller by", "Layers split", "More multiply-adds"]
    print("The arena and the run time are those of this host, not of a device.\n")
    with tempfile.TemporaryDirectory() as folder:
        rows = (row(path, Path(folder, "out.tflite")) for path in paths)
        print_table([*header, "Run time, ms", "File, kB", "Both passes, s"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
