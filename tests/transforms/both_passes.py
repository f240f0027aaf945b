"""Holds the heap that `copy-cleanup,plan-memory` needs against that of `plan-memory` alone.

python -m tests.transforms.both_passes [PROGRAMS]
"""

import sys
from collections import Counter

import xdsl_kernelgen as kg
from tests.generators import layers
from tests.properties import run_pass
from tests.transforms.native_batches import run_batches
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

PADDING = layers.ROW // 2
"""The bytes that alignment may add, which are fewer than those of any buffer."""


def compare(seeds):
    """Assert that no more is live at once. Counts the programs whose arena is larger even so."""
    counts = Counter({"programs": len(seeds), "need more": 0})
    for seed in seeds:
        alone = run_pass(PlanMemoryPass(), kg.parse(layers.program(seed))).summary
        report = run_pass(CopyCleanupPass(), module := kg.parse(layers.program(seed)))
        both = run_pass(PlanMemoryPass(), module).summary
        assert both["lower_bound_bytes"] <= alone["lower_bound_bytes"] + PADDING, f"seed {seed}"
        change = both["peak_bytes_after"] - alone["peak_bytes_after"]
        counts["need more"] += change > PADDING
        counts["need less"] += change < -PADDING
        counts["copies removed"] += report.summary["copies_removed"]
        counts["kept for the peak"] += sum("raise the peak" in r.message for r in report.remarks)
    return counts


if __name__ == "__main__":
    run_batches("both passes", compare, int(sys.argv[1]) if sys.argv[1:] else 2000)
