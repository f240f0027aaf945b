"""The one place that answers what an op does. Unknown means unsafe."""

from __future__ import annotations

from enum import Enum, IntEnum
from functools import cache
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, SymbolRefAttr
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

from xdsl_kernelgen.analysis.symbols import Symbols
from xdsl_kernelgen.ir.attributes import refers_to_memory
from xdsl_kernelgen.ir.walk import block_ops, child_blocks
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.effects import (
    EVERY_OPERAND,
    STATEFUL,
    USAGE_OF_KIND,
    Calls,
    EffectsDependOn,
    HidesItsRegions,
    OperandEffect,
    Usage,
    operand_usages,
    reads,
)


class Kind(Enum):
    PURE = "no effects, and safe to run early"
    MAY_TRAP = "no effects but those on its operands; it may trap or never end"
    READS = "may read any memory, and changes none"
    ALLOCATES = "returns a new buffer"
    STATEFUL = "has effects that are visible elsewhere: variables, random numbers, output"
    UNKNOWN = "may do anything"


class Effects(NamedTuple):
    """What an op does by itself. The ops in its regions, and its callees, count on top."""

    kind: Kind
    operands: tuple[OperandEffect, ...] = ()
    calls: tuple[str, ...] = ()
    """The attributes that name the functions which the op calls."""

    @property
    def is_opaque(self) -> bool:
        return self.kind is Kind.STATEFUL or self.kind is Kind.UNKNOWN or bool(self.calls)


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
        else:
            found += [MemoryReadEffect()] if effect.kind is MemoryEffectKind.READ else STATEFUL
    return tuple(found)


@cache
def _of_class(cls: type[Operation]) -> Effects | None:
    """`None` if they vary from op to op."""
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


def callees(op: Operation, symbols: Symbols) -> list[Operation | None]:
    """The functions that `op` is known to call. `None` stands for one with no body in sight."""
    found: list[Operation | None] = []
    for name in effects_of(op).calls:
        attr = op.get_attr_or_prop(name)
        for reference in attr.data if isinstance(attr, ArrayAttr) else (attr,):
            callee = symbols.lookup(op, reference) if isinstance(reference, SymbolRefAttr) else None
            found.append(callee if callee and child_blocks(callee) else None)
    return found


class Purity(IntEnum):
    PURE = 0
    """No effects, and safe to run where it would not have run."""
    MAY_TRAP = 1
    """It changes nothing, but it may read memory, trap or never end."""
    EFFECTFUL = 2
    """It has effects, or unknown ones."""


def own_purity(op: Operation) -> Purity:
    """The purity of `op`, apart from its regions and callees."""
    effects = effects_of(op)
    if effects.kind in (Kind.ALLOCATES, Kind.STATEFUL, Kind.UNKNOWN):
        return Purity.EFFECTFUL
    if any(effect.usage for effect in effects.operands):
        for value, usage in zip(op.operands, usages_of(op), strict=True):
            if usage > Usage.READS and refers_to_memory(value):
                return Purity.EFFECTFUL
    return Purity.PURE if effects.kind is Kind.PURE else Purity.MAY_TRAP


class Purities:
    """The purity of ops together with their regions and callees, each worked out once."""

    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._known: dict[Operation, tuple[Purity, Operation]] = {}
        self._function_effects: dict[Operation, Operation | None] = {}

    def of(self, op: Operation) -> Purity:
        return self._judge(op)[0]

    def culprit(self, op: Operation) -> Operation:
        """The op, in `op` or in what it calls, that makes it as impure as it is."""
        return self._judge(op)[1]

    def _judge(self, op: Operation) -> tuple[Purity, Operation]:
        worst = (own_purity(op), op)
        if worst[0] is Purity.EFFECTFUL:
            return worst
        if (known := self._known.get(op)) is not None:
            return known
        for callee in callees(op, self._symbols):
            if culprit := op if callee is None else self._effect_in(callee):
                return Purity.EFFECTFUL, culprit
        if op.regions and not facts.trait_of(op, HidesItsRegions):
            for block in child_blocks(op):
                if block.next_block is not None:  # Branches may form a loop.
                    worst = max(worst, (Purity.MAY_TRAP, op), key=_first)
                worst = max(worst, *map(self._judge, block_ops(block)), worst, key=_first)
            self._known[op] = worst
        return worst

    def _effect_in(self, function: Operation) -> Operation | None:
        """An op with effects that `function` can reach. Calls may be recursive, or very deep."""
        found = self._function_effects
        callers: dict[Operation, list[Operation]] = {}
        pending, tainted = [function], []
        while pending:
            current = pending.pop()
            if current not in found:
                found[current], targets = self._scan(current)
                for target in targets:
                    callers.setdefault(target, []).append(current)
                pending += targets
            if found[current] is not None:
                tainted.append(current)
        while tainted:
            current = tainted.pop()
            for caller in callers.pop(current, ()):
                found[caller] = found[caller] or found[current]
                tainted.append(caller)
        return found[function]

    def _scan(self, function: Operation) -> tuple[Operation | None, list[Operation]]:
        """The first op of `function` with effects of its own, or else all that it calls."""
        targets: list[Operation] = []
        blocks = child_blocks(function)
        for block in blocks:
            for op in block_ops(block):
                called = callees(op, self._symbols)
                if own_purity(op) is Purity.EFFECTFUL or None in called:
                    return op, []
                targets += filter(None, called)
                blocks += child_blocks(op)
        return None, targets


def _first(judgement: tuple[Purity, Operation]) -> Purity:
    return judgement[0]
