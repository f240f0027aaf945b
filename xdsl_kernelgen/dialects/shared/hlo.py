"""What `mhlo`, `lmhlo` and `stablehlo` share: op names, and the reading of custom forms."""

import re
from collections.abc import Callable, Sequence

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Block, Region
from xdsl.parser import Parser, UnresolvedOperand

from xdsl_kernelgen.ir.attributes import element_type
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.elements import NUMBER, dense_literal
from xdsl_kernelgen.ir.opaque import OpaqueAttr
from xdsl_kernelgen.ir.tokens import op_class, peek, seek
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.base import Syntax

Attributes = dict[str, Attribute]
Head = Callable[[Parser, Attributes], list[UnresolvedOperand]]
"""Reads what precedes an op's attributes. It returns the operands, and adds to the attributes."""
OpTypes = tuple[Sequence[Attribute], Sequence[Attribute]]
"""The types of an op's operands and of its results."""
ShortTypes = Callable[[Sequence[Attribute], int], OpTypes]
"""Works them out from the few types that the text has, and the number of operands."""

UNARY = """abs bitcast bitcast_convert cbrt ceil convert copy cosine count_leading_zeros exponential
exponential_minus_one floor imag is_finite log log_plus_one logistic negate not popcnt real reshape
round_nearest_afz round_nearest_even rsqrt sign sine sqrt tan tanh"""
BINARY = """add and atan2 maximum minimum multiply or power shift_left shift_right_arithmetic
shift_right_logical subtract xor"""
"""The names of the elementwise ops that `mhlo`, `lmhlo` and `stablehlo` share."""

_LAYOUT = r"\[[\w\s,?]*\]"
_DIMENSIONS = re.compile(rf"{_LAYOUT}\s*x\s*{_LAYOUT}\s*->\s*{_LAYOUT}")
_PRECISION = re.compile(r"e(\d{1,9})m(\d{1,9})")
WINDOW = {
    "stride": "window_strides",
    "pad": "padding",
    "lhs_dilate": "lhs_dilation",
    "rhs_dilate": "rhs_dilation",
    "reverse": "window_reversal",
}


def operands(parser: Parser, attributes: Attributes) -> list[UnresolvedOperand]:
    """`%a, %b` or `(%a, %b)`."""
    if peek(parser) == "(":
        return helpers.parse_operands_in(parser, "()")
    return helpers.parse_operands(parser)


def same_type(types: Sequence[Attribute], count: int) -> OpTypes:
    return [*types] * count, types


class _OnlyRead(Syntax):
    """The ops of `mhlo` and `lmhlo` are written in the generic form, which `mlir-opt` reads."""

    is_written = False


class Spelling(_OnlyRead):
    """`head {attributes} : type`. `short` expands a list of types that is no function type."""

    def __init__(self, head: Head = operands, short: ShortTypes = same_type) -> None:
        self.head, self.short = head, short

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        start = parser.pos
        attributes: Attributes = {}
        names = self.head(parser, attributes)
        attributes.update(parser.parse_optional_attr_dict())
        types = helpers.parse_types(parser) if helpers.accept(parser, ":") else []
        if len(types) == 1 and isinstance(types[0], builtin.FunctionType):
            signature: OpTypes = (types[0].inputs.data, types[0].outputs.data)
        else:
            signature = self.short(types, len(names))
        inputs, outputs = signature
        if len(names) != len(inputs):
            parser.raise_error(f"expected {len(names)} types, but got {len(inputs)}", start)
        values = [*map(parser.resolve_operand, names, inputs)]
        return build(cls, values, outputs, {}, attributes)


def select_types(types: Sequence[Attribute], count: int) -> OpTypes:
    return [*types, *types[-1:]], types[-1:]


def tuple_types(types: Sequence[Attribute], count: int) -> OpTypes:
    whole = types[0] if types else None
    return whole.types.data if isinstance(whole, builtin.TupleType) else (), types


def complex_types(types: Sequence[Attribute], count: int) -> OpTypes:
    number = element_type(types[0]) if types else None
    if not isinstance(number, builtin.ComplexType):
        return (), types
    part: Attribute = builtin.UnrankedTensorType(number.element_type)
    if isinstance(types[0], builtin.TensorType):
        part = builtin.TensorType(number.element_type, types[0].shape, types[0].encoding)
    return [part, part], types


def comparison(parser: Parser, attributes: Attributes) -> list[UnresolvedOperand]:
    """`LT, %a, %b, SIGNED`."""

    def parse_case(name: str, kind: str) -> None:
        attributes[name] = OpaqueAttr(f"#mhlo<{kind} {parser.parse_identifier()}>")

    parse_case("comparison_direction", "comparison_direction")
    names = []
    for _ in range(2):
        parser.parse_characters(",")
        names.append(parser.parse_unresolved_operand())
    if helpers.accept(parser, ","):
        parse_case("compare_type", "comparison_type")
    return names


def tuple_element(parser: Parser, attributes: Attributes) -> list[UnresolvedOperand]:
    """`%tuple[0]`."""
    name = parser.parse_unresolved_operand()
    with parser.in_square_brackets():
        attributes["index"] = builtin.IntegerAttr(helpers.parse_int(parser, 32), 32)
    return [name]


def precision(parser: Parser, attributes: Attributes) -> list[UnresolvedOperand]:
    """`%a, format = e5m10`."""
    name = parser.parse_unresolved_operand()
    helpers.expect(parser, ", format =")
    exponent, mantissa = _match(parser, _PRECISION, "a format such as e5m10").groups()
    attributes["exponent_bits"] = builtin.IntegerAttr(int(exponent), 32)
    attributes["mantissa_bits"] = builtin.IntegerAttr(int(mantissa), 32)
    return [name]


def call_target(parser: Parser, attributes: Attributes) -> list[UnresolvedOperand]:
    """`@target(%a, %b)`."""
    attributes["call_target_name"] = parser.parse_symbol_name()
    return helpers.parse_operands_in(parser, "()")


def convolution(parser: Parser, attributes: Attributes) -> list[UnresolvedOperand]:
    """`(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1]}`."""
    names = helpers.parse_operands_in(parser, "()")
    helpers.expect(parser, "dim_numbers =")
    layouts = _match(parser, _DIMENSIONS, "three lists of dimensions")[0]
    attributes["dimension_numbers"] = OpaqueAttr(f"#mhlo.conv<{' '.join(layouts.split())}>")
    helpers.expect(parser, ", window =")

    def parse_entry() -> None:
        start, key = parser.pos, parser.parse_identifier()
        if key not in WINDOW:
            parser.raise_error(f"expected one of {', '.join(WINDOW)}", start)
        parser.parse_characters("=")
        if key == "pad":
            rows = helpers.parse_list(parser, "[]", parse_ints)
            if any(len(row) != 2 for row in rows):
                parser.raise_error("expected pairs of paddings", start)
            attributes[WINDOW[key]] = _dense(rows, builtin.i64, 2)
        elif key == "reverse":
            attributes[WINDOW[key]] = _dense([*map(bool, parse_ints(parser))], builtin.i1)
        else:
            attributes[WINDOW[key]] = _dense(parse_ints(parser), builtin.i64)

    parser.parse_comma_separated_list(parser.Delimiter.BRACES, parse_entry)
    return names


def _match(parser: Parser, pattern: re.Pattern[str], what: str) -> re.Match[str]:
    if (found := pattern.match(parser.lexer.input.content, parser.pos)) is None:
        parser.raise_error(f"expected {what}")
    seek(parser, found.end())
    return found


def parse_ints(parser: Parser) -> list[int]:
    def parse_one() -> int:
        flag = parser.parse_optional_boolean()
        return helpers.parse_int(parser) if flag is None else int(flag)

    return parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_one)


def _dense(values: Sequence[object], typ: builtin.IntegerType, *inner: int) -> Attribute:
    text = str(list(values)).lower()
    words = set(NUMBER.findall(text))
    if len(words) < 2:  # MLIR spells a splat as one number.
        text = "".join(words)
    return dense_literal(text, builtin.TensorType(typ, (len(values), *inner)))


class ConstantSyntax(_OnlyRead):
    """`{attributes} dense<1> : tensor<i32>`, or the generic form without its quotes."""

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        if peek(parser) == "(":
            return Spelling().parse(parser, cls)
        attributes = parser.parse_optional_attr_dict()
        value, typ = helpers.parse_typed_value(parser)
        return build(cls, (), (typ,), {}, {**attributes, "value": value})


class ReduceSyntax(_OnlyRead):
    """`(%a init: %zero) applies mhlo.add across dimensions = [0] : ...`, or with a `reducer`."""

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        start, dialect = parser.pos, cls.dialect_name()
        inputs, initial = [], []
        while helpers.accept(parser, "("):
            inputs.append(parser.parse_unresolved_operand())
            helpers.expect(parser, "init :")
            initial.append(parser.parse_unresolved_operand())
            parser.parse_characters(")")
            helpers.accept(parser, ",")
        applied = parser.parse_identifier() if helpers.accept(parser, "applies") else None
        helpers.expect(parser, "across dimensions =")
        attributes = {"dimensions": _dense(parse_ints(parser), builtin.i64)}
        attributes.update(parser.parse_optional_attr_dict())
        parser.parse_characters(":")
        typ = parser.parse_function_type()
        if not inputs or len(typ.inputs) != 2 * len(inputs):
            parser.raise_error("expected a type for each input and each initial value", start)
        values = [*map(parser.resolve_operand, inputs + initial, typ.inputs)]
        if applied is None:
            body = _parse_reducer(parser, len(inputs))
        elif len(inputs) == 1 and applied.startswith(f"{dialect}."):
            body = _applying(parser, applied, builtin.TensorType(element_type(values[0].type), ()))
        else:
            parser.raise_error(f"'applies' takes an op of {dialect} and one input", start)
        return build(cls, values, typ.outputs.data, {}, attributes, (body,))


def _parse_reducer(parser: Parser, count: int) -> Region:
    """`reducer(%a0: t, %b0: t) (%a1: t, %b1: t) { ... }`. The block has each `%a` first."""
    parser.parse_keyword("reducer")
    left, right = [], []
    for _ in range(count):
        with parser.in_parens():
            left.append(helpers.parse_argument(parser))
            parser.parse_characters(",")
            right.append(helpers.parse_argument(parser))
    return helpers.parse_body(parser, left + right)


def _applying(parser: Parser, name: str, scalar: Attribute) -> Region:
    block = Block(arg_types=(scalar, scalar))
    combined = build(op_class(parser, name), block.args, (scalar,))
    end = op_class(parser, f"{combined.dialect_name()}.return")
    block.add_ops((combined, build(end, combined.results)))
    return Region(block)


class WhileSyntax(_OnlyRead):
    """`(%argument = %initial) : types attributes {...} cond { ... } do { ... }`."""

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        unresolved, names = helpers.parse_assignments(parser)
        types = helpers.parse_types(parser) if helpers.accept(parser, ":") else []
        arguments = helpers.typed_arguments(parser, unresolved, types)
        values = [*map(parser.resolve_operand, names, types)]
        attributes = helpers.parse_attributes_with_keyword(parser)
        regions = []
        for keyword in ("cond", "do"):
            parser.parse_keyword(keyword)
            regions.append(helpers.parse_body(parser, arguments))
        return build(cls, values, types, {}, attributes, regions)
