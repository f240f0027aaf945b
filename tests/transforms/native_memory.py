"""Runs many buffer programs under mlir-runner, before and after `plan-memory`.

python -m tests.transforms.native_memory [PROGRAMS] [UNDER_VALGRIND]
"""

import sys

import xdsl_kernelgen as kg
from tests.generators import plan_memory
from tests.generators.plan_memory import PASS
from tests.support import run_natively
from tests.transforms import native_buffers as native


def planned_programs(seeds):
    return [*map(plan_memory.program, seeds)]


KINDS = [planned_programs, *native.KINDS]


def compare(texts, under_valgrind=False):
    """Assert that each prints and ends as before, and leaks only if it did; count the arenas."""
    before, after = ([kg.parse(text) for text in texts] for _ in range(2))
    changed = sum(PASS.run(module).summary["buffers_planned"] > 0 for module in after)
    for text, module in zip(texts, after, strict=True):
        PASS.run(again := kg.parse(once := kg.to_text(module)))
        assert kg.to_text(again) == once, f"a second run changed the output\n{text}"
    if under_valgrind:
        programs = (native.linked(side, native.IN_PROCESS) for side in (before, after))
    else:
        programs = (
            native.with_counted_heap(native.linked(s, native.FORKED)) for s in (before, after)
        )
    old, new = (run_natively(text, "void", native.VALGRIND * under_valgrind) for text in programs)
    outputs = [done.stdout.split("-12345678901\n") for done in (old, new)]
    assert len(outputs[0]) == len(texts) + 1
    for text, expected, actual in zip(texts, *outputs, strict=False):
        assert native.HEAP_FIGURES.sub("", actual) == native.HEAP_FIGURES.sub("", expected), text
        figures = (native.HEAP_FIGURES.findall(each) for each in (expected, actual))
        for (_, old_left), (_, left) in zip(*figures, strict=True):
            assert left == "0" or old_left != "0", f"{left} bytes leak\n{text}"
    if under_valgrind:
        assert "ERROR SUMMARY" in new.stderr
        (old_invalid, _), (invalid, _) = (native.memory_errors(d.stderr) for d in (old, new))
        assert invalid <= old_invalid, new.stderr
    return changed


def main(programs=1000, under_valgrind=100):
    for make in KINDS:
        total = changed = checked = first = 0
        while total < programs:
            texts = make(range(first, first := first + native.BATCH))
            is_watched = checked < under_valgrind and make is not native.shaped_programs
            changed += compare(texts, is_watched)
            checked += len(texts) * is_watched
            total += len(texts)
        counts = f"{total} print the same, {changed} with an arena, {checked} under valgrind"
        print(f"{make.__name__}: {counts}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
