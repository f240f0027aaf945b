"""Converts between the attribute `tfl.arena_plan` and the metadata `OfflineMemoryAllocation`.

The metadata is an array of `int32`: a version, the number of subgraphs, the number of tensors in
all of them, and then the offset of each tensor.
"""

from contextlib import suppress

import numpy as np
from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute

from xdsl_kernelgen.formats.tflite import arena, metadata
from xdsl_kernelgen.formats.tflite.micro_allocator import activations_of
from xdsl_kernelgen.formats.tflite.numbering import buffer_data, drop_buffers
from xdsl_kernelgen.formats.tflite.schema import ModelError, Table, items

_VERSION, _HEADER = 0, 3


def _plan_buffers(model: Table) -> list[int]:
    return [entry.buffer for entry in items(model.metadata) if entry.name == metadata.ARENA_PLAN]


def _tensor_count(model: Table) -> int:
    return sum(len(items(graph.tensors)) for graph in model.subgraphs)


def attributes_of(model: Table) -> dict[str, Attribute]:
    """The attribute has no rows if the metadata cannot be a plan of this model."""
    buffers = _plan_buffers(model)
    if not buffers:
        return {}
    content, count = buffer_data(model, buffers[-1]), _tensor_count(model)
    numbers = np.frombuffer(content, "<i4", len(content) // 4).tolist()
    plan: Attribute = ArrayAttr(())
    if len(numbers) >= _HEADER + count and numbers[_HEADER - 1] == count:
        with suppress(ModelError):
            plan = arena.plan_attribute(activations_of(model), dict(enumerate(numbers[_HEADER:])))
    return {arena.PLAN: plan}


def renew(model: Table, plan: Attribute | None) -> None:
    """Replace the metadata of a changed model. It gets none unless `plan` is right for it."""
    offsets: arena.TensorOffsets = {}
    if plan is not None:
        with suppress(ModelError):
            offsets = arena.verified_offsets(activations_of(model), plan)
    count = _tensor_count(model)
    numbers = [_VERSION, len(model.subgraphs), count]
    numbers += (offsets.get(number, arena.UNPLANNED) for number in range(count))
    old = set(_plan_buffers(model))
    if offsets or old:
        content = np.array(numbers, "<i4").tobytes() if offsets else None
        metadata.set_entry(model, metadata.ARENA_PLAN, content)
        drop_buffers(model, old)
