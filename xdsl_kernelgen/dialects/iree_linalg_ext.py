"""IREE's `iree_linalg_ext` dialect: the sorts, scans and attention inside dispatches."""

from typing import Any

from xdsl.dialects.builtin import IntegerAttr, i1

from xdsl_kernelgen.dialects.shared.iree import PropertyList
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.form import YIELD_FORM, Form
from xdsl_kernelgen.opdefs.syntax.properties import Property
from xdsl_kernelgen.opdefs.traits.effects import EVERY_OPERAND, PURE, TERMINATOR, updates

_ON_ITS_OPERANDS = updates(EVERY_OPERAND)
_RESULTS = "[? -> $results.type?]"
_DIMENSION = " dimension($dimension.i64)"


def _list(keyword: str, groups: str) -> str:
    """The template for `ins(%a, %b : types)`, where a group such as `?mask` may be missing."""
    first, *rest = groups.split()
    operands = f"${first.lstrip('*')}"
    types = f"{operands}.type"
    for group in rest:
        piece = "[?, ${}?]" if group.startswith("?") else ", ${}"
        operands += piece.format(group.lstrip("?"))
        types += piece.format(group.lstrip("?") + ".type")
    text = f" {keyword}({operands} : {types})"
    return f"[?{text}?]" if first.startswith("*") else text


def _op(head: str, ins: str, outs: str, tail: str = "$body", **custom: Any) -> Row:
    """An op that is spelt `head ins(...) outs(...) tail -> types`."""
    template = f"{head}{_list('ins', ins)}{_list('outs', outs)}{tail}{_RESULTS}"
    return Row(_ON_ITS_OPERANDS, Form(template, f"{ins} {outs}", "*results", **custom))


def _attention(outs: str) -> Row:
    ins = "query key value scale ?mask"
    return _op("$keyed$attrs", ins, outs, keyed=PropertyList("indexing_maps decomposition_config"))


def _winograd(dimensions: str) -> Row:
    head = (
        "$attrs output_tile_size($output_tile_size.i64) kernel_size($kernel_size.i64)"
        f" {dimensions}(${dimensions}.array)"
    )
    return _op(head, "input", "output", "")


_MAPS = "{indexing_maps = $indexing_maps, iterator_types = $iterator_types"

IREELinalgExt = TableDialect(
    "iree_linalg_ext",
    rows={
        "scatter": _op(
            "$attrs dimension_map = $dimension_map.array unique_indices($unique_indices)",
            "updates indices ?mask",
            "original",
            defaults={"unique_indices": IntegerAttr(-1, i1)},
        ),
        "gather": _op(
            "$attrs dimension_map = $dimension_map.array", "source indices ?mask", "output", ""
        ),
        "sort": _op(
            f"$attrs{_DIMENSION}[? is_stable($stable)?]",
            "*inputs",
            "*outputs",
            stable=Property("is_stable", default=IntegerAttr(0, i1)),
        ),
        "scan": _op(f"$attrs{_DIMENSION} inclusive($inclusive)", "input", "output accumulator"),
        "topk": _op(f"$attrs{_DIMENSION}", "values ?indices", "best where"),
        "topk_v2": _op(f"$attrs{_DIMENSION}[? $is_sorted.flag?]", "values ?indices", "best ?where"),
        "arg_compare": Row(
            _ON_ITS_OPERANDS,
            Form(
                f"$attrs{_DIMENSION}{_list('ins', 'values ?indices')}{_list('outs', 'best where')}"
                f"[? index_base($base : $base.type)?]$body{_RESULTS}",
                "values ?indices best where ?base:index",
                "*results",
            ),
        ),
        "fft": Row(
            _ON_ITS_OPERANDS,
            Form(
                f"$attrs{_list('ins', 'stage ?cosines ?sines')}{_list('outs', 'real imaginary')}"
                "[? : $results.type?]",
                "stage ?cosines ?sines real imaginary",
                "*results",
            ),
        ),
        "attention": _attention("output"),
        "online_attention": _attention("output max sum"),
        "exp_reduction": _op(
            f"{_MAPS}, exp_reduced_operands = $exp_reduced_operands.array}}$attrs",
            "*inputs",
            "*outputs",
        ),
        "custom_op": _op(f"{_MAPS}}}$attributes", "*inputs", "*outputs"),
        "map_load map_store map_gather map_scatter": Row(
            _ON_ITS_OPERANDS,
            Form(
                f"$attrs $input into $output$body : $input.type into $output.type{_RESULTS}",
                "input output",
                "*results",
            ),
        ),
        "winograd.input_transform winograd.output_transform": _winograd("image_dimensions"),
        "winograd.filter_transform": _winograd("kernel_dimensions"),
        "index": Row(PURE, Form(" $dim.i64$attrs : $result.type", "", "result:index")),
        "yield": Row(PURE, YIELD_FORM, TERMINATOR),
    },
)
