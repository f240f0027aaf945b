"""What the heap holds while each function runs. Only buffers of a static size are counted."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers.roots import Buffers
from xdsl_kernelgen.analysis.buffers.summaries import CallGraph
from xdsl_kernelgen.analysis.order import Order, Place
from xdsl_kernelgen.transforms.plan_memory.packing import Span, peak
from xdsl_kernelgen.transforms.plan_memory.temporaries import Temporary


class Heap:
    """The peak of each function, with what it calls. Callees are entered first."""

    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph
        self.peaks: dict[Operation | None, int] = {}

    @property
    def peak(self) -> int:
        return max(self.peaks.values(), default=0)

    def calls_of(self, buffers: Buffers) -> list[Span]:
        start, callee = buffers.order.start, self._graph.callee
        calls = self._graph.calls[buffers.function]
        return [Span(start[op], start[op], self.peaks.get(callee.get(op), 0)) for op in calls]

    def enter(self, buffers: Buffers, spans: Sequence[Span]) -> None:
        self.peaks[buffers.function] = peak([*spans, *self.calls_of(buffers)])


def end_of(order: Order) -> Place:
    return max(map(order.end, order.ops[-1:]), default=0)


def as_allocated(temporary: Temporary) -> Span:
    """From the allocation to the last op that may free it, or else to the end of the function."""
    order = temporary.buffers.order
    start = order.start[temporary.alloc]
    end = max(map(order.start.__getitem__, temporary.frees), default=end_of(order))
    return Span(start, max(start, end), temporary.size or 0, temporary.alignment)


def as_used(temporary: Temporary) -> Span:
    """From the first use to the last, of a temporary that is local."""
    order = temporary.buffers.order
    start, end = order.start[temporary.first_user], order.end(temporary.last_user)
    return Span(min(start, end), end, temporary.size or 0, temporary.alignment)
