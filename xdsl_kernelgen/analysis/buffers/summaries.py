"""What each function does to buffers, worked out callees first."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects import func
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.addresses import Addresses
from xdsl_kernelgen.analysis.buffers.model import Demand, Origin, Root, Summary
from xdsl_kernelgen.analysis.buffers.ops import demands_of
from xdsl_kernelgen.analysis.buffers.roots import Buffers
from xdsl_kernelgen.analysis.symbols import Symbols, has_argument_attribute, is_function
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.ir.walk import block_ops, child_blocks
from xdsl_kernelgen.opdefs.traits.effects import Usage

_MAX_GLOBALS = 16
"""A function that touches more globals than this is taken to touch all."""


class CallGraph:
    """The functions of a module that have a body, and the `func.call`s between them."""

    def __init__(self, module: Operation) -> None:
        self.symbols = Symbols()
        self.calls: dict[Operation, list[func.CallOp]] = {}
        """The calls that each function makes."""
        self.callee: dict[Operation, Operation] = {}
        pending: list[tuple[Operation, Operation | None]] = [(module, None)]
        while pending:
            op, function = pending.pop()
            if function is None and is_function(op) and op.regions[0].first_block:
                self.calls[function := op] = []
            elif function is not None and isinstance(op, func.CallOp):
                self.calls[function].append(op)
            for block in reversed(child_blocks(op)):
                pending += ((inner, function) for inner in reversed(block_ops(block)))
        for call in (call for calls in self.calls.values() for call in calls):
            found = self.symbols.lookup(call, call.callee)
            if found is not None and found in self.calls:
                self.callee[call] = found
        self.callees_first = self._postorder()
        called = {(call, callee) for call, callee in self.callee.items()}
        self.used_unseen = {
            function
            for function, users in self.symbols.users(module).items()
            if any((user, function) not in called for user in users)
        }
        """Functions that are named other than by a call which the analysis follows."""

    def called_from(self, functions: Iterable[Operation]) -> set[Operation]:
        """The functions that a call of any of `functions` may lead to."""
        found: set[Operation] = set()
        pending = list(functions)
        while pending:
            for call in self.calls[pending.pop()]:
                callee = self.callee.get(call)
                if callee is not None and callee not in found:
                    found.add(callee)
                    pending.append(callee)
        return found

    def _postorder(self) -> list[Operation]:
        """A call that closes a cycle is dropped from `callee`, and so counts as unknown code."""
        done: dict[Operation, None] = {}
        for first in self.calls:
            path = [] if first in done else [(first, iter(self.calls[first]))]
            active = {first}
            while path:
                call = next(path[-1][1], None)
                if call is None:
                    done[function := path.pop()[0]] = None
                    active.remove(function)
                elif (callee := self.callee.get(call)) in active:
                    del self.callee[call]
                elif callee is not None and callee not in done:
                    active.add(callee)
                    path.append((callee, iter(self.calls[callee])))
        return list(done)


class Functions:
    """The buffers of each function, worked out callees first."""

    def __init__(self, graph: CallGraph) -> None:
        self._graph, self._addresses = graph, Addresses(graph.symbols)
        self._called = set(graph.callee.values())
        self._summaries: dict[Operation | None, Summary] = {}
        self._revised: set[Operation | None] = set()
        self.buffers: dict[Operation, Buffers] = {}
        for function in graph.callees_first:
            self._analyse(function)
        self._revised.clear()

    def _analyse(self, function: Operation) -> None:
        symbols = self._graph.symbols
        self.buffers[function] = Buffers(function, symbols, self._addresses, self._summary_of)
        self.changed(function)

    def _summary_of(self, call: Operation) -> Summary | None:
        return self._summaries.get(self._graph.callee.get(call))

    def changed(self, function: Operation) -> None:
        """A pass has rewritten `function`, and has kept its `Buffers` true."""
        if function in self._called:
            summary = _summarise(self.buffers[function])
            if summary != self._summaries.get(function):
                self._revised.add(function)
            self._summaries[function] = summary

    def current(self, function: Operation) -> Buffers:
        """Its buffers, worked out again if a function that it calls now does something else."""
        callees = map(self._graph.callee.get, self._graph.calls[function])
        if not self._revised.isdisjoint(callees):
            self._analyse(function)
        return self.buffers[function]


def demands(buffers: Buffers, op: Operation, index: int) -> Demand:
    """What `op` assumes of its operand `index`, itself or in the function that it calls."""
    if isinstance(op, func.CallOp) and (summary := buffers.summary_of(op)) is not None:
        return summary.demands.get(index, Demand.NONE)
    return demands_of(op, operands_of(op)[index])


def _usage(root: Root) -> Usage:
    accesses = root.accesses
    return Usage(
        Usage.READS * any(access.reads for access in accesses)
        + Usage.WRITES * any(access.writes for access in accesses)
        + Usage.FREES * any(access.frees for access in accesses)
    )


def _summarise(buffers: Buffers) -> Summary:
    arguments: dict[int, Usage] = {}
    demanded: dict[int, Demand] = {}
    for index, root in buffers.arguments.items():
        arguments[index] = _usage(root) | (Usage.KEEPS if root.escape else Usage.NONE)
        is_aligned = has_argument_attribute(buffers.function, index, "llvm.align")
        demanded[index] = Demand.ALIGNMENT if is_aligned else Demand.NONE
        uses = (use for value in root.values for use in value.uses)
        for demand in {demands(buffers, use.operation, use.index) for use in uses}:
            demanded[index] |= demand
    mutable = (root for root in buffers.globals.values() if not root.is_constant)
    touched = {root.op: usage for root in mutable if root.op and (usage := _usage(root))}
    elsewhere = _usage(buffers.unknown)
    if len(touched) > _MAX_GLOBALS:
        for usage in touched.values():
            elsewhere |= usage
        touched = {}
    results = {index: _origins(buffers, values) for index, values in buffers.returned.items()}
    frees = any(access.frees for each in buffers.accesses.values() for access in each)
    return Summary(
        arguments,
        demanded,
        touched,
        elsewhere,
        results,
        may_stop=bool(buffers.stops),
        prints=bool(buffers.prints),
        frees=frees or bool(buffers.releases),
    )


def _origins(buffers: Buffers, values: Iterable[SSAValue]) -> list[int | Operation | Origin]:
    origins: dict[int | Operation | Origin, None] = {}
    for root in (root for value in values for root in buffers.roots_of(value)):
        if root.origin is Origin.ARGUMENT:
            origins[root.index] = None
        elif root.origin is Origin.GLOBAL and root.op is not None:
            origins[root.op] = None
        else:
            is_fresh = root.origin is not Origin.UNKNOWN and root.escape is None
            origins[Origin.FRESH if is_fresh else Origin.UNKNOWN] = None
    return list(origins)
