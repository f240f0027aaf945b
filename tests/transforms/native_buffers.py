"""Runs many buffer programs under mlir-runner, before and after `copy-cleanup`.

python -m tests.transforms.native_buffers [PROGRAMS] [UNDER_VALGRIND]
"""

import re
import sys

import xdsl_kernelgen as kg
from tests.generators import copy_cleanup, shaped_buffers, tensor_programs
from tests.support import llvm, run, run_natively
from xdsl_kernelgen.formats.mlir.writer import write_chunks
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass

BATCH = 25
VALGRIND = [
    "/usr/bin/env",
    "valgrind",
    "--leak-check=full",
    "--show-leak-kinds=none",
    "--num-callers=2",
]


def buffer_programs(seeds):
    return [copy_cleanup.program(seed) for seed in seeds]


def shaped_programs(seeds):
    return [shaped_buffers.program(seed) for seed in seeds]


def bufferized_programs(seeds):
    """One pipeline serves a batch. A program that the bufferizer refuses is left out."""
    pipeline = tensor_programs.PIPELINES[seeds[0] // BATCH % len(tensor_programs.PIPELINES)]
    text = "// -----\n".join(map(tensor_programs.program, seeds))
    flags = ["-split-input-file", f"-pass-pipeline=builtin.module({pipeline})"]
    output = run(llvm("mlir-opt"), *flags, stdin=text, status=None).stdout
    return [chunk for chunk in output.split("// -----\n") if chunk.strip()]


IN_PROCESS = "func.call @main_N() : () -> ()"
FORKED = """%flushedN = func.call @fflush(%null) : (i64) -> i32
%childN = func.call @fork() : () -> i32
%is_childN = arith.cmpi eq, %childN, %zero : i32
scf.if %is_childN {
  func.call @main_N() : () -> ()
  %flushed = func.call @fflush(%null) : (i64) -> i32
  func.call @_exit(%zero) : (i32) -> ()
}
%endedN = func.call @wait(%address) : (index) -> i32
%statusN = memref.load %status[] : memref<i32>
vector.print %statusN : i32"""
MAIN = """func.func private @exit(i32)
func.func private @_exit(i32)
func.func private @fork() -> i32
func.func private @wait(index) -> i32
func.func private @fflush(i64) -> i32
func.func @main() {
%end = arith.constant -12345678901 : i64
%null = arith.constant 0 : i64
%zero = arith.constant 0 : i32
%status = memref.alloca() : memref<i32>
%address = memref.extract_aligned_pointer_as_index %status : memref<i32> -> index
"""


def linked(modules, call):
    """One module that runs the `@main` of each by `call`, and prints a marker after it."""
    bodies, calls = [], []
    for number, module in enumerate(modules):
        text = "".join(write_chunks(module, aliases=False)).strip()[len("module {") : -1]
        text = text.replace("func.func private @exit(i32)", "")
        bodies.append(re.sub(r"@(?!exit\b)(\w+)", rf"@\1_{number}", text))
        calls.append(f"{call.replace('N', str(number))}\nvector.print %end : i64\n")
    return "".join([*bodies, MAIN, *calls, "return\n}\n"])


def memory_errors(log):
    """The invalid accesses and frees, and the bytes lost, that valgrind reports."""
    lost = re.search(r"definitely lost: ([\d,]+)", log)
    return len(re.findall(r"== (?:Invalid|Mismatched) ", log)), int(
        lost[1].replace(",", "")
    ) if lost else 0


def compare(texts, under_valgrind=False):
    """Assert that MLIR accepts each output, and that it prints and ends as its input does.

    Returns how many programs the pass changed.
    """
    before, after = ([kg.parse(text) for text in texts] for _ in range(2))
    changed = sum(CopyCleanupPass().run(module).summary["copies_removed"] > 0 for module in after)
    prefix = VALGRIND if under_valgrind else ()
    run(llvm("mlir-opt"), "-split-input-file", stdin="// -----\n".join(map(kg.to_text, after)))
    call = IN_PROCESS if under_valgrind else FORKED
    old, new = (run_natively(linked(side, call), "void", prefix) for side in (before, after))
    outputs = [done.stdout.split("-12345678901\n") for done in (old, new)]
    assert len(outputs[0]) == len(texts) + 1
    for text, expected, actual in zip(texts, *outputs, strict=False):
        assert actual == expected, text
    if under_valgrind:
        assert "ERROR SUMMARY" in new.stderr
        (old_invalid, old_lost), (invalid, lost) = (
            memory_errors(old.stderr),
            memory_errors(new.stderr),
        )
        assert invalid <= old_invalid, new.stderr
        assert lost <= old_lost, new.stderr
    return changed


def main(programs=2000, under_valgrind=150):
    for make in (buffer_programs, bufferized_programs, shaped_programs):
        total = changed = checked = first = 0
        while total < programs:
            texts = make(range(first, first := first + BATCH))
            is_watched = checked < under_valgrind and make is not shaped_programs  # Those may exit.
            changed += compare(texts, is_watched)
            checked += len(texts) * is_watched
            total += len(texts)
        print(
            f"{make.__name__}: {total} print the same, {changed} changed, {checked} under valgrind",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
