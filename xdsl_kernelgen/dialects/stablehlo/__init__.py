"""StableHLO, as JAX prints it. Its ops are those of `mhlo`, and have the same effects."""

from __future__ import annotations

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Operation

from xdsl_kernelgen.dialects import mhlo
from xdsl_kernelgen.dialects.shared import hlo
from xdsl_kernelgen.dialects.stablehlo.syntax import (
    DOT_DIMENSIONS,
    FORMAT,
    PRECISION,
    RANGES,
    WINDOW,
    HloForm,
    KeyValue,
    PrintedReduce,
    PrintedWhile,
    ShortTypes,
    keyword,
)
from xdsl_kernelgen.ir.attributes import element_type
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.syntax.directives import Directive, Property, TypedValue, stripped
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.traits.effects import PURE, STATEFUL, calls
from xdsl_kernelgen.opdefs.traits.names import Names
from xdsl_kernelgen.opdefs.traits.regions import WHILE

_ONLY_IN_MHLO = """acos acosh add_dependency asin asinh atanh bitcast copy cosh dynamic-slice
dynamic-update-slice erf fusion mulhi rng_normal rng_uniform sinh stochastic_convert""".split()
_LIKE_THOSE = "after_all clamp divide remainder uniform_dequantize uniform_quantize"


def _form(
    rest: str = "", properties: str = "", short: ShortTypes | None = None, **custom: Directive
) -> HloForm:
    """The operands, `rest`, the attributes and the types."""
    return HloForm(f" $inputs{rest}$attrs : $types", properties, short, **custom)


class _Constant(HloForm):
    def __init__(self) -> None:
        Form.__init__(self, "$attrs $value", "", "result", value=TypedValue())


CONSTANT_FORM = _Constant()

_FORMS: dict[str, Syntax] = {
    f"{hlo.UNARY} {hlo.BINARY} {_LIKE_THOSE}": _form(
        properties="result_accuracy", short=hlo.same_type
    ),
    """bitcast_convert dynamic_pad dynamic_reshape dynamic_update_slice is_finite real_dynamic_slice
    reshape""": _form(),
    "create_token partition_id replica_id": HloForm("$attrs : $types", short=hlo.same_type),
    "broadcast": _form(", sizes = $broadcast_sizes.array"),
    "broadcast_in_dim dynamic_broadcast_in_dim": _form(
        ", dims = $broadcast_dimensions.array",
        "known_expanding_dimensions known_nonexpanding_dimensions",
    ),
    "cholesky": _form("$lower", short=hlo.same_type, lower=KeyValue("lower", Property("lower"))),
    "compare": HloForm(
        " $direction, $inputs[?, $kind?]$attrs : $types",
        direction=keyword("comparison_direction"),
        kind=keyword("compare_type", "comparison_type"),
    ),
    "complex": _form(short=hlo.complex_types),
    "composite": HloForm(
        " $name.string $inputs$attrs : $types", "composite_attributes decomposition version"
    ),
    "concatenate get_dimension_size set_dimension_size": _form(", dim = $dimension.i64"),
    "constant": CONSTANT_FORM,
    "convolution": HloForm(
        "$window$attrs : $types",
        "batch_group_count feature_group_count precision_config",
        window=WINDOW,
    ),
    "custom_call": HloForm(
        " $call_target_name.symbol($inputs)$attrs : $types",
        """api_version backend_config called_computations has_side_effect operand_layouts
        output_operand_aliases result_layouts""",
    ),
    "dot": _form("$precision", precision=PRECISION),
    "dot_general": _form(
        ", $dimensions$precision$algorithm",
        dimensions=DOT_DIMENSIONS,
        precision=PRECISION,
        algorithm=KeyValue("algorithm", stripped("algorithm", "#stablehlo.dot_algorithm")),
    ),
    "dynamic_iota": _form(", dim = $iota_dimension.i64"),
    "dynamic_slice": _form(", sizes = $slice_sizes.array"),
    "einsum unary_einsum": _form(", config = $einsum_config.string"),
    "fft": _form(", type = $kind, length = $fft_length.array", kind=keyword("fft_type")),
    "get_tuple_element": _form("[$index.i32]"),
    "iota": HloForm(" dim = $iota_dimension.i64$attrs : $types", short=hlo.same_type),
    "optimization_barrier": HloForm(
        "$attrs $inputs : $types", short=lambda types, _: (types, types)
    ),
    "pad": _form(
        ", low = $edge_padding_low.array, high = $edge_padding_high.array"
        ", interior = $interior_padding.array"
    ),
    "reduce": PrintedReduce(),
    "reduce_precision": HloForm(" $format$attrs : $types", short=hlo.same_type, format=FORMAT),
    "return": Form("[? $values?]$attrs[? : $values.type?]", "*values"),
    "reverse": _form(", dims = $dimensions.array", short=hlo.same_type),
    "rng": _form(", distribution = $kind", kind=keyword("rng_distribution")),
    "rng_bit_generator": _form(", algorithm = $kind", kind=keyword("rng_algorithm")),
    "select": _form(short=hlo.select_types),
    "slice": _form(" $ranges", ranges=RANGES),
    "transpose": _form(", dims = $permutation.array"),
    "tuple": _form(short=hlo.tuple_types),
    "while": PrintedWhile(),
}


def _constant_name(op: Operation) -> list[str]:
    return ["c" if isinstance(element_type(op.results[0].type), IntegerType) else "cst"]


def _rows() -> dict[str, Row]:
    rows = {
        name.removeprefix("mhlo."): row._replace(syntax=None, verify=None)
        for name, row in mhlo.MHLO.rows.items()
    }
    rows |= {
        "composite": Row(calls("decomposition")),
        "cross-replica-sum": Row(STATEFUL),
        "optimization_barrier": Row(PURE),
        "unary_einsum": Row(PURE),
    }
    for names, syntax in _FORMS.items():
        rows |= {name: rows[name]._replace(syntax=syntax) for name in names.split()}
    for name, results in {
        "batch_norm_grad": "grad_operand grad_scale grad_offset",
        "batch_norm_training": "output batch_mean batch_var",
        "rng_bit_generator": "output_state output",
    }.items():
        rows[name] = rows[name]._replace(result_names=results)
    rows["constant"] = rows["constant"]._replace(result_names=_constant_name)
    arguments = Names(arguments=lambda op: ["iterArg"] * len(op.operands))
    rows["while"] = rows["while"]._replace(traits=(WHILE, arguments))
    return {name: row for name, row in rows.items() if name not in _ONLY_IN_MHLO}


StableHLO = TableDialect("stablehlo", rows=_rows())
