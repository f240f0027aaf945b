"""Runs many buffer programs under mlir-runner, before and after `copy-cleanup`.

python -m tests.transforms.native_buffers [PROGRAMS] [UNDER_VALGRIND]
"""

import re
import sys

import xdsl_kernelgen as kg
from tests.generators import (
    contents,
    copy_cleanup,
    crowded,
    networks,
    shaped_buffers,
    tensor_programs,
)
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

IN_PROCESS = "func.call @main_N() : () -> ()"
FORKED = """%flushedN = func.call @fflush(%null) : (i64) -> i32
%childN = func.call @fork() : () -> i32
%is_childN = arith.cmpi eq, %childN, %zero : i32
scf.if %is_childN {
  func.call @main_N() : () -> ()
  llvm.call @print_heap() : () -> ()
  %flushed = func.call @fflush(%null) : (i64) -> i32
  func.call @_exit(%zero) : (i32) -> ()
}
%endedN = func.call @wait(%address) : (index) -> i32
%statusN = memref.load %status[] : memref<i32>
vector.print %statusN : i32"""
HEAP = """llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @memset(!llvm.ptr, i32, i64) -> !llvm.ptr
llvm.mlir.global internal @live(0 : i64) : i64
llvm.mlir.global internal @peak(0 : i64) : i64
llvm.func @count(%bytes: i64) {
  %live = llvm.mlir.addressof @live : !llvm.ptr
  %peak = llvm.mlir.addressof @peak : !llvm.ptr
  %before = llvm.load %live : !llvm.ptr -> i64
  %now = llvm.add %before, %bytes : i64
  llvm.store %now, %live : i64, !llvm.ptr
  %highest = llvm.load %peak : !llvm.ptr -> i64
  %higher = llvm.intr.smax(%highest, %now) : (i64, i64) -> i64
  llvm.store %higher, %peak : i64, !llvm.ptr
  llvm.return
}
llvm.func @_mlir_memref_to_llvm_alloc(%size: i64) -> !llvm.ptr {
  %header = llvm.mlir.constant(16 : i64) : i64
  %total = llvm.add %size, %header : i64
  %block = llvm.call @malloc(%total) : (i64) -> !llvm.ptr
  llvm.store %size, %block : i64, !llvm.ptr
  llvm.call @count(%size) : (i64) -> ()
  %data = llvm.getelementptr %block[16] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.return %data : !llvm.ptr
}
llvm.func @_mlir_memref_to_llvm_free(%data: !llvm.ptr) {
  %block = llvm.getelementptr %data[-16] : (!llvm.ptr) -> !llvm.ptr, i8
  %size = llvm.load %block : !llvm.ptr -> i64
  %poison = llvm.mlir.constant(119 : i32) : i32
  %0 = llvm.call @memset(%block, %poison, %size) : (!llvm.ptr, i32, i64) -> !llvm.ptr
  %1 = llvm.call @memset(%data, %poison, %size) : (!llvm.ptr, i32, i64) -> !llvm.ptr
  %zero = llvm.mlir.constant(0 : i64) : i64
  %less = llvm.sub %zero, %size : i64
  llvm.call @count(%less) : (i64) -> ()
  llvm.return
}
llvm.func @print_heap() {
  %mark = arith.constant -98765432101 : i64
  %peak = llvm.mlir.addressof @peak : !llvm.ptr
  %live = llvm.mlir.addressof @live : !llvm.ptr
  %0 = llvm.load %peak : !llvm.ptr -> i64
  %1 = llvm.load %live : !llvm.ptr -> i64
  vector.print %mark : i64
  vector.print %0 : i64
  vector.print %1 : i64
  llvm.return
}
"""
"""A heap that counts. It spoils what is freed, so a later read or a second free shows."""
HEAP_FIGURES = re.compile(r"-98765432101\n(\d+)\n(-?\d+)\n")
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
    return "".join([HEAP, *bodies, MAIN, *calls, "return\n}\n"])


def with_counted_heap(text):
    """`text`, with its memrefs lowered so that they are allocated on `HEAP`."""
    passes = ["-one-shot-bufferize=bufferize-function-boundaries"] * ("tensor<" in text)
    passes += """-convert-bufferization-to-memref -convert-linalg-to-loops -expand-strided-metadata
    -lower-affine -convert-vector-to-scf -convert-scf-to-cf -convert-vector-to-llvm
    -finalize-memref-to-llvm=use-generic-functions""".split()
    return run(llvm("mlir-opt"), *passes, stdin=text).stdout


def memory_errors(log):
    """The invalid accesses and frees, and the bytes lost, that valgrind reports.

    An invalid read in the `strncmp` of glibc's loader comes and goes, and does not count.
    """
    lost = re.search(r"definitely lost: ([\d,]+)", log)
    invalid = re.findall(r"== (?:Invalid|Mismatched) .*\n(?!.*strncmp)", log)
    return len(invalid), int(lost[1].replace(",", "")) if lost else 0


def compare(texts, under_valgrind=False):
    """Assert that MLIR accepts each output, and that it prints and ends as its input does.

    Its heap must not peak higher, nor leak more. Returns how many programs the pass changed.
    """
    before, after = ([kg.parse(text) for text in texts] for _ in range(2))
    changed = sum(CopyCleanupPass().run(module).summary["copies_removed"] > 0 for module in after)
    prefix = VALGRIND if under_valgrind else ()
    run(llvm("mlir-opt"), "-split-input-file", stdin="// -----\n".join(map(kg.to_text, after)))
    call = IN_PROCESS if under_valgrind else FORKED
    programs = (linked(side, call) for side in (before, after))
    if not under_valgrind:
        programs = map(with_counted_heap, programs)
    old, new = (run_natively(text, "void", prefix) for text in programs)
    outputs = [done.stdout.split("-12345678901\n") for done in (old, new)]
    assert len(outputs[0]) == len(texts) + 1
    for text, expected, actual in zip(texts, *outputs, strict=False):
        assert HEAP_FIGURES.sub("", actual) == HEAP_FIGURES.sub("", expected), text
        # An allocation that takes over a larger alignment is padded for it.
        if len(set(re.findall(r"memref\.alloca?\(.*\)(.*) :|bufferization\.clone", text))) > 1:
            continue
        for figures in zip(*map(HEAP_FIGURES.findall, (expected, actual)), strict=True):
            (old_peak, old_left), (peak, left) = (map(int, each) for each in figures)
            assert peak <= old_peak, f"the peak has risen from {old_peak} to {peak}\n{text}"
            assert 0 <= left <= old_left, f"{left} bytes leak, and {old_left} did\n{text}"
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
    for make in KINDS:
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
