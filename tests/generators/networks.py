"""Small networks of tensors, as a frontend lowers them: each op has an `empty` and a fill of its own.

After `-cse` they share those, and the bufferizer makes scratch buffers and copies of them.
"""

from random import Random

from tests.generators.builder import Builder, Value, generic_op, typed

_BUFFERIZE = "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map}"
_FREE = "buffer-results-to-out-params,buffer-deallocation-pipeline"
PIPELINES = [f"cse,{_BUFFERIZE}", f"cse,{_BUFFERIZE},{_FREE}", f"cse,{_BUFFERIZE},{_FREE},func.func(optimize-allocation-liveness)"]  # fmt: skip


def _type(shape):
    return f"tensor<{''.join(f'{size}x' for size in shape)}i32>"


class _Network(Builder):
    """Its values are matrices with four columns."""

    def __init__(self, rng):
        super().__init__(rng)
        self.shapes = {"%a": (4, 4), "%w": (4, 4)}
        self.values = ["%a"]
        """The input, and the result of each layer."""

    def tensor(self, text, shape):
        """Define a tensor of this shape, whose type stands in for `TYPE` in `text`."""
        name = self.define(text.replace("TYPE", _type(shape)))
        self.shapes[name] = shape
        return name

    def value(self, name):
        return Value(name, _type(self.shapes[name]))

    def typed(self, *names):
        return typed(*map(self.value, names))

    def empty(self, shape):
        return self.tensor("tensor.empty() : TYPE", shape)

    def zeros(self, shape):
        if self.chance(0.2):
            return self.tensor("arith.constant dense<0> : TYPE", shape)
        return self.tensor(
            f"linalg.fill ins(%zero : i32) outs({self.typed(self.empty(shape))}) -> TYPE", shape
        )

    def named(self, name, inputs, output):
        return self.tensor(
            f"linalg.{name} ins({self.typed(*inputs)}) outs({self.typed(output)}) -> TYPE",
            self.shapes[output],
        )

    def earlier(self, x):
        return self.rng.choice([v for v in self.values if self.shapes[v] == self.shapes[x]])

    def elementwise(self, x):
        name = self.rng.choice(["add", "sub", "max"])
        return self.named(name, [x, self.earlier(x)], self.empty(self.shapes[x]))

    def dense(self, x):
        return self.named("matmul", [x, "%w"], self.zeros(self.shapes[x]))

    def forward(self, x, shape, results):
        """A `linalg.generic` that only moves elements, by maps with these results."""
        maps = [f"(b, i, j) -> ({each})" for each in results]
        arguments = [Value("%in", "i32"), Value("%out", "i32")]
        head = generic_op(maps, [self.value(x)], self.value(self.empty(shape)), arguments)
        return self.tensor(f"{head}\nlinalg.yield %in : i32\n}} -> TYPE", shape)

    def batched(self, x):
        shape = self.shapes[x]
        weights = self.tensor(
            f"linalg.transpose ins({self.typed('%w')}) outs({self.typed(self.empty((4, 4)))}) permutation = [1, 0]",
            (4, 4),
        )
        both = [self.forward(v, (1, *self.shapes[v]), ["i, j", "b, i, j"]) for v in (x, weights)]
        product = self.named("batch_matmul", both, self.zeros((1, *shape)))
        if self.chance(0.5):
            return self.forward(product, shape, ["b, i, j", "i, j"])
        return self.tensor(
            f"tensor.collapse_shape {product} [[0, 1], [2]] : {_type((1, *shape))} into TYPE", shape
        )

    def convolve(self, x):
        rows, _ = shape = self.shapes[x]
        wide = (rows + 3, 7)
        if self.chance(0.7):
            body = "{\n^bb0(%row: index, %column: index):\ntensor.yield %zero : i32\n}"
            padded = self.tensor(
                f"tensor.pad {x} low[1, 2] high[2, 1] {body} : {_type(shape)} to TYPE", wide
            )
        else:
            padded = self.tensor(
                f"tensor.insert_slice {x} into {self.zeros(wide)}[1, 2] [{rows}, 4] [1, 1] : {_type(shape)} into TYPE",
                wide,
            )
        return self.named("conv_2d", [padded, "%w"], self.zeros(shape))

    def concatenate(self, x):
        other = self.rng.choice(self.values)
        shape = (self.shapes[x][0] + self.shapes[other][0], 4)
        types = ", ".join(_type(self.shapes[v]) for v in (x, other))
        both = self.tensor(f"tensor.concat dim(0) {x}, {other} : ({types}) -> TYPE", shape)
        both = self.rng.choice([self.dense, self.convolve])(both)
        return self.tensor(
            f"tensor.extract_slice {both}[1, 0] [4, 4] [1, 1] : {_type(shape)} to TYPE", (4, 4)
        )

    def grow(self):
        layers = [self.elementwise] * 4 + [
            self.dense,
            self.batched,
            self.convolve,
            self.convolve,
            self.concatenate,
        ]
        x = self.values[-1] if self.chance(0.85) else self.rng.choice(self.values)
        self.values.append(self.rng.choice(layers)(x))


def program(seed):
    rng, square = Random(seed), _type((4, 4))
    network = _Network(rng)
    for _ in range(rng.randint(4, 14)):
        network.grow()
    last = network.elementwise(network.dense(network.values[-1]))
    a, w = ([[rng.randrange(-2, 4) for _ in range(4)] for _ in range(4)] for _ in range(2))
    fixed = "{bufferization.writable = false}"
    return f"""func.func private @net(%a: {square} {fixed}, %w: {square} {fixed}) -> {square} {{
%zero = arith.constant 0 : i32
{chr(10).join(network.lines)}
return {last} : {square}
}}
func.func @main() {{
%a = arith.constant dense<{a}> : {square}
%w = arith.constant dense<{w}> : {square}
%r = call @net(%a, %w) : ({square}, {square}) -> {square}
affine.for %i = 0 to 4 {{
affine.for %j = 0 to 4 {{
%x = tensor.extract %r[%i, %j] : {square}
vector.print %x : i32
}}
}}
return
}}
"""
