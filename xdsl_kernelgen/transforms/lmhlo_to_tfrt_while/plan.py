"""Decides what becomes of each loop. It changes nothing."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import BufferAnalysis
from xdsl_kernelgen.analysis.symbols import Symbols, is_function
from xdsl_kernelgen.dialects.lmhlo import WhileOp
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.ir.walk import walk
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
    ops = list(walk(root))
    planner = _Planner(ops, use_trip_count)
    decisions: Decisions = {}
    for loop in ops:
        if not isinstance(loop, WhileOp) or loop in decisions:
            continue
        try:
            lowering = decisions[loop] = planner.plan(loop)
        except Refusal as refusal:
            decisions[loop] = refusal
            continue
        if lowering.trips is not None:
            never_run = [op for op in loop.cond.walk() if isinstance(op, WhileOp)]
            decisions.update(dict.fromkeys(never_run, Removal(loop)))
    return decisions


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
    analysis = BufferAnalysis(cast(Operation, ops[0].get_toplevel_object()))
    flows = [analysis.of(function).flow for function in analysis.functions]
    roots = (root for flow in flows for roots in flow.roots.values() for root in roots)
    escaping = {root.op for root in roots if root.escapes_through and not root.is_shared}
    return [alloca for alloca in allocas if alloca in escaping]


def _needs_function(op: Operation) -> bool:
    """Whether MLIR would reject `op` directly in a repeat.

    The repeat's arguments cannot serve as affine symbols, and a tool without the `tfrt` dialect
    does not look for a symbol beyond an unknown op that has one region.
    """
    names_symbol = any(isinstance(value, SymbolRefAttr) for value in op.properties.values())
    return dialect_of(op) == "affine" or (names_symbol and dialect_of(op) != "tfrt")


class _Planner:
    def __init__(self, ops: list[Operation], use_trip_count: bool) -> None:
        self._use_trip_count = use_trip_count
        self._symbols = Symbols()
        self._escaping_alloca = _holders(_allocas_at_risk(ops))
        self._needs_function = _holders(filter(_needs_function, ops))
        self._function_around = cache(self._find_function)

    def _find_function(self, op: Operation) -> Operation | None:
        parent = op.parent_op()
        return parent if parent is None or is_function(parent) else self._function_around(parent)

    def plan(self, loop: WhileOp) -> Lowering:
        function = self._function_around(loop)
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
