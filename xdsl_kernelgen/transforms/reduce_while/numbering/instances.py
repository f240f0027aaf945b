"""A function is numbered once for each chain of calls that reaches it, as if it were inlined.

@main ---> loop (%x, %x) ---> @body         @body has two instances. Its arguments may be equal in
     `---> loop (%x, %y) ---> @body         the first, and then that one gets a smaller copy.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from xdsl.dialects.func import ReturnOp
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.transforms.reduce_while.functions import MAX_PATHS, Function
from xdsl_kernelgen.transforms.reduce_while.numbering.congruence import Node


@dataclass(eq=False)
class Instance:
    """A function as one chain of calls runs it, or else for any arguments."""

    function: Function
    depth: int
    nodes: dict[Hashable, Node] = field(default_factory=lambda: defaultdict(Node))
    """By their values or ops."""
    callees: dict[Operation, list[Instance | None]] = field(default_factory=dict)
    """For each call, what it runs. `None` stands for a function that is not inlined."""
    loops: dict[Operation, list[list[LoopValue]]] = field(default_factory=dict)
    """For each loop, the lists of values that it carries."""

    def nodes_of(self, values: Iterable[SSAValue]) -> list[Node]:
        """For one use of each value. A tensor that is written into may be another at each use."""
        written = self.function.written
        return [self.nodes[object() if value in written else value] for value in values]

    @property
    def arguments(self) -> Sequence[SSAValue]:
        return self.function.op.regions[0].block.args

    @property
    def returned(self) -> list[Node]:
        return self.nodes_of(self.function.ops[-1].operands)


@dataclass
class LoopValue:
    """One value that a loop carries."""

    holders: Sequence[tuple[Instance, SSAValue]]
    """The result and the arguments that it becomes. An outlined loop's are in its functions."""
    sent: Sequence[Node]
    """What each sender passes to it."""
    outside: SSAValue | None
    """The value from outside the loop that it is, if it never changes."""

    @property
    def first(self) -> SSAValue:
        return self.holders[0][1]

    @property
    def node(self) -> Node:
        return self.holders[0][0].nodes[self.first]


def functions_not_inlined(
    callees_first: Sequence[Function], why_not_copied: Callable[[Function], str]
) -> dict[Function, str]:
    """Those that get one instance for all their calls, each with the reason."""
    reasons, paths = {}, Counter[Function]()
    for function in reversed(callees_first):
        instances = paths[function] + 1 if function.is_entry else paths[function]
        if (instances > 1 or function.is_recursive) and (reason := why_not_copied(function)):
            reasons[function] = f"{function.name} is not copied: {reason}"
        elif paths[function] > MAX_PATHS:
            reasons[function] = f"more than {MAX_PATHS} chains of calls reach {function.name}"
        elif not _is_one_block(function):
            reasons[function] = f"{function.name} is not one block that returns"
        for callees in function.callees.values():
            for callee in callees:
                paths[callee] += 1 if function in reasons else instances
    return reasons


def _is_one_block(function: Function) -> bool:
    first, *others = function.op.regions[0].blocks
    return not others and isinstance(first.last_op, ReturnOp)
