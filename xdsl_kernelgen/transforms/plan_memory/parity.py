"""Gives a loop one more value, which is true in every second iteration. It picks a state's slot.

scf.for iter_args(%old = %a) {          scf.for iter_args(%old = %a, %odd = %false) {
  ...                              =>     ...
  scf.yield %new                          scf.yield %new, not %odd
}                                       }
"""

from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr, i1
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from xdsl_kernelgen.analysis.order import Order
from xdsl_kernelgen.ir.attributes import SEGMENTS, array_ints, int_array
from xdsl_kernelgen.ir.edits import add_result, insert_like
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.transforms.plan_memory.passed_on import State, is_branch_back


def add_parity(state: State, order: Order) -> SSAValue:
    """Returns the new argument of the loop's body."""
    is_odd = _new_argument(state.body, state.loop)
    if state.is_of_branches:
        for use in [*state.body.uses]:
            branch = use.operation
            is_back = is_branch_back(branch, state, order)
            _pass(branch, _negated(is_odd, branch) if is_back else _false(branch), use.index + 1)
        return is_odd
    _pass(state.loop, _false(state.loop))
    add_result(state.loop, i1)
    for block in child_blocks(state.loop):
        end = block.last_op
        assert end is not None
        _pass(end, _negated(is_odd, end) if block is state.body else _new_argument(block, end))
    return is_odd


def _new_argument(block: Block, like: Operation) -> SSAValue:
    argument = block.insert_arg(i1, len(block.args))
    argument.location = like.location
    return argument


def _false(before: Operation) -> SSAValue:
    false = arith.ConstantOp(IntegerAttr(0, i1))
    insert_like([false], InsertPoint.before(before), before)
    return false.result


def _negated(value: SSAValue, before: Operation) -> SSAValue:
    true = arith.ConstantOp(IntegerAttr(1, i1))
    negated = arith.XOrIOp(value, true)
    insert_like([true, negated], InsertPoint.before(before), before)
    return negated.result


def _pass(op: Operation, value: SSAValue, segment: int = -1) -> None:
    """Add `value` to the operands of `op`, at the end of that group if it has several."""
    position = len(op.operands)
    if SEGMENTS in op.properties:
        listed: Any = op.properties[SEGMENTS]
        sizes = [*array_ints(listed)]
        position = sum(sizes[:segment]) + sizes[segment]
        sizes[segment] += 1
        op.properties[SEGMENTS] = int_array(tuple(sizes), 32)
    op.operands = [*op.operands[:position], value, *op.operands[position:]]
