"""Calls. The attributes of arguments and results are promises, which a rewrite must keep."""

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
    bans = _promises(m, function, "argument", arguments)
    m.bans += bans
    results = m.enter(function.regions[0], arguments)
    m.bans = [ban for ban in m.bans if not any(ban is own for own in bans)]
    _promises(m, function, "result", results)
    return results


def _promises(m: ProofMachine, function: Operation, what: str, values: Sequence[Any]) -> list[Ban]:
    """Check the promises on the arguments or the results, and return those that limit accesses."""
    stated = function.get_attr_or_prop("arg_attrs" if what == "argument" else "res_attrs")
    bans: list[Ban] = []
    for position, attributes in enumerate(getattr(stated, "data", ())):
        value, name = values[position], m.program.names.get(id(function))
        for key, attr in attributes.data.items():
            reason = f"it may break the promise {key} on {what} {position} of @{name}"
            if not isinstance(value, Buffer):
                m.require((reason, attribute_text(attr), m.terms.of(value)), reason)
            elif key == "llvm.align":
                m.require_aligned(value, plain(attr))
            elif key == "llvm.noalias" and what == "argument":
                if _has_alias(m, position, values):
                    bans.append(Ban(value, on_writes=True, reason=reason))
            elif key in _BANNED_ACCESSES:
                for on_writes in _BANNED_ACCESSES[key]:
                    bans.append(Ban(value, on_writes, reason, covers_aliases=False))
            else:
                m.require((reason, attribute_text(attr)), reason)
    return bans


def _has_alias(m: ProofMachine, position: int, arguments: Sequence[Any]) -> bool:
    """Whether a function may reach this argument through another one, or as a global."""
    buffers = {i: each for i, each in enumerate(arguments) if isinstance(each, Buffer)}
    for buffer in buffers.values():
        m.require_valid(buffer)
    allocation = buffers[position].allocation
    may_be_global = allocation in m.memory.overlapping and bool(m.side.passable_globals)
    is_shared = any(overlaps(m.memory, {position: buffers[position]}, buffers))
    return is_shared or may_be_global or allocation.owner == "global"
