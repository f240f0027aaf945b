"""A model's associated files, such as labels, which follow its flatbuffer as a ZIP archive."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Mapping

from xdsl_kernelgen.formats.tflite.schema import ModelError

_MAX_GROWTH = 1 << 28
_ZIP_ERRORS = zipfile.BadZipFile, ValueError, RuntimeError, OSError, OverflowError


def read(data: bytes) -> dict[str, bytes]:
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


def write(files: Mapping[str, bytes], start: int) -> bytes:
    """The archive for a model of `start` bytes. Its readers expect no compression."""
    tail = _Tail(start)
    with zipfile.ZipFile(tail, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return tail.getvalue() if files else b""
