"""The `tfl` ops that have no class of their own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.traits import IsolatedFromAbove, OpTrait, RecursivelySpeculatable

from xdsl_kernelgen.dialects.tables import tfl_names
from xdsl_kernelgen.dialects.tables.row import Row
from xdsl_kernelgen.dialects.traits import CONSTANT, PURE, STATEFUL, SharesState
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.opaque import OpaqueType
from xdsl_kernelgen.syntax.tfl import Binary
from xdsl_kernelgen.syntax.wrapper import Wrapper


@dataclass(frozen=True)
class SizedBy(OpTrait):
    """LiteRT sizes the result at run time, unless these operands are known beforehand."""

    operands: range


class ReadsOnlyShape(OpTrait):
    """The result does not depend on the operand's elements."""


class Concatenates(OpTrait):
    """The result is the operands, joined along the dimension `axis`."""


def _requires(*names: str) -> Callable[[Operation], None]:
    def verify(op: Operation) -> None:
        for name in names:
            require(op.get_attr_or_prop(name) is not None, f"requires attribute '{name}'")

    return verify


def _constant(*attributes: str) -> Row:
    def verify(op: Operation) -> None:
        require(not op.operands and len(op.results) == 1, "has no operands and one result")
        _requires(*attributes)(op)

    return Row(CONSTANT, verify=verify)


def _sized_by(first: int, last: int) -> Row:
    return Row(PURE, traits=(SizedBy(range(first, last + 1)),))


ROWS = {
    " ".join(tfl_names.PURE): Row(PURE),
    " ".join(tfl_names.IMPURE): Row(STATEFUL),
    "add sub mul div": Row(PURE, Binary("fused_activation_function")),
    "floor_div pow squared_difference logical_and logical_or": Row(PURE, Binary()),
    "less less_equal greater greater_equal not_equal": Row(PURE, Binary()),
    "external_const": Row(CONSTANT),
    "pseudo_sparse_const": _constant("value"),
    "pseudo_sparse_qconst": _constant("value", "qtype"),
    "fill where": _sized_by(0, 0),
    "pad tile": _sized_by(1, 1),
    "range": _sized_by(0, 2),
    "strided_slice": _sized_by(1, 3),
    "rank shape": Row(PURE, traits=(ReadsOnlyShape(),)),
    "concatenation": Row(PURE, traits=(Concatenates(),)),
    """var_handle read_variable assign_variable hashtable hashtable_find hashtable_import
    hashtable_size""": Row(STATEFUL, traits=(SharesState(),)),
    "basic_lstm": Row(STATEFUL, result_names="activ_output state_output concat_temp activ_temp"),
    "bidirectional_sequence_lstm": Row(STATEFUL, result_names="fw_output bw_output"),
    "blockwise_quantize": Row(PURE, result_names="output scale zero_point"),
    "non_max_suppression_v4": Row(PURE, result_names="selected_indices valid_outputs"),
    "non_max_suppression_v5": Row(
        PURE, result_names="selected_indices selected_scores valid_outputs"
    ),
    "topk_v2": Row(PURE, result_names="values indices"),
    "unique": Row(PURE, result_names="output idx"),
    "control_node": Row(
        RecursivelySpeculatable(),
        Wrapper("controls", "tfl.yield", OpaqueType("!tfl.control"), keeps_form=False),
        result_names="outputs* control",
    ),
    "custom": Row(verify=_requires("custom_code", "custom_option")),
    "custom_tf": Row(traits=(IsolatedFromAbove(),)),
    "poly_call": Row(),
}
