"""A copy of a buffer that holds only a broadcast, such as of a bias, becomes a second broadcast.

    linalg.broadcast ins(%bias) outs(%source)
    memref.copy %source, %target                =>      linalg.broadcast ins(%bias) outs(%target)

That reads less than the copy did. The first one goes if nothing else reads what it wrote.
"""

from __future__ import annotations

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers.ops import is_broadcast
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.transforms.copy_cleanup.plan import Copy, Plan, Window
from xdsl_kernelgen.transforms.copy_cleanup.refill import Refill
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import CopyRewriter
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class Rebroadcast(Refill):
    def plan(self, copy: Copy) -> Plan | None:
        first = self.last_full_write(copy)
        if first is None or not is_broadcast(first) or not self._fits_target(first, copy):
            return None
        if (plan := self.single_write(copy)) is not None:
            return plan
        stretch = self.order.start[first], self.order.horizon(copy.op, first)
        small, large = Window(first.operands[0], *stretch), Window(copy.source, *stretch)
        for write in self.touching(small, reads=False):
            reason = "what its source is broadcast from may be changed by {op} at {at}"
            raise Refusal(reason, write.op)
        for write in self.touching(large, reads=False):
            if write.op is not first:
                raise self.conflict("source", copy.source, write, "after it is broadcast")

        def rewrite(rewriter: CopyRewriter) -> None:
            second = first.clone()
            second.operands[1] = copy.target
            self.write_again(copy, second, first, rewriter)

        return Plan(
            f"its source holds only the broadcast at {position_of(first).short}, which is repeated",
            any(self.timeline.relies_on_assumption(*each, reads=False) for each in (small, large)),
            rewrite=rewrite,
        )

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
