"""Comparing two modules, entry function by entry function."""

from __future__ import annotations

from contextlib import closing

from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.check.attributes import required
from xdsl_kernelgen.check.given import Inputs, match_inputs
from xdsl_kernelgen.check.inputs import parameters_of
from xdsl_kernelgen.check.kernels import compile_op
from xdsl_kernelgen.check.machine import MALFORMED
from xdsl_kernelgen.check.program import Program, has_body, is_public
from xdsl_kernelgen.check.progress import Progress
from xdsl_kernelgen.check.search import Search, Settings
from xdsl_kernelgen.check.stops import Stop
from xdsl_kernelgen.check.verdict import Verdict
from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.ir.limits import deep_recursion

DEFAULT_TRIALS = 16
DEFAULT_MAX_STEPS = 200_000
DEFAULT_TIME_BUDGET = 40.0


def check_equivalence(
    before: ModuleOp,
    after: ModuleOp,
    *,
    entry: str | None = None,
    trials: int = DEFAULT_TRIALS,
    seed: int = 0,
    inputs: Inputs | None = None,
    assume_noalias: bool = True,
    max_steps: int = DEFAULT_MAX_STEPS,
    time_budget: float = DEFAULT_TIME_BUDGET,
) -> Verdict:
    """Run both modules on the same inputs, and say whether `after` did what `before` did.

    Each public function of `before` with a body, or just `entry`, gets `trials` runs, each of
    at most `max_steps` steps. `inputs` gives arrays for some or all of the arguments of one
    function. With `assume_noalias`, an argument that is only the destination of copies never
    overlaps another buffer. The check ends after `time_budget` seconds of CPU time. Neither
    module is changed.

    Sampling finds counterexamples; `same` is not a proof. Raises `KernelgenError` for an
    option that does not fit the modules.
    """
    for option, value in (("trials", trials), ("max-steps", max_steps)):
        if value < 1:
            raise KernelgenError(f"{option} must be at least 1, not {value}")
    if not time_budget > 0:
        raise KernelgenError(f"time-budget must be above 0 seconds, not {time_budget:g}")
    settings = Settings(trials, seed, assume_noalias, max_steps)
    with deep_recursion(), closing(Progress(time_budget)) as progress:
        old, new = Program(before, compile_op), Program(after, compile_op)
        names = _entries(old, entry)
        if inputs is not None and len(names) > 1:
            raise KernelgenError(
                f"inputs are for one function; choose an entry from {_listed(names)}"
            )
        verdicts = []
        for name in names:
            verdicts.append(_check_function(old, new, name, inputs, settings, progress))
            if verdicts[-1].status == "different":
                return verdicts[-1]
    return _merged(verdicts)


def _listed(names: list[str]) -> str:
    return ", ".join(f"@{name}" for name in names) or "none"


def _entries(program: Program, entry: str | None) -> list[str]:
    defined = [name for name, function in program.functions.items() if has_body(function)]
    if entry is None:
        return [name for name in defined if is_public(program.functions[name])]
    name = entry.replace("@", "")
    if name not in defined:
        raise KernelgenError(f"BEFORE defines no function @{name}; it has {_listed(defined)}")
    return [name]


def _check_function(
    old: Program,
    new: Program,
    name: str,
    inputs: Inputs | None,
    settings: Settings,
    progress: Progress,
) -> Verdict:
    was, now = old.functions[name], new.functions.get(name)
    if now is None or not has_body(now):
        return Verdict("different", f"@{name}: AFTER does not define it")
    if is_public(was) and not is_public(now):
        return Verdict("different", f"@{name}: it is not public in AFTER")
    old_type, new_type = (required(function, "function_type") for function in (was, now))
    if old_type != new_type:
        return Verdict(
            "different", f"@{name}: its type is {old_type} in BEFORE and {new_type} in AFTER"
        )
    try:
        given = {} if inputs is None else match_inputs(inputs, name, parameters_of(was))
        return Search(old, new, name, given, settings, progress).run()
    except (Stop, *MALFORMED) as error:
        return Verdict("inconclusive", f"@{name}: its arguments or globals cannot be made: {error}")


def _merged(verdicts: list[Verdict]) -> Verdict:
    if not verdicts:
        return Verdict("inconclusive", "BEFORE has no public function with a body; name an entry")
    uninterpreted = tuple(sorted({name for verdict in verdicts for name in verdict.uninterpreted}))
    first, *others = sorted(verdicts, key=lambda verdict: verdict.status == "same")
    details = [*first.details]
    for verdict in others:
        details += (f"{verdict.status}: {verdict.summary}", *verdict.details)
    return Verdict(first.status, first.summary, tuple(details), uninterpreted)
