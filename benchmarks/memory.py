"""The heap of whole networks under `plan-memory`: python -m benchmarks.memory [FILE...]

Beside it stands MLIR's `-optimize-allocation-liveness`, on the input. The default is as for
`benchmarks.networks`, but only the forms that free their buffers.
"""

import argparse
import sys
from pathlib import Path
from statistics import geometric_mean

import xdsl_kernelgen as kg
from benchmarks.measure import print_table
from benchmarks.network_runner import measure, run
from benchmarks.networks import default_networks
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass


def row(path: Path, args: argparse.Namespace, ratios: list[float]) -> list[str]:
    """The versions take turns, and the fastest call of each counts."""
    module = kg.read(path)
    CopyCleanupPass(assume_noalias=args.assume_noalias).run(module)
    cleaned = kg.to_text(module)
    bound = PlanMemoryPass().run(module).summary["lower_bound_bytes"]
    versions = path.read_text(), cleaned, kg.to_text(module)
    runs = [[measure(text, args.calls) for text in versions] for _ in range(args.rounds)]
    before, cleanup, ours = (
        min(each, key=lambda run: run["ms"]) for each in zip(*runs, strict=True)
    )
    mlir = measure(run("mlir-opt-22", "-optimize-allocation-liveness", text=versions[0]))
    if ours["checksum"] != before["checksum"] or ours["leaked"] > before["leaked"]:
        sys.exit(f"{path}: the passes have changed the checksum, or leak")
    ratios.append(ours["peak"] / mlir["peak"])
    peaks = (before["peak"], cleanup["peak"], mlir["peak"], ours["peak"], bound)
    return [
        f"`{path.stem}`",
        *(f"{peak / 1e6:.2f}" for peak in peaks),
        f"{ratios[-1]:.2f}",
        f"{before['allocations']:,} → {ours['allocations']:,}",
        " → ".join(f"{each['ms']:.1f}" for each in (before, cleanup, ours)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    freeing = [path for path in default_networks() if "memref.dealloc" in path.read_text()]
    parser.add_argument("files", nargs="*", type=Path, default=freeing)
    parser.add_argument("--assume-noalias", action="store_true", help="as for copy-cleanup")
    parser.add_argument("--rounds", type=int, default=2, help="runs of each version")
    parser.add_argument("--calls", type=int, default=3, help="calls in each run")
    args, ratios = parser.parse_args(), []
    header = ["Network", "Input", "`copy-cleanup`", "MLIR's pass", "Both of ours", "Lower bound"]
    header += ["Ours / MLIR's", "Allocations", "Run time, ms"]
    print_table(header, (row(path, args, ratios) for path in args.files))
    print(f"The geometric mean of the ratios is {geometric_mean(ratios):.2f}.")


if __name__ == "__main__":
    main()
