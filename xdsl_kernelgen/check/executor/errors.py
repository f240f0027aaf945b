"""The ways in which a run can end early."""

from __future__ import annotations

from xdsl.ir import Operation

from xdsl_kernelgen.ir.locations import position_of


class ExecutionError(Exception):
    """A run ends at `op`, which the executor fills in."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.op: Operation | None = None

    def __str__(self) -> str:
        return f"{self.reason} ({locate(self.op)})" if self.op else self.reason


class RuntimeFault(ExecutionError):
    """Undefined behaviour: from here on the program may do anything."""


class Trap(RuntimeFault):
    """A fault that one op's operands decide, and that must not overtake a visible effect."""


class Misaligned(RuntimeFault):
    """An access whose address lacks the alignment that it states."""

    def __init__(self, alignment: int) -> None:
        super().__init__(f"the address is not aligned to {alignment} bytes")
        self.alignment = alignment


class Abort(ExecutionError):
    """A failed assertion: a defined, visible end."""


class LimitExceeded(ExecutionError):
    """The run needs more steps, stack or memory than it may have."""


class StepLimitExceeded(LimitExceeded):
    """The run may never end, or may only be long."""


class Timeout(LimitExceeded):
    """The time budget of the whole check has been spent."""


class Unsupported(ExecutionError):
    """The executor cannot give an op a meaning."""


def locate(op: Operation) -> str:
    """The name of `op`, and its position if it has one."""
    position = position_of(op)
    return f"{op.name} at {position}" if position.line else op.name
