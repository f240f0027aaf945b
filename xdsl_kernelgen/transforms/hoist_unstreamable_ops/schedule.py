"""Gives each op a *phase*. Even phases hold unstreamable ops, and each odd one is a stream.

    %a = flow.dispatch @first(%x)            phase 1, the first for a streamable op
    %half = arith.divui %n, %c2              phase 0, since it needs no op of the block
    %size = flow.tensor.load %a              phase 2, the first even one after %a
    %b = flow.dispatch @second(%a, %half)    phase 1, since it needs only phases 0 and 1

A stable sort by phase gives the new order. Each op takes the first phase that its dependences
allow. By induction, no valid order has any op in an earlier phase, so none has fewer streams.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from xdsl_kernelgen.analysis.effects import Purity
from xdsl_kernelgen.transforms.hoist_unstreamable_ops.graph import OpNode


def schedule(nodes: Sequence[OpNode]) -> dict[OpNode, int]:
    """The phase of each node, in the order of `nodes`. Streams are split only if that saves one."""
    groups: list[list[OpNode]] = []
    for streamable, run in groupby(nodes, key=lambda node: node.streamable):
        if streamable:
            groups.append(list(run))
        else:
            groups += ([node] for node in run)
    whole = _earliest_phases(groups)
    split = _earliest_phases([node] for node in nodes)
    return whole if _stream_count(whole) == _stream_count(split) else split


def _stream_count(phases: Mapping[OpNode, int]) -> int:
    return len({phase for phase in phases.values() if phase % 2})


def _earliest_phases(groups: Iterable[list[OpNode]]) -> dict[OpNode, int]:
    """The nodes of one group get the same phase. A group is one op, or one stream."""
    phases: dict[OpNode, int] = {}
    last_effect = 0  # The phase of the last op with effects.
    barrier = 0  # The highest phase of an op that no later effect may move above.
    for group in groups:
        streamable = group[0].streamable
        has_effects = any(node.purity is Purity.EFFECTFUL for node in group)
        crosses_effects = group[0].purity is Purity.PURE and not streamable
        # An input that has no phase yet is in this group.
        phase = max((phases.get(each, 0) for node in group for each in node.inputs), default=0)
        if has_effects:
            phase = max(phase, barrier)
        elif not crosses_effects:
            phase = max(phase, last_effect)
        is_stream = phase % 2 == 1
        if is_stream != streamable:
            phase += 1
        for node in group:
            phases[node] = phase
        if has_effects:
            last_effect = phase
        if not crosses_effects:
            barrier = max(barrier, phase)
    return phases
