"""Programs for `plan-memory`: many temporaries with short lives, in loops and branches.

Every buffer is written before it is read, and each program prints what it computes.
"""

from contextlib import contextmanager
from random import Random
from typing import NamedTuple

from hypothesis import strategies as st

from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

PASS = PlanMemoryPass()

PROLOGUE = """func.func private @spin(%b: memref<4xi32>) -> memref<4xi32> {
%t = memref.alloc() : memref<4xi32>
%u = memref.alloc() : memref<4xi32>
linalg.add ins(%b, %b : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
linalg.mul ins(%t, %b : memref<4xi32>, memref<4xi32>) outs(%u : memref<4xi32>)
linalg.sub ins(%u, %t : memref<4xi32>, memref<4xi32>) outs(%b : memref<4xi32>)
FREE memref.dealloc %t : memref<4xi32>
FREE memref.dealloc %u : memref<4xi32>
return %b : memref<4xi32>
}
func.func @main() {
"""


class Buffer(NamedTuple):
    """Four elements."""

    name: str
    element: str
    type: str


class Function:
    def __init__(self, random):
        self.random, self.lines, self.count, self.depth = random, [], 0, 0
        self.buffers, self.owned, self.indices = [], [], ["%c0", "%c1", "%c3"]
        self.frees = random.random() < 0.85

    def chance(self, probability):
        return self.random.random() < probability

    def define(self, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def pick(self, type=None):
        fitting = [each for each in self.buffers if type in (None, each.type)]
        if not fitting:
            self.fill(buffer := self.allocate(plain=True))
            self.buffers.append(buffer)
            return buffer
        return self.random.choice(fitting[-2:] if self.chance(0.6) else fitting)

    def allocate(self, plain=False):
        element = "i32" if plain else self.random.choice(["i32", "i32", "i32", "f32", "i8", "i64"])
        alignment = self.random.choice(["", "", " {alignment = 64}"])
        kind = (
            "plain" if plain else self.random.choice(["plain"] * 5 + ["square", "wide", "dynamic"])
        )
        shape = {"plain": "4", "square": "2x2", "wide": "12", "dynamic": "?"}[kind]
        whole, row = f"memref<{shape}x{element}>", f"memref<4x{element}>"
        name = self.define(f"memref.alloc({'%c4' * (kind == 'dynamic')}){alignment} : {whole}")
        self.owned.append((name, whole))
        if kind == "square":
            name = self.define(f"memref.collapse_shape {name} [[0, 1]] : {whole} into {row}")
        elif kind == "wide":
            row = f"memref<4x{element}, strided<[2], offset: 3>>"
            name = self.define(f"memref.subview {name}[3] [4] [2] : {whole} to {row}")
        return Buffer(name, element, whole if kind == "dynamic" else row)

    def converted(self, value, old, new):
        if "f32" in (old, new) and old != new:
            if old == "f32":  # Small, so that the conversion is defined.
                value = self.define(f"arith.bitcast {value} : f32 to i32")
                return self.converted(self.define(f"arith.shrui {value}, %k20 : i32"), "i32", new)
            return self.define(f"arith.sitofp {value} : {old} to f32")
        if old == new:
            return value
        name = "extsi" if int(old[1:]) < int(new[1:]) else "trunci"
        return self.define(f"arith.{name} {value} : {old} to {new}")

    def number(self, element):
        index = self.define(f"arith.index_cast {self.random.choice(self.indices)} : index to i32")
        constant = self.define(f"arith.constant {self.random.randint(1, 99)} : i32")
        return self.converted(self.define(f"arith.addi {index}, {constant} : i32"), "i32", element)

    def fill(self, target):
        value = self.number(target.element)
        self.lines.append(
            f"linalg.fill ins({value} : {target.element}) outs({target.name} : {target.type})"
        )
        self.store(target)

    def store(self, target=None):
        target = target or self.pick()
        index = self.random.choice(self.indices)
        self.lines.append(
            f"memref.store {self.number(target.element)}, {target.name}[{index}] : {target.type}"
        )

    def compute(self, target, sources, may_accumulate):
        """Elementwise, but that a source may be read backwards, or in the payload."""
        maps = ["3 - i" if self.chance(0.15) else "i" for _ in sources] + ["i"]
        maps = ", ".join(f"affine_map<(i) -> ({each})>" for each in maps)
        names = [f"%p{self.count}_{index}" for index in range(len(sources) + 1)]
        operands = [*sources, target]
        self.lines.append(
            f'linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}'
            f" ins({', '.join(each.name for each in sources)} : {', '.join(each.type for each in sources)})"
            f" outs({target.name} : {target.type}) {{\n"
            f"^bb0({', '.join(f'{n}: {b.element}' for n, b in zip(names, operands, strict=True))}):"
        )
        terms = [*zip(names, operands, strict=True)][
            : len(sources) + (may_accumulate and self.chance(0.3))
        ]
        if self.chance(0.1):
            terms.append(
                (self.define(f"memref.load {sources[0].name}[%c0] : {sources[0].type}"), sources[0])
            )
        total = self.number("i32")
        for name, buffer in terms:
            term = self.converted(name, buffer.element, "i32")
            total = self.define(f"arith.subi {term}, {total} : i32")
        self.lines.append(
            f"linalg.yield {self.converted(total, 'i32', target.element)} : {target.element}\n}}"
        )

    def sources(self):
        return [self.pick() for _ in range(self.random.randint(1, 2))]

    def new_value(self):
        sources = self.sources()
        self.compute(target := self.allocate(), sources, may_accumulate=False)
        self.buffers.append(target)

    def overwrite(self):
        if self.chance(0.3):
            self.fill(self.pick())
        else:
            self.compute(self.pick(), self.sources(), may_accumulate=True)

    def show(self, buffer=None):
        buffer = buffer or self.pick()
        for index in range(4):
            value = self.define(f"memref.load {buffer.name}[%c{index}] : {buffer.type}")
            self.lines.append(f"vector.print {self.converted(value, buffer.element, 'i32')} : i32")

    def forget(self):
        if len(self.buffers) > 1:
            self.buffers.pop(self.random.randrange(len(self.buffers)))

    def condition(self):
        left, right = (self.random.choice(self.indices) for _ in range(2))
        return self.define(f"arith.cmpi ule, {left}, {right} : index")

    def select(self):
        first = self.pick()
        second = self.pick(first.type)
        name = self.define(
            f"arith.select {self.condition()}, {first.name}, {second.name} : {first.type}"
        )
        self.buffers.append(first._replace(name=name))

    def call(self):
        buffer = self.pick("memref<4xi32>")
        name = self.define(f"func.call @spin({buffer.name}) : ({buffer.type}) -> {buffer.type}")
        self.buffers += [buffer._replace(name=name)] * self.chance(0.5)

    @contextmanager
    def block(self, index=None):
        outer = self.buffers[:], self.owned, self.indices[:]
        self.owned, self.depth = [], self.depth + 1
        self.indices += [index] * 3 if index else []
        yield
        self.lines += (f"memref.dealloc {name} : {type}" for name, type in self.owned * self.frees)
        (self.buffers, self.owned, self.indices), self.depth = outer, self.depth - 1

    def counter(self):
        self.count += 1
        return f"%i{self.count}"

    def loop(self):
        index, trips = self.counter(), self.random.choice([0, 2, 3, 3])
        self.lines.append(f"scf.for {index} = %c0 to %c{trips} step %c1 {{")
        with self.block(index):
            self.statements(self.random.randint(1, 6))
        self.lines.append("}")

    def branch(self):
        self.lines.append(f"scf.if {self.condition()} {{")
        for end in "} else {", "}":
            with self.block():
                self.statements(self.random.randint(0, 4))
            self.lines.append(end)

    def carrying_loop(self):
        """Each iteration makes a buffer from the last one's, and frees that."""
        index, type = self.counter(), "memref<4xi32>"
        self.fill(first := self.allocate(plain=True))
        self.owned.pop()
        result = self.define(
            f"scf.for {index} = %c0 to %c3 step %c1 iter_args({index}b = {first.name}) -> {type} {{"
        )
        with self.block(index):
            self.statements(self.random.randint(0, 2))
            sources = [first._replace(name=f"{index}b"), self.pick()]
            self.compute(made := self.allocate(plain=True), sources, may_accumulate=False)
            self.owned[-1] = f"{index}b", type
        self.lines.append(f"scf.yield {made.name} : {type}\n}}")
        self.owned.append((result, type))
        self.buffers.append(first._replace(name=result))

    def parallel_loop(self):
        """An iteration reads what is outside, and writes only its own element of that."""
        source, index = self.pick(), self.counter()
        self.fill(target := self.allocate(plain=True))
        self.lines.append(f"scf.parallel ({index}) = (%c0) to (%c4) step (%c1) {{")
        with self.block(index):
            self.buffers = [source]
            for _ in range(self.random.randint(1, 3)):
                self.new_value()
            last = self.buffers[-1]
            value = self.converted(
                self.define(f"memref.load {last.name}[{index}] : {last.type}"), last.element, "i32"
            )
            self.lines.append(f"memref.store {value}, {target.name}[{index}] : {target.type}")
        self.lines.append("}")
        self.buffers.append(target)

    def statements(self, count):
        choices = {
            self.new_value: 8,
            self.overwrite: 4,
            self.store: 1,
            self.show: 2,
            self.forget: 3,
        }
        choices |= {self.select: 0.5, self.call: 0.5}
        if self.depth < 3:
            choices |= {
                self.loop: 1.5,
                self.branch: 1,
                self.carrying_loop: 0.4,
                self.parallel_loop: 0.4,
            }
        for _ in range(count):
            self.random.choices([*choices], [*choices.values()])[0]()


def program(seed):
    function = Function(Random(seed))
    function.lines += (f"%c{n} = arith.constant {n} : index" for n in range(5))
    function.lines.append("%k20 = arith.constant 20 : i32")
    with function.block():
        function.statements(function.random.randint(4, 14))
        for _ in range(2):
            function.show()
    prologue = PROLOGUE.replace("FREE ", "" if function.frees else "// ")
    return prologue + "\n".join([*function.lines, "return", "}\n"])


def programs():
    return st.integers(0, 1 << 30).map(program)
