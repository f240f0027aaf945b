"""Copies between shaped temporaries and windows of other buffers, with hazards in between.

They have unit dimensions, chains of reshapes, vector accesses, mixed element types, affine scopes,
guards that may fail, and tensors that cross calls. They are for mlir-runner, after bufferization.
The types of views are worked out here, apart from the package's own inference.
"""

import math
from random import Random
from typing import NamedTuple

from tests.generators.builder import Builder, Value

BYTES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "f32": 4, "f64": 8}
BYTES |= {"vector<4xf32>": 16, "vector<8xf32>": 32, "vector<2xi16>": 4}
FAR_AWAY = 10**11


def row_major(shape):
    return [math.prod(shape[i + 1 :]) for i in range(len(shape))]


def listed(items):
    return f"[{', '.join(map(str, items))}]"


class View(NamedTuple):
    name: str
    element: str
    shape: list
    strides: list
    offset: int = 0
    layout: str = "plain"
    """What its type states of the layout.

    "plain" has none, and "static" has all. The others have an offset of `?`: "dynamic_offset" with
    all the strides, "rows" with only the last, and "any" with none.
    """

    @property
    def type(self):
        head = f"memref<{''.join(f'{size}x' for size in self.shape)}{self.element}"
        if self.layout == "plain":
            return head + ">"
        unknown = ["?"] * len(self.shape)
        strides = {"any": unknown, "rows": [*unknown[1:], 1]}.get(self.layout, self.strides)
        return f"{head}, strided<{listed(strides)}, offset: {self.offset if self.layout == 'static' else '?'}>>"

    def reshaped(self, shape, strides):
        is_plain_row = self.layout == "static" and (self.strides, self.offset) == ([1], 0)
        layout = "plain" if is_plain_row else self.layout
        return self._replace(shape=shape, strides=strides, layout=layout)


class Program(Builder):
    def __init__(self, rng):
        super().__init__(rng)
        self.functions = []
        self.in_vectors = False
        """Whether temporaries are accessed with vector ops, which need contiguous rows."""

    def index(self, number):
        return self.constant(number, "index")

    def derive(self, view, text):
        return view._replace(name=self.define(f"{text} {view.type}"))

    def cast(self, view, layout):
        return self.derive(
            view._replace(layout=layout), f"memref.cast {view.name} : {view.type} to"
        )

    def call(self, body, *views, results="", others=()):
        """Run `body` on the views, and on the `others` (name, type), in a function of its own."""
        name, outer, self.lines = self.fresh("@f"), self.lines, []
        passed = [*((view.name, view.type) for view in views), *others]
        returned = body(*views)
        self.emit(f"return {returned} : {results}" if results else "return")
        signature = f"({', '.join(each for _, each in passed)}) -> ({results})"
        head = f"func.func private {name}({', '.join(': '.join(p) for p in passed)}) -> ({results})"
        self.functions.append("\n".join([f"{head} {{", *self.lines, "}"]))
        self.lines = outer
        text = f"func.call {name}({', '.join(name for name, _ in passed)}) : {signature}"
        if results:
            return self.define(text)
        self.emit(text)
        return None

    # Elements

    def each_element(self, view, action):
        counters = [self.fresh() for _ in view.shape]
        for counter, size in zip(counters, view.shape, strict=True):
            bounds = f"{self.index(0)} to {self.index(size)} step {self.index(1)}"
            self.emit(f"scf.for {counter} = {bounds} {{")
        action(counters)
        self.lines += ["}"] * len(counters)

    def value(self, element, index):
        scalar = element.rpartition("x")[2].rstrip(">")
        value = self.define(f"arith.index_cast {index} : index to {scalar.replace('f', 'i')}")
        if scalar[0] == "f":
            value = self.define(f"arith.sitofp {value} : i{scalar[1:]} to {scalar}")
        if scalar != element:
            value = self.define(f"vector.broadcast {value} : {scalar} to {element}")
        return value

    def write_numbers(self, view):
        """Give each element a value of its own."""

        def store(counters):
            index = self.index(self.rng.randrange(20))
            for counter, step in zip(counters, row_major(view.shape), strict=True):
                term = self.define(f"arith.muli {counter}, {self.index(step)} : index")
                index = self.define(f"arith.addi {index}, {term} : index")
            value = self.value(view.element, index)
            self.emit_store(value, view, ", ".join(counters))

        self.each_element(view, store)

    def show(self, view):
        def show_one(counters):
            self.emit_print(self.define_load(view, ", ".join(counters)), view.element)

        self.each_element(view, show_one)

    def allocate(self, element, shape):
        alignment = self.rng.choice(["", "", " {alignment = 64}"])
        op = "memref.alloca" if self.chance(0.15) else "memref.alloc"
        text = f"{op}(){alignment} :"
        return self.derive(View("", element, shape, row_major(shape)), text)

    # Views

    def subview(self, view, starts, sizes, steps, dropped=(), first=None):
        """`first` is a value that stands for the first of `starts`."""
        kept = [i for i in range(len(sizes)) if i not in dropped]
        layout = {"plain": "static"}.get(view.layout, view.layout)
        result = view._replace(
            shape=[sizes[i] for i in kept],
            strides=[view.strides[i] * steps[i] for i in kept],
            offset=view.offset + sum(map(math.prod, zip(starts, view.strides, strict=True))),
            layout="dynamic_offset" if first and layout == "static" else layout,
        )
        at = listed([first, *starts[1:]] if first else starts)
        text = f"memref.subview {view.name}{at} {listed(sizes)} {listed(steps)} : {view.type} to"
        return self.derive(result, text)

    def slice(self, view):
        sizes = [self.rng.choice([size, size, 1, (size + 1) // 2]) for size in view.shape]
        starts = [self.rng.randint(0, a - b) for a, b in zip(view.shape, sizes, strict=True)]
        units = [i for i, size in enumerate(sizes) if size == 1]
        dropped = units[: self.rng.randint(0, len(units))]
        return self.subview(view, starts, sizes, [1] * len(sizes), dropped)

    def transpose(self, view):
        order = self.rng.sample(range(len(view.shape)), len(view.shape))
        result = view._replace(
            shape=[view.shape[i] for i in order],
            strides=[view.strides[i] for i in order],
            layout={"plain": "static"}.get(view.layout, view.layout),
        )
        before, after = (", ".join(f"d{i}" for i in dims) for dims in (sorted(order), order))
        return self.derive(
            result, f"memref.transpose {view.name} ({before}) -> ({after}) : {view.type} to"
        )

    def groups(self, rank, pair):
        """The reassociation of a reshape that splits dimension `pair` of `rank` in two."""
        before, after = range(pair), range(pair + 2, rank + 1)
        return [*([i] for i in before), [pair, pair + 1], *([i] for i in after)]

    def expand(self, view):
        i = self.rng.randrange(len(view.shape))
        size, stride = view.shape[i], view.strides[i]
        inner = self.rng.choice([n for n in range(1, size + 1) if size % n == 0])
        shape = [*view.shape[:i], size // inner, inner, *view.shape[i + 1 :]]
        strides = [*view.strides[:i], stride * inner, *view.strides[i:]]
        text = f"memref.expand_shape {view.name} {self.groups(len(view.shape), i)} output_shape {shape}"
        return self.derive(view.reshaped(shape, strides), f"{text} : {view.type} into")

    def collapse(self, view):
        if len(view.shape) < 2:
            return view
        i = self.rng.randrange(len(view.shape) - 1)
        (outer, inner), (far, near) = view.shape[i : i + 2], view.strides[i : i + 2]
        if 1 not in (outer, inner) and far != near * inner:
            return view
        shape = [*view.shape[:i], outer * inner, *view.shape[i + 2 :]]
        strides = [*view.strides[:i], far if inner == 1 else near, *view.strides[i + 2 :]]
        text = f"memref.collapse_shape {view.name} {self.groups(len(shape), i)} : {view.type} into"
        return self.derive(view.reshaped(shape, strides), text)

    def chain(self, view):
        steps = [self.slice, self.transpose, self.expand, self.expand, self.collapse, self.collapse]
        for step in self.rng.choices(steps, k=self.rng.randint(0, 4)):
            view = step(view) if view.shape else view
        return view

    def window(self, element, shape, guarded=False):
        """A written buffer, a function that makes a view of it with this shape, and its start."""
        steps = [self.rng.choice([1, 1, 1, 1 if self.in_vectors else 2]) for _ in shape]
        slack = [self.rng.choice([0, 0, 1, 3]) for _ in shape]
        whole = self.allocate(
            element, [n * s + k for n, s, k in zip(shape, steps, slack, strict=True)]
        )
        self.write_numbers(whole)
        starts = [self.rng.randint(0, k) for k in slack]

        def make(whole, first=None):
            if whole.shape == shape and not guarded:
                return whole
            view = self.subview(whole, starts, shape, steps, first=first)
            return self.cast(view, "any") if self.chance(0.25) and not self.in_vectors else view

        return whole, make, starts[0]

    def packed(self, element, shape):
        """A view of bytes, perhaps at an address that only a copy can use."""
        size, shift = math.prod(shape) * BYTES[element], self.rng.choice([0, 64, 4, 4, 1])
        raw = f"memref<{size + 64}xi8>"
        name = self.define(f"memref.alloc() {{alignment = 64}} : {raw}")
        text = f"memref.view {name}[{self.index(shift)}][] : {raw} to"
        return self.derive(View("", element, shape, row_major(shape)), text)

    # Uses of a temporary

    def vector_access(self, view, total, writes):
        """It stays inside the temporary, of `total` elements, but perhaps not inside a row."""
        if view.strides[-1:] != [1] or "vector" in view.element:
            return
        at = [self.rng.randrange(size) if self.chance(0.5) else 0 for size in view.shape]
        room = total - view.offset - sum(map(math.prod, zip(at, view.strides, strict=True)))
        lanes = self.rng.choice([min(room, 4), min(room, 8), view.shape[-1] - at[-1]])
        kind = self.rng.choice(["plain", "plain", "masked", "indexed", "transfer"])

        def access(view):
            vector, mask = f"vector<{lanes}x{view.element}>", f"vector<{lanes}xi1>"
            place = view.name + listed(map(self.index, at))
            seven = self.value(view.element, self.index(7))
            data = self.define(f"vector.broadcast {seven} : {view.element} to {vector}")
            on = self.define(f"arith.constant dense<true> : {mask}")
            steps = self.define(f"arith.constant dense<{list(range(lanes))}> : vector<{lanes}xi32>")
            gathered = f"{place} [{steps}], {on}, {data} : {view.type}, vector<{lanes}xi32>, {mask}, {vector}"
            masked = f"{place}, {on}, {data} : {view.type}, {mask}, {vector}"
            load, store = {
                "plain": (f"load {place} : {view.type}, {vector}", f"store {data}, {place} : {view.type}, {vector}"),
                "masked": (f"maskedload {masked} into {vector}", f"maskedstore {masked}"),
                "indexed": (f"gather {gathered} into {vector}", f"scatter {gathered}"),
                "transfer": (f"transfer_read {place}, {seven} : {view.type}, {vector}", f"transfer_write {data}, {place} : {vector}, {view.type}"),
            }[kind]  # fmt: skip
            if writes:
                self.emit(f"vector.{store}")
            else:
                self.emit_print(self.define(f"vector.{load}"), vector)

        view = self.cast(view, "rows") if self.chance(0.3) else view
        if self.chance(0.3):
            self.call(access, view)
        else:
            access(view)

    def use(self, temporary, writes):
        for _ in range(self.rng.randint(1, 2)):
            view = temporary if self.in_vectors and self.chance(0.7) else self.chain(temporary)
            if self.in_vectors:
                self.vector_access(view, math.prod(temporary.shape), writes)
            elif self.chance(0.2):
                self.call(self.write_numbers if writes else self.show, self.cast(view, "any"))
            else:
                (self.write_numbers if writes else self.show)(view)

    def read_in(self, source):
        temporary = self.allocate(source.element, source.shape)
        self.emit_copy(source, temporary)
        self.use(temporary, writes=False)

    def write_out(self, element, shape, make_target):
        temporary = self.allocate(element, shape)
        self.write_numbers(temporary)
        self.use(temporary, writes=True)
        self.emit_copy(temporary, make_target())

    def perhaps_in_callee(self, body, *views, others=()):
        if self.chance(0.4):
            self.call(body, *views, others=others)
        else:
            body(*views)

    # Scenarios, of which a program has one or two

    def reading(self, element, shape):
        whole, make, _ = self.window(element, shape)
        self.perhaps_in_callee(self.read_in, make(whole))

    def writing(self, element, shape):
        whole, make, _ = self.window(element, shape)
        self.perhaps_in_callee(lambda v: self.write_out(element, shape, lambda: v), make(whole))
        self.show(whole)

    def through_bytes(self, element, shape):
        packed = self.packed(element, shape)
        self.perhaps_in_callee(lambda v: self.write_out(element, shape, lambda: v), packed)
        self.perhaps_in_callee(self.read_in, packed)

    def guard(self, ok):
        kind = self.rng.random()
        if kind < 0.3:
            self.call(lambda: self.guard(ok), others=[(ok, "i1")])
        elif kind < 0.6:
            self.emit(f'cf.assert {ok}, "out of range"')
        else:
            status = self.define("arith.constant 3 : i32")
            self.emit(f"scf.if {ok} {{\n}} else {{\nfunc.call @exit({status}) : (i32) -> ()\n}}")

    def guarded(self, element, shape):
        whole, make, start = self.window(element, shape, guarded=True)
        first = self.index(FAR_AWAY if self.chance(0.5) else start)
        ok = self.define(f"arith.cmpi ule, {first}, {self.index(start)} : index")
        is_made_early = self.chance(0.5)

        def body(view):
            def target():
                self.guard(ok)
                return view if is_made_early else make(view, first)

            self.write_out(element, shape, target)

        passed = make(whole, first) if is_made_early else whole
        self.perhaps_in_callee(body, passed, others=[(ok, "i1"), (first, "index")])
        self.show(whole)

    def shared_with_tensor(self, element, shape):
        buffer = self.allocate(element, shape)
        self.write_numbers(buffer)
        tensor_type = buffer.type.replace("memref", "tensor")

        def wrap(view):
            return self.define(
                f"bufferization.to_tensor {view.name} restrict : {view.type} to {tensor_type}"
            )

        tensor = self.call(wrap, buffer, results=tensor_type) if self.chance(0.6) else wrap(buffer)

        def peek():
            corner = listed(self.index(size - 1) for size in shape)
            value = self.define(f"tensor.extract {tensor}{corner} : {tensor_type}")
            self.emit_print(value, element)

        def body(view):
            def target():
                if self.chance(0.7):
                    self.perhaps_in_callee(peek, others=[(tensor, tensor_type)])
                return view

            self.write_out(element, shape, target)

        self.perhaps_in_callee(body, buffer, others=[(tensor, tensor_type)])
        self.show(buffer)

    def in_affine_scope(self, element, shape):
        """The size of the temporary bounds an affine loop, so it must stay an affine symbol."""
        count, dynamic = math.prod(shape), f"memref<?x{element}>"
        static = self.allocate(element, [count])
        self.write_numbers(static)
        source = self.define_cast(static, dynamic)
        zero, size, flag = self.index(0), self.index(count), self.define("arith.constant true")
        temporary = self.fresh()
        allocation = f"{temporary} = memref.alloc({size}) : {dynamic}"
        loop = f"affine.for {self.fresh()} = 0 to 2 {{"
        is_nested = self.chance(0.8)
        if is_nested:
            self.emit(*self.rng.sample([allocation, loop], 2))
        else:
            self.emit(allocation)
        if self.chance(0.6):
            source = self.define(f"arith.select {flag}, {source}, {source} : {dynamic}")
        self.emit_copy(Value(source, dynamic), Value(temporary, dynamic))
        if self.chance(0.7):
            size = self.define(f"memref.dim {temporary}, {zero} : {dynamic}")
        if self.chance(0.3):
            size = self.define(f"affine.apply affine_map<()[n] -> (n - 1)>()[{size}]")
        counter = self.fresh()
        self.emit(f"affine.for {counter} = 0 to {size} {{")
        self.emit_print(self.define(f"affine.load {temporary}[{counter}] : {dynamic}"), element)
        self.emit("}}" if is_nested else "}")


def program(seed):
    rng = Random(seed)
    builder = Program(rng)
    scenarios = [
        builder.reading,
        builder.reading,
        builder.writing,
        builder.writing,
        builder.through_bytes,
    ]
    scenarios += [builder.guarded, builder.shared_with_tensor, builder.in_affine_scope]
    for scenario in rng.choices(scenarios, k=rng.randint(1, 2)):
        builder.in_vectors = builder.chance(0.35)
        rank = rng.randint(2 if builder.in_vectors else 1, 3)
        shape = rng.choices([1, 1, 2, 2, 3, 4], k=rank)
        scenario(
            rng.choice([e for e in BYTES if not (builder.in_vectors and "vector" in e)]), shape
        )
    main = "\n".join(["func.func @main() {", *builder.lines, "return\n}\n"])
    return "\n".join(["func.func private @exit(i32)", *builder.functions, main])
