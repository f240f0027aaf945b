"""MLIR text: from the bytes of a file to a module."""

from __future__ import annotations

import codecs
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from mmap import mmap

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.universe import Universe
from xdsl.utils.exceptions import DiagnosticException, ParseError

from xdsl_kernelgen.diagnostics import KernelgenError, Position, Source
from xdsl_kernelgen.formats.mlir.reader import Reader
from xdsl_kernelgen.formats.mlir.verifier import verify
from xdsl_kernelgen.ir.limits import deep_recursion

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}

_XDSL_COMPLAINTS = (
    DiagnosticException,
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    NotImplementedError,
    TypeError,
    ValueError,
)
"""What xDSL's constructors and custom parsers raise, besides `ParseError`, on bad input."""


def is_tflite(data: bytes | mmap, name: str) -> bool:
    """A file of that name is text only if it looks like text. A failed export leaves it empty."""
    is_binary = not data or b"\0" in data[:64]
    return data[4:8] == b"TFL3" or (name.lower().endswith(".tflite") and is_binary)


def decode(data: bytes | mmap, name: str) -> str:
    """The text of a file. Bytes that are not UTF-8 are kept, and are written back unchanged."""
    start, head = Position(name, 1, 1), data[:4]
    if head.startswith(b"ML\xefR"):
        raise KernelgenError(
            f"this is MLIR bytecode; turn it into text with `mlir-opt {name} -o out.mlir`, "
            "or with the opt tool of the project that wrote it",
            start,
        )
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            try:
                return str(data, encoding)
            except UnicodeDecodeError as error:
                raise KernelgenError(
                    f"this is not valid {encoding}: {error.reason}", start
                ) from None
    return str(memoryview(data)[3 * head.startswith(codecs.BOM_UTF8) :], "utf-8", "surrogateescape")


_installed = cache(Universe.get_multiverse)


def new_context(allow_unregistered: bool = False) -> Context:
    """A context that knows every installed dialect, and loads each on first use."""
    ctx = Context(allow_unregistered)
    for name, factory in _installed().all_dialects.items():
        ctx.register_dialect(name, factory)
    return ctx


@contextmanager
def collector_paused() -> Iterator[None]:
    """IR is all long-lived cycles, so collecting while it is built is slow and frees nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def read_source(
    ctx: Context, source: Source, *, implicit_module: bool = True, fast: bool = True
) -> ModuleOp:
    """Read a module without verifying it. Its `verify` method is our verifier."""
    reader = Reader(ctx, source, fast=fast)
    try:
        with deep_recursion(), collector_paused():
            module = reader.parse_module(implicit_module)
    except ParseError as error:
        offset, message = error.span.start, error.msg
        if offset >= len(source.text):
            offset, message = len(source.text.rstrip()), f"unexpected end of file: {message}"
        raise source.error(offset, message) from None
    except _XDSL_COMPLAINTS as error:
        raise source.error(reader.pos, str(error) or "this is not valid here") from error
    vars(module)["verify"] = partial(verify, module)
    return module
