"""The one place that answers what an op does. Unknown means unsafe."""

from __future__ import annotations

from enum import IntEnum
from functools import cache

from xdsl import traits
from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, SymbolRefAttr
from xdsl.ir import Operation, OpResult, SSAValue

from xdsl_kernelgen import facts
from xdsl_kernelgen.analysis.symbols import Symbols
from xdsl_kernelgen.dialects.base import DialectOp
from xdsl_kernelgen.dialects.effects import MAY_TRAP, PURE, Effects, Kind
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.ir.walk import block_ops, child_blocks

_DIVISIONS = frozenset(
    f"arith.{name}" for name in "divsi divui remsi remui floordivsi ceildivsi ceildivui".split()
)


@cache
def _declared(cls: type[Operation]) -> Effects | None:
    if (row := facts.row_of(cls.name)) is not None:
        return row.effects
    if issubclass(cls, DialectOp):
        return cls.row.effects
    if facts.is_known_dialect(cls.name.partition(".")[0]):
        return None
    declared = [trait for trait in cls.traits if isinstance(trait, traits.MemoryEffect)]
    if not declared or not all(isinstance(trait, traits.NoMemoryEffect) for trait in declared):
        return None
    return PURE if cls.get_trait(traits.AlwaysSpeculatable) else MAY_TRAP


def effects_of(op: Operation) -> Effects | None:
    """What `op` does by itself, apart from its regions and callees; `None` if that is unknown.

    An op with no table row, such as a user's own, is judged by its xDSL traits.
    """
    return _declared(op.__class__)


def constant_int(value: SSAValue) -> int | None:
    if isinstance(value, OpResult) and value.op.name in ("arith.constant", "index.constant"):
        attr = value.op.get_attr_or_prop("value")
        return attr.value.data if isinstance(attr, IntegerAttr) else None
    return None


def callees(op: Operation, symbols: Symbols) -> list[Operation | None]:
    """The functions that `op` is known to call. `None` stands for one with no body in sight."""
    effects = effects_of(op)
    found: list[Operation | None] = []
    for name in effects.calls if effects else ():
        attr = op.get_attr_or_prop(name)
        for reference in attr.data if isinstance(attr, ArrayAttr) else (attr,):
            callee = symbols.lookup(op, reference) if isinstance(reference, SymbolRefAttr) else None
            found.append(callee if callee and child_blocks(callee) else None)
    return found


class Purity(IntEnum):
    PURE = 0
    """No effects, and safe to run where it would not have run."""
    MAY_TRAP = 1
    """No effects, but it may trap or never end."""
    EFFECTFUL = 2
    """It has effects, or unknown ones."""


def own_purity(op: Operation) -> Purity:
    """The purity of `op`, apart from its regions and callees."""
    effects = effects_of(op)
    if op.name == "util.global.load" and op.get_attr_or_prop("is_immutable") is not None:
        return Purity.MAY_TRAP  # Not pure: an initializer may yet have to store the value.
    if effects is None or effects.kind in (Kind.STATEFUL, Kind.ALLOCATE):
        return Purity.EFFECTFUL
    if effects.kind is Kind.MEMORY and any(map(is_buffer, op.operands)):
        return Purity.EFFECTFUL
    if op.name in _DIVISIONS and (constant_int(op.operands[1]) or 0) > 0:
        return Purity.PURE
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
        if op.regions:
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
