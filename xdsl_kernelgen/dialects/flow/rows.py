"""The rarer ops, which have no class."""

from xdsl.dialects.builtin import i32, i64
from xdsl.ir import Attribute
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, SymbolOpInterface

from xdsl_kernelgen.dialects.shared import iree, tied
from xdsl_kernelgen.dialects.shared.tied import RESHAPE, SizedForm, sized
from xdsl_kernelgen.ir.attributes import int_attr
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.opdefs.row import Row
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Custom
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.syntax.properties import enum
from xdsl_kernelgen.opdefs.traits.effects import (
    ALLOCATES,
    MAY_TRAP,
    PURE,
    STATEFUL,
    STREAMABLE,
    UNKNOWN,
)


def _workgroup(what: str) -> Row:
    return Row(
        PURE,
        Form("[$dimension.index]$attrs : $result.type", "", "result:index"),
        result_names=lambda op: [f"workgroup_{what}_{int_attr(op, 'dimension')}"],
    )


def _same_type(tail: str, head: str = "") -> Row:
    """An op whose result has the type of its source. `head` and `tail` surround that type."""
    template = f" $source{head} : {sized('source', 'result')}{tail}"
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
    dynamic = [typ for typ in view.types("values") if tied.dynamic_sizes(typ)]
    require(len(dynamic) < 2, "has a list that IREE cannot read")
    sizes = iter(view["values_dims"])
    printer.print_string("[")
    for i, value in enumerate(view["values"]):
        helpers.emit(printer, ", " if i else "", value, " : ", value.type)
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
    helpers.emit(printer, "[", view["offset"], "]")


_PARAMETER = Custom(_parse_parameter, _print_parameter)
_PARAMETER_OPERANDS = "?scope:!util.buffer key:!util.buffer offset"


_ELEMENTS = "si8 ui8 si16 ui16 si32 ui32 si64 ui64 f16 f32 f64 bf16"
_REDUCTIONS = "none sum product minimum maximum average"


def _collective(head: str = "", extra: str = "") -> Row:
    """A collective op that overwrites `target`. `extra` declares further operands."""
    names = f"target source channel {extra}".split()
    operands, types = (", ".join(f"${name}{style}" for name in names) for style in ("", ".type"))
    form = SizedForm(
        f" {head}$element, {operands} : ({types}) -> $in_place$attributes",
        f"target:result *target_dims:index source=tensor channel {extra}",
        "result=tensor",
        element=enum("element_type", _ELEMENTS, i32),
        reduction=enum("reduction_op", _REDUCTIONS, i32),
        in_place=tied.in_place(stored=True),
    )
    return Row(STATEFUL, form, STREAMABLE)


_QUERY = Form(" $channel : $result.type$attributes", "channel:!flow.channel", "result:index")


ROWS = {
    **{f"dispatch.workgroup.{what}": _workgroup(what) for what in ("id", "count", "size")},
    "func": Row(
        UNKNOWN,
        iree.symbol_form("$function", function=iree.FUNCTION),
        (IsolatedFromAbove(), SymbolOpInterface()),
        iree.verify_function,
    ),
    "tensor.dynamic_constant": Row(STATEFUL, Form("$attrs $value -> $result.type", "", "result")),
    "tensor.tie_shape": _same_type(head="$attrs", tail=""),
    "tensor.bitcast tensor.encode": Row(MAY_TRAP, RESHAPE, STREAMABLE),
    "tensor.alloca": Row(
        ALLOCATES,
        SizedForm(f" : {sized('result')}$attributes", "*result_dims:index", "result=tensor"),
        STREAMABLE,
    ),
    "tensor.barrier": _same_type(" on $target$attributes"),
    "tensor.transfer": _same_type(" to $target$attributes"),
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
            f"source=tensor *source_dims:index {_PARAMETER_OPERANDS}",
            "result:source",
            parameter=_PARAMETER,
        ),
        STREAMABLE,
    ),
    "channel.default": Row(
        MAY_TRAP,
        Form("[? $group.string?] : $result.type$attributes", "", "result"),
        result_names="default_channel",
    ),
    "channel.split": Row(
        STATEFUL,
        Form(
            " $channel, $color, $key : $channel.type -> $result.type$attributes",
            "channel color:index key:index",
            "result",
        ),
        result_names="channel",
    ),
    "channel.rank": Row(MAY_TRAP, _QUERY, result_names="channel_rank"),
    "channel.count": Row(MAY_TRAP, _QUERY, result_names="channel_count"),
    "collective.all_gather collective.all_to_all": _collective(),
    "collective.all_reduce collective.reduce_scatter": _collective("$reduction, "),
    "collective.send_recv": _collective(extra="send recv"),
}
