"""The syntax of `tf_device.replicate`."""

from __future__ import annotations

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, DictionaryAttr, IntegerAttr
from xdsl.ir import Operation
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from xdsl_kernelgen.ir.attributes import SEGMENTS, array_ints, int_array, int_attr
from xdsl_kernelgen.ir.checks import require, require_types, yielded
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.ir.walk import final_types
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.base import Syntax

_SEGMENT_NAMES = (SEGMENTS, "operand_segment_sizes")
_MAX_REPLICAS = 1 << 20


_RETURN = "tf_device.return"


def _replication(op: Operation) -> tuple[int, int]:
    """The number of replicas, and how many of the region's arguments differ between them."""
    count = int_attr(op, "n") or 0
    require(count >= 2, "requires attribute 'n', of at least 2")
    require(len(op.regions) == 1, "has one region")
    arguments = len(helpers.entry_block(op.regions[0]).args)
    replicated, rest = divmod(len(op.operands) - arguments, count - 1)
    require(
        not rest and 0 <= replicated <= arguments,
        f"needs {count} operands for each replicated argument, and one for each packed one",
    )
    return count, replicated


class Replicate(Syntax):
    """`([%a, %b] as %replicated: type, %c as %packed: type) {n = 2 : i32} { ... }`."""

    inherent = frozenset(("n", "devices", *_SEGMENT_NAMES))

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        start = parser.pos
        replicated: list[tuple[list[UnresolvedOperand], Parser.Argument]] = []
        packed: list[tuple[list[UnresolvedOperand], Parser.Argument]] = []

        def parse_input() -> None:
            if peek(parser) == "[":
                inputs, names = replicated, helpers.parse_operands_in(parser, "[]")
            else:
                inputs, names = packed, [parser.parse_unresolved_operand()]
            parser.parse_keyword("as")
            inputs.append((names, helpers.parse_argument(parser)))

        parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parse_input)
        attributes = parser.parse_optional_attr_dict()
        n = attributes.get("n")
        count = n.value.data if isinstance(n, IntegerAttr) else 0
        if not 2 <= count <= _MAX_REPLICAS:
            parser.raise_error(f"expected attribute 'n', from 2 to {_MAX_REPLICAS}", start)
        if any(len(names) != count for names, _ in replicated):
            parser.raise_error(f"expected {count} operands in each replicated input", start)
        inputs = replicated + packed
        operands = [parser.resolve_operand(x, arg.type) for names, arg in inputs for x in names]
        body = helpers.parse_body(parser, [arg for _, arg in inputs], _RETURN)
        properties = {name: attributes.pop(name) for name in self.inherent & attributes.keys()}
        properties[SEGMENTS] = int_array((count * len(replicated), len(packed)), 32)
        types = [type for type in final_types(body) for _ in range(count)]
        return build(cls, operands, types, properties, attributes, (body,))

    def check(self, op: Operation) -> None:
        count, replicated = _replication(op)
        arguments = len(op.regions[0].blocks[0].args)
        results = count * len(yielded(op.regions[0], _RETURN, arguments))
        require(len(op.results) == results, f"needs {results} results, {count} for each value")
        for sizes in map(op.get_attr_or_prop, _SEGMENT_NAMES):
            if isinstance(sizes, DenseArrayBase):
                expected = (count * replicated, arguments - replicated)
                require(array_ints(sizes) == expected, f"needs segment sizes of {expected}")
        devices = op.get_attr_or_prop("devices")
        for names in devices.data.values() if isinstance(devices, DictionaryAttr) else ():
            fits = isinstance(names, ArrayAttr) and len(names) == count
            require(fits, f"needs {count} devices for each alias")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        count, replicated = _replication(op)
        require(self.inherent.issuperset(op.properties), "has an unknown property")
        types = [type for type in final_types(op.regions[0]) for _ in range(count)]
        require_types(op.result_types, types, "has results {}, but its replicas return {}")
        operands = iter(op.operands)
        for argument in op.regions[0].block.args:
            is_packed = argument.index >= replicated
            values = [next(operands) for _ in range(1 if is_packed else count)]
            require(all(v.type == argument.type for v in values), "has an input of another type")
            printer.print_string(", " if argument.index else "(")
            helpers.print_values(printer, values, "" if is_packed else "[]")
            printer.print_string(" as ")
            printer.print_block_argument(argument)
        printer.print_string(")" if op.operands else "")
        everything = {**op.properties, **op.attributes}
        shown = {name: a for name, a in everything.items() if name not in _SEGMENT_NAMES}
        helpers.print_attributes(printer, shown)
        helpers.print_body(printer, op.regions[0])
