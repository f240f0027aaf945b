"""IREE's `flow` dialect: dispatches, executables and tensor ops."""

from xdsl_kernelgen.dialects.flow import collectives, dispatches, tensors
from xdsl_kernelgen.dialects.flow.dispatches import DispatchOp
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.opdefs.row import TableDialect
from xdsl_kernelgen.opdefs.traits.effects import Streamable

__all__ = ["DispatchOp", "Flow", "Streamable"]

Flow = TableDialect(
    "flow",
    [DispatchOp],
    {**dispatches.ROWS, **tensors.ROWS, **collectives.ROWS},
    lambda: opaque_classes("flow", "channel dispatch.tensor", "parameter.named"),
)
