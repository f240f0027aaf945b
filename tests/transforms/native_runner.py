"""Runs many buffer programs in one call of mlir-runner, on a heap that counts or under valgrind."""

import re
from typing import NamedTuple

from tests.support import LOWERING, bufferizing_flags, llvm, run, run_natively
from xdsl_kernelgen.formats.mlir.writer import write_chunks

VALGRIND = [
    "/usr/bin/env",
    "valgrind",
    "--leak-check=full",
    "--show-leak-kinds=none",
    "--num-callers=2",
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
"""Each program runs in a child process, so that it may exit or crash."""
HEAP = """llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @memset(!llvm.ptr, i32, i64) -> !llvm.ptr
llvm.mlir.global internal @live(0 : i64) : i64
llvm.mlir.global internal @peak(0 : i64) : i64
llvm.mlir.global internal @base(0 : i64) : i64
llvm.mlir.global internal @allocations(0 : i64) : i64
llvm.func @start_call() {
  %live = llvm.mlir.addressof @live : !llvm.ptr
  %base = llvm.mlir.addressof @base : !llvm.ptr
  %now = llvm.load %live : !llvm.ptr -> i64
  llvm.store %now, %base : i64, !llvm.ptr
  llvm.return
}
llvm.func @count(%bytes: i64) {
  %live = llvm.mlir.addressof @live : !llvm.ptr
  %peak = llvm.mlir.addressof @peak : !llvm.ptr
  %before = llvm.load %live : !llvm.ptr -> i64
  %now = llvm.add %before, %bytes : i64
  llvm.store %now, %live : i64, !llvm.ptr
  %highest = llvm.load %peak : !llvm.ptr -> i64
  %base = llvm.mlir.addressof @base : !llvm.ptr
  %at_start = llvm.load %base : !llvm.ptr -> i64
  %added = llvm.sub %now, %at_start : i64
  %higher = llvm.intr.smax(%highest, %added) : (i64, i64) -> i64
  llvm.store %higher, %peak : i64, !llvm.ptr
  llvm.return
}
llvm.func @_mlir_memref_to_llvm_alloc(%size: i64) -> !llvm.ptr {
  %header = llvm.mlir.constant(16 : i64) : i64
  %total = llvm.add %size, %header : i64
  %block = llvm.call @malloc(%total) : (i64) -> !llvm.ptr
  llvm.store %size, %block : i64, !llvm.ptr
  llvm.call @count(%size) : (i64) -> ()
  %allocations = llvm.mlir.addressof @allocations : !llvm.ptr
  %one = llvm.mlir.constant(1 : i64) : i64
  %earlier = llvm.atomicrmw add %allocations, %one monotonic : !llvm.ptr, i64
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
  %allocations = llvm.mlir.addressof @allocations : !llvm.ptr
  %2 = llvm.load %allocations : !llvm.ptr -> i64
  vector.print %mark : i64
  vector.print %0 : i64
  vector.print %1 : i64
  vector.print %2 : i64
  llvm.return
}
"""
"""A heap that counts. It spoils what is freed, so a later read or a second free shows."""
START_CALL = "llvm.call @start_call() : () -> ()"
"""After this op, the peak counts only the bytes beyond those that are live now."""
HEAP_FIGURES = re.compile(r"-98765432101\n(\d+)\n(-?\d+)\n(\d+)\n")
END_OF_PROGRAM = "-12345678901\n"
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


class Outcome(NamedTuple):
    printed: str
    """It ends with the exit status of the program."""
    peak: int | None
    """The most bytes on the heap, or `None` if the program has exited early or crashed."""
    leaked: int | None
    allocations: int | None


class MemoryErrors(NamedTuple):
    invalid: int
    """The number of invalid accesses and frees."""
    lost_bytes: int
    log: str


def body_of(module):
    """The text of its ops, which needs no alias."""
    return "".join(write_chunks(module, aliases=False)).strip()[len("module {") : -1]


def _linked(modules, call):
    """One module that runs the `@main` of each by `call`, and prints a marker after it.

    A module may also be given as the text of its ops.
    """
    bodies, calls = [], []
    for number, module in enumerate(modules):
        text = module if isinstance(module, str) else body_of(module)
        text = text.replace("func.func private @exit(i32)", "")
        name = r'(@|sym_name = ")(?!exit\b|start_call\b)(\w+)'
        bodies.append(re.sub(name, rf"\1\2_{number}", text))
        calls.append(f"{call.replace('N', str(number))}\nvector.print %end : i64\n")
    return "".join([HEAP, *bodies, MAIN, *calls, "return\n}\n"])


def _outcomes(output, count):
    *parts, _ = output.split(END_OF_PROGRAM)
    assert len(parts) == count
    outcomes = []
    for part in parts:
        figures = HEAP_FIGURES.search(part)
        numbers = map(int, figures.groups()) if figures else (None, None, None)
        outcomes.append(Outcome(HEAP_FIGURES.sub("", part), *numbers))
    return outcomes


def _lowered(text, memref_lowering):
    flags = [*bufferizing_flags(text), *LOWERING, memref_lowering]
    return run(llvm("mlir-opt"), *flags, stdin=text).stdout


def run_on_counted_heap(modules):
    """The outcome of each `@main`, with its memrefs allocated on `HEAP`."""
    lowered = _lowered(_linked(modules, FORKED), "-finalize-memref-to-llvm=use-generic-functions")
    return _outcomes(run_natively(lowered, "void").stdout, len(modules))


def run_under_valgrind(modules):
    """The outcome of each `@main`, without figures, and the memory errors of all together.

    An invalid read in the `strncmp` of glibc's loader comes and goes, and does not count.
    """
    text = _linked(modules, IN_PROCESS)
    if "memref.reshape" in text:  # `-convert-to-llvm` leaves some of these.
        text = _lowered(text, "-finalize-memref-to-llvm")
    done = run_natively(text, "void", VALGRIND)
    assert "ERROR SUMMARY" in done.stderr
    invalid = re.findall(r"== (?:Invalid|Mismatched) .*\n(?!.*strncmp)", done.stderr)
    lost = re.search(r"definitely lost: ([\d,]+)", done.stderr)
    lost_bytes = int(lost[1].replace(",", "")) if lost else 0
    return _outcomes(done.stdout, len(modules)), MemoryErrors(len(invalid), lost_bytes, done.stderr)


def assert_same_output(texts, old_outcomes, new_outcomes):
    """Each program prints and ends as it did."""
    for text, old, new in zip(texts, old_outcomes, new_outcomes, strict=True):
        assert new.printed == old.printed, text
        assert (new.peak is None) == (old.peak is None), text


def compare_heaps(texts, before, after):
    """Assert the same output. Returns `(text, old, new)` for the programs that run to their end."""
    old, new = run_on_counted_heap(before), run_on_counted_heap(after)
    assert_same_output(texts, old, new)
    return [each for each in zip(texts, old, new, strict=True) if each[1].peak is not None]


def compare_under_valgrind(texts, before, after):
    """Assert the same output and no more invalid accesses. Returns the errors of both runs."""
    old, old_errors = run_under_valgrind(before)
    new, new_errors = run_under_valgrind(after)
    assert_same_output(texts, old, new)
    assert new_errors.invalid <= old_errors.invalid, new_errors.log
    return old_errors, new_errors
