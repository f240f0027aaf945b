"""Words the remarks on the copies that stay, and sums them up by cause."""

from collections.abc import Container, Mapping, Sequence

from xdsl.dialects import memref
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers import FunctionBuffers, RootKind
from xdsl_kernelgen.analysis.buffers.ops import ALLOCATIONS, defining_op, is_copy
from xdsl_kernelgen.analysis.regions import counter_values, trip_count
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.ir.sizes import byte_size
from xdsl_kernelgen.remarks import Cause, Report, size_text
from xdsl_kernelgen.transforms.utils.refusal import Refusal

_MAY_OVERLAP = "a caller may pass buffers that overlap"
_CURES = "If none does, set assume-noalias=true or mark the output argument llvm.noalias"
_TEMPORARY = "an allocation"
_KINDS = {
    RootKind.TEMPORARY: _TEMPORARY,
    RootKind.ARGUMENT: "an argument",
    RootKind.GLOBAL: "a global",
}


def why_no_temporary(buffers: FunctionBuffers, copy: Operation) -> list[Refusal]:
    """Why the rules cannot replace those sides of `copy` that are not whole temporaries."""
    sides = {"source": copy.operands[0], "target": copy.operands[1]}
    doubts = [_doubt(buffers, copy, side, value) for side, value in sides.items()]
    if any(doubts):
        return list(filter(None, doubts))
    kinds = {side: _describe(buffers, value) for side, value in sides.items()}
    fixed = [f"its {side} is {kind}" for side, kind in kinds.items() if kind != _TEMPORARY]
    if len(fixed) == 2:
        fixed = ["it copies {source} to {target}, and neither can be replaced".format(**kinds)]
    # A part of a temporary could have been computed elsewhere, though no rule does that.
    is_certain = kinds["source"] != f"a view of {_TEMPORARY}"
    return [Refusal(reason, is_certain=is_certain) for reason in fixed]


def _doubt(buffers: FunctionBuffers, copy: Operation, side: str, value: SSAValue) -> Refusal | None:
    """What may hide a way to do without the copy."""
    views = buffers.views
    base, whole = views.base(value), views.without_reshapes(value)
    root = buffers.roots_of(value)[0]
    maker = base.owner if isinstance(base.owner, Operation) else base.owner.parent_op()
    is_argument = root.kind is RootKind.ARGUMENT and base is next(iter(root.values))
    if not is_argument and not isinstance(maker, (*ALLOCATIONS, memref.GetGlobalOp)):
        return Refusal(f"its {side} comes through {{op}} at {{at}}", maker)
    may_be_all = element_count(whole.type) in (None, element_count(base.type))
    if root.kind is RootKind.TEMPORARY and whole is not base and may_be_all:
        reason = f"its {side} is a view, by {{op}} at {{at}}, that may be all of a temporary"
        return Refusal(reason, defining_op(whole))
    write = buffers.timeline.previous_write(root, buffers.order.start[copy])
    if side == "target" and write is not None and is_copy(write.op):
        source, target = write.op.operands
        is_same_source = views.base(source) is views.base(copy.operands[0])
        if is_same_source and views.without_reshapes(target) is base:
            return Refusal("its target may hold the same since {op} at {at}", write.op)
    return None


def _describe(buffers: FunctionBuffers, value: SSAValue) -> str:
    kind = _KINDS.get(buffers.roots_of(value)[0].kind, "a buffer")
    is_part = buffers.views.without_reshapes(value) is not buffers.views.base(value)
    return f"a view of {kind}" if is_part else kind


def copied_bytes(copy: Operation) -> int | None:
    """`None` if that is known only at run time."""
    sizes = map(byte_size, reversed(copy.operand_types))
    return next((size for size in sizes if size is not None), None)


class _Runs:
    """How often an op runs in one call, counting the loops whose bounds are constants."""

    def __init__(self) -> None:
        self._inside: dict[Operation | None, int] = {None: 1}

    def of(self, op: Operation) -> int:
        around = op.parent_op()
        if around is not None and around not in self._inside:
            counts = counter_values(around)
            trips = 1 if counts is None else trip_count(counts.start, counts.stop, counts.step)
            self._inside[around] = min(trips * self.of(around), 1 << 62)
        return self._inside[around]


def report_kept(
    report: Report,
    kept: Mapping[Operation, Sequence[Refusal]],
    held_back: Container[Operation],
) -> None:
    """A copy is "needed" if every obstacle is certain. Otherwise the uncertain ones come first.

    Those that are `held_back` would go if no caller passed arguments that overlap.
    """
    runs = _Runs()
    sizes = {copy: copied_bytes(copy) for copy in kept}
    totals = {copy: (size or 0) * runs.of(copy) for copy, size in sizes.items()}
    causes: dict[str, Cause] = {}
    for copy in sorted(kept, key=lambda copy: totals[copy], reverse=True):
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
        if sizes[copy] is None:
            cause.unsized += 1
    report.summary["copies_kept"] = len(kept)
    report.causes = sorted(causes.values(), key=lambda cause: cause.bytes, reverse=True)
