"""The dependence graph of one function. The package's docstring has an example."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.regions import passed_by, senders_of
from xdsl_kernelgen.dialects import tf
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.transforms.reduce_while.attributes import blocking_attribute
from xdsl_kernelgen.transforms.reduce_while.functions import Function
from xdsl_kernelgen.transforms.reduce_while.liveness.reasons import LiveReason, Why
from xdsl_kernelgen.transforms.reduce_while.scope import Structure, is_token


@dataclass(eq=False)
class CallSite:
    """A call of one function. A `tf.If` or a `tf.While` is two call sites."""

    op: Operation
    callee: Function
    signature: Sequence[int]
    """The caller's node for each argument and result. It is live just if the callee's is."""
    is_independent: bool
    """Whether no other call site must pass and return the same, as the two of a branch must."""


class DependenceGraph:
    """A node is an integer. The first nodes are the function's arguments, and then its results.

    Every op has a node, but for `func.return` and the terminators of loops and branches. The
    results of a loop, a branch or a call have a node each. Other results share that of their op.
    """

    def __init__(self, function: Function, only_tfl: bool) -> None:
        self.function = function
        self.node: dict[Operation | SSAValue, int] = {}
        self.needs: list[list[int]] = []
        """For each node, the nodes that are live if it is."""
        self.roots: list[tuple[int, LiveReason]] = []
        """The nodes that are live whenever the function runs."""
        self.reasons: dict[int, LiveReason] = {}
        """The nodes that hand on a reason of their own, in place of the one that they got."""
        self.returns: list[Operation] = []
        self.sites: list[CallSite] = []
        self.sites_at: dict[int, list[CallSite]] = {}
        """For the node of each call, its call sites."""
        self.passed_at: dict[int, list[tuple[CallSite, int]]] = {}
        """For each node in the `signature` of a call site, that site and the index there."""
        self.nodes_within: dict[Operation, range] = {}
        """For each top-level op, its nodes and those of all that is inside it."""
        self._uses: list[tuple[int, Iterable[Operation | SSAValue]]] = []
        """Edges to ops and values, which may have no node yet."""
        self._outlined: dict[Operation, list[int]] = {}
        """The signature of each call that is a whole region of an outlined loop or branch."""
        self._terminators: set[Operation] = set()
        self._only_tfl = only_tfl

        entry, *others = child_blocks(function.op)
        self.node.update((argument, self.add_node()) for argument in entry.args)
        self.argument_count = len(self.needs)
        if isinstance(function.op, FuncOp):
            self.needs += ([] for _ in function.op.function_type.outputs)
        self.signature_size = len(self.needs)
        self.node.update((value, self.add_node()) for block in others for value in block.args)
        for op in function.ops:
            top = function.top_level[op]
            if op is top:
                start = len(self.needs)
            self._add_op(op)
            self.nodes_within[top] = range(start, len(self.needs))
        self.roots += ((self.node[op], LiveReason(Why.EFFECT, op)) for op in function.effects)
        for node, used in self._uses:
            self.needs[node] += (self.node[item] for item in used)
        self._uses.clear()
        self.size = len(self.needs)
        """`guards` adds more nodes, which stand for no op or value."""

    @cached_property
    def unrelated_nodes(self) -> dict[int, range]:
        """`nodes_within`, by the node of each top-level op that has nothing to do with a loop.

        In a function that keeps its signature, such an op stays whole or goes whole.
        """
        return {
            self.node[op]: nodes
            for op, nodes in self.nodes_within.items()
            if len(nodes) > 1 and op not in self.function.loop_related
        }

    def add_node(self, *needs: int) -> int:
        self.needs.append(list(needs))
        return len(self.needs) - 1

    def add_reason(self, node: int, reason: LiveReason, *needs: int) -> int:
        """Let `node` need `needs` for `reason`. Returns the new node that lies between them."""
        between = self.add_node(*needs)
        self.needs[node].append(between)
        self.reasons[between] = reason
        return between

    def _connect(self, nodes: Iterable[int], values: Iterable[SSAValue]) -> None:
        """Let each of `nodes` need the value at its position."""
        self._uses += ((node, [value]) for node, value in zip(nodes, values, strict=True))

    def _add_op(self, op: Operation) -> None:
        if op in self._terminators:
            return
        function, parent = self.function, op.parent_op()
        assert parent is not None
        is_top_level, is_in_function = parent is function.op, isinstance(function.op, FuncOp)
        if is_top_level and is_in_function and isinstance(op, ReturnOp):
            self.returns.append(op)
            self._connect(range(self.argument_count, self.signature_size), op.operands)
            return
        node = self.node[op] = self.add_node() if is_top_level else self.add_node(self.node[parent])
        # An unused op can go only from a function, a loop or a branch. A loop can go from anywhere.
        if not function.is_loop(op):
            if is_top_level and (op.next_op is None or not is_in_function):
                self.roots.append((node, LiveReason(Why.UNKNOWN_USE, op)))
            elif not is_top_level and parent not in function.structures:
                self.needs[self.node[parent]].append(node)
        # The nodes of a loop's values, or of a call's results, take the place of these.
        for value in op.results:
            self.node[value] = node
        for block in child_blocks(op):
            self.node.update(dict.fromkeys(block.args, node))
        if op in function.structures:
            self._add_structure(op, node, function.structures[op])
        elif op in function.callees:
            self._add_call(op, node)
        else:
            self._uses.append((node, op.operands))
            if op.regions and child_blocks(op):
                self.reasons[node] = LiveReason(Why.UNKNOWN_USE, op)

    def _add_structure(self, op: Operation, node: int, structure: Structure) -> None:
        self._terminators.update(structure.terminators)
        values: list[int] = []
        for carried in structure.carried:
            values = [self.add_node(node) for _ in carried.receivers[0]]
            for receivers in carried.receivers:
                self.node.update(zip(receivers, values, strict=True))
            for sender in senders_of(carried):
                self._connect(values, passed_by(sender, carried))
            self._pin(op, values, carried.receivers[0])
        conditions = []
        for user, operands in structure.controls(op).items():
            if operands and structure.is_loop:
                conditions.append(self.add_reason(node, LiveReason(Why.CONDITION, user)))
                self._uses.append((conditions[-1], operands))
            else:
                self._uses.append((node, operands))
        if op in self.function.callees:  # A `tf.While` calls its condition and its body itself.
            condition = self.add_reason(node, LiveReason(Why.CONDITION, op))
            self._add_sites(op, [[*values, condition], [*values, *values]])
        # To stay exportable, an outlined op keeps both calls, with signatures that match its own.
        if calls := self.function.outlined.get(op):
            first, second = calls
            if structure.is_loop:
                self._outlined[first] = [*values, conditions[0]]
                self._outlined[second] = [*values, *values]
            else:
                arguments = self._add_arguments(first.operands, node)
                self._outlined[first] = self._outlined[second] = [*arguments, *values]
            self._uses.append((node, calls))

    def _add_call(self, op: Operation, node: int) -> None:
        arguments = op.arguments if isinstance(op, tf.IfOp) else op.operands
        if isinstance(op, tf.IfOp):
            self._uses.append((node, [op.cond]))
        if op in self._outlined:
            signature = self._outlined[op]
        else:
            signature = self._add_arguments(arguments, node)
            signature += (self.add_node(node) for _ in op.results)
        self.node.update(zip(op.results, signature[len(arguments) :], strict=True))
        self._pin(op, signature, [*arguments, *op.results])
        self._add_sites(op, [signature] * len(self.function.callees[op]))

    def _add_sites(self, op: Operation, signatures: Sequence[Sequence[int]]) -> None:
        is_independent = op not in self._outlined and len(signatures) == 1
        pairs = zip(self.function.callees[op], signatures, strict=True)
        sites = self.sites_at[self.node[op]] = [
            CallSite(op, *each, is_independent) for each in pairs
        ]
        for site in sites:
            self.sites.append(site)
            for index, passed in enumerate(site.signature):
                self.passed_at.setdefault(passed, []).append((site, index))

    def _add_arguments(self, values: Sequence[SSAValue], call: int) -> list[int]:
        nodes = [self.add_node(call) for _ in values]
        self._connect(nodes, values)
        return nodes

    def _pin(self, op: Operation, nodes: Sequence[int], values: Sequence[SSAValue]) -> None:
        """Keep the values that must stay as long as `op` does, even if nothing uses them."""
        # LiteRT ignores the attributes that it does not know.
        if not self._only_tfl and (name := blocking_attribute(op)):
            self.add_reason(self.node[op], LiveReason(Why.ATTRIBUTE, op, name), *nodes)
        tokens = [node for node, value in zip(nodes, values, strict=True) if is_token(value.type)]
        if tokens:
            self.add_reason(self.node[op], LiveReason(Why.TOKEN, op), *tokens)
