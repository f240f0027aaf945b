"""`copy-cleanup` removes needless `memref.alloc` and `memref.copy`.

Its rules are `needless`, `use_source`, `carry_source`, `refill`, `rebroadcast`, `use_target` and
`into_branches`. `cleanup` applies them.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.copy_cleanup.cleanup import Cleanup

__all__ = ["CopyCleanupPass"]


@dataclass(frozen=True, kw_only=True)
class CopyCleanupPass(ReportingPass):
    """Remove needless `memref.alloc` and `memref.copy`."""

    name = "copy-cleanup"

    assume_noalias: bool = True
    """Assume that an argument which is only copied to overlaps no other buffer."""

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        Cleanup(module, report, self.assume_noalias).run()
