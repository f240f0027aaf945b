"""The options of one check."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from xdsl_kernelgen.diagnostics import KernelgenError

DEFAULT_TRIALS = 16
DEFAULT_TIME_BUDGET = 50.0

Inputs: TypeAlias = Sequence[Any] | Mapping[Any, Any]
"""Arrays in the order of the arguments, or by position: `0`, `"arg0"` or `"arr_0"`."""


@dataclass(frozen=True)
class CheckOptions:
    """The keywords of `check_equivalence`, which explains them."""

    entry: str | None
    trials: int
    seed: int
    inputs: Inputs | None
    assume_noalias: bool
    max_steps: int | None
    time_budget: float

    def __post_init__(self) -> None:
        for option, value in (("trials", self.trials), ("max-steps", self.max_steps)):
            if value is not None and value < 1:
                raise KernelgenError(f"{option} must be at least 1, not {value}")
        if not self.time_budget > 0:
            raise KernelgenError(f"time-budget must be above 0 seconds, not {self.time_budget:g}")
