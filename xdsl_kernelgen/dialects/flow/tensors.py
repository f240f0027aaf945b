"""The `flow.tensor` and `flow.parameter` ops."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.dialects.builtin import i64
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from xdsl_kernelgen.dialects.shared import tied
from xdsl_kernelgen.dialects.shared.tied import RESHAPE, SizedForm, sized
from xdsl_kernelgen.ir.attributes import element_type
from xdsl_kernelgen.ir.checks import rank_of, require
from xdsl_kernelgen.opdefs.row import Row
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Custom, TypedValue
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.traits.effects import ALLOCATES, CONSTANT, MAY_TRAP, STATEFUL, STREAMABLE

_SOURCE = "source=tensor *source_dims:index"
_TARGET = "target:result *target_dims:index"


def _agreeing(form: SizedForm, tensors: str, indices: str = "") -> Callable[[Operation], None]:
    """Checks that `tensors` have one element type, and that each group of `indices` fits them."""

    def verify(op: Operation) -> None:
        if form.is_early(op):
            return
        view = form.view(op)
        types = [view[name][0].type for name in tensors.split()]
        same = all(element_type(typ) == element_type(types[0]) for typ in types[1:])
        require(same, "needs tensors of one element type")
        for name in indices.split():
            for rank in map(rank_of, types):
                require(len(view[name]) == rank, f"needs {rank} {name}, not {len(view[name])}")

    return verify


def _same_type(tail: str) -> Row:
    template = f" $source : {sized('source', 'result')}{tail}$attributes"
    form = SizedForm(template, "source:result *source_dims:index", "result=tensor")
    return Row(MAY_TRAP, form, STREAMABLE)


def _parse_traced(parser: Parser, parts: Parts) -> None:
    values: list[UnresolvedOperand] = []
    sizes: list[UnresolvedOperand] = []

    def parse_one() -> Attribute:
        values.append(parser.parse_unresolved_operand())
        parser.parse_characters(":")
        return tied.parse_sized_type(parser, sizes)

    parts.types["values"] = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_one)
    parts.operands.update(values=values, values_dims=sizes)


def _print_traced(printer: Printer, view: View) -> None:
    # IREE cannot read back a list with two dynamic shapes, though it writes one.
    require(sum(map(bool, map(tied.dynamic_sizes, view.types("values")))) < 2, "is unreadable")
    sizes = iter(view["values_dims"])
    printer.print_string("[")
    for i, value in enumerate(view["values"]):
        printer.print_string(", " if i else "")
        printer.print_ssa_value(value)
        printer.print_string(" : ")
        printer.print_attribute(value.type)
        tied.print_sizes(printer, value.type, sizes)
    printer.print_string("]")


def _parse_parameter(parser: Parser, parts: Parts) -> None:
    parts.operands["key"] = [parser.parse_unresolved_operand()]
    if helpers.accept(parser, ":"):
        parser.parse_characters(":")
        parts.operands.update(scope=parts.operands["key"], key=[parser.parse_unresolved_operand()])
    parts.operands["offset"] = helpers.parse_operands_in(parser, "[]")
    parts.types["offset"] = [i64]


def _print_parameter(printer: Printer, view: View) -> None:
    require(view.types("offset") == [i64], "needs an offset of type i64")
    printer.print_list((*view["scope"], *view["key"]), printer.print_ssa_value, "::")
    helpers.print_values(printer, view["offset"], "[]")


_PARAMETER = Custom(_parse_parameter, _print_parameter)
_PARAMETER_OPERANDS = "?scope:!util.buffer key:!util.buffer offset"
_NEW = SizedForm(f" : {sized('result')}$attributes", "*result_dims:index", "result=tensor")
_LOAD = SizedForm(
    f" $source[?[$indices]?] : {sized('source')}$attributes",
    f"{_SOURCE} *indices:index",
    "result:element(source)",
)
_STORE = SizedForm(
    f" $value, $target[?[$indices]?] : {sized('target', 'result')}$attributes",
    f"value:element(result) {_TARGET} *indices:index",
    "result=tensor",
)
_SLICE = SizedForm(
    f" $source[$indices for $lengths] : {sized('source')} -> {sized('result')}$attributes",
    f"{_SOURCE} *indices:index *lengths:index *result_dims:index",
    "result=tensor",
)
_UPDATE = SizedForm(
    f" $update, $target[$indices] : {sized('update')} -> $in_place$attributes",
    f"{_TARGET} *indices:index update=tensor *update_dims:index",
    "result=tensor",
    in_place=tied.in_place(),
)

# Sizes that are negative or do not fit make most of these fail, so few are `PURE`.
ROWS = {
    "tensor.constant": Row(CONSTANT, Form("$attrs $typed", "", "result", typed=TypedValue())),
    "tensor.dynamic_constant": Row(STATEFUL, Form("$attrs $value -> $result.type", "", "result")),
    "tensor.tie_shape": Row(
        MAY_TRAP,
        SizedForm(
            f" $source$attrs : {sized('source', 'result')}",
            "source:result *source_dims:index",
            "result=tensor",
        ),
        STREAMABLE,
    ),
    "tensor.reshape": Row(MAY_TRAP, RESHAPE, STREAMABLE, _agreeing(RESHAPE, "source result")),
    "tensor.bitcast tensor.encode": Row(MAY_TRAP, RESHAPE, STREAMABLE),
    "tensor.load": Row(MAY_TRAP, _LOAD, verify=_agreeing(_LOAD, "source", "indices")),
    "tensor.store": Row(MAY_TRAP, _STORE, verify=_agreeing(_STORE, "target", "indices")),
    "tensor.alloca": Row(ALLOCATES, _NEW, STREAMABLE),
    "tensor.empty": Row(MAY_TRAP, _NEW, STREAMABLE),
    "tensor.splat": Row(
        MAY_TRAP,
        SizedForm(
            f" $value : {sized('result')}$attributes",
            "value:element(result) *result_dims:index",
            "result=tensor",
        ),
        STREAMABLE,
    ),
    "tensor.clone": _same_type(""),
    "tensor.barrier": _same_type(" on $target"),
    "tensor.transfer": _same_type(" to $target"),
    "tensor.slice": Row(
        MAY_TRAP, _SLICE, STREAMABLE, _agreeing(_SLICE, "source result", "indices lengths")
    ),
    "tensor.update": Row(
        MAY_TRAP, _UPDATE, STREAMABLE, _agreeing(_UPDATE, "target update", "indices")
    ),
    "tensor.trace": Row(
        STATEFUL,
        SizedForm(
            " $key.string = $list$attributes",
            "*values=tensor *values_dims:index",
            list=Custom(_parse_traced, _print_traced),
        ),
    ),
    "parameter.load": Row(
        STATEFUL,
        SizedForm(
            f" $parameter : {sized('result')}$attributes",
            f"{_PARAMETER_OPERANDS} *result_dims:index",
            "result=tensor",
            parameter=_PARAMETER,
        ),
        STREAMABLE,
    ),
    "parameter.write": Row(
        STATEFUL,
        SizedForm(
            f" $source -> $parameter : {sized('source')}$attributes",
            f"{_SOURCE} {_PARAMETER_OPERANDS}",
            "result:source",
            parameter=_PARAMETER,
        ),
        STREAMABLE,
    ),
}
