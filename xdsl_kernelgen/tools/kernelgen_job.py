"""What a run of `kernelgen-opt` adds to one of `xdsl-opt`: MLIR's flags, `--check` and `--via`."""

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from mmap import mmap

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.xdsl_opt_main import xDSLOptMain

from xdsl_kernelgen.diagnostics import KernelgenError, Source
from xdsl_kernelgen.formats import files
from xdsl_kernelgen.formats.mlir.text import is_bytecode, read_source
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.tools.expectations import Diagnostic, verify_diagnostics
from xdsl_kernelgen.tools.job import Input, Job
from xdsl_kernelgen.tools.print_options import PrintOptions
from xdsl_kernelgen.transforms.base import ReportingPass

_GENERIC = PrintOptions(print_generic_format=True, keeps_locations=False, keeps_names=False)


class KernelgenJob(Job):
    """A run that reads, verifies and writes as MLIR's opt tools do."""

    is_lenient = False

    def __init__(self, driver: xDSLOptMain) -> None:
        super().__init__(driver)
        self.printing = self.printing._replace(
            keeps_locations=False,
            aliases=not self.args.mlir_print_local_scope,
            keeps_names=False,
            prefers_custom=self.args.print_op_custom,
        )
        self._remarks: list[Diagnostic] = []

    def run_or_exit(self) -> None:
        super().run_or_exit()
        if self.args.mlir_timing:
            sys.stderr.write(_timing_report(self.times))

    def read(self, source: Source) -> ModuleOp:
        implicit = not self.args.no_implicit_module
        return read_source(self.driver.ctx, source, implicit_module=implicit)

    def process(self, part: Input) -> Iterable[files.Chunk]:
        self._remarks.clear()
        module = None
        try:
            module = self.load(part)
            self.transform(module)
            if self.args.check:
                self._check(part.load(), module)
            if self.args.memory_plot is not None:
                self._plot(part.load(), module)
        except KernelgenError as error:
            if module is None and self.args.parsing_diagnostics:
                self.has_expected_error = True
                return [f"{error}\n".encode(errors="replace")]
            if not self.args.verify_diagnostics:
                raise
            self.has_expected_error = True
            self._match_expectations(part, [error, *error.others])
            return []
        if self.args.verify_diagnostics:
            self._match_expectations(part, [])
        return self.render(module)

    def _match_expectations(self, part: Input, errors: list[KernelgenError]) -> None:
        """Raise unless the `expected-*` comments match `errors` and the passes' remarks."""
        found = [Diagnostic("error", e.position or self.position, e.message) for e in errors]
        verify_diagnostics(part.source or Source("", self.name), self._remarks + found)

    def apply(self, each: ModulePass, module: ModuleOp) -> None:
        if self.args.mlir_print_ir_before_all:
            self._dump("Before", each, module)
        if self.args.verify_diagnostics and isinstance(each, ReportingPass):
            report = Report(each.name, ctx=self.driver.ctx)
            each.rewrite(module, report)
            self._remarks += (
                Diagnostic("remark", remark.position, remark.message, each.remarks)
                for remark in report.remarks
            )
        else:
            super().apply(each, module)
        if self.args.mlir_print_ir_after_all:
            self._dump("After", each, module)

    def _dump(self, when: str, each: ModulePass, module: ModuleOp) -> None:
        banner = f"// -----// IR Dump {when} {type(each).__name__} ({each.name}) //----- //\n"
        sys.stderr.writelines([banner, *self.printing.chunks(module), "\n"])

    def _plot(self, before: ModuleOp, after: ModuleOp) -> None:
        if self.args.split_input_file:
            raise KernelgenError("a split input cannot be drawn as one plot")
        try:
            from xdsl_kernelgen.tools import memory_plot
        except ModuleNotFoundError as error:
            advice = "in a checkout of xdsl-kernelgen, run `pip install '.[plot]'`"
            raise KernelgenError(f"--memory-plot needs the `plot` extra: {advice}") from error
        from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

        planners = (
            each for each in self.driver.pipeline.passes if isinstance(each, PlanMemoryPass)
        )
        sizes = next((each.sizes for each in planners), ())
        memory_plot.write(self.args.memory_plot, before, after, sizes)

    def _check(self, before: ModuleOp, after: ModuleOp) -> None:
        from xdsl_kernelgen.check.check_pass import check_passes

        message = "the passes changed what the program does, so nothing is written"
        passes, budget = self.driver.pipeline.passes, self.args.time_budget
        check_passes(before, after, passes, message, self.position, time_budget=budget)


class ViaJob(KernelgenJob):
    """A run in which the program that `--via` names reads and prints the text or bytecode."""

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

    def render_text(self, module: ModuleOp, printing: PrintOptions) -> Iterable[files.Chunk]:
        wanted = {
            "--mlir-print-op-generic": printing.print_generic_format,
            "--mlir-print-debuginfo": printing.print_debuginfo,
            "--mlir-print-local-scope": not printing.aliases,
        }
        generic = _GENERIC._replace(print_debuginfo=printing.print_debuginfo)
        chosen = [flag for flag, is_on in wanted.items() if is_on]
        return [self._via.respell(generic.chunks(module), chosen)]

    def render_bytecode(self, module: ModuleOp) -> Iterable[files.Chunk]:
        if self.args.split_input_file:
            raise KernelgenError("a split input cannot be written as one file of bytecode")
        generic = _GENERIC._replace(print_debuginfo=True)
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
