"""The value graph of a module: a node for each value, as if every call were inlined.

A loop value is a phi of what is passed to it. Its operands are those values, and one node for all
that decides how often the loop runs. So the values of two loops can be equal too, if both run alike
and lie at the same *depth*, which is the number of regions around a value. The result of a branch
is a phi as well, and each argument and result of a call is a phi of one source.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from xdsl.ir import Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.effects import effects_of
from xdsl_kernelgen.analysis.regions import passed_by, senders_of
from xdsl_kernelgen.analysis.traversal import postorder
from xdsl_kernelgen.dialects import tf
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.ir.walk import block_ops, child_blocks
from xdsl_kernelgen.opdefs.facts import is_constant
from xdsl_kernelgen.transforms.reduce_while.functions import Function, with_callers
from xdsl_kernelgen.transforms.reduce_while.numbering.congruence import Node, number_nodes
from xdsl_kernelgen.transforms.reduce_while.numbering.instances import (
    Instance,
    LoopValue,
    functions_not_inlined,
)
from xdsl_kernelgen.transforms.reduce_while.numbering.labels import Labels, is_deterministic
from xdsl_kernelgen.transforms.reduce_while.scope import Structure


class ValueGraph:
    """Builds the graph and numbers it."""

    def __init__(
        self, callees_first: Sequence[Function], why_not_copied: Callable[[Function], str]
    ) -> None:
        self.labels = Labels()
        self.not_inlined = functions_not_inlined(callees_first, why_not_copied)
        self._not_deterministic = with_callers(filter(_has_hidden_inputs, callees_first))
        self._definitions: dict[Node, tuple[SSAValue, int]] = {}
        """The value of each node, and its depth."""
        self._without_start: list[tuple[int, LoopValue]] = []
        """The values that no operand of their loop starts, with their depths."""

        general = (each for each in callees_first if each.is_entry or each in self.not_inlined)
        self.instances = [Instance(function, 0) for function in general]
        """Those for any arguments come first, and every other follows its caller."""
        for instance in self.instances:
            self._add_function(instance)
        for depth, loop_value in sorted(self._without_start, key=lambda each: -each[0]):
            self._trace_out_of_loop(loop_value, depth)
        number_nodes([node for each in self.instances for node in each.nodes.values()])

        self.constants: dict[int, list[Operation]] = defaultdict(list)
        """The constant ops, by their numbers."""
        for node, (value, _) in self._definitions.items():
            if _is_constant(node, value):
                assert isinstance(value, OpResult)
                self.constants[node.number].append(value.op)

    def _add_function(self, instance: Instance) -> None:
        function = instance.function
        depth_in = {function.op: instance.depth}
        for block in child_blocks(function.op):
            self._note_definitions(instance, block.args, instance.depth)
        for op in function.ops:
            parent = op.parent_op()
            if parent not in depth_in:  # The regions of an outlined loop are only its two calls.
                continue
            depth, structure = depth_in[parent], function.structures.get(op)
            self._note_definitions(instance, op.results, depth)
            if calls := function.calls_of_loop(op):
                self._add_outlined_loop(instance, op, calls, depth + 1)
                continue
            if op.regions:
                depth = depth_in[op] = depth + 1
                self._add_arguments(instance, op, depth)
            if structure:
                self._add_structure(instance, op, structure, depth)
            elif op in function.callees:
                self._add_call(instance, op, depth)
            elif is_deterministic(op) and not effects_of(op).calls:
                self._add_op(instance, op, depth)

    def _add_arguments(self, instance: Instance, op: Operation, depth: int) -> None:
        """An argument is known by its place, so that two regions with the same code are equal."""
        for index, block in enumerate(child_blocks(op)):
            self._note_definitions(instance, block.args, depth)
            for argument in block.args:
                self._define(instance, argument, ("argument", depth, index, argument.index))

    def _note_definitions(self, instance: Instance, values: Iterable[SSAValue], depth: int) -> None:
        for value in values:
            self._definitions[instance.nodes[value]] = value, depth

    def _define(
        self,
        instance: Instance,
        item: SSAValue | Operation,
        label: Hashable,
        operands: Sequence[Node] = (),
        sources: Sequence[Node] = (),
    ) -> None:
        if item not in instance.function.written:
            node = instance.nodes[item]
            node.label, node.operands, node.sources = label, operands, sources

    def _add_op(self, instance: Instance, op: Operation, depth: int) -> None:
        label: Hashable = self.labels.of(op)
        operands = instance.nodes_of(operands_of(op))
        if op.name in tf.IDENTITIES and len(operands) == len(op.results):
            for result, operand in zip(op.results, operands, strict=True):
                self._define(instance, result, "copy", sources=[operand])
            return
        if op.regions:
            if any(len(region.blocks) != 1 for region in op.regions):
                return
            for block in child_blocks(op):
                # What the region gives to the op passes through these, such as its terminator.
                ends = [instance.nodes[each] for each in block_ops(block) if not each.results]
                label, operands = (label, depth, len(ends)), operands + ends
        elif not operands and not is_constant(op):  # Such as `linalg.index`.
            label = label, depth
        if len(op.results) == 1:
            self._define(instance, op.results[0], label, operands)
            return
        self._define(instance, op, label, operands)
        for result in op.results:
            self._define(instance, result, ("result", result.index), [instance.nodes[op]])

    def _add_structure(
        self, instance: Instance, op: Operation, structure: Structure, depth: int
    ) -> None:
        controls = structure.controls(op)
        if is_deterministic(op):
            label: Hashable = tuple(
                (self.labels.without_types(each), len(controls[each])) for each in controls
            )
            operands = [node for values in controls.values() for node in instance.nodes_of(values)]
            self._define(instance, op, label, operands)
        for index, carried in enumerate(structure.carried):
            senders = sorted(senders_of(carried), key=lambda each: each is not op)
            passed = [passed_by(each, carried) for each in senders]
            values = []
            for position, sent in enumerate(zip(*passed, strict=True)):
                holders = [(instance, each[position]) for each in carried.receivers]
                values.append(LoopValue(holders, instance.nodes_of(sent), sent[0]))
                label = (depth, index) if structure.is_loop else "branch"
                self._add_phis(holders, values[-1].sent, instance.nodes[op], label)
            if structure.is_loop:
                instance.loops.setdefault(op, []).append(values)
                if op not in senders:
                    self._without_start += ((depth, each) for each in values)

    def _add_phis(
        self,
        holders: Iterable[tuple[Instance, SSAValue]],
        sources: Sequence[Node],
        control: Node,
        label: Hashable,
    ) -> None:
        for index, (instance, value) in enumerate(holders):
            self._define(instance, value, ("phi", label, index), [*sources, control], sources)

    def _trace_out_of_loop(self, value: LoopValue, depth: int) -> None:
        """Finds what a value of the second list of an `scf.while` is, if it never changes.

        It is a copy only while it equals that. Otherwise a result, which is the value of the last
        iteration, would be mistaken for the value of each.
        """

        def source_inside(node: Node) -> Sequence[Node]:
            return node.sources[:1] if node.sources and self._definitions[node][1] >= depth else ()

        found = postorder(value.sent[:1], source_inside)[0]
        definition, its_depth = self._definitions.get(found, (None, depth))
        value.outside = definition if its_depth < depth else None
        may_be_a_copy = its_depth < depth or _is_constant(found, definition)
        for instance, holder in value.holders:
            node = instance.nodes[holder]
            node.sources = [found, *value.sent] if may_be_a_copy and node.sources else ()

    def _add_outlined_loop(
        self, instance: Instance, op: Operation, calls: Sequence[Operation], depth: int
    ) -> None:
        cond, body = (each for call in calls for each in self._inline(instance, call, depth))
        if cond is None or body is None:
            return
        self._define(instance, op, "outlined loop", cond.returned)
        values = []
        sent = zip(instance.nodes_of(op.operands), body.returned, strict=True)
        lists = op.operands, sent, op.results, cond.arguments, body.arguments
        for start, sources, result, in_cond, in_body in zip(*lists, strict=True):
            holders = (instance, result), (cond, in_cond), (body, in_body)
            values.append(LoopValue(holders, sources, start))
            self._add_phis(holders, sources, instance.nodes[op], depth)
        instance.loops[op] = [values]

    def _add_call(self, instance: Instance, op: Operation, depth: int) -> None:
        operands = instance.nodes_of(operands_of(op))
        conditions = operands[:1] if isinstance(op, tf.IfOp) else []
        callees = [*filter(None, self._inline(instance, op, depth))]
        for callee in callees:
            passed = operands[len(conditions) :]
            for argument, operand in zip(callee.arguments, passed, strict=True):
                self._define(callee, argument, "copy", sources=[operand])
        if len(callees) == len(instance.function.callees[op]):
            self._define(instance, op, "call", conditions)
            returned = (callee.returned for callee in callees)
            for result, *sources in zip(op.results, *returned, strict=True):
                self._add_phis([(instance, result)], sources, instance.nodes[op], "branch")
        elif self._not_deterministic.isdisjoint(instance.function.callees[op]):
            self._define(instance, op, tuple(instance.function.callees[op]), operands)
            for result in op.results:
                self._define(instance, result, ("result", result.index), [instance.nodes[op]])

    def _inline(self, caller: Instance, call: Operation, depth: int) -> list[Instance | None]:
        callees = caller.function.callees[call]
        found = [None if each in self.not_inlined else Instance(each, depth) for each in callees]
        caller.callees[call] = found
        self.instances += filter(None, found)
        return found


def _is_constant(node: Node, value: SSAValue | None) -> bool:
    return node.label is not None and isinstance(value, OpResult) and is_constant(value.op)


def _has_hidden_inputs(function: Function) -> bool:
    """Whether its results may depend on more than its arguments, leaving out what it calls."""
    own = (op for op in function.ops if op not in function.callees)
    return bool(function.effects) or not all(map(is_deterministic, own))
