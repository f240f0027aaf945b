"""The remarks: one for each unstreamable op below a stream, and each streamable op that moves."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.effects import Kind, Purity, effects_of
from xdsl_kernelgen.ir.locations import name_of, position_of
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.hoist_unstreamable_ops.graph import Node, Unordered


def _at(op: Operation) -> str:
    return f"'{name_of(op)}' at {position_of(op).short}"


def unordered(found: Unordered, report: Report) -> None:
    message = (
        f"block kept: '{name_of(found.user)}' uses {_at(found.definition)} before it is defined"
    )
    report.refused(found.user, message, found.definition)


def moves(nodes: Sequence[Node], phases: Sequence[int], report: Report) -> None:
    first: dict[int, Operation] = {}  # The first op of each phase.
    stream: int | None = None  # Of the streamable ops so far, the one that ends up lowest.
    effect: int | None = None
    highest = 0
    for i, (node, phase) in enumerate(zip(nodes, phases, strict=True)):
        op = node.op
        first.setdefault(phase, op)
        if node.streamable:
            if phase < highest:
                report.applied(op, f"'{name_of(op)}' joined the stream of {_at(first[phase])}")
            if stream is None or phase >= phases[stream]:
                stream = i
        elif stream is not None and phase < phases[stream]:
            report.applied(
                op, f"'{name_of(op)}' hoisted above the stream of {_at(first[phase + 1])}"
            )
        elif stream is not None:
            needed = max(node.inputs, key=phases.__getitem__, default=None)
            if needed is not None and phases[needed] >= phases[stream]:
                blocker = nodes[needed].op
                reason = f"it needs the result of {_at(blocker)}"
            elif node.purity is Purity.EFFECTFUL or effect is None:
                blocker = node.culprit
                reason = f"{_effects(node)}, and {_at(nodes[stream].op)} must come first"
            else:
                blocker = nodes[effect].op
                reason = f"it may trap or never end, so it stays below {_at(blocker)}"
            report.refused(op, f"'{name_of(op)}' kept: {reason}", blocker)
        if node.purity is Purity.EFFECTFUL:
            effect = i
        highest = max(highest, phase)


def _effects(node: Node) -> str:
    subject = "it" if node.culprit is node.op else _at(node.culprit)
    declared = effects_of(node.culprit)
    is_unknown = declared.kind is Kind.UNKNOWN or declared.calls
    return f"{subject} has {'unknown effects' if is_unknown else 'effects'}"
