"""Applies the rules to a module until none applies, and reports on each copy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import FixedBitwidthType, IndexType, ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen import facts
from xdsl_kernelgen.analysis.buffers import overlap, summaries
from xdsl_kernelgen.analysis.buffers.model import Origin
from xdsl_kernelgen.analysis.buffers.ops import is_copy, view_source
from xdsl_kernelgen.analysis.buffers.roots import Buffers
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.analysis.buffers.views import Views, may_fold_elements, without_casts
from xdsl_kernelgen.ir.attributes import element_type, is_buffer
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.standard.traits import Copies
from xdsl_kernelgen.transforms.copy_cleanup.needless import Needless
from xdsl_kernelgen.transforms.copy_cleanup.plan import Copy, Plan
from xdsl_kernelgen.transforms.copy_cleanup.refusal import RefusalError
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import CopyRewriter
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporaries
from xdsl_kernelgen.transforms.copy_cleanup.use_source import UseSource
from xdsl_kernelgen.transforms.copy_cleanup.use_target import UseTarget

_ASSUMPTION = (
    ", assuming that an argument which is only copied to overlaps no other buffer (assume-noalias)"
)

_ORIGINS = {
    Origin.TEMPORARY: "an allocation",
    Origin.FRESH: "the result of a call",
    Origin.ARGUMENT: "an argument",
    Origin.GLOBAL: "a global",
    Origin.UNKNOWN: "a buffer of unknown origin",
}


class Cleanup:
    def __init__(self, module: ModuleOp, report: Report, assume_noalias: bool) -> None:
        self._module, self._report, self._assume = module, report, assume_noalias
        self._left: dict[Operation, list[RefusalError]] = {}
        """The copies that are still there, with the latest reasons."""
        self._exclusive: dict[Operation, set[int]] = {}
        counters = ("copies_removed", "bytes_removed", "allocations_removed", "copies_kept")
        report.summary.update(dict.fromkeys(counters, 0))

    def run(self) -> None:
        for op in walk(self._module):
            if is_copy(op):
                self._left[op] = [RefusalError("it is not in a function")]
            elif facts.trait_of(op, Copies) and any(map(is_buffer, op.operands)):
                self._report.refused(op, "copy kept: it converts its elements")
                self._report.summary["copies_kept"] += 1
        if self._left:
            self._apply_rules(summaries.CallGraph(self._module))
        for copy, refusals in self._left.items():
            blocker = next((each.blocker for each in refusals if each.blocker), None)
            reasons = "; and ".join(dict.fromkeys(map(str, refusals)))
            self._report.refused(copy, f"copy kept: {reasons}", blocker)
        self._report.summary["copies_kept"] += len(self._left)

    def _apply_rules(self, graph: summaries.CallGraph) -> None:
        count = None
        while self._left and len(self._left) != count:
            functions = summaries.analyse(graph)
            if count is None and self._assume:
                self._find_exclusive_arguments(functions)
            count = len(self._left)
            views = Views(not any(map(may_fold_elements, walk(self._module))))
            for each in overlap.overlaps(graph, functions, self._exclusive, views).values():
                if copies := [op for op in each.buffers.order.ops if op in self._left]:
                    self._sweep(Timeline(each), copies)

    def _find_exclusive_arguments(self, functions: Mapping[Operation, Buffers]) -> None:
        """The assumption is about the program as it was given, so it is settled only once."""
        for function, buffers in functions.items():
            arguments = buffers.arguments.items()
            self._exclusive[function] = {i for i, a in arguments if overlap.is_only_copied_to(a)}

    def _sweep(self, timeline: Timeline, copies: Sequence[Operation]) -> None:
        """Forwards for one rule and backwards for the other, so a chain costs one step a copy."""
        temporaries = Temporaries(timeline.buffers)
        rewriter, needless = CopyRewriter(timeline, temporaries), Needless(timeline, temporaries)
        with_temporary = {c for c in copies if _involves_temporary(c, timeline.buffers)}
        self._left.update((copy, []) for copy in copies)
        for rule, ordered in (
            (UseSource(timeline, temporaries), copies),
            (UseTarget(timeline, temporaries), copies[::-1]),
        ):
            for op in filter(self._left.__contains__, ordered):
                copy = Copy(op, *op.operands)
                try:
                    _require_ordered(timeline.buffers, op)
                    if (plan := needless.plan(copy)) is None:
                        plan = rule.plan(copy)
                    elif len(with_temporary) > (op in with_temporary):
                        self._require_same_assumption(timeline.buffers, copy)
                except RefusalError as refusal:
                    self._left[op].append(refusal.with_traceback(None))
                    continue
                if plan is not None:
                    self._note_removal(op, plan)
                    with_temporary.discard(op)
                    rewriter.apply(op, plan)
                elif isinstance(rule, UseTarget) and not temporaries.root_of(copy.target):
                    self._left[op].append(_neither_can_go(copy, timeline.buffers))
        self._report.summary["allocations_removed"] += rewriter.allocations_removed

    def _note_removal(self, copy: Operation, plan: Plan) -> None:
        self._report.applied(copy, f"copy removed: {plan.summary}{_ASSUMPTION * plan.assumes}")
        self._report.summary["copies_removed"] += 1
        self._report.summary["bytes_removed"] += max(map(_bytes, copy.operand_types))
        del self._left[copy]

    def _require_same_assumption(self, buffers: Buffers, copy: Copy) -> None:
        """A second run must not assume of an argument what the first was not allowed to."""
        for root in buffers.roots_of(copy.source) if self._assume else ():
            is_new = root.origin is Origin.ARGUMENT
            is_new = is_new and root.index not in self._exclusive[buffers.function]
            if is_new and overlap.is_only_copied_to(root, ignoring=copy.op):
                raise RefusalError(
                    "it does nothing, but without it an argument that may overlap others would be "
                    "only copied to, and a later run would assume that it overlaps none"
                )


def _require_ordered(buffers: Buffers, copy: Operation) -> None:
    if (around := buffers.opaque_around.get(copy.parent)) is not None:
        raise RefusalError("it is inside {op} at {at}, which may run it at any time", around)
    op: Operation | None = copy
    while buffers.order.unreachable and op is not None:
        if op.parent in buffers.order.unreachable:
            raise RefusalError("it is in a block that is never reached")
        op = op.parent_op()


def _neither_can_go(copy: Copy, buffers: Buffers) -> RefusalError:
    source, target = _describe(copy.source, buffers), _describe(copy.target, buffers)
    return RefusalError(
        f"with the other rewrites done it copies {source} to {target}, and neither can go"
    )


def _describe(value: SSAValue, buffers: Buffers) -> str:
    root, *others = buffers.roots_of(value)
    if others:
        return "one of several buffers"
    if view_source(without_casts(value)):
        return f"a view of {_ORIGINS[root.origin]}"
    passed_on = root.origin is Origin.TEMPORARY
    return "an allocation that has been passed on" if passed_on else _ORIGINS[root.origin]


def _involves_temporary(copy: Operation, buffers: Buffers) -> bool:
    roots = (root for value in copy.operands for root in buffers.roots_of(value))
    return any(root.origin is Origin.TEMPORARY for root in roots)


def _bytes(type: Attribute) -> int:
    """The size of a buffer of this type, or 0 if that is known only at run time."""
    element = element_type(type)
    if isinstance(element, FixedBitwidthType):
        size = element.size
    else:
        size = 8 if isinstance(element, IndexType) else getattr(element, "size", 0)
    return (element_count(type) or 0) * size
