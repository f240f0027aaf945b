"""The checker on whole networks: python -m benchmarks.checker [FILE...]

Each file is compared with its output from `copy-cleanup` and `plan-memory`, and then with that
output after its middle `arith.addf` has become an `arith.subf`.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import once
from tests.support import BIN, data_path

# The status of `different` and `inconclusive` is no failure here.
CHECK = ["sh", "-c", '"$0" "$@"; test $? != 2', BIN / "kernelgen-check"]


def with_fault(text: str) -> str:
    parts = text.split("arith.addf")
    middle = len(parts) // 2
    return "arith.addf".join(parts[:middle]) + "arith.subf" + "arith.addf".join(parts[middle:])


def row(path: Path, after: Path) -> list[str]:
    once([BIN / "kernelgen-opt", path, "--copy-cleanup", "--plan-memory", "-o", after])
    right = once([*CHECK, path, after])
    after.write_text(with_fault(after.read_text()))
    wrong = once([*CHECK, path, after])
    first_line = right.output.splitlines()[0]
    verdict = "proved" if "proved" in first_line else first_line.partition(":")[0]
    if "these sizes" in first_line:
        verdict += " at some sizes"
    found = wrong.output.partition(":")[0]
    figures = f"{right.seconds:.1f}", f"{right.megabytes:.0f}"
    return [f"`{path.stem}`", verdict, *figures, found, f"{wrong.seconds:.1f}"]


def main() -> None:
    ours = [*data_path("networks").glob("*.mlir"), *data_path("pipelines").glob("*.mlir")]
    paths = [*map(Path, sys.argv[1:])] or sorted(p for p in ours if ".plain" not in p.name)
    print("| File | Verdict | Seconds | MB | With the fault | Seconds |")
    print("| --- | --- | ---: | ---: | --- | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        for path in paths:
            print(f"| {' | '.join(row(path, Path(folder) / 'after.mlir'))} |", flush=True)


if __name__ == "__main__":
    main()
