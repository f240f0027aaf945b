"""The differences that need no run: those in the public functions and globals."""

from __future__ import annotations

from contextlib import suppress

from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.attributes import attribute_text, constant, optional, required
from xdsl_kernelgen.check.executor.errors import ExecutionError
from xdsl_kernelgen.check.executor.program import Program
from xdsl_kernelgen.check.executor.symbols import is_mutable_global, is_public
from xdsl_kernelgen.check.executor.values import unequal
from xdsl_kernelgen.check.verdict import Verdict


def _changed(name: str, was: Operation, now: Operation | None, type_: str) -> Verdict | None:
    if now is None:
        return Verdict("different", f"{name}: AFTER does not define it")
    if is_public(was) and not is_public(now):
        return Verdict("different", f"{name}: it is not public in AFTER")
    old, new = optional(was, type_), optional(now, type_)
    if old != new:
        return Verdict("different", f"{name}: its type is {old} in BEFORE and {new} in AFTER")
    return None


def changed_function(old: Program, new: Program, name: str) -> Verdict | None:
    return _changed(f"@{name}", old.functions[name], new.defined.get(name), "function_type")


def changed_global(old: Program, new: Program) -> Verdict | None:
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
