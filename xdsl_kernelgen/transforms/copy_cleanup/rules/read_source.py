"""An elementwise op that updates a copy reads the source instead.

    memref.copy %source, %target
    linalg.generic outs(%target) {                  linalg.generic ins(%source) outs(%target) {
    ^bb0(%out): ... uses %out ...           =>      ^bb0(%in, %out): ... uses %in ...
    }                                               }

This serves where neither buffer can replace the other, as when the target is returned.
"""

from functools import partial

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, MemRefType
from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import Access, Window
from xdsl_kernelgen.analysis.buffers.ops import has_pure_payload, takes_any_layout
from xdsl_kernelgen.ir.attributes import SEGMENTS, array_ints, int_array
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.transforms.copy_cleanup.peak import plan_growth
from xdsl_kernelgen.transforms.copy_cleanup.retyping import require_same_space
from xdsl_kernelgen.transforms.copy_cleanup.rewriter import CopyRewriter
from xdsl_kernelgen.transforms.copy_cleanup.rules.base import Copy, CopyPlan, Rule


class ReadSource(Rule):
    """Gives the op that updates the target of a copy one more input."""

    def plan(self, copy: Copy) -> CopyPlan | None:
        root = self.buffers.roots_of(copy.target)[0]
        update = self.timeline.next_write(root, self.order.start[copy.op])
        if update is None or not self._updates_each_element(update, copy):
            return None
        if self.is_dead_after(root, update.op):  # As in `use_source`, dead code stays as it is.
            return None
        require_same_space(copy.source, copy.target)
        op = update.op
        low, high = self.order.start[copy.op], self.order.start[op]
        source, target = (
            Window(copy.source, low, high).only_writes(),
            Window(copy.target, low, high),
        )
        self.require_untouched(source, "source", "before the target is updated", copy.op)
        if any(each is not update for each in self.touching(target, ignoring=[copy.op])):
            return None
        growth = plan_growth(self.context.live_bytes, copy.op, "source", op, op)
        return CopyPlan(
            f"the update at {position_of(op).short} reads its source",
            any(map(self.timeline.relies_on_noalias, [source, target])),
            rewrite=partial(_read_the_source, copy, update),
            growth=growth,
        )

    def _updates_each_element(self, update: Access, copy: Copy) -> bool:
        op = update.op
        if op.name != "linalg.generic" or op.parent is not copy.op.parent or copy.reshapes:
            return False
        if update.buffer is None or not self.views.are_same(update.buffer, copy.target):
            return False
        source, target = copy.source.type, update.buffer.type
        if not isinstance(source, MemRefType) or not isinstance(target, MemRefType):
            return False
        return (
            update.reads
            and source.shape == target.shape
            and self.footprints.visitor(update, copy.target) is op
            and self.views.is_injective(copy.target)
            and self.views.is_aligned(copy.source)
            and takes_any_layout(op)
            and has_pure_payload(op)
        )


def _read_the_source(copy: Copy, update: Access, rewriter: CopyRewriter) -> None:
    op, output = update.op, update.operand
    assert output is not None
    with rewriter.changing(op):
        _add_input(op, output, copy)
    rewriter.remove(copy.op)


def _add_input(op: Operation, output: int, copy: Copy) -> None:
    """The new input is indexed as the operand `output` is, and the payload reads it instead."""
    segments, maps = op.properties[SEGMENTS], op.properties["indexing_maps"]
    assert isinstance(segments, DenseArrayBase)
    assert isinstance(maps, ArrayAttr)
    inputs, outputs = array_ints(segments)
    payload = op.regions[0].block
    old = payload.args[output]
    new = payload.insert_arg(old.type, inputs)
    new.location = old.location
    old.replace_all_uses_with(new)
    op.operands = [*op.operands[:inputs], copy.source, *op.operands[inputs:]]
    op.properties[SEGMENTS] = int_array((inputs + 1, outputs), 32)
    listed = maps.data
    op.properties["indexing_maps"] = ArrayAttr([*listed[:inputs], listed[output], *listed[inputs:]])
