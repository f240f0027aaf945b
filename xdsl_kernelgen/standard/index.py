"""The `index` dialect."""

from xdsl_kernelgen.ir.attributes import int_attr
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.traits.effects import CONSTANT, MAY_TRAP, PURE
from xdsl_kernelgen.standard.common import conversion

_BINARY = Form(" $lhs, $rhs$attrs", "lhs:index rhs:index", "result:index")

OPS = TableDialect(
    "index",
    rows={
        "add and maxs maxu mins minu mul or shl shrs shru sub xor": Row(PURE, _BINARY),
        "ceildivs ceildivu divs divu floordivs rems remu": Row(MAY_TRAP, _BINARY),
        "casts castu": Row(PURE, conversion()),
        "constant": Row(
            CONSTANT,
            Form("$attrs $value.index", "", "result:index"),
            result_names=lambda op: [f"idx{int_attr(op, 'value')}"],
        ),
    },
)
