"""Builds ops by setting xDSL's fields directly, which is several times quicker than `create`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from xdsl.dialects.builtin import UNKNOWN_LOC
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue, SSAValues, Use

OpT = TypeVar("OpT", bound=Operation)

_new = object.__new__


def build(
    cls: type[OpT],
    operands: Sequence[SSAValue] = (),
    result_types: Sequence[Attribute] = (),
    properties: Mapping[str, Attribute] = {},
    attributes: Mapping[str, Attribute] = {},
    regions: Sequence[Region] = (),
    successors: Sequence[Block] = (),
) -> OpT:
    """Like `cls.create`, without the default properties that xDSL adds and MLIR does not."""
    op = cls.create(
        operands=operands,
        result_types=result_types,
        attributes=attributes,
        regions=regions,
        successors=successors,
    )
    op.properties = dict(properties)
    return op


def new_op(
    cls: type[Operation],
    operands: Sequence[SSAValue],
    result_types: Sequence[Attribute],
    properties: dict[str, Attribute],
    attributes: dict[str, Attribute],
) -> Operation:
    """An op that owns the two dictionaries that it is given."""
    op = _new(cls)
    uses = []
    for index, value in enumerate(operands):
        first = value.first_use
        use = value.first_use = Use(op, index, None, first)
        if first is not None:
            first._prev_use = use
        uses.append(use)
    results: list[Any] = [OpResult(type, op, index) for index, type in enumerate(result_types)]
    op._operands = SSAValues(operands)
    op._operand_uses = tuple(uses)
    op.results = SSAValues(results)
    op.properties = properties
    op.attributes = attributes
    op.location = UNKNOWN_LOC
    return op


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
