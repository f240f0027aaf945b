"""Builds and edits ops in linear time. Where xDSL's own calls are slow, these set its fields."""

from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from operator import attrgetter
from typing import Any, TypeVar

from xdsl.dialects.builtin import UNKNOWN_LOC
from xdsl.ir import (
    Attribute,
    Block,
    BlockArgument,
    Operation,
    OpResult,
    Region,
    SSAValue,
    SSAValues,
    Use,
)
from xdsl.rewriter import InsertPoint, Rewriter

OpT = TypeVar("OpT", bound=Operation)
ValueT = TypeVar("ValueT", OpResult, BlockArgument)

operands_of: Callable[[Operation], tuple[SSAValue, ...]] = attrgetter("_operands")
"""`op.operands`, without the view that xDSL makes on each call."""


def build(
    cls: type[OpT],
    operands: Sequence[SSAValue] = (),
    result_types: Sequence[Attribute] = (),
    properties: Mapping[str, Attribute] = {},
    attributes: Mapping[str, Attribute] = {},
    regions: Sequence[Region] = (),
    successors: Sequence[Block] = (),
) -> OpT:
    """A quick `cls.create`. It skips `__post_init__`, which adds defaults that MLIR does not."""
    op = object.__new__(cls)
    uses = []
    for index, value in enumerate(operands):
        first = value.first_use
        use = value.first_use = Use(op, index, None, first)
        if first is not None:
            first._prev_use = use
        uses.append(use)
    results: list[Any] = [OpResult(each, op, index) for index, each in enumerate(result_types)]
    op._operands = SSAValues(operands)
    op._operand_uses = tuple(uses)
    op.results = SSAValues(results)
    op.properties = {**properties}
    op.attributes = {**attributes}
    op.location = UNKNOWN_LOC
    if successors:
        op.successors = successors
    if regions:
        op.regions = tuple(regions)
        for region in regions:
            region.parent = op
    return op


def set_arguments(block: Block, types: Sequence[Attribute]) -> None:
    """Give a new block its arguments."""
    arguments = [BlockArgument(each, block, index, UNKNOWN_LOC) for index, each in enumerate(types)]
    block._args = tuple(arguments)


def copy_constant(op: Operation) -> Operation:
    """`op.clone()`, for an op with one result and no operands or regions."""
    (result,) = op.results
    copy = build(type(op), (), (result.type,), op.properties, op.attributes)
    copy.location = op.location
    copy.results[0]._name = result._name
    return copy


def append_op(block: Block, op: Operation) -> None:
    """`block.add_op`, without its walk up to the root."""
    last = block._last_op
    op.parent = block
    op._prev_op = last
    op._next_op = None
    if last is None:
        block._first_op = op
    else:
        last._next_op = op
    block._last_op = op


def insert_like(ops: Sequence[Operation], point: InsertPoint, like: Operation) -> None:
    """Insert new ops, and give them the location of `like`."""
    for op in ops:
        op.location = like.location
    Rewriter.insert_op(ops, point)


def move_to_front(block: Block, ops: Sequence[Operation]) -> None:
    """Put `ops`, which are in `block`, at its start in this order."""
    # For each op that it inserts, xDSL walks up through every region around the block.
    region, block.parent = block.parent, None
    for op in ops:
        block.detach_op(op)
    Rewriter.insert_op(ops, InsertPoint.at_start(block))
    block.parent = region


def replace_operands(op: Operation, replacements: Mapping[SSAValue, SSAValue]) -> bool:
    """Swap each operand of `op` that has a replacement, and return whether there was any."""
    if replacements.keys().isdisjoint(op._operands):
        return False
    old = op._operands
    op._operands = SSAValues([replacements.get(value, value) for value in old])
    for before, after, use in zip(old, op._operands, op._operand_uses, strict=True):
        if after is not before:
            before.remove_use(use)
            after.add_use(use)
    return True


def _renumbered(values: Sequence[ValueT], mask: Sequence[int]) -> tuple[ValueT, ...]:
    kept = tuple(compress(values, mask))
    for index, value in enumerate(kept):
        value.index = index
    return kept


def add_result(op: Operation, result_type: Attribute) -> None:
    results: list[Any] = [*op.results, OpResult(result_type, op, len(op.results))]
    op.results = SSAValues(results)


def keep_results(op: Operation, mask: Sequence[int]) -> None:
    """Drop the results of `op` whose entry in `mask` is false. They must have no uses."""
    op.results = SSAValues(_renumbered(op.results, mask))


def keep_arguments(block: Block, mask: Sequence[int]) -> None:
    """Drop the arguments of `block` whose entry in `mask` is false. They must have no uses."""
    block._args = _renumbered(block.args, mask)
