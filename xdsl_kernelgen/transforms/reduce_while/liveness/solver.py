"""Follows the needs of a module's results and effects to a fixed point."""

from __future__ import annotations

from collections import deque
from collections.abc import Container
from functools import cached_property

from xdsl.ir import Operation

from xdsl_kernelgen.transforms.reduce_while.liveness.calls import CallGraph, Function
from xdsl_kernelgen.transforms.reduce_while.liveness.graph import Cause, Graph, Guard, Site, Why
from xdsl_kernelgen.transforms.reduce_while.liveness.litert.modes import Modes
from xdsl_kernelgen.transforms.reduce_while.liveness.scope import Scope

MAX_PATHS = 32
"""A function that more chains of calls reach is analysed once for all. This keeps time linear."""


class Summary:
    """A function's graph, and how its calls are matched with instances."""

    def __init__(self, function: Function, scope: Scope, modes: Modes) -> None:
        self.function = function
        self.graph = Graph(function, scope, modes)
        self.instances: list[Instance] = []
        self.fixed: Instance | None = None
        """The instance that keeps the function's signature, if something depends on that."""
        self.shared_because = function.indivisible
        """Why one instance serves all calls, if one does."""
        self.sites_at: dict[int, list[int]] = {}
        self.ports_at: dict[int, list[tuple[int, int]]] = {}
        for number, site in enumerate(self.graph.sites):
            self.sites_at.setdefault(site.node, []).append(number)
            for port, node in enumerate(site.ports):
                self.ports_at.setdefault(node, []).append((number, port))

    @cached_property
    def outermost(self) -> dict[Operation, Operation]:
        """For each op, the one directly in the function that is it or holds it."""
        found: dict[Operation, Operation] = {}
        for op in self.function.ops:
            found[op] = found.get(op.parent_op() or op, op)
        return found

    @cached_property
    def about_loops(self) -> set[Operation]:
        """The ops directly in the function that run a loop, or depend on one that does."""
        callees = self.function.callees
        found = {
            self.outermost[op]
            for op in self.function.ops
            if self.function.is_loop(op) or any(f.has_loop for f in callees.get(op, ()))
        }
        self.add_users(found, among=self.outermost)
        return found

    def add_users(self, ops: set[Operation], among: Container[Operation]) -> None:
        """Add the ops that use `ops`, and theirs. All are directly in the function."""
        pending = list(ops)
        while pending:
            for result in pending.pop().results:
                for use in result.uses:
                    user = self.outermost[use.operation]
                    if user not in ops and user in among:
                        ops.add(user)
                        pending.append(user)

    def is_unrelated(self, site: Site) -> bool:
        return self.outermost[site.op] not in self.about_loops

    @cached_property
    def untouched(self) -> dict[int, range]:
        """In the fixed instance, an op that has nothing to do with loops is live whole or dead."""
        graph = self.graph
        return {
            graph.node[op]: extent
            for op, extent in graph.extent.items()
            if len(extent) > 1 and op not in self.about_loops
        }


class Instance:
    """A function as one chain of calls, or several, needs it."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.cause: list[Cause | None] = [None] * len(summary.graph.needs)
        """For each node, why it is live, or `None` if it is dead."""
        self.callees: dict[int, Instance] = {}
        """By the number of a live site."""
        self.callers: list[tuple[Instance, Site]] = []


class Liveness:
    """The instances of each function. One that has none is never run."""

    def __init__(self, calls: CallGraph) -> None:
        modes = Modes(calls)
        self.summaries = {each: Summary(each, calls.scope, modes) for each in calls.functions}
        """Callees come before their callers, recursion aside."""
        self._work: deque[tuple[Instance, int]] = deque()
        self._guards: dict[tuple[Instance, int], Guard] = {}
        """One for each op with a live value at risk. They wait until all else is known."""
        self._fix_signatures()
        self._limit_instances()
        while self._work or self._guards:
            if self._work:
                self._visit(*self._work.popleft())
                continue
            (instance, node), guard = self._guards.popitem()
            if not any(instance.cause[each] for each in guard.surely_vary):
                self._mark(instance, node, guard.cause)

    def _fix_signatures(self) -> None:
        """Entries keep their signatures, and so does what they call apart from any loop."""
        pending = [summary for summary in self.summaries.values() if summary.function.is_entry]
        while pending:
            summary = pending.pop()
            if summary.fixed is not None:
                continue
            graph, op = summary.graph, summary.function.op
            summary.fixed = self._instantiate(summary)
            returned = Cause(Why.RETURNED, next(iter(graph.returns), op), summary.function.name)
            passed = Cause(Why.SIGNATURE, op, summary.function.name)
            for port in range(graph.ports):
                self._mark(summary.fixed, port, passed if port < graph.arguments else returned)
            pending += (self.summaries[s.callee] for s in graph.sites if summary.is_unrelated(s))

    def _limit_instances(self) -> None:
        paths = dict.fromkeys(self.summaries, 0)
        for function, summary in reversed(self.summaries.items()):
            if paths[function] > MAX_PATHS and not summary.shared_because:
                summary.shared_because = f"more than {MAX_PATHS} chains of calls reach it"
            count = 1 if summary.shared_because else paths[function]
            for site in summary.graph.sites:
                paths[site.callee] += count + bool(summary.fixed and not summary.is_unrelated(site))

    def _instantiate(self, summary: Summary) -> Instance:
        instance = Instance(summary)
        summary.instances.append(instance)
        for node, cause in summary.graph.roots:
            self._mark(instance, node, cause)
        return instance

    def _mark(self, instance: Instance, node: int, cause: Cause) -> None:
        if instance.cause[node] is None:
            instance.cause[node] = cause
            self._work.append((instance, node))

    def _visit(self, instance: Instance, node: int) -> None:
        summary = instance.summary
        graph = summary.graph
        cause = graph.causes.get(node) or instance.cause[node]
        assert cause is not None
        for needed in graph.needs[node]:
            self._mark(instance, needed, cause)
        if instance is summary.fixed:
            for needed in summary.untouched.get(node, ()):
                self._mark(instance, needed, cause)
        if node < graph.ports:
            for caller, site in instance.callers:
                self._mark(caller, site.ports[node], self._seen_from_caller(instance, node))
        for number, port in summary.ports_at.get(node, ()):
            if callee := instance.callees.get(number):
                self._mark(callee, port, cause)
        if guard := graph.guards.get(node):
            self._guards.setdefault((instance, guard.keeps_mode), guard)
        for number in graph.keeps_late_ops_of.get(node, ()):
            self._enter(instance, number)
            callee = instance.callees[number]
            self._mark(callee, callee.summary.graph.late_ops, cause)
        for number in summary.sites_at.get(node, ()):
            self._enter(instance, number)

    @staticmethod
    def _seen_from_caller(callee: Instance, port: int) -> Cause:
        summary, function = callee.summary, callee.summary.function
        if callee is summary.fixed:
            return Cause(Why.SIGNATURE, function.op, function.name, function.indivisible)
        if summary.shared_because and len(function.callers) > 1:
            return Cause(Why.SHARED, function.op, function.name, summary.shared_because)
        cause = callee.cause[port]
        assert cause is not None
        return cause

    def _enter(self, caller: Instance, number: int) -> None:
        """Match a site that has become live with an instance, and make their ports agree."""
        if number in caller.callees:
            return
        graph = caller.summary.graph
        site = graph.sites[number]
        callee = caller.callees[number] = self._instance_for(caller, site)
        callee.callers.append((caller, site))
        for port, node in enumerate(site.ports):
            if cause := caller.cause[node]:
                self._mark(callee, port, graph.causes.get(node) or cause)
            elif callee.cause[port]:
                self._mark(caller, node, self._seen_from_caller(callee, port))

    def _instance_for(self, caller: Instance, site: Site) -> Instance:
        summary = self.summaries[site.callee]
        unrelated = caller is caller.summary.fixed and caller.summary.is_unrelated(site)
        if summary.fixed and (unrelated or site.callee.indivisible):
            return summary.fixed
        if summary.shared_because and summary.instances[-1:] not in ([], [summary.fixed]):
            return summary.instances[-1]
        return self._instantiate(summary)
