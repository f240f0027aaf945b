"""For which values the fixed mode is right, as LiteRT 2.4's `while.cc` and `if.cc` have it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from xdsl.ir import BlockArgument, Operation

from xdsl_kernelgen.dialects import tf, tfl
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.transforms.reduce_while.liveness.calls import CallGraph, Function
from xdsl_kernelgen.transforms.reduce_while.liveness.litert.subgraph import (
    Subgraph,
    holds_numbers,
    rows_of,
)


@dataclass
class Mode:
    """What decides the mode of one loop or branch. Its values go by their numbers."""

    calls: Sequence[Operation]
    """The ops that call its body, or its two branches."""
    at_risk: dict[int | None, str] = field(default_factory=dict)
    """What the fixed mode may do wrong to a value, or under `None` to the whole op."""
    may_vary: list[int] = field(default_factory=list)
    """The values that may keep the op out of the fixed mode."""
    surely_vary: list[int] = field(default_factory=list)


class Modes:
    """The loops and branches that a `.tflite` file can hold, if the module has any `tfl` op."""

    def __init__(self, graph: CallGraph) -> None:
        self.of: dict[Operation, Mode] = {}
        self.late_ops: dict[Function, set[Operation]] = {}
        """For each body and branch, the ops in it that may be sized at run time."""
        self.may_not_fit: set[Operation] = set()
        """The ops in those that LiteRT may refuse to prepare, though they would never run."""
        self._subgraph = cache(Subgraph)
        self._may_be_late: set[Operation] = set()
        if not any(op.name.startswith("tfl.") for each in graph.functions for op in each.ops):
            return
        found = {function: dict(_outlined(function)) for function in graph.functions}
        self._branches: set[Function] = set()
        subgraphs: set[Function] = set()
        for function, ops in found.items():
            for op, calls in ops.items():
                callees = _callees(function, calls)
                subgraphs.update(callees[1:] if isinstance(op, tfl.WhileOp) else callees)
                self._branches.update(() if isinstance(op, tfl.WhileOp) else callees)
        for function, ops in found.items():  # Callees come first.
            for op, calls in ops.items():
                self._add(op, calls, _callees(function, calls))
            if function in subgraphs or function.is_named:
                self._add_subgraph(function)

    def _add(self, op: Operation, calls: Sequence[Operation], callees: Sequence[Function]) -> None:
        if isinstance(op, tfl.WhileOp):
            mode, run = Mode(calls[1:]), callees[1:]
            self._judge_loop(mode, op, self._subgraph(run[0].op, op.operand_types))
        else:
            mode, run = Mode(calls), callees
            given = calls[0].operand_types[1:] if calls[0] is op else calls[0].operand_types
            self._judge_branches(mode, op, *(self._subgraph(each.op, given) for each in run))
        for callee in callees:
            if len(callee.callers) > callees.count(callee) and self._is_unsafe_to_share(callee):
                mode.at_risk[None] = f"run {callee.name} as it has prepared it for another caller"
        self.of[op] = mode
        if mode.may_vary or any(self.late_ops.get(callee, True) for callee in run):
            self._may_be_late.add(op)

    def _is_unsafe_to_share(self, callee: Function) -> bool:
        """The fixed mode sizes a loop's subgraphs once, and points a branch at its own outputs."""
        subgraph = self._as_declared(callee)
        return callee in self._branches or not all(map(subgraph.is_static, subgraph.arguments))

    def _as_declared(self, function: Function) -> Subgraph:
        return self._subgraph(function.op, function.op.regions[0].blocks[0].arg_types)

    def _add_subgraph(self, function: Function) -> None:
        subgraph = self._as_declared(function)
        self.late_ops[function] = {
            op
            for op in subgraph.ops
            if op in self._may_be_late or not (op in self.of or subgraph.is_sized_beforehand(op))
        }
        self.may_not_fit.update(filter(subgraph.may_not_fit, subgraph.ops))

    @staticmethod
    def _judge_loop(mode: Mode, loop: Operation, body: Subgraph) -> None:
        """The fixed mode copies each result of the body, in turn, over the bytes of its argument.

        LiteRT compares their shapes once. It overlooks a change if their rows add up to one.
        """
        for index, (old, new) in enumerate(zip(body.arguments, body.results, strict=False)):
            is_same = body.shape_of(old) == body.shape_of(new)
            is_noticed = body.least_rows[old] + body.least_rows.get(new, 0) > 1
            is_static = body.is_static(old) and body.is_static(new)
            differs = not is_same and (is_static or body.is_longer(new, old))
            if new in body.sized_late or (differs and is_noticed):
                mode.surely_vary.append(index)
            if not is_same or not holds_numbers(old.type):
                mode.may_vary.append(index)

            if not holds_numbers(old.type):
                mode.at_risk[index] = f"fail to resize #{index}, which holds no numbers"
            elif not is_same and not is_noticed:
                is_empty = rows_of(loop.operands[index].type) == 0
                change = "grows from empty" if is_empty else "changes its shape"
                mode.at_risk[index] = f"overlook that #{index} {change}"
            elif (
                isinstance(new, BlockArgument)
                and new.index < index
                and body.results[new.index] is not new
            ):
                mode.at_risk[index] = f"overwrite #{new.index} before it copies that to #{index}"

    @staticmethod
    def _judge_branches(mode: Mode, op: Operation, then: Subgraph, otherwise: Subgraph) -> None:
        """The fixed mode lets the kernel that makes each result write into the op's own output."""
        later = [Counter(branch.results) for branch in (then, otherwise)]
        for index, values in enumerate(zip(then.results, otherwise.results, strict=False)):
            is_same = then.shape_of(values[0]) == otherwise.shape_of(values[1])
            is_static = then.is_static(values[0]) and otherwise.is_static(values[1])
            is_late = values[0] in then.sized_late or values[1] in otherwise.sized_late
            if is_late or (is_static and not is_same):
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


def _outlined(function: Function) -> Iterator[tuple[Operation, Sequence[Operation]]]:
    """Each loop and branch that only calls two functions, with the ops that call those."""
    for op in function.ops:
        if isinstance(op, tf.IfOp) and op in function.callees:
            yield op, [op]
        elif isinstance(op, tfl.WhileOp | tfl.IfOp) and op in function.structures:
            calls = tfl.outlined_calls(op)
            if calls and all(call in function.callees for call in calls):
                yield op, calls


def _callees(function: Function, calls: Sequence[Operation]) -> list[Function]:
    return [callee for call in calls for callee in function.callees[call]]
