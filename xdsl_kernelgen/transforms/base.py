"""What the passes have in common."""

import sys
from abc import abstractmethod
from dataclasses import dataclass
from typing import Literal

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from xdsl_kernelgen.ir.limits import collector_paused, deep_recursion
from xdsl_kernelgen.remarks import Report


@dataclass(frozen=True, kw_only=True)
class ReportingPass(ModulePass):
    """A pass that can say what it did with each candidate, and why."""

    remarks: bool = False
    """Print a line for each candidate, and a summary, to standard error."""

    remarks_format: Literal["text", "json"] = "text"
    """With `json`, print the remarks as JSON lines."""

    @abstractmethod
    def rewrite(self, module: ModuleOp, report: Report) -> None:
        """Change `module` in place, and fill in `report`. The context is `report.ctx`."""

    def run(self, module: ModuleOp, ctx: Context | None = None) -> Report:
        """Change `module` in place, and return what was done."""
        return self._run(module, Report(self.name, ctx=ctx))

    def apply(self, ctx: Context, op: ModuleOp, *, is_valid: bool = False) -> None:
        """`is_valid` says that our verifier has just found no fault in `op`."""
        is_printed = self.remarks or self.remarks_format == "json"
        self._run(op, Report(self.name, ctx=ctx, is_wanted=is_printed, is_input_valid=is_valid))

    def _run(self, module: ModuleOp, report: Report) -> Report:
        with deep_recursion(), collector_paused():
            self.rewrite(module, report)
        report.remarks.sort(key=lambda remark: remark.position)
        if self.remarks_format == "json":
            sys.stderr.write(report.as_json_lines())
        elif self.remarks:
            sys.stderr.write(report.as_text())
        return report
