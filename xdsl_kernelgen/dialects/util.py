"""IREE's `util` dialect: functions, calls, globals and hints to the optimiser."""

import re
from typing import ClassVar

from xdsl.dialects.builtin import ArrayAttr, FunctionType, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation, Region
from xdsl.irdl import IRDLOperation, opt_prop_def, prop_def, region_def, traits_def
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import CallableOpInterface, IsolatedFromAbove, OpTrait, SymbolOpInterface

from xdsl_kernelgen.dialects.shared import iree
from xdsl_kernelgen.dialects.shared.tied import TiedSignature
from xdsl_kernelgen.ir.attributes import INDEX, string_attr
from xdsl_kernelgen.ir.checks import SymbolLookup, require
from xdsl_kernelgen.ir.elements import attribute_type
from xdsl_kernelgen.ir.opaque import OpaqueType, opaque_classes
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs.base import op_definition
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import functions, helpers
from xdsl_kernelgen.opdefs.syntax.directives import Custom, SameTypes, inferred
from xdsl_kernelgen.opdefs.syntax.form import YIELD_FORM, Form
from xdsl_kernelgen.opdefs.syntax.functions import verify_calls
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View, required_attr
from xdsl_kernelgen.opdefs.syntax.properties import TypedValue, flag, integer, stripped
from xdsl_kernelgen.opdefs.traits.effects import (
    MAY_TRAP,
    PURE,
    STATEFUL,
    TERMINATOR,
    UNKNOWN,
    EffectsDependOn,
    calls,
)

_ASSUMPTION_PREFIX = "#util.int.assumption"
_ASSUMPTION = stripped("assumption", _ASSUMPTION_PREFIX)


def _parse_initial(parser: Parser, parts: Parts) -> None:
    start = parser.pos
    typ: Attribute | None = None
    if peek(parser) != "=":
        parser.parse_characters(":")
        typ = parser.parse_type()
    if helpers.accept(parser, "="):
        value = parts.properties["initial_value"] = parser.parse_attribute()
        typ = typ or attribute_type(value)
        if typ is None and str(value).startswith("#hal.device."):
            typ = OpaqueType("!hal.device")
    parts.properties["type"] = typ or parser.raise_error("expected a value with a type", start)


def _print_initial(printer: Printer, view: View) -> None:
    typ, value = view.attr("type", Attribute), view.op.get_attr_or_prop("initial_value")
    if attribute_type(value) != typ:
        helpers.emit(printer, " : ", typ)
    if value is not None:
        helpers.emit(printer, " = ", value)


def _verify_access(op: Operation, lookup: SymbolLookup) -> None:
    """Other dialects have globals too, so only a `util.global` is looked into."""
    reference = required_attr(op, "global", SymbolRefAttr)
    symbol = lookup(reference)
    require(symbol, f"refers to {reference}, which is not defined")
    if symbol is not None and symbol.name == "util.global":
        is_mutable = symbol.get_attr_or_prop("is_mutable") is not None
        claims_not = op.get_attr_or_prop("is_immutable") is not None
        require(not (is_mutable and claims_not), f"is marked immutable, but {reference} is mutable")


def _load_effects(op: Operation) -> tuple[OpTrait, ...]:
    """Not pure even if immutable: an initializer may yet have to store the value."""
    return STATEFUL if op.get_attr_or_prop("is_immutable") is None else MAY_TRAP


def _identifier(name: str) -> str:
    """MLIR writes a byte that a value's name cannot hold in hexadecimal."""
    raw = name.replace(" ", "_").encode("utf-8", "surrogateescape")
    name = re.sub(rb"[^\w$.-]", lambda found: b"%X" % found[0][0], raw).decode()
    return f"_{name}" if name[:1].isdigit() else name


def _named_after_global(op: Operation, prefix: str = "") -> list[str]:
    reference = op.get_attr_or_prop("global")
    name = reference.root_reference.data if isinstance(reference, SymbolRefAttr) else ""
    return [_identifier(prefix + name)]


def _parse_assumptions(parser: Parser, parts: Parts) -> None:
    values: list[UnresolvedOperand] = []

    def parse_row() -> Attribute:
        values.append(parser.parse_unresolved_operand())
        if peek(parser) != "[":
            return ArrayAttr([_ASSUMPTION.read(parser)])
        return ArrayAttr(helpers.parse_list(parser, "[]", _ASSUMPTION.read))

    rows = parser.parse_comma_separated_list(parser.Delimiter.NONE, parse_row)
    parts.properties["assumptions"], parts.operands["values"] = ArrayAttr(rows), values


def _assumptions(op: Operation) -> list[tuple[Attribute, ...]]:
    rows = required_attr(op, "assumptions", ArrayAttr).data
    found = [row.data for row in rows if isinstance(row, ArrayAttr)]
    require(len(found) == len(rows) == len(op.operands) > 0, "needs assumptions for each operand")
    require(len({*map(len, found)} - {1}) < 2, "needs lists of assumptions of one length")
    return found


def _print_assumptions(printer: Printer, view: View) -> None:
    rows = _assumptions(view.op)
    line_break = "\n    " if len(rows) > 1 else ""
    for i, (value, row) in enumerate(zip(view["values"], rows, strict=True)):
        printer.print_string(f", {line_break}" if i else f" {line_break}")
        printer.print_ssa_value(value)
        text = ", ".join(str(one).removeprefix(_ASSUMPTION_PREFIX) for one in row)
        printer.print_string(text if len(row) == 1 else f"[{text}]")
    printer.print_string("\n  " if len(rows) > 1 else " ")


_SAME_RESULTS = SameTypes("values")
_NO_SIGNATURE = FunctionType.from_lists([], [])


def _verify_initializer(op: Operation) -> None:
    require(functions.function_type(op) == _NO_SIGNATURE, "can have no arguments or results")
    functions.verify_function(op)


def _verify_return(op: Operation) -> None:
    parent = op.parent_op()
    if parent is None or parent.name != "util.hoistable_conversion":
        functions.verify_return(op)


def _list_element(group: str, arrow: str) -> Custom:
    """`!util.list<i32>`, or `!util.list<?> -> i32` where the value is of another type."""

    def parse(parser: Parser, parts: Parts) -> None:
        start, first = parser.pos, parser.parse_type()
        element = str(first).removeprefix("!util.list<").removesuffix(">")
        if helpers.accept(parser, "->"):
            parts.types.update(zip(arrow.split(), ([first], [parser.parse_type()]), strict=True))
        elif element.startswith("!"):
            parts.types.update({"list": [first], group: [OpaqueType(element)]})
        elif typ := Parser(parser.ctx, element).parse_optional_type():
            parts.types.update({"list": [first], group: [typ]})
        else:
            parser.raise_error("expected '->'", start)

    def write(printer: Printer, view: View) -> None:
        implied = str(view.types("list")[0]) == f"!util.list<{view.types(group)[0]}>"
        names = ["list"] if implied else arrow.split()
        printer.print_list((view[name][0].type for name in names), printer.print_attribute, " -> ")

    return Custom(parse, write)


_IMMUTABLE = flag("is_immutable", "immutable")
_OF_GLOBAL = Form(
    "[? $immutable?] $global.ref$attrs : $result.type", results="result", immutable=_IMMUTABLE
)
_MESSAGE = Form("[? $message.string?]$attrs")

_ROWS = {
    "initializer": Row(
        UNKNOWN,
        Form(
            "$attributes$body$untyped",
            defaults={"function_type": _NO_SIGNATURE},
            untyped=inferred(lambda parser, parts: None, "function_type"),
        ),
        (IsolatedFromAbove(),),
        _verify_initializer,
    ),
    "return": Row(PURE, YIELD_FORM, TERMINATOR, _verify_return),
    "unreachable": Row(STATEFUL, _MESSAGE, TERMINATOR),
    "scf.unreachable": Row(STATEFUL, _MESSAGE),
    "call": Row(
        calls("callee"),
        Form(
            " $callee.ref($arguments)$keyed$attrs : $type",
            "*arguments",
            "*outputs",
            keyed=iree.CALL_ATTRIBUTES,
            type=TiedSignature(sized=False),
        ),
        verify_symbols=verify_calls("callee"),
    ),
    "global": Row(
        UNKNOWN,
        Form(
            "$visibility[? $mutable?] $sym_name.symbol$keyed$attrs$initial",
            keyed=iree.PropertyList("inlining_policy"),
            visibility=iree.VISIBILITY,
            mutable=flag("is_mutable", "mutable"),
            initial=Custom(_parse_initial, _print_initial, "type initial_value"),
        ),
        (SymbolOpInterface(),),
        lambda op: required_attr(op, "type", Attribute),
    ),
    "global.load": Row(
        EffectsDependOn(_load_effects),
        _OF_GLOBAL,
        verify_symbols=_verify_access,
        result_names=_named_after_global,
    ),
    "global.store": Row(
        STATEFUL,
        Form(" $value, $global.ref$attrs : $value.type", "value"),
        verify_symbols=_verify_access,
    ),
    "global.address": Row(
        PURE,
        _OF_GLOBAL,
        verify_symbols=_verify_access,
        result_names=lambda op: _named_after_global(op, "ptr_"),
    ),
    "global.load.indirect": Row(
        STATEFUL,
        Form(
            "[? $immutable?] $pointer$attrs : $pointer.type -> $result.type",
            "pointer",
            "result",
            immutable=_IMMUTABLE,
        ),
    ),
    "global.store.indirect": Row(
        STATEFUL,
        Form(" $value, $pointer$attrs : $value.type -> $pointer.type", "value pointer"),
    ),
    "assume.int": Row(
        MAY_TRAP,  # What it assumes may hold only after a check.
        Form(
            "$rows: $values.type$attrs$same",
            "*values=integer",
            "*results",
            rows=Custom(_parse_assumptions, _print_assumptions, "assumptions"),
            same=_SAME_RESULTS,
        ),
        verify=_assumptions,
    ),
    "optimization_barrier": Row(
        STATEFUL,
        Form("$attrs[? $values : $values.type?]$same", "*values", "*results", same=_SAME_RESULTS),
    ),
    "unfoldable_constant": Row(STATEFUL, Form("$attrs $typed", "", "result", typed=TypedValue())),
    "null": Row(PURE, Form("$attrs : $result.type", "", "result")),
    "cast": Row(MAY_TRAP, Form(" $x$attrs : $x.type to $result.type", "x", "result")),
    "cmp.eq cmp.ne": Row(PURE, Form(" $x, $y$attrs : $x.type", "x y:x", "result:i1")),
    "numeric.optional_narrow": Row(
        MAY_TRAP,
        Form(
            " $x : $x.type as $semantic_type$keyed$attrs",
            "x",
            "result:x",
            keyed=iree.PropertyList("min_value max_value"),
        ),
    ),
    "range.min range.max": Row(
        PURE, Form(" $values$attrs : $result.type", "*values:result", "result=integer")
    ),
    "align": Row(
        PURE, Form(" $x, $to$attrs : $result.type", "x:result to:result", "result=integer")
    ),
    "sizeof": Row(PURE, Form(" $sizedType$attributes", "", "size:index")),
    "switch": Row(
        PURE,
        Form(
            " $default.type from [$values] at $index else $default$attrs : $result.type",
            "index:index default:result *values:result",
            "result",
        ),
    ),
    "status.check_ok": Row(STATEFUL, Form(" $status[?, $message.string?]$attrs", "status:i32")),
    "buffer.constant": Row(
        PURE,
        Form(
            "[? $name.string?]$keyed$attrs : $result.type = $value",
            results="result",
            keyed=iree.PropertyList("alignment mime_type", integer("alignment", INDEX)),
        ),
        result_names=lambda op: [_identifier(string_attr(op, "name") or "buffer_cst")],
    ),
    "list.create": Row(
        STATEFUL, Form("[? $capacity?]$attrs : $list.type", "?capacity:index", "list")
    ),
    "list.size": Row(STATEFUL, Form(" $list$attrs : $list.type", "list", "size:index")),
    "list.resize": Row(STATEFUL, Form(" $list, $size$attrs : $list.type", "list size:index")),
    "list.get": Row(
        STATEFUL,
        Form(
            " $list[$at]$attrs : $types",
            "list at:index",
            "result",
            types=_list_element("result", "list result"),
        ),
    ),
    "list.set": Row(
        STATEFUL,
        Form(
            " $list[$at], $value$attrs : $types",
            "list at:index value",
            types=_list_element("value", "value list"),
        ),
    ),
}


class _Callable(CallableOpInterface):
    @classmethod
    def get_callable_region(cls, op: Operation) -> Region:
        return op.regions[0]

    @classmethod
    def get_argument_types(cls, op: Operation) -> tuple[Attribute, ...]:
        return functions.function_type(op).inputs.data

    @classmethod
    def get_result_types(cls, op: Operation) -> tuple[Attribute, ...]:
        return functions.function_type(op).outputs.data


@op_definition
class FuncOp(IRDLOperation):
    """A function whose results may be tied to its arguments."""

    name = "util.func"

    sym_name = prop_def(StringAttr)
    function_type = prop_def(FunctionType)
    sym_visibility = opt_prop_def(StringAttr)
    tied_operands = opt_prop_def()
    body = region_def()

    traits = traits_def(IsolatedFromAbove(), SymbolOpInterface(), _Callable())

    SYNTAX: ClassVar = iree.symbol_form(
        "$function", properties="inlining_policy", function=iree.FUNCTION
    )

    def verify_(self) -> None:
        iree.verify_function(self)


Util = TableDialect(
    "util",
    [FuncOp],
    _ROWS,
    lambda: opaque_classes(
        "util", "buffer list object ptr variant", "inline.always inline.never int.assumption"
    ),
)
