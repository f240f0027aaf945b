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

from __future__ import annotations

from xdsl.dialects import memref
from xdsl.ir import BlockArgument, Operation, OpResult

from xdsl_kernelgen.analysis.buffers.carried import is_loop
from xdsl_kernelgen.analysis.buffers.contents import Contents, goes_in_step
from xdsl_kernelgen.analysis.buffers.model import Access, Root
from xdsl_kernelgen.analysis.buffers.ops import passes_on
from xdsl_kernelgen.analysis.order import NEVER
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import plan_moves
from xdsl_kernelgen.transforms.copy_cleanup.plan import Copy, Plan, Rule
from xdsl_kernelgen.transforms.copy_cleanup.retyping import fit
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import Replacement
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporary


class CarrySource(Rule):
    def plan(self, copy: Copy) -> Plan | None:
        loop = copy.op.parent_op()
        scratch, new = map(self.temporaries.root_of, (copy.source, copy.target))
        if loop is None or not is_loop(loop) or copy.reshapes:
            return None
        if scratch is None or new is None:
            return None
        if self.views.without_casts(copy.source).owner is not scratch.op:
            return None
        if not self._can_outlive_loop(scratch, new, loop):
            return None
        temporary = self.temporaries.of(Contents(self.timeline, new))
        if not self._is_only_carried(copy, temporary, loop):
            return None
        if not self._is_read_before_next_write(copy, scratch, new, loop):
            return None
        self.affine_symbols.require_kept(temporary, loop, "source")
        fitted = fit(temporary, copy.source, copy.target, False, "source", self.views)
        moves = plan_moves(self.timeline, temporary, copy.op, fitted.value, "source")
        return Plan(
            "the loop carries its source", replacement=Replacement(temporary, fitted, moves)
        )

    def _can_outlive_loop(self, scratch: Root, new: Root, loop: Operation) -> bool:
        """The scratch buffer serves this run of the loop alone, and nothing frees either."""
        assert scratch.op is not None
        assert new.op is not None
        return (
            isinstance(scratch.op, memref.AllocOp)
            and scratch.op.parent is loop.parent
            and scratch.op.memref.type == new.op.results[0].type
            and scratch.is_private
            and not scratch.merged
            and self.timeline.next_access(scratch, self.order.end(loop)) is None
            and new.op.parent_op() is loop
            and new.merged
            and new.escape is None
            and scratch.freed_from == new.freed_from == NEVER
        )

    def _is_only_carried(self, copy: Copy, temporary: Temporary, loop: Operation) -> bool:
        """The new buffer is used after the copy, and lives on as one argument and its result.

        It is yielded as it is: a transposed view would be read out of step with its writes.
        """
        for value, users in temporary.users_of.items():
            is_direct = self.views.origin(value) is temporary.value
            others = (user for user in users if is_direct and user is not copy.op)
            if not all(self.order.dominates(copy.op, user) for user in others):
                return False
            if (
                any(map(passes_on, users))
                and self.views.without_casts(value) is not temporary.value
            ):
                return False
        arguments = [value for value in temporary.merges if isinstance(value, BlockArgument)]
        results = [value for value in temporary.merges if isinstance(value, OpResult)]
        owners = [value.owner for value in (*arguments, *results)]
        return owners == [copy.op.parent, loop]

    def _is_read_before_next_write(
        self, copy: Copy, scratch: Root, new: Root, loop: Operation
    ) -> bool:
        """Each iteration is done with the old buffer by the time that it writes the scratch one."""
        body = self.order.start[loop], self.order.end(loop)
        if any(write.op is not copy.op for write in self.timeline.writes(new, *body)):
            return False
        writes = list(self.timeline.writes(scratch, *body))
        if not writes or writes[-1].at > self.order.start[copy.op]:
            return False
        since = self.order.start[self.order.ancestors(writes[0].op, copy.op)[-1]]
        for read in self.timeline.reads(new, since, body[1]):
            is_new = read.buffer is not None and self.views.origin(read.buffer).owner is new.op
            if not is_new and not self._is_in_place(read, writes, copy):
                return False
        return True

    def _is_in_place(self, read: Access, writes: list[Access], copy: Copy) -> bool:
        """Whether the first write makes each element from the same one of the old buffer."""
        first, *others = writes
        if read.buffer is None or first.buffer is None or first.op.parent is not copy.op.parent:
            return False
        is_alone = not others or others[0].at > self.order.end(first.op)
        old, scratch = map(self.views.without_casts, (read.buffer, first.buffer))
        is_whole = old is self.views.origin(old) and scratch is self.views.origin(scratch)
        return is_alone and is_whole and goes_in_step(read, first)
