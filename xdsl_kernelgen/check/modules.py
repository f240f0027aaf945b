"""Comparing two modules, one function after another: by a proof if possible, or by sampling."""

import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from xdsl_kernelgen.check.arenas import without_global_arenas, wrap_arena_arguments
from xdsl_kernelgen.check.executor.attributes import attribute_text, constant, optional, required
from xdsl_kernelgen.check.executor.errors import MALFORMED, ExecutionError
from xdsl_kernelgen.check.executor.program import Program
from xdsl_kernelgen.check.executor.progress import Progress
from xdsl_kernelgen.check.executor.symbols import is_mutable_global, is_public, is_same_code
from xdsl_kernelgen.check.executor.values import unequal
from xdsl_kernelgen.check.kernels import compile_op
from xdsl_kernelgen.check.options import CheckOptions
from xdsl_kernelgen.check.proof.function import Proof
from xdsl_kernelgen.check.proof.prover import prove_functions
from xdsl_kernelgen.check.search.arguments import ArgumentGenerator
from xdsl_kernelgen.check.search.function_search import FunctionSearch
from xdsl_kernelgen.check.search.ignored_attributes import change_in_ignored_attributes
from xdsl_kernelgen.check.search.trial import TrialRunner
from xdsl_kernelgen.check.verdict import Verdict
from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.ir.limits import deep_recursion

_SHARE_TO_PROVE, _SHARE_AFTER_PROOF = 0.5, 0.1
"""The parts of the time budget for all the proofs, and for sampling what one has left open."""
_CHOICES_SHOWN = 8


def check_modules(before: ModuleOp, after: ModuleOp, options: CheckOptions) -> Verdict:
    with deep_recursion(), closing(Progress(options.time_budget)) as progress:
        old, new = Program(before, compile_op), Program(after, compile_op)
        entries = _entry_functions(old, options.entry)
        if options.inputs is not None and len(entries) > 1:
            listed = _listed(entries)
            raise KernelgenError(f"inputs are for one function; choose an entry from {listed}")
        wrapped = wrap_arena_arguments(old, new)
        if isinstance(wrapped, Verdict):
            return wrapped
        old, new = wrapped
        old.shared = new.shared = old.symbols.keys() & new.symbols.keys()
        if change := _changed_global(old, new):
            return change
        provable = [name for name in entries if not _changed_function(old, new, name)]
        progress.text = "proving"
        with progress.limited_to(_SHARE_TO_PROVE * options.time_budget):
            proofs = prove_functions(old.module, without_global_arenas(old, new), provable, options)
        verdicts = []
        for verdict in _check_functions(old, new, proofs, entries, options, progress):
            if verdict.status == "different":
                return verdict
            verdicts.append(verdict)
        if doubt := change_in_ignored_attributes(old, new):
            verdicts.append(Verdict("inconclusive", doubt))
    return _merged(verdicts)


def _listed(names: list[str]) -> str:
    return ", ".join(f"@{name}" for name in names) or "none"


def _entry_functions(program: Program, entry: str | None) -> list[str]:
    if entry is None:
        return [name for name, function in program.defined.items() if is_public(function)]
    name = entry.replace("@", "")
    if name not in program.defined:
        listed = _listed(list(program.defined))
        raise KernelgenError(f"BEFORE defines no function @{name}; it has {listed}")
    return [name]


def _changed(name: str, was: Operation, now: Operation | None, type_: str) -> Verdict | None:
    """A difference that needs no run: a symbol has gone, is hidden, or has another type."""
    if now is None:
        return Verdict("different", f"{name}: AFTER does not define it")
    if is_public(was) and not is_public(now):
        return Verdict("different", f"{name}: it is not public in AFTER")
    old, new = optional(was, type_), optional(now, type_)
    if old != new:
        return Verdict("different", f"{name}: its type is {old} in BEFORE and {new} in AFTER")
    return None


def _changed_function(old: Program, new: Program, name: str) -> Verdict | None:
    return _changed(f"@{name}", old.functions[name], new.defined.get(name), "function_type")


def _changed_global(old: Program, new: Program) -> Verdict | None:
    for name, was in old.symbols.items():
        if not (was.name.endswith(".global") and is_public(was)):
            continue
        what, now = f"global @{name}", new.symbols.get(name)
        if (change := _changed(what, was, now, "type")) or now is None:
            return change
        if is_mutable_global(was) and not is_mutable_global(now):
            return Verdict("different", f"{what}: it is constant in AFTER")
        if not _keeps_initial_value(was, now):
            return Verdict("different", f"{what}: it has another initial value in AFTER")
    return None


def _keeps_initial_value(was: Operation, now: Operation) -> bool:
    old, new = (optional(op, "initial_value") or optional(op, "value") for op in (was, now))
    if old is None or new is None:
        return old is new
    if old.name == "unit":
        return True
    with suppress(ExecutionError):
        type_ = required(was, "type")
        return not unequal(constant(old, type_).data, constant(new, type_).data).any()
    return attribute_text(old) == attribute_text(new)


def _check_functions(
    old: Program,
    new: Program,
    proofs: Mapping[str, Proof],
    entries: list[str],
    options: CheckOptions,
    progress: Progress,
) -> Iterator[Verdict]:
    """A verdict for each entry, and for each changed function that unknown code may call."""
    public = _entry_functions(old, None)
    exposed = [name for name in public if not _changed_function(old, new, name)]
    queue, seen = deque((name, False) for name in entries), set(entries)
    while queue:
        name, is_retry = queue.popleft()
        if change := _changed_function(old, new, name):
            yield change
            return
        inputs = options.inputs if name in entries else None
        others = [other for other in exposed if other != name and inputs is None]
        try:
            runner = TrialRunner(old, new, progress)
            function = ArgumentGenerator(old, name, inputs)
            search = FunctionSearch(runner, function, others, options, is_retry)
            seconds = (progress.deadline - time.process_time()) / (len(queue) + 1)
            verdict = _check_function(proofs.get(name), search, seconds)
        except (ExecutionError, *MALFORMED) as error:
            problem = f"its arguments or globals cannot be made: {error}"
            yield Verdict("inconclusive", f"@{name}: {problem}")
            continue
        except MemoryError:
            yield Verdict("inconclusive", f"@{name}: the memory ran out")
            continue
        may_retry = options.max_steps is None and not (is_retry or verdict.proved)
        if search.needs_more_steps and may_retry:
            # It goes last, so that an endless loop takes no time from the other functions.
            queue.append((name, True))
            continue
        for symbol, user in _changed_behind_unknown_ops(old, new, name, verdict).items():
            if symbol in seen:
                continue
            seen.add(symbol)
            if symbol in old.defined:
                queue.append((symbol, False))
                if not _changed_function(old, new, symbol):
                    exposed.append(symbol)
            else:
                doubt = f"@{symbol} has changed, and {user}, which names it, has no kernel"
                yield Verdict("inconclusive", f"@{name}: {doubt}")
        yield verdict


def _check_function(proof: Proof | None, search: FunctionSearch, seconds: float) -> Verdict:
    """Sample what `proof` leaves open, for about `seconds`."""
    name, options = search.function.name, search.options
    if proof is None:
        return search.run(seconds)
    if proof.obstacle:
        verdict = search.run(seconds)
        stop = f"@{name}: the proof stopped {proof.obstacle}"
        return replace(verdict, details=(*verdict.details, stop))

    proved = _proved(name, proof)
    # A function that is not checked may leave other state behind in AFTER than in BEFORE.
    may_start_differently = proof.has_state and options.entry is not None and search.others
    if not (proof.choices or may_start_differently):
        return proved
    seconds = min(seconds, _SHARE_AFTER_PROOF * options.time_budget)
    with search.runner.progress.limited_to(seconds):
        sampled = search.run(seconds)
    if sampled.status == "different" or search.stats.doubt:
        return sampled
    if trials := search.stats.usable + search.stats.on_edges:
        agreed = f"{trials} sampled trial(s) showed no difference either"
        return replace(proved, details=(*proved.details, agreed))
    return proved


def _proved(name: str, proof: Proof) -> Verdict:
    covered = "all inputs and overlaps" if proof.overlapping else "all inputs"
    summary = f"proved for {covered}"
    if proof.choices:
        summary += ", at these sizes and layouts only"
    choices = [choice for choice, returns in proof.choices.items() if returns] or [*proof.choices]
    details = choices[:_CHOICES_SHOWN]
    if len(choices) > _CHOICES_SHOWN:
        details.append(f"and {len(choices) - _CHOICES_SHOWN} more")
    details += (f"argument {i} is assumed to overlap nothing" for i in sorted(proof.separate))
    uninterpreted = tuple(sorted(proof.uninterpreted))
    return Verdict("same", f"@{name}: {summary}", tuple(details), uninterpreted, proved=True)


def _changed_behind_unknown_ops(
    old: Program, new: Program, entry: str, verdict: Verdict
) -> dict[str, str]:
    """The symbols that AFTER has changed and unknown code may use, with the ops that name them.

    Such an op is one that was not interpreted, one outside any function, or a `func.constant`
    whose function escapes.
    """
    inside = old.reachable_ops(entry)
    naming = [op for op in inside if op.name in verdict.uninterpreted or _lets_function_escape(op)]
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
        or not is_same_code(old.reachable_ops(name), new.reachable_ops(name))
    }


def _lets_function_escape(op: Operation) -> bool:
    return op.name == "func.constant" and any(
        use.operation.name != "func.call_indirect" or use.index for use in op.results[0].uses
    )


def _merged(verdicts: list[Verdict]) -> Verdict:
    """One verdict for all the functions. The weakest goes first, and decides."""
    if not verdicts:
        return Verdict("inconclusive", "BEFORE has no public function with a body; name an entry")
    uninterpreted = tuple(sorted({name for verdict in verdicts for name in verdict.uninterpreted}))
    first, *others = sorted(verdicts, key=lambda each: (each.status == "same", each.proved))
    details = [*first.details]
    for verdict in others:
        details += (f"{verdict.status}: {verdict.summary}", *verdict.details)
    return replace(first, details=tuple(details), uninterpreted=uninterpreted)
