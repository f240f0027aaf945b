"""Traces the buffers of one function to their roots, and lists what touches each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects import func, memref
from xdsl.dialects.builtin import Float16Type, Float32Type, Float64Type, IndexType, IntegerType
from xdsl.ir import Block, Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers.addresses import Addresses
from xdsl_kernelgen.analysis.buffers.model import Access, Demand, Origin, Root, Summary
from xdsl_kernelgen.analysis.buffers.ops import (
    ALLOCATIONS,
    ATOMICS,
    allocates_on_heap,
    buffer_usages,
    defining_place,
    may_be_shared,
    passes_on,
    view_source,
)
from xdsl_kernelgen.analysis.buffers.vectors import may_cross_rows
from xdsl_kernelgen.analysis.effects import Effects, Kind, effects_of, usages_of
from xdsl_kernelgen.analysis.order import Order, Place
from xdsl_kernelgen.analysis.symbols import Symbols
from xdsl_kernelgen.ir.attributes import is_buffer, is_tensor, refers_to_memory
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.facts import is_constant
from xdsl_kernelgen.opdefs.traits.buffers import Asserts, Prints
from xdsl_kernelgen.opdefs.traits.effects import Usage
from xdsl_kernelgen.opdefs.traits.regions import Forwards, MayNotEnd, RunsOnce

MAX_ROOTS = 8
"""A value that may be more buffers than this may be any, and those escape."""

_SEQUENTIAL = frozenset("affine linalg lmhlo mhlo memref scf tensor vector".split())
"""The dialects whose ops run their regions where they stand, one region at a time."""

_NO_EFFECTS = (Effects(Kind.PURE), Effects(Kind.MAY_TRAP))
_SCALARS = frozenset([IndexType, IntegerType, Float16Type, Float32Type, Float64Type])


class _Use(NamedTuple):
    op: Operation
    what: int | Root
    """An operand, by its position, or a whole buffer."""
    usage: Usage
    leaves_view: bool = False
    """Whether it reaches beyond the view through which it is done."""


class Buffers:
    """`summary_of` gives the summary of a `func.call`, or `None` if it may do anything."""

    def __init__(
        self,
        function: Operation,
        symbols: Symbols,
        addresses: Addresses,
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
        self.unknown_code: list[Operation] = []
        """The ops that may do anything. A call is one if it is external or recursive."""
        self.releases: list[Operation] = []
        """The ops, in order, that may give heap memory back without freeing an operand.

        A callee or unknown code may free what it has allocated. And MLIR's deallocation pipeline
        frees each buffer at the end of its block, so the last op of that block is among these.
        """
        self.released: dict[Operation, list[SSAValue]] = {}
        """For the last op of a block, the buffers that the pipeline would free there."""
        self.opaque_around: dict[Block | None, Operation] = {}
        """For a block, the innermost op around it that may run it at any time."""
        self._symbols, self._addresses = symbols, addresses
        self._edges: dict[SSAValue, list[SSAValue]] = {}
        self._uses: list[_Use] = []
        self._atomics: list[Operation] = []
        self._given: dict[Operation, dict[SSAValue, int]] = {}
        """For the last op of a block, the buffers that its operands are views of."""
        for argument in function.regions[0].blocks[0].args:
            if is_buffer(argument):
                self.arguments[argument.index] = Root(Origin.ARGUMENT, index=argument.index)
                self._seed(argument, self.arguments[argument.index])
        for op in self.order.ops:
            self._visit(op)
        self._propagate()
        for use in self._uses:
            self._record(use)
        for value, roots in self.roots.items() if self.opaque_around else ():
            self._escape_captured(value, roots)
        for op in filter(self._may_synchronise, self._atomics):
            self._record(_Use(op, self.unknown, Usage.UPDATES))
        self.releases = sorted({*self.releases, *self.released}, key=self.order.start.__getitem__)

    def add(self, op: Operation) -> None:
        """Take in a new op that is a view, or that only reads and writes its operands."""
        for result in op.results:
            if (source := view_source(result)) is not None:
                for root in self.roots_of(source):
                    self._seed(result, root)
        self._uses = []
        self._visit_operands(op, is_opaque=False)
        for use in self._uses:
            self._record(use)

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
        effects = effects_of(op)
        if effects in _NO_EFFECTS and _is_on_scalars(op):
            return
        is_opaque = effects.is_opaque or (
            bool(op.regions) and facts.dialect_of(op) not in _SEQUENTIAL
        )
        if op.regions and (around := op if is_opaque else self.opaque_around.get(op.parent)):
            self.opaque_around.update(dict.fromkeys(child_blocks(op), around))
        if facts.trait_of(op, MayNotEnd) or (op.successor_uses and self.order.has_cycle(op.parent)):
            self.stops.append(op)
        if any(map(is_tensor, operands_of(op))):
            self._visit_tensors(op)
        if isinstance(op, func.CallOp) and (summary := self.summary_of(op)) is not None:
            self._visit_call(op, summary)
        elif op.next_op is None and op.name.endswith(".return") and op.parent_op() is self.function:
            self._visit_return(op)
        elif forwards := facts.trait_of(op, Forwards):
            for sources, targets in forwards.flows(op):
                self._flow(sources, targets)
        elif not passes_on(op):
            if is_opaque:
                self._visit_opaque(op)
            elif effects.kind is Kind.READS:
                self._uses.append(_Use(op, self.unknown, Usage.READS))
            self._visit_operands(op, is_opaque)
            defined = _defined_by(op) if op.regions or op.successor_uses else op.results
            for value in filter(is_buffer, defined):
                self._visit_definition(op, value)

    def _visit_opaque(self, op: Operation) -> None:
        if facts.trait_of(op, Prints):
            return self.prints.append(op)
        self.stops.append(op)
        if not facts.trait_of(op, Asserts):
            self.unknown_code.append(op)
            self.releases.append(op)
            self._uses.append(_Use(op, self.unknown, Usage.UPDATES))
        return None

    def _visit_tensors(self, op: Operation) -> None:
        """Any tensor but a constant may be a buffer in disguise, made in any function."""
        for value, usage in zip(op.operands, usages_of(op), strict=True):
            is_fixed = isinstance(value, OpResult) and is_constant(value.op)
            if usage and is_tensor(value) and not is_fixed:
                usage = Usage.READS if isinstance(op, func.ReturnOp) else usage & Usage.UPDATES
                self._uses.append(_Use(op, self.unknown, usage))

    def _visit_operands(self, op: Operation, is_opaque: bool) -> None:
        operands = operands_of(op)
        if not any(map(refers_to_memory, operands)):
            return
        is_address = isinstance(op, memref.ExtractAlignedPointerAsIndexOp)
        if is_address and self._addresses.is_only_compared(op.results[0]):
            return
        if isinstance(op, ATOMICS):
            self._atomics.append(op)
        usages = [Usage.ESCAPES] * len(operands) if is_opaque else buffer_usages(op)
        leaves_view = may_cross_rows(op)
        for index, (value, usage) in enumerate(zip(operands, usages, strict=True)):
            if usage and (is_buffer(value) or (refers_to_memory(value) and not is_opaque)):
                self._uses.append(_Use(op, index, usage, leaves_view))

    def _visit_definition(self, op: Operation, value: SSAValue) -> None:
        if isinstance(op, ALLOCATIONS):
            root = Root(Origin.TEMPORARY, op)
            self._seed(value, root)
            if may_be_shared(value):
                self._escape(root, op, 0)
        elif isinstance(op, memref.GetGlobalOp):
            self._seed(value, self._global(self._symbols.lookup(op, op.name_)))
        elif (source := view_source(value)) is not None:
            self._flow([source], [value])
        else:
            self._seed(value, self.unknown)
        if allocates_on_heap(op):
            self._note_release(value)

    def _note_release(self, new: SSAValue) -> None:
        """A new buffer lives to the end of its block, unless a branch or the function gives it."""
        block = defining_place(new).parent
        assert block is not None
        end, around = block.last_op, block.parent_op()
        assert end is not None
        assert around is not None
        if end not in self._given:
            self._given[end] = {_viewed(value): n for n, value in enumerate(end.operands)}
        position = self._given[end].get(new)
        if position is not None and facts.trait_of(around, RunsOnce) and passes_on(end):
            self._note_release(around.results[position])
        elif position is None or around is not self.function or end.successors:
            self.released.setdefault(end, []).append(new)

    def _visit_return(self, op: Operation) -> None:
        for index, value in enumerate(op.operands):
            if is_buffer(value):
                self.returned.setdefault(index, []).append(value)
                self._uses.append(_Use(op, index, Usage.NONE))

    def _visit_call(self, op: func.CallOp, summary: Summary) -> None:
        for index, usage in summary.arguments.items():
            if usage:
                leaves_view = bool(summary.demands[index] & (Demand.LAYOUT | Demand.ROWS))
                self._uses.append(_Use(op, index, usage, leaves_view))
        self._uses += (_Use(op, self._global(g), usage) for g, usage in summary.globals.items())
        if summary.elsewhere:
            self._uses.append(_Use(op, self.unknown, summary.elsewhere))
        if summary.may_stop:
            self.stops.append(op)
        if summary.prints:
            self.prints.append(op)
        if summary.frees:
            self.releases.append(op)
        fresh = Root(Origin.FRESH, op)
        for index, origins in summary.results.items():
            for origin in origins:
                if isinstance(origin, int):
                    self._flow([op.arguments[origin]], [op.results[index]])
                elif isinstance(origin, Operation):
                    self._seed(op.results[index], self._global(origin))
                else:
                    self._seed(op.results[index], fresh if origin is Origin.FRESH else self.unknown)
                    self._note_release(op.results[index])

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
                if view_source(target) is None:
                    for root in self.roots[source]:
                        root.merged = True
                for root in new:
                    self._seed(target, root)
                if new:
                    pending.append(target)

    def can_repeat(self, view: SSAValue) -> bool:
        """Whether `view` can be made again later. `memref.reshape` reads a buffer, so it cannot."""
        return view_source(view) is not None and view.owner not in self.accesses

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

    def _record(self, use: _Use) -> None:
        op, what = use.op, use.what
        roots = self.roots_of(operands_of(op)[what]) if isinstance(what, int) else (what,)
        reads, writes, frees, keeps = _FLAGS[use.usage]
        if not use.usage:
            for root in roots:
                root.returned_by = op
        if keeps:
            self._record(_Use(op, self.unknown, Usage.UPDATES))
            for root in roots:
                self._escape_at(root, op)
        if reads or writes or frees:
            access = Access(
                op,
                operand=what if isinstance(what, int) else None,
                at=self.order.start[op],
                reads=reads,
                writes=writes or frees,
                frees=frees,
                only_frees=frees and not (reads or writes),
                is_confined=not (frees or use.leaves_view),
                roots=[*roots],
            )
            self.accesses.setdefault(op, []).append(access)
            for root in roots:
                root.accesses[access] = None
                if frees:
                    root.freed_from = min(root.freed_from, access.at)


_FLAGS = {usage: [flag in usage for flag in Usage] for usage in map(Usage, range(16))}
"""Whether a usage reads, writes, frees and keeps. Flag arithmetic is slow."""


def _is_on_scalars(op: Operation) -> bool:
    """Most ops are, such as those of a payload. It is quick to tell."""
    if op.regions or op.successor_uses:
        return False
    return all(value.type.__class__ in _SCALARS for value in (*operands_of(op), *op.results))


def _viewed(value: SSAValue) -> SSAValue:
    """The value before any views."""
    while (source := view_source(value)) is not None:
        value = source
    return value


def _defined_by(op: Operation) -> Iterator[SSAValue]:
    yield from op.results
    for region in op.regions:
        if region.first_block is not None:
            yield from region.first_block.args
    for successor in op.successors:
        yield from successor.args
