"""The control flow that TensorFlow's dialects share with TensorFlow Lite's."""

from xdsl.dialects.builtin import TensorType, UnregisteredOp
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.checks import require, require_types, yielded
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.locations import debug_location
from xdsl_kernelgen.ir.opaque import OpaqueType
from xdsl_kernelgen.ir.tokens import op_class, peek, share_location
from xdsl_kernelgen.ir.walk import final_types
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.base import Syntax


def _shapes_agree(left: Attribute, right: Attribute) -> bool:
    if left is right or not (isinstance(left, TensorType) and isinstance(right, TensorType)):
        return True
    return layouts.agree(layouts.known(left.get_shape()), layouts.known(right.get_shape()))


def verify_loop(op: Operation, terminator: str, cond_forwards: bool = False) -> None:
    """With `cond_forwards`, the condition may yield the loop's values after its boolean."""
    count = len(op.operands)
    require(len(op.results) == count, f"has {count} operands but {len(op.results)} results")
    require(len(op.regions) == 2, "has two regions: the condition and the body")
    cond, body = op.regions
    yields = len(yielded(cond, terminator, count))
    require(
        yields == 1 or (cond_forwards and yields == count + 1),
        f"needs its condition to yield one value, not {yields}",
    )
    following = len(yielded(body, terminator, count))
    require(following == count, f"needs its body to yield {count} values, not {following}")
    for left, right in zip(cond.block.args, body.block.args, strict=True):
        if not _shapes_agree(left.type, right.type):
            raise VerifyException(
                f"has value #{left.index} as {left.type} in its condition"
                f" but as {right.type} in its body"
            )


def verify_branches(op: Operation, terminator: str, else_is_optional: bool = False) -> None:
    """Each of the two regions yields a value for each result."""
    then, otherwise = op.regions
    omitted = else_is_optional and otherwise.first_block is None and not op.results
    branches = [then] if omitted else [then, otherwise]
    for region in branches:
        count = len(yielded(region, terminator, 0))
        require(count == len(op.results), f"has {len(op.results)} results but yields {count}")


class Wrapper(Syntax):
    """`(%controls) keyword "op"(...) : ...` around one op, or `(%controls) { ... }`.

    The results are what the region yields, and then a value of type `control`.
    """

    def __init__(
        self, keyword: str, terminator: str, control: OpaqueType, keeps_form: bool
    ) -> None:
        """With `keeps_form`, an op that was read with braces is printed with them."""
        self.keyword, self.terminator, self.control = keyword, terminator, control
        self.keeps_form = keeps_form

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        names = helpers.parse_operands_in(parser, "()") if peek(parser) == "(" else []
        controls = [parser.resolve_operand(name, self.control) for name in names]
        if not helpers.accept(parser, self.keyword):
            body = helpers.parse_body(parser, terminator=self.terminator)
            types = (*final_types(body), self.control)
            return build(cls, controls, types, {}, parser.parse_optional_attr_dict(), (body,))
        if not peek(parser).startswith('"'):
            parser.raise_error(f"expected an op in generic form after '{self.keyword}'")
        inner = parser.parse_operation()
        end = build(op_class(parser, self.terminator), inner.results)
        types = (*inner.result_types, self.control)
        op = build(cls, controls, types, regions=[Region(Block([inner, end]))])
        share_location(parser, inner, end, op)
        return op

    def check(self, op: Operation) -> None:
        require(len(op.regions) == 1, "has one region")
        require({*op.operand_types} <= {self.control}, f"takes only {self.control.data}")
        types = [value.type for value in yielded(op.regions[0], self.terminator, 0)]
        require(self.control not in types, "cannot yield a control")
        require_types(op.result_types, (*types, self.control), "has results {}, but needs {}")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        require(not op.properties, "has no properties")
        if op.operands:
            helpers.emit(printer, "(", op.operands, ")")
        if (inner := _wrapped(op, self.keeps_form)) is None:
            helpers.print_body(printer, op.regions[0])
            printer.print_op_attributes(op.attributes)
        else:
            printer.print_string(f" {self.keyword} ")
            printer.print_string_literal(inner.name)
            printer.print_op_with_default_format(inner)


def _wrapped(wrapper: Operation, keeps_form: bool) -> Operation | None:
    """The only op inside, if the short form loses nothing. That has one location for three ops."""
    inner = wrapper.regions[0].block.first_op
    end = inner.next_op if inner else None
    if inner is None or end is None or end.next_op or isinstance(inner, UnregisteredOp):
        return None
    if wrapper.attributes or end.attributes or end.properties:
        return None
    if keeps_form and inner.location is not end.location and inner.location != end.location:
        return None
    together = debug_location(wrapper) == debug_location(inner) == debug_location(end)
    return inner if together and tuple(inner.results) == tuple(end.operands) else None
