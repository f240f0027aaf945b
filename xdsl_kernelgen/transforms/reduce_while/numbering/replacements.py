"""Decides which values take the place of which, without touching the IR."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.regions import can_capture
from xdsl_kernelgen.dialects import tfl
from xdsl_kernelgen.ir.edits import copy_constant, operands_of
from xdsl_kernelgen.transforms.reduce_while.attributes import ValueAttributes, blocking_attribute
from xdsl_kernelgen.transforms.reduce_while.functions import Function, ModuleFunctions
from xdsl_kernelgen.transforms.reduce_while.litert.hazards import Hazards
from xdsl_kernelgen.transforms.reduce_while.litert.modes import ModeAnalysis
from xdsl_kernelgen.transforms.reduce_while.numbering.graph import ValueGraph
from xdsl_kernelgen.transforms.reduce_while.numbering.instances import Instance, LoopValue
from xdsl_kernelgen.transforms.reduce_while.scope import is_token
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class Finding(NamedTuple):
    """A loop value equals the one at the position `equals`. Without that, it never changes."""

    equals: int | None = None
    obstacle: str = ""
    """Why it is not replaced, if it is not."""


@dataclass
class Substitution:
    """The edits to one instance of a function."""

    values: dict[SSAValue, SSAValue] = field(default_factory=dict)
    """For a value, the one that takes its place."""
    constants: dict[tuple[Block, Operation], Operation] = field(default_factory=dict)
    """For a block and a constant from elsewhere, the copy to put at the start of the block."""
    findings: dict[Operation, list[dict[int, Finding]]] = field(default_factory=dict)
    """For each list of each loop, by the position of the value."""
    not_compared: dict[Operation, str] = field(default_factory=dict)
    """The loops of whose values nothing is known, each with the reason."""

    def key(self) -> Hashable:
        """It is equal for two instances that need the same edits."""
        places: dict[SSAValue, Hashable] = {op.results[0]: at for at, op in self.constants.items()}
        return frozenset((old, places.get(new, new)) for old, new in self.values.items())


class Replacements:
    """Plans the `Substitution` of each instance."""

    def __init__(self, functions: ModuleFunctions) -> None:
        modes = ModeAnalysis(functions.callees_first)
        self._functions, self._hazards = functions, Hazards(functions, modes)
        self.graph = ValueGraph(functions.callees_first, modes.why_not_copied)
        self.of: dict[Instance, Substitution] = defaultdict(Substitution)
        self._attributes = ValueAttributes(are_ignored=functions.only_tfl)
        self._merged: dict[Instance, set[SSAValue]] = defaultdict(set)
        """The arguments that were replaced by an equal one, and all that is computed from them."""
        for instance in self.graph.instances:
            if instance.function.has_loop or self._merged[instance]:
                self._plan_instance(instance)

    def copied_constants(self) -> list[Operation]:
        """The constants in use that get a copy in a loop, and may then not be needed any more."""
        copied = {original for each in self.of.values() for _, original in each.constants}
        equal = (ops for ops in self.graph.constants.values() if ops[0] in copied)
        return [op for ops in equal for op in ops if op.results[0].first_use is not None]

    def _plan_instance(self, instance: Instance) -> None:
        """In the order of the text, so a value is decided before it takes the place of another."""
        earlier: dict[Hashable, OpResult] = {}
        for op in instance.function.ops:
            if op.parent_op() not in instance.function.outlined:
                self._share_results(instance, op, earlier)
            if op in instance.loops and (self._functions.only_tfl or not blocking_attribute(op)):
                findings = [self._plan_list(op, values) for values in instance.loops[op]]
                self.of[instance].findings[op] = findings
            for call in instance.function.calls_of_loop(op):
                for callee in filter(self.graph.not_inlined.get, instance.function.callees[call]):
                    self.of[instance].not_compared[op] = self.graph.not_inlined[callee]

    def _plan_list(self, loop: Operation, values: Sequence[LoopValue]) -> dict[int, Finding]:
        findings: dict[int, Finding] = {}
        staying: list[int] = []
        for position, value in enumerate(values):
            holders = [*value.holders, (value.holders[0][0], value.outside)]
            if is_token(value.first.type) or any(v in at.function.written for at, v in holders):
                continue
            try:
                if value.node.is_copy:
                    self._take_out(loop, value)
                    findings[position] = Finding()
                    continue
            except Refusal as refusal:
                findings[position] = Finding(obstacle=str(refusal))
            staying.append(position)

        # Of equal values, the first stays. One that is an output stays rather than one that is not.
        staying.sort(key=lambda position: not self._hazards.is_output(values[position].first))
        first_equal: dict[Hashable, int] = {}
        first_alike: dict[Hashable, int] = {}
        for position in staying:
            value = values[position]
            numbers = tuple(node.number for node in value.sent)
            looks = numbers, *(self._looks_of(each) for _, each in value.holders)
            other = first_alike.get(looks, first_equal.setdefault(numbers, position))
            first_alike.setdefault(looks, position)
            try:
                if other != position:
                    self._merge(value, values[other])
                    findings[position] = Finding(other)
            except Refusal as refusal:
                findings[position] = Finding(other, str(refusal))
        return findings

    def _looks_of(self, value: SSAValue) -> Hashable:
        return self.graph.labels.of_types([value.type]), self._attributes.of(value)

    def _take_out(self, loop: Operation, value: LoopValue) -> None:
        """Where the value from outside is out of reach, a copy of a constant may serve."""
        instance, rest = value.holders[0][0], value.holders
        if value.outside is not None:
            may_capture = self._may_capture(loop, instance.function)
            in_reach = [(at, old) for at, old in rest if may_capture or old.owner is loop]
            self._replace_all([(*each, value.outside) for each in in_reach], is_invariant=True)
            rest = [each for each in rest if each not in in_reach]
        if not rest:
            return
        if not (constants := self.graph.constants.get(value.node.number)):
            raise Refusal("the loop can take only constants from outside")
        for _, old in rest:
            self._require_fit(old, constants[0].results[0], is_invariant=True)
        for holder, old in rest:
            block = old.block if isinstance(old, BlockArgument) else loop.parent
            if block is not None and old.first_use is not None:
                edits, place = self.of[holder], (block, constants[0])
                copy = edits.constants.setdefault(place, copy_constant(constants[0]))
                edits.values[old] = copy.results[0]

    def _may_capture(self, loop: Operation, function: Function) -> bool:
        """In a model, regions become subgraphs as they are, unless the converter outlines them."""
        has_subgraphs = self._functions.is_model and not isinstance(loop, tfl.WhileOp)
        return can_capture(loop) and not has_subgraphs and not function.calls_of_loop(loop)

    def _merge(self, value: LoopValue, other: LoopValue) -> None:
        pairs = zip(value.holders, other.holders, strict=True)
        self._replace_all([(at, old, new) for (at, old), (_, new) in pairs], is_invariant=False)
        for holder, old in value.holders:
            if isinstance(old, BlockArgument):
                self._merged[holder].add(old)

    def _share_results(
        self, instance: Instance, op: Operation, earlier: dict[Hashable, OpResult]
    ) -> None:
        """After a merge, the two values have the same code. Of each two ops, the first serves."""
        merged = self._merged[instance]
        if not merged.isdisjoint(operands_of(op)):
            merged.update(op.results)
        for result in op.results:
            key = op.parent, instance.nodes[result].number, self.graph.labels.of(op)
            first = earlier.setdefault(key, result)
            if first is not result and (first in merged or result in merged):
                with suppress(Refusal):
                    self._replace_all([(instance, result, first)], is_invariant=False)

    def _replace_all(
        self, replacements: Sequence[tuple[Instance, SSAValue, SSAValue]], is_invariant: bool
    ) -> None:
        """Each is an instance, an old value and a new one. If one is refused, none is made."""
        resolved = [(at, old, self._replacement_of(at, new)) for at, old, new in replacements]
        for _, old, new in resolved:
            self._require_fit(old, new, is_invariant)
        for instance, old, new in resolved:
            if old.first_use is not None and new is not old:
                self.of[instance].values.setdefault(old, new)

    def _replacement_of(self, instance: Instance, value: SSAValue) -> SSAValue:
        return self.of[instance].values.get(value, value)

    def _require_fit(self, old: SSAValue, new: SSAValue, is_invariant: bool) -> None:
        if old.first_use is not None and old.type != new.type:
            raise Refusal(f"the types differ: {old.type} and {new.type}")
        own, others = self._attributes.of(old), self._attributes.of(new)
        if lost := own - others if is_invariant else own ^ others:
            raise Refusal(f"an entry of '{min(lost)[0]}' would be lost")
        self._hazards.require_none(old, new, is_invariant)
