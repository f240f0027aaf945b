"""Comparing two modules in the executor, one entry function after another."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.errors import MALFORMED, ExecutionError
from xdsl_kernelgen.check.executor.program import Program
from xdsl_kernelgen.check.executor.progress import Progress
from xdsl_kernelgen.check.executor.symbols import is_public, is_same_code
from xdsl_kernelgen.check.kernels import compile_op
from xdsl_kernelgen.check.options import CheckOptions
from xdsl_kernelgen.check.search.arguments import ArgumentGenerator
from xdsl_kernelgen.check.search.function_search import FunctionSearch
from xdsl_kernelgen.check.search.ignored_attributes import change_in_ignored_attributes
from xdsl_kernelgen.check.search.interface import changed_function, changed_global
from xdsl_kernelgen.check.search.trial import TrialRunner
from xdsl_kernelgen.check.verdict import Verdict
from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.ir.limits import deep_recursion


def search_modules(before: ModuleOp, after: ModuleOp, options: CheckOptions) -> Verdict:
    with deep_recursion(), closing(Progress(options.time_budget)) as progress:
        old, new = Program(before, compile_op), Program(after, compile_op)
        old.shared = new.shared = old.symbols.keys() & new.symbols.keys()
        entries = _entry_functions(old, options.entry)
        if options.inputs is not None and len(entries) > 1:
            listed = _listed(entries)
            raise KernelgenError(f"inputs are for one function; choose an entry from {listed}")
        if change := changed_global(old, new):
            return change
        verdicts = []
        for verdict in _search_functions(old, new, entries, options, progress):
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


def _search_functions(
    old: Program, new: Program, entries: list[str], options: CheckOptions, progress: Progress
) -> Iterator[Verdict]:
    """A verdict for each entry, and for each changed function that unknown code may call."""
    exposed = [name for name in _entry_functions(old, None) if not changed_function(old, new, name)]
    queue, seen = deque((name, False) for name in entries), set(entries)
    while queue:
        name, is_retry = queue.popleft()
        if change := changed_function(old, new, name):
            yield change
            return
        inputs = options.inputs if name in entries else None
        others = [other for other in exposed if other != name and inputs is None]
        try:
            runner = TrialRunner(old, new, progress)
            function = ArgumentGenerator(old, name, inputs)
            search = FunctionSearch(runner, function, others, options, is_retry)
            verdict = search.run((progress.deadline - time.process_time()) / (len(queue) + 1))
        except (ExecutionError, *MALFORMED) as error:
            problem = f"its arguments or globals cannot be made: {error}"
            yield Verdict("inconclusive", f"@{name}: {problem}")
            continue
        except MemoryError:
            yield Verdict("inconclusive", f"@{name}: the memory ran out")
            continue
        if search.needs_more_steps and options.max_steps is None and not is_retry:
            # It goes last, so that an endless loop takes no time from the other functions.
            queue.append((name, True))
            continue
        for symbol, user in _changed_behind_unknown_ops(old, new, name, verdict).items():
            if symbol in seen:
                continue
            seen.add(symbol)
            if symbol in old.defined:
                queue.append((symbol, False))
                if not changed_function(old, new, symbol):
                    exposed.append(symbol)
            else:
                doubt = f"@{symbol} has changed, and {user}, which names it, has no kernel"
                yield Verdict("inconclusive", f"@{name}: {doubt}")
        yield verdict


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
    """One verdict for all the functions. An inconclusive one goes first, and decides."""
    if not verdicts:
        return Verdict("inconclusive", "BEFORE has no public function with a body; name an entry")
    uninterpreted = tuple(sorted({name for verdict in verdicts for name in verdict.uninterpreted}))
    first, *others = sorted(verdicts, key=lambda verdict: verdict.status == "same")
    details = [*first.details]
    for verdict in others:
        details += (f"{verdict.status}: {verdict.summary}", *verdict.details)
    return Verdict(first.status, first.summary, tuple(details), uninterpreted)
