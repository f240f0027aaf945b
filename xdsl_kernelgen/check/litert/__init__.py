"""Compares two `.tflite` models by running both in LiteRT's own interpreter."""

import math
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from xdsl_kernelgen.check.litert import runs
from xdsl_kernelgen.check.litert.runs import EntryPoint, ModelTrial, Ports
from xdsl_kernelgen.check.options import CheckOptions, Inputs
from xdsl_kernelgen.check.verdict import Verdict
from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.formats import files
from xdsl_kernelgen.formats.tflite import read_tflite, write_tflite
from xdsl_kernelgen.ir.module import origins

_LACKS_A_KERNEL = re.compile(
    "unresolved custom op|Select TensorFlow op|Didn't find op|builtin_code"
)
_LONGEST_TRIAL = 3600.0
_SLOWER, _GRACE_SECONDS = 5, 3.0
"""AFTER is taken to hang once it has run this many times as long as BEFORE, and this much more."""


class DoesNotRun(Exception):
    """LiteRT gives no verdict. That `is_expected` if the module is no model that it can run."""

    def __init__(self, cause: str, is_expected: bool = True) -> None:
        super().__init__(cause)
        self.is_expected = is_expected


def check_models(before: ModuleOp, after: ModuleOp, options: CheckOptions) -> Verdict:
    """Save both modules as models, and run each in a child process. Raises `DoesNotRun`."""
    with files.cleaning_up_if_killed(), tempfile.TemporaryDirectory() as folder:
        paths = os.path.join(folder, "before.tflite"), os.path.join(folder, "after.tflite")
        models = _saved(before, paths[0]), _saved(after, paths[1])
        entries = _entry_points(models, options.entry, options.inputs)
        if isinstance(entries, Verdict):
            return entries
        fault, notes = _plan_verdict(paths)
        verdict = fault or _compare(paths, entries, options, range(options.trials))
        return replace(verdict, details=(*verdict.details, *notes))


def _plan_verdict(paths: tuple[str, str]) -> tuple[Verdict | None, tuple[str, ...]]:
    """A verdict if AFTER has a wrong plan of its arena, and else what there is to note of it."""
    from xdsl_kernelgen.check.litert.plans import plan_report

    if (report := plan_report(paths[1])) is None:
        return None, ()
    is_right, text = report
    if not is_right and report != plan_report(paths[0]):
        return Verdict("different", f"the arena plan of AFTER {text}"), ()
    return None, (f"the arena plan of {'AFTER' if is_right else 'both models'} {text}",)


def _saved(module: ModuleOp, path: str) -> ModuleOp:
    """Write `module` as a model. Returns it with its functions in the order of the subgraphs."""
    try:
        chunks = write_tflite(module)
    except KernelgenError as error:
        raise DoesNotRun(error.message) from None
    files.write(path, chunks)
    return module if module in origins(module) else read_tflite(b"".join(chunks), path)


def _entry_points(
    modules: tuple[ModuleOp, ModuleOp], entry: str | None, inputs: Inputs | None
) -> list[EntryPoint] | Verdict:
    """The entry points to call, or a verdict if AFTER has removed or changed one."""
    old, new = (dict(_entry_functions(module)) for module in modules)
    if entry is not None:
        name = entry.removeprefix("@")
        old = {key: each for key, each in old.items() if name in (key, each.sym_name.data)}
        if not old:
            raise DoesNotRun(f"no signature leads to @{name}")
    for key, function in old.items():
        if key not in new:
            return Verdict("different", f"{_named(key)}: AFTER does not have it")
        was, now = (_interface(each, key) for each in (function, new[key]))
        if was != now:
            return Verdict("different", f"{_named(key)} is {was} in BEFORE, and {now} in AFTER")
    given = dict(inputs if isinstance(inputs, Mapping) else enumerate(inputs or ()))
    if given and len({*old.values()}) > 1:
        raise KernelgenError("inputs are for one function; choose it with --entry")
    return [EntryPoint(key, _given(given, key, each)) for key, each in old.items()]


def _strings(attr: Attribute | None) -> list[str]:
    entries = attr.data if isinstance(attr, ArrayAttr) else ()
    return [each.data for each in entries if isinstance(each, StringAttr)]


def _entry_functions(module: ModuleOp) -> Iterator[tuple[str | None, FuncOp]]:
    """Each signature's key and function. The first subgraph has the key None if it has no other."""
    for number, function in enumerate(op for op in module.ops if isinstance(op, FuncOp)):
        keys = _strings(function.attributes.get("tf_saved_model.exported_names"))
        yield from ((key, function) for key in keys)
        if number == 0 and not keys:
            yield None, function


def _named(key: str | None) -> str:
    return "the first subgraph" if key is None else f"the signature '{key}'"


def _port_names(attrs: Any, count: int, key: str | None) -> list[str | int]:
    if key is None or attrs is None:
        return [*range(count)]
    return ["".join(_strings(each.data.get("tf_saved_model.index_path"))) for each in attrs]


def _interface(function: FuncOp, key: str | None) -> str:
    """The inputs and outputs as text. They are sorted by name, since order does not matter."""

    def side(attrs: Any, types: Sequence[Attribute]) -> str:
        ports = zip(_port_names(attrs, len(types), key), types, strict=True)
        return ", ".join(sorted(f"{name}: {type_}" for name, type_ in ports))

    inputs = side(function.arg_attrs, function.function_type.inputs.data)
    return f"({inputs}) -> ({side(function.res_attrs, function.function_type.outputs.data)})"


def _given(inputs: Mapping[Any, Any], key: str | None, function: FuncOp) -> dict[str | int, Any]:
    names = _port_names(function.arg_attrs, len(function.args), key)
    stems = "", "arg", "%arg", "arr_"
    known = {f"{stem}{n}": name for n, name in enumerate(names) for stem in stems}
    if unknown := {*map(str, inputs)} - known.keys():
        raise KernelgenError(f"the input '{min(unknown)}' names no argument of {_named(key)}")
    return {known[str(name)]: value for name, value in inputs.items()}


def _compare(
    paths: tuple[str, str],
    entries: list[EntryPoint],
    options: CheckOptions,
    trials: Sequence[int],
    is_reference: bool = False,
) -> Verdict:
    run = partial(runs.run, is_reference=is_reference)
    count, seed, seconds = options.trials, options.seed, options.time_budget
    timeout = min(seconds / 6, _LONGEST_TRIAL)
    before = run(paths[0], entries, trials, seed, seconds / 3, timeout)
    if crashed := next((trial for trial in before.values() if trial.has_crashed), None):
        raise DoesNotRun(crashed.failure, is_expected=False)
    useful = [number for number, trial in before.items() if any(map(_has_numbers, trial.calls))]
    failure = next((trial.failure for trial in before.values() if trial.failure), "")
    if not useful:
        if failure and not any(trial.timed_out or trial.lacks_memory for trial in before.values()):
            raise DoesNotRun(failure, is_expected=bool(_LACKS_A_KERNEL.search(failure)))
        cause = failure or "all its results are NaN, or --time-budget is too short"
        return Verdict("inconclusive", f"no trial of BEFORE showed anything in LiteRT: {cause}")
    slowest = max(before[number].seconds for number in useful)
    after = run(paths[1], entries, useful, seed, seconds / 3, _SLOWER * slowest + _GRACE_SECONDS)
    verdicts = {n: _difference(before[n], trial, entries) for n, trial in after.items()}
    for number, verdict in verdicts.items():
        if verdict is not None and verdict.status == "different":
            repeated = run(paths[0], entries, [number], seed, math.inf, timeout)
            if _difference(before[number], repeated.get(number, ModelTrial()), entries):
                return Verdict("inconclusive", "BEFORE gives other results each time that it runs")
            if is_reference or len(after[number].calls) < len(before[number].calls):
                return verdict
            return _with_reference_kernels(paths, entries, options, number, verdict)
    if doubt := next(filter(None, verdicts.values()), None):
        return doubt
    compared = [min(len(before[n].calls), len(trial.calls)) for n, trial in after.items()]
    details = [f"BEFORE failed in some trials: {failure}"] if failure else []
    if len(before) < count or len(after) < len(useful):
        details.append(f"{len(after)} of {count} trials fitted in --time-budget")
    if not compared or max(compared) < len(entries):
        return Verdict("inconclusive", "no trial got through every signature", tuple(details))
    through = ", ".join(_named(entry.key) for entry in entries)
    summary = f"{sum(compared)} calls of {through} in LiteRT, in {len(compared)} trials"
    return Verdict("same", summary, tuple(details))


def _with_reference_kernels(
    paths: tuple[str, str],
    entries: list[EntryPoint],
    options: CheckOptions,
    number: int,
    difference: Verdict,
) -> Verdict:
    """Compare again, beginning with the trial `number`, in which the outputs had that `difference`.

    An optimized kernel may add floats in an order that depends on the shape. So a layer that runs
    in strips can round in another way there, though it computes the same sums.
    """
    trials = sorted(range(options.trials), key=lambda each: each != number)
    try:
        verdict = _compare(paths, entries, options, trials, is_reference=True)
    except DoesNotRun:
        return difference
    if verdict.status == "different":
        return difference
    note = f"these are LiteRT's reference kernels; with its optimized ones, {difference.summary}"
    return replace(verdict, details=(*verdict.details, note))


def _has_numbers(call: tuple[Ports, Ports]) -> bool:
    """False if every output of the call is all NaN, so that comparing them would show nothing."""
    arrays = [array for _, array in call[1].values()]
    return not arrays or not all(
        array is not None and array.dtype.kind == "f" and array.size and np.isnan(array).all()
        for array in arrays
    )


def _difference(old: ModelTrial, new: ModelTrial, entries: Sequence[EntryPoint]) -> Verdict | None:
    for index, (inputs, outputs) in enumerate(old.calls):
        where = f"call {index // len(entries) + 1} of {_named(entries[index % len(entries)].key)}"
        shown = tuple(f"input {port} = {_shown(*value)}" for port, value in inputs.items())
        if index >= len(new.calls):
            if new.timed_out:
                times = f"{new.failure}, where BEFORE took {old.seconds:.2g} s"
                return Verdict("different", f"{where} does not end in AFTER: {times}", shown)
            status: Any = "inconclusive" if new.lacks_memory else "different"
            return Verdict(status, f"{where} fails only in AFTER: {new.failure}", shown)
        new_inputs, new_outputs = new.calls[index]
        if any(inputs[port][0] != digest for port, (digest, _) in new_inputs.items()):
            return Verdict("inconclusive", f"{where}: the models have other default sizes")
        for port, was in outputs.items():
            if was[0] != new_outputs[port][0]:
                change = _change(was, new_outputs[port])
                return Verdict("different", f"{where}, in LiteRT: output {port}{change}", shown)
    return None


def _shown(digest: str, array: Any) -> str:
    kind = digest.rpartition(" ")[0]
    if array is None:
        return kind
    return f"{kind} {np.array2string(array.ravel(), threshold=8, max_line_width=1000)}"


def _change(was: tuple[str, Any], now: tuple[str, Any]) -> str:
    old, new = was[1], now[1]
    if old is None or new is None or old.shape != new.shape:
        return f" differs: it is {_shown(*was)} in BEFORE, and {_shown(*now)} in AFTER"
    index = next((i for i in np.ndindex(old.shape) if str(old[i]) != str(new[i])), ())
    return f"{list(index)} is {old[index]} in BEFORE, and {new[index]} in AFTER"
