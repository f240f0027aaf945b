"""A copy of a buffer whose elements are all one value becomes a fill.

    linalg.fill ins(%x) outs(%source)
    memref.copy %source, %target        =>      linalg.fill ins(%x) outs(%target)

The source may also be a splat constant. The first fill goes if nothing else reads what it wrote.
"""

from functools import partial

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    MemRefType,
    VectorType,
)
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen.analysis.buffers import Window
from xdsl_kernelgen.analysis.buffers.ops import ALLOCATIONS, fill_value, is_copy
from xdsl_kernelgen.analysis.buffers.structured import passed_through
from xdsl_kernelgen.analysis.regions import can_capture
from xdsl_kernelgen.ir.attributes import element_type
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.ir.elements import splat_element
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.standard.linalg import build_fill
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import CopyRewriter
from xdsl_kernelgen.transforms.copy_cleanup.rules.base import Copy, CopyPlan, Rule
from xdsl_kernelgen.transforms.copy_cleanup.rules.use_target import UseTarget
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class Refill(Rule):
    """Fills the target of a copy whose source holds one value throughout."""

    def plan(self, copy: Copy) -> CopyPlan | None:
        constant, fill = self._splat(copy.source), self.last_full_write(copy)
        if (constant is None and fill is None) or not self.can_be_stored_to(copy):
            return None
        if constant is not None:
            if not self.context.has_linalg:
                raise Refusal("a fill could replace it, but its module has no linalg op")
            summary = "its source is a splat constant, so its target is filled"
            return CopyPlan(summary, rewrite=partial(self._fill_with_constant, copy, constant))
        if fill is None or (value := fill_value(fill)) is None:
            return None
        if (plan := self.plan_single_write(copy)) is not None:
            return plan
        end = self.order.live_range_end(copy.op, fill)
        since_fill = Window(copy.source, self.order.end(fill), end).only_writes()
        self.require_untouched(since_fill, "source", "after it is filled", copy.op, fill)

        def rewrite(rewriter: CopyRewriter) -> None:
            self.write_again(copy, build_fill(value, copy.target), fill, rewriter)

        return CopyPlan(
            f"its source holds only the fill at {position_of(fill).short}, so its target is filled",
            self.timeline.relies_on_noalias(since_fill),
            rewrite=rewrite,
        )

    def plan_single_write(self, copy: Copy) -> CopyPlan | None:
        """For the last copy of a fill, it is better still to fill only the target."""
        root = self.buffers.roots_of(copy.source)[0]
        later = self.timeline.reads(root, self.order.start[copy.op])
        if any(read.op is not copy.op and is_copy(read.op) for read in later):
            return None
        try:
            return UseTarget(self.context).plan(copy)
        except Refusal:
            return None

    def can_be_stored_to(self, copy: Copy) -> bool:
        """A copy works between any memories and at any address. A fill is a loop of stores."""
        source, target = copy.source.type, copy.target.type
        if not isinstance(source, MemRefType) or not isinstance(target, MemRefType):
            return False
        if isinstance(target.element_type, VectorType | MemRefType):
            return False
        return source.memory_space == target.memory_space and self.views.is_aligned(copy.target)

    def _splat(self, source: SSAValue) -> Attribute | None:
        """The one value of a constant global, if an `arith.constant` can make it."""
        root, *others = self.buffers.roots_of(source)
        if others or not root.is_constant or root.op is None:
            return None
        initial, element = root.op.get_attr_or_prop("initial_value"), element_type(source.type)
        if not isinstance(initial, DenseIntOrFPElementsAttr):
            return None
        return splat_element(initial) if element_type(initial.type) == element else None

    def last_full_write(self, copy: Copy) -> Operation | None:
        """The last write before the copy, if it is on every path and is to all of the source.

        It must only move values, as a fill or a broadcast does, and compute none.
        """
        root = self.buffers.roots_of(copy.source)[0]
        write = self.timeline.previous_write(root, self.order.start[copy.op])
        if write is None or write.buffer is None or passed_through(write.op) is None:
            return None
        if not self.order.dominates(write.op, copy.op):
            return None
        if not all(map(can_capture, self.order.ancestors(copy.op, write.op)[1:])):
            return None  # What it has written with is out of reach at the copy.
        if element_type(write.buffer.type) != element_type(copy.source.type):
            return None
        filled, source = (
            self.views.without_reshapes(write.buffer),
            self.views.without_reshapes(copy.source),
        )
        is_all = isinstance(filled.owner, ALLOCATIONS) and filled is self.views.base(source)
        return write.op if is_all or self.views.are_same(filled, source) else None

    def _fill_with_constant(self, copy: Copy, value: Attribute, rewriter: CopyRewriter) -> None:
        constant = build(arith.ConstantOp, [], [element_type(copy.target.type)], {"value": value})
        constant.location = copy.op.location
        rewriter.insert(constant, copy.op)
        self.write_again(copy, build_fill(constant.result, copy.target), None, rewriter)

    def write_again(
        self, copy: Copy, second: Operation, first: Operation | None, rewriter: CopyRewriter
    ) -> None:
        """`second` takes the place of the copy. It does to the target what `first` did."""
        second.location = copy.op.location
        rewriter.insert(second, copy.op, repeats=first)
        rewriter.remove(copy.op)
        if first is not None and self.is_dead_store(first):
            rewriter.remove(first)
