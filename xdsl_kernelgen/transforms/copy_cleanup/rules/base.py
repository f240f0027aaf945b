"""What a rule is given, what it answers, and the conditions that several rules share.

A *window* is a buffer and a range of program points, about which a rule asks the timeline. A
*guard* is an op that may end the program, such as an assertion. An argument named `side` is
"source" or "target", and only serves to word a refusal.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers import (
    Access,
    FunctionBuffers,
    Root,
    RootKind,
    StoredValue,
    Window,
)
from xdsl_kernelgen.analysis.buffers.ops import is_copy, keeps_shape
from xdsl_kernelgen.analysis.buffers.timeline import MAX_COMPARISONS, TooManyAccessesError
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.transforms.copy_cleanup.affine_symbols import AffineSymbols
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import plan_moves
from xdsl_kernelgen.transforms.copy_cleanup.live_bytes import CalleePeaks, Growth, LiveBytes
from xdsl_kernelgen.transforms.copy_cleanup.peak import plan_takeover
from xdsl_kernelgen.transforms.copy_cleanup.retyping import Retyping, require_same_space
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import CopyRewriter, Replacement
from xdsl_kernelgen.transforms.copy_cleanup.temporary import TemporaryUses, UsesCache
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class Copy(NamedTuple):
    """A `memref.copy`, or a linalg op that does the same."""

    op: Operation
    source: SSAValue
    target: SSAValue
    reshapes: bool = False
    """Whether it adds or drops dimensions of size 1."""

    @staticmethod
    def of(op: Operation) -> Copy:
        source, target = op.operands
        return Copy(op, source, target, not keeps_shape(op))


class CopyPlan(NamedTuple):
    """How a copy goes. With only a `summary`, it is simply erased."""

    summary: str
    """The remark says "copy removed: " and then this."""
    relies_on_noalias: bool = False
    """Whether it is right only if some argument overlaps no other buffer."""
    replacement: Replacement | None = None
    """A temporary that is replaced before the copy is erased."""
    rewrite: Callable[[CopyRewriter], None] | None = None
    """Any other edit. It erases the copy itself."""
    growth: Growth | None = None
    """A live range that `rewrite` makes longer."""
    saves_its_bytes: bool = True
    """False if another copy takes them over."""
    failed_attempt: tuple[str, Root] | None = None
    """A side of the copy and its temporary, if the rule could replace only a part of that."""


class RuleContext:
    """What all the rules know of one function."""

    def __init__(self, buffers: FunctionBuffers, has_linalg: bool, peaks: CalleePeaks) -> None:
        self.buffers, self.peaks = buffers, peaks
        self.live_bytes = LiveBytes(buffers, peaks)
        self.has_linalg = has_linalg
        """Whether the input has a linalg op, so that the user's pipeline can lower a new one."""
        self.temporaries = UsesCache(buffers)
        self.affine_symbols = AffineSymbols(buffers)
        self.failed_attempts: set[tuple[str, Root]] = set()
        """Those of the plans that were carried out. To repeat them would take quadratic time."""


class Rule(ABC):
    """One way for a copy to go. A subclass writes `plan`, which changes nothing."""

    def __init__(self, context: RuleContext) -> None:
        self.context, self.temporaries = context, context.temporaries
        self.buffers = buffers = context.buffers
        self.order, self.timeline, self.views = buffers.order, buffers.timeline, buffers.views
        self.footprints = buffers.footprints

    @abstractmethod
    def plan(self, copy: Copy) -> CopyPlan | None:
        """`None` if the rule is not about such a copy. Raise `Refusal` if it is, but is unsafe."""

    def plan_whole_or_stored_value(
        self,
        copy: Copy,
        side: str,
        root: Root,
        plan: Callable[[Copy, StoredValue], CopyPlan],
        *,
        try_whole_buffer: bool,
    ) -> CopyPlan:
        """Let `plan` replace all of `root`, which then goes, or else the stored value in the copy.

        If that value cannot be told from the others, only all of `root` can be replaced.
        """
        whole = self.buffers.all_stored_values(root)
        stored = self.buffers.stored_value_after(copy.op, root)
        if stored is None:
            return plan(copy, whole)
        is_the_only_one = stored.is_the_only_one
        if is_the_only_one and self.temporaries.uses_of(whole).are_only_accesses:
            return plan(copy, whole)  # The stored value has the same uses and obstacles.
        is_worth_trying = try_whole_buffer and (side, root) not in self.context.failed_attempts
        if not is_worth_trying and not is_the_only_one:
            return plan(copy, stored)
        try:
            return plan(copy, whole)
        except Refusal:
            return plan(copy, stored)._replace(failed_attempt=(side, root))

    def is_dead_after(self, root: Root, op: Operation) -> bool:
        """Whether nothing reads `root` after `op`."""
        if not root.is_private or root.op is None:
            return False
        last = self.timeline.last_read(root)
        if last is None:
            return True
        is_in_loop = root.is_forwarded or self.order.repeats(op, root.op)
        return not is_in_loop and last.point <= self.order.start[op]

    def is_dead_store(self, op: Operation) -> bool:
        """Whether the last operand of `op` is a temporary that is overwritten before any read."""
        base = self.views.base(op.operands[-1])
        root = self.buffers.roots_of(base)[0]
        if root.op is not base.owner:
            return False
        following = self.timeline.next_access(root, self.order.start[op])
        if following is not None and following.reads and self.order.is_in(following.op, op.parent):
            return False  # This is the common case, and quick to tell.
        stored = self.buffers.stored_value_after(op, root)
        if stored is None:
            return False
        later = self.timeline.reads(root, self.order.start[op], stored.until)
        return all(read.op is op for read in later)

    def touching(self, window: Window, ignoring: Sequence[Operation] = ()) -> Iterator[Access]:
        """The accesses in `window`, but for those of some ops. Refuses if there are too many."""
        try:
            yield from self.timeline.touching(window, ignoring)
        except TooManyAccessesError as error:
            reason = f"it is behind over {MAX_COMPARISONS} accesses to other parts, such as {{op}}"
            raise Refusal(f"{reason} at {{at}}", error.access.op) from None

    def require_untouched(self, window: Window, side: str, when: str, *ignoring: Operation) -> None:
        """Refuses at the first access in `window` that is not by one of the ops in `ignoring`."""
        for access in self.touching(window, ignoring):
            raise self.conflict(side, window.buffer, access, when)

    def conflict(
        self, side: str, value: SSAValue, access: Access, when: str, temporary: Root | None = None
    ) -> Refusal:
        """The refusal for an `access` to `value` that is in the way. `when` ends its sentence.

        The op might run at another time, unless it also uses the `temporary` on the other side.
        """
        verb = "written" if access.writes else "read"
        if access.frees:
            verb = "freed"
        root, *others = self.buffers.roots_of(value)
        is_same_root = not others and access.roots == [root] and root.kind is not RootKind.UNKNOWN
        if is_same_root and root.escapes_through is not access.op:
            reason = f"its {side} is {verb} at {{at}} {when}"
            is_tied = any(temporary in each.roots for each in self.buffers.flow.accesses[access.op])
            is_certain = is_tied and not is_copy(access.op) and self.surely_touches(access, value)
            return Refusal(reason, access.op, is_certain=is_certain)
        return Refusal(f"its {side} may be {verb} by {{op}} at {{at}} {when}", access.op)

    def surely_touches(self, access: Access, value: SSAValue) -> bool:
        """Whether `access` is to `value` or to all of its buffer. This only words a remark."""
        if access.buffer is None or access.frees or self.buffers.flow.summary_of(access.op):
            return False
        wholes = self.views.without_reshapes(access.buffer), self.views.without_reshapes(value)
        return self.views.are_same(access.buffer, value) or self.views.base(value) in wholes

    def cannot_move_elsewhere(self, write: Access, value: SSAValue) -> bool:
        """Whether `write` needs the old elements of `value` in place, as a matmul or a store does.

        An elementwise update could read them from another buffer. This only words a remark.
        """
        return self.surely_touches(write, value) and self.footprints.visitor(write, value) is None

    def writes_until_last_use(self, buffer: SSAValue, copy: Copy, uses: TemporaryUses) -> Window:
        """The window for writes to `buffer`, from the copy to the last use of the temporary."""
        last = self.order.live_range_end(uses.users[-1], copy.op)
        return Window(buffer, self.order.end(copy.op), last).only_writes()

    def require_no_guard(self, window: Window, write: Operation) -> None:
        """`write` is to happen at the start of `window` instead, so no guard may protect it."""
        guard = self.timeline.guard_between(window.low, window.high)
        if guard is not None and not self.buffers.aliasing.is_always_valid(window.buffer, write):
            raise Refusal("its target may not be valid until {op} at {at} has passed", guard)

    def require_sizes_agree(self, anchor: Operation, copy: Copy, *values: SSAValue) -> None:
        """A copy's two sides are of one size only if it runs, which a guard may prevent."""
        guard = self.timeline.guard_between(self.order.start[anchor], self.order.start[copy.op])
        if guard is not None and any(element_count(value.type) is None for value in values):
            raise Refusal("the sizes may differ until {op} at {at} has passed", guard)

    def plan_replacement(
        self,
        copy: Copy,
        uses: TemporaryUses,
        retyping: Retyping,
        side: str,
        initialisers: Sequence[Operation] = (),
    ) -> Replacement:
        """Works out what must move up, so that the new buffer exists at the first of `uses`."""
        anchor = self.order.outermost(uses.users[0], copy.op)
        self.require_sizes_agree(anchor, copy, uses.buffer, retyping.buffer)
        self.context.affine_symbols.require_kept(uses, anchor, side)
        moves = plan_moves(self.buffers, uses, anchor, retyping.buffer, side, initialisers)
        growth = plan_takeover(
            self.context.live_bytes, copy.op, side, retyping.buffer, uses, anchor
        )
        return Replacement(uses, retyping, moves, growth)


def require_private(copy: Copy, stored: StoredValue, side: str) -> None:
    """No other code may see what is replaced. A single stored value is private by definition."""
    root = stored.root
    if stored.is_whole_buffer and root.returned_by is not None:
        reason = f"its {side} is returned at {{at}}"
        raise Refusal(reason, root.returned_by, is_certain=not root.is_forwarded)
    if root.is_shared:
        require_same_space(copy.source, copy.target)
        reason = f"other threads may see its {side}, in the memory space of {{op}} at {{at}}"
        raise Refusal(reason, root.op)
    if stored.is_whole_buffer and root.escapes_through is not None:
        raise Refusal(f"its {side} escapes through {{op}} at {{at}}", root.escapes_through)
