"""Words the remarks on the copies that stay, and sums them up by cause."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence

from xdsl.dialects import memref
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.alignment import byte_size
from xdsl_kernelgen.analysis.buffers.model import Origin
from xdsl_kernelgen.analysis.buffers.ops import ALLOCATIONS, defining_place, is_copy
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.analysis.order import counter_values
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.remarks import Cause, Report, size_text
from xdsl_kernelgen.transforms.copy_cleanup.plan import Copy
from xdsl_kernelgen.transforms.utils.refusal import Refusal

_MAY_OVERLAP = "a caller may pass buffers that overlap"
_CURES = "If none does, set assume-noalias=true or mark the output argument llvm.noalias"
_TEMPORARY = "an allocation"
_ORIGINS = {
    Origin.TEMPORARY: _TEMPORARY,
    Origin.ARGUMENT: "an argument",
    Origin.GLOBAL: "a global",
}


def why_no_temporary(timeline: Timeline, copy: Copy) -> list[Refusal]:
    """Why the rules cannot replace those sides of `copy` that are not whole temporaries."""
    sides = {"source": copy.source, "target": copy.target}
    doubts = [doubt for side in sides if (doubt := _doubt(timeline, copy, side, sides[side]))]
    kinds = {side: _describe(timeline, value) for side, value in sides.items()}
    fixed = [f"its {side} is {kind}" for side, kind in kinds.items() if kind != _TEMPORARY]
    if len(fixed) == 2:
        fixed = ["it copies {source} to {target}, and neither can be replaced".format(**kinds)]
    return doubts or [Refusal(reason, is_certain=True) for reason in fixed]


def _doubt(timeline: Timeline, copy: Copy, side: str, value: SSAValue) -> Refusal | None:
    """What may hide a way to do without the copy."""
    views = timeline.views
    origin, whole = views.origin(value), views.whole(value)
    root = timeline.buffers.roots_of(value)[0]
    maker = origin.owner if isinstance(origin.owner, Operation) else origin.owner.parent_op()
    is_argument = root.origin is Origin.ARGUMENT and origin is next(iter(root.values))
    if not is_argument and not isinstance(maker, (*ALLOCATIONS, memref.GetGlobalOp)):
        return Refusal(f"its {side} comes through {{op}} at {{at}}", maker)
    may_be_all = element_count(whole.type) in (None, element_count(origin.type))
    if root.origin is Origin.TEMPORARY and whole is not origin and may_be_all:
        reason = f"its {side} is a view, by {{op}} at {{at}}, that may be all of a temporary"
        return Refusal(reason, defining_place(whole))
    write = timeline.previous_write(root, timeline.order.start[copy.op])
    if side == "target" and write is not None and is_copy(write.op):
        earlier = Copy.of(write.op)
        is_same_source = views.origin(earlier.source) is views.origin(copy.source)
        if is_same_source and views.whole(earlier.target) is origin:
            return Refusal("its target may hold the same since {op} at {at}", write.op)
    return None


def _describe(timeline: Timeline, value: SSAValue) -> str:
    root = timeline.buffers.roots_of(value)[0]
    is_part = timeline.views.whole(value) is not timeline.views.origin(value)
    return "a view of " * is_part + _ORIGINS.get(root.origin, "a buffer")


def copied_bytes(copy: Operation) -> int | None:
    """`None` if that is known only at run time."""
    sizes = (byte_size(type) for type in reversed(copy.operand_types))
    return next((size for size in sizes if size is not None), None)


class _Runs:
    """How often an op runs in one call, counting the loops whose bounds are constants."""

    def __init__(self) -> None:
        self._inside: dict[Operation | None, int] = {None: 1}

    def of(self, op: Operation) -> int:
        around = op.parent_op()
        if around is not None and around not in self._inside:
            counts = counter_values(around)
            trips = 1 if counts is None else max(-((counts.start - counts.stop) // counts.step), 0)
            self._inside[around] = min(trips * self.of(around), 1 << 62)
        return self._inside[around]


def report_kept(
    report: Report,
    kept: Mapping[Operation, Sequence[Refusal]],
    held_back: Container[Operation],
) -> None:
    """A copy is needed if all that is in its way is certain. Doubts are told first.

    Those that are `held_back` would go if no caller passed arguments that overlap.
    """
    runs = _Runs()
    sizes = {copy: copied_bytes(copy) for copy in kept}
    totals = {copy: (size or 0) * runs.of(copy) for copy, size in sizes.items()}
    causes: dict[str, Cause] = {}
    for copy in sorted(kept, key=totals.__getitem__, reverse=True):
        refusals = sorted(kept[copy], key=lambda refusal: refusal.is_certain)
        blocker = next((each.blocker for each in refusals if each.blocker), None)
        reasons = "; and ".join(dict.fromkeys(map(str, refusals)))
        size = f" ({size_text(totals[copy])})" if totals[copy] else ""
        if copy in held_back:
            reason = f"not proved, because {_MAY_OVERLAP}. {_CURES}"
            message = f"not proved, because {_MAY_OVERLAP}, so {refusals[0]}{size}. {_CURES}"
        else:
            verdict = "needed" if refusals[0].is_certain else "not proved"
            reason = f"{verdict}, because {refusals[0].cause}"
            message = f"{verdict}, because {reasons}{size}"
        report.refused(copy, f"copy kept: {message}", blocker)
        cause = causes.setdefault(reason, Cause(reason, position_of(copy)))
        cause.count += 1
        cause.bytes += totals[copy]
        cause.unsized += sizes[copy] is None
    report.summary["copies_kept"] = len(kept)
    report.causes = sorted(causes.values(), key=lambda cause: cause.bytes, reverse=True)
