"""The state of one run of one program, and the loop that executes its ops."""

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

from xdsl_kernelgen.check.executor import attributes, errors, memory
from xdsl_kernelgen.check.executor.addresses import AddressSpace
from xdsl_kernelgen.check.executor.attributes import attribute_text, get, optional, required
from xdsl_kernelgen.check.executor.elements import Element, element_of
from xdsl_kernelgen.check.executor.errors import LimitExceeded, RuntimeFault, Unsupported
from xdsl_kernelgen.check.executor.memory import Buffer, DeclaredLayout, Owner, RuntimeAllocation
from xdsl_kernelgen.check.executor.program import Code, Program
from xdsl_kernelgen.check.executor.sampling import SMALL, ValueRanges, draw, sized
from xdsl_kernelgen.check.executor.shapes import DYNAMIC, check_size, ranked_shape, shape_of
from xdsl_kernelgen.check.executor.symbols import is_public
from xdsl_kernelgen.check.executor.values import Tensor, digest

MAX_CALL_DEPTH = 200
MAX_BYTES = 1 << 31
ELEMENTS_PER_STEP = 4096
_STEPS_BETWEEN_TICKS = 500
_BYTES_IN_AN_ELEMENT = 16
_ELEMENTS_BETWEEN_COUNTS = 1 << 25


@dataclass(frozen=True)
class Environment:
    """Everything that is decided outside the program. Both programs of a trial get the same."""

    seed: int = 0
    size: int = 3
    """The value of a `?` that nothing else decides."""
    is_adversarial: bool = False
    """Whether unknown code overwrites and captures buffers, and public globals start changed."""
    alignment: int = 1
    """Allocations are aligned to this or to what they ask for, and no better."""
    ranges: ValueRanges = field(default_factory=ValueRanges)
    is_replay: bool = False
    """Whether guesses become poison and addresses move, to see if a difference depends on them."""

    @property
    def unknown_ranges(self) -> ValueRanges:
        """The ranges from which the results of unknown code are drawn."""
        return self.ranges if self.ranges.edge else SMALL


class Event(NamedTuple):
    """A visible effect, such as an external call, with the values that it could read."""

    op: Operation
    name: str
    attributes: str
    values: dict[str, Tensor]
    constant: frozenset[str] = frozenset()
    """Those of `values` that are buffers in constant memory."""
    captured: tuple[tuple[int, int], ...] = ()
    """The keys in `Machine.captured` of the buffers that it used from earlier events."""
    may_exit: bool = False
    """Whether it may end the program, so that no later fault excuses anything before it."""
    may_be_pure: bool = False
    """Whether it is an unknown op that looks like arithmetic, and may have no effect at all."""


class Machine(Interpreter):
    """xDSL's interpreter, with checked memory, a step limit and a trace of visible effects."""

    def __init__(
        self, program: Program, env: Environment, max_steps: int, previous: Machine | None = None
    ) -> None:
        """In a sequence of calls, `previous` is the machine that ran the call before this one."""
        super().__init__(program.module, index_bitwidth=64)
        self.program, self.env = program, env

        # Limits.
        self.steps, self.max_steps = 0, max_steps
        self.large_ops_are_free = False
        """Whether the steps spent on large values also raise `max_steps`."""
        self.max_events: int | None = None
        self.tick: Callable[[], None] | None = None
        """Called now and then during a long run."""
        self._next_pause = min(max_steps, _STEPS_BETWEEN_TICKS)
        self._depth = self._bytes = self._uncounted = 0

        # Memory and variables.
        self.is_first_call = previous is None
        self._frame: dict[int, Any] = {}
        self._stack: list[RuntimeAllocation] = []
        self.heap: dict[RuntimeAllocation, None] = {}
        self.globals: dict[str, Buffer] = {}
        self.argument_memory: dict[int, Buffer] = {}
        """All of the memory that was made for each buffer argument, padding included."""
        self.addresses = AddressSpace(env.is_replay)
        self.handles: list[Buffer] = []
        """The memrefs that were stored in memrefs. Memory holds their positions in this list."""
        self.aliased_tensors: list[memory.AliasedTensor] = []
        self.variables: dict[int, Tensor] = {}
        self.variable_names: dict[int, str] = {}
        self.private: set[int] = set()
        """The variables that nothing outside the program can read."""
        self.elided_constants: dict[str, Tensor] = {}
        self.called_once: set[str] = set()
        self.loops: list[Sequence[Any]] = []
        """The loop counters of the `linalg` ops that are running."""
        self.reduction_cache: dict[int | None, list[Tensor]] = {}
        """The results of costly structured ops, by a hash of their code and their inputs."""

        # Unknown code. See `kernels/unknown.py`.
        self.trace: list[Event] = []
        self.reference_trace: Sequence[Event] | None = None
        """In AFTER's run, BEFORE's trace. Unknown code uses the buffers that it used there."""
        self.captured: dict[tuple[int, int], Buffer] = {}
        """The buffers that unknown code may still hold, by event and operand."""
        self.overwritten: Counter[int] = Counter()
        """How often unknown code has given each variable an arbitrary value."""
        self.occurrences: Counter[str] = Counter()
        """How often each unknown op or external function has run, to seed its results."""

        # What limits the conclusions that can be drawn from the run.
        self.uninterpreted: set[str] = set()
        self.guessed: set[str] = set()
        """The names of the ops whose results were made up. See `guess`."""
        self.fast_math: set[str] = set()
        """The fast-math flags that allowed other results than were computed, with their ops."""
        self.depends_on_env = False
        """Whether the run could have gone differently in another environment."""

        if previous is not None:  # Take over all that outlasts a call.
            self.globals, self.variables = previous.globals, previous.variables
            self.variable_names, self.private = previous.variable_names, previous.private
            self.handles, self.addresses = previous.handles, previous.addresses
            self.overwritten, self.occurrences = previous.overwritten, previous.occurrences
            self.guessed, self.fast_math = previous.guessed, previous.fast_math
            self.called_once = previous.called_once
            self.elided_constants = previous.elided_constants

    @property
    def has_state(self) -> bool:
        """Whether the run has used anything that outlasts a call."""
        buffers = self.globals.values()
        return bool(self.variables) or any(buffer.allocation.writable for buffer in buffers)

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self._next_pause:
            if self.steps > self.max_steps:
                raise errors.StepLimitExceeded(self.max_steps)
            self._next_pause = min(self.max_steps, self.steps + _STEPS_BETWEEN_TICKS)
            if self.tick:
                self.tick()

    def spend_elements(self, elements: int) -> None:
        """Count work on large values, so that the step limit also bounds the time."""
        if steps := elements // ELEMENTS_PER_STEP:
            if self.large_ops_are_free:
                self.max_steps += steps
            self.spend(steps)
            self._uncounted += elements
            if self._uncounted > _ELEMENTS_BETWEEN_COUNTS:
                self._count_tensors()

    def _count_tensors(self) -> None:
        """Check that the tensors of the running function together fit the limit of memory."""
        self._uncounted = 0
        arrays = (value.data for value in self._frame.values() if isinstance(value, Tensor))
        size = sum({id(data): data.nbytes for data in arrays if data.flags.forc}.values())
        self._claim(size)
        self._bytes -= size

    def value_of(self, value: SSAValue) -> Any:
        return self._frame[id(value)]

    def run_code(self, code: Code, args: Sequence[Any]) -> Any:
        """Run the ops of one block, and return what its terminator returns."""
        frame, (arguments, instructions) = self._frame, code
        if len(arguments) != len(args):
            raise RuntimeFault(f"a block takes {len(arguments)} values and is given {len(args)}")
        frame.update(zip(arguments, args, strict=False))
        out: Any = None
        try:
            for op, run, operands, results in instructions:  # noqa: B007
                try:
                    values = [frame[key] for key in operands]
                except KeyError:
                    raise RuntimeFault("an operand is used before it is defined") from None
                out = run(self, *values)
                if results:
                    if len(out) != len(results):
                        raise RuntimeFault(f"{len(out)} values arrive for {len(results)} results")
                    frame.update(zip(results, out, strict=False))
        except errors.ExecutionError as error:
            error.op = error.op or op
            raise
        except errors.MALFORMED as error:
            unsupported = errors.malformed_op(error)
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
            raise LimitExceeded(f"the limit of {MAX_CALL_DEPTH} nested calls was reached")
        caller, self._frame = self._frame, {}
        self._depth += 1
        with self.stack_scope():
            results = self.run_ssacfg_region(region, args)
        self._frame = caller
        self._depth -= 1
        return results

    @contextmanager
    def stack_scope(self) -> Iterator[None]:
        """Free the `memref.alloca` buffers that are made inside the `with` statement."""
        height = len(self._stack)
        yield
        while len(self._stack) > height:
            self.release(self._stack.pop())

    def release(self, allocation: RuntimeAllocation) -> None:
        """Its lifetime has ended."""
        allocation.alive = False
        self._bytes -= allocation.data.size

    def symbol(self, user: Operation, reference: Any) -> Operation:
        found = self.program.lookup(user, reference)
        if found is None:
            raise RuntimeFault(f"{reference} is not defined")
        return found

    def random(self, *key: str | int | Tensor) -> np.random.Generator:
        """A generator that depends only on the environment and on `key`."""
        self.depends_on_env = True
        return np.random.default_rng(digest(self.env.seed, *key))

    def arbitrary(self, type_: Attribute, *key: int | Tensor) -> Tensor:
        """A value that the environment has chosen, the same for the same `key`."""
        shape = sized(type_, self.env.size)
        return draw(element_of(type_), shape, self.random(*key), self.env.ranges)

    def guess(self, op: Operation, type_: Attribute, value: Tensor) -> Tensor:
        """Mark `value` as a made-up result of `op`. In a replay, poison takes its place."""
        self.guessed.add(op.name)
        if not self.env.is_replay:
            return value
        if (shape := shape_of(type_)) is None or DYNAMIC in shape:
            raise Unsupported("the shape of its result is not known")
        return Tensor.undefined(element_of(type_), shape)

    def literal(self, op: Operation, attr: Attribute, type_: Attribute) -> Tensor:
        """The value of the constant or global `op`. If it cannot be read, its text seeds one."""
        with suppress(Unsupported):
            return attributes.constant(attr, type_)
        element, shape, text = element_of(type_), ranked_shape(type_), attribute_text(attr)
        if element.is_number and text.startswith(("dense_resource", "opaque")):
            name = self.program.names.get(id(op), "")
            if name in self.program.shared and "elided" in text:
                text += name
            if text not in self.elided_constants:
                ranges = self.env.ranges
                ranges = SMALL if ranges.edge else replace(ranges, integers=(0, 2), floats=None)
                self.elided_constants[text] = draw(element, shape, self.random(text), ranges)
            return self.elided_constants[text]
        value = draw(element, shape, np.random.default_rng(digest(text)), SMALL)
        if not element.is_number and value.data.size == 1:  # A single token is not a guess.
            return value
        self.uninterpreted.add(op.name)
        return self.guess(op, type_, value)

    def record(self, event: Event) -> None:
        self._claim(sum(value.data.nbytes for value in event.values.values()))
        self.trace.append(event)
        if len(self.trace) == self.max_events:
            raise LimitExceeded("all the effects that were asked for have happened")

    def _claim(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_BYTES:
            raise LimitExceeded(f"the limit of {MAX_BYTES} bytes of values and effects was reached")

    def _allocate(self, size: int, owner: Owner, label: str, alignment: int) -> RuntimeAllocation:
        self._claim(size)
        allocation = RuntimeAllocation(size, owner, label, max(alignment, self.env.alignment))
        if owner == "heap":
            self.heap[allocation] = None
        elif owner == "stack":
            self._stack.append(allocation)
        return allocation

    def free(self, buffer: Buffer) -> None:
        buffer.allocation.free()
        self.heap.pop(buffer.allocation, None)
        self.release(buffer.allocation)

    def new_buffer(
        self,
        element: Element,
        layout: DeclaredLayout,
        sizes: Sequence[int],
        owner: Owner,
        label: str,
        alignment: int = 1,
    ) -> Buffer:
        is_bytes = element.storage.itemsize == 1 and layout.strides is None and len(sizes) == 1
        if is_bytes and sizes[0] >= 0:
            # It may be an arena, so the limit on elements applies only to the parts that are used.
            self.spend_elements(sizes[0] // _BYTES_IN_AN_ELEMENT)
            allocation = self._allocate(sizes[0], owner, label, alignment)
            return Buffer(allocation, element, tuple(sizes), (1,))
        strides, offset = layout.strides_for(check_size(sizes)), layout.offset or 0
        low, high = memory.extent(sizes, strides)
        width = element.storage.itemsize
        skipped = max(0, -(offset + low))
        size = (skipped + offset + high) * width
        self.spend_elements(math.prod(sizes))
        allocation = self._allocate(size, owner, label, max(alignment, width))
        return Buffer(allocation, element, tuple(sizes), strides, offset, skipped * width)

    def allocate_global(self, name: str) -> Buffer:
        op = self.program.globals[name]
        type_, label = required(op, "type"), f"global @{name}"
        element, layout, shape = element_of(type_), DeclaredLayout.of(type_), ranked_shape(type_)
        return self.new_buffer(element, layout, shape, "global", label, get(op, "alignment", 1))

    def global_buffer(self, name: str) -> Buffer:
        """The buffer of a `memref.global`, which is allocated on first use."""
        if name in self.globals:
            return self.globals[name]
        op = self.program.globals[name]
        buffer = self.globals[name] = self.allocate_global(name)
        initial, is_constant = optional(op, "initial_value"), get(op, "constant", False)
        is_shared = is_public(op) and not is_constant
        self.depends_on_env |= is_shared
        if initial is None or (is_shared and self.env.is_adversarial):
            buffer.write(draw(buffer.element, buffer.sizes, self.random(name), self.env.ranges))
        elif not isinstance(initial, UnitAttr):
            buffer.write(self.literal(op, initial, required(op, "type")))
        buffer.allocation.writable = not is_constant
        return buffer

    def snapshot(self, held: Buffer | Tensor) -> Tensor:
        """A value as it can be observed. A memref in a memref shows as a digest of its contents."""
        if isinstance(held, Tensor):
            return self.addresses.normalised(Tensor(held.data, held.poison))
        value = held.peek()
        if held.element.kind != "buffer":
            return self.addresses.normalised(value)
        data, poison = np.zeros(value.shape, np.int64), value.mask.copy()
        for where in np.ndindex(value.shape):
            inner = None if poison[where] else self.handles[value.data[where]]
            contents = self.snapshot(inner) if inner and inner.allocation.alive else None
            if contents is None or contents.poison is not None:
                poison[where] = True
            else:
                data[where] = digest(contents)
        return Tensor(data, poison)
