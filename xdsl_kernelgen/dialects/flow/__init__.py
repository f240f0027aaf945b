"""IREE's `flow` dialect: executables, dispatches, and the ops on tensors between them."""

from xdsl_kernelgen.dialects.flow import dispatches, executables, rows, tensors
from xdsl_kernelgen.dialects.flow.dispatches import *  # noqa: F403
from xdsl_kernelgen.dialects.flow.executables import *  # noqa: F403
from xdsl_kernelgen.dialects.flow.tensors import *  # noqa: F403
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.opdefs.row import TableDialect
from xdsl_kernelgen.opdefs.traits.effects import Streamable as Streamable

Flow = TableDialect(
    "flow",
    [*dispatches.DISPATCH_OPS, *executables.EXECUTABLE_OPS, *tensors.TENSOR_OPS],
    rows.ROWS,
    lambda: opaque_classes("flow", "channel dispatch.tensor", "parameter.named"),
)
