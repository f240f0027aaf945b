"""Checking the result of passes: the pass `kernelgen-check`, and what `--check` shares with it."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass, PassPipeline
from xdsl.universe import Universe
from xdsl.utils.arg_spec import ArgSpec
from xdsl.utils.exceptions import ArgSpecParseError

from xdsl_kernelgen.check.equivalence import check_equivalence
from xdsl_kernelgen.check.options import DEFAULT_TIME_BUDGET, DEFAULT_TRIALS
from xdsl_kernelgen.diagnostics import KernelgenError, Position
from xdsl_kernelgen.ir.limits import deep_recursion


def check_passes(
    before: ModuleOp,
    after: ModuleOp,
    passes: Iterable[ModulePass],
    message: str,
    position: Position | None = None,
    **options: Any,
) -> None:
    """Check what `passes` have done. Print the verdict, or raise `message` if it is `different`.

    The `options` are those of `check_equivalence`, with None for a default.
    """
    stated = {name: value for name, value in options.items() if value is not None}
    stated.setdefault("assume_noalias", any(getattr(p, "assume_noalias", False) for p in passes))
    verdict = check_equivalence(before, after, **stated)
    if verdict.status == "different":
        raise KernelgenError(message, position, str(verdict))
    print(f"kernelgen-check: {verdict}", file=sys.stderr)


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

    max_steps: int | None = None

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
        options = {name: value for name, value in vars(self).items() if name != "passes"}
        message = f"'{self.passes}' changed what the program does"
        check_passes(before, op, pipeline.passes, message, **options)
