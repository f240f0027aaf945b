"""The `arith` dialect."""

from typing import Any

from xdsl.dialects import builtin
from xdsl.dialects.arith import FastMathFlagsAttr, IntegerOverflowAttr
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import OpTrait

from xdsl_kernelgen.opdefs.facts import constant_int
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Custom
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.syntax.properties import Property, TypedValue, enum, flag
from xdsl_kernelgen.opdefs.traits.effects import CONSTANT, MAY_TRAP, PURE, EffectsDependOn
from xdsl_kernelgen.opdefs.traits.regions import Forwards


def _flags(name: str, cls: Any, default: Attribute | None) -> Property:
    def write(printer: Printer, attr: Attribute) -> None:
        flags = str(attr).partition("<")[2]
        printer.print_string("<" + flags.replace(",", ", " if name == "overflowFlags" else ","))

    return Property(name, cls, lambda p: cls.new(cls.parse_parameter(p)), write, default=default)


_NO_FASTMATH, _NO_OVERFLOW = FastMathFlagsAttr("none"), IntegerOverflowAttr("none")
_OVERFLOW = _flags("overflowFlags", IntegerOverflowAttr, _NO_OVERFLOW)
_OPTIONAL_FASTMATH = _flags("fastmath", FastMathFlagsAttr, None)
_ROUNDING = enum(
    "roundingmode", "to_nearest_even downward upward toward_zero to_nearest_away", builtin.i32
)


def with_fastmath(head: str, types: str, operands: str, results: str, **custom: Any) -> Form:
    """A form with optional `fastmath<...>` flags between `head` and the attributes."""
    return Form(
        f" {head}[? fastmath$fastmath?]$attrs : {types}",
        operands,
        results,
        defaults={"fastmath": _NO_FASTMATH},
        fastmath=_flags("fastmath", FastMathFlagsAttr, _NO_FASTMATH),
        **custom,
    )


def _integer_binary(extra: str = "", **custom: Any) -> Form:
    template = f" $lhs, $rhs{extra}$attrs : $result.type"
    return Form(template, "lhs:result rhs:result", "result=integer", **custom)


def _constant_name(op: Operation) -> list[str]:
    value = op.get_attr_or_prop("value")
    if not isinstance(value, builtin.IntegerAttr):
        return ["cst"]
    number, typ = value.value.data, value.type
    if not isinstance(typ, builtin.IntegerType):
        return [f"c{number}"]
    if typ.bitwidth == 1:
        return ["true" if number else "false"]
    return [f"c{number}_i{typ.bitwidth}"]


def _parse_select_types(parser: Parser, parts: Parts) -> None:
    *condition, result = helpers.parse_types(parser) or [parser.parse_type()]
    parts.types.update(cond=condition or [builtin.i1], result=[result])


def _print_select_types(printer: Printer, view: View) -> None:
    condition = [typ for typ in view.types("cond") if typ != builtin.i1]
    helpers.emit(printer, condition + view.types("result"))


def _division_effects(op: Operation) -> tuple[OpTrait, ...]:
    """A division cannot trap if its divisor is a positive constant."""
    divisor = constant_int(op.operands[1])
    return PURE if divisor is not None and divisor > 0 else MAY_TRAP


_DIVIDES = EffectsDependOn(_division_effects)
_EXACT = _integer_binary("[? $exact?]", exact=flag("isExact", "exact"))
_CAST = " $input{}$attrs : $input.type to $result.type"

OPS = TableDialect(
    "arith",
    rows={
        "constant": Row(
            CONSTANT,
            Form("$attrs $typed", "", "result", typed=TypedValue()),
            result_names=_constant_name,
        ),
        "addi subi muli shli": Row(
            PURE,
            _integer_binary(
                "[? overflow$flags?]", flags=_OVERFLOW, defaults={"overflowFlags": _NO_OVERFLOW}
            ),
        ),
        "andi ori xori maxsi maxui minsi minui": Row(PURE, _integer_binary()),
        "shrsi shrui": Row(PURE, _EXACT),
        "divsi divui": Row(_DIVIDES, _EXACT),
        "remsi remui floordivsi ceildivsi ceildivui": Row(_DIVIDES, _integer_binary()),
        "addf subf mulf divf remf maximumf minimumf maxnumf minnumf": Row(
            PURE,
            with_fastmath(
                "$lhs, $rhs[? $rounding?]",
                "$result.type",
                "lhs:result rhs:result",
                "result=float",
                rounding=_ROUNDING,
            ),
        ),
        "negf": Row(
            PURE, with_fastmath("$operand", "$result.type", "operand:result", "result=float")
        ),
        "cmpi": Row(
            PURE,
            Form(
                " $predicate, $lhs, $rhs$attrs : $lhs.type",
                "lhs=integer rhs:lhs",
                "result:bool(lhs)",
                predicate=enum("predicate", "eq ne slt sle sgt sge ult ule ugt uge"),
            ),
        ),
        "cmpf": Row(
            PURE,
            with_fastmath(
                "$predicate, $lhs, $rhs",
                "$lhs.type",
                "lhs=float rhs:lhs",
                "result:bool(lhs)",
                predicate=enum(
                    "predicate",
                    "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true",
                ),
            ),
        ),
        "select": Row(
            PURE,
            Form(
                " $cond, $lhs, $rhs$attrs : $types",
                "cond=integer lhs:result rhs:result",
                "result",
                types=Custom(_parse_select_types, _print_select_types),
            ),
            (Forwards(lambda op: [([op.lhs], op.results), ([op.rhs], op.results)]),),
        ),
        "bitcast extsi fptosi fptoui sitofp index_cast": Row(
            PURE, Form(_CAST.format(""), "input", "result")
        ),
        "extui uitofp index_castui": Row(
            PURE, Form(_CAST.format("[? $nneg?]"), "input", "result", nneg=flag("nonNeg", "nneg"))
        ),
        "trunci": Row(
            PURE, Form(_CAST.format("[? overflow$flags?]"), "input", "result", flags=_OVERFLOW)
        ),
        "extf truncf convertf": Row(
            PURE,
            Form(
                _CAST.format("[? $rounding?][? fastmath$flags?]"),
                "input=float",
                "result=float",
                rounding=_ROUNDING,
                flags=_OPTIONAL_FASTMATH,
            ),
        ),
        "scaling_extf scaling_truncf": Row(
            PURE,
            Form(
                " $input, $scale[? $rounding?][? fastmath$flags?]$attrs"
                " : $input.type, $scale.type to $result.type",
                "input scale",
                "result",
                rounding=_ROUNDING,
                flags=_OPTIONAL_FASTMATH,
            ),
        ),
        "addui_extended": Row(
            PURE,
            Form(" $lhs, $rhs$attrs : $sum.type, $carry.type", "lhs:sum rhs:sum", "sum carry"),
            result_names="sum overflow",
        ),
        "mulsi_extended mului_extended": Row(
            PURE,
            Form(" $lhs, $rhs$attrs : $lhs.type", "lhs rhs:lhs", "low:lhs high:lhs"),
            result_names="low high",
        ),
    },
)
