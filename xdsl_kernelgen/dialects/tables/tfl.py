"""The `tfl` ops that have no class of their own."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.ir import Operation
from xdsl.traits import IsolatedFromAbove, RecursivelySpeculatable

from xdsl_kernelgen.dialects.tables import tfl_names
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.opaque import OpaqueType
from xdsl_kernelgen.opdefs.row import Row
from xdsl_kernelgen.opdefs.syntax.tfl import Binary
from xdsl_kernelgen.opdefs.syntax.wrapper import Wrapper
from xdsl_kernelgen.opdefs.traits.effects import CONSTANT, PURE, STATEFUL, SharesState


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


ROWS = {
    " ".join(tfl_names.PURE): Row(PURE),
    " ".join(tfl_names.IMPURE): Row(STATEFUL),
    "add sub mul div": Row(PURE, Binary("fused_activation_function")),
    "floor_div pow squared_difference logical_and logical_or": Row(PURE, Binary()),
    "less less_equal greater greater_equal not_equal": Row(PURE, Binary()),
    "external_const": Row(CONSTANT),
    "pseudo_sparse_const": _constant("value"),
    "pseudo_sparse_qconst": _constant("value", "qtype"),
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
