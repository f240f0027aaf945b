"""Whole programs for `plan-memory`: dynamic sizes, calls, loop state, branches and parallel loops.

A program is a library, then `SPLIT`, then a `@main` that calls the library's `@entry` many times.
Every buffer is written before it is read, and its contents flow into a checksum that is printed.

All functions have the same parameters:

- `%x` and `%out` are buffers of one shape, and `%sum` holds the checksum.
- `%m` is a size. `%wild` is one only if it is small: it may be negative or huge.
- `%trips` bounds the loops, and `%depth` the recursion.
- `%path` decides the branches. Each hashes it in its own way, so every path can be taken.

The last calls are *large*: all sizes are in the range `LARGE`, and every loop whose bounds are not
constants runs at least twice, with a full tile.
"""

from contextlib import contextmanager
from random import Random
from typing import NamedTuple

from tests.generators.builder import Builder, Value, generic_op, index_constants, typed
from tests.generators.libraries import SPLIT

LARGE = (32, 200)
PATHS = 6
"""How many values of `%path` the caller tries at each size, unless it is asked for more."""

_SUM = "memref<i32, strided<[], offset: ?>>"
_INDICES = ["%m", "%wild", "%trips", "%depth", "%path"]
_ALIGNMENTS = ["", "", "", " {alignment = 8}", " {alignment = 16}", " {alignment = 64}"]
_LINE_BUDGET = 105
"""No statement starts after this many lines. Those that have started are still finished."""
_MAX_REPEATS = 30
"""Roughly how often a statement may run in one call of the entry."""


class Size(NamedTuple):
    """A dynamic dimension, with its bounds in a large call. A static dimension is an `int`."""

    name: str
    low: int
    high: int


class Buffer(NamedTuple):
    name: str
    shape: tuple
    element: str
    owners: frozenset = frozenset()
    """The allocations that it may lie in. Two buffers with a common owner may overlap."""
    layout: str = ""
    is_writable: bool = True

    @property
    def type(self):
        return (
            f"memref<{''.join(f'{_spelling(d)}x' for d in self.shape)}{self.element}{self.layout}>"
        )

    def renamed(self, name, aliases=()):
        """A buffer of this shape that is a new allocation, or else one of `aliases`."""
        owners = frozenset([name]).union(*(each.owners for each in aliases))
        is_writable = all(each.is_writable for each in aliases)
        return Buffer(name, self.shape, self.element, owners, "", is_writable)


class Owned(NamedTuple):
    """A buffer that must be freed: always, or only if the `i1` named `flag` is true."""

    buffer: Buffer
    flag: str | None = None


def _spelling(dimension):
    return "?" if isinstance(dimension, Size) else str(dimension)


def _identity(rank):
    loops = ", ".join("ij"[:rank])
    return f"({loops}) -> ({loops})"


def _names(values):
    return ", ".join(each.name for each in values)


def _types(values):
    return ", ".join(each.type for each in values)


def _declared(values):
    return ", ".join(f"{each.name}: {each.type}" for each in values)


def _conversion(source, target):
    """The op that turns `%in` into `%new`, which has another width."""
    op = "extsi" if int(source[1:]) < int(target[1:]) else "trunci"
    return f"%new = arith.{op} %in : {source} to {target}"


def _checksum_op(buffer, total):
    """The lines that hash all of `buffer` into `total`."""
    loops = ", ".join("ij"[: len(buffer.shape)])
    maps = [_identity(len(buffer.shape)), f"({loops}) -> ()"]
    arguments = [Value("%in", buffer.element), Value("%old", "i32")]
    head = generic_op(maps, [buffer], Value(total, _SUM), arguments)
    lines, term = [head.replace('"parallel"', '"reduction"')], "%in"
    if buffer.element != "i32":
        lines.append(_conversion(buffer.element, "i32"))
        term = "%new"
    return [
        *lines,
        "%factor = arith.constant 1000003 : i32",
        "%scaled = arith.muli %old, %factor : i32",
        f"%next = arith.addi %scaled, {term} : i32",
        "linalg.yield %next : i32\n}",
    ]


def _any_matrix(element):
    unknown = Size("", 0, 0)
    return Buffer("%x", (unknown, unknown), element, layout=", strided<[?, ?], offset: ?>")


class Library:
    """What the functions of one program share."""

    def __init__(self, rng, frees):
        self.frees = frees
        self.row = rng.choice([7, 13, 16, 33])
        self.elements = [rng.choice(["i32", "i32", "i32", "i64", "i8"])] * 4
        self.elements.append(rng.choice(["i8", "i32", "i64"]))
        self.dynamic_share = rng.choice([0, 0.5, 0.9, 0.9])
        self.has_blocks = rng.random() < 0.3
        self.may_recurse = rng.random() < 0.25
        self.emphasis = {}
        """A factor on the weight of each kind of statement, so that programs differ in kind."""
        self.functions = []
        self.hashed_elements = set()
        """The element types that need a function `@hash_...`."""

    def is_full(self):
        return sum(len(each.lines) for each in self.functions) > _LINE_BUDGET

    def text(self):
        lines = []
        for element in sorted(self.hashed_elements):
            matrix = _any_matrix(element)
            lines.append(f"func.func private @hash_{element}(%x: {matrix.type}, %sum: {_SUM}) {{")
            lines += [*_checksum_op(matrix, "%sum"), "return\n}"]
        return "\n".join([*lines, *(each.text() for each in self.functions), ""])


class Buffers(Builder):
    """Sizes, buffers and their scopes, and the statements that have no control flow."""

    def __init__(self, rng, library):
        super().__init__(rng)
        self.library = library
        self.constants = set()
        self.sum, self.path = "%sum", "%path"
        self.sizes, self.buffers = [], []
        """What the next statement may use."""
        self.owned = []
        """What the current block must free."""
        self.unread = set()
        """The names of the buffers whose contents have not yet flowed anywhere."""
        self.synonyms = {}
        """For some sizes, the name of a value that is equal at run time."""

    # Conditions and sizes

    def index(self, dimension):
        if isinstance(dimension, Size):
            return dimension.name
        self.constants.add(dimension)
        return f"%c{dimension}"

    def arith(self, op, *operands):
        names = [each if isinstance(each, str) else self.index(each) for each in operands]
        return self.define(f"arith.{op} {', '.join(names)} : index")

    def hashed_path(self):
        return self.arith("muli", self.path, self.constant(self.rng.getrandbits(63) | 1, "index"))

    def condition(self):
        return self.arith("cmpi slt,", self.hashed_path(), 0)

    def dim(self, buffer, axis):
        return self.define(f"memref.dim {buffer.name}, {self.index(axis)} : {buffer.type}")

    def respelled(self, size):
        """The name of a value that equals `size`, though that may be hard to see."""
        holders = [each for each in self.buffers if size in each.shape]
        if holders and self.chance(0.4):
            holder = self.prefer_recent(holders, 2, 0.6)
            return self.dim(holder, holder.shape.index(size))
        if self.chance(0.08):
            integer = self.rng.choice(["i32", "i64"])
            cast = self.define(f"arith.index_cast {size.name} : index to {integer}")
            return self.define(f"arith.index_cast {cast} : {integer} to index")
        return self.synonyms.get(size, size.name) if self.chance(0.3) else size.name

    def derived_size(self):
        size, other = self.rng.choice(self.sizes), self.rng.choice(self.sizes)
        _, low, high = size
        name = self.respelled(size)
        kind = self.rng.choice("add sub times divide min max select bound wrap load count".split())
        if kind == "add":
            return Size(self.arith("addi", name, 2), low + 2, high + 2)
        if kind == "sub":
            return Size(self.arith("maxsi", self.arith("subi", name, 1), 0), low - 1, high)
        if kind == "times" and high <= LARGE[1]:
            return Size(self.arith("muli", name, 2), low * 2, high * 2)
        if kind in ("times", "divide"):
            op = self.rng.choice(["divui", "divsi", "ceildivsi", "floordivsi"])
            return Size(self.arith(op, name, 2), low // 2, high // 2 + 1)
        if kind == "bound":
            return Size(self.arith("minui", name, 24), min(low, 24), 24)
        if kind == "wrap" and self.library.frees:
            # The cast drops the added bit, so this round trip does not give back what went in.
            # MLIR 22 folds it all the same, so it must not reach the deallocation pipeline.
            cast = self.define(f"arith.index_cast {self.arith('addi', name, 2**32)} : index to i32")
            return Size(self.define(f"arith.index_cast {cast} : i32 to index"), low, high)
        if kind in ("wrap", "load"):
            cell = self.index_buffer([name])
            return Size(self.define_load(cell, self.index(0)), low, high)
        if kind == "count":
            bounds = f"{self.index(0)} to %trips step {self.index(1)}"
            result = self.define(f"scf.for %k = {bounds} iter_args(%old = {name}) -> index {{")
            self.emit(f"scf.yield {self.arith('addi', '%old', 3)} : index\n}}")
            return Size(result, low, high + 12)
        if kind == "select":
            result = self.arith("select", self.condition(), name, other)
        else:
            result = self.arith(kind + self.rng.choice(["si", "ui"]), name, other)
        return Size(result, min(low, other.low), max(high, other.high))

    def size(self):
        if self.chance(0.5):
            self.sizes.append(self.derived_size())
            return self.sizes[-1]
        return self.prefer_recent(self.sizes, 2, 0.4)

    def shape(self):
        row = self.library.row if self.chance(0.8) else self.rng.choice([5, 11, 24])
        if not self.chance(self.library.dynamic_share):
            return (self.rng.choice([row, 32, 45, 45, 150]), row)
        size = self.size()
        narrow = [each for each in self.sizes if each.high <= LARGE[1]]
        if size in narrow and self.chance(0.25):
            return (size, self.rng.choice(narrow))
        return (row, size) if self.chance(0.1) else (size, row)

    def product(self, shape):
        rows, columns = shape
        if isinstance(rows, int) and isinstance(columns, int):
            return rows * columns
        return Size(self.arith("muli", rows, columns), 0, LARGE[1] ** 2)

    # Allocating and freeing

    def allocate(self, shape, element):
        """A buffer that the current block owns. It is not in scope until it has been written."""
        sizes = ", ".join(self.respelled(each) for each in shape if isinstance(each, Size))
        buffer, alignment = Buffer("", shape, element), self.rng.choice(_ALIGNMENTS)
        buffer = buffer.renamed(self.define(f"memref.alloc({sizes}){alignment} : {buffer.type}"))
        self.owned.append(Owned(buffer))
        return buffer

    def index_buffer(self, names):
        buffer = self.allocate((len(names),), "index")
        for position, name in enumerate(names):
            self.emit_store(name, buffer, self.index(position))
        return buffer

    def allocate_view(self, shape, element):
        """As `allocate`, but the result is sometimes a reshaped view of a flat buffer."""
        if len(shape) == 1 or self.chance(0.88):
            return self.allocate(shape, element)
        flat = self.allocate((self.product(shape),), element)
        view = flat._replace(shape=shape)
        # MLIR 22 crashes when it lowers an `expand_shape` into two dynamic dimensions.
        if self.chance(0.6) and any(isinstance(each, int) for each in shape):
            sizes = ", ".join(d.name if isinstance(d, Size) else str(d) for d in shape)
            op = f"expand_shape {flat.name} [[0, 1]] output_shape [{sizes}] : {flat.type} into"
            return view._replace(name=self.define(f"memref.{op} {view.type}"))
        sizes = self.index_buffer([self.index(each) for each in shape])
        op = f"memref.reshape {flat.name}({sizes.name}) : ({flat.type}, {sizes.type})"
        view = view._replace(owners=flat.owners | sizes.owners)
        return view._replace(name=self.define(f"{op} -> {view.type}"))

    def written(self, buffer):
        if buffer not in self.buffers:
            self.buffers.append(buffer)
        self.unread.add(buffer.name)
        return buffer

    def read(self, buffer):
        self.unread.discard(buffer.name)
        return buffer

    def receive(self, buffer, flag=None):
        """Take over a buffer from a call or a region."""
        self.owned.append(Owned(buffer, flag))
        return self.written(buffer)

    def give_away(self, buffer):
        """Another value takes over `buffer`, so this block neither uses nor frees it again."""
        self.owned = [each for each in self.owned if each.buffer != buffer]
        self.buffers = [each for each in self.buffers if buffer.name not in each.owners]
        return buffer

    def retire(self, buffers):
        """Use them no more, once their contents have gone somewhere."""
        for buffer in buffers:
            if buffer.name in self.unread:
                self.hash(buffer)
        self.buffers = [each for each in self.buffers if each not in buffers]

    def free(self, owned):
        self.retire([each for each in self.buffers if owned.buffer.name in each.owners])
        if not self.library.frees:
            return
        if owned.flag is None:
            self.emit_dealloc(owned.buffer)
        else:
            self.emit(f"scf.if {owned.flag} {{\nmemref.dealloc {typed(owned.buffer)}\n}}")

    @contextmanager
    def block(self):
        sizes, buffers, owned = self.sizes[:], self.buffers[:], self.owned
        total, path = self.sum, self.path
        self.owned, self.depth = [], self.depth + 1
        yield
        outer = {each.name for each in buffers}
        self.retire([each for each in self.buffers if each.name not in outer])
        for each in self.owned:
            self.free(each)
        self.sizes, self.buffers, self.owned = sizes, buffers, owned
        self.sum, self.path, self.depth = total, path, self.depth - 1

    # Reading and writing

    def pick(self):
        return self.prefer_recent(self.buffers, 2, 0.6)

    def like(self, model):
        """The buffers in scope with the shape and the element type of `model`."""
        return [b for b in self.buffers if (b.shape, b.element) == (model.shape, model.element)]

    def hash(self, buffer):
        self.read(buffer)
        if len(buffer.shape) == 1 or buffer.element != self.library.elements[0]:
            self.emit(*_checksum_op(buffer, self.sum))
            return
        self.library.hashed_elements.add(buffer.element)
        matrix = _any_matrix(buffer.element).type
        operands = f"{self.define_cast(buffer, matrix)}, {self.sum}"
        self.emit(f"func.call @hash_{buffer.element}({operands}) : ({matrix}, {_SUM}) -> ()")

    def generate(self, target):
        """Write `target` without reading a buffer."""
        element = target.element
        number = self.constant(self.rng.randrange(3, 127, 2), element)
        self.emit_fill(number, target, element)
        if self.chance(0.4):
            self.add_position(target, target, _identity(len(target.shape)))

    def add_position(self, source, target, source_map):
        element, rank = target.element, len(target.shape)
        arguments = [Value("%in", element), Value("%old", element)]
        self.emit(
            generic_op([source_map, _identity(rank)], [source], target, arguments),
            f"%at = linalg.index {self.rng.randrange(rank)} : index",
            f"%term = arith.index_cast %at : index to {element}",
            f"%new = arith.addi %in, %term : {element}",
            f"linalg.yield %new : {element}\n}}",
        )

    def reverse_rows(self, source, target):
        """A load and a store in a loop, over the first column. They cannot work in place."""
        rows = self.index(source.shape[0])
        columns = self.arith("minui", source.shape[1], 1)
        zero, one = self.index(0), self.index(1)
        self.emit(f"scf.for %k = {zero} to {self.arith('muli', rows, columns)} step {one} {{")
        mirrored = self.arith("subi", self.arith("subi", rows, 1), "%k")
        self.emit_store(self.define_load(source, f"{mirrored}, {zero}"), target, f"%k, {zero}")
        self.emit("}")

    def transform(self, source, target):
        """Write all of `target` from `source`, which has its shape and does not overlap it."""
        self.read(source)
        shape = target.shape
        kind = self.rng.choice("add add add add copy position mirror mirror rows twice".split())
        if kind == "copy":
            self.rng.choice([self.emit_copy, self.emit_linalg_copy])(source, target)
        elif kind == "position":
            self.add_position(source, target, _identity(len(shape)))
        elif kind == "mirror" and len(shape) == 2 and shape[0] == shape[1]:
            self.add_position(source, target, "(i, j) -> (j, i)")
        elif kind == "mirror" and len(shape) == 2 and isinstance(shape[1], int):
            self.add_position(source, target, f"(i, j) -> (i, {shape[1] - 1} - j)")
        elif kind == "rows" and len(shape) == 2:
            self.emit_copy(source, target)
            self.reverse_rows(source, target)
        elif kind == "twice":
            self.generate(target)
            self.emit(f"linalg.sub ins({typed(source, target)}) outs({typed(target)})")
        else:
            apart = [each for each in self.like(target) if not each.owners & target.owners]
            other = self.read(self.rng.choice([source, *apart]))
            self.emit(f"linalg.add ins({typed(source, other)}) outs({typed(target)})")

    def new_like(self, model, source=None):
        """A new allocation, written from `source` or from any other buffer of its shape."""
        sources = [source] if source else self.like(model)
        target = self.allocate(model.shape, model.element)
        if sources:
            self.transform(self.prefer_recent(sources, 1, 0.6), target)
        else:
            self.generate(target)
        return self.written(target)

    def plain_like(self, model):
        """A buffer with the very type of `model`: one in scope if there is one."""
        fitting = [each for each in self.like(model) if not each.layout]
        return self.prefer_recent(fitting, 2, 0.5) if fitting else self.new_like(model)

    def rows_of(self, buffer, start, count):
        columns = buffer.shape[1]
        width = columns.name if isinstance(columns, Size) else columns
        layout = f", strided<[{_spelling(columns)}, 1], offset: ?>"
        view = buffer._replace(shape=(count, columns), layout=layout)
        op = f"memref.subview {buffer.name}[{start}, 0] [{count.name}, {width}] [1, 1]"
        return view._replace(name=self.define(f"{op} : {buffer.type} to {view.type}"))

    def matrix(self):
        """A buffer of rank 2 with no layout."""
        fitting = [each for each in self.buffers if len(each.shape) == 2 and not each.layout]
        return self.prefer_recent(fitting, 2, 0.6) if fitting else self.create()

    def as_size(self, dimension):
        if isinstance(dimension, Size):
            return dimension
        return Size(self.index(dimension), dimension, dimension)

    # Statements

    def create(self, shape=None):
        target = self.allocate_view(shape or self.shape(), self.rng.choice(self.library.elements))
        self.generate(target)
        return self.written(target)

    def compute(self):
        source = self.pick()
        target = self.allocate_view(source.shape, source.element)
        self.transform(source, target)
        self.written(target)

    def convert(self):
        """An elementwise op whose result has another width."""
        source = self.read(self.pick())
        element = self.rng.choice([each for each in ("i8", "i32", "i64") if each != source.element])
        target = self.allocate(source.shape, element)
        maps = [_identity(len(source.shape))] * 2
        arguments = [Value("%in", source.element), Value("%old", element)]
        self.emit(generic_op(maps, [source], target, arguments))
        self.emit(_conversion(source.element, element), f"linalg.yield %new : {element}\n}}")
        self.written(target)

    def transpose(self):
        source = self.read(self.matrix())
        target = self.allocate(source.shape[::-1], source.element)
        operands = f"ins({typed(source)}) outs({typed(target)})"
        self.emit(f"linalg.transpose {operands} permutation = [1, 0]")
        self.written(target)

    def overwrite(self):
        writable = [each for each in self.buffers if each.is_writable]
        if not writable:
            return
        target = self.rng.choice(writable)
        sources = [each for each in self.like(target) if not each.owners & target.owners]
        if not sources or self.chance(0.3):
            self.add_position(target, target, _identity(len(target.shape)))
        else:
            if target.name in self.unread:
                self.hash(target)
            self.transform(self.rng.choice(sources), target)
        self.written(target)

    def view(self):
        source = self.matrix()
        rows = self.as_size(source.shape[0])
        if self.chance(0.4):
            half = Size(self.arith("divui", rows, 2), rows.low // 2, rows.high // 2)
            view = self.rows_of(source, self.rng.choice([half.name, self.index(0)]), half)
        elif isinstance(source.shape[0], int) and self.chance(0.6):
            view = source._replace(shape=(rows, source.shape[1]))
            view = view._replace(name=self.define_cast(source, view.type))
        else:
            view = source._replace(shape=(self.product(source.shape),))
            op = f"memref.collapse_shape {source.name} [[0, 1]] : {source.type} into {view.type}"
            view = view._replace(name=self.define(op))
        self.written(view)

    def consume(self):
        self.hash(self.rng.choice(self.buffers))

    def release(self):
        if self.owned:
            self.free(self.owned.pop(self.rng.randrange(len(self.owned))))

    def release_sometimes(self):
        """Free a buffer now under a condition, and otherwise at the end of the block."""
        certain = [each for each in self.owned if each.flag is None]
        if certain and self.library.frees:
            owned, now = self.rng.choice(certain), self.condition()
            self.owned.remove(owned)
            self.free(Owned(owned.buffer, now))
            later = self.define(f"arith.xori {now}, {self.constant(1, 'i1')} : i1")
            self.owned.append(Owned(owned.buffer, later))

    def select(self):
        """Either a choice between two buffers, or two choices that take over their frees."""
        model, test = self.pick(), self.condition()

        def chosen(pair):
            return self.define(f"arith.select {test}, {_names(pair)} : {pair[0].type}")

        if self.chance(0.5):
            pair = [self.plain_like(model), self.new_like(model)]
            self.written(model.renamed(chosen(pair), pair))
        else:
            pair = [self.new_like(model), self.new_like(model)]
            for order in pair, pair[::-1]:
                self.give_away(order[0])
                self.receive(model.renamed(chosen(order)))


class Function(Buffers):
    """Adds branches, loops and calls."""

    def __init__(self, rng, library, caller=None):
        super().__init__(rng, library)
        self.name = f"f{len(library.functions)}" if caller else "entry"
        self.is_public = not caller or self.chance(0.15)
        self.callers = [*caller.callers, caller] if caller else []
        self.returns = self.chance(0.35 if caller else 0.1)
        self.is_finished = False
        self.repeats = self.most_repeats = caller.repeats if caller else 1
        """About how often the next statement runs, and the most that any has."""
        rows = Size("%n", *LARGE) if self.chance(library.dynamic_share) else 45
        self.x = Buffer("%x", (rows, library.row), library.elements[0], frozenset(["outside"]))
        self.out = self.x._replace(name="%out")
        self.parameters = [self.x, self.out, Value("%sum", _SUM)]
        self.parameters += [Value(name, "index") for name in _INDICES]
        library.functions.append(self)

    # Values that pass from one block to another

    def handed_over(self, buffer, has_flag, flag):
        """The values that pass on `buffer`, with a flag that says whether it must be freed."""
        if not has_flag:
            return [buffer]
        if isinstance(flag, bool):
            flag = self.constant(int(flag), "i1")
        return [buffer, Value(flag, "i1")]

    def slots(self, model, has_flag):
        """New names for what `handed_over` passes."""
        flags = [Value(self.fresh(), "i1")] if has_flag else []
        return [model.renamed(self.fresh()), *flags]

    def receive_slots(self, slots, aliases):
        buffer, *flags = slots
        return self.receive(buffer.renamed(buffer.name, aliases), flags[0].name if flags else None)

    def may_write_blocks(self):
        return self.library.has_blocks and self.depth == 0 and self.chance(0.7)

    # Branches

    def branch(self):
        self.write_branch([], self.body_without_results)

    def body_without_results(self, _arguments=()):
        self.statements(1, 3)
        return []

    def write_branch(self, results, arm):
        """`arm()` writes one alternative, and returns the values that it gives for `results`."""

        def alternative():
            with self.block():
                return arm()

        if self.may_write_blocks():
            *labels, end = (self.fresh("^b") for _ in range(3))
            self.emit(f"cf.cond_br {self.condition()}, {', '.join(labels)}")
            for label in labels:
                self.emit(f"{label}:")
                values = alternative()
                self.emit(f"cf.br {end}({typed(*values)})" if values else f"cf.br {end}")
            self.emit(f"{end}({_declared(results)}):" if results else f"{end}:")
            return
        assigned = f"{_names(results)} = " if results else ""
        arrow = f" -> ({_types(results)})" if results else ""
        if self.chance(0.25):
            case = self.arith("shrui", self.hashed_path(), 62)
            arrow = f" -> {_types(results)}" if results else ""
            self.emit(f"{assigned}scf.index_switch {case}{arrow}")
            openings = ["case 0 {", "case 2 {", "default {"]
        else:
            openings = [f"{assigned}scf.if {self.condition()}{arrow} {{", "else {"]
        for opening in openings:
            self.emit(opening)
            values = alternative()
            self.emit(f"scf.yield {typed(*values)}\n}}" if values else "scf.yield\n}")

    def choose(self):
        """Each alternative yields a new buffer, or some yield one from outside."""
        model = self.pick()
        outer = [self.plain_like(model)] if self.chance(0.5) else []
        has_flag = bool(outer) and self.library.frees
        results = self.slots(model, has_flag)

        def arm():
            self.statements(0, 2)
            if outer and self.chance(0.45):
                return self.handed_over(outer[0], has_flag, False)
            return self.handed_over(self.give_away(self.result_like(model)), has_flag, True)

        self.write_branch(results, arm)
        self.receive_slots(results, outer)

    def result_like(self, model, source=None):
        """A new buffer that is certainly owned. It may come out of a branch."""
        if self.depth > 2 or self.library.is_full() or self.chance(0.8):
            return self.new_like(model, source)
        results = self.slots(model, has_flag=False)
        self.write_branch(results, lambda: [self.give_away(self.new_like(model, source))])
        return self.receive_slots(results, [])

    def choose_size(self):
        """Each alternative yields a buffer of another size."""
        model = Buffer("", (self.sizes[0], self.library.row), self.library.elements[0])
        results = self.slots(model, has_flag=False)

        def arm():
            shape = (self.size(), self.library.row)
            return [self.give_away(self.new_like(model._replace(shape=shape)))]

        self.write_branch(results, arm)
        self.receive(self.measured(results[0]))

    def measured(self, buffer):
        """`buffer`, with a number of rows that only `memref.dim` can tell."""
        rows = Size(self.dim(buffer, 0), 0, 2 * LARGE[1])
        return buffer._replace(shape=(rows, *buffer.shape[1:]))

    def guard(self):
        """A size that must not be used, or not even computed, outside its `scf.if`."""
        divides = self.chance(0.35)
        test = self.arith("cmpi ne,", "%m", 0) if divides else self.arith("cmpi ult,", "%wild", 200)
        self.emit(f"scf.if {test} {{")
        with self.block():
            size = Size("%wild", *LARGE)
            if divides:
                size = self.rng.choice(self.sizes)
                product = self.arith("muli", size, "%m")
                size = size._replace(name=self.arith("divui", product, "%m"))
            self.sizes.append(size)
            self.create((size, self.library.row))
            self.statements(1, 2)
        self.emit("}")

    def assert_sometimes(self):
        """An assertion that makes two sizes equal only where it runs."""
        test = self.arith("cmpi eq,", self.rng.choice(self.sizes), self.rng.choice(self.sizes))
        self.emit(f'scf.if {test} {{\ncf.assert {test}, "the sizes differ"\n}}')

    def return_early(self):
        leave, stay = self.fresh("^b"), self.fresh("^b")
        self.emit(f"cf.cond_br {self.condition()}, {leave}, {stay}", f"{leave}:")
        before = self.sizes[:], self.buffers[:], self.owned[:], set(self.unread)
        self.finish()
        self.sizes, self.buffers, self.owned, self.unread = before
        self.emit(f"{stay}:")

    # Loops

    @contextmanager
    def iteration(self, counter):
        """The body of a loop. Its branches go differently in each iteration."""
        with self.block():
            self.repeats *= 3
            self.most_repeats = max(self.most_repeats, self.repeats)
            self.path = self.arith("addi", self.path, counter)
            yield
            self.repeats //= 3

    def write_loop(self, initial, body):
        """`body(arguments)` returns the values for the next iteration. Returns the results."""
        arguments, results, forwarded = (
            [each._replace(name=self.fresh()) for each in initial] for _ in range(3)
        )
        counter = Value(self.fresh(), "index")
        zero, one = Value(self.index(0), "index"), self.index(1)

        def run(counter, arguments):
            with self.iteration(counter.name):
                return body(arguments)

        def bound(values, sources):
            return ", ".join(f"{a.name} = {b.name}" for a, b in zip(values, sources, strict=True))

        kind = (
            "cf" if self.may_write_blocks() else self.rng.choice(["scf"] * 3 + ["affine", "while"])
        )
        if kind in ("scf", "affine"):
            trips = self.rng.choice(["%trips"] * 5 + [0, 2, 3, 4, 1 if kind == "scf" else 2])
            if kind == "affine":
                head = f"affine.for {counter.name} = 0 to {trips}"
            else:
                trips = trips if trips == "%trips" else self.index(trips)
                head = f"scf.for {counter.name} = {zero.name} to {trips} step {one}"
            if initial:
                carried = f"iter_args({bound(arguments, initial)}) -> ({_types(initial)})"
                head = f"{_names(results)} = {head} {carried}"
            self.emit(f"{head} {{")
            values = run(counter, arguments)
            self.emit(f"{kind}.yield {typed(*values)}\n}}" if values else "}")
            return results

        def incremented(counter):
            return Value(self.arith("addi", counter.name, one), "index")

        if kind == "cf":
            head, inside, end = (self.fresh("^b") for _ in range(3))
            self.emit(f"cf.br {head}({typed(zero, *initial)})")
            self.emit(f"{head}({_declared([counter, *arguments])}):")
            test = self.arith("cmpi slt,", counter.name, "%trips")
            self.emit(f"cf.cond_br {test}, {inside}, {end}", f"{inside}:")
            values = run(counter, arguments)
            self.emit(f"cf.br {head}({typed(incremented(counter), *values)})", f"{end}:")
            return arguments

        types, last = _types([counter, *initial]), Value(self.fresh(), "index")
        head = f"({bound([counter, *arguments], [zero, *initial])}) : ({types}) -> ({types})"
        self.emit(f"{_names([last, *results])} = scf.while {head} {{")
        tests_last = self.chance(0.3)
        values = [counter, *arguments]
        if tests_last:
            values = [incremented(counter), *run(counter, arguments)]
        test = self.arith("cmpi slt,", values[0].name, "%trips")
        counter = Value(self.fresh(), "index")
        self.emit(f"scf.condition({test}) {typed(*values)}")
        self.emit(f"}} do {{\n^bb0({_declared([counter, *forwarded])}):")
        values = [counter, *forwarded]
        if not tests_last:
            values = [incremented(counter), *run(counter, forwarded)]
        self.emit(f"scf.yield {typed(*values)}\n}}")
        return results

    def loop(self):
        self.write_loop([], self.body_without_results)

    def carry(self):
        """A loop with a queue of states: the oldest is read and dropped, and a new one is added.

        An initial state may be borrowed: an argument, or a buffer that is also used elsewhere.
        """
        model, count = self.pick(), self.rng.choice([1, 1, 1, 2, 2, 3])
        borrowed = [self.plain_like(model)] if self.chance(0.4) else []
        has_flag = bool(borrowed) and self.library.frees
        width, initial = 2 if has_flag else 1, []
        for position in range(count):
            if borrowed and (position == 0 or self.chance(0.3)):
                initial += self.handed_over(borrowed[0], has_flag, False)
            else:
                initial += self.handed_over(self.give_away(self.new_like(model)), has_flag, True)

        def body(arguments):
            for state in arguments[::width]:
                self.written(state.renamed(state.name, borrowed))
            old = self.buffers[-count]
            owned = Owned(old, arguments[1].name if has_flag else None)
            self.statements(0, 2)
            renew = self.renew_sometimes if self.chance(0.25) else self.renew
            renewed = renew(owned, has_flag)
            self.unread -= {each.name for each in arguments}
            return [*arguments[width:], *renewed]

        results = self.write_loop(initial, body)
        for start in range(0, len(results), width):
            self.receive_slots(results[start : start + width], borrowed)

    def renew(self, owned, has_flag):
        """The values for a state that replaces `owned`, which is read before or after that."""
        old = owned.buffer
        order = self.rng.choice(["during", "during", "before", "after"])
        if order == "before":
            source = self.new_like(old, old)
            self.free(owned)
            new = self.result_like(old, source)
        else:
            new = self.result_like(old, old)
            if order == "after":
                self.hash(old)
            self.free(owned)
        return self.handed_over(self.give_away(new), has_flag, True)

    def renew_sometimes(self, owned, has_flag):
        results = self.slots(owned.buffer, has_flag)
        self.retire([each for each in self.buffers if owned.buffer.name in each.owners])
        self.emit(f"{_names(results)} = scf.if {self.condition()} -> ({_types(results)}) {{")
        with self.block():
            values = self.renew(owned, has_flag)
        kept = self.handed_over(owned.buffer, has_flag, owned.flag)
        self.emit(f"scf.yield {typed(*values)}", "} else {", f"scf.yield {typed(*kept)}\n}}")
        return results

    def swap(self):
        """A loop with two states that change places, and no new one."""
        model = self.pick()

        def body(arguments):
            source, target = (each.renamed(each.name) for each in arguments)
            self.written(source)
            self.statements(0, 1)
            self.transform(source, target)
            return [target, source]

        initial = [self.give_away(self.new_like(model)) for _ in range(2)]
        for result in self.write_loop(initial, body):
            self.receive_slots([result], [])

    def grow(self):
        """A loop whose state has more rows in each iteration."""
        model = Buffer("", (self.size(), self.library.row), self.library.elements[0])

        def body(arguments):
            old = self.written(self.measured(arguments[0].renamed(arguments[0].name)))
            rows = old.shape[0]._replace(name=self.arith("addi", old.shape[0], 9))
            new = self.new_like(model._replace(shape=(rows, self.library.row)))
            self.transform(old, self.rows_of(new, self.index(9), old.shape[0]))
            self.free(Owned(old))
            return [self.give_away(new)]

        (result,) = self.write_loop([self.give_away(self.new_like(model))], body)
        self.receive(self.measured(result.renamed(result.name)))

    def tile(self):
        """A loop over tiles of rows. The last one may be partial."""
        source = self.read(self.matrix())
        rows, step = source.shape[0], self.rng.choice([8, 16, 16])
        if self.as_size(rows).low < (2 * step if isinstance(rows, Size) else step):
            return
        target, start = self.allocate(source.shape, source.element), self.fresh()
        self.emit(
            f"scf.for {start} = {self.index(0)} to {self.index(rows)} step {self.index(step)} {{"
        )
        with self.iteration(start):
            bounds = f"(d0) -> ({rows} - d0, {step})>({start})"
            if isinstance(rows, Size):
                bounds = f"(d0)[s0] -> ({step}, s0 - d0)>({start})[{rows.name}]"
            count = Size(self.define(f"affine.min affine_map<{bounds}"), 0, step)
            part = self.written(self.rows_of(source, start, count))
            self.buffers = [part]
            self.new_like(part, part)
            self.statements(0, 2)
            self.transform(self.like(part)[-1], self.rows_of(target, start, count))
        self.emit("}")
        self.written(target)

    def parallel(self):
        """Each iteration has its own checksum, and only reads the buffers from outside."""
        trips = self.rng.choice([2, 2, 2, Size("%trips", 2, 4)])
        sums, counter = self.allocate((trips,), "i32"), self.fresh()
        self.emit_fill(self.constant(1), sums)
        if self.chance(0.6):
            self.emit(f"scf.forall ({counter}) in ({trips if trips == 2 else trips.name}) {{")
        else:
            bounds = f"({self.index(0)}) to ({self.index(trips)}) step ({self.index(1)})"
            self.emit(f"scf.parallel ({counter}) = {bounds} {{")
        with self.iteration(counter):
            self.sum = self.define(
                f"memref.subview {sums.name}[{counter}] [1] [1] : {sums.type} to {_SUM}"
            )
            shared = self.buffers if self.chance(0.3) else []
            self.buffers = [each._replace(is_writable=False) for each in shared]
            own = self.allocate(
                (self.rng.choice([2, 4]), self.library.row), self.library.elements[0]
            )
            number = self.define(f"arith.index_cast {self.path} : index to {own.element}")
            self.emit_fill(number, own, own.element)
            self.new_like(own, self.written(own))
            self.statements(0, 3)
        self.emit("}")
        self.written(sums)

    # Calls

    def call(self):
        functions = self.library.functions
        known = [
            each
            for each in functions
            if each.is_finished and self.repeats * each.most_repeats <= _MAX_REPEATS
        ]
        if known and (len(functions) > 3 or self.chance(0.6)):
            self.write_call(self.rng.choice(known), "%depth")
        elif len(functions) <= 3:
            callee = Function(self.rng, self.library, self)
            callee.write(2, 4)
            for _ in range(self.rng.choice([1, 1, 2])):
                self.write_call(callee, "%depth")

    def recurse(self):
        self.library.may_recurse = False
        self.emit(f"scf.if {self.arith('cmpi ugt,', '%depth', 0)} {{")
        with self.block():
            callee = self.rng.choice([self, self, *self.callers])
            self.write_call(callee, self.arith("subi", "%depth", 1))
        self.emit("}")

    def large_size(self):
        sizes = [self.size(), self.rng.choice(self.sizes), self.sizes[0]]
        return next(each for each in sizes if LARGE[0] <= each.low and each.high <= LARGE[1])

    def write_call(self, callee, depth):
        model = callee.x
        if isinstance(model.shape[0], Size):
            model = model._replace(shape=(self.large_size(), model.shape[1]))
        x = self.read(self.plain_like(model))
        if not x.is_writable:
            x = self.new_like(model)
        out = self.plain_like(model) if self.chance(0.25) else None
        if not out or not out.is_writable:
            out = self.new_like(model)
        operands = [x.name, out.name, self.sum, self.large_size().name, "%wild", "%trips", depth]
        call = f"func.call @{callee.name}({', '.join(operands)}, {self.hashed_path()})"
        call += f" : ({_types(callee.parameters)})"
        self.written(out)
        if callee.returns:
            self.receive(model.renamed(self.define(f"{call} -> {model.type}")))
        else:
            self.emit(f"{call} -> ()")
        self.most_repeats = max(self.most_repeats, callee.most_repeats)

    # The whole function

    def statements(self, least, most):
        for _ in range(self.rng.randint(least, most)):
            if self.library.is_full():
                return
            if not self.buffers:
                self.create()
            weights = {self.compute: 6, self.create: 3, self.convert: 0.6, self.transpose: 0.6}
            weights |= {self.overwrite: 1.5, self.view: 1.5, self.consume: 2, self.release: 3}
            weights |= {self.select: 0.7, self.release_sometimes: 0.7, self.assert_sometimes: 0.2}
            if self.depth < 3:
                weights |= {self.branch: 1, self.choose: 1.5, self.choose_size: 0.4}
                weights |= {self.guard: 0.7, self.call: 3}
            if self.depth < 3 and self.repeats * 3 <= _MAX_REPEATS:
                weights |= {self.loop: 1, self.carry: 2.5, self.swap: 0.4, self.grow: 0.3}
                weights |= {self.tile: 1.2, self.parallel: 0.9}
            if self.library.may_recurse and self.repeats <= 3:
                weights[self.recurse] = 2
            if self.library.has_blocks and self.depth == 0:
                weights[self.return_early] = 1
            emphasis = self.library.emphasis
            for statement in weights:
                factor = self.rng.choice([0.2, 1, 1, 3])
                weights[statement] *= emphasis.setdefault(statement.__name__, factor)
            (statement,) = self.weighted(weights)
            statement()

    def finish(self):
        temporaries = [each for each in self.like(self.out) if "outside" not in each.owners]
        if temporaries:
            self.transform(temporaries[-1], self.out)
        result = self.give_away(self.new_like(self.x)) if self.returns else None
        self.retire([each for each in self.buffers if each not in (self.x, self.out)])
        for each in self.owned:
            self.free(each)
        self.emit(f"return {typed(result)}" if result else "return")

    def write(self, least, most):
        self.sizes, self.buffers = [Size("%m", *LARGE)], [self.out, self.x]
        rows = self.x.shape[0]
        if isinstance(rows, Size):
            self.emit(f"%n = memref.dim %x, {self.index(0)} : {self.x.type}")
            self.sizes.append(rows)
            self.synonyms[rows] = self.dim(self.out, 0)
            if self.chance(0.6):
                test = self.arith("cmpi eq,", rows, self.synonyms[rows])
                self.emit(f'cf.assert {test}, "the sizes differ"')
        self.compute()
        self.statements(least, most)
        self.finish()
        self.is_finished = True

    def text(self):
        visibility = "" if self.is_public else "private "
        result = f" -> {self.x.type}" if self.returns else ""
        head = f"func.func {visibility}@{self.name}({_declared(self.parameters)}){result} {{"
        return "\n".join([head, *index_constants(sorted(self.constants)), *self.lines, "}"])


def _caller(rng, entry, paths):
    """It calls the entry at each of several sizes, for `paths` values of `%path`."""
    n, m, wild = rng.randint(60, 130), rng.randint(LARGE[0], 70), rng.randint(LARGE[0], 150)
    if rng.random() < 0.3:
        n, m = m, n
    calls = [  # %n, then the first four of `_INDICES`
        [0, rng.choice([0, 5]), 0, rng.choice([0, 2]), 1],
        [1, rng.choice([0, 1]), -1, 1, 0],
        [rng.randint(2, 20), rng.randint(1, 20), 2**61 + 1, 0, 1],
        [17, 17, rng.choice([-(2**63), -1000, 2**40]), 2, 0],
        [n, m, wild, rng.choice([3, 4]), 2],
    ]
    table = f"memref<{len(calls)}x5xi64>"
    x, out = entry.x, entry.out
    main = Buffers(rng, entry.library)
    main.emit(
        f"%table = memref.get_global @calls : {table}", "%cell = memref.alloca() : memref<i32>"
    )
    main.emit(f"%sum = memref.cast %cell : memref<i32> to {_SUM}")
    main.emit(
        f"scf.for %call = {main.index(0)} to {main.index(len(calls))} step {main.index(1)} {{"
    )
    for column, name in enumerate(["%n", *_INDICES[:4]]):
        number = main.define_load(Value("%table", table), f"%call, {main.index(column)}")
        main.emit(f"{name} = arith.index_cast {number} : i64 to index")
    for buffer in x, out:
        size = "%n" if isinstance(x.shape[0], Size) else ""
        main.emit(f"{buffer.name} = memref.alloca({size}) : {x.type}")
        main.generate(buffer)
    main.add_position(x, x, _identity(2))
    main.emit(f"scf.for %try = %c0 to {main.index(paths)} step %c1 {{")
    # Squaring keeps the hashes of successive paths from following a pattern.
    main.path = main.arith("addi", main.arith("muli", "%try", len(calls)), "%call")
    main.path = main.hashed_path()
    mixed = main.arith("xori", main.path, main.arith("shrui", main.path, 29))
    main.emit(f"%path = arith.muli {mixed}, {mixed} : index")
    main.emit_store(main.constant(1), Value("%sum", _SUM), "")
    call = f"func.call @entry({_names(entry.parameters)}) : ({_types(entry.parameters)})"
    if entry.returns:
        result = x.renamed(main.define(f"{call} -> {x.type}"))
        main.emit(*_checksum_op(result, "%sum"))
        main.emit_dealloc(result)
    else:
        main.emit(f"{call} -> ()")
    main.emit(*_checksum_op(x, "%sum"), *_checksum_op(out, "%sum"))
    main.emit_print(main.define_load(Value("%sum", _SUM), ""))
    head = [
        f'memref.global "private" constant @calls : {table} = dense<{calls}>',
        "func.func @main() {",
    ]
    return "\n".join(
        [*head, *index_constants(sorted(main.constants)), *main.lines, "}\n}\nreturn\n}\n"]
    )


def program(seed, frees=False, paths=PATHS):
    """The library, then `SPLIT`, then the caller. With `frees`, the library frees its buffers."""
    rng = Random(seed)
    library = Library(rng, frees)
    entry = Function(rng, library)
    entry.write(12, 20)
    return library.text() + SPLIT + _caller(rng, entry, paths)
