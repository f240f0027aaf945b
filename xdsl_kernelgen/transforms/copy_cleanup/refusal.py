"""Why a copy stays."""

from __future__ import annotations

from xdsl.ir import Operation

from xdsl_kernelgen.ir.locations import position_of


class RefusalError(Exception):
    """`reason` may hold `{at}` and `{op}`, for the position and the name of `blocker`."""

    def __init__(self, reason: str, blocker: Operation | None = None) -> None:
        super().__init__(reason)
        self.reason, self.blocker = reason, blocker

    def __str__(self) -> str:
        if self.blocker is None:
            return self.reason
        at = position_of(self.blocker).short
        return self.reason.replace("{at}", at).replace("{op}", f"'{self.blocker.name}'")
