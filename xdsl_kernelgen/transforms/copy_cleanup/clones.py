"""To the rules, a clone is an allocation and a copy.

    %t = bufferization.clone %source    <=>     %t = memref.alloc()
                                                memref.copy %source, %t

It is split before they run, and put back if they leave both of its buffers as they were. MLIR may
fold a clone into its source, so neither may be written afterwards. A copy makes no such demand.
"""

from collections.abc import Iterable

from xdsl.dialects import arith, bufferization, memref
from xdsl.dialects.builtin import IntegerAttr, MemRefType
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import INDEX, SEGMENTS, int_array
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class Clones:
    """The `bufferization.clone` ops of a module, while they are split."""

    def __init__(self) -> None:
        self._split: list[_SplitClone] = []
        self._restorable: dict[Operation, _SplitClone] = {}
        """By their copies, those that can still be put back."""

    def split(self, op: Operation) -> Operation:
        """Returns the copy."""
        assert isinstance(op, bufferization.CloneOp)
        if (allocated := _allocated_type(op)) is None:
            raise Refusal("{op} at {at} has no plain allocation's type", op)
        clone = _SplitClone(op, allocated)
        self._split.append(clone)
        self._restorable[clone.copy] = clone
        return clone.copy

    def leave_split(self, ops: Iterable[Operation]) -> None:
        """The buffers of the clones among `ops` may be written now."""
        for op in ops:
            self._restorable.pop(op, None)

    def erase_unused_sizes(self) -> None:
        for clone in self._split:
            clone.erase_unused_sizes()

    def restore(self) -> None:
        for clone in self._restorable.values():
            clone.restore()


def _allocated_type(clone: bufferization.CloneOp) -> MemRefType | None:
    """What MLIR allocates for `clone`, if that can be seen as its result."""
    source, result = clone.input.type, clone.output.type
    if not isinstance(source, MemRefType) or not isinstance(result, MemRefType):
        return None
    plain = MemRefType(result.element_type, result.shape, memory_space=result.memory_space)
    fits = layouts.guarantees(plain, result) and layouts.can_cast(plain, result)
    return plain if fits and source.shape == result.shape else None


class _SplitClone:
    def __init__(self, clone: bufferization.CloneOp, allocated: MemRefType) -> None:
        self._clone, self._source = clone, clone.input
        self._sizes: list[Operation] = []
        for dimension, size in enumerate(allocated.get_shape()):
            if size < 0:
                index = arith.ConstantOp(IntegerAttr(dimension, INDEX))
                self._sizes += index, build(memref.DimOp, [clone.input, index.result], [INDEX])
        sizes = [dim.results[0] for dim in self._sizes[1::2]]
        segments = {SEGMENTS: int_array((len(sizes), 0), 32)}
        self._alloc = build(memref.AllocOp, sizes, [allocated], segments)
        self.copy = build(memref.CopyOp, [clone.input, self._alloc.memref])
        self._ops: list[Operation] = [self._alloc, self.copy]
        self._result: SSAValue = self._alloc.memref
        if allocated != clone.output.type:
            self._ops.append(build(memref.CastOp, [self._result], [clone.output.type]))
            self._result = self._ops[-1].results[0]
        for op in (*self._sizes, *self._ops):
            op.location = clone.location
        Rewriter.insert_op([*self._sizes, *self._ops], InsertPoint.before(clone))
        clone.output.replace_all_uses_with(self._result)
        clone.detach()
        clone.operands = []

    def erase_unused_sizes(self) -> None:
        for op in reversed(self._sizes):
            if op.parent is not None and op.results[0].first_use is None:
                Rewriter.erase_op(op)

    def restore(self) -> None:
        """Put the clone back, unless a rewrite has changed one of its parts."""
        if any(op.parent is None for op in self._ops) or self._alloc.next_op is not self.copy:
            return
        source, target = self.copy.operands
        if source is not self._source or target is not self._alloc.memref:
            return
        is_used_uncast = any(use.operation not in self._ops for use in target.uses)
        if self._alloc.alignment or (is_used_uncast and self._result is not target):
            return
        self._clone.operands = [source]
        Rewriter.insert_op(self._clone, InsertPoint.before(self.copy))
        Rewriter.erase_op(self.copy)
        self._result.replace_all_uses_with(self._clone.output)
        for op in reversed(self._ops):
            if op is not self.copy:
                Rewriter.erase_op(op)
        self.erase_unused_sizes()
