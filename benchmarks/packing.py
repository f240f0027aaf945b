"""How tightly hard problems are packed: python -m benchmarks.packing [FILE.csv...]

The files are the "challenging" benchmarks of google/minimalloc, which all fit in 1,048,576 bytes.
The default is those in `$KERNELGEN_SHARED/packing`.
"""

import argparse
import csv
import os
import time
from pathlib import Path
from statistics import median

from benchmarks.measure import print_table
from xdsl_kernelgen.transforms.utils.packing import Span, height, pack

OPTIMUM = 1_048_576
"""The capacity that the problems were made for. A few of them fit in a little less."""


def read_spans(path: Path) -> list[Span]:
    """A row is a buffer that is live from `lower` up to, but not including, `upper`."""
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    return [Span(int(row["lower"]), int(row["upper"]) - 1, int(row["size"])) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE.csv")
    paths = parser.parse_args().files
    if not paths and os.environ.get("KERNELGEN_SHARED"):
        paths = sorted(Path(os.environ["KERNELGEN_SHARED"], "packing").glob("*.csv"))
    if not paths:
        print("Skipped: name some CSV files, or set KERNELGEN_SHARED.")
        return

    rows, excesses = [], []
    for path in paths:
        spans = read_spans(path)
        start = time.process_time()
        offsets = pack(spans)
        seconds = time.process_time() - start
        excesses.append(height(spans, offsets) / OPTIMUM - 1)
        rows.append([path.stem, str(len(spans)), f"{excesses[-1]:.1%}", f"{seconds:.2f}"])
    print_table(["Problem", "Buffers", "Above the optimum", "CPU seconds"], rows)
    print(f"Above the optimum: {median(excesses):.1%} in the median, {max(excesses):.1%} at worst.")


if __name__ == "__main__":
    main()
