"""`kernelgen-opt`: xDSL's driver, with the flags and the manners of MLIR's opt tools."""

from __future__ import annotations

import argparse
import sys
import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from importlib.util import find_spec
from mmap import mmap
from typing import NoReturn

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass, PassPipeline
from xdsl.utils.arg_spec import ArgSpec, parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError
from xdsl.xdsl_opt_main import xDSLOptMain

from xdsl_kernelgen.diagnostics import KernelgenError, Position, Source
from xdsl_kernelgen.formats import files
from xdsl_kernelgen.formats.mlir.text import is_bytecode, read_source
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.tools import flags
from xdsl_kernelgen.tools.expectations import Diagnostic, verify_diagnostics
from xdsl_kernelgen.tools.job import Input, Job, Style
from xdsl_kernelgen.tools.pass_help import describe_passes
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.universe import PASSES

_EXAMPLES = """\
examples:
  kernelgen-opt model.mlir --copy-cleanup="assume-noalias=true" --remarks --check -o out.mlir
  kernelgen-opt model.tflite --tfl-reduce-while -o smaller.tflite
  kernelgen-opt model.mlirbc --via=iree-opt --reduce-while -o out.mlir
"""

_SWITCHES = {
    "--remarks": "say what each pass did with each candidate, and why",
    "--check": "run the checker on the result, and write nothing if it differs",
    "--list-passes": "list all the passes, xDSL's included",
    "--mlir-print-ir-before-all": "print the IR to standard error before each pass",
    "--mlir-print-ir-after-all": "print the IR to standard error after each pass",
    "--print-op-custom": "write MLIR's custom forms, even those that the input's tool may not read",
    "--mlir-print-local-scope": "write no aliases",
    "--mlir-timing": "print the time of each step to standard error",
    "--mlir-disable-threading": "accepted, and has no effect",
    "--verify-each": "accepted; the IR is verified after each pass unless --disable-verify",
}
_BETTER_HELP = {
    "input_file": "MLIR text or a .tflite model; '-' or none for standard input",
    "output_file": "replaced atomically, so it may be the input; its name picks text or a model",
    "passes": "passes in xDSL's spelling: copy-cleanup{remarks=true},cse",
    "verify_diagnostics": "match errors and remarks with expected-error and expected-remark",
}


class KernelgenOpt(xDSLOptMain):
    version_format = "kernelgen-opt, on xDSL {xdsl_version}"

    def register_all_arguments(self, arg_parser: argparse.ArgumentParser) -> None:
        for flag, text in _SWITCHES.items():
            arg_parser.add_argument(flag, action="store_true", help=text)
        for name in ("print-op-generic", "print-debuginfo"):
            dest = name.replace("-", "_")
            text = f"the same as --{name}"
            arg_parser.add_argument(f"--mlir-{name}", dest=dest, action="store_true", help=text)
        arg_parser.add_argument("--pass-pipeline", help="'builtin.module(func.func(PASS,...))'")
        arg_parser.add_argument(
            "--time-budget", type=float, metavar="SECONDS", help="how long --check may take"
        )
        arg_parser.add_argument(
            "--memory-plot", metavar="FILE", help="draw the heap before and after the passes"
        )
        arg_parser.add_argument("--via", metavar="PROGRAM", help=flags.VIA_HELP)
        super().register_all_arguments(arg_parser)
        options: dict[str, bool] = {}
        for action in arg_parser._actions:  # noqa: SLF001
            action.help = _BETTER_HELP.get(action.dest, action.help)
            options.update(dict.fromkeys(action.option_strings, action.nargs != 0))

        def parse_args(args: Sequence[str] | None = None) -> argparse.Namespace:
            words = sys.argv[1:] if args is None else args
            normal = flags.normalise(words, options, self.available_passes)
            return argparse.ArgumentParser.parse_args(arg_parser, normal)

        def error(message: str) -> NoReturn:
            raise KernelgenError(message)

        def format_help() -> str:
            passes = [self.available_passes[name]() for name in PASSES]
            arg_parser.description = f"{describe_passes(passes)}\n{_EXAMPLES}"
            return argparse.ArgumentParser.format_help(arg_parser)

        arg_parser.prog = "kernelgen-opt"
        arg_parser.usage = "%(prog)s [INPUT] [PASS...] [OPTION...] [-o OUTPUT]"
        arg_parser.formatter_class = argparse.RawDescriptionHelpFormatter
        vars(arg_parser).update(parse_args=parse_args, error=error, format_help=format_help)

    def setup_pipeline(self) -> None:
        self.pipeline = PassPipeline(tuple(map(self._pass, parse_pipeline(self.args.passes))))

    def _pass(self, spec: ArgSpec) -> ModulePass:
        if spec.name not in self.available_passes:
            hint = flags.suggestion(spec.name, self.available_passes)
            raise KernelgenError(f"unknown pass '{spec.name}'{hint}")
        cls = self.available_passes[spec.name]()
        if self.args.remarks and issubclass(cls, ReportingPass):
            spec = ArgSpec(spec.name, {"remarks": (True,), **spec.parameters})
        return flags.configured(cls, spec)

    def run(self) -> None:
        if self.args.list_passes:
            print("\n".join(sorted(self.available_passes)))
        else:
            (_MlirStyleJob if self.args.via is None else _ViaJob)(self).run_or_exit()


class _MlirStyleJob(Job):
    is_lenient = False

    def __init__(self, driver: xDSLOptMain) -> None:
        super().__init__(driver)
        self.style = self.style._replace(
            keeps_locations=False,
            aliases=not self.args.mlir_print_local_scope,
            keeps_names=False,
            prefers_custom=self.args.print_op_custom,
        )
        self._diagnostics: list[Diagnostic] = []

    def run_or_exit(self) -> None:
        super().run_or_exit()
        if self.args.mlir_timing:
            sys.stderr.write(_timing_report(self.times))

    def read(self, source: Source) -> ModuleOp:
        implicit = not self.args.no_implicit_module
        return read_source(self.driver.ctx, source, implicit_module=implicit)

    def process(self, input: Input) -> Iterable[files.Chunk]:
        self._diagnostics.clear()
        try:
            module = self.load(input)
        except KernelgenError as error:
            if self.args.parsing_diagnostics:
                self.has_expected_error = True
                return [f"{error}\n".encode(errors="replace")]
            return self._expect(input, error)
        try:
            self.transform(module)
            if self.args.check:
                self._check(input.load(), module)
            if self.args.memory_plot is not None:
                self._plot(input.load(), module)
        except KernelgenError as error:
            return self._expect(input, error)
        self._expect(input, None)
        return self.render(module)

    def _expect(self, input: Input, error: KernelgenError | None) -> list[bytes]:
        """Raise `error`, unless the input's comments expect it and all else that was reported."""
        if self.args.verify_diagnostics:
            self.has_expected_error |= error is not None
            for each in (error, *error.others) if error else ():
                where = each.position or Position(self.name, 0, 0)
                self._diagnostics.append(Diagnostic("error", where, each.message))
            verify_diagnostics(input.source or Source("", self.name), self._diagnostics)
        elif error is not None:
            raise error
        return []

    def apply(self, each: ModulePass, module: ModuleOp) -> None:
        self._dump("Before", self.args.mlir_print_ir_before_all, each, module)
        if self.args.verify_diagnostics and isinstance(each, ReportingPass):
            each.rewrite(module, report := Report(each.name))
            self._diagnostics += (
                Diagnostic("remark", remark.position, remark.message, each.remarks)
                for remark in report.remarks
            )
        else:
            super().apply(each, module)
        self._dump("After", self.args.mlir_print_ir_after_all, each, module)

    def _dump(self, when: str, wanted: bool, each: ModulePass, module: ModuleOp) -> None:
        if wanted:
            sys.stderr.write(
                f"// -----// IR Dump {when} {type(each).__name__} ({each.name}) //----- //\n"
            )
            sys.stderr.writelines([*self.style.chunks(module), "\n"])

    def _plot(self, before: ModuleOp, after: ModuleOp) -> None:
        if self.args.split_input_file:
            raise KernelgenError("a split input cannot be drawn as one plot")
        if find_spec("matplotlib") is None:
            raise KernelgenError(
                "--memory-plot needs the `plot` extra: in a checkout of xdsl-kernelgen, run"
                " `pip install '.[plot]'`"
            )
        from xdsl_kernelgen.tools import memory_plot

        memory_plot.write(self.args.memory_plot, before, after)

    def _check(self, before: ModuleOp, after: ModuleOp) -> None:
        from xdsl_kernelgen.check.check_pass import check_passes

        message = "the passes changed what the program does, so nothing is written"
        failure, passes = (
            KernelgenError(message, Position(self.name, 0, 0)),
            self.driver.pipeline.passes,
        )
        check_passes(before, after, passes, failure, time_budget=self.args.time_budget)


class _ViaJob(_MlirStyleJob):
    def __init__(self, driver: xDSLOptMain) -> None:
        from xdsl_kernelgen.formats.mlir.via import Via

        super().__init__(driver)
        self._via = Via(self.args.via, self.args.allow_unregistered_dialect)

    def mlir_inputs(self, data: bytes | mmap) -> list[Input]:
        if is_bytecode(data):
            return [Input(partial(self._via.read_bytecode, data[:], self.name))]
        return super().mlir_inputs(data)

    def read(self, source: Source) -> ModuleOp:
        return self._via.read(source)

    def spell(self, module: ModuleOp, style: Style) -> Iterable[files.Chunk]:
        wanted = {
            "--mlir-print-op-generic": style.print_generic_format,
            "--mlir-print-debuginfo": style.print_debuginfo,
            "--mlir-print-local-scope": not style.aliases,
        }
        generic = Style(True, style.print_debuginfo, keeps_locations=False, keeps_names=False)
        chosen = [flag for flag, is_on in wanted.items() if is_on]
        return [self._via.respell(generic.chunks(module), chosen)]

    def bytecode(self, module: ModuleOp) -> Iterable[files.Chunk]:
        if self.args.split_input_file:
            raise KernelgenError("a split input cannot be written as one file of bytecode")
        generic = Style(print_generic_format=True, print_debuginfo=True, keeps_names=False)
        return [self._via.respell(generic.chunks(module), ["--emit-bytecode"])]


def _timing_report(times: Sequence[tuple[str, float]]) -> str:
    totals: dict[str, float] = {}
    for step, seconds in times:
        totals[step] = totals.get(step, 0) + seconds
    total = totals["Total"] = sum(totals.values())
    rule = f"==={'-' * 73}===\n"
    rows = "".join(f"  {s:8.4f} ({s / total:6.1%})  {step}\n" for step, s in totals.items())
    return (
        f"{rule}{'... Execution time report ...':^79}\n{rule}"
        f"  Total Execution Time: {total:.4f} seconds\n\n  ----Wall Time----  ----Name----\n{rows}"
    )


def main() -> None:
    warnings.filterwarnings("default", category=DeprecationWarning)
    try:
        driver = KernelgenOpt()
    except ArgSpecParseError as error:
        cause = str(error).strip().splitlines()[-1].strip()
        sys.exit(f"kernelgen-opt: error: cannot read the passes or their options: {cause}")
    except KernelgenError as error:
        sys.exit(f"kernelgen-opt: {error}")
    driver.run()
