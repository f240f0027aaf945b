"""Proving one function: for each choice of sizes, on each path, AFTER must do what BEFORE does."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from xdsl_kernelgen.check.executor import errors
from xdsl_kernelgen.check.executor.elements import BOOL, element_of
from xdsl_kernelgen.check.executor.errors import ExecutionError, locate
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.progress import check_deadline
from xdsl_kernelgen.check.executor.shapes import shape_of
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.options import CheckOptions
from xdsl_kernelgen.check.proof.arguments import choices_of_buffers, chosen_parts, install
from xdsl_kernelgen.check.proof.calls import run_function
from xdsl_kernelgen.check.proof.comparison import require_same_end
from xdsl_kernelgen.check.proof.machine import ProofMachine, Side
from xdsl_kernelgen.check.proof.path import Path
from xdsl_kernelgen.check.proof.terms import POISON, NotProved, Symbolic, Terms, Undecided
from xdsl_kernelgen.check.search.arguments import ArgumentGenerator, BufferArgument
from xdsl_kernelgen.check.search.outcome import Outcome

_MAX_RUNS, _MAX_DECISIONS = 500, 40
_MAX_STEPS = 2_000_000
_SIZE_ARGUMENTS = (0, 1, 2, 5)
"""The values that an integer argument gets if one of the next ops takes a size from it."""
_TAKE_SIZES = tuple(
    f"memref.{name}"
    for name in "alloc alloca expand_shape realloc reinterpret_cast reshape subview view".split()
)


@dataclass
class Proof:
    """What the proof of one function covers, or why it stopped."""

    obstacle: str = ""
    returns: bool = False
    """Whether BEFORE returns on some path. If not, there is little to prove."""
    choices: dict[str, bool] = field(default_factory=dict)
    """The sizes and layouts that were chosen, in words, and whether BEFORE returns with each.

    It is empty if the function leaves none open.
    """
    overlapping: set[int] = field(default_factory=set)
    """The arguments that may overlap another, or a global."""
    separate: set[int] = field(default_factory=set)
    """Those that may not, only because of `assume_noalias`."""
    has_state: bool = False
    """Whether it rests on both programs starting with the same globals and variables."""
    uninterpreted: set[str] = field(default_factory=set)


class FunctionProver:
    """One attempt to prove one function. `run` raises `NotProved` if it fails."""

    def __init__(self, before: Side, after: Side, name: str, options: CheckOptions) -> None:
        self.before, self.after, self.name, self.options = before, after, name, options
        self.parameters = ArgumentGenerator(before.program, name).parameters
        self.terms, self.runs = Terms(), 0
        self.arguments = [self.terms.named(("argument", i)) for i in range(len(self.parameters))]
        self.terms.never_poison.update(self.arguments)
        self.may_overlap = {
            i for i, each in enumerate(self.parameters) if each.layout and not each.noalias
        }
        self.overlapping = set() if options.assume_noalias else self.may_overlap
        """With `assume_noalias`, an argument joins once BEFORE does more than copy to it."""
        self.used: set[int] = set()

    def run(self) -> Proof:
        proof = self._for_each_choice()
        while not self.used & self.may_overlap <= self.overlapping:
            self.overlapping = self.used & self.may_overlap
            proof = self._for_each_choice()
        if not proof.returns:
            raise NotProved("because BEFORE did not return on any path")
        if len(self.may_overlap) > 1 or self.before.passable_globals:
            proof.separate = self.may_overlap - self.overlapping
        if len(self.overlapping) > 1 or self.before.passable_globals:
            proof.overlapping = self.overlapping
        return proof

    def _for_each_choice(self) -> Proof:
        """If the time runs out, the choices of sizes that are finished still make a proof."""
        proof = Proof()
        for buffers in choices_of_buffers(self.parameters):
            extended = deepcopy(proof)
            try:
                self._explore(buffers, extended)
            except _Stop as stop:
                if proof.returns and isinstance(stop.error, errors.Timeout):
                    break
                raise stop.explained() from None
            proof = extended
        return proof

    def _explore(self, buffers: Mapping[int, BufferArgument], proof: Proof) -> None:
        """Run each path. One that meets an open condition starts again with each answer."""
        pending: list[dict[int, int]] = [{}]
        while pending:
            assumed = pending.pop()
            self.runs += 1
            try:
                self._run_path(Path(self.terms, assumed), buffers, proof)
            except _Stop as stop:
                if not isinstance(stop.error, Undecided):
                    raise
                term, answers = self._answers(stop.error)
                if not answers:
                    raise
                if self.runs > _MAX_RUNS or len(assumed) >= _MAX_DECISIONS:
                    stop.error.reason = "the branches on data give too many paths"
                    raise
                pending += ({**assumed, term: answer} for answer in answers)

    def _answers(self, question: Undecided) -> tuple[int, list[int]]:
        """The term to decide next, and the terms of the values to try for it."""
        value, answers = question.value, []
        is_size = question.op is not None and question.op.name in _TAKE_SIZES
        if _is_condition(value):
            while value.source is not None and _is_condition(value.source):
                value = value.source
        elif is_size:
            while value.source is not None and not _is_condition(value):
                value = value.source
        if _is_condition(value):
            answers = [self.terms.of(Tensor(np.bool_(answer))) for answer in (False, True)]
            if value.term not in self.terms.never_poison:
                answers.append(POISON)
        elif is_size and value.term in self.arguments:
            numbers = element_of(value.type).fit(np.array(_SIZE_ARGUMENTS))
            answers = [self.terms.of(Tensor(number)) for number in numbers]
        return value.term, answers

    def _run_path(self, path: Path, buffers: Mapping[int, BufferArgument], proof: Proof) -> None:
        before = self._execute(self.before, path, buffers)
        if before.error and not isinstance(before.error, errors.RuntimeFault | errors.Abort):
            raise _Stop("in BEFORE", before.error)
        machines = [before.machine]
        if path.effects or not before.error:
            after = self._execute(self.after, path, buffers)
            machines.append(after.machine)
            _compare(path, before, after)

        memory = before.machine.argument_memory
        self.used.update(i for i in memory if memory[i].allocation.is_used)
        proof.returns |= not before.error
        proof.has_state |= any(m.has_state for m in machines)
        proof.uninterpreted.update(*(m.uninterpreted for m in machines))
        if choice := ", ".join(self._choices(path, buffers)):
            proof.choices[choice] = proof.choices.get(choice) or not before.error

    def _choices(self, path: Path, buffers: Mapping[int, BufferArgument]) -> Iterator[str]:
        """The sizes, strides and offsets on this path that the types leave open."""
        for i, parameter in enumerate(self.parameters):
            if parameter.layout is not None:
                if parts := " and ".join(chosen_parts(parameter.layout, buffers[i])):
                    yield f"argument {i} of {parts}"
            elif self.arguments[i] in path.assumed and element_of(parameter.type) is not BOOL:
                yield f"argument {i} = {int(path.value(self.arguments[i], parameter.type))}"

    def _execute(self, side: Side, path: Path, buffers: Mapping[int, BufferArgument]) -> Outcome:
        m = ProofMachine(side, path, self.options.max_steps or _MAX_STEPS)
        m.tick = check_deadline
        arguments: list[Any] = []
        try:
            check_deadline()
            for i, parameter in enumerate(self.parameters):
                if i in buffers:
                    arguments.append(install(m, i, buffers[i], i in self.overlapping))
                else:
                    arguments.append(path.value(self.arguments[i], parameter.type))
            results = run_function(m, side.program.functions[self.name], arguments)
            for result in results:
                if isinstance(result, Buffer):
                    m.memory.check(result)
        except ExecutionError as error:
            return Outcome(m, arguments, (), error)
        return Outcome(m, arguments, results, None)


def _compare(path: Path, before: Outcome, after: Outcome) -> None:
    """AFTER has matched each of its own effects on the way. This checks the rest."""
    m = after.machine
    assert isinstance(m, ProofMachine)
    has_all_effects = m.effect_count == len(path.effects)
    if has_all_effects and before.error:
        return  # After a fault anything is allowed. A failed assertion is the last effect of both.
    if after.error:
        raise _Stop("in AFTER", after.error, m)
    if not has_all_effects:
        missing = locate(path.effects[m.effect_count].op)
        raise NotProved(f"at {missing} in BEFORE: AFTER does not have this effect")
    try:
        require_same_end(before, after)
    except ExecutionError as error:
        raise _Stop("at the end of AFTER", error, m) from None


class _Stop(Exception):
    """A run of BEFORE or AFTER could not go on."""

    def __init__(self, where: str, error: ExecutionError, m: ProofMachine | None = None) -> None:
        self.where, self.error = where, error
        self.first_new_step = m.first_new_step if m else None

    def explained(self) -> NotProved:
        place = f"at {locate(self.error.op)} {self.where}" if self.error.op else self.where
        is_late = isinstance(self.error, errors.Timeout)
        text = f"{place}: {'its share of the time ran out' if is_late else self.error.reason}"
        if self.first_new_step not in (None, self.error.op):
            text += f"; the first op to compute something new is {locate(self.first_new_step)}"
        return NotProved(text)


def _is_condition(value: Symbolic) -> bool:
    return shape_of(value.type) == () and element_of(value.type) is BOOL
