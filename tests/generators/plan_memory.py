"""Programs for `plan-memory`: many temporaries with short lives, in loops and branches.

Every buffer is written before it is read, and each program prints what it computes.
"""

from contextlib import contextmanager
from random import Random
from typing import NamedTuple

from hypothesis import strategies as st

from tests.generators.builder import Builder, Value, generic_op, index_constants, typed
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
    """A buffer or a view of four elements."""

    name: str
    element: str
    type: str


class Function(Builder):
    def __init__(self, rng):
        super().__init__(rng)
        self.buffers = []
        """The buffers that the next statement may use."""
        self.owned = []
        """The allocations that the current block frees at its end, if the program frees any."""
        self.indices = ["%c0", "%c1", "%c3"]
        self.frees = self.chance(0.85)

    def pick(self, wanted=None):
        fitting = [each for each in self.buffers if wanted in (None, each.type)]
        if fitting:
            return self.prefer_recent(fitting, 2, 0.6)
        self.buffers.append(self.filled())
        return self.buffers[-1]

    def filled(self):
        buffer = self.allocate(plain=True)
        self.fill(buffer)
        return buffer

    def allocate(self, plain=False):
        element = "i32" if plain else self.rng.choice(["i32", "i32", "i32", "f32", "i8", "i64"])
        alignment = self.rng.choice(["", "", " {alignment = 64}"])
        kind = "plain" if plain else self.rng.choice(["plain"] * 5 + ["square", "wide", "dynamic"])
        shape = {"plain": "4", "square": "2x2", "wide": "12", "dynamic": "?"}[kind]
        whole, row = f"memref<{shape}x{element}>", f"memref<4x{element}>"
        size = "%c4" if kind == "dynamic" else ""
        name = self.define(f"memref.alloc({size}){alignment} : {whole}")
        self.owned.append(Value(name, whole))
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
        index = self.define(f"arith.index_cast {self.rng.choice(self.indices)} : index to i32")
        constant = self.constant(self.rng.randint(1, 99))
        return self.converted(self.define(f"arith.addi {index}, {constant} : i32"), "i32", element)

    def fill(self, target):
        self.emit_fill(self.number(target.element), target, target.element)
        self.store(target)

    def store(self, target=None):
        target = target or self.pick()
        index = self.rng.choice(self.indices)
        self.emit_store(self.number(target.element), target, index)

    def compute(self, target, sources, may_accumulate):
        """An elementwise op. Now and then it reads a source backwards, or loads from it."""
        orders = ["3 - i" if self.chance(0.15) else "i" for _ in sources]
        maps = [f"(i) -> ({order})" for order in (*orders, "i")]
        arguments = [
            Value(f"%p{self.count}_{index}", buffer.element)
            for index, buffer in enumerate([*sources, target])
        ]
        self.emit(generic_op(maps, sources, target, arguments))
        terms = arguments[:-1]
        if may_accumulate and self.chance(0.3):
            terms.append(arguments[-1])
        if self.chance(0.1):
            terms.append(Value(self.define_load(sources[0], "%c0"), sources[0].element))
        total = self.number("i32")
        for term in terms:
            total = self.define(f"arith.subi {self.converted(*term, 'i32')}, {total} : i32")
        self.emit(f"linalg.yield {self.converted(total, 'i32', target.element)} : {target.element}")
        self.emit("}")

    def sources(self):
        return [self.pick() for _ in range(self.rng.randint(1, 2))]

    def new_value(self):
        sources, target = self.sources(), self.allocate()
        self.compute(target, sources, may_accumulate=False)
        self.buffers.append(target)

    def overwrite(self):
        if self.chance(0.3):
            self.fill(self.pick())
        else:
            self.compute(self.pick(), self.sources(), may_accumulate=True)

    def show(self, buffer=None):
        buffer = buffer or self.pick()
        for index in range(4):
            value = self.define_load(buffer, f"%c{index}")
            self.emit_print(self.converted(value, buffer.element, "i32"))

    def forget(self):
        if len(self.buffers) > 1:
            self.buffers.pop(self.rng.randrange(len(self.buffers)))

    def condition(self):
        left, right = (self.rng.choice(self.indices) for _ in range(2))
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
        if self.chance(0.5):
            self.buffers.append(buffer._replace(name=name))

    @contextmanager
    def block(self, index=None):
        """`index` is the counter of a loop, which its statements then prefer as an index."""
        outer = self.buffers[:], self.owned, self.indices[:]
        self.owned = []
        self.depth += 1
        if index:
            self.indices += [index] * 3
        yield
        if self.frees:
            for buffer in self.owned:
                self.emit_dealloc(buffer)
        self.buffers, self.owned, self.indices = outer
        self.depth -= 1

    def loop(self):
        index, trips = self.fresh("%i"), self.rng.choice([0, 2, 3, 3])
        self.emit(f"scf.for {index} = %c0 to %c{trips} step %c1 {{")
        with self.block(index):
            self.statements(self.rng.randint(1, 6))
        self.emit("}")

    def branch(self):
        self.emit(f"scf.if {self.condition()} {{")
        for end in "} else {", "}":
            with self.block():
                self.statements(self.rng.randint(0, 4))
            self.emit(end)

    def carrying_loop(self):
        """Each iteration makes a buffer from the last one's, and frees that."""
        index, first = self.fresh("%i"), self.filled()
        self.owned.pop()
        old = first._replace(name=f"{index}b")
        head = f"scf.for {index} = %c0 to %c3 step %c1 iter_args({old.name} = {first.name})"
        result = first._replace(name=self.define(f"{head} -> {first.type} {{"))
        with self.block(index):
            self.statements(self.rng.randint(0, 2))
            sources, new = [old, self.pick()], self.allocate(plain=True)
            self.compute(new, sources, may_accumulate=False)
            self.owned[-1] = old
        self.emit(f"scf.yield {typed(new)}", "}")
        self.owned.append(result)
        self.buffers.append(result)

    def parallel_loop(self):
        """An iteration reads what is outside, and writes only its own element of that."""
        source, index = self.pick(), self.fresh("%i")
        target = self.filled()
        self.emit(f"scf.parallel ({index}) = (%c0) to (%c4) step (%c1) {{")
        with self.block(index):
            self.buffers = [source]
            for _ in range(self.rng.randint(1, 3)):
                self.new_value()
            last = self.buffers[-1]
            value = self.converted(self.define_load(last, index), last.element, "i32")
            self.emit_store(value, target, index)
        self.emit("}")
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
            (statement,) = self.weighted(choices)
            statement()


def program(seed):
    function = Function(Random(seed))
    function.emit(*index_constants(range(5)), "%k20 = arith.constant 20 : i32")
    with function.block():
        function.statements(function.rng.randint(4, 14))
        for _ in range(2):
            function.show()
    prologue = PROLOGUE.replace("FREE ", "" if function.frees else "// ")
    return prologue + "\n".join([*function.lines, "return", "}\n"])


def programs():
    return st.integers(0, 1 << 30).map(program)
