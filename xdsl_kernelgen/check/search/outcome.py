"""Running one side of a trial."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.errors import ExecutionError, LimitExceeded, RuntimeFault
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.values import Array, Tensor, unequal
from xdsl_kernelgen.check.search.arguments import Arguments, Parameter

_UFUNC_BUFFER = 256


@dataclass(frozen=True)
class Outcome:
    """A finished run. `machine` holds its memory, variables and trace."""

    machine: Machine
    arguments: Sequence[Any]
    results: Sequence[Any]
    error: ExecutionError | None
    """Why the function did not return, if it did not."""


def execute(
    m: Machine, function: Operation, parameters: Sequence[Parameter], trial: Arguments
) -> Outcome:
    arguments: Sequence[Any] = ()
    error: ExecutionError
    try:
        with np.errstate(all="ignore"):
            # With a larger buffer, NumPy copies the operands of each product of a row and a column.
            np.setbufsize(_UFUNC_BUFFER)
            arguments = trial.install(m, parameters)
            for initializer in m.program.initializers if m.is_first_call else ():
                m.enter(initializer.regions[0], ())
            results = m.enter(function.regions[0], arguments)
        for position, result in enumerate(results):
            _check_returned(position, result)
        return Outcome(m, arguments, results, None)
    except ExecutionError as early:
        error = early
    except RecursionError:
        error = LimitExceeded("the calls and regions nest too deeply")
    except MemoryError:
        error = LimitExceeded("the memory ran out")
    return Outcome(m, arguments, (), error)


def undefined_outputs(outcome: Outcome, trial: Arguments) -> dict[str, bool]:
    """For each thing that a run returned, wrote or passed on, whether it is all NaN or poison."""
    m, outputs = outcome.machine, {}
    for position, result in enumerate(outcome.results):
        if isinstance(result, Buffer | Tensor):
            outputs[f"result {position}"] = _blanks(m.snapshot(result))
    for position, (_, initial) in trial.memory.items():
        if (host := m.argument_memory[position]).allocation.alive and host.allocation.accessed:
            final = host.peek()
            outputs[f"argument {position}"] = _blanks(final)[
                unequal(initial.data, final.data) | final.mask
            ]
    for name, buffer in m.globals.items():
        if buffer.allocation.writable and m.program.is_visible(m.program.globals[name]):
            outputs[f"global @{name}"] = _blanks(buffer.peek())
    found = {name: bool(blanks.all()) for name, blanks in outputs.items() if blanks.size}
    if m.trace:
        found["the input of each effect"] = all(
            event.values and all(_blanks(value).all() for value in event.values.values())
            for event in m.trace
        )
    return found


def _blanks(value: Tensor) -> Array:
    return np.isnan(value.data) | value.mask


def _check_returned(position: int, result: Any) -> None:
    if isinstance(result, Buffer):
        try:
            result.arrays()
        except RuntimeFault as fault:
            raise RuntimeFault(f"result {position} cannot be used: {fault}") from None
