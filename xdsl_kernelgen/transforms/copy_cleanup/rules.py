"""The rules. Each returns a plan or raises `RefusalError`, and none changes the IR."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers.model import Access, Origin, Root
from xdsl_kernelgen.analysis.buffers.ops import is_copy, overwrites
from xdsl_kernelgen.analysis.buffers.timeline import (
    MAX_COMPARISONS,
    Timeline,
    TooManyAccessesError,
)
from xdsl_kernelgen.analysis.buffers.views import without_casts
from xdsl_kernelgen.analysis.order import Place
from xdsl_kernelgen.diagnostics import position_of
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.transforms.copy_cleanup.affine_symbols import AffineSymbols
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import Moves, is_initialiser, plan_moves
from xdsl_kernelgen.transforms.copy_cleanup.refusal import RefusalError
from xdsl_kernelgen.transforms.copy_cleanup.retyping import Fit, fit
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporary, require_private

_RESHAPES = ("memref.cast", "memref.collapse_shape", "memref.expand_shape")


class Plan(NamedTuple):
    """Erase a copy, and perhaps replace a temporary."""

    summary: str
    assumes: bool = False
    """Whether it is right only if some argument overlaps no other buffer."""
    replacement: tuple[Temporary, Fit, Moves] | None = None


class Rules:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline, self.views = timeline, timeline.views
        self.buffers, self.order = timeline.buffers, timeline.order
        self.temporaries: dict[Root, Temporary] = {}
        """A cache. Whoever changes the uses of a root drops its entry."""
        self._affine_symbols = AffineSymbols(self.buffers)

    def _temporary(self, root: Root, side: str) -> Temporary:
        if root not in self.temporaries:
            self.temporaries[root] = Temporary(root, self.buffers)
        if (free := self.temporaries[root].foreign_free) is not None:
            raise RefusalError(f"its {side} may be freed by {{op}} at {{at}}, with others", free)
        return self.temporaries[root]

    def allocated(self, value: SSAValue) -> Root | None:
        """The root of `value`, if that is all of a temporary."""
        value = without_casts(value)
        root = self.buffers.roots_of(value)[0]
        return root if root.origin is Origin.TEMPORARY and root.op is value.owner else None

    def _touching(self, value: SSAValue, low: Place, high: Place, reads: bool) -> Iterator[Access]:
        try:
            yield from self.timeline.touching(value, low, high, reads=reads)
        except TooManyAccessesError as error:
            reason = f"over {MAX_COMPARISONS} accesses to other parts, up to {{at}}, are in the way"
            raise RefusalError(reason, error.access.op) from None

    def _conflict(self, side: str, value: SSAValue, access: Access, when: str) -> RefusalError:
        verb = "freed" if access.frees else "written" if access.writes else "read"
        roots = self.buffers.roots_of(value)
        certain = (
            len(roots) == 1 and access.roots == [*roots] and roots[0] is not self.buffers.unknown
        )
        if certain and roots[0].escape is not access.op:
            return RefusalError(f"its {side} is {verb} at {{at}} {when}", access.op)
        return RefusalError(f"its {side} may be {verb} by {{op}} at {{at}} {when}", access.op)

    # A copy that does nothing

    def needless(self, copy: Operation) -> Plan | None:
        source, target = copy.operands
        if self.views.are_same(source, target):
            return Plan("it copies a buffer to itself")
        if all(self._is_dead_after(root, copy) for root in self.buffers.roots_of(target)):
            return Plan("its target is never read afterwards")
        if all(map(self._is_blank, self.buffers.roots_of(source))):
            return Plan("its source is never written, so it holds nothing")
        return self._overwritten(copy)

    def _is_blank(self, root: Root) -> bool:
        return (
            root.origin is Origin.TEMPORARY and not self.timeline.writes(root) and not root.escape
        )

    def _is_dead_after(self, root: Root, op: Operation) -> bool:
        """Whether nothing reads the contents that `root` has after `op`."""
        if not root.is_private or root.op is None:
            return False
        reads = self.timeline.reads(root)
        if not reads:
            return True
        comes_round = root.merged or self.order.repeats(op, root.op)
        return not comes_round and reads[-1].at <= self.order.start[op]

    def _overwritten(self, copy: Operation) -> Plan | None:
        target, after = copy.operands[1], self.order.end(copy)
        write = self.timeline.next_write(self.buffers.roots_of(target)[0], after)
        if write is None or write.operand is None or write.op.parent is not copy.parent:
            return None
        if not overwrites(write.op, write.operand):
            return None
        if not self.views.are_same(target, write.op.operands[write.operand]):
            return None
        window = (target, self.order.start[copy], self.order.end(write.op))
        try:
            if any(read.op is not copy for read in self.timeline.touching(*window, writes=False)):
                return None
        except TooManyAccessesError:
            return None
        assumes = self.timeline.relies_on_assumption(*window, writes=False)
        where = position_of(write.op).short
        return Plan(f"its target is overwritten at {where} before it is read", assumes)

    # Use the source in place of the target

    def use_source(self, copy: Operation, root: Root) -> Plan:
        """`root` is the temporary that is the target of `copy`."""
        order, timeline, source = self.order, self.timeline, copy.operands[0]
        first = timeline.first_access(root)
        if first is not None and first.op is not copy:
            raise RefusalError("its target is already used at {at}", first.op)
        write = timeline.next_write(root, order.end(copy))
        if write is not None and not self._can_clobber(source, copy):
            require_private(root, "target")
            verb = "is" if write.roots == [root] else "may be"
            reason = f"its target {verb} written at {{at}}, and its source must not change"
            raise RefusalError(reason, write.op)
        require_private(root, "target")
        if root in self.buffers.roots_of(source):
            raise RefusalError("its source may be a part of its target")
        temporary = self._temporary(root, "target")
        if temporary.merges and len(self.buffers.roots_of(source)) > 1:
            raise RefusalError("both its source and its target are among a choice of buffers")
        for op in (*temporary.merge_places(), *temporary.users):
            is_early = order.is_in(op, copy.parent) and op not in self.buffers.accesses
            if op is not copy and not order.dominates(copy, op) and not is_early:
                raise RefusalError("its target is used at {at}, on a path without the copy", op)
        for op in temporary.merge_places():
            if not order.dominates(copy, op):
                raise RefusalError("its target is passed on to {op} at {at}", op)
        window = (source, order.end(copy), order.horizon(temporary.users[-1], copy))
        for access in self._touching(*window, reads=False):
            if access.op is not copy:
                raise self._conflict("source", source, access, "before the last read")
        fitted = fit(temporary, source, "source", self.views)
        moves = self._moves(copy, temporary, fitted, "source")
        what = "its readers use the source" if write is None else "its dead source is used in place"
        assumes = timeline.relies_on_assumption(*window, reads=False)
        return Plan(what, assumes, (temporary, fitted, moves))

    def _can_clobber(self, source: SSAValue, copy: Operation) -> bool:
        root, *others = self.buffers.roots_of(source)
        if others or not self._is_dead_after(root, copy) or not self.views.is_injective(source):
            return False
        return self.timeline.next_write(root, self.order.end(copy)) is None

    def _moves(
        self,
        copy: Operation,
        temporary: Temporary,
        fitted: Fit,
        side: str,
        fills: tuple[Operation, ...] = (),
    ) -> Moves:
        anchor = self.order.ancestors(temporary.users[0], copy)[-1]
        static = all(element_count(v.type) is not None for v in (temporary.value, fitted.value))
        stop = self.timeline.stop_between(self.order.start[anchor], self.order.start[copy])
        if stop is not None and not static:
            raise RefusalError("the sizes may differ until {op} at {at} has passed", stop)
        self._affine_symbols.require_kept(temporary, anchor, side)
        return plan_moves(self.timeline, temporary, anchor, fitted.value, side, fills)

    # Compute straight into the target

    def computed(self, source: SSAValue) -> tuple[Root, bool] | None:
        """The temporary that `source` is all of, and whether it has been reshaped."""
        value = without_casts(source)
        while isinstance(value, OpResult) and value.op.name in _RESHAPES:
            value = value.op.operands[0]
        root, reshaped = self.allocated(value), value is not without_casts(source)
        if root is None or (reshaped and element_count(value.type) is None):
            return None
        return root, reshaped

    def use_target(self, copy: Operation, root: Root, reshaped: bool) -> Plan:
        """`root` is the temporary that is the source of `copy`."""
        order, timeline, target = self.order, self.timeline, copy.operands[1]
        require_private(root, "source")
        if (write := timeline.next_write(root, order.end(copy))) is not None:
            raise RefusalError("its source is written again at {at}", write.op)
        if root in self.buffers.roots_of(target):
            raise RefusalError("its target may be a part of its source")
        if any(each.is_constant for each in self.buffers.roots_of(target)):
            raise RefusalError("its target is a constant")
        if not self.views.is_injective(target):
            raise RefusalError("elements of its target may overlap each other")
        temporary = self._temporary(root, "source")
        if not self.views.is_injective(temporary.value):
            raise RefusalError("elements of its source may overlap each other")
        self._require_confined(copy, temporary)
        if any(map(timeline.overlap.is_write_only, self.buffers.roots_of(target))):
            for read in timeline.reads(root):
                if read.op is not copy:
                    raise RefusalError("its target is write-only, but {op} at {at} reads", read.op)
        first = timeline.first_access(root)
        assert first is not None
        before = (target, order.start[order.ancestors(first.op, copy)[-1]], order.start[copy])
        fills = self._fills_in_the_way(copy, first, temporary, before)
        after = (target, order.end(copy), order.horizon(temporary.users[-1], copy))
        for access in self._touching(*after, reads=False):
            if access.op is not copy:
                raise self._conflict("target", target, access, "while the source is still read")
        fitted = fit(temporary, target, "target", self.views, reshaped)
        moves = self._moves(copy, temporary, fitted, "target", fills)
        self._require_unguarded(target, first.op, copy)
        assumes = timeline.relies_on_assumption(*before)
        assumes |= timeline.relies_on_assumption(*after, reads=False)
        for fill in fills:
            self._require_unguarded(fill.operands[-1], moves.anchor, fill)
            window = (fill.operands[-1], order.start[moves.anchor], order.start[fill])
            for access in self._touching(*window, reads=True):
                if access.op not in fills:
                    raise RefusalError(_FILLED, fill)
            assumes |= timeline.relies_on_assumption(*window)
        what = "its source is computed straight into the target"
        return Plan(what, assumes, (temporary, fitted, moves))

    def _require_unguarded(self, target: SSAValue, early: Operation, write: Operation) -> None:
        """`write` is to write `target` as soon as `early` runs."""
        low = self.order.start[self.order.ancestors(early, write)[-1]]
        stop = self.timeline.stop_between(low, self.order.start[write])
        if stop is not None and not self.timeline.overlap.is_always_valid(target, write):
            raise RefusalError("its target may not be valid until {op} at {at} has passed", stop)

    def _require_confined(self, copy: Operation, temporary: Temporary) -> None:
        """The temporary's contents must be made and used within one run of the copy's block."""
        order, block = self.order, copy.parent
        for op in (temporary.users[0], temporary.users[-1], *temporary.merge_places()):
            if not order.is_in(op, block):
                raise RefusalError("its source is used at {at}, outside the copy's block", op)
        for value in temporary.merges:
            if value.owner is block:
                raise RefusalError("its source is carried into the next iteration")
        if order.repeats(copy, temporary.alloc):
            first = self.timeline.first_access(temporary.root)
            assert first is not None
            if not self._initialises(first, copy, temporary):
                raise RefusalError("its source may keep data from the previous iteration")

    def _initialises(self, first: Access, copy: Operation, temporary: Temporary) -> bool:
        if first.operand is None or first.op.parent is not copy.parent:
            return False
        reads = self.timeline.reads(temporary.root)
        whole = without_casts(first.op.operands[first.operand]) is temporary.value
        unread = reads[0].at > self.order.end(first.op)
        return whole and unread and overwrites(first.op, first.operand)

    def _fills_in_the_way(
        self,
        copy: Operation,
        first: Access,
        temporary: Temporary,
        window: tuple[SSAValue, Place, Place],
    ) -> tuple[Operation, ...]:
        """Nothing may touch the target while the source is computed, but fills can move up."""
        target = window[0]
        fills: dict[Operation, None] = {}
        copies_in = is_copy(first.op) and self._initialises(first, copy, temporary)
        copies_in = copies_in and self.allocated(copy.operands[0]) is temporary.root
        for access in self._touching(*window, reads=True):
            op = access.op
            if op is copy:
                continue
            if op is first.op and copies_in and self.views.are_same(op.operands[0], target):
                continue  # It will copy the target to itself.
            if op.parent is not copy.parent or not is_initialiser(op):
                raise self._conflict("target", target, access, "while the source is computed")
            fills[op] = None
        return tuple(fills)


_FILLED = "its target is filled at {at} while the source is computed, and that cannot move up"
