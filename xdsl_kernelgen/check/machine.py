"""The executor: one run of one program."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import UnitAttr
from xdsl.interpreter import Interpreter, PythonValues, ReturnedValues, Successor
from xdsl.ir import Attribute, Operation, Region, SSAValue

from xdsl_kernelgen.check.addresses import Addresses
from xdsl_kernelgen.check.attributes import (
    constant,
    get,
    optional,
    ranked_shape,
    required,
    spelling,
)
from xdsl_kernelgen.check.loans import Loan
from xdsl_kernelgen.check.memory import Allocation, Buffer, Layout, Owner, extent
from xdsl_kernelgen.check.program import Code, Program
from xdsl_kernelgen.check.sampling import SMALL, Style, draw
from xdsl_kernelgen.check.stops import Fault, Limit, StepLimit, Stop, Unsupported
from xdsl_kernelgen.check.symbols import is_public
from xdsl_kernelgen.check.values import (
    DYNAMIC,
    Element,
    Tensor,
    check_size,
    digest,
    element_of,
    shape_of,
)

MAX_CALL_DEPTH = 200
MAX_BYTES = 1 << 31
ELEMENTS_PER_STEP = 4096
_STEPS_BETWEEN_TICKS = 500
_BYTES_IN_AN_ELEMENT = 16
_ELEMENTS_BETWEEN_COUNTS = 1 << 25

MALFORMED = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    StopIteration,
    TypeError,
    ValueError,
)
"""What a kernel raises on an op that lacks its usual form. Most ops have no verifier."""


@dataclass(frozen=True)
class World:
    """The choices that a program's surroundings make. Both sides of a trial get the same."""

    seed: int = 0
    size: int = 3
    """The value of a `?` that nothing else decides."""
    hostile: bool = False
    """Whether unknown code overwrites and keeps buffers, and public globals have been changed."""
    alignment: int = 1
    """Allocations are aligned to this or to what they ask for, and no better."""
    style: Style = field(default_factory=Style)
    is_sceptical: bool = False
    """Whether guesses are poison and addresses are others, to see what rests on them."""

    @property
    def outside(self) -> Style:
        """How to draw what unknown code returns."""
        return self.style if self.style.edge else SMALL


class Event(NamedTuple):
    """A visible effect, with what it could see."""

    op: Operation
    name: str
    attributes: str
    values: dict[str, Tensor]
    constant: frozenset[str] = frozenset()
    """Those of `values` that are buffers in constant memory."""
    reach: tuple[tuple[int, int], ...] = ()
    """The buffers that it used although they were given to an earlier event."""
    may_exit: bool = False
    """Whether it may end the program, so that no later fault excuses anything before it."""
    may_be_pure: bool = False
    """Whether it is an unknown op that is there for its results, and may have no effect at all."""


class Machine(Interpreter):
    """xDSL's interpreter, finding kernels by op name and counting steps."""

    def __init__(self, program: Program, world: World, max_steps: int) -> None:
        super().__init__(program.module, index_bitwidth=64)
        self.program = program
        self.world = world
        self.max_steps = max_steps
        self.steps = 0
        self.is_elastic = False
        """Whether work on large values raises the step limit by as much as it takes."""
        self.tick: Callable[[], None] | None = None
        """Called now and then during a long run."""
        self.trace: list[Event] = []
        self.max_events: int | None = None
        self.script: Sequence[Event] | None = None
        """The other side's trace: unknown code behaves here as it did there."""
        self.kept: dict[tuple[int, int], Buffer] = {}
        """The buffers given to unknown code, by event and operand."""
        self.globals: dict[str, Buffer] = {}
        self.hosts: dict[int, Buffer] = {}
        """All of the memory that was made for each buffer argument, padding included."""
        self.variables: dict[int, Tensor] = {}
        self.variable_names: dict[int, str] = {}
        self.overwritten: Counter[int] = Counter()
        """How often unknown code has given each variable an arbitrary value."""
        self.private: set[int] = set()
        """The variables that nothing outside the program can read."""
        self.called_once: set[str] = set()
        self.handles: list[Buffer] = []
        """The memrefs that were stored in memrefs."""
        self.loans: list[Loan] = []
        self.loops: list[Sequence[Any]] = []
        """The loop counters of the `linalg` ops that are running."""
        self.heap: dict[Allocation, None] = {}
        self.uninterpreted: set[str] = set()
        self.guessed: set[str] = set()
        """The ops whose results were made up, and could not be told from what they really are."""
        self.loose: set[str] = set()
        """The fast-math flags that allowed other results than were computed, with their ops."""
        self.stand_ins: dict[str, Tensor] = {}
        """The values of elided constants."""
        self.addresses = Addresses(world.is_sceptical)
        self.occurrences: Counter[str] = Counter()
        self.sums: dict[int | None, list[Tensor]] = {}
        """The results of costly structured ops, by a digest of all that decides them."""
        self.is_first_call = True
        self.varies = False
        """Whether another world could have made this run go differently."""
        self._stack: list[Allocation] = []
        self._frame: dict[int, Any] = {}
        self._depth = 0
        self._bytes = 0
        self._uncounted = 0
        self._next_pause = min(max_steps, _STEPS_BETWEEN_TICKS)

    @property
    def has_state(self) -> bool:
        """Whether the run has used anything that outlasts a call."""
        buffers = self.globals.values()
        return bool(self.variables) or any(buffer.allocation.writable for buffer in buffers)

    def resume(self, previous: Machine) -> None:
        """Start in the state in which an earlier call left the program."""
        self.globals, self.variables = previous.globals, previous.variables
        self.handles, self.called_once = previous.handles, previous.called_once
        self.guessed, self.loose = previous.guessed, previous.loose
        self.stand_ins, self.addresses = previous.stand_ins, previous.addresses
        self.variable_names, self.occurrences = previous.variable_names, previous.occurrences
        self.private, self.overwritten = previous.private, previous.overwritten
        self.is_first_call = False

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self._next_pause:
            if self.steps > self.max_steps:
                raise StepLimit(f"the limit of {self.max_steps} steps (--max-steps) was reached")
            self._next_pause = min(self.max_steps, self.steps + _STEPS_BETWEEN_TICKS)
            if self.tick:
                self.tick()

    def spend_on(self, elements: int) -> None:
        """Count work on large values, so that the step limit also bounds the time."""
        if steps := elements // ELEMENTS_PER_STEP:
            self.max_steps += steps * self.is_elastic
            self.spend(steps)
            self._uncounted += elements
            if self._uncounted > _ELEMENTS_BETWEEN_COUNTS:
                self._count_tensors()

    def _count_tensors(self) -> None:
        """Each tensor is within the limit of size, but a function holds all that it has made."""
        self._uncounted = 0
        arrays = (value.data for value in self._frame.values() if isinstance(value, Tensor))
        size = sum({id(data): data.nbytes for data in arrays if data.flags.forc}.values())
        self._claim(size)
        self._bytes -= size

    def value_of(self, value: SSAValue) -> Any:
        return self._frame[id(value)]

    def run_code(self, code: Code, args: Sequence[Any]) -> Any:
        """Run the ops of one block, and return what the last of them does."""
        frame, (arguments, instructions) = self._frame, code
        if len(arguments) != len(args):
            raise Fault(f"a block takes {len(arguments)} values and is given {len(args)}")
        frame.update(zip(arguments, args, strict=False))
        out: Any = None
        try:
            for op, run, operands, results in instructions:  # noqa: B007
                try:
                    values = [frame[key] for key in operands]
                except KeyError:
                    raise Fault("an operand is used before it is defined") from None
                out = run(self, *values)
                if results:
                    if len(out) != len(results):
                        raise Fault(f"{len(out)} values arrive for {len(results)} results")
                    frame.update(zip(results, out, strict=False))
        except Stop as stop:
            stop.op = stop.op or op
            raise
        except MALFORMED as error:
            unsupported = Unsupported(f"the op has a form that cannot be run: {error!r}")
            unsupported.op = op
            raise unsupported from error
        return out

    def run_ssacfg_region(
        self, region: Region, args: Sequence[Any], name: str = ""
    ) -> PythonValues:
        block = region.first_block
        while block is not None:
            code = self.program.code(block)
            self.spend(len(code.instructions) or 1)
            out = self.run_code(code, args)
            if not isinstance(out, Successor):
                return out.values if isinstance(out, ReturnedValues) else ()
            block, args = out
        return ()

    def enter(self, region: Region, args: Sequence[Any]) -> PythonValues:
        """Run the body of a function in a frame of its own."""
        if self._depth >= MAX_CALL_DEPTH:
            raise Limit(f"the limit of {MAX_CALL_DEPTH} nested calls was reached")
        caller, self._frame = self._frame, {}
        self._depth += 1
        with self.stack_scope():
            results = self.run_ssacfg_region(region, args)
        self._frame = caller
        self._depth -= 1
        return results

    @contextmanager
    def stack_scope(self) -> Iterator[None]:
        height = len(self._stack)
        yield
        while len(self._stack) > height:
            allocation = self._stack.pop()
            allocation.alive = False
            self._bytes -= allocation.data.size

    def symbol(self, user: Operation, reference: Any) -> Operation:
        found = self.program.lookup(user, reference)
        if found is None:
            raise Fault(f"{reference} is not defined")
        return found

    def random(self, *key: str | int | Tensor) -> np.random.Generator:
        """A generator that depends only on the world and on `key`."""
        self.varies = True
        return np.random.default_rng(digest(self.world.seed, *key))

    def guess(self, op: Operation, type_: Attribute, value: Tensor) -> Tensor:
        """`value`, which was made up as a result of `op`, or poison if the world is sceptical."""
        self.guessed.add(op.name)
        if not self.world.is_sceptical:
            return value
        if (shape := shape_of(type_)) is None or DYNAMIC in shape:
            raise Unsupported("the shape of its result is not known")
        return Tensor.undefined(element_of(type_), shape)

    def literal(self, op: Operation, attr: Attribute, type_: Attribute) -> Tensor:
        """The value of the constant or global `op`, or a stand-in that its text decides."""
        with suppress(Unsupported):
            return constant(attr, type_)
        element, shape, text = element_of(type_), ranked_shape(type_), spelling(attr)
        if element.is_number and text.startswith(("dense_resource", "opaque")):
            name = self.program.names.get(id(op), "")
            if name in self.program.shared and "elided" in text:
                text += name
            if text not in self.stand_ins:
                style = self.world.style
                style = SMALL if style.edge else replace(style, integers=(0, 2), floats=None)
                self.stand_ins[text] = draw(element, shape, self.random(text), style)
            return self.stand_ins[text]
        value = draw(element, shape, np.random.default_rng(digest(text)), SMALL)
        if not element.is_number and value.data.size == 1:
            return value
        self.uninterpreted.add(op.name)
        return self.guess(op, type_, value)

    def record(self, event: Event) -> None:
        self._claim(sum(value.data.nbytes for value in event.values.values()))
        self.trace.append(event)
        if len(self.trace) == self.max_events:
            raise Limit("all the effects that were asked for have happened")

    def _claim(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_BYTES:
            raise Limit(f"the limit of {MAX_BYTES} bytes of values and effects was reached")

    def _allocate(self, size: int, owner: Owner, label: str, alignment: int) -> Allocation:
        self._claim(size)
        allocation = Allocation(size, owner, label, max(alignment, self.world.alignment))
        if owner == "heap":
            self.heap[allocation] = None
        elif owner == "stack":
            self._stack.append(allocation)
        return allocation

    def free(self, buffer: Buffer) -> None:
        buffer.allocation.free()
        self.heap.pop(buffer.allocation, None)
        self._bytes -= buffer.allocation.data.size

    def new_buffer(
        self,
        element: Element,
        layout: Layout,
        sizes: Sequence[int],
        owner: Owner,
        label: str,
        alignment: int = 1,
    ) -> Buffer:
        strides, offset = layout.strides_for(check_size(sizes)), layout.offset or 0
        low, high = extent(sizes, strides)
        width = element.storage.itemsize
        skipped = max(0, -(offset + low))
        size = (skipped + offset + high) * width
        self.spend_on(math.prod(sizes))
        allocation = self._allocate(size, owner, label, max(alignment, width))
        return Buffer(allocation, element, tuple(sizes), strides, offset, skipped * width)

    def new_arena(self, element: Element, size: int, label: str, alignment: int) -> Buffer:
        """Bytes that hold other buffers. Those have the limit of elements, and this has none."""
        self.spend_on(size // _BYTES_IN_AN_ELEMENT)
        return Buffer(self._allocate(size, "heap", label, alignment), element, (size,), (1,))

    def global_buffer(self, name: str) -> Buffer:
        if name in self.globals:
            return self.globals[name]
        op = self.program.globals[name]
        type_ = required(op, "type")
        element, shape = element_of(type_), ranked_shape(type_)
        buffer = self.globals[name] = self.new_buffer(
            element, Layout.of(type_), shape, "global", f"global @{name}", get(op, "alignment", 1)
        )
        initial, is_constant = optional(op, "initial_value"), get(op, "constant", False)
        is_shared = is_public(op) and not is_constant
        self.varies |= is_shared
        if initial is None or (is_shared and self.world.hostile):
            buffer.write(draw(element, shape, self.random(name), self.world.style))
        elif not isinstance(initial, UnitAttr):
            buffer.write(self.literal(op, initial, type_))
        buffer.allocation.writable = not is_constant
        return buffer

    def snapshot(self, held: Buffer | Tensor) -> Tensor:
        """A value as it can be observed. A memref in a memref shows as a digest of its contents."""
        if isinstance(held, Tensor):
            return self.addresses.disguised(Tensor(held.data, held.poison))
        value = held.peek()
        if held.element.kind != "buffer":
            return self.addresses.disguised(value)
        data, poison = np.zeros(value.shape, np.int64), value.mask.copy()
        for where in np.ndindex(value.shape):
            inner = None if poison[where] else self.handles[value.data[where]]
            contents = self.snapshot(inner) if inner and inner.allocation.alive else None
            if contents is None or contents.poison is not None:
                poison[where] = True
            else:
                data[where] = digest(contents)
        return Tensor(data, poison)
