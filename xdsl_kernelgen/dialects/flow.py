"""IREE's `flow` dialect: executables, dispatches, and the ops on tensors between them."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import ArrayAttr, IndexType, StringAttr, SymbolRefAttr, i32, i64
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
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import (
    IsolatedFromAbove,
    IsTerminator,
    NoMemoryEffect,
    Pure,
    RecursiveMemoryEffect,
    SymbolOpInterface,
    SymbolTable,
)

from xdsl_kernelgen.dialects.shared import iree, tied
from xdsl_kernelgen.dialects.shared.tied import RESHAPE, SizedForm, TiedSignature, sized
from xdsl_kernelgen.ir.attributes import element_type, int_attr
from xdsl_kernelgen.ir.checks import SymbolLookup, inside, rank_of, require, require_types
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.ir.walk import final_types
from xdsl_kernelgen.opdefs.base import (
    TENSOR,
    ConstantBase,
    OperandSegments,
    Terminator,
    op_definition,
)
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Body, Custom, TypedValue, enum
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.traits.checks import SelfContained, UsesSymbols
from xdsl_kernelgen.opdefs.traits.effects import (
    ALLOCATES,
    MAY_TRAP,
    PURE,
    STATEFUL,
    STREAMABLE,
    UNKNOWN,
    HidesItsRegions,
)
from xdsl_kernelgen.opdefs.traits.effects import Streamable as Streamable

_SEGMENTS = (OperandSegments(as_property=True),)
_ON_DEVICE = (NoMemoryEffect(), Streamable())
"""Sizes that are negative or do not fit make most ops fail, so few are `Pure`."""


# Executables


@op_definition
class ExecutableEndOp(IRDLOperation):
    """Ends an executable, whose custom form leaves it out: `flow.executable_end`."""

    name = "flow.executable_end"

    traits = traits_def(IsTerminator(), Pure())

    assembly_format = "attr-dict"

    def verify_(self) -> None:
        inside(ExecutableOp.name)(self)


@op_definition
class ExecutableOp(IRDLOperation):
    """Code for a device, with its exports: `flow.executable private @e { ... }`."""

    name = "flow.executable"

    sym_name = prop_def(StringAttr)
    sym_visibility = opt_prop_def(StringAttr)
    body = region_def()

    traits = traits_def(IsolatedFromAbove(), SymbolOpInterface(), SymbolTable())

    SYNTAX: ClassVar = iree.symbol_form("$attributes$ops", ops=Body(ExecutableEndOp.name))

    def __init__(self, name: str, ops: Sequence[Operation], visibility: str = "private") -> None:
        super().__init__(
            properties={"sym_name": StringAttr(name), "sym_visibility": StringAttr(visibility)},
            regions=[[*ops, ExecutableEndOp()]],
        )


def _parse_export_name(parser: Parser, parts: Parts) -> None:
    reference = parts.properties["function_ref"] = helpers.parse_reference(parser)
    parts.properties["sym_name"] = reference.root_reference
    if helpers.accept(parser, "as"):
        with parser.in_parens():
            parts.properties["sym_name"] = StringAttr(parser.parse_str_literal())


def _print_export_name(printer: Printer, view: View) -> None:
    reference, name = view.attr("function_ref", SymbolRefAttr), view.attr("sym_name", StringAttr)
    printer.print_attribute(reference)
    if name != reference.root_reference:
        helpers.emit(printer, " as(", name, ")")


@op_definition
class ExecutableExportOp(IRDLOperation):
    """Makes a function an entry point. `count`, if it has a block, computes the size of the grid.

    flow.executable.export public @f workgroups(%n: index) -> (index, index, index) { ... }
    """

    name = "flow.executable.export"

    sym_name = prop_def(StringAttr)
    function_ref = prop_def(SymbolRefAttr)
    count = region_def()

    traits = traits_def(IsolatedFromAbove(), SymbolOpInterface())

    SYNTAX: ClassVar = Form(
        "$visibility $name$count$attributes",
        visibility=iree.VISIBILITY,
        name=Custom(_parse_export_name, _print_export_name, "sym_name function_ref"),
        count=iree.ArgumentsAndBody(0, "workgroups"),
    )

    def __init__(self, function: str, count: Region | None = None) -> None:
        named = {"function_ref": SymbolRefAttr(function), "sym_name": StringAttr(function)}
        properties = {**named, "sym_visibility": StringAttr("public")}
        super().__init__(properties=properties, regions=[count or Region()])

    def verify_(self) -> None:
        inside(ExecutableOp.name)(self)


# Dispatches and calls


class _WithTiedResults(IRDLOperation):
    """The parts that dispatches and calls share. They follow those that a subclass declares."""

    arguments = var_operand_def()
    argument_dims = var_operand_def(IndexType)
    result_dims = var_operand_def(IndexType)
    outputs = var_result_def()
    tied_operands = opt_prop_def()
    """For each result, the number of the argument that it overwrites, or -1."""

    irdl_options = _SEGMENTS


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

    traits = traits_def(*_ON_DEVICE, SelfContained(), UsesSymbols(_verify_workload))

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

    irdl_options = _SEGMENTS
    traits = traits_def(*_ON_DEVICE, RecursiveMemoryEffect())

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

    traits = traits_def(
        *_ON_DEVICE, RecursiveMemoryEffect(), IsolatedFromAbove(), HidesItsRegions()
    )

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


# Tensors


def _verify_alike(first: SSAValue, second: SSAValue, **indices: Sequence[SSAValue]) -> None:
    """Check that two tensors have one element type, and each list of `indices` has their rank."""
    require(
        element_type(first.type) == element_type(second.type), "needs tensors of one element type"
    )
    for name, values in indices.items():
        for rank in rank_of(first.type), rank_of(second.type):
            require(len(values) == rank, f"needs {rank} {name}, not {len(values)}")


@op_definition
class TensorConstantOp(ConstantBase):
    """`%0 = flow.tensor.constant dense<[1, 2]> : tensor<2xi32>`."""

    name = "flow.tensor.constant"

    SYNTAX: ClassVar = Form("$attrs $typed", typed=TypedValue("output"))


@op_definition
class TensorEmptyOp(IRDLOperation):
    """A tensor whose elements are undefined: `%0 = flow.tensor.empty : tensor<?xf32>{%n}`."""

    name = "flow.tensor.empty"

    result_dims = var_operand_def(IndexType)
    result = result_def(TENSOR)

    traits = traits_def(*_ON_DEVICE, SelfContained())

    SYNTAX: ClassVar = SizedForm(f" : {sized('result')}$attributes")

    def __init__(self, result_type: Attribute, dims: Sequence[SSAValue] = ()) -> None:
        super().__init__(operands=[dims], result_types=[result_type])


@op_definition
class TensorSplatOp(IRDLOperation):
    """A tensor that is filled with one value: `%0 = flow.tensor.splat %x : tensor<?xf32>{%n}`."""

    name = "flow.tensor.splat"

    value = operand_def()
    result_dims = var_operand_def(IndexType)
    result = result_def(TENSOR)

    traits = traits_def(*_ON_DEVICE, SelfContained())

    SYNTAX: ClassVar = SizedForm(
        f" $value : {sized('result')}$attributes", implied_types="value:element(result)"
    )

    def __init__(
        self, value: SSAValue, result_type: Attribute, dims: Sequence[SSAValue] = ()
    ) -> None:
        super().__init__(operands=[value, dims], result_types=[result_type])


@op_definition
class TensorCloneOp(IRDLOperation):
    """A copy with storage of its own: `%0 = flow.tensor.clone %t : tensor<?xf32>{%n}`."""

    name = "flow.tensor.clone"

    source = operand_def()
    source_dims = var_operand_def(IndexType)
    result = result_def(TENSOR)

    traits = traits_def(*_ON_DEVICE, SelfContained())

    SYNTAX: ClassVar = SizedForm(
        f" $source : {sized('source', 'result')}$attributes", implied_types="source:result"
    )

    def __init__(self, source: SSAValue, dims: Sequence[SSAValue] = ()) -> None:
        super().__init__(operands=[source, dims], result_types=[source.type])


@op_definition
class TensorReshapeOp(IRDLOperation):
    """`%0 = flow.tensor.reshape %t : tensor<?xf32>{%n} -> tensor<?x1xf32>{%n}`."""

    name = "flow.tensor.reshape"

    source = operand_def(TENSOR)
    source_dims = var_operand_def(IndexType)
    result_dims = var_operand_def(IndexType)
    result = result_def(TENSOR)

    irdl_options = _SEGMENTS
    traits = traits_def(*_ON_DEVICE, SelfContained())

    SYNTAX: ClassVar = SizedForm(tied.RESHAPE_TEMPLATE)

    def __init__(
        self,
        source: SSAValue,
        result_type: Attribute,
        source_dims: Sequence[SSAValue] = (),
        result_dims: Sequence[SSAValue] = (),
    ) -> None:
        super().__init__(operands=[source, source_dims, result_dims], result_types=[result_type])

    def verify_(self) -> None:
        _verify_alike(self.source, self.result)


@op_definition
class TensorLoadOp(IRDLOperation):
    """Brings one element to the host: `%0 = flow.tensor.load %t[%i] : tensor<?xf32>{%n}`."""

    name = "flow.tensor.load"

    source = operand_def(TENSOR)
    source_dims = var_operand_def(IndexType)
    indices = var_operand_def(IndexType)
    result = result_def()

    irdl_options = _SEGMENTS
    traits = traits_def(NoMemoryEffect(), SelfContained())

    SYNTAX: ClassVar = SizedForm(
        f" $source[?[$indices]?] : {sized('source')}$attributes",
        implied_types="result:element(source)",
    )

    def __init__(
        self, source: SSAValue, indices: Sequence[SSAValue], dims: Sequence[SSAValue] = ()
    ) -> None:
        super().__init__(operands=[source, dims, indices], result_types=[element_type(source.type)])

    def verify_(self) -> None:
        _verify_alike(self.source, self.source, indices=self.indices)


@op_definition
class TensorStoreOp(IRDLOperation):
    """`target` with one element replaced: `%0 = flow.tensor.store %x, %t[%i] : tensor<4xf32>`."""

    name = "flow.tensor.store"

    value = operand_def()
    target = operand_def()
    target_dims = var_operand_def(IndexType)
    indices = var_operand_def(IndexType)
    result = result_def(TENSOR)

    irdl_options = _SEGMENTS
    traits = traits_def(NoMemoryEffect(), SelfContained())

    SYNTAX: ClassVar = SizedForm(
        f" $value, $target[?[$indices]?] : {sized('target', 'result')}$attributes",
        implied_types="value:element(result) target:result",
    )

    def __init__(
        self,
        value: SSAValue,
        target: SSAValue,
        indices: Sequence[SSAValue],
        dims: Sequence[SSAValue] = (),
    ) -> None:
        super().__init__(operands=[value, target, dims, indices], result_types=[target.type])

    def verify_(self) -> None:
        _verify_alike(self.target, self.target, indices=self.indices)


@op_definition
class TensorSliceOp(IRDLOperation):
    """`%0 = flow.tensor.slice %t[%start for %length] : tensor<4xf32> -> tensor<2xf32>`."""

    name = "flow.tensor.slice"

    source = operand_def(TENSOR)
    source_dims = var_operand_def(IndexType)
    indices = var_operand_def(IndexType)
    lengths = var_operand_def(IndexType)
    result_dims = var_operand_def(IndexType)
    result = result_def(TENSOR)

    irdl_options = _SEGMENTS
    traits = traits_def(*_ON_DEVICE, SelfContained())

    SYNTAX: ClassVar = SizedForm(
        f" $source[$indices for $lengths] : {sized('source')} -> {sized('result')}$attributes"
    )

    def __init__(
        self,
        source: SSAValue,
        indices: Sequence[SSAValue],
        lengths: Sequence[SSAValue],
        result_type: Attribute,
        source_dims: Sequence[SSAValue] = (),
        result_dims: Sequence[SSAValue] = (),
    ) -> None:
        operands = source, source_dims, indices, lengths, result_dims
        super().__init__(operands=operands, result_types=[result_type])

    def verify_(self) -> None:
        _verify_alike(self.source, self.result, indices=self.indices, lengths=self.lengths)


@op_definition
class TensorUpdateOp(IRDLOperation):
    """`target` with the part that starts at `indices` replaced by `update`.

    %0 = flow.tensor.update %part, %t[%i] : tensor<2xf32> -> %t as tensor<4xf32>
    """

    name = "flow.tensor.update"

    target = operand_def()
    target_dims = var_operand_def(IndexType)
    indices = var_operand_def(IndexType)
    update = operand_def(TENSOR)
    update_dims = var_operand_def(IndexType)
    result = result_def(TENSOR)

    irdl_options = _SEGMENTS
    traits = traits_def(*_ON_DEVICE, SelfContained())

    SYNTAX: ClassVar = SizedForm(
        f" $update, $target[$indices] : {sized('update')} -> $in_place$attributes",
        implied_types="target:result",
        in_place=tied.in_place(),
    )

    def __init__(
        self,
        update: SSAValue,
        target: SSAValue,
        indices: Sequence[SSAValue],
        update_dims: Sequence[SSAValue] = (),
        target_dims: Sequence[SSAValue] = (),
    ) -> None:
        operands = target, target_dims, indices, update, update_dims
        super().__init__(operands=operands, result_types=[target.type])

    def verify_(self) -> None:
        _verify_alike(self.target, self.update, indices=self.indices)


# The rarer ops, which have rows


def _workgroup(what: str) -> Row:
    return Row(
        PURE,
        Form("[$dimension.index]$attrs : $result.type", "", "result:index"),
        result_names=lambda op: [f"workgroup_{what}_{int_attr(op, 'dimension')}"],
    )


def _same_type(tail: str) -> Row:
    """An op whose result has the type of its source. `tail` ends its template."""
    template = f" $source : {sized('source', 'result')}{tail}$attributes"
    form = SizedForm(template, "source:result *source_dims:index", "result=tensor")
    return Row(MAY_TRAP, form, STREAMABLE)


def _parse_traced(parser: Parser, parts: Parts) -> None:
    values: list[UnresolvedOperand] = []
    sizes: list[UnresolvedOperand] = []

    def parse_one() -> Attribute:
        values.append(parser.parse_unresolved_operand())
        parser.parse_characters(":")
        return tied.parse_sized_type(parser, sizes)

    parts.types["values"] = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_one)
    parts.operands.update(values=values, values_dims=sizes)


def _print_traced(printer: Printer, view: View) -> None:
    # IREE cannot read back a list with two dynamic shapes, though it writes one.
    dynamic = [typ for typ in view.types("values") if tied.dynamic_sizes(typ)]
    require(len(dynamic) < 2, "has a list that IREE cannot read")
    sizes = iter(view["values_dims"])
    printer.print_string("[")
    for i, value in enumerate(view["values"]):
        printer.print_string(", " if i else "")
        helpers.emit(printer, value, " : ", value.type)
        tied.print_sizes(printer, value.type, sizes)
    printer.print_string("]")


def _parse_parameter(parser: Parser, parts: Parts) -> None:
    parts.operands["key"] = [parser.parse_unresolved_operand()]
    if helpers.accept(parser, ":"):
        parser.parse_characters(":")
        parts.operands.update(scope=parts.operands["key"], key=[parser.parse_unresolved_operand()])
    parts.operands["offset"] = helpers.parse_operands_in(parser, "[]")
    parts.types["offset"] = [i64]


def _print_parameter(printer: Printer, view: View) -> None:
    require(view.types("offset") == [i64], "needs an offset of type i64")
    printer.print_list((*view["scope"], *view["key"]), printer.print_ssa_value, "::")
    helpers.emit(printer, "[", view["offset"], "]")


_PARAMETER = Custom(_parse_parameter, _print_parameter)
_PARAMETER_OPERANDS = "?scope:!util.buffer key:!util.buffer offset"


_ELEMENTS = "si8 ui8 si16 ui16 si32 ui32 si64 ui64 f16 f32 f64 bf16"
_REDUCTIONS = "none sum product minimum maximum average"


def _collective(head: str = "", extra: str = "") -> Row:
    """A collective op that overwrites `target`. `extra` declares further operands."""
    names = f"target source channel {extra}".split()
    operands, types = (", ".join(f"${name}{style}" for name in names) for style in ("", ".type"))
    form = tied.SizedForm(
        f" {head}$element, {operands} : ({types}) -> $in_place$attributes",
        f"target:result *target_dims:index source=tensor channel {extra}",
        "result=tensor",
        element=enum("element_type", _ELEMENTS, i32),
        reduction=enum("reduction_op", _REDUCTIONS, i32),
        in_place=tied.in_place(stored=True),
    )
    return Row(STATEFUL, form, STREAMABLE)


_QUERY = Form(" $channel : $result.type$attributes", "channel:!flow.channel", "result:index")


_ROWS = {
    **{f"dispatch.workgroup.{what}": _workgroup(what) for what in ("id", "count", "size")},
    "func": Row(
        UNKNOWN,
        iree.symbol_form("$function", function=iree.FUNCTION),
        (IsolatedFromAbove(), SymbolOpInterface()),
        iree.verify_function,
    ),
    "tensor.dynamic_constant": Row(STATEFUL, Form("$attrs $value -> $result.type", "", "result")),
    "tensor.tie_shape": Row(
        MAY_TRAP,
        SizedForm(
            f" $source$attrs : {sized('source', 'result')}",
            "source:result *source_dims:index",
            "result=tensor",
        ),
        STREAMABLE,
    ),
    "tensor.bitcast tensor.encode": Row(MAY_TRAP, RESHAPE, STREAMABLE),
    "tensor.alloca": Row(
        ALLOCATES,
        SizedForm(f" : {sized('result')}$attributes", "*result_dims:index", "result=tensor"),
        STREAMABLE,
    ),
    "tensor.barrier": _same_type(" on $target"),
    "tensor.transfer": _same_type(" to $target"),
    "tensor.trace": Row(
        STATEFUL,
        SizedForm(
            " $key.string = $list$attributes",
            "*values=tensor *values_dims:index",
            list=Custom(_parse_traced, _print_traced),
        ),
    ),
    "parameter.load": Row(
        STATEFUL,
        SizedForm(
            f" $parameter : {sized('result')}$attributes",
            f"{_PARAMETER_OPERANDS} *result_dims:index",
            "result=tensor",
            parameter=_PARAMETER,
        ),
        STREAMABLE,
    ),
    "parameter.write": Row(
        STATEFUL,
        SizedForm(
            f" $source -> $parameter : {sized('source')}$attributes",
            f"source=tensor *source_dims:index {_PARAMETER_OPERANDS}",
            "result:source",
            parameter=_PARAMETER,
        ),
        STREAMABLE,
    ),
    "channel.default": Row(
        MAY_TRAP,
        Form("[? $group.string?] : $result.type$attributes", "", "result"),
        result_names="default_channel",
    ),
    "channel.split": Row(
        STATEFUL,
        Form(
            " $channel, $color, $key : $channel.type -> $result.type$attributes",
            "channel color:index key:index",
            "result",
        ),
        result_names="channel",
    ),
    "channel.rank": Row(MAY_TRAP, _QUERY, result_names="channel_rank"),
    "channel.count": Row(MAY_TRAP, _QUERY, result_names="channel_count"),
    "collective.all_gather collective.all_to_all": _collective(),
    "collective.all_reduce collective.reduce_scatter": _collective("$reduction, "),
    "collective.send_recv": _collective(extra="send recv"),
}

Flow = TableDialect(
    "flow",
    [
        CallOp,
        DispatchOp,
        DispatchRegionOp,
        DispatchTieShapeOp,
        DispatchWorkgroupsOp,
        ExecutableEndOp,
        ExecutableExportOp,
        ExecutableOp,
        ReturnOp,
        TensorCloneOp,
        TensorConstantOp,
        TensorEmptyOp,
        TensorLoadOp,
        TensorReshapeOp,
        TensorSliceOp,
        TensorSplatOp,
        TensorStoreOp,
        TensorUpdateOp,
    ],
    _ROWS,
    lambda: opaque_classes("flow", "channel dispatch.tensor", "parameter.named"),
)
