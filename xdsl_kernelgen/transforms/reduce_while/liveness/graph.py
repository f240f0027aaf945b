"""What each value and op of one function needs, as a graph over small integers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Block, Operation, SSAValue

from xdsl_kernelgen.dialects import tf, tfl
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.transforms.reduce_while.liveness.calls import CALLS, Function
from xdsl_kernelgen.transforms.reduce_while.liveness.litert.modes import Mode, Modes
from xdsl_kernelgen.transforms.reduce_while.liveness.scope import (
    Scope,
    Structure,
    is_token,
    senders_of,
)


class Why(Enum):
    """What it is, in the end, that needs a value."""

    RETURNED = auto()
    SIGNATURE = auto()
    EFFECT = auto()
    CONDITION = auto()
    UNKNOWN_USE = auto()
    SHARED = auto()
    TOKEN = auto()
    ATTRIBUTE = auto()
    LITERT = auto()


class Cause(NamedTuple):
    why: Why
    op: Operation
    subject: str = ""
    """The function or the attribute that this is about, or what LiteRT may do wrong."""
    not_copied: str = ""
    """Why that function is not copied, if a copy would have helped."""


class Site(NamedTuple):
    """A call of one function. `tf.If` is two of them."""

    op: Operation
    callee: Function
    node: int
    ports: Sequence[int]
    """A node for each argument and then each result: live just if that port of the callee is."""
    is_free: bool
    """Whether no other call has to agree with this one on what is passed and returned."""


class Guard(NamedTuple):
    """If a value that is at risk in LiteRT's fixed mode is live, its op must keep its mode."""

    cause: Cause
    keeps_mode: int
    """The node that needs all that may keep the op out of the fixed mode."""
    surely_vary: Sequence[int]
    """If one of these nodes is live anyway, the op stays out of it."""


class Graph:
    """The nodes below `ports` are the function's arguments and then its results.

    A loop value is one node, for all the results and arguments that it becomes. The results of
    a branch or a call each have a node. Those of any other op share the node of the op.
    """

    def __init__(self, function: Function, scope: Scope, modes: Modes) -> None:
        self.function = function
        self.node: dict[Operation | SSAValue, int] = {}
        self.needs: list[list[int]] = []
        self.roots: list[tuple[int, Cause]] = []
        """The nodes that are live whenever the function runs."""
        self.causes: dict[int, Cause] = {}
        """The nodes that are themselves the reason for what they need."""
        self.sites: list[Site] = []
        self.returns: list[Operation] = []
        self.extent: dict[Operation, range] = {}
        """For each op directly in the function, its nodes and those of all inside it."""
        self._uses: list[tuple[int, Iterable[Operation | SSAValue]]] = []
        self._call_ports: dict[Operation, list[int]] = {}
        self._yields: set[Operation] = set()
        self._scope = scope

        owner = function.op
        blocks = list(owner.regions[0].blocks)
        self.arguments = len(blocks[0].args) if blocks else 0
        results = len(owner.function_type.outputs) if isinstance(owner, FuncOp) else 0
        self.ports = self.arguments + results
        self.needs += ([] for _ in range(self.ports))
        for block in blocks:
            for argument in block.args:
                self.node[argument] = argument.index if block is blocks[0] else self._new()
        top, start = owner, 0
        for op in function.ops:
            parent = op.parent_op()
            assert parent is not None
            if parent is owner:
                top, start = op, len(self.needs)
            self._add(op, parent)
            self.extent[top] = range(start, len(self.needs))
        self.roots += ((self.node[op], Cause(Why.EFFECT, op)) for op in function.effects)
        for node, used in self._uses:
            self.needs[node] += (self.node[item] for item in used)
        del self._uses

        self.code = len(self.needs)
        """The nodes from here on stand for no op or value. They are for LiteRT's sake."""
        self.guards: dict[int, Guard] = {}
        """By the node that is at risk."""
        self.keeps_late_ops_of: dict[int, list[int]] = {}
        """For a node, the sites whose callees must keep their `late_ops` while it is live."""
        self.late_ops = self._add_modes(modes)
        """The node that needs each op of this function which LiteRT may size at run time."""
        if function.is_named:  # Such as by `stablehlo.composite`, which has two modes as well.
            harm = f"change the mode of the op that runs {function.name}"
            self.roots.append((self.late_ops, Cause(Why.LITERT, owner, harm)))

    def _add_modes(self, modes: Modes) -> int:
        if not modes.late_ops:
            return self._new()
        sites: dict[Operation, list[int]] = {}
        for number, site in enumerate(self.sites):
            sites.setdefault(site.op, []).append(number)
        keeps_mode: dict[Operation, int] = {}
        for op in reversed(self.function.ops):  # Inner ops come first.
            if (mode := modes.of.get(op)) is not None:
                node = keeps_mode[op] = self._guard(op, mode)
                self.keeps_late_ops_of[node] = [n for call in mode.calls for n in sites[call]]
                for region in () if mode.calls else mode.subgraphs:
                    self.needs[node].append(self._late_ops(region.block, modes, keeps_mode))
            elif op in sites:  # The converter inlines a call.
                node = keeps_mode[op] = self._new(self.node[op])
                self.keeps_late_ops_of[node] = sites[op]
        return self._late_ops(self.function.op.regions[0].blocks[0], modes, keeps_mode)

    def _late_ops(self, block: Block, modes: Modes, keeps_mode: Mapping[Operation, int]) -> int:
        """A node that needs each op of `block` which LiteRT may size at run time."""
        so_far, late_ops = self._new(), modes.late_ops.get(block, set())
        for op in block.ops if late_ops else ():
            # LiteRT prepares the ops after a late one only when it comes to run them.
            if op in modes.may_not_fit:
                where = position_of(op).short
                harm = f"prepare '{op.name}' at {where} for sizes that it never gets"
                self._needed_by(self.node[op], Cause(Why.LITERT, op, harm), so_far)
            if op in late_ops:  # A loop or a branch passes its mode on through its results.
                so_far = self._new(so_far, self.node[op], *(self.node[v] for v in op.results[:1]))
                self.needs[so_far] += [keeps_mode[op]] if op in keeps_mode else []
        return so_far

    def _guard(self, op: Operation, mode: Mode) -> int:
        """Returns the node that keeps the mode of `op`."""
        values = [self.node[result] for result in op.results]
        keeps_mode = self._new(self.node[op], *(values[index] for index in mode.may_vary))
        surely_vary = [values[index] for index in mode.surely_vary]
        for index, harm in mode.at_risk.items():
            at_risk = self.node[op] if index is None else values[index]
            self.guards[at_risk] = Guard(Cause(Why.LITERT, op, harm), keeps_mode, surely_vary)
        return keeps_mode

    def _new(self, *needs: int) -> int:
        self.needs.append(list(needs))
        return len(self.needs) - 1

    def _add(self, op: Operation, parent: Operation) -> None:
        if op in self._yields:
            return
        owner = self.function.op
        if parent is owner and isinstance(owner, FuncOp) and isinstance(op, ReturnOp):
            self.returns.append(op)
            for port, value in enumerate(op.operands, self.arguments):
                self._uses.append((port, (value,)))
            return
        node = self.node[op] = self._new() if parent is owner else self._new(self.node[parent])
        structure = self.function.structures.get(op)
        if structure and structure.is_loop:
            self._add_structure(op, node, structure)
            return
        # What the ops in a region mean is known only in a function, a loop and a branch.
        if parent is not owner:
            if parent not in self.function.structures:
                self.needs[self.node[parent]].append(node)
        elif op.next_op is None or not isinstance(owner, FuncOp):
            self.roots.append((node, Cause(Why.UNKNOWN_USE, op)))
        if structure:
            self._add_structure(op, node, structure)
        elif isinstance(op, CALLS) and op in self.function.callees:
            self._add_call(op, node)
        else:
            self._uses.append((node, op.operands))
            for value in op.results:
                self.node[value] = node
            for block in child_blocks(op):
                self.causes[node] = Cause(Why.UNKNOWN_USE, op)
                self.node.update(dict.fromkeys(block.args, node))

    def _add_structure(self, op: Operation, node: int, structure: Structure) -> None:
        self._yields.update(structure.terminators)
        self.node.update(dict.fromkeys(op.results, node))
        for block in child_blocks(op):
            self.node.update(dict.fromkeys(block.args, node))
        steering = {each: tuple(each.operands) for each in (op, *structure.terminators)}
        slots: list[int] = []
        for carried in structure.carried:
            slots = [self._new(node) for _ in carried.receivers[0]]
            for values in carried.receivers:
                self.node.update(zip(values, slots, strict=True))
            for sender in senders_of(carried):
                split = len(sender.operands) - len(slots)
                self._uses += zip(slots, zip(steering[sender][split:]), strict=True)
                steering[sender] = steering[sender][:split]
            self._hold(op, node, slots, carried.receivers[0])
        conditions = []
        for steerer, values in steering.items():
            if values and structure.is_loop:
                conditions.append(self._needed_by(node, Cause(Why.CONDITION, steerer)))
            self._uses.append((conditions[-1] if values and structure.is_loop else node, values))
        if isinstance(op, tfl.WhileOp):
            self._keep_loop_outlined(op, slots, conditions[0])
        elif isinstance(op, tfl.IfOp):
            self._keep_branch_outlined(op, slots)

    def _needed_by(self, node: int, cause: Cause, *needs: int) -> int:
        """A new node, which is the reason for what it needs."""
        self.needs[node].append(new := self._new(*needs))
        self.causes[new] = cause
        return new

    def _hold(
        self, op: Operation, node: int, slots: Sequence[int], values: Sequence[SSAValue]
    ) -> None:
        """Some values stay as long as `op` does, whether or not anything uses them."""
        if name := self._scope.obstacle(op):
            self._needed_by(node, Cause(Why.ATTRIBUTE, op, name), *slots)
        if tokens := [s for s, value in zip(slots, values, strict=True) if is_token(value.type)]:
            self._needed_by(node, Cause(Why.TOKEN, op), *tokens)

    def _outlined(self, op: tfl.WhileOp | tfl.IfOp) -> tuple[CallOp, CallOp] | None:
        calls = tfl.outlined_calls(op)
        return calls if calls and all(call in self.function.callees for call in calls) else None

    def _keep_loop_outlined(self, op: tfl.WhileOp, slots: Sequence[int], condition: int) -> None:
        """Both functions take exactly the loop's values, so that the loop stays exportable."""
        if calls := self._outlined(op):
            self._call_ports[calls[0]] = [*slots, condition]
            self._call_ports[calls[1]] = [*slots, *slots]
            self._uses.append((self.node[op], calls))

    def _keep_branch_outlined(self, op: tfl.IfOp, results: Sequence[int]) -> None:
        if calls := self._outlined(op):
            ports = [*self._inputs(calls[0].operands, self.node[op]), *results]
            self._call_ports.update(dict.fromkeys(calls, ports))
            self._uses.append((self.node[op], calls))

    def _inputs(self, values: Sequence[SSAValue], node: int) -> list[int]:
        ports = [self._new(node) for _ in values]
        self._uses += zip(ports, zip(values), strict=True)
        return ports

    def _add_call(self, op: CallOp | tf.IfOp, node: int) -> None:
        callees = self.function.callees[op]
        ports = self._call_ports.get(op)
        is_free = ports is None and len(callees) == 1
        if ports is None:
            if isinstance(op, tf.IfOp):
                self._uses.append((node, [op.cond]))
            ports = self._inputs(op.arguments, node)
            ports += (self._new(node) for _ in op.results)
        results = ports[len(ports) - len(op.results) :]
        self.node.update(zip(op.results, results, strict=True))
        self._hold(op, node, ports, [*op.arguments, *op.results])
        self.sites += (Site(op, callee, node, ports, is_free) for callee in callees)
