"""Writes the lines of a random function. The generators of buffer and tensor programs extend it.

A value is any object with a `name` and a `type`, both as MLIR spells them.
"""

from typing import NamedTuple


class Value(NamedTuple):
    name: str
    type: str


def typed(*values):
    """`%a, %b : i32, f32`"""
    return f"{', '.join(v.name for v in values)} : {', '.join(v.type for v in values)}"


def index_constants(numbers):
    """The lines that define `%c0`, `%c1` and so on."""
    return [f"%c{n} = arith.constant {n} : index" for n in numbers]


def generic_op(maps, sources, target, arguments):
    """A `linalg.generic` of parallel loops, up to its first payload op.

    `maps` are such as `(i) -> (3 - i)`, and `arguments` are the values of the payload's block.
    """
    loops = maps[0].partition(" -> ")[0].split(",")
    listed = ", ".join(f"affine_map<{each}>" for each in maps)
    iterators = ", ".join('"parallel"' for _ in loops)
    return (
        f"linalg.generic {{indexing_maps = [{listed}], iterator_types = [{iterators}]}}"
        f" ins({typed(*sources)}) outs({typed(target)}) {{\n"
        f"^bb0({', '.join(f'{each.name}: {each.type}' for each in arguments)}):"
    )


class Builder:
    def __init__(self, rng):
        self.rng = rng
        self.lines = []
        self.count = 0
        """How many names have been given out."""
        self.depth = 0
        """How many regions are open inside the function."""

    # Random choices

    def chance(self, probability):
        return self.rng.random() < probability

    def weighted(self, weights, count=1):
        """`count` keys of `weights`, each drawn with the weight that it has there."""
        return self.rng.choices(list(weights), list(weights.values()), k=count)

    def prefer_recent(self, values, last, probability):
        """One of `values`. With that probability, it is drawn from the `last` few."""
        return self.rng.choice(values[-last:] if self.chance(probability) else values)

    # Lines and names

    def fresh(self, prefix="%v"):
        self.count += 1
        return f"{prefix}{self.count}"

    def emit(self, *lines):
        self.lines.extend(lines)

    def define(self, text):
        """Emit an op with one result, and return the name of that."""
        name = self.fresh()
        self.emit(f"{name} = {text}")
        return name

    # Ops

    def constant(self, value, element="i32"):
        return self.define(f"arith.constant {value} : {element}")

    def define_cast(self, buffer, wanted):
        return self.define(f"memref.cast {typed(buffer)} to {wanted}")

    def define_clone(self, buffer):
        return self.define(f"bufferization.clone {typed(buffer)} to {buffer.type}")

    def define_load(self, buffer, indices):
        return self.define(f"memref.load {buffer.name}[{indices}] : {buffer.type}")

    def emit_store(self, scalar, buffer, indices):
        self.emit(f"memref.store {scalar}, {buffer.name}[{indices}] : {buffer.type}")

    def emit_fill(self, scalar, target, element="i32"):
        self.emit(f"linalg.fill ins({scalar} : {element}) outs({typed(target)})")

    def emit_copy(self, source, target):
        self.emit(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}")

    def emit_linalg_copy(self, source, target):
        self.emit(f"linalg.copy ins({typed(source)}) outs({typed(target)})")

    def emit_dealloc(self, buffer):
        self.emit(f"memref.dealloc {typed(buffer)}")

    def emit_print(self, scalar, element="i32"):
        self.emit(f"vector.print {scalar} : {element}")

    def emit_generic(self, maps, sources, target, names, *payload):
        """A `linalg.generic` on `i32`, whose payload has these argument names and these lines."""
        arguments = [Value(name, "i32") for name in names]
        self.emit(generic_op(maps, sources, target, arguments), *payload, "}")
