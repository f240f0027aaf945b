"""`kernelgen-check` as a pass: run a pipeline, and check its result against its input."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass, PassPipeline
from xdsl.universe import Universe
from xdsl.utils.arg_spec import ArgSpec
from xdsl.utils.exceptions import ArgSpecParseError

from xdsl_kernelgen.check.equivalence import (
    DEFAULT_MAX_STEPS,
    DEFAULT_TIME_BUDGET,
    DEFAULT_TRIALS,
    check_equivalence,
)
from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.ir.limits import deep_recursion


def assumes_noalias(passes: Iterable[ModulePass]) -> bool:
    return any(getattr(each, "assume_noalias", False) for each in passes)


@dataclass(frozen=True)
class CheckPass(ModulePass):
    """Runs `passes`, prints the verdict to standard error, and fails if it is `different`."""

    name = "kernelgen-check"

    passes: str = ""
    """A pipeline, spelt as for `-p`."""

    trials: int = DEFAULT_TRIALS
    seed: int = 0
    entry: str | None = None

    assume_noalias: bool | None = None
    """By default it is false, unless one of the passes has `assume-noalias=true`."""

    max_steps: int | None = DEFAULT_MAX_STEPS

    time_budget: int | float = DEFAULT_TIME_BUDGET
    """Seconds of CPU time for the check."""

    @classmethod
    def from_spec(cls, spec: ArgSpec) -> Self:
        """Without quotes, `passes=cse,dce` arrives as a list."""
        pipeline = ",".join(map(str, spec.parameters.get("passes", ())))
        return super().from_spec(ArgSpec(spec.name, {**spec.parameters, "passes": (pipeline,)}))

    def _pipeline(self) -> PassPipeline:
        if not self.passes:
            raise KernelgenError(f'name the passes to check, as in {self.name}{{passes="cse"}}')
        try:
            return PassPipeline.parse_spec(Universe.get_multiverse().all_passes, self.passes)
        except ArgSpecParseError as error:
            cause = str(error).strip().splitlines()[-1].strip()
            raise KernelgenError(f"cannot read the pipeline '{self.passes}': {cause}") from None
        except ValueError as error:
            raise KernelgenError(f"cannot build the pipeline '{self.passes}': {error}") from None

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        pipeline = self._pipeline()
        with deep_recursion():
            before = op.clone()
            pipeline.apply(ctx, op)
        assumed = self.assume_noalias
        if assumed is None:
            assumed = assumes_noalias(pipeline.passes)
        verdict = check_equivalence(
            before,
            op,
            entry=self.entry,
            trials=self.trials,
            seed=self.seed,
            assume_noalias=assumed,
            max_steps=self.max_steps,
            time_budget=self.time_budget,
        )
        if verdict.status == "different":
            message = f"'{self.passes}' changed what the program does"
            raise KernelgenError(message, excerpt=str(verdict))
        print(f"{self.name}: {verdict}", file=sys.stderr)
