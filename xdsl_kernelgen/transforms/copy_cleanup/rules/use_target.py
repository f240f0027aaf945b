"""The target of a copy replaces the temporary that it is copied from.

    %t = memref.alloc()
    compute(%t)                 =>      compute(%target)
    memref.copy %t, %target
    memref.dealloc %t

The target is then written earlier than it was, and is read where the temporary was. So:

    compute(%t)                 | While the source is computed, nothing else touches the target,
    memref.copy %t, %target     | and no op may end the program.
    read(%t)                    | While the source is still read, nothing writes the target.

Two kinds of access to the target may come before the copy. One is a fill, such as that of a
padding's border, which moves above the computation. The other is a read by the computation itself,
if that is one elementwise op: it becomes an update in place.

If the temporary stores other values at other times, it stays for those.
"""

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers import Access, Root, StoredValue, Window, is_elementwise
from xdsl_kernelgen.analysis.buffers.ops import is_copy
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import is_scalar_fill
from xdsl_kernelgen.transforms.copy_cleanup.retyping import plan_retyping
from xdsl_kernelgen.transforms.copy_cleanup.rules.base import Copy, CopyPlan, Rule, require_private
from xdsl_kernelgen.transforms.copy_cleanup.temporary import TemporaryUses
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class UseTarget(Rule):
    """Lets the ops that compute the source of a copy write its target."""

    def plan(self, copy: Copy) -> CopyPlan | None:
        if (root := self.buffers.temporary_of(copy.source)) is None:
            return None
        is_final = self._is_final(root, copy.op)
        return self.plan_whole_or_stored_value(
            copy, "source", root, self.plan_for, try_whole_buffer=is_final
        )

    def plan_for(self, copy: Copy, stored: StoredValue) -> CopyPlan:
        """The plan to put `stored` into the target."""
        require_private(copy, stored, "source")
        self._require_final(copy, stored)
        self._require_usable_target(copy, stored.root)
        uses = self.temporaries.uses_of(stored)
        self._require_within_block(copy, stored, uses)
        uses.require_replaceable("source")
        if not self.views.is_injective(uses.buffer):
            raise Refusal("elements of its source may overlap each other")
        if (first := stored.first_access()) is None:
            raise Refusal("its source holds nothing")
        self._require_no_read_of_write_only(copy, stored)

        while_computed = self._window(copy.target, first.op, copy.op)
        fills = self._fills_in_the_way(copy, stored, while_computed)
        while_read = self.writes_until_last_use(copy.target, copy, uses)
        self.require_untouched(while_read, "target", "while the source is still read", copy.op)

        retyping = plan_retyping(
            uses, copy.target, copy.source, copy.reshapes, "target", self.views
        )
        replacement = self.plan_replacement(copy, uses, retyping, "target", fills)
        self.require_no_guard(while_computed, copy.op)
        windows = [while_computed, while_read, *replacement.moves.loads]
        for fill in fills:
            crossed = self._window(fill.operands[-1], replacement.moves.anchor, fill)
            self._require_fill_can_cross(crossed, fill, copy, fills)
            windows.append(crossed)
        return CopyPlan(
            "its source is computed straight into the target",
            any(map(self.timeline.relies_on_noalias, windows)),
            replacement,
        )

    def goes_last(self, copy: Operation) -> bool:
        """Whether `copy` should be tried after the other copies of its function.

            compute(%t); memref.copy %t, %a
            compute(%t); memref.copy %t, %b

        If the second copy went first, `%b` would replace all of `%t`. The first copy would then be
        from `%b`, which may be no temporary, and would have to stay.
        """
        root = self.buffers.temporary_of(copy.operands[0])
        if root is None or not self._is_final(root, copy):
            return False
        nearest = next(self.timeline.full_overwrites(root, copy, later=False), None)
        if nearest is None or self.timeline.previous_write(root, nearest.point) is None:
            return False  # This is the common case, and quick to tell.
        stored = self.buffers.stored_value_after(copy, root)
        if stored is None or stored.start is None:
            return False
        earlier = self.timeline.previous_write(root, stored.start.point)
        return earlier is not None and earlier.op.parent is copy.parent

    def _is_final(self, root: Root, op: Operation) -> bool:
        """Whether nothing writes `root` after `op`."""
        return self.timeline.next_write(root, self.order.start[op]) is None

    def _window(self, buffer: SSAValue, first: Operation, last: Operation) -> Window:
        """From `first`, or the op around it in the block of `last`, up to `last`."""
        outermost = self.order.outermost(first, last)
        return Window(buffer, self.order.start[outermost], self.order.start[last])

    def _require_final(self, copy: Copy, stored: StoredValue) -> None:
        """A later write to the source would change the target too."""
        if (write := next(stored.writes(after=copy.op), None)) is not None:
            is_update = write.reads and self.surely_touches(write, copy.source)
            raise Refusal("its source is written again at {at}", write.op, is_certain=is_update)

    def _require_usable_target(self, copy: Copy, source: Root) -> None:
        targets = self.buffers.roots_of(copy.target)
        if source in targets:
            raise Refusal("its target may be a part of its source")
        if any(target.is_constant for target in targets):
            raise Refusal("its target is a constant")
        if not self.views.is_injective(copy.target):
            raise Refusal("elements of its target may overlap each other")

    def _require_within_block(self, copy: Copy, stored: StoredValue, uses: TemporaryUses) -> None:
        """The value must be made and used within one run of the copy's block."""
        block = copy.op.parent
        if any(value.owner is block for value in uses.forwarded):
            if self.order.has_cycle(block):
                raise Refusal("its source is carried into the next run of the copy's block")
            reason = "its source is carried into the next iteration of {op} at {at}"
            raise Refusal(reason, copy.op.parent_op())
        # The users are in order, so all are in the block if the first and the last are.
        for op in (*uses.users[:1], *uses.users[-1:], *uses.forwarding_ops()):
            if not self.order.is_in(op, block):
                raise Refusal("its source is used at {at}, outside the copy's block", op)
        is_repeated = self.order.repeats(copy.op, uses.alloc)
        if is_repeated and self._initialiser(copy, stored) is None:
            raise Refusal("its source may keep data from the previous iteration")

    def _initialiser(self, copy: Copy, stored: StoredValue) -> Access | None:
        """The first access to `stored`, if that sets every element before any is read."""
        write, read = next(stored.writes(), None), next(stored.reads(), None)
        if write is None or write.op.parent is not copy.op.parent:
            return None
        is_unread = read is None or read.point > self.order.end(write.op)
        return write if is_unread and self.timeline.is_full_overwrite(write) else None

    def _require_no_read_of_write_only(self, copy: Copy, stored: StoredValue) -> None:
        if any(map(self.buffers.aliasing.is_write_only, self.buffers.roots_of(copy.target))):
            for read in stored.reads():
                if read.op is not copy.op:
                    raise Refusal("its target is write-only, but {op} at {at} reads", read.op)

    def _fills_in_the_way(self, copy: Copy, stored: StoredValue, window: Window) -> list[Operation]:
        """The fills of the target in `window`. Any other access that is in the way is refused."""
        fills: dict[Operation, None] = {}
        for access in self.touching(window, ignoring=[copy.op]):
            if self._will_update_in_place(access, copy, stored):
                continue
            if access.op.parent is not copy.op.parent or not is_scalar_fill(access.op):
                raise self.conflict("target", copy.target, access, "while the source is computed")
            fills[access.op] = None
        return list(fills)

    def _will_update_in_place(self, read: Access, copy: Copy, stored: StoredValue) -> bool:
        """Whether `read` is by an elementwise op that makes the source from the target."""
        write = self._initialiser(copy, stored)
        if write is None or read.buffer is None or copy.reshapes:
            return False
        writes = self.timeline.writes(stored.root, write.point, self.order.end(write.op))
        is_alone = all(each is write for each in writes)
        is_in_place = is_elementwise(read, write) or (read.op is write.op and is_copy(read.op))
        return is_alone and is_in_place and self.views.are_same(read.buffer, copy.target)

    def _require_fill_can_cross(
        self, window: Window, fill: Operation, copy: Copy, fills: Sequence[Operation]
    ) -> None:
        self.require_no_guard(window, fill)
        if any(access.op not in fills for access in self.touching(window, ignoring=[copy.op])):
            reason = "its target is filled at {at} while the source is computed"
            raise Refusal(f"{reason}, and that cannot move up", fill)
