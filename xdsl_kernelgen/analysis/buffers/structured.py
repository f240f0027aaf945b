"""Which elements a linalg op reads and writes in each iteration of its loops."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.buffers import FIRST, Indexing, Structured
from xdsl_kernelgen.opdefs.traits.effects import Usage


def _indexing(op: Operation) -> Indexing | None:
    structured = facts.trait_of(op, Structured)
    return structured.indexing(op) if structured else None


def _yield_of(op: Operation) -> Operation:
    """The `linalg.yield`, which has an operand for each output."""
    block: Any = op.regions[0].first_block
    end: Operation = block.last_op
    return end


def _sizes(operand: Attribute) -> Sequence[layouts.Size]:
    if (layout := layouts.layout_of(operand)) is not None:
        return layout.sizes
    return layouts.known(operand.get_shape()) if isinstance(operand, MemRefType) else ()


def structured_usages(op: Operation) -> list[Usage]:
    """An output whose old elements the payload never looks at is only written."""
    operands, end = operands_of(op), _yield_of(op)
    inputs = len(operands) - len(operands_of(end))
    assert end.parent is not None
    old = end.parent.args[inputs:]
    if not old:  # Before MLIR 22, the payload of `linalg.map` had no argument for its output.
        return [Usage.READS] * inputs + [Usage.WRITES] * (len(operands) - inputs)
    return [Usage.READS] * inputs + [Usage.UPDATES if x.first_use else Usage.WRITES for x in old]


def _loops(op: Operation, indexing: Indexing, index: int) -> list[int] | None:
    """The loops that run over the dimensions of an operand, but for those of size 1.

    `None` unless they reach each of its elements, and each in one way.
    """
    sizes, subscripts = _sizes(operands_of(op)[index].type), indexing.subscripts[index]
    if len(sizes) != len(subscripts):
        return None
    loops = []
    for size, loop in zip(sizes, subscripts, strict=True):
        if loop is None or (size != 1 and (loop == FIRST or subscripts.count(loop) > 1)):
            return None
        if size != 1:
            loops.append(loop)
    return loops


def visits_each_element_once(op: Operation, index: int) -> bool:
    """Whether the iterations of `op` and the elements of its operand `index` go one to one."""
    indexing = _indexing(op)
    return indexing is not None and _is_one_to_one(op, indexing, index)


def _is_one_to_one(op: Operation, indexing: Indexing, index: int) -> bool:
    if _loops(op, indexing, index) is None:
        return False
    others = set(range(indexing.loops)).difference(indexing.subscripts[index])
    if others:  # Each must take exactly one iteration.
        for value, subscripts in zip(operands_of(op), indexing.subscripts, strict=True):
            dimensions = zip(_sizes(value.type), subscripts, strict=False)
            others.difference_update(loop for size, loop in dimensions if size == 1)
    return not others


def maps_element_to_element(op: Operation, read: int, written: int) -> bool:
    """Whether each iteration reads one operand just where it writes the other, and nowhere else.

    The two may then be one buffer, since no iteration sees what another has written.
    """
    indexing = _indexing(op)
    if indexing is None or not _is_one_to_one(op, indexing, written):
        return False
    return _loops(op, indexing, read) == _loops(op, indexing, written)


def repeats_its_input(op: Operation) -> bool:
    """Whether the loops of the first operand are only some of those of the second."""
    if (indexing := _indexing(op)) is None:
        return False
    read, written = _loops(op, indexing, 0), _loops(op, indexing, 1)
    return read is not None and written is not None and set(read) < set(written)


def has_equal_subscripts(op: Operation) -> bool:
    """Whether all of the operands are indexed alike, so that they have one shape."""
    indexing = _indexing(op)
    return indexing is not None and len(set(indexing.subscripts)) == 1


def passed_through(op: Operation) -> SSAValue | None:
    """The one value that a payload yields, if it does nothing else.

    That is an input of `op`, or a scalar from outside it.
    """
    if not facts.trait_of(op, Structured) or op.get_attr_or_prop("library_call") is not None:
        return None
    end = _yield_of(op)
    if end.prev_op is not None or len(operands_of(end)) != 1:
        return None
    (value,) = operands_of(end)
    if not isinstance(value, BlockArgument) or value.block is not end.parent:
        return None if is_buffer(value) else value
    inputs = operands_of(op)[:-1]
    return inputs[value.index] if value.index < len(inputs) else None
