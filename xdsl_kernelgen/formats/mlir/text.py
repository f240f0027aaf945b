"""MLIR text: from the bytes of a file to a module."""

import json
from functools import cache, partial
from mmap import mmap

from xdsl.context import Context
from xdsl.dialects.builtin import UnregisteredOp
from xdsl.universe import Universe
from xdsl.utils.exceptions import ParseError

from xdsl_kernelgen.diagnostics import TRY_VIA, XDSL_COMPLAINTS, KernelgenError, Position, Source
from xdsl_kernelgen.formats.mlir.reader import Reader
from xdsl_kernelgen.formats.mlir.verifier import verify
from xdsl_kernelgen.formats.mlir.writer import write_chunks
from xdsl_kernelgen.formats.outputs import Format, format_of
from xdsl_kernelgen.ir.limits import collector_paused, deep_recursion
from xdsl_kernelgen.ir.module import FileModuleOp


def is_tflite(data: bytes | mmap, name: str) -> bool:
    """Whether the file is a model, perhaps a damaged one: binary or empty, and named `.tflite`."""
    is_binary = not data or b"\0" in data[:64]
    return format_of(data[:8]) is Format.MODEL or (name.lower().endswith(".tflite") and is_binary)


def is_bytecode(data: bytes | mmap) -> bool:
    return format_of(data[:8]) is Format.BYTECODE


def decode(data: bytes | mmap, name: str) -> str:
    """The text of a file. Bytes that are not UTF-8 are kept, and are written back unchanged."""
    start, head = Position(name, 1, 1), data[:4]
    if is_bytecode(data):
        raise KernelgenError(f"this is MLIR bytecode; {TRY_VIA}", start)
    try:
        return str(data, json.detect_encoding(head), "surrogateescape")
    except UnicodeDecodeError as error:
        raise KernelgenError(f"this is not valid {error.encoding}: {error.reason}", start) from None


installed = cache(Universe.get_multiverse)


def new_context(allow_unregistered: bool = False, given: Context | None = None) -> Context:
    """A copy of `given` that also knows every installed dialect, and loads each on first use."""
    ctx = Context() if given is None else given.clone()
    ctx.allow_unregistered |= allow_unregistered
    loaded = (op for op in ctx.loaded_ops if not issubclass(op, UnregisteredOp))
    taken = {*ctx.registered_dialect_names, *(op.name.partition(".")[0] for op in loaded)}
    for name, factory in installed().all_dialects.items():
        if name not in taken:
            ctx.register_dialect(name, factory)
    return ctx


class MlirModuleOp(FileModuleOp):
    """Verifies and prints as MLIR does. xDSL refuses some valid MLIR, and changes constants."""

    def verify(self, verify_nested_ops: bool = True) -> None:
        verify(self, lenient=self.is_lenient)

    def __str__(self) -> str:
        return "".join(write_chunks(self))


def _error(reader: Reader, offset: int, message: str) -> KernelgenError:
    # xDSL reads only part of the syntax of its other dialects, so the text may well be valid.
    if reader.is_in_unknown_syntax and TRY_VIA not in message:
        message = f"{message}; {TRY_VIA}"
    return reader.source.error(offset, message)


def read_source(
    ctx: Context,
    source: Source,
    *,
    implicit_module: bool = True,
    fast: bool = True,
    as_xdsl: bool = False,
    keeps_names: bool = False,
) -> MlirModuleOp:
    """Read a module without verifying it. `Reader` explains the options."""
    reader = Reader(ctx, source, fast=fast, as_xdsl=as_xdsl, keeps_names=keeps_names)
    try:
        with deep_recursion(), collector_paused():
            plain = reader.parse_module(implicit_module)
    except ParseError as error:
        offset, message = error.span.start, error.msg
        if offset >= len(source.text):
            offset, message = len(source.text.rstrip()), f"unexpected end of file: {message}"
        raise _error(reader, offset, message) from None
    except XDSL_COMPLAINTS as error:
        raise _error(reader, reader.pos, str(error) or "this is not valid here") from error
    module = MlirModuleOp.create(
        properties=plain.properties,
        attributes=plain.attributes,
        location=plain.location,
        regions=[plain.detach_region(0) for _ in plain.regions],
    )
    module.has_locations, module.resources = reader.has_locations, reader.resources
    module.syntax, module.numbered_names = reader.syntax, reader.numbered_names
    if not as_xdsl:
        module.syntax.is_read_by_xdsl = cache(partial(_is_read_by_xdsl, ctx, source))
    return module


def _is_read_by_xdsl(ctx: Context, source: Source) -> bool:
    try:
        read_source(ctx, source, as_xdsl=True)
    except KernelgenError:
        return False
    return True
