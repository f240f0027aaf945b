"""The loops and branches that a pass sees through, and the values that each passes along."""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import TupleType
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.analysis.regions import carried_by, how_regions_run
from xdsl_kernelgen.dialects import tf, tfl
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
    trait = how_regions_run(op)
    if not isinstance(trait, Loop | Branches) or not (carried := carried_by(op)):
        return None
    regions = [region for region in op.regions if region.first_block]
    ends = [r.block.last_op for r in regions if r.first_block is r.last_block]
    terminators = [end for end in ends if end and not end.results and not end.regions]
    if not regions or len(terminators) < len(regions):
        return None
    return Structure(isinstance(trait, Loop), carried, terminators)


def is_token(value_type: Attribute) -> bool:
    """Whether a value of this type puts effects in order."""
    if isinstance(value_type, TupleType):
        return any(map(is_token, value_type.types))
    is_builtin = value_type.name.startswith(("builtin.", "tensor", "memref"))
    return not is_builtin and str(value_type) in _TOKENS
