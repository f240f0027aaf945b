"""Applies the rules to a module until none applies, and reports on each copy."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from xdsl.dialects.builtin import FixedBitwidthType, IndexType, ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen.analysis.buffers import overlap, summaries
from xdsl_kernelgen.analysis.buffers.model import Origin
from xdsl_kernelgen.analysis.buffers.ops import is_copy, is_view
from xdsl_kernelgen.analysis.buffers.roots import Buffers
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.analysis.buffers.views import Views, may_fold_elements, without_casts
from xdsl_kernelgen.ir.attributes import element_type, is_buffer
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.copy_cleanup.refusal import RefusalError
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import CopyRewriter
from xdsl_kernelgen.transforms.copy_cleanup.rules import Plan, Rules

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
            elif op.name == "linalg.copy" and any(map(is_buffer, op.operands)):
                self._report.refused(op, "copy kept: it converts its elements")
                self._report.summary["copies_kept"] += 1
        graph = summaries.CallGraph(self._module) if self._left else None
        before = None
        while graph is not None and self._left and len(self._left) != before:
            functions = summaries.analyse(graph)
            if before is None and self._assume:
                self._find_exclusive_arguments(functions)
            before = len(self._left)
            views = Views(not any(map(may_fold_elements, walk(self._module))))
            for facts in overlap.overlaps(graph, functions, self._exclusive, views).values():
                self._sweep(facts)
        for copy, refusals in self._left.items():
            blocker = next((each.blocker for each in refusals if each.blocker), None)
            reasons = "; and ".join(dict.fromkeys(map(str, refusals)))
            self._report.refused(copy, f"copy kept: {reasons}", blocker)
        self._report.summary["copies_kept"] += len(self._left)

    def _find_exclusive_arguments(self, functions: Mapping[Operation, Buffers]) -> None:
        """The assumption is about the program as it was given, so it is settled only once."""
        for function, buffers in functions.items():
            arguments = buffers.arguments.items()
            self._exclusive[function] = {i for i, a in arguments if overlap.is_only_copied_to(a)}

    def _sweep(self, facts: overlap.Overlap) -> None:
        """Forwards for one rule and backwards for the other, so a chain costs one step a copy."""
        copies = [op for op in facts.buffers.order.ops if op in self._left]
        if not copies:
            return
        rules = Rules(Timeline(facts))
        rewriter = CopyRewriter(rules)
        with_temporary = {c for c in copies if _involves_temporary(c, facts.buffers)}
        for copy in copies:
            self._left[copy] = []
        for rule, ordered in ((_forwards, copies), (_backwards, copies[::-1])):
            for copy in ordered:
                if copy in self._left and (plan := self._plan(rules, rule, copy, with_temporary)):
                    assumption = _ASSUMPTION * plan.assumes
                    self._report.applied(copy, f"copy removed: {plan.summary}{assumption}")
                    self._report.summary["copies_removed"] += 1
                    self._report.summary["bytes_removed"] += max(map(_bytes, copy.operand_types))
                    del self._left[copy]
                    with_temporary.discard(copy)
                    rewriter.apply(copy, plan)
        self._report.summary["allocations_removed"] += rewriter.allocations_removed

    def _plan(
        self,
        rules: Rules,
        rule: Callable[[Rules, Operation], Plan | None],
        copy: Operation,
        with_temporary: set[Operation],
    ) -> Plan | None:
        try:
            _require_ordered(rules, copy)
            if (plan := rules.needless(copy)) is None:
                return rule(rules, copy)
            if len(with_temporary) > (copy in with_temporary):
                self._require_same_assumption(rules.buffers, copy)
            return plan
        except RefusalError as refusal:
            self._left[copy].append(refusal.with_traceback(None))
            return None

    def _require_same_assumption(self, buffers: Buffers, copy: Operation) -> None:
        """A second run must not assume of an argument what the first was not allowed to."""
        for root in buffers.roots_of(copy.operands[0]) if self._assume else ():
            is_new = root.origin is Origin.ARGUMENT
            is_new = is_new and root.index not in self._exclusive[buffers.function]
            if is_new and overlap.is_only_copied_to(root, ignoring=copy):
                raise RefusalError(
                    "it does nothing, but without it an argument that may overlap others would be "
                    "only copied to, and a later run would assume that it overlaps none"
                )


def _require_ordered(rules: Rules, copy: Operation) -> None:
    if (around := rules.buffers.opaque_around.get(copy.parent)) is not None:
        raise RefusalError("it is inside {op} at {at}, which may run it at any time", around)
    op: Operation | None = copy
    while rules.order.unreachable and op is not None:
        if op.parent in rules.order.unreachable:
            raise RefusalError("it is in a block that is never reached")
        op = op.parent_op()


def _forwards(rules: Rules, copy: Operation) -> Plan | None:
    root = rules.allocated(copy.operands[1])
    return None if root is None else rules.use_source(copy, root)


def _backwards(rules: Rules, copy: Operation) -> Plan | None:
    if (temporary := rules.computed(copy.operands[0])) is not None:
        return rules.use_target(copy, *temporary)
    if rules.allocated(copy.operands[1]) is None:
        source, target = (_describe(value, rules.buffers) for value in copy.operands)
        raise RefusalError(
            f"with the other rewrites done it copies {source} to {target}, and neither can go"
        )
    return None


def _describe(value: SSAValue, buffers: Buffers) -> str:
    root, *others = buffers.roots_of(value)
    if others:
        return "one of several buffers"
    if is_view(without_casts(value)):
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
