"""XLA's ops on buffers. An op has no results: it writes into the last of its operands."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from xdsl.dialects.builtin import I64, IntegerAttr, i1, i64
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    OpDef,
    operand_def,
    opt_attr_def,
    region_def,
    traits_def,
    var_operand_def,
    var_region_def,
)
from xdsl.parser import Parser
from xdsl.traits import IsTerminator, Pure, RecursiveMemoryEffect

from xdsl_kernelgen.dialects.shared import hlo
from xdsl_kernelgen.ir.attributes import element_type, int_attr, is_buffer
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.edits import OpT, operands_of
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.opdefs.base import BUFFER, op_definition
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.traits.checks import VerifiedByTypes
from xdsl_kernelgen.opdefs.traits.effects import STATEFUL, reads, updates, writes
from xdsl_kernelgen.opdefs.traits.regions import Loop, RunsRegions


@op_definition
class TerminatorOp(IRDLOperation):
    """Ends a region, or a whole function: `"lmhlo.terminator"() : () -> ()`."""

    name = "lmhlo.terminator"

    traits = traits_def(IsTerminator(), Pure(), VerifiedByTypes())

    def __init__(self) -> None:
        super().__init__()


def ends_region(op: Operation) -> bool:
    """Whether `op` leaves a region of a loop, a case or a fusion."""
    return isinstance(op, TerminatorOp) or (op.name == "mhlo.return" and not op.operands)


def _verify_regions(op: Operation) -> None:
    for region in op.regions:
        entry = region.first_block
        require(entry and not entry.args, "needs a block, with no arguments, in each region")
        for block in region.blocks:
            last = block.last_op
            fits = last is not None and (ends_region(last) or last.successors)
            require(fits, f"needs each region to end in '{TerminatorOp.name}'")


@op_definition
class WhileOp(IRDLOperation):
    """Runs `cond`, which fills the predicate buffer, and then `body` for as long as that is true.

    With a `trip_count`, `body` runs that often and `cond` does not run.

    "lmhlo.while"(%predicate) ({ ... }, { ... }) {trip_count = 3} : (memref<i1>) -> ()
    """

    name = "lmhlo.while"

    predicates = var_operand_def(BUFFER)
    trip_count_attr = opt_attr_def(IntegerAttr[I64], attr_name="trip_count")
    cond = region_def()
    body = region_def()

    traits = traits_def(updates("predicates"), RecursiveMemoryEffect(), Loop(lambda _: []))

    def __init__(
        self, predicate: SSAValue, cond: Region, body: Region, trip_count: int | None = None
    ) -> None:
        attributes = {} if trip_count is None else {"trip_count": IntegerAttr(trip_count, i64)}
        super().__init__(operands=[[predicate]], attributes=attributes, regions=[cond, body])

    @property
    def trip_count(self) -> int | None:
        return int_attr(self, "trip_count")

    def verify_(self) -> None:
        _verify_regions(self)
        require(all(element_type(t) == i1 for t in self.operand_types), "needs a buffer of i1")


@op_definition
class CaseOp(IRDLOperation):
    """Runs the region that `index` picks, or else the last: `"lmhlo.case"(%i) ({...}, {...})`."""

    name = "lmhlo.case"

    index = operand_def(BUFFER)
    branches = var_region_def()

    traits = traits_def(reads("index"), RecursiveMemoryEffect(), RunsRegions())

    def __init__(self, index: SSAValue, *branches: Region) -> None:
        super().__init__(operands=[index], regions=[branches])

    def verify_(self) -> None:
        require(self.branches, "needs at least one region")
        _verify_regions(self)


@op_definition
class FusionOp(IRDLOperation):
    """Ops that become one kernel, and name their own buffers: `"lmhlo.fusion"() ({...})`."""

    name = "lmhlo.fusion"

    body = region_def()

    traits = traits_def(RecursiveMemoryEffect(), RunsRegions())

    def __init__(self, body: Region) -> None:
        super().__init__(regions=[body])

    def verify_(self) -> None:
        _verify_regions(self)


class _OnBuffers(Syntax):
    """The `inputs` and then the `outputs` of an `lmhlo` op, which has no results.

    `inputs` may be `None` for any number. With `repeats`, the two are in that proportion.
    """

    is_read = is_written = False

    def __init__(self, inputs: int | None, outputs: int = 1, repeats: bool = False) -> None:
        self.inputs, self.outputs, self.repeats = inputs, outputs, repeats

    def bind(self, definition: OpDef) -> None:
        self.inputs = len(definition.operands) - self.outputs

    def parts(self, op: Operation) -> Mapping[str, Sequence[SSAValue]]:
        operands, outputs = operands_of(op), self.outputs
        if self.repeats:
            outputs *= len(operands) // (outputs + (self.inputs or 0))
        split = len(operands) - outputs
        return {"inputs": operands[:split], "outputs": operands[split:]}

    def check(self, op: Operation) -> None:
        require(not op.results, "has no results")
        require(all(map(is_buffer, op.operands)), "takes only buffers")
        given, needed = len(op.operands), (self.inputs or 0) + self.outputs
        if self.repeats:
            require(given % needed == 0, f"needs a multiple of {needed} operands, not {given}")
        else:
            fits = given >= needed if self.inputs is None else given == needed
            require(fits, f"needs {needed} operands, not {given}")


class _Convolution(_OnBuffers):
    is_read = True

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        return hlo.CONVOLUTION.parse(parser, cls)


_COMPUTES = (reads("inputs"), writes("outputs"))


class _Unary(IRDLOperation):
    """The base of the ops that compute the buffer `output` from one other."""

    source = operand_def(BUFFER)
    output = operand_def(BUFFER)

    traits = traits_def(*_COMPUTES, VerifiedByTypes())

    SYNTAX: ClassVar = _OnBuffers(None)

    def __init__(self, source: SSAValue, output: SSAValue) -> None:
        super().__init__(operands=[source, output])


class _Binary(IRDLOperation):
    """The base of the ops that compute the buffer `output` from two others."""

    lhs = operand_def(BUFFER)
    rhs = operand_def(BUFFER)
    output = operand_def(BUFFER)

    traits = traits_def(*_COMPUTES, VerifiedByTypes())

    SYNTAX: ClassVar = _OnBuffers(None)

    def __init__(
        self, lhs: SSAValue, rhs: SSAValue, output: SSAValue, **attributes: Attribute
    ) -> None:
        super().__init__(operands=[lhs, rhs, output], attributes=attributes)


@op_definition
class CopyOp(_Unary):
    """`"lmhlo.copy"(%source, %output)`."""

    name = "lmhlo.copy"


@op_definition
class TanhOp(_Unary):
    """`"lmhlo.tanh"(%source, %output)`."""

    name = "lmhlo.tanh"


@op_definition
class AddOp(_Binary):
    """`"lmhlo.add"(%lhs, %rhs, %output)`."""

    name = "lmhlo.add"


@op_definition
class DotOp(_Binary):
    """A matrix product: `"lmhlo.dot"(%lhs, %rhs, %output) {dot_dimension_numbers = ...}`."""

    name = "lmhlo.dot"


@op_definition
class CompareOp(_Binary):
    """`"lmhlo.compare"(%lhs, %rhs, %output) {comparison_direction = ...}`."""

    name = "lmhlo.compare"


def _computes(inputs: int | None, outputs: int = 1, repeats: bool = False) -> Row:
    """An op that reads its first `inputs` operands and writes the others."""
    return Row(_COMPUTES, _OnBuffers(inputs, outputs, repeats), (RunsRegions(),))


LMHLO = TableDialect(
    "lmhlo",
    [AddOp, CaseOp, CompareOp, CopyOp, DotOp, FusionOp, TanhOp, TerminatorOp, WhileOp],
    {
        "constant iota": _computes(0),
        f"""{hlo.UNARY} broadcast broadcast_in_dim cholesky dynamic_iota fft reduce_precision
        reverse slice transpose""": _computes(1),
        f"""{hlo.BINARY} complex divide dot_general dynamic_bitcast
        dynamic_broadcast_in_dim dynamic_reshape gather pad remainder
        triangular_solve""": _computes(2),
        "convolution": Row(_COMPUTES, _Convolution(2), (RunsRegions(),)),
        "clamp dynamic_conv dynamic_gather select select_and_scatter": _computes(3),
        "real_dynamic_slice": _computes(4),
        "batch_norm_inference dynamic_pad": _computes(5),
        "batch_norm_training": _computes(3, outputs=3),
        "batch_norm_grad": _computes(5, outputs=3),
        "concatenate dynamic_slice map": _computes(None),
        # The GPU back end updates these in place, so what the output held may survive.
        "dynamic-update-slice scatter": Row(
            (reads("inputs"), updates("outputs")), _OnBuffers(None), (RunsRegions(),)
        ),
        "reduce reduce_window": _computes(2, repeats=True),
        "sort": _computes(1, repeats=True),
        """all_gather all_reduce all_to_all collective_permute custom_call infeed outfeed
        partition_id recv reduce_scatter replica_id rng_get_and_update_state send""": Row(STATEFUL),
    },
    lambda: opaque_classes("lmhlo", attributes="custom_call_target_arg_mapping"),
)
