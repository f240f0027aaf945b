"""Quantized types, which stay text so that every digit of a scale survives, and their casts."""

from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.traits.effects import PURE

_CAST = Form(" $input$attrs : $input.type to $result.type", "input", "result")

Quant = TableDialect(
    "quant",
    rows={"qcast dcast scast": Row(PURE, _CAST)},
    attributes=lambda: opaque_classes("quant", "uniform any calibrated"),
)
