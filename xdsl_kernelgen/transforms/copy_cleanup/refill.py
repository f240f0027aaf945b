"""A copy of a buffer whose elements are all one value becomes a fill.

    linalg.fill ins(%x) outs(%source)
    memref.copy %source, %target        =>      linalg.fill ins(%x) outs(%target)

The source may also be a splat constant. The first fill goes if nothing else reads what it wrote.
"""

from __future__ import annotations

from functools import partial

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    AnyFloat,
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    Signedness,
    VectorType,
)
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.ops import ALLOCATIONS, fill_value, is_copy
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.ir import floats
from xdsl_kernelgen.ir.attributes import element_type
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.ir.elements import float_attribute, splat_bytes
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.standard.linalg import build_fill
from xdsl_kernelgen.transforms.copy_cleanup.plan import Copy, Plan, Rule, Window
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import CopyRewriter
from xdsl_kernelgen.transforms.copy_cleanup.temporary import Temporaries
from xdsl_kernelgen.transforms.copy_cleanup.use_target import UseTarget
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class Refill(Rule):
    def __init__(self, timeline: Timeline, temporaries: Temporaries, has_linalg: bool) -> None:
        """`has_linalg` says that the input has that dialect, so its pipeline can lower a fill."""
        super().__init__(timeline, temporaries)
        self._has_linalg = has_linalg
        self._use_target = UseTarget(timeline, temporaries)

    def plan(self, copy: Copy) -> Plan | None:
        if not self.can_be_stored_to(copy):
            return None
        if (constant := self._splat(copy.source)) is not None:
            if not self._has_linalg:
                raise Refusal("a fill could replace it, but its module has no linalg op")
            summary = "its source is a splat constant, so its target is filled"
            return Plan(summary, rewrite=partial(self._fill_with_constant, copy, constant))
        fill = self.last_full_write(copy)
        if fill is None or (value := fill_value(fill)) is None:
            return None
        if (plan := self.single_write(copy)) is not None:
            return plan
        window = Window(copy.source, self.order.end(fill), self.order.horizon(copy.op, fill))
        for write in self.others_touching(window, copy, reads=False):
            if write.op is not fill:
                raise self.conflict("source", copy.source, write, "after it is filled")
        return Plan(
            f"its source holds only the fill at {position_of(fill).short}, so its target is filled",
            self.timeline.relies_on_assumption(*window, reads=False),
            rewrite=lambda rewriter: self.write_again(
                copy, build_fill(value, copy.target), fill, rewriter
            ),
        )

    def single_write(self, copy: Copy) -> Plan | None:
        """For the last copy of a fill, it is better still to fill only the target."""
        root = self.buffers.roots_of(copy.source)[0]
        later = self.timeline.reads(root, self.order.start[copy.op])
        if any(read.op is not copy.op and is_copy(read.op) for read in later):
            return None
        try:
            return self._use_target.plan(copy)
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
        elements, type = root.op.get_attr_or_prop("initial_value"), element_type(source.type)
        if (
            not isinstance(elements, DenseIntOrFPElementsAttr)
            or element_type(elements.type) != type
        ):
            return None
        if (bits := splat_bytes(elements)) is None:
            return None
        if isinstance(type, AnyFloat):
            return float_attribute(floats.spell(bits, type), type)
        is_signless = isinstance(type, IntegerType) and type.signedness.data is Signedness.SIGNLESS
        if isinstance(type, IntegerType | IndexType) and (is_signless or type == IndexType()):
            return IntegerAttr(int.from_bytes(bits, "little", signed=True), type)
        return None

    def last_full_write(self, copy: Copy) -> Operation | None:
        """The last write before the copy, if that is on every path and is to all of the source."""
        root = self.buffers.roots_of(copy.source)[0]
        write = self.timeline.previous_write(root, self.order.start[copy.op])
        if write is None or write.buffer is None or not self.order.dominates(write.op, copy.op):
            return None
        if element_type(write.buffer.type) != element_type(copy.source.type):
            return None
        filled, source = self.views.whole(write.buffer), self.views.whole(copy.source)
        is_all = isinstance(filled.owner, ALLOCATIONS) and filled is self.views.origin(source)
        return write.op if is_all or self.views.are_same(filled, source) else None

    def _fill_with_constant(self, copy: Copy, value: Attribute, rewriter: CopyRewriter) -> None:
        type = element_type(copy.target.type)
        constant = build(arith.ConstantOp, [], [type], {"value": value})
        constant.location = copy.op.location
        rewriter.insert(constant, copy.op)
        self.write_again(copy, build_fill(constant.result, copy.target), None, rewriter)

    def write_again(
        self, copy: Copy, second: Operation, first: Operation | None, rewriter: CopyRewriter
    ) -> None:
        """`second` takes the place of the copy. It does to the target what `first` did."""
        second.location = copy.op.location
        rewriter.insert(second, copy.op)
        rewriter.remove(copy.op)
        if first is not None and self.writes_in_vain(first):
            rewriter.remove(first)
