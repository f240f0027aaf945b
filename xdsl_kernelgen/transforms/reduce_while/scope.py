"""The loops and branches that a pass sees through, and the values that each passes along."""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import TupleType
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen.analysis.regions import carried_by, how_regions_run, passed_by, senders_of
from xdsl_kernelgen.dialects import tf, tfl
from xdsl_kernelgen.opdefs.facts import op_class
from xdsl_kernelgen.opdefs.traits.regions import Branches, Carried, Loop

TF_WHILE = op_class("tf.While")
"""The one loop that has no regions. It names the functions of its condition and its body."""

_TOKENS = "!stablehlo.token", "!mhlo.token"


class Structure(NamedTuple):
    """A loop or a branch: the lists of values that it passes along, and its terminators."""

    is_loop: bool
    carried: Sequence[Carried]
    terminators: Sequence[Operation]

    def controls(self, op: Operation) -> dict[Operation, tuple[SSAValue, ...]]:
        """For `op` and each terminator, the operands that are not passed along, such as bounds."""
        controls = {each: tuple(each.operands) for each in (op, *self.terminators)}
        for carried in self.carried:
            for sender in senders_of(carried):
                first_passed = len(sender.operands) - len(passed_by(sender, carried))
                controls[sender] = controls[sender][:first_passed]
        return controls


def structure_of(op: Operation, only_tfl: bool) -> Structure | None:
    """`None` for any other op, and for one that is not as its trait says, as in an old file."""
    if only_tfl and not isinstance(op, tfl.WhileOp | tfl.IfOp | tf.IfRegionOp):
        return None
    if isinstance(op, TF_WHILE):
        return Structure(True, [Carried([op], [op.results])], ())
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
