"""A loop carries its scratch buffer, and not a new copy of it from each iteration.

    %scratch = memref.alloc()               %scratch = memref.alloc()
    scf.for iter_args(%old = %first) {      scf.for iter_args(%old = %first) {
      compute(%old, %scratch)         =>      compute(%old, %scratch)
      %new = memref.alloc()
      memref.copy %scratch, %new
      scf.yield %new                          scf.yield %scratch
    }                                       }

Where this does not apply, `use_target` may still compute into the new buffer.
"""

from xdsl.dialects import memref
from xdsl.ir import BlockArgument, Operation, OpResult

from xdsl_kernelgen.analysis.buffers import Access, Root
from xdsl_kernelgen.analysis.order import NEVER
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import plan_moves
from xdsl_kernelgen.transforms.copy_cleanup.retyping import plan_retyping
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import Replacement
from xdsl_kernelgen.transforms.copy_cleanup.rules.base import Copy, CopyPlan, Rule
from xdsl_kernelgen.transforms.copy_cleanup.temporary import TemporaryUses


class CarrySource(Rule):
    """Lets a loop yield the buffer that it computes into, where it yielded a copy of that."""

    def plan(self, copy: Copy) -> CopyPlan | None:
        loop = copy.op.parent_op()
        if loop is None or not self.views.iter_args.has_iter_args(loop) or copy.reshapes:
            return None
        scratch, new = map(self.buffers.temporary_of, (copy.source, copy.target))
        if scratch is None or new is None:
            return None
        if self.views.without_casts(copy.source).owner is not scratch.op:
            return None
        if not self._can_outlive_loop(scratch, new, loop):
            return None
        uses = self.temporaries.uses_of(self.buffers.all_stored_values(new))
        if not self._is_only_carried(copy, uses, loop):
            return None
        if not self._is_read_before_next_write(copy, scratch, new, loop):
            return None
        self.context.affine_symbols.require_kept(uses, loop, "source")
        retyping = plan_retyping(uses, copy.source, copy.target, False, "source", self.views)
        moves = plan_moves(self.buffers, uses, copy.op, retyping.buffer, "source")
        replacement = Replacement(uses, retyping, moves)
        return CopyPlan("the loop carries its source", replacement=replacement)

    def _can_outlive_loop(self, scratch: Root, new: Root, loop: Operation) -> bool:
        """The scratch buffer serves this run of the loop alone, and nothing frees either."""
        assert scratch.op is not None
        assert new.op is not None
        return (
            isinstance(scratch.op, memref.AllocOp)
            and scratch.op.parent is loop.parent
            and scratch.op.memref.type == new.op.results[0].type
            and scratch.is_private
            and not scratch.is_forwarded
            and self.timeline.next_access(scratch, self.order.end(loop)) is None
            and new.op.parent_op() is loop
            and new.is_forwarded
            and new.escapes_through is None
            and scratch.freed_from == new.freed_from == NEVER
        )

    def _is_only_carried(self, copy: Copy, uses: TemporaryUses, loop: Operation) -> bool:
        """The new buffer is used after the copy, and lives on as one argument and its result.

        It is yielded as it is: a transposed view would be read in another order than it is written.
        """
        for value, users in uses.users_of.items():
            is_direct = self.views.base(value) is uses.buffer
            others = (user for user in users if is_direct and user is not copy.op)
            if not all(self.order.dominates(copy.op, user) for user in others):
                return False
            is_forwarded = any(user in self.buffers.flow.forwards_from for user in users)
            if is_forwarded and self.views.without_casts(value) is not uses.buffer:
                return False
        arguments = [value for value in uses.forwarded if isinstance(value, BlockArgument)]
        results = [value for value in uses.forwarded if isinstance(value, OpResult)]
        owners = [value.owner for value in (*arguments, *results)]
        return owners == [copy.op.parent, loop]

    def _is_read_before_next_write(
        self, copy: Copy, scratch: Root, new: Root, loop: Operation
    ) -> bool:
        """Each iteration is done with the old buffer by the time that it writes the scratch one."""
        start, end = self.order.start[loop], self.order.end(loop)
        if any(write.op is not copy.op for write in self.timeline.writes(new, start, end)):
            return False
        writes = list(self.timeline.writes(scratch, start, end))
        if not writes or writes[-1].point > self.order.start[copy.op]:
            return False
        since = self.order.start[self.order.outermost(writes[0].op, copy.op)]
        for read in self.timeline.reads(new, since, end):
            is_new = read.buffer is not None and self.views.base(read.buffer).owner is new.op
            if not is_new and not self._is_in_place(read, writes, copy):
                return False
        return True

    def _is_in_place(self, read: Access, writes: list[Access], copy: Copy) -> bool:
        """Whether the first write makes each element from the same one of the old buffer."""
        first, *others = writes
        op = self.footprints.visitor(first, copy.source)
        if read.buffer is None or op is None or op.parent is not copy.op.parent:
            return False
        is_alone = not others or others[0].point > self.order.end(op)
        old = self.views.base(read.buffer)
        return is_alone and self.footprints.is_elementwise(read, old, first, copy.source)
