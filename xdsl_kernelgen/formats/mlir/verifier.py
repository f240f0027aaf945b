"""Verifies a module in one linear walk, dominance and symbols included.

xDSL's verifier skips dominance, takes linear time for each call, and refuses much valid MLIR.
So each op is checked by its `facts.definition`, and what lies between ops is checked here.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from xdsl import traits
from xdsl.dialects.builtin import ModuleOp, UnregisteredOp
from xdsl.ir import Attribute, Block, ErasedSSAValue, Operation, Region
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.analysis.dominance import dominator_tree
from xdsl_kernelgen.analysis.symbols import Symbols, symbol_name
from xdsl_kernelgen.diagnostics import TRY_VIA, XDSL_COMPLAINTS
from xdsl_kernelgen.ir.attributes import field_kind
from xdsl_kernelgen.ir.limits import deep_recursion
from xdsl_kernelgen.ir.locations import error_at
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.base import UnknownOp
from xdsl_kernelgen.opdefs.traits.checks import SelfContained, UsesSymbols, VerifiedByTypes


class _Rules(NamedTuple):
    verify: Callable[[Operation], None]
    symbols: UsesSymbols | None
    is_unknown: bool
    is_terminator: bool
    needs_terminators: bool
    is_isolated: bool
    is_symbol_table: bool
    kind_of_property: Callable[[Attribute], object] | None
    """If `verify` looks only at types and properties, what it can tell apart in a property."""


@cache
def _rules(cls: type[Operation]) -> _Rules:
    get = facts.definition(cls).get_trait
    is_unknown = issubclass(cls, UnknownOp | UnregisteredOp)
    is_standard = cls.name.partition(".")[0] in facts.STANDARD_DIALECTS and facts.syntax_of(cls)
    is_self_contained = get(SelfContained) or (is_standard and not get(traits.IsTerminator))
    return _Rules(
        facts.definition(cls).verify_,
        get(UsesSymbols),
        is_unknown,
        bool(get(traits.IsTerminator)),
        not is_unknown and not get(traits.NoTerminator),
        bool(get(traits.IsolatedFromAbove)),
        bool(get(traits.SymbolTable)),
        field_kind if get(VerifiedByTypes) else id if is_self_contained else None,
    )


class Fault(NamedTuple):
    """Something that MLIR would refuse."""

    op: Operation
    message: str


def faults(root: Operation) -> list[Fault]:
    """Those of `root`, in the order of the text."""
    found: list[Fault] = []
    with deep_recursion():
        _Verifier(found.append).verify_op(root, 0)
    return found


def verify(root: Operation, *, lenient: bool = False) -> None:
    """Raise `KernelgenError` at the first op of `root` that is invalid.

    If `lenient`, an op that xDSL accepts is valid too, such as one in a cycle of an e-graph.
    """
    accepted: set[Operation] = set()

    def refuse(fault: Fault) -> None:
        objection = _objection_of_xdsl(fault.op, accepted) if lenient else None
        if objection or not lenient:
            raise error_at(fault.op, fault.message) from objection

    with deep_recursion():
        _Verifier(refuse).verify_op(root, 0)


def _objection_of_xdsl(start: Operation, accepted: set[Operation]) -> Exception | None:
    """xDSL has some rules on the ops around `start`, such as isolation, so it is asked of those."""
    op: Operation | None = start
    while op is not None and op not in accepted:
        try:
            Operation.verify(op, verify_nested_ops=False)
            for block in child_blocks(op):
                if block.is_empty:
                    block.verify()
        except Exception as objection:  # Some of its verifiers raise just that.
            return objection
        accepted.add(op)
        op = op.parent_op()
    return None


class _Verifier:
    def __init__(self, on_fault: Callable[[Fault], None]) -> None:
        self._on_fault = on_fault
        self._visible: dict[int, int] = {}
        """By `id`, the values that dominate the current op, with their level of isolation."""
        self._symbols = Symbols()
        self._valid: set[tuple[object, ...] | None] = set()

    def verify_op(self, op: Operation, level: int) -> _Rules:
        rules = _rules(op.__class__)
        visible = self._visible
        for operand in op._operands:
            if visible.get(id(operand)) != level:
                self._on_fault(self._bad_operand(op, tuple(op._operands).index(operand)))
                break
        if not rules.is_isolated:
            self._verify_itself(op, rules)
        for region in op.regions:
            self._verify_region(region, op, rules, level + rules.is_isolated)
        if rules.is_isolated:  # Only now, since xDSL's own check would not point at the use.
            self._verify_itself(op, rules)
        if rules.is_symbol_table:
            self._verify_symbol_names(op)
        return rules

    def _verify_itself(self, op: Operation, rules: _Rules) -> None:
        try:
            if (rules.is_terminator or op._successors) and op._next_op is not None:
                raise VerifyException("must be the last operation in the parent block")
            for successor in op._successors:
                if op.parent is None or successor.parent is not op.parent.parent:
                    raise VerifyException("branches to a block of another region")
                if successor.prev_block is None:
                    raise VerifyException("branches to the entry block of its region")
            shape = _shape(op, rules)
            if not rules.is_unknown and (shape is None or shape not in self._valid):
                rules.verify(op)
                self._valid.add(shape)
            if rules.symbols is not None:
                rules.symbols.check(op, partial(self._symbols.lookup, op))
        except XDSL_COMPLAINTS as error:
            is_strict = facts.is_xdsls(type(op)) and not facts.is_known_dialect(op.dialect_name())
            advice = f"; if only xDSL objects, {TRY_VIA}" if is_strict else ""
            self._on_fault(Fault(op, f"'{op.name}' op {error}{advice}"))

    def _bad_operand(self, op: Operation, index: int) -> Fault:
        value = op.operands[index]
        if id(value) in self._visible:
            problem = "is defined outside the isolated region that uses it"
        elif isinstance(value, ErasedSSAValue):
            problem = "has been erased"
        else:
            problem = "does not dominate this use"
        return Fault(op, f"operand #{index} {problem}")

    def _verify_region(self, region: Region, owner: Operation, rules: _Rules, level: int) -> None:
        entry = region.first_block
        if entry is None:
            return
        if entry is region.last_block and not rules.is_unknown and not isinstance(owner, ModuleOp):
            self._forget(self._verify_block(entry, owner, rules, level))
            return
        # Order means nothing in a module, an unreachable block, or perhaps an unknown op's block.
        children = {} if entry is region.last_block else dominator_tree(region)
        pending: list[Block | list[int]] = [entry] if children else []
        while pending:
            item = pending.pop()
            if isinstance(item, list):
                self._forget(item)
            else:
                pending.append(self._verify_block(item, owner, rules, level))
                pending += children[item]
        if unordered := [block for block in region.blocks if block not in children]:
            everything = [id(v) for block in region.blocks for v in block.args]
            everything += (id(v) for block in region.blocks for op in block.ops for v in op.results)
            self._visible.update(dict.fromkeys(everything, level))
            for block in unordered:
                self._verify_block(block, owner, rules, level)
            self._forget(everything)

    def _verify_block(self, block: Block, owner: Operation, rules: _Rules, level: int) -> list[int]:
        visible, defined = self._visible, [*map(id, block.args)]
        visible.update(dict.fromkeys(defined, level))
        op, last = block.first_op, None
        while op is not None:
            last = self.verify_op(op, level)
            for result in op.results:
                visible[id(result)] = level
                defined.append(id(result))
            op = op._next_op
        if rules.needs_terminators and not (last and (last.is_terminator or last.is_unknown)):
            message = f"a block of '{owner.name}' has no terminator"
            self._on_fault(Fault(block.last_op or owner, message))
        return defined

    def _forget(self, values: list[int]) -> None:
        for value in values:
            del self._visible[value]

    def _verify_symbol_names(self, table: Operation) -> None:
        seen: set[str] = set()
        for op in (op for block in child_blocks(table) for op in block.ops):
            if (name := symbol_name(op)) is not None:
                if name in seen:
                    self._on_fault(Fault(op, f"redefinition of symbol named '{name}'"))
                seen.add(name)


def _shape(op: Operation, rules: _Rules) -> tuple[object, ...] | None:
    """All that `rules.verify` looks at, if that is known. One op of each shape is checked."""
    if rules.kind_of_property is None or op.regions or op._successors:
        return None
    types = [id(value._type) for value in (*op._operands, *op.results)]
    named = op.attributes | op.properties
    kinds = map(rules.kind_of_property, named.values())
    return (op.__class__, len(op.results), *types, *named, *kinds)
