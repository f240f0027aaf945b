"""`copy-cleanup` removes needless `memref.alloc` and `memref.copy`.

Its rules are `needless`, `use_source`, `carry_source`, `refill`, `rebroadcast`, `use_target` and
`into_branches`. `cleanup` applies them.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.copy_cleanup.cleanup import clean_up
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
            clean_up(module, report, self.assume_noalias)
