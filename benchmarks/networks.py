"""What `copy-cleanup` saves a whole network: python -m benchmarks.networks [FILE...]

The default is the networks with deallocations in `tests/data/networks`. Needs gcc, and LLVM 22's
`mlir-opt` and `mlir-runner`.
"""

import argparse
import sys
from pathlib import Path

import xdsl_kernelgen as kg
from benchmarks.measure import print_table
from benchmarks.network_runner import measure
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass


def default_networks() -> list[Path]:
    paths = sorted(Path(__file__).parent.parent.glob("tests/data/networks/*.mlir"))
    return [path for path in paths if path.suffixes == [".mlir"]]


def row(path: Path, args: argparse.Namespace) -> list[str]:
    """The two versions take turns, and the fastest call of each counts."""
    module = kg.read(path)
    summary = CopyCleanupPass(assume_noalias=args.assume_noalias).run(module).summary
    versions = path.read_text(), kg.to_text(module)
    runs = [[measure(text, args.calls) for text in versions] for _ in range(args.rounds)]
    before, after = (min(each, key=lambda run: run["ms"]) for each in zip(*runs, strict=True))
    if before["checksum"] != after["checksum"]:
        sys.exit(f"{path}: the pass has changed the checksum")
    return [
        f"`{path.stem}`",
        f"{summary['copies_removed'] + summary['copies_kept']} → {summary['copies_kept']}",
        *(f"{before[key] / 1e6:.2f} → {after[key] / 1e6:.2f}" for key in ("copied", "peak")),
        f"{before['ms']:.1f} → {after['ms']:.1f}",
        f"{before['ms'] / after['ms']:.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=default_networks())
    parser.add_argument("--assume-noalias", action="store_true", help="as for copy-cleanup")
    parser.add_argument("--rounds", type=int, default=2, help="runs of each version")
    parser.add_argument("--calls", type=int, default=3, help="calls in each run")
    args = parser.parse_args()
    header = ["Network", "Copies", "MB copied", "Peak heap, MB", "Run time, ms", "Speed-up"]
    print_table(header, (row(path, args) for path in args.files))


if __name__ == "__main__":
    main()
