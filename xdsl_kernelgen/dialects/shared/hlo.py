"""What `mhlo`, `lmhlo` and `stablehlo` share: op names, and custom forms."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.ir.attributes import element_type, int_array
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.elements import NUMBER, dense_literal
from xdsl_kernelgen.ir.opaque import OpaqueAttr
from xdsl_kernelgen.ir.tokens import op_class, peek, seek
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.syntax.directives import Custom, Directive, inferred
from xdsl_kernelgen.opdefs.syntax.form import AttributeForm, Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.syntax.properties import Property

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

_ANOTHER_OPERAND = re.compile(r",\s*%")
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


def same_type(types: Sequence[Attribute], count: int) -> OpTypes:
    return [*types] * count, types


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


class HloForm(Form):
    """A template in which `$inputs` is all the operands, and `$types` their types and the results'.

    It asks nothing of an op. One that does not fit, as from an older version, is written in the
    generic form.
    """

    def __init__(
        self,
        template: str,
        properties: str = "",
        short: ShortTypes | None = None,
        **custom: Directive,
    ) -> None:
        inputs = Custom(_parse_inputs, lambda printer, view: helpers.emit(printer, view["all"]))
        custom = {"inputs": inputs, "types": _Types(short), **custom}
        super().__init__(template, "*all", "*results", properties, **custom)  # type: ignore[arg-type]

    def check(self, op: Operation) -> None:
        pass


def _parse_inputs(parser: Parser, parts: Parts) -> None:
    """The comma after the last operand belongs to what follows."""
    first = parser.parse_optional_unresolved_operand()
    parts.operands["all"] = operands = [first] if first else []
    while _ANOTHER_OPERAND.match(parser.lexer.input.content, parser.pos):
        parser.parse_characters(",")
        operands.append(parser.parse_unresolved_operand())


class _Types(Directive):
    """A function type, or the few types from which `short` works out all of them."""

    def __init__(self, short: ShortTypes | None) -> None:
        self._short = short

    def parse(self, parser: Parser, parts: Parts) -> None:
        start, types = parser.pos, helpers.parse_types(parser)
        if len(types) == 1 and isinstance(types[0], builtin.FunctionType):
            signature: OpTypes = types[0].inputs.data, types[0].outputs.data
        elif self._short and types:
            signature = self._short(types, len(parts.operands.get("all", ())))
        else:
            parser.raise_error("expected a function type", start)
        parts.types["all"], parts.types["results"] = signature

    def print(self, printer: Printer, view: View) -> None:
        inputs, results = view.types("all"), view.types("results")
        if self._short and results:
            for types in results, [*inputs[:1], *results]:
                implied_inputs, implied_results = self._short(types, len(inputs))
                if list(implied_inputs) == inputs and list(implied_results) == results:
                    helpers.emit(printer, types)
                    return
        printer.print_function_type(inputs, results)


def _parse_listed_inputs(parser: Parser, parts: Parts) -> None:
    parts.operands["all"] = helpers.parse_operands_maybe_in_parens(parser)


class ReadOnlyForm(AttributeForm, HloForm):
    """The ops of `mhlo` and `lmhlo` are written in the generic form, which `mlir-opt` reads."""

    inherent = frozenset()
    is_written = False


def plain_form(short: ShortTypes = same_type) -> ReadOnlyForm:
    """An op of `mhlo` that has only operands, attributes and types."""
    inputs = inferred(_parse_listed_inputs)
    return ReadOnlyForm("$inputs$attrs[? : $types?]", short=short, inputs=inputs)


def parse_case(parser: Parser, dialect: str, kind: str) -> Attribute:
    return OpaqueAttr(f"#{dialect}<{kind} {parser.parse_identifier()}>")


def case_of(attr: Attribute, kind: str) -> str:
    found = re.fullmatch(rf"#stablehlo<{kind} (\w+)>", str(attr))
    if found is None:
        raise VerifyException(f"needs a {kind}")
    return found[1]


def keyword(dialect: str, name: str, kind: str = "") -> Property:
    """`LT`, for the property `#stablehlo<comparison_direction LT>`."""
    return Property(
        name,
        read=lambda parser: parse_case(parser, dialect, kind or name),
        write=lambda printer, attr: printer.print_string(case_of(attr, kind or name)),
    )


def comparison(form: type[HloForm], dialect: str, short: ShortTypes | None = None) -> HloForm:
    return form(
        " $direction, $inputs[?, $kind?]$attrs : $types",
        short=short,
        direction=keyword(dialect, "comparison_direction"),
        kind=keyword(dialect, "compare_type", "comparison_type"),
    )


def _parse_format(parser: Parser, parts: Parts) -> None:
    exponent, mantissa = _match(parser, _PRECISION, "a format such as e5m10").groups()
    if len(parts.operands["all"]) != 1:
        parser.raise_error("expected one operand")
    parts.properties["exponent_bits"] = builtin.IntegerAttr(int(exponent), 32)
    parts.properties["mantissa_bits"] = builtin.IntegerAttr(int(mantissa), 32)


def _print_format(printer: Printer, view: View) -> None:
    require(len(view["all"]) == 1, "needs one operand")
    exponent, mantissa = (view.attr(name, builtin.IntegerAttr) for name in FORMAT.properties)
    printer.print_string(f"e{exponent.value.data}m{mantissa.value.data}")


FORMAT = Custom(_parse_format, _print_format, "exponent_bits mantissa_bits")
"""A float format, such as `e5m10`."""


def parse_convolution(dialect: str, parser: Parser, parts: Parts) -> None:
    """`(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1]}`."""
    parts.operands["all"] = helpers.parse_operands_in(parser, "()")
    helpers.expect(parser, "dim_numbers =")
    layouts = " ".join(_match(parser, _DIMENSIONS, "three lists of dimensions")[0].split())
    parts.properties["dimension_numbers"] = OpaqueAttr(f"#{dialect}.conv<{layouts}>")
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
            value = _dense(rows, builtin.i64, 2)
        elif key == "reverse":
            value = _vector(dialect, [*map(bool, parse_ints(parser))], 1)
        else:
            value = _vector(dialect, parse_ints(parser))
        parts.properties[WINDOW[key]] = value

    parser.parse_comma_separated_list(parser.Delimiter.BRACES, parse_entry)


def _vector(dialect: str, values: Sequence[int], width: int = 64) -> Attribute:
    """A list of integers is an array in `stablehlo`, and a tensor in `mhlo`."""
    if dialect == "stablehlo":
        return int_array(tuple(map(int, values)), width)
    return _dense(values, builtin.IntegerType(width))


CONVOLUTION = ReadOnlyForm(
    "$window$attrs : $types", short=same_type, window=inferred(partial(parse_convolution, "mhlo"))
)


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


class ConstantSyntax(Syntax):
    """`{attributes} dense<1> : tensor<i32>`, or the generic form without its quotes."""

    is_written = False

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        if peek(parser) == "(":
            return plain_form().parse(parser, cls)
        attributes = parser.parse_optional_attr_dict()
        value, typ = helpers.parse_typed_value(parser)
        return build(cls, (), (typ,), {}, {**attributes, "value": value})


class ReduceSyntax(Syntax):
    """`(%a init: %zero) applies mhlo.add across dimensions = [0] : ...`, or with a `reducer`."""

    is_written = False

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
        attributes = {"dimensions": _vector(dialect, parse_ints(parser))}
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


class WhileSyntax(Syntax):
    """`(%argument = %initial) : types attributes {...} cond { ... } do { ... }`."""

    is_written = False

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
