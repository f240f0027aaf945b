"""Dispatches mixed with read-backs, traps, effects, globals, calls, regions and branches."""

import random

from hypothesis import strategies as st

from xdsl_kernelgen.transforms.hoist_unstreamable_ops import HoistUnstreamableOpsPass

PASS = HoistUnstreamableOpsPass()

T = "tensor<4xi32>"
PRELUDE = f"""
util.global private mutable @state = 3 : i32
util.global private @fixed = 5 : i32
flow.func private @queued(%t: {T}) -> {T}
util.func private @square(%x: i32) -> i32 {{
  %0 = arith.muli %x, %x : i32
  util.return %0 : i32
}}
util.func private @swap(%x: i32) -> i32 {{
  %0 = util.global.load @state : i32
  util.global.store %x, @state : i32
  util.return %0 : i32
}}
"""

# Each is (weight, result type, text). `{t}`, `{i}`, `{p}` and `{n}` stand for values in scope.
OPS = [
    (6, T, "flow.dispatch @e::@f{k}({t}, {i}) : ({T}, i32) -> {T}"),
    (3, T, "flow.dispatch @e::@g{k}[{n}]({t}) : ({T}) -> {t}"),
    (2, T, "flow.tensor.splat {i} : {T}"),
    (1, T, "flow.tensor.clone {t} : {T}"),
    (1, T, "flow.tensor.reshape {t} : {T} -> {T}"),
    (1, T, "flow.call @queued({t}) : ({T}) -> {T}"),
    (5, "i32", "flow.tensor.load {t}[{n}] : {T}"),
    (1, T, "flow.tensor.store {i}, {t}[{n}] : {T}"),
    (3, "i32", "arith.constant {k} : i32"),
    (2, "index", "arith.constant {k} : index"),
    (3, "i32", "arith.addi {i}, {j} : i32"),
    (1, T, "arith.addi {t}, {t} : {T}"),
    (1, "i32", "arith.divui {i}, %odd : i32"),
    (1, "i1", "arith.cmpi slt, {i}, {j} : i32"),
    (1, "i32", '"my.effect"({i}) : (i32) -> i32'),
    (1, "i32", "util.global.load @state : i32"),
    (1, "i32", "util.global.load immutable @fixed : i32"),
    (1, None, "util.global.store {i}, @state : i32"),
    (1, "i32", "util.call @square({i}) : (i32) -> i32"),
    (1, "i32", "util.call @swap({i}) : (i32) -> i32"),
]


class _Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.count = 0

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def pick(self, scope, value_type):
        values = [name for name, found in scope if found == value_type]
        return self.random.choice(values[-2:] if self.random.random() < 0.5 else values)

    def define(self, scope, value_type, text):
        name = self.fresh()
        self.lines.append(f"{name} = {text}" if value_type else text)
        if value_type:
            scope.append((name, value_type))
        return name

    def block(self, scope, size, depth):
        kinds = [self.simple, self.guarded, self.branch, self.loop, self.update]
        for _ in range(self.random.randint(size // 3, size)):
            nests = 2 if depth < 2 else 0
            self.random.choices(kinds, [40, 2, nests, nests, 1])[0](scope, depth)

    def simple(self, scope, depth):
        _, value_type, text = self.random.choices(OPS, [weight for weight, _, _ in OPS])[0]
        types = {"t": T, "i": "i32", "j": "i32", "n": "index"}
        values = {key: self.pick(scope, value_type) for key, value_type in types.items()}
        self.define(scope, value_type, text.format(T=T, k=self.random.randrange(4), **values))

    def guarded(self, scope, depth):
        x, y = self.pick(scope, "i32"), self.pick(scope, "i32")
        nonzero = self.define(scope, "i1", f"arith.cmpi ne, {y}, %zero : i32")
        self.lines.append(f'cf.assert {nonzero}, "zero"')
        self.define(scope, "i32", f"arith.remui {x}, {y} : i32")

    def update(self, scope, depth):
        source, target, at = self.pick(scope, T), self.pick(scope, T), self.pick(scope, "index")
        part = "tensor<1xi32>"
        piece = self.define(
            scope, part, f"flow.tensor.slice {source}[{at} for %c1] : {T} -> {part}"
        )
        text = f"flow.tensor.update {piece}, {target}[%c0] : {part} -> {target} as {T}"
        self.define(scope, T, text)

    def region(self, scope, value_type, depth):
        self.block(scope, 5, depth + 1)
        self.lines.append(f"scf.yield {self.pick(scope, value_type)} : {value_type}")

    def branch(self, scope, depth):
        outer, value_type = list(scope), self.random.choice([T, "i32"])
        self.define(scope, value_type, f"scf.if {self.pick(scope, 'i1')} -> {value_type} {{")
        for end in ("} else {", "}"):
            self.region(list(outer), value_type, depth)
            self.lines.append(end)

    def loop(self, scope, depth):
        counter, carried, start = self.fresh(), self.fresh(), self.pick(scope, T)
        inner = [*scope, (counter, "index"), (carried, T)]
        head = f"scf.for {counter} = %c0 to {self.pick(scope, 'index')} step %c1"
        self.define(scope, T, f"{head} iter_args({carried} = {start}) -> {T} {{")
        self.region(inner, T, depth)
        self.lines.append("}")

    def text(self):
        dialect = self.random.choice(["func", "util"])
        scope = [("%t", T), ("%x", "i32"), ("%y", "i32"), ("%p", "i1")]
        scope += [("%c0", "index"), ("%c1", "index")]
        self.lines += [
            f"{dialect}.func @main(%t: {T}, %x: i32, %y: i32, %p: i1) -> ({T}, i32) {{",
            "%c0 = arith.constant 0 : index",
            "%c1 = arith.constant 1 : index",
            "%zero = arith.constant 0 : i32",
            "%one = arith.constant 1 : i32",
            "%odd = arith.ori %y, %one : i32",
        ]
        self.block(scope, 14, 0)
        if self.random.random() < 0.3:
            self.lines += [f"cf.cond_br {self.pick(scope, 'i1')}, ^side, ^join(%t : {T})", "^side:"]
            side = list(scope)
            self.block(side, 6, 1)
            self.lines += [f"cf.br ^join({self.pick(side, T)} : {T})", f"^join(%joined: {T}):"]
            scope.append(("%joined", T))
            self.block(scope, 6, 1)
        results = f"{self.pick(scope, T)}, {self.pick(scope, 'i32')}"
        return PRELUDE + "\n".join([*self.lines, f"{dialect}.return {results} : {T}, i32", "}"])


def programs():
    return st.integers(0, 2**48).map(lambda seed: _Program(seed).text())
