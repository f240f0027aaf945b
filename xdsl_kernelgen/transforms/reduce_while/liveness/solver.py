"""Marks the live nodes of each function, once for each chain of calls that reaches it.

    @main ---> @left  ---> @step      @step has two contexts. If @left needs only its first result
         `---> @right ---> @step      and @right only its second, each gets a smaller copy.

Liveness crosses a call in both directions. A result that the caller needs is live in the callee,
and an argument that the callee needs is live in the caller.
"""

from collections import deque

from xdsl_kernelgen.transforms.reduce_while.functions import MAX_PATHS, Function, ModuleFunctions
from xdsl_kernelgen.transforms.reduce_while.litert.modes import ModeAnalysis
from xdsl_kernelgen.transforms.reduce_while.liveness.graph import CallSite, DependenceGraph
from xdsl_kernelgen.transforms.reduce_while.liveness.guards import ModeGuard, ModeGuards
from xdsl_kernelgen.transforms.reduce_while.liveness.reasons import LiveReason, Why


class CallContext:
    """What is live in a function when one chain of calls runs it, or any of several."""

    def __init__(self, graph: DependenceGraph, keeps_signature: bool) -> None:
        self.graph, self.function = graph, graph.function
        self.keeps_signature = keeps_signature
        """Whether this context is for callers that the pass leaves as they are."""
        self.reasons: list[LiveReason | None] = [None] * len(graph.needs)
        """For each node, why it is live, or `None` if it is dead."""
        self.callees: dict[CallSite, CallContext] = {}
        """The context that each live call site runs."""
        self.callers: list[tuple[CallContext, CallSite]] = []

    def litert_reasons(self) -> list[LiveReason]:
        """The reasons of the ops and values that are live only for LiteRT's sake."""
        return [each for each in self.reasons[: self.graph.size] if each and each.why is Why.LITERT]


class Liveness:
    """Solves a module, with a worklist. The result is `contexts`."""

    def __init__(self, module: ModuleFunctions) -> None:
        functions, modes = module.callees_first, ModeAnalysis(module.callees_first)
        self.contexts: dict[Function, list[CallContext]] = {each: [] for each in functions}
        """Callees come first. A function that has no context is never run."""
        self._graphs = {each: DependenceGraph(each, module.only_tfl) for each in functions}
        self._guards = {each: ModeGuards(self._graphs[each], modes) for each in functions}
        self._why_not_copied = modes.why_not_copied
        self._why_shared = {each: self._why_not_copied(each) for each in functions}
        """Why one context serves all the calls of a function, if one does."""
        self._fixed: dict[Function, CallContext] = {}
        """The contexts that keep their signatures."""
        self._work: deque[tuple[CallContext, int]] = deque()
        self._waiting: dict[tuple[CallContext, int], ModeGuard] = {}
        """The guards of live nodes. They are decided only when there is no other work."""
        self._fix_signatures()
        self._limit_contexts()
        while self._work or self._waiting:
            if self._work:
                self._visit(*self._work.popleft())
                continue
            (context, node), guard = self._waiting.popitem()
            if not any(context.reasons[each] for each in guard.unless):
                self._mark(context, node, guard.reason)

    def _fix_signatures(self) -> None:
        """Entries keep their signatures, and so does what they call apart from any loop."""
        pending = [function for function in self.contexts if function.is_entry]
        while pending:
            function = pending.pop()
            if function in self._fixed:
                continue
            context = self._fixed[function] = self._add_context(function, keeps_signature=True)
            graph = context.graph
            passed = LiveReason(Why.SIGNATURE, function.op, function.name)
            for node in range(graph.argument_count):
                self._mark(context, node, passed)
            end = graph.returns[0] if graph.returns else function.op
            for node in range(graph.argument_count, graph.signature_size):
                self._mark(context, node, LiveReason(Why.RETURNED, end, function.name))
            pending += (s.callee for s in graph.sites if not function.is_loop_related(s.op))

    def _limit_contexts(self) -> None:
        paths = dict.fromkeys(self.contexts, 0)
        for function in reversed(self.contexts):  # Callers come first.
            if paths[function] > MAX_PATHS and not self._why_shared[function]:
                self._why_shared[function] = f"more than {MAX_PATHS} chains of calls reach it"
            for site in self._graphs[function].sites:
                paths[site.callee] += 1 if self._why_shared[function] else paths[function]
                if function in self._fixed and function.is_loop_related(site.op):
                    paths[site.callee] += 1

    def _add_context(self, function: Function, keeps_signature: bool = False) -> CallContext:
        context = CallContext(self._graphs[function], keeps_signature)
        self.contexts[function].append(context)
        for node, reason in context.graph.roots:
            self._mark(context, node, reason)
        return context

    def _mark(self, context: CallContext, node: int, reason: LiveReason) -> None:
        if context.reasons[node] is None:
            context.reasons[node] = reason
            self._work.append((context, node))

    def _visit(self, context: CallContext, node: int) -> None:
        """Mark all that a live node needs, in its own function and across calls."""
        graph, guards = context.graph, self._guards[context.function]
        reason = graph.reasons.get(node) or context.reasons[node]
        assert reason is not None
        for needed in graph.needs[node]:
            self._mark(context, needed, reason)
        if context.keeps_signature:
            for needed in graph.unrelated_nodes.get(node, ()):
                self._mark(context, needed, reason)
        if node < graph.signature_size:
            for caller, site in context.callers:
                self._mark(caller, site.signature[node], self._seen_from_caller(context, node))
        for site, index in graph.passed_at.get(node, ()):
            if site in context.callees:
                self._mark(context.callees[site], index, reason)
        if guard := guards.at.get(node):
            self._waiting.setdefault((context, guard.keeps_mode), guard)
        for site in guards.sites_at.get(node, ()):
            self._mark(self._enter(context, site), self._guards[site.callee].dynamic_ops, reason)
        for site in graph.sites_at.get(node, ()):
            self._enter(context, site)

    def _seen_from_caller(self, callee: CallContext, node: int) -> LiveReason:
        """Why a caller must keep the argument or result `node`, which is live in `callee`."""
        function, reason = callee.function, callee.reasons[node]
        if callee.keeps_signature:
            not_copied = self._why_not_copied(function)
            return LiveReason(Why.SIGNATURE, function.op, function.name, not_copied)
        if self._why_shared[function] and len(function.callers) > 1:
            return LiveReason(Why.SHARED, function.op, function.name, self._why_shared[function])
        assert reason is not None
        return reason

    def _enter(self, caller: CallContext, site: CallSite) -> CallContext:
        """The context that a live call site runs. Their signatures are made to agree."""
        if site not in caller.callees:
            callee = caller.callees[site] = self._context_for(caller, site)
            callee.callers.append((caller, site))
            for index, node in enumerate(site.signature):
                if reason := caller.reasons[node]:
                    self._mark(callee, index, caller.graph.reasons.get(node) or reason)
                elif callee.reasons[index]:
                    self._mark(caller, node, self._seen_from_caller(callee, index))
        return caller.callees[site]

    def _context_for(self, caller: CallContext, site: CallSite) -> CallContext:
        callee, contexts = site.callee, self.contexts[site.callee]
        is_unrelated = caller.keeps_signature and not caller.function.is_loop_related(site.op)
        if callee in self._fixed and (is_unrelated or self._why_not_copied(callee)):
            return self._fixed[callee]
        if self._why_shared[callee] and contexts and not contexts[-1].keeps_signature:
            return contexts[-1]
        return self._add_context(callee)
