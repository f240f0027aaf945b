"""Decides which copies of each function to make. Contexts that need the same code share one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.transforms.reduce_while.functions import Function
from xdsl_kernelgen.transforms.reduce_while.liveness.solver import CallContext, Liveness

_Live = dict[CallContext, bytearray]
"""For each context, whether each node stays. That is the live nodes, and perhaps a few more."""


@dataclass(eq=False)
class FunctionVersion:
    """A function of the output. A function's first version replaces it, and the rest are copies."""

    context: CallContext
    """The first of the contexts that it serves."""
    live: bytes
    """For each node of the function's graph, whether it stays."""
    copy_name: str | None
    """`None` for the first version."""
    callees: dict[Operation, list[FunctionVersion]] = field(default_factory=dict)

    def keeps(self, item: Operation | SSAValue) -> bool:
        """A terminator that has no node stays with its block."""
        node = self.context.graph.node.get(item)
        return node is None or bool(self.live[node])


def choose_versions(liveness: Liveness, names: set[str]) -> list[FunctionVersion]:
    """The versions of all functions, callees first. No copy gets one of `names`."""
    live = {
        context: bytearray(reason is not None for reason in context.reasons)
        for contexts in liveness.contexts.values()
        for context in contexts
    }
    taken = set(names)
    chosen: dict[CallContext, FunctionVersion] = {}
    for function, contexts in liveness.contexts.items():
        same_code: dict[object, list[CallContext]] = {}
        for context in contexts:
            # Only a recursive function, which has one context, has a callee that is not yet chosen.
            callees = frozenset((site, chosen.get(each)) for site, each in context.callees.items())
            code = bytes(live[context][context.graph.signature_size : context.graph.size])
            same_code.setdefault((code, callees), []).append(context)
        unused_names = copy_names(function, taken)
        for group in same_code.values():
            if len(group) > 1:
                _share_signature(group, live)
            versions: dict[bytes, FunctionVersion] = {}
            for context in group:
                kept = bytes(live[context])
                signature = kept[: context.graph.signature_size]
                if signature not in versions:
                    versions[signature] = FunctionVersion(context, kept, next(unused_names))
                chosen[context] = versions[signature]
    distinct = list(dict.fromkeys(chosen.values()))
    for version in distinct:
        for site in version.context.graph.sites:
            if callee := version.context.callees.get(site):
                version.callees.setdefault(site.op, []).append(chosen[callee])
    return distinct


def copy_names(function: Function, taken: set[str]) -> Iterator[str | None]:
    """`None` for the first version, and then `f_1`, `f_2` and so on."""
    yield None
    for suffix in count(1):
        name = f"{function.name.removeprefix('@')}_{suffix}"
        if name not in taken:
            taken.add(name)
            yield name


def _share_signature(group: list[CallContext], live: _Live) -> None:
    """Give contexts that differ only in their signatures the widest one, where that costs nothing.

    A copy that runs the same ops is worth making only if it lets a caller drop a value.
    """
    graph = group[0].graph
    widest = [n for n in range(graph.signature_size) if any(live[each][n] for each in group)]
    extras = {context: [n for n in widest if not live[context][n]] for context in group}

    def costs_nothing(context: CallContext) -> bool:
        for caller, site in context.callers:
            for index in extras[context]:
                if not site.is_independent:
                    return False
                is_argument = index < graph.argument_count
                if is_argument and not live[caller][caller.graph.node[site.op.operands[index]]]:
                    return False
        return True

    widened = [context for context in group if costs_nothing(context)]
    if len(widened) == len(group) or any(context.keeps_signature for context in group):
        for context in widened:
            for index in extras[context]:
                live[context][index] = True
                for caller, site in context.callers:
                    live[caller][site.signature[index]] = True
