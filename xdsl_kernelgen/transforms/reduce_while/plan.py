"""Turns a version of a function into a list of edits, without touching the IR."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.effects import effects_of
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.opdefs.facts import is_constant
from xdsl_kernelgen.transforms.reduce_while.attributes import Mask
from xdsl_kernelgen.transforms.reduce_while.liveness.scope import Structure, senders_of
from xdsl_kernelgen.transforms.reduce_while.versions import Version


class Trim(NamedTuple):
    """What an op keeps. For a function, `inputs` and `outputs` are its signature."""

    op: Operation
    inputs: Mask
    outputs: Mask = ()
    arguments: Sequence[Mask] = ()
    """Those of each region that has a block."""


@dataclass
class Plan:
    version: Version
    dead: list[Operation] = field(default_factory=list)
    """The ops that go, those inside them too, each before what it holds."""
    trims: list[Trim] = field(default_factory=list)
    callees: list[tuple[Operation, str, str]] = field(default_factory=list)
    """A call, its attribute, and the copy which that names from now on."""

    def trim(
        self, op: Operation, inputs: Mask, outputs: Mask = (), arguments: Sequence[Mask] = ()
    ) -> None:
        if not all(map(all, (inputs, outputs, *arguments))):
            self.trims.append(Trim(op, inputs, outputs, arguments))


def plan_edits(version: Version) -> Plan:
    summary, live = version.instance.summary, version.live
    graph, function = summary.graph, summary.function
    plan = Plan(version)
    spared = _unrelated_dead_code(version) if version.instance is summary.fixed else set()
    ports = {site.op: site.ports for site in graph.sites}
    dead: set[Operation | None] = set()
    for op in function.ops:
        if spared and summary.outermost[op] in spared:
            continue
        if not version.keeps(op) or op.parent_op() in dead:
            dead.add(op)
            plan.dead.append(op)
        elif op in function.structures:
            _plan_structure(plan, op, function.structures[op])
        elif op in ports:
            mask = [live[node] for node in ports[op]]
            split = len(mask) - len(op.results)
            conditions = [1] * (len(op.operands) - split)
            plan.trim(op, conditions + mask[:split], mask[split:])
            for name, callee in zip(effects_of(op).calls, version.callees[op], strict=True):
                if callee.is_copy:
                    plan.callees.append((op, name, callee.name))
    if isinstance(function.op, FuncOp):
        results = live[graph.arguments : graph.ports]
        arguments = live[: graph.arguments]
        plan.trim(function.op, arguments, results, [arguments])
        for op in graph.returns:
            plan.trim(op, results)
    if version.instance is summary.fixed and not _changes_a_loop_or_call(plan):
        plan.dead.clear()  # It was dead before, so it is not this pass's to remove.
    return plan


def _changes_a_loop_or_call(plan: Plan) -> bool:
    function = plan.version.instance.summary.function
    if plan.trims or plan.callees:
        return True
    return any(function.is_loop(op) or op in function.callees for op in plan.dead)


def _plan_structure(plan: Plan, op: Operation, structure: Structure) -> None:
    def kept(values: Sequence[SSAValue]) -> list[bool]:
        return [*map(plan.version.keeps, values)]

    operands = {op: [True] * len(op.operands)}
    for carried in structure.carried:
        mask = kept(carried.receivers[0])
        for sender in senders_of(carried):
            operands[sender] = [True] * (len(sender.operands) - len(mask)) + mask
    arguments = [kept(block.args) for block in child_blocks(op)]
    plan.trim(op, operands.pop(op), kept(op.results), arguments)
    for terminator, mask in operands.items():
        plan.trim(terminator, mask)


def _unrelated_dead_code(version: Version) -> set[Operation]:
    """The dead ops of an entry function that are not this pass's to remove.

    These are its constants, and what was unused before and needs nothing that now goes.
    """
    summary = version.instance.summary
    function = summary.function
    dead = [op for op in summary.graph.extent if not version.keeps(op)]
    if not dead:
        return set()
    structured = {op for op in summary.about_loops if op.regions or op in function.callees}
    doomed = {op for op in structured if not version.keeps(op)}
    for op in structured:
        for result in op.results:
            if not version.keeps(result):
                doomed.update(summary.outermost[use.operation] for use in result.uses)
    doomed.intersection_update(dead)
    summary.add_users(doomed, among=set(dead))
    sources: dict[Operation, list[Operation]] = {op: [] for op in dead}
    for op in dead:
        for result in op.results:
            for use in result.uses:
                sources.get(summary.outermost[use.operation], []).append(op)
    pending = [
        op
        for op in dead
        if op not in doomed
        and (is_constant(op) or all(value.first_use is None for value in op.results))
    ]
    spared = set(pending)
    while pending:
        for source in sources[pending.pop()]:
            if source not in spared:
                spared.add(source)
                pending.append(source)
    return spared
