"""The `ub` dialect."""

from xdsl.dialects.ub import PoisonAttr

from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.properties import Property
from xdsl_kernelgen.opdefs.traits.effects import PURE, TERMINATOR, UNKNOWN

OPS = TableDialect(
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
        "unreachable": Row(UNKNOWN, Form("$attrs"), TERMINATOR),
    },
)
