"""Cuts a stack of layers into strips, and says what that costs.

A *stack* is some consecutive layers, of which only the last has a result that is used elsewhere.
A *strip* runs all of them for some rows of that result. Windows reach beyond those rows, so
neighbouring strips repeat some work:

    input        conv 3x3     conv 3x3
    rows 0-5  -> rows 0-4  -> rows 0-3     the first strip
    rows 2-7  -> rows 3-7  -> rows 4-7     the second
"""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import NamedTuple

from xdsl.ir import OpResult, SSAValue

from xdsl_kernelgen.formats.tflite.arena import NODE_BYTES, TENSOR_BYTES, aligned_size
from xdsl_kernelgen.opdefs.facts import is_constant
from xdsl_kernelgen.transforms.split_layers.layers import Layer, PadLayer, height_of

MAX_JOINED = 10
"""tflite-micro's concatenation takes no more inputs."""
_MAX_STRIPS = 40

_SLICE_BYTES = NODE_BYTES + 3 * TENSOR_BYTES
"""In the tail, with its result and its two constants."""
_JOIN_BYTES = NODE_BYTES + 96


class Stage(NamedTuple):
    """A layer, with what the model needs while it runs whole."""

    layer: Layer
    live: int
    """The bytes of the head that are in use."""
    tail: int
    last_uses: Collection[SSAValue]
    """The values that no later operator uses."""


class LayerRows(NamedTuple):
    """One layer in one strip."""

    layer: Layer
    read: range
    made: range


class SplitCost(NamedTuple):
    """The most bytes that are live in the head, and the tail and the multiply-adds that it adds."""

    peak: int
    tail: int
    work: int


class Split(NamedTuple):
    """A way to run a stack. Each strip is given by its rows of the result."""

    stack: "Stack"
    strips: Sequence[range]
    cost: SplitCost


class Stack:
    """The layers of `stages`, which make the bytes that are live rise to `peak`."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        self.layers = [stage.layer for stage in stages]
        self.result = self.layers[-1].result
        self.height, self.peak = height_of(self.result), max(stage.live for stage in stages)
        self._tail = sum(stage.tail + TENSOR_BYTES for stage in stages)
        self._work = sum(layer.work * height_of(layer.result) for layer in self.layers)
        self._last_reader = {value: layer for layer in self.layers for value in layer.inputs}
        self._row_bytes = {v: size for layer in self.layers for v, size in layer.row_bytes.items()}
        made = {layer.result for layer in self.layers}
        self._inputs = {v: range(height_of(v)) for v in self._last_reader if v not in made}
        dying = {value for stage in stages for value in stage.last_uses}
        self._freed = {
            value: self._bytes(value, rows)
            for value, rows in self._inputs.items()
            if value in dying and not (isinstance(value, OpResult) and is_constant(value.op))
        }
        """The inputs that the last strip frees, with their bytes."""
        first = self.layers[0].result
        self.live_before = stages[0].live - self._bytes(first, range(height_of(first)))
        """The bytes that are live when the stack begins."""
        whole = self._bytes(self.result, range(self.height))
        self.floor = max(self.live_before, self.live_before - sum(self._freed.values()) + 2 * whole)
        """No split needs less, since the strips are live beside their concatenation."""
        self._costs: dict[range, SplitCost] = {}

    def _bytes(self, value: SSAValue, rows: range) -> int:
        return aligned_size(self._row_bytes[value] * len(rows))

    def strip(self, rows: range) -> list[LayerRows]:
        """What each layer does for `rows` of the result. One with two users makes rows for both."""
        wanted: dict[SSAValue, range] = {self.result: rows}
        steps = []
        for layer in reversed(self.layers):
            read, made = layer.rows_for(wanted[layer.result])
            for value in layer.inputs:
                other = wanted.get(value, read)
                wanted[value] = range(min(other.start, read.start), max(other.stop, read.stop))
            steps.append(LayerRows(layer, read, made))
        return steps[::-1]

    def _cost(self, rows: range) -> SplitCost:
        """That of one strip. An operand is sliced if it has other rows than its user reads."""
        if rows in self._costs:
            return self._costs[rows]
        held = dict(self._inputs)
        freed = dict(self._freed) if rows.stop == self.height else {}
        live = peak = self.live_before + self._bytes(self.result, range(rows.start))
        tail, work = self._tail, 0
        for layer, read, made in self.strip(rows):
            freed_after = 0
            for value in layer.inputs:
                source = freed.get(value, 0) if self._last_reader[value] is layer else 0
                if held[value] == read:
                    freed_after += source
                    continue
                size = self._bytes(value, read)
                peak = max(peak, live + size)
                live += size - source
                freed_after += size
                tail += _SLICE_BYTES
            held[layer.result], freed[layer.result] = made, self._bytes(layer.result, made)
            peak = max(peak, live + freed[layer.result])
            live += freed[layer.result] - freed_after
            work += layer.work * len(made)
            if isinstance(layer, PadLayer):
                tail += TENSOR_BYTES
        if held[self.result] != rows:
            peak = max(peak, live + self._bytes(self.result, rows))
            tail += _SLICE_BYTES
        self._costs[rows] = SplitCost(peak, tail, work)
        return self._costs[rows]

    def split(self, limit: int) -> Split | None:
        """The fewest strips that need at most `limit` bytes: each in turn is as tall as fits.

        Their heights differ, since the earlier strips stay live and the last one frees the inputs.
        """
        strips: list[range] = []
        start = 0
        while start < self.height:
            rows = range(start, self.height)
            if not strips or self._cost(rows).peak > limit:
                rows = self._tallest(start, limit)
            if not rows or len(strips) == _MAX_STRIPS:
                return None
            strips.append(rows)
            start = rows.stop
        costs = [*map(self._cost, strips)]
        joins = 1 + (len(strips) - 1) // MAX_JOINED
        total = SplitCost(
            max(self.floor, *(cost.peak for cost in costs)),
            sum(cost.tail for cost in costs) + joins * _JOIN_BYTES - self._tail + TENSOR_BYTES,
            sum(cost.work for cost in costs) - self._work,
        )
        return Split(self, strips, total)

    def _tallest(self, start: int, limit: int) -> range:
        """The most rows from `start` that fit, short of the last row."""
        stops = range(start + 1, self.height)
        count = bisect_left(stops, True, key=lambda n: self._cost(range(start, n)).peak > limit)
        return range(start, start + count)
