"""The values at which rewrites tend to go wrong, and which random numbers never hit."""

import math
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from xdsl.dialects import builtin
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.check.executor.attributes import constant, plain
from xdsl_kernelgen.check.executor.elements import Array, Element
from xdsl_kernelgen.check.executor.errors import ExecutionError
from xdsl_kernelgen.check.executor.shapes import shape_of

_NOT_DATA = ("operandSegmentSizes", "predicate", "alignment")
_MAX_CONSTANTS = 48
_RANDOM_ROWS = 6


def _numbers(attr: Attribute) -> list[Any]:
    if isinstance(attr, builtin.DenseIntOrFPElementsAttr):
        with suppress(ExecutionError):
            return list(constant(attr, attr.type).data.real.flat[:8].tolist())
    elif isinstance(attr, builtin.IntegerAttr | builtin.FloatAttr):
        return [plain(attr)] if abs(plain(attr)) <= sys.float_info.max else []
    elif isinstance(attr, builtin.DenseArrayBase):
        return list(plain(attr))
    elif isinstance(attr, builtin.AffineMapAttr | builtin.AffineSetAttr):
        return [int(word) for word in re.findall(r"\b\d+", str(attr))]
    return []


def _constants(ops: Iterable[Operation]) -> Iterator[float]:
    """The numbers in the attributes of `ops`, and the static sizes of their operands."""
    for op in ops:
        for name, attr in (*op.properties.items(), *op.attributes.items()):
            if name not in _NOT_DATA:
                yield from filter(math.isfinite, _numbers(attr))
        for operand in op.operands:
            yield from (size for size in shape_of(operand.type) or () if size > 0)


class EdgeValues:
    """For each element type, a table of pairs such as (0, -0) and (INT_MIN, -1).

    A trial gives one row to its arguments. The rows are pairs because many faults need two operands
    to be equal, adjacent, or both extreme. The constants of both programs are among the values.
    """

    def __init__(self, before: Iterable[Operation], after: Iterable[Operation], seed: int) -> None:
        old, new = (dict.fromkeys(_constants(ops)) for ops in (before, after))
        changed_first = sorted(old | new, key=lambda each: each in old and each in new)
        self.constants = changed_first[:_MAX_CONSTANTS]
        self._seed = seed
        self._tables: dict[Element, Array] = {}

    def sizes(self, rank: int) -> list[int]:
        """Sizes to try for a `?`, given that one argument has up to `rank` of them."""
        largest = 2 ** (16 // max(rank, 2))
        own = [int(each) for each in self.constants if 4 < each < largest]
        return [0, 1, *(size + more for size in own for more in (0, 1))]

    @property
    def rows(self) -> int:
        """The length of the longest table that has been asked for."""
        return max(map(len, self._tables.values()), default=0)

    def table(self, element: Element) -> Array:
        if element not in self._tables:
            with np.errstate(all="ignore"):
                self._tables[element] = self._make(element)
        return self._tables[element]

    def _make(self, element: Element) -> Array:
        rng = np.random.default_rng(self._seed)

        def typed(numbers: Iterable[Any]) -> Array:
            if element.kind == "float":
                return element.fit(np.array(list(numbers), np.float64))
            whole = [int(each) % (1 << 64) for each in numbers if each == int(each)]
            return element.fit(np.array(whole, np.uint64))

        def ordinary(count: int) -> Array:
            is_float = element.kind == "float"
            return typed(rng.uniform(-2, 2, count) if is_float else rng.integers(0, 4, count))

        if element.kind == "float":
            most, least = element.step(typed([np.inf]), -1)[0], element.step(typed([0]), 1)[0]
            common = typed([0.0, -0.0, np.nan, np.inf, -np.inf, 1, -1, most, -most, least])
            normal = np.finfo(element.dtype).smallest_normal
            rare = typed([-least, normal, 0.5, -0.5, 2.5, 100, -100, 2**16, 2**31, -(2**32), 2**63])
        else:
            half, bits = 1 << (element.bits - 1), element.bits
            common = typed([0, -1, half, half - 1, 1, 2, -2, half + 1, bits - 1, bits])
            rare = typed([-7, 128, -129, 256, 2**15, 2**16, 2**24 + 1, 2**31, 2**32, 2**53 + 1])
        own = typed(self.constants)
        near = np.stack([own, element.step(own, -1), element.step(own, 1), -own], 1).ravel()
        near = near[np.sort(np.unique(near, return_index=True)[1])]
        values = np.concatenate([common, near[~np.isin(near, common)], rare])
        noise = np.frombuffer(rng.bytes(3 * _RANDOM_ROWS * element.storage.itemsize), np.uint8)
        random_bits = element.unpack(noise.view(element.storage))
        samples = np.concatenate([ordinary(_RANDOM_ROWS), random_bits[:_RANDOM_ROWS]])
        others = [
            [np.repeat(common, len(common)), np.tile(common, len(common))],
            [values, ordinary(len(values))],
            [ordinary(len(values)), values],
            [samples, samples],
            [samples, -samples],
            [samples, element.step(samples, 1)],
            [element.step(samples, 1), samples],
            [random_bits, random_bits[::-1]],
        ]
        shuffled = rng.permutation(np.concatenate(others, 1).T)
        return np.concatenate([np.stack([values, values], 1), shuffled])
