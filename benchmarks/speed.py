"""How long the tools take, beside their peers: python -m benchmarks.speed [SECTION...]

The peers other than stock xDSL need `mlir-opt-22` and the environments of `make native`.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks import workloads
from benchmarks.measure import on_one_core, once, print_table, side_by_side

BIN = Path(sys.executable).parent
EXAMPLES = Path(__file__).parent.parent / "examples"
SINK = "tf-device-constant-sinking"

_STOCK = """
import importlib.metadata as metadata
installed = metadata.entry_points
metadata.entry_points = lambda **which: [e for e in installed(**which) if e.name != "kernelgen"]
from xdsl.tools.xdsl_opt import main
main()
"""
_TENSORFLOW = """
import sys, tensorflow as tf
text = tf.mlir.experimental.run_pass_pipeline(open(sys.argv[1]).read(), "func.func(%s)")
open(sys.argv[2], "w").write(text)
"""


class Bench:
    def __init__(self, folder: Path, runs: int) -> None:
        self.folder, self.runs, self.out = folder, runs, folder / "out.mlir"
        self.trivial = self.file("trivial", ["func.func @main() {\n  return\n}\n"])

    def file(self, name: str, pieces) -> Path:
        path = self.folder / f"{name}.mlir"
        with open(path, "w") as file:
            file.writelines(pieces)
        return path

    def ours(self, path: Path, name: str) -> list:
        return [BIN / "xdsl-opt", path, "-p", name, "-o", self.out]

    def stock(self, path: Path) -> list:
        """`xdsl-opt` as it is without this package."""
        return [sys.executable, "-c", _STOCK, path, "--allow-unregistered-dialect", "-o", self.out]

    def peers(self, path: Path, *names: str) -> dict[str, list]:
        native = os.environ.get("KERNELGEN_NATIVE")
        known = {
            "stock xDSL": self.stock(path),
            "mlir-opt-22": shutil.which("mlir-opt-22") and ["mlir-opt-22", path, "-allow-unregistered-dialect", "-o", self.out],
            "TensorFlow": native and [Path(native, "tf/bin/python"), "-c", _TENSORFLOW % SINK, path, self.out],
        }  # fmt: skip
        return {name: known[name] for name in names if known[name]}

    def typical(self) -> list[tuple[str, Path, str]]:
        return [
            ("TF graph, 20,000 ops", self.file("tf", [workloads.tensorflow_graph(20_000)]), SINK),
            ("memref, arith and linalg, 10,000 ops", self.file("memref", [workloads.bufferized(10_000)]), "copy-cleanup"),
            ("200 MB of hex weights", self.file("weights", workloads.weights(200)), SINK),
        ]  # fmt: skip

    def against_peers(self) -> None:
        def rows():
            names = [["stock xDSL", "TensorFlow"], ["stock xDSL"], []]
            for (title, path, name), others in zip(self.typical(), names, strict=True):
                peers = self.peers(path, *others, "mlir-opt-22")
                ours, *costs = side_by_side([self.ours(path, name), *peers.values()], self.runs)
                for peer, cost in zip(peers, costs, strict=True):
                    figures = (f"{c.seconds:.2f} s, {c.megabytes:.0f} MB" for c in (ours, cost))
                    yield (
                        title,
                        next(figures),
                        peer,
                        next(figures),
                        f"{cost.seconds / ours.seconds:.2f}",
                    )

        print_table(["Workload", "Ours", "Peer", "The peer's cost", "Peer's time / ours"], rows())

    def start_up(self) -> None:
        runs = {
            "stock `xdsl-opt`, a trivial file": self.stock(self.trivial),
            "`xdsl-opt -p cse`, the same, without this package": [
                *self.stock(self.trivial),
                "-p",
                "cse",
            ],
            "`xdsl-opt -p cse`, the same, with it": self.ours(self.trivial, "cse"),
        }
        for path in sorted(EXAMPLES.glob("*.mlir")):
            text = path.read_text()
            markers = {"stablehlo.while": "reduce-while", "tfl.while": "tfl-reduce-while", "tfl.conv_2d": "tfl-split-layers", "flow.dispatch": "iree-flow-hoist-unstreamable-ops", "tf_device.": SINK, "lmhlo.while": "lmhlo-to-tfrt-while"}  # fmt: skip
            name = next(
                (name for marker, name in markers.items() if marker in text), "copy-cleanup"
            )
            runs[f"`-p {name}`, `{path.name}`"] = self.ours(path, name)
        costs = side_by_side(list(runs.values()), 5 * self.runs)
        rows = ((title, f"{c.seconds:.3f} s", f"{c.seconds / costs[0].seconds:.2f}") for title, c in zip(runs, costs, strict=True))  # fmt: skip
        print_table(["Run", "CPU time", "Against the first"], rows)

    def scaling(self) -> None:
        def rows():
            for name, title, make in workloads.WORST_CASES:
                tiny = next(first(8) for each, _, first in workloads.WORST_CASES if each == name)
                texts = (tiny, make(4_000), make(40_000))
                paths = [self.file(f"worst{i}", [text]) for i, text in enumerate(texts)]
                *short, long = ([*self.ours(p, name)[:-1], p.with_suffix(".out")] for p in paths)
                large, base, small = on_one_core(long, short)
                growth = (f"{(large[i] - base[i]) / (small[i] - base[i]):.1f}×" for i in (0, 1))  # noqa: RUF001
                times = (f"{cost.seconds - base.seconds:.2f} s" for cost in (small, large))
                yield f"`{name}`", title, *times, *growth

        print_table(["Pass", "Worst case", "4,000 ops", "40,000 ops", "Time", "Memory"], rows())

    def phases(self) -> None:
        def rows():
            for title, path, name in self.typical():
                command = [BIN / "kernelgen-opt", path, f"--{name}", "-mlir-timing", "-o", self.out]
                cost = min(once(command) for _ in range(self.runs))
                wall = {
                    step: float(s)
                    for s, step in re.findall(r"([\d.]+) \(.*%\)  (\S+)", cost.output)
                }
                start = min(
                    once([*command[:1], self.trivial, *command[2:]]) for _ in range(self.runs)
                ).seconds
                steps = (start, wall["Parser"], wall["Verifier"], wall[name], wall["Output"])
                yield title, *(f"{seconds:.2f} s" for seconds in steps)

        print_table(
            ["Workload", "Start-up", "Reading", "Verifying, twice", "Pass", "Writing"], rows()
        )


def main() -> None:
    sections = ["against_peers", "start_up", "scaling", "phases"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(sections)}; default: all")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for section in args.sections or sections:
            getattr(Bench(Path(folder), args.runs), section)()


if __name__ == "__main__":
    main()
