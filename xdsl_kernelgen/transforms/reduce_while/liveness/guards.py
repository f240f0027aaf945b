"""Adds the nodes and edges with which a loop or a branch can keep its mode."""

from typing import NamedTuple

from xdsl.ir import Block, Operation

from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.transforms.reduce_while.litert.modes import ModeAnalysis
from xdsl_kernelgen.transforms.reduce_while.liveness.graph import CallSite, DependenceGraph
from xdsl_kernelgen.transforms.reduce_while.liveness.reasons import LiveReason, Why


class ModeGuard(NamedTuple):
    """A conditional edge, from a value that the fixed mode may get wrong to `keeps_mode`."""

    reason: LiveReason
    keeps_mode: int
    """The node that needs all that may keep the value's loop or branch out of the fixed mode."""
    unless: list[int]
    """If one of these nodes is live, the op stays out of that mode anyway."""


class ModeGuards:
    """Extends the dependence graph of one function. The solver follows the edges listed here."""

    def __init__(self, graph: DependenceGraph, modes: ModeAnalysis) -> None:
        self.at: dict[int, ModeGuard] = {}
        """The guard of each node that is at risk."""
        self.sites_at: dict[int, list[CallSite]] = {}
        """While such a node is live, so is `dynamic_ops` in the callees of these sites."""
        self._graph, self._modes = graph, modes
        self._keeps_mode: dict[Operation, int] = {}
        function = graph.function
        if modes.dynamic_ops:
            for op in reversed(function.ops):  # Inner ops come first.
                if op in modes.of:
                    self._add_control_flow(op)
                elif op in function.callees:  # The converter inlines a call.
                    node = self._keeps_mode[op] = graph.add_node(graph.node[op])
                    self.sites_at[node] = graph.sites_at[graph.node[op]]
        self.dynamic_ops = self._add_dynamic_ops(function.op.regions[0].blocks[0])
        """The node that needs each dynamic op of the function."""
        if function.is_named:  # Such as by `stablehlo.composite`, which has two modes as well.
            harm = f"change the mode of the op that runs {function.name}"
            graph.roots.append((self.dynamic_ops, LiveReason(Why.LITERT, function.op, harm)))

    def _add_control_flow(self, op: Operation) -> None:
        graph, mode = self._graph, self._modes.of[op]
        values = [graph.node[result] for result in op.results]
        node = graph.add_node(graph.node[op], *(values[index] for index in mode.may_vary))
        self._keeps_mode[op] = node
        unless = [values[index] for index in mode.surely_vary]
        for index, harm in mode.at_risk.items():
            at_risk = graph.node[op] if index is None else values[index]
            self.at[at_risk] = ModeGuard(LiveReason(Why.LITERT, op, harm), node, unless)
        if mode.calls:
            calls = [graph.node[call] for call in mode.calls]
            self.sites_at[node] = [site for call in calls for site in graph.sites_at[call]]
        else:
            graph.needs[node] += [self._add_dynamic_ops(each.block) for each in mode.subgraphs]

    def _add_dynamic_ops(self, block: Block) -> int:
        """Returns a node that needs each dynamic op of `block`."""
        graph, dynamic_ops = self._graph, self._modes.dynamic_ops.get(block)
        so_far = graph.add_node()  # It needs the dynamic ops above `op`.
        if not dynamic_ops:
            return so_far
        for op in block.ops:
            # LiteRT prepares the ops below a dynamic one only when it comes to run them.
            if op in self._modes.may_not_fit:
                where = position_of(op).short
                harm = f"prepare '{op.name}' at {where} for sizes that it never gets"
                graph.add_reason(graph.node[op], LiveReason(Why.LITERT, op, harm), so_far)
            if op in dynamic_ops:  # A loop or a branch passes its mode on through its results.
                first_result = [graph.node[value] for value in op.results[:1]]
                so_far = graph.add_node(so_far, graph.node[op], *first_result)
                if op in self._keeps_mode:
                    graph.needs[so_far].append(self._keeps_mode[op])
        return so_far
