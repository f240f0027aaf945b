"""The memory of a model in tflite-micro, which keeps all of it in one array, the *arena*.

    | head: activations and scratch buffers | ...free... | tail: what lasts from call to call |

The runtime packs the head when it loads the model, unless a *plan* gives it the offsets. A module
holds its plan in the attribute `tfl.arena_plan`, with a row for each tensor:

    array<i64: start, end, size, offset>

So a plan states the live ranges and the sizes that it was made for, and applies to no others.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from heapq import heappop, heappush
from typing import NamedTuple, TypeAlias

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, i64
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.ir.attributes import array_ints, int_array

PLAN = "tfl.arena_plan"
ALIGNMENT = 16
"""Of each buffer in the arena. The runtime rounds the sizes up to it."""
UNPLANNED = -1
"""The offset that leaves a tensor to the runtime."""
MAX_BYTES = (1 << 31) - 1
"""The runtime counts the bytes of the head in an `int`."""
TENSOR_BYTES, NODE_BYTES = 24, 64
"""What each tensor and each operator take in the tail, before any kernel has asked for more."""

TensorOffsets: TypeAlias = Mapping[int, int]
"""A plan: by the number of a tensor of the first subgraph, its offset in the head."""


class ArenaBuffer(NamedTuple):
    """Bytes of the head that are in use from the point `start` to the point `end`, inclusive."""

    start: int
    end: int
    size: int
    tensor: int | None = None
    """The number of its tensor, if a plan may place it."""
    overwrites: int | None = None
    """A tensor that dies at `start`, and whose offset this one may share."""


class MicroOperator(NamedTuple):
    """An operator of the first subgraph."""

    op: Operation
    point: int
    tail: int
    """The bytes of the tail that it takes, without those of its tensors."""


class MicroModel(NamedTuple):
    """What tflite-micro allocates for a model."""

    operators: Sequence[MicroOperator]
    buffers: Sequence[ArenaBuffer]
    """In the order in which the runtime lists them."""
    tail: int
    loading: int
    """The bytes that the runtime needs in place of the head while it loads the model."""
    unknown_kernel: str | None
    """The name of a custom operator, if it has one whose own memory is not counted."""


def aligned_size(size: int) -> int:
    return size + -size % ALIGNMENT


def _placeable(buffers: Sequence[ArenaBuffer]) -> dict[int, ArenaBuffer]:
    """In the order of a plan's rows, which does not depend on how the tensors are numbered."""
    ordered = sorted(buffers, key=lambda each: (each.start, each.end, each.size))
    return {each.tensor: each for each in ordered if each.tensor is not None}


def plan_attribute(buffers: Sequence[ArenaBuffer], offsets: TensorOffsets) -> Attribute:
    return ArrayAttr(
        int_array((each.start, each.end, each.size, offsets.get(tensor, UNPLANNED)))
        for tensor, each in _placeable(buffers).items()
    )


def verified_offsets(buffers: Sequence[ArenaBuffer], plan: Attribute | None) -> TensorOffsets:
    """The offsets in `plan`. There are none unless it was made for `buffers`, and is right."""
    arrays = plan.data if isinstance(plan, ArrayAttr) else ()
    if not all(isinstance(each, DenseArrayBase) and each.elt_type == i64 for each in arrays):
        return {}
    rows, placeable = [*map(array_ints, arrays)], _placeable(buffers)
    if [row[:-1] for row in rows] != [each[:3] for each in placeable.values()]:
        return {}
    offsets = {n: row[-1] for n, row in zip(placeable, rows, strict=True) if row[-1] != UNPLANNED}
    boxes = []
    for tensor, offset in offsets.items():
        start, end, size, _, overwrites = placeable[tensor]
        if overwrites is not None and offsets.get(overwrites) == offset:
            start += 1  # Until then it lies within the tensor that it overwrites.
        boxes.append((start, end, size, offset))
    return offsets if _are_apart(sorted(boxes)) else {}


def _are_apart(rows: Sequence[tuple[int, int, int, int]]) -> bool:
    """Whether each row has an aligned place, which no other has while it is live."""
    taken: list[tuple[int, int]] = []
    by_end: list[tuple[int, tuple[int, int]]] = []
    for start, end, size, offset in rows:
        while by_end and by_end[0][0] < start:
            del taken[bisect_left(taken, heappop(by_end)[1])]
        place = offset, offset + size
        index = bisect_left(taken, place)
        below = taken[index - 1][1] if index else 0
        above = taken[index][0] if index < len(taken) else MAX_BYTES
        if offset % ALIGNMENT or offset < below or offset + size > above:
            return False
        taken.insert(index, place)
        heappush(by_end, (end, place))
    return True
