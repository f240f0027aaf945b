"""Writes `stablehlo.reduce` and `stablehlo.while`, which are read as those of `mhlo` are."""

from __future__ import annotations

from xdsl.dialects.builtin import UNKNOWN_LOC, TensorType
from xdsl.ir import Block, Operation
from xdsl.parser import Parser
from xdsl.printer import Printer

from xdsl_kernelgen.ir.attributes import element_type
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.edits import OpT
from xdsl_kernelgen.ir.locations import debug_location
from xdsl_kernelgen.opdefs.syntax import helpers as h
from xdsl_kernelgen.opdefs.syntax import hlo
from xdsl_kernelgen.opdefs.syntax.parts import View
from xdsl_kernelgen.opdefs.syntax.stablehlo import respelt

_COMMUTATIVE = {f"stablehlo.{name}" for name in "add and maximum minimum multiply or xor".split()}


def _blocks(op: Operation, count: int) -> list[Block]:
    blocks = [*map(h.entry_block, op.regions)]
    fits = len(blocks) == count and not any(block.next_block for block in blocks)
    require(fits, f"needs {count} regions of one block")
    return blocks


class Reduce(hlo.Reduce):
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
        h.print_attributes(printer, {k: v for k, v in op.attributes.items() if k != "dimensions"})
        printer.print_string(" : ")
        printer.print_function_type(op.operand_types, op.result_types)
        if not applied:
            printer.print_string("\n reducer")
            for index in range(count):
                with printer.in_parens():
                    printer.print_list(body.args[index::count], printer.print_block_argument)
                printer.print_string(" ")
            h.print_body(printer, op.regions[0])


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


class While(hlo.While):
    is_written = True

    def print(self, printer: Printer, op: Operation) -> None:
        cond, body = _blocks(op, 2)
        types = {tuple(op.operand_types), tuple(op.result_types), cond.arg_types, body.arg_types}
        require(len(types) == 1 and not op.properties, "has values that change their types")
        h.print_assignments(printer, body.args, op.operands)
        if op.operands:
            printer.print_string(" : ")
            h.print_types(printer, op.operand_types)
        h.print_attributes(printer, op.attributes, keyword=True)
        printer.print_string("\ncond")
        h.print_body(printer, op.regions[0])
        printer.print_string(" do")
        h.print_body(printer, op.regions[1])
