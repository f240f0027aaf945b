"""A copy of a buffer that holds only a broadcast, such as of a bias, becomes a second broadcast.

    linalg.broadcast ins(%bias) outs(%source)
    memref.copy %source, %target                =>      linalg.broadcast ins(%bias) outs(%target)

That reads less than the copy did. The first one goes if nothing else reads what it wrote.
"""

from itertools import islice

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import Access, Window
from xdsl_kernelgen.analysis.buffers.ops import is_broadcast, is_copy
from xdsl_kernelgen.analysis.buffers.timeline import MAX_COMPARISONS
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.transforms.copy_cleanup.peak import plan_growth
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import CopyRewriter
from xdsl_kernelgen.transforms.copy_cleanup.rules.base import Copy, CopyPlan
from xdsl_kernelgen.transforms.copy_cleanup.rules.refill import Refill
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class Rebroadcast(Refill):
    """Repeats into the target of a copy the broadcast that made its source."""

    def plan(self, copy: Copy) -> CopyPlan | None:
        first = self.last_full_write(copy)
        if first is None or not is_broadcast(first) or not self._fits_target(first, copy):
            return None
        if (plan := self.plan_single_write(copy)) is not None:
            return plan
        low, high = self.order.start[first], self.order.live_range_end(copy.op, first)
        small = Window(first.operands[0], low, high).only_writes()
        large = Window(copy.source, low, high).only_writes()
        for write in self.touching(small):
            reason = "what its source is broadcast from may be changed by {op} at {at}"
            raise Refusal(reason, write.op)
        self.require_untouched(large, "source", "after it is broadcast", first)
        growth = plan_growth(
            self.context.live_bytes,
            first,
            "source",
            first,
            copy.op,
            self._will_be_dead(first, copy),
        )

        def rewrite(rewriter: CopyRewriter) -> None:
            second = first.clone()
            second.operands[1] = copy.target
            self.write_again(copy, second, first, rewriter)

        return CopyPlan(
            f"its source holds only the broadcast at {position_of(first).short}, which is repeated",
            any(map(self.timeline.relies_on_noalias, [small, large])),
            rewrite=rewrite,
            growth=growth,
        )

    def _will_be_dead(self, first: Operation, copy: Copy) -> list[Access]:
        """The write of `first`, if only copies read it, which will become broadcasts too."""
        reads = self.timeline.reads(self.buffers.roots_of(copy.source)[0], self.order.start[first])
        is_only_copied = all(is_copy(read.op) for read in islice(reads, MAX_COMPARISONS))
        return self.buffers.flow.accesses[first][1:] if is_only_copied else []

    def _fits_target(self, first: Operation, copy: Copy) -> bool:
        written = first.operands[1]
        old, new = layouts.layout_of(written.type), layouts.layout_of(copy.target.type)
        return (
            self.views.are_same(written, copy.source)
            and not copy.reshapes
            and old is not None
            and new is not None
            and old.sizes == new.sizes
            and self.views.is_injective(copy.target)
            and self.can_be_stored_to(copy)
        )
