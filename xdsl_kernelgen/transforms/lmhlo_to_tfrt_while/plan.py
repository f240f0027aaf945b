"""Decides what becomes of each loop, and names the new functions. It changes nothing."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Operation, Region

from xdsl_kernelgen.analysis.buffers.summaries import CallGraph, Functions
from xdsl_kernelgen.analysis.symbols import Symbols, is_function
from xdsl_kernelgen.dialects.lmhlo import WhileOp
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.ir.walk import block_ops, walk
from xdsl_kernelgen.opdefs.facts import dialect_of

_MAX_COUNT = 2**31 - 1


class Lowering(NamedTuple):
    loop: WhileOp
    function: Operation
    """The function around the loop. The new ones go just before it."""
    trips: int | None
    """`None` if the loop runs on its condition."""
    cond_name: str
    body_name: str
    """A name is empty if there is to be no such function."""

    def __str__(self) -> str:
        if self.trips is not None:
            return f"loop lowered to tfrt.repeat.i32 with a count of {self.trips}"
        is_too_large = (self.loop.trip_count or 0) > _MAX_COUNT
        why = ", as its trip count does not fit in i32" if is_too_large else ""
        return f"loop lowered to tfrt.while with @{self.cond_name} and @{self.body_name}{why}"


class Refusal(NamedTuple):
    loop: WhileOp
    reason: str
    """If there is a blocker, its position follows these words."""
    blocker: Operation | None = None

    def __str__(self) -> str:
        return (
            f"{self.reason} at {position_of(self.blocker).short}" if self.blocker else self.reason
        )


class Removal(NamedTuple):
    loop: WhileOp
    counted: WhileOp
    """The loop in whose condition it stands."""

    def __str__(self) -> str:
        where = position_of(self.counted).short
        return f"loop removed: the condition of the loop at {where} never runs"


Decision = Lowering | Refusal | Removal


def plan(root: Operation, use_trip_count: bool, symbols: Symbols) -> dict[WhileOp, Decision]:
    """For the loops in `root`, in source order. If it is itself refused, for that one alone."""
    function = root.parent_op()
    while function is not None and not is_function(function):
        function = function.parent_op()
    planner = _Planner(root, use_trip_count, symbols)
    planner.visit(root, function)
    return planner.decisions


def _holders(ops: Iterable[Operation]) -> dict[Operation, Operation]:
    """For each op that has one of `ops` inside it at any depth, the first such."""
    holders: dict[Operation, Operation] = {}
    for op in ops:
        holder = op.parent_op()
        while holder is not None and holder not in holders:
            holders[holder] = op
            holder = holder.parent_op()
    return holders


def _allocas_at_risk(ops: list[Operation]) -> list[Operation]:
    """A loop has no results, so an address leaves it only through memory or unknown code."""
    allocas = [op for op in ops if isinstance(op, memref.AllocaOp)]
    if not allocas:
        return []
    functions = Functions(CallGraph(cast(Operation, ops[0].get_toplevel_object()))).buffers
    roots = (root for each in functions.values() for roots in each.roots.values() for root in roots)
    escaping = {root.op for root in roots if root.escape is not None and not root.is_shared}
    return [alloca for alloca in allocas if alloca in escaping]


def _needs_function(op: Operation) -> bool:
    """Whether MLIR would reject `op` directly in a repeat.

    The repeat's arguments cannot serve as affine symbols, and a tool without the `tfrt` dialect
    does not look for a symbol beyond an unknown op that has one region.
    """
    names_symbol = any(isinstance(value, SymbolRefAttr) for value in op.properties.values())
    return dialect_of(op) == "affine" or (names_symbol and dialect_of(op) != "tfrt")


def _predicate_problem(loop: WhileOp) -> str | None:
    if len(loop.predicates) != 1:
        return f"it needs one condition buffer, but has {len(loop.predicates) or 'none'}"
    type = loop.predicates[0].type
    if element_count(type) != 1:
        return f"its condition buffer, of type {type}, is not known to have exactly one element"
    return None


class _Planner:
    def __init__(self, root: Operation, use_trip_count: bool, symbols: Symbols) -> None:
        self.decisions: dict[WhileOp, Decision] = {}
        self._use_trip_count = use_trip_count
        self._root, self._symbols = root, symbols
        ops = list(walk(root))
        self._stack_buffers = _holders(_allocas_at_risk(ops))
        self._needs_function = _holders(filter(_needs_function, ops))

    def visit(self, op: Operation, function: Operation | None) -> None:
        regions: tuple[Region, ...] = op.regions
        if isinstance(op, WhileOp):
            decision = self.decisions[op] = self._decide(op, function)
            if isinstance(decision, Refusal) and op is self._root:
                return
            if isinstance(decision, Lowering) and decision.trips is not None:
                self._drop_condition(op)
                regions = (op.body,)
        elif is_function(op):
            function = op
        for region in regions:
            for block in region.blocks:
                for inner in block_ops(block):
                    if inner.regions:
                        self.visit(inner, function)

    def _drop_condition(self, loop: WhileOp) -> None:
        for op in loop.cond.walk():
            if isinstance(op, WhileOp):
                self.decisions[op] = Removal(op, loop)

    def _decide(self, loop: WhileOp, function: Operation | None) -> Lowering | Refusal:
        table = self._symbols.table_of(loop)
        if function is None or table is None or function.parent_op() is not table:
            return Refusal(loop, "it is not inside a function of a module")
        count = loop.trip_count if self._use_trip_count else None
        if count is not None and count < 0:
            return Refusal(loop, f"its trip count, {count}, is negative")
        if (alloca := self._stack_buffers.get(loop)) is not None:
            reason = "its address may be kept, so outlining may end the life of the alloca"
            return Refusal(loop, reason, alloca)
        if count is not None and count <= _MAX_COUNT:
            fits_inline = len(loop.body.blocks) == 1 and loop not in self._needs_function
            body_name = "" if fits_inline else self._symbols.reserve(table, "while_body")
            return Lowering(loop, function, count, "", body_name)
        if (problem := _predicate_problem(loop)) is not None:
            return Refusal(loop, problem)
        names = [self._symbols.reserve(table, stem) for stem in ("while_cond", "while_body")]
        return Lowering(loop, function, None, *names)
