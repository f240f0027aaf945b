"""Nests of `lmhlo.while` that always end, and whose conditions have effects that show."""

import random
from dataclasses import dataclass
from itertools import count

from hypothesis import strategies as st

from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while import LmhloToTfrtWhilePass

PASS = LmhloToTfrtWhilePass()

M = "memref<i32>"
END = '"lmhlo.terminator"() : () -> ()'
TAKEN_NAMES = ["while_cond", "while_body", "while_cond_0", "while_body_0", "while_body_1"]


def programs():
    return st.integers(0, 2**48).map(program)


def program(seed):
    writer = _Writer(random.Random(seed))
    writer.module()
    if writer.rng.random() < 0.15:
        writer.emit("module @inner {")
        writer.module()
        writer.emit("}")
    return "\n".join(writer.lines)


@dataclass
class _Scope:
    buffers: list
    scalars: list
    predicates: list
    """Each with its rank."""
    depth: int = 0

    def nested(self):
        return _Scope([*self.buffers], [*self.scalars], [*self.predicates], self.depth + 1)


class _Writer:
    def __init__(self, rng):
        self.rng, self.lines, self.numbers = rng, [], count()
        self.emit = self.lines.append

    def define(self, text):
        name = f"%v{next(self.numbers)}"
        self.emit(f"{name} = {text}")
        return name

    def constant(self, value, value_type="i32"):
        return self.define(f"arith.constant {value} : {value_type}")

    def module(self):
        for name in self.rng.sample(TAKEN_NAMES, self.rng.choice([0, 0, 1, 3])):
            self.emit(f"func.func private @{name}()")
        self.callee = None
        if self.rng.random() < 0.2:
            self.function("private @helper")
            self.callee = "@helper"
        self.function("@main")

    def function(self, name):
        self.budget = self.rng.randint(1, 6)
        self.emit(f"func.func {name}(%a: {M}, %b: {M}, %arena: memref<16xi8>, %n: i32) {{")
        scope = _Scope(["%a", "%b"], ["%n", self.constant(3)], [])
        self.blocks(scope, self.rng.choice(["return", END]))
        self.emit("}")

    def blocks(self, scope, end, tail=lambda: None):
        """The contents of a region. `tail` comes last on every path through it."""
        self.statements(scope)
        if self.rng.random() < 0.15:
            left, right = (f"^b{next(self.numbers)}" for _ in range(2))
            which = self.define(f"arith.cmpi slt, {self.rng.choice(scope.scalars)}, %n : i32")
            self.emit(f"cf.cond_br {which}, {left}({scope.scalars[-1]} : i32), {right}")
            argument, other = f"%v{next(self.numbers)}", scope.nested()
            self.emit(f"{left}({argument}: i32):")
            other.scalars.append(argument)
            self.statements(other)
            tail()
            self.emit(f"{end}\n{right}:")
            self.statements(scope)
        tail()
        self.emit(end)

    def statements(self, scope):
        leaves = [self.compute, self.compute, self.scalar, self.store, self.view, self.fusion]
        nests = [self.loop] * 6 + [self.case, self.branch]
        for _ in range(self.rng.randint(1, 3)):
            if self.budget > 0 and scope.depth < 4 and self.rng.random() < 0.6:
                self.budget -= 1
                self.rng.choice(nests)(scope)
            elif self.callee and scope.depth < 2 and self.rng.random() < 0.2:
                types = f"({M}, {M}, memref<16xi8>, i32) -> ()"
                self.emit(f"func.call {self.callee}(%b, %a, %arena, %n) : {types}")
            else:
                self.rng.choice(leaves)(scope)

    def compute(self, scope):
        op = self.rng.choice(["add", "add", "subtract", "multiply"])
        buffers = ", ".join(self.rng.choices(scope.buffers, k=3))
        self.emit(f'"lmhlo.{op}"({buffers}) : ({M}, {M}, {M}) -> ()')

    def scalar(self, scope):
        if self.rng.random() < 0.5:
            scope.scalars.append(self.constant(self.rng.randint(1, 9)))
        else:
            scope.scalars.append(self.load(self.rng.choice(scope.buffers)))

    def load(self, buffer):
        return self.define(f"memref.load {buffer}[] : {M}")

    def add_to(self, buffer, amount):
        total = self.define(f"arith.addi {self.load(buffer)}, {amount} : i32")
        self.emit(f"memref.store {total}, {buffer}[] : {M}")

    def store(self, scope):
        self.add_to(self.rng.choice(scope.buffers), self.rng.choice(scope.scalars))

    def view(self, scope):
        offset = self.constant(4 * self.rng.randrange(4), "index")
        scope.buffers.append(self.define(f"memref.view %arena[{offset}][] : memref<16xi8> to {M}"))

    def fusion(self, scope):
        source, target = self.rng.choices(scope.buffers, k=2)
        self.emit('"lmhlo.fusion"() ({')
        x = self.define(f"bufferization.to_tensor {source} : {M} to tensor<i32>")
        k = self.define("mhlo.constant dense<7> : tensor<i32>")
        y = self.define(f"mhlo.add {x}, {k} : tensor<i32>")
        store = "bufferization.materialize_in_destination"
        self.emit(f"{store} {y} in writable {target} : (tensor<i32>, {M}) -> ()")
        self.emit(f"{END}\n}}) : () -> ()")

    def case(self, scope):
        self.emit(f'"lmhlo.case"({self.rng.choice(scope.buffers)}) ({{')
        for closing in ("}, {", f"}}) : ({M}) -> ()"):
            self.statements(scope.nested())
            self.emit(f"{END}\n{closing}")

    def branch(self, scope):
        which = self.define(f"arith.cmpi sle, {self.rng.choice(scope.scalars)}, %n : i32")
        self.emit(f"scf.if {which} {{")
        self.statements(scope.nested())
        self.emit("}")

    def loop(self, scope):
        if not scope.predicates or self.rng.random() < 0.5:
            rank = self.rng.choice([0, 0, 1, 3])
            scope.predicates.append(
                (self.define(f"memref.alloc() : memref<{'1x' * rank}i1>"), rank)
            )
        predicate, rank = self.rng.choice(scope.predicates)
        value_type = f"memref<{'1x' * rank}i1>"
        counter = self.define(f"memref.{self.rng.choice(['alloc', 'alloca'])}() : {M}")
        self.emit(f"memref.store {self.constant(0)}, {counter}[] : {M}")
        limit, one = self.constant(self.rng.randint(0, 3)), self.constant(1)
        indices = ", ".join([self.constant(0, "index")] * rank) if rank else ""

        def test():
            go_on = self.define(f"arith.cmpi slt, {self.load(counter)}, {limit} : i32")
            self.emit(f"memref.store {go_on}, {predicate}[{indices}] : {value_type}")

        self.emit(f'"lmhlo.while"({predicate}) ({{')
        self.blocks(scope.nested(), END, test)
        self.emit("}, {")
        self.blocks(scope.nested(), END, lambda: self.add_to(counter, one))
        trips = self.rng.choice([None] * 6 + [0, 1, 2, 3, 2**31, 2**32 + 1])
        attributes = "" if trips is None else f" {{trip_count = {trips} : i64}}"
        self.emit(f"}}){attributes} : ({value_type}) -> ()")
