"""Plans the moves that make a buffer available above the first use of a temporary."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from xdsl.dialects import func, memref
from xdsl.ir import Operation, OpResult, SSAValue

from xdsl_kernelgen import facts
from xdsl_kernelgen.analysis.buffers.ops import ALLOCATIONS, overwrites, view_source
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.analysis.effects import Purity, own_purity
from xdsl_kernelgen.facts import constant_int
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.ir.walk import Captures, walk
from xdsl_kernelgen.standard.traits import Structured
from xdsl_kernelgen.transforms.copy_cleanup.refusal import RefusalError
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporary

MAX_MOVES = 64


class Moves(NamedTuple):
    anchor: Operation
    ops: list[Operation]
    """To go just above `anchor`, in this order."""
    sizes: list[tuple[Operation, SSAValue]]
    """Each `memref.dim` of the temporary that gives way to the size it was allocated with."""


def is_initialiser(op: Operation) -> bool:
    """Whether `op` only fills one buffer from scalars, as the border of a padding is filled."""
    if not facts.trait_of(op, Structured) or any(map(is_buffer, op.operands[:-1])):
        return False
    payload = list(walk(op))[1:]
    pure = all(own_purity(inner) is Purity.PURE for inner in payload)
    return pure and overwrites(op, len(op.operands) - 1)


def plan_moves(
    timeline: Timeline,
    temporary: Temporary,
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
        if is_buffer(each) and temporary.root in timeline.buffers.roots_of(each):
            raise RefusalError(f"its {side} depends on the temporary")
        if not isinstance(each, OpResult) or (op := each.op) in moved or op in sizes:
            continue
        if op.parent is not anchor.parent or order.start[op] < order.start[anchor]:
            continue
        if (size := _allocated_size(op, temporary)) is not None:
            sizes[op] = size
            continue
        if len(moved) >= MAX_MOVES or op is anchor or not _can_move(timeline, op, anchor):
            raise RefusalError(f"its {side} needs {{op}} at {{at}}, which cannot move up", op)
        moved[op] = None
        needed += op.operands
    return Moves(anchor, sorted(moved, key=order.start.__getitem__), list(sizes.items()))


def _can_move(timeline: Timeline, op: Operation, anchor: Operation) -> bool:
    if op.regions or isinstance(op, func.CallOp) or op in timeline.buffers.accesses:
        return False
    purity = own_purity(op)
    if purity is Purity.EFFECTFUL and not isinstance(op, ALLOCATIONS):
        return False
    window = timeline.order.start[anchor], timeline.order.start[op]
    is_unchecked = view_source(op.results[0]) and not timeline.views.is_within_bounds(op.results[0])
    if is_unchecked and timeline.stop_between(*window):
        return False  # To MLIR, a view that is out of bounds is an error in itself.
    if purity is Purity.PURE or not op.operands:
        return True
    # It would have run anyway, unless the program ended first.
    return not (timeline.stop_between(*window) or timeline.print_between(*window))


def _allocated_size(op: Operation, temporary: Temporary) -> SSAValue | None:
    if not isinstance(op, memref.DimOp) or op.source is not temporary.value:
        return None
    dynamic = [i for i, size in enumerate(temporary.alloc.memref.type.get_shape()) if size < 0]
    index = constant_int(op.index)
    return temporary.alloc.dynamic_sizes[dynamic.index(index)] if index in dynamic else None
