"""The target of a copy stands in for the temporary that it is copied from.

    %t = memref.alloc()
    compute(%t)                 =>      compute(%target)
    memref.copy %t, %target
    memref.dealloc %t

If the temporary holds other things at other times, it stays for those. The computation may read
the target, if it is one op that reads each element just before it writes it.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.contents import Contents, contents_after, goes_in_step
from xdsl_kernelgen.analysis.buffers.model import Access, Root
from xdsl_kernelgen.analysis.buffers.ops import is_copy
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import Moves, is_initialiser
from xdsl_kernelgen.transforms.copy_cleanup.plan import Copy, Plan, Rule, Window, require_private
from xdsl_kernelgen.transforms.copy_cleanup.retyping import fit
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import Replacement
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporaries, Temporary
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class UseTarget(Rule):
    def __init__(self, timeline: Timeline, temporaries: Temporaries) -> None:
        super().__init__(timeline, temporaries)
        self._seen: set[Root] = set()

    def plan(self, copy: Copy) -> Plan | None:
        if (root := self.temporaries.root_of(copy.source)) is None:
            return None
        # All of a buffer is tried once, and not again for each contents that becomes its last.
        whole = root not in self._seen and self._holds_its_last(root, copy.op)
        if whole:
            self._seen.add(root)
        return self.plan_whole_or_part(copy, root, self.plan_for, whole=whole)

    def _holds_its_last(self, root: Root, op: Operation) -> bool:
        return self.timeline.next_write(root, self.order.start[op]) is None

    def takes_all_of_a_scratch_buffer(self, op: Operation) -> bool:
        """Such a copy should wait, since earlier contents could then go into no other target."""
        root = self.temporaries.root_of(op.operands[0])
        if root is None or not self._holds_its_last(root, op):
            return False
        contents = contents_after(self.timeline, op, root)
        if contents is None or contents.start is None:
            return False
        earlier = self.timeline.previous_write(root, contents.start.at)
        return earlier is not None and earlier.op.parent is op.parent

    def plan_for(self, copy: Copy, contents: Contents) -> Plan:
        require_private(copy, contents, "source")
        self._require_final(copy, contents)
        self._require_usable_target(copy, contents.root)
        temporary = self.temporaries.of(contents)
        self._require_confined(copy, contents, temporary)
        temporary.require_replaceable("source")
        if not self.views.is_injective(temporary.value):
            raise Refusal("elements of its source may overlap each other")
        first = contents.first_access()
        if first is None:
            raise Refusal("its source holds nothing")
        self._require_no_read_of_write_only(copy, contents)
        computing = self._since(first.op, copy.target, copy.op)
        fills = self._fills_in_the_way(copy, contents, computing)
        reading = self.until_last_use(copy.target, copy, temporary)
        for access in self.others_touching(reading, copy, reads=False):
            raise self.conflict("target", copy.target, access, "while the source is still read")
        fitted = fit(temporary, copy.target, copy.source, copy.reshapes, "target", self.views)
        moves = self.moves(copy, temporary, fitted, "target", fills)
        self.require_unguarded(computing, copy.op)
        filling = [self._require_free_to_move(fill, moves, copy, fills) for fill in fills]
        assumes = moves.assumes or self.timeline.relies_on_assumption(*reading, reads=False)
        assumes |= any(self.timeline.relies_on_assumption(*w) for w in (computing, *filling))
        what = "its source is computed straight into the target"
        return Plan(what, assumes, Replacement(temporary, fitted, moves))

    def _require_final(self, copy: Copy, contents: Contents) -> None:
        if (write := next(contents.writes(after=copy.op), None)) is not None:
            is_update = write.reads and self.surely_touches(write, copy.source)
            raise Refusal("its source is written again at {at}", write.op, is_certain=is_update)

    def _since(self, early: Operation, buffer: SSAValue, write: Operation) -> Window:
        """`write` is to write `buffer` as soon as `early` runs."""
        start = self.order.start
        return Window(buffer, start[self.order.ancestors(early, write)[-1]], start[write])

    def _require_usable_target(self, copy: Copy, root: Root) -> None:
        targets = self.buffers.roots_of(copy.target)
        if root in targets:
            raise Refusal("its target may be a part of its source")
        if any(target.is_constant for target in targets):
            raise Refusal("its target is a constant")
        if not self.views.is_injective(copy.target):
            raise Refusal("elements of its target may overlap each other")

    def _require_confined(self, copy: Copy, contents: Contents, temporary: Temporary) -> None:
        """The temporary's contents must be made and used within one run of the copy's block."""
        block = copy.op.parent
        if any(value.owner is block for value in temporary.merges):
            reason = "its source is carried into the next iteration of {op} at {at}"
            raise Refusal(reason, copy.op.parent_op())
        for op in (*temporary.users[:1], *temporary.users[-1:], *temporary.merge_places()):
            if not self.order.is_in(op, block):
                raise Refusal("its source is used at {at}, outside the copy's block", op)
        is_repeated = self.order.repeats(copy.op, temporary.alloc)
        if is_repeated and self._initialiser(copy, contents) is None:
            raise Refusal("its source may keep data from the previous iteration")

    def _initialiser(self, copy: Copy, contents: Contents) -> Access | None:
        """The first access, if that sets every element before any is read."""
        write, read = next(contents.writes(), None), next(contents.reads(), None)
        if write is None or write.op.parent is not copy.op.parent:
            return None
        is_unread = read is None or read.at > self.order.end(write.op)
        return write if is_unread and self.timeline.overwrites_all(write) else None

    def _require_no_read_of_write_only(self, copy: Copy, contents: Contents) -> None:
        if any(map(self.overlap.is_write_only, self.buffers.roots_of(copy.target))):
            for read in contents.reads():
                if read.op is not copy.op:
                    raise Refusal("its target is write-only, but {op} at {at} reads", read.op)

    def _fills_in_the_way(self, copy: Copy, contents: Contents, window: Window) -> list[Operation]:
        """Nothing may touch the target while the source is computed, but fills can move up."""
        fills: dict[Operation, None] = {}
        for access in self.others_touching(window, copy, reads=True):
            if self._will_update_in_place(access, copy, contents):
                continue
            if access.op.parent is not copy.op.parent or not is_initialiser(access.op):
                raise self.conflict("target", copy.target, access, "while the source is computed")
            fills[access.op] = None
        return [*fills]

    def _will_update_in_place(self, read: Access, copy: Copy, contents: Contents) -> bool:
        """Whether `read` makes the source from the target, each element from the same one."""
        write = self._initialiser(copy, contents)
        if write is None or read.buffer is None or copy.reshapes:
            return False
        last = self.order.end(write.op)
        is_alone = all(
            each is write for each in self.timeline.writes(contents.root, write.at, last)
        )
        is_elementwise = goes_in_step(read, write) or (read.op is write.op and is_copy(read.op))
        return is_alone and is_elementwise and self.views.are_same(read.buffer, copy.target)

    def _require_free_to_move(
        self, fill: Operation, moves: Moves, copy: Copy, fills: Sequence[Operation]
    ) -> Window:
        """Returns the window that `fill` moves across."""
        window = self._since(moves.anchor, fill.operands[-1], fill)
        self.require_unguarded(window, fill)
        if any(access.op not in fills for access in self.others_touching(window, copy, reads=True)):
            reason = "its target is filled at {at} while the source is computed"
            raise Refusal(f"{reason}, and that cannot move up", fill)
        return window
