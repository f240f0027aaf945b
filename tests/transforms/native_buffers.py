"""Runs many buffer programs under mlir-runner, before and after `copy-cleanup`.

python -m tests.transforms.native_buffers [PROGRAMS] [UNDER_VALGRIND]
"""

import re
import sys
from functools import partial

import xdsl_kernelgen as kg
from tests.generators import (
    contents,
    copy_cleanup,
    crowded,
    networks,
    shaped_buffers,
    tensor_programs,
)
from tests.properties import run_pass
from tests.support import llvm, run
from tests.transforms.native_batches import BATCH, run_batches
from tests.transforms.native_runner import compare_heaps, compare_under_valgrind
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass


def _mostly_unaligned(generator, seeds):
    alignment = " {alignment = 64 : i64}"
    return [generator.program(s).replace(alignment, "" if s % 4 else alignment) for s in seeds]


def buffer_programs(seeds):
    return _mostly_unaligned(copy_cleanup, seeds)


def shaped_programs(seeds):
    return [shaped_buffers.program(seed) for seed in seeds]


def content_programs(seeds):
    return _mostly_unaligned(contents, seeds)


def crowded_programs(seeds):
    return [crowded.program(seed) for seed in seeds]


def _bufferized(generator, seeds):
    """One pipeline serves a batch. A program that the bufferizer refuses is left out."""
    pipeline = generator.PIPELINES[seeds[0] // BATCH % len(generator.PIPELINES)]
    text = "// -----\n".join(map(generator.program, seeds))
    flags = ["-split-input-file", f"-pass-pipeline=builtin.module({pipeline})"]
    output = run(llvm("mlir-opt"), *flags, stdin=text, status=None).stdout
    return [chunk for chunk in output.split("// -----\n") if chunk.strip()]


def bufferized_programs(seeds):
    return _bufferized(tensor_programs, seeds)


def network_programs(seeds):
    return _bufferized(networks, seeds)


KINDS = [
    buffer_programs,
    crowded_programs,
    content_programs,
    bufferized_programs,
    network_programs,
    shaped_programs,
]


def _mixes_alignments(text):
    """Then an allocation may take over a larger alignment, and be padded for it."""
    return len(set(re.findall(r"memref\.alloca?\(.*\)(.*) :|bufferization\.clone", text))) > 1


def compare(texts, under_valgrind=False):
    """Assert that MLIR accepts each output, and that it prints and ends as its input does.

    Its heap must not peak higher, nor leak more. Returns how many programs the pass changed.
    """
    before, after = ([kg.parse(text) for text in texts] for _ in range(2))
    reports = [run_pass(CopyCleanupPass(), module) for module in after]
    run(llvm("mlir-opt"), "-split-input-file", stdin="// -----\n".join(map(kg.to_text, after)))
    if under_valgrind:
        old, new = compare_under_valgrind(texts, before, after)
        assert new.lost_bytes <= old.lost_bytes, new.log
    else:
        for text, old, new in compare_heaps(texts, before, after):
            if not _mixes_alignments(text):
                assert new.peak <= old.peak, f"the peak rose from {old.peak} to {new.peak}\n{text}"
                assert 0 <= new.leaked <= old.leaked, f"{new.leaked} bytes leak\n{text}"
    return sum(report.summary["copies_removed"] > 0 for report in reports)


def fuzz(kinds, compare_texts, programs, under_valgrind):
    """Compare that many programs of each kind, and the first few of them under valgrind."""

    def compare_batch(make, seeds):
        texts = make(seeds)
        may_exit = make is shaped_programs  # Under valgrind, that would end the whole batch.
        uses_valgrind = seeds[0] < under_valgrind and not may_exit
        counts = {"programs": len(texts), "changed": compare_texts(texts, uses_valgrind)}
        if uses_valgrind:
            counts["under valgrind"] = len(texts)
        return counts

    for make in kinds:
        run_batches(make.__name__, partial(compare_batch, make), programs)


def main(programs=2000, under_valgrind=150):
    fuzz(KINDS, compare, programs, under_valgrind)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
