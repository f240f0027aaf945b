"""Chooses the format of an output file, so that its name and its contents agree."""

import os
from contextlib import suppress
from enum import Enum

from xdsl_kernelgen.diagnostics import KernelgenError, Position


class Format(Enum):
    TEXT = "text"
    MODEL = "a .tflite model"
    BYTECODE = "MLIR bytecode"


_BY_SUFFIX = {
    ".mlir": Format.TEXT,
    ".mlirbc": Format.BYTECODE,
    **dict.fromkeys([".tflite", ".lite", ".tfl"], Format.MODEL),
}


def format_of(data: bytes) -> Format:
    """The format of a file that starts with `data`."""
    if data[4:8] == b"TFL3":
        return Format.MODEL
    return Format.BYTECODE if data[:4] == b"ML\xefR" else Format.TEXT


def _format_called_for(path: str | None) -> Format | None:
    """A file that holds a model or bytecode keeps that format. Otherwise the suffix decides."""
    if path is None or path == "-":
        return None
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            if (held := format_of(file.read(8))) is not Format.TEXT:
                return held
    return _BY_SUFFIX.get(os.path.splitext(path)[1].lower())


def output_format(path: str | None, is_model: bool, target: Format | None = None) -> Format:
    """The format in which to write a module to `path`. `is_model` says if it came from a model.

    `target` is the format that the user has asked for. It is an error if `path` calls for another.
    """
    called_for = _format_called_for(path)
    if target is not None and called_for is not None and target is not called_for:
        message = f"this file is for {called_for.value}, and the target writes {target.value}"
        raise KernelgenError(message, Position(str(path), 0, 0))
    is_binary = is_model and str(path).lower().endswith(".bin")
    return target or called_for or (Format.MODEL if is_binary else Format.TEXT)


def cannot_write_bytecode(path: str | None) -> KernelgenError:
    message = "this file is for MLIR bytecode, which only kernelgen-opt --via=mlir-opt can write"
    return KernelgenError(message, Position(str(path), 0, 0))
