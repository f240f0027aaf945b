"""The `cf` dialect."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsTerminator

from xdsl_kernelgen.ir.attributes import array_ints, int_array
from xdsl_kernelgen.ir.checks import require, require_types
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Custom
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.syntax.properties import Property
from xdsl_kernelgen.opdefs.traits.buffers import Asserts
from xdsl_kernelgen.opdefs.traits.effects import PURE, STATEFUL
from xdsl_kernelgen.opdefs.traits.regions import Forwards


def _parse_edge(parser: Parser, parts: Parts) -> tuple[list[UnresolvedOperand], list[Attribute]]:
    """`^block(%a, %b : i32, f32)`, or just `^block`. Returns the operands and their types."""
    parts.successors.append(parser.parse_successor())
    if not helpers.accept(parser, "("):
        return [], []
    operands = helpers.parse_operands(parser)
    helpers.expect(parser, ":")
    types = helpers.parse_types(parser)
    helpers.expect(parser, ")")
    return operands, types


def _print_edge(printer: Printer, block: Block, values: Sequence[SSAValue]) -> None:
    printer.print_block_name(block)
    if values:
        helpers.emit(printer, "(", values, " : ", [value.type for value in values], ")")


def _edge(group: str, index: int) -> Custom:
    def parse(parser: Parser, parts: Parts) -> None:
        parts.operands[group], parts.types[group] = _parse_edge(parser, parts)

    return Custom(parse, lambda p, view: _print_edge(p, view.op.successors[index], view[group]))


def _parse_cases(parser: Parser, parts: Parts) -> None:
    """`^default, 1: ^one(%a : i32), 2: ^two`."""
    _edge("default_operands", 0).parse(parser, parts)
    values, sizes, operands, types = [], [], [], []
    while helpers.accept(parser, ","):
        values.append(parser.parse_integer())
        helpers.expect(parser, ":")
        passed, passed_types = _parse_edge(parser, parts)
        sizes.append(len(passed))
        operands += passed
        types += passed_types
    parts.operands["case_operands"], parts.types["case_operands"] = operands, types
    parts.properties["case_operand_segments"] = int_array(tuple(sizes), 32)
    if values:
        vector: Any = builtin.VectorType(parts.types["flag"][0], [len(values)])
        parts.properties["case_values"] = builtin.DenseIntOrFPElementsAttr.from_list(vector, values)


def _print_cases(printer: Printer, view: View) -> None:
    default, *cases = edges(view.op)
    _print_edge(printer, *default)
    if cases:
        values = view.attr("case_values", builtin.DenseIntOrFPElementsAttr)
        require(values.get_shape() == (len(cases),), "needs a value for each case")
        for value, case in zip(values.get_values(), cases, strict=True):
            printer.print_string(f",\n  {value}: ")
            _print_edge(printer, *case)


def edges(op: Operation) -> list[tuple[Block, tuple[SSAValue, ...]]]:
    """Each successor of a `cf` branch, with the values that are passed to it."""
    view = _BRANCHES[op.name].view(op)
    groups = "arguments", "then_arguments", "else_arguments", "default_operands"
    passed = [view[group] for group in groups if group in view.groups]
    if op.name == "cf.switch":
        ends = accumulate(view.ints("case_operand_segments"), initial=0)
        passed += [view["case_operands"][start:end] for start, end in pairwise(ends)]
    require(len(passed) == len(op.successors), "has the wrong number of successors")
    return list(zip(op.successors, passed, strict=True))


def _flows(op: Operation) -> list[tuple[Sequence[SSAValue], Sequence[SSAValue]]]:
    return [(values, block.args) for block, values in edges(op)]


def _verify_branch(op: Operation) -> None:
    for block, values in edges(op):
        types = [value.type for value in values]
        require_types(types, block.arg_types, "passes {} to a block that takes {}")


def _parse_weights(parser: Parser) -> Attribute:
    return int_array(helpers.parse_mixed(parser)[1], 32)


_BRANCHES = {
    "cf.br": Form(" $edge$attrs", "*arguments", successors=1, edge=_edge("arguments", 0)),
    "cf.cond_br": Form(
        " $cond[? weights($weights)?], $first, $second$attrs",
        "cond:i1 *then_arguments *else_arguments",
        successors=2,
        weights=Property(
            "branch_weights",
            builtin.DenseArrayBase,
            _parse_weights,
            lambda printer, attr: printer.print_string(str(list(array_ints(attr)))),
        ),
        first=_edge("then_arguments", 0),
        second=_edge("else_arguments", 1),
    ),
    "cf.switch": Form(
        " $flag : $flag.type, [\n  default: $edges\n]$attrs",
        "flag=integer *default_operands *case_operands",
        successors=None,
        edges=Custom(_parse_cases, _print_cases, "case_values case_operand_segments"),
    ),
}

OPS = TableDialect(
    "cf",
    rows={
        "assert": Row(STATEFUL, Form(" $arg, $msg.string$attrs", "arg:i1"), (Asserts(),)),
        **{
            name.removeprefix("cf."): Row(
                PURE, form, (IsTerminator(), Forwards(_flows)), _verify_branch
            )
            for name, form in _BRANCHES.items()
        },
    },
)
