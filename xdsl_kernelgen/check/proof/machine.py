"""The state of one run on terms, and how a step, a read or a write changes it."""

import math
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from xdsl.interpreter import PythonValues
from xdsl.ir import Operation, Region

from xdsl_kernelgen.check.executor.elements import Array
from xdsl_kernelgen.check.executor.errors import RuntimeFault
from xdsl_kernelgen.check.executor.machine import Environment, Machine
from xdsl_kernelgen.check.executor.memory import Buffer, RuntimeAllocation
from xdsl_kernelgen.check.executor.program import Program
from xdsl_kernelgen.check.proof.contents import fill_global
from xdsl_kernelgen.check.proof.memory import TermMemory
from xdsl_kernelgen.check.proof.path import Effect, Path
from xdsl_kernelgen.check.proof.races import RaceDetector
from xdsl_kernelgen.check.proof.sharing import identities, overlaps
from xdsl_kernelgen.check.proof.step import Hazard, Step, Steps
from xdsl_kernelgen.check.proof.terms import Input, NotProved, Value, consecutive


class ArgumentAccess(NamedTuple):
    """A run has read or written an argument's memory."""

    label: str
    is_write: bool
    in_step: int | None
    """The term of the step that may have done it; None if it has certainly happened."""


class Ban(NamedTuple):
    """Writing a buffer is undefined, or reading it is. BEFORE may, but AFTER must not."""

    buffer: Buffer
    on_writes: bool
    reason: str
    covers_aliases: bool = True
    """Whether it also holds for another argument that a caller has laid over the buffer."""
    while_alive: Buffer | None = None
    """Another buffer whose deallocation ends the ban."""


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
    answers: dict[Hashable, Any] = field(default_factory=dict)
    """What `nests` has found out about the loops that are steps."""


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
        self.argument_accesses: dict[ArgumentAccess, bool] = {}
        """For each, whether the argument had been written by then."""
        self._written_arguments: set[RuntimeAllocation] = set()
        self.allocated_by: WeakKeyDictionary[RuntimeAllocation, Operation] = WeakKeyDictionary()
        self.bans: list[Ban] = []
        self.pointers: dict[int, Buffer] = {}
        """The buffer whose aligned pointer each of these terms is."""
        self.parallel_loops: list[RaceDetector] = []
        self.first_new_step: Operation | None = None
        """The first op of AFTER that computed something which BEFORE does not."""

    @property
    def has_state(self) -> bool:
        return super().has_state or self.has_run_unknown_code

    # Steps

    def apply(
        self, op: Operation, kind: Hashable, inputs: Sequence[Input], count: int, hazard: Hazard
    ) -> int:
        """Take a step that has `count` outputs, and return the first of their terms."""
        path = self.path
        if hazard >= Hazard.EFFECT:
            earlier = path.effects[self.effect_count - 1].term if self.effect_count else None
            kind = kind, earlier, *(loop.iteration for loop in self.parallel_loops)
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

    def require_aligned(self, buffer: Buffer, alignment: int, at: Sequence[int] = ()) -> None:
        skipped = sum(i * stride for i, stride in zip(at, buffer.strides, strict=False))
        start = buffer.start + skipped * buffer.element.storage.itemsize
        allocation = buffer.allocation
        if allocation.alignment % alignment or start % alignment:
            # BEFORE may expect an alignment from its callers, but each program has its own buffers.
            owner = allocation.label if allocation.owner == "argument" else self.side.is_after
            reason = f"the address may not be aligned to {alignment} bytes"
            self.require((owner, start % alignment, alignment), reason)

    def require_valid(self, buffer: Buffer) -> None:
        """For a buffer that may not be used at all, so that a bad one need not be a fault."""
        try:
            self.memory.check(buffer)
        except RuntimeFault as fault:
            raise NotProved(f"it may fault: {fault.reason}") from None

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
        for i, buffer in buffers.items():
            if i >= certain:
                self.require_valid(buffer)
        kind: list[Hashable] = [step.code]
        if step.hazard is Hazard.ANYTHING:
            self.has_run_unknown_code = True
            reached = dict(enumerate(self._reachable(), len(values)))
            for buffer in reached.values():
                self._keep_bans(buffer, is_write=True)
            kept = [buffers[i] for i in sorted(step.keeps)]
            for buffer in kept:
                self.escape(buffer)
            kind.append(identities([*kept, *reached.values()]))
            buffers, reads, writes = buffers | reached, reads.union(reached), writes.union(reached)

        # All that the outputs depend on.
        used = {i: buffers[i] for i in sorted(reads | writes)}
        written = {i: buffers[i] for i in sorted(writes)}
        inputs: list[Input] = [self.terms.of(v) for v in values if not isinstance(v, Buffer)]
        inputs += (self.memory.read(buffers[i]) for i in sorted(reads))
        kind += (buffer.sizes for buffer in buffers.values())
        kind += (buffer.allocation.writable for buffer in written.values())
        kind += overlaps(self.memory, written, used, in_place)
        if step.depends_on_layout:
            kind += ((buffer.strides, buffer.offset) for buffer in buffers.values())

        # The results take the first terms, and then each written buffer takes its own.
        results = step.op.results
        count = len(results) + sum(math.prod(buffer.sizes) for buffer in written.values())
        first = self.apply(step.op, tuple(kind), inputs, count, step.hazard)
        for positions, is_write in ((writes, True), (reads, False)):
            for i in sorted(positions.intersection(range(len(values)))):
                buffers[i].allocation.is_used = True
                self._note_access(buffers[i], is_write, in_step=None if i < certain else first)
        term = first + len(results)
        for buffer in written.values():
            if buffer.allocation.writable:
                self.memory.write(buffer, consecutive(term, buffer.sizes))
            term += math.prod(buffer.sizes)
        return [self.path.value(first + result.index, result.type) for result in results]

    def escape(self, buffer: Buffer) -> None:
        """From now on, unknown code can reach `buffer`."""
        allocation = buffer.allocation
        is_mutable_global = allocation.owner == "global" and allocation.writable
        is_known = any(
            b.allocation is allocation and b.placement == buffer.placement for b in self.escaped
        )
        if not (is_mutable_global or is_known or allocation in self.memory.overlapping):
            self.escaped.append(buffer)

    def _reachable(self) -> list[Buffer]:
        """All the memory that unknown code may use without being given it."""
        arguments = self.argument_memory.values()
        exposed = [each for each in arguments if each.allocation in self.memory.overlapping]
        names = sorted(self.program.globals.keys() & self.program.mutable_globals.keys())
        self.escaped = [each for each in self.escaped if each.allocation.alive]
        return [*exposed, *map(self.global_buffer, names), *self.escaped]

    # Memory

    def _note_access(
        self, buffer: Buffer, is_write: bool, where: Any = ..., in_step: int | None = None
    ) -> None:
        allocation = buffer.allocation
        if 0 in buffer.sizes:
            return
        if is_write and not allocation.writable and in_step is None:
            raise RuntimeFault(f"write to {allocation.label}, which is constant")
        if allocation.owner == "argument":
            access = ArgumentAccess(allocation.label, is_write, in_step)
            if is_write:
                self._written_arguments.add(allocation)
            self.argument_accesses.setdefault(access, allocation in self._written_arguments)
        for loop in self.parallel_loops:
            loop.note(buffer, where, is_write)
        self._keep_bans(buffer, is_write)

    def _keep_bans(self, buffer: Buffer, is_write: bool) -> None:
        for ban in self.bans:
            if self.side.is_after and ban.on_writes == is_write and not ban.buffer.problem:
                may_overlap = self.memory.may_overlap(buffer.allocation, ban.buffer.allocation)
                if buffer.overlaps(ban.buffer) or (may_overlap and ban.covers_aliases):
                    raise NotProved(ban.reason)

    def read(self, buffer: Buffer, where: Any = ...) -> Array:
        terms = self.memory.read(buffer, where).terms
        self._note_access(buffer, is_write=False, where=where)
        buffer.allocation.is_used = True
        return terms

    def write(self, buffer: Buffer, terms: Array, where: Any = ..., is_copy: bool = False) -> None:
        self.memory.check(buffer)
        self._note_access(buffer, is_write=True, where=where)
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
        self.bans = [
            ban
            for ban in self.bans
            if ban.buffer.allocation.alive and (ban.while_alive or ban.buffer).allocation.alive
        ]

    def release(self, allocation: RuntimeAllocation) -> None:
        super().release(allocation)
        self.memory.release(allocation)

    def global_buffer(self, name: str) -> Buffer:
        if name not in self.globals:
            op = self.program.globals[name]
            buffer = self.globals[name] = self.allocate_global(name)
            fill_global(self.memory, self.terms, buffer, op)
            buffer.allocation.writable = name in self.program.mutable_globals
            if name in self.side.passable_globals:
                self.memory.overlapping.add(buffer.allocation)
        return self.globals[name]

    def run_ssacfg_region(
        self, region: Region, args: Sequence[Any], name: str = ""
    ) -> PythonValues:
        if self.parallel_loops and region is self.parallel_loops[-1].body:
            self.parallel_loops[-1].iteration += 1
        return super().run_ssacfg_region(region, args)
