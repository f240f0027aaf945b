"""The purity of an op together with all that it runs: its regions and its callees."""

from functools import cached_property
from typing import NamedTuple

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.call_graph import CallGraph
from xdsl_kernelgen.analysis.effects import Purity, effects_of, own_purity
from xdsl_kernelgen.ir.walk import block_ops, child_blocks
from xdsl_kernelgen.opdefs.facts import trait_of
from xdsl_kernelgen.opdefs.traits.effects import HidesItsRegions


class NestedPurity(NamedTuple):
    """The purity of an op, and the op that is the cause: itself, or one that it runs."""

    purity: Purity
    culprit: Operation


class PurityAnalysis:
    """Answers for the ops of one module, and looks at each op once."""

    def __init__(self, module: Operation) -> None:
        self._module = module
        self._known: dict[Operation, NestedPurity] = {}

    def of(self, op: Operation) -> NestedPurity:
        if op in self._known:
            return self._known[op]
        worst = NestedPurity(own_purity(op), op)
        if worst.purity is Purity.EFFECTFUL or self._calls_unknown_code(op):
            return NestedPurity(Purity.EFFECTFUL, op)
        if effects_of(op).calls:
            for callee in self._graph.callees[op]:
                if callee in self._effect_in:
                    return NestedPurity(Purity.EFFECTFUL, self._effect_in[callee])
        if op.regions and not trait_of(op, HidesItsRegions):
            for block in child_blocks(op):
                found = [self.of(inner) for inner in block_ops(block)]
                if block.next_block is not None:  # Branches may form a loop that never ends.
                    found.insert(0, NestedPurity(Purity.MAY_TRAP, op))
                worst = max([worst, *found], key=lambda each: each.purity)
            self._known[op] = worst
        return worst

    @cached_property
    def _graph(self) -> CallGraph:
        return CallGraph(self._module)

    def _calls_unknown_code(self, op: Operation) -> bool:
        return bool(effects_of(op).calls) and op not in self._graph.callees

    @cached_property
    def _effect_in(self) -> dict[Operation, Operation]:
        """For each function that has effects, an op that has them, in it or in what it calls."""
        found: dict[Operation, Operation] = {}
        for function in self._graph.callees_first:
            inherited = [found[each] for each in self._graph.called_by(function) if each in found]
            if own := self._own_effect(function):
                found[function] = own
            elif inherited:
                found[function] = inherited[0]
        pending = list(found)
        for function in pending:  # In a recursion, a caller may have come before its callee.
            for caller in self._graph.callers[function]:
                if caller not in found:
                    found[caller] = found[function]
                    pending.append(caller)
        return found

    def _own_effect(self, function: Operation) -> Operation | None:
        """The outermost op in `function` that has effects of its own, or unknown ones."""
        blocks = child_blocks(function)
        for block in blocks:
            for op in block_ops(block):
                if own_purity(op) is Purity.EFFECTFUL or self._calls_unknown_code(op):
                    return op
                blocks += child_blocks(op)
        return None
