"""TensorFlow's dataflow graphs: islands of ops, and the nodes between them."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import takewhile
from typing import Any, ClassVar, Self

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    lazy_traits_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import HasParent

from xdsl_kernelgen.dialects.shared.tensorflow import Wrapper
from xdsl_kernelgen.ir.attributes import TENSORS, int_attr
from xdsl_kernelgen.ir.checks import inside, require, require_types, yielded
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.opaque import OpaqueType, opaque_classes
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.ir.walk import final_types
from xdsl_kernelgen.opdefs.base import Terminator, op_definition
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import required_attr
from xdsl_kernelgen.opdefs.traits.effects import STATEFUL
from xdsl_kernelgen.opdefs.traits.names import Names

CONTROL = OpaqueType("!tf_executor.control")
"""An edge that carries no data and only orders two nodes."""

_TOKEN = OpaqueType("!tf_executor.token")
"""Ties the two halves of a `NextIteration` together."""

_DEFAULT_ITERATIONS = 10
_MAX_OUTPUTS = 1 << 20


def _data_types(types: Sequence[Attribute]) -> list[Attribute]:
    """The types that come before the controls."""
    data = list(takewhile(lambda typ: typ != CONTROL, types))
    require(all(typ == CONTROL for typ in types[len(data) :]), "needs its controls to come last")
    return data


def _known_type(parser: Parser, name: UnresolvedOperand, implied: Attribute) -> Attribute:
    """TensorFlow prints some nodes with one type even where an operand has another shape."""
    values = parser.ssa_values.get(name.operand_name, ())
    actual = values[name.index].type if name.index < len(values) else implied
    return actual if isinstance(actual, TENSORS) and isinstance(implied, TENSORS) else implied


class _NodeSyntax(Syntax):
    """`%data, %control : type {attributes}`, with a function type if one type does not say it all.

    `inputs` and `outputs` are the op's types, with `None` wherever it has that one type. Any
    number of controls follows the inputs.
    """

    def __init__(
        self,
        inputs: Sequence[Attribute | None],
        outputs: Sequence[Attribute | None],
        *,
        has_long_form: bool = True,
        is_variadic: bool = False,
    ) -> None:
        self.inputs, self.outputs = inputs, outputs
        self.has_long_form, self.is_variadic = has_long_form, is_variadic

    def parse_head(
        self, parser: Parser, properties: dict[str, Attribute]
    ) -> list[UnresolvedOperand]:
        """What comes before the colon."""
        return helpers.parse_operands(parser)

    def print_head(self, printer: Printer, op: Operation) -> None:
        if op.operands:
            helpers.emit(printer, " ", op.operands)

    def outputs_for(self, attributes: Mapping[str, Attribute]) -> Sequence[Attribute | None]:
        return self.outputs

    def _implied(
        self, typ: Attribute, operands: int, attributes: Mapping[str, Attribute]
    ) -> tuple[list[Attribute], list[Attribute]]:
        """The types of the operands and of the results, if the text gives only `typ`."""
        inputs = [*self.inputs, *[CONTROL] * (operands - len(self.inputs))]
        return (
            [typ if fixed is None else fixed for fixed in inputs],
            [typ if fixed is None else fixed for fixed in self.outputs_for(attributes)],
        )

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        start = parser.pos
        properties: dict[str, Attribute] = {}
        names = self.parse_head(parser, properties)
        parser.parse_characters(":")
        typ = parser.parse_type()
        if isinstance(typ, builtin.FunctionType):
            inputs, outputs = list(typ.inputs), list(typ.outputs)
        else:
            inputs, outputs = self._implied(typ, len(names), properties)
            if not self.has_long_form:
                inputs[: len(names)] = map(partial(_known_type, parser), names, inputs)
        if len(names) != len(inputs):
            parser.raise_error(f"expected {len(inputs)} operands, but got {len(names)}", start)
        operands = [*map(parser.resolve_operand, names, inputs)]
        return build(cls, operands, outputs, properties, parser.parse_optional_attr_dict())

    def check(self, op: Operation) -> None:
        require(not op.regions, "has no regions")
        data = len(_data_types(op.operand_types))
        needed = 1 if self.is_variadic else len(self.inputs)
        fits = data >= needed if self.is_variadic else data == needed
        require(fits, f"needs {needed} operands before its controls, not {data}")
        outputs = self.outputs_for({**op.properties, **op.attributes})
        require(len(op.results) == len(outputs), f"needs {len(outputs)} results")
        for result, expected in zip(op.results, outputs, strict=True):
            if expected in (CONTROL, _TOKEN):
                require(result.type == expected, f"needs result #{result.index} to be {expected}")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        require(self.inherent.issuperset(op.properties), "has an unknown property")
        attributes = {**op.properties, **op.attributes}
        typ = op.results[0].type if op.results else op.operands[1].type
        actual = (list(op.operand_types), list(op.result_types))
        self.print_head(printer, op)
        printer.print_string(" : ")
        if actual == self._implied(typ, len(op.operands), attributes):
            printer.print_attribute(typ)
        else:
            require(self.has_long_form, "has types that its custom form cannot spell")
            printer.print_function_type(*actual)
        printer.print_op_attributes(attributes, reserved_attr_names=self.inherent)


class _EnterSyntax(_NodeSyntax):
    """`%data frame "name" parallel_iterations 3 constant`."""

    inherent = frozenset(("frame_name", "is_constant", "parallel_iterations"))

    def parse_head(
        self, parser: Parser, properties: dict[str, Attribute]
    ) -> list[UnresolvedOperand]:
        names = helpers.parse_operands(parser)
        parser.parse_keyword("frame")
        properties["frame_name"] = builtin.StringAttr(parser.parse_str_literal())
        given = helpers.accept(parser, "parallel_iterations")
        iterations = helpers.parse_int(parser) if given else _DEFAULT_ITERATIONS
        properties["parallel_iterations"] = builtin.IntegerAttr(iterations, 64)
        properties["is_constant"] = builtin.BoolAttr.from_bool(helpers.accept(parser, "constant"))
        return names

    def check(self, op: Operation) -> None:
        super().check(op)
        required_attr(op, "frame_name", builtin.StringAttr)

    def print_head(self, printer: Printer, op: Operation) -> None:
        super().print_head(printer, op)
        helpers.emit(printer, " frame ", required_attr(op, "frame_name", builtin.StringAttr))
        if (iterations := int_attr(op, "parallel_iterations")) not in (None, _DEFAULT_ITERATIONS):
            printer.print_string(f" parallel_iterations {iterations}")
        printer.print_string(" constant " if int_attr(op, "is_constant") else "")


class _SwitchNSyntax(_NodeSyntax):
    """`%data, %index of 3 (%control)`."""

    inherent = frozenset(("num_outs",))

    def parse_head(
        self, parser: Parser, properties: dict[str, Attribute]
    ) -> list[UnresolvedOperand]:
        names = helpers.parse_operands(parser)
        parser.parse_keyword("of")
        properties["num_outs"] = builtin.IntegerAttr(helpers.parse_int(parser), 64)
        return names + (helpers.parse_operands_in(parser, "()") if peek(parser) == "(" else [])

    def outputs_for(self, attributes: Mapping[str, Attribute]) -> Sequence[Attribute | None]:
        count = attributes.get("num_outs")
        if isinstance(count, builtin.IntegerAttr) and count.value.data <= _MAX_OUTPUTS:
            return [*[None] * count.value.data, CONTROL]
        return [CONTROL]

    def check(self, op: Operation) -> None:
        count = int_attr(op, "num_outs") or 0
        require(0 < count <= _MAX_OUTPUTS, f"requires 'num_outs', from 1 to {_MAX_OUTPUTS}")
        super().check(op)

    def print_head(self, printer: Printer, op: Operation) -> None:
        helpers.emit(printer, " ", op.operands[:2], f" of {len(op.results) - 1}")
        if controls := op.operands[2:]:
            helpers.emit(printer, " (", controls, ")")


class _SinkSyntax(_NodeSyntax):
    """`[%token] %data`."""

    def parse_head(
        self, parser: Parser, properties: dict[str, Attribute]
    ) -> list[UnresolvedOperand]:
        return helpers.parse_operands_in(parser, "[]") + helpers.parse_operands(parser)

    def check(self, op: Operation) -> None:
        super().check(op)
        source = op.operands[0].owner
        is_source = isinstance(source, Operation) and source.name.endswith("NextIteration.Source")
        require(is_source and op.operands[0].type == _TOKEN, "needs the token of a source")

    def print_head(self, printer: Printer, op: Operation) -> None:
        helpers.emit(printer, "[", op.operands[:1], "] ", op.operands[1:])


_IN_GRAPH = inside("tf_executor.graph")
_PREDICATE = builtin.TensorType(builtin.i1, ())
_INDEX = builtin.TensorType(builtin.i32, ())


def _node(syntax: _NodeSyntax, results: str) -> Row:
    return Row(STATEFUL, syntax, verify=_IN_GRAPH, result_names=results)


_PASSES_ON = ((None,), (None, CONTROL))

_ROWS = {
    "Switch": _node(
        _NodeSyntax((None, _PREDICATE), (None, None, CONTROL)), "falseOutput trueOutput control"
    ),
    "_SwitchN": _node(_SwitchNSyntax((None, _INDEX), (), has_long_form=False), "outputs* control"),
    "Merge": _node(
        _NodeSyntax((None, None), (None, _INDEX, CONTROL), is_variadic=True),
        "output value_index control",
    ),
    "Enter": _node(_EnterSyntax(*_PASSES_ON), "output control"),
    "Exit": _node(_NodeSyntax(*_PASSES_ON, has_long_form=False), "output control"),
    "LoopCond": _node(_NodeSyntax(*_PASSES_ON), "output control"),
    "NextIteration.Source": _node(
        _NodeSyntax((), (None, _TOKEN, CONTROL), has_long_form=False), "output token control"
    ),
    "NextIteration.Sink": _node(_SinkSyntax((_TOKEN, None), (), has_long_form=False), ""),
    "ControlTrigger": Row(
        STATEFUL,
        Form(" $after$attrs", f"*after:{CONTROL.data}", f"control:{CONTROL.data}"),
        verify=_IN_GRAPH,
    ),
}


@op_definition
class FetchOp(Terminator):
    """The graph's results, then the controls of the nodes that must run as well."""

    name = "tf_executor.fetch"

    traits = lazy_traits_def(lambda: (HasParent(GraphOp),))

    assembly_format = "($values^ `:` type($values))? attr-dict"


@op_definition
class YieldOp(Terminator):
    """Ends an island, and gives it its results."""

    name = "tf_executor.yield"

    traits = lazy_traits_def(lambda: (HasParent(IslandOp),))

    assembly_format = "($values^ `:` type($values))? attr-dict"


def _graph_types(body: Region) -> list[Attribute]:
    return [typ for typ in final_types(body) if typ != CONTROL]


@op_definition
class GraphOp(IRDLOperation):
    """A dataflow graph, whose nodes may run in any order that its edges allow."""

    name = "tf_executor.graph"

    outputs = var_result_def()
    body = region_def("single_block")

    traits = traits_def(*STATEFUL)

    def __init__(self, body: Region) -> None:
        super().__init__(result_types=[_graph_types(body)], regions=[body])

    def verify_(self) -> None:
        fetched = _data_types([value.type for value in yielded(self.body, FetchOp.name, 0)])
        require_types(self.result_types, fetched, "has results {}, but fetches {}")
        for name in dict.fromkeys(node.name for node in self.body.ops):
            is_node = name.startswith("tf_executor.") and name != self.name
            require(is_node, f"cannot hold '{name}' outside an island")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        op = cls(helpers.parse_body(parser, terminator=FetchOp.name))
        op.attributes = parser.parse_optional_attr_dict()
        return op

    def print(self, printer: Printer) -> None:
        self.verify_()
        helpers.print_body(printer, self.body)
        printer.print_op_attributes(self.attributes)


@op_definition
class IslandOp(IRDLOperation):
    """Ops that run in order, as one node of a graph."""

    name = "tf_executor.island"

    controls = var_operand_def()
    outputs = var_result_def()
    control = result_def()
    body = region_def("single_block")

    traits = traits_def(*STATEFUL, HasParent(GraphOp), Names("outputs* control"))

    SYNTAX: ClassVar = Wrapper("wraps", YieldOp.name, CONTROL, keeps_form=True)

    def __init__(self, body: Region, controls: Sequence[SSAValue] = ()) -> None:
        types: list[Any] = [final_types(body), CONTROL]
        super().__init__(operands=[controls], result_types=types, regions=[body])


TFExecutor = TableDialect(
    "tf_executor",
    [FetchOp, GraphOp, IslandOp, YieldOp],
    _ROWS,
    lambda: opaque_classes("tf_executor", "control token"),
)
