"""The arguments of a call: their values, and where in memory the buffers among them lie."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import NoneAttr
from xdsl.ir import Attribute, BlockArgument

from xdsl_kernelgen.check.executor import shapes
from xdsl_kernelgen.check.executor.attributes import argument_attributes, required
from xdsl_kernelgen.check.executor.elements import Element, element_of
from xdsl_kernelgen.check.executor.errors import LimitExceeded
from xdsl_kernelgen.check.executor.machine import MAX_BYTES, Environment, Machine
from xdsl_kernelgen.check.executor.memory import Buffer, DeclaredLayout, extent, row_major
from xdsl_kernelgen.check.executor.program import Program
from xdsl_kernelgen.check.executor.sampling import Sizing, ValueRanges, draw, is_resource, sized
from xdsl_kernelgen.check.executor.shapes import DYNAMIC, ranked_shape, scalar_type_of, shape_of
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.options import Inputs
from xdsl_kernelgen.check.user_inputs import match_inputs

_ASSIGNMENTS = ("tfl.assign_variable", "tf.Assign")


class Parameter(NamedTuple):
    """What can be passed for one argument of an entry function."""

    type: Attribute
    """For a `!hal.buffer_view`, the tensor type as which the function imports it."""
    layout: DeclaredLayout | None
    """None unless it is a memref."""
    variable: Attribute | None
    """For a resource, the type of its value if the function shows it."""
    noalias: bool


@dataclass(frozen=True)
class BufferArgument:
    """Where a buffer argument lies. `offset` and `base` count elements, not bytes.

    If two arguments overlap, they have the same `owner`.
    """

    owner: int | str
    """The argument for which the memory was made, or the name of a global."""
    element: Element
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    base: int = 0

    @property
    def span(self) -> tuple[int, int]:
        low, high = extent(self.sizes, self.strides)
        return self.base + self.offset + low, self.base + self.offset + high

    def view_of(self, memory: Buffer) -> Buffer:
        base = self.base * self.element.storage.itemsize
        return Buffer(memory.allocation, self.element, self.sizes, self.strides, self.offset, base)


@dataclass(frozen=True)
class Arguments:
    """The inputs of one call, in a form that can be given to either program."""

    function: ArgumentGenerator
    values: tuple[Tensor | BufferArgument, ...]
    memory: Mapping[int, tuple[Element, Tensor]]
    """The initial contents of the memory that each argument owns."""
    variables: Mapping[int, Tensor]
    """The initial value of the variable behind each resource argument."""

    @property
    def is_aliased(self) -> bool:
        """Whether some buffer argument lies in memory that is not its own."""
        return len(self.memory) < len(self.function.buffers)

    def install(self, m: Machine) -> list[Any]:
        """Allocate the buffers and variables in `m`, and return the values to call with."""
        for position, (element, contents) in self.memory.items():
            sizes, label = contents.shape[:1], f"argument {position}"
            memory = m.new_buffer(element, DeclaredLayout(sizes, None, 0), sizes, "argument", label)
            memory.write(contents, is_copy=True)
            memory.allocation.accessed = False
            m.argument_memory[position] = memory
        installed: list[Any] = []
        for position, value in enumerate(self.values):
            if isinstance(value, Tensor):
                installed.append(value)
                m.spend_elements(value.data.size)
                if is_resource(self.function.parameters[position].type) and value.data.size == 1:
                    m.variable_names[int(value)] = f"the variable of argument {position}"
                    if position in self.variables:
                        m.variables[int(value)] = self.variables[position]
            elif isinstance(value.owner, str):
                installed.append(value.view_of(m.global_buffer(value.owner)))
            else:
                installed.append(value.view_of(m.argument_memory[value.owner]))
        return installed


def _parameter(argument: BlockArgument, noalias: bool) -> Parameter:
    """The uses of `argument` show what is behind a `!hal.buffer_view` or a resource."""
    type_, variable = argument.type, None
    for use in argument.uses:
        user = use.operation
        if user.name == "hal.tensor.import" and use.index == 0:
            type_ = user.results[0].type
        elif is_resource(type_) and use.index == 0:
            is_write = user.name.startswith(_ASSIGNMENTS)
            if is_write or user.name in ("tfl.read_variable", "tf.ReadVariableOp"):
                held = (user.operands[1] if is_write else user.results[0]).type
                if variable is None or DYNAMIC not in (shape_of(held) or (DYNAMIC,)):
                    variable = held
    layout = DeclaredLayout.of(type_) if isinstance(type_, shapes.MEMREF_TYPES) else None
    return Parameter(type_, layout, variable, noalias)


def in_own_memory(
    position: int, type_: Attribute, sizes: tuple[int, ...], rng: np.random.Generator
) -> BufferArgument:
    """Mostly, the `?` strides are padded and a `?` offset is not zero. Some axes are permuted."""
    layout, padding = DeclaredLayout.of(type_), None
    is_tight = rng.random() < 0.25
    if not is_tight and layout.strides is not None:
        axes = layout.dynamic_axes
        if rng.random() < 0.3:
            rng.shuffle(axes)
        padding = {axis: int(rng.integers(3)) for axis in axes}
    offset = layout.offset
    if offset is None:
        offset = 0 if is_tight else int(rng.integers(1, 6))
    strides = layout.strides_for(sizes, padding)
    view = BufferArgument(position, element_of(type_), sizes, strides, offset)
    return replace(view, base=max(0, -view.span[0]))


def _overlapping(
    moved: BufferArgument,
    layout: DeclaredLayout,
    other: BufferArgument,
    room: int | None,
    rng: np.random.Generator,
) -> BufferArgument | None:
    """Place `moved` so that it overlaps `other`. `room` is the size of a global's memory."""
    strides = moved.strides
    if len(other.sizes) == len(moved.sizes) and layout.strides is not None and rng.random() < 0.6:
        axes = zip(layout.strides, other.strides, moved.sizes, other.sizes, strict=True)
        if all(want in (None, stride) and size <= limit for want, stride, size, limit in axes):
            strides = other.strides
    low, high = extent(moved.sizes, strides)
    if room is not None and high - low > room:
        strides = layout.strides_for(moved.sizes)
        low, high = extent(moved.sizes, strides)
    start, end = other.span
    # The first and the last position of `moved`'s element zero at which the two overlap.
    first = max(start - high + 1, -low, layout.offset or 0)
    last = end - low - 1 if room is None else min(end - low - 1, room - high)
    if first > last:
        return None
    at = other.base + other.offset
    if rng.random() < 0.5 or not first <= at <= last:
        at = int(rng.integers(first, last + 1))
    offset = at if layout.offset is None else layout.offset
    return BufferArgument(other.owner, moved.element, moved.sizes, strides, offset, at - offset)


def _space(type_: Attribute) -> Attribute:
    return type_.memory_space if isinstance(type_, shapes.MEMREF_TYPES) else NoneAttr()


class ArgumentGenerator:
    """Draws the arguments for calls of one entry function."""

    def __init__(self, program: Program, name: str, inputs: Inputs | None = None) -> None:
        self.name, function = name, program.functions[name]
        noalias = argument_attributes(function, "llvm.noalias")
        args = function.regions[0].blocks[0].args
        self.parameters = [_parameter(arg, arg.index in noalias) for arg in args]
        types = [parameter.type for parameter in self.parameters]
        self.given = {} if inputs is None else match_inputs(inputs, name, types)
        self.buffers = [i for i, p in enumerate(self.parameters) if p.layout is not None]
        self.dynamic_rank = max(((shape_of(t) or ()).count(DYNAMIC) for t in types), default=0)
        """The largest number of `?` sizes in one argument."""
        self._globals = {
            name: required(op, "type")
            for name, op in program.globals.items()
            if self.buffers and name in program.shared and program.may_be_passed(op)
        }
        elements = [element_of(type_) for type_ in types]
        ranks = [elements[:position].count(each) for position, each in enumerate(elements)]
        self._edge_columns = [rank if rank < 2 else None for rank in ranks]
        """The first two arguments of a type share a pair of edge values. Others get either one."""

    def _partners(self, moved: int, allowed: Collection[int]) -> list[int | str]:
        """The `allowed` arguments, and the globals, that the argument `moved` can overlap."""
        type_ = self.parameters[moved].type
        others: dict[int | str, Attribute] = {
            i: self.parameters[i].type for i in sorted(allowed) if i != moved
        }
        for name, each in self._globals.items():
            if DeclaredLayout.of(each).strides is None:
                others[name] = each
        return [
            key
            for key, other in others.items()
            if scalar_type_of(other) == scalar_type_of(type_) and _space(other) == _space(type_)
        ]

    def aliasable(self, used: Collection[int]) -> list[int]:
        """Those of the `used` arguments that have something to overlap with."""
        allowed = [i for i in used if i not in self.given and not self.parameters[i].noalias]
        return sorted(i for i in allowed if self._partners(i, allowed))

    def generate(
        self, env: Environment, sizing: Sizing = Sizing.EQUAL, aliased: Sequence[int] = ()
    ) -> Arguments:
        """Draw arguments. Some of those in `aliased` will overlap each other or a global."""
        rng, ranges = np.random.default_rng(env.seed), env.ranges
        arguments: list[Tensor | BufferArgument] = []
        variables = {}
        self._require_room(env)
        for position, parameter in enumerate(self.parameters):
            sizes = sized(parameter.type, env.size)
            if position in self.given:
                sizes = self.given[position].shape
            elif shape := shape_of(parameter.type):
                sizes = tuple(
                    sizing.pick(env.size, axis, rng) if size == DYNAMIC else size
                    for axis, size in enumerate(shape)
                )
            if parameter.layout is not None:
                arguments.append(in_own_memory(position, parameter.type, sizes, rng))
            elif position in self.given:
                arguments.append(self.given[position])
            else:
                element, column = element_of(parameter.type), self._edge_columns[position]
                arguments.append(draw(element, sizes, rng, ranges, column=column))
            if (held := parameter.variable) is not None:
                variables[position] = draw(element_of(held), sized(held, env.size), rng, ranges)
        if aliased:
            self._overlap(arguments, aliased, rng)
        return Arguments(self, tuple(arguments), self._memory(arguments, ranges, rng), variables)

    def _require_room(self, env: Environment) -> None:
        total = 0
        for type_, *_ in self.parameters:
            count = math.prod(shapes.check_size(sized(type_, env.size)))
            total += count * element_of(type_).dtype.itemsize
        if total > MAX_BYTES:
            raise LimitExceeded(f"they exceed the limit of {MAX_BYTES} bytes")

    def _overlap(self, values: list[Any], aliased: Sequence[int], rng: np.random.Generator) -> None:
        """Move some of the `aliased` arguments into the memory of another, or of a global."""
        placed: set[int | str] = set()
        for position in rng.permutation(aliased).tolist():
            if position in placed or (placed and rng.random() < 0.5):
                continue
            partners = self._partners(position, aliased)
            arguments = [each for each in partners if isinstance(each, int)]
            choices = arguments if arguments and rng.random() < 0.5 else partners
            partner = choices[int(rng.integers(len(choices)))]
            if isinstance(partner, str):
                element, shape = values[position].element, ranked_shape(self._globals[partner])
                other = BufferArgument(partner, element, shape, row_major(shape), 0)
            else:
                other = values[partner]
            room = None
            if isinstance(other.owner, str):
                room = math.prod(ranked_shape(self._globals[other.owner]))
            layout = DeclaredLayout.of(self.parameters[position].type)
            if moved := _overlapping(values[position], layout, other, room, rng):
                values[position] = moved
                placed |= {position, partner}

    def _memory(
        self,
        arguments: Sequence[Tensor | BufferArgument],
        ranges: ValueRanges,
        rng: np.random.Generator,
    ) -> dict[int, tuple[Element, Tensor]]:
        """Random contents for each owner, with room for all the arguments that lie in it."""
        views = [each for each in arguments if isinstance(each, BufferArgument)]
        memory = {}
        for position, view in enumerate(arguments):
            if isinstance(view, BufferArgument) and view.owner == position:
                size = max(each.span[1] for each in views if each.owner == position)
                column = self._edge_columns[position]
                contents = draw(view.element, [size], rng, ranges, column=column, like=view.sizes)
                if position in self.given:
                    flat = Buffer.holding(contents, view.element)
                    view.view_of(flat).write(self.given[position])
                    contents = flat.peek()
                memory[position] = view.element, contents
        return memory
