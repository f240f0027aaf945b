"""An op that puts other ops into a graph of control dependencies, as an island does."""

from __future__ import annotations

from xdsl.ir import Attribute, Block, Region
from xdsl.parser import Parser

from xdsl_kernelgen import facts
from xdsl_kernelgen.diagnostics import inherit_position
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.tokens import peek, share_location
from xdsl_kernelgen.syntax import helpers


def parse_wrapper(
    parser: Parser, cls: type[OpT], keyword: str, terminator: str, control: Attribute
) -> OpT:
    """`(%controls) keyword "op"(...) : ...` around one op, or `(%controls) { ... }`.

    The results are what the region yields, and then a value of type `control`.
    """
    names = helpers.parse_operands_in(parser, "()") if peek(parser) == "(" else []
    controls = [parser.resolve_operand(name, control) for name in names]
    if not helpers.accept(parser, keyword):
        body = helpers.parse_body(parser, terminator=terminator)
        end = body.blocks[-1].last_op
        assert end is not None
        types = (*end.operand_types, control)
        return build(cls, controls, types, {}, parser.parse_optional_attr_dict(), (body,))
    if not peek(parser).startswith('"'):
        parser.raise_error(f"expected an op in generic form after '{keyword}'")
    inner = parser.parse_operation()
    end = build(facts.op_class(terminator), inner.results)
    inherit_position(end, inner)
    op = build(cls, controls, (*inner.result_types, control), regions=[Region(Block([inner, end]))])
    share_location(parser, inner, end, op)
    return op
