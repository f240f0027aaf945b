"""One allocation of bytes, and a `memref.view` of it for each piece."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import IntegerAttr, MemRefType, i8, i64
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.analysis.buffers.ops import view_source
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.ir.attributes import INDEX, SEGMENTS, int_array
from xdsl_kernelgen.ir.edits import build, replace_operands
from xdsl_kernelgen.transforms.plan_memory import packing
from xdsl_kernelgen.transforms.plan_memory.in_place import chains
from xdsl_kernelgen.transforms.plan_memory.packing import Span
from xdsl_kernelgen.transforms.plan_memory.pieces import Piece, pieces_of
from xdsl_kernelgen.transforms.plan_memory.temporaries import Temporary

_PAGE = 4096


class Arena:
    """The plan for temporaries of one home and one memory space."""

    def __init__(self, temporaries: Sequence[Temporary], home: Block, timeline: Timeline) -> None:
        self.temporaries, self.home = temporaries, home
        self._pieces = {each: pieces_of(each, timeline) for each in temporaries}
        pieces = [piece for each in self._pieces.values() for piece in each]
        shared = chains(pieces, timeline.views)
        self.spans = [*map(_span_of, shared)]
        offsets = packing.pack([*map(_staggered, self.spans)])
        self._offsets = {p: at for chain, at in zip(shared, offsets, strict=True) for p in chain}

        self.size, self.lower_bound = packing.height(self.spans, offsets), packing.peak(self.spans)
        self.alignment = max(each.alignment for each in temporaries)
        self.replaced = sum(each.size or 0 for each in temporaries)
        self.ops_in_place = len(pieces) - len(shared)
        self.hoists = any(each.alloc.parent is not home for each in temporaries)
        self.is_freed = any(each.frees for each in temporaries)
        """Before the deallocation pipeline nothing is, and that pipeline refuses a deallocation."""
        start = timeline.order.start.__getitem__
        self.first = _in_block(home, min((each.first_user for each in temporaries), key=start))
        self.last = _in_block(home, max((each.last_user for each in temporaries), key=start))

    def rewrite(self) -> memref.AllocOp:
        """Returns the allocation of the arena."""
        like = self.temporaries[0].alloc
        type = MemRefType(i8, [self.size], memory_space=like.memref.type.memory_space)
        properties = {
            "alignment": IntegerAttr(self.alignment, i64),
            SEGMENTS: int_array((0, 0), 32),
        }
        arena = build(memref.AllocOp, (), [type], properties)
        _insert([arena], InsertPoint.before(self.first), like)
        if self.is_freed:
            _insert([build(memref.DeallocOp, arena.results)], InsertPoint.after(self.last), like)
        for temporary, (first, *later) in self._pieces.items():
            view = self._view(arena, first, temporary.first_user)
            for piece in later:
                _move(piece, self._view(arena, piece, piece.origin))
            for free in temporary.frees:
                Rewriter.erase_op(free)
            temporary.alloc.memref.replace_all_uses_with(view)
            Rewriter.erase_op(temporary.alloc)
        return arena

    def _view(self, arena: memref.AllocOp, piece: Piece, before: Operation) -> SSAValue:
        alloc = piece.temporary.alloc
        offset = arith.ConstantOp(IntegerAttr(self._offsets[piece], INDEX))
        view = memref.ViewOp(arena.memref, offset.result, (), alloc.memref.type)
        _insert([offset, view], InsertPoint.before(before), alloc)
        return view.result


def _span_of(chain: Sequence[Piece]) -> Span:
    (start, _), (_, end) = chain[0].live_range(), chain[-1].live_range()
    temporaries = [piece.temporary for piece in chain]
    size = max(each.size or 0 for each in temporaries)
    return Span(start, end, size, max(each.alignment for each in temporaries))


def _staggered(span: Span) -> Span:
    """Buffers that lie whole pages apart get in each other's way in the processor's cache."""
    is_whole_pages = span.size > 0 and span.size % _PAGE == 0 and span.alignment < _PAGE
    return span._replace(size=span.size + span.alignment) if is_whole_pages else span


def _in_block(block: Block, op: Operation) -> Operation:
    """The op of `block` that is, or holds, `op`."""
    found = block.find_ancestor_op_in_block(op)
    assert found is not None
    return found


def _insert(ops: Sequence[Operation], point: InsertPoint, like: Operation) -> None:
    for op in ops:
        op.location = like.location
    Rewriter.insert_op(ops, point)


def _move(piece: Piece, place: SSAValue) -> None:
    """Let the accesses of `piece` go to `place`, through copies of the views that they use."""
    start = piece.temporary.buffers.order.start
    copies: dict[SSAValue, SSAValue] = {piece.temporary.alloc.memref: place}
    for access in piece.accesses:
        assert access.buffer is not None
        assert access.operand is not None
        views, value = [], access.buffer
        while value not in copies:
            assert isinstance(value, OpResult)
            views.append(value.op)
            value = value.op.operands[0]
        for view in reversed(views):
            copy = view.clone_without_regions()
            copy.properties = dict(view.properties)
            replace_operands(copy, copies)
            following = max(view, piece.origin, key=start.__getitem__)
            _insert([copy], InsertPoint.before(following), view)
            copies[view.results[0]] = copy.results[0]
        access.op.operands[access.operand] = copies[old := access.buffer]
        _erase_unused_views(old)


def _erase_unused_views(value: SSAValue) -> None:
    while isinstance(value, OpResult) and (source := view_source(value)) is not None:
        if any(result.first_use for result in value.op.results):
            return
        Rewriter.erase_op(value.op)
        value = source
