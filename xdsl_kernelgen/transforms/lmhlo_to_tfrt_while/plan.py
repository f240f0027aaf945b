"""Decides what becomes of each loop. It changes nothing."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers.summaries import CallGraph, Functions
from xdsl_kernelgen.analysis.symbols import Symbols, is_function
from xdsl_kernelgen.dialects.lmhlo import WhileOp
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.ir.walk import block_ops, walk
from xdsl_kernelgen.opdefs.facts import dialect_of
from xdsl_kernelgen.transforms.utils.refusal import Refusal

MAX_COUNT = 2**31 - 1


class Lowering(NamedTuple):
    """How one loop is lowered."""

    function: Operation
    """The function around the loop. The new ones go just before it."""
    trips: int | None
    """The count of the `tfrt.repeat.i32`, or `None` for a `tfrt.while`."""
    outlined: tuple[str, ...]
    """The names of the new functions, before any suffix. The one for the body is the last."""


class Removal(NamedTuple):
    """The loop goes, since it is in the condition of the loop `counted`, which never runs."""

    counted: WhileOp


Decisions = dict[WhileOp, Lowering | Removal | Refusal]


def plan_loops(root: Operation, use_trip_count: bool) -> Decisions:
    """What becomes of each loop in `root`, itself included, in source order."""
    function = root.parent_op()
    while function is not None and not is_function(function):
        function = function.parent_op()
    planner = _Planner(root, use_trip_count)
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
    """The allocas whose address escapes. A loop has no results, so no other one outlives it."""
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


class _Planner:
    def __init__(self, root: Operation, use_trip_count: bool) -> None:
        self.decisions: Decisions = {}
        self._use_trip_count = use_trip_count
        self._symbols = Symbols()
        ops = list(walk(root))
        self._escaping_alloca = _holders(_allocas_at_risk(ops))
        self._needs_function = _holders(filter(_needs_function, ops))

    def visit(self, op: Operation, function: Operation | None) -> None:
        regions = op.regions
        if isinstance(op, WhileOp):
            try:
                lowering = self.decisions[op] = self._plan(op, function)
            except Refusal as refusal:
                self.decisions[op] = refusal
            else:
                if lowering.trips is not None:
                    loops = [inner for inner in op.cond.walk() if isinstance(inner, WhileOp)]
                    self.decisions.update(dict.fromkeys(loops, Removal(op)))
                    regions = (op.body,)
        elif is_function(op):
            function = op
        for region in regions:
            for block in region.blocks:
                for inner in block_ops(block):
                    if inner.regions:
                        self.visit(inner, function)

    def _plan(self, loop: WhileOp, function: Operation | None) -> Lowering:
        table = self._symbols.table_of(loop)
        if function is None or table is None or function.parent_op() is not table:
            raise Refusal("it is not inside a function of a module")
        count = loop.trip_count if self._use_trip_count else None
        if count is not None and count < 0:
            raise Refusal(f"its trip count, {count}, is negative")
        if loop in self._escaping_alloca:
            reason = "its address may be kept, so outlining may end the life of the alloca at {at}"
            raise Refusal(reason, self._escaping_alloca[loop])
        if count is not None and count <= MAX_COUNT:
            fits_inline = len(loop.body.blocks) == 1 and loop not in self._needs_function
            return Lowering(function, count, () if fits_inline else ("while_body",))
        if len(loop.predicates) != 1:
            raise Refusal(
                f"it needs one condition buffer, but has {len(loop.predicates) or 'none'}"
            )
        buffer_type = loop.predicates[0].type
        if element_count(buffer_type) != 1:
            subject = f"its condition buffer, of type {buffer_type},"
            raise Refusal(f"{subject} is not known to have exactly one element")
        return Lowering(function, None, ("while_cond", "while_body"))
