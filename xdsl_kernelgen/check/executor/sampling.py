"""Random contents for values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import NamedTuple

import numpy as np
from xdsl.ir import Attribute

from xdsl_kernelgen.check.executor import elements
from xdsl_kernelgen.check.executor.edge_values import EdgeValues
from xdsl_kernelgen.check.executor.elements import INDEX, Array, Element, element_of, part_of
from xdsl_kernelgen.check.executor.progress import check_deadline
from xdsl_kernelgen.check.executor.shapes import DYNAMIC, check_size, scalar_type_of, shape_of
from xdsl_kernelgen.check.executor.values import Tensor

_MANY = 1 << 20
"""Drawing this many elements takes long enough that the time budget may run out."""


class KeptSmall(IntEnum):
    """The integers that get no edge values in a trial, so that they still work as indices."""

    NONE = 0
    INDICES = 1
    ALL = 2


class EdgeRow(NamedTuple):
    """The edge values of one trial."""

    edges: EdgeValues
    row: int
    kept_small: KeptSmall = KeptSmall.NONE

    def mixed_into(self, data: Array, element: Element, column: int) -> Array:
        """`data` with edge values in some places. Data of one shape gets them in the same ones."""
        needed = KeptSmall.INDICES if element is INDEX else KeptSmall.ALL
        if element.kind == "int" and self.kept_small >= needed:
            return data
        values = self.edges.table(element)[:, column]
        if data.size <= 1:
            return np.full(data.shape, values[self.row % len(values)])
        # One NaN is enough to hide what a reduction does, so some trials have few edge values.
        share = (1.0, 1 / data.size, 1.0, 0.3)[self.row % 4]
        is_chosen = np.random.default_rng(self.row).random(data.shape) < share
        offsets = 0 if self.row % 4 == 2 else np.arange(data.size).reshape(data.shape)
        return np.where(is_chosen, values[(self.row + offsets) % len(values)], data)


@dataclass(frozen=True)
class ValueRanges:
    """The ranges that one trial draws from. Upper bounds are excluded."""

    counts: tuple[int, int] = (0, 5)
    """For single integers and for indices, which tend to be bounds and positions."""
    integers: tuple[int, int] = (-100, 100)
    floats: tuple[float, float] | None = (-2.0, 2.0)
    """None for values like the weights of a trained network."""
    truth: float = 0.5
    """The probability that a boolean is true."""
    edge: EdgeRow | None = None


SMALL = ValueRanges(counts=(0, 4), integers=(0, 4))

TRIAL_RANGES = (
    ValueRanges(counts=(1, 4), integers=(0, 32), floats=None),
    ValueRanges(counts=(0, 2), integers=(0, 2), floats=(0.0, 1.0), truth=0.0),
    ValueRanges(),
    ValueRanges(counts=(2, 4), integers=(1, 4), floats=None, truth=1.0),
    ValueRanges(counts=(-2, 9)),
    ValueRanges(counts=(0, 4)),
    ValueRanges(counts=(0, 3), integers=(0, 2), floats=None),
)


class Sizing(Enum):
    """How the dynamic sizes of a trial's arguments relate."""

    EQUAL = "all the same, which fits nearly every program"
    BY_AXIS = "the same along each axis, as elementwise ops need"
    TWO_VALUES = "one of two values"
    FREE = "anything small, zero included"

    def pick(self, size: int, axis: int, rng: np.random.Generator) -> int:
        if self is Sizing.FREE:
            return int(rng.integers(6))
        if self is Sizing.TWO_VALUES:
            return size + int(rng.integers(2))
        return size + axis if self is Sizing.BY_AXIS else size


def _weight_range(shape: Sequence[int]) -> tuple[float, float]:
    """A range in which a deep network's signal neither overflows nor fades below rounding.

    A vector may be a variance, so it is positive. Anything else is scaled by the number of terms
    that one output sums, taking the outputs to lie along the first or the last axis.
    """
    sizes = [size for size in shape if size > 1]
    if len(sizes) < 2:
        return 0.5, 1.5
    bound = math.sqrt(4.5 * max(sizes[0], sizes[-1]) / math.prod(sizes))
    return -bound, bound


def draw(
    element: Element,
    shape: Sequence[int],
    rng: np.random.Generator,
    ranges: ValueRanges,
    *,
    column: int | None = None,
    like: Sequence[int] | None = None,
) -> Tensor:
    """A random value. `column` picks the first or the second of a pair of edge values.

    For flat memory, `like` is the shape of the buffer that will lie in it.
    """
    shape = check_size(shape)
    if math.prod(shape) > _MANY:
        check_deadline()
    if isinstance(element, elements.Vector):
        return draw(element.lane, shape + element.storage.shape, rng, ranges, column=column)
    if element.kind == "buffer":
        return Tensor.undefined(element, shape)
    if element.kind == "token":
        return Tensor(rng.integers(1 << 62, size=shape))
    if element.kind == "bool":
        return Tensor(rng.random(shape) < ranges.truth)
    if isinstance(element, elements.Quantized):
        return Tensor(element.real(rng.integers(element.low, element.high + 1, shape)))
    if element.kind == "complex":
        data = np.empty(shape, element.dtype)
        data.real, data.imag = (draw(part_of(element), shape, rng, ranges).data for _ in range(2))
        return Tensor(data)
    if element.kind == "int":
        low, high = ranges.counts if math.prod(shape) == 1 else ranges.integers
        if element is INDEX and low < 0 and math.prod(shape) > 1:
            low, high = ranges.counts
        data = element.fit(rng.integers(low, high, shape))
    else:
        data = element.fit(rng.uniform(*(ranges.floats or _weight_range(like or shape)), shape))
    if ranges.edge is not None:
        column = int(rng.integers(2)) if column is None else column
        data = ranges.edge.mixed_into(data, element, column)
    return Tensor(data)


def sized(type_: Attribute, size: int) -> tuple[int, ...]:
    """A shape of the type, with `size` for each `?`."""
    shape = shape_of(type_)
    if shape is None:
        return () if is_resource(type_) else (size,)
    return tuple(size if each == DYNAMIC else each for each in shape)


def is_resource(type_: Attribute) -> bool:
    if element_of(type_).is_number:
        return False
    return str(scalar_type_of(type_)).startswith(("!tf_type.resource", "!tf.resource"))
