"""StableHLO, as JAX prints it. Its ops are those of `mhlo`, and have the same effects."""

import re
from collections.abc import Sequence
from functools import partial

from xdsl.dialects import builtin
from xdsl.dialects.builtin import UNKNOWN_LOC, IntegerType, TensorType
from xdsl.ir import Attribute, Block, Operation
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.dialects import mhlo
from xdsl_kernelgen.dialects.shared import hlo
from xdsl_kernelgen.dialects.shared.hlo import HloForm, ShortTypes
from xdsl_kernelgen.ir.attributes import element_type, int_array
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.edits import OpT
from xdsl_kernelgen.ir.locations import debug_location
from xdsl_kernelgen.ir.opaque import OpaqueAttr
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.syntax.directives import Custom, Directive
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.syntax.properties import Property, TypedValue, stripped
from xdsl_kernelgen.opdefs.traits.effects import PURE, STATEFUL, calls
from xdsl_kernelgen.opdefs.traits.names import Names
from xdsl_kernelgen.opdefs.traits.regions import WHILE

_DOT_FIELD = re.compile(r"(\w+)_dimensions\s*=\s*(\[[\d\s,]*\])")
_DOT = re.compile(rf"#stablehlo\.dot<(?:\s*{_DOT_FIELD.pattern}\s*,?)*>")
_CONV = re.compile(r"#stablehlo\.conv<(\[.*\])>")
_SLICE = "start_indices limit_indices strides"


class _KeyValue(Directive):
    """`, key = value`, if the op has that property."""

    def __init__(self, key: str, value: Directive) -> None:
        self._key, self._value, self.properties = key, value, value.properties
        self._start = re.compile(rf",\s*{key}\b")

    def parse(self, parser: Parser, parts: Parts) -> None:
        if self._start.match(parser.lexer.input.content, parser.pos):
            helpers.expect(parser, f", {self._key} =")
            self._value.parse(parser, parts)

    def print(self, printer: Printer, view: View) -> None:
        if self._value.present(view):
            printer.print_string(f", {self._key} = ")
            self._value.print(printer, view)


def _parse_precisions(parser: Parser) -> Attribute:
    return builtin.ArrayAttr(
        helpers.parse_list(parser, "[]", lambda p: hlo.parse_case(p, "stablehlo", "precision"))
    )


def _print_precisions(printer: Printer, cases: Sequence[Attribute]) -> None:
    printer.print_string(f"[{', '.join(hlo.case_of(each, 'precision') for each in cases)}]")


_PRECISION = _KeyValue(
    "precision",
    Property("precision_config", builtin.ArrayAttr, _parse_precisions, _print_precisions),
)


def _parse_dot(parser: Parser, parts: Parts) -> None:
    """`batching_dims = [0] x [0], contracting_dims = [2] x [1]`. The first pair is optional."""
    fields = []

    def parse_pair(kind: str) -> None:
        helpers.expect(parser, f"{kind}_dims =")
        for side, after in ("lhs", "x"), ("rhs", ""):
            if numbers := hlo.parse_ints(parser):
                fields.append(f"{side}_{kind}_dimensions = {numbers}")
            helpers.expect(parser, after)

    if peek(parser) == "batching_dims":
        parse_pair("batching")
        parser.parse_characters(",")
    parse_pair("contracting")
    parts.properties["dot_dimension_numbers"] = OpaqueAttr(f"#stablehlo.dot<{', '.join(fields)}>")


def _print_dot(printer: Printer, view: View) -> None:
    text = str(view.attr("dot_dimension_numbers", Attribute))
    require(_DOT.fullmatch(text), "has dimension numbers of another version")
    fields = dict(_DOT_FIELD.findall(text))
    batching, contracting = (
        " x ".join(fields.pop(f"{side}_{kind}", "[]") for side in ("lhs", "rhs"))
        for kind in ("batching", "contracting")
    )
    require(not fields, "has dimension numbers of another version")
    printer.print_string(f"batching_dims = {batching}, " if batching != "[] x []" else "")
    printer.print_string(f"contracting_dims = {contracting}")


def _parse_ranges(parser: Parser, parts: Parts) -> None:
    def parse_one() -> tuple[int, int, int]:
        start = helpers.parse_int(parser)
        parser.parse_characters(":")
        limit = helpers.parse_int(parser)
        return start, limit, helpers.parse_int(parser) if helpers.accept(parser, ":") else 1

    ranges = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_one)
    for index, name in enumerate(_SLICE.split()):
        parts.properties[name] = int_array(tuple(each[index] for each in ranges))


def _print_ranges(printer: Printer, view: View) -> None:
    lists = [*map(view.ints, _SLICE.split())]
    require(len({*map(len, lists)}) == 1, "needs as many starts as limits and strides")
    ranges = (f"{a}:{b}:{step}".removesuffix(":1") for a, b, step in zip(*lists, strict=True))
    printer.print_string(f"[{', '.join(ranges)}]")


def _numbers(attr: Attribute) -> list[int]:
    if not isinstance(attr, builtin.DenseIntOrFPElementsAttr):
        raise VerifyException("needs a constant")
    return [*map(int, attr.get_values())]


def _print_convolution(printer: Printer, view: View) -> None:
    layouts = _CONV.fullmatch(str(view.attr("dimension_numbers", Attribute)))
    require(layouts, "has dimension numbers that its syntax cannot spell")
    entries = []
    for key, name in hlo.WINDOW.items():
        if view.has(name) and key == "pad":
            numbers = _numbers(view.attr(name, Attribute))
            pairs = [numbers[start : start + 2] for start in range(0, len(numbers), 2)]
            entries.append(f"{key} = {pairs}")
        elif view.has(name):
            values = map(bool if key == "reverse" else int, view.ints(name))
            entries.append(f"{key} = {[*values]}".lower())
    helpers.emit(printer, "(", view["all"], ")", f" dim_numbers = {layouts and layouts[1]}")
    printer.print_string(f", window = {{{', '.join(entries)}}}")


_WINDOW = Custom(
    partial(hlo.parse_convolution, "stablehlo"),
    _print_convolution,
    " ".join(["dimension_numbers", *hlo.WINDOW.values()]),
)

_COMMUTATIVE = {f"stablehlo.{name}" for name in "add and maximum minimum multiply or xor".split()}


def _blocks(op: Operation, count: int) -> list[Block]:
    blocks = [*map(helpers.entry_block, op.regions)]
    fits = len(blocks) == count and not any(block.next_block for block in blocks)
    require(fits, f"needs {count} regions of one block")
    return blocks


class _PrintedReduce(hlo.ReduceSyntax):
    is_written = True

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        op = super().parse(parser, cls)
        op.properties = {"dimensions": op.attributes.pop("dimensions")}
        return op

    def print(self, printer: Printer, op: Operation) -> None:
        (body,), count = _blocks(op, 1), len(op.results)
        require(len(op.operands) == len(body.args) == 2 * count > 0, "has the wrong operands")
        require(op.properties.keys() <= {"dimensions"}, "has an unknown property")
        for index in range(count):
            printer.print_string(", (" if index else "(")
            printer.print_list(op.operands[index::count], printer.print_ssa_value, " init: ")
            printer.print_string(")")
        applied = _applied(op, body, printer.print_debuginfo)
        printer.print_string(f" applies {applied.name}" if applied else "")
        printer.print_string(f" across dimensions = {[*View(op, {}).ints('dimensions')]}")
        printer.print_op_attributes(op.attributes, reserved_attr_names=["dimensions"])
        printer.print_string(" : ")
        printer.print_function_type(op.operand_types, op.result_types)
        if not applied:
            printer.print_string("\n reducer")
            for index in range(count):
                with printer.in_parens():
                    printer.print_list(body.args[index::count], printer.print_block_argument)
                printer.print_string(" ")
            helpers.print_body(printer, op.regions[0])


def _applied(op: Operation, body: Block, with_locations: bool) -> Operation | None:
    """The one op of `body`, if `applies <op>` says all that there is to say of it."""
    ops, scalar = [*body.ops], TensorType(element_type(op.operands[0].type), ())
    if len(ops) != 2 or ops[0].name not in _COMMUTATIVE or ops[1].name != "stablehlo.return":
        return None
    inner, end = ops
    is_plain = (
        (tuple(inner.operands), tuple(end.operands)) == (body.args, tuple(inner.results))
        and {*body.arg_types, *inner.result_types} == {scalar}
        and not any(each.attributes or each.properties for each in ops)
    )
    has_location = debug_location(inner) not in (UNKNOWN_LOC, debug_location(op))
    return inner if is_plain and not (with_locations and has_location) else None


class _PrintedWhile(hlo.WhileSyntax):
    is_written = True

    def print(self, printer: Printer, op: Operation) -> None:
        cond, body = _blocks(op, 2)
        types = {tuple(op.operand_types), tuple(op.result_types), cond.arg_types, body.arg_types}
        require(len(types) == 1 and not op.properties, "has values that change their types")
        helpers.print_assignments(printer, body.args, op.operands)
        if op.operands:
            helpers.emit(printer, " : ", op.operand_types)
        printer.print_op_attributes(op.attributes, print_keyword=True)
        printer.print_string("\ncond")
        helpers.print_body(printer, op.regions[0])
        printer.print_string(" do")
        helpers.print_body(printer, op.regions[1])


_ONLY_IN_MHLO = """acos acosh add_dependency asin asinh atanh bitcast copy cosh dynamic-slice
dynamic-update-slice erf fusion mulhi rng_normal rng_uniform sinh stochastic_convert""".split()
_OTHERS_OF_ONE_TYPE = "after_all clamp divide remainder uniform_dequantize uniform_quantize"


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
    f"{hlo.UNARY} {hlo.BINARY} {_OTHERS_OF_ONE_TYPE}": _form(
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
    "cholesky": _form("$lower", short=hlo.same_type, lower=_KeyValue("lower", Property("lower"))),
    "compare": hlo.comparison(HloForm, "stablehlo"),
    "complex": _form(short=hlo.complex_types),
    "composite": HloForm(
        " $name.string $inputs$attrs : $types", "composite_attributes decomposition version"
    ),
    "concatenate get_dimension_size set_dimension_size": _form(", dim = $dimension.i64"),
    "constant": CONSTANT_FORM,
    "convolution": HloForm(
        "$window$attrs : $types",
        "batch_group_count feature_group_count precision_config",
        window=_WINDOW,
    ),
    "custom_call": HloForm(
        " $call_target_name.symbol($inputs)$attrs : $types",
        """api_version backend_config called_computations has_side_effect operand_layouts
        output_operand_aliases result_layouts""",
    ),
    "dot": _form("$precision", precision=_PRECISION),
    "dot_general": _form(
        ", $dimensions$precision$algorithm",
        dimensions=Custom(_parse_dot, _print_dot, "dot_dimension_numbers"),
        precision=_PRECISION,
        algorithm=_KeyValue("algorithm", stripped("algorithm", "#stablehlo.dot_algorithm")),
    ),
    "dynamic_iota": _form(", dim = $iota_dimension.i64"),
    "dynamic_slice": _form(", sizes = $slice_sizes.array"),
    "einsum unary_einsum": _form(", config = $einsum_config.string"),
    "fft": _form(
        ", type = $kind, length = $fft_length.array", kind=hlo.keyword("stablehlo", "fft_type")
    ),
    "get_tuple_element": _form("[$index.i32]"),
    "iota": HloForm(" dim = $iota_dimension.i64$attrs : $types", short=hlo.same_type),
    "optimization_barrier": HloForm(
        "$attrs $inputs : $types", short=lambda types, _: (types, types)
    ),
    "pad": _form(
        ", low = $edge_padding_low.array, high = $edge_padding_high.array"
        ", interior = $interior_padding.array"
    ),
    "reduce": _PrintedReduce(),
    "reduce_precision": _form(", format = $format", short=hlo.same_type, format=hlo.FORMAT),
    "return": Form("[? $values?]$attrs[? : $values.type?]", "*values"),
    "reverse": _form(", dims = $dimensions.array", short=hlo.same_type),
    "rng": _form(", distribution = $kind", kind=hlo.keyword("stablehlo", "rng_distribution")),
    "rng_bit_generator": _form(
        ", algorithm = $kind", kind=hlo.keyword("stablehlo", "rng_algorithm")
    ),
    "select": _form(short=hlo.select_types),
    "slice": _form(" $ranges", ranges=Custom(_parse_ranges, _print_ranges, _SLICE)),
    "transpose": _form(", dims = $permutation.array"),
    "tuple": _form(short=hlo.tuple_types),
    "while": _PrintedWhile(),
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
