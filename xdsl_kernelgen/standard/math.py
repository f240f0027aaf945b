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
            PURE, with_fastmath("$x", "$x.type", "x=float", "result:x")
        ),
        "atan2 copysign powf": Row(
            PURE, with_fastmath("$x, $y", "$x.type", "x=float y:x", "result:x")
        ),
        "fma": Row(PURE, with_fastmath("$x, $y, $z", "$x.type", "x=float y:x z:x", "result:x")),
        "clampf": Row(
            PURE, with_fastmath("$x to [$y, $z]", "$x.type", "x=float y:x z:x", "result:x")
        ),
        "fpowi": Row(PURE, with_fastmath("$x, $y", "$x.type, $y.type", "x=float y", "result:x")),
        "sincos": Row(
            PURE, with_fastmath("$x", "$x.type", "x=float", "s:x c:x"), result_names="sin cos"
        ),
        "isfinite isinf isnan isnormal": Row(
            PURE, with_fastmath("$x", "$x.type", "x=float", "result:bool(x)")
        ),
        "absi ctlz cttz ctpop": Row(PURE, Form(" $x$attrs : $x.type", "x=integer", "result:x")),
        "ipowi": Row(MAY_TRAP, Form(" $x, $y$attrs : $x.type", "x=integer y:x", "result:x")),
    },
)
