"""What each function does to buffers, worked out callees first."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.model import Origin, Root, Summary, Usage
from xdsl_kernelgen.analysis.buffers.ops import needs_alignment, sees_layout
from xdsl_kernelgen.analysis.buffers.roots import Buffers
from xdsl_kernelgen.analysis.buffers.vectors import may_cross_rows
from xdsl_kernelgen.analysis.symbols import Symbols, has_argument_attribute, is_function
from xdsl_kernelgen.ir.walk import block_ops, child_blocks

_MAX_GLOBALS = 16
"""A function that touches more globals than this is taken to touch all."""


class CallGraph:
    """The functions of a module that have a body, and the `func.call`s between them."""

    def __init__(self, module: Operation) -> None:
        self.symbols = Symbols()
        self.calls: dict[Operation, list[Operation]] = {}
        """The calls that each function makes."""
        self.callee: dict[Operation, Operation] = {}
        pending: list[tuple[Operation, Operation | None]] = [(module, None)]
        while pending:
            op, function = pending.pop()
            if function is None and is_function(op) and op.regions[0].first_block:
                self.calls[function := op] = []
            elif function is not None and op.name == "func.call":
                self.calls[function].append(op)
            for block in reversed(child_blocks(op)):
                pending += ((inner, function) for inner in reversed(block_ops(block)))
        for call in (call for calls in self.calls.values() for call in calls):
            found = self.symbols.lookup(call, call.properties["callee"])  # type: ignore[arg-type]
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


def analyse(graph: CallGraph) -> dict[Operation, Buffers]:
    """The buffers of each function, callees first."""
    summaries: dict[Operation | None, Summary] = {}
    called = set(graph.callee.values())
    found: dict[Operation, Buffers] = {}
    for function in graph.callees_first:
        buffers = Buffers(function, graph.symbols, lambda c: summaries.get(graph.callee.get(c)))
        found[function] = buffers
        if function in called:
            summaries[function] = _summarise(buffers)
    return found


def demands(buffers: Buffers, op: Operation, index: int) -> Usage:
    """What `op` assumes of its operand `index`, beyond what the type says."""
    if op.name == "func.call" and (summary := buffers.summary_of(op)) is not None:
        return summary.arguments.get(index, Usage.NONE) & _DEMANDS
    demanded = _DEMANDED[sees_layout(op), needs_alignment(op)]
    return demanded | Usage.CROSSES_ROWS if may_cross_rows(op) else demanded


_DEMANDS = Usage.SEES_LAYOUT | Usage.NEEDS_ALIGNMENT | Usage.CROSSES_ROWS
_DEMANDED = {
    (False, False): Usage.NONE,
    (True, False): Usage.SEES_LAYOUT,
    (False, True): Usage.NEEDS_ALIGNMENT,
    (True, True): Usage.SEES_LAYOUT | Usage.NEEDS_ALIGNMENT,
}


def _usage(root: Root) -> Usage:
    accesses = root.accesses
    return Usage(
        Usage.READS * any(access.reads for access in accesses)
        + Usage.WRITES * any(access.writes for access in accesses)
        + Usage.FREES * any(access.frees for access in accesses)
    )


def _summarise(buffers: Buffers) -> Summary:
    arguments: dict[int, Usage] = {}
    for index, root in buffers.arguments.items():
        arguments[index] = _usage(root) | (Usage.KEEPS if root.escape else Usage.NONE)
        uses = (use for value in root.values for use in value.uses)
        for demand in {demands(buffers, use.operation, use.index) for use in uses}:
            arguments[index] |= demand
        if has_argument_attribute(buffers.function, index, "llvm.align"):
            arguments[index] |= Usage.NEEDS_ALIGNMENT
    mutable = (root for root in buffers.globals.values() if not root.is_constant)
    touched = {root.op: usage for root in mutable if root.op and (usage := _usage(root))}
    elsewhere = _usage(buffers.unknown)
    if len(touched) > _MAX_GLOBALS:
        for usage in touched.values():
            elsewhere |= usage
        touched = {}
    results = {index: _origins(buffers, values) for index, values in buffers.returned.items()}
    return Summary(
        arguments, touched, elsewhere, results, bool(buffers.stops), bool(buffers.prints)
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
