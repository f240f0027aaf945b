"""The `math` dialect."""

from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.traits.effects import MAY_TRAP, PURE
from xdsl_kernelgen.standard.arith import with_fastmath

OPS = TableDialect(
    "math",
    rows={
        """absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor
        log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc""": Row(
            PURE, with_fastmath("$operand", "$operand.type", "operand=float", "result:operand")
        ),
        "atan2 copysign powf": Row(
            PURE, with_fastmath("$lhs, $rhs", "$lhs.type", "lhs=float rhs:lhs", "result:lhs")
        ),
        "fma": Row(PURE, with_fastmath("$a, $b, $c", "$a.type", "a=float b:a c:a", "result:a")),
        "clampf": Row(
            PURE, with_fastmath("$x to [$y, $z]", "$x.type", "x=float y:x z:x", "result:x")
        ),
        "fpowi": Row(
            PURE, with_fastmath("$lhs, $rhs", "$lhs.type, $rhs.type", "lhs=float rhs", "result:lhs")
        ),
        "sincos": Row(
            PURE,
            with_fastmath("$operand", "$operand.type", "operand=float", "s:operand c:operand"),
            result_names="sin cos",
        ),
        "isfinite isinf isnan isnormal": Row(
            PURE,
            with_fastmath("$operand", "$operand.type", "operand=float", "result:bool(operand)"),
        ),
        "absi ctlz cttz ctpop": Row(
            PURE, Form(" $operand$attrs : $operand.type", "operand=integer", "result:operand")
        ),
        "ipowi": Row(
            MAY_TRAP, Form(" $lhs, $rhs$attrs : $lhs.type", "lhs=integer rhs:lhs", "result:lhs")
        ),
    },
)
