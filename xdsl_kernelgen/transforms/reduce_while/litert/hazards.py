"""When LiteRT could go wrong after one value takes the place of an equal one."""

from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue, Use

from xdsl_kernelgen.analysis.traversal import postorder
from xdsl_kernelgen.dialects import tfl
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.opdefs.facts import is_constant
from xdsl_kernelgen.transforms.reduce_while.functions import ModuleFunctions
from xdsl_kernelgen.transforms.reduce_while.litert.modes import ModeAnalysis
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class Hazards:
    """A module that is no model, and has no `tfl` op, has none."""

    def __init__(self, module: ModuleFunctions, modes: ModeAnalysis) -> None:
        self._modes, functions = modes, module.callees_first
        self._callees = {call: each.callees[call] for each in functions for call in each.callees}
        self._bodies: set[Block | None] = set()
        self._branches: set[Block | None] = set()
        at_risk = [op.parent for op in modes.may_not_fit]
        at_risk += (block for f in functions if f.is_named for block in child_blocks(f.op))
        for op, mode in modes.of.items():
            blocks = [subgraph.block for subgraph in mode.subgraphs]
            (self._bodies if isinstance(op, tfl.WhileOp) else self._branches).update(blocks)
            if mode.at_risk:
                at_risk += blocks
        self._need_their_mode = set(postorder(filter(None, at_risk), self._blocks_run_by))
        """The blocks whose dynamic ops may keep something out of a mode in which it goes wrong."""
        self._entries = {
            each.op
            for each in functions
            if (each.is_entry and module.is_model)
            or (modes.of and "tf.entry_function" in each.op.attributes)
        }

    def _blocks_run_by(self, block: Block) -> list[Block]:
        callees = [each.op for op in block.ops for each in self._callees.get(op, ())]
        return [inner for op in (*block.ops, *callees) for inner in child_blocks(op)]

    def is_output(self, value: SSAValue) -> bool:
        """Whether a model or a branch returns it."""
        ends = (use.operation for use in value.uses if use.operation.next_op is None)
        return any(end.parent in self._branches or end.parent_op() in self._entries for end in ends)

    def require_none(self, old: SSAValue, new: SSAValue, is_invariant: bool) -> None:
        """With `is_invariant`, `new` is what a loop starts with, and may be a constant."""
        if not self._modes.of and not self._entries:
            return
        for use in old.uses:
            if use.operation.next_op is None:
                self._require_safe_result(use, new)
            elif is_invariant:
                self._require_not_prepared(use.operation, new)

    def _require_safe_result(self, use: Use, new: SSAValue) -> None:
        end, around = use.operation, use.operation.parent_op()
        if around is not None and around.name == "tfl.control_node":
            raise Refusal("{op} at {at} must yield all the results of its op", around)
        if around in self._entries:
            raise Refusal("each output of a model needs a tensor of its own")
        if end.parent in self._branches and _is_computed_in(end.parent, new):
            raise Refusal("LiteRT may then not write a result of the branch at {at}", end)
        if end.parent in self._bodies and _is_overwritten_before(use, new):
            raise Refusal("LiteRT may then overwrite a value before it is passed on at {at}", end)

    def _require_not_prepared(self, user: Operation, new: SSAValue) -> None:
        """LiteRT computes and sizes beforehand what depends only on constants and shapes."""
        block = user.parent
        is_a_constant = isinstance(new, OpResult) and is_constant(new.op)
        if not is_a_constant and not _is_computed_in(block, new):
            return
        if block in self._branches:
            raise Refusal("LiteRT may then compute {op} at {at} early, and lose its result", user)
        if block in self._need_their_mode and self._modes.dynamic_ops.get(block):
            raise Refusal("LiteRT may then size {op} at {at} early, and change its mode", user)


def _is_overwritten_before(use: Use, value: SSAValue) -> bool:
    """Whether `value` is an earlier value of the loop whose body returns it, and changes."""
    if not isinstance(value, BlockArgument) or value.block is not use.operation.parent:
        return False
    return value.index < use.index and use.operation.operands[value.index] is not value


def _is_computed_in(block: Block | None, value: SSAValue) -> bool:
    return isinstance(value, OpResult) and value.op.parent is block and not is_constant(value.op)
