"""IREE's `flow` dialect: dispatches, executables and tensor ops."""

from xdsl_kernelgen.dialects.flow.dispatches import DispatchOp
from xdsl_kernelgen.dialects.tables import flow_collectives, flow_dispatches, flow_tensors
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.opdefs.row import TableDialect
from xdsl_kernelgen.opdefs.traits.effects import Streamable

__all__ = ["DispatchOp", "Flow", "Streamable"]

Flow = TableDialect(
    "flow",
    [DispatchOp],
    {**flow_dispatches.ROWS, **flow_tensors.ROWS, **flow_collectives.ROWS},
    lambda: opaque_classes("flow", "channel dispatch.tensor", "parameter.named"),
)
