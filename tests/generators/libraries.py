"""Libraries of buffer code, each with a caller that is compiled apart and overlaps its arguments.

They have recursion, dynamic sizes, reshapes and clones. Half of them free their buffers, and the
rest leave that to MLIR's pipeline. Every size is a multiple of one row, so that padding is noise.
"""

from contextlib import contextmanager
from random import Random
from typing import NamedTuple

from tests.generators.builder import Builder, Value, index_constants

ROW_BYTES = 4000
ROW = "memref<1000xi32>"
SPLIT = "// ----- the caller\n"
FUNCTIONS = 3

_PARAMETERS = f"{ROW}, {ROW}, {ROW}, index, index"
_SHOW = f"""func.func private @show(%row: {ROW}) {{
%zero = arith.constant 0 : i32
%factor = arith.constant 31 : i32
%sum = affine.for %i = 0 to 1000 iter_args(%old = %zero) -> i32 {{
  %x = affine.load %row[%i] : {ROW}
  %scaled = arith.muli %old, %factor : i32
  %new = arith.addi %scaled, %x : i32
  affine.yield %new : i32
}}
vector.print %sum : i32
return
}}
memref.global "private" constant @splat : {ROW} = dense<5>
"""


class Row(NamedTuple):
    name: str
    owner: str
    """The allocation that it lies in. Two rows with one owner may overlap."""
    is_writable: bool = True
    type: str = ROW


class Function(Builder):
    def __init__(self, rng, number, frees):
        super().__init__(rng)
        self.number, self.frees = number, frees
        self.recursive_calls = 0
        self.rows = [Row(name, "outside") for name in ("%x", "%y")]
        """The rows that the next statement may use."""
        self.owned = []
        """The allocations that the current block must free."""

    def pick(self, writable=False, apart_from=None):
        fitting = [row for row in self.rows if row.owner != apart_from]
        if writable:
            fitting = [row for row in fitting if row.is_writable]
        if not fitting:
            return self.compute()
        return self.prefer_recent(fitting, 2, 0.6)

    def allocate(self, buffer_type=ROW, size=""):
        alignment = self.rng.choice(["", "", " {alignment = 64}"])
        name = self.define(f"memref.alloc({size}){alignment} : {buffer_type}")
        self.owned.append(Value(name, buffer_type))
        return self.owned[-1]

    def receive(self, name, is_writable=True):
        """Take over a new row that a call, a clone or a region has allocated."""
        self.owned.append(Value(name, ROW))
        self.rows.append(Row(name, name, is_writable))

    def fill(self, target):
        self.emit_fill(self.constant(self.rng.randint(1, 99)), target)

    def new_row(self):
        """All of a buffer, a reshaped one, or the start of a larger one that has been filled."""
        kind = self.rng.choice(["plain"] * 4 + ["wide", "dynamic", "reshaped"])
        if kind == "plain":
            name = self.allocate().name
            return Row(name, name)
        if kind == "reshaped":
            shape, whole = self.allocate("memref<1xindex>"), self.allocate("memref<10x100xi32>")
            self.emit_store("%c1000", shape, "%c0")
            view = (
                f"memref.reshape {whole.name}({shape.name}) : ({whole.type}, {shape.type}) -> {ROW}"
            )
            return Row(self.define(view), whole.name)
        if kind == "dynamic":
            whole = self.allocate("memref<?xi32>", "%n")
        else:
            whole = self.allocate(f"memref<{self.rng.choice([2000, 5000])}xi32>")
        self.fill(whole)
        part = "memref<1000xi32, strided<[1]>>"
        start = self.define(f"memref.subview {whole.name}[0] [1000] [1] : {whole.type} to {part}")
        return Row(self.define_cast(Value(start, part), ROW), whole.name)

    def stencil(self, source, target):
        shift = self.rng.choice(["i", "i", "(i + 1) mod 1000", "(i + 999) mod 1000"])
        self.emit_generic(
            [f"(i) -> ({shift})", "(i) -> (i)"],
            [source],
            target,
            ["%in", "%old"],
            "%at = linalg.index 0 : index",
            "%index = arith.index_cast %at : index to i32",
            "%sum = arith.addi %in, %index : i32",
            "linalg.yield %sum : i32",
        )

    def compute(self):
        source, row = self.pick(), self.new_row()
        self.stencil(source, row)
        self.rows.append(row)
        return row

    def overwrite(self):
        target = self.pick(writable=True)
        if self.chance(0.4):
            self.fill(target)
        else:
            self.stencil(self.pick(apart_from=target.owner), target)

    def snapshot(self):
        source = self.pick()
        if self.chance(0.15):
            source = Value(self.define(f"memref.get_global @splat : {ROW}"), ROW)
        row = self.new_row()
        self.emit_copy(source, row)
        self.rows.append(row)

    def write_back(self):
        source = self.compute() if self.chance(0.6) else self.pick()
        self.emit_copy(source, self.pick(writable=True, apart_from=source.owner))

    def output(self):
        """`%out` is only ever copied to."""
        self.emit_copy(self.compute(), Value("%out", ROW))

    def clone(self):
        """Neither the source of a clone nor its result may be written afterwards."""
        original, source = self.pick(), self.allocate()
        self.emit_copy(original, source)
        self.receive(self.define_clone(source), is_writable=False)

    def show(self):
        self.emit(f"func.call @show({self.pick().name}) : ({ROW}) -> ()")

    def release(self):
        """Use one of this block's buffers no more, and free it at once."""
        if self.owned:
            buffer = self.owned.pop(self.rng.randrange(len(self.owned)))
            self.rows = [row for row in self.rows if row.owner != buffer.name]
            self.free(buffer)

    def free(self, buffer):
        if self.frees:
            self.emit_dealloc(buffer)

    def call(self, callee=None):
        """Function 0 returns nothing, and the others a new buffer."""
        if callee is None and self.number == FUNCTIONS - 1:
            return
        callee = self.rng.randrange(self.number + 1, FUNCTIONS) if callee is None else callee
        depth = "%depth" if callee > self.number else self.define("arith.subi %depth, %c1 : index")
        rows = ", ".join(self.pick(writable=True).name for _ in range(3))
        call = f"func.call @f{callee}({rows}, %n, {depth}) : ({_PARAMETERS})"
        if callee == 0:
            self.emit(f"{call} -> ()")
        else:
            name = self.define(f"{call} -> {ROW}")
            self.receive(name)

    @contextmanager
    def block(self):
        rows, owned = self.rows[:], self.owned
        self.owned, self.depth = [], self.depth + 1
        yield
        for buffer in self.owned:
            self.free(buffer)
        self.rows, self.owned, self.depth = rows, owned, self.depth - 1

    def recurse(self):
        if self.recursive_calls < 2:
            self.recursive_calls += 1
            self.branch("ugt, %depth, %c0", lambda: self.call(self.rng.randint(0, self.number)))

    def branch(self, test=None, then=None):
        test = test or self.rng.choice(["ugt, %depth, %c1", "eq, %n, %c1000", "ne, %n, %c1000"])
        self.emit(f"scf.if {self.define(f'arith.cmpi {test} : index')} {{")
        with self.block():
            self.statements(self.rng.randint(0, 2))
            (then or self.show)()
        self.emit("} else {")
        with self.block():
            self.statements(self.rng.randint(0, 3))
        self.emit("}")

    def choose(self):
        """Each branch yields a new buffer."""
        test = self.define("arith.cmpi eq, %n, %c1000 : index")
        name = self.define(f"scf.if {test} -> {ROW} {{")
        for end in "} else {", "}":
            self.emit(f"scf.yield {self.result()} : {ROW}\n{end}")
        self.receive(name)

    def result(self, statements=None, carried=None):
        """A block that ends by making a buffer which it does not free."""
        with self.block():
            if carried:
                self.receive(carried)
            self.statements(self.rng.randint(0, 3) if statements is None else statements)
            source, result = self.pick(), self.allocate()
            self.owned.pop()
            self.rng.choice([self.emit_copy, self.stencil])(source, result)
        return result.name

    def loop(self):
        trips = self.rng.choice(["%c0", "%c2", "%c2", "%trips"])
        self.emit(f"scf.for %i{self.depth} = %c0 to {trips} step %c1 {{")
        with self.block():
            self.statements(self.rng.randint(1, 4))
        self.emit("}")

    def carry(self):
        first, state = self.result(0), f"%state{self.depth}"
        head = f"%i{self.depth} = %c0 to %trips step %c1 iter_args({state} = {first})"
        name = self.define(f"scf.for {head} -> {ROW} {{")
        self.emit(f"scf.yield {self.result(carried=state)} : {ROW}\n}}")
        self.receive(name)

    def statements(self, count):
        choices = {self.compute: 5, self.snapshot: 3, self.write_back: 3, self.overwrite: 2}
        choices |= {self.output: 1, self.clone: 1, self.show: 3, self.release: 4}
        if self.depth < 3:
            choices |= {self.loop: 1, self.branch: 1, self.choose: 0.7, self.carry: 0.5}
        if self.depth < 2:
            choices |= {self.call: 1.5, self.recurse: 1}
        for _ in range(count):
            (statement,) = self.weighted(choices)
            statement()

    def text(self):
        self.emit(*index_constants([0, 1, 2, 3, 10, 100, 1000]))
        self.emit("%trips = arith.addi %depth, %c1 : index")
        count = self.rng.randint(3, 10)
        if self.number:
            self.emit(f"return {self.result(count)} : {ROW}")
        else:
            with self.block():
                self.statements(count)
                self.output()
            self.emit("return")
        name = f"private @f{self.number}" if self.number else "@f0"
        parameters = f"%x: {ROW}, %y: {ROW}, %out: {ROW}, %n: index, %depth: index"
        result = f" -> {ROW}" if self.number else ""
        return "\n".join([f"func.func {name}({parameters}){result} {{", *self.lines, "}\n"])


def _caller(rng):
    """Its three rows start in one array: at the same place, one element on, or far apart."""
    shifts = [rng.choice([0, 0, 4, ROW_BYTES, 2 * ROW_BYTES]) for _ in range(3)]
    rows = "".join(
        f"%at{n} = arith.constant {shift} : index\n"
        f"%row{n} = memref.view %bytes[%at{n}][] : memref<12000xi8> to {ROW}\n"
        for n, shift in enumerate(shifts)
    )
    shown = "".join(f"func.call @show(%row{n}) : ({ROW}) -> ()\n" for n in range(3))
    return f"""memref.global "private" @bytes : memref<12000xi8> = dense<1> {{alignment = 64}}
    func.func @main() {{
    %bytes = memref.get_global @bytes : memref<12000xi8>
    {rows}%n = arith.constant {rng.choice([1000, 3000, 30000])} : index
    %depth = arith.constant {rng.randint(0, 2)} : index
    func.call @f0(%row0, %row1, %row2, %n, %depth) : ({_PARAMETERS}) -> ()
    {shown}return
    }}
    """


def program(seed):
    """The library, then `SPLIT`, then the caller."""
    rng = Random(seed)
    functions = (Function(rng, number, frees=seed % 2 == 0) for number in range(FUNCTIONS))
    return "".join([_SHOW, *(function.text() for function in functions), SPLIT, _caller(rng)])
