"""Plans to free a buffer later, so that a part of it can be read in place of a copy of that part.

    memref.copy %slice, %t
    memref.dealloc %whole               =>          read(%slice)
    read(%t)                                        memref.dealloc %whole

The heap must not need more for it.
"""

from collections.abc import Iterator
from itertools import islice

from xdsl.dialects import memref
from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import Access, FunctionBuffers
from xdsl_kernelgen.analysis.buffers.ops import may_allocate_on_heap
from xdsl_kernelgen.analysis.buffers.timeline import MAX_COMPARISONS
from xdsl_kernelgen.analysis.effects import effects_of
from xdsl_kernelgen.ir.sizes import byte_size
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.transforms.copy_cleanup.temporary import AllUses, TemporaryUses
from xdsl_kernelgen.transforms.utils.refusal import Refusal


def can_be_delayed(buffers: FunctionBuffers, free: Access, uses: TemporaryUses) -> bool:
    """Whether `free` could follow the last of `uses` in its block, and the temporary then goes."""
    if not isinstance(free.op, memref.DeallocOp) or not isinstance(uses, AllUses):
        return False
    last = buffers.order.outermost(uses.users[-1], free.op)
    is_beside = last.parent is free.op.parent is uses.alloc.parent and last.next_op is not None
    return is_beside and isinstance(uses.alloc, memref.AllocOp) and not uses.forwarded


def require_room_until(free: Operation, last: Operation, uses: TemporaryUses) -> None:
    """What is allocated before `last` has finished must fit in the bytes of the temporary."""
    room = byte_size(uses.buffer.type) or 0
    crossed = [*islice(_ops_between(free, last), MAX_COMPARISONS)]
    for op in crossed:
        size = byte_size(op.results[0].type) if isinstance(op, memref.AllocOp) else None
        if size is not None and op.parent is free.parent and size <= room:
            room -= size
        elif may_allocate_on_heap(op) or effects_of(op).is_opaque:
            reason = "its source would be freed only after {op} at {at}, which may raise the peak"
            raise Refusal(reason, op)
    if len(crossed) == MAX_COMPARISONS:
        raise Refusal("its source is freed at {at}, long before the last read", free)


def _ops_between(first: Operation, last: Operation) -> Iterator[Operation]:
    op = first
    while op is not last and op.next_op is not None:
        op = op.next_op
        yield from walk(op)
