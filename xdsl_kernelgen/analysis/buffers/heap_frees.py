"""Where the heap may shrink, though no op frees an operand. A rewrite must not raise its peak."""

from xdsl.dialects import memref
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.ops import defining_op, view_source
from xdsl_kernelgen.analysis.order import Order
from xdsl_kernelgen.analysis.regions import how_regions_run
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.ir.sizes import byte_size
from xdsl_kernelgen.opdefs.traits.regions import RunsOnce


class ImplicitFrees:
    """The ops of one function at which memory may be freed with no `memref.dealloc` in sight.

    A callee or unknown code may free what it has allocated. And MLIR's deallocation pipeline, which
    may run later, frees each buffer at the end of its block, so that block's last op is one too.
    """

    def __init__(self, function: Operation, order: Order) -> None:
        self._function, self._order = function, order
        self._freed_at: dict[Operation, list[SSAValue]] = {}
        self._yielded: dict[Operation, dict[SSAValue, int]] = {}
        """For a terminator, the buffers that its operands are views of, with their positions."""

    def in_order(self) -> list[Operation]:
        return sorted(self._freed_at, key=self._order.start_of)

    def add_call(self, op: Operation) -> None:
        self._freed_at.setdefault(op, [])

    def add_buffer(self, new: SSAValue) -> None:
        """A new buffer lives to the end of its block, unless a branch or a return passes it on."""
        block = defining_op(new).parent
        assert block is not None
        end, around = block.last_op, block.parent_op()
        assert end is not None
        assert around is not None
        if end not in self._yielded:
            self._yielded[end] = {_without_views(each): n for n, each in enumerate(end.operands)}
        position = self._yielded[end].get(new)
        if position is None or end.successors:
            self._freed_at.setdefault(end, []).append(new)
        elif isinstance(how_regions_run(around), RunsOnce) and position < len(around.results):
            self.add_buffer(around.results[position])
        elif around is not self._function:
            self._freed_at.setdefault(end, []).append(new)

    def bytes_freed_at(self, end: Operation) -> int | None:
        """The most that the heap holds of what is freed at `end`, if that is known."""
        freed = self._freed_at[end]
        if not freed or self._order.parallel_loop_at(self._order.start[end]) is not None:
            return None
        total = 0
        for buffer in freed:
            size = byte_size(buffer.type)
            if size is None or not isinstance(buffer.owner, memref.AllocOp):
                return None
            total += size
        carried = len([value for value in end.operands if is_buffer(value)])
        return total * (1 + carried)  # A loop may still hold those of earlier iterations.


def _without_views(value: SSAValue) -> SSAValue:
    while (source := view_source(value)) is not None:
        value = source
    return value
