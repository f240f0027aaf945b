"""The ops that come with StableHLO, and that a compiler expands into it."""

from xdsl_kernelgen.dialects.shared.hlo import HloForm
from xdsl_kernelgen.dialects.stablehlo import CONSTANT_FORM
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.traits.effects import CONSTANT, MAY_TRAP, PURE

_BROADCASTING = """add and atan2 compare complex divide maximum minimum multiply next_after or
polygamma power remainder select shift_left shift_right_arithmetic shift_right_logical subtract xor
zeta""".split()

CHLO = TableDialect(
    "chlo",
    rows={
        """_asin_acos_kernel acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf
        erf_inv erfc is_inf is_neg_inf is_pos_inf lgamma mulhi next_after polygamma sinh square tan
        zeta""": Row(
            PURE, Form(" $inputs$attrs : $inputs.type -> $result.type", "*inputs", "result")
        ),
        " ".join(f"broadcast_{name}" for name in _BROADCASTING): Row(
            MAY_TRAP,
            HloForm(
                " $inputs$attrs : $types", "broadcast_dimensions compare_type comparison_direction"
            ),
        ),
        "constant": Row(CONSTANT, CONSTANT_FORM),
        "constant_like ragged_dot": Row(PURE),
        "top_k": Row(
            PURE,
            Form(
                "($input, k = $k.i64[?, is_stable = $is_stable?])$attrs"
                " : $input.type -> ($values.type, $indices.type)",
                "input",
                "values indices",
            ),
            result_names="values indices",
        ),
    },
)
