"""The peak of the heap by static sizes alone. It compares plans, and is in the summary."""

from collections.abc import Sequence

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import BufferAnalysis
from xdsl_kernelgen.transforms.plan_memory.packing import Span, peak


class StaticPeaks:
    """The peak of each function, with what it calls. Callees must be added first."""

    def __init__(self, analysis: BufferAnalysis) -> None:
        self._analysis = analysis
        self._peaks: dict[Operation, int] = {}

    @property
    def highest(self) -> int:
        return max(self._peaks.values(), default=0)

    def calls_in(self, function: Operation) -> list[Span]:
        """For each call, the peak of its callee at the point of the call."""
        start, callee = self._analysis.of(function).order.start, self._analysis.callee
        calls = [op for op in self._analysis.call_graph.calls[function] if op in callee]
        return [Span(start[op], start[op], self._peaks[callee[op]]) for op in calls]

    def add(self, function: Operation, spans: Sequence[Span]) -> None:
        self._peaks[function] = peak([*spans, *self.calls_in(function)])
