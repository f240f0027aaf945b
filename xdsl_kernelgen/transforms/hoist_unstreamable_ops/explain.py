"""The remarks: one for each unstreamable op below a stream, and each streamable op that moves."""

from collections.abc import Mapping

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.effects import Kind, Purity, effects_of
from xdsl_kernelgen.ir.locations import name_of, position_of
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.hoist_unstreamable_ops.graph import OpNode
from xdsl_kernelgen.transforms.utils.refusal import Refusal


def report_moves(phases: Mapping[OpNode, int], report: Report) -> None:
    """`phases` has the ops of one block, in their old order."""
    first: dict[int, Operation] = {}  # The first op of each phase.
    stream: OpNode | None = None  # Of the streamable ops so far, the one that ends up lowest.
    effect: OpNode | None = None  # The last op with effects so far.
    highest = 0
    for node, phase in phases.items():
        op, name = node.op, f"'{name_of(node.op)}'"
        first.setdefault(phase, op)
        if node.streamable:
            if phase < highest:
                report.applied(op, f"{name} joined the stream of {_at(first[phase])}")
            if stream is None or phase >= phases[stream]:
                stream = node
        elif stream is not None and phase < phases[stream]:
            report.applied(op, f"{name} hoisted above the stream of {_at(first[phase + 1])}")
        elif stream is not None:
            refusal = _why_below(node, stream, effect, phases)
            report.refused(op, f"{name} kept: {refusal}", refusal.blocker)
        if node.purity is Purity.EFFECTFUL:
            effect = node
        highest = max(highest, phase)


def _why_below(
    node: OpNode, stream: OpNode, effect: OpNode | None, phases: Mapping[OpNode, int]
) -> Refusal:
    needed = max(node.inputs, key=lambda each: phases[each], default=None)
    if needed is not None and phases[needed] >= phases[stream]:
        return Refusal("it needs the result of {op} at {at}", needed.op)
    if node.purity is not Purity.EFFECTFUL and effect is not None:
        return Refusal("it may trap or never end, so it stays below {op} at {at}", effect.op)
    subject = "it" if node.culprit is node.op else "{op} at {at}"
    declared = effects_of(node.culprit)
    effects = "unknown effects" if declared.kind is Kind.UNKNOWN or declared.calls else "effects"
    return Refusal(f"{subject} has {effects}, and {_at(stream.op)} must come first", node.culprit)


def _at(op: Operation) -> str:
    return f"'{name_of(op)}' at {position_of(op).short}"
