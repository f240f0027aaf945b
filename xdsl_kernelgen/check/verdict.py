"""What a check found, and its report."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from xdsl_kernelgen.diagnostics import printable

Status: TypeAlias = Literal["same", "different", "inconclusive"]


@dataclass(frozen=True)
class Verdict:
    """The answer of `check_equivalence`. `str()` gives the report."""

    status: Status
    summary: str
    details: tuple[str, ...] = ()
    """Further lines: the inputs of a counterexample, and what a proof or the trials left out."""
    uninterpreted: tuple[str, ...] = ()
    """The ops and external functions whose real behaviour was not run."""
    proved: bool = False
    """Whether `same` rests on a proof of every function, and not on trials alone."""

    def __str__(self) -> str:
        lines = list(self.details)
        if self.uninterpreted:
            lines.append(f"not interpreted, only compared by use: {', '.join(self.uninterpreted)}")
        return "\n  ".join(map(printable, [f"{self.status}: {self.summary}", *lines]))
