"""Makes a region isolated from above, so that it can become the body of a function."""

from collections.abc import Sequence

from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from xdsl_kernelgen.dialects.tfrt import RepeatI32Op
from xdsl_kernelgen.ir.edits import copy_constant, replace_operands
from xdsl_kernelgen.ir.walk import block_ops
from xdsl_kernelgen.opdefs.facts import is_constant


class OpenRegion:
    """A region, and the values that it takes from outside, in the order that MLIR finds them."""

    def __init__(self, region: Region) -> None:
        self._region = region
        self._ops: list[Operation] = []
        self._defined: set[SSAValue] = set()
        self._scan(region)
        self.constants: list[Operation] = []
        """The constants that it uses. These are made again, not passed in."""
        self.captures: list[SSAValue] = []
        """The other values."""
        for value in dict.fromkeys(value for op in self._ops for value in op.operands):
            if value in self._defined:
                continue
            if isinstance(value, OpResult) and is_constant(value.op):
                self.constants.append(value.op)
            else:
                self.captures.append(value)

    def _scan(self, region: Region) -> None:
        for block in region.blocks:
            self._defined.update(block.args)
            for op in block_ops(block):
                # An inner loop that has been lowered captures nothing, and is not read again.
                if not isinstance(op, RepeatI32Op):
                    for inner in op.regions:
                        self._scan(inner)
                self._defined.update(op.results)
                self._ops.append(op)

    def isolate(self, arguments: Sequence[SSAValue]) -> Region:
        """Move the ops to a new region that takes `arguments`, which include all the captures."""
        entry = Block(arg_types=[value.type for value in arguments])
        inside: dict[SSAValue, SSAValue] = dict(zip(arguments, entry.args, strict=True))
        for constant in self.constants:
            copy = copy_constant(constant)
            entry.add_op(copy)
            inside[constant.results[0]] = copy.results[0]
        for op in self._ops:
            replace_operands(op, inside)
        old_entry = self._region.detach_block(0)
        entry.add_ops([old_entry.detach_op(op) for op in block_ops(old_entry)])
        isolated = Region(entry)
        self._region.move_blocks(isolated)
        return isolated
