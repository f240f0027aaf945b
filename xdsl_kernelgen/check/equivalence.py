"""Comparing two modules, entry function by entry function."""

from __future__ import annotations

import time
from collections import deque
from contextlib import closing
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.errors import ExecutionError
from xdsl_kernelgen.check.executor.machine import MALFORMED
from xdsl_kernelgen.check.executor.program import Program, has_body
from xdsl_kernelgen.check.executor.progress import Progress
from xdsl_kernelgen.check.executor.symbols import is_public, is_same_code
from xdsl_kernelgen.check.kernels import compile_op
from xdsl_kernelgen.check.litert import DoesNotRun, check_models
from xdsl_kernelgen.check.search.arguments import parameters_of
from xdsl_kernelgen.check.search.function_search import FunctionSearch, Settings
from xdsl_kernelgen.check.search.ignored_attributes import change_in_ignored_attributes
from xdsl_kernelgen.check.search.interface import changed_function, changed_global
from xdsl_kernelgen.check.search.trial import TrialRunner
from xdsl_kernelgen.check.user_inputs import Inputs, match_inputs
from xdsl_kernelgen.check.verdict import Verdict
from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.ir.limits import deep_recursion
from xdsl_kernelgen.ir.module import is_model

DEFAULT_TRIALS = 16
DEFAULT_MAX_STEPS = None
DEFAULT_TIME_BUDGET = 50.0


def check_equivalence(
    before: ModuleOp,
    after: ModuleOp,
    *,
    entry: str | None = None,
    trials: int = DEFAULT_TRIALS,
    seed: int = 0,
    inputs: Inputs | None = None,
    assume_noalias: bool = False,
    max_steps: int | None = DEFAULT_MAX_STEPS,
    time_budget: float = DEFAULT_TIME_BUDGET,
) -> Verdict:
    """Run both modules on the same inputs, and say whether `after` did what `before` did.

    Each public function of `before` with a body, or just `entry`, gets `trials` ordinary runs
    and further ones on edge values, as far as they fit into `time_budget` seconds of CPU time.
    `max_steps` limits each run. `inputs` gives arrays for some or all of the arguments of one
    function. With `assume_noalias`, an argument that is only the destination of copies never
    overlaps another buffer. A `.tflite` model runs in LiteRT. Neither module is changed.

    Sampling finds counterexamples; `same` is not a proof. Raises `KernelgenError` for an
    option that does not fit the modules.
    """
    for option, value in (("trials", trials), ("max-steps", max_steps)):
        if value is not None and value < 1:
            raise KernelgenError(f"{option} must be at least 1, not {value}")
    if not time_budget > 0:
        raise KernelgenError(f"time-budget must be above 0 seconds, not {time_budget:g}")
    settings = Settings(trials, seed, assume_noalias, max_steps)
    if not (is_model(before) or is_model(after)):
        return _executed(before, after, entry, inputs, settings, time_budget)
    try:
        return check_models(before, after, entry, inputs, trials, seed, time_budget)
    except DoesNotRun as error:
        verdict = _executed(before, after, entry, inputs, settings, time_budget)
        if verdict.status == "same" and not error.is_expected:
            return Verdict("inconclusive", f"BEFORE does not run in LiteRT: {error}")
        return replace(verdict, details=(*verdict.details, f"not run in LiteRT: {error}"))


def _executed(
    before: ModuleOp,
    after: ModuleOp,
    entry: str | None,
    inputs: Inputs | None,
    settings: Settings,
    time_budget: float,
) -> Verdict:
    """The verdict of our own executor."""
    with deep_recursion(), closing(Progress(time_budget)) as progress:
        old, new = Program(before, compile_op), Program(after, compile_op)
        names = _entries(old, entry)
        if inputs is not None and len(names) > 1:
            raise KernelgenError(
                f"inputs are for one function; choose an entry from {_listed(names)}"
            )
        old.shared = new.shared = old.symbols.keys() & new.symbols.keys()
        if change := changed_global(old, new):
            return change
        verdicts = _check_all(old, new, names, inputs, settings, progress)
        if change := next((each for each in verdicts if each.status == "different"), None):
            return change
        if doubt := change_in_ignored_attributes(old, new):
            verdicts.append(Verdict("inconclusive", doubt))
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


def _check_all(
    old: Program,
    new: Program,
    names: list[str],
    inputs: Inputs | None,
    settings: Settings,
    progress: Progress,
) -> list[Verdict]:
    """The verdicts up to the first `different`, on `names` and on what unknown ops in them name."""
    callable_ = [name for name in _entries(old, None) if not changed_function(old, new, name)]
    queue, seen = deque((name, settings) for name in names), set(names)
    verdicts: list[Verdict] = []
    while queue and not (verdicts and verdicts[-1].status == "different"):
        name, own = queue.popleft()
        if change := changed_function(old, new, name):
            return [change]
        is_given = inputs is not None and name in names
        siblings = [] if is_given else [other for other in callable_ if other != name]
        try:
            parameters = parameters_of(old.functions[name])
            given = (
                match_inputs(inputs, name, parameters) if inputs is not None and is_given else {}
            )
            search = FunctionSearch(TrialRunner(old, new, progress), name, given, siblings, own)
            verdict = search.run((progress.deadline - time.process_time()) / (len(queue) + 1))
        except (ExecutionError, *MALFORMED) as error:
            problem = f"@{name}: its arguments or globals cannot be made: {error}"
            verdicts.append(Verdict("inconclusive", problem))
            continue
        except MemoryError:
            verdicts.append(Verdict("inconclusive", f"@{name}: the memory ran out"))
            continue
        if search.needs_more_steps and own.max_steps is None and not own.is_patient:
            # Last, so that an endless loop takes no time from the other functions.
            queue.append((name, replace(own, is_patient=True)))
            continue
        for named, user in _changed_behind_unknown_ops(old, new, name, verdict).items():
            if named not in seen and named in old.functions and has_body(old.functions[named]):
                queue.append((named, settings))
                callable_ += [] if changed_function(old, new, named) else [named]
            elif named not in seen:
                doubt = f"@{name}: @{named} has changed, and {user}, which names it, has no kernel"
                verdicts.append(Verdict("inconclusive", doubt))
            seen.add(named)
        verdicts.append(verdict)
    return verdicts


def _changed_behind_unknown_ops(
    old: Program, new: Program, entry: str, verdict: Verdict
) -> dict[str, str]:
    """The symbols that AFTER has changed and unknown code may use, with the ops that name them.

    Those are ops that were not interpreted, ops outside any function, and a `func.constant`,
    whose function may be handed to anyone.
    """
    inside = old.reachable_ops(old.functions[entry])
    naming = [op for op in inside if op.name in verdict.uninterpreted or _lets_escape(op)]
    users = {
        old.names[id(symbol)]: op.name
        for op in (*naming, *old.outside_functions)
        for symbol in old.named_by(op)
        if id(symbol) in old.names
    }
    return {
        name: user
        for name, user in users.items()
        if name not in new.symbols
        or not is_same_code(*(list(side.reachable_ops(side.symbols[name])) for side in (old, new)))
    }


def _lets_escape(op: Operation) -> bool:
    if op.name != "func.constant":
        return False
    return any(
        use.operation.name != "func.call_indirect" or use.index for use in op.results[0].uses
    )


def _merged(verdicts: list[Verdict]) -> Verdict:
    if not verdicts:
        return Verdict("inconclusive", "BEFORE has no public function with a body; name an entry")
    uninterpreted = tuple(sorted({name for verdict in verdicts for name in verdict.uninterpreted}))
    first, *others = sorted(verdicts, key=lambda verdict: verdict.status == "same")
    details = [*first.details]
    for verdict in others:
        details += (f"{verdict.status}: {verdict.summary}", *verdict.details)
    return Verdict(first.status, first.summary, tuple(details), uninterpreted)
