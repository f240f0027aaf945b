"""TensorFlow programs with constants at every level, and clusters in every kind of region."""

import random
from itertools import count

from hypothesis import strategies as st

from xdsl_kernelgen.transforms.constant_sinking import ConstantSinkingPass

PASS = ConstantSinkingPass()

T = "tensor<2xi32>"
BOOL = "tensor<i1>"
INT = "tensor<i32>"


def programs():
    return st.integers(0, 2**48).map(program)


def program(seed):
    writer = _Writer(random.Random(seed))
    for index in range(writer.rng.choice([1, 1, 2])):
        writer.function(f"f{index}")
    return "\n".join(writer.lines)


class _Writer:
    """`values` is always the list of the values of type `T` that are in scope."""

    def __init__(self, rng):
        self.rng, self.lines, self.numbers = rng, [], count()
        self.emit = self.lines.append

    def name(self):
        return f"%v{next(self.numbers)}"

    def define(self, text):
        name = self.name()
        self.emit(f"{name} = {text}")
        return name

    def function(self, name):
        self.budget = self.rng.randint(4, 30)
        self.emit(f"func.func @{name}(%x: {T}, %p: {BOOL}) -> ({T}, {T}) {{")
        values = ["%x", *(self.constant() for _ in range(self.rng.randint(0, 3)))]
        self.statements(values, 0)
        if self.rng.random() < 0.2:
            # The last block of the text runs second, so its constants are used above it.
            self.emit("cf.br ^second\n^third:")
            start = len(self.lines)
            self.statements(values, 0)
            second = self.lines[start:]
            del self.lines[start:]
            self.finish(values)
            self.lines += ["^second:", *second, "cf.br ^third"]
        else:
            self.finish(values)
        self.emit("}")

    def finish(self, values):
        self.statements(values, 0)
        self.emit(f"return {values[-1]}, {self.rng.choice(values)} : {T}, {T}")

    def statements(self, values, depth):
        leaves = [self.arithmetic, self.arithmetic, lambda *_: self.constant()]
        nests = [self.cluster] * 5 + [
            self.launch,
            self.replicate,
            self.parallel,
            self.graph,
            self.branch,
            self.loop,
        ]
        for _ in range(self.rng.randint(1, 4)):
            self.budget -= 1
            nest = self.budget > 0 and depth < 6 and self.rng.random() < 0.5
            values.append(self.rng.choice(nests if nest else leaves)(values, depth + 1))

    def region(self, values, depth, terminator, *arguments):
        inner = [*values, *arguments]
        if self.rng.random() < 0.9:
            self.statements(inner, depth)
        result = inner[-1] if self.rng.random() < 0.7 else self.rng.choice(inner)
        self.emit(f'"{terminator}"({result}) : ({T}) -> ()')

    def constant(self):
        value = f"dense<[{self.rng.randint(1, 3)}, {self.rng.randint(4, 9)}]> : {T}"
        if self.rng.random() < 0.1:
            return self.define(f"arith.constant {value}")
        extra = self.rng.choice(["", "", ' {device = "/CPU:0"}', " {_note = 1 : i64}"])
        return self.define(f'"tf.Const"() <{{value = {value}}}>{extra} : () -> {T}')

    def arithmetic(self, values, depth):
        op, arity = self.rng.choice([("AddV2", 2), ("Sub", 2), ("Mul", 2), ("AddN", 4)])
        operands = ", ".join([values[-1], *self.rng.choices(values, k=arity - 1)])
        return self.define(f'"tf.{op}"({operands}) : ({", ".join([T] * arity)}) -> {T}')

    def cluster(self, values, depth, op="cluster", properties=""):
        result = self.define(f'"tf_device.{op}"() {properties}({{')
        self.region(values, depth, "tf_device.return")
        self.emit(f"}}) : () -> {T}")
        return result

    def launch(self, values, depth):
        return self.cluster(values, depth, "launch", '<{device = "CPU:0"}> ')

    def replicate(self, values, depth):
        result, each, packed = self.name(), self.name(), self.name()
        a, b, c = self.rng.choices(values, k=3)
        inputs = f"[{a}, {b}] as {each}: {T}, {c} as {packed}: {T}"
        self.emit(f"{result}:2 = tf_device.replicate({inputs}) {{n = 2 : i32}} {{")
        self.region(values, depth, "tf_device.return", packed, each)
        self.emit("}")
        return self.arithmetic([f"{result}#0", f"{result}#1"], depth)

    def parallel(self, values, depth):
        result = self.name()
        self.emit(f'{result}:2 = "tf_device.parallel_execute"() ({{')
        self.region(values, depth, "tf_device.return")
        self.emit("}, {")
        self.region(values, depth, "tf_device.return")
        self.emit(f"}}) : () -> ({T}, {T})")
        return self.arithmetic([f"{result}#0", f"{result}#1"], depth)

    def graph(self, values, depth):
        result, island = self.define("tf_executor.graph {"), self.name()
        self.emit(f"{island}:2 = tf_executor.island {{")
        self.region(values, depth, "tf_executor.yield")
        self.emit(f"}}\ntf_executor.fetch {island}#0 : {T}\n}}")
        return result

    def branch(self, values, depth):
        result = self.define('"tf.IfRegion"(%p) <{is_stateless = true}> ({')
        self.region(values, depth, "tf.Yield")
        self.emit("}, {")
        self.region(values, depth, "tf.Yield")
        self.emit(f"}}) : ({BOOL}) -> {T}")
        return result

    def loop(self, values, depth):
        zero, one, two = (
            self.define(f'"tf.Const"() <{{value = dense<{n}> : {INT}}}> : () -> {INT}')
            for n in range(3)
        )
        result, step, carried = self.name(), self.name(), self.name()
        label, types = f"^bb0({step}: {INT}, {carried}: {T}):", f"({INT}, {T})"
        properties = "is_stateless = true, parallel_iterations = 1 : i64"
        self.emit(f'{result}:2 = "tf.WhileRegion"({zero}, {values[-1]}) <{{{properties}}}> ({{')
        self.emit(label)
        go_on = self.define(f'"tf.Less"({step}, {two}) : ({INT}, {INT}) -> {BOOL}')
        self.emit(f'"tf.Yield"({go_on}) : ({BOOL}) -> ()\n}}, {{\n{label}')
        inner = [*values, carried]
        self.statements(inner, depth)
        following = self.define(f'"tf.AddV2"({step}, {one}) : ({INT}, {INT}) -> {INT}')
        self.emit(f'"tf.Yield"({following}, {inner[-1]}) : {types} -> ()')
        self.emit(f"}}) : {types} -> {types}")
        return f"{result}#1"
