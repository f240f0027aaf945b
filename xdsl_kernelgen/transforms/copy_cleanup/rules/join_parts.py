"""Two copies of neighbouring parts, from one buffer to another, become one copy.

    memref.copy %a[0:24], %b[0:24]
    memref.copy %a[24:36], %b[24:36]        =>      memref.copy %a, %b[0:36]

Once that is all of a temporary, another rule can replace it. So each concatenation of a DenseNet
comes to lie within the next.
"""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers import Access, Window
from xdsl_kernelgen.analysis.buffers.tiles import long_axes
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import CopyRewriter
from xdsl_kernelgen.transforms.copy_cleanup.rules.base import Copy, CopyPlan, Rule


class _Part(NamedTuple):
    """A box with constant bounds, in all the dimensions of `buffer`."""

    buffer: SSAValue[MemRefType]
    offsets: Sequence[int]
    sizes: Sequence[int]

    def joined_along(self, axis: int, other: "_Part") -> "_Part | None":
        """Both together, if `other` begins along `axis` where this one ends."""
        offsets, sizes = [*self.offsets], [*self.sizes]
        offsets[axis] += sizes[axis]
        sizes[axis] = other.sizes[axis]
        if other != (self.buffer, offsets, sizes):
            return None
        sizes[axis] += self.sizes[axis]
        return self._replace(sizes=sizes)


class JoinParts(Rule):
    """Lets the next copy between the same two temporaries take over the part of this one."""

    def plan(self, copy: Copy) -> CopyPlan | None:
        roots = [self.buffers.temporary_of(self.views.base(each)) for each in copy.op.operands]
        source, target = roots
        if source is None or target is None or source is target:
            return None
        write = self.timeline.next_write(target, self.order.start[copy.op])
        if write is None or write.op.parent is not copy.op.parent:
            return None
        first, second = self._parts_of(copy.op), self._parts_of(write.op)
        joined = _joined(first, second) or _joined(second, first)
        if joined is None:
            return None
        low, high = self.order.start[copy.op], self.order.start[write.op]
        windows = Window(copy.source, low, high).only_writes(), Window(copy.target, low, high)
        if any(self.timeline.may_be_touched(each, [copy.op, write.op]) for each in windows):
            return None

        def rewrite(rewriter: CopyRewriter) -> None:
            for access, part in zip(self.buffers.flow.accesses[write.op], joined, strict=True):
                rewriter.set_operand(access, _view_of(part, write.op, rewriter))
            rewriter.remove(copy.op)

        summary = f"it is joined with the copy of the next part, at {position_of(write.op).short}"
        return CopyPlan(summary, rewrite=rewrite, saves_its_bytes=False)

    def _parts_of(self, copy: Operation) -> list[_Part]:
        """Those of its source and its target, or none."""
        if not isinstance(copy, memref.CopyOp):
            return []
        parts = [*filter(None, map(self._part_of, self.buffers.flow.accesses[copy]))]
        return parts if len(parts) == 2 and parts[0].sizes == parts[1].sizes else []

    def _part_of(self, access: Access) -> _Part | None:
        assert access.buffer is not None
        tile = self.footprints.tiles.of(access, self.views.base(access.buffer))
        if tile is None or not tile.is_exact or not tile.buffer.type.has_static_shape():
            return None
        if not layouts.is_identity(tile.buffer.type):
            return None
        rank = tile.buffer.type.get_num_dims()
        offsets, sizes = [0] * rank, [1] * rank
        for axis, interval in zip(long_axes(tile.buffer), tile.intervals, strict=True):
            assert interval is not None
            first, (length, *others) = interval
            if others or not isinstance(first, int) or not isinstance(length, int):
                return None
            offsets[axis], sizes[axis] = first, length
        return _Part(tile.buffer, offsets, sizes)


def _joined(first: Sequence[_Part], second: Sequence[_Part]) -> list[_Part] | None:
    if not first or not second or len(first[0].sizes) != len(second[0].sizes):
        return None
    for axis in range(len(first[0].sizes)):
        sides = [a.joined_along(axis, b) for a, b in zip(first, second, strict=True)]
        if None not in sides:
            return [*filter(None, sides)]
    return None


def _view_of(part: _Part, user: Operation, rewriter: CopyRewriter) -> SSAValue:
    whole = part.buffer.type
    if tuple(part.sizes) == whole.get_shape():
        return part.buffer
    ones = [1] * len(part.sizes)
    view = memref.SubviewOp.from_static_parameters(
        part.buffer, whole, part.offsets, part.sizes, ones
    )
    view.location = user.location
    rewriter.insert(view, user)
    return view.result
