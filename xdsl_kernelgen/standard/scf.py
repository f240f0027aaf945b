"""The `scf` dialect."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from xdsl.dialects.scf import ConditionOp, WhileOp, YieldOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, NoTerminator

from xdsl_kernelgen.ir.attributes import INDEX, int_array
from xdsl_kernelgen.ir.checks import require, require_types
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers as h
from xdsl_kernelgen.opdefs.syntax.directives import Body, Custom, flag
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.traits.effects import MAY_TRAP, PURE, TERMINATOR
from xdsl_kernelgen.opdefs.traits.regions import (
    FOR,
    Branches,
    Carried,
    Counted,
    Flow,
    Forwards,
    Loop,
    MayNotEnd,
    Parallel,
    Yields,
)
from xdsl_kernelgen.standard.common import CARRIES, CHOOSES, YIELD

_YIELD = "scf.yield"


def parse_carried(parser: Parser, parts: Parts, keyword: str) -> list[Parser.Argument]:
    """`iter_args(%a = %b) -> (types)`, or nothing. The operands are the group `inits`."""
    if not h.accept(parser, keyword):
        return []
    names, parts.operands["inits"] = h.parse_assignments(parser)
    parts.types["inits"] = parts.types["results"] = h.parse_arrow_types(parser)
    return h.typed_arguments(parser, names, parts.types["inits"])


def print_carried(printer: Printer, view: View, keyword: str, skip: int = 1) -> None:
    if view["inits"]:
        printer.print_string(f" {keyword}")
        h.print_assignments(printer, h.entry_block(view.op.regions[0]).args[skip:], view["inits"])
        h.print_arrow_types(printer, view.types("results"), parens=True)


def verify_carried(op: Operation, inits: Sequence[SSAValue], counters: int = 1) -> None:
    block = h.entry_block(op.regions[0])
    require(block.next_block is None, "needs a region of one block")
    require(len(block.args) == counters + len(inits), "has the wrong number of region arguments")
    require_types([v.type for v in inits], op.result_types, "starts with {}, but gives {}")
    require_types(block.arg_types[counters:], op.result_types, "carries {}, but gives {}")


def _parse_for(parser: Parser, parts: Parts) -> None:
    counter = parser.parse_argument(expect_type=False)
    for word, group in (("=", "lower"), ("to", "upper"), ("step", "step")):
        h.expect(parser, word)
        parts.operands[group] = [parser.parse_unresolved_operand()]
    carried = parse_carried(parser, parts, "iter_args")
    type = parser.parse_type() if h.accept(parser, ":") else INDEX
    parts.types["lower"] = [type]
    parts.regions.append(h.parse_body(parser, [counter.resolve(type), *carried], _YIELD))


def _print_for(printer: Printer, view: View) -> None:
    _verify_for(view.op)
    printer.print_ssa_value(view.op.regions[0].block.args[0])
    for word, group in (("=", "lower"), ("to", "upper"), ("step", "step")):
        printer.print_string(f" {word} ")
        h.print_values(printer, view[group])
    print_carried(printer, view, "iter_args")
    if view.types("lower") != [INDEX]:
        printer.print_string("  : ")
        h.print_types(printer, view.types("lower"))
    h.print_body(printer, view.op.regions[0], _YIELD)


def _verify_for(op: Operation) -> None:
    verify_carried(op, op.operands[3:])
    require(op.regions[0].block.args[0].type == op.operands[0].type, "counts in the wrong type")


def branches(terminator: str) -> Custom:
    """`-> (types) { ... } else { ... }`."""

    def parse(parser: Parser, parts: Parts) -> None:
        parts.types["results"] = h.parse_arrow_types(parser)
        parts.regions.append(h.parse_body(parser, None, terminator))
        has_else = h.accept(parser, "else")
        parts.regions.append(h.parse_body(parser, None, terminator) if has_else else Region())

    def print(printer: Printer, view: View) -> None:
        verify_branches(view.op)
        h.print_arrow_types(printer, view.types("results"), parens=terminator == _YIELD)
        h.print_body(printer, view.op.regions[0], terminator)
        if view.op.regions[1].first_block is not None:
            printer.print_string(" else")
            h.print_body(printer, view.op.regions[1], terminator)

    return Custom(parse, print)


def verify_branches(op: Operation) -> None:
    for region in op.regions if op.results else op.regions[:1]:
        h.entry_block(region)
    for block in (block for region in op.regions for block in region.blocks):
        require(not block.args and not block.next_block, "needs single blocks with no arguments")


def _parse_while(parser: Parser, parts: Parts) -> None:
    names, parts.operands["inits"] = (
        h.parse_assignments(parser) if peek(parser) == "(" else ([], [])
    )
    h.expect(parser, ":")
    type = parser.parse_function_type()
    parts.types.update(inits=type.inputs.data, results=type.outputs.data)
    parts.regions.append(h.parse_body(parser, h.typed_arguments(parser, names, type.inputs.data)))
    h.expect(parser, "do")
    parts.regions.append(h.parse_body(parser))


def _print_while(printer: Printer, view: View) -> None:
    _verify_while(view.op)
    before, after = view.op.regions
    if view["inits"]:
        printer.print_string(" ")
        h.print_assignments(printer, before.block.args, view["inits"])
    printer.print_string(" : ")
    printer.print_function_type(view.types("inits"), view.types("results"))
    h.print_body(printer, before)
    printer.print_string(" do")
    h.print_body(printer, after, arguments=True)


def _verify_while(op: Operation) -> None:
    before, after = map(h.entry_block, op.regions)
    ends = [block.last_op for block in (before, after) if not block.next_block]
    require([end and end.name for end in ends] == ["scf.condition", _YIELD], "ends wrongly")
    condition, loop = (end.operand_types for end in ends if end)
    require_types(before.arg_types, op.operand_types, "has arguments {}, but operands {}")
    require_types(loop, op.operand_types, "yields {}, but starts with {}")
    require_types(after.arg_types, op.result_types, "has arguments {}, but gives {}")
    require_types(condition[1:], op.result_types, "passes on {}, but gives {}")


def _while_flows(op: WhileOp) -> list[Flow]:
    before, after = op.before_region.block, op.after_region.block
    condition, end = cast(ConditionOp, before.last_op), cast(YieldOp, after.last_op)
    return [
        (op.arguments, before.args),
        (condition.args, after.args),
        (condition.args, op.results),
        (end.arguments, before.args),
    ]


def _while_carried(op: WhileOp) -> list[Carried]:
    before, after = op.before_region, op.after_region
    return [
        Carried([op, after], [before.block.args]),
        Carried([before], [op.results, after.block.args]),
    ]


def parse_counters(parser: Parser) -> list[Parser.Argument]:
    paren = parser.Delimiter.PAREN
    return parser.parse_comma_separated_list(paren, lambda: h.parse_argument(parser, INDEX))


def _parse_parallel(parser: Parser, parts: Parts) -> None:
    counters = parse_counters(parser)
    for word, group in (("=", "lower"), ("to", "upper"), ("step", "step")):
        h.expect(parser, word)
        parts.operands[group] = h.parse_operands_in(parser, "()")
    if h.accept(parser, "init"):
        parts.operands["inits"] = h.parse_operands_in(parser, "()")
    parts.types["inits"] = parts.types["results"] = h.parse_arrow_types(parser)
    parts.regions.append(h.parse_body(parser, counters, "scf.reduce"))


def _print_parallel(printer: Printer, view: View) -> None:
    require(view.types("inits") == view.types("results"), "has the wrong results")
    h.print_values(printer, h.entry_block(view.op.regions[0]).args, "()")
    for word, group in (("=", "lower"), ("to", "upper"), ("step", "step"), ("init", "inits")):
        if view[group]:
            printer.print_string(f" {word} ")
            h.print_values(printer, view[group], "()")
    h.print_arrow_types(printer, view.types("results"))
    h.print_body(printer, view.op.regions[0])


def _parse_reductions(parser: Parser, parts: Parts) -> None:
    while parts.operands.get("values") and (not parts.regions or h.accept(parser, ",")):
        parts.regions.append(parser.parse_region())


def _print_reductions(printer: Printer, view: View) -> None:
    require(len(view.op.regions) == len(view["values"]), "needs a region for each operand")
    printer.print_string(" ")
    printer.print_list(view.op.regions, printer.print_region)


_BOUNDS = (("=", "lower", "LowerBound"), ("to", "upper", "UpperBound"), ("step", "step", "Step"))


def _parse_forall(parser: Parser, parts: Parts) -> None:
    counters = parse_counters(parser)
    normalised = peek(parser) == "in"
    for word, group, name in _BOUNDS:
        static = (int(group == "step"),) * len(counters)
        if not normalised or group == "upper":
            h.expect(parser, "in" if normalised else word)
            parts.operands[group], static = h.parse_mixed(parser, "()")
        parts.properties[f"static{name}"] = int_array(static)
    shared = parse_carried(parser, parts, "shared_outs")
    parts.regions.append(h.parse_body(parser, counters + shared, "scf.forall.in_parallel"))
    last = parts.regions[0].blocks[-1].last_op
    if last is not None and not last.regions:
        last.add_region(Region(Block()))


def _print_forall(printer: Printer, view: View) -> None:
    rank = len(view.ints("staticStep"))
    verify_carried(view.op, view["inits"], rank)
    h.print_values(printer, view.op.regions[0].block.args[:rank], "()")
    normalised = {*view.ints("staticLowerBound")} <= {0} and {*view.ints("staticStep")} <= {1}
    for word, group, name in _BOUNDS:
        if not normalised or group == "upper":
            printer.print_string(f" {'in' if normalised else word} ")
            h.print_mixed(printer, view[group], view.ints(f"static{name}"), "()")
    print_carried(printer, view, "shared_outs", rank)
    last = view.op.regions[0].block.last_op
    implied = last and not last.attributes and all(r.ops.first is None for r in last.regions)
    printer.print_string(" ")
    printer.print_region(view.op.regions[0], False, False, bool(view["inits"]) or not implied)


def _parse_block(parser: Parser, parts: Parts) -> None:
    region = parser.parse_region()
    parts.regions.append(region if region.first_block else Region(Block()))


def _parse_switch(parser: Parser, parts: Parts) -> None:
    values = []
    while h.accept(parser, "case"):
        values.append(h.parse_int(parser))
        parts.regions.append(h.parse_body(parser, None, _YIELD))
    h.expect(parser, "default")
    parts.regions.insert(0, h.parse_body(parser, None, _YIELD))
    parts.properties["cases"] = int_array(tuple(values))


def _print_switch(printer: Printer, view: View) -> None:
    require(len(view.op.regions) == len(view.ints("cases")) + 1, "needs a region for each case")
    for value, region in zip(view.ints("cases"), view.op.regions[1:], strict=True):
        printer.print_string(f"\ncase {value}")
        h.print_body(printer, region)
    printer.print_string("\ndefault")
    h.print_body(printer, view.op.regions[0], _YIELD)


OPS = TableDialect(
    "scf",
    rows={
        "yield": YIELD,
        "for": Row(
            MAY_TRAP,
            Form(
                "[? $unsigned?] $loop$attrs",
                "lower=integer upper:lower step:lower *inits",
                "*results",
                regions=1,
                unsigned=flag("unsignedCmp", "unsigned"),
                loop=Custom(_parse_for, _print_for),
            ),
            (CARRIES, Counted(), FOR),
            _verify_for,
        ),
        "if": Row(
            PURE,
            Form(" $test$arms$attrs", "test:i1", "*results", regions=2, arms=branches(_YIELD)),
            (*CHOOSES, Branches()),
            verify_branches,
        ),
        "while": Row(
            MAY_TRAP,
            Form(
                "$loop$attributes",
                "*inits",
                "*results",
                regions=2,
                loop=Custom(_parse_while, _print_while),
            ),
            (Forwards(_while_flows), MayNotEnd(), Loop(_while_carried)),
            _verify_while,
        ),
        "condition": Row(
            PURE,
            Form("($test)$attrs[? $values : $values.type?]", "test:i1 *values"),
            (IsTerminator(), Yields()),
        ),
        "execute_region": Row(
            PURE,
            Form("$results.arrow[? $no_inline.flag?]$body$attrs", "", "*results", regions=1),
            CHOOSES,
        ),
        "index_switch": Row(
            PURE,
            Form(
                " $on$attrs[? -> $results.type?] $arms",
                "on:index",
                "*results",
                regions=None,
                arms=Custom(_parse_switch, _print_switch, "cases"),
            ),
            (*CHOOSES, Branches()),
        ),
        "parallel": Row(
            MAY_TRAP,
            Form(
                " $loop$attrs",
                "*lower:index *upper:index *step:index *inits",
                "*results",
                regions=1,
                loop=Custom(_parse_parallel, _print_parallel),
            ),
            (Parallel(),),
        ),
        "reduce": Row(
            PURE,
            Form(
                "[?($values : $values.type)?]$reductions$attrs",
                "*values",
                regions=None,
                reductions=Custom(_parse_reductions, _print_reductions),
            ),
            TERMINATOR,
        ),
        "reduce.return": Row(PURE, Form(" $value$attrs : $value.type", "value"), TERMINATOR),
        "forall": Row(
            MAY_TRAP,
            Form(
                " $loop$attrs",
                "*lower:index *upper:index *step:index *inits",
                "*results",
                "mapping",
                regions=1,
                loop=Custom(
                    _parse_forall, _print_forall, "staticLowerBound staticUpperBound staticStep"
                ),
            ),
            (Parallel(),),
        ),
        "forall.in_parallel": Row(
            PURE,
            Form("$ops$attrs", regions=1, ops=Custom(_parse_block, Body().print)),
            (IsTerminator(), NoTerminator()),
        ),
    },
)
