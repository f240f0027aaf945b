"""The source of a copy replaces the temporary that it is copied to.

    %t = memref.alloc()
    memref.copy %source, %t
    read(%t)                    =>      read(%source)
    memref.dealloc %t

The temporary may be written too, if the source is local and dead after the copy. If it stores other
values at other times, it stays for those:

    memref.copy %source, %t
    linalg.exp ins(%t) outs(%t) =>      linalg.exp ins(%source) outs(%t)
"""

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import (
    Access,
    Root,
    RootKind,
    StoredValue,
    Window,
)
from xdsl_kernelgen.analysis.buffers.ops import defining_op, is_copy
from xdsl_kernelgen.analysis.order import NEVER
from xdsl_kernelgen.transforms.copy_cleanup.late_frees import can_be_delayed, require_room_until
from xdsl_kernelgen.transforms.copy_cleanup.retyping import plan_retyping
from xdsl_kernelgen.transforms.copy_cleanup.rules.base import Copy, CopyPlan, Rule, require_private
from xdsl_kernelgen.transforms.copy_cleanup.temporary import TemporaryUses
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class UseSource(Rule):
    """Lets the ops that use the target of a copy use its source."""

    def plan(self, copy: Copy) -> CopyPlan | None:
        if (root := self.buffers.temporary_of(copy.target)) is None:
            return None
        # If the source were only a part of a buffer, later values could not move on from there.
        is_whole = self.buffers.temporary_of(copy.source) is not None
        return self.plan_whole_or_stored_value(
            copy, "target", root, self._plan_for, try_whole_buffer=is_whole
        )

    def _plan_for(self, copy: Copy, stored: StoredValue) -> CopyPlan:
        self._require_first_access(copy, stored)
        require_private(copy, stored, "target")
        self._require_update_is_read(stored)
        write = next(stored.writes(after=copy.op), None)
        if write is not None:
            self._require_source_may_change(copy, stored.root, write)
        if stored.root in self.buffers.roots_of(copy.source):
            raise Refusal("its source may be a part of its target")
        uses = self.temporaries.uses_of(stored)
        uses.require_replaceable("target")
        self._require_copy_before_uses(copy, uses)
        while_read = self.writes_until_last_use(copy.source, copy, uses)
        frees = self._frees_in_the_way(copy, uses, while_read)
        self._require_no_larger_buffer_kept(copy, uses)
        retyping = plan_retyping(
            uses, copy.source, copy.target, copy.reshapes, "source", self.views
        )
        replacement = self.plan_replacement(copy, uses, retyping, "source")
        return CopyPlan(
            "its dead source is used in place" if write else "its readers use the source",
            any(map(self.timeline.relies_on_noalias, [while_read, *replacement.moves.loads])),
            replacement._replace(late_frees=frees),
        )

    def _require_first_access(self, copy: Copy, stored: StoredValue) -> None:
        first = stored.first_access()
        if first is not None and first.op is not copy.op:
            raise Refusal("its target is already used at {at}", first.op)

    def _require_update_is_read(self, stored: StoredValue) -> None:
        """An update that nothing reads is dead code, which TensorFlow's pass leaves as it is."""
        root, end, last = stored.root, stored.end, self.timeline.last_read(stored.root)
        if end is None or last is None or last.op is not end.op or root.op is None:
            return
        if root.is_private and not self.order.repeats(end.op, root.op):
            raise Refusal("its target is updated at {at}, and nothing reads that", end.op)

    def _require_source_may_change(self, copy: Copy, target: Root, write: Access) -> None:
        """`write` is to the temporary, and will be to the source."""
        if self._is_source_dead(copy):
            return
        is_to_target = write.roots == [target]
        verb = "is" if is_to_target else "may be"
        reason = f"its target {verb} written at {{at}}, and its source must not change"
        is_sure = is_to_target and self.cannot_move_elsewhere(write, copy.target)
        is_certain = is_sure and not self._is_copied_back(copy, target)
        raise Refusal(reason, write.op, is_certain=is_certain)

    def _is_copied_back(self, copy: Copy, target: Root) -> bool:
        last = self.timeline.last_read(target)
        if last is None or not is_copy(last.op):
            return False
        return self.buffers.roots_of(last.op.operands[1]) == self.buffers.roots_of(copy.source)

    def _is_source_dead(self, copy: Copy) -> bool:
        root, *others = self.buffers.roots_of(copy.source)
        if others or not self.is_dead_after(root, copy.op):
            return False
        is_written_later = self.timeline.next_write(root, self.order.end(copy.op)) is not None
        return not is_written_later and self.views.is_injective(copy.source)

    def _require_copy_before_uses(self, copy: Copy, uses: TemporaryUses) -> None:
        """Views and sizes may be taken earlier in the copy's block. The source moves above them."""
        if uses.forwarded and len(self.buffers.roots_of(copy.source)) > 1:
            raise Refusal("both its source and its target are among a choice of buffers")
        for op in (*uses.forwarding_ops(), *uses.users):
            is_early = self.order.is_in(op, copy.op.parent) and op not in self.buffers.flow.accesses
            if op is not copy.op and not is_early and not self.order.dominates(copy.op, op):
                raise Refusal("its target is used at {at}, on a path without the copy", op)
        for op in uses.forwarding_ops():
            if not self.order.dominates(copy.op, op):
                raise Refusal("its target is passed on to {op} at {at}", op)

    def _frees_in_the_way(self, copy: Copy, uses: TemporaryUses, window: Window) -> list[Operation]:
        """Those of the source that can move down. Any other write in the way is refused."""
        frees = []
        # For a whole buffer, `use_target` does as well, and keeps the later of the two frees.
        is_part = self.buffers.temporary_of(copy.source) is None
        for write in self.touching(window, ignoring=[copy.op]):
            if is_part and can_be_delayed(self.buffers, write, uses):
                require_room_until(write.op, self.order.outermost(uses.users[-1], write.op), uses)
                frees.append(write.op)
            elif not self._updates_source_in_place(write, copy, uses):
                raise self.conflict("source", copy.source, write, "before the last read", uses.root)
        return frees

    def _updates_source_in_place(self, write: Access, copy: Copy, uses: TemporaryUses) -> bool:
        """Whether the last reader writes the source, each element after it has read that one."""
        op = self.footprints.visitor(write, copy.source)
        if op is None or op.parent is not copy.op.parent:
            return False
        if not self.order.contains(op, uses.users[-1]) or not self.views.is_injective(copy.source):
            return False
        span = uses.root, self.order.start[op], self.order.end(op)
        return not any(self.timeline.writes(*span)) and all(
            self.footprints.is_elementwise(read, copy.target, write, copy.source)
            for read in self.timeline.reads(*span)
        )

    def _require_no_larger_buffer_kept(self, copy: Copy, uses: TemporaryUses) -> None:
        """Deallocation will free the source's buffer in the last block that uses a part of it."""
        will_be_freed = any(
            root.kind not in (RootKind.ARGUMENT, RootKind.GLOBAL) and root.freed_from == NEVER
            for root in self.buffers.roots_of(copy.source)
        )
        if not will_be_freed or self.buffers.temporary_of(copy.source) is not None:
            return
        outermost = self.order.outermost(copy.op, defining_op(self.views.base(copy.source)))
        last = uses.users[-1]
        if not self.order.is_in(last, outermost.parent):
            reason = "all of its source's buffer would live on for {op} at {at}, and raise the peak"
            raise Refusal(reason, last)
