"""The lines of a report that give the inputs of a counterexample."""

import re
import sys

import numpy as np

from xdsl_kernelgen.check.executor.elements import element_of
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.memory import row_major
from xdsl_kernelgen.check.executor.symbols import is_public
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.search.arguments import Arguments, BufferArgument
from xdsl_kernelgen.check.search.trial import Trial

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
    if view.owner != position:
        owner = f"global @{view.owner}" if isinstance(view.owner, str) else f"argument {view.owner}"
        notes.append(f"in the memory of {owner}, from element {view.base + view.offset}")
    return f" ({'; '.join(notes)})" if notes else ""


def _inputs(m: Machine, call: Arguments) -> list[str]:
    lines, values = [], call.install(m)
    for position, parameter in enumerate(call.function.parameters):
        argument = call.values[position]
        if position in call.variables:
            shown = f"a variable that holds {_shown(call.variables[position])}"
        elif not element_of(parameter.type).is_number:
            shown = "an arbitrary value"
        elif isinstance(argument, BufferArgument):
            shown = _shown(values[position].peek()) + _placement(position, argument)
        else:
            shown = _shown(argument)
        lines.append(f"argument {position}: {parameter.type} = {shown}")
    return lines


def describe(trial: Trial) -> list[str]:
    """One line for each input of each call, and for what else the trial chose."""
    used, lines = trial.before.machine, []
    fresh = Machine(used.program, trial.env, sys.maxsize)
    for count, call in enumerate(trial.calls, 1):
        if len(trial.calls) == 1:
            lines += _inputs(fresh, call)
        else:
            lines.append(f"call {count}: @{call.function.name}")
            lines += (f"  {line}" for line in _inputs(fresh, call))
    if trial.env.is_adversarial:
        lines += (
            f"global @{name} = {_shown(fresh.global_buffer(name).peek())} at the start"
            for name, buffer in used.globals.items()
            if buffer.allocation.writable and is_public(used.program.globals[name])
        )
        if used.uninterpreted:
            lines += ["in this trial, unknown code overwrote and kept the buffers it could reach"]
    if used.elided_constants:
        lines.append("elided constants had values that the seed decides")
    return lines
