"""The inputs of a trial, in words."""

from __future__ import annotations

import re
import sys

import numpy as np

from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.memory import row_major
from xdsl_kernelgen.check.executor.symbols import is_public
from xdsl_kernelgen.check.executor.values import Tensor, element_of
from xdsl_kernelgen.check.search.arguments import BufferArgument
from xdsl_kernelgen.check.search.trial import Call, Trial

_SHOWN_ELEMENTS = 64


def _shown(value: Tensor) -> str:
    text = np.array2string(
        np.asarray(value.data), separator=", ", threshold=_SHOWN_ELEMENTS, formatter={"all": str}
    )
    return re.sub(r"\s+", " ", text)


def _placement(position: int, view: BufferArgument) -> str:
    notes = []
    if view.offset or view.strides != row_major(view.sizes):
        notes.append(f"strides {list(view.strides)}, offset {view.offset}")
    if view.host != position:
        host = f"global @{view.host}" if isinstance(view.host, str) else f"argument {view.host}"
        notes.append(f"in the memory of {host}, from element {view.base + view.offset}")
    return f" ({'; '.join(notes)})" if notes else ""


def _inputs(m: Machine, call: Call) -> list[str]:
    lines, parameters, trial = [], call.function.parameters, call.trial
    values = trial.install(m, parameters)
    for position, (parameter, argument) in enumerate(zip(parameters, trial.arguments, strict=True)):
        if position in trial.variables:
            shown = f"a variable that holds {_shown(trial.variables[position])}"
        elif not element_of(parameter.type).is_number:
            shown = "an arbitrary value"
        elif isinstance(argument, BufferArgument):
            shown = _shown(values[position].peek()) + _placement(position, argument)
        else:
            shown = _shown(argument)
        lines.append(f"argument {position}: {parameter.type} = {shown}")
    return lines


def describe(played: Trial) -> list[str]:
    """One line for each input of each call, and for what else the trial chose."""
    used, lines = played.before.machine, []
    fresh = Machine(used.program, played.env, sys.maxsize)
    for count, call in enumerate(played.calls, 1):
        if len(played.calls) == 1:
            lines += _inputs(fresh, call)
        else:
            lines.append(f"call {count}: @{call.function.name}")
            lines += (f"  {line}" for line in _inputs(fresh, call))
    if played.env.is_adversarial:
        lines += (
            f"global @{name} = {_shown(fresh.global_buffer(name).peek())} at the start"
            for name, buffer in used.globals.items()
            if buffer.allocation.writable and is_public(used.program.globals[name])
        )
        if used.uninterpreted:
            lines.append(
                "in this trial, unknown code overwrote and kept the buffers it could reach"
            )
    if used.elided_constants:
        lines.append("elided constants had values that the seed decides")
    return lines
