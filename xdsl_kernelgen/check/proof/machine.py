"""The state of one run on terms, and how a step, a read or a write changes it."""

import math
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from xdsl.dialects.builtin import UnitAttr
from xdsl.interpreter import PythonValues
from xdsl.ir import Attribute, Operation, Region

from xdsl_kernelgen.check.executor.attributes import (
    argument_attributes,
    attribute_text,
    constant,
    get,
    optional,
    required,
)
from xdsl_kernelgen.check.executor.elements import Array, Vector, element_of
from xdsl_kernelgen.check.executor.errors import RuntimeFault, Unsupported
from xdsl_kernelgen.check.executor.machine import Environment, Machine
from xdsl_kernelgen.check.executor.memory import Buffer, DeclaredLayout, RuntimeAllocation
from xdsl_kernelgen.check.executor.program import Program
from xdsl_kernelgen.check.executor.shapes import ranked_shape
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.proof.memory import TermMemory, is_outside
from xdsl_kernelgen.check.proof.path import Effect, Path
from xdsl_kernelgen.check.proof.races import RaceDetector
from xdsl_kernelgen.check.proof.step import Hazard, Step, Steps
from xdsl_kernelgen.check.proof.terms import Input, NotProved, Value, consecutive

_SMALL_CONSTANT = 1024
"""The elements of a constant of up to this size are known, since they may be sizes or indices."""


@dataclass
class Side:
    """One of the two programs, with what stays the same from one of its runs to the next."""

    program: Program
    steps: Steps
    is_after: bool
    common_loops: Collection[bytes] = ()
    """The code of the loops that the rewrite has left as they were."""
    max_unrolled: int = 0
    """Such a loop is unrolled only if that takes at most this many ops."""
    shortest_step: float = math.inf
    """The ops that it would have taken to unroll the shortest loop that was a step."""
    passable_globals: Collection[str] = ()
    """The mutable globals that an argument may overlap."""


class ProofMachine(Machine):
    """The sampler's machine, with terms in its memory. In AFTER, it follows BEFORE's `path`."""

    def __init__(self, side: Side, path: Path, max_steps: int) -> None:
        super().__init__(side.program, Environment(), max_steps)
        self.side, self.path, self.terms = side, path, path.terms
        self.memory = TermMemory(path.match if side.is_after else path.record, side.is_after)
        self.effect_count = self.branches = 0
        self.has_run_unknown_code = False
        self.escaped: list[Buffer] = []
        """The buffers that unknown code has been given, and may have kept."""
        self.touched: set[tuple[str, bool, int | None]] = set()
        """Each argument that was accessed, if it was written, and the step that only may have."""
        self.allocated_by: WeakKeyDictionary[RuntimeAllocation, Operation] = WeakKeyDictionary()
        self.clones: list[tuple[Buffer, Buffer]] = []
        self.pointers: dict[int, Buffer] = {}
        """The buffer whose aligned pointer each of these terms is."""
        self.parallel_loops: list[RaceDetector] = []
        self.first_new_step: Operation | None = None
        """The first op of AFTER that computed something which BEFORE does not."""

    # Steps

    def apply(
        self, op: Operation, kind: Hashable, inputs: Sequence[Input], count: int, hazard: Hazard
    ) -> int:
        """Take a step that has `count` outputs, and return the first of their terms."""
        path = self.path
        if hazard >= Hazard.EFFECT:
            earlier = path.effects[self.effect_count - 1].term if self.effect_count else None
            kind = kind, earlier, len(self.parallel_loops)
        if not self.side.is_after:
            term = path.record(kind, inputs, count)
            if hazard >= Hazard.EFFECT:
                path.effects.append(Effect(term, op))
        else:
            term = path.match(kind, inputs, count)
            if term not in path.done:
                self.first_new_step = self.first_new_step or op
                if hazard is not Hazard.NONE:
                    raise NotProved("BEFORE does not do the same at this point")
            elif hazard is Hazard.FAULT and path.done[term] > self.effect_count:
                raise NotProved("it may fault, and BEFORE does it only after a later effect")
        if hazard >= Hazard.EFFECT:
            self.effect_count += 1
        return term

    def require(self, risk: Hashable, reason: str) -> None:
        """Take a risk of undefined behaviour. AFTER may take only those that BEFORE has taken."""
        term = self.terms.named(("risk", risk))
        if not self.side.is_after:
            self.path.done.setdefault(term, self.effect_count)
        elif self.path.done.get(term, self.effect_count + 1) > self.effect_count:
            raise NotProved(reason)

    def inputs_of(self, step: Step, operands: Sequence[Any]) -> list[Any]:
        return [*operands, *map(self.value_of, step.inputs[len(operands) :])]

    def take(
        self,
        step: Step,
        values: Sequence[Any],
        certain: int = 0,
        in_place: Collection[tuple[int, int]] = (),
    ) -> list[Value]:
        """Take `step` on the `values` of its inputs, and return its results.

        It is sure to access the first `certain` of them. `in_place` has the pairs of a written and
        another input whose overlap is known not to matter.
        """
        reads, writes = step.reads, step.writes
        buffers = {i: each for i, each in enumerate(values) if isinstance(each, Buffer)}
        kind: list[Hashable] = [step.code]
        if step.hazard is Hazard.ANYTHING:
            self.has_run_unknown_code = True
            reached = dict(enumerate(self.reachable(), len(values)))
            self.escaped += (buffers[i] for i in writes if not is_outside(buffers[i].allocation))
            buffers, reads, writes = buffers | reached, reads.union(reached), writes.union(reached)
            kind.append(identities([buffers[i] for i in sorted(writes)]))
        inputs: list[Input] = [self.terms.of(v) for v in values if not isinstance(v, Buffer)]
        for i, buffer in buffers.items():
            kind.append(buffer.sizes)
            if step.depends_on_layout:
                kind.append((buffer.strides, buffer.offset))
            if i in reads:
                inputs.append(self.memory.read(buffer))
            else:
                self.memory.check(buffer)
        written = {i: buffers[i] for i in sorted(writes)}
        if written:
            used = {i: buffers[i] for i in sorted(reads | writes)}
            kind += self.overlaps(written, used, in_place)
            kind += (each.allocation.writable for each in written.values())

        results = step.op.results
        count = len(results) + sum(map(_size, written.values()))
        first = self.apply(step.op, tuple(kind), inputs, count, step.hazard)
        for i in reads | writes:
            if i < len(values):
                self.note_access(
                    buffers[i], i in writes, unless_skipped=None if i < certain else first
                )
        term = first + len(results)
        for buffer in written.values():
            if buffer.allocation.writable:
                self.memory.write(buffer, consecutive(term, buffer.sizes))
            term += _size(buffer)
        return [self.path.value(first + result.index, result.type) for result in results]

    def overlaps(
        self,
        written: dict[int, Buffer],
        used: dict[int, Buffer],
        harmless: Collection[tuple[int, int]] = (),
    ) -> Iterator[Hashable]:
        """How each `written` buffer lies over the others that are `used`, where it may."""
        for i, target in written.items():
            for j, other in used.items():
                if i == j or (i, j) in harmless:
                    continue
                if self.memory.may_overlap(target.allocation, other.allocation):
                    labels = target.allocation.label, other.allocation.label
                    yield i, j, labels, target.placement, other.placement
                elif target.overlaps(other):
                    yield i, j, _relative_placement(target, other)

    def reachable(self) -> list[Buffer]:
        """All the memory that unknown code may use without being given it."""
        arguments = self.argument_memory.values()
        exposed = [each for each in arguments if each.allocation in self.memory.overlapping]
        names = sorted(self.program.globals.keys() & self.program.mutable_globals.keys())
        self.escaped = [each for each in self.escaped if each.allocation.alive]
        return [*exposed, *map(self.global_buffer, names), *self.escaped]

    # Memory

    def note_access(
        self, buffer: Buffer, is_write: bool, where: Any = ..., unless_skipped: int | None = None
    ) -> None:
        """If the access is in a step that may not get as far, `unless_skipped` is its term."""
        allocation = buffer.allocation
        if 0 in buffer.sizes:
            return
        if allocation.owner == "argument":
            self.touched.add((allocation.label, is_write, unless_skipped))
        for loop in self.parallel_loops:
            loop.note(buffer, where, is_write)
        if not is_write:
            return
        if not allocation.writable and unless_skipped is None:
            raise RuntimeFault(f"write to {allocation.label}, which is constant")
        self.clones = [pair for pair in self.clones if all(b.allocation.alive for b in pair)]
        for frozen in (each for pair in self.clones for each in pair):
            reason = "it may write a buffer of a bufferization.clone"
            if buffer.overlaps(frozen):
                self.require((reason, unless_skipped), reason)
            elif self.memory.may_overlap(allocation, frozen.allocation):
                self.require((reason, allocation.label, frozen.allocation.label), reason)

    def read(self, buffer: Buffer, where: Any = ...) -> Array:
        terms = self.memory.read(buffer, where).terms
        self.note_access(buffer, False, where)
        buffer.allocation.is_used = True
        return terms

    def write(self, buffer: Buffer, terms: Array, where: Any = ..., is_copy: bool = False) -> None:
        self.memory.check(buffer)
        self.note_access(buffer, True, where)
        self.memory.write(buffer, terms, where)
        buffer.allocation.is_used |= not is_copy

    def free(self, buffer: Buffer) -> None:
        if buffer.allocation.owner == "argument":
            raise NotProved("it frees an argument")
        if buffer.base:
            raise NotProved("it frees a pointer into the middle of an allocation")
        for loop in self.parallel_loops:
            loop.note_free(buffer.allocation)
        super().free(buffer)
        self.memory.release(buffer.allocation)

    def global_buffer(self, name: str) -> Buffer:
        """A mutable global starts with whatever earlier calls may have left in it."""
        if name not in self.globals:
            op = self.program.globals[name]
            type_, initial = required(op, "type"), optional(op, "initial_value")
            element, layout = element_of(type_), DeclaredLayout.of(type_)
            buffer = self.globals[name] = self.new_buffer(
                element,
                layout,
                ranked_shape(type_),
                "global",
                f"global @{name}",
                get(op, "alignment", 1),
            )
            is_constant = get(op, "constant", False)
            terms = self._known_terms(initial, type_) if is_constant else None
            if terms is not None:
                self.memory.write(buffer, terms)
            else:
                text = "" if initial is None else attribute_text(initial)
                has_own_contents = not is_constant or not text.startswith("dense<")
                description = name if has_own_contents else "", text, str(type_)
                self.name_contents(buffer, description)
            buffer.allocation.writable = not is_constant
            if name in self.side.passable_globals:
                self.memory.overlapping.add(buffer.allocation)
        return self.globals[name]

    def name_contents(self, whole: Buffer, description: Hashable) -> None:
        count = whole.allocation.data.size // whole.element.storage.itemsize
        self.memory.initialise(whole, self.terms.named((description, count), count))

    def _known_terms(self, initial: Attribute | None, type_: Attribute) -> Array | None:
        """The terms of a constant that is small, or a splat."""
        if (
            initial is None
            or isinstance(initial, UnitAttr)
            or isinstance(element_of(type_), Vector)
        ):
            return None
        try:
            data = constant(initial, type_).data
        except Unsupported:
            return None
        if data.size and not any(data.strides):
            return self.terms.of(Tensor(data.flat[0]))
        if data.size > _SMALL_CONSTANT:
            return None
        return np.reshape([self.terms.of(Tensor(each)) for each in data.flat], data.shape)

    # Regions

    def run_ssacfg_region(
        self, region: Region, args: Sequence[Any], name: str = ""
    ) -> PythonValues:
        if self.parallel_loops and region is self.parallel_loops[-1].body:
            self.parallel_loops[-1].iteration += 1
        return super().run_ssacfg_region(region, args)

    def enter(self, region: Region, args: Sequence[Any]) -> PythonValues:
        """A function's attributes make promises about its arguments, which the caller must keep."""
        function = region.parent_op()
        assert function is not None
        if (promises := function.get_attr_or_prop("arg_attrs")) is not None:
            buffers = {i: each for i, each in enumerate(args) if isinstance(each, Buffer)}
            noalias = argument_attributes(function, "llvm.noalias")
            separate = {i: buffer for i, buffer in buffers.items() if i in noalias}
            name = self.program.names.get(id(function))
            reason = f"@{name} has other attributes on its arguments, or they may overlap"
            self.require(
                (name, attribute_text(promises), *self.overlaps(separate, buffers)), reason
            )
        return super().enter(region, args)


def _size(buffer: Buffer) -> int:
    return math.prod(buffer.sizes)


def _relative_placement(a: Buffer, b: Buffer) -> Hashable:
    if a.placement == b.placement:
        return "the same elements"
    return b.start - a.start, a.strides, b.strides, a.element, b.element


def identities(buffers: Sequence[Buffer]) -> Hashable:
    """What code that keeps or frees these buffers can tell about them, besides their contents."""
    found: list[Hashable] = []
    first_in: dict[RuntimeAllocation, int] = {}
    for position, buffer in enumerate(buffers):
        allocation = buffer.allocation
        first = first_in.setdefault(allocation, position)
        if not allocation.writable:
            found.append("a constant")
        elif is_outside(allocation):
            found.append((allocation.label, buffer.placement))
        else:
            placement = _relative_placement(buffers[first], buffer)
            found.append((allocation.owner, buffer.base, first, placement))
    return tuple(found)
