"""A copy goes if nothing could tell that it ran.

    memref.copy %source, %target
    linalg.fill outs(%target)           =>      linalg.fill outs(%target)

So does one from a buffer to itself, one that nothing reads, and one of undefined elements.
"""

from xdsl_kernelgen.analysis.buffers import Root, RootKind, Window
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.transforms.copy_cleanup.rules.base import Copy, CopyPlan, Rule


class Needless(Rule):
    """Erases a copy that has no effect, and changes nothing else."""

    def plan(self, copy: Copy) -> CopyPlan | None:
        if self.views.are_same(copy.source, copy.target):
            return CopyPlan("it copies a buffer to itself")
        if all(self.is_dead_after(root, copy.op) for root in self.buffers.roots_of(copy.target)):
            return CopyPlan("its target is never read afterwards")
        if all(map(self._is_undefined, self.buffers.roots_of(copy.source))):
            return CopyPlan("its source is never written, so it holds nothing")
        if (plan := self._plan_if_overwritten(copy)) is not None:
            return plan
        if self.is_dead_store(copy.op):
            return CopyPlan("what it writes is never read")
        return None

    def _is_undefined(self, root: Root) -> bool:
        is_written = self.timeline.next_write(root, 0) is not None
        return root.kind is RootKind.TEMPORARY and not is_written and not root.escapes_through

    def _plan_if_overwritten(self, copy: Copy) -> CopyPlan | None:
        root = self.buffers.roots_of(copy.target)[0]
        write = self.timeline.next_write(root, self.order.end(copy.op))
        overwriter = self.footprints.overwriter(write, copy.target) if write else None
        if overwriter is None or overwriter.parent is not copy.op.parent:
            return None
        low, high = self.order.start[copy.op], self.order.end(overwriter)
        reads = Window(copy.target, low, high).only_reads()
        if self.timeline.may_be_touched(reads, ignoring=[copy.op]):
            return None
        summary = f"its target is overwritten at {position_of(overwriter).short} before it is read"
        return CopyPlan(summary, self.timeline.relies_on_noalias(reads))
