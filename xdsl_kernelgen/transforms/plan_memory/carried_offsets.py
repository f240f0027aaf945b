"""A loop carries the offset of its state in the arena, in place of the buffer.

    scf.for iter_args(%old = %first) {          scf.for iter_args(%at = -1) {
      ...                                         %old = %at < 0 ? %first : memref.view %arena[%at]
      %new = memref.view %arena[%slot]    =>      ...
      scf.yield %new                              scf.yield %slot
    }                                           }

MLIR's deallocation pipeline cannot see that a loop owns none of the buffers that it carries. It
would check that in each iteration, with tables that it allocates.
"""

from xdsl.dialects import arith, memref
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.analysis.regions import operands_sent_to
from xdsl_kernelgen.analysis.sizes.symbols import LESS
from xdsl_kernelgen.ir.attributes import INDEX
from xdsl_kernelgen.ir.edits import insert_like
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.transforms.plan_memory.index_ops import IndexOps
from xdsl_kernelgen.transforms.plan_memory.temporaries import Temporary


def carry_offset(temporary: Temporary, view: memref.ViewOp) -> None:
    """It does so if the loop passes on nothing but `temporary` itself and one first state."""
    state = temporary.state
    if state is None or state.is_of_branches or temporary.frees or not temporary.is_exact:
        return
    loop, alloc = state.loop, temporary.alloc
    receivers = _values_of(loop, temporary)
    sent = {each: None for value in receivers for each in operands_sent_to(value)}
    firsts = {op.operands[i] for op, i in sent if op is loop}
    others = {op.operands[i] for op, i in sent if op is not loop}
    if len(firsts) != 1 or not others <= {alloc.memref, *receivers}:
        return
    (first,) = firsts

    ops = IndexOps()
    sizes = [*map(ops.number, temporary.dynamic_sizes)]
    none, zero = ops.number(-1), ops.number(0)
    insert_like(ops.ops, InsertPoint.before(loop), loop)
    for op, i in sent:
        if op is loop or op.operands[i] is alloc.memref:
            op.operands[i] = none if op is loop else view.byte_shift
    for value in receivers:
        uses = [use for use in value.uses if (use.operation, use.index) not in sent]
        offset = Rewriter.replace_value_with_new_type(value, INDEX)
        if not uses:
            continue
        is_first, at = arith.CmpiOp(offset, zero, LESS), arith.MaxSIOp(offset, zero)
        later = memref.ViewOp(view.source, at.result, sizes, alloc.memref.type)
        buffer = arith.SelectOp(is_first, first, later)
        owner = offset.owner
        point = InsertPoint.at_start(owner) if isinstance(owner, Block) else InsertPoint.after(loop)
        insert_like([is_first, at, later, buffer], point, alloc)
        for use in uses:
            use.operation.operands[use.index] = buffer.result


def _values_of(loop: Operation, temporary: Temporary) -> list[SSAValue]:
    """The results of `loop`, and the arguments of its regions, that may be `temporary`."""
    owners = [loop, *child_blocks(loop)]
    return [value for value in temporary.root.values if value.owner in owners]
