"""The ops that run code on a device."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import ArrayAttr, IndexType, SymbolRefAttr
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, Pure, RecursiveMemoryEffect

from xdsl_kernelgen.dialects.flow.executables import ExecutableExportOp
from xdsl_kernelgen.dialects.flow.tensors import ON_DEVICE, SEGMENTED
from xdsl_kernelgen.dialects.shared import iree, tied
from xdsl_kernelgen.dialects.shared.tied import SizedForm, TiedSignature, sized
from xdsl_kernelgen.ir.checks import SymbolLookup, require, require_types
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.ir.walk import final_types
from xdsl_kernelgen.opdefs.base import Terminator, op_definition
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Body, Custom
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.traits.checks import SelfContained, UsesSymbols
from xdsl_kernelgen.opdefs.traits.effects import HidesItsRegions, Streamable


class _WithTiedResults(IRDLOperation):
    """The parts that dispatches and calls share. They follow those that a subclass declares."""

    arguments = var_operand_def()
    argument_dims = var_operand_def(IndexType)
    result_dims = var_operand_def(IndexType)
    outputs = var_result_def()
    tied_operands = opt_prop_def()
    """For each result, the number of the argument that it overwrites, or -1."""

    irdl_options = SEGMENTED


def _parse_entry_points(parser: Parser, parts: Parts) -> None:
    if peek(parser) == "{":
        points = helpers.parse_list(parser, "{}", helpers.parse_reference)
    else:
        points = [helpers.parse_reference(parser)]
    parts.properties["entry_points"] = ArrayAttr(points)


def _entry_points(op: Operation) -> Sequence[SymbolRefAttr]:
    attr = op.get_attr_or_prop("entry_points")
    entries = attr.data if isinstance(attr, ArrayAttr) else ()
    points = [entry for entry in entries if isinstance(entry, SymbolRefAttr)]
    require(0 < len(points) == len(entries), "needs at least one symbol in 'entry_points'")
    return points


def _print_entry_points(printer: Printer, view: View) -> None:
    points = _entry_points(view.op)
    printer.print_string("{" if len(points) > 1 else "")
    printer.print_list(points, printer.print_attribute)
    printer.print_string("}" if len(points) > 1 else "")


def _verify_workload(op: "DispatchOp", lookup: SymbolLookup) -> None:
    """As in IREE, an entry point need not be in the module."""
    if isinstance(op.get_attr_or_prop("entry_point"), SymbolRefAttr):  # The early spelling.
        return
    for point in _entry_points(op):
        export, given = lookup(point), op.SYNTAX.operand_sizes(op)[0]
        if export is None or export.name != ExecutableExportOp.name or not export.regions:
            continue
        if (count := export.regions[0].first_block) is not None:
            needed = len(count.args)
            require(needed == given, f"has a workload of {given}, but its export takes {needed}")


def _ties(tied_operands: Sequence[int], result_types: Sequence[Attribute]) -> Attribute | None:
    ties = tuple(tied_operands) or (tied.UNTIED,) * len(result_types)
    return tied.tied_attr(ties) if ties else None


@op_definition
class DispatchOp(_WithTiedResults):
    """Runs a function of an executable on a grid of workgroups.

    %0 = flow.dispatch @e::@f[%n](%t) : (tensor<?xf32>{%n}) -> tensor<4xf32>
    """

    name = "flow.dispatch"

    workload = var_operand_def(IndexType)
    entry_points = prop_def(ArrayAttr)

    traits = traits_def(*ON_DEVICE, SelfContained(), UsesSymbols(_verify_workload))

    SYNTAX: ClassVar = SizedForm(
        " $points[?[$workload]?]($arguments)$attrs : $type",
        points=Custom(_parse_entry_points, _print_entry_points, "entry_points"),
        type=TiedSignature(),
    )

    def __init__(
        self,
        entry_point: SymbolRefAttr,
        arguments: Sequence[SSAValue] = (),
        result_types: Sequence[Attribute] = (),
        *,
        workload: Sequence[SSAValue] = (),
        argument_dims: Sequence[SSAValue] = (),
        result_dims: Sequence[SSAValue] = (),
        tied_operands: Sequence[int] = (),
    ) -> None:
        super().__init__(
            operands=[workload, arguments, argument_dims, result_dims],
            result_types=[result_types],
            properties={
                "entry_points": ArrayAttr([entry_point]),
                tied.TIED: _ties(tied_operands, result_types),
            },
        )


@op_definition
class ReturnOp(Terminator):
    """Ends a region of a dispatch or an export: `flow.return %a : tensor<4xf32>`."""

    name = "flow.return"

    assembly_format = "attr-dict ($values^ `:` type($values))?"

    def verify_(self) -> None:
        parent = self.parent_op()
        if isinstance(parent, DispatchRegionOp) and self.parent_region() is parent.regions[0]:
            message = "returns {}, but its region gives {}"
            require_types(self.operand_types, parent.result_types, message)


def _parse_region_results(parser: Parser, parts: Parts) -> None:
    if helpers.accept(parser, "->"):
        tied.parse_sized_types(parser, parts, "outputs")


def _print_region_results(printer: Printer, view: View) -> None:
    printer.print_string(" -> ")
    tied.print_sized_types(printer, view, "outputs")


@op_definition
class DispatchRegionOp(IRDLOperation):
    """Ops that will become one dispatch. They may use values from outside.

    %0 = flow.dispatch.region -> (tensor<?xf32>{%n}) { ... }
    """

    name = "flow.dispatch.region"

    result_dims = var_operand_def(IndexType)
    workload = var_operand_def(IndexType)
    outputs = var_result_def()
    body = region_def()
    count = region_def()

    irdl_options = SEGMENTED
    traits = traits_def(*ON_DEVICE, RecursiveMemoryEffect())

    SYNTAX: ClassVar = SizedForm(
        "[?[$workload]?]$types$attributes$ops$count",
        types=Custom(_parse_region_results, _print_region_results),
        ops=Body(),
        count=iree.ArgumentsAndBody(1, "count"),
    )

    def __init__(
        self,
        body: Region,
        result_dims: Sequence[SSAValue] = (),
        workload: Sequence[SSAValue] = (),
        count: Region | None = None,
    ) -> None:
        super().__init__(
            operands=[result_dims, workload],
            result_types=[final_types(body)],
            regions=[body, count or Region()],
        )


@op_definition
class DispatchWorkgroupsOp(_WithTiedResults):
    """A dispatch whose code is in its isolated region, which reads and writes through bindings.

    %0 = flow.dispatch.workgroups[%n](%t) : (tensor<4xf32>) -> %t = (%binding: ...) { ... }
    """

    name = "flow.dispatch.workgroups"

    workload = var_operand_def(IndexType)
    body = region_def()
    count = region_def()

    traits = traits_def(*ON_DEVICE, RecursiveMemoryEffect(), IsolatedFromAbove(), HidesItsRegions())

    SYNTAX: ClassVar = SizedForm(
        "[?[$workload]?]($arguments) : $type$attributes =\n    $ops$count",
        type=TiedSignature(),
        ops=iree.ArgumentsAndBody(0, returns=()),
        count=iree.ArgumentsAndBody(1, "count"),
    )

    def __init__(
        self,
        body: Region,
        arguments: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        *,
        workload: Sequence[SSAValue] = (),
        argument_dims: Sequence[SSAValue] = (),
        result_dims: Sequence[SSAValue] = (),
        tied_operands: Sequence[int] = (),
        count: Region | None = None,
    ) -> None:
        super().__init__(
            operands=[workload, arguments, argument_dims, result_dims],
            result_types=[result_types],
            properties={tied.TIED: _ties(tied_operands, result_types)},
            regions=[body, count or Region()],
        )


@op_definition
class DispatchTieShapeOp(IRDLOperation):
    """Gives a binding its dynamic sizes: `%0 = flow.dispatch.tie_shape %binding : type{%n}`."""

    name = "flow.dispatch.tie_shape"

    source = operand_def()
    source_dims = var_operand_def(IndexType)
    result = result_def()

    traits = traits_def(Pure(), SelfContained())

    SYNTAX: ClassVar = SizedForm(
        f" $source$attrs : {sized('source', 'result')}", implied_types="source:result"
    )

    def __init__(self, source: SSAValue, dims: Sequence[SSAValue]) -> None:
        super().__init__(operands=[source, dims], result_types=[source.type])


@op_definition
class CallOp(_WithTiedResults):
    """Calls an external `flow.func`: `%0 = flow.call @f(%t) : (tensor<4xf32>) -> %t`."""

    name = "flow.call"

    callee = prop_def(SymbolRefAttr)

    traits = traits_def(Streamable(), SelfContained())

    SYNTAX: ClassVar = SizedForm(
        " $callee.ref($arguments)$keyed$attrs : $type",
        keyed=iree.CALL_ATTRIBUTES,
        type=TiedSignature(),
    )

    def __init__(
        self,
        callee: str,
        arguments: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        *,
        argument_dims: Sequence[SSAValue] = (),
        result_dims: Sequence[SSAValue] = (),
        tied_operands: Sequence[int] = (),
    ) -> None:
        super().__init__(
            operands=[arguments, argument_dims, result_dims],
            result_types=[result_types],
            properties={
                "callee": SymbolRefAttr(callee),
                tied.TIED: _ties(tied_operands, result_types),
            },
        )


DISPATCH_OPS = (
    DispatchOp,
    ReturnOp,
    DispatchRegionOp,
    DispatchWorkgroupsOp,
    DispatchTieShapeOp,
    CallOp,
)
