"""Plans the moves that make a buffer available above the first use of a temporary."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xdsl.dialects import func, memref
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers import FunctionBuffers, Window
from xdsl_kernelgen.analysis.buffers.ops import (
    ALLOCATIONS,
    has_pure_payload,
    is_copy,
    overwrites,
    view_source,
)
from xdsl_kernelgen.analysis.effects import Purity, own_purity
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.ir.sizes import byte_size
from xdsl_kernelgen.ir.walk import Captures
from xdsl_kernelgen.opdefs.facts import constant_int
from xdsl_kernelgen.transforms.copy_cleanup.temporary import AllUses, TemporaryUses
from xdsl_kernelgen.transforms.utils.refusal import Refusal

MAX_MOVES = 64

_LOADS = (memref.LoadOp.name, "affine.load")


class Moves(NamedTuple):
    """The plan to move some ops up, to just above `anchor`."""

    anchor: Operation
    ops: list[Operation]
    """In their new order."""
    sizes: list[tuple[Operation, SSAValue]]
    """Each `memref.dim` of the temporary that gives way to the size it was allocated with."""
    loads: list[Window]
    """For each load that moves, the window in which nothing writes its buffer."""


def is_initialiser(op: Operation) -> bool:
    """Whether `op` is a copy, or only fills one buffer from scalars, as a padding is filled."""
    if is_copy(op):
        return True
    if not has_pure_payload(op) or any(map(is_buffer, op.operands[:-1])):
        return False
    return overwrites(op, len(op.operands) - 1)


def plan_moves(
    buffers: FunctionBuffers,
    uses: TemporaryUses | None,
    anchor: Operation,
    value: SSAValue,
    side: str,
    initialisers: Iterable[Operation] = (),
) -> Moves:
    """Move `initialisers`, the definition of `value`, and all that they need, above `anchor`."""
    order = buffers.order
    moved = dict.fromkeys(initialisers)
    sizes: dict[Operation, SSAValue] = {}
    needed = [value]
    for initialiser in moved:
        needed += [*initialiser.operands, *Captures().of(initialiser)]
    for each in needed:
        if uses and is_buffer(each) and uses.root in buffers.roots_of(each):
            raise Refusal(f"its {side} depends on the temporary")
        op = each.owner
        if not isinstance(op, Operation) or op in moved or op in sizes:
            continue
        if op.parent is not anchor.parent or order.start[op] < order.start[anchor]:
            continue
        if (size := _allocated_size(op, uses)) is not None:
            sizes[op] = size
            continue
        if len(moved) >= MAX_MOVES or op is anchor or not _can_move(buffers, op, anchor):
            raise Refusal(f"its {side} needs {{op}} at {{at}}, which cannot move up", op)
        moved[op] = None
        needed += op.operands
    ops = sorted(moved, key=order.start_of)
    _require_same_peak(buffers, uses, anchor, value, ops)
    loads = [_writes_crossed_by(buffers, op, anchor) for op in ops if op.name in _LOADS]
    return Moves(anchor, ops, list(sizes.items()), loads)


def _require_same_peak(
    buffers: FunctionBuffers,
    uses: TemporaryUses | None,
    anchor: Operation,
    value: SSAValue,
    moved: Sequence[Operation],
) -> None:
    """An allocation moves above a free only in exchange for as much memory."""
    allocations = [op for op in moved if isinstance(op, memref.AllocOp)]
    if not allocations:
        return
    saved = 0
    if isinstance(uses, AllUses) and isinstance(uses.alloc, memref.AllocOp):
        if allocations == [buffers.views.without_reshapes(value).owner]:
            return
        saved = byte_size(uses.buffer.type) or 0
    start = buffers.order.start
    if free := buffers.timeline.free_between(start[anchor], start[allocations[-1]], saved):
        reason = "its target would be allocated before {op} at {at} frees, and raise the peak"
        raise Refusal(reason, free)


def _can_move(buffers: FunctionBuffers, op: Operation, anchor: Operation) -> bool:
    if op.regions or isinstance(op, func.CallOp):
        return False
    timeline, touches_memory = buffers.timeline, op in buffers.flow.accesses
    if touches_memory and op.name not in _LOADS:
        return False
    if touches_memory and timeline.may_be_touched(_writes_crossed_by(buffers, op, anchor)):
        return False
    purity = own_purity(op)
    if purity is Purity.EFFECTFUL and not isinstance(op, ALLOCATIONS):
        return False
    low, high = buffers.order.start[anchor], buffers.order.start[op]
    is_unchecked = view_source(op.results[0]) and not buffers.views.is_within_bounds(op.results[0])
    if is_unchecked and timeline.guard_between(low, high):
        return False  # To MLIR, a view that is out of bounds is an error in itself.
    if (purity is Purity.PURE and not touches_memory) or not op.operands:
        return True
    # It may trap. It would have run anyway, unless the program ended first.
    return not (timeline.guard_between(low, high) or timeline.print_between(low, high))


def _writes_crossed_by(buffers: FunctionBuffers, load: Operation, anchor: Operation) -> Window:
    start = buffers.order.start
    return Window(load.operands[0], start[anchor], start[load]).only_writes()


def _allocated_size(op: Operation, uses: TemporaryUses | None) -> SSAValue | None:
    """If `op` asks for a dynamic size of the temporary, the operand that it was allocated with."""
    if uses is None or not isinstance(op, memref.DimOp) or op.source is not uses.buffer:
        return None
    dynamic = [i for i, size in enumerate(uses.alloc.memref.type.get_shape()) if size < 0]
    index = constant_int(op.index)
    return uses.alloc.dynamic_sizes[dynamic.index(index)] if index in dynamic else None
