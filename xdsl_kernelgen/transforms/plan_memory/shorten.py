"""A buffer that cannot be planned is allocated late and freed early.

    %t = memref.alloc(%n)               ...
    ...                                 %t = memref.alloc(%n)
    ... uses of %t ...          =>      ... uses of %t ...
    ...                                 memref.dealloc %t
    memref.dealloc %t                   ...

Both stay in their block, so each runs as often as it did.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from xdsl.dialects import memref
from xdsl.dialects.builtin import IndexType, IntegerType
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.analysis.order import Order
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.opdefs.facts import dialect_of, is_constant, trait_of
from xdsl_kernelgen.opdefs.traits.buffers import IsView
from xdsl_kernelgen.transforms.plan_memory.temporaries import Temporary


class Work:
    """The ops of one function that compute something.

    An op is moved only past one of those, so that a second run finds nothing to move.
    """

    def __init__(self, order: Order, ignoring: Iterable[Operation] = ()) -> None:
        self._order, ignored = order, {inner for op in ignoring for inner in walk(op)}
        self._points = [order.start[op] for op in order.ops if not (op in ignored or _is_idle(op))]

    def is_between(self, first: Operation, last: Operation) -> bool:
        low, high = self._order.end(first), self._order.start[last]
        return bisect_right(self._points, low) < bisect_left(self._points, high)


class Shortener:
    """Moves allocations down and deallocations up, within one function."""

    def __init__(self, order: Order) -> None:
        self._work = Work(order)

    def shorten(self, temporary: Temporary) -> bool:
        """Returns whether anything has moved."""
        alloc, first, last = temporary.alloc, temporary.first_user, temporary.last_user
        is_early = self._work.is_between(alloc, first)
        if is_early:
            alloc.detach()
            Rewriter.insert_op(alloc, InsertPoint.before(first))
        late = [free for free in temporary.frees if self._work.is_between(last, free)]
        for free in late:
            free.detach()
            Rewriter.insert_op(free, InsertPoint.after(last))
        return is_early or bool(late)


def _is_idle(op: Operation) -> bool:
    """Whether it only makes or frees a buffer, or works out a size or an offset."""
    if isinstance(op, memref.AllocOp | memref.DeallocOp) or is_constant(op):
        return True
    gives_integers = all(isinstance(each, IndexType | IntegerType) for each in op.result_types)
    is_arithmetic = op.name == "memref.dim" or (dialect_of(op) == "arith" and gives_integers)
    return is_arithmetic or trait_of(op, IsView) is not None
