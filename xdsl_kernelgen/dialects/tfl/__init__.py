"""The ops of TensorFlow Lite and LiteRT."""

from collections.abc import Callable, Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import NoneType, UnitAttr
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, RecursivelySpeculatable, RecursiveMemoryEffect

from xdsl_kernelgen.dialects.shared.tensorflow import Wrapper, verify_branches, verify_loop
from xdsl_kernelgen.dialects.tfl.names import IMPURE_OPS, PURE_OPS
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.opaque import OpaqueType, opaque_classes
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs.base import ConstantBase, Terminator, op_definition
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.syntax.parts import required_attr
from xdsl_kernelgen.opdefs.traits.checks import VerifiedByTypes
from xdsl_kernelgen.opdefs.traits.effects import CONSTANT, PURE, STATEFUL, SharesState
from xdsl_kernelgen.opdefs.traits.regions import WHILE, Branches

VARIABLE = "tfl.is_variable"
"""Marks a constant that stands for a variable tensor. Its value means nothing."""

LOSS = "tfl.lost_in_translation"
"""A module's attribute. It says what the model had that the text cannot hold."""

STATE_OPERANDS = {
    "tfl.bidirectional_sequence_lstm": (35, 36, 37, 38),
    "tfl.bidirectional_sequence_rnn": (4, 8),
    "tfl.lstm": (18, 19),
    "tfl.rnn": (4,),
    "tfl.svdf": (4,),
    "tfl.unidirectional_sequence_lstm": (18, 19),
    "tfl.unidirectional_sequence_rnn": (4,),
}
"""The operands in which an op keeps its state. A model has variable tensors for them."""


class _BinarySyntax(Syntax):
    """`%a, %b {...} : type` if the three types are one, and else the generic form, unquoted."""

    def __init__(self, inherent: str = "") -> None:
        self.inherent = frozenset(inherent.split())

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        start, is_long = parser.pos, peek(parser) == "("
        names = helpers.parse_operands_maybe_in_parens(parser)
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
            helpers.emit(printer, " ", (left, right))
            printer.print_op_attributes(everything)
            helpers.emit(printer, " : ", typ)
            return
        helpers.emit(printer, "(", (left, right), ")")
        if names := sorted(self.inherent.intersection(everything).union(op.properties)):
            printer.print_string(" <")
            printer.print_attr_dict({name: everything.pop(name) for name in names})
            printer.print_string(">")
        printer.print_op_attributes(everything)
        printer.print_string(" : ")
        printer.print_function_type((left.type, right.type), (typ,))


def _requires(*names: str) -> Callable[[Operation], None]:
    def verify(op: Operation) -> None:
        for name in names:
            required_attr(op, name, Attribute)

    return verify


def _constant(*attributes: str) -> Row:
    def verify(op: Operation) -> None:
        require(not op.operands and len(op.results) == 1, "has no operands and one result")
        _requires(*attributes)(op)

    return Row(CONSTANT, verify=verify)


_ROWS = {
    " ".join(PURE_OPS): Row(PURE),
    " ".join(IMPURE_OPS): Row(STATEFUL),
    "add sub mul div": Row(PURE, _BinarySyntax("fused_activation_function")),
    "floor_div pow squared_difference logical_and logical_or": Row(PURE, _BinarySyntax()),
    "less less_equal greater greater_equal not_equal": Row(PURE, _BinarySyntax()),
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


@op_definition
class YieldOp(Terminator):
    """Ends a region of `tfl.while`, `tfl.if`, `tfl.control_node` or `tfl.custom_tf`."""

    name = "tfl.yield"

    traits = traits_def(VerifiedByTypes())


@op_definition
class WhileOp(IRDLOperation):
    """`while cond(values): values = body(values)`. A value's shape may change on the way."""

    name = "tfl.while"

    values = var_operand_def()
    outputs = var_result_def()
    cond = region_def()
    body = region_def()

    traits = traits_def(RecursiveMemoryEffect(), WHILE)

    def __init__(
        self,
        values: Sequence[SSAValue],
        cond: Region,
        body: Region,
        result_types: Sequence[Attribute] | None = None,
    ) -> None:
        types = [value.type for value in values] if result_types is None else result_types
        super().__init__(operands=[values], result_types=[types], regions=[cond, body])

    def verify_(self) -> None:
        verify_loop(self, YieldOp.name)


@op_definition
class IfOp(IRDLOperation):
    """Runs one of two regions. Without results, the second may be empty."""

    name = "tfl.if"

    cond = operand_def()
    outputs = var_result_def()
    then = region_def()
    otherwise = region_def()

    traits = traits_def(RecursiveMemoryEffect(), RecursivelySpeculatable(), Branches())

    def __init__(
        self, cond: SSAValue, result_types: Sequence[Attribute], then: Region, otherwise: Region
    ) -> None:
        super().__init__(operands=[cond], result_types=[result_types], regions=[then, otherwise])

    def verify_(self) -> None:
        verify_branches(self, YieldOp.name, else_is_optional=True)


@op_definition
class ConstOp(ConstantBase):
    """A constant tensor that is not quantized."""

    name = "tfl.pseudo_const"

    traits = traits_def(VerifiedByTypes())


@op_definition
class QConstOp(ConstantBase):
    """A constant of a quantized type, whose `value` holds the stored integers."""

    name = "tfl.pseudo_qconst"

    qtype = prop_def()

    traits = traits_def(VerifiedByTypes())

    def __init__(self, value: Attribute, type: Attribute) -> None:  # noqa: A002
        IRDLOperation.__init__(
            self, result_types=[type], properties={"qtype": type, "value": value}
        )


@op_definition
class NoValueOp(IRDLOperation):
    """Stands for an optional operand that is left out."""

    name = "tfl.no_value"

    value = opt_prop_def()
    output = result_def(NoneType)

    traits = traits_def(*CONSTANT, VerifiedByTypes())

    def __init__(self) -> None:
        super().__init__(result_types=[NoneType()], properties={"value": UnitAttr()})


def written_by(op: Operation) -> list[SSAValue]:
    """The operands that LiteRT's kernel for `op` writes into."""
    positions = (1, 4) if op.name == "tfl.basic_lstm" else STATE_OPERANDS.get(op.name, ())
    return [op.operands[index] for index in positions if index < len(op.operands)]


def only_call(region: Region) -> func.CallOp | None:
    """The call in a region that does nothing but call a function and yield its results."""
    call = region.first_block.first_op if region.first_block else None
    if not isinstance(call, func.CallOp) or (end := call.next_op) is None or end.next_op:
        return None
    return call if tuple(end.operands) == tuple(call.results) else None


def outlined_calls(op: Operation) -> tuple[func.CallOp, func.CallOp] | None:
    """The calls in the two regions of a loop or a branch, if a `.tflite` file can hold its form.

    There each region is one call. A loop's calls take the loop's values, in order, and the
    calls of two branches take the same operands.
    """
    first, second = map(only_call, op.regions)
    if first is None or second is None:
        return None
    if isinstance(op, IfOp):
        fits = tuple(first.operands) == tuple(second.operands)
    else:
        passed = tuple(first.operands), tuple(second.operands)
        fits = passed == tuple(region.block.args for region in op.regions)
    return (first, second) if fits else None


TFL = TableDialect(
    "tfl",
    [ConstOp, IfOp, NoValueOp, QConstOp, WhileOp, YieldOp],
    _ROWS,
    lambda: opaque_classes(
        "tfl",
        "control",
        """const_bytes dimension_metadata dimension_type_attr external_buffer lstm_kernel_type_attr
        mirror_pad_attr sparsity_parameter""",
    ),
)
