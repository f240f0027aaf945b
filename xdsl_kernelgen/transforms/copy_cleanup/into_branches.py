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

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from xdsl.dialects import memref
from xdsl.ir import Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers.contents import Contents, contents_until
from xdsl_kernelgen.analysis.buffers.model import Root
from xdsl_kernelgen.analysis.buffers.ops import view_source
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.edits import keep_results
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.regions import RunsOnce, Yields
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import Moves, plan_moves
from xdsl_kernelgen.transforms.copy_cleanup.plan import Copy, Plan, Rule, Window
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import CopyRewriter
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporaries
from xdsl_kernelgen.transforms.copy_cleanup.use_target import UseTarget
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class _Branch(NamedTuple):
    copy: Copy
    """The copy that the branch would end with. Its `op` is the terminator."""
    plan: Plan | Refusal


class IntoBranches(Rule):
    def __init__(self, timeline: Timeline, temporaries: Temporaries) -> None:
        super().__init__(timeline, temporaries)
        self._use_target = UseTarget(timeline, temporaries)

    def plan(self, copy: Copy) -> Plan | None:
        result = self.views.without_casts(copy.source)
        if not isinstance(result, OpResult) or not (ends := _branch_ends(result.op)):
            return None
        choice = result.op
        self._require_plain_copy(copy, result)
        after = self._require_free_to_copy_earlier(copy, choice)
        guarded = Window(copy.target, self.order.start[choice], self.order.start[copy.op])
        self.require_unguarded(guarded, copy.op)
        self.require_sizes_agree(choice, copy, result, copy.target)
        moves = plan_moves(self.timeline, None, choice, copy.target, "target")
        copies = [Copy(end, end.operands[result.index], copy.target) for end in ends]
        inherited = self._inherited(copies)
        branches = [self._plan_branch(copy, here, inherited) for here in copies]
        plans = [branch.plan for branch in branches if isinstance(branch.plan, Plan)]
        if not plans:
            refusals = [each.plan for each in branches if isinstance(each.plan, Refusal)]
            raise Refusal(f"in a branch, {refusals[0].reason}", refusals[0].blocker)
        assumes = moves.assumes or any(plan.assumes for plan in plans)
        assumes |= any(self.timeline.relies_on_assumption(*window) for window in after)
        summary = f"{plans[0].summary}, in {len(plans)} of {len(ends)} branches"
        return Plan(summary, assumes, rewrite=partial(self._rewrite, copy, result, moves, branches))

    def _require_plain_copy(self, copy: Copy, result: OpResult) -> None:
        if result.op.parent is not copy.op.parent:
            raise Refusal("its source is chosen by {op} at {at}, in another block", result.op)
        source, target = layouts.layout_of(result.type), layouts.layout_of(copy.target.type)
        is_alike = source and target and layouts.agree(source.sizes, target.sizes)
        if copy.reshapes or not is_alike:
            raise Refusal("it changes the shape of what {op} at {at} chooses", result.op)

    def _require_free_to_copy_earlier(self, copy: Copy, choice: Operation) -> list[Window]:
        """Between the branches and the copy, the source stays the same and the target is unused."""
        first = choice.next_op
        assert first is not None
        windows = []
        for side, buffer in (("source", copy.source), ("target", copy.target)):
            windows.append(Window(buffer, self.order.start[first], self.order.start[copy.op]))
            for access in self.others_touching(windows[-1], copy, reads=side == "target"):
                raise self.conflict(side, buffer, access, "between the branches and the copy")
        return windows

    def _inherited(self, copies: list[Copy]) -> dict[Root, Operation]:
        """The buffers that a branch may yield as an earlier op, or iteration, has left them."""
        inherited: dict[Root, Operation] = {}
        for end, source, *_ in copies:
            root = self.temporaries.root_of(source)
            if root is None or contents_until(self.timeline, end, root) is None:
                inherited.update(dict.fromkeys(self.buffers.roots_of(source), end))
        return inherited

    def _plan_branch(self, copy: Copy, here: Copy, inherited: dict[Root, Operation]) -> _Branch:
        try:
            root = self.temporaries.root_of(here.source)
            if root is None:
                raise Refusal("its source, yielded at {at}, is not a temporary", here.op)
            if root in inherited:
                reason = "its source, yielded at {at}, is computed before the branch"
                raise Refusal(reason, inherited[root])
            contents = self._contents(copy, here.op, root)
            return _Branch(here, self._use_target.plan_for(here, contents))
        except Refusal as refusal:
            return _Branch(here, refusal)

    def _contents(self, copy: Copy, end: Operation, root: Root) -> Contents:
        """What the branch has put into `root` by its `end`, if that is only to be copied."""
        if not root.is_private:
            raise Refusal("its source is passed on at {at}", root.escape or root.returned_by)
        contents = contents_until(self.timeline, end, root)
        assert contents is not None
        own = set(contents.reads())
        for read in self.timeline.reads(root):
            if read not in own and read.op is not copy.op:
                raise Refusal("its source is also read by {op} at {at}", read.op)
        return contents

    def _rewrite(
        self,
        copy: Copy,
        result: OpResult,
        moves: Moves,
        branches: list[_Branch],
        rewriter: CopyRewriter,
    ) -> None:
        rewriter.move_up(moves)
        for here, plan in branches:
            if isinstance(plan, Plan) and plan.replacement is not None:
                rewriter.replace(plan.replacement)
            else:
                rewriter.insert(copy.op.clone({copy.source: here.source}), here.op)
        rewriter.remove(copy.op)
        self._drop_if_unused(result, branches, rewriter)

    def _drop_if_unused(
        self, result: OpResult, branches: list[_Branch], rewriter: CopyRewriter
    ) -> None:
        """With its deallocations, if the allocations that it may be can go as well."""
        frees = _deallocations(result)
        yielded = [branch.copy.op.operands[result.index] for branch in branches]
        if frees is None or (frees and not all(map(self._is_only_yielded, yielded))):
            return
        for free in frees:
            rewriter.remove(free)
        if result.first_use is None:
            for branch in branches:
                end = branch.copy.op
                end.operands = [v for i, v in enumerate(end.operands) if i != result.index]
            rewriter.forget(result)
            keep_results(result.op, [each is not result for each in result.op.results])
            rewriter.release(*yielded)

    def _is_only_yielded(self, value: SSAValue) -> bool:
        while value.has_one_use():
            if (source := view_source(value)) is None:
                return isinstance(value.owner, memref.AllocOp)
            value = source
        return False


def _branch_ends(op: Operation) -> list[Operation]:
    """The terminators of an op that runs one of its blocks, such as `scf.if`."""
    ends = [block.last_op for block in child_blocks(op)] if facts.trait_of(op, RunsOnce) else []
    yields = [end for end in ends if end is not None and facts.trait_of(end, Yields)]
    return yields if len(yields) == len(ends) == len(op.regions) else []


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
