"""From the schema's objects to the bytes of a file, with one copy of the weights at most."""

import math
from copy import copy
from typing import Any, NamedTuple

import flatbuffers

from xdsl_kernelgen.formats.files import Chunk
from xdsl_kernelgen.formats.tflite.numbering import all_operators
from xdsl_kernelgen.formats.tflite.schema import Table, items, schema

ALIGNMENT = 16
_PAGE = 4096
_ROOM_FOR_TABLES = 1 << 25
_WEIGHT_LIMIT = (1 << 31) - 4 * _ROOM_FOR_TABLES
"""A flatbuffer holds 2 GB."""


class _Weights(NamedTuple):
    """Replaces a `BufferT`, whose generated `Pack` copies twice and ignores the alignment."""

    buffer: Table

    def Pack(self, builder: Any) -> Any:
        content = memoryview(self.buffer.data)
        builder.StartVector(1, len(content), ALIGNMENT)
        builder.head -= len(content)
        memoryview(builder.Bytes)[builder.head : builder.head + len(content)] = content
        vector = builder.EndVector()
        schema.BufferStart(builder)
        schema.BufferAddData(builder, vector)
        schema.BufferAddOffset(builder, self.buffer.offset)
        schema.BufferAddSize(builder, self.buffer.size)
        return schema.BufferEnd(builder)


def pack(model: Table) -> list[Chunk]:
    """The file for `model`, which this changes. Data with an offset follows the flatbuffer."""
    appended = _take_appended(model)
    chunks: list[Chunk] = []
    end = len(_flatbuffer(model)) if appended else 0  # Any offsets take the same room.
    for content, holder, field in appended:
        old = getattr(holder, field)
        padding = -end % max(math.gcd(old, _PAGE), ALIGNMENT)  # As aligned as it was.
        setattr(holder, field, end + padding)
        chunks += bytes(padding), memoryview(content)
        end += padding + len(content)
    return [_flatbuffer(model), *chunks]


def _take_appended(model: Table) -> list[tuple[Any, Table, str]]:
    """The bytes that go after the flatbuffer, each with the table and the field of its offset."""
    appended = []
    metadata = {entry.buffer for entry in items(model.metadata)}
    is_huge = sum(len(b.data) for b in model.buffers if b.data is not None) > _WEIGHT_LIMIT
    for number, buffer in enumerate(model.buffers):
        if is_huge and buffer.data is not None and buffer.offset <= 1 and number not in metadata:
            buffer.offset = ALIGNMENT
        if buffer.offset > 1:
            appended.append((buffer.data, buffer, "offset"))
            buffer.size, buffer.data = len(buffer.data), None
    for operator in all_operators(model):
        if operator.largeCustomOptionsOffset > 1:
            options, operator.customOptions = operator.customOptions, None
            appended.append((options, operator, "largeCustomOptionsOffset"))
            operator.largeCustomOptionsSize = len(options)
    return appended


def _flatbuffer(model: Table) -> memoryview:
    weights = sum(len(buffer.data) for buffer in model.buffers if buffer.data is not None)
    # A builder that runs out of room doubles in size.
    capacity = weights + min(weights, _ROOM_FOR_TABLES)
    builder = flatbuffers.Builder(min(capacity, flatbuffers.Builder.MAX_BUFFER_SIZE))
    model = copy(model)
    model.buffers = [b if b.data is None else _Weights(b) for b in model.buffers]
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return memoryview(builder.Bytes)[builder.head :]
