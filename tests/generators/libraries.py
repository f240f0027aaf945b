"""Libraries of buffer code, each with a caller that is compiled apart and overlaps its arguments.

They have recursion, dynamic sizes, reshapes and clones. Half of them free their buffers, and the
rest leave that to MLIR's pipeline. Every size is a multiple of one row, so that padding is noise.
"""

from contextlib import contextmanager
from random import Random
from typing import NamedTuple

ROW_BYTES = 4000
ROW = "memref<1000xi32>"
SPLIT = "// ----- the caller\n"
FUNCTIONS = 3

_PARAMETERS = f"{ROW}, {ROW}, {ROW}, index, index"
_CONSTANTS = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 2, 3, 10, 100, 1000))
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


class Function:
    def __init__(self, random, number, frees):
        self.random, self.number, self.frees = random, number, frees
        self.lines, self.count, self.depth, self.calls = [], 0, 0, 0
        self.rows = [Row(name, "outside") for name in ("%x", "%y")]
        self.owned = []

    def define(self, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def pick(self, writable=False, apart_from=None):
        fitting = [r for r in self.rows if r.is_writable >= writable and r.owner != apart_from]
        if not fitting:
            return self.compute()
        return self.random.choice(fitting[-2:] if self.random.random() < 0.6 else fitting)

    def allocate(self, type=ROW, size=""):
        alignment = self.random.choice(["", "", " {alignment = 64}"])
        name = self.define(f"memref.alloc({size}){alignment} : {type}")
        self.owned.append((name, type))
        return name

    def fill(self, name, type):
        value = self.define(f"arith.constant {self.random.randint(1, 99)} : i32")
        self.lines.append(f"linalg.fill ins({value} : i32) outs({name} : {type})")

    def new_row(self):
        """All of a buffer, a reshaped one, or the start of a larger one that has been filled."""
        kind = self.random.choice(["plain"] * 4 + ["wide", "dynamic", "reshaped"])
        if kind == "plain":
            name = self.allocate()
            return Row(name, name)
        if kind == "reshaped":
            shape, name = self.allocate("memref<1xindex>"), self.allocate("memref<10x100xi32>")
            self.lines.append(f"memref.store %c1000, {shape}[%c0] : memref<1xindex>")
            view = (
                f"memref.reshape {name}({shape}) : (memref<10x100xi32>, memref<1xindex>) -> {ROW}"
            )
            return Row(self.define(view), name)
        size = "?" if kind == "dynamic" else self.random.choice([2000, 5000])
        type, part = f"memref<{size}xi32>", "memref<1000xi32, strided<[1]>>"
        self.fill(name := self.allocate(type, "%n" if kind == "dynamic" else ""), type)
        start = self.define(f"memref.subview {name}[0] [1000] [1] : {type} to {part}")
        return Row(self.define(f"memref.cast {start} : {part} to {ROW}"), name)

    def stencil(self, source, target):
        shift = self.random.choice(["i", "i", "(i + 1) mod 1000", "(i + 999) mod 1000"])
        self.lines.append(f"""linalg.generic {{iterator_types = ["parallel"],
            indexing_maps = [affine_map<(i) -> ({shift})>, affine_map<(i) -> (i)>]}}
            ins({source} : {ROW}) outs({target} : {ROW}) {{
          ^bb0(%in: i32, %old: i32):
            %at = linalg.index 0 : index
            %index = arith.index_cast %at : index to i32
            %sum = arith.addi %in, %index : i32
            linalg.yield %sum : i32
          }}""")

    def compute(self):
        source = self.pick()
        self.stencil(source.name, (row := self.new_row()).name)
        self.rows.append(row)
        return row

    def overwrite(self):
        target = self.pick(writable=True)
        if self.random.random() < 0.4:
            self.fill(target.name, ROW)
        else:
            self.stencil(self.pick(apart_from=target.owner).name, target.name)

    def copy(self, source, target):
        self.lines.append(f"memref.copy {source}, {target} : {ROW} to {ROW}")

    def snapshot(self):
        source = self.pick().name
        if self.random.random() < 0.15:
            source = self.define(f"memref.get_global @splat : {ROW}")
        self.copy(source, (row := self.new_row()).name)
        self.rows.append(row)

    def write_back(self):
        source = self.compute() if self.random.random() < 0.6 else self.pick()
        self.copy(source.name, self.pick(writable=True, apart_from=source.owner).name)

    def output(self):
        """`%out` is only ever copied to."""
        self.copy(self.compute().name, "%out")

    def clone(self):
        """Neither the source of a clone nor its result may be written afterwards."""
        self.copy(self.pick().name, source := self.allocate())
        name = self.define(f"bufferization.clone {source} : {ROW} to {ROW}")
        self.owned.append((name, ROW))
        self.rows.append(Row(name, name, is_writable=False))

    def show(self):
        self.lines.append(f"func.call @show({self.pick().name}) : ({ROW}) -> ()")

    def release(self):
        """Use one of this block's buffers no more, and free it at once."""
        if self.owned:
            name, type = self.owned.pop(self.random.randrange(len(self.owned)))
            self.rows = [row for row in self.rows if row.owner != name]
            self.free(name, type)

    def free(self, name, type):
        if self.frees:
            self.lines.append(f"memref.dealloc {name} : {type}")

    def call(self, callee=None):
        """Function 0 returns nothing, and the others a new buffer."""
        if callee is None and self.number == FUNCTIONS - 1:
            return
        callee = self.random.randrange(self.number + 1, FUNCTIONS) if callee is None else callee
        depth = "%depth" if callee > self.number else self.define("arith.subi %depth, %c1 : index")
        rows = ", ".join(self.pick(writable=True).name for _ in range(3))
        call = f"func.call @f{callee}({rows}, %n, {depth}) : ({_PARAMETERS})"
        if callee == 0:
            self.lines.append(f"{call} -> ()")
        else:
            name = self.define(f"{call} -> {ROW}")
            self.owned.append((name, ROW))
            self.rows.append(Row(name, name))

    @contextmanager
    def block(self):
        rows, owned = self.rows[:], self.owned
        self.owned, self.depth = [], self.depth + 1
        yield
        for name, type in self.owned:
            self.free(name, type)
        self.rows, self.owned, self.depth = rows, owned, self.depth - 1

    def recurse(self):
        if self.calls < 2:
            self.calls += 1
            self.branch("ugt, %depth, %c0", lambda: self.call(self.random.randint(0, self.number)))

    def branch(self, test=None, then=None):
        test = test or self.random.choice(["ugt, %depth, %c1", "eq, %n, %c1000", "ne, %n, %c1000"])
        self.lines.append(f"scf.if {self.define(f'arith.cmpi {test} : index')} {{")
        with self.block():
            self.statements(self.random.randint(0, 2))
            (then or self.show)()
        self.lines.append("} else {")
        with self.block():
            self.statements(self.random.randint(0, 3))
        self.lines.append("}")

    def choose(self):
        """Each branch yields a new buffer."""
        test = self.define("arith.cmpi eq, %n, %c1000 : index")
        name = self.define(f"scf.if {test} -> {ROW} {{")
        for end in "} else {", "}":
            self.lines.append(f"scf.yield {self.result()} : {ROW}\n{end}")
        self.owned.append((name, ROW))
        self.rows.append(Row(name, name))

    def result(self, statements=None, carried=None):
        """A block that ends by making a buffer which it does not free."""
        with self.block():
            if carried:
                self.owned.append((carried, ROW))
                self.rows.append(Row(carried, carried))
            self.statements(self.random.randint(0, 3) if statements is None else statements)
            source, name = self.pick().name, self.allocate()
            self.owned.pop()
            self.random.choice([self.copy, self.stencil])(source, name)
        return name

    def loop(self):
        trips = self.random.choice(["%c0", "%c2", "%c2", "%trips"])
        self.lines.append(f"scf.for %i{self.depth} = %c0 to {trips} step %c1 {{")
        with self.block():
            self.statements(self.random.randint(1, 4))
        self.lines.append("}")

    def carry(self):
        first, state = self.result(0), f"%state{self.depth}"
        head = f"%i{self.depth} = %c0 to %trips step %c1 iter_args({state} = {first})"
        name = self.define(f"scf.for {head} -> {ROW} {{")
        self.lines.append(f"scf.yield {self.result(carried=state)} : {ROW}\n}}")
        self.owned.append((name, ROW))
        self.rows.append(Row(name, name))

    def statements(self, count):
        choices = {self.compute: 5, self.snapshot: 3, self.write_back: 3, self.overwrite: 2}
        choices |= {self.output: 1, self.clone: 1, self.show: 3, self.release: 4}
        if self.depth < 3:
            choices |= {self.loop: 1, self.branch: 1, self.choose: 0.7, self.carry: 0.5}
        if self.depth < 2:
            choices |= {self.call: 1.5, self.recurse: 1}
        for _ in range(count):
            self.random.choices([*choices], [*choices.values()])[0]()

    def text(self):
        self.lines.append(f"{_CONSTANTS}%trips = arith.addi %depth, %c1 : index")
        count = self.random.randint(3, 10)
        if self.number:
            self.lines.append(f"return {self.result(count)} : {ROW}")
        else:
            with self.block():
                self.statements(count)
                self.output()
            self.lines.append("return")
        name = f"private @f{self.number}" if self.number else "@f0"
        parameters = f"%x: {ROW}, %y: {ROW}, %out: {ROW}, %n: index, %depth: index"
        result = f" -> {ROW}" if self.number else ""
        return "\n".join([f"func.func {name}({parameters}){result} {{", *self.lines, "}\n"])


def _caller(random):
    """Its three rows start in one array: at the same place, one element on, or far apart."""
    shifts = [random.choice([0, 0, 4, ROW_BYTES, 2 * ROW_BYTES]) for _ in range(3)]
    rows = "".join(
        f"%at{n} = arith.constant {shift} : index\n"
        f"%row{n} = memref.view %bytes[%at{n}][] : memref<12000xi8> to {ROW}\n"
        for n, shift in enumerate(shifts)
    )
    shown = "".join(f"func.call @show(%row{n}) : ({ROW}) -> ()\n" for n in range(3))
    return f"""memref.global "private" @bytes : memref<12000xi8> = dense<1> {{alignment = 64}}
    func.func @main() {{
    %bytes = memref.get_global @bytes : memref<12000xi8>
    {rows}%n = arith.constant {random.choice([1000, 3000, 30000])} : index
    %depth = arith.constant {random.randint(0, 2)} : index
    func.call @f0(%row0, %row1, %row2, %n, %depth) : ({_PARAMETERS}) -> ()
    {shown}return
    }}
    """


def program(seed):
    """The library, then `SPLIT`, then the caller."""
    random = Random(seed)
    functions = (Function(random, number, frees=seed % 2 == 0) for number in range(FUNCTIONS))
    return "".join([_SHOW, *(function.text() for function in functions), SPLIT, _caller(random)])
