"""What `copy-cleanup` saves at run time: python -m benchmarks.copy_kernels

Needs LLVM 22's `mlir-opt` and `mlir-runner`. Each kernel is a tensor program, bufferized with
out-parameters and deallocation, and compiled at -O3. `@main` calls it ten times and prints the
fastest call. A second build counts the bytes that each copy moves.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import xdsl_kernelgen as kg
from benchmarks.measure import once, print_table
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass

BUFFERIZE = (
    "builtin.module(one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map},"
    "buffer-results-to-out-params{modify-public-functions},buffer-deallocation-pipeline)"
)
LOWER = """-convert-bufferization-to-memref -convert-linalg-to-loops -expand-strided-metadata
    -lower-affine -convert-scf-to-cf -convert-vector-to-llvm -convert-to-llvm
    -reconcile-unrealized-casts""".split()
CALLS = 10


def _t(*shape):
    return f"tensor<{''.join(f'{n}x' for n in shape)}f32>"


def _binary(name, result, a, b, t):
    return (
        f"{result}_ = tensor.empty() : {t}\n"
        f"{result} = linalg.{name} ins({a}, {b} : {t}, {t}) outs({result}_ : {t}) -> {t}"
    )


def _kernel(arguments, result, *lines):
    signature = ", ".join(
        f"{n}: {t} {{bufferization.writable = false}}" for n, t in arguments.items()
    )
    return (
        f"func.func @f({signature}) -> {result} {{\n"
        + "\n".join(lines)
        + f"\nreturn %r : {result}\n}}"
    )


X, HALF, ROWS = _t(2048, 1024), _t(1024, 1024), _t(64, 1024)
TALL, SQUARE, PADDED, ROW = _t(32768, 16), _t(16, 16), _t(2050, 1026), _t(1, 1024)
KERNELS = {
    "Residual block, elementwise": _kernel(
        {"%x": X, "%w": X}, X,
        _binary("mul", "%h", "%x", "%w", X),
        f"%g = linalg.max ins(%h, %w : {X}, {X}) outs(%h : {X}) -> {X}",
        f"%r = linalg.add ins(%g, %x : {X}, {X}) outs(%g : {X}) -> {X}",
    ),
    "Residual block, with a matmul": _kernel(
        {"%x": TALL, "%w": SQUARE}, TALL,
        f"%h = linalg.matmul ins(%x, %w : {TALL}, {SQUARE}) outs(%x : {TALL}) -> {TALL}",
        f"%r = linalg.max ins(%h, %x : {TALL}, {TALL}) outs(%h : {TALL}) -> {TALL}",
    ),
    "Concatenate and pad": _kernel(
        {"%a": HALF, "%b": HALF}, PADDED,
        _binary("add", "%p", "%a", "%b", HALF),
        _binary("mul", "%q", "%a", "%b", HALF),
        f"%c = tensor.concat dim(0) %p, %q : ({HALF}, {HALF}) -> {X}",
        "%zero = arith.constant 0.0 : f32",
        "%r = tensor.pad %c low[1, 1] high[1, 1] {\n^bb0(%i: index, %j: index):",
        f"tensor.yield %zero : f32\n}} : {X} to {PADDED}",
    ),
    "Tiled loop": _kernel(
        {"%x": X}, X,
        *(f"%c{n} = arith.constant {n} : index" for n in (0, 64, 2048)),
        f"%empty = tensor.empty() : {X}",
        f"%r = scf.for %i = %c0 to %c2048 step %c64 iter_args(%done = %empty) -> {X} {{",
        f"%tile = tensor.extract_slice %x[%i, 0] [64, 1024] [1, 1] : {X} to {ROWS}",
        _binary("mul", "%y", "%tile", "%tile", ROWS),
        f"%next = tensor.insert_slice %y into %done[%i, 0] [64, 1024] [1, 1] : {ROWS} into {X}",
        f"scf.yield %next : {X}\n}}",
    ),
    "Key/value cache update": _kernel(
        {"%cache": X, "%k": ROW}, X,
        _binary("mul", "%new", "%k", "%k", ROW),
        f"%r = tensor.insert_slice %new into %cache[1000, 0] [1, 1024] [1, 1] : {ROW} into {X}",
    ),
}  # fmt: skip


def opt(text, *flags):
    return subprocess.run(
        ["mlir-opt-22", *flags], input=text, capture_output=True, text=True, check=True
    ).stdout


def with_main(text):
    types = re.findall(r"%arg\d+: (memref<.*?>)", re.search(r"@f\(.*", text)[0])
    names = [f"%b{i}" for i in range(len(types))]
    sink = f"memref<{len(types)}xindex>"
    lines = ["%one = arith.constant 1.5 : f32", f"%sink = memref.get_global @addresses : {sink}"]
    for i, (name, value_type) in enumerate(zip(names, types, strict=True)):
        lines += [
            f"{name} = memref.alloc() : {value_type}",
            # Once its address is public, LLVM cannot drop the writes to a buffer.
            f"{name}_at = memref.extract_aligned_pointer_as_index {name} : {value_type} -> index",
            f"affine.store {name}_at, %sink[{i}] : {sink}",
            f"linalg.fill ins(%one : f32) outs({name} : {value_type})",
        ]
    lines += [
        f"affine.for %call = 0 to {CALLS} {{\n%start = func.call @rtclock() : () -> f64",
        f"func.call @f({', '.join(names)}) : ({', '.join(types)}) -> ()",
        "%end = func.call @rtclock() : () -> f64\n%took = arith.subf %end, %start : f64",
        "vector.print %took : f64\n}",
    ]
    main = (
        f"memref.global @addresses : {sink} = dense<0>\n"
        "func.func private @rtclock() -> f64\nfunc.func @main() {\n"
        + "\n".join(lines)
        + "\nreturn\n}"
    )
    return text.rstrip()[:-1] + main + "\n}"


def counting(text):
    """Each copy also prints its size in bytes, as a negative number."""

    def report(match):
        size = 4
        for n in match[1].split("x")[:-1]:
            size *= int(n)
        name = f"%size{match.start()}"
        return f"{match[0]}\n{name} = arith.constant -{size} : i64\nvector.print {name} : i64"

    return re.sub(r"memref\.copy .*? : memref<([\dx]*)f32.*", report, text)


def execute(text, folder):
    (path := folder / "lowered.mlir").write_text(opt(with_main(text), *LOWER))
    lib = Path(shutil.which("mlir-runner-22")).resolve().parent.parent / "lib"
    libs = f"-shared-libs={lib}/libmlir_c_runner_utils.so.22.1"
    cost = once(["mlir-runner-22", path, "-O3", "-e", "main", "-entry-point-result=void", libs])
    return [float(word) for word in cost.output.split()], cost.megabytes


def rows(folder):
    for title, kernel in KERNELS.items():
        given = opt(kernel, f"-pass-pipeline={BUFFERIZE}")
        module, bold = kg.parse(given), kg.parse(given)
        CopyCleanupPass().run(module)
        CopyCleanupPass(assume_noalias=True).run(bold)
        versions = {"input": given, "`-canonicalize -cse`": opt(given, "-canonicalize", "-cse"), "`copy-cleanup`": kg.to_text(module)}  # fmt: skip
        if kg.to_text(bold) != kg.to_text(module):
            versions["with `assume-noalias`"] = kg.to_text(bold)
        runs = [[execute(text, folder) for text in versions.values()] for _ in range(3)]
        best = [min(min(run[i][0]) for run in runs) for i in range(len(versions))]
        for i, (name, text) in enumerate(versions.items()):
            copied = -sum(n for n in execute(counting(text), folder)[0] if n < 0) / CALLS
            figures = (
                f"{best[i] * 1e3:.2f} ms",
                f"{best[0] / best[i]:.2f}",
                f"{abs(copied) / 1e6:.1f} MB",
            )
            yield title if i == 0 else "", name, *figures, f"{runs[0][i][1]:.0f} MB"


def main():
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["Kernel", "Version", "Time", "Speed-up", "Copied", "Peak memory"], rows(Path(folder))
        )


if __name__ == "__main__":
    main()
