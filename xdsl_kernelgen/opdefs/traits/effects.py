"""What an op does to memory, and to the rest of the world.

    traits = traits_def(reads("source"), writes("target"))

An op with these touches no other memory. A buffer operand that none of them names escapes:
anything may happen to it, now or later.
"""

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from enum import IntFlag
from functools import cache

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.traits import (
    ConstantLike,
    EffectInstance,
    HasFolder,
    IsTerminator,
    MemoryAllocEffect,
    MemoryEffect,
    MemoryEffectKind,
    MemoryReadEffect,
    MemoryWriteEffect,
    NoMemoryEffect,
    OpTrait,
    Pure,
)
from xdsl.utils.exceptions import PyRDLOpDefinitionError

from xdsl_kernelgen.ir.attributes import is_buffer, is_tensor, refers_to_memory
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.opdefs.syntax.base import Syntax

EVERY_OPERAND = "operands"
"""A name that every op has, for all of its operands."""


class Usage(IntFlag):
    """What an op does with the memory behind an operand."""

    NONE = 0
    READS = 1
    WRITES = 2
    FREES = 4
    KEEPS = 8
    UPDATES = READS | WRITES
    ESCAPES = READS | WRITES | KEEPS


USAGE_OF_KIND = {
    MemoryEffectKind.READ: Usage.READS,
    MemoryEffectKind.WRITE: Usage.WRITES,
    MemoryEffectKind.FREE: Usage.FREES,
}


@dataclass(frozen=True)
class OperandEffect(MemoryEffect):
    """An effect on the operands with these names, or at these positions."""

    usage: Usage
    names: tuple[str | int, ...]

    @classmethod
    def get_effects(cls, op: Operation) -> Set[EffectInstance] | None:
        effects = [*op.get_traits_of_type(OperandEffect)]
        if op.has_trait(MemoryReadEffect):
            effects.append(reads(EVERY_OPERAND))
        usages = operand_usages(op, effects, getattr(op, "SYNTAX", None))
        found = set()
        for value, usage in zip(op.operands, usages, strict=True):
            if refers_to_memory(value):
                if Usage.KEEPS in usage:
                    return None
                found |= {EffectInstance(k, value) for k, u in USAGE_OF_KIND.items() if u in usage}
        return found


def reads(*names: str) -> OperandEffect:
    """The op may read the buffers that it gets as these operands."""
    return OperandEffect(Usage.READS, names)


def writes(*names: str) -> OperandEffect:
    """The op may write them, in whole or in part."""
    return OperandEffect(Usage.WRITES, names)


def frees(*names: str) -> OperandEffect:
    """The op may deallocate them."""
    return OperandEffect(Usage.FREES, names)


def updates(*names: str) -> OperandEffect:
    """The op may read and write them."""
    return OperandEffect(Usage.UPDATES, names)


def keeps(*names: str) -> OperandEffect:
    """The op may use them at any later time."""
    return OperandEffect(Usage.ESCAPES, names)


def inspects(*names: str) -> OperandEffect:
    """The op uses their sizes or their address, and not their contents."""
    return OperandEffect(Usage.NONE, names)


def operand_usages(
    op: Operation, effects: Iterable[OperandEffect], syntax: Syntax | None
) -> list[Usage]:
    """What `op` does with each operand. `effects` name them as `syntax` or the IRDL class does."""
    parts = syntax.parts(op) if syntax else {}
    found: dict[int, Usage] = {}
    for effect in effects:
        for name in effect.names:
            values = parts[str(name)] if name in parts else _operands_called(op, name)
            for value in values:
                earlier = found.get(id(value))
                found[id(value)] = effect.usage if earlier is None else earlier | effect.usage
    return [found[id(v)] if id(v) in found else _unnamed(v) for v in operands_of(op)]


def _operands_called(op: Operation, name: str | int) -> Sequence[SSAValue]:
    if isinstance(name, str) and name not in _operand_names(op.__class__):
        raise PyRDLOpDefinitionError(f"the effects of '{op.name}' name no operand of it: '{name}'")
    named = getattr(op, name) if isinstance(name, str) else op.operands[name]
    return [named] if isinstance(named, SSAValue) else named or ()


@cache
def _operand_names(cls: type[Operation]) -> set[str]:
    declared = cls.get_irdl_definition().operands if issubclass(cls, IRDLOperation) else ()
    return {EVERY_OPERAND, *(name for name, _ in declared)}


def _unnamed(value: SSAValue) -> Usage:
    return Usage.ESCAPES if is_buffer(value) or is_tensor(value) else Usage.NONE


@dataclass(frozen=True)
class EffectsDependOn(MemoryEffect):
    """The effects differ from op to op. `choose` gives the traits that hold for one op."""

    choose: Callable[[Operation], tuple[OpTrait, ...]]

    @classmethod
    def get_effects(cls, op: Operation) -> None:
        return None


@dataclass(frozen=True)
class Calls(MemoryEffect):
    """The op calls the functions that these attributes name."""

    attributes: tuple[str, ...]

    @classmethod
    def get_effects(cls, op: Operation) -> None:
        return None


def calls(*attributes: str) -> tuple[OpTrait, ...]:
    return (Calls(attributes),)


UNKNOWN: tuple[OpTrait, ...] = ()
PURE: tuple[OpTrait, ...] = (Pure(),)
"""No effects, and safe to run early."""
MAY_TRAP: tuple[OpTrait, ...] = (NoMemoryEffect(),)
"""No effects, but it may trap or never end."""
STATEFUL: tuple[OpTrait, ...] = (MemoryReadEffect(), MemoryWriteEffect())
"""Effects that are visible elsewhere: variables, random numbers, output."""
ALLOCATES: tuple[OpTrait, ...] = (MemoryAllocEffect(),)
TERMINATOR: tuple[OpTrait, ...] = (IsTerminator(),)


class _FoldsToValue(HasFolder):
    @classmethod
    def fold(cls, op: Operation) -> Sequence[Attribute] | None:
        value = op.get_attr_or_prop("value")
        return None if value is None else [value]


CONSTANT: tuple[OpTrait, ...] = (Pure(), ConstantLike(), _FoldsToValue())


class Streamable(OpTrait):
    """The op can be queued on a device, so that the host need not wait for it.

    The trait says nothing of effects. Unless the op also has xDSL's `Pure` or `NoMemoryEffect`,
    its effects are unknown and it keeps its place among the other ops with effects.
    """


STREAMABLE = (Streamable(),)


class HidesItsRegions(OpTrait):
    """The effects of the ops inside are not visible outside, since they only fill in results."""


class SharesState(OpTrait):
    """The op's state has a name, so a copy of the op shares it. A random stream has none."""
