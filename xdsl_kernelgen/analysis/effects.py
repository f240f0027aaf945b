"""What one op does, read from its effect traits. An op that has none may do anything."""

from enum import Enum, IntEnum
from functools import cache
from typing import NamedTuple

from xdsl.ir import Operation
from xdsl.traits import (
    AlwaysSpeculatable,
    MemoryAllocEffect,
    MemoryEffect,
    MemoryEffectKind,
    MemoryFreeEffect,
    MemoryReadEffect,
    MemoryWriteEffect,
    NoMemoryEffect,
    OpTrait,
    RecursivelySpeculatable,
    RecursiveMemoryEffect,
)

from xdsl_kernelgen.ir.attributes import refers_to_memory
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.effects import (
    EVERY_OPERAND,
    STATEFUL,
    USAGE_OF_KIND,
    Calls,
    EffectsDependOn,
    OperandEffect,
    Usage,
    operand_usages,
    reads,
)


class Kind(Enum):
    """What an op may do, apart from what it does to the buffers among its operands."""

    PURE = "no effects, and safe to run early"
    MAY_TRAP = "no effects but those on its operands; it may trap or never end"
    READS = "may read any memory, and changes none"
    ALLOCATES = "returns a new buffer"
    STATEFUL = "has effects that are visible elsewhere: variables, random numbers, output"
    UNKNOWN = "may do anything"


_OPAQUE = (Kind.STATEFUL, Kind.UNKNOWN)


class Effects(NamedTuple):
    """What an op does by itself. The ops in its regions, and its callees, count on top."""

    kind: Kind
    operands: tuple[OperandEffect, ...] = ()
    calls: tuple[str, ...] = ()
    """The attributes that name the functions which the op calls."""

    @property
    def is_opaque(self) -> bool:
        """Whether the op may change memory that is not among its operands."""
        return self.kind in _OPAQUE or bool(self.calls)


_PLAIN = (
    *(Calls, OperandEffect, NoMemoryEffect, RecursiveMemoryEffect),
    *(MemoryReadEffect, MemoryWriteEffect, MemoryAllocEffect, MemoryFreeEffect),
)
"""The traits that mean the same for every op."""


@cache
def _summarise(traits: tuple[OpTrait, ...]) -> Effects:
    def has(*kinds: type[OpTrait]) -> bool:
        return any(isinstance(trait, kinds) for trait in traits)

    operands = tuple(trait for trait in traits if isinstance(trait, OperandEffect))
    calls = tuple(name for trait in traits if isinstance(trait, Calls) for name in trait.attributes)
    if not has(MemoryEffect):
        return Effects(Kind.UNKNOWN)
    if has(MemoryWriteEffect, MemoryFreeEffect) or (
        has(MemoryReadEffect) and has(MemoryAllocEffect)
    ):
        return Effects(Kind.STATEFUL, (), calls)
    if has(MemoryAllocEffect):
        return Effects(Kind.ALLOCATES, operands, calls)
    if has(MemoryReadEffect):
        return Effects(Kind.READS, (reads(EVERY_OPERAND), *operands), calls)
    is_pure = has(AlwaysSpeculatable, RecursivelySpeculatable)
    return Effects(Kind.PURE if is_pure else Kind.MAY_TRAP, operands, calls)


def _plain_traits(op: Operation, trait: OpTrait) -> tuple[OpTrait, ...]:
    """What `trait` says of `op`, in the traits that mean the same for every op."""
    if isinstance(trait, EffectsDependOn):
        return trait.choose(op)
    if not isinstance(trait, MemoryEffect) or isinstance(trait, _PLAIN):
        return (trait,)
    if (instances := trait.get_effects(op)) is None:
        return STATEFUL
    found: list[OpTrait] = [NoMemoryEffect()]
    for effect in instances:
        if effect.value in op.operands and effect.kind in USAGE_OF_KIND:
            index = op.operands.index(effect.value)
            found.append(OperandEffect(USAGE_OF_KIND[effect.kind], (index,)))
        elif effect.kind is MemoryEffectKind.READ:
            found.append(MemoryReadEffect())
        else:
            found += STATEFUL
    return tuple(found)


@cache
def _of_class(cls: type[Operation]) -> Effects | None:
    """The effects of every op of the class, or `None` if they vary from op to op."""
    if not facts.has_trusted_effects(cls):
        return Effects(Kind.UNKNOWN)
    traits = tuple(facts.definition(cls).traits)
    varies = any(isinstance(t, MemoryEffect) and not isinstance(t, _PLAIN) for t in traits)
    return None if varies else _summarise(traits)


def effects_of(op: Operation) -> Effects:
    if (known := _of_class(op.__class__)) is not None:
        return known
    traits = facts.definition(op.__class__).traits
    return _summarise(tuple(plain for trait in traits for plain in _plain_traits(op, trait)))


def usages_of(op: Operation) -> list[Usage]:
    """What `op` does with the memory behind each operand."""
    return operand_usages(op, effects_of(op).operands, facts.syntax_of(op.__class__))


class Purity(IntEnum):
    """How freely an op may be moved or removed. A higher value allows less."""

    PURE = 0
    """No effects, and safe to run where it would not have run."""
    MAY_TRAP = 1
    """It changes nothing, but it may read memory, trap or never end."""
    EFFECTFUL = 2
    """It has effects, or unknown ones."""


def own_purity(op: Operation) -> Purity:
    """The purity of `op` alone. `PurityAnalysis` adds that of its regions and callees."""
    effects = effects_of(op)
    if effects.kind in (Kind.ALLOCATES, Kind.STATEFUL, Kind.UNKNOWN):
        return Purity.EFFECTFUL
    if any(effect.usage for effect in effects.operands):
        for value, usage in zip(op.operands, usages_of(op), strict=True):
            if usage > Usage.READS and refers_to_memory(value):
                return Purity.EFFECTFUL
    return Purity.PURE if effects.kind is Kind.PURE else Purity.MAY_TRAP
