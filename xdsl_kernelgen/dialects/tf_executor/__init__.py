"""TensorFlow's dataflow graphs: islands of ops, and the nodes between them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from xdsl.ir import Attribute, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    lazy_traits_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import HasParent

from xdsl_kernelgen.dialects.shared.tensorflow import Wrapper
from xdsl_kernelgen.dialects.tf_executor.nodes import CONTROL, ROWS, data_types
from xdsl_kernelgen.ir.checks import require, require_types, yielded
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.ir.walk import final_types
from xdsl_kernelgen.opdefs.base import Terminator, any_version
from xdsl_kernelgen.opdefs.row import TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.traits.effects import STATEFUL
from xdsl_kernelgen.opdefs.traits.names import Names


@any_version
@irdl_op_definition
class FetchOp(Terminator):
    """The graph's results, then the controls of the nodes that must run as well."""

    name = "tf_executor.fetch"

    traits = lazy_traits_def(lambda: (HasParent(GraphOp),))

    assembly_format = "($values^ `:` type($values))? attr-dict"


@any_version
@irdl_op_definition
class YieldOp(Terminator):
    name = "tf_executor.yield"

    traits = lazy_traits_def(lambda: (HasParent(IslandOp),))

    assembly_format = "($values^ `:` type($values))? attr-dict"


def _graph_types(body: Region) -> list[Attribute]:
    return [typ for typ in final_types(body) if typ != CONTROL]


@any_version
@irdl_op_definition
class GraphOp(IRDLOperation):
    name = "tf_executor.graph"

    outputs = var_result_def()
    body = region_def("single_block")

    traits = traits_def(*STATEFUL)

    def __init__(self, body: Region) -> None:
        super().__init__(result_types=[_graph_types(body)], regions=[body])

    def verify_(self) -> None:
        fetched = data_types([value.type for value in yielded(self.body, FetchOp.name, 0)])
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
        helpers.print_attributes(printer, self.attributes)


@any_version
@irdl_op_definition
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
    ROWS,
    lambda: opaque_classes("tf_executor", "control token"),
)
