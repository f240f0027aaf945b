"""Starts the worker, again after each crash, and collects what each trial gave."""

import io
import pickle
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

Ports: TypeAlias = Mapping[str | int, tuple[str, Any]]
"""For each input or output, a digest, and the array if it is small."""

_KILLED = -9


class EntryPoint(NamedTuple):
    key: str | None
    """The key of a signature, or None for the first subgraph."""
    given: Mapping[str | int, Any]
    """The inputs that the user has supplied. The others are random."""


@dataclass
class ModelTrial:
    """The calls on one interpreter, up to the first that failed."""

    calls: list[tuple[Ports, Ports]] = field(default_factory=list)
    failure: str = ""
    seconds: float = 0
    """How long the calls took."""
    timed_out: bool = False
    lacks_memory: bool = False
    has_crashed: bool = False


def run(
    path: str,
    entries: Sequence[EntryPoint],
    numbers: Sequence[int],
    seed: int,
    seconds: float,
    seconds_each: float,
    is_reference: bool = False,
) -> dict[int, ModelTrial]:
    """Run the trials with these `numbers`. Return those that began within `seconds`.

    With `is_reference`, the interpreter uses its reference kernels instead of the optimized ones.
    """
    trials: dict[int, ModelTrial] = {}
    deadline = time.monotonic() + seconds
    while (left := [n for n in numbers if n not in trials]) and time.monotonic() < deadline:
        times = deadline - time.monotonic(), seconds_each
        job = path, is_reference, [*map(tuple, entries)], left, seed, *times
        done = subprocess.run(
            [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))],
            input=pickle.dumps(job),
            capture_output=True,
        )
        number, events = left[0], io.BytesIO(done.stdout)
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                number, elapsed, event = pickle.load(events)
                trial = trials.setdefault(number, ModelTrial())
                if isinstance(event, str):
                    trial.failure = event.partition("\n")[0]
                    trial.lacks_memory = event == "MemoryError"
                elif event is not None:
                    trial.calls.append(event)
                    trial.seconds = elapsed
        if done.returncode == 0:
            break
        trial = trials.setdefault(number, ModelTrial())
        if b"Timeout (" in done.stderr:
            trial.timed_out, trial.failure = True, f"it ran for more than {seconds_each:.3g} s"
        elif done.returncode == _KILLED:
            trial.lacks_memory, trial.failure = True, "it was killed, as for lack of memory"
        else:
            trial.has_crashed = True
            trial.failure = f"the interpreter crashed (status {done.returncode})"
    return trials
