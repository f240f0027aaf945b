"""Decides which copies of each function to keep: one for each distinct way it is needed."""

from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.transforms.reduce_while.liveness.solver import Instance, Liveness, Summary


@dataclass(eq=False)
class Version:
    """A function of the output. The first version of a function takes its place and its name."""

    instance: Instance
    live: bytes
    """For each node of the function's graph, whether it stays."""
    name: str
    is_copy: bool
    callees: dict[Operation, list[Version]] = field(default_factory=dict)

    def keeps(self, item: Operation | SSAValue) -> bool:
        """Terminators have no node, and stay with their block."""
        node = self.instance.summary.graph.node.get(item)
        return node is None or bool(self.live[node])


def choose_versions(liveness: Liveness, taken: set[str]) -> list[Version]:
    """`taken` holds the names that a copy must not get."""
    live = {
        instance: bytearray(cause is not None for cause in instance.cause)
        for summary in liveness.summaries.values()
        for instance in summary.instances
    }
    chosen: dict[Instance, Version] = {}
    versions: list[Version] = []
    for summary in liveness.summaries.values():
        ports = summary.graph.ports
        alike: dict[object, list[Instance]] = {}
        for instance in summary.instances:
            # Only a recursive function, which has one instance, has a callee not yet chosen.
            callees = frozenset((n, chosen.get(callee)) for n, callee in instance.callees.items())
            code = bytes(live[instance][ports : summary.graph.code])
            alike.setdefault((code, callees), []).append(instance)
        op = summary.function.op
        name = op.sym_name.data if isinstance(op, FuncOp) else ""
        first, suffix = len(versions), 0
        for group in alike.values():
            if len(group) > 1:
                _share_signature(summary, group, live)
            by_signature: dict[bytes, Version] = {}
            for instance in group:
                signature = bytes(live[instance][:ports])
                if signature not in by_signature:
                    is_copy = len(versions) > first
                    while is_copy and (suffix == 0 or f"{name}_{suffix}" in taken):
                        suffix += 1
                    own_name = f"{name}_{suffix}" if is_copy else name
                    taken.add(own_name)
                    versions.append(Version(instance, bytes(live[instance]), own_name, is_copy))
                    by_signature[signature] = versions[-1]
                chosen[instance] = by_signature[signature]
    for version in versions:
        sites = version.instance.summary.graph.sites
        for number, callee in sorted(version.instance.callees.items(), key=lambda item: item[0]):
            version.callees.setdefault(sites[number].op, []).append(chosen[callee])
    return versions


def _share_signature(
    summary: Summary, group: list[Instance], live: dict[Instance, bytearray]
) -> None:
    """A copy that runs the same ops, and frees none of its callers' values, does not pay.

    The instances in `group` differ only in their signatures. Give them the widest one.
    """
    graph = summary.graph
    widest = [any(live[instance][port] for instance in group) for port in range(graph.ports)]
    extras = {
        instance: [port for port, kept in enumerate(widest) if kept and not live[instance][port]]
        for instance in group
    }

    def is_free(instance: Instance) -> bool:
        for caller, site in instance.callers:
            nodes, operands = caller.summary.graph.node, site.op.operands
            for port in extras[instance]:
                if not site.is_free:
                    return False
                if port < graph.arguments and not live[caller][nodes[operands[port]]]:
                    return False
        return True

    willing = [instance for instance in group if is_free(instance)]
    if len(willing) == len(group) or summary.fixed in group:
        for instance in willing:
            for port in extras[instance]:
                live[instance][port] = True
                for caller, site in instance.callers:
                    live[caller][site.ports[port]] = True
