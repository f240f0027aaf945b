"""Verifies a module in one linear walk, dominance and symbols included.

xDSL's verifier skips dominance, takes linear time for each call, and refuses much valid MLIR.
So each op is checked by its `facts.definition`, and what lies between ops is checked here.
"""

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
from xdsl_kernelgen.formats.mlir.text_cache import describe, is_self_contained
from xdsl_kernelgen.ir.attributes import field_kind
from xdsl_kernelgen.ir.limits import deep_recursion
from xdsl_kernelgen.ir.locations import error_at
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.base import Signatures, UnknownOp
from xdsl_kernelgen.opdefs.traits.checks import SelfContained, UsesSymbols, VerifiedByTypes


class _Rules(NamedTuple):
    """What the verifier needs to know of a class of ops."""

    verify: Callable[[Operation, Signatures], None]
    symbols: UsesSymbols | None
    is_unknown: bool
    is_terminator: bool
    needs_terminators: bool
    is_isolated: bool
    is_symbol_table: bool
    property_key: Callable[[Attribute], object] | None
    """If `verify` looks only at types and properties, what it can tell apart in a property."""


@cache
def _rules(cls: type[Operation]) -> _Rules:
    definition = facts.definition(cls)
    get = definition.get_trait
    is_unknown = issubclass(cls, UnknownOp | UnregisteredOp)
    property_key: Callable[[Attribute], object] | None = None
    if get(VerifiedByTypes):
        property_key = field_kind
    elif get(SelfContained) or (is_self_contained(cls) and not get(traits.IsTerminator)):
        property_key = id
    return _Rules(
        vars(definition).get("VERIFIER", lambda op, valid: definition.verify_(op)),
        get(UsesSymbols),
        is_unknown,
        is_terminator=bool(get(traits.IsTerminator)),
        needs_terminators=not is_unknown and not get(traits.NoTerminator),
        is_isolated=bool(get(traits.IsolatedFromAbove)),
        is_symbol_table=bool(get(traits.SymbolTable)),
        property_key=property_key,
    )


class Fault(NamedTuple):
    """Something that MLIR would refuse."""

    op: Operation
    message: str


def faults(root: Operation) -> list[Fault]:
    """Everything that is invalid in `root`, in the order of the text."""
    found: list[Fault] = []
    with deep_recursion():
        _Verifier(found.append).verify_op(root, 0)
    return found


def verify(root: Operation, *, lenient: bool = False) -> bool:
    """Raise `KernelgenError` at the first op of `root` that is invalid.

    If `lenient`, an op that xDSL accepts is valid too, such as one in a cycle of an e-graph.
    Returns whether MLIR would accept all of `root` as well.
    """
    accepted: set[Operation] = set()

    def refuse(fault: Fault) -> None:
        if not lenient:
            raise error_at(fault.op, fault.message) from None
        if objection := _objection_of_xdsl(fault.op, accepted):
            raise error_at(fault.op, fault.message) from objection

    with deep_recursion():
        _Verifier(refuse).verify_op(root, 0)
    return not accepted


def _objection_of_xdsl(start: Operation, accepted: set[Operation]) -> Exception | None:
    """What xDSL's verifier raises for `start`, or for the ops around it, which check isolation."""
    op: Operation | None = start
    while op is not None and op not in accepted:
        try:
            Operation.verify(op, verify_nested_ops=False)
            for block in child_blocks(op):
                if block.is_empty:
                    block.verify()
        except Exception as objection:  # Some of xDSL's verifiers raise a plain `Exception`.
            return objection
        accepted.add(op)
        op = op.parent_op()
    return None


class _Verifier:
    def __init__(self, on_fault: Callable[[Fault], None]) -> None:
        self._on_fault = on_fault
        self._visible: dict[int, int] = {}
        """The `id` of each value that dominates the current op, and the level of its definition.

        A level is the number of ops around that are isolated from above.
        """
        self._symbols = Symbols()
        self._valid: Signatures = set()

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
            self._verify_region(region, op, rules, level + 1 if rules.is_isolated else level)
        if rules.is_isolated:  # Its regions come first, so that an error points at the use.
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
            signature = _signature(op, rules)
            if not rules.is_unknown and signature not in self._valid:
                rules.verify(op, self._valid)
                if signature is not None:
                    self._valid.add(signature)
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
        # Walk the dominator tree. A list on the stack has values whose scope ends there.
        children = {} if entry is region.last_block else dominator_tree(region)
        pending: list[Block | list[int]] = [entry] if children else []
        while pending:
            item = pending.pop()
            if isinstance(item, list):
                self._forget(item)
            else:
                pending.append(self._verify_block(item, owner, rules, level))
                pending += children[item]
        # Order means nothing in a module, an unreachable block, or perhaps an unknown op's block.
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


def _signature(op: Operation, rules: _Rules) -> tuple[object, ...] | None:
    """All that `rules.verify` looks at, if that is known. Each signature is checked once."""
    if rules.property_key is None or op._successors:
        return None
    if op.regions:
        description: list[object] = []
        return tuple(description) if describe(op, description, {}) else None
    types = [id(value._type) for value in (*op._operands, *op.results)]
    kinds = map(rules.property_key, (*op.properties.values(), *op.attributes.values()))
    return (op.__class__, len(op.results), *types, *op.properties, None, *op.attributes, *kinds)
