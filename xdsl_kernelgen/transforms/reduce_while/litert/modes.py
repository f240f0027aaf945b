"""For which values the fixed mode is right, as LiteRT 2.4's `while.cc` and `if.cc` have it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from xdsl.ir import Block, Operation, SSAValue

from xdsl_kernelgen.dialects import tf, tfl
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.transforms.reduce_while.functions import Function
from xdsl_kernelgen.transforms.reduce_while.litert.subgraph import (
    PreparedSubgraph,
    holds_numbers,
    rows_of,
)

_CONTROL_FLOW = tfl.WhileOp, tfl.IfOp, tf.IfOp, tf.IfRegionOp


@dataclass
class ModeFacts:
    """What decides the mode of one loop or branch. Its values are given by their numbers."""

    subgraphs: Sequence[PreparedSubgraph]
    """Its body, or its two branches."""
    calls: Sequence[Operation]
    """The ops that call those, if they are outlined."""
    at_risk: dict[int | None, str] = field(default_factory=dict)
    """What the fixed mode may do wrong to a value, or under `None` to the whole op."""
    may_vary: list[int] = field(default_factory=list)
    """The values that may keep the op out of the fixed mode, since their shapes may vary."""
    surely_vary: list[int] = field(default_factory=list)
    """The values that are sure to."""


class ModeAnalysis:
    """The `ModeFacts` of each loop and branch. There are none if the module has no `tfl` op."""

    def __init__(self, callees_first: Sequence[Function]) -> None:
        self.of: dict[Operation, ModeFacts] = {}
        self.dynamic_ops: dict[Block, set[Operation]] = {}
        """For each block that a loop or a branch runs, the ops in it that may be dynamic."""
        self.may_not_fit: set[Operation] = set()
        """The ops in those that LiteRT may refuse to prepare, though they would never run."""
        self._subgraph = cache(PreparedSubgraph)
        self._may_be_dynamic: set[Operation] = set()
        self._captures_non_numbers: set[Operation] = set()
        """The ops in whose regions a string, a resource or a variant is captured."""
        self._branches: set[Function] = set()
        self._run_as_subgraphs: set[Function] = set()
        self._must_not_share: dict[Function, Function] = {}
        """For a function, one that a loop or a branch in it runs, and that no second op should."""
        if not any(op.name.startswith("tfl.") for each in callees_first for op in each.ops):
            return
        # The functions that run inside a loop, a branch or an unknown op.
        run_inside = {each for each in callees_first if each.is_named}
        for function in reversed(callees_first):
            for op, callees in function.callees.items():
                is_branch = isinstance(op, tf.IfOp) or isinstance(op.parent_op(), tfl.IfOp)
                if is_branch:
                    self._branches.update(callees)
                if is_branch or function in run_inside or op.parent_op() is not function.op:
                    run_inside.update(callees)
        for function in callees_first:
            for op in reversed(function.ops):  # Inner ops come first.
                is_followed = op in function.structures or op in function.callees
                if is_followed and isinstance(op, _CONTROL_FLOW):
                    self._add(op, function)
            if function in run_inside:
                self._add_dynamic_ops(self._as_declared(function))

    def why_not_copied(self, function: Function) -> str:
        """Empty if it may be copied. The ops of a copy would run the same subgraphs as its own."""
        if function in self._run_as_subgraphs and function in self._must_not_share:
            callee = self._must_not_share[function]
            return function.why_not_copied or f"LiteRT may go wrong if two ops run {callee.name}"
        return function.why_not_copied

    def _add(self, op: Operation, function: Function) -> None:
        is_loop = isinstance(op, tfl.WhileOp)
        calls = [op] if isinstance(op, tf.IfOp) else function.outlined.get(op, ())
        callees = [callee for call in calls for callee in function.callees[call]]
        regions = [callee.op.regions[0] for callee in callees] or op.regions
        given = op.operand_types if is_loop else op.operand_types[1:]
        if calls and isinstance(op, tfl.IfOp):
            given = calls[0].operand_types
        subgraphs = [self._subgraph(each.blocks[0], given) for each in regions if each.blocks]
        if is_loop:  # Its condition has no say in the mode.
            mode = self.of[op] = ModeFacts(subgraphs[1:], calls[1:])
            _judge_loop(mode, op, subgraphs[1])
        else:
            mode = self.of[op] = ModeFacts(subgraphs, calls)
            _judge_branches(mode, op, subgraphs[0], subgraphs[-1])
        self._run_as_subgraphs.update(callees)
        for callee in filter(self._is_unsafe_to_share, callees):
            self._must_not_share[function] = callee
            if len(callee.callers) > callees.count(callee):
                mode.at_risk[None] = f"run {callee.name} as it has prepared it for another caller"
        if not calls:
            for subgraph in subgraphs:
                self._add_dynamic_ops(subgraph)
                captures = not all(holds_numbers(value.type) for value in subgraph.captured)
                if captures or not self._captures_non_numbers.isdisjoint(subgraph.ops):
                    self._captures_non_numbers.add(op)
        if is_loop and op in self._captures_non_numbers:
            mode.at_risk[None] = "fail to resize a value that it captures, which holds no numbers"
        # A block that has no entry yet is part of a recursion, and may have dynamic ops.
        if mode.may_vary or any(self.dynamic_ops.get(each.block, True) for each in mode.subgraphs):
            self._may_be_dynamic.add(op)

    def _is_unsafe_to_share(self, callee: Function) -> bool:
        """The fixed mode sizes a loop's subgraphs once, and points a branch at its own outputs."""
        subgraph = self._as_declared(callee)
        return callee in self._branches or not all(map(subgraph.is_static, subgraph.arguments))

    def _as_declared(self, function: Function) -> PreparedSubgraph:
        block = function.op.regions[0].blocks[0]
        return self._subgraph(block, block.arg_types)

    def _add_dynamic_ops(self, subgraph: PreparedSubgraph) -> None:
        self.dynamic_ops[subgraph.block] = {
            op
            for op in subgraph.ops
            if op in self._may_be_dynamic or not (op in self.of or subgraph.is_sized_beforehand(op))
        }
        self.may_not_fit.update(filter(subgraph.may_not_fit, subgraph.ops))


def _judge_loop(mode: ModeFacts, loop: Operation, body: PreparedSubgraph) -> None:
    """The fixed mode copies each result of the body, in turn, over the bytes of its argument.

    LiteRT compares their shapes once. It overlooks a change if the two have at most one row in all.
    """
    position: dict[SSAValue, int] = {argument: argument.index for argument in body.arguments}
    for index, (old, new) in enumerate(zip(body.arguments, body.results, strict=False)):
        is_same = body.shape_of(old) == body.shape_of(new)
        is_noticed = body.least_rows[old] + body.least_rows[new] > 1
        is_static = body.is_static(old) and body.is_static(new)
        differs = not is_same and (is_static or body.is_longer(new, old))
        if new in body.dynamic or (differs and is_noticed):
            mode.surely_vary.append(index)
        if not is_same or not holds_numbers(old.type):
            mode.may_vary.append(index)

        if not holds_numbers(old.type):
            mode.at_risk[index] = f"fail to resize #{index}, which holds no numbers"
        elif not is_same and not is_noticed:
            is_empty = rows_of(loop.operands[index].type) == 0
            change = "grows from empty" if is_empty else "changes its shape"
            mode.at_risk[index] = f"overlook that #{index} {change}"
        elif new in position and position[new] < index and body.results[position[new]] is not new:
            mode.at_risk[index] = f"overwrite #{position[new]} before it copies that to #{index}"


def _judge_branches(
    mode: ModeFacts, op: Operation, then: PreparedSubgraph, otherwise: PreparedSubgraph
) -> None:
    """The fixed mode lets the kernel that makes each result write into the op's own output."""
    # A kernel writes only one output, which is the last that returns its result.
    later = [Counter(branch.results) for branch in (then, otherwise)]
    for index, values in enumerate(zip(then.results, otherwise.results, strict=False)):
        is_same = then.shape_of(values[0]) == otherwise.shape_of(values[1])
        is_static = then.is_static(values[0]) and otherwise.is_static(values[1])
        is_dynamic = values[0] in then.dynamic or values[1] in otherwise.dynamic
        if is_dynamic or (is_static and not is_same):
            mode.surely_vary.append(index)
        if not is_same or not holds_numbers(values[0].type):
            mode.may_vary.append(index)

        for branch, value, repeats in zip((then, otherwise), values, later, strict=True):
            repeats[value] -= 1
            is_written = branch.is_copied(value) or (
                branch.is_computed_by_each_run(value) and not repeats[value]
            )
            if not is_written or not holds_numbers(value.type):
                where = position_of(op).short
                mode.at_risk[index] = f"not write #{index} of '{op.name}' at {where}"
