"""One run of an opt tool, from its parsed flags to its output.

`Job.run_or_exit` splits the input into modules, and `process` takes each through `load`,
`transform` and `render`. `xdsl-opt` runs a `Job` once one of our passes is named, and
`kernelgen-opt` runs the subclass in `kernelgen_job.py`.
"""

from __future__ import annotations

import argparse
import atexit
import gc
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BytesIO
from itertools import chain
from mmap import mmap
from typing import TYPE_CHECKING, NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import parse_spec
from xdsl.utils.exceptions import DiagnosticException, ShrinkException

from xdsl_kernelgen.diagnostics import KernelgenError, Position, Source
from xdsl_kernelgen.formats import files
from xdsl_kernelgen.formats.mlir import for_xdsl, text
from xdsl_kernelgen.formats.mlir.verifier import verify
from xdsl_kernelgen.formats.outputs import Format, cannot_write_bytecode, output_format
from xdsl_kernelgen.ir.limits import collector_paused, deep_recursion
from xdsl_kernelgen.ir.module import FileModuleOp, is_model
from xdsl_kernelgen.tools.print_options import PrintOptions
from xdsl_kernelgen.transforms.base import ReportingPass

if TYPE_CHECKING:
    from xdsl.xdsl_opt_main import xDSLOptMain

_TEXT_FORMATS = ("mlir", "kernelgen")
_SEPARATOR = r"(?m)^[ \t]*// -----(?:[ \t\r]*$|// IR Dump .*)"


class Input(NamedTuple):
    """One module of the input: a whole file, or a chunk of a split one."""

    load: Callable[[], ModuleOp]
    source: Source | None = None


class Job:
    """A run that follows the flags of stock `xdsl-opt`."""

    is_lenient = True
    """Whether to accept IR that is valid for xDSL but not for MLIR."""

    def __init__(self, driver: xDSLOptMain) -> None:
        self.driver, self.args = driver, driver.args
        self.printing = PrintOptions.of(self.args)
        self.name = "<stdin>" if self.args.input_file in (None, "-") else self.args.input_file
        self.position = Position(self.name, 0, 0)
        self.times: list[tuple[str, float]] = []
        self.has_expected_error = False
        """Whether a module failed in a way that a flag such as `--verify-diagnostics` expects."""
        self._is_valid = False
        """Whether the last verification found nothing that MLIR would refuse."""
        self._file_contents: list[Iterable[files.Chunk]] = []

    def run_or_exit(self) -> None:
        atexit.register(gc.freeze)  # So that the collection at exit does not walk all the IR.
        try:
            with collector_paused(), deep_recursion():
                succeeded = self._run()
                if not gc.get_freeze_count():  # Move the IR to the oldest generation.
                    gc.freeze()
                    gc.unfreeze()
        except KernelgenError as error:
            print(error, file=sys.stderr)
            sys.exit(1)
        except ShrinkException:
            print("Success, can shrink")
            sys.exit(0)
        except BrokenPipeError:
            return
        except MemoryError:
            print(KernelgenError("out of memory", self.position), file=sys.stderr)
            sys.exit(1)
        if self.args.shrink:
            print("Failure, can't shrink")
        if self.args.shrink or not succeeded:
            sys.exit(1)

    def _run(self) -> bool:
        """Return whether every module of the input succeeded. Only then is a file written."""
        with self.timed("Parser"):
            parts = self._inputs()
        succeeded = True
        for index, part in enumerate(parts):
            if index > 0:
                self._output([b"// -----\n"])
            try:
                chunks = self.process(part)
            except KernelgenError as error:
                succeeded = False
                print(error, file=sys.stderr)
            else:
                self._output(chunks)
        path = self.args.output_file
        if self.has_expected_error and path and _must_hold_a_module(path, self.name):
            path = None  # The output holds error messages, so it goes to standard output instead.
        if succeeded or path is None:
            with self.timed("Output"):
                files.write(path, chain.from_iterable(self._file_contents))
        return succeeded

    def _output(self, chunks: Iterable[files.Chunk]) -> None:
        """Standard output is written at once, to stay in order with what the passes print."""
        if self.args.output_file in (None, "-"):
            with self.timed("Output"):
                files.write(None, chunks)
        else:
            self._file_contents.append(chunks)

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.times.append((step, time.perf_counter() - start))

    def _inputs(self) -> list[Input]:
        """Pick the reader, from `--frontend` or else from the file's contents and name."""
        data = files.read_stdin() if self.name == "<stdin>" else files.read_bytes(self.name)
        extension = os.path.splitext(self.name)[1][1:]
        frontend = parse_spec(self.args.frontend).name if self.args.frontend else None
        if frontend == "tflite" or (frontend is None and text.is_tflite(data, self.name)):
            from xdsl_kernelgen.formats.tflite import read_tflite

            return [Input(partial(read_tflite, data[:], self.name, self.driver.ctx))]
        other = frontend or extension
        if other in self.driver.available_frontends and other not in (*_TEXT_FORMATS, "tflite"):
            return [Input(lambda: self.driver.parse_chunk(BytesIO(data), other) or ModuleOp([]))]
        return self.mlir_inputs(data)

    def mlir_inputs(self, data: bytes | mmap) -> list[Input]:
        whole = Source(text.decode(data, self.name), self.name)
        sources = _split(whole) if self.args.split_input_file else [whole]
        return [Input(partial(self.read, source), source) for source in sources]

    def read(self, source: Source) -> ModuleOp:
        return read_for_driver(self.driver, source)

    def process(self, part: Input) -> Iterable[files.Chunk]:
        """Read one module, run the passes on it, and return its output."""
        module = None
        try:
            module = self.load(part)
            self.transform(module)
            return self.render(module)
        except KernelgenError as error:
            is_expected = self.args.verify_diagnostics if module else self.args.parsing_diagnostics
            if not is_expected:
                raise
            self.has_expected_error = True
            return [files.encode(_expected_error_text(error))]

    def load(self, part: Input) -> ModuleOp:
        with self.timed("Parser"):
            module = part.load()
        prepare_for_output(self.args, module)
        return module

    def transform(self, module: ModuleOp) -> None:
        self._verify(module)
        passes = self.driver.pipeline.passes
        for index, each in enumerate(passes):
            with self._reporting_crashes(f"the pass '{each.name}'"), self.timed(each.name):
                self.apply(each, module)
            if self.args.time_passes:
                print(f"Pass {each.name} took {self.times[-1][1]} seconds")
            self._verify(module)
            if self.args.print_between_passes and index + 1 < len(passes):
                print(f"IR after {each.name}:\n{''.join(self.printing.chunks(module))}\n\n")

    @contextmanager
    def _reporting_crashes(self, step: str) -> Iterator[None]:
        """Turn a crash in `step` into an error. xDSL's passes raise all kinds of exception."""
        try:
            yield
        except (KernelgenError, ShrinkException, MemoryError, BrokenPipeError):
            raise
        except Exception as error:
            if os.environ.get("KERNELGEN_TRACEBACK"):
                raise
            message = f"{step} failed ({type(error).__name__}: {error})"
            raise KernelgenError(message, self.position) from error

    def apply(self, each: ModulePass, module: ModuleOp) -> None:
        if isinstance(each, ReportingPass) and type(each).apply is ReportingPass.apply:
            each.apply(self.driver.ctx, module, is_valid=self._is_valid)
        else:
            each.apply(self.driver.ctx, module)

    def _verify(self, module: ModuleOp) -> None:
        if not self.args.disable_verify:
            with self.timed("Verifier"):
                self._is_valid = verify(module, lenient=self.is_lenient)

    def render(self, module: ModuleOp) -> Iterable[files.Chunk]:
        """The output for `module`: a model, bytecode, our text, or what an xDSL target emits."""
        target, chosen = parse_spec(self.args.target), chosen_format(self.args, module)
        with self.timed("Output"):
            if chosen is Format.MODEL:
                from xdsl_kernelgen.formats.tflite import write_tflite

                if self.args.split_input_file:
                    raise KernelgenError("a split input cannot be written as one model")
                return write_tflite(module)
            if chosen is Format.BYTECODE:
                return self.render_bytecode(module)
            if target.name in _TEXT_FORMATS:
                return self.render_text(module, self.printing.with_options(target))
            with self._reporting_crashes(f"the target '{target.name}'"):
                return [files.encode(self.driver.output_resulting_program(module))]

    def render_text(self, module: ModuleOp, printing: PrintOptions) -> Iterable[files.Chunk]:
        return map(files.encode, printing.chunks(module))

    def render_bytecode(self, module: ModuleOp) -> Iterable[files.Chunk]:
        raise cannot_write_bytecode(self.args.output_file)


def read_for_driver(driver: xDSLOptMain, source: Source) -> ModuleOp:
    """Read text for `xdsl-opt`, adapting the ops if xDSL's own passes or targets will see them."""
    module = for_xdsl.read(driver.ctx, source, implicit_module=not driver.args.no_implicit_module)
    packages = {type(each).__module__.partition(".")[0] for each in driver.pipeline.passes}
    if packages - {"xdsl_kernelgen"} or parse_spec(driver.args.target).name not in _TEXT_FORMATS:
        for_xdsl.adapt_to_xdsl(driver.ctx, module)
    return module


def chosen_format(args: argparse.Namespace, module: ModuleOp) -> Format:
    """The format that `-t` asks for, or else the one that the output file calls for."""
    name = parse_spec(args.target).name
    target = {"mlir": None, "tflite": Format.MODEL}.get(name, Format.TEXT)
    return output_format(args.output_file, is_model(module), target)


def prepare_for_output(args: argparse.Namespace, module: ModuleOp) -> None:
    """Mark a module that will be written as a model, so that a check runs it in LiteRT."""
    if chosen_format(args, module) is Format.MODEL and isinstance(module, FileModuleOp):
        module.is_model = True


def _must_hold_a_module(output: str, source: str) -> bool:
    """Whether `output` is the input or a binary file, which error messages must not replace."""
    with suppress(OSError):
        if os.path.samefile(output, source):
            return True
    return output_format(output, is_model=False) is not Format.TEXT


def _expected_error_text(error: KernelgenError) -> str:
    """Our message, and then stock `xdsl-opt`'s, which a lit test may look for."""
    lines, cause = [str(error)], error.__cause__
    if isinstance(cause, DiagnosticException):
        lines += [str(cause), *getattr(cause, "__notes__", ())]
    return "".join(f"{line}\n" for line in lines)


def _split(whole: Source) -> list[Source]:
    """The chunks between `// -----` lines, or between the banners of a log of IR dumps."""
    sources, line = [], 1
    for chunk in re.split(_SEPARATOR, whole.text):
        sources.append(Source(chunk, whole.name, line))
        line += chunk.count("\n")
    is_log = len(sources) > 1 and whole.text.lstrip().startswith("// -----// IR Dump")
    return sources[1:] if is_log else sources
