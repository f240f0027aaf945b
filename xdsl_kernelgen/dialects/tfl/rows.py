"""The `tfl` ops that have no class of their own."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.ir import Operation
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, RecursivelySpeculatable

from xdsl_kernelgen.dialects.shared.tensorflow import Wrapper
from xdsl_kernelgen.dialects.tfl.names import IMPURE_OPS, PURE_OPS
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.opaque import OpaqueType
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs.row import Row
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.traits.effects import CONSTANT, PURE, STATEFUL, SharesState


class Binary(Syntax):
    """`%a, %b {...} : type` if the three types are one, and else the generic form, unquoted."""

    def __init__(self, inherent: str = "") -> None:
        self.inherent = frozenset(inherent.split())

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        start, is_long = parser.pos, peek(parser) == "("
        names = (
            helpers.parse_operands_in(parser, "()") if is_long else helpers.parse_operands(parser)
        )
        properties = parser.parse_optional_properties_dict() if is_long else {}
        attributes = parser.parse_optional_attr_dict()
        parser.parse_characters(":")
        if is_long:
            signature = parser.parse_function_type()
            inputs, outputs = signature.inputs.data, signature.outputs.data
        else:
            outputs = (parser.parse_type(),)
            inputs = outputs * len(names)
        if len(inputs) != len(names):
            parser.raise_error(f"expected {len(names)} operand types, but got {len(inputs)}", start)
        for name in self.inherent.intersection(attributes).difference(properties):
            properties[name] = attributes.pop(name)
        operands = [*map(parser.resolve_operand, names, inputs)]
        return build(cls, operands, outputs, properties, attributes)

    def check(self, op: Operation) -> None:
        require(len(op.operands) == 2 and len(op.results) == 1, "has two operands and one result")
        require(not op.regions and not op.successors, "has neither regions nor successors")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        require(op.properties.keys().isdisjoint(op.attributes), "has an attribute twice")
        typ, (left, right) = op.results[0].type, op.operands
        everything = dict(sorted({**op.properties, **op.attributes}.items()))
        if left.type == typ == right.type and self.inherent.issuperset(op.properties):
            printer.print_string(" ")
            helpers.print_values(printer, (left, right))
            helpers.print_attributes(printer, everything)
            printer.print_string(" : ")
            printer.print_attribute(typ)
            return
        helpers.print_values(printer, (left, right), "()")
        if names := sorted(self.inherent.intersection(everything).union(op.properties)):
            printer.print_string(" <")
            printer.print_attr_dict({name: everything.pop(name) for name in names})
            printer.print_string(">")
        helpers.print_attributes(printer, everything)
        printer.print_string(" : ")
        printer.print_function_type((left.type, right.type), (typ,))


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
    " ".join(PURE_OPS): Row(PURE),
    " ".join(IMPURE_OPS): Row(STATEFUL),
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
