"""Runs the `@net` of a module under mlir-runner-22, with seeded inputs and weights.

`probe.c` has the inputs, the checksum, the timer and a heap that counts.
"""

import itertools
import json
import math
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

LOWER = """-convert-bufferization-to-memref -scf-forall-to-for -convert-linalg-to-loops
    -memref-expand -math-expand-ops=ops=fpowi -lower-vector-mask -lower-vector-multi-reduction
    -convert-vector-to-scf=full-unroll -expand-strided-metadata -lower-affine -convert-scf-to-cf
    -convert-vector-to-llvm -convert-math-to-llvm -convert-math-to-libm
    -finalize-memref-to-llvm=use-generic-functions -convert-to-llvm
    -reconcile-unrealized-casts""".split()
WIDTH = {"i1": 1, "i8": 1, "f32": 4, "i32": 4, "i64": 8, "f64": 8, "index": 8}
PROBES = {"f32": 3, "i64": 3, "sum": 3, "copied": 1, "start": 0, "stop": 0, "report": 0}
WEIGHT = re.compile(
    r'memref.global "private" constant (@\S+) : memref<(\w+)> = dense_resource<__elided__>'
)
SOURCE = r"(?P<type>memref<(?P<source>[\w?]+)(?:[^<>]|<[^<>]*>)*>)"
COPY = re.compile(rf"^ *(?:memref|linalg)\.copy [^%]*(?P<value>%[\w#]+).*? : {SOURCE}", re.M)
FORWARD = re.compile(  # A generic that only yields its one input.
    r"^ *linalg\.generic \{indexing_maps = \[affine_map<.*? -> \((?P<map>.*?)\)>"
    rf".* ins\((?P<value>%[\w#]+) : {SOURCE}.* outs\(%[\w#]+ : memref<(?P<target>[\w?]+)"
    r"(?=.*\n *\^bb0\((?P<input>%\w+): .*\n *linalg\.yield (?P=input) :)",
    re.M,
)
SIGNATURE = re.compile(r"func.func @net\((.*?)\)( -> .*)? \{\n")


def run(*command, text=None):
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=280)
    if done.returncode:
        raise RuntimeError(f"{command[0]}: {done.stderr[:300] or done.returncode}")
    return done.stdout


def dimensions(shape):
    """`"4x?xf32"` gives `[4, None], "f32"`."""
    *sizes, element = re.sub(r"([\d?])x", r"\1 ", shape).split()
    return [None if size == "?" else int(size) for size in sizes], element


def is_dynamic(text):
    """Whether `measure` needs `sizes` for this module."""
    return bool(re.search(r"@net\([^\n]*memref<[\w?]*\?", text))


class Ops:
    """Collects lines of MLIR, whose results get names that the network does not use."""

    def __init__(self):
        self.lines, self.numbers = [], itertools.count()

    def define(self, op):
        name = f"%probe{next(self.numbers)}"
        self.lines.append(f"{name} = {op}")
        return name

    def index(self, number):
        return self.define(f"arith.constant {number} : index")

    def product(self, value, buffer_type, sizes, factor=1, first_axis=0):
        """`factor` times the sizes of `value`, from `first_axis` on."""
        static = [size for size in sizes[first_axis:] if size is not None]
        result = self.index(factor * math.prod(static))
        for axis in range(first_axis, len(sizes)):
            if sizes[axis] is None:
                size = self.define(f"memref.dim {value}, {self.index(axis)} : {buffer_type}")
                result = self.define(f"arith.muli {result}, {size} : index")
        return result

    def call(self, probe, *operands):
        types = ", ".join("index" for _ in operands)
        self.lines.append(f"func.call @probe_{probe}({', '.join(operands)}) : ({types}) -> ()")

    def address(self, value, shape):
        return self.define(
            f"memref.extract_aligned_pointer_as_index {value} : memref<{shape}> -> index"
        )

    def fill(self, value, shape):
        sizes, element = dimensions(shape)
        count = self.product(value, f"memref<{shape}>", sizes)
        row = self.product(value, f"memref<{shape}>", sizes, first_axis=1)
        self.call(element, self.address(value, shape), count, row)

    def add_to_checksum(self, value, shape):
        sizes, element = dimensions(shape)
        size = self.product(value, f"memref<{shape}>", sizes, WIDTH[element])
        words = self.define(f"arith.divui {size}, {self.index(4)} : index")
        self.call("sum", self.address(value, shape), words, words)

    def take(self):
        """The lines so far, as text. They are then forgotten."""
        text, self.lines = "\n".join(self.lines), []
        return text


def is_copy(generic):
    """Neither a transposition nor a broadcast: at most, unit dimensions differ."""
    source, target = (
        [size for size in dimensions(generic[side])[0] if size != 1]
        for side in ("source", "target")
    )
    order = re.findall(r"d\d", generic["map"])
    return source == target and order == sorted(order)


def with_counted_copies(text):
    ops = Ops()

    def counted(copy):
        sizes, element = dimensions(copy["source"])
        ops.call("copied", ops.product(copy["value"], copy["type"], sizes, WIDTH[element]))
        return f"{ops.take()}\n{copy[0]}"

    text = COPY.sub(counted, text)
    return FORWARD.sub(lambda generic: counted(generic) if is_copy(generic) else generic[0], text)


def main_body(text, calls, sizes):
    """The ops that fill the weights and the arguments, and then call `@net`."""
    ops = Ops()
    for name, shape in sorted(WEIGHT.findall(text)):
        ops.fill(ops.define(f"memref.get_global {name} : memref<{shape}>"), shape)
    arguments, results = (
        re.findall(r"memref<([\w?]+)>", part or "") for part in SIGNATURE.search(text).groups()
    )
    values = []
    for shape in arguments:
        if shape.count("?") > len(sizes):
            raise ValueError(f"memref<{shape}> needs {shape.count('?')} sizes")
        operands = ", ".join(ops.index(size) for size in sizes[: shape.count("?")])
        values.append(ops.define(f"memref.alloc({operands}) {{alignment = 64}} : memref<{shape}>"))
        ops.fill(values[-1], shape)
    inputs, outputs = (
        ", ".join(f"memref<{shape}>" for shape in shapes) for shapes in (arguments, results)
    )
    assigned = f"%r:{len(results)} = " if results else ""
    ops.lines.append(f"affine.for %call = 0 to {calls} {{")
    ops.call("start")
    ops.lines.append(f"{assigned}func.call @net({', '.join(values)}) : ({inputs}) -> ({outputs})")
    ops.call("stop")
    values += [f"%r#{number}" for number in range(len(results))]
    for value, shape in zip(values, arguments + results, strict=True):
        ops.add_to_checksum(value, shape)
    ops.lines.append("}")
    ops.call("report")
    return ops.take()


def with_main(text, calls, sizes=()):
    probes = [
        f"func.func private @probe_{name}({', '.join(['index'] * arity)})"
        for name, arity in PROBES.items()
    ]
    main = ["func.func @main() {", main_body(text, calls, sizes), "return", "}"]
    text = WEIGHT.sub(r'memref.global "private" \1 : memref<\2> = uninitialized', text)
    return "\n".join([with_counted_copies(text).rstrip()[:-1], *probes, *main, "}"])


def measure(text, calls=1, sizes=(), level="-O2"):
    """For one call: the bytes `copied`, also by a generic that is a copy, the `peak` heap, the
    `allocations`, the bytes `leaked`, the fastest `ms`, and a `checksum` of arguments and results.

    The k-th `?` of each argument takes the k-th of `sizes`. The `level` "-O0" compiles faster.
    """
    llvm = Path(shutil.which("mlir-runner-22")).resolve().parent.parent
    utilities = llvm / "lib/libmlir_c_runner_utils.so.22.1"
    program = with_main(run("mlir-opt-22", "-mlir-print-local-scope", text=text), calls, sizes)
    lowered = run("mlir-opt-22", *LOWER, text=program)
    with tempfile.TemporaryDirectory() as folder:
        source, probe = Path(__file__).with_name("probe.c"), f"{folder}/probe.so"
        run("gcc", "-O2", "-shared", "-fPIC", str(source), "-lm", "-o", probe)
        flags = ["-e", "main", "-entry-point-result=void", f"-shared-libs={utilities},{probe}"]
        return json.loads(run("mlir-runner-22", level, *flags, text=lowered))
