"""One allocation of bytes, and a `memref.view` of it for each live range."""

from collections.abc import Sequence

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import IntegerAttr, MemRefType, i8, i64
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.ir.attributes import INDEX, SEGMENTS, int_array
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.transforms.plan_memory import packing
from xdsl_kernelgen.transforms.plan_memory.in_place import in_place_chains
from xdsl_kernelgen.transforms.plan_memory.live_ranges import LiveRange, live_ranges_of
from xdsl_kernelgen.transforms.plan_memory.packing import Span
from xdsl_kernelgen.transforms.plan_memory.temporaries import Temporary
from xdsl_kernelgen.transforms.utils.views import redirect, unused_views

_PAGE = 4096


class Arena:
    """The plan for one allocation in `block` to replace some temporaries of one memory space.

    Making it works out the offsets. Only `rewrite` changes the IR.
    """

    def __init__(self, temporaries: Sequence[Temporary], block: Block) -> None:
        self.temporaries, self.block = temporaries, block
        self.buffers = temporaries[0].buffers
        self._ranges = {each: live_ranges_of(each) for each in temporaries}
        ranges = [live for each in self._ranges.values() for live in each]
        chains = in_place_chains(ranges)
        self.spans = [_span_of(chain) for chain in chains]
        offsets = packing.pack([_padded_for_the_cache(span) for span in self.spans])
        self._offsets: dict[LiveRange, int] = {}
        for chain, offset in zip(chains, offsets, strict=True):
            self._offsets.update(dict.fromkeys(chain, offset))

        self.size, self.lower_bound = packing.height(self.spans, offsets), packing.peak(self.spans)
        self.alignment = max(each.alignment for each in temporaries)
        self.replaced_bytes = sum(each.size or 0 for each in temporaries)
        self.ops_in_place = len(ranges) - len(chains)
        self.is_hoisted = any(each.alloc.parent is not block for each in temporaries)
        self.is_freed = any(each.frees for each in temporaries)
        """Before the deallocation pipeline nothing is, and that pipeline refuses a deallocation."""
        start_of = self.buffers.order.start_of
        self.first_user = _in_block(block, min((t.first_user for t in temporaries), key=start_of))
        self.last_user = _in_block(block, max((t.last_user for t in temporaries), key=start_of))

    def allocated_span(self) -> Span:
        order = self.buffers.order
        end = order.end(self.last_user if self.is_freed else order.ops[-1])
        return Span(min(order.start[self.first_user], end), end, self.size, self.alignment)

    def rewrite(self) -> memref.AllocOp:
        """Returns the allocation of the arena."""
        like = self.temporaries[0].alloc
        arena_type = MemRefType(i8, [self.size], memory_space=like.memref.type.memory_space)
        alignment = IntegerAttr(self.alignment, i64)
        properties = {"alignment": alignment, SEGMENTS: int_array((0, 0), 32)}
        arena = build(memref.AllocOp, (), [arena_type], properties)
        _insert([arena], InsertPoint.before(self.first_user), like)
        if self.is_freed:
            free = build(memref.DeallocOp, arena.results)
            _insert([free], InsertPoint.after(self.last_user), like)
        for temporary, (first, *later) in self._ranges.items():
            view = self._view(arena, first, temporary.first_user)
            for live in later:
                self._move(live, self._view(arena, live, live.definition))
            for op in temporary.frees:
                Rewriter.erase_op(op)
            temporary.alloc.memref.replace_all_uses_with(view)
            Rewriter.erase_op(temporary.alloc)
        return arena

    def _view(self, arena: memref.AllocOp, live: LiveRange, before: Operation) -> SSAValue:
        alloc = live.temporary.alloc
        offset = arith.ConstantOp(IntegerAttr(self._offsets[live], INDEX))
        view = memref.ViewOp(arena.memref, offset.result, (), alloc.memref.type)
        _insert([offset, view], InsertPoint.before(before), alloc)
        return view.result

    def _move(self, live: LiveRange, view: SSAValue) -> None:
        def insert(op: Operation, before: Operation) -> None:
            Rewriter.insert_op(op, InsertPoint.before(before))

        replaced: dict[SSAValue, SSAValue] = {live.temporary.alloc.memref: view}
        redirect(live.accesses, replaced, live.definition, self.buffers.order, insert)
        for old in reversed(replaced):
            for op in unused_views(old):
                Rewriter.erase_op(op)


def _span_of(chain: Sequence[LiveRange]) -> Span:
    (start, _), (_, end) = chain[0].bounds(), chain[-1].bounds()
    temporaries = [live.temporary for live in chain]
    size = max(each.size or 0 for each in temporaries)
    return Span(start, end, size, max(each.alignment for each in temporaries))


def _padded_for_the_cache(span: Span) -> Span:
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
