"""Reading and writing modules from Python."""

import os

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from xdsl_kernelgen.diagnostics import Source
from xdsl_kernelgen.formats import files
from xdsl_kernelgen.formats.mlir import text, writer
from xdsl_kernelgen.formats.mlir.writer import Locations
from xdsl_kernelgen.formats.outputs import Format, cannot_write_bytecode, output_format
from xdsl_kernelgen.ir.module import is_model


def parse(
    source: str,
    name: str = "<string>",
    allow_unregistered: bool = False,
    ctx: Context | None = None,
) -> ModuleOp:
    """Read and verify MLIR text. `name` is the file name in errors and remarks.

    The ops that are loaded in `ctx` take precedence over ours. It is not changed.
    """
    ctx = text.new_context(allow_unregistered, ctx)
    module = text.read_source(ctx, Source(source.removeprefix("\ufeff"), name))
    module.verify()
    return module


def read(
    path: str | os.PathLike[str], allow_unregistered: bool = False, ctx: Context | None = None
) -> ModuleOp:
    """Read and verify a file of MLIR text, or a `.tflite` model."""
    name = os.fspath(path)
    data = files.read_bytes(name)
    if text.is_tflite(data, name):
        from xdsl_kernelgen.formats.tflite import read_tflite

        return read_tflite(data[:], name, ctx)
    return parse(text.decode(data, name), name, allow_unregistered, ctx)


def to_text(module: Operation, generic: bool = False, locations: bool | None = None) -> str:
    """The MLIR text of `module`.

    By default the locations that the input spelt out are kept. `True` gives every op one, and
    `False` leaves them all out.
    """
    mode = {None: Locations.AS_READ, True: Locations.ALL, False: Locations.NONE}[locations]
    return "".join(writer.write_chunks(module, generic=generic, locations=mode))


def write(module: ModuleOp, path: str | os.PathLike[str]) -> None:
    """Replace the file at `path` atomically: with a model if its name calls for one, else text."""
    name = os.fspath(path)
    chosen = output_format(name, is_model(module))
    if chosen is Format.BYTECODE:
        raise cannot_write_bytecode(name)
    if chosen is Format.MODEL:
        from xdsl_kernelgen.formats.tflite import write_tflite

        chunks = write_tflite(module)
    else:
        chunks = [files.encode(to_text(module))]
    files.write_atomically(name, chunks)
