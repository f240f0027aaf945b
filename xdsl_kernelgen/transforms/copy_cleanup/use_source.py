"""The source of a copy stands in for the temporary that it is copied to.

    %t = memref.alloc()
    memref.copy %source, %t
    read(%t)                    =>      read(%source)
    memref.dealloc %t

The temporary may be written too, if the source is local and dead after the copy. If it holds other
things at other times, it stays for those:

    memref.copy %source, %t
    linalg.exp ins(%t) outs(%t) =>      linalg.exp ins(%source) outs(%t)
"""

from __future__ import annotations

from xdsl_kernelgen.analysis.buffers.contents import Contents, goes_in_step
from xdsl_kernelgen.analysis.buffers.model import Access, Origin, Root
from xdsl_kernelgen.analysis.buffers.ops import defining_place, is_copy
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.analysis.order import NEVER
from xdsl_kernelgen.transforms.copy_cleanup.plan import Copy, Plan, Rule, Window, require_private
from xdsl_kernelgen.transforms.copy_cleanup.retyping import fit
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import Replacement
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporaries, Temporary
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class UseSource(Rule):
    def __init__(self, timeline: Timeline, temporaries: Temporaries) -> None:
        super().__init__(timeline, temporaries)
        self._seen: set[Root] = set()

    def plan(self, copy: Copy) -> Plan | None:
        if (root := self.temporaries.root_of(copy.target)) is None:
            return None
        # Its later contents may go into other buffers, but not from a part of the source.
        whole = root not in self._seen and self.temporaries.root_of(copy.source) is not None
        self._seen.add(root)
        return self.plan_whole_or_part(copy, root, self._plan_for, whole=whole)

    def _plan_for(self, copy: Copy, contents: Contents) -> Plan:
        self._require_first_access(copy, contents)
        require_private(copy, contents, "target")
        self._require_update_is_read(contents)
        is_written = self._require_source_unchanged_or_dead(copy, contents)
        if contents.root in self.buffers.roots_of(copy.source):
            raise Refusal("its source may be a part of its target")
        temporary = self.temporaries.of(contents)
        temporary.require_replaceable("target")
        self._require_copy_before_uses(copy, temporary)
        window = self.until_last_use(copy.source, copy, temporary)
        self._require_source_left_alone(copy, temporary, window)
        self._require_no_larger_buffer_kept(copy, temporary)
        fitted = fit(temporary, copy.source, copy.target, copy.reshapes, "source", self.views)
        moves = self.moves(copy, temporary, fitted, "source")
        return Plan(
            "its dead source is used in place" if is_written else "its readers use the source",
            moves.assumes or self.timeline.relies_on_assumption(*window, reads=False),
            Replacement(temporary, fitted, moves),
        )

    def _require_first_access(self, copy: Copy, contents: Contents) -> None:
        first = contents.first_access()
        if first is not None and first.op is not copy.op:
            raise Refusal("its target is already used at {at}", first.op)

    def _require_update_is_read(self, contents: Contents) -> None:
        """An update that nothing reads is dead code, which TensorFlow's pass leaves as it is."""
        root, end, last = contents.root, contents.end, self.timeline.last_read(contents.root)
        if end is None or last is None or last.op is not end.op or root.op is None:
            return
        if root.is_private and not self.order.repeats(end.op, root.op):
            raise Refusal("its target is updated at {at}, and nothing reads that", end.op)

    def _require_source_unchanged_or_dead(self, copy: Copy, contents: Contents) -> bool:
        """Returns whether the temporary is written, so that the source will be."""
        write = next(contents.writes(after=copy.op), None)
        if write is not None and not self._can_clobber_source(copy):
            is_sure = write.roots == [contents.root]
            verb = "is" if is_sure else "may be"
            reason = f"its target {verb} written at {{at}}, and its source must not change"
            is_sure = is_sure and self.surely_touches(write, copy.target)
            is_certain = is_sure and not self._is_copied_back(copy, contents.root)
            raise Refusal(reason, write.op, is_certain=is_certain)
        return write is not None

    def _is_copied_back(self, copy: Copy, root: Root) -> bool:
        last = self.timeline.last_read(root)
        if last is None or not is_copy(last.op):
            return False
        return self.buffers.roots_of(last.op.operands[1]) == self.buffers.roots_of(copy.source)

    def _can_clobber_source(self, copy: Copy) -> bool:
        root, *others = self.buffers.roots_of(copy.source)
        if (
            others
            or not self.is_dead_after(root, copy.op)
            or not self.views.is_injective(copy.source)
        ):
            return False
        return self.timeline.next_write(root, self.order.end(copy.op)) is None

    def _require_copy_before_uses(self, copy: Copy, temporary: Temporary) -> None:
        """Views and sizes may be taken earlier in the copy's block. The source moves above them."""
        if temporary.merges and len(self.buffers.roots_of(copy.source)) > 1:
            raise Refusal("both its source and its target are among a choice of buffers")
        for op in (*temporary.merge_places(), *temporary.users):
            is_early = self.order.is_in(op, copy.op.parent) and op not in self.buffers.accesses
            if op is not copy.op and not is_early and not self.order.dominates(copy.op, op):
                raise Refusal("its target is used at {at}, on a path without the copy", op)
        for op in temporary.merge_places():
            if not self.order.dominates(copy.op, op):
                raise Refusal("its target is passed on to {op} at {at}", op)

    def _require_source_left_alone(self, copy: Copy, temporary: Temporary, window: Window) -> None:
        for write in self.others_touching(window, copy, reads=False):
            if not self._updates_source_in_place(write, copy, temporary):
                raise self.conflict("source", copy.source, write, "before the last read")

    def _require_no_larger_buffer_kept(self, copy: Copy, temporary: Temporary) -> None:
        """Deallocation will free the source's buffer in the last block that uses a part of it."""
        will_be_freed = any(
            root.origin not in (Origin.ARGUMENT, Origin.GLOBAL) and root.freed_from == NEVER
            for root in self.buffers.roots_of(copy.source)
        )
        if not will_be_freed or self.temporaries.root_of(copy.source) is not None:
            return
        outermost = self.order.ancestors(copy.op, defining_place(self.views.origin(copy.source)))
        last = temporary.users[-1]
        if not self.order.is_in(last, outermost[-1].parent):
            reason = "all of its source's buffer would live on for {op} at {at}, and raise the peak"
            raise Refusal(reason, last)

    def _updates_source_in_place(self, write: Access, copy: Copy, temporary: Temporary) -> bool:
        """Whether the last reader writes the source, each element after it has read that one."""
        if write.op is not temporary.users[-1] or write.op.parent is not copy.op.parent:
            return False
        if copy.reshapes or write.buffer is None or not self.views.is_injective(copy.source):
            return False
        return self.views.are_same(write.buffer, copy.source) and all(
            use.buffer and self.views.are_same(use.buffer, copy.target) and goes_in_step(use, write)
            for use in self.buffers.accesses[write.op]
            if temporary.root in use.roots
        )
