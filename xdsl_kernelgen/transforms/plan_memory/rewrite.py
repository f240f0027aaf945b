"""Carries out the arenas of one function: each live range becomes a `memref.view`."""

from collections.abc import Container, Iterable, Sequence

from xdsl.dialects import arith, memref
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.analysis.regions import parallel_ranges, trip_count
from xdsl_kernelgen.analysis.symbols import Symbols
from xdsl_kernelgen.ir.edits import insert_like
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.transforms.plan_memory.arena import Arena, Home, InnerArena
from xdsl_kernelgen.transforms.plan_memory.carried_offsets import carry_offset
from xdsl_kernelgen.transforms.plan_memory.frees import is_pure
from xdsl_kernelgen.transforms.plan_memory.homes import (
    bytes_for,
    extend_argument_attributes,
    type_of,
)
from xdsl_kernelgen.transforms.plan_memory.index_ops import IndexOps
from xdsl_kernelgen.transforms.plan_memory.layout import constant_of
from xdsl_kernelgen.transforms.plan_memory.live_ranges import PlannedRange
from xdsl_kernelgen.transforms.plan_memory.parity import add_parity
from xdsl_kernelgen.transforms.plan_memory.reuse import separate_turns
from xdsl_kernelgen.transforms.plan_memory.slices import stride_of
from xdsl_kernelgen.transforms.plan_memory.temporaries import Temporary
from xdsl_kernelgen.transforms.utils.views import redirect, unused_views


class ArenaRewriter:
    """It first adds all new ops, since their places are given by old ones, and then erases."""

    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._bytes: dict[Arena, SSAValue] = {}
        self._offsets: dict[PlannedRange | InnerArena, SSAValue | int] = {}
        self._is_odd: dict[Block, SSAValue] = {}

    def rewrite(self, arenas: Sequence[Arena]) -> list[SSAValue]:
        """Returns the buffer of each arena."""
        for arena in arenas:
            ops = IndexOps()
            self._start(arena, bytes_for(arena, ops, self._symbols), ops)
        views = {
            temporary: self._first_view(arena, temporary)
            for arena in self._bytes
            for temporary in arena.temporaries
        }
        for arena in self._bytes:
            for _, *later in arena.ranges.values():
                for live in later:
                    if live.temporary.state is None:
                        self._move(live, self._view(arena, live, live.definition))
        frees = dict.fromkeys(free for temporary in views for free in temporary.frees)
        # The size of a state may come from that of an earlier loop, whose values are replaced.
        for temporary in sorted(views, key=lambda each: -each.state.start if each.state else 0):
            view = views[temporary]
            if isinstance(view.owner, memref.ViewOp):
                carry_offset(temporary, view.owner)
        for temporary, view in views.items():
            temporary.alloc.memref.replace_all_uses_with(view)
            Rewriter.erase_op(temporary.alloc)
        _erase_frees(frees, {free for each in views if each.is_plain for free in each.frees})
        return [self._bytes[arena] for arena in arenas]

    def _start(self, arena: Arena, buffer: SSAValue, ops: IndexOps) -> None:
        """Work out the offsets, lend bytes to the inner arenas, and free the buffer at the end."""
        self._bytes[arena] = buffer
        for owner, offset in arena.offsets.items():
            constant = constant_of(offset)
            self._offsets[owner] = (
                ops.offset(offset, arena.alignment) if constant is None else constant
            )
        sizes = {
            each: [ops.size(each.size)] if constant_of(each.arena.size) is None else []
            for each in arena.inner
        }
        insert_like(ops.ops, InsertPoint.before(arena.first_user), arena.origin)
        if arena.is_freed and arena.home in (Home.HEAP, Home.TYPED_BUFFER):
            for point in arena.scope.places_to_free(arena.first_user, arena.last_user):
                insert_like([memref.DeallocOp.get(buffer)], point, arena.origin)
        if arena.home is Home.TYPED_BUFFER:
            separate_turns(arena, buffer)
        for each in arena.inner:
            if each.is_loop:
                self._lend_slices(each, buffer)
            else:
                self._lend_to_callee(each, buffer, sizes[each])

    def _lend_to_callee(self, call: InnerArena, buffer: SSAValue, sizes: list[SSAValue]) -> None:
        ops = IndexOps()
        view = memref.ViewOp(buffer, self._offset(call, ops), sizes, type_of(call.arena))
        insert_like([*ops.ops, view], InsertPoint.before(call.anchor), call.anchor)
        call.anchor.operands = [*call.anchor.operands, view.result]
        extend_argument_attributes(call.anchor)

    def _lend_slices(self, loop: InnerArena, buffer: SSAValue) -> None:
        ops, stride = IndexOps(), stride_of(loop.arena)
        offset = self._offset(loop, ops)
        counters = zip(
            loop.arena.scope.blocks[0].args, parallel_ranges(loop.anchor) or (), strict=False
        )
        for counter, values in reversed([*counters]):
            number: SSAValue = counter
            if values.start:
                number = ops.add(arith.SubiOp(number, ops.number(values.start)))
            if values.step != 1:
                number = ops.add(arith.DivUIOp(number, ops.number(values.step)))
            skipped = ops.add(arith.MuliOp(number, ops.number(stride)))
            offset = ops.add(arith.AddiOp(offset, skipped))
            stride *= trip_count(values.start, values.stop, values.step)
        own_slice = ops.add(memref.ViewOp(buffer, offset, (), type_of(loop.arena)))
        self._start(loop.arena, own_slice, ops)

    def _offset(self, owner: PlannedRange | InnerArena, ops: IndexOps) -> SSAValue:
        offset = self._offsets[owner]
        return ops.number(offset) if isinstance(offset, int) else offset

    def _first_view(self, arena: Arena, temporary: Temporary) -> SSAValue:
        if arena.home is Home.TYPED_BUFFER:
            return self._bytes[arena]
        return self._view(arena, arena.ranges[temporary][0], temporary.first_user)

    def _view(self, arena: Arena, live: PlannedRange, before: Operation) -> SSAValue:
        ops, alloc, state = IndexOps(), live.temporary.alloc, live.temporary.state
        offset = self._offset(live, ops)
        if state is not None and state.slots == 2:
            other = self._offset(arena.ranges[live.temporary][1], ops)
            if state.body not in self._is_odd:
                self._is_odd[state.body] = add_parity(state, arena.memory.order)
            offset = ops.add(arith.SelectOp(self._is_odd[state.body], other, offset))
        view = memref.ViewOp(self._bytes[arena], offset, alloc.dynamic_sizes, alloc.memref.type)
        insert_like([*ops.ops, view], InsertPoint.before(before), alloc)
        return view.result

    def _move(self, live: PlannedRange, view: SSAValue) -> None:
        def insert(op: Operation, before: Operation) -> None:
            Rewriter.insert_op(op, InsertPoint.before(before))

        replaced: dict[SSAValue, SSAValue] = {live.temporary.alloc.memref: view}
        redirect(live.accesses, replaced, live.definition, live.temporary.memory.order, insert)
        for old in reversed(replaced):
            for op in unused_views(old):
                Rewriter.erase_op(op)


def _erase_frees(frees: Iterable[Operation], plain: Container[Operation]) -> None:
    """Also erases what served only the others, such as an `scf.if` and its condition."""
    pending: list[Operation] = []
    for free in frees:
        if free not in plain:
            pending += _needed_by(free)
        Rewriter.erase_op(free)
    for op in pending:
        if op.parent is not None and _does_nothing(op):
            pending += _needed_by(op)
            Rewriter.erase_op(op)


def _needed_by(op: Operation) -> list[Operation]:
    """The ops that give its operands, and the one around it."""
    around = op.parent_op()
    assert around is not None
    return [*(value.op for value in op.operands if isinstance(value, OpResult)), around]


def _does_nothing(op: Operation) -> bool:
    if op.name == "scf.if" and not op.results:
        return all(block.first_op is block.last_op for block in child_blocks(op))
    return is_pure(op) and bool(op.results) and not any(each.first_use for each in op.results)
