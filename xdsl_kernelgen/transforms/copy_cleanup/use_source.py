"""The source of a copy stands in for the temporary that it is copied to.

    %t = memref.alloc()
    memref.copy %source, %t
    read(%t)                    =>      read(%source)
    memref.dealloc %t

The temporary may be written too, if the source is local and dead after the copy.
"""

from __future__ import annotations

from xdsl_kernelgen.analysis.buffers.model import Root
from xdsl_kernelgen.transforms.copy_cleanup.plan import Copy, Plan, Rule
from xdsl_kernelgen.transforms.copy_cleanup.refusal import RefusalError
from xdsl_kernelgen.transforms.copy_cleanup.retyping import fit
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporary, require_private


class UseSource(Rule):
    def plan(self, copy: Copy) -> Plan | None:
        if (root := self.temporaries.root_of(copy.target)) is None:
            return None
        self._require_first_access(copy, root)
        require_private(root, "target")
        is_written = self._require_source_unchanged_or_dead(copy, root)
        if root in self.buffers.roots_of(copy.source):
            raise RefusalError("its source may be a part of its target")
        temporary = self.temporaries.of(root, "target")
        self._require_copy_before_uses(copy, temporary)
        window = self.until_last_use(copy.source, copy, temporary)
        for access in self.others_touching(window, copy, reads=False):
            raise self.conflict("source", copy.source, access, "before the last read")
        fitted = fit(temporary, copy.source, "source", self.views)
        moves = self.moves(copy, temporary, fitted, "source")
        return Plan(
            "its dead source is used in place" if is_written else "its readers use the source",
            self.timeline.relies_on_assumption(*window, reads=False),
            (temporary, fitted, moves),
        )

    def _require_first_access(self, copy: Copy, root: Root) -> None:
        first = self.timeline.first_access(root)
        if first is not None and first.op is not copy.op:
            raise RefusalError("its target is already used at {at}", first.op)

    def _require_source_unchanged_or_dead(self, copy: Copy, root: Root) -> bool:
        """Returns whether the temporary is written, so that the source will be."""
        write = self.timeline.next_write(root, self.order.end(copy.op))
        if write is not None and not self._can_clobber_source(copy):
            verb = "is" if write.roots == [root] else "may be"
            reason = f"its target {verb} written at {{at}}, and its source must not change"
            raise RefusalError(reason, write.op)
        return write is not None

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
            raise RefusalError("both its source and its target are among a choice of buffers")
        for op in (*temporary.merge_places(), *temporary.users):
            is_early = self.order.is_in(op, copy.op.parent) and op not in self.buffers.accesses
            if op is not copy.op and not is_early and not self.order.dominates(copy.op, op):
                raise RefusalError("its target is used at {at}, on a path without the copy", op)
        for op in temporary.merge_places():
            if not self.order.dominates(copy.op, op):
                raise RefusalError("its target is passed on to {op} at {at}", op)
