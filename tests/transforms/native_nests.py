"""Runs programs of loop nests under mlir-runner, before and after the two buffer passes.

python -m tests.transforms.native_nests [PROGRAMS] [FIRST_SEED]
"""

import sys
from collections import Counter

import xdsl_kernelgen as kg
from tests.generators import nests
from tests.properties import run_pass
from tests.transforms.native_batches import run_batches
from tests.transforms.native_runner import run_on_counted_heap
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

PIPELINES = [[CopyCleanupPass()], [PlanMemoryPass()], [CopyCleanupPass(), PlanMemoryPass()]]


def _after(pipeline, text, counts):
    module = kg.parse(text)
    for rewrite in pipeline:
        summary = run_pass(rewrite, module).summary
    once = kg.to_text(module)
    run_pass(pipeline[-1], again := kg.parse(once))
    assert kg.to_text(again) == once, f"a second run changes the output of\n{text}"
    if len(pipeline) == 1:
        counts["copies removed"] += summary.get("copies_removed", 0)
        counts["nests in place"] += summary.get("ops_in_place", 0)
    return module


def compare(seeds):
    """Assert that each program prints the same after either pass, and after both."""
    counts, texts = Counter(programs=len(seeds)), [*map(nests.program, seeds)]
    before = run_on_counted_heap([*map(kg.parse, texts)])
    assert all(each.peak is not None for each in before), "an input crashes"
    for pipeline in PIPELINES:
        after = run_on_counted_heap([_after(pipeline, text, counts) for text in texts])
        for seed, old, new in zip(seeds, before, after, strict=True):
            where = f"seed {seed}, after {[each.name for each in pipeline]}"
            assert new.printed == old.printed, f"{where}: the output differs"
            assert old.leaked or not new.leaked, f"{where}: {new.leaked} bytes leak"
    return counts


def main(programs=2000, first_seed=0):
    run_batches("loop nests", compare, programs, first_seed=first_seed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
