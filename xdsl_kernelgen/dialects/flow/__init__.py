"""IREE's `flow` dialect: dispatches, executables and tensor ops."""

from xdsl_kernelgen.dialects.base import OpTable
from xdsl_kernelgen.dialects.flow import collectives, dispatches, tensors
from xdsl_kernelgen.dialects.flow.dispatches import DispatchOp
from xdsl_kernelgen.dialects.flow.traits import Streamable
from xdsl_kernelgen.ir.opaque import opaque_classes

__all__ = ["OPS", "DispatchOp", "Streamable"]

OPS = OpTable(
    "flow",
    [DispatchOp],
    {**dispatches.ROWS, **tensors.ROWS, **collectives.ROWS},
    lambda: opaque_classes("flow", "channel dispatch.tensor", "parameter.named"),
)
