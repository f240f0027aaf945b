"""Tensor programs for `mlir-opt -one-shot-bufferize`, whose `@main` prints their results."""

from random import Random

from tests.generators.builder import Builder

T, WIDE, ROW = "tensor<4x4xi32>", "tensor<8x4xi32>", "tensor<4xi32>"

_BUFFERIZE = "one-shot-bufferize{bufferize-function-boundaries %s}"
_IDENTITY = "function-boundary-type-conversion=identity-layout-map"
_EAGER = (
    "no-analysis-func-filter=f"  # Copy before each write. `copy-before-write` crashes on calls.
)
_OUT = "buffer-results-to-out-params{modify-public-functions=false}"
_FREE = "buffer-deallocation-pipeline,convert-bufferization-to-memref"
PIPELINES = [
    _BUFFERIZE % "",
    _BUFFERIZE % "" + f",{_FREE}",
    _BUFFERIZE % f"{_IDENTITY} {_EAGER}",
    _BUFFERIZE % _IDENTITY + f",canonicalize,{_OUT}",
    _BUFFERIZE % _IDENTITY + f",{_OUT},func.func(buffer-loop-hoisting),{_FREE}",
    _BUFFERIZE % f"{_IDENTITY} {_EAGER}" + f",{_OUT},{_FREE}",
]  # fmt: skip


class _Body(Builder):
    def __init__(self, rng, values):
        super().__init__(rng)
        self.values = list(values)

    def pick(self):
        return self.prefer_recent(self.values, 3, 0.6)

    def output(self):
        return self.pick() if self.chance(0.5) else self.define(f"tensor.empty() : {T}")

    def fill(self):
        value = self.constant(self.rng.randrange(9))
        return self.define(f"linalg.fill ins({value} : i32) outs({self.output()} : {T}) -> {T}")

    def elementwise(self):
        name = self.rng.choice(["add", "sub", "mul"])
        return self.define(
            f"linalg.{name} ins({self.pick()}, {self.pick()} : {T}, {T}) outs({self.output()} : {T}) -> {T}"
        )

    def matmul(self):
        return self.define(
            f"linalg.matmul ins({self.pick()}, {self.pick()} : {T}, {T}) outs({self.pick()} : {T}) -> {T}"
        )

    def transpose(self):
        empty = self.define(f"tensor.empty() : {T}")
        return self.define(
            f"linalg.transpose ins({self.pick()} : {T}) outs({empty} : {T}) permutation = [1, 0]"
        )

    def concatenate(self):
        both = self.define(
            f"tensor.concat dim(0) {self.pick()}, {self.pick()} : ({T}, {T}) -> {WIDE}"
        )
        start, step = self.rng.choice([(0, 2), (1, 2), (2, 1), (4, 1)])
        return self.define(
            f"tensor.extract_slice {both}[{start}, 0] [4, 4] [{step}, 1] : {WIDE} to {T}"
        )

    def pad(self):
        part = self.define(
            f"tensor.extract_slice {self.pick()}[1, 0] [2, 3] [1, 1] : {T} to tensor<2x3xi32>"
        )
        return self.define(
            f"tensor.pad {part} low[1, 0] high[1, 1] {{\n^bb0(%row: index, %column: index):\n"
            f"tensor.yield %seven : i32\n}} : tensor<2x3xi32> to {T}"
        )

    def move_row(self, into=None, at=None):
        at = at or self.rng.randrange(4)
        row = self.define(
            f"tensor.extract_slice {self.pick()}[{self.rng.choice([at, 0])}, 0] [1, 4] [1, 1] : {T} to {ROW}"
        )
        if self.chance(0.7):
            out = self.rng.choice([row, self.define(f"tensor.empty() : {ROW}")])
            row = self.define(
                f"linalg.add ins({row}, {row} : {ROW}, {ROW}) outs({out} : {ROW}) -> {ROW}"
            )
        return self.define(
            f"tensor.insert_slice {row} into {into or self.pick()}[{at}, 0] [1, 4] [1, 1] : {ROW} into {T}"
        )

    def reshape(self):
        flat = self.define(
            f"tensor.collapse_shape {self.pick()} [[0, 1]] : {T} into tensor<16xi32>"
        )
        flat = self.define(f"tensor.insert %seven into {flat}[%c1] : tensor<16xi32>")
        return self.define(
            f"tensor.expand_shape {flat} [[0, 1]] output_shape [4, 4] : tensor<16xi32> into {T}"
        )

    def branch(self):
        name, outer = self.define(f"scf.if %flag -> {T} {{"), list(self.values)
        for closing in ("} else {", "}"):
            self.grow(self.rng.randrange(3), nested=True)
            self.emit(f"scf.yield {self.pick()} : {T}\n{closing}")
            self.values = list(outer)
        return name

    def tiles(self):
        name = self.define(
            f"scf.for %i = %c0 to %c4 step %c1 iter_args(%done = {self.pick()}) -> {T} {{"
        )
        updated = self.move_row("%done", "%i")
        self.emit(f"scf.yield {updated} : {T}\n}}")
        return name

    def grow(self, count, nested=False):
        steps = [self.fill, self.elementwise, self.elementwise, self.matmul, self.transpose]
        steps += [self.concatenate, self.pad, self.move_row, self.reshape, self.tiles]
        for _ in range(count):
            self.values.append(self.rng.choice(steps if nested else [*steps, self.branch])())


def program(seed):
    rng = Random(seed)
    body = _Body(rng, ["%a", "%b"])
    body.grow(rng.randint(2, 8))
    results = [body.values[-1], body.pick()][: rng.randint(1, 2)]
    types = ", ".join([T] * len(results))
    data = [[[rng.randrange(9) for _ in range(4)] for _ in range(4)] for _ in range(2)]
    shown = [f"%r#{i}" for i in range(len(results))]
    if rng.randrange(2):
        shown.append("%a")
    prints = "\n".join(
        f"%x{i} = tensor.extract {name}[%i, %j] : {T}\nvector.print %x{i} : i32"
        for i, name in enumerate(shown)
    )
    indices = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 4))
    return f"""func.func private @f(%a: {T}, %b: {T}, %flag: i1) -> ({types}) {{
{indices}%seven = arith.constant 7 : i32
{chr(10).join(body.lines)}
return {", ".join(results)} : {types}
}}
func.func @main() {{
{indices}%flag = arith.constant {rng.choice(["true", "false"])}
%a = arith.constant dense<{data[0]}> : {T}
%b = arith.constant dense<{data[1]}> : {T}
%r:{len(results)} = call @f(%a, {rng.choice(["%a", "%b", "%b"])}, %flag) : ({T}, {T}, i1) -> ({types})
scf.for %i = %c0 to %c4 step %c1 {{
scf.for %j = %c0 to %c4 step %c1 {{
{prints}
}}
}}
return
}}
"""
