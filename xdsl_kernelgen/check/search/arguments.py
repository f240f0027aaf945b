"""The arguments of a trial: their contents, and where the buffers among them lie."""

from __future__ import annotations

import math
import operator
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, NoneAttr
from xdsl.ir import Attribute, BlockArgument, Operation

from xdsl_kernelgen.check.executor.attributes import ranked_shape, required
from xdsl_kernelgen.check.executor.errors import LimitExceeded
from xdsl_kernelgen.check.executor.machine import MAX_BYTES, Environment, Machine
from xdsl_kernelgen.check.executor.memory import Buffer, DeclaredLayout, extent
from xdsl_kernelgen.check.executor.program import Program
from xdsl_kernelgen.check.executor.sampling import Sizing, ValueRanges, draw, is_resource, sized
from xdsl_kernelgen.check.executor.values import (
    DYNAMIC,
    MEMREF_TYPES,
    Element,
    Tensor,
    check_size,
    element_of,
    scalar_type_of,
    shape_of,
)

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
    """A buffer argument: where it lies in its host, counted in its own elements."""

    host: int | str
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


@dataclass(frozen=True)
class Arguments:
    arguments: tuple[Tensor | BufferArgument, ...]
    memory: Mapping[int, tuple[Element, Tensor]] = field(default_factory=dict)
    """The first contents of each host that is not a global."""
    variables: Mapping[int, Tensor] = field(default_factory=dict)
    """The first value of the variable behind each resource argument."""

    @property
    def is_aliased(self) -> bool:
        return any(
            isinstance(a, BufferArgument) and a.host != i for i, a in enumerate(self.arguments)
        )

    def install(self, m: Machine, parameters: Sequence[Parameter]) -> list[Any]:
        """Make the arguments in `m`'s memory."""
        argument_memory = m.argument_memory
        for host, (element, contents) in self.memory.items():
            sizes = contents.shape[:1]
            flat = DeclaredLayout(sizes, None, 0)
            argument_memory[host] = m.new_buffer(
                element, flat, sizes, "argument", f"argument {host}"
            )
            argument_memory[host].write(contents, is_copy=True)
            argument_memory[host].allocation.accessed = False
        values: list[Any] = []
        for position, view in enumerate(self.arguments):
            if isinstance(view, Tensor):
                values.append(view)
                m.spend_elements(view.data.size)
                if is_resource(parameters[position].type) and view.data.size == 1:
                    m.variable_names[int(view)] = f"the variable of argument {position}"
                    if position in self.variables:
                        m.variables[int(view)] = self.variables[position]
                continue
            owner = (
                m.global_buffer(view.host)
                if isinstance(view.host, str)
                else argument_memory[view.host]
            )
            base = view.base * view.element.storage.itemsize
            values.append(
                Buffer(owner.allocation, view.element, view.sizes, view.strides, view.offset, base)
            )
        return values


def parameters_of(function: Operation) -> list[Parameter]:
    stated = function.get_attr_or_prop("arg_attrs")
    attrs = stated.data if isinstance(stated, ArrayAttr) else ()
    noalias = [isinstance(each, DictionaryAttr) and "llvm.noalias" in each.data for each in attrs]
    return [
        _parameter(argument, any(noalias[argument.index : argument.index + 1]))
        for argument in function.regions[0].blocks[0].args
    ]


def _parameter(argument: BlockArgument, noalias: bool) -> Parameter:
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
    layout = DeclaredLayout.of(type_) if isinstance(type_, MEMREF_TYPES) else None
    return Parameter(type_, layout, variable, noalias)


def _loose_strides(
    layout: DeclaredLayout, sizes: Sequence[int], rng: np.random.Generator
) -> tuple[int, ...]:
    """Strides that the type allows: the free axes are padded, and nested in any order."""
    if layout.strides is None:
        return layout.strides_for(sizes)
    strides = [stride or 0 for stride in layout.strides]
    free = [axis for axis in reversed(range(len(sizes))) if layout.strides[axis] is None]
    if rng.random() < 0.3:
        rng.shuffle(free)
    for axis in free:
        low, high = extent(sizes, strides)
        strides[axis] = max(high - low, 1) + int(rng.integers(3))
    return tuple(strides)


def _own_view(
    position: int, parameter: Parameter, sizes: tuple[int, ...], rng: np.random.Generator
) -> BufferArgument:
    layout = parameter.layout
    assert layout is not None
    is_tight = rng.random() < 0.25
    strides = layout.strides_for(sizes) if is_tight else _loose_strides(layout, sizes, rng)
    offset = layout.offset
    if offset is None:
        offset = 0 if is_tight else int(rng.integers(1, 6))
    view = BufferArgument(position, element_of(parameter.type), sizes, strides, offset)
    return replace(view, base=max(0, -view.span[0]))


def _moved_onto(
    guest: BufferArgument,
    layout: DeclaredLayout,
    host: BufferArgument,
    room: int | None,
    rng: np.random.Generator,
) -> BufferArgument | None:
    """`guest` placed so that it overlaps `host`, within `room` elements if the host cannot grow."""
    strides = guest.strides
    if len(host.sizes) == len(guest.sizes) and layout.strides is not None and rng.random() < 0.6:
        axes = zip(layout.strides, host.strides, guest.sizes, host.sizes, strict=True)
        if all(want in (None, stride) and size <= limit for want, stride, size, limit in axes):
            strides = host.strides
    low, high = extent(guest.sizes, strides)
    if room is not None and high - low > room:
        strides = layout.strides_for(guest.sizes)
        low, high = extent(guest.sizes, strides)
    start, end = host.span
    first = max(start - high + 1, -low, layout.offset or 0)
    last = end - low - 1 if room is None else min(end - low - 1, room - high)
    if first > last:
        return None
    at = host.base + host.offset
    if rng.random() < 0.5 or not first <= at <= last:
        at = int(rng.integers(first, last + 1))
    offset = at if layout.offset is None else layout.offset
    return BufferArgument(host.host, guest.element, guest.sizes, strides, offset, at - offset)


def _space(type_: Attribute) -> Attribute:
    return type_.memory_space if isinstance(type_, MEMREF_TYPES) else NoneAttr()


class ArgumentGenerator:
    """Makes the trials of one entry function."""

    def __init__(self, program: Program, function: Operation, given: Mapping[int, Tensor]) -> None:
        self.name = program.names[id(function)]
        self.parameters = parameters_of(function)
        self.given = given
        self.buffers = [i for i, p in enumerate(self.parameters) if p.layout is not None]
        shapes = (shape_of(parameter.type) or () for parameter in self.parameters)
        self.dynamic_rank = max((shape.count(DYNAMIC) for shape in shapes), default=0)
        self._globals = {
            name: required(op, "type")
            for name, op in program.globals.items()
            if self.buffers and name in program.shared and program.may_be_passed(op)
        }
        elements = [element_of(parameter.type) for parameter in self.parameters]
        ranks = [elements[:position].count(each) for position, each in enumerate(elements)]
        self._columns = [rank if rank < 2 else None for rank in ranks]
        """The first two arguments of a type get a pair of edge values; any others, either one."""

    def _partners(self, guest: int, allowed: Collection[int]) -> list[int | str]:
        type_ = self.parameters[guest].type
        others: dict[int | str, Attribute] = {
            i: self.parameters[i].type for i in sorted(allowed) if i != guest
        }
        others.update(
            (name, each)
            for name, each in self._globals.items()
            if DeclaredLayout.of(each).strides is None
        )
        return [
            key
            for key, other in others.items()
            if scalar_type_of(other) == scalar_type_of(type_) and _space(other) == _space(type_)
        ]

    def aliasable(self, touched: Collection[int]) -> list[int]:
        """Those of the `touched` arguments that have something to overlap with."""
        allowed = [i for i in touched if i not in self.given and not self.parameters[i].noalias]
        return sorted(i for i in allowed if self._partners(i, allowed))

    def trial(
        self, env: Environment, sizing: Sizing = Sizing.EQUAL, aliased: Sequence[int] = ()
    ) -> Arguments:
        """Some of the `aliased` arguments overlap each other or a global."""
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
                arguments.append(_own_view(position, parameter, sizes, rng))
            elif position in self.given:
                arguments.append(self.given[position])
            else:
                element, column = element_of(parameter.type), self._columns[position]
                arguments.append(draw(element, sizes, rng, ranges, column=column))
            if (held := parameter.variable) is not None:
                variables[position] = draw(element_of(held), sized(held, env.size), rng, ranges)
        if aliased:
            self._overlap(arguments, aliased, rng)
        return Arguments(tuple(arguments), self._memory(arguments, ranges, rng), variables)

    def _require_room(self, env: Environment) -> None:
        counts = (math.prod(check_size(sized(each.type, env.size))) for each in self.parameters)
        widths = (element_of(each.type).dtype.itemsize for each in self.parameters)
        if sum(map(operator.mul, counts, widths)) > MAX_BYTES:
            raise LimitExceeded(f"they exceed the limit of {MAX_BYTES} bytes")

    def _overlap(
        self, arguments: list[Any], aliased: Sequence[int], rng: np.random.Generator
    ) -> None:
        settled: set[int | str] = set()
        for guest in rng.permutation(aliased).tolist():
            if guest in settled or (settled and rng.random() < 0.5):
                continue
            partners = self._partners(guest, aliased)
            siblings = [each for each in partners if isinstance(each, int)]
            choices = siblings if siblings and rng.random() < 0.5 else partners
            partner = choices[int(rng.integers(len(choices)))]
            if isinstance(partner, str):
                shape = tuple(ranked_shape(self._globals[partner]))
                strides = DeclaredLayout(shape, None, 0).strides_for(shape)
                host = BufferArgument(partner, arguments[guest].element, shape, strides, 0)
            else:
                host = arguments[partner]
            room = None
            if isinstance(host.host, str):
                room = int(np.prod(ranked_shape(self._globals[host.host])))
            layout = self.parameters[guest].layout
            assert layout is not None
            if moved := _moved_onto(arguments[guest], layout, host, room, rng):
                arguments[guest] = moved
                settled |= {guest, partner}

    def _memory(
        self,
        arguments: Sequence[Tensor | BufferArgument],
        ranges: ValueRanges,
        rng: np.random.Generator,
    ) -> dict[int, tuple[Element, Tensor]]:
        views = [each for each in arguments if isinstance(each, BufferArgument)]
        memory = {}
        for position, view in enumerate(arguments):
            if isinstance(view, BufferArgument) and view.host == position:
                size = max(each.span[1] for each in views if each.host == position)
                column = self._columns[position]
                contents = draw(view.element, [size], rng, ranges, column=column, like=view.sizes)
                if position in self.given:
                    flat = Buffer.holding(contents, view.element)
                    base = view.base * view.element.storage.itemsize
                    inside = replace(
                        flat, sizes=view.sizes, strides=view.strides, offset=view.offset, base=base
                    )
                    inside.write(self.given[position])
                    contents = flat.peek()
                memory[position] = view.element, contents
        return memory
