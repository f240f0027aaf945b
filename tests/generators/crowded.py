"""Short programs in which any op may do anything to any of a few 2x2 buffers.

With so few buffers, each is soon reused, chosen, carried and seen through another view. Conditions
change from one iteration to the next, so what one branch leaves behind another may pick up.
"""

from random import Random
from typing import NamedTuple

from hypothesis import strategies as st

from tests.generators.builder import Builder, index_constants, typed
from tests.generators.copy_cleanup import PASS

__all__ = ["PASS", "program", "programs"]

PLAIN = "memref<2x2xi32>"
ANY = "memref<2x2xi32, strided<[?, ?], offset: ?>>"
TRANSPOSED = "memref<2x2xi32, strided<[1, 2]>>"
ROW = "memref<2xi32, strided<[?], offset: ?>>"
IDENTITY_MAP, TRANSPOSING_MAP = "(i, j) -> (i, j)", "(i, j) -> (j, i)"
PROLOGUE = f"""memref.global "private" @a : {PLAIN} = dense<[[1, 2], [3, 5]]>
memref.global "private" @b : {PLAIN} = dense<[[7, 11], [13, 17]]>
memref.global "private" constant @splat : {PLAIN} = dense<37>
func.func private @show(%m: {ANY}) {{
affine.for %i = 0 to 2 {{
affine.for %j = 0 to 2 {{
%x = memref.load %m[%i, %j] : {ANY}
vector.print %x : i32
}}
}}
return
}}
"""


class Buffer(NamedTuple):
    name: str
    type: str
    owners: frozenset
    """The allocations that it may be a part of."""
    is_row_major: bool = True
    """Two such buffers are identical or disjoint, so that `memref.copy` is defined between them."""

    def __str__(self):
        return f"{self.name} : {self.type}"


class Function(Builder):
    def __init__(self, rng):
        super().__init__(rng)
        self.pool = [Buffer(name, PLAIN, frozenset(["outside"])) for name in ("%a", "%b")]
        self.freeable, self.conditions, self.indices = [], ["%p"], ["%c0", "%c1"]
        self.frees = rng.random() < 0.4

    def pick(self):
        return self.prefer_recent(self.pool, 2, 0.55)

    def scalar(self):
        return self.constant(self.rng.randrange(2, 99))

    def at(self):
        return ", ".join(self.rng.choices(self.indices, k=2))

    def cast(self, buffer, wanted):
        if buffer.type == wanted:
            return buffer
        return buffer._replace(name=self.define_cast(buffer, wanted), type=wanted)

    def allocate(self, buffer_type=PLAIN):
        name = self.define(f"memref.alloc() : {buffer_type}")
        self.freeable.append(Buffer(name, buffer_type, frozenset([name])))
        return self.freeable[-1]

    def row(self, buffer):
        source, index = self.cast(buffer, ANY), self.rng.choice(self.indices)
        text = f"memref.subview {source.name}[{index}, 0] [1, 2] [1, 1] : {ANY} to {ROW}"
        return buffer._replace(name=self.define(text), type=ROW)

    def generic(self, maps, sources, target, payload="linalg.yield #0 : i32"):
        """In `payload`, `#` starts a local name, and `#0`, `#1` and so on are its arguments."""
        tag = self.fresh() + "_"
        names = [f"{tag}{i}" for i in range(len(sources) + 1)]
        self.emit_generic(maps, sources, target, names, payload.replace("#", tag))

    # Writes

    def copy(self, source, target):
        are_apart = not source.owners & target.owners
        if (are_apart or (source.is_row_major and target.is_row_major)) and self.chance(0.8):
            self.emit_copy(source, target)
        else:
            self.emit_linalg_copy(source, target)

    def fill(self, target):
        self.emit_fill(self.scalar(), target)

    def elementwise(self, target, last="#1"):
        maps = [TRANSPOSING_MAP if self.chance(0.15) else IDENTITY_MAP for _ in range(3)]
        body = f"#m = arith.muli #0, {self.scalar()} : i32\n#s = arith.subi #m, {last} : i32\n"
        self.generic(maps, [self.pick(), self.pick()], target, body + "linalg.yield #s : i32")

    def transpose(self, target):
        self.emit(f"linalg.transpose ins({self.pick()}) outs({target}) permutation = [1, 0]")

    def broadcast(self, target):
        dimension = self.rng.randrange(2)
        self.emit(
            f"linalg.broadcast ins({self.row(self.pick())}) outs({target}) dimensions = [{dimension}]"
        )

    def through_three_dimensions(self, target):
        middle = self.allocate("memref<1x2x2xi32>")
        flat, deep = (f"(u, i, j) -> ({each})" for each in ("i, j", "u, i, j"))
        self.generic([flat, deep], [self.pick()], middle)
        if self.chance(0.4):
            self.update()
        self.generic([deep, flat], [middle], target)

    def from_splat(self, target):
        name = self.define(f"memref.get_global @splat : {PLAIN}")
        self.copy(Buffer(name, PLAIN, frozenset()), target)

    def from_another(self, target):
        self.copy(self.pick(), target)

    def overwrite(self, target=None):
        ways = {
            self.elementwise: 10, self.from_another: 10, self.fill: 3, self.transpose: 1,
            self.through_three_dimensions: 1, self.from_splat: 1, self.broadcast: 3,
        }  # fmt: skip
        (write,) = self.weighted(ways)
        write(target or self.pick())

    def update(self):
        target, kind = self.pick(), self.rng.random()
        if kind < 0.3:
            self.elementwise(target, last="#2")
        elif kind < 0.5:
            self.emit(f"linalg.matmul ins({typed(self.pick(), self.pick())}) outs({target})")
        elif kind < 0.8:
            self.emit_store(self.scalar(), target, self.at())
        else:
            self.copy(self.row(self.pick()), self.row(target))

    # New buffers

    def temporary(self):
        buffer = self.allocate()
        self.overwrite(buffer)
        self.pool.append(buffer)

    def duplicate(self):
        source = self.pick()
        if source.type == PLAIN and self.chance(0.15):
            name = self.define_clone(source)
            self.freeable.append(Buffer(name, PLAIN, frozenset([name])))
        else:
            self.copy(source, self.allocate())
        self.pool.append(self.freeable[-1])

    def concatenate(self):
        whole, parts = self.allocate("memref<2x4xi32>"), []
        is_padded = self.chance(0.5)
        if is_padded:
            self.fill(whole)
        for offset in (0, 2):
            half = f"memref<2x2xi32, strided<[4, 1], offset: {offset}>>"
            text = (
                f"memref.subview {whole.name}[0, {offset}] [2, 2] [1, 1] : {whole.type} to {half}"
            )
            parts.append(whole._replace(name=self.define(text), type=half))
            if offset or not is_padded:
                self.from_another(parts[-1])
        self.pool += parts

    def view(self):
        source = self.pick()
        if self.chance(0.5):
            source = self.cast(source, PLAIN if source.type == PLAIN else ANY)
            wanted = TRANSPOSED if source.type == PLAIN else ANY
            text = f"memref.transpose {source.name} (i, j) -> (j, i) : {source.type} to {wanted}"
            self.pool.append(Buffer(self.define(text), wanted, source.owners, is_row_major=False))
        else:
            wanted = self.rng.choice([PLAIN, ANY])
            a, b = self.passed(wanted), self.passed(wanted)
            text = f"arith.select {self.rng.choice(self.conditions)}, {a.name}, {b}"
            self.pool.append(
                Buffer(self.define(text), wanted, a.owners | b.owners, wanted == PLAIN)
            )

    def passed(self, wanted):
        """A buffer of the wanted type, most often the newest."""
        buffer = self.pool[-1] if self.chance(0.6) else self.pick()
        return self.cast(buffer if wanted in (ANY, buffer.type) else self.pool[0], wanted)

    # Control flow

    def show(self, buffer=None):
        buffer = buffer or self.pick()
        self.emit(f"func.call @show({self.cast(buffer, ANY).name}) : ({ANY}) -> ()")

    def forget(self):
        if len(self.pool) > 2:
            self.pool.pop(self.rng.randrange(2, len(self.pool)))
        self.free_all_but(self.pool)

    def free_all_but(self, kept):
        if not self.frees:
            return
        held = frozenset().union(*(buffer.owners for buffer in kept))
        for buffer in [b for b in self.freeable if not b.owners & held]:
            self.freeable.remove(buffer)
            self.emit_dealloc(buffer)

    def block(self, types, arguments=(), body=None):
        """A block that yields buffers of these types. `body` emits its statements."""
        outer = self.pool, self.freeable
        self.pool, self.freeable = [*self.pool, *arguments], []
        self.depth += 1
        (body or self.anything)()
        passed = [self.passed(each) for each in types]
        if arguments and body is None and self.chance(0.6):
            passed[0] = arguments[0]
        self.free_all_but(passed)
        self.emit(f"scf.yield {typed(*passed)}" if passed else "scf.yield")
        self.pool, self.freeable = outer
        self.depth -= 1

    def anything(self):
        self.statements(self.rng.randint(0, 2))
        if self.chance(0.5):
            self.temporary()
            self.interleave()

    def interleave(self):
        """Perhaps emit an unrelated statement."""
        if self.chance(0.25):
            self.statements(1)

    def merges(self, types):
        """Each may be any buffer in sight, or one that is made inside."""
        owners = frozenset().union(*(b.owners for b in self.pool))
        return [Buffer(self.fresh(), each, owners, each == PLAIN) for each in types]

    def some_results(self):
        count = self.rng.choice([0, 1, 1, 1, 2])
        return self.merges(self.rng.choices([PLAIN, PLAIN, ANY], k=count))

    def open_region(self, head, results):
        if results:
            names = ", ".join(result.name for result in results)
            head = f"{names} = {head} -> ({', '.join(result.type for result in results)})"
        self.emit(f"{head} {{")

    def branch(self, copied=0.6):
        results = self.some_results()
        self.open_region(f"scf.if {self.rng.choice(self.conditions[-2:])}", results)
        for closing in ("} else {", "}"):
            self.block([result.type for result in results])
            self.emit(closing)
        if results and self.chance(copied):
            self.interleave()
            self.copy(results[0], self.pick())
        if self.chance(0.6):
            self.pool += results

    def loop(self, body=None):
        counter, results = self.fresh(), self.some_results()
        arguments = self.merges([result.type for result in results])
        starts = ", ".join(f"{each.name} = {self.passed(each.type).name}" for each in arguments)
        head = f"scf.for {counter} = %c0 to %c{self.rng.choice([0, 2, 3, 3, 3])} step %c1"
        self.open_region(f"{head} iter_args({starts})" if results else head, results)
        self.indices.append(self.define(f"arith.andi {counter}, %c1 : index"))
        for value in ("%c0", "%c1"):
            self.conditions.append(self.define(f"arith.cmpi eq, {counter}, {value} : index"))
        self.block([result.type for result in results], arguments, body)
        del self.conditions[-2:], self.indices[-1]
        self.emit("}")
        self.pool += results

    # Patterns that bufferizers leave, with anything in between

    def perhaps_stop_using(self, buffer):
        if self.chance(0.8):
            self.pool[2:] = [each for each in self.pool[2:] if each is not buffer]

    def compute_and_copy(self):
        self.temporary()
        draft = self.pool[-1]
        self.interleave()
        target = self.allocate() if self.chance(0.5) else self.pick()
        self.copy(draft, target)
        self.perhaps_stop_using(draft)
        self.pool.append(target)
        self.interleave()
        self.rng.choice([self.update, self.overwrite, self.interleave])()
        self.show(target)

    def carry(self):
        self.temporary()
        scratch = self.pool[-1]
        self.perhaps_stop_using(scratch)

        def body():
            self.interleave()
            self.elementwise(scratch, last=self.rng.choice(["#1", "#2"]))
            self.interleave()
            self.copy(scratch, self.allocate())
            self.pool.append(self.freeable[-1])
            self.rng.choice([self.interleave, self.interleave, self.view])()

        self.loop(body)
        self.interleave()
        self.show(self.pool[-1])

    def share(self):
        """Several ops start from copies of one buffer."""
        first = self.allocate()
        self.rng.choice([self.fill, self.broadcast, self.broadcast])(first)
        self.pool.insert(2, first)
        for _ in range(2):
            self.interleave()
            second = self.allocate() if self.chance(0.7) else self.pick()
            self.copy(first, second)
            self.pool.append(second)
            self.update()
            self.show(second)
        self.perhaps_stop_using(first)

    def update_in_a_loop(self):
        self.temporary()
        state = self.pool[-1]
        self.loop()
        result = self.pool[-1]
        self.rng.choice([self.concatenate, self.overwrite])()
        self.show(self.pool[-1])
        self.perhaps_stop_using(state)
        self.perhaps_stop_using(result)

    def choose_each_time(self):
        self.temporary()
        scratch = self.pool[-1]
        self.loop(lambda: self.branch(copied=1))
        self.perhaps_stop_using(scratch)

    def statements(self, count):
        choices = {
            self.temporary: 3, self.duplicate: 2, self.overwrite: 6, self.update: 2, self.show: 3,
            self.concatenate: 1, self.view: 1, self.compute_and_copy: 2, self.share: 1,
        }  # fmt: skip
        if self.depth < 2:
            choices |= {self.branch: 2, self.loop: 1}
        if self.depth == 0:
            choices |= {self.carry: 2, self.choose_each_time: 2, self.update_in_a_loop: 2}
        for statement in self.weighted(choices, count):
            statement()


def program(seed):
    rng = Random(seed)
    function = Function(rng)
    for _ in range(rng.randint(2, 5)):
        function.statements(1)
        if function.chance(0.15):
            function.forget()
    for buffer in function.pool[2:]:
        if function.chance(0.3):
            function.show(buffer)
    result = function.passed(ANY)
    function.free_all_but([result])
    second = rng.choice("abbb")
    calls = [
        f"%r{flag} = func.call @f(%a, %{second}, %{flag}) : ({PLAIN}, {PLAIN}, i1) -> {ANY}\n"
        f"func.call @show(%r{flag}) : ({ANY}) -> ()"
        for flag in ("true", "false")
    ]
    shown = [f"%any{g} = memref.cast %{g} : {PLAIN} to {ANY}\nfunc.call @show(%any{g}) : ({ANY}) -> ()" for g in "ab"]  # fmt: skip
    return "\n".join([
        f"{PROLOGUE}func.func private @f(%a: {PLAIN}, %b: {PLAIN}, %p: i1) -> {ANY} {{",
        *index_constants(range(4)),
        *function.lines,
        f"return {result}\n}}\nfunc.func @main() {{",
        *(f"%{flag} = arith.constant {flag}" for flag in ("true", "false")),
        *(f"%{g} = memref.get_global @{g} : {PLAIN}" for g in "ab"),
        *calls, *shown, "return\n}\n",
    ])  # fmt: skip


def programs():
    return st.integers(0, 2**48).map(program)
