"""The frontends and targets `kernelgen` and `tflite`, for runs that name none of our passes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import StringIO
from typing import IO, Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.frontend import Frontend
from xdsl.utils.target import Target

from xdsl_kernelgen.diagnostics import KernelgenError, Source
from xdsl_kernelgen.formats import files, tflite
from xdsl_kernelgen.formats.mlir import text
from xdsl_kernelgen.formats.outputs import Format, cannot_write_bytecode
from xdsl_kernelgen.tools.job import chosen_format, prepare_for_output, read_for_driver
from xdsl_kernelgen.tools.print_options import PrintOptions
from xdsl_kernelgen.universe import calling_driver


@contextmanager
def _driver_arguments() -> Iterator[Any]:
    """Yield the flags of the running `xdsl-opt`, if any, and print errors without a traceback."""
    driver = calling_driver("run")
    args = driver.args if driver else None
    try:
        yield args
    except KernelgenError as error:
        if args is None or args.verify_diagnostics:
            raise
        if args.parsing_diagnostics:
            args.verify_diagnostics = True  # This makes `xdsl-opt` print the error and go on.
            raise
        sys.exit(str(error))


class WrittenOnSuccess(StringIO):
    """The output of `xdsl-opt`. It replaces the file at the end, since that may be the input."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = path

    def close(self) -> None:
        """The driver calls this after a failure too. There is no text if a model was written."""
        text = "" if self.closed or sys.exception() else self.getvalue()
        super().close()
        try:
            if text:
                files.write(self._path, [files.encode(text)])
        except KernelgenError as error:
            sys.exit(str(error))


def _with_target(args: Any, module: ModuleOp) -> ModuleOp:
    """Pick our writer for `module`. xDSL's printer would change the constants that we read."""
    if args is not None:
        prepare_for_output(args, module)
        chosen = chosen_format(args, module)
        if chosen is Format.BYTECODE:
            raise cannot_write_bytecode(args.output_file)
        if args.target == "mlir":
            args.target = "tflite" if chosen is Format.MODEL else "kernelgen"
    return module


@dataclass(frozen=True)
class TextFrontend(Frontend):
    """MLIR text, read exactly."""

    name = "kernelgen"

    def parse(self, ctx: Context, stream: IO[bytes], input_name: str = "<stdin>") -> ModuleOp:
        with _driver_arguments() as args:
            source = Source(text.decode(stream.read(), input_name), input_name)
            driver = calling_driver("run")
            module = read_for_driver(driver, source) if driver else text.read_source(ctx, source)
            if not (args and args.disable_verify):
                module.verify()
            return _with_target(args, module)


@dataclass(frozen=True)
class TfliteFrontend(Frontend):
    """A `.tflite` model. Needs the `litert` extra."""

    name = "tflite"

    def parse(self, ctx: Context, stream: IO[bytes], input_name: str = "<stdin>") -> ModuleOp:
        with _driver_arguments() as args:
            return _with_target(args, tflite.read_tflite(stream.read(), input_name, ctx))


@dataclass(frozen=True)
class TextTarget(Target):
    """MLIR text, spelt as MLIR spells it."""

    name = "kernelgen"

    print_generic_format: bool = False
    print_debuginfo: bool = False

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        with _driver_arguments() as args:
            _with_target(args, module)
            printing = PrintOptions.of(args) if args else PrintOptions()
            output.writelines(printing.with_options(self.spec()).chunks(module))


@dataclass(frozen=True)
class TfliteTarget(Target):
    """A `.tflite` model. Needs the `litert` extra."""

    name = "tflite"

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        with _driver_arguments() as args:
            chunks = tflite.write_tflite(_with_target(args, module))
            if args is not None:  # `xdsl-opt` offers only a text stream.
                files.write(args.output_file, chunks)
            elif (binary := getattr(output, "buffer", None)) is not None:
                binary.writelines(chunks)
            else:
                raise KernelgenError("a model is binary; use xdsl_kernelgen.write to save it")
