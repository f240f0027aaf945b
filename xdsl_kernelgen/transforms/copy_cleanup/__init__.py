"""`copy-cleanup` removes needless `memref.alloc` and `memref.copy`.

Each way for a copy to go is a file in `rules/`, and `cleanup` applies those until none applies. A
rule only plans. It gets the users of a temporary from `temporary`, their new types from `retyping`
and the ops that must move from `hoisting` and `late_frees`. `peak` holds the plan against the
`live_bytes`. `rewriter` then carries it out, and `explain` words the remarks on the copies that
stay. `clones` and `nests` let the rules see other spellings of a copy.
"""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.copy_cleanup.cleanup import Cleanup
from xdsl_kernelgen.transforms.copy_cleanup.explain import report_kept
from xdsl_kernelgen.transforms.utils.invalid_code import invalid_code_set_aside

__all__ = ["CopyCleanupPass"]


@dataclass(frozen=True, kw_only=True)
class CopyCleanupPass(ReportingPass):
    """Remove needless `memref.alloc` and `memref.copy`."""

    name = "copy-cleanup"

    assume_noalias: bool = False
    """Assume that an argument which is only copied to overlaps no other buffer."""

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        with invalid_code_set_aside(module, report):
            cleanup = Cleanup(module, report, self.assume_noalias)
            cleanup.remove_copies()
            if report.is_wanted:
                report_kept(report, cleanup.kept, cleanup.held_back_by_aliasing())
            cleanup.restore()
