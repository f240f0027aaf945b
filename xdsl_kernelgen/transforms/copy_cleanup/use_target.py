"""The target of a copy stands in for the temporary that it is copied from.

%t = memref.alloc()
compute(%t)                 =>      compute(%target)
memref.copy %t, %target
memref.dealloc %t
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import memref
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen import facts
from xdsl_kernelgen.analysis.buffers.model import Access, Root
from xdsl_kernelgen.analysis.buffers.ops import is_copy, overwrites
from xdsl_kernelgen.analysis.buffers.views import without_casts
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import Moves, is_initialiser
from xdsl_kernelgen.transforms.copy_cleanup.plan import Copy, Plan, Rule, Window
from xdsl_kernelgen.transforms.copy_cleanup.refusal import RefusalError
from xdsl_kernelgen.transforms.copy_cleanup.retyping import fit
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporary, require_private

_RESHAPES = (memref.CastOp, memref.CollapseShapeOp, memref.ExpandShapeOp)


class UseTarget(Rule):
    def plan(self, copy: Copy) -> Plan | None:
        whole = _before_reshapes(copy.source)
        is_reshaped = whole is not without_casts(copy.source)
        root = self.temporaries.root_of(whole)
        if root is None or (is_reshaped and element_count(whole.type) is None):
            return None
        require_private(root, "source")
        if (write := self.timeline.next_write(root, self.order.end(copy.op))) is not None:
            raise RefusalError("its source is written again at {at}", write.op)
        self._require_usable_target(copy, root)
        temporary = self.temporaries.of(root, "source")
        if not self.views.is_injective(temporary.value):
            raise RefusalError("elements of its source may overlap each other")
        first = self.timeline.first_access(root)
        assert first is not None
        self._require_confined(copy, temporary, first)
        self._require_no_read_of_write_only(copy, root)
        computing = self._since(first.op, copy.target, copy.op)
        fills = self._fills_in_the_way(copy, temporary, first, computing)
        reading = self.until_last_use(copy.target, copy, temporary)
        for access in self.others_touching(reading, copy, reads=False):
            raise self.conflict("target", copy.target, access, "while the source is still read")
        fitted = fit(temporary, copy.target, "target", self.views, is_reshaped)
        moves = self.moves(copy, temporary, fitted, "target", fills)
        self._require_unguarded(computing, copy.op)
        filling = [self._require_free_to_move(fill, moves, copy, fills) for fill in fills]
        assumes = self.timeline.relies_on_assumption(*reading, reads=False)
        assumes |= any(self.timeline.relies_on_assumption(*w) for w in (computing, *filling))
        what = "its source is computed straight into the target"
        return Plan(what, assumes, (temporary, fitted, moves))

    def _since(self, early: Operation, buffer: SSAValue, write: Operation) -> Window:
        """`write` is to write `buffer` as soon as `early` runs."""
        start = self.order.start
        return Window(buffer, start[self.order.ancestors(early, write)[-1]], start[write])

    def _require_usable_target(self, copy: Copy, root: Root) -> None:
        targets = self.buffers.roots_of(copy.target)
        if root in targets:
            raise RefusalError("its target may be a part of its source")
        if any(target.is_constant for target in targets):
            raise RefusalError("its target is a constant")
        if not self.views.is_injective(copy.target):
            raise RefusalError("elements of its target may overlap each other")

    def _require_confined(self, copy: Copy, temporary: Temporary, first: Access) -> None:
        """The temporary's contents must be made and used within one run of the copy's block."""
        block = copy.op.parent
        for op in (temporary.users[0], temporary.users[-1], *temporary.merge_places()):
            if not self.order.is_in(op, block):
                raise RefusalError("its source is used at {at}, outside the copy's block", op)
        if any(value.owner is block for value in temporary.merges):
            raise RefusalError("its source is carried into the next iteration")
        is_repeated = self.order.repeats(copy.op, temporary.alloc)
        if is_repeated and not self._initialises(first, copy, temporary):
            raise RefusalError("its source may keep data from the previous iteration")

    def _initialises(self, first: Access, copy: Copy, temporary: Temporary) -> bool:
        if first.operand is None or first.op.parent is not copy.op.parent:
            return False
        is_whole = without_casts(first.op.operands[first.operand]) is temporary.value
        is_unread = self.timeline.reads(temporary.root)[0].at > self.order.end(first.op)
        return is_whole and is_unread and overwrites(first.op, first.operand)

    def _require_no_read_of_write_only(self, copy: Copy, root: Root) -> None:
        if any(map(self.overlap.is_write_only, self.buffers.roots_of(copy.target))):
            for read in self.timeline.reads(root):
                if read.op is not copy.op:
                    raise RefusalError("its target is write-only, but {op} at {at} reads", read.op)

    def _fills_in_the_way(
        self, copy: Copy, temporary: Temporary, first: Access, computing: Window
    ) -> list[Operation]:
        """Nothing may touch the target while the source is computed, but fills can move up."""
        fills: dict[Operation, None] = {}
        for access in self.others_touching(computing, copy, reads=True):
            if access.op is first.op and self._will_copy_target_to_itself(first, copy, temporary):
                continue
            if access.op.parent is not copy.op.parent or not is_initialiser(access.op):
                raise self.conflict("target", copy.target, access, "while the source is computed")
            fills[access.op] = None
        return [*fills]

    def _will_copy_target_to_itself(self, first: Access, copy: Copy, temporary: Temporary) -> bool:
        if not is_copy(first.op) or without_casts(copy.source) is not temporary.value:
            return False
        copied_in, _ = first.op.operands
        return self._initialises(first, copy, temporary) and self.views.are_same(
            copied_in, copy.target
        )

    def _require_unguarded(self, window: Window, write: Operation) -> None:
        stop = self.timeline.stop_between(window.low, window.high)
        if stop is not None and not self.overlap.is_always_valid(window.buffer, write):
            raise RefusalError("its target may not be valid until {op} at {at} has passed", stop)

    def _require_free_to_move(
        self, fill: Operation, moves: Moves, copy: Copy, fills: Sequence[Operation]
    ) -> Window:
        """Returns the window that `fill` moves across."""
        window = self._since(moves.anchor, facts.parts(fill)["outs"][0], fill)
        self._require_unguarded(window, fill)
        if any(access.op not in fills for access in self.others_touching(window, copy, reads=True)):
            reason = "its target is filled at {at} while the source is computed"
            raise RefusalError(f"{reason}, and that cannot move up", fill)
        return window


def _before_reshapes(value: SSAValue) -> SSAValue:
    while isinstance(value.owner, _RESHAPES):
        value = value.owner.operands[0]
    return value
