"""Buffer programs that are well defined and full of copies, views, merges, calls and frees.

`@main` prints what it ends with, so the programs also run under mlir-runner.
"""

from contextlib import contextmanager
from random import Random
from typing import NamedTuple

from hypothesis import strategies as st

from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass

PASS = CopyCleanupPass()

OUTSIDE = frozenset(["outside"])
ANY = ("?", "?")


class Buffer(NamedTuple):
    name: str
    size: int
    layout: tuple | None  # A stride and an offset, or the identity.
    owners: frozenset  # The allocations that it may be a part of.
    dynamic: bool = False
    writable: bool = True
    tile: bool = True  # Two tiles of one size are the same or apart, never half on each other.

    @property
    def type(self):
        layout = f", strided<[{self.layout[0]}], offset: {self.layout[1]}>" if self.layout else ""
        return f"memref<{'?' if self.dynamic else self.size}xi32{layout}>"


class Callee(NamedTuple):
    name: str
    arguments: list
    result: Buffer | None


class Function:
    def __init__(self, rng, callees, arguments):
        self.rng, self.callees = rng, callees
        self.lines, self.count, self.depth = [], 0, 0
        self.pool = list(arguments)
        self.freeable = []
        self.conditions = ["%true", "%false", "%flag", "%flag"]

    def fresh(self, prefix="%v"):
        self.count += 1
        return f"{prefix}{self.count}"

    def emit(self, line):
        self.lines.append(line)

    def define(self, text):
        name = self.fresh()
        self.emit(f"{name} = {text}")
        return name

    def chance(self, p):
        return self.rng.random() < p

    def pick(self, size=None, writable=False, apart_from=None):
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
            return self.rng.choice(fits[-3:] if self.chance(0.5) else fits)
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
        sizes = f"%c{size}" * buffer.dynamic
        alignment = " {alignment = 64 : i64}" * self.chance(0.3)
        self.emit(f"{name} = memref.alloc{'a' * on_stack}({sizes}){alignment} : {buffer.type}")
        if not on_stack:
            self.freeable.append(buffer)
        return buffer

    def subview(self, source, size, step=1, index=None):
        start = self.rng.randrange(0, source.size, size) if step == 1 else self.rng.randrange(step)
        at = index or (f"%c{start}" if self.chance(0.2) else start)
        stride, offset = source.layout or (1, 0)
        known = offset != "?" and isinstance(at, int) and (stride != "?" or at == 0)
        layout = (
            "?" if stride == "?" else stride * step,
            offset + (at and at * stride) if known else "?",
        )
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
        return wanted._replace(
            name=self.define(f"memref.cast {buffer.name} : {buffer.type} to {wanted.type}")
        )

    def scalar(self):
        return self.define(f"arith.constant {self.rng.randrange(10, 99)} : i32")

    def index(self, buffer):
        return f"%c{self.rng.randrange(buffer.size)}"

    def load(self, buffer):
        return self.define(f"memref.load {buffer.name}[{self.index(buffer)}] : {buffer.type}")

    def copy(self, source, target):
        if self.chance(0.2):
            self.emit(
                f"linalg.copy ins({source.name} : {source.type}) outs({target.name} : {target.type})"
            )
        else:
            self.emit(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}")

    def fill(self, target):
        self.emit(f"linalg.fill ins({self.scalar()} : i32) outs({target.name} : {target.type})")

    def compute(self, target, accumulate):
        source = self.pick(target.size)
        order = f"{target.size - 1} - i" if self.chance(0.5) else "i"
        x, old, new, k = self.fresh(), self.fresh(), self.fresh(), self.scalar()
        self.emit(
            f"linalg.generic {{indexing_maps = [affine_map<(i) -> ({order})>, affine_map<(i) -> (i)>], "
            f'iterator_types = ["parallel"]}} ins({source.name} : {source.type}) outs({target.name} : {target.type}) {{\n'
            f"^bb0({x}: i32, {old}: i32):\n{new} = arith.addi {x}, {old if accumulate else k} : i32\n"
            f"linalg.yield {new} : i32\n}}"
        )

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

    def free(self, buffer):
        self.freeable.remove(buffer)
        self.pool = [b for b in self.pool if not b.owners & buffer.owners]
        if self.chance(0.15):
            results = "%b{0}, %o{0}, %n{0}, %s{0}".format(self.fresh(""))
            self.emit(
                f"{results} = memref.extract_strided_metadata {buffer.name} : {buffer.type} -> memref<i32>, index, index, index"
            )
            self.emit(f"memref.dealloc {results.split(',')[0]} : memref<i32>")
        else:
            buffer = self.cast(buffer, None, dynamic=True) if self.chance(0.15) else buffer
            self.emit(f"memref.dealloc {buffer.name} : {buffer.type}")

    @contextmanager
    def scope(self, keep=frozenset()):
        """Names made inside are forgotten, and allocations freed unless they are in `kept`."""
        outer, kept = (list(self.pool), self.freeable), set(keep)
        self.freeable, self.depth = [], self.depth + 1
        yield kept
        for buffer in list(self.freeable):
            if not buffer.owners & kept and self.chance(0.8):
                self.free(buffer)
        (self.pool, self.freeable), self.depth = outer, self.depth - 1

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
        self.emit(f"memref.store {value}, {target.name}[{self.index(target)}] : {target.type}")

    def observe(self):
        buffer = self.pick()
        if self.chance(0.15):
            size = self.define(f"memref.dim {buffer.name}, %c0 : {buffer.type}")
            self.emit(f"vector.print {size} : index")
        else:
            self.emit(f"vector.print {self.load(buffer)} : i32")

    def update(self):
        target = self.pick(writable=True)
        self.fill(target) if self.chance(0.25) else self.compute(target, self.chance(0.7))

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

    def arm(self, size):
        with self.scope() as kept:
            self.statements(self.rng.randint(1, 3))
            passed = size and self.cast(self.pick(size), ANY)
            kept |= passed.owners if passed else set()
        return passed

    def branch(self):
        size, name = self.rng.choice([None, 4]), self.fresh()
        type = Buffer("", 4, ANY, OUTSIDE).type
        self.emit(
            f"{f'{name} = ' * bool(size)}scf.if {self.rng.choice(self.conditions)}{f' -> ({type})' * bool(size)} {{"
        )
        arms = []
        for closing in ("} else {", "}"):
            arms.append(self.arm(size))
            self.emit(f"scf.yield {arms[-1].name} : {type}\n{closing}" if size else closing)
        if size:
            self.add(self.merged(name, ANY, *arms))

    def carried(self, name, start):
        """What a loop carries may be any buffer that is in sight, or one made in the loop."""
        owners = frozenset([name]).union(OUTSIDE, *(b.owners for b in self.pool))
        return Buffer(name, start.size, ANY, owners, writable=False, tile=False)

    def loop(self):
        counter, trips = self.fresh(), self.rng.choice([0, 2, 2, 3])
        head = f"scf.for {counter} = %c0 to %c{trips} step %c1"
        start = self.cast(self.pick(), ANY) if self.chance(0.4) else None
        result = start and self.carried(self.fresh(), start)
        inner = result and result._replace(name=self.fresh())
        self.emit(
            f"{result.name} = {head} iter_args({inner.name} = {start.name}) -> ({start.type}) {{"
            if start
            else f"{head} {{"
        )
        with self.scope() as kept:
            if start:
                self.add(inner)
            elif tiled := [b for b in self.pool if b.size == 8 and b.writable and b.tile]:
                at = self.define(f"arith.muli {counter}, %c2 : index")
                self.subview(self.rng.choice(tiled), 2, index=at)
            self.statements(self.rng.randint(1, 4))
            passed = start and self.cast(self.pick(start.size), ANY)
            kept |= passed.owners if passed else set()
        self.emit(f"scf.yield {passed.name} : {passed.type}\n}}" if start else "}")
        if start:
            self.add(result)

    def diamond(self):
        labels, name, arms = [self.fresh("^b") for _ in range(3)], self.fresh(), []
        self.emit(f"cf.cond_br {self.rng.choice(self.conditions)}, {labels[0]}, {labels[1]}")
        for label in labels[:2]:
            self.emit(f"{label}:")
            arms.append(self.arm(4))
            self.emit(f"cf.br {labels[2]}({arms[-1].name} : {arms[-1].type})")
        self.emit(f"{labels[2]}({name}: {arms[0].type}):")
        self.add(self.merged(name, ANY, *arms))

    def cycle(self):
        head, tail, done, counter = (
            self.fresh("^b"),
            self.fresh("^b"),
            self.fresh("^b"),
            self.fresh(),
        )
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
            passed = self.cast(self.pick(start.size), ANY)
            kept |= passed.owners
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
        choices = self.choices()
        for statement in self.rng.choices([*choices], [*choices.values()], k=count):
            statement()

    def text(self, head, *prologue):
        constants = [f"%c{n} = arith.constant {n} : index" for n in range(9)]
        constants += ["%true = arith.constant true", "%false = arith.constant false"]
        return "\n".join([f"{head} {{", *constants, *prologue, *self.lines, "}"])


def _helper(kind, rng, callees):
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
        f'memref.global "private" {"constant " * (name == "k")}@{name}{size} : memref<{size}xi32> = '
        f"dense<{list(range(first, first + size))}>"
        for name, first in (("a", 100), ("b", 200), ("k", 300))
        for size in (2, 4, 8)
    ]
    parts += [_helper(kind, rng, callees) for _ in range(rng.randint(0, 2))]
    main = kind(rng, callees, [])
    main.statements(rng.randint(1, 6))
    for callee in callees:
        main.call(callee)
    for buffer in rng.sample(main.pool, min(len(main.pool), 3)):
        for i in range(buffer.size):
            value = main.define(f"memref.load {buffer.name}[%c{i}] : {buffer.type}")
            main.emit(f"vector.print {value} : i32")
    for buffer in list(main.freeable):
        main.free(buffer)
    main.emit("return")
    parts.append(
        main.text("func.func @main()", f"%flag = arith.constant {rng.choice(['true', 'false'])}")
    )
    return "\n".join(parts) + "\n"


def programs():
    return st.integers(0, 2**48).map(program)
