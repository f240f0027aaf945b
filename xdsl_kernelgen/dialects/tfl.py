"""The ops of TensorFlow Lite and LiteRT."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import NoneType, UnitAttr
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove

from xdsl_kernelgen.dialects.base import TERMINATOR, DialectOp, OpTable, Row
from xdsl_kernelgen.dialects.effects import MAY_TRAP, PURE, STATEFUL
from xdsl_kernelgen.dialects.tables import tfl_names
from xdsl_kernelgen.dialects.tf import (
    Constant,
    result_names,
    verify_branches,
    verify_constant,
    verify_loop,
)
from xdsl_kernelgen.ir.checks import require, yielded
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.opaque import OpaqueType, opaque_classes
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.syntax import helpers
from xdsl_kernelgen.syntax.base import Syntax
from xdsl_kernelgen.syntax.wrapper import parse_wrapper

CONTROL = OpaqueType("!tfl.control")

TENSOR_FACTS = "_kernelgen_tensor"
"""The instance attribute in which a value keeps what only a `.tflite` file can say of it."""


def inherit_tensor_facts(new: SSAValue, old: SSAValue) -> None:
    """Give the copy of a value the tensor name, and more, that the original was read with."""
    if facts := getattr(old, TENSOR_FACTS, None):
        setattr(new, TENSOR_FACTS, facts)


class YieldOp(DialectOp):
    """Ends a region of `tfl.while`, `tfl.if`, `tfl.control_node` or `tfl.custom_tf`."""

    name = "tfl.yield"
    row = Row(PURE, traits=TERMINATOR)

    def __init__(self, *values: SSAValue) -> None:
        super().__init__(operands=values)

    def verify_(self) -> None:
        require(not self.results and not self.regions, "has neither results nor regions")


class WhileOp(DialectOp):
    """`while cond(values): values = body(values)`. A value's shape may change on the way."""

    name = "tfl.while"
    row = Row(MAY_TRAP)

    def __init__(
        self,
        values: Sequence[SSAValue],
        cond: Region,
        body: Region,
        result_types: Sequence[Attribute] | None = None,
    ) -> None:
        types = [value.type for value in values] if result_types is None else result_types
        super().__init__(operands=values, result_types=types, regions=(cond, body))

    @property
    def cond(self) -> Region:
        return self.regions[0]

    @property
    def body(self) -> Region:
        return self.regions[1]

    def verify_(self) -> None:
        verify_loop(self, YieldOp.name)


class IfOp(DialectOp):
    """Runs one of two regions. Without results, the second may be empty."""

    name = "tfl.if"
    row = Row(PURE)

    def __init__(
        self, cond: SSAValue, result_types: Sequence[Attribute], then: Region, otherwise: Region
    ) -> None:
        super().__init__(operands=(cond,), result_types=result_types, regions=(then, otherwise))

    def verify_(self) -> None:
        verify_branches(self, YieldOp.name, else_is_optional=True)


class ConstOp(Constant):
    name = "tfl.pseudo_const"
    row = Row(PURE, verify=verify_constant)


def _verify_quantized_constant(op: Operation) -> None:
    verify_constant(op)
    require(op.get_attr_or_prop("qtype") is not None, "requires attribute 'qtype'")


class QConstOp(DialectOp):
    """A constant of a quantized type, whose `value` holds the stored integers."""

    name = "tfl.pseudo_qconst"
    row = Row(PURE, verify=_verify_quantized_constant)

    def __init__(self, value: Attribute, type: Attribute) -> None:
        super().__init__(result_types=(type,), properties={"qtype": type, "value": value})


class NoValueOp(DialectOp):
    """Stands for an optional operand that is left out."""

    name = "tfl.no_value"
    row = Row(PURE)

    def __init__(self) -> None:
        super().__init__(result_types=(NoneType(),), properties={"value": UnitAttr()})

    def verify_(self) -> None:
        require(not self.operands, "takes no operands")
        require(tuple(self.result_types) == (NoneType(),), "has one result, of type none")


CONSTANTS = frozenset(
    """tfl.pseudo_const tfl.pseudo_qconst tfl.pseudo_sparse_const tfl.pseudo_sparse_qconst
    tfl.external_const tfl.no_value tf.Const arith.constant stablehlo.constant
    vhlo.constant_v1""".split()
)
"""The ops that are tensors of a `.tflite` file, and not operators."""


def _only_call(region: Region) -> Operation | None:
    """The call in a region that does nothing but call a function and yield its results."""
    call = region.first_block.first_op if region.first_block else None
    if call is None or call.name != "func.call" or not isinstance(call.next_op, YieldOp):
        return None
    return call if tuple(call.next_op.operands) == tuple(call.results) else None


def outlined_calls(op: WhileOp | IfOp) -> tuple[Operation, Operation] | None:
    """The calls in the two regions of `op`, if it has the form that a `.tflite` file can hold.

    There each region is one call. A loop's calls take the loop's values, in order, and the
    calls of two branches take the same operands.
    """
    first, second = map(_only_call, op.regions)
    if first is None or second is None:
        return None
    if isinstance(op, IfOp):
        fits = tuple(first.operands) == tuple(second.operands)
    else:
        passed = tuple(first.operands), tuple(second.operands)
        fits = passed == (op.cond.block.args, op.body.block.args)
    return (first, second) if fits else None


class _Binary(Syntax):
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
        type, (left, right) = op.results[0].type, op.operands
        everything = dict(sorted({**op.properties, **op.attributes}.items()))
        if left.type == type == right.type and self.inherent.issuperset(op.properties):
            printer.print_string(" ")
            helpers.print_values(printer, (left, right))
            helpers.print_attributes(printer, everything)
            printer.print_string(" : ")
            printer.print_attribute(type)
            return
        helpers.print_values(printer, (left, right), "()")
        if names := sorted(self.inherent.intersection(everything).union(op.properties)):
            printer.print_string(" <")
            printer.print_attr_dict({name: everything.pop(name) for name in names})
            printer.print_string(">")
        helpers.print_attributes(printer, everything)
        printer.print_string(" : ")
        printer.print_function_type((left.type, right.type), (type,))


class _ControlNode(Syntax):
    """`(%after) controls "op"(...) : ...` around one op, or `(%after) { ... }`."""

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        return parse_wrapper(parser, cls, "controls", YieldOp.name, CONTROL)

    def check(self, op: Operation) -> None:
        require(len(op.regions) == 1, "has one region")
        values = yielded(op.regions[0], YieldOp.name, 0)
        require(all(type == CONTROL for type in op.operand_types), f"takes only {CONTROL}")
        types = (*(value.type for value in values), CONTROL)
        require(tuple(op.result_types) == types, f"returns what it yields, and then {CONTROL}")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        require(not op.properties, "has no properties")
        if op.operands:
            helpers.print_values(printer, op.operands, "()")
        inner, *rest = op.regions[0].ops
        if (
            len(rest) == 1
            and not (op.attributes or rest[0].attributes or inner.regions)
            and tuple(inner.results) == tuple(rest[0].operands)
            and inner.location == op.location == rest[0].location
        ):
            printer.print_string(f' controls "{inner.name}"')
            printer.print_op_with_default_format(inner)
        else:
            helpers.print_body(printer, op.regions[0])
            helpers.print_attributes(printer, op.attributes)


def _verify_custom(op: Operation) -> None:
    for name in "custom_code", "custom_option":
        require(op.get_attr_or_prop(name) is not None, f"requires attribute '{name}'")


def _named(names: str, pure: bool = True) -> Row:
    return Row(PURE if pure else STATEFUL, result_names=result_names(names.split()))


OPS = OpTable(
    "tfl",
    (YieldOp, WhileOp, IfOp, ConstOp, QConstOp, NoValueOp),
    {
        " ".join(tfl_names.PURE): Row(PURE),
        " ".join(tfl_names.IMPURE): Row(STATEFUL),
        "add sub mul div": Row(PURE, _Binary("fused_activation_function")),
        "floor_div pow squared_difference logical_and logical_or": Row(PURE, _Binary()),
        "less less_equal greater greater_equal not_equal": Row(PURE, _Binary()),
        "pseudo_sparse_const": Row(PURE, verify=verify_constant),
        "pseudo_sparse_qconst": Row(PURE, verify=_verify_quantized_constant),
        "basic_lstm": _named("activ_output state_output concat_temp activ_temp", pure=False),
        "bidirectional_sequence_lstm": _named("fw_output bw_output", pure=False),
        "blockwise_quantize": _named("output scale zero_point"),
        "non_max_suppression_v4": _named("selected_indices valid_outputs"),
        "non_max_suppression_v5": _named("selected_indices selected_scores valid_outputs"),
        "topk_v2": _named("values indices"),
        "unique": _named("output idx"),
        "control_node": Row(
            PURE, _ControlNode(), result_names=result_names(["outputs*", "control"])
        ),
        "custom": Row(verify=_verify_custom),
        "custom_tf": Row(traits=(IsolatedFromAbove(),)),
        "poly_call": Row(),
    },
    lambda: opaque_classes(
        "tfl",
        "control",
        """const_bytes dimension_metadata dimension_type_attr external_buffer lstm_kernel_type_attr
        mirror_pad_attr sparsity_parameter""",
    ),
)
