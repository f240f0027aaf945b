"""The branches that compute the source of a copy write its target instead.

    %r = scf.if %c {                    scf.if %c {
      %t = memref.alloc()
      compute(%t)                         compute(%target)
      scf.yield %t
    } else {                    =>      } else {
      scf.yield %other                    memref.copy %other, %target
    }                                   }
    memref.copy %r, %target

Each branch is planned as if it ended with the copy. At least one must then do without it.
"""

from functools import partial

from xdsl.dialects import memref
from xdsl.ir import Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers import Root, StoredValue, Window
from xdsl_kernelgen.analysis.buffers.ops import view_source
from xdsl_kernelgen.analysis.regions import can_capture, how_regions_run
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.edits import keep_results
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.opdefs.traits.regions import RunsOnce
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import Moves, plan_moves
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import CopyRewriter
from xdsl_kernelgen.transforms.copy_cleanup.rules.base import Copy, CopyPlan, Rule
from xdsl_kernelgen.transforms.copy_cleanup.rules.use_target import UseTarget
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class IntoBranches(Rule):
    """Moves a copy into the branches that choose its source, and applies `UseTarget` there."""

    def plan(self, copy: Copy) -> CopyPlan | None:
        result = self.views.without_casts(copy.source)
        if not isinstance(result, OpResult) or not (ends := self._branch_ends(result.op)):
            return None
        choice = result.op
        self._require_plain_copy(copy, result)
        windows = self._require_free_to_copy_earlier(copy, choice)
        crossed = Window(copy.target, self.order.start[choice], self.order.start[copy.op])
        self.require_no_guard(crossed, copy.op)
        self.require_sizes_agree(choice, copy, result, copy.target)
        moves = plan_moves(self.buffers, None, choice, copy.target, "target")

        # In each of these copies, the terminator stands where the new copy would.
        branches = [Copy(end, end.operands[result.index], copy.target) for end in ends]
        inherited = self._inherited(branches)
        plans: dict[Copy, CopyPlan] = {}
        refusals = []
        for branch in branches:
            try:
                plans[branch] = self._plan_branch(copy, branch, inherited)
            except Refusal as refusal:
                refusals.append(refusal)
        if not plans:
            raise Refusal(f"in a branch, {refusals[0].reason}", refusals[0].blocker)

        first = next(iter(plans.values()))
        relies_on_noalias = any(plan.relies_on_noalias for plan in plans.values())
        relies_on_noalias |= any(map(self.timeline.relies_on_noalias, [*windows, *moves.loads]))
        return CopyPlan(
            f"{first.summary}, in {len(plans)} of {len(ends)} branches",
            relies_on_noalias,
            rewrite=partial(self._rewrite, copy, result, moves, branches, plans),
        )

    def _branch_ends(self, op: Operation) -> list[Operation]:
        """The terminators of an op that runs one of its blocks, such as `scf.if`."""
        if not isinstance(how_regions_run(op), RunsOnce) or not can_capture(op):
            return []
        ends = [block.last_op for block in child_blocks(op)]
        yields = [end for end in ends if end and self.buffers.flow.forwards_from.get(end) == 0]
        return yields if len(yields) == len(ends) == len(op.regions) else []

    def _require_plain_copy(self, copy: Copy, result: OpResult) -> None:
        if result.op.parent is not copy.op.parent:
            raise Refusal("its source is chosen by {op} at {at}, in another block", result.op)
        source, target = layouts.layout_of(result.type), layouts.layout_of(copy.target.type)
        is_alike = source and target and layouts.agree(source.sizes, target.sizes)
        if copy.reshapes or not is_alike:
            raise Refusal("it changes the shape of what {op} at {at} chooses", result.op)

    def _require_free_to_copy_earlier(self, copy: Copy, choice: Operation) -> list[Window]:
        """Between the branches and the copy, the source stays the same and the target is unused."""
        assert choice.next_op is not None
        low, high = self.order.start[choice.next_op], self.order.start[copy.op]
        source = Window(copy.source, low, high).only_writes()
        target = Window(copy.target, low, high)
        for side, window in ("source", source), ("target", target):
            self.require_untouched(window, side, "between the branches and the copy", copy.op)
        return [source, target]

    def _inherited(self, branches: list[Copy]) -> dict[Root, Operation]:
        """The buffers that a branch may yield as an earlier op, or iteration, has left them."""
        inherited: dict[Root, Operation] = {}
        for branch in branches:
            root = self.buffers.temporary_of(branch.source)
            if root is None or self.buffers.stored_value_until(branch.op, root) is None:
                inherited.update(dict.fromkeys(self.buffers.roots_of(branch.source), branch.op))
        return inherited

    def _plan_branch(self, copy: Copy, branch: Copy, inherited: dict[Root, Operation]) -> CopyPlan:
        root = self.buffers.temporary_of(branch.source)
        if root is None:
            raise Refusal("its source, yielded at {at}, is not a temporary", branch.op)
        if root in inherited:
            reason = "its source, yielded at {at}, is computed before the branch"
            raise Refusal(reason, inherited[root])
        return UseTarget(self.context).plan_for(branch, self._yielded_value(copy, branch.op, root))

    def _yielded_value(self, copy: Copy, end: Operation, root: Root) -> StoredValue:
        """What the branch has put into `root` by its `end`, if that is only to be copied."""
        if not root.is_private:
            raise Refusal(
                "its source is passed on at {at}", root.escapes_through or root.returned_by
            )
        stored = self.buffers.stored_value_until(end, root)
        assert stored is not None
        own = set(stored.reads())
        for read in self.timeline.reads(root):
            if read not in own and read.op is not copy.op:
                raise Refusal("its source is also read by {op} at {at}", read.op)
        return stored

    def _rewrite(
        self,
        copy: Copy,
        result: OpResult,
        moves: Moves,
        branches: list[Copy],
        plans: dict[Copy, CopyPlan],
        rewriter: CopyRewriter,
    ) -> None:
        rewriter.move_up(moves)
        for branch in branches:
            replacement = plans[branch].replacement if branch in plans else None
            if replacement is not None:
                rewriter.replace(replacement)
            else:
                rewriter.insert(copy.op.clone({copy.source: branch.source}), branch.op, copy.op)
        rewriter.remove(copy.op)
        self._drop_if_unused(result, [branch.op for branch in branches], rewriter)

    def _drop_if_unused(
        self, result: OpResult, ends: list[Operation], rewriter: CopyRewriter
    ) -> None:
        """Its deallocations go too, if the allocations that it may be can go as well."""
        frees = _deallocations(result)
        yielded = [end.operands[result.index] for end in ends]
        if frees is None or (frees and not all(map(_is_only_yielded, yielded))):
            return
        for free in frees:
            rewriter.remove(free)
        if result.first_use is None:
            for end in ends:
                end.operands = [v for i, v in enumerate(end.operands) if i != result.index]
            self.timeline.value_erased(result)
            keep_results(result.op, [each is not result for each in result.op.results])
            rewriter.erase_if_unused(*yielded)


def _is_only_yielded(value: SSAValue) -> bool:
    while value.has_one_use():
        if (source := view_source(value)) is None:
            return isinstance(value.owner, memref.AllocOp)
        value = source
    return False


def _deallocations(value: SSAValue) -> list[Operation] | None:
    """`None` if `value` has any other use, but for views that serve only those."""
    frees: list[Operation] = []
    pending = [value]
    while pending:
        for use in pending.pop().uses:
            user = use.operation
            if isinstance(user, memref.DeallocOp):
                frees.append(user)
            elif user.results and view_source(user.results[0]) and user.results[0].first_use:
                pending += user.results
            else:
                return None
    return frees
