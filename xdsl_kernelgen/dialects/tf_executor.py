"""TensorFlow's dataflow graphs: islands of ops, and the nodes of version 1 control flow."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import takewhile

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from xdsl_kernelgen.diagnostics import ORIGIN
from xdsl_kernelgen.dialects.base import TERMINATOR, DialectOp, OpTable, Row
from xdsl_kernelgen.dialects.effects import PURE, STATEFUL
from xdsl_kernelgen.dialects.tf import result_names
from xdsl_kernelgen.ir.attributes import TENSORS, int_attr
from xdsl_kernelgen.ir.checks import require, require_types, yielded
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.opaque import OpaqueType, opaque_classes
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.syntax import helpers
from xdsl_kernelgen.syntax.base import Syntax
from xdsl_kernelgen.syntax.form import Form
from xdsl_kernelgen.syntax.wrapper import parse_wrapper

CONTROL = OpaqueType("!tf_executor.control")
"""An edge that carries no data and only orders two nodes."""

TOKEN = OpaqueType("!tf_executor.token")
"""Ties the two halves of a `NextIteration` together."""

_GRAPH, _ISLAND = "tf_executor.graph", "tf_executor.island"
_PREDICATE = builtin.TensorType(builtin.i1, ())
_INDEX = builtin.TensorType(builtin.i32, ())
_DEFAULT_ITERATIONS = 10
_MAX_OUTPUTS = 1 << 20
_END = Form("[? $values : $values.type?]$attrs", "*values")


def _require_parent(op: Operation, name: str) -> None:
    parent = op.parent_op()
    require(parent is None or parent.name == name, f"must be directly inside a '{name}'")


def _data_types(types: Sequence[Attribute]) -> list[Attribute]:
    """The types that come before the controls."""
    data = list(takewhile(lambda type: type != CONTROL, types))
    require(all(type == CONTROL for type in types[len(data) :]), "needs its controls to come last")
    return data


def _final_types(body: Region) -> Sequence[Attribute]:
    last = body.last_block.last_op if body.last_block else None
    return last.operand_types if last else ()


def _graph_types(body: Region) -> list[Attribute]:
    return [type for type in _final_types(body) if type != CONTROL]


class FetchOp(DialectOp):
    """The graph's results, then the controls of the nodes that must run as well."""

    name = "tf_executor.fetch"
    row = Row(PURE, _END, TERMINATOR, lambda op: _require_parent(op, _GRAPH))

    def __init__(self, *values: SSAValue) -> None:
        super().__init__(operands=values)


class YieldOp(DialectOp):
    name = "tf_executor.yield"
    row = Row(PURE, _END, TERMINATOR, lambda op: _require_parent(op, _ISLAND))

    def __init__(self, *values: SSAValue) -> None:
        super().__init__(operands=values)


def _print_region(printer: Printer, op: Operation) -> None:
    require(not op.properties, "has no properties")
    helpers.print_body(printer, op.regions[0])
    helpers.print_attributes(printer, op.attributes)


class _Graph(Syntax):
    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        body = helpers.parse_body(parser, terminator=FetchOp.name)
        return build(cls, (), _graph_types(body), {}, parser.parse_optional_attr_dict(), (body,))

    def check(self, op: Operation) -> None:
        require(len(op.regions) == 1 and not op.operands, "has one region and no operands")
        fetched = _data_types([value.type for value in yielded(op.regions[0], FetchOp.name, 0)])
        require_types(op.result_types, fetched, "has results {}, but fetches {}")
        for name in dict.fromkeys(node.name for node in op.regions[0].ops):
            is_node = name.startswith("tf_executor.") and name != _GRAPH
            require(is_node, f"cannot hold '{name}' outside an island")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        _print_region(printer, op)


def _wrapped(island: Operation) -> Operation | None:
    """The island's only op, if `wraps` loses nothing. That form has one location for three ops."""
    inner = island.regions[0].block.first_op
    end = inner.next_op if inner else None
    if inner is None or end is None or end.next_op or isinstance(inner, builtin.UnregisteredOp):
        return None
    if island.attributes or island.properties or end.attributes or end.properties:
        return None
    if island.location is builtin.UNKNOWN_LOC:
        together = getattr(inner, ORIGIN, None) == getattr(end, ORIGIN, None)
    else:
        together = True
    together &= island.location == inner.location == end.location
    return inner if together and tuple(inner.results) == tuple(end.operands) else None


class _Island(Syntax):
    """`(%control) wraps "op"(...) : ...` around one op, or `(%control) { ... }`."""

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        return parse_wrapper(parser, cls, "wraps", YieldOp.name, CONTROL)

    def check(self, op: Operation) -> None:
        _require_parent(op, _GRAPH)
        require(len(op.regions) == 1, "has one region")
        require(all(type == CONTROL for type in op.operand_types), f"takes only {CONTROL}")
        types = [value.type for value in yielded(op.regions[0], YieldOp.name, 0)]
        require(CONTROL not in types, "cannot yield a control")
        require_types(op.result_types, (*types, CONTROL), "has results {}, but needs {}")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        if op.operands:
            helpers.print_values(printer, op.operands, "()")
        if (inner := _wrapped(op)) is None:
            _print_region(printer, op)
        else:
            printer.print_string(" wraps ")
            printer.print_string_literal(inner.name)
            printer.print_op_with_default_format(inner)


class GraphOp(DialectOp):
    name = _GRAPH
    row = Row(STATEFUL, _Graph())

    def __init__(self, body: Region) -> None:
        super().__init__(result_types=_graph_types(body), regions=(body,))


class IslandOp(DialectOp):
    """Ops that run in order, as one node of a graph."""

    name = _ISLAND
    row = Row(STATEFUL, _Island(), result_names=result_names(["outputs*", "control"]))

    def __init__(self, body: Region, controls: Sequence[SSAValue] = ()) -> None:
        types = (*_final_types(body), CONTROL)
        super().__init__(operands=controls, result_types=types, regions=(body,))


def _known_type(parser: Parser, name: UnresolvedOperand, implied: Attribute) -> Attribute:
    """TensorFlow prints some nodes with one type even where an operand has another shape."""
    values = parser.ssa_values.get(name.operand_name, ())
    actual = values[name.index].type if name.index < len(values) else implied
    return actual if isinstance(actual, TENSORS) and isinstance(implied, TENSORS) else implied


class _Node(Syntax):
    """`%data, %control : type {attributes}`, with a function type if one type does not say it all.

    `inputs` and `outputs` are what one type implies, with `None` in its place. Any number of
    controls follows the inputs.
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
            printer.print_string(" ")
            helpers.print_values(printer, op.operands)

    def outputs_for(self, attributes: Mapping[str, Attribute]) -> Sequence[Attribute | None]:
        return self.outputs

    def _implied(
        self, type: Attribute, operands: int, attributes: Mapping[str, Attribute]
    ) -> tuple[list[Attribute], list[Attribute]]:
        inputs = [*self.inputs, *[CONTROL] * (operands - len(self.inputs))]
        return (
            [type if fixed is None else fixed for fixed in inputs],
            [type if fixed is None else fixed for fixed in self.outputs_for(attributes)],
        )

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        start = parser.pos
        properties: dict[str, Attribute] = {}
        names = self.parse_head(parser, properties)
        parser.parse_characters(":")
        type = parser.parse_type()
        if isinstance(type, builtin.FunctionType):
            inputs, outputs = list(type.inputs), list(type.outputs)
        else:
            inputs, outputs = self._implied(type, len(names), properties)
            if not self.has_long_form:
                inputs[: len(names)] = map(partial(_known_type, parser), names, inputs)
        if len(names) != len(inputs):
            parser.raise_error(f"expected {len(inputs)} operands, but got {len(names)}", start)
        operands = [*map(parser.resolve_operand, names, inputs)]
        return build(cls, operands, outputs, properties, parser.parse_optional_attr_dict())

    def check(self, op: Operation) -> None:
        _require_parent(op, _GRAPH)
        require(not op.regions, "has no regions")
        data = len(_data_types(op.operand_types))
        needed = 1 if self.is_variadic else len(self.inputs)
        fits = data >= needed if self.is_variadic else data == needed
        require(fits, f"needs {needed} operands before its controls, not {data}")
        outputs = self.outputs_for({**op.properties, **op.attributes})
        require(len(op.results) == len(outputs), f"needs {len(outputs)} results")
        for result, expected in zip(op.results, outputs, strict=True):
            if expected in (CONTROL, TOKEN):
                require(result.type == expected, f"needs result #{result.index} to be {expected}")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        require(self.inherent.issuperset(op.properties), "has an unknown property")
        attributes = {**op.properties, **op.attributes}
        type = op.results[0].type if op.results else op.operands[1].type
        actual = (list(op.operand_types), list(op.result_types))
        self.print_head(printer, op)
        printer.print_string(" : ")
        if actual == self._implied(type, len(op.operands), attributes):
            printer.print_attribute(type)
        else:
            require(self.has_long_form, "has types that its custom form cannot spell")
            printer.print_function_type(*actual)
        shown = {name: a for name, a in attributes.items() if name not in self.inherent}
        helpers.print_attributes(printer, shown)


class _Enter(_Node):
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
        name = op.get_attr_or_prop("frame_name")
        require(isinstance(name, builtin.StringAttr), "requires attribute 'frame_name'")

    def print_head(self, printer: Printer, op: Operation) -> None:
        super().print_head(printer, op)
        printer.print_string(" frame ")
        printer.print_attribute(op.get_attr_or_prop("frame_name") or builtin.StringAttr(""))
        if (iterations := int_attr(op, "parallel_iterations")) not in (None, _DEFAULT_ITERATIONS):
            printer.print_string(f" parallel_iterations {iterations}")
        printer.print_string(" constant " if int_attr(op, "is_constant") else "")


class _SwitchN(_Node):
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
        outputs = count.value.data if isinstance(count, builtin.IntegerAttr) else 0
        return [*[None] * (outputs if outputs <= _MAX_OUTPUTS else 0), CONTROL]

    def check(self, op: Operation) -> None:
        count = int_attr(op, "num_outs") or 0
        require(0 < count <= _MAX_OUTPUTS, f"requires 'num_outs', from 1 to {_MAX_OUTPUTS}")
        super().check(op)

    def print_head(self, printer: Printer, op: Operation) -> None:
        printer.print_string(" ")
        helpers.print_values(printer, op.operands[:2])
        printer.print_string(f" of {len(op.results) - 1}")
        if controls := op.operands[2:]:
            printer.print_string(" ")
            helpers.print_values(printer, controls, "()")


class _Sink(_Node):
    """`[%token] %data`."""

    def parse_head(
        self, parser: Parser, properties: dict[str, Attribute]
    ) -> list[UnresolvedOperand]:
        return helpers.parse_operands_in(parser, "[]") + helpers.parse_operands(parser)

    def check(self, op: Operation) -> None:
        super().check(op)
        source = op.operands[0].owner
        is_source = isinstance(source, Operation) and source.name.endswith("NextIteration.Source")
        require(is_source and op.operands[0].type == TOKEN, "needs the token of a source")

    def print_head(self, printer: Printer, op: Operation) -> None:
        helpers.print_values(printer, op.operands[:1], "[]")
        printer.print_string(" ")
        helpers.print_values(printer, op.operands[1:])


def _node(syntax: _Node, results: str) -> Row:
    return Row(STATEFUL, syntax, result_names=result_names(results.split()))


_PASSES_ON = ((None,), (None, CONTROL))

OPS = OpTable(
    "tf_executor",
    (GraphOp, IslandOp, FetchOp, YieldOp),
    {
        "Switch": _node(
            _Node((None, _PREDICATE), (None, None, CONTROL)), "falseOutput trueOutput control"
        ),
        "_SwitchN": _node(_SwitchN((None, _INDEX), (), has_long_form=False), "outputs* control"),
        "Merge": _node(
            _Node((None, None), (None, _INDEX, CONTROL), is_variadic=True),
            "output value_index control",
        ),
        "Enter": _node(_Enter(*_PASSES_ON), "output control"),
        "Exit": _node(_Node(*_PASSES_ON, has_long_form=False), "output control"),
        "LoopCond": _node(_Node(*_PASSES_ON), "output control"),
        "NextIteration.Source": _node(
            _Node((), (None, TOKEN, CONTROL), has_long_form=False), "output token control"
        ),
        "NextIteration.Sink": Row(STATEFUL, _Sink((TOKEN, None), (), has_long_form=False)),
        "ControlTrigger": Row(
            STATEFUL,
            Form(" $after$attrs", f"*after:{CONTROL.data}", f"control:{CONTROL.data}"),
            verify=lambda op: _require_parent(op, _GRAPH),
        ),
    },
    lambda: opaque_classes("tf_executor", "control token"),
)
