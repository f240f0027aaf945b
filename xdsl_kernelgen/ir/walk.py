"""Walks that take linear time at any depth. xDSL's own yield each op through every level."""

from collections.abc import Callable, Iterator, Sequence

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue


def child_blocks(op: Operation) -> list[Block]:
    blocks = []
    for region in op.regions:
        block = region._first_block
        while block is not None:
            blocks.append(block)
            block = block._next_block
    return blocks


def block_ops(block: Block) -> list[Operation]:
    ops, op = [], block._first_op
    while op is not None:
        ops.append(op)
        op = op._next_op
    return ops


def final_types(region: Region) -> Sequence[Attribute]:
    """The operand types of the last op of `region`."""
    last = region.last_block.last_op if region.last_block else None
    return last.operand_types if last else ()


def walk(root: Operation, enter: Callable[[Operation], bool] | None = None) -> Iterator[Operation]:
    """`root` and every op in it, in the order of the text. `enter` picks the ops to look into."""
    pending = [root]
    while pending:
        op = pending.pop()
        yield op
        if op.regions and (enter is None or enter(op)):
            for block in reversed(child_blocks(op)):
                inner = block._last_op
                while inner is not None:
                    pending.append(inner)
                    inner = inner._prev_op


class Captures:
    """The values that an op's regions use and that are defined outside it, in order of first use.

    Answers are remembered, so asking about every op of a nest looks at each op once. Use a new
    instance after changing the IR.
    """

    def __init__(self) -> None:
        self._known: dict[Operation, tuple[SSAValue, ...]] = {}

    def of(self, op: Operation) -> tuple[SSAValue, ...]:
        if not op.regions:
            return ()
        if op not in self._known:
            used: dict[int, SSAValue] = {}
            defined: set[int] = set()
            for block in child_blocks(op):
                defined.update(map(id, block.args))
                for inner in block_ops(block):
                    defined.update(map(id, inner.results))
                    for value in inner._operands + self.of(inner):
                        used.setdefault(id(value), value)
            self._known[op] = tuple(value for key, value in used.items() if key not in defined)
        return self._known[op]
