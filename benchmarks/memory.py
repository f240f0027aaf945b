"""The heap of whole networks under `plan-memory`: python -m benchmarks.memory [FILE...]

Ours is `copy-cleanup,plan-memory`. Beside it stand MLIR's best passes, and the static planner of
`iree-opt` after those. A file that frees nothing also gets MLIR's deallocation pipeline. The
default files are the networks of `benchmarks.networks` and those in `tests/data/pipelines`.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path
from statistics import geometric_mean

import xdsl_kernelgen as kg
from benchmarks.measure import print_table
from benchmarks.network_runner import is_dynamic, measure, run
from benchmarks.networks import default_networks
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

ROOT = Path(__file__).parent.parent
DEALLOCATE = "-buffer-deallocation-pipeline"
PLANNER = "builtin.module(func.func(static-memory-planner-analysis{algorithm=best-fit}))"
GENERIC = "-mlir-print-op-generic"


def frees(text: str) -> bool:
    return "memref.dealloc" in text


def after_mlir(text: str) -> str:
    first = [] if frees(text) else ["-buffer-loop-hoisting", DEALLOCATE]
    return run("mlir-opt-22", *first, "-optimize-allocation-liveness", text=text)


def after_ours(path: Path, sizes: tuple[int, ...], assume_noalias: bool) -> tuple[str, int]:
    """The planned program, and the lower bound that the summary gives."""
    module = kg.read(path)
    CopyCleanupPass(assume_noalias=assume_noalias).run(module)
    planner = PlanMemoryPass(sizes=sizes) if sizes else PlanMemoryPass()
    bound = planner.run(module).summary["lower_bound_bytes"]
    text = kg.to_text(module)
    if not frees(path.read_text()):
        text = run("mlir-opt-22", DEALLOCATE, text=text)
    return text, bound


def megabytes(size: int) -> str:
    return f"{size / 1e6:.2f}"


def iree_cell(text: str, sizes: tuple[int, ...], checksum: str, args: argparse.Namespace) -> str:
    """The peak under the planner of `iree-opt`, or why there is none.

    It plans pairs of an allocation and a free, so `text` must have been through MLIR's passes. The
    tools exchange the generic form, since their custom forms differ. The planner never frees its
    arenas, and that is not held against it, though it adds up in a function that is called often.
    """
    native = Path(os.environ.get("KERNELGEN_NATIVE") or ROOT / ".native")
    tool = shutil.which(native / "iree/bin/iree-opt") or shutil.which("iree-opt")
    if not tool:
        return "not installed"
    generic = run("mlir-opt-22", GENERIC, text=text)
    try:
        planned = run(tool, f"--pass-pipeline={PLANNER}", GENERIC, text=generic)
    except RuntimeError as error:
        print(str(error).splitlines()[0], file=sys.stderr)
        return "refuses it"
    try:
        found = measure(planned, args.calls, sizes, args.level)
    except RuntimeError:
        return "does not run"
    return megabytes(found["peak"]) if found["checksum"] == checksum else "wrong result"


def row(
    path: Path, sizes: tuple[int, ...], args: argparse.Namespace, ratios: list[float]
) -> list[str]:
    """The versions take turns, and the fastest call of each counts."""
    name = f"`{path.stem}` {'×'.join(map(str, sizes))}".strip()  # noqa: RUF001
    best = after_mlir(path.read_text())
    planned, bound = after_ours(path, sizes, args.assume_noalias)
    runs = [
        [measure(text, args.calls, sizes, args.level) for text in (best, planned)]
        for _ in range(args.rounds)
    ]
    mlir, ours = (min(each, key=lambda run: run["ms"]) for each in zip(*runs, strict=True))
    if ours["checksum"] != mlir["checksum"]:
        sys.exit(f"{name}: the passes have changed the checksum")
    if ours["leaked"] > mlir["leaked"]:  # A result that is returned counts as leaked in both.
        sys.exit(f"{name}: {ours['leaked'] - mlir['leaked']:,} bytes leak")
    ratios.append(ours["peak"] / mlir["peak"])
    cells = [
        name,
        megabytes(mlir["peak"]),
        iree_cell(best, sizes, mlir["checksum"], args),
        megabytes(ours["peak"]),
        megabytes(bound),
        f"{ratios[-1]:.2f}",
        f"{mlir['allocations']:,} → {ours['allocations']:,}",
    ]
    if not args.quick:
        cells.append(f"{mlir['ms']:.1f} → {ours['ms']:.1f}")
    return cells


def size_list(text: str) -> list[tuple[int, ...]]:
    return [tuple(map(int, sizes.split("x"))) for sizes in text.split(",")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    files = default_networks() + sorted(ROOT.glob("tests/data/pipelines/*.mlir"))
    parser.add_argument("files", nargs="*", type=Path, default=files)
    parser.add_argument("--assume-noalias", action="store_true", help="as for copy-cleanup")
    parser.add_argument("--rounds", type=int, default=2, help="runs of each version")
    parser.add_argument("--calls", type=int, default=3, help="calls in each run")
    parser.add_argument(
        "--sizes",
        type=size_list,
        default="1x2,2x64,8x256",
        help="the dynamic sizes of the arguments, with a row for each (default: %(default)s)",
    )
    parser.add_argument("--quick", action="store_true", help="one call at -O0, and no times")
    args = parser.parse_args()
    args.level = "-O0" if args.quick else "-O2"
    if args.quick:
        args.rounds = args.calls = 1
    return args


def main() -> None:
    args, ratios = parse_arguments(), []
    header = ["Network", "Peak MB, MLIR", "`iree-opt`", "Ours", "Lower bound", "Ours / MLIR's"]
    header.append("Allocations, MLIR → ours")
    if not args.quick:
        header.append("Run time, ms")
    cases = []
    for path in args.files:
        cases += [(path, sizes) for sizes in (args.sizes if is_dynamic(path.read_text()) else [()])]
    print_table(header, (row(path, sizes, args, ratios) for path, sizes in cases))
    print(f"The geometric mean of the ratios is {geometric_mean(ratios):.2f}.")


if __name__ == "__main__":
    main()
