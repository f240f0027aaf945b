"""Applies the rules to a module until none applies, and reports on each copy."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from xdsl.dialects import bufferization
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import overlap
from xdsl_kernelgen.analysis.buffers.model import Origin
from xdsl_kernelgen.analysis.buffers.ops import is_copy, keeps_shape
from xdsl_kernelgen.analysis.buffers.roots import Buffers
from xdsl_kernelgen.analysis.buffers.summaries import CallGraph, Functions
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.analysis.buffers.views import Views, may_fold_elements
from xdsl_kernelgen.analysis.symbols import Symbols
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.buffers import Copies
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.copy_cleanup import explain
from xdsl_kernelgen.transforms.copy_cleanup.carry_source import CarrySource
from xdsl_kernelgen.transforms.copy_cleanup.clones import SplitClone, allocated_type
from xdsl_kernelgen.transforms.copy_cleanup.into_branches import IntoBranches
from xdsl_kernelgen.transforms.copy_cleanup.needless import Needless
from xdsl_kernelgen.transforms.copy_cleanup.plan import Copy, Plan, Rule
from xdsl_kernelgen.transforms.copy_cleanup.rebroadcast import Rebroadcast
from xdsl_kernelgen.transforms.copy_cleanup.refill import Refill
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import CopyRewriter
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporaries
from xdsl_kernelgen.transforms.copy_cleanup.use_source import UseSource
from xdsl_kernelgen.transforms.copy_cleanup.use_target import UseTarget
from xdsl_kernelgen.transforms.utils.refusal import Refusal

_ASSUMPTION = (
    ", assuming that an argument which is only copied to overlaps no other buffer (assume-noalias)"
)


def clean_up(module: ModuleOp, report: Report, assume_noalias: bool) -> None:
    cleanup = Cleanup(module, report, assume_noalias)
    cleanup.remove_copies()
    held_back = set() if assume_noalias else _held_back_by_aliasing(module, cleanup, report)
    explain.report_kept(report, cleanup.kept, held_back)
    cleanup.rejoin_clones()


def _held_back_by_aliasing(module: ModuleOp, done: Cleanup, report: Report) -> set[Operation]:
    """The kept copies that `assume-noalias` would remove. A clone of the module shows which."""
    if not done.kept or not any(done.only_copied_to.values()):
        return set()
    clone, outcome = module.clone(), Report(report.pass_name)
    twins = dict(zip(walk(module), walk(clone), strict=True))
    trial = Cleanup(clone, outcome, assume_noalias=True)
    trial.only_copied_to = {twins[function]: each for function, each in done.only_copied_to.items()}
    trial.remove_copies()
    held_back = {copy for copy in done.kept if twins[copy].parent is None}
    if held_back:
        report.summary["bytes_noalias_would_save"] = outcome.summary["bytes_removed"]
    return held_back


class Cleanup:
    def __init__(self, module: ModuleOp, report: Report, assume_noalias: bool) -> None:
        self._module, self._report, self._assume = module, report, assume_noalias
        self._left: dict[Operation, list[Refusal]] = {}
        """The copies that are still there, with the latest reasons."""
        self._others: dict[Operation, list[Refusal]] = {}
        """The ops that look like copies, but that no rule is about."""
        self._clones: dict[Operation, SplitClone] = {}
        """By their copies, those that can still be put back."""
        self._split: list[SplitClone] = []
        self._with_linalg: set[Operation | None] = set()
        """The modules that have a linalg op."""
        self.only_copied_to: dict[Operation, set[int]] = {}
        """For each function, the arguments that `assume-noalias` is about."""
        self._with_temporary: set[Operation] = set()
        """The copies of the current function that a rule could remove, given more assumptions."""
        counters = ("copies_removed", "bytes_removed", "allocations_removed", "copies_kept")
        report.summary.update(dict.fromkeys(counters, 0))

    @property
    def kept(self) -> dict[Operation, list[Refusal]]:
        return self._left | self._others

    def remove_copies(self) -> None:
        self._find_copies()
        if self._left:
            graph = CallGraph(self._module)
            while self._apply_rules(graph) and self._left:
                pass

    def rejoin_clones(self) -> None:
        for clone in self._clones.values():
            clone.rejoin()

    def _find_copies(self) -> None:
        symbols = Symbols()
        for op in list(walk(self._module)):
            if isinstance(op, bufferization.CloneOp):
                if (type := allocated_type(op)) is None:
                    reason = "{op} at {at} has no plain allocation's type"
                    self._others[op] = [Refusal(reason, op)]
                    continue
                self._split.append(clone := SplitClone(op, type))
                op = clone.copy
                self._clones[op] = clone
            elif op.name.startswith("linalg."):
                self._with_linalg.add(symbols.table_of(op))
            if is_copy(op):
                self._left[op] = [Refusal("it is not in a function")]
            elif facts.trait_of(op, Copies) and any(map(is_buffer, op.operands)):
                self._others[op] = [Refusal("it converts its elements", is_certain=True)]

    def _apply_rules(self, graph: CallGraph) -> bool:
        """One round, callees first. Returns whether it has changed anything."""
        functions = Functions(graph)
        if not self.only_copied_to:
            self._find_arguments_only_copied_to(functions.buffers)
        ops = (op for buffers in functions.buffers.values() for op in buffers.order.ops)
        views = Views(not any(map(may_fold_elements, ops)))
        exclusive = self.only_copied_to if self._assume else {}
        changed = []
        for function, each in overlap.overlaps(graph, functions.buffers, exclusive, views).items():
            each.buffers = functions.current(function)
            copies = [op for op in each.buffers.order.ops if op in self._left]
            has_linalg = graph.symbols.table_of(function) in self._with_linalg
            if copies and self._sweep(Timeline(each), copies, has_linalg):
                functions.changed(function)
                changed.append(function)
        for clone in self._split:
            clone.erase_unused_sizes()
        for function in graph.called_from(changed):  # These may now be passed other buffers.
            for op in functions.buffers[function].order.ops:
                self._clones.pop(op, None)
        return bool(changed)

    def _find_arguments_only_copied_to(self, functions: Mapping[Operation, Buffers]) -> None:
        """The assumption is about the program as it was given, so it is settled only once."""
        for function, buffers in functions.items():
            arguments = buffers.arguments.items()
            self.only_copied_to[function] = {
                i for i, a in arguments if overlap.is_only_copied_to(a)
            }

    def _sweep(self, timeline: Timeline, copies: Sequence[Operation], has_linalg: bool) -> bool:
        """Each rule goes in the direction in which a chain of copies costs one step a copy."""
        temporaries = Temporaries(timeline)
        rewriter, tools = CopyRewriter(timeline, temporaries), (timeline, temporaries)
        needless, use_target = Needless(*tools), UseTarget(*tools)
        forwards = (
            needless,
            UseSource(*tools),
            CarrySource(*tools),
            Refill(*tools, has_linalg),
            Rebroadcast(*tools, has_linalg),
        )
        backwards = needless, use_target, IntoBranches(*tools)
        self._with_temporary = {c for c in copies if _involves_temporary(c, timeline.buffers)}
        self._left.update((copy, []) for copy in copies)
        removed = self._report.summary["copies_removed"]

        self._try(forwards, filter(keeps_shape, copies), rewriter)
        left = filter(self._left.__contains__, reversed(copies))
        self._try(backwards, sorted(left, key=use_target.takes_all_of_a_scratch_buffer), rewriter)
        # Last, since a reshaped source fits fewer targets than a temporary of the same shape.
        self._try(forwards, (c for c in copies if c in self._left and not keeps_shape(c)), rewriter)

        for root in rewriter.stand_ins:
            for access in root.accesses:
                self._clones.pop(access.op, None)
        self._report.summary["allocations_removed"] += rewriter.allocations_removed
        if self._report.summary["copies_removed"] > removed:
            return True
        for op in copies:
            self._left[op] += explain.why_no_temporary(timeline, Copy.of(op))
        return False

    def _try(
        self, rules: Sequence[Rule], copies: Iterable[Operation], rewriter: CopyRewriter
    ) -> None:
        pending = list(copies)[::-1]
        while pending:
            if plan := self._plan(copy := Copy.of(pending.pop()), rules):
                self._carry_out(copy.op, plan, rewriter)
                for op in rewriter.take_new_copies():
                    self._left[op] = []
                    self._with_temporary.add(op)
                    pending.append(op)

    def _plan(self, copy: Copy, rules: Sequence[Rule]) -> Plan | None:
        """That of the first rule which has one. The refusals are noted."""
        buffers = rules[0].buffers
        for rule in rules:
            try:
                _require_ordered(buffers, copy.op)
                plan = rule.plan(copy)
                if plan is not None and isinstance(rule, Needless):
                    self._require_same_assumption(buffers, copy)
            except Refusal as refusal:
                self._left[copy.op].append(refusal.with_traceback(None))
                if isinstance(rule, Needless):
                    return None
                continue
            if plan is not None:
                return plan
        return None

    def _carry_out(self, copy: Operation, plan: Plan, rewriter: CopyRewriter) -> None:
        self._report.applied(copy, f"copy removed: {plan.summary}{_ASSUMPTION * plan.assumes}")
        self._report.summary["copies_removed"] += 1
        self._report.summary["bytes_removed"] += explain.copied_bytes(copy) or 0
        del self._left[copy]
        self._with_temporary.discard(copy)
        if plan.replacement is not None:
            rewriter.replace(plan.replacement)
        if plan.rewrite is not None:
            plan.rewrite(rewriter)
        else:
            rewriter.remove(copy)

    def _require_same_assumption(self, buffers: Buffers, copy: Copy) -> None:
        """A second run must not assume of an argument what the first was not allowed to."""
        if not self._assume or len(self._with_temporary) <= (copy.op in self._with_temporary):
            return
        for root in buffers.roots_of(copy.source):
            is_new = root.origin is Origin.ARGUMENT
            is_new = is_new and root.index not in self.only_copied_to[buffers.function]
            if is_new and overlap.is_only_copied_to(root, ignoring=copy.op):
                raise Refusal(
                    "it does nothing, but without it an argument that may overlap others would be "
                    "only copied to, and a later run would assume that it overlaps none"
                )


def _require_ordered(buffers: Buffers, copy: Operation) -> None:
    if (around := buffers.opaque_around.get(copy.parent)) is not None:
        raise Refusal("it is inside {op} at {at}, which may run it at any time", around)
    op: Operation | None = copy
    while buffers.order.unreachable and op is not None:
        if op.parent in buffers.order.unreachable:
            raise Refusal("it is in a block that is never reached")
        op = op.parent_op()


def _involves_temporary(copy: Operation, buffers: Buffers) -> bool:
    roots = (root for value in copy.operands for root in buffers.roots_of(value))
    return any(root.origin is Origin.TEMPORARY for root in roots)
