"""Short programs in which any op may do anything to any of a few 2x2 buffers.

With so few buffers, each is soon reused, chosen, carried and seen through another view. Conditions
change from one iteration to the next, so what one branch leaves behind another may pick up.
"""

from random import Random
from typing import NamedTuple

from hypothesis import strategies as st

from tests.generators.copy_cleanup import PASS

__all__ = ["PASS", "program", "programs"]

PLAIN = "memref<2x2xi32>"
ANY = "memref<2x2xi32, strided<[?, ?], offset: ?>>"
TURNED = "memref<2x2xi32, strided<[1, 2]>>"
ROW = "memref<2xi32, strided<[?], offset: ?>>"
STRAIGHT, CROSSED = "affine_map<(i, j) -> (i, j)>", "affine_map<(i, j) -> (j, i)>"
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
    is_straight: bool = True
    """Two such buffers are the same or apart, so that `memref.copy` is defined between them."""

    def __str__(self):
        return f"{self.name} : {self.type}"


def _listed(buffers):
    return f"{', '.join(b.name for b in buffers)} : {', '.join(b.type for b in buffers)}"


class Function:
    def __init__(self, rng):
        self.rng, self.lines, self.count, self.depth = rng, [], 0, 0
        self.pool = [Buffer(name, PLAIN, frozenset(["outside"])) for name in ("%a", "%b")]
        self.own, self.conditions, self.indices = [], ["%p"], ["%c0", "%c1"]
        self.frees = rng.random() < 0.4

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def define(self, text):
        self.lines.append(f"{(name := self.fresh())} = {text}")
        return name

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self):
        return self.rng.choice(self.pool[-2:] if self.chance(0.55) else self.pool)

    def scalar(self):
        return self.define(f"arith.constant {self.rng.randrange(2, 99)} : i32")

    def at(self):
        return ", ".join(self.rng.choices(self.indices, k=2))

    def cast(self, buffer, type):
        if buffer.type == type:
            return buffer
        return buffer._replace(name=self.define(f"memref.cast {buffer} to {type}"), type=type)

    def allocate(self, type=PLAIN):
        name = self.define(f"memref.alloc() : {type}")
        self.own.append(Buffer(name, type, frozenset([name])))
        return self.own[-1]

    def row(self, buffer):
        source, index = self.cast(buffer, ANY), self.rng.choice(self.indices)
        text = f"memref.subview {source.name}[{index}, 0] [1, 2] [1, 1] : {ANY} to {ROW}"
        return buffer._replace(name=self.define(text), type=ROW)

    def generic(self, maps, sources, target, body, loops=2):
        tag, kinds = self.fresh(), ", ".join(['"parallel"'] * loops)
        arguments = ", ".join(f"{tag}_{i}: i32" for i in range(len(sources) + 1))
        self.lines.append(
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}], iterator_types = [{kinds}]}}"
            f" ins({_listed(sources)}) outs({target}) {{\n^bb0({arguments}):\n"
            f"{body.replace('#', tag + '_')}\n}}"
        )

    # Writes

    def copy(self, source, target):
        are_apart = not source.owners & target.owners
        if (are_apart or (source.is_straight and target.is_straight)) and self.chance(0.8):
            self.lines.append(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}")  # fmt: skip
        else:
            self.lines.append(f"linalg.copy ins({source}) outs({target})")

    def fill(self, target):
        self.lines.append(f"linalg.fill ins({self.scalar()} : i32) outs({target})")

    def elementwise(self, target, last="#1"):
        maps = [CROSSED if self.chance(0.15) else STRAIGHT for _ in range(3)]
        body = f"#m = arith.muli #0, {self.scalar()} : i32\n#s = arith.subi #m, {last} : i32\n"
        self.generic(maps, [self.pick(), self.pick()], target, body + "linalg.yield #s : i32")

    def transpose(self, target):
        self.lines.append(f"linalg.transpose ins({self.pick()}) outs({target}) permutation = [1, 0]")  # fmt: skip

    def broadcast(self, target):
        dimension = self.rng.randrange(2)
        self.lines.append(f"linalg.broadcast ins({self.row(self.pick())}) outs({target}) dimensions = [{dimension}]")  # fmt: skip

    def through_three_dimensions(self, target):
        middle = self.allocate("memref<1x2x2xi32>")
        flat, deep = (f"affine_map<(u, i, j) -> ({each})>" for each in ("i, j", "u, i, j"))
        self.generic([flat, deep], [self.pick()], middle, "linalg.yield #0 : i32", loops=3)
        if self.chance(0.4):
            self.update()
        self.generic([deep, flat], [middle], target, "linalg.yield #0 : i32", loops=3)

    def from_splat(self, target):
        self.copy(Buffer(self.define(f"memref.get_global @splat : {PLAIN}"), PLAIN, frozenset()), target)  # fmt: skip

    def from_another(self, target):
        self.copy(self.pick(), target)

    def overwrite(self, target=None):
        ways = {
            self.elementwise: 10, self.from_another: 10, self.fill: 3, self.transpose: 1,
            self.through_three_dimensions: 1, self.from_splat: 1, self.broadcast: 3,
        }  # fmt: skip
        self.rng.choices([*ways], [*ways.values()])[0](target or self.pick())

    def update(self):
        target, kind = self.pick(), self.rng.random()
        if kind < 0.3:
            self.elementwise(target, last="#2")
        elif kind < 0.5:
            self.lines.append(f"linalg.matmul ins({_listed([self.pick(), self.pick()])}) outs({target})")  # fmt: skip
        elif kind < 0.8:
            self.lines.append(f"memref.store {self.scalar()}, {target.name}[{self.at()}] : {target.type}")  # fmt: skip
        else:
            self.copy(self.row(self.pick()), self.row(target))

    # New buffers

    def temporary(self):
        self.overwrite(buffer := self.allocate())
        self.pool.append(buffer)

    def duplicate(self):
        source = self.pick()
        if source.type == PLAIN and self.chance(0.15):
            name = self.define(f"bufferization.clone {source} to {PLAIN}")
            self.own.append(Buffer(name, PLAIN, frozenset([name])))
        else:
            self.copy(source, self.allocate())
        self.pool.append(self.own[-1])

    def concatenate(self):
        whole, parts = self.allocate("memref<2x4xi32>"), []
        is_padded = self.chance(0.5)
        if is_padded:
            self.fill(whole)
        for offset in (0, 2):
            type = f"memref<2x2xi32, strided<[4, 1], offset: {offset}>>"
            text = (
                f"memref.subview {whole.name}[0, {offset}] [2, 2] [1, 1] : {whole.type} to {type}"
            )
            parts.append(whole._replace(name=self.define(text), type=type))
            if offset or not is_padded:
                self.from_another(parts[-1])
        self.pool += parts

    def view(self):
        source = self.pick()
        if self.chance(0.5):
            source = self.cast(source, PLAIN if source.type == PLAIN else ANY)
            type = TURNED if source.type == PLAIN else ANY
            text = f"memref.transpose {source.name} (i, j) -> (j, i) : {source.type} to {type}"
            self.pool.append(Buffer(self.define(text), type, source.owners, is_straight=False))
        else:
            type = self.rng.choice([PLAIN, ANY])
            a, b = self.passed(type), self.passed(type)
            text = f"arith.select {self.rng.choice(self.conditions)}, {a.name}, {b}"
            self.pool.append(Buffer(self.define(text), type, a.owners | b.owners, type == PLAIN))

    def passed(self, type):
        """A buffer of this type, most often the newest."""
        buffer = self.pool[-1] if self.chance(0.6) else self.pick()
        return self.cast(buffer if type in (ANY, buffer.type) else self.pool[0], type)

    # Control flow

    def show(self, buffer=None):
        buffer = buffer or self.pick()
        self.lines.append(f"func.call @show({self.cast(buffer, ANY).name}) : ({ANY}) -> ()")

    def forget(self):
        if len(self.pool) > 2:
            self.pool.pop(self.rng.randrange(2, len(self.pool)))
        self.free_all_but(self.pool)

    def free_all_but(self, kept):
        held = frozenset().union(*(buffer.owners for buffer in kept))
        for buffer in [b for b in self.own if self.frees and not b.owners & held]:
            self.own.remove(buffer)
            self.lines.append(f"memref.dealloc {buffer}")

    def block(self, types, arguments=(), body=None):
        outer = self.pool, self.own
        self.pool, self.own, self.depth = [*self.pool, *arguments], [], self.depth + 1
        (body or self.anything)()
        passed = [self.passed(type) for type in types]
        if arguments and body is None and self.chance(0.6):
            passed[0] = arguments[0]
        self.free_all_but(passed)
        self.lines.append(f"scf.yield {_listed(passed)}" if passed else "scf.yield")
        (self.pool, self.own), self.depth = outer, self.depth - 1

    def anything(self):
        self.statements(self.rng.randint(0, 2))
        if self.chance(0.5):
            self.temporary()
            self.meddle()

    def meddle(self):
        self.statements(self.chance(0.25))

    def merges(self, types):
        """Each may be any buffer in sight, or one that is made inside."""
        owners = frozenset().union(*(b.owners for b in self.pool))
        return [Buffer(self.fresh(), type, owners, type == PLAIN) for type in types]

    def region_op(self, text):
        """Returns the results."""
        results = self.merges(self.rng.choices([PLAIN, PLAIN, ANY], k=self.rng.choice([0, 1, 1, 1, 2])))  # fmt: skip
        types = [result.type for result in results]
        head = text(types) + f" -> ({', '.join(types)})" * bool(types)
        self.lines.append(f"{', '.join(r.name for r in results)}{' = ' * bool(types)}{head} {{")
        return results

    def branch(self, copied=0.6):
        results = self.region_op(lambda _: f"scf.if {self.rng.choice(self.conditions[-2:])}")
        for closing in ("} else {", "}"):
            self.block([result.type for result in results])
            self.lines.append(closing)
        if results and self.chance(copied):
            self.meddle()
            self.copy(results[0], self.pick())
        if self.chance(0.6):
            self.pool += results

    def loop(self, body=None):
        counter, arguments = self.fresh(), []

        def head(types):
            arguments.extend(self.merges(types))
            starts = ", ".join(f"{each.name} = {self.passed(each.type).name}" for each in arguments)
            trips = self.rng.choice([0, 2, 3, 3, 3])
            return f"scf.for {counter} = %c0 to %c{trips} step %c1" + f" iter_args({starts})" * bool(types)  # fmt: skip

        results = self.region_op(head)
        self.indices.append(self.define(f"arith.andi {counter}, %c1 : index"))
        for value in ("%c0", "%c1"):
            self.conditions.append(self.define(f"arith.cmpi eq, {counter}, {value} : index"))
        self.block([result.type for result in results], arguments, body)
        del self.conditions[-2:], self.indices[-1]
        self.lines.append("}")
        self.pool += results

    # Idioms, with anything in between

    def give_up(self, buffer):
        if self.chance(0.8):
            self.pool[2:] = [each for each in self.pool[2:] if each is not buffer]

    def hand_over(self):
        self.temporary()
        draft = self.pool[-1]
        self.meddle()
        target = self.allocate() if self.chance(0.5) else self.pick()
        self.copy(draft, target)
        self.give_up(draft)
        self.pool.append(target)
        self.meddle()
        self.rng.choice([self.update, self.overwrite, self.meddle])()
        self.show(target)

    def carry(self):
        self.temporary()
        scratch = self.pool[-1]
        self.give_up(scratch)

        def body():
            self.meddle()
            self.elementwise(scratch, last=self.rng.choice(["#1", "#2"]))
            self.meddle()
            self.copy(scratch, self.allocate())
            self.pool.append(self.own[-1])
            self.rng.choice([self.meddle, self.meddle, self.view])()

        self.loop(body)
        self.meddle()
        self.show(self.pool[-1])

    def share(self):
        """Several ops start from the same contents."""
        self.rng.choice([self.fill, self.broadcast, self.broadcast])(first := self.allocate())
        self.pool.insert(2, first)
        for _ in range(2):
            self.meddle()
            self.copy(first, second := self.allocate() if self.chance(0.7) else self.pick())
            self.pool.append(second)
            self.update()
            self.show(second)
        self.give_up(first)

    def update_in_a_loop(self):
        self.temporary()
        state = self.pool[-1]
        self.loop()
        result = self.pool[-1]
        self.rng.choice([self.concatenate, self.overwrite])()
        self.show(self.pool[-1])
        self.give_up(state)
        self.give_up(result)

    def choose_each_time(self):
        self.temporary()
        scratch = self.pool[-1]
        self.loop(lambda: self.branch(copied=1))
        self.give_up(scratch)

    def statements(self, count):
        choices = {
            self.temporary: 3, self.duplicate: 2, self.overwrite: 6, self.update: 2, self.show: 3,
            self.concatenate: 1, self.view: 1, self.hand_over: 2, self.share: 1,
        }  # fmt: skip
        if self.depth < 2:
            choices |= {self.branch: 2, self.loop: 1}
        if self.depth == 0:
            choices |= {self.carry: 2, self.choose_each_time: 2, self.update_in_a_loop: 2}
        for statement in self.rng.choices([*choices], [*choices.values()], k=count):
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
        *(f"%c{n} = arith.constant {n} : index" for n in range(4)),
        *function.lines,
        f"return {result}\n}}\nfunc.func @main() {{",
        *(f"%{flag} = arith.constant {flag}" for flag in ("true", "false")),
        *(f"%{g} = memref.get_global @{g} : {PLAIN}" for g in "ab"),
        *calls, *shown, "return\n}\n",
    ])  # fmt: skip


def programs():
    return st.integers(0, 2**48).map(program)
