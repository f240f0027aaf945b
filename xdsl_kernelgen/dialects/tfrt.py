"""The control flow and the basic kernels of TensorFlow Runtime.

A lowering makes calls and loops by the thousand, so their constructors skip IRDL's slow builder.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, ClassVar

from xdsl.dialects import builtin, func
from xdsl.dialects.builtin import IntegerAttr, SymbolRefAttr, i1, i32
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import (
    InferenceContext,
    IRDLOperation,
    OpDef,
    attr_def,
    operand_def,
    opt_attr_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, NoMemoryEffect, Pure, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.ir.attributes import flat_reference
from xdsl_kernelgen.ir.checks import SymbolLookup, require, require_types, yielded
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.elements import NUMBER, float_attribute, integer_value, number_text
from xdsl_kernelgen.ir.opaque import OpaqueType, opaque_classes
from xdsl_kernelgen.ir.tokens import op_class, seek, shadow
from xdsl_kernelgen.ir.walk import final_types
from xdsl_kernelgen.opdefs.base import Terminator, op_definition
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.syntax.form import AttributeForm
from xdsl_kernelgen.opdefs.syntax.functions import callee_type, verify_calls, verify_return
from xdsl_kernelgen.opdefs.traits.checks import UsesSymbols, VerifiedByTypes
from xdsl_kernelgen.opdefs.traits.effects import CONSTANT, MAY_TRAP, PURE, STATEFUL, calls

CHAIN = OpaqueType("!tfrt.chain")
"""Orders kernels that have effects."""

_SIGNATURE = " : ($arguments.type) -> ($outputs.type)"
_RETURN = "tfrt.return"
_FLOAT = re.compile(r"0x\w+|-?\d+\..*")


def _parse_number(parser: Parser, typ: builtin.IntegerType | builtin.AnyFloat) -> Attribute:
    """A literal such as `1`, `true`, `2.5` or `0x7F800000`, as a value of `type`."""
    start = parser.pos
    found = NUMBER.match(parser.lexer.input.content, start)
    word = found[0] if found else ""
    seek(parser, start + len(word))
    with suppress(ValueError, IndexError, OverflowError, VerifyException):
        if isinstance(typ, builtin.IntegerType):
            return builtin.IntegerAttr(integer_value(word), typ)
        if _FLOAT.fullmatch(word):
            return float_attribute(word, typ)
    parser.raise_error(f"expected a value of type {typ}", start)


class _KernelSyntax(Syntax):
    """An op whose name gives all of its types: its operands, then any numbers, then attributes."""

    def __init__(
        self,
        inputs: Sequence[Attribute],
        outputs: Sequence[Attribute],
        **numbers: builtin.IntegerType | builtin.AnyFloat,
    ) -> None:
        self.inputs, self.outputs, self.numbers = inputs, outputs, numbers

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        operands: list[SSAValue] = []
        attributes: dict[str, Attribute] = {}
        for typ in self.inputs:
            helpers.expect(parser, "," if operands else "")
            operands.append(parser.resolve_operand(parser.parse_unresolved_operand(), typ))
        for name, typ in self.numbers.items():
            helpers.expect(parser, "," if attributes else "")
            attributes[name] = _parse_number(parser, typ)
        attributes = parser.parse_optional_attr_dict() | attributes
        return build(cls, operands, self.outputs, {}, attributes)

    def check(self, op: Operation) -> None:
        require(not op.regions, "has no regions")
        types = op.operand_types
        if self.inputs:  # Kernels ignore further chains, which only make them wait.
            types = [t for i, t in enumerate(types) if i < len(self.inputs) or t != CHAIN]
        require_types(types, self.inputs, "has operands {}, but needs {}")
        require_types(op.result_types, self.outputs, "has results {}, but needs {}")
        for name, typ in self.numbers.items():
            value = op.get_attr_or_prop(name)
            fits = isinstance(value, IntegerAttr | builtin.FloatAttr) and value.type == typ
            require(fits, f"requires attribute '{name}', of type {typ}")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        require(len(op.operands) == len(self.inputs), "has further chains")
        require(op.properties.keys() <= self.numbers.keys(), "has an unknown property")
        attributes = {**op.properties, **op.attributes}
        printer.print_string(" " if self.inputs or self.numbers else "")
        helpers.emit(printer, op.operands)
        numbers: list[Any] = [attributes.pop(name) for name in self.numbers]
        printer.print_string(", ".join(map(number_text, numbers)))
        printer.print_op_attributes(attributes)


def _parse_shadowing(
    parser: Parser, names: Sequence[UnresolvedOperand], values: Sequence[SSAValue]
) -> Region:
    """An isolated region whose arguments go by the names of the operands that they receive."""
    entry = Block(arg_types=[value.type for value in values])
    scope: dict[str, list[SSAValue]] = {}
    for name, value, argument in zip(names, values, entry.args, strict=True):
        group = scope.setdefault(name.operand_name, [])
        group += [value] * (name.index + 1 - len(group))  # The verifier refuses a use of these.
        group[name.index] = argument
    outer = parser.ssa_values
    parser.ssa_values = {name: tuple(group) for name, group in scope.items()}
    start, region = parser.pos, parser.parse_region()
    parser.ssa_values = outer
    if len(region.blocks) != 1 or region.block.args:
        parser.raise_error("expected one block, with no label", start)
    entry.add_ops([region.block.detach_op(op) for op in list(region.ops)])
    return Region(entry)


class _RegionSyntax(Syntax):
    """`%first, %a, %b attributes {...} : types { ... }`. The regions receive `%a` and `%b`."""

    def bind(self, definition: OpDef) -> None:
        (self.first,) = definition.operands[0][1].constr.infer(InferenceContext(), length=1)
        self.regions = len(definition.regions)

    def parse_types(self, parser: Parser) -> tuple[Sequence[Attribute], Sequence[Attribute]]:
        types = helpers.parse_types(parser) if helpers.accept(parser, ":") else []
        return types, types

    def print_types(self, printer: Printer, op: Operation) -> None:
        printer.print_string(" : " if op.results else "")
        helpers.emit(printer, op.result_types)

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        start, names = parser.pos, helpers.parse_operands(parser)
        attributes = helpers.parse_attributes_with_keyword(parser)
        inputs, outputs = self.parse_types(parser)
        if len(names) != len(inputs) + 1:
            parser.raise_error(f"expected {len(inputs) + 1} operands, but got {len(names)}", start)
        operands = [*map(parser.resolve_operand, names, (self.first, *inputs))]
        regions = [_parse_shadowing(parser, names[1:], operands[1:])]
        if self.regions == 2 and helpers.accept(parser, "else"):
            regions.append(_parse_shadowing(parser, names[1:], operands[1:]))
        elif self.regions == 2:
            regions.append(Region(Block([build(op_class(parser, _RETURN))], arg_types=inputs)))
        return build(cls, operands, outputs, {}, attributes, regions)

    def check(self, op: Operation) -> None:
        types = op.operand_types
        require(types and types[0] == self.first, f"needs a first operand of type {self.first}")
        require(len(op.regions) == self.regions, f"needs {self.regions} regions")
        for region in op.regions:
            returned = [value.type for value in yielded(region, _RETURN, len(types) - 1)]
            require_types(region.block.arg_types, types[1:], "has a region that takes {}, not {}")
            require_types(returned, op.result_types, "returns {}, but has results {}")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        values = op.operands[1:]
        require(len(set(values)) == len(values), "would give two arguments one name")
        require(not op.properties, "has no properties")
        helpers.emit(printer, " ", op.operands)
        printer.print_op_attributes(op.attributes, print_keyword=True)
        self.print_types(printer, op)
        for i, region in enumerate(op.regions):
            for argument, value in zip(region.block.args, values, strict=True):
                shadow(printer, argument, value)
            printer.print_string(" else " if i else "")
            helpers.print_body(printer, region)


class _IfSyntax(_RegionSyntax):
    def parse_types(self, parser: Parser) -> tuple[Sequence[Attribute], Sequence[Attribute]]:
        parser.parse_characters(":")
        typ = parser.parse_function_type()
        return typ.inputs.data, typ.outputs.data

    def print_types(self, printer: Printer, op: Operation) -> None:
        helpers.emit(printer, " : (", op.operand_types[1:], ") -> (", op.result_types, ") ")


@op_definition
class ReturnOp(Terminator):
    """Ends a function or a region: `tfrt.return %x : i32`."""

    name = "tfrt.return"

    SYNTAX: ClassVar = AttributeForm("[? $values : $values.type?]")

    def verify_(self) -> None:
        if isinstance(self.parent_op(), func.FuncOp):
            verify_return(self)


@op_definition
class ConstantI32Op(IRDLOperation):
    """`%0 = tfrt.constant.i32 7`."""

    name = "tfrt.constant.i32"

    value = attr_def(IntegerAttr)
    output = result_def(i32)

    traits = traits_def(*CONSTANT, VerifiedByTypes())

    SYNTAX: ClassVar = _KernelSyntax((), (i32,), value=i32)

    def __init__(self, value: int) -> None:
        super().__init__(result_types=[i32], attributes={"value": IntegerAttr(value, i32)})


@op_definition
class CallOp(IRDLOperation):
    """Calls a function: `%0 = tfrt.call @f(%x) : (i32) -> i32`."""

    name = "tfrt.call"

    arguments = var_operand_def()
    outputs = var_result_def()
    callee = attr_def(SymbolRefAttr)

    traits = traits_def(*calls("callee"), UsesSymbols(verify_calls("callee")), VerifiedByTypes())

    SYNTAX: ClassVar = AttributeForm(" $callee.ref($arguments)$attrs : $signature")

    def __init__(
        self, callee: str, arguments: Sequence[SSAValue], result_types: Sequence[Attribute]
    ) -> None:
        named = {"callee": flat_reference(callee)}
        Operation.__init__(self, operands=arguments, result_types=result_types, attributes=named)


@cache
def _i64(number: int) -> IntegerAttr:
    return IntegerAttr(number, 64)


def _verify_body(op: "WhileOp", lookup: SymbolLookup) -> None:
    carried, body = op.result_types, callee_type(op.body, lookup)
    require_types(carried, body.inputs, "carries {}, but its body takes {}")
    require_types(body.outputs, (*carried, i1), "has a body that returns {}, but needs {}")


@op_definition
class WhileOp(IRDLOperation):
    """`while condition: *values, condition = body(*values)`.

    %0 = tfrt.while %condition @body(%x) : (i32) -> (i32)
    """

    name = "tfrt.while"

    condition = operand_def(i1)
    values = var_operand_def()
    outputs = var_result_def()
    body = attr_def(SymbolRefAttr, attr_name="body_fn")
    parallel_iterations = opt_attr_def()

    traits = traits_def(*calls("body_fn"), UsesSymbols(_verify_body), VerifiedByTypes())

    SYNTAX: ClassVar = AttributeForm(
        " $condition $body_fn.ref($values)$attrs"
        "[? parallel_iterations($parallel_iterations.i64)?] : ($values.type) -> ($outputs.type)",
    )

    def __init__(
        self,
        condition: SSAValue,
        body: str,
        values: Sequence[SSAValue],
        parallel_iterations: int = 1,
    ) -> None:
        Operation.__init__(
            self,
            operands=[condition, *values],
            result_types=[value.type for value in values],
            attributes={
                "body_fn": flat_reference(body),
                "parallel_iterations": _i64(parallel_iterations),
            },
        )

    def verify_(self) -> None:
        require(self.values, "needs at least one carried value")
        require_types(self.result_types, self.values.types, "has results {}, but carries {}")


@op_definition
class RepeatI32Op(IRDLOperation):
    """`for _ in range(count): values = body(*values)`. The body sees nothing else.

    %0 = tfrt.repeat.i32 %count, %x : i32 { ... }
    """

    name = "tfrt.repeat.i32"

    count = operand_def(i32)
    values = var_operand_def()
    outputs = var_result_def()
    body = region_def("single_block")

    traits = traits_def(IsolatedFromAbove(), RecursiveMemoryEffect())

    SYNTAX: ClassVar = _RegionSyntax()

    def __init__(self, count: SSAValue, values: Sequence[SSAValue], body: Region) -> None:
        types = [value.type for value in values]
        super().__init__(operands=[count, values], result_types=[types], regions=[body])

    def verify_(self) -> None:
        require_types(self.result_types, self.values.types, "has results {}, but carries {}")


@op_definition
class IfOp(IRDLOperation):
    """Runs one of two regions, which see only `arguments`, under the same names.

    %0 = tfrt.if %condition, %x : (i32) -> (i32) { ... } else { ... }
    """

    name = "tfrt.if"

    condition = operand_def(i1)
    arguments = var_operand_def()
    outputs = var_result_def()
    then = region_def("single_block")
    otherwise = region_def("single_block")

    traits = traits_def(IsolatedFromAbove(), NoMemoryEffect(), RecursiveMemoryEffect())

    SYNTAX: ClassVar = _IfSyntax()

    def __init__(
        self, condition: SSAValue, arguments: Sequence[SSAValue], then: Region, otherwise: Region
    ) -> None:
        types = final_types(then)
        super().__init__(
            operands=[condition, arguments], result_types=[types], regions=[then, otherwise]
        )


@op_definition
class CondOp(IRDLOperation):
    """Calls one of two functions: `%0 = tfrt.cond %condition @f @g(%x) : (i32) -> (i32)`."""

    name = "tfrt.cond"

    condition = operand_def(i1)
    arguments = var_operand_def()
    outputs = var_result_def()
    a_true_fn = attr_def(SymbolRefAttr)
    b_false_fn = attr_def(SymbolRefAttr)

    traits = traits_def(
        *calls("a_true_fn", "b_false_fn"),
        UsesSymbols(verify_calls("a_true_fn", "b_false_fn", skipped=1)),
    )

    SYNTAX: ClassVar = AttributeForm(
        f" $condition $a_true_fn.ref $b_false_fn.ref($arguments)$attrs{_SIGNATURE}"
    )

    def __init__(
        self,
        condition: SSAValue,
        then: str,
        otherwise: str,
        arguments: Sequence[SSAValue],
        result_types: Sequence[Attribute],
    ) -> None:
        super().__init__(
            operands=[condition, arguments],
            result_types=[result_types],
            attributes={"a_true_fn": SymbolRefAttr(then), "b_false_fn": SymbolRefAttr(otherwise)},
        )


@op_definition
class NewChainOp(IRDLOperation):
    """A chain that waits for nothing: `%0 = tfrt.new.chain`."""

    name = "tfrt.new.chain"

    chain = result_def(CHAIN)

    traits = traits_def(Pure(), VerifiedByTypes())

    assembly_format = "attr-dict"

    def __init__(self) -> None:
        super().__init__(result_types=[CHAIN])


@op_definition
class MergeChainsOp(IRDLOperation):
    """A chain that waits for `values`: `%0 = tfrt.merge.chains %a, %x : !tfrt.chain, i32`."""

    name = "tfrt.merge.chains"

    values = var_operand_def()
    chain = result_def(CHAIN)

    traits = traits_def(Pure(), VerifiedByTypes())

    SYNTAX: ClassVar = AttributeForm(" $values$attrs : $values.type")

    def __init__(self, *values: SSAValue) -> None:
        super().__init__(operands=[values], result_types=[CHAIN])


_NUMBERS: dict[str, builtin.IntegerType | builtin.AnyFloat] = {
    "i1": i1,
    "i32": i32,
    "i64": builtin.i64,
    "ui32": builtin.IntegerType(32, builtin.Signedness.UNSIGNED),
    "ui64": builtin.IntegerType(64, builtin.Signedness.UNSIGNED),
    "bf16": builtin.bf16,
    "f16": builtin.f16,
    "f32": builtin.f32,
    "f64": builtin.f64,
}


def _arithmetic() -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for name, typ in _NUMBERS.items():
        rows[f"constant.{name}"] = Row(CONSTANT, _KernelSyntax((), (typ,), value=typ))
        if name in ("i64", "f16", "f32", "f64"):
            rows[f"constant_s.{name}"] = rows[f"constant.{name}"]
        binary = partial(_KernelSyntax, (typ, typ))
        if name in ("i1", "i32", "i64", "f32", "f64"):
            rows[f"print.{name}"] = Row(STATEFUL, _KernelSyntax((typ, CHAIN), (CHAIN,)))
            rows["and.i1" if name == "i1" else f"add.{name}"] = Row(PURE, binary((typ,)))
        if name in ("i32", "i64"):
            rows[f"mul.{name} mul_s.{name}"] = Row(PURE, binary((typ,)))
            rows[f"div.{name}"] = Row(MAY_TRAP, binary((typ, typ)))
            rows[f"equal.{name}"] = Row(PURE, binary((i1,)))
            rows[f"lessequal.{name}"] = Row(PURE)
    for bits, part in ((64, builtin.f32), (128, builtin.f64)):
        syntax = _KernelSyntax((), (builtin.ComplexType(part),), real=part, imaginary=part)
        rows[f"constant.complex{bits}"] = Row(CONSTANT, syntax)
    return rows


_ROWS = {
    **_arithmetic(),
    "case": Row(
        calls("branches"),
        AttributeForm(
            f" $index $branches($arguments)$attrs{_SIGNATURE}",
            "index:i32 *arguments",
            "*outputs",
        ),
        verify_symbols=verify_calls("branches", skipped=1),
    ),
    "once": Row(
        (*STATEFUL, *calls("function")),
        AttributeForm(f" $function.ref($arguments)$attrs{_SIGNATURE}", "*arguments", "*outputs"),
        verify_symbols=verify_calls("function"),
    ),
    "get_device": Row(STATEFUL, _KernelSyntax((CHAIN,), (OpaqueType("!tfrt.device"),))),
}

TFRT = TableDialect(
    "tfrt",
    [
        CallOp,
        CondOp,
        ConstantI32Op,
        IfOp,
        MergeChainsOp,
        NewChainOp,
        RepeatI32Op,
        ReturnOp,
        WhileOp,
    ],
    _ROWS,
    lambda: opaque_classes("tfrt", "chain device string tensor_type"),
)
