"""One run of an opt tool: read, verify, run the passes, write.

`kernelgen-opt` runs this, and so does `xdsl-opt` once one of our passes is named.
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
from xdsl.utils.arg_spec import ArgSpec, parse_spec
from xdsl.utils.exceptions import DiagnosticException, ShrinkException

from xdsl_kernelgen.diagnostics import KernelgenError, Position, Source
from xdsl_kernelgen.formats import files
from xdsl_kernelgen.formats.mlir import for_xdsl, text, writer
from xdsl_kernelgen.formats.mlir.verifier import verify
from xdsl_kernelgen.formats.mlir.writer import Locations
from xdsl_kernelgen.formats.outputs import Format, cannot_write_bytecode, output_format
from xdsl_kernelgen.ir.limits import collector_paused, deep_recursion
from xdsl_kernelgen.ir.module import FileModuleOp, is_model
from xdsl_kernelgen.ir.tokens import STRING

if TYPE_CHECKING:
    from xdsl.xdsl_opt_main import xDSLOptMain

_TEXT = ("mlir", "kernelgen")
_SEPARATOR = r"(?m)^[ \t]*// -----(?:[ \t\r]*$|// IR Dump .*)"


class Style(NamedTuple):
    """How text is written."""

    print_generic_format: bool = False
    print_debuginfo: bool = False
    print_properties_as_attributes: bool = False
    syntax_highlight: bool = False
    keeps_locations: bool = True
    """Without `print_debuginfo`, still write the locations that the input spelt out."""
    aliases: bool = True
    keeps_names: bool = True
    prefers_custom: bool = False

    @staticmethod
    def of(args: argparse.Namespace) -> Style:
        return Style(
            args.print_op_generic,
            args.print_debuginfo,
            args.print_no_properties,
            args.syntax_highlight,
        )

    def with_options(self, target: ArgSpec) -> Style:
        """Switch on what a target such as `kernelgen{print-debuginfo=true}` asks for."""
        options = target.normalize_parameter_names().parameters
        if unknown := options.keys() - self._fields[:4]:
            raise KernelgenError(f"the target '{target.name}' has no option '{min(unknown)}'")
        return self._replace(**{name: True for name, v in options.items() if v == (True,)})

    def chunks(self, module: ModuleOp) -> Iterator[str]:
        otherwise = Locations.AS_READ if self.keeps_locations else Locations.NONE
        chunks = writer.write_chunks(
            module,
            generic=self.print_generic_format,
            custom=self.prefers_custom,
            locations=Locations.ALL if self.print_debuginfo else otherwise,
            properties_as_attributes=self.print_properties_as_attributes,
            aliases=self.aliases,
            keeps_names=self.keeps_names,
        )
        return map(_highlight, chunks) if self.syntax_highlight else chunks


def _highlight(chunk: str) -> str:
    return re.sub(
        rf"{STRING}|(%[\w$.#-]+)", lambda m: f"\x1b[95m{m[1]}\x1b[0m" if m[1] else m[0], chunk
    )


class Input(NamedTuple):
    """One module of the input: a whole file, or a chunk of a split one."""

    load: Callable[[], ModuleOp]
    source: Source | None = None


class Job:
    """Follows the flags of stock `xdsl-opt`. `kernelgen-opt` overrides steps for its own."""

    is_lenient = True
    """Whether IR goes through that only xDSL's verifier accepts."""

    def __init__(self, driver: xDSLOptMain) -> None:
        self.driver, self.args = driver, driver.args
        self.style = Style.of(self.args)
        self.name = "<stdin>" if self.args.input_file in (None, "-") else self.args.input_file
        self.times: list[tuple[str, float]] = []
        self.has_expected_error = False
        """Whether the output lacks a module, because of an error that a flag says to expect."""

    def run_or_exit(self) -> None:
        atexit.register(gc.freeze)  # Spares the last collection a walk over all the IR.
        try:
            with collector_paused(), deep_recursion():
                succeeded = self._run()
                if not gc.get_freeze_count():  # Age the IR, or the next collection would walk it.
                    gc.freeze()
                    gc.unfreeze()
        except KernelgenError as error:
            sys.exit(_reported(error))
        except ShrinkException:
            print("Success, can shrink")
            sys.exit(0)
        except BrokenPipeError:
            return
        except MemoryError:
            sys.exit(_reported(KernelgenError("out of memory", Position(self.name, 0, 0))))
        if self.args.shrink:
            print("Failure, can't shrink")
        if self.args.shrink or not succeeded:
            sys.exit(1)

    def _run(self) -> bool:
        with self.timed("Parser"):
            inputs = self._inputs()
        path = self.args.output_file
        outputs: list[Iterable[files.Chunk]] = []
        succeeded = True
        for index, input in enumerate(inputs):
            if index:
                outputs.append([b"// -----\n"])
                self._write_if_standard_output(outputs)
            try:
                outputs.append(self.process(input))
            except KernelgenError as error:
                succeeded = False
                _reported(error)
            self._write_if_standard_output(outputs)
        if self.has_expected_error and path and _must_be_whole(path, self.name):
            path = None
        if succeeded or path in (None, "-"):
            with self.timed("Output"):
                files.write(path, chain.from_iterable(outputs))
        return succeeded

    def _write_if_standard_output(self, outputs: list[Iterable[files.Chunk]]) -> None:
        """At once, so that what a pass prints stands beside its own part of a split input."""
        if self.args.output_file in (None, "-"):
            with self.timed("Output"):
                files.write(None, chain.from_iterable(outputs))
            outputs.clear()

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.times.append((step, time.perf_counter() - start))

    def _inputs(self) -> list[Input]:
        data = files.read_stdin() if self.name == "<stdin>" else files.read_bytes(self.name)
        extension = os.path.splitext(self.name)[1][1:]
        frontend = parse_spec(self.args.frontend).name if self.args.frontend else None
        if frontend == "tflite" or (frontend is None and text.is_tflite(data, self.name)):
            from xdsl_kernelgen.formats.tflite import read_tflite

            return [Input(partial(read_tflite, data[:], self.name, self.driver.ctx))]
        other = frontend or extension
        if other in self.driver.available_frontends and other not in (*_TEXT, "tflite"):
            return [Input(lambda: self.driver.parse_chunk(BytesIO(data), other) or ModuleOp([]))]
        return self.mlir_inputs(data)

    def mlir_inputs(self, data: bytes | mmap) -> list[Input]:
        whole = Source(text.decode(data, self.name), self.name)
        sources = _split(whole) if self.args.split_input_file else [whole]
        return [Input(partial(self.read, source), source) for source in sources]

    def read(self, source: Source) -> ModuleOp:
        return read_for_driver(self.driver, source)

    def process(self, input: Input) -> Iterable[files.Chunk]:
        """The output for one module."""
        module = None
        try:
            module = self.load(input)
            self.transform(module)
            return self.render(module)
        except KernelgenError as error:
            if self.args.parsing_diagnostics if module is None else self.args.verify_diagnostics:
                self.has_expected_error = True
                return [files.encode(_with_xdsls_words(error))]
            raise

    def load(self, input: Input) -> ModuleOp:
        with self.timed("Parser"):
            module = input.load()
        prepare_for_output(self.args, module)
        return module

    def transform(self, module: ModuleOp) -> None:
        self._verify(module)
        passes = self.driver.pipeline.passes
        for index, each in enumerate(passes):
            with self._blaming(f"the pass '{each.name}'"), self.timed(each.name):
                self.apply(each, module)
            if self.args.time_passes:
                print(f"Pass {each.name} took {self.times[-1][1]} seconds")
            self._verify(module)
            if self.args.print_between_passes and index + 1 < len(passes):
                print(f"IR after {each.name}:\n{''.join(self.style.chunks(module))}\n\n")

    @contextmanager
    def _blaming(self, step: str) -> Iterator[None]:
        """xDSL's passes and targets raise all kinds of exception on IR that they dislike."""
        try:
            yield
        except (KernelgenError, ShrinkException, MemoryError, BrokenPipeError):
            raise
        except Exception as error:
            if os.environ.get("KERNELGEN_TRACEBACK"):
                raise
            message = f"{step} failed ({type(error).__name__}: {error})"
            raise KernelgenError(message, Position(self.name, 0, 0)) from error

    def apply(self, each: ModulePass, module: ModuleOp) -> None:
        each.apply(self.driver.ctx, module)

    def _verify(self, module: ModuleOp) -> None:
        if not self.args.disable_verify:
            with self.timed("Verifier"):
                verify(module, lenient=self.is_lenient)

    def render(self, module: ModuleOp) -> Iterable[files.Chunk]:
        target, format = parse_spec(self.args.target), chosen_format(self.args, module)
        with self.timed("Output"):
            if format is Format.MODEL:
                from xdsl_kernelgen.formats.tflite import write_tflite

                if self.args.split_input_file:
                    raise KernelgenError("a split input cannot be written as one model")
                return write_tflite(module)
            if format is Format.BYTECODE:
                return self.bytecode(module)
            if target.name in _TEXT:
                return self.spell(module, self.style.with_options(target))
            with self._blaming(f"the target '{target.name}'"):
                return [files.encode(self.driver.output_resulting_program(module))]

    def spell(self, module: ModuleOp, style: Style) -> Iterable[files.Chunk]:
        return map(files.encode, style.chunks(module))

    def bytecode(self, module: ModuleOp) -> Iterable[files.Chunk]:
        raise cannot_write_bytecode(self.args.output_file)


def read_for_driver(driver: xDSLOptMain, source: Source) -> ModuleOp:
    module = for_xdsl.read(driver.ctx, source, implicit_module=not driver.args.no_implicit_module)
    packages = {type(each).__module__.partition(".")[0] for each in driver.pipeline.passes}
    if packages - {"xdsl_kernelgen"} or parse_spec(driver.args.target).name not in _TEXT:
        for_xdsl.adapt_to_xdsl(driver.ctx, module)
    return module


def chosen_format(args: argparse.Namespace, module: ModuleOp) -> Format:
    """That which `-t` asks for, or else that which the output file calls for."""
    name = parse_spec(args.target).name
    target = {"mlir": None, "tflite": Format.MODEL}.get(name, Format.TEXT)
    return output_format(args.output_file, is_model(module), target)


def prepare_for_output(args: argparse.Namespace, module: ModuleOp) -> None:
    """Text that is going to be a model is checked as one."""
    if chosen_format(args, module) is Format.MODEL and isinstance(module, FileModuleOp):
        module.is_model = True


def _must_be_whole(output: str, input: str) -> bool:
    """Whether the file `output` must not get error messages in place of a module."""
    with suppress(OSError):
        if os.path.samefile(output, input):
            return True
    return output_format(output, is_model=False) is not Format.TEXT


def _with_xdsls_words(error: KernelgenError) -> str:
    """An expected error. A lit test may look for what stock `xdsl-opt` would have printed."""
    lines = [str(error)]
    if isinstance(cause := error.__cause__, DiagnosticException):
        lines += [str(cause), *getattr(cause, "__notes__", ())]
    return "".join(f"{line}\n" for line in lines)


def _reported(error: KernelgenError) -> int:
    print(error, file=sys.stderr)
    return 1


def _split(whole: Source) -> list[Source]:
    """The chunks between `// -----` lines, or between the banners of a log of IR dumps."""
    sources, line = [], 1
    for chunk in re.split(_SEPARATOR, whole.text):
        sources.append(Source(chunk, whole.name, line))
        line += chunk.count("\n")
    is_log = len(sources) > 1 and whole.text.lstrip().startswith("// -----// IR Dump")
    return sources[is_log:]
