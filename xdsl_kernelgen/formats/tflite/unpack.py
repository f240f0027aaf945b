"""From the bytes of a file, which may be damaged, to the schema's objects.

The schema's own `InitFromPackedBuf` trusts its input, and drops what it does not know.
"""

import struct
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from flatbuffers.table import Table as Untyped

from xdsl_kernelgen.formats.tflite.numbering import all_operators
from xdsl_kernelgen.formats.tflite.schema import ModelError, Table, items, names_of, schema

DAMAGED = "it is damaged or cut short"

MAX_TABLES = 1_000_000
"""LiteRT's own verifier stops there too."""

_UNIONS = {
    "builtinOptions": schema.BuiltinOptions,
    "builtinOptions2": schema.BuiltinOptions2,
    "details": schema.QuantizationDetails,
    "arraySegments": schema.SparseIndexVector,
    "arrayIndices": schema.SparseIndexVector,
}


def unpack(data: bytes) -> tuple[Table, str]:
    """The model, and a part of it that is newer than the schema, if there is one.

    Its arrays are views of `data`. So are `Buffer.data` and `Operator.customOptions` where
    they lie behind the flatbuffer.
    """
    unpacker = _Unpacker(len(data))
    try:
        model = unpacker.table(schema.Model.GetRootAs(data))
    except (struct.error, TypeError, ValueError):
        raise ModelError(DAMAGED) from None
    for buffer in items(model.buffers):
        if buffer.offset > 1 and buffer.data is None:
            buffer.data = _behind(data, buffer.offset, buffer.size)
    for operator in all_operators(model):
        if (offset := operator.largeCustomOptionsOffset) > 1:
            operator.customOptions = _behind(data, offset, operator.largeCustomOptionsSize)
    return model, unpacker.unknown_part


def _behind(data: bytes, offset: int, size: int) -> Any:
    if offset + size > len(data):
        raise ModelError("it is cut short: its weights lie beyond its end")
    return np.frombuffer(data, np.uint8, size, offset)


@cache
def _slot_count(name: str) -> int:
    """How many fields the schema has for a table, deprecated ones included."""
    counts: list[int] = []
    getattr(schema, f"{name}Start")(SimpleNamespace(StartObject=counts.append))
    return counts[0]


class _Unpacker:
    """Tables may overlap, so a small file could unpack without end. This sets limits."""

    def __init__(self, size: int) -> None:
        self.unknown_part = ""
        self._tables_left = min(size // 2, MAX_TABLES)
        self._bytes_left = 4 * size + (1 << 20)

    def table(self, reader: Any) -> Table:
        self._tables_left -= 1
        if self._tables_left < 0 or self._bytes_left < 0:
            raise ModelError(f"{DAMAGED}, or has more than {MAX_TABLES:,} tables")
        name, raw = type(reader).__name__, reader._tab  # noqa: SLF001  # Of flatbuffers.
        if self._has_slots_beyond(raw, _slot_count(name)):
            self.unknown_part = f"a field of its table {name}"
        table = getattr(schema, f"{name}T")()
        for field in vars(table):
            value = self._field(reader, field[0].upper() + field[1:])
            if isinstance(value, Untyped):
                value = self._member(value, _UNIONS.get(field), getattr(table, f"{field}Type"))
            setattr(table, field, value)
        return table

    def _has_slots_beyond(self, raw: Any, count: int) -> bool:
        vtable = raw.Pos - struct.unpack_from("<i", raw.Bytes, raw.Pos)[0]
        (size,) = struct.unpack_from("<H", raw.Bytes, vtable)
        self._bytes_left -= size
        return any(raw.Bytes[vtable + 4 + 2 * count : vtable + size])

    def _field(self, reader: Any, accessor: str) -> Any:
        read = getattr(reader, accessor)
        if (is_absent := getattr(reader, f"{accessor}IsNone", None)) is None:  # Not a vector.
            value = read()
            if isinstance(value, bytes):
                self._bytes_left -= len(value)
            return self.table(value) if hasattr(value, "_tab") else value
        if is_absent():
            return None
        if (as_array := getattr(reader, f"{accessor}AsNumpy", None)) is not None:
            array = as_array()
            if array.itemsize > 1:  # Arrays of bytes are weights, which are never copied.
                self._bytes_left -= array.nbytes
            return array
        return [self.table(read(index)) for index in range(getattr(reader, f"{accessor}Length")())]

    def _member(self, raw: Any, union: type | None, kind: int) -> Table:
        if kind == 0:
            return None
        if union is None or kind not in names_of(union):
            self.unknown_part = f"the kind {kind} of its {union.__name__ if union else 'unions'}"
            return None
        reader = getattr(schema, names_of(union)[kind])()
        reader.Init(raw.Bytes, raw.Pos)
        return self.table(reader)
