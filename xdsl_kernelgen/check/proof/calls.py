"""Calls. The attributes of a function's arguments are promises, which a rewrite must keep."""

from collections.abc import Sequence
from typing import Any

from xdsl.interpreter import PythonValues
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.attributes import attribute_text, plain, required
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.program import has_body
from xdsl_kernelgen.check.kernels.registry import Kernel
from xdsl_kernelgen.check.proof.machine import Ban, ProofMachine
from xdsl_kernelgen.check.proof.sharing import overlaps

_BANNED_ACCESSES = {
    "llvm.readonly": [True],
    "llvm.writeonly": [False],
    "llvm.readnone": [True, False],
}
"""For each attribute, whether each kind of access that it rules out is a write."""


def call(op: Operation) -> Kernel:
    callee = required(op, "callee")

    def run(m: ProofMachine, *operands: Any) -> Any:
        function = m.symbol(op, callee)
        if has_body(function):
            return run_function(m, function, operands)
        m.uninterpreted.add(f"@{m.program.names[id(function)]}")
        return m.take(m.side.steps.of(op), operands)

    return run


def run_function(m: ProofMachine, function: Operation, arguments: Sequence[Any]) -> PythonValues:
    stated = getattr(function.get_attr_or_prop("arg_attrs"), "data", ())
    bans: list[Ban] = []
    for position, attributes in enumerate(stated):
        argument, name = arguments[position], m.program.names.get(id(function))
        for key, value in attributes.data.items():
            reason = f"it may break the promise {key} on argument {position} of @{name}"
            if not isinstance(argument, Buffer):
                m.require((reason, attribute_text(value), m.terms.of(argument)), reason)
            elif key == "llvm.align":
                m.require_aligned(argument, plain(value))
            elif key == "llvm.noalias":
                m.require((reason, *_aliases(m, position, arguments)), reason)
            else:
                bans += (Ban(argument, write, reason) for write in _BANNED_ACCESSES.get(key, ()))
    m.bans += bans
    results = m.enter(function.regions[0], arguments)
    m.bans = [ban for ban in m.bans if not any(ban is own for own in bans)]
    return results


def _aliases(m: ProofMachine, position: int, arguments: Sequence[Any]) -> list[Any]:
    """The other ways in which a function may reach one of its arguments."""
    buffers = {i: each for i, each in enumerate(arguments) if isinstance(each, Buffer)}
    for buffer in buffers.values():
        m.require_valid(buffer)
    found: list[Any] = list(overlaps(m.memory, {position: buffers[position]}, buffers))
    allocation = buffers[position].allocation
    may_be_global = allocation in m.memory.overlapping and m.side.passable_globals
    if allocation.writable and (allocation.owner == "global" or may_be_global):
        found.append(allocation.label)
    return found
