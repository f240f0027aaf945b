"""The pieces of StableHLO's custom forms. What `mhlo` spells alike is read by `shared.hlo`."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

from xdsl.dialects import builtin
from xdsl.dialects.builtin import UNKNOWN_LOC, TensorType
from xdsl.ir import Attribute, Block, Operation
from xdsl.parser import Parser
from xdsl.printer import Printer

from xdsl_kernelgen.dialects.shared import hlo
from xdsl_kernelgen.ir.attributes import element_type, int_array
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.edits import OpT
from xdsl_kernelgen.ir.locations import debug_location
from xdsl_kernelgen.ir.opaque import OpaqueAttr
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Custom, Directive, Property
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View

ShortTypes = Callable[[Sequence[Attribute], int], hlo.Signature]

_ANOTHER_OPERAND = re.compile(r",\s*%")
_DOT_FIELD = re.compile(r"(\w+)_dimensions\s*=\s*(\[[\d\s,]*\])")
_DOT = re.compile(rf"#stablehlo\.dot<(?:\s*{_DOT_FIELD.pattern}\s*,?)*>")
_CONV = re.compile(r"#stablehlo\.conv<(\[.*\])>")
_SLICE = "start_indices limit_indices strides"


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
        inputs = Custom(
            _parse_inputs, lambda printer, view: helpers.print_values(printer, view["all"])
        )
        custom = {"inputs": inputs, "types": _Types(short), **custom}
        super().__init__(template, "*all", "*results", properties, regions=0, **custom)  # type: ignore[arg-type]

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
            signature: hlo.Signature = types[0].inputs.data, types[0].outputs.data
        elif self._short and types:
            signature = self._short(types, len(parts.operands.get("all", ())))
        else:
            parser.raise_error("expected a function type", start)
        parts.types["all"], parts.types["results"] = signature

    def print(self, printer: Printer, view: View) -> None:
        inputs, results = view.types("all"), view.types("results")
        for types in (results, [*inputs[:1], *results]) if results else ():
            if self._short and [*map(list, self._short(types, len(inputs)))] == [inputs, results]:
                helpers.print_types(printer, types)
                return
        printer.print_function_type(inputs, results)


class KeyValue(Directive):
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


def _parse_case(parser: Parser, kind: str) -> Attribute:
    return OpaqueAttr(f"#stablehlo<{kind} {parser.parse_identifier()}>")


def _case(attr: Attribute, kind: str) -> str:
    found = re.fullmatch(rf"#stablehlo<{kind} (\w+)>", str(attr))
    require(found, f"needs a {kind}")
    return found[1] if found else ""


def keyword(name: str, kind: str = "") -> Property:
    """`LT`, for the property `#stablehlo<comparison_direction LT>`."""
    return Property(
        name,
        parse=lambda parser: _parse_case(parser, kind or name),
        print=lambda printer, attr: printer.print_string(_case(attr, kind or name)),
    )


def _parse_precisions(parser: Parser) -> Attribute:
    square = parser.Delimiter.SQUARE
    cases = parser.parse_comma_separated_list(square, lambda: _parse_case(parser, "precision"))
    return builtin.ArrayAttr(cases)


def _print_precisions(printer: Printer, cases: Sequence[Attribute]) -> None:
    printer.print_string(f"[{', '.join(_case(each, 'precision') for each in cases)}]")


PRECISION = KeyValue(
    "precision",
    Property("precision_config", builtin.ArrayAttr, _parse_precisions, _print_precisions),
)


def _parse_dot(parser: Parser, parts: Parts) -> None:
    fields = []
    for kind in "batching", "contracting":
        if kind == "batching" and not helpers.accept(parser, "batching_dims"):
            continue
        helpers.expect(parser, "=" if kind == "batching" else "contracting_dims =")
        for side, after in ("lhs", "x"), ("rhs", "," if kind == "batching" else ""):
            if numbers := hlo.parse_ints(parser):
                fields.append(f"{side}_{kind}_dimensions = {numbers}")
            helpers.expect(parser, after)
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


DOT_DIMENSIONS = Custom(_parse_dot, _print_dot, "dot_dimension_numbers")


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


RANGES = Custom(_parse_ranges, _print_ranges, _SLICE)


def respelt(attributes: Mapping[str, Attribute]) -> dict[str, Attribute]:
    """From what `syntax.hlo` has read: StableHLO has its own prefix, and arrays for vectors."""
    found = dict(attributes)
    for name, attr in attributes.items():
        if isinstance(attr, OpaqueAttr):
            found[name] = OpaqueAttr(attr.data.replace("#mhlo", "#stablehlo", 1))
        elif name in ("dimensions", *hlo.WINDOW.values()) and name != "padding":
            width = 1 if name == "window_reversal" else 64
            found[name] = int_array(tuple(map(abs if width == 1 else int, _numbers(attr))), width)
    return found


def _numbers(attr: Attribute) -> list[int]:
    require(isinstance(attr, builtin.DenseIntOrFPElementsAttr), "needs a constant")
    assert isinstance(attr, builtin.DenseIntOrFPElementsAttr)
    return [*map(int, attr.get_values())]


def as_in_mhlo(head: hlo.Head, print: Callable[[Printer, View], None], properties: str) -> Custom:
    """The operands and these properties, which `head` reads."""

    def parse(parser: Parser, parts: Parts) -> None:
        attributes: hlo.Attributes = {}
        parts.operands["all"] = head(parser, attributes)
        parts.properties |= respelt(attributes)

    return Custom(parse, print, properties)


def _print_format(printer: Printer, view: View) -> None:
    require(len(view["all"]) == 1, "needs one operand")
    helpers.print_values(printer, view["all"])
    bits = (view.attr(f"{part}_bits", builtin.IntegerAttr) for part in ("exponent", "mantissa"))
    printer.print_string(", format = e{}m{}".format(*(each.value.data for each in bits)))


FORMAT = as_in_mhlo(hlo.precision, _print_format, "exponent_bits mantissa_bits")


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
    helpers.print_values(printer, view["all"], "()")
    printer.print_string(f" dim_numbers = {layouts and layouts[1]}")
    printer.print_string(f", window = {{{', '.join(entries)}}}")


WINDOW = as_in_mhlo(
    hlo.convolution, _print_convolution, " ".join(["dimension_numbers", *hlo.WINDOW.values()])
)

_COMMUTATIVE = {f"stablehlo.{name}" for name in "add and maximum minimum multiply or xor".split()}


def _blocks(op: Operation, count: int) -> list[Block]:
    blocks = [*map(helpers.entry_block, op.regions)]
    fits = len(blocks) == count and not any(block.next_block for block in blocks)
    require(fits, f"needs {count} regions of one block")
    return blocks


class PrintedReduce(hlo.ReduceSyntax):
    is_written = True

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        op = super().parse(parser, cls)
        op.properties = respelt({"dimensions": op.attributes.pop("dimensions")})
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
        helpers.print_attributes(
            printer, {k: v for k, v in op.attributes.items() if k != "dimensions"}
        )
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
    """The op in a body that `applies` says all of."""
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


class PrintedWhile(hlo.WhileSyntax):
    is_written = True

    def print(self, printer: Printer, op: Operation) -> None:
        cond, body = _blocks(op, 2)
        types = {tuple(op.operand_types), tuple(op.result_types), cond.arg_types, body.arg_types}
        require(len(types) == 1 and not op.properties, "has values that change their types")
        helpers.print_assignments(printer, body.args, op.operands)
        if op.operands:
            printer.print_string(" : ")
            helpers.print_types(printer, op.operand_types)
        helpers.print_attributes(printer, op.attributes, keyword=True)
        printer.print_string("\ncond")
        helpers.print_body(printer, op.regions[0])
        printer.print_string(" do")
        helpers.print_body(printer, op.regions[1])
