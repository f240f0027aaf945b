"""Converts between a module's attributes and what a model holds beside its subgraphs."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from xdsl.dialects.builtin import DictionaryAttr, UnitAttr, i32
from xdsl.ir import Attribute

from xdsl_kernelgen.formats.tflite.numbering import buffer_data
from xdsl_kernelgen.formats.tflite.schema import ModelError, Table, items, schema
from xdsl_kernelgen.formats.tflite.values import attribute_of, string_attribute, string_of

Edges: TypeAlias = list[tuple[int, int]]
"""Pairs of operators of one subgraph, of which the first must run before the second."""

FILES = "tfl.associated_files"
_METADATA = "tfl.metadata"
_DESCRIPTION = "tfl.description"
_ORDER = b"model_control_dependencies"
ARENA_PLAN = b"OfflineMemoryAllocation"
_NOT_IN_TEXT = _ORDER, ARENA_PLAN, b"debug_metadata"
"""These entries refer to operators or tensors by number, so they would be wrong after a change."""

_MAX_GROWTH = 1 << 28
_ZIP_ERRORS = zipfile.BadZipFile, ValueError, RuntimeError, OSError, OverflowError


def attributes_of(model: Table, data: bytes) -> dict[str, Attribute]:
    found: dict[str, Attribute] = {"tfl.schema_version": attribute_of(model.version, i32)}
    entries = {
        entry.name.decode(errors="surrogateescape"): bytes(buffer_data(model, entry.buffer))
        for entry in reversed(items(model.metadata))
        if entry.name and entry.name not in _NOT_IN_TEXT
    }
    for name, strings in (_METADATA, entries), (FILES, _associated_files(data)):
        if strings:
            found[name] = DictionaryAttr({k: string_attribute(v) for k, v in strings.items()})
    if model.description:
        found[_DESCRIPTION] = string_attribute(model.description)
    if model.signatureDefs:
        found["tf_saved_model.semantics"] = UnitAttr()
    return found


def strings_in(attributes: Mapping[str, Attribute], name: str) -> dict[str, bytes]:
    entries = attributes.get(name, DictionaryAttr({}))
    if not isinstance(entries, DictionaryAttr) or "" in entries.data:
        raise ModelError(f"'{name}' must be a dictionary of strings")
    return {key: string_of(attr, f"each entry of '{name}'") for key, attr in entries.data.items()}


def set_entry(model: Table, name: bytes, content: bytes | None) -> None:
    model.metadata = [entry for entry in items(model.metadata) if entry.name != name]
    if content is not None:
        model.buffers = model.buffers or [schema.BufferT()]
        model.metadata.append(schema.MetadataT(name, len(model.buffers)))
        model.buffers.append(schema.BufferT(np.frombuffer(content, np.uint8)))


def update(model: Table, now: Mapping[str, Attribute], as_read: Mapping[str, Attribute]) -> None:
    """Make the changes to `model` that were made to the module's attributes."""
    if now.get(_DESCRIPTION) != as_read.get(_DESCRIPTION):
        description = now.get(_DESCRIPTION)
        model.description = description and string_of(description, f"'{_DESCRIPTION}'")
    new, old = strings_in(now, _METADATA), strings_in(as_read, _METADATA)
    if not as_read:
        new.pop("buffer_location", None)  # It says that the weights follow the flatbuffer.
    for name in old | new:
        if new.get(name) != old.get(name):
            set_entry(model, name.encode(errors="surrogateescape"), new.get(name))


def _varints(data: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number |= (byte & 127) << shift
        shift = min(shift + 7, 35)
        if byte < 128:
            yield number
            number = shift = 0


def control_edges(model: Table) -> list[Edges]:
    """The edges of each subgraph, from varints: a version, then counted lists of pairs."""
    entry = next((each for each in items(model.metadata) if each.name == _ORDER), None)
    numbers = _varints(bytes(buffer_data(model, entry.buffer)) if entry else b"")
    found: list[Edges] = [[] for _ in model.subgraphs]
    if (next(numbers, 0), next(numbers, 0)) != (1, len(found)):
        return found  # LiteRT ignores these too.
    for edges, graph in zip(found, model.subgraphs, strict=True):
        for _ in range(next(numbers, 0)):
            first, second = next(numbers, 0) // 2, next(numbers, 0) // 2  # The low bit is a sign.
            if not first < second < len(items(graph.operators)):
                raise ModelError(
                    "its control dependencies do not follow the order of its operators"
                )
            edges.append((first, second))
    return found


def set_control_edges(model: Table, edges: Sequence[Edges]) -> None:
    numbers = [1, len(edges)]
    for pairs in edges:
        numbers += len(pairs), *(2 * number for pair in pairs for number in pair)
    content = bytearray()
    for number in numbers:
        while number > 127:
            content.append((number & 127) | 128)
            number >>= 7
        content.append(number)
    set_entry(model, _ORDER, bytes(content) if any(edges) else None)


def _associated_files(data: bytes) -> dict[str, bytes]:
    """Files such as labels follow the flatbuffer as a ZIP archive."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _ZIP_ERRORS:
        return {}
    if sum(entry.file_size for entry in archive.infolist()) > len(data) + _MAX_GROWTH:
        raise ModelError(f"its associated files unpack to more than {_MAX_GROWTH >> 20} MB")
    try:
        return {name: archive.read(name) for name in archive.namelist()}
    except (*_ZIP_ERRORS, zlib.error, lzma.LZMAError, EOFError) as error:
        raise ModelError(f"its associated files are damaged: {error}") from None


class _Tail(io.BytesIO):
    """The end of a file, from offset `start`. Its positions are those in the whole file."""

    def __init__(self, start: int) -> None:
        self._start = start

    def tell(self) -> int:
        return self._start + super().tell()

    def seek(self, position: int, whence: int = io.SEEK_SET) -> int:
        return self._start + super().seek(position - self._start, whence)


def archive_of(files: Mapping[str, bytes], start: int) -> bytes:
    """The archive for a model of `start` bytes. Its readers expect no compression."""
    tail = _Tail(start)
    with zipfile.ZipFile(tail, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return tail.getvalue() if files else b""
