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

from xdsl_kernelgen.check.executor.addresses import AddressSpace
from xdsl_kernelgen.check.executor.aliased_tensor import AliasedTensor
from xdsl_kernelgen.check.executor.attributes import (
    attribute_text,
    constant,
    get,
    optional,
    ranked_shape,
    required,
)
from xdsl_kernelgen.check.executor.errors import (
    ExecutionError,
    LimitExceeded,
    RuntimeFault,
    StepLimitExceeded,
    Unsupported,
)
from xdsl_kernelgen.check.executor.memory import (
    Buffer,
    DeclaredLayout,
    Owner,
    RuntimeAllocation,
    extent,
)
from xdsl_kernelgen.check.executor.program import Code, Program
from xdsl_kernelgen.check.executor.sampling import SMALL, ValueRanges, draw
from xdsl_kernelgen.check.executor.symbols import is_public
from xdsl_kernelgen.check.executor.values import (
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
class Environment:
    """The choices that a program's surroundings make. Both sides of a trial get the same."""

    seed: int = 0
    size: int = 3
    """The value of a `?` that nothing else decides."""
    is_adversarial: bool = False
    """Whether unknown code overwrites and keeps buffers, and public globals have been changed."""
    alignment: int = 1
    """Allocations are aligned to this or to what they ask for, and no better."""
    ranges: ValueRanges = field(default_factory=ValueRanges)
    is_replay: bool = False
    """Whether guesses are poison and addresses are others, to see what rests on them."""

    @property
    def unknown_ranges(self) -> ValueRanges:
        """How to draw what unknown code returns."""
        return self.ranges if self.ranges.edge else SMALL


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

    def __init__(self, program: Program, env: Environment, max_steps: int) -> None:
        super().__init__(program.module, index_bitwidth=64)
        self.program = program
        self.env = env
        self.max_steps = max_steps
        self.steps = 0
        self.large_ops_are_free = False
        """Whether work on large values raises the step limit by as much as it takes."""
        self.tick: Callable[[], None] | None = None
        """Called now and then during a long run."""
        self.trace: list[Event] = []
        self.max_events: int | None = None
        self.reference_trace: Sequence[Event] | None = None
        """The other side's trace: unknown code behaves here as it did there."""
        self.captured: dict[tuple[int, int], Buffer] = {}
        """The buffers given to unknown code, by event and operand."""
        self.globals: dict[str, Buffer] = {}
        self.argument_memory: dict[int, Buffer] = {}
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
        self.aliased_tensors: list[AliasedTensor] = []
        self.loops: list[Sequence[Any]] = []
        """The loop counters of the `linalg` ops that are running."""
        self.heap: dict[RuntimeAllocation, None] = {}
        self.uninterpreted: set[str] = set()
        self.guessed: set[str] = set()
        """The ops whose results were made up, and could not be told from what they really are."""
        self.fast_math: set[str] = set()
        """The fast-math flags that allowed other results than were computed, with their ops."""
        self.elided_constants: dict[str, Tensor] = {}
        """The values of elided constants."""
        self.addresses = AddressSpace(env.is_replay)
        self.occurrences: Counter[str] = Counter()
        self.reduction_cache: dict[int | None, list[Tensor]] = {}
        """The results of costly structured ops, by a digest of all that decides them."""
        self.is_first_call = True
        self.depends_on_env = False
        """Whether another world could have made this run go differently."""
        self._stack: list[RuntimeAllocation] = []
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
        self.guessed, self.fast_math = previous.guessed, previous.fast_math
        self.elided_constants, self.addresses = previous.elided_constants, previous.addresses
        self.variable_names, self.occurrences = previous.variable_names, previous.occurrences
        self.private, self.overwritten = previous.private, previous.overwritten
        self.is_first_call = False

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self._next_pause:
            if self.steps > self.max_steps:
                raise StepLimitExceeded(
                    f"the limit of {self.max_steps} steps (--max-steps) was reached"
                )
            self._next_pause = min(self.max_steps, self.steps + _STEPS_BETWEEN_TICKS)
            if self.tick:
                self.tick()

    def spend_elements(self, elements: int) -> None:
        """Count work on large values, so that the step limit also bounds the time."""
        if steps := elements // ELEMENTS_PER_STEP:
            self.max_steps += steps * self.large_ops_are_free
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
        except ExecutionError as error:
            error.op = error.op or op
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
        height = len(self._stack)
        yield
        while len(self._stack) > height:
            allocation = self._stack.pop()
            allocation.alive = False
            self._bytes -= allocation.data.size

    def symbol(self, user: Operation, reference: Any) -> Operation:
        found = self.program.lookup(user, reference)
        if found is None:
            raise RuntimeFault(f"{reference} is not defined")
        return found

    def random(self, *key: str | int | Tensor) -> np.random.Generator:
        """A generator that depends only on the world and on `key`."""
        self.depends_on_env = True
        return np.random.default_rng(digest(self.env.seed, *key))

    def guess(self, op: Operation, type_: Attribute, value: Tensor) -> Tensor:
        """`value`, which was made up as a result of `op`, or poison if the world is sceptical."""
        self.guessed.add(op.name)
        if not self.env.is_replay:
            return value
        if (shape := shape_of(type_)) is None or DYNAMIC in shape:
            raise Unsupported("the shape of its result is not known")
        return Tensor.undefined(element_of(type_), shape)

    def literal(self, op: Operation, attr: Attribute, type_: Attribute) -> Tensor:
        """The value of the constant or global `op`, or a stand-in that its text decides."""
        with suppress(Unsupported):
            return constant(attr, type_)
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
        if not element.is_number and value.data.size == 1:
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
        self._bytes -= buffer.allocation.data.size

    def new_buffer(
        self,
        element: Element,
        layout: DeclaredLayout,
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
        self.spend_elements(math.prod(sizes))
        allocation = self._allocate(size, owner, label, max(alignment, width))
        return Buffer(allocation, element, tuple(sizes), strides, offset, skipped * width)

    def new_arena(self, element: Element, size: int, label: str, alignment: int) -> Buffer:
        """Bytes that hold other buffers. Those have the limit of elements, and this has none."""
        self.spend_elements(size // _BYTES_IN_AN_ELEMENT)
        return Buffer(self._allocate(size, "heap", label, alignment), element, (size,), (1,))

    def global_buffer(self, name: str) -> Buffer:
        if name in self.globals:
            return self.globals[name]
        op = self.program.globals[name]
        type_ = required(op, "type")
        element, shape = element_of(type_), ranked_shape(type_)
        buffer = self.globals[name] = self.new_buffer(
            element,
            DeclaredLayout.of(type_),
            shape,
            "global",
            f"global @{name}",
            get(op, "alignment", 1),
        )
        initial, is_constant = optional(op, "initial_value"), get(op, "constant", False)
        is_shared = is_public(op) and not is_constant
        self.depends_on_env |= is_shared
        if initial is None or (is_shared and self.env.is_adversarial):
            buffer.write(draw(element, shape, self.random(name), self.env.ranges))
        elif not isinstance(initial, UnitAttr):
            buffer.write(self.literal(op, initial, type_))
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
