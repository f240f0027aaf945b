"""Buffer programs that are well defined and full of copies, views, merges, calls and frees.

`@main` prints what it ends with, so the programs also run under mlir-runner.
"""

from contextlib import contextmanager
from random import Random
from typing import NamedTuple

from hypothesis import strategies as st

from tests.generators.builder import Builder, Value, index_constants, typed
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass

PASS = CopyCleanupPass()

OUTSIDE = frozenset(["outside"])
"""Stands for all the memory that the function has not allocated."""
ANY = ("?", "?")
"""The layout to which any other can be cast."""


class Buffer(NamedTuple):
    name: str
    size: int
    layout: tuple | None  # A stride and an offset, or the identity.
    owners: frozenset  # The allocations that it may be a part of.
    dynamic: bool = False
    writable: bool = True
    tile: bool = True  # Two tiles of one size are identical or disjoint, so a copy is defined.

    @property
    def type(self):
        layout = f", strided<[{self.layout[0]}], offset: {self.layout[1]}>" if self.layout else ""
        return f"memref<{'?' if self.dynamic else self.size}xi32{layout}>"


class Callee(NamedTuple):
    name: str
    arguments: list
    result: Buffer | None


class Function(Builder):
    def __init__(self, rng, callees, arguments):
        super().__init__(rng)
        self.callees = callees
        self.pool = list(arguments)
        """The buffers that the next statement may use."""
        self.freeable = []
        """The allocations of the current block that have not been freed."""
        self.conditions = ["%true", "%false", "%flag", "%flag"]

    def pick(self, size=None, writable=False, apart_from=None):
        """A buffer that fits: one from the pool, a view of a larger one, a global or a new one."""
        fits = [
            b
            for b in self.pool
            if size in (None, b.size)
            and (b.writable or not writable)
            and not (
                apart_from and b.owners & apart_from.owners and not (b.tile and apart_from.tile)
            )
        ]
        if fits and self.chance(0.85):
            return self.prefer_recent(fits, 3, 0.5)
        bigger = [b for b in self.pool if size and b.size > size and b.tile and b.writable]
        if bigger and self.chance(0.8) and (not apart_from or apart_from.tile):
            return self.subview(self.rng.choice(bigger), size)
        if self.chance(0.4) and (not apart_from or apart_from.tile):
            return self.global_(size or 4, writable)
        buffer = self.allocate(size)
        self.fill(buffer)
        return self.add(buffer)

    def add(self, buffer):
        self.pool.append(buffer)
        return buffer

    def global_(self, size, writable):
        name = self.rng.choice("ab" if writable else "abk")
        value = self.define(f"memref.get_global @{name}{size} : memref<{size}xi32>")
        return self.add(Buffer(value, size, None, OUTSIDE, writable=name != "k"))

    def allocate(self, size=None):
        size = size or self.rng.choice([2, 4, 4, 4, 8])
        name, on_stack = self.fresh(), self.depth == 0 and self.chance(0.15)
        buffer = Buffer(name, size, None, frozenset([name]), dynamic=self.chance(0.15))
        sizes = f"%c{size}" if buffer.dynamic else ""
        alignment = " {alignment = 64 : i64}" if self.chance(0.3) else ""
        op = "memref.alloca" if on_stack else "memref.alloc"
        self.emit(f"{name} = {op}({sizes}){alignment} : {buffer.type}")
        if not on_stack:
            self.freeable.append(buffer)
        return buffer

    def subview(self, source, size, step=1, index=None):
        start = self.rng.randrange(0, source.size, size) if step == 1 else self.rng.randrange(step)
        at = index or (f"%c{start}" if self.chance(0.2) else start)
        stride, offset = source.layout or (1, 0)
        if offset == "?" or not isinstance(at, int) or (stride == "?" and at != 0):
            offset = "?"
        elif at != 0:
            offset += at * stride
        layout = "?" if stride == "?" else stride * step, offset
        view = source._replace(
            size=size, layout=layout, dynamic=False, tile=source.tile and step == 1
        )
        text = (
            f"memref.subview {source.name}[{at}] [{size}] [{step}] : {source.type} to {view.type}"
        )
        return self.add(view._replace(name=self.define(text)))

    def cast(self, buffer, layout, dynamic=False):
        wanted = buffer._replace(layout=layout, dynamic=dynamic)
        if wanted.type == buffer.type:
            return buffer
        return wanted._replace(name=self.define_cast(buffer, wanted.type))

    def scalar(self):
        return self.constant(self.rng.randrange(10, 99))

    def index(self, buffer):
        return f"%c{self.rng.randrange(buffer.size)}"

    def load(self, buffer):
        return self.define_load(buffer, self.index(buffer))

    def show(self, buffer):
        for i in range(buffer.size):
            self.emit_print(self.define_load(buffer, f"%c{i}"))

    def copy(self, source, target):
        if self.chance(0.2):
            self.emit_linalg_copy(source, target)
        else:
            self.emit_copy(source, target)

    def fill(self, target):
        self.emit_fill(self.scalar(), target)

    def compute(self, target, accumulate):
        source = self.pick(target.size)
        order = f"{target.size - 1} - i" if self.chance(0.5) else "i"
        x, old, new, k = self.fresh(), self.fresh(), self.fresh(), self.scalar()
        add = f"{new} = arith.addi {x}, {old if accumulate else k} : i32"
        maps = [f"(i) -> ({order})", "(i) -> (i)"]
        self.emit_generic(maps, [source], target, [x, old], add, f"linalg.yield {new} : i32")

    def initialise(self, target):
        kind = self.rng.random()
        if kind < 0.5:
            self.copy(self.pick(target.size), target)
        elif kind < 0.65:
            self.fill(target)
        elif kind < 0.85 or target.size == 2:
            self.compute(target, accumulate=False)
        else:  # A concatenation.
            half = target.size // 2
            pieces = [self.temporary(half) for _ in range(2)]
            for at, piece in zip((0, half), pieces, strict=True):
                part = target._replace(size=half, layout=(1, at), dynamic=False)
                text = f"memref.subview {target.name}[{at}] [{half}] [1] : {target.type} to {part.type}"
                self.copy(piece, part._replace(name=self.define(text)))

    def stop_using(self, buffer):
        """Take all that may share memory with `buffer` out of the pool."""
        self.pool = [b for b in self.pool if not b.owners & buffer.owners]

    def free(self, buffer):
        self.freeable.remove(buffer)
        self.stop_using(buffer)
        if self.chance(0.15):
            n = self.fresh("")
            self.emit(
                f"%b{n}, %o{n}, %n{n}, %s{n} = memref.extract_strided_metadata {typed(buffer)} -> memref<i32>, index, index, index"
            )
            self.emit_dealloc(Value(f"%b{n}", "memref<i32>"))
        elif self.chance(0.15):
            self.emit_dealloc(self.cast(buffer, None, dynamic=True))
        else:
            self.emit_dealloc(buffer)

    @contextmanager
    def scope(self):
        """A block, most of whose allocations are freed at its end.

        It yields a set, to which the caller adds the owners of what outlives the block.
        """
        outer_pool, outer_freeable = list(self.pool), self.freeable
        self.freeable, kept = [], set()
        self.depth += 1
        yield kept
        for buffer in list(self.freeable):
            if not buffer.owners & kept and self.chance(0.8):
                self.free(buffer)
        self.pool, self.freeable = outer_pool, outer_freeable
        self.depth -= 1

    # Statements

    def temporary(self, size=None):
        buffer = self.allocate(size)
        self.initialise(buffer)
        return self.add(buffer)

    def copy_out(self):
        source = self.temporary() if self.chance(0.7) else self.pick()
        if self.chance(0.3):
            self.rng.choice([self.store, self.observe, self.update, self.view])()
        target = self.pick(source.size, True, source)
        if self.chance(0.15) and not target.owners & source.owners:
            self.fill(target)
        self.copy(source, target)
        if self.chance(0.6):
            self.pool = [b for b in self.pool if b is not source]

    def update_in_place(self):
        whole = self.pick(writable=True)
        draft = self.allocate(whole.size)
        self.copy(whole, draft)
        self.compute(draft, accumulate=True)
        self.copy(draft, whole)

    def store(self):
        target = self.pick(writable=True)
        value = self.load(self.pick()) if self.chance(0.5) else self.scalar()
        self.emit_store(value, target, self.index(target))

    def observe(self):
        buffer = self.pick()
        if self.chance(0.15):
            size = self.define(f"memref.dim {buffer.name}, %c0 : {buffer.type}")
            self.emit_print(size, "index")
        else:
            self.emit_print(self.load(buffer))

    def update(self):
        target = self.pick(writable=True)
        if self.chance(0.25):
            self.fill(target)
        else:
            self.compute(target, self.chance(0.7))

    def view(self):
        source, kind = self.pick(), self.rng.random()
        if kind < 0.45 and source.size > 2:
            self.subview(source, source.size // 2, step=self.rng.choice([1, 1, 2]))
        elif kind < 0.65:
            self.add(self.cast(source, ANY, self.chance(0.3)))
        elif source.layout is None and not source.dynamic and source.size > 2:
            self.reshape(source)

    def reshape(self, source):
        half, square = source.size // 2, f"memref<2x{source.size // 2}xi32>"
        if self.chance(0.2):  # A broadcast.
            view = source._replace(layout=(0, 0), writable=False, tile=False)
            text = f"memref.reinterpret_cast {source.name} to offset: [0], sizes: [{source.size}], strides: [0] : {source.type} to {view.type}"
            self.add(view._replace(name=self.define(text)))
            return
        if self.chance(0.3):
            text = f"memref.reinterpret_cast {source.name} to offset: [0], sizes: [2, {half}], strides: [{half}, 1] : {source.type} to {square}"
        else:
            text = f"memref.expand_shape {source.name} [[0, 1]] output_shape [2, {half}] : {source.type} into {square}"
        rows, kind = self.define(text), self.rng.random()
        if kind < 0.4:
            view, text = source, f"memref.collapse_shape {rows} [[0, 1]] : {square} into"
        elif kind < 0.7:
            view = source._replace(size=half, layout=(1, half))
            text = f"memref.subview {rows}[1, 0] [1, {half}] [1, 1] : {square} to"
        else:
            view = source._replace(size=2, layout=(half, 1), tile=False)
            text = f"memref.subview {rows}[0, 1] [2, 1] [1, 1] : {square} to"
        self.add(view._replace(name=self.define(f"{text} {view.type}")))

    def merged(self, name, layout, *buffers):
        """A value that may be any of `buffers`."""
        return Buffer(
            name,
            buffers[0].size,
            layout,
            frozenset().union(*(b.owners for b in buffers)),
            writable=all(b.writable for b in buffers),
            tile=all(b.tile for b in buffers),
        )

    def select(self):
        a = self.pick()
        b = self.pick(a.size)
        layout = a.layout if a.layout == b.layout else ANY
        a, b = self.cast(a, layout), self.cast(b, layout)
        name = self.define(
            f"arith.select {self.rng.choice(self.conditions)}, {a.name}, {b.name} : {a.type}"
        )
        self.add(self.merged(name, layout, a, b))

    def early_free(self):
        if self.freeable:
            self.free(self.rng.choice(self.freeable))

    def pass_on(self, size, kept):
        """A buffer that leaves the current block, and so is not freed at its end."""
        passed = self.cast(self.pick(size), ANY)
        kept.update(passed.owners)
        return passed

    def arm(self, size=None):
        """One branch. With a `size`, it returns the buffer that it passes on."""
        with self.scope() as kept:
            self.statements(self.rng.randint(1, 3))
            return self.pass_on(size, kept) if size else None

    def branch(self):
        size, name = self.rng.choice([None, 4]), self.fresh()
        head = f"scf.if {self.rng.choice(self.conditions)}"
        if size is None:
            self.emit(f"{head} {{")
            for closing in "} else {", "}":
                self.arm()
                self.emit(closing)
            return
        self.emit(f"{name} = {head} -> ({Buffer(name, size, ANY, OUTSIDE).type}) {{")
        arms = []
        for closing in "} else {", "}":
            arms.append(self.arm(size))
            self.emit(f"scf.yield {typed(arms[-1])}", closing)
        self.add(self.merged(name, ANY, *arms))

    def carried(self, name, start):
        """What a loop carries may be any buffer that is in sight, or one made in the loop."""
        owners = frozenset([name]).union(OUTSIDE, *(b.owners for b in self.pool))
        return Buffer(name, start.size, ANY, owners, writable=False, tile=False)

    def loop(self):
        counter, trips = self.fresh(), self.rng.choice([0, 2, 2, 3])
        head = f"scf.for {counter} = %c0 to %c{trips} step %c1"
        if self.chance(0.4):
            self.carrying_loop(head)
            return
        self.emit(f"{head} {{")
        with self.scope():
            if tiled := [b for b in self.pool if b.size == 8 and b.writable and b.tile]:
                at = self.define(f"arith.muli {counter}, %c2 : index")
                self.subview(self.rng.choice(tiled), 2, index=at)
            self.statements(self.rng.randint(1, 4))
        self.emit("}")

    def carrying_loop(self, head):
        start = self.cast(self.pick(), ANY)
        result = self.carried(self.fresh(), start)
        inner = result._replace(name=self.fresh())
        self.emit(
            f"{result.name} = {head} iter_args({inner.name} = {start.name}) -> ({start.type}) {{"
        )
        with self.scope() as kept:
            self.add(inner)
            self.statements(self.rng.randint(1, 4))
            passed = self.pass_on(start.size, kept)
        self.emit(f"scf.yield {typed(passed)}", "}")
        self.add(result)

    def diamond(self):
        """A branch, as blocks of the `cf` dialect."""
        labels, name, arms = [self.fresh("^b") for _ in range(3)], self.fresh(), []
        self.emit(f"cf.cond_br {self.rng.choice(self.conditions)}, {labels[0]}, {labels[1]}")
        for label in labels[:2]:
            self.emit(f"{label}:")
            arms.append(self.arm(4))
            self.emit(f"cf.br {labels[2]}({arms[-1].name} : {arms[-1].type})")
        self.emit(f"{labels[2]}({name}: {arms[0].type}):")
        self.add(self.merged(name, ANY, *arms))

    def cycle(self):
        """A loop, as blocks of the `cf` dialect."""
        head, tail, done = (self.fresh("^b") for _ in range(3))
        counter = self.fresh()
        start = self.cast(self.pick(), ANY)
        inner = self.carried(self.fresh(), start)
        self.emit(
            f"cf.br {head}(%c0, {start.name} : index, {start.type})\n{head}({counter}: index, {inner.name}: {inner.type}):"
        )
        with self.scope() as kept:
            self.add(inner)
            self.statements(self.rng.randint(1, 2))
            self.emit(f"cf.br {tail}\n{tail}:")
            self.statements(self.rng.randint(1, 2))
            passed = self.pass_on(start.size, kept)
        following = self.define(f"arith.addi {counter}, %c1 : index")
        again = self.define(f"arith.cmpi ult, {following}, %c2 : index")
        self.emit(
            f"cf.cond_br {again}, {head}({following}, {passed.name} : index, {passed.type}), {done}\n{done}:"
        )

    def call(self, callee=None):
        if not self.callees:
            return
        callee = callee or self.rng.choice(self.callees)
        passed = []
        for wanted in callee.arguments:
            buffer = self.pick(wanted.size, writable=True)
            if not buffer.tile or (wanted.layout is None and buffer.layout is not None):
                buffer = self.temporary(wanted.size)
            passed.append(self.cast(buffer, wanted.layout))
        names = ", ".join([b.name for b in passed] + [self.rng.choice(self.conditions)])
        types = ", ".join([b.type for b in passed] + ["i1"])
        text = f"func.call @{callee.name}({names}) : ({types}) -> "
        if callee.result is None:
            self.emit(text + "()")
        else:
            name = self.define(text + callee.result.type)
            owners = frozenset([name]).union(OUTSIDE, *(b.owners for b in passed))
            self.add(callee.result._replace(name=name, owners=owners))

    def choices(self):
        choices = {
            self.temporary: 5, self.copy_out: 5, self.update_in_place: 1, self.store: 3,
            self.observe: 4, self.update: 2, self.view: 3, self.select: 1, self.early_free: 1,
            self.call: 2,
        }  # fmt: skip
        if self.depth < 2:
            choices |= {self.branch: 1, self.loop: 2}
        if self.depth == 0:
            choices |= {self.diamond: 0.5, self.cycle: 0.5}
        return choices

    def statements(self, count):
        for statement in self.weighted(self.choices(), count):
            statement()

    def text(self, head, *prologue):
        constants = index_constants(range(9))
        constants += ["%true = arith.constant true", "%false = arith.constant false"]
        return "\n".join([f"{head} {{", *constants, *prologue, *self.lines, "}"])


def _helper(kind, rng, callees):
    """The text of one more function, which is added to `callees`."""
    name, sizes = f"f{len(callees)}", rng.choices([4, 4, 4, 8], k=rng.randint(1, 3))
    arguments = [
        Buffer(f"%a{i}", n, rng.choice([None, None, ANY]), OUTSIDE) for i, n in enumerate(sizes)
    ]
    has_output = rng.random() < 0.6
    function = kind(rng, list(callees), arguments[:-1] if has_output else arguments)
    function.statements(rng.randint(1, 5))
    if has_output:
        function.copy(function.temporary(sizes[-1]), arguments[-1])
    result = None
    if rng.random() < 0.3:
        result = function.pick()
        on_stack = any(
            f"{owner} = memref.alloca" in line for owner in result.owners for line in function.lines
        )
        result = None if on_stack else function.cast(result, ANY)
    for buffer in list(function.freeable):
        if not (result and buffer.owners & result.owners) and rng.random() < 0.7:
            function.free(buffer)
    function.emit(f"return {result.name} : {result.type}" if result else "return")
    signature = "".join(f"{a.name}: {a.type}, " for a in arguments) + "%flag: i1"
    head = f"func.func {rng.choice(['private ', ''])}@{name}({signature}){f' -> {result.type}' if result else ''}"
    callees.append(Callee(name, arguments, result))
    return function.text(head)


def program(seed, kind=Function):
    rng, callees = Random(seed), []
    parts = [
        f'memref.global "private" {symbol}{size} : memref<{size}xi32> = '
        f"dense<{list(range(first, first + size))}>"
        for symbol, first in (("@a", 100), ("@b", 200), ("constant @k", 300))
        for size in (2, 4, 8)
    ]
    parts += [_helper(kind, rng, callees) for _ in range(rng.randint(0, 2))]
    main = kind(rng, callees, [])
    main.statements(rng.randint(1, 6))
    for callee in callees:
        main.call(callee)
    for buffer in rng.sample(main.pool, min(len(main.pool), 3)):
        main.show(buffer)
    for buffer in list(main.freeable):
        main.free(buffer)
    main.emit("return")
    parts.append(
        main.text("func.func @main()", f"%flag = arith.constant {rng.choice(['true', 'false'])}")
    )
    return "\n".join(parts) + "\n"


def programs():
    return st.integers(0, 2**48).map(program)
