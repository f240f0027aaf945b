"""The `ub` dialect."""

from xdsl.dialects.ub import PoisonAttr

from xdsl_kernelgen.dialects.tables.row import Row, TableDialect
from xdsl_kernelgen.dialects.traits import PURE, TERMINATOR, UNKNOWN
from xdsl_kernelgen.syntax.directives import Property
from xdsl_kernelgen.syntax.form import Form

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
