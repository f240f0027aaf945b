"""Programs of loop nests over matrices: tiled, vectorized, masked, shifted and permuted.

Many nests have one flaw, so that they miss some elements or read others than they write. A pass
that took them for full overwrites or for elementwise ops would change what the program prints.
"""

import random
from itertools import count

from hypothesis import strategies as st

from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass

PASS = CopyCleanupPass()

WRITE_FLAWS = ["late start", "early end", "gaps", "no trips", "branch", "outer loop", "short mask"]
READ_FLAWS = ["shifted", "reversed", "first", "transposed", "after the write"]
LOOPS = ["scf.for", "affine.for", "scf.forall", "scf.parallel"]
LEAVES = ["scalar", "scalar", "linalg", "loops", "mask", "outer mask", "out of bounds"]
STRIDED = "memref<?x?xi32, strided<[?, 1], offset: ?>>"
IDENTITY = "affine_map<(i, j) -> (i, j)>"

HASH = f"""func.func private @show(%m: {STRIDED}) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %prime = arith.constant 31 : i32
  %rows = memref.dim %m, %c0 : {STRIDED}
  %columns = memref.dim %m, %c1 : {STRIDED}
  %all = scf.for %i = %c0 to %rows step %c1 iter_args(%above = %zero) -> i32 {{
    %row = scf.for %j = %c0 to %columns step %c1 iter_args(%left = %above) -> i32 {{
      %x = memref.load %m[%i, %j] : {STRIDED}
      %scaled = arith.muli %left, %prime : i32
      %sum = arith.addi %scaled, %x : i32
      scf.yield %sum : i32
    }}
    scf.yield %row : i32
  }}
  vector.print %all : i32
  return
}}
"""


class Program:
    """The body of `@f`, whose matrices all have one shape."""

    def __init__(self, seed):
        self.random, self.lines, self._names = random.Random(seed), [], count()
        rows = self.random.choice([1, 4, 5, 6, "?", "?"])
        self.is_square = self.random.random() < 0.5
        self.shape = [rows, rows if self.is_square else self.random.choice([1, 4, 7, "?"])]
        names = ["%n", "%n" if self.is_square else "%m"]
        self.sizes = [n if s == "?" else f"%c{s}" for n, s in zip(names, self.shape, strict=True)]
        self.type = f"memref<{self.shape[0]}x{self.shape[1]}xi32>"
        self.buffers = []

    def value(self, text):
        name = f"%v{next(self._names)}"
        self.lines.append(f"{name} = {text}")
        return name

    def affine(self, expression, *operands, op="apply"):
        """`expression` calls the operands `a` and `b`."""
        names = ", ".join("ab"[: len(operands)])
        return self.value(
            f"affine.{op} affine_map<({names}) -> ({expression})>({', '.join(operands)})"
        )

    def number(self):
        return self.value(f"arith.constant {self.random.randrange(1, 999)} : i32")

    def allocate(self):
        dynamic = (size for size, known in zip(self.sizes, self.shape, strict=True) if known == "?")
        return self.value(f"memref.alloc({', '.join(dynamic)}) : {self.type}")

    def new_buffer(self):
        """Each of its elements differs from the others."""
        name, own = self.allocate(), self.number()
        self.lines.append(f"""linalg.generic {{indexing_maps = [{IDENTITY}],
          iterator_types = ["parallel", "parallel"]}} outs({name} : {self.type}) {{
        ^bb0(%old: i32):
          %i = linalg.index 0 : index
          %j = linalg.index 1 : index
          %at = affine.apply affine_map<(i, j) -> (i * 17 + j)>(%i, %j)
          %x = arith.index_cast %at : index to i32
          %y = arith.addi %x, {own} : i32
          linalg.yield %y : i32
        }}""")
        return name

    def show(self, buffer):
        cast = self.value(f"memref.cast {buffer} : {self.type} to {STRIDED}")
        self.lines.append(f"func.call @show({cast}) : ({STRIDED}) -> ()")

    def step(self):
        choose, chance = self.random.choice, self.random.random
        source = choose(self.buffers[-2:])
        write_flaw = choose(WRITE_FLAWS) if chance() < 0.3 else None
        if chance() < 0.4:
            target = choose(self.buffers)
        else:
            target = self.new_buffer() if write_flaw else self.allocate()
        work = choose(["map", "map", "map", "copy", "fill", "accumulate", "whole copy"])
        if source == target and "copy" in work:
            work = "map"
        if work == "whole copy":
            self.lines.append(f"memref.copy {source}, {target} : {self.type} to {self.type}")
        else:
            read_flaw = choose(READ_FLAWS) if chance() < 0.35 else None
            Nest(self, work, source, target, write_flaw, read_flaw).emit()
        self.buffers = [*(each for each in self.buffers if each != target), target]
        if chance() < 0.15:
            self.show(choose(self.buffers))

    def text(self):
        self.buffers.append(self.new_buffer())
        for _ in range(self.random.randint(2, 6)):
            self.step()
        self.show(self.buffers[-1])
        if self.random.random() < 0.5:
            self.lines += (f"memref.dealloc {each} : {self.type}" for each in self.buffers)
        constants = "\n".join(f"%c{n} = arith.constant {n} : index" for n in range(9))
        calls = "\n".join(
            f"func.call @f(%c{n}, %c{m}, %c{trips}) : (index, index, index) -> ()"
            for n, m, trips in [(0, 3, 1), (1, 1, 0), (5, 7, 2), (8, 4, 0), (3, 0, 1), (7, 5, 1)]
        )
        body = "\n".join(self.lines)
        return f"""{HASH}func.func @f(%n: index, %m: index, %trips: index) {{
          {constants}
          %pad = arith.constant 0 : i32
          {body}
          return
        }}
        func.func @main() {{
          {constants}
          {calls}
          return
        }}"""


class Nest:
    """One nest that writes `target`. A flaw affects the dimension `axis`."""

    def __init__(self, program, work, source, target, write_flaw, read_flaw):
        self.program, self.work, self.source, self.target = program, work, source, target
        self.write_flaw, self.read_flaw = write_flaw, read_flaw
        self.random, self.value, self.affine = program.random, program.value, program.affine
        self.lines, self.leaf = program.lines, self.random.choice(LEAVES)
        self.axis, self.depth = self.random.randrange(2), 0
        self.tile = [1, 1] if self.leaf == "scalar" else [self.random.randint(1, 4) for _ in "ij"]
        if read_flaw == "transposed" and not program.is_square:
            self.read_flaw = "reversed"
        is_racy = source == target and self.read_flaw
        self.loop = self.random.choice(LOOPS[:2] if is_racy else LOOPS)
        self.own = program.number()

    def emit(self):
        if self.write_flaw == "outer loop":
            self.open(f"scf.for {self.counter()} = %c0 to %trips step %c1")
        offsets = {axis: self.loop_over(axis) for axis in self.random.sample(range(2), 2)}
        offsets = [offsets[0], offsets[1]]
        if self.write_flaw == "branch":
            differs = self.value(f"arith.cmpi ne, {offsets[self.axis]}, %c0 : index")
            self.open(f"scf.if {differs}")
        sizes = [self.tile_size(axis, offsets[axis]) for axis in range(2)]
        read_at = self.read_offsets(offsets, sizes)
        if self.leaf == "scalar":
            self.scalars((self.source, self.target), self.program.type, read_at, offsets)
        elif self.leaf in ("linalg", "loops"):
            self.on_subviews(read_at, offsets, sizes)
        else:
            self.vectors(read_at, offsets, sizes)
        self.lines.append("}" * self.depth)

    def counter(self):
        return f"%i{len(self.lines)}"

    def open(self, head):
        self.lines.append(f"{head} {{")
        self.depth += 1

    def loop_over(self, axis):
        """Opens a loop, and returns the offset of its tile."""
        size, step = self.program.sizes[axis], self.tile[axis]
        flaw = self.write_flaw if axis == self.axis else None
        shift = self.random.choice([0, 0, 3])
        first = shift + (1 if flaw == "late start" else 0)
        end = f"a + {shift - step if flaw == 'early end' else shift}"
        if flaw == "no trips":
            end = "a * 0"
        if flaw == "gaps":
            step += 1
        if self.loop == "affine.for":
            bound = f"affine_map<()[a] -> ({end})>()[{size}]"
            self.open(f"affine.for {(i := self.counter())} = {first} to {bound} step {step}")
        elif self.loop == "scf.forall":
            trips = self.affine(f"({end} - {first}) ceildiv {step}", size)
            self.open(f"scf.forall ({(i := self.counter())}) in ({trips})")
            return self.affine(f"a * {step} + {first - shift}", i)
        else:
            bound = self.affine(end, size)
            form = "{} = %c{} to {} step %c{}"
            if self.loop == "scf.parallel":
                form = "({}) = (%c{}) to ({}) step (%c{})"
            self.open(f"{self.loop} {form.format(i := self.counter(), first, bound, step)}")
        return self.affine(f"a - {shift}", i) if shift else i

    def tile_size(self, axis, offset):
        if self.leaf == "scalar":
            return "%c1"
        return self.affine(f"{self.tile[axis]}, b - a", offset, self.program.sizes[axis], op="min")

    def read_offsets(self, offsets, sizes):
        """Those of a tile of the same size, which stays within the matrix."""
        read_at, axis = [*offsets], self.axis
        if self.read_flaw == "transposed" and self.leaf == "scalar":
            return read_at[::-1]
        if self.read_flaw == "shifted":
            read_at[axis] = self.affine("a - 1, 0", offsets[axis], op="max")
        elif self.read_flaw in ("reversed", "transposed"):
            left = self.affine("b - a", offsets[axis], self.program.sizes[axis])
            read_at[axis] = self.affine("a - b", left, sizes[axis])
        elif self.read_flaw == "first":
            read_at[axis] = "%c0"
        return read_at

    def computed(self, load, store, own, kind):
        """The loads and stores of one element or vector. `load` takes 0 or 1, for which buffer."""
        if self.work == "fill":
            return store(own)
        if self.work == "accumulate" or self.read_flaw == "after the write":
            store(own)
        x = load(0)
        if self.work == "copy":
            return store(x)
        other = load(1) if self.work == "accumulate" else own
        return store(
            self.value(
                f"arith.addi {self.value(f'arith.muli {x}, {own} : {kind}')}, {other} : {kind}"
            )
        )

    def scalars(self, buffers, kind, read_at, write_at):
        places = [
            f"{b}[{', '.join(at)}]" for b, at in zip(buffers, (read_at, write_at), strict=True)
        ]
        self.computed(
            lambda side: self.value(f"memref.load {places[side]} : {kind}"),
            lambda x: self.lines.append(f"memref.store {x}, {places[1]} : {kind}"),
            self.own,
            "i32",
        )

    def on_subviews(self, read_at, write_at, sizes):
        columns = self.program.shape[1]
        kind = f"memref<?x?xi32, strided<[{columns}, 1], offset: ?>>"
        source, target = (
            self.value(
                f"memref.subview {buffer}[{', '.join(at)}] [{', '.join(sizes)}] [1, 1]"
                f" : {self.program.type} to {kind}"
            )
            for buffer, at in [(self.source, read_at), (self.target, write_at)]
        )
        if self.leaf == "loops":
            indices = []
            for size in sizes:
                indices.append(self.counter())
                self.open(f"scf.for {indices[-1]} = %c0 to {size} step %c1")
            return self.scalars((source, target), kind, indices, indices)
        if self.work in ("fill", "accumulate") or self.read_flaw == "after the write":
            self.lines.append(f"linalg.fill ins({self.own} : i32) outs({target} : {kind})")
        if self.work == "copy":
            self.lines.append(f"memref.copy {source}, {target} : {kind} to {kind}")
        elif self.work != "fill":
            other = "%old" if self.work == "accumulate" else self.own
            self.lines.append(f"""linalg.generic {{indexing_maps = [{IDENTITY}, {IDENTITY}],
              iterator_types = ["parallel", "parallel"]}} ins({source} : {kind}) outs({target} : {kind}) {{
            ^bb0(%x: i32, %old: i32):
              %scaled = arith.muli %x, {self.own} : i32
              %sum = arith.addi %scaled, {other} : i32
              linalg.yield %sum : i32
            }}""")
        return None

    def vectors(self, read_at, write_at, sizes):
        is_permuted = self.leaf != "outer mask" and self.random.random() < 0.3
        rows, columns = self.tile
        kind = f"vector<{columns}x{rows}xi32>" if is_permuted else f"vector<{rows}x{columns}xi32>"
        notes = ["permutation_map = affine_map<(i, j) -> (j, i)>"] if is_permuted else []
        mask_type, whole = f"vector<{rows}x{columns}xi1>", self.program.type
        if self.leaf != "out of bounds":
            notes.append("in_bounds = [true, true]")
        if self.write_flaw == "short mask":
            sizes[self.axis] = self.affine("a - 1", sizes[self.axis])
        mask = self.value(f"vector.create_mask {', '.join(sizes)} : {mask_type}")
        rest = f"{', ' + mask if self.leaf == 'mask' else ''} {{{', '.join(notes)}}}"
        places = [f"{self.source}[{', '.join(read_at)}]", f"{self.target}[{', '.join(write_at)}]"]

        def masked(op, result=""):
            is_around = self.leaf == "outer mask"
            return f"vector.mask {mask} {{ {op} }} : {mask_type}{result}" if is_around else op

        def load(side):
            read = f"vector.transfer_read {places[side]}, %pad{rest} : {whole}, {kind}"
            return self.value(masked(read, f" -> {kind}"))

        def store(x):
            self.lines.append(
                masked(f"vector.transfer_write {x}, {places[1]}{rest} : {kind}, {whole}")
            )

        spellings = [
            f"vector.broadcast {self.own} : i32 to {kind}",
            f"arith.constant dense<7> : {kind}",
        ]
        self.computed(load, store, self.value(self.random.choice(spellings)), kind)


def program(seed):
    return Program(seed).text()


def programs():
    return st.integers(0, 2**32).map(program)
