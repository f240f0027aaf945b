"""The loops and branches that a pass sees through, and the values that each passes along."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import TupleType
from xdsl.ir import Attribute, Operation, Region

from xdsl_kernelgen.dialects import tf, tfl
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.regions import Branches, Carried, Loop

_TOKENS = "!stablehlo.token", "!mhlo.token"


class Structure(NamedTuple):
    """A loop or a branch: the lists of values that it passes along, and its terminators."""

    is_loop: bool
    carried: Sequence[Carried]
    terminators: Sequence[Operation]


def structure_of(op: Operation, only_tfl: bool) -> Structure | None:
    """`None` for any other op, and for one that is not as its trait says, as in an old file."""
    if only_tfl and not isinstance(op, tfl.WhileOp | tfl.IfOp | tf.IfRegionOp):
        return None
    loop = facts.trait_of(op, Loop)
    if not loop and not facts.trait_of(op, Branches):
        return None
    regions = [region for region in op.regions if loop or region.first_block]
    ends = [r.block.last_op for r in regions if r.first_block and r.first_block is r.last_block]
    terminators = [end for end in ends if end and not end.results and not end.regions]
    if not regions or len(terminators) < len(regions):
        return None
    carried = loop.carried(op) if loop else [Carried(regions, [op.results])]
    return Structure(bool(loop), carried, terminators) if all(map(_fits, carried)) else None


def _fits(carried: Carried) -> bool:
    count = len(carried.receivers[0])
    all_receive = all(len(values) == count for values in carried.receivers)
    return all_receive and all(len(op.operands) >= count for op in senders_of(carried))


def senders_of(carried: Carried) -> list[Operation]:
    """Its senders, with the terminator of each region in the place of that region."""
    ops = (each.block.last_op if isinstance(each, Region) else each for each in carried.senders)
    return [op for op in ops if op is not None]


def is_token(value_type: Attribute) -> bool:
    """Whether a value of this type puts effects in order."""
    if isinstance(value_type, TupleType):
        return any(map(is_token, value_type.types))
    is_builtin = value_type.name.startswith(("builtin.", "tensor", "memref"))
    return not is_builtin and str(value_type) in _TOKENS
