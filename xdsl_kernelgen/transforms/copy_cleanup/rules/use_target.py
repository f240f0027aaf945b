"""The target of a copy replaces the temporary that it is copied from.

    %t = memref.alloc()
    compute(%t)                 =>      compute(%target)
    memref.copy %t, %target
    memref.dealloc %t

The target is then written earlier than it was, and is read where the temporary was. So:

    compute(%t)                 | While the source is computed, nothing else touches the target,
    memref.copy %t, %target     | and no op may end the program.
    read(%t)                    | While the source is still read, nothing writes the target.

Two kinds of access to the target may come before the copy. One is an *initialiser*, which moves
above the computation: the fill of a padding, or the copy of the cache that gets a new row. The
other is a read by the computation itself, if that is elementwise: it becomes an update in place.

If the temporary stores other values at other times, it stays for those.
"""

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers import Access, Root, StoredValue, Window
from xdsl_kernelgen.analysis.buffers.ops import is_copy
from xdsl_kernelgen.analysis.buffers.stored_values import starts_a_value
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import is_initialiser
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
        initialisers = self._initialisers_in_the_way(copy, stored, while_computed)
        while_read = self.writes_until_last_use(copy.target, copy, uses)
        self.require_untouched(while_read, "target", "while the source is still read", copy.op)

        retyping = plan_retyping(
            uses, copy.target, copy.source, copy.reshapes, "target", self.views
        )
        replacement = self.plan_replacement(copy, uses, retyping, "target", initialisers)
        self.require_no_guard(while_computed, copy.op)
        windows = [while_computed, while_read, *replacement.moves.loads]
        for op in initialisers:
            windows += self._require_can_move_up(op, replacement.moves.anchor, copy, initialisers)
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
        return earlier is not None and self.order.is_in(earlier.op, copy.parent)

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
            is_update = write.reads and self.cannot_move_elsewhere(write, copy.source)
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
        if is_repeated and self._first_overwrite(copy, stored) is None:
            raise Refusal("its source may keep data from the previous iteration")

    def _first_overwrite(self, copy: Copy, stored: StoredValue) -> Access | None:
        """The first access to `stored`, if that sets every element before any is read."""
        write = stored.first_access()
        op = self.timeline.overwriter(write) if write else None
        if write is None or op is None or op.parent is not copy.op.parent:
            return None
        return write if starts_a_value(self.timeline, write) else None

    def _require_no_read_of_write_only(self, copy: Copy, stored: StoredValue) -> None:
        if any(map(self.buffers.aliasing.is_write_only, self.buffers.roots_of(copy.target))):
            for read in stored.reads():
                if read.op is not copy.op:
                    raise Refusal("its target is write-only, but {op} at {at} reads", read.op)

    def _initialisers_in_the_way(
        self, copy: Copy, stored: StoredValue, window: Window
    ) -> list[Operation]:
        """Those of the target in `window`. Any other access that is in the way is refused."""
        found: dict[Operation, None] = {}
        for access in self.touching(window, ignoring=[copy.op]):
            if self._will_update_in_place(access, copy, stored):
                continue
            if not self._initialises_target(access, copy, stored.root):
                when = "while the source is computed"
                raise self.conflict("target", copy.target, access, when, stored.root)
            found[access.op] = None
        return list(found)

    def _initialises_target(self, access: Access, copy: Copy, source: Root) -> bool:
        op = access.op
        if not access.writes or op.parent is not copy.op.parent or not is_initialiser(op):
            return False
        return all(source not in each.roots for each in self.buffers.flow.accesses[op])

    def _will_update_in_place(self, read: Access, copy: Copy, stored: StoredValue) -> bool:
        """Whether `read` is by an elementwise op that makes the source from the target."""
        write = self._first_overwrite(copy, stored)
        if write is None or read.buffer is None or copy.reshapes:
            return False
        if read.op is write.op and is_copy(read.op):
            return self.views.are_same(read.buffer, copy.target)
        return self.footprints.is_elementwise(read, copy.target, write, copy.source)

    def _require_can_move_up(
        self, op: Operation, anchor: Operation, copy: Copy, moved: Sequence[Operation]
    ) -> list[Window]:
        """Nothing that an initialiser crosses may touch what it writes, or write what it reads."""
        windows = [self._window(op.operands[-1], anchor, op)]
        if is_copy(op):
            windows.append(self._window(op.operands[0], anchor, op).only_writes())
            self.require_sizes_agree(anchor, Copy.of(op), *op.operands)
        for window in windows:
            self.require_no_guard(window, op)
            if any(access.op not in moved for access in self.touching(window, ignoring=[copy.op])):
                verb = "copied to" if is_copy(op) else "filled"
                reason = f"its target is {verb} at {{at}} while the source is computed"
                raise Refusal(f"{reason}, and that cannot move up", op)
        return windows
