"""Plans the moves that make a buffer available above the first use of a temporary."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xdsl.dialects import affine, func, memref
from xdsl.ir import Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers.alignment import byte_size
from xdsl_kernelgen.analysis.buffers.ops import ALLOCATIONS, overwrites, view_source
from xdsl_kernelgen.analysis.buffers.timeline import Timeline, TooManyAccessesError
from xdsl_kernelgen.analysis.effects import Purity, own_purity
from xdsl_kernelgen.analysis.order import Place
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.ir.walk import Captures, walk
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.facts import constant_int
from xdsl_kernelgen.opdefs.traits.buffers import Structured
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporary, WholeBuffer
from xdsl_kernelgen.transforms.utils.refusal import Refusal

MAX_MOVES = 64

_LOADS = (memref.LoadOp, affine.LoadOp)


class Moves(NamedTuple):
    anchor: Operation
    ops: list[Operation]
    """To go just above `anchor`, in this order."""
    sizes: list[tuple[Operation, SSAValue]]
    """Each `memref.dim` of the temporary that gives way to the size it was allocated with."""
    assumes: bool
    """Whether a load can move only if some argument overlaps no other buffer."""


def is_initialiser(op: Operation) -> bool:
    """Whether `op` only fills one buffer from scalars, as the border of a padding is filled."""
    if not facts.trait_of(op, Structured) or any(map(is_buffer, op.operands[:-1])):
        return False
    payload = list(walk(op))[1:]
    pure = all(own_purity(inner) is Purity.PURE for inner in payload)
    return pure and overwrites(op, len(op.operands) - 1)


def plan_moves(
    timeline: Timeline,
    temporary: Temporary | None,
    anchor: Operation,
    value: SSAValue,
    side: str,
    fills: Iterable[Operation] = (),
) -> Moves:
    """Move `fills`, the definition of `value`, and all that they need, above `anchor`."""
    order = timeline.order
    moved = dict.fromkeys(fills)
    sizes: dict[Operation, SSAValue] = {}
    needed = [value, *(v for op in moved for v in (*op.operands, *Captures().of(op)))]
    for each in needed:
        if temporary and is_buffer(each) and temporary.root in timeline.buffers.roots_of(each):
            raise Refusal(f"its {side} depends on the temporary")
        if not isinstance(each, OpResult) or (op := each.op) in moved or op in sizes:
            continue
        if op.parent is not anchor.parent or order.start[op] < order.start[anchor]:
            continue
        if (size := _allocated_size(op, temporary)) is not None:
            sizes[op] = size
            continue
        if len(moved) >= MAX_MOVES or op is anchor or not _can_move(timeline, op, anchor):
            raise Refusal(f"its {side} needs {{op}} at {{at}}, which cannot move up", op)
        moved[op] = None
        needed += op.operands
    ops = sorted(moved, key=order.start.__getitem__)
    _require_same_peak(timeline, temporary, anchor, value, ops)
    loads = [(op.operands[0], order.start[op]) for op in ops if isinstance(op, _LOADS)]
    assumes = any(
        timeline.relies_on_assumption(buffer, order.start[anchor], at, reads=False)
        for buffer, at in loads
    )
    return Moves(anchor, ops, list(sizes.items()), assumes)


def _require_same_peak(
    timeline: Timeline,
    temporary: Temporary | None,
    anchor: Operation,
    value: SSAValue,
    moved: Sequence[Operation],
) -> None:
    """An allocation moves above a free only in exchange for as much memory."""
    allocations = [op for op in moved if isinstance(op, memref.AllocOp)]
    if not allocations:
        return
    saved = 0
    if isinstance(temporary, WholeBuffer) and isinstance(temporary.alloc, memref.AllocOp):
        if allocations == [timeline.views.whole(value).owner]:
            return
        saved = byte_size(temporary.value.type) or 0
    start = timeline.order.start
    if free := timeline.free_between(start[anchor], start[allocations[-1]], saved):
        reason = "its target would be allocated before {op} at {at} frees, and raise the peak"
        raise Refusal(reason, free)


def _can_move(timeline: Timeline, op: Operation, anchor: Operation) -> bool:
    if op.regions or isinstance(op, func.CallOp):
        return False
    window = timeline.order.start[anchor], timeline.order.start[op]
    if op in timeline.buffers.accesses and not _loads_the_same(timeline, op, *window):
        return False
    purity = own_purity(op)
    if purity is Purity.EFFECTFUL and not isinstance(op, ALLOCATIONS):
        return False
    is_unchecked = view_source(op.results[0]) and not timeline.views.is_within_bounds(op.results[0])
    if is_unchecked and timeline.stop_between(*window):
        return False  # To MLIR, a view that is out of bounds is an error in itself.
    if (purity is Purity.PURE and op not in timeline.buffers.accesses) or not op.operands:
        return True
    # It would have run anyway, unless the program ended first.
    return not (timeline.stop_between(*window) or timeline.print_between(*window))


def _loads_the_same(timeline: Timeline, op: Operation, low: Place, high: Place) -> bool:
    """Whether `op` is a load from a buffer that nothing changes from `low` to `high`."""
    if not isinstance(op, _LOADS):
        return False
    try:
        return not any(timeline.touching(op.memref, low, high, reads=False))
    except TooManyAccessesError:
        return False


def _allocated_size(op: Operation, temporary: Temporary | None) -> SSAValue | None:
    if temporary is None or not isinstance(op, memref.DimOp) or op.source is not temporary.value:
        return None
    dynamic = [i for i, size in enumerate(temporary.alloc.memref.type.get_shape()) if size < 0]
    index = constant_int(op.index)
    return temporary.alloc.dynamic_sizes[dynamic.index(index)] if index in dynamic else None
