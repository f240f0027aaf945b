"""IREE's `hal` dialect."""

from __future__ import annotations

from xdsl_kernelgen.dialects.tables.hal import ROWS
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.opdefs.row import TableDialect

HAL = TableDialect(
    "hal",
    [],
    ROWS,
    lambda: opaque_classes(
        "hal",
        "allocator buffer buffer_view device fence",
        "device.affinity device.promise device.target executable.target",
    ),
)
