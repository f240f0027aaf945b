"""XLA's ops on buffers. An op has no results: it writes into the last of its operands."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from xdsl.dialects.builtin import DenseArrayBase, IntegerAttr, i1, i64
from xdsl.ir import Operation, Region, SSAValue

from xdsl_kernelgen.dialects import mhlo
from xdsl_kernelgen.dialects.base import TERMINATOR, DialectOp, OpTable, Row
from xdsl_kernelgen.dialects.effects import MODIFY, PURE, READ, WRITE, Effects, Kind, memory
from xdsl_kernelgen.ir.attributes import MEMREFS, SEGMENTS, array_ints, element_type, int_attr
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.syntax import hlo


class TerminatorOp(DialectOp):
    """Ends a region, or a whole function."""

    name = "lmhlo.terminator"
    row = Row(PURE, traits=TERMINATOR)

    def __init__(self) -> None:
        super().__init__()

    def verify_(self) -> None:
        require(not (self.operands or self.results or self.regions), "has no operands or results")


def ends_region(op: Operation) -> bool:
    """Whether `op` leaves a region of a loop, a case or a fusion."""
    return op.name in (TerminatorOp.name, "mhlo.return") and not op.operands


def _verify_buffers(op: Operation) -> None:
    require(not op.results, "has no results")
    require(all(type.__class__ in MEMREFS for type in op.operand_types), "takes only buffers")


def _verify_control_flow(op: Operation) -> None:
    _verify_buffers(op)
    for region in op.regions:
        entry = region.first_block
        require(entry and not entry.args, "needs a block, with no arguments, in each region")
        for block in region.blocks:
            last = block.last_op
            fits = last is not None and (ends_region(last) or last.successors)
            require(fits, f"needs each region to end in '{TerminatorOp.name}'")


class WhileOp(DialectOp):
    """Runs `cond`, which fills the predicate buffer, and then `body` for as long as that is true.

    With a `trip_count`, `body` runs that often and `cond` does not run.
    """

    name = "lmhlo.while"
    row = Row(memory("m*"))

    def __init__(
        self, predicate: SSAValue, cond: Region, body: Region, trip_count: int | None = None
    ) -> None:
        attributes = {} if trip_count is None else {"trip_count": IntegerAttr(trip_count, i64)}
        super().__init__(operands=(predicate,), attributes=attributes, regions=(cond, body))

    @property
    def cond(self) -> Region:
        return self.regions[0]

    @property
    def body(self) -> Region:
        return self.regions[1]

    @property
    def trip_count(self) -> int | None:
        return int_attr(self, "trip_count")

    def verify_(self) -> None:
        require(len(self.regions) == 2, "has two regions: the condition and the body")
        _verify_control_flow(self)
        require(all(element_type(t) == i1 for t in self.operand_types), "needs a buffer of i1")
        count = self.get_attr_or_prop("trip_count")
        fits = count is None or (isinstance(count, IntegerAttr) and count.type == i64)
        require(fits, "needs 'trip_count' to be an integer of type i64")


class CaseOp(DialectOp):
    """Runs the region that `index` picks, or the last one if it is out of range."""

    name = "lmhlo.case"
    row = Row(memory(READ))

    def __init__(self, index: SSAValue, *branches: Region) -> None:
        super().__init__(operands=(index,), regions=branches)

    def verify_(self) -> None:
        require(len(self.operands) == 1 and self.regions, "needs an index and at least one region")
        _verify_control_flow(self)


class FusionOp(DialectOp):
    """Ops that become one kernel. They name the buffers that they read and write themselves."""

    name = "lmhlo.fusion"
    row = Row(memory(""))

    def __init__(self, body: Region) -> None:
        super().__init__(regions=(body,))

    def verify_(self) -> None:
        require(len(self.regions) == 1 and not self.operands, "has one region and no operands")
        _verify_control_flow(self)


def _verify_count(count: int, op: Operation) -> None:
    _verify_buffers(op)
    require(len(op.operands) == count, f"needs {count} operands, not {len(op.operands)}")


def _fixed(roles: str) -> Row:
    return Row(memory(roles), verify=partial(_verify_count, len(roles)))


def _in_parts(parts: str) -> Callable[[Operation], str]:
    """Roles for operands that come in runs of equal length, one for each letter."""

    def roles(op: Operation) -> str:
        size, rest = divmod(len(op.operands), len(parts))
        return MODIFY * len(op.operands) if rest else "".join(role * size for role in parts)

    return roles


def _custom_call_roles(op: Operation) -> str:
    sizes = op.get_attr_or_prop(SEGMENTS) or op.get_attr_or_prop("operand_segment_sizes")
    counts = array_ints(sizes) if isinstance(sizes, DenseArrayBase) else ()
    if len(counts) != 2 or min(counts) < 0 or sum(counts) != len(op.operands):
        return MODIFY * len(op.operands)
    return READ * counts[0] + WRITE * counts[1]


def _stateful(roles: str | Callable[[Operation], str]) -> Row:
    return Row(Effects(Kind.STATEFUL, roles))


OPS = OpTable(
    "lmhlo",
    (CaseOp, FusionOp, TerminatorOp, WhileOp),
    {
        "constant iota": _fixed("w"),
        f"""{mhlo.UNARY} broadcast broadcast_in_dim cholesky dynamic_iota fft reduce_precision
        reverse slice transpose""": _fixed("rw"),
        f"""{mhlo.BINARY} compare complex divide dot dot_general dynamic_bitcast
        dynamic_broadcast_in_dim dynamic_reshape gather pad remainder
        triangular_solve""": _fixed("rrw"),
        "convolution": _fixed("rrw")._replace(
            syntax=hlo.Spelling(hlo.convolution), prints_generic=True
        ),
        "clamp dynamic_conv dynamic_gather select select_and_scatter": _fixed("rrrw"),
        "real_dynamic_slice": _fixed("rrrrw"),
        "batch_norm_inference dynamic_pad": _fixed("rrrrrw"),
        "batch_norm_training": _fixed("rrrwww"),
        "batch_norm_grad": _fixed("rrrrrwww"),
        "concatenate dynamic_slice map": Row(memory("r*w")),
        # The GPU back end updates these in place, so what the output held may survive.
        "dynamic-update-slice scatter": Row(memory("r*m")),
        "reduce reduce_window": Row(memory(_in_parts("rrw"))),
        "sort": Row(memory(_in_parts("rw"))),
        "all_gather all_reduce all_to_all collective_permute reduce_scatter": _stateful(
            _in_parts("rw")
        ),
        "infeed partition_id recv replica_id": _stateful("w*"),
        "outfeed send": _stateful("r*"),
        "rng_get_and_update_state": _stateful("m"),
        "custom_call": _stateful(_custom_call_roles),
    },
    lambda: opaque_classes("lmhlo", attributes="custom_call_target_arg_mapping"),
)
