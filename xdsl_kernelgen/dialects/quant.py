"""Quantized types, which stay text so that every digit of a scale survives, and their casts."""

from xdsl_kernelgen.dialects.base import OpTable, Row
from xdsl_kernelgen.dialects.effects import PURE
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.syntax.form import Form

_CAST = Form(" $input$attrs : $input.type to $result.type", "input", "result")

OPS = OpTable(
    "quant",
    rows={"qcast dcast scast": Row(PURE, _CAST)},
    attributes=lambda: opaque_classes("quant", "uniform any calibrated"),
)
