"""Making one call in one program, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xdsl_kernelgen.check.executor.elements import Array
from xdsl_kernelgen.check.executor.errors import ExecutionError, LimitExceeded, RuntimeFault
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.memory import Buffer, RuntimeAllocation
from xdsl_kernelgen.check.executor.values import Tensor, unequal
from xdsl_kernelgen.check.search.arguments import Arguments

_UFUNC_BUFFER = 256


@dataclass(frozen=True)
class Outcome:
    """A finished run. `machine` holds its memory, variables and trace."""

    machine: Machine
    arguments: Sequence[Any]
    results: Sequence[Any]
    error: ExecutionError | None
    """Why the function did not return, if it did not."""

    @property
    def returned(self) -> set[RuntimeAllocation]:
        return {result.allocation for result in self.results if isinstance(result, Buffer)}


def execute(m: Machine, call: Arguments) -> Outcome:
    arguments: Sequence[Any] = ()
    error: ExecutionError
    try:
        with np.errstate(all="ignore"):
            # With a larger buffer, NumPy copies the operands of each product of a row and a column.
            np.setbufsize(_UFUNC_BUFFER)
            arguments = call.install(m)
            if m.is_first_call:
                for initializer in m.program.initializers:
                    m.enter(initializer.regions[0], ())
            results = m.enter(m.program.functions[call.function.name].regions[0], arguments)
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


def undefined_outputs(outcome: Outcome, call: Arguments) -> dict[str, bool]:
    """For each thing that a run returned, wrote or passed on, whether it is all NaN or poison."""
    m, outputs = outcome.machine, {}
    for position, result in enumerate(outcome.results):
        if isinstance(result, Buffer | Tensor):
            outputs[f"result {position}"] = _undefined(m.snapshot(result))
    for position, (_, initial) in call.memory.items():
        memory = m.argument_memory[position]
        if memory.allocation.alive and memory.allocation.accessed:
            final = memory.peek()
            was_written = unequal(initial.data, final.data) | final.mask
            outputs[f"argument {position}"] = _undefined(final)[was_written]
    for name, buffer in m.globals.items():
        if buffer.allocation.writable and m.program.is_visible(m.program.globals[name]):
            outputs[f"global @{name}"] = _undefined(buffer.peek())
    found = {name: bool(mask.all()) for name, mask in outputs.items() if mask.size}
    if m.trace:
        found["the input of each effect"] = all(
            event.values and all(_undefined(value).all() for value in event.values.values())
            for event in m.trace
        )
    return found


def _undefined(value: Tensor) -> Array:
    return np.isnan(value.data) | value.mask


def _check_returned(position: int, result: Any) -> None:
    if isinstance(result, Buffer):
        try:
            result.arrays()
        except RuntimeFault as fault:
            raise RuntimeFault(f"result {position} cannot be used: {fault}") from None
