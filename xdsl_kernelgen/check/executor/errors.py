"""The ways in which a run can end early."""

from xdsl.ir import Operation

from xdsl_kernelgen.ir.locations import position_of


class ExecutionError(Exception):
    """Ends a run at `op`, which the executor fills in."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.op: Operation | None = None

    def __str__(self) -> str:
        return f"{self.reason} ({locate(self.op)})" if self.op else self.reason


class RuntimeFault(ExecutionError):
    """Undefined behaviour: from here on the program may do anything."""


class Trap(RuntimeFault):
    """A fault that depends only on one op's operands. It must not move before a visible effect."""


class Misaligned(RuntimeFault):
    """An access whose address lacks the alignment that it states."""

    def __init__(self, alignment: int) -> None:
        super().__init__(f"the address is not aligned to {alignment} bytes")
        self.alignment = alignment


class Abort(ExecutionError):
    """A failed assertion. Unlike a fault, it is defined behaviour that AFTER must keep."""


class LimitExceeded(ExecutionError):
    """The run needs more steps, stack or memory than it may have."""


class StepLimitExceeded(LimitExceeded):
    """The run took too many steps. It may be endless, or only long."""

    def __init__(self, steps: int) -> None:
        super().__init__(f"the limit of {steps} steps (--max-steps) was reached")


class Timeout(LimitExceeded):
    """The time budget of the whole check has been spent."""


class Unsupported(ExecutionError):
    """The executor cannot give an op a meaning."""


MALFORMED = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    StopIteration,
    TypeError,
    ValueError,
)
"""What a kernel raises on an op that lacks its usual form. Most ops have no verifier."""


def malformed_op(error: Exception) -> Unsupported:
    return Unsupported(f"the op has a form that cannot be run: {error!r}")


def locate(op: Operation) -> str:
    """The name of `op`, and its position if it has one."""
    position = position_of(op)
    return f"{op.name} at {position}" if position.line else op.name
