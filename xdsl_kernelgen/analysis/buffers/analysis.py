"""The entry point of the buffer analysis."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from xdsl.dialects import func
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.addresses import AddressUses
from xdsl_kernelgen.analysis.buffers.aliasing import Aliasing
from xdsl_kernelgen.analysis.buffers.flow import BufferFlow
from xdsl_kernelgen.analysis.buffers.footprints import Footprints
from xdsl_kernelgen.analysis.buffers.model import CallSummary, Root, RootKind
from xdsl_kernelgen.analysis.buffers.sizes import Sizes
from xdsl_kernelgen.analysis.buffers.stored_values import (
    StoredValue,
    stored_value_after,
    stored_value_until,
)
from xdsl_kernelgen.analysis.buffers.summaries import summarise
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.analysis.buffers.tracing import trace
from xdsl_kernelgen.analysis.buffers.views import Views
from xdsl_kernelgen.analysis.call_graph import CallGraph
from xdsl_kernelgen.analysis.symbols import is_private
from xdsl_kernelgen.ir.walk import walk


class FunctionBuffers:
    """All that is known of the buffers of one function. `BufferAnalysis.of` gives it.

    `order` has its program points, `views` compares buffer values, `aliasing` knows what callers
    may pass, `timeline` finds the accesses between two points, `sizes` gives formulas, `footprints`
    knows which elements a loop nest touches, and `flow` has the raw facts.
    """

    def __init__(self, aliasing: Aliasing, views: Views) -> None:
        self.aliasing, self.views, self.flow = aliasing, views, aliasing.flow
        self.function, self.order = self.flow.function, self.flow.order
        self.roots_of = self.flow.roots_of
        """Gives the roots that a value may point into. There is at least one."""

    @cached_property
    def sizes(self) -> Sizes:
        return Sizes(self.flow)

    @cached_property
    def footprints(self) -> Footprints:
        return Footprints(self.order, self.views, self.sizes)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.aliasing, self.views, self.footprints)

    def temporary_of(self, value: SSAValue) -> Root | None:
        """The root of `value`, if it is all of a temporary, in any shape."""
        value = self.views.without_reshapes(value)
        root = self.flow.roots_of(value)[0]
        return root if root.kind is RootKind.TEMPORARY and root.op is value.owner else None

    def all_stored_values(self, root: Root) -> StoredValue:
        """All that `root` ever holds, taken as one value."""
        return StoredValue(self.timeline, root)

    def stored_value_after(self, op: Operation, root: Root) -> StoredValue | None:
        """What `root` holds once `op` has run, if that value can be told from the others."""
        return stored_value_after(self.timeline, op, root)

    def stored_value_until(self, op: Operation, root: Root) -> StoredValue | None:
        """The same, but only up to and with `op`."""
        return stored_value_until(self.timeline, op, root)


class BufferAnalysis:
    """Which buffers of a module may alias, and what reads and writes them.

        analysis = BufferAnalysis(module)
        for function in analysis.functions:
            buffers = analysis.of(function)

    Callees are traced first, so that a call has the effects of its callee. Aliasing is then worked
    out callers first. `assumed_noalias` gives the arguments of a function that callers outside the
    module are assumed not to overlap with anything.
    """

    def __init__(
        self,
        module: Operation,
        assumed_noalias: Callable[[BufferFlow], Collection[int]] = lambda _: (),
    ) -> None:
        self._module = module
        self.call_graph = graph = CallGraph(module, only=func.CallOp)
        self.functions = graph.callees_first
        """Those with a body, callees first."""
        self.callee = {
            call: callee
            for call, (callee,) in graph.callees.items()
            if call in graph.caller and not graph.closes_cycle(call)
        }
        """The function that each call runs. A recursive call has none: it is unknown code."""
        self._called = set(self.callee.values())
        self._assumed_noalias = assumed_noalias
        self.recompute()

    def recompute(self) -> None:
        """Analyse all functions anew. The calls between them must be the same as before."""
        self._addresses = AddressUses(self.call_graph.symbols)
        self._summaries: dict[Operation, CallSummary] = {}
        self._revised: set[Operation] = set()
        """The functions whose summaries have changed since their callers were traced."""
        flows = [self._trace(function) for function in self.functions]
        self._revised.clear()
        self._views = Views(trusts_strides=not any(flow.may_overlap_itself for flow in flows))
        hidden = self._hidden_globals(flows)
        aliasings = {flow.function: Aliasing(flow, self._views, hidden) for flow in flows}
        for function, aliasing in reversed(aliasings.items()):
            assumed_noalias = self._assumed_noalias(aliasing.flow)
            if assumed_noalias and function in self.with_unseen_callers:
                aliasing.add_outside_caller(())
            elif not self.has_only_known_callers(function):
                aliasing.add_outside_caller(assumed_noalias)
            for call in self.call_graph.calls[function]:
                if call in self.callee:
                    aliasings[self.callee[call]].add_caller(call, aliasing)
        self._buffers = {f: FunctionBuffers(each, self._views) for f, each in aliasings.items()}

    def _hidden_globals(self, flows: Sequence[BufferFlow]) -> set[Operation | None]:
        """The private globals that the module only ever touches by their names."""
        roots = [root for flow in flows for root in flow.globals.values() if not root.is_constant]
        if not roots:
            return set()
        hidden: set[Operation | None] = {
            root.op for root in roots if root.op and is_private(root.op)
        }
        for root in roots:
            users = (use.operation for value in root.values for use in value.uses)
            is_passed = any(isinstance(user, func.CallOp) for user in users)
            if is_passed or root.returned_by or root.escapes_through:
                hidden.discard(root.op)
        traced = {value.owner for root in roots for value in root.values}
        for user, symbol in self.call_graph.symbols.uses(walk(self._module)):
            if user not in traced:
                hidden.discard(symbol)
        return hidden

    def has_only_known_callers(self, function: Operation) -> bool:
        is_internal = function in self._called and is_private(function)
        return is_internal and function not in self.with_unseen_callers

    @cached_property
    def with_unseen_callers(self) -> set[Operation]:
        """The functions that the module may call other than by a call that is followed."""
        graph = self.call_graph
        recursive = (graph.callees[call][0] for call in graph.callees if graph.closes_cycle(call))
        return graph.named_elsewhere().union(recursive)

    def of(self, function: Operation) -> FunctionBuffers:
        return self._buffers[function]

    def refresh(self, function: Operation) -> FunctionBuffers:
        """`of(function)`, traced again if a rewrite has changed what one of its callees does."""
        if not self._revised.isdisjoint(self.call_graph.called_by(function)):
            aliasing = self._buffers[function].aliasing
            aliasing.flow = self._trace(function)
            self._buffers[function] = FunctionBuffers(aliasing, self._views)
        return self._buffers[function]

    def rewritten(self, function: Operation) -> None:
        """A pass has changed `function`, and has told its timeline of each change."""
        self._summarise(self._buffers[function].flow)

    def _trace(self, function: Operation) -> BufferFlow:
        flow = trace(function, self._summary_of, self._addresses)
        self._summarise(flow)
        return flow

    def _summarise(self, flow: BufferFlow) -> None:
        if flow.function in self._called:
            summary = summarise(flow)
            if summary != self._summaries.get(flow.function):
                self._revised.add(flow.function)
            self._summaries[flow.function] = summary

    def _summary_of(self, op: Operation) -> CallSummary | None:
        if op.name != func.CallOp.name or op not in self.callee:
            return None
        return self._summaries[self.callee[op]]
