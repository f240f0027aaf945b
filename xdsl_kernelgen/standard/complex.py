"""The `complex` dialect, which linalg payloads use."""

from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.traits.effects import CONSTANT, PURE
from xdsl_kernelgen.standard.arith import with_fastmath
from xdsl_kernelgen.standard.common import conversion

OPS = TableDialect(
    "complex",
    rows={
        "conj cos exp expm1 log log1p neg rsqrt sign sin sqrt tan tanh": Row(
            PURE, with_fastmath("$z", "$z.type", "z", "result:z")
        ),
        "abs angle im re": Row(PURE, with_fastmath("$z", "$z.type", "z", "result:element(z)")),
        "add atan2 div mul pow sub": Row(
            PURE, with_fastmath("$z, $w", "$z.type", "z w:z", "result:z")
        ),
        "powi": Row(PURE, with_fastmath("$z, $n", "$z.type, $n.type", "z n", "result:z")),
        "eq neq": Row(PURE, Form(" $z, $w$attrs : $z.type", "z w:z", "result:i1")),
        "create": Row(PURE, Form(" $x, $y$attrs : $z.type", "x:element(z) y:element(z)", "z")),
        "constant": Row(CONSTANT, Form(" $value$attrs : $z.type", "", "z"), result_names="cst"),
        "bitcast": Row(PURE, conversion()),
    },
)
