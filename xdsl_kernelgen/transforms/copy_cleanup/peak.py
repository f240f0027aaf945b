"""Works out how a rewrite makes a live range grow, and refuses it if that raises the peak.

    %big    |=========|                         |=========|
    %small        |=======|             =>                          Computing %small straight into
    %padded               |=====|                     |=========|   %padded would add that to %big.

`side` says which buffer of a copy takes over: "source" or "target".
"""

from collections.abc import Iterable
from itertools import islice

from xdsl.dialects import memref
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers import Access, FunctionBuffers, Root
from xdsl_kernelgen.analysis.buffers.timeline import MAX_COMPARISONS
from xdsl_kernelgen.transforms.copy_cleanup.live_bytes import Growth, LiveBytes
from xdsl_kernelgen.transforms.copy_cleanup.temporary import TemporaryUses
from xdsl_kernelgen.transforms.utils.refusal import Refusal


def plan_takeover(
    live_bytes: LiveBytes,
    copy: Operation,
    side: str,
    buffer: SSAValue,
    uses: TemporaryUses,
    anchor: Operation,
) -> Growth | None:
    """`buffer` is to get the `uses` of a temporary, which begin at `anchor`."""
    buffers = live_bytes.buffers
    new = buffers.temporary_of(buffer)
    is_doubled = new is not None and _takes_second_slot(buffers, new, anchor, copy)
    is_in_an_arena = uses.root.is_private and isinstance(uses.alloc, memref.AllocOp)
    if new is not None and is_in_an_arena and not is_doubled:
        return None  # One buffer is live in place of another of its size.
    last = buffers.order.outermost(uses.users[-1], copy)
    return plan_growth(live_bytes, copy, side, anchor, last, uses.accesses, is_doubled=is_doubled)


def plan_growth(
    live_bytes: LiveBytes,
    op: Operation,
    side: str,
    first: Operation,
    last: Operation,
    gone: Iterable[Access] = (),
    *,
    is_doubled: bool = False,
) -> Growth | None:
    """The buffer on that `side` of `op` is to be live from `first` to `last`.

    In return, the live ranges of the accesses that are `gone` no longer count. A buffer that
    `is_doubled` is to be live twice over, in all of the loop that carries it.
    """
    buffers = live_bytes.buffers
    accesses = buffers.flow.accesses.get(op, ())
    host = next((each for each in accesses if each.writes == (side == "target")), None)
    if host is None or not any(root.is_private for root in host.roots):
        return None
    growth = live_bytes.growth_of(host, first, buffers.order.live_range_end(last, op), gone)
    if growth is not None and is_doubled:
        growth = growth.in_second_slot()
    if growth is not None and live_bytes.raises_peak(growth):
        when, at = ("as early as", first) if side == "target" else ("until", last)
        reason = f"all of its {side}'s buffer would be live {when} {{op}} at {{at}}"
        raise Refusal(f"{reason}, and raise the peak", at)
    return growth


def _takes_second_slot(
    buffers: FunctionBuffers, root: Root, anchor: Operation, copy: Operation
) -> bool:
    """Whether a loop is done with its old state only between `anchor` and `copy`.

    A new state that is written from `anchor` on could then no longer take the old one's place.
    """
    if not root.is_forwarded or copy.parent is None:
        return False
    order = buffers.order
    reads = buffers.timeline.reads(root, order.start[anchor], order.block_end(copy.parent))
    old = [
        read.point
        for read in islice(reads, MAX_COMPARISONS)
        if read.buffer is not None and buffers.views.base(read.buffer).owner is not root.op
    ]
    return bool(old) and old[-1] < order.start[copy]
