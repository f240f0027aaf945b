"""What a rule works with, and what it comes to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.model import Access, Root
from xdsl_kernelgen.analysis.buffers.timeline import MAX_COMPARISONS, Timeline, TooManyAccessesError
from xdsl_kernelgen.analysis.order import Place
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.transforms.copy_cleanup.affine_symbols import AffineSymbols
from xdsl_kernelgen.transforms.copy_cleanup.hoisting import Moves, plan_moves
from xdsl_kernelgen.transforms.copy_cleanup.refusal import RefusalError
from xdsl_kernelgen.transforms.copy_cleanup.retyping import Fit
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporaries, Temporary


class Copy(NamedTuple):
    """A `memref.copy`, or a `linalg.copy` that converts nothing."""

    op: Operation
    source: SSAValue
    target: SSAValue


class Plan(NamedTuple):
    """Erase a copy, and perhaps replace a temporary."""

    summary: str
    assumes: bool = False
    """Whether it is right only if some argument overlaps no other buffer."""
    replacement: tuple[Temporary, Fit, Moves] | None = None


class Window(NamedTuple):
    """A buffer, and the places between which something may touch it."""

    buffer: SSAValue
    low: Place
    high: Place


class Rule:
    """What the rules share. A rule plans or raises `RefusalError`, and changes no IR."""

    def __init__(self, timeline: Timeline, temporaries: Temporaries) -> None:
        self.timeline, self.views, self.overlap = timeline, timeline.views, timeline.overlap
        self.buffers, self.order = timeline.buffers, timeline.order
        self.temporaries = temporaries
        self.affine_symbols = AffineSymbols(self.buffers)

    def plan(self, copy: Copy) -> Plan | None:
        """`None` if the rule is not about such a copy."""
        raise NotImplementedError

    def is_dead_after(self, root: Root, op: Operation) -> bool:
        """Whether nothing reads the contents that `root` has after `op`."""
        if not root.is_private or root.op is None:
            return False
        reads = self.timeline.reads(root)
        if not reads:
            return True
        comes_round = root.merged or self.order.repeats(op, root.op)
        return not comes_round and reads[-1].at <= self.order.start[op]

    def others_touching(self, window: Window, copy: Copy, *, reads: bool) -> Iterator[Access]:
        """The writes and frees in `window`, and with `reads` the reads, apart from `copy`."""
        try:
            for access in self.timeline.touching(*window, reads=reads):
                if access.op is not copy.op:
                    yield access
        except TooManyAccessesError as error:
            reason = f"over {MAX_COMPARISONS} accesses to other parts, up to {{at}}, are in the way"
            raise RefusalError(reason, error.access.op) from None

    def conflict(self, side: str, value: SSAValue, access: Access, when: str) -> RefusalError:
        verb = "freed" if access.frees else "written" if access.writes else "read"
        root, *others = self.buffers.roots_of(value)
        is_certain = not others and access.roots == [root] and root is not self.buffers.unknown
        if is_certain and root.escape is not access.op:
            return RefusalError(f"its {side} is {verb} at {{at}} {when}", access.op)
        return RefusalError(f"its {side} may be {verb} by {{op}} at {{at}} {when}", access.op)

    def until_last_use(self, buffer: SSAValue, copy: Copy, temporary: Temporary) -> Window:
        last = self.order.horizon(temporary.users[-1], copy.op)
        return Window(buffer, self.order.end(copy.op), last)

    def moves(
        self, copy: Copy, temporary: Temporary, fit: Fit, side: str, fills: Sequence[Operation] = ()
    ) -> Moves:
        """What must move up so that `fit` can stand in from the temporary's first use."""
        anchor = self.order.ancestors(temporary.users[0], copy.op)[-1]
        stop = self.timeline.stop_between(self.order.start[anchor], self.order.start[copy.op])
        sizes = (element_count(value.type) for value in (temporary.value, fit.value))
        if stop is not None and None in sizes:
            raise RefusalError("the sizes may differ until {op} at {at} has passed", stop)
        self.affine_symbols.require_kept(temporary, anchor, side)
        return plan_moves(self.timeline, temporary, anchor, fit.value, side, fills)
