"""Traces the buffers of one function to their roots, and lists what touches each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from xdsl.ir import Block, Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers.model import Access, Origin, Root, Summary, Usage
from xdsl_kernelgen.analysis.buffers.ops import defining_place, flows, is_atomic, is_view, roles_of
from xdsl_kernelgen.analysis.buffers.vectors import may_cross_rows
from xdsl_kernelgen.analysis.constants import is_constant
from xdsl_kernelgen.analysis.effects import effects_of
from xdsl_kernelgen.analysis.order import Order, Place
from xdsl_kernelgen.analysis.symbols import Symbols
from xdsl_kernelgen.dialects import effects
from xdsl_kernelgen.dialects.effects import Kind
from xdsl_kernelgen.ir.attributes import TENSORS, is_buffer

MAX_ROOTS = 8
"""A value that may be more buffers than this may be any, and those escape."""

_SEQUENTIAL = ("affine.", "linalg.", "lmhlo.", "mhlo.", "memref.", "scf.", "tensor.", "vector.")
"""The dialects whose ops run their regions where they stand, one region at a time."""

_TO_BUFFER = ("bufferization.to_buffer", "bufferization.to_memref")
_BY_ROLE = {
    effects.READ: Usage.READS,
    effects.WRITE: Usage.WRITES,
    effects.MODIFY: Usage.READS | Usage.WRITES,
    effects.FREE: Usage.FREES,
    effects.ESCAPE: Usage.READS | Usage.WRITES | Usage.KEEPS,
}
_EVERYTHING = Usage.READS | Usage.WRITES


class Buffers:
    """`summary_of` gives the summary of a `func.call`, or `None` if it may do anything."""

    def __init__(
        self,
        function: Operation,
        symbols: Symbols,
        summary_of: Callable[[Operation], Summary | None],
    ) -> None:
        self.function, self.summary_of = function, summary_of
        self.order = Order(function)
        self.roots: dict[SSAValue, tuple[Root, ...]] = {}
        self.unknown = Root(Origin.UNKNOWN)
        self.arguments: dict[int, Root] = {}
        self.globals: dict[Operation, Root] = {}
        self.returned: dict[int, list[SSAValue]] = {}
        self.accesses: dict[Operation, list[Access]] = {}
        self.stops: list[Operation] = []
        """The ops, in order, that may end the program or never finish. They may be guards."""
        self.prints: list[Operation] = []
        self.opaque_around: dict[Block | None, Operation] = {}
        """For a block, the innermost op around it that may run it at any time."""
        self._symbols = symbols
        self._edges: dict[SSAValue, list[SSAValue]] = {}
        self._uses: list[tuple[Operation, int | Root, Usage]] = []
        self._atomics: list[Operation] = []
        for argument in function.regions[0].blocks[0].args:
            if is_buffer(argument):
                self.arguments[argument.index] = Root(Origin.ARGUMENT, index=argument.index)
                self._seed(argument, self.arguments[argument.index])
        for op in self.order.ops:
            self._visit(op)
        self._propagate()
        for use in self._uses:
            self._record(*use)
        for value, roots in self.roots.items() if self.opaque_around else ():
            self._escape_captured(value, roots)
        for op in filter(self._may_synchronise, self._atomics):
            self._record(op, self.unknown, _EVERYTHING)

    def _may_synchronise(self, atomic: Operation) -> bool:
        """Whether another thread may take `atomic` as its cue to touch what it can reach."""
        roots = self.roots_of(next(filter(is_buffer, atomic.operands)))
        in_parallel = self.order.parallel_loop_at(self.order.start[atomic]) is not None
        return in_parallel or not all(root.is_private for root in roots)

    def _seed(self, value: SSAValue, root: Root) -> None:
        self.roots[value] = (*self.roots.get(value, ()), root)
        root.values[value] = None

    def _global(self, op: Operation | None) -> Root:
        if op is None:
            return self.unknown
        return self.globals.get(op) or self.globals.setdefault(op, Root(Origin.GLOBAL, op))

    def _flow(self, sources: Iterable[SSAValue], targets: Iterable[SSAValue]) -> None:
        for source, target in zip(sources, targets, strict=False):
            if is_buffer(source):
                self._edges.setdefault(source, []).append(target)

    def _visit(self, op: Operation) -> None:
        known = effects_of(op)
        is_opaque = known is None or known.kind is Kind.STATEFUL or bool(known.calls)
        is_opaque |= bool(op.regions) and not op.name.startswith(_SEQUENTIAL)
        around = op if is_opaque else self.opaque_around.get(op.parent)
        if around and op.regions:
            self.opaque_around.update((b, around) for r in op.regions for b in r.blocks)
        if usage := _usage_through_tensors(op):
            self._uses.append((op, self.unknown, usage))
        if op.name == "scf.while" or (op.successors and self.order.has_cycle(op.parent)):
            self.stops.append(op)
        if is_atomic(op):
            self._atomics.append(op)
        if op.name == "func.call" and (summary := self.summary_of(op)) is not None:
            return self._visit_call(op, summary)
        if op.name.endswith(".return") and op.parent_op() is self.function:
            return self._visit_return(op)
        if (passed := flows(op)) is not None:
            for sources, targets in passed:
                self._flow(sources, targets)
            return None
        if op.name == "vector.print":
            self.prints.append(op)
        elif is_opaque and op.name not in _TO_BUFFER:
            self.stops.append(op)
            if op.name != "cf.assert":
                self._uses.append((op, self.unknown, _EVERYTHING))
        if any(map(is_buffer, op.operands)):
            reach = Usage.CROSSES_ROWS if may_cross_rows(op) else Usage.NONE
            for index, (value, role) in enumerate(zip(op.operands, roles_of(op), strict=True)):
                if role in _BY_ROLE and is_buffer(value):
                    self._uses.append((op, index, _BY_ROLE[role] | reach))
        for value in filter(is_buffer, _defined_by(op)):
            if op.name in ("memref.alloc", "memref.alloca"):
                self._seed(value, Root(Origin.TEMPORARY, op))
            elif op.name == "memref.get_global":
                self._seed(value, self._global(self._symbols.lookup(op, op.properties["name"])))  # type: ignore[arg-type]
            elif is_view(value):
                self._flow(op.operands[:1], [value])
            else:
                self._seed(value, self.unknown)
        return None

    def _visit_return(self, op: Operation) -> None:
        for index, value in enumerate(op.operands):
            if is_buffer(value):
                self.returned.setdefault(index, []).append(value)
                self._uses.append((op, index, Usage.NONE))

    def _visit_call(self, op: Operation, summary: Summary) -> None:
        self._uses += ((op, index, usage) for index, usage in summary.arguments.items() if usage)
        self._uses += ((op, self._global(g), usage) for g, usage in summary.globals.items())
        if summary.elsewhere:
            self._uses.append((op, self.unknown, summary.elsewhere))
        if summary.may_stop:
            self.stops.append(op)
        if summary.prints:
            self.prints.append(op)
        fresh = Root(Origin.FRESH, op)
        for index, origins in summary.results.items():
            for origin in origins:
                if isinstance(origin, int):
                    self._flow([op.operands[origin]], [op.results[index]])
                elif isinstance(origin, Operation):
                    self._seed(op.results[index], self._global(origin))
                else:
                    self._seed(op.results[index], fresh if origin is Origin.FRESH else self.unknown)

    def _propagate(self) -> None:
        pending = list(self.roots)
        crowded: set[SSAValue] = set()
        for source in pending:
            for target in self._edges.get(source, ()):
                have = self.roots.get(target, ())
                new = [root for root in self.roots[source] if root not in have]
                if len(have) + len(new) > MAX_ROOTS or target in crowded:
                    crowded.add(target)
                    for root in new:
                        self._escape(root, defining_place(target), 0)
                    new = [] if self.unknown in have else [self.unknown]
                if not is_view(target):
                    for root in self.roots[source]:
                        root.merged = True
                for root in new:
                    self._seed(target, root)
                if new:
                    pending.append(target)

    def roots_of(self, value: SSAValue) -> tuple[Root, ...]:
        return self.roots.get(value) or (self.unknown,)

    def _escape(self, root: Root, op: Operation, at: Place) -> None:
        if at < root.escaped_from:
            root.escape, root.escaped_from = op, at

    def _escape_at(self, root: Root, op: Operation) -> None:
        """A buffer of this function is out of others' reach until the first run of `op`."""
        maker = root.op if root.origin in (Origin.TEMPORARY, Origin.FRESH) else None
        if maker is None or root.merged or not self.order.is_in(op, maker.parent):
            return self._escape(root, op, 0)
        return self._escape(root, op, self.order.start[self.order.ancestors(op, maker)[-1]])

    def _escape_captured(self, value: SSAValue, roots: Sequence[Root]) -> None:
        for use in value.uses:
            around = self.opaque_around.get(use.operation.parent)
            for root in roots if around else ():
                assert around is not None
                if root.op not in self.order.start or not self.order.contains(around, root.op):
                    self._escape_at(root, around)

    def _record(self, op: Operation, what: int | Root, usage: Usage) -> None:
        roots = self.roots_of(op.operands[what]) if isinstance(what, int) else (what,)
        bits = int(usage)  # Flag arithmetic is slow.
        if not bits:
            for root in roots:
                root.returned_by = op
        if bits & _KEEPS:
            self._record(op, self.unknown, _EVERYTHING)
            for root in roots:
                self._escape_at(root, op)
        if bits & _TOUCHES:
            operand = what if isinstance(what, int) and not bits & _WHOLE else None
            reads, writes, frees = bool(bits & _READS), bool(bits & _CHANGES), bool(bits & _FREES)
            access = Access(op, operand, self.order.start[op], reads, writes, frees, list(roots))
            self.accesses.setdefault(op, []).append(access)
            for root in roots:
                root.accesses[access] = None
                if frees:
                    root.freed_from = min(root.freed_from, access.at)


_READS, _FREES, _KEEPS = int(Usage.READS), int(Usage.FREES), int(Usage.KEEPS)
_CHANGES = int(Usage.WRITES | Usage.FREES)
_TOUCHES = _READS | _CHANGES
_WHOLE = int(Usage.FREES | Usage.SEES_LAYOUT | Usage.CROSSES_ROWS)
"""These reach beyond the view through which they are done."""


def _usage_through_tensors(op: Operation) -> Usage:
    """Any tensor but a constant may be a buffer in disguise, made here or in another function."""
    tensors = (value for value in op.operands if isinstance(value.type, TENSORS))
    if all(isinstance(value, OpResult) and is_constant(value.op) for value in tensors):
        return Usage.NONE
    if op.name in ("tensor.dim", "tensor.rank"):
        return Usage.NONE
    only_reads = op.name in (*_TO_BUFFER, "tensor.extract", "func.return")
    return Usage.READS if only_reads else _EVERYTHING


def _defined_by(op: Operation) -> Iterator[SSAValue]:
    yield from op.results
    for region in op.regions:
        if region.first_block is not None:
            yield from region.first_block.args
    for successor in op.successors:
        yield from successor.args
