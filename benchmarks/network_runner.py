"""Runs the `@net` of a module under mlir-runner-22, with seeded inputs and weights.

Its shapes must be static. `probe.c` has the inputs, the checksum, the timer and a heap that counts.
"""

import itertools
import json
import math
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

LOWER = """-convert-bufferization-to-memref -scf-forall-to-for -convert-linalg-to-loops -expand-strided-metadata
-lower-affine -convert-scf-to-cf -convert-math-to-llvm -convert-math-to-libm
-finalize-memref-to-llvm=use-generic-functions -convert-to-llvm -reconcile-unrealized-casts""".split()
WIDTH = {"i1": 1, "i8": 1, "f32": 4, "i32": 4, "i64": 8, "f64": 8, "index": 8}
PROBES = {"f32": 3, "i64": 3, "sum": 3, "copied": 1, "start": 0, "stop": 0, "report": 0}
WEIGHT = re.compile(
    r'memref.global "private" constant (@\S+) : memref<(\w+)> = dense_resource<__elided__>'
)
COPY = re.compile(r"^ *(?:memref|linalg)\.copy .*? : memref<(?P<source>\w+)", re.M)
FORWARD = re.compile(  # A generic that only yields its one input.
    r"^ *linalg\.generic \{indexing_maps = \[affine_map<.*? -> \((?P<map>.*?)\)>.* ins\(%\w+ : memref<(?P<source>\w+)"
    r".* outs\(%\w+ : memref<(?P<target>\w+)(?=.*\n *\^bb0\((?P<input>%\w+): .*\n *linalg\.yield (?P=input) :)",
    re.M,
)


def run(*command, text=None):
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=280)
    if done.returncode:
        raise RuntimeError(f"{command[0]}: {done.stderr[:300] or done.returncode}")
    return done.stdout


def dimensions(shape):
    *sizes, element = re.sub(r"(\d)x", r"\1 ", shape).split()
    return [int(size) for size in sizes], element


def byte_size(shape):
    sizes, element = dimensions(shape)
    return math.prod(sizes) * WIDTH[element]


def is_copy(generic):
    """Neither a transposition nor a broadcast: at most, unit dimensions differ."""
    source, target = (
        [size for size in dimensions(generic[side])[0] if size != 1]
        for side in ("source", "target")
    )
    order = re.findall(r"d\d", generic["map"])
    return source == target and order == sorted(order)


def with_main(text, calls):
    lines, numbers = [], itertools.count()

    def probe(kind, value, shape):
        sizes, element = dimensions(shape)
        count, name = (
            byte_size(shape) // 4 if kind == "sum" else math.prod(sizes),
            f"%p{len(lines)}",
        )
        lines.append(f"""{name} = memref.extract_aligned_pointer_as_index {value} : memref<{shape}> -> index
            {name}n = arith.constant {count} : index
            {name}r = arith.constant {math.prod(sizes[1:])} : index
            func.call @probe_{kind or element}({name}, {name}n, {name}r) : (index, index, index) -> ()""")

    def count(copy):
        name = f"%copied{next(numbers)}"
        return f"{name} = arith.constant {byte_size(copy['source'])} : index\nfunc.call @probe_copied({name}) : (index) -> ()\n{copy[0]}"

    for number, (name, shape) in enumerate(sorted(WEIGHT.findall(text))):
        lines.append(f"%w{number} = memref.get_global {name} : memref<{shape}>")
        probe("", f"%w{number}", shape)
    signature = re.search(r"func.func @net\((.*?)\)( -> .*)? \{\n", text)
    arguments, results = (re.findall(r"memref<(\w+)>", part or "") for part in signature.groups())
    values = [f"%a{number}" for number in range(len(arguments))]
    for value, shape in zip(values, arguments, strict=True):
        lines.append(f"{value} = memref.alloc() {{alignment = 64}} : memref<{shape}>")
        probe("", value, shape)
    inputs, outputs = (
        ", ".join(f"memref<{shape}>" for shape in shapes) for shapes in (arguments, results)
    )
    assigned = f"%r:{len(results)} = " if results else ""
    lines.append(f"""affine.for %call = 0 to {calls} {{
        func.call @probe_start() : () -> ()
        {assigned}func.call @net({", ".join(values)}) : ({inputs}) -> ({outputs})
        func.call @probe_stop() : () -> ()""")
    for value, shape in zip(
        values + [f"%r#{number}" for number in range(len(results))],
        arguments + results,
        strict=True,
    ):
        probe("sum", value, shape)
    lines.append("}\nfunc.call @probe_report() : () -> ()\nreturn\n}")
    head = [
        f"func.func private @probe_{name}({', '.join(['index'] * arity)})"
        for name, arity in PROBES.items()
    ]
    text = COPY.sub(
        count, WEIGHT.sub(r'memref.global "private" \1 : memref<\2> = uninitialized', text)
    )
    text = FORWARD.sub(lambda generic: count(generic) if is_copy(generic) else generic[0], text)
    return "\n".join([text.rstrip()[:-1], *head, "func.func @main() {", *lines, "}"])


def measure(text, calls=1):
    """For one call: the bytes `copied`, also by a generic that is a copy, the `peak` heap, the
    `allocations`, the bytes `leaked`, the fastest `ms`, and a `checksum` of arguments and results.
    """
    utilities = (
        Path(shutil.which("mlir-runner-22")).resolve().parent.parent
        / "lib/libmlir_c_runner_utils.so.22.1"
    )
    program = with_main(run("mlir-opt-22", "-mlir-print-local-scope", text=text), calls)
    with tempfile.TemporaryDirectory() as folder:
        run(
            "gcc",
            "-O2",
            "-shared",
            "-fPIC",
            str(Path(__file__).with_name("probe.c")),
            "-lm",
            "-o",
            f"{folder}/probe.so",
        )
        flags = [
            "-O2",
            "-e",
            "main",
            "-entry-point-result=void",
            f"-shared-libs={utilities},{folder}/probe.so",
        ]
        return json.loads(
            run("mlir-runner-22", *flags, text=run("mlir-opt-22", *LOWER, text=program))
        )
