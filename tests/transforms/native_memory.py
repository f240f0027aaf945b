"""Runs many buffer programs under mlir-runner, before and after `plan-memory`.

python -m tests.transforms.native_memory [PROGRAMS] [UNDER_VALGRIND]
"""

import sys

import xdsl_kernelgen as kg
from tests.generators import plan_memory
from tests.generators.plan_memory import PASS
from tests.properties import run_pass
from tests.transforms import native_buffers
from tests.transforms.native_runner import compare_heaps, compare_under_valgrind


def planned_programs(seeds):
    return [*map(plan_memory.program, seeds)]


KINDS = [planned_programs, *native_buffers.KINDS]


def compare(texts, under_valgrind=False):
    """Assert that each prints and ends as before, and leaks only if it did; count the arenas."""
    before, after = ([kg.parse(text) for text in texts] for _ in range(2))
    reports = [run_pass(PASS, module) for module in after]
    for text, module in zip(texts, after, strict=True):
        once = kg.to_text(module)
        again = kg.parse(once)
        run_pass(PASS, again)
        assert kg.to_text(again) == once, f"a second run changed the output\n{text}"
    if under_valgrind:
        compare_under_valgrind(texts, before, after)
    else:
        for text, old, new in compare_heaps(texts, before, after):
            assert not new.leaked or old.leaked, f"{new.leaked} bytes leak\n{text}"
    return sum(report.summary["buffers_planned"] > 0 for report in reports)


def main(programs=1000, under_valgrind=100):
    native_buffers.fuzz(KINDS, compare, programs, under_valgrind)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
