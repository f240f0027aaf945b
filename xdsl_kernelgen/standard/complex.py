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
            PURE, with_fastmath("$complex", "$complex.type", "complex", "result:complex")
        ),
        "abs angle im re": Row(
            PURE, with_fastmath("$complex", "$complex.type", "complex", "result:element(complex)")
        ),
        "add atan2 div mul pow sub": Row(
            PURE, with_fastmath("$lhs, $rhs", "$lhs.type", "lhs rhs:lhs", "result:lhs")
        ),
        "powi": Row(
            PURE, with_fastmath("$lhs, $rhs", "$lhs.type, $rhs.type", "lhs rhs", "result:lhs")
        ),
        "eq neq": Row(PURE, Form(" $lhs, $rhs$attrs : $lhs.type", "lhs rhs:lhs", "result:i1")),
        "create": Row(
            PURE,
            Form(
                " $real, $imaginary$attrs : $complex.type",
                "real:element(complex) imaginary:element(complex)",
                "complex",
            ),
        ),
        "constant": Row(CONSTANT, Form(" $value$attrs : $z.type", "", "z"), result_names="cst"),
        "bitcast": Row(PURE, conversion(source="operand")),
    },
)
