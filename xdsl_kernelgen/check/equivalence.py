"""The checker's one entry point. It decides whether LiteRT or our executor runs the modules."""

from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.check.litert import DoesNotRun, check_models
from xdsl_kernelgen.check.modules import check_modules
from xdsl_kernelgen.check.options import DEFAULT_TIME_BUDGET, DEFAULT_TRIALS, CheckOptions, Inputs
from xdsl_kernelgen.check.verdict import Verdict
from xdsl_kernelgen.ir.module import is_model


def check_equivalence(
    before: ModuleOp,
    after: ModuleOp,
    *,
    entry: str | None = None,
    trials: int = DEFAULT_TRIALS,
    seed: int = 0,
    inputs: Inputs | None = None,
    assume_noalias: bool = False,
    max_steps: int | None = None,
    time_budget: float = DEFAULT_TIME_BUDGET,
) -> Verdict:
    """Say whether `after` does what `before` does: by a proof, or else by running both.

    Each public function of `before` with a body is checked, or just `entry`. One that is not
    proved gets `trials` ordinary runs and further ones on edge values, as far as they fit into
    `time_budget` seconds of CPU time.
    `max_steps` limits each run. `inputs` gives arrays for some or all of the arguments of one
    function. With `assume_noalias`, an argument that is only the destination of copies never
    overlaps another buffer. A `.tflite` model runs in LiteRT. Neither module is changed.

    `Verdict.proved` tells a proof from trials that found no counterexample. Raises
    `KernelgenError` for an option that does not fit the modules.
    """
    options = CheckOptions(entry, trials, seed, inputs, assume_noalias, max_steps, time_budget)
    if not (is_model(before) or is_model(after)):
        return check_modules(before, after, options)
    try:
        return check_models(before, after, options)
    except DoesNotRun as error:
        verdict = check_modules(before, after, options)
        if verdict.status == "same" and not error.is_expected:
            return Verdict("inconclusive", f"BEFORE does not run in LiteRT: {error}")
        return replace(verdict, details=(*verdict.details, f"not run in LiteRT: {error}"))
