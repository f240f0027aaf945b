"""Works out the `BufferFlow` of a function.

One walk notes where each buffer is defined, which values it may flow into, and what each op does
with its operands. The roots are then propagated along the flows, and the accesses given to them.
"""

from collections.abc import Callable, Iterable, Sequence

from xdsl.dialects import memref
from xdsl.dialects.builtin import Float16Type, Float32Type, Float64Type, IndexType, IntegerType
from xdsl.ir import Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers import ops
from xdsl_kernelgen.analysis.buffers.addresses import AddressUses
from xdsl_kernelgen.analysis.buffers.flow import BufferFlow, PendingAccess, operand_accesses
from xdsl_kernelgen.analysis.buffers.model import CallSummary, Requirement, Root, RootKind
from xdsl_kernelgen.analysis.effects import Effects, Kind, effects_of, usages_of
from xdsl_kernelgen.analysis.regions import carried_by, how_regions_run, senders_of
from xdsl_kernelgen.ir.attributes import TENSORS, is_buffer, is_tensor, refers_to_memory
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.opdefs.facts import is_constant, trait_of
from xdsl_kernelgen.opdefs.traits.buffers import Asserts, Prints, Structured
from xdsl_kernelgen.opdefs.traits.effects import Usage
from xdsl_kernelgen.opdefs.traits.regions import CountedLoop, Forwards, Loop

MAX_ROOTS = 8
"""A value that may have more roots than this may have any, and those escape."""

_NO_EFFECTS = (Effects(Kind.PURE), Effects(Kind.MAY_TRAP))
_SCALARS = frozenset([IndexType, IntegerType, Float16Type, Float32Type, Float64Type])


def trace(
    function: Operation,
    summary_of: Callable[[Operation], CallSummary | None],
    addresses: AddressUses,
) -> BufferFlow:
    flow = BufferFlow(function, summary_of)
    _Tracer(flow, addresses).run()
    return flow


class _Tracer:
    def __init__(self, flow: BufferFlow, addresses: AddressUses) -> None:
        self._flow, self._order, self._addresses = flow, flow.order, addresses
        self._pending: list[PendingAccess] = []
        self._returns: list[Operation] = []
        self._atomics: list[Operation] = []

    def run(self) -> None:
        flow = self._flow
        for argument in filter(is_buffer, flow.function.regions[0].blocks[0].args):
            flow.arguments[argument.index] = Root(RootKind.ARGUMENT, index=argument.index)
            flow.add_root(argument, flow.arguments[argument.index])
        for op in self._order.ops:
            self._visit(op)
        self._propagate_roots()
        for pending in self._pending:
            flow.add_access(pending)
        for op in self._returns:
            self._finish_return(op)
        if flow.unknown_around:
            self._escape_captured_buffers()
        for op in filter(self._may_synchronise, self._atomics):
            flow.add_access(PendingAccess(op, flow.unknown, Usage.UPDATES))

    def _visit(self, op: Operation) -> None:
        flow, effects = self._flow, effects_of(op)
        types = {value.type.__class__ for value in operands_of(op) + op.results}
        if types <= _SCALARS and effects in _NO_EFFECTS and not (op.regions or op.successor_uses):
            return  # Most ops are like this, such as those inside a `linalg.generic`.
        is_unknown = effects.is_opaque
        if op.regions:
            is_unknown = is_unknown or not how_regions_run(op)
            self._visit_regions(op, is_unknown)
        if op.successor_uses and self._order.has_cycle(op.parent):
            flow.guards.append(op)
        if not types.isdisjoint(TENSORS):
            self._visit_tensors(op)

        if (summary := flow.summary_of(op)) is not None:
            self._visit_call(op, summary)
        elif op.next_op is None and op.name.endswith(".return") and op.parent_op() is flow.function:
            self._returns.append(op)
        elif forwards := trait_of(op, Forwards):
            flow.forwards_from[op] = 0
            for sources, targets in forwards.flows(op):
                self._add_edges(sources, targets)
        else:
            if is_unknown:
                self._visit_unknown(op)
            else:
                self._visit_known(op, effects)
            for value in ops.buffers_defined_by(op):
                if value not in flow.carried:
                    self._visit_definition(op, value)

    def _visit_regions(self, op: Operation, is_unknown: bool) -> None:
        flow, trait = self._flow, how_regions_run(op)
        around = op if is_unknown else flow.unknown_around.get(op.parent)
        if around is not None:
            flow.unknown_around.update(dict.fromkeys(child_blocks(op), around))
        if isinstance(trait, Structured):
            return
        if isinstance(trait, Loop) and not isinstance(trait, CountedLoop):
            flow.guards.append(op)  # It may never end.
        groups = carried_by(op) or ()
        senders = (sender for carried in groups for sender in senders_of(carried))
        if is_unknown or any(effects_of(sender).is_opaque for sender in senders):
            return  # The buffers that go in escape, and those that come out may be any.
        for carried in groups:
            for sender in senders_of(carried):
                first = len(operands_of(sender)) - len(carried.receivers[0])
                flow.forwards_from[sender] = first
                for receivers in carried.receivers:
                    self._add_edges(operands_of(sender)[first:], receivers)
                    flow.carried.update(filter(is_buffer, receivers))

    def _add_edges(self, sources: Iterable[SSAValue], targets: Iterable[SSAValue]) -> None:
        for source, target in zip(sources, targets, strict=False):
            if is_buffer(source):
                self._flow.edges.setdefault(source, []).append(target)

    def _visit_known(self, op: Operation, effects: Effects) -> None:
        if effects.kind is Kind.READS:
            self._pending.append(PendingAccess(op, self._flow.unknown, Usage.READS))
        # The operands that it passes on need no access, unless it has effects of its own.
        count = None if effects.operands else self._flow.forwards_from.get(op)
        has_memory = any(map(refers_to_memory, operands_of(op)))
        if count == 0 or not has_memory or self._is_compared_address(op):
            return
        if op.name in ops.ATOMICS:
            self._atomics.append(op)
        accesses = operand_accesses(op, count)
        self._pending += accesses
        if op.regions and not trait_of(op, Structured):
            # Such an op, as `lmhlo.while` does, may use its operands again after each region.
            for end in filter(None, (block.last_op for block in child_blocks(op))):
                self._pending += [each._replace(op=end, operand=None) for each in accesses]

    def _is_compared_address(self, op: Operation) -> bool:
        is_address = op.name == memref.ExtractAlignedPointerAsIndexOp.name
        return is_address and self._addresses.is_only_compared(op.results[0])

    def _visit_unknown(self, op: Operation) -> None:
        """Its effects are not all on its operands. The buffers that it is given escape."""
        flow = self._flow
        if trait_of(op, Prints):
            flow.prints.append(op)
        else:
            flow.guards.append(op)
            if not trait_of(op, Asserts):
                flow.unknown_code.append(op)
                flow.implicit_frees.add_call(op)
                self._pending.append(PendingAccess(op, flow.unknown, Usage.UPDATES))
        for index, value in enumerate(operands_of(op)):
            if is_buffer(value):
                self._pending.append(PendingAccess(op, value, Usage.ESCAPES, index))

    def _visit_tensors(self, op: Operation) -> None:
        """Any tensor but a constant may come to share memory with a buffer, from any function."""
        for value, usage in zip(op.operands, usages_of(op), strict=True):
            is_fixed = isinstance(value, OpResult) and is_constant(value.op)
            if usage and is_tensor(value) and not is_fixed:
                usage = Usage.READS if op.name == "func.return" else usage & Usage.UPDATES
                self._pending.append(PendingAccess(op, self._flow.unknown, usage))

    def _visit_definition(self, op: Operation, value: SSAValue) -> None:
        flow = self._flow
        if (source := ops.view_source(value)) is not None:
            self._add_edges([source], [value])
        elif isinstance(op, ops.ALLOCATIONS):
            root = Root(RootKind.TEMPORARY, op)
            flow.add_root(value, root)
            if ops.may_be_shared(value):
                flow.add_escape(root, op, from_the_start=True)
        elif isinstance(op, memref.GetGlobalOp):
            flow.add_root(value, self._global(self._addresses.symbols.lookup(op, op.name_)))
        else:
            flow.add_root(value, flow.unknown)
        if source is None and ops.may_allocate_on_heap(op):
            flow.implicit_frees.add_buffer(value)
        flow.may_overlap_itself |= ops.may_overlap_itself(op)

    def _global(self, op: Operation | None) -> Root:
        if op is None:
            return self._flow.unknown
        return self._flow.globals.setdefault(op, Root(RootKind.GLOBAL, op))

    def _visit_call(self, op: Operation, summary: CallSummary) -> None:
        flow = self._flow
        for index, usage in summary.arguments.items():
            leaves_view = bool(summary.requirements[index] & {Requirement.LAYOUT, Requirement.ROWS})
            self._pending.append(PendingAccess(op, op.operands[index], usage, index, leaves_view))
        for global_op, usage in summary.globals.items():
            self._pending.append(PendingAccess(op, self._global(global_op), usage))
        self._pending.append(PendingAccess(op, flow.unknown, summary.elsewhere))
        if summary.is_guard:
            flow.guards.append(op)
        if summary.prints:
            flow.prints.append(op)
        if summary.frees:
            flow.implicit_frees.add_call(op)
        new = Root(RootKind.CALL_RESULT, op)
        for index, sources in summary.results.items():
            result = op.results[index]
            for source in sources:
                if isinstance(source, int):
                    self._add_edges([op.operands[source]], [result])
                elif isinstance(source, Operation):
                    flow.add_root(result, self._global(source))
                else:
                    flow.add_root(result, new if source is RootKind.CALL_RESULT else flow.unknown)
                    flow.implicit_frees.add_buffer(result)

    def _propagate_roots(self) -> None:
        flow = self._flow
        changed = list(flow.roots)
        over_the_limit: set[SSAValue] = set()
        for source in changed:
            for target in flow.edges.get(source, ()):
                known = flow.roots.get(target, ())
                new = [root for root in flow.roots[source] if root not in known]
                if len(known) + len(new) > MAX_ROOTS or target in over_the_limit:
                    over_the_limit.add(target)
                    for root in new:
                        flow.add_escape(root, ops.defining_op(target), from_the_start=True)
                    new = [] if flow.unknown in known else [flow.unknown]
                if ops.view_source(target) is None:
                    for root in flow.roots[source]:
                        root.is_forwarded = True
                for root in new:
                    flow.add_root(target, root)
                if new:
                    changed.append(target)

    def _finish_return(self, op: Operation) -> None:
        for index, value in enumerate(op.operands):
            if is_buffer(value):
                self._flow.returned.setdefault(index, []).append(value)
                for root in self._flow.roots_of(value):
                    root.returned_by = op

    def _escape_captured_buffers(self) -> None:
        """A region that may run at any time makes the buffers from outside it escape."""
        flow = self._flow
        for value, roots in flow.roots.items():
            for use in value.uses:
                if (around := flow.unknown_around.get(use.operation.parent)) is not None:
                    self._escape_unless_inside(roots, around)

    def _escape_unless_inside(self, roots: Sequence[Root], around: Operation) -> None:
        for root in roots:
            if root.op not in self._order.start or not self._order.contains(around, root.op):
                self._flow.add_escape(root, around)

    def _may_synchronise(self, atomic: Operation) -> bool:
        """Whether another thread may take `atomic` as its signal to touch what it can reach."""
        roots = self._flow.roots_of(next(filter(is_buffer, atomic.operands)))
        in_parallel = self._order.parallel_loop_at(self._order.start[atomic]) is not None
        return in_parallel or not all(root.is_private for root in roots)
