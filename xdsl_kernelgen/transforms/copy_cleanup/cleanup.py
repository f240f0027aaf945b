"""Applies the rules to a module until none applies."""

from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import BufferAnalysis, FunctionBuffers
from xdsl_kernelgen.analysis.buffers.ops import is_copy, keeps_shape
from xdsl_kernelgen.analysis.regions import how_regions_run
from xdsl_kernelgen.analysis.symbols import Symbols
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.opdefs.facts import trait_of
from xdsl_kernelgen.opdefs.traits.buffers import Copies
from xdsl_kernelgen.opdefs.traits.regions import CountedLoop, ParallelLoop
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.copy_cleanup import explain
from xdsl_kernelgen.transforms.copy_cleanup.clones import Clones
from xdsl_kernelgen.transforms.copy_cleanup.live_bytes import CalleePeaks, LiveBytes
from xdsl_kernelgen.transforms.copy_cleanup.nests import Nests, nests_in
from xdsl_kernelgen.transforms.copy_cleanup.noalias import NoaliasAssumption
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import CopyRewriter
from xdsl_kernelgen.transforms.copy_cleanup.rules import BACKWARD_RULES, FORWARD_RULES, LAST_RULES
from xdsl_kernelgen.transforms.copy_cleanup.rules.base import Copy, CopyPlan, Rule, RuleContext
from xdsl_kernelgen.transforms.copy_cleanup.rules.needless import Needless
from xdsl_kernelgen.transforms.copy_cleanup.rules.use_target import UseTarget
from xdsl_kernelgen.transforms.utils.refusal import Refusal

_COUNTERS = "copies_removed", "bytes_removed", "allocations_removed", "copies_kept"
_ASSUMPTION = (
    ", assuming that an argument which is only copied to overlaps no other buffer (assume-noalias)"
)


class Cleanup:
    """One run of the pass. It analyses and sweeps each function, until nothing changes."""

    def __init__(self, module: ModuleOp, report: Report, assume_noalias: bool) -> None:
        self._module, self.report = module, report
        self.noalias = NoaliasAssumption(assume_noalias)
        self.clones, self.nests = Clones(), Nests()
        self.refusals: dict[Operation, list[Refusal]] = {}
        """The copies that are still there, each with the latest reasons why."""
        self._lookalikes: dict[Operation, list[Refusal]] = {}
        """The ops that look like copies, but that no rule is about."""
        self._modules_with_linalg: set[Operation | None] = set()
        report.summary.update(dict.fromkeys(_COUNTERS, 0))

    @property
    def kept(self) -> dict[Operation, list[Refusal]]:
        return self.refusals | self._lookalikes

    def restore(self) -> None:
        """Put back the clones and the loop nests for which other ops have stood in."""
        self.clones.restore()
        self.nests.restore()

    def remove_copies(self) -> None:
        has_loops = self._find_copies()
        if not self.refusals and not has_loops:
            return
        analysis = BufferAnalysis(self._module, self.noalias.assumed_arguments)
        if has_loops and self._find_nests(analysis):
            analysis.recompute()
        while self._sweep_all(analysis) and self.refusals:
            analysis.recompute()

    def held_back_by_aliasing(self) -> set[Operation]:
        """The kept copies that `assume-noalias` would remove. A trial on a clone shows which."""
        if self.noalias.is_made or not self.kept or not any(self.noalias.arguments.values()):
            return set()
        clone = self._module.clone()
        cloned = dict(zip(walk(self._module), walk(clone), strict=True))
        trial = Cleanup(clone, Report(self.report.pass_name), assume_noalias=True)
        trial.noalias.arguments = {cloned[f]: each for f, each in self.noalias.arguments.items()}
        trial.remove_copies()
        held_back = {copy for copy in self.kept if cloned[copy].parent is None}
        if held_back:
            self.report.summary["bytes_noalias_would_save"] = trial.report.summary["bytes_removed"]
        return held_back

    def _find_copies(self) -> bool:
        """Returns whether the module has loops, which may be copies too."""
        symbols, has_loops = Symbols(), False
        for op in list(walk(self._module)):
            has_loops = has_loops or isinstance(how_regions_run(op), CountedLoop | ParallelLoop)
            if op.name == "bufferization.clone":
                try:
                    op = self.clones.split(op)
                except Refusal as refusal:
                    self._lookalikes[op] = [refusal]
                    continue
            elif op.name.startswith("linalg."):
                self._modules_with_linalg.add(symbols.table_of(op))
            if is_copy(op):
                self.refusals[op] = [Refusal("it is not in a function")]
            elif trait_of(op, Copies) and any(map(is_buffer, op.operands)):
                self._lookalikes[op] = [Refusal("it converts its elements", is_certain=True)]
        return has_loops

    def _find_nests(self, analysis: BufferAnalysis) -> bool:
        """Lets one op stand in for each nest that copies or fills. Returns whether there is any."""
        found = [(nest, f) for f in analysis.functions for nest in nests_in(analysis.of(f))]
        if not self.refusals and not any(nest.is_copy for nest, _ in found):
            return False
        for nest, function in found:
            for op in walk(nest.op):
                self.refusals.pop(op, None)
            stand_in = self.nests.replace(nest, function)
            if nest.is_copy:
                self.refusals[stand_in] = []
        return bool(found)

    def _sweep_all(self, analysis: BufferAnalysis) -> bool:
        """Returns whether anything has changed."""
        changed, peaks = [], CalleePeaks(analysis)
        for function in analysis.functions:
            buffers = analysis.refresh(function)
            copies = [op for op in buffers.order.ops if op in self.refusals]
            has_linalg = analysis.call_graph.symbols.table_of(function) in self._modules_with_linalg
            if copies and _Sweep(self, RuleContext(buffers, has_linalg, peaks)).run(copies):
                analysis.rewritten(function)
                changed.append(function)
        self.clones.erase_unused_sizes()
        for callee in analysis.call_graph.called_from(changed):  # It may get other buffers now.
            self.clones.leave_split(analysis.of(callee).order.ops)
        return bool(changed)


class _Sweep:
    """Offers each copy of one function to each rule, and carries out the plans."""

    def __init__(self, cleanup: Cleanup, context: RuleContext) -> None:
        self._cleanup, self._context, self._refusals = cleanup, context, cleanup.refusals
        self._rewriter = CopyRewriter(context.buffers, context.temporaries, cleanup.nests)
        self._needless = Needless(context)
        self._has_changed = False

    def run(self, copies: Sequence[Operation]) -> bool:
        """Returns whether anything has changed."""
        refusals = self._refusals
        refusals.update((op, []) for op in copies)
        self._apply(FORWARD_RULES, filter(keeps_shape, copies))
        backwards = [op for op in reversed(copies) if op in refusals]
        self._apply(BACKWARD_RULES, sorted(backwards, key=UseTarget(self._context).goes_last))
        # These come last, since a reshaped source fits fewer targets than its copy does.
        self._apply(FORWARD_RULES, [op for op in copies if op in refusals and not keeps_shape(op)])
        if not self._has_changed:
            self._apply(LAST_RULES, copies)

        for root in self._rewriter.replacements:
            self._cleanup.clones.leave_split(access.op for access in root.accesses)
        self._cleanup.report.summary["allocations_removed"] += self._rewriter.allocations_removed
        if not self._has_changed:
            for op in copies:
                refusals[op] += explain.why_no_temporary(self._context.buffers, op)
        return self._has_changed

    def _apply(self, classes: Sequence[type[Rule]], copies: Iterable[Operation]) -> None:
        rules = [self._needless, *(cls(self._context) for cls in classes)]
        pending, context = list(copies)[::-1], self._context
        if self._has_changed:
            context.live_bytes = LiveBytes(context.buffers, context.peaks)
        while pending:
            copy = Copy.of(pending.pop())
            if (plan := self._plan(copy, rules)) is not None:
                self._carry_out(copy.op, plan)
                for op in self._rewriter.take_new_copies():
                    self._refusals[op] = []
                    pending.append(op)

    def _plan(self, copy: Copy, rules: Sequence[Rule]) -> CopyPlan | None:
        """The plan of the first rule that has one. The refusals of the others are noted."""
        buffers = self._context.buffers
        try:
            _require_known_order(copy.op, buffers)
            for rule in rules:
                try:
                    plan = rule.plan(copy)
                except Refusal as refusal:
                    self._note(copy, refusal)
                    continue
                if plan is not None:
                    if plan.replacement is None and plan.rewrite is None:
                        self._cleanup.noalias.require_same_without(copy.op, buffers)
                    return plan
        except Refusal as refusal:  # This holds for every rule.
            self._note(copy, refusal)
        return None

    def _note(self, copy: Copy, refusal: Refusal) -> None:
        refusal.blocker = self._cleanup.nests.as_written(refusal.blocker)
        self._refusals[copy.op].append(refusal.with_traceback(None))

    def _carry_out(self, copy: Operation, plan: CopyPlan) -> None:
        report = self._cleanup.report
        if report.is_wanted:
            assumption = _ASSUMPTION if plan.relies_on_noalias else ""
            report.applied(copy, f"copy removed: {plan.summary}{assumption}")
            report.summary["copies_removed"] += 1
            if plan.saves_its_bytes:
                report.summary["bytes_removed"] += explain.copied_bytes(copy) or 0
        del self._refusals[copy]
        self._has_changed = True
        if plan.failed_attempt is not None:
            self._context.failed_attempts.add(plan.failed_attempt)
        if growth := plan.growth or (plan.replacement and plan.replacement.growth):
            self._context.live_bytes.grow(growth)
        if plan.replacement is not None:
            self._rewriter.replace(plan.replacement)
        if plan.rewrite is not None:
            plan.rewrite(self._rewriter)
        else:
            self._rewriter.remove(copy)


def _require_known_order(copy: Operation, buffers: FunctionBuffers) -> None:
    if (around := buffers.flow.unknown_around.get(copy.parent)) is not None:
        raise Refusal("it is inside {op} at {at}, which may run it at any time", around)
    op: Operation | None = copy
    while buffers.order.unreachable and op is not None:
        if op.parent in buffers.order.unreachable:
            raise Refusal("it is in a block that is never reached")
        op = op.parent_op()
