"""The `scf` dialect."""

from collections.abc import Sequence
from functools import partial

from xdsl.dialects.scf import WhileOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, NoTerminator

from xdsl_kernelgen.ir.attributes import INDEX, int_array
from xdsl_kernelgen.ir.checks import require, require_types
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import BlockBody, Custom
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.syntax.properties import flag
from xdsl_kernelgen.opdefs.traits.effects import MAY_TRAP, PURE, TERMINATOR
from xdsl_kernelgen.opdefs.traits.regions import (
    Branches,
    Carried,
    CountedLoop,
    Loop,
    ParallelLoop,
    RunsOnce,
    RunsRegions,
)
from xdsl_kernelgen.standard.common import YIELD

_YIELD = "scf.yield"


def parse_carried(parser: Parser, parts: Parts, keyword: str, group: str) -> list[Parser.Argument]:
    """`iter_args(%a = %b) -> (types)`, or nothing. The operands go into `group`."""
    if not helpers.accept(parser, keyword):
        return []
    names, parts.operands[group] = helpers.parse_assignments(parser)
    parts.types[group] = parts.types["results"] = helpers.parse_arrow_types(parser)
    return helpers.typed_arguments(parser, names, parts.types[group])


def print_carried(printer: Printer, view: View, keyword: str, group: str) -> None:
    if initial := view[group]:
        printer.print_string(f" {keyword}")
        arguments = helpers.entry_block(view.op.regions[0]).args[-len(initial) :]
        helpers.print_assignments(printer, arguments, initial)
        helpers.print_arrow_types(printer, view.types("results"), parens=True)


def verify_carried(op: Operation, inits: Sequence[SSAValue], counters: int = 1) -> None:
    """The region takes that many `counters`, and then values of the types of `inits`."""
    block = helpers.entry_block(op.regions[0])
    require(block.next_block is None, "needs a region of one block")
    require(len(block.args) == counters + len(inits), "has the wrong number of region arguments")
    require_types([v.type for v in inits], op.result_types, "starts with {}, but gives {}")
    require_types(block.arg_types[counters:], op.result_types, "carries {}, but gives {}")


_FOR_BOUNDS = (("=", "lb"), ("to", "ub"), ("step", "step"))


def _parse_for(parser: Parser, parts: Parts) -> None:
    """`%i = %lb to %ub step %step iter_args(%a = %b) -> (types) : i32 { ... }`."""
    counter = parser.parse_argument(expect_type=False)
    for word, group in _FOR_BOUNDS:
        helpers.expect(parser, word)
        parts.operands[group] = [parser.parse_unresolved_operand()]
    carried = parse_carried(parser, parts, "iter_args", "iter_args")
    counter_type = parser.parse_type() if helpers.accept(parser, ":") else INDEX
    parts.types["lb"] = [counter_type]
    arguments = [counter.resolve(counter_type), *carried]
    parts.regions.append(helpers.parse_body(parser, arguments, _YIELD))


def _print_for(printer: Printer, view: View) -> None:
    _verify_for(view.op)
    printer.print_ssa_value(view.op.regions[0].block.args[0])
    for word, group in _FOR_BOUNDS:
        printer.print_string(f" {word} ")
        printer.print_ssa_value(view[group][0])
    print_carried(printer, view, "iter_args", "iter_args")
    if view.types("lb") != [INDEX]:
        helpers.emit(printer, "  : ", view.types("lb"))
    helpers.print_body(printer, view.op.regions[0], _YIELD)


def _verify_for(op: Operation) -> None:
    verify_carried(op, op.operands[3:])
    require(op.regions[0].block.args[0].type == op.operands[0].type, "counts in the wrong type")


def branches(terminator: str) -> Custom:
    """`-> (types) { ... } else { ... }`."""

    def parse(parser: Parser, parts: Parts) -> None:
        parts.types["results"] = helpers.parse_arrow_types(parser)
        parts.regions.append(helpers.parse_body(parser, None, terminator))
        has_else = helpers.accept(parser, "else")
        parts.regions.append(helpers.parse_body(parser, None, terminator) if has_else else Region())

    def write(printer: Printer, view: View) -> None:
        verify_branches(view.op)
        helpers.print_arrow_types(printer, view.types("results"), parens=terminator == _YIELD)
        helpers.print_body(printer, view.op.regions[0], terminator)
        if view.op.regions[1].first_block is not None:
            printer.print_string(" else")
            helpers.print_body(printer, view.op.regions[1], terminator)

    return Custom(parse, write, regions=2)


def verify_branches(op: Operation) -> None:
    required = op.regions if op.results else op.regions[:1]
    for region in required:
        helpers.entry_block(region)
    blocks = [block for region in op.regions for block in region.blocks]
    for block in blocks:
        require(not block.args and not block.next_block, "needs single blocks with no arguments")


def _parse_while(parser: Parser, parts: Parts) -> None:
    """`(%a = %b) : (types) -> types { ... } do { ... }`."""
    names: Sequence[Parser.UnresolvedArgument] = []
    if peek(parser) == "(":
        names, parts.operands["arguments"] = helpers.parse_assignments(parser)
    helpers.expect(parser, ":")
    signature = parser.parse_function_type()
    inputs = signature.inputs.data
    parts.types.update(arguments=inputs, results=signature.outputs.data)
    parts.regions.append(helpers.parse_body(parser, helpers.typed_arguments(parser, names, inputs)))
    helpers.expect(parser, "do")
    parts.regions.append(helpers.parse_body(parser))


def _print_while(printer: Printer, view: View) -> None:
    _verify_while(view.op)
    before, after = view.op.regions
    if view["arguments"]:
        printer.print_string(" ")
        helpers.print_assignments(printer, before.block.args, view["arguments"])
    printer.print_string(" : ")
    printer.print_function_type(view.types("arguments"), view.types("results"))
    helpers.print_body(printer, before)
    printer.print_string(" do")
    helpers.print_body(printer, after, arguments=True)


def _verify_while(op: Operation) -> None:
    before, after = map(helpers.entry_block, op.regions)
    ends = [block.last_op for block in (before, after) if block.last_op and not block.next_block]
    require([end.name for end in ends] == ["scf.condition", _YIELD], "ends wrongly")
    condition, loop = (end.operand_types for end in ends)
    require_types(before.arg_types, op.operand_types, "has arguments {}, but operands {}")
    require_types(loop, op.operand_types, "yields {}, but starts with {}")
    require_types(after.arg_types, op.result_types, "has arguments {}, but gives {}")
    require_types(condition[1:], op.result_types, "passes on {}, but gives {}")


def _while_carried(op: WhileOp) -> list[Carried]:
    before, after = op.before_region, op.after_region
    return [
        Carried([op, after], [before.block.args]),
        Carried([before], [op.results, after.block.args]),
    ]


def parse_counters(parser: Parser) -> list[Parser.Argument]:
    return helpers.parse_list(parser, "()", partial(helpers.parse_argument, typ=INDEX))


_PARALLEL_BOUNDS = (("=", "lowerBound"), ("to", "upperBound"), ("step", "step"))


def _parse_parallel(parser: Parser, parts: Parts) -> None:
    """`(%i, %j) = (%lb, %lb) to (%ub, %ub) step (%s, %s) init (%a) -> types { ... }`."""
    counters = parse_counters(parser)
    for word, group in _PARALLEL_BOUNDS:
        helpers.expect(parser, word)
        parts.operands[group] = helpers.parse_operands_in(parser, "()")
    if helpers.accept(parser, "init"):
        parts.operands["initVals"] = helpers.parse_operands_in(parser, "()")
    parts.types["initVals"] = parts.types["results"] = helpers.parse_arrow_types(parser)
    parts.regions.append(helpers.parse_body(parser, counters, "scf.reduce"))


def _print_parallel(printer: Printer, view: View) -> None:
    require(view.types("initVals") == view.types("results"), "has the wrong results")
    helpers.emit(printer, "(", helpers.entry_block(view.op.regions[0]).args, ")")
    for word, group in (*_PARALLEL_BOUNDS, ("init", "initVals")):
        if view[group]:
            helpers.emit(printer, f" {word} (", view[group], ")")
    helpers.print_arrow_types(printer, view.types("results"))
    helpers.print_body(printer, view.op.regions[0])


def _parse_reductions(parser: Parser, parts: Parts) -> None:
    if parts.operands.get("args"):
        parts.regions += helpers.parse_list(parser, "", lambda p: p.parse_region())


def _print_reductions(printer: Printer, view: View) -> None:
    require(len(view.op.regions) == len(view["args"]), "needs a region for each operand")
    printer.print_string(" ")
    printer.print_list(view.op.regions, printer.print_region)


_FORALL_BOUNDS = (
    ("=", "lower", "staticLowerBound"),
    ("to", "upper", "staticUpperBound"),
    ("step", "step", "staticStep"),
)


def _parse_forall(parser: Parser, parts: Parts) -> None:
    """`(%i) = (0) to (%n) step (1) { ... }`, which in normalised form is `(%i) in (%n) { ... }`."""
    counters = parse_counters(parser)
    normalised = peek(parser) == "in"
    for word, group, name in _FORALL_BOUNDS:
        static = (1 if group == "step" else 0,) * len(counters)
        if not normalised or group == "upper":
            helpers.expect(parser, "in" if normalised else word)
            parts.operands[group], static = helpers.parse_mixed(parser, "()")
        parts.properties[name] = int_array(static)
    shared = parse_carried(parser, parts, "shared_outs", "inits")
    parts.regions.append(helpers.parse_body(parser, counters + shared, "scf.forall.in_parallel"))
    last = parts.regions[0].blocks[-1].last_op
    if last is not None and not last.regions:
        last.add_region(Region(Block()))


def _print_forall(printer: Printer, view: View) -> None:
    rank = len(view.ints("staticStep"))
    verify_carried(view.op, view["inits"], rank)
    helpers.emit(printer, "(", view.op.regions[0].block.args[:rank], ")")
    normalised = {*view.ints("staticLowerBound")} <= {0} and {*view.ints("staticStep")} <= {1}
    for word, group, name in _FORALL_BOUNDS:
        if not normalised or group == "upper":
            printer.print_string(f" {'in' if normalised else word} ")
            helpers.print_mixed(printer, view[group], view.ints(name), "()")
    print_carried(printer, view, "shared_outs", "inits")
    last = view.op.regions[0].block.last_op
    implied = last and not last.attributes and all(r.ops.first is None for r in last.regions)
    printer.print_string(" ")
    printer.print_region(view.op.regions[0], False, False, bool(view["inits"]) or not implied)


_FORALL = Custom(
    _parse_forall, _print_forall, "staticLowerBound staticUpperBound staticStep", regions=1
)
_FORALL_OPERANDS = "*lower:index *upper:index *step:index *inits"


def _parse_switch(parser: Parser, parts: Parts) -> None:
    """`case 1 { ... } default { ... }`. The default is the op's first region."""
    values = []
    while helpers.accept(parser, "case"):
        values.append(helpers.parse_int(parser))
        parts.regions.append(helpers.parse_body(parser, None, _YIELD))
    helpers.expect(parser, "default")
    parts.regions.insert(0, helpers.parse_body(parser, None, _YIELD))
    parts.properties["cases"] = int_array(tuple(values))


def _print_switch(printer: Printer, view: View) -> None:
    require(len(view.op.regions) == len(view.ints("cases")) + 1, "needs a region for each case")
    for value, region in zip(view.ints("cases"), view.op.regions[1:], strict=True):
        printer.print_string(f"\ncase {value}")
        helpers.print_body(printer, region)
    printer.print_string("\ndefault")
    helpers.print_body(printer, view.op.regions[0], _YIELD)


OPS = TableDialect(
    "scf",
    rows={
        "yield": YIELD,
        "for": Row(
            MAY_TRAP,
            Form(
                "[? $unsigned?] $loop$attrs",
                "lb=integer ub:lb step:lb *iter_args",
                "*results",
                unsigned=flag("unsignedCmp", "unsigned"),
                loop=Custom(_parse_for, _print_for, regions=1),
            ),
            (CountedLoop(bounds=lambda op: (op.lb, op.ub, op.step)),),
            _verify_for,
        ),
        "if": Row(
            PURE,
            Form(" $cond$arms$attrs", "cond:i1", "*results", arms=branches(_YIELD)),
            (Branches(),),
            verify_branches,
        ),
        "while": Row(
            MAY_TRAP,
            Form(
                "$loop$attributes",
                "*arguments",
                "*results",
                loop=Custom(_parse_while, _print_while, regions=2),
            ),
            (Loop(_while_carried),),
            _verify_while,
        ),
        "condition": Row(
            PURE,
            Form("($condition)$attrs[? $args : $args.type?]", "condition:i1 *args"),
            TERMINATOR,
        ),
        "execute_region": Row(
            PURE,
            Form("$results.arrow[? $no_inline.flag?]$body$attrs", "", "*results"),
            (RunsOnce(),),
        ),
        "index_switch": Row(
            PURE,
            Form(
                " $arg$attrs[? -> $results.type?] $arms",
                "arg:index",
                "*results",
                arms=Custom(_parse_switch, _print_switch, "cases", regions=None),
            ),
            (Branches(),),
        ),
        "parallel": Row(
            MAY_TRAP,
            Form(
                " $loop$attrs",
                "*lowerBound:index *upperBound:index *step:index *initVals",
                "*results",
                loop=Custom(_parse_parallel, _print_parallel, regions=1),
            ),
            (ParallelLoop(),),
        ),
        "reduce": Row(
            PURE,
            Form(
                "[?($args : $args.type)?]$reductions$attrs",
                "*args",
                reductions=Custom(_parse_reductions, _print_reductions, regions=None),
            ),
            (IsTerminator(), RunsRegions()),
        ),
        "reduce.return": Row(PURE, Form(" $result$attrs : $result.type", "result"), TERMINATOR),
        "forall": Row(
            MAY_TRAP,
            Form(" $loop$attrs", _FORALL_OPERANDS, "*results", "mapping", loop=_FORALL),
            (ParallelLoop(),),
        ),
        "forall.in_parallel": Row(
            PURE,
            Form("$ops$attrs", ops=BlockBody()),
            (IsTerminator(), NoTerminator(), RunsRegions()),
        ),
    },
)
