"""A copy goes if nothing could tell that it ran.

memref.copy %source, %target
linalg.fill outs(%target)           =>      linalg.fill outs(%target)
"""

from __future__ import annotations

from xdsl_kernelgen.analysis.buffers.model import Origin, Root
from xdsl_kernelgen.analysis.buffers.ops import overwrites
from xdsl_kernelgen.analysis.buffers.timeline import TooManyAccessesError
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.transforms.copy_cleanup.plan import Copy, Plan, Rule, Window


class Needless(Rule):
    def plan(self, copy: Copy) -> Plan | None:
        if self.views.are_same(copy.source, copy.target):
            return Plan("it copies a buffer to itself")
        if all(self.is_dead_after(root, copy.op) for root in self.buffers.roots_of(copy.target)):
            return Plan("its target is never read afterwards")
        if all(map(self._is_blank, self.buffers.roots_of(copy.source))):
            return Plan("its source is never written, so it holds nothing")
        if (plan := self._overwritten(copy)) is None and self.writes_in_vain(copy.op):
            return Plan("what it writes is never read")
        return plan

    def _is_blank(self, root: Root) -> bool:
        is_written = self.timeline.next_write(root, 0) is not None
        return root.origin is Origin.TEMPORARY and not is_written and not root.escape

    def _overwritten(self, copy: Copy) -> Plan | None:
        root = self.buffers.roots_of(copy.target)[0]
        write = self.timeline.next_write(root, self.order.end(copy.op))
        if write is None or write.operand is None or write.op.parent is not copy.op.parent:
            return None
        if not overwrites(write.op, write.operand):
            return None
        if not self.views.are_same(copy.target, write.op.operands[write.operand]):
            return None
        window = Window(copy.target, self.order.start[copy.op], self.order.end(write.op))
        try:
            if any(
                read.op is not copy.op for read in self.timeline.touching(*window, writes=False)
            ):
                return None
        except TooManyAccessesError:
            return None
        assumes = self.timeline.relies_on_assumption(*window, writes=False)
        where = position_of(write.op).short
        return Plan(f"its target is overwritten at {where} before it is read", assumes)
