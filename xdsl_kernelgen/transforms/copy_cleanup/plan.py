"""What a rule works with, and what it comes to."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.contents import Contents, contents_after
from xdsl_kernelgen.analysis.buffers.model import Access, Root
from xdsl_kernelgen.analysis.buffers.ops import keeps_shape
from xdsl_kernelgen.analysis.buffers.timeline import MAX_COMPARISONS, Timeline, TooManyAccessesError
from xdsl_kernelgen.analysis.order import Place
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.transforms.copy_cleanup.affine_symbols import AffineSymbols
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import Moves, plan_moves
from xdsl_kernelgen.transforms.copy_cleanup.retyping import Fit, require_same_space
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import CopyRewriter, Replacement
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporaries, Temporary
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class Copy(NamedTuple):
    op: Operation
    source: SSAValue
    target: SSAValue
    reshapes: bool = False
    """Whether it adds or drops dimensions of size 1."""

    @staticmethod
    def of(op: Operation) -> Copy:
        source, target = op.operands
        return Copy(op, source, target, not keeps_shape(op))


class Plan(NamedTuple):
    """How a copy goes."""

    summary: str
    assumes: bool = False
    """Whether it is right only if some argument overlaps no other buffer."""
    replacement: Replacement | None = None
    """What happens before the copy is erased."""
    rewrite: Callable[[CopyRewriter], None] | None = None
    """What happens instead. It erases the copy itself."""


class Window(NamedTuple):
    """A buffer, and the places between which something may touch it."""

    buffer: SSAValue
    low: Place
    high: Place


class Rule:
    """What the rules share. A rule plans or raises `Refusal`, and changes no IR."""

    def __init__(self, timeline: Timeline, temporaries: Temporaries) -> None:
        self.timeline, self.views, self.overlap = timeline, timeline.views, timeline.overlap
        self.buffers, self.order = timeline.buffers, timeline.order
        self.temporaries = temporaries
        self.affine_symbols = AffineSymbols(self.buffers, self.views)

    def plan(self, copy: Copy) -> Plan | None:
        """`None` if the rule is not about such a copy."""
        raise NotImplementedError

    def plan_whole_or_part(
        self, copy: Copy, root: Root, plan: Callable[[Copy, Contents], Plan], *, whole: bool = True
    ) -> Plan:
        """Replace all of `root`, which then goes, or else just the contents that is copied."""
        contents = contents_after(self.timeline, copy.op, root)
        if contents is None:
            return plan(copy, Contents(self.timeline, root))
        if whole or contents.is_all:
            with suppress(Refusal):
                return plan(copy, Contents(self.timeline, root))
        return plan(copy, contents)

    def is_dead_after(self, root: Root, op: Operation) -> bool:
        """Whether nothing reads `root` after `op`."""
        if not root.is_private or root.op is None:
            return False
        last = self.timeline.last_read(root)
        if last is None:
            return True
        comes_round = root.merged or self.order.repeats(op, root.op)
        return not comes_round and last.at <= self.order.start[op]

    def writes_in_vain(self, op: Operation) -> bool:
        """Whether the last operand of `op` is a temporary that is overwritten before any read."""
        origin = self.views.origin(op.operands[-1])
        root = self.buffers.roots_of(origin)[0]
        if root.op is not origin.owner:
            return False
        following = self.timeline.next_access(root, self.order.start[op])
        if following is not None and following.reads and self.order.is_in(following.op, op.parent):
            return False  # The common case, told quickly.
        contents = contents_after(self.timeline, op, root)
        if contents is None:
            return False
        later = self.timeline.reads(root, self.order.start[op], contents.until)
        return all(read.op is op for read in later)

    def others_touching(self, window: Window, copy: Copy, *, reads: bool) -> Iterator[Access]:
        """The writes and frees in `window`, and with `reads` the reads, apart from `copy`."""
        return (each for each in self.touching(window, reads=reads) if each.op is not copy.op)

    def touching(self, window: Window, *, reads: bool) -> Iterator[Access]:
        try:
            yield from self.timeline.touching(*window, reads=reads)
        except TooManyAccessesError as error:
            reason = f"it is behind over {MAX_COMPARISONS} accesses to other parts, such as {{op}}"
            raise Refusal(f"{reason} at {{at}}", error.access.op) from None

    def conflict(self, side: str, value: SSAValue, access: Access, when: str) -> Refusal:
        verb = "freed" if access.frees else "written" if access.writes else "read"
        root, *others = self.buffers.roots_of(value)
        is_same_root = not others and access.roots == [root] and root is not self.buffers.unknown
        if is_same_root and root.escape is not access.op:
            is_certain = self.surely_touches(access, value)
            reason = f"its {side} is {verb} at {{at}} {when}"
            return Refusal(reason, access.op, is_certain=is_certain)
        return Refusal(f"its {side} may be {verb} by {{op}} at {{at}} {when}", access.op)

    def surely_touches(self, access: Access, value: SSAValue) -> bool:
        """Whether `access` is to `value` or to all of its buffer. This only words a remark."""
        if access.buffer is None or access.frees or self.buffers.summary_of(access.op):
            return False
        wholes = self.views.whole(access.buffer), self.views.whole(value)
        return self.views.are_same(access.buffer, value) or self.views.origin(value) in wholes

    def until_last_use(self, buffer: SSAValue, copy: Copy, temporary: Temporary) -> Window:
        last = self.order.horizon(temporary.users[-1], copy.op)
        return Window(buffer, self.order.end(copy.op), last)

    def require_unguarded(self, window: Window, write: Operation) -> None:
        """`write` is to happen at the start of `window` instead."""
        stop = self.timeline.stop_between(window.low, window.high)
        if stop is not None and not self.overlap.is_always_valid(window.buffer, write):
            raise Refusal("its target may not be valid until {op} at {at} has passed", stop)

    def require_sizes_agree(self, anchor: Operation, copy: Copy, *values: SSAValue) -> None:
        """Only a copy that runs says that its two sides are of one size."""
        stop = self.timeline.stop_between(self.order.start[anchor], self.order.start[copy.op])
        if stop is not None and any(element_count(value.type) is None for value in values):
            raise Refusal("the sizes may differ until {op} at {at} has passed", stop)

    def moves(
        self, copy: Copy, temporary: Temporary, fit: Fit, side: str, fills: Sequence[Operation] = ()
    ) -> Moves:
        """What must move up so that `fit` can stand in from the temporary's first use."""
        anchor = self.order.ancestors(temporary.users[0], copy.op)[-1]
        self.require_sizes_agree(anchor, copy, temporary.value, fit.value)
        self.affine_symbols.require_kept(temporary, anchor, side)
        return plan_moves(self.timeline, temporary, anchor, fit.value, side, fills)


def require_private(copy: Copy, contents: Contents, side: str) -> None:
    """`side` is `source` or `target`. One contents is out of others' sight by its definition."""
    root = contents.root
    if contents.is_whole_buffer and root.returned_by is not None:
        reason = f"its {side} is returned at {{at}}"
        raise Refusal(reason, root.returned_by, is_certain=not root.merged)
    if root.is_shared:
        require_same_space(copy.source, copy.target)
        reason = f"other threads may see its {side}, in the memory space of {{op}} at {{at}}"
        raise Refusal(reason, root.op)
    if contents.is_whole_buffer and root.escape is not None:
        raise Refusal(f"its {side} escapes through {{op}} at {{at}}", root.escape)
