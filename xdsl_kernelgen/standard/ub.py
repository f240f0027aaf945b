"""The `ub` dialect."""

from xdsl.dialects.ub import PoisonAttr

from xdsl_kernelgen.dialects.base import TERMINATOR, OpTable, Row
from xdsl_kernelgen.dialects.effects import PURE
from xdsl_kernelgen.syntax.directives import Property
from xdsl_kernelgen.syntax.form import Form

OPS = OpTable(
    "ub",
    rows={
        "poison": Row(
            PURE,
            Form(
                "$attrs[? <$value>?] : $result.type",
                results="result",
                defaults={"value": PoisonAttr()},
                value=Property("value", default=PoisonAttr()),
            ),
        ),
        "unreachable": Row(None, Form("$attrs"), TERMINATOR),
    },
)
