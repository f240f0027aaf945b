"""Programs that reuse a buffer for one value after another, in the patterns that bufferizers leave.

Between the steps of a pattern, any other statement may touch, view, pass on or free its buffers.
"""

from contextlib import contextmanager

from hypothesis import strategies as st

from tests.generators import copy_cleanup
from tests.generators.builder import Value, typed
from tests.generators.copy_cleanup import ANY, OUTSIDE, PASS, Buffer, Function

__all__ = ["PASS", "program", "programs"]

ROW = "memref<4xi32>"
PROLOGUE = (
    "".join(
        f'memref.global "private" {kind} @{name}{size} : memref<{size}xi32> = dense<-{size}>\n'
        for name, kind in (("splat", "constant"), ("loose", ""))
        for size in (2, 4, 8)
    )
    + f"""func.func @apart(%a: {ROW} {{llvm.noalias}}, %b: {ROW}, %c: {ROW}) -> {ROW} {{
%t = memref.alloc() : {ROW}
%u = memref.alloc() : {ROW}
linalg.add ins(%b, %c : {ROW}, {ROW}) outs(%t : {ROW})
linalg.mul ins(%t, %b : {ROW}, {ROW}) outs(%u : {ROW})
linalg.sub ins(%u, %c : {ROW}, {ROW}) outs(%t : {ROW})
memref.copy %t, %a : {ROW} to {ROW}
memref.copy %u, %c : {ROW} to {ROW}
memref.dealloc %t : {ROW}
memref.dealloc %u : {ROW}
return %a : {ROW}
}}
"""
)


class ReusingFunction(Function):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.alive = []
        """The buffers that an unfinished pattern still needs."""

    @contextmanager
    def keeping_alive(self, *buffers):
        """The statements inside do not free `buffers`."""
        self.alive += buffers
        yield
        del self.alive[len(self.alive) - len(buffers) :]

    def early_free(self):
        held = frozenset().union(*(buffer.owners for buffer in self.alive))
        if free := [buffer for buffer in self.freeable if not buffer.owners & held]:
            self.free(self.rng.choice(free))

    def interleave(self, *buffers):
        """Perhaps emit unrelated statements, which most likely use one of `buffers`."""
        with self.keeping_alive(*buffers):
            while self.chance(0.3):
                self.pool += [self.rng.choice(buffers)] * 2
                simple = [self.store, self.observe, self.update, self.view, self.select]
                self.rng.choice([*simple, *simple, self.early_free, self.call, self.copy_out])()

    def forward(self, maps, source, target):
        """A `linalg.generic` that only moves elements."""
        self.emit_generic(maps, [source], target, ["%in", "%out"], "linalg.yield %in : i32")

    @contextmanager
    def perhaps_nested(self, probability):
        """The statements inside may run once, never or several times."""
        if self.depth > 2 or not self.chance(probability):
            yield
            return
        loop = f"scf.for {self.fresh()} = %c0 to %c{self.rng.choice([0, 2, 3])} step %c1"
        self.emit(
            self.rng.choice([loop, loop, f"scf.if {self.rng.choice(self.conditions)}"]) + " {"
        )
        with self.scope():
            yield
        self.emit("}")

    def elementwise(self, target, *sources):
        """Now and then it reads one source backwards."""
        orders = [f"{target.size - 1} - i" if self.chance(0.12) else "i" for _ in sources]
        maps = [f"(i) -> ({order})" for order in (*orders, "i")]
        k, tag = self.scalar(), self.fresh()
        inputs = [f"{tag}_{i}" for i in range(len(sources))]
        self.emit_generic(
            maps,
            sources,
            target,
            [*inputs, f"{tag}_out"],
            f"{tag}_a = arith.muli {inputs[0]}, {k} : i32",
            f"{tag}_b = arith.subi {tag}_a, {inputs[-1]} : i32",
            f"linalg.yield {tag}_b : i32",
        )

    def write_vector(self, target, source, is_masked=False):
        vector = f"vector<{target.size}xi32>"
        value = self.define(f"vector.broadcast {self.load(source)} : i32 to {vector}")
        value = self.define(f"vector.insert {self.scalar()}, {value}[1] : i32 into {vector}")
        operands = f"{value}, {target.name}[%c0]"
        if is_masked:
            operands += ", " + self.define(f"vector.constant_mask [1] : vector<{target.size}xi1>")
        self.emit(
            f"vector.transfer_write {operands} {{in_bounds = [true]}} : {vector}, {target.type}"
        )

    def overwrite(self, target, *wanted):
        """Write all of the allocation `target`, often from the `wanted` buffers."""
        kind, source = self.rng.random(), self.pick(target.size)
        if kind < 0.55:
            self.elementwise(
                target, *self.rng.sample([*wanted, source], self.rng.randint(1, 1 + len(wanted)))
            )
        elif kind < 0.7:
            self.write_vector(target, self.rng.choice([*wanted, source]))
        elif kind < 0.85:
            self.fill(target)
            self.compute(target, accumulate=True)
        else:
            self.copy(self.pick(target.size, apart_from=target._replace(tile=False)), target)

    def computed(self, size=None, *wanted):
        buffer = self.allocate(size)
        self.overwrite(buffer, *wanted)
        return self.add(buffer)

    def copy(self, source, target):
        if self.chance(0.85):
            super().copy(source, target)
        else:
            self.forward(["(i) -> (i)", "(i) -> (i)"], source, target)

    def pad(self, source):
        padded = self.allocate(8)
        self.fill(padded)
        self.copy(source, self.subview(padded, source.size, step=self.rng.choice([1, 1, 2])))
        return self.add(padded)

    def copy_somewhere(self, source):
        kind = self.rng.random()
        if kind < 0.45 and source.size < 8:
            return self.pad(source)
        target = self.allocate(source.size) if kind < 0.7 else self.pick(source.size, True, source)
        self.copy(source, target)
        return self.add(target)

    # Patterns

    def reused_scratch(self):
        scratch, copies = self.computed(self.rng.choice([2, 4])), []
        with self.keeping_alive(scratch), self.perhaps_nested(0.3):
            for _ in range(self.rng.randint(1, 3)):
                if self.chance(0.7):
                    copies.append(self.copy_somewhere(scratch))
                with self.keeping_alive(*copies):
                    self.interleave(scratch, *copies)
                    with self.perhaps_nested(0.15):
                        if self.chance(0.1):
                            self.write_vector(scratch, self.pick(), is_masked=True)
                        else:
                            self.overwrite(scratch, scratch)
                    self.interleave(scratch)
            with self.keeping_alive(*copies):
                copies.append(self.copy_somewhere(scratch))
            for copy in copies:
                self.show(copy)
        if self.chance(0.3):
            self.show(scratch)
        if self.chance(0.6):
            self.stop_using(scratch)

    def shared_fill(self):
        size = self.rng.choice([2, 4, 4, 8])
        if self.chance(0.35):
            name = self.rng.choice(["splat", "splat", "loose"])
            value = self.define(f"memref.get_global @{name}{size} : memref<{size}xi32>")
            source = self.add(Buffer(value, size, None, OUTSIDE, writable=name == "loose"))
        else:
            source = self.add(self.allocate(size)) if self.chance(0.7) else self.pick(size, True)
            self.fill(source)
            if self.chance(0.2) and size > 2:
                self.fill(self.subview(source, size // 2))
        for _ in range(self.rng.randint(1, 3)):
            with self.keeping_alive(source), self.perhaps_nested(0.25):
                self.interleave(source)
                is_part = size > 2 and source.tile and self.chance(0.2)
                target = self.copy_somewhere(self.subview(source, size // 2) if is_part else source)
                self.compute(target, accumulate=True)
                self.show(target)
                self.interleave(source)

    def copy_back(self):
        state = self.pick(writable=True)
        with self.keeping_alive(state), self.perhaps_nested(0.5):
            draft = self.computed(state.size, state, state)
            self.interleave(state, draft)
            self.copy(draft, state)
            self.interleave(state, draft)
        self.show(state)

    def copy_then_update(self):
        source = self.pick()
        draft = self.allocate(source.size)
        self.copy(source, self.add(draft))
        self.interleave(source, draft)
        target = source if source.writable and self.chance(0.3) else draft
        self.elementwise(target, *self.rng.sample([draft, self.pick(draft.size)], 2))
        self.interleave(source, draft)
        self.show(self.copy_somewhere(target) if target.tile else target)
        self.show(source)

    def unit_dimensions(self):
        """Copy a row to a buffer of two dimensions and back. The first copy may broadcast."""
        source = self.computed(4) if self.chance(0.5) else self.pick(4)
        shape, loops, wide = self.rng.choice(
            [
                ("1x4", "i, u", "u, i"),
                ("4x1", "i, u", "i, u"),
                ("1x4", "i", "0, i"),
                ("2x4", "i, u", "u, i"),
            ]
        )
        row_map, wide_map = f"({loops}) -> (i)", f"({loops}) -> ({wide})"
        wide_type = f"memref<{shape}xi32>"
        middle = Value(self.define(f"memref.alloc() : {wide_type}"), wide_type)
        self.forward([row_map, wide_map], source, middle)
        self.interleave(source)
        if self.chance(0.3):
            self.emit_store(self.scalar(), middle, "%c0, %c0")
        target = self.add(self.allocate(4)) if self.chance(0.4) else self.pick(4, True)
        self.forward([wide_map, row_map], middle, target)
        self.emit_dealloc(middle)
        self.show(target)

    def chosen(self, outer):
        """The result of an `scf.if`, and whether each branch has allocated it."""
        name, layout, arms, is_owned = self.fresh(), self.rng.choice([None, ANY]), [], True
        result_type = Buffer("", 4, layout, OUTSIDE).type
        self.emit(f"{name} = scf.if {self.rng.choice(self.conditions)} -> ({result_type}) {{")
        for closing in ("} else {", "}"):
            with self.scope() as kept:
                kind, value = self.rng.random(), self.rng.choice(outer)
                if kind < 0.15 and self.depth < 3:
                    value, is_new = self.chosen(outer)
                elif kind < 0.3 and value.writable and value.layout is None:
                    self.elementwise(value, self.pick(4))
                    is_new = False
                else:
                    is_new = kind < 0.85
                    value = self.computed(4, outer[0]) if is_new else value
                if layout is None and value.layout is not None:
                    value, is_new = self.computed(4), True
                is_owned &= is_new
                self.interleave(value, outer[0])
                arms.append(self.cast(value, layout))
                kept |= value.owners
            self.emit(f"scf.yield {typed(arms[-1])}", closing)
        return self.merged(name, layout, *arms), is_owned

    def choose_and_copy(self):
        target = self.pick(4, writable=True)
        outer = [target, self.temporary(4), self.pick(4, apart_from=target)]
        if not target.tile:
            outer[0] = outer[1]
        with self.keeping_alive(*outer):
            result, is_owned = self.chosen(outer)
            pool = list(self.pool)
            self.interleave(result, target)
            if self.chance(0.3):
                target = self.copy_somewhere(result)
            else:
                self.copy(result, target)
            self.interleave(result, target)
        self.show(target)
        if is_owned and self.chance(0.6):
            self.free_merged(result)
        self.pool = [b for b in pool if b in self.pool]

    def free_merged(self, buffer):
        self.freeable.append(buffer)
        self.free(buffer)

    def carry(self):
        """The loop may free what it carries, as the deallocation pipeline has it."""
        scratch, first, frees = self.computed(4), self.computed(4), self.chance(0.3)
        first, counter = self.cast(first, None), self.fresh()
        old = self.carried(self.fresh(), first)._replace(layout=None)
        result, trips = old._replace(name=self.fresh()), self.rng.choice([0, 1, 3, 3])
        self.emit(
            f"{result.name} = scf.for {counter} = %c0 to %c{trips} step %c1"
            f" iter_args({old.name} = {first.name}) -> ({ROW}) {{"
        )
        with self.scope() as kept, self.keeping_alive(scratch, first):
            self.interleave(old, scratch)
            self.overwrite(scratch, old, old)
            self.interleave(old, scratch)
            new = self.allocate(4)
            self.copy(scratch, self.add(new))
            self.interleave(old, scratch, new)
            passed = self.cast(new, None)
            kept |= new.owners
            if frees:
                self.free_unless_same(old, first)
        self.emit(f"scf.yield {passed.name} : {ROW}\n}}")
        if self.chance(0.7):
            self.stop_using(scratch)
            if self.chance(0.7) and scratch in self.freeable:
                self.freeable.remove(scratch)
        pool = list(self.pool)
        self.interleave(result, scratch)
        self.show(result)
        if frees:
            self.free_unless_same(result, first)
        self.pool = [b for b in pool if b in self.pool]

    def compare(self, predicate, first, second):
        """Compare the addresses of two buffers."""
        a, b = (
            self.define(f"memref.extract_aligned_pointer_as_index {typed(each)} -> index")
            for each in (first, second)
        )
        return self.define(f"arith.cmpi {predicate}, {a}, {b} : index")

    def free_unless_same(self, buffer, other):
        self.emit(f"scf.if {self.compare('ne', buffer, other)} {{")
        self.emit_dealloc(buffer)
        self.emit("}")

    def compare_addresses(self):
        source = self.computed()
        target = self.allocate(source.size)
        self.copy(source, self.add(target))
        same = self.compare("eq", source, target)
        self.emit_print(self.define(f"arith.extui {same} : i1 to i32"))
        self.show(target)

    def clone(self):
        source = self.computed() if self.chance(0.5) else self.pick()
        if source.layout is None:
            name = self.define_clone(source)
            clone = self.add(Buffer(name, source.size, None, frozenset([name]), source.dynamic))
            self.freeable.append(clone)
            self.interleave(source, clone)
            self.show(self.copy_somewhere(clone) if self.chance(0.4) else clone)

    def loaded_index(self):
        whole, place = self.temporary(8), self.define("memref.alloc() : memref<index>")
        self.emit(f"memref.store %c4, {place}[] : memref<index>")
        piece = self.computed(4)
        self.interleave(piece, whole)
        if self.chance(0.3):
            self.emit(f"memref.store %c0, {place}[] : memref<index>")
        index = self.define(f"memref.load {place}[] : memref<index>")
        self.copy(piece, self.subview(whole, 4, index=index))
        self.emit(f"memref.dealloc {place} : memref<index>")
        self.show(whole)

    def call_with_noalias(self):
        a, b = (self.cast(self.temporary(4), None) for _ in range(2))
        c = b if self.chance(0.5) else self.cast(self.temporary(4), None)
        self.define(
            f"func.call @apart({a.name}, {b.name}, {c.name}) : ({ROW}, {ROW}, {ROW}) -> {ROW}"
        )
        self.show(a)
        self.show(c)

    def choices(self):
        patterns = {
            self.reused_scratch: 6, self.shared_fill: 4, self.copy_back: 3, self.copy_then_update: 3,
            self.unit_dimensions: 3, self.clone: 2, self.loaded_index: 1, self.call_with_noalias: 0.5,
            self.compare_addresses: 1,
        }  # fmt: skip
        if self.depth < 2:
            patterns |= {self.choose_and_copy: 4, self.carry: 4}
        return patterns | {statement: weight / 4 for statement, weight in super().choices().items()}

    def statements(self, count):
        super().statements(min(count, self.rng.randint(1, 3)))


def program(seed):
    return PROLOGUE + copy_cleanup.program(seed, ReusingFunction)


def programs():
    return st.integers(0, 2**48).map(program)
