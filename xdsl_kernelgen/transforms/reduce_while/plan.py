"""Turns a version of a function into a list of edits, without touching the IR."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.effects import effects_of
from xdsl_kernelgen.analysis.regions import senders_of
from xdsl_kernelgen.analysis.traversal import postorder
from xdsl_kernelgen.dialects import tf
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.opdefs.facts import is_constant
from xdsl_kernelgen.transforms.reduce_while.attributes import Mask
from xdsl_kernelgen.transforms.reduce_while.scope import Structure
from xdsl_kernelgen.transforms.reduce_while.versions import FunctionVersion


class Trim(NamedTuple):
    """The operands and results that an op keeps. For a function, these are its signature."""

    op: Operation
    inputs: Mask
    outputs: Mask = ()
    arguments: Sequence[Mask] = ()
    """The arguments that each of its regions keeps, if the region has a block."""


@dataclass
class FunctionEdits:
    """The edits that turn a function, or a new copy of it, into `version`."""

    version: FunctionVersion
    dead: list[Operation] = field(default_factory=list)
    """The ops that go, and those inside them, in the order of the text."""
    trims: list[Trim] = field(default_factory=list)
    redirects: list[tuple[Operation, str, str]] = field(default_factory=list)
    """A call, its attribute that names a callee, and the name of the copy to call instead."""

    def trim(
        self, op: Operation, inputs: Mask, outputs: Mask = (), arguments: Sequence[Mask] = ()
    ) -> None:
        if not all(all(mask) for mask in (inputs, outputs, *arguments)):
            self.trims.append(Trim(op, inputs, outputs, arguments))

    @property
    def removes_a_call(self) -> bool:
        return any(op in self.version.context.function.callees for op in self.dead)


def plan_edits(version: FunctionVersion) -> FunctionEdits:
    context = version.context
    graph, function = context.graph, context.function
    edits = FunctionEdits(version)
    spared = _unrelated_dead_code(version) if context.keeps_signature else set()
    dead: set[Operation | None] = set()
    for op in function.ops:
        if function.top_level[op] in spared:
            continue
        if not version.keeps(op) or op.parent_op() in dead:
            dead.add(op)
            edits.dead.append(op)
            continue
        if op in function.structures:
            _plan_structure(edits, op, function.structures[op])
        elif op in function.callees:
            _plan_call(edits, op)
        if op in function.callees:
            for attribute, callee in zip(effects_of(op).calls, version.callees[op], strict=True):
                if callee.copy_name is not None:
                    edits.redirects.append((op, attribute, callee.copy_name))
    if isinstance(function.op, FuncOp):
        arguments = version.live[: graph.argument_count]
        results = version.live[graph.argument_count : graph.signature_size]
        edits.trim(function.op, arguments, results, [arguments])
        for op in graph.returns:
            edits.trim(op, results)
    changes_a_call = edits.redirects or edits.removes_a_call
    is_changed = edits.trims or changes_a_call or any(map(function.is_loop, edits.dead))
    if context.keeps_signature and not is_changed:
        edits.dead.clear()  # These ops were dead before, and the pass does no other clean-up.
    return edits


def _plan_call(edits: FunctionEdits, call: Operation) -> None:
    version, graph = edits.version, edits.version.context.graph
    mask = [version.live[node] for node in graph.sites_at[graph.node[call]][0].signature]
    if isinstance(call, tf.IfOp):
        mask.insert(0, True)  # Its condition.
    edits.trim(call, mask[: len(call.operands)], mask[len(call.operands) :])


def _plan_structure(edits: FunctionEdits, op: Operation, structure: Structure) -> None:
    def kept(values: Sequence[SSAValue]) -> list[bool]:
        return [edits.version.keeps(value) for value in values]

    operands = {op: [True] * len(op.operands)}
    for carried in structure.carried:
        mask = kept(carried.receivers[0])
        for sender in senders_of(carried):
            operands[sender] = [True] * (len(sender.operands) - len(mask)) + mask
    arguments = [kept(block.args) for block in child_blocks(op)]
    edits.trim(op, operands.pop(op), kept(op.results), arguments)
    for terminator, mask in operands.items():
        edits.trim(terminator, mask)


def _unrelated_dead_code(version: FunctionVersion) -> set[Operation]:
    """The dead top-level ops that stay in a function that keeps its signature.

    These are its constants, and the code that was unused before and needs nothing that now goes.
    """
    graph, function = version.context.graph, version.context.function
    dead = {op for op in graph.nodes_within if not version.keeps(op)}
    dead_users = {op: dead.intersection(function.top_level_users(op)) for op in dead}
    removed: set[Operation] = set()  # The loops, branches and calls that go, and their users.
    for op in function.loop_related:
        if op.regions or op in function.callees:
            if op in dead:
                removed.add(op)
            for result in op.results:
                if not version.keeps(result):
                    removed.update(function.top_level[use.operation] for use in result.uses)
    removed = set(postorder(removed & dead, lambda op: dead_users[op]))
    dead_inputs: dict[Operation, list[Operation]] = {op: [] for op in dead}
    for op, users in dead_users.items():
        for user in users:
            dead_inputs[user].append(op)
    spared = [op for op in dead - removed if is_constant(op) or not function.top_level_users(op)]
    return set(postorder(spared, lambda op: dead_inputs[op]))
