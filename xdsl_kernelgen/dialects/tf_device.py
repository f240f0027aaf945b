"""TensorFlow's regions of ops that are placed on a device together."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import ClassVar

from xdsl.dialects.builtin import DictionaryAttr, IntegerAttr, StringAttr
from xdsl.ir import Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    attr_def,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_region_def,
    var_result_def,
)

from xdsl_kernelgen.ir.attributes import SEGMENTS, int_array
from xdsl_kernelgen.ir.checks import SymbolLookup, require, yielded
from xdsl_kernelgen.ir.walk import final_types
from xdsl_kernelgen.opdefs.base import Terminator, any_version
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.form import YIELD_FORM, Form
from xdsl_kernelgen.opdefs.syntax.functions import callee_type
from xdsl_kernelgen.opdefs.syntax.replicate import Replicate
from xdsl_kernelgen.opdefs.traits.checks import VerifiedByTypes
from xdsl_kernelgen.opdefs.traits.effects import STATEFUL, calls


@any_version
@irdl_op_definition
class ReturnOp(Terminator):
    name = "tf_device.return"

    traits = traits_def(VerifiedByTypes())

    SYNTAX: ClassVar = YIELD_FORM


def _verify_results(op: Operation) -> None:
    """The results are what the regions return. Shape inference may refine one side only."""
    count = sum(len(yielded(region, ReturnOp.name, 0)) for region in op.regions)
    require(count == len(op.results), f"has {len(op.results)} results but returns {count}")


@any_version
@irdl_op_definition
class ClusterOp(IRDLOperation):
    """Ops that are compiled as one unit. They may use values from outside."""

    name = "tf_device.cluster"

    outputs = var_result_def()
    body = region_def("single_block")

    traits = traits_def(*STATEFUL)

    def __init__(self, body: Region) -> None:
        super().__init__(result_types=[final_types(body)], regions=[body])

    def verify_(self) -> None:
        _verify_results(self)


@any_version
@irdl_op_definition
class LaunchOp(IRDLOperation):
    """Ops that run on one named device."""

    name = "tf_device.launch"

    outputs = var_result_def()
    device = attr_def(StringAttr)
    body = region_def("single_block")

    traits = traits_def(*STATEFUL)

    def __init__(self, device: str, body: Region) -> None:
        attributes = {"device": StringAttr(device)}
        super().__init__(result_types=[final_types(body)], attributes=attributes, regions=[body])

    def verify_(self) -> None:
        _verify_results(self)


@any_version
@irdl_op_definition
class ParallelExecuteOp(IRDLOperation):
    """Regions that run at the same time."""

    name = "tf_device.parallel_execute"

    outputs = var_result_def()
    bodies = var_region_def("single_block")

    traits = traits_def(*STATEFUL)

    def __init__(self, *regions: Region) -> None:
        types = [type for region in regions for type in final_types(region)]
        super().__init__(result_types=[types], regions=[regions])

    def verify_(self) -> None:
        require(self.bodies, "needs at least one region")
        _verify_results(self)


@any_version
@irdl_op_definition
class ReplicateOp(IRDLOperation):
    """Runs its region `n` times. Each replica gets one value of each replicated input."""

    name = "tf_device.replicate"

    inputs = var_operand_def()
    """`n` values for each replicated argument of the body, and then one for each packed one."""
    outputs = var_result_def()
    n = prop_def(IntegerAttr)
    devices = opt_prop_def(DictionaryAttr)
    body = region_def("single_block")

    traits = traits_def(*STATEFUL)

    SYNTAX: ClassVar = Replicate()

    def __init__(
        self,
        n: int,
        replicated: Sequence[Sequence[SSAValue]],
        packed: Sequence[SSAValue],
        body: Region,
    ) -> None:
        sizes = int_array((n * len(replicated), len(packed)), 32)
        super().__init__(
            operands=[[*chain.from_iterable(replicated), *packed]],
            result_types=[[type for type in final_types(body) for _ in range(n)]],
            properties={"n": IntegerAttr(n, 32), SEGMENTS: sizes},
            regions=[body],
        )


def _verify_cluster_func(op: Operation, lookup: SymbolLookup) -> None:
    """Only the name: the partitioner gives the function the shapes of one shard."""
    callee_type(op.get_attr_or_prop("func"), lookup)


_RUNS_FUNCTION = (*STATEFUL, *calls("func"))

TFDevice = TableDialect(
    "tf_device",
    [ClusterOp, LaunchOp, ParallelExecuteOp, ReplicateOp, ReturnOp],
    {
        "cluster_func": Row(_RUNS_FUNCTION, verify_symbols=_verify_cluster_func),
        "launch_func": Row(_RUNS_FUNCTION),
        "remote_run": Row(
            STATEFUL,
            Form(
                " $host.string $callee.ref($arguments)$attrs : $signature", "*arguments", "*results"
            ),
        ),
        "send": Row(
            STATEFUL, Form(" $value $key.string $dst_host.string$attrs : $value.type", "value")
        ),
        "receive": Row(
            STATEFUL, Form(" $key.string $src_host.string$attrs : $value.type", "", "value")
        ),
    },
)
