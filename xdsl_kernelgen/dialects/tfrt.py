"""The basic kernels and the control flow of TensorFlow Runtime."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from xdsl.dialects import builtin
from xdsl.dialects.builtin import ArrayAttr, FunctionType, IntegerAttr, SymbolRefAttr, i1, i32
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.dialects.base import TERMINATOR, DialectOp, OpTable, Row
from xdsl_kernelgen.dialects.effects import MAY_TRAP, PURE, STATEFUL, Effects, Kind, calls
from xdsl_kernelgen.ir.checks import SymbolLookup, require, require_types
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.opaque import OpaqueType, opaque_classes
from xdsl_kernelgen.ir.tokens import shadow
from xdsl_kernelgen.syntax import helpers
from xdsl_kernelgen.syntax.base import Syntax
from xdsl_kernelgen.syntax.functions import callee_type, verify_return
from xdsl_kernelgen.syntax.plain import PlainForm, parse_number, spell_number

CHAIN = OpaqueType("!tfrt.chain")
"""Orders kernels that have effects."""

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
_SIGNATURE = " : ($arguments.type) -> ($results.type)"


class _Kernel(Syntax):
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
        for type in self.inputs:
            helpers.expect(parser, "," if operands else "")
            operands.append(parser.resolve_operand(parser.parse_unresolved_operand(), type))
        for name, type in self.numbers.items():
            helpers.expect(parser, "," if attributes else "")
            attributes[name] = parse_number(parser, type)
        attributes = parser.parse_optional_attr_dict() | attributes
        return build(cls, operands, self.outputs, {}, attributes)

    def check(self, op: Operation) -> None:
        require(not op.regions, "has no regions")
        types = op.operand_types
        if self.inputs:  # Kernels ignore further chains, which only make them wait.
            types = [t for i, t in enumerate(types) if i < len(self.inputs) or t != CHAIN]
        require_types(types, self.inputs, "has operands {}, but needs {}")
        require_types(op.result_types, self.outputs, "has results {}, but needs {}")
        for name, type in self.numbers.items():
            value = op.get_attr_or_prop(name)
            fits = isinstance(value, IntegerAttr | builtin.FloatAttr) and value.type == type
            require(fits, f"requires attribute '{name}', of type {type}")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        require(len(op.operands) == len(self.inputs), "has further chains")
        require(op.properties.keys() <= self.numbers.keys(), "has an unknown property")
        attributes = {**op.properties, **op.attributes}
        printer.print_string(" " if self.inputs or self.numbers else "")
        helpers.print_values(printer, op.operands)
        printer.print_string(", ".join(spell_number(attributes.pop(x)) for x in self.numbers))
        helpers.print_attributes(printer, attributes)


def _verify_return(op: Operation) -> None:
    if (parent := op.parent_op()) is not None and parent.name == "func.func":
        verify_return(op)


class ReturnOp(DialectOp):
    name = "tfrt.return"
    row = Row(PURE, PlainForm("[? $values : $values.type?]", "*values"), TERMINATOR, _verify_return)

    def __init__(self, *values: SSAValue) -> None:
        super().__init__(operands=values)


class ConstantI32Op(DialectOp):
    name = "tfrt.constant.i32"
    row = Row(PURE, _Kernel((), (i32,), value=i32))

    def __init__(self, value: int) -> None:
        super().__init__(result_types=(i32,), attributes={"value": IntegerAttr(value, i32)})


def _require_signature(op: Operation, callee: FunctionType, skipped: int) -> None:
    require_types(op.operand_types[skipped:], callee.inputs, "passes {}, but its callee takes {}")
    require_types(op.result_types, callee.outputs, "has results {}, but its callee returns {}")


def _calls(*attributes: str, skipped: int = 0) -> Callable[[Operation, SymbolLookup], None]:
    def verify(op: Operation, lookup: SymbolLookup) -> None:
        for attribute in attributes:
            _require_signature(op, callee_type(op, attribute, lookup), skipped)

    return verify


def _verify_branches(op: Operation, lookup: SymbolLookup) -> None:
    branches = op.get_attr_or_prop("branches")
    if not isinstance(branches, ArrayAttr) or not branches.data:
        raise VerifyException("requires attribute 'branches', a list of functions")
    for branch in branches.data:
        callee = lookup(branch) if isinstance(branch, SymbolRefAttr) else None
        type = callee.get_attr_or_prop("function_type") if callee else None
        if not isinstance(type, FunctionType):
            raise VerifyException(f"'{branch}' does not reference a valid function")
        _require_signature(op, type, 1)


class CallOp(DialectOp):
    name = "tfrt.call"
    row = Row(
        calls("callee"),
        PlainForm(" $callee.ref($arguments)$attrs : $signature", "*arguments", "*results"),
        verify_symbols=_calls("callee"),
    )

    def __init__(
        self, callee: str, arguments: Sequence[SSAValue], result_types: Sequence[Attribute]
    ) -> None:
        attributes = {"callee": SymbolRefAttr(callee)}
        super().__init__(operands=arguments, result_types=result_types, attributes=attributes)


def _verify_while(op: Operation, lookup: SymbolLookup) -> None:
    carried = op.operand_types[1:]
    require(carried, "needs at least one carried value")
    require_types(op.result_types, carried, "has results {}, but carries {}")
    body = callee_type(op, "body_fn", lookup)
    require_types(carried, body.inputs, "carries {}, but its body takes {}")
    require_types(body.outputs, (*carried, i1), "has a body that returns {}, but needs {}")


class WhileOp(DialectOp):
    """`while go_on: *values, go_on = body(*values)`."""

    name = "tfrt.while"
    row = Row(
        calls("body_fn"),
        PlainForm(
            " $condition $body_fn.ref($arguments)$attrs"
            f"[? parallel_iterations($parallel_iterations.i64)?]{_SIGNATURE}",
            "condition:i1 *arguments",
            "*results",
        ),
        verify_symbols=_verify_while,
    )

    def __init__(
        self,
        condition: SSAValue,
        body: str,
        values: Sequence[SSAValue],
        parallel_iterations: int = 1,
    ) -> None:
        super().__init__(
            operands=(condition, *values),
            result_types=[value.type for value in values],
            attributes={
                "body_fn": SymbolRefAttr(body),
                "parallel_iterations": IntegerAttr(parallel_iterations, 64),
            },
        )


def _parse_shadowing(
    parser: Parser, names: Sequence[UnresolvedOperand], values: Sequence[SSAValue]
) -> Region:
    """An isolated region whose arguments go by the names of the operands that they receive."""
    entry = Block(arg_types=[value.type for value in values])
    scope: dict[str, list[SSAValue]] = {}
    for name, value, argument in zip(names, values, entry.args, strict=True):
        group = scope.setdefault(name.operand_name, [])
        group += [value] * (name.index + 1 - len(group))  # Not visible, as the verifier will say.
        group[name.index] = argument
    outer = parser.ssa_values
    parser.ssa_values = {name: tuple(group) for name, group in scope.items()}
    start, region = parser.pos, parser.parse_region()
    parser.ssa_values = outer
    if len(region.blocks) != 1 or region.block.args:
        parser.raise_error("expected one block, with no label", start)
    entry.add_ops([region.block.detach_op(op) for op in list(region.ops)])
    return Region(entry)


class _RegionKernel(Syntax):
    """`%first, %a, %b attributes {...} : types { ... }`. The regions receive `%a` and `%b`."""

    def __init__(self, first: Attribute, regions: int) -> None:
        self.first, self.regions = first, regions

    def parse_types(self, parser: Parser) -> tuple[Sequence[Attribute], Sequence[Attribute]]:
        types = helpers.parse_types(parser) if helpers.accept(parser, ":") else []
        return types, types

    def print_types(self, printer: Printer, op: Operation) -> None:
        printer.print_string(" : " if op.results else "")
        helpers.print_types(printer, op.result_types)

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
            regions.append(Region(Block([ReturnOp()], arg_types=inputs)))
        return build(cls, operands, outputs, {}, attributes, regions)

    def check(self, op: Operation) -> None:
        types = op.operand_types
        require(types and types[0] == self.first, f"needs a first operand of type {self.first}")
        require(len(op.regions) == self.regions, f"needs {self.regions} regions")
        for region in op.regions:
            require(len(region.blocks) == 1, "needs exactly one block in each region")
            require_types(region.block.arg_types, types[1:], "has a region that takes {}, not {}")
            end = region.block.last_op
            if end is None or end.name != ReturnOp.name:
                raise VerifyException(f"needs each region to end in '{ReturnOp.name}'")
            require_types(end.operand_types, op.result_types, "returns {}, but has results {}")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        values = op.operands[1:]
        require(len(set(values)) == len(values), "would give two arguments one name")
        require(not op.properties, "has no properties")
        printer.print_string(" ")
        helpers.print_values(printer, op.operands)
        helpers.print_attributes(printer, op.attributes, keyword=True)
        self.print_types(printer, op)
        for i, region in enumerate(op.regions):
            for argument, value in zip(region.block.args, values, strict=True):
                shadow(printer, argument, value)
            printer.print_string(" else " if i else "")
            helpers.print_body(printer, region)


class _If(_RegionKernel):
    def parse_types(self, parser: Parser) -> tuple[Sequence[Attribute], Sequence[Attribute]]:
        parser.parse_characters(":")
        type = parser.parse_function_type()
        return type.inputs.data, type.outputs.data

    def print_types(self, printer: Printer, op: Operation) -> None:
        printer.print_string(" : ")
        helpers.print_types(printer, op.operand_types[1:], "()")
        printer.print_string(" -> ")
        helpers.print_types(printer, op.result_types, "()")
        printer.print_string(" ")


def _verify_repeat(op: Operation) -> None:
    require_types(op.result_types, op.operand_types[1:], "has results {}, but carries {}")


class RepeatI32Op(DialectOp):
    """`for _ in range(count): values = body(*values)`. The body sees nothing else."""

    name = "tfrt.repeat.i32"
    row = Row(MAY_TRAP, _RegionKernel(i32, 1), (IsolatedFromAbove(),), _verify_repeat)

    def __init__(self, count: SSAValue, values: Sequence[SSAValue], body: Region) -> None:
        types = [value.type for value in values]
        super().__init__(operands=(count, *values), result_types=types, regions=(body,))


def _arithmetic() -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for name, type in _NUMBERS.items():
        rows[f"constant.{name}"] = Row(PURE, _Kernel((), (type,), value=type))
        if name in ("i64", "f16", "f32", "f64"):
            rows[f"constant_s.{name}"] = rows[f"constant.{name}"]
        if name in ("i1", "i32", "i64", "f32", "f64"):
            rows[f"print.{name}"] = Row(STATEFUL, _Kernel((type, CHAIN), (CHAIN,)))
        binary = partial(_Kernel, (type, type))
        if name in ("i1", "i32", "i64", "f32", "f64"):
            rows["and.i1" if name == "i1" else f"add.{name}"] = Row(PURE, binary((type,)))
        if name in ("i32", "i64"):
            rows[f"mul.{name} mul_s.{name}"] = Row(PURE, binary((type,)))
            rows[f"div.{name}"] = Row(MAY_TRAP, binary((type, type)))
            rows[f"equal.{name}"] = Row(PURE, binary((i1,)))
            rows[f"lessequal.{name}"] = Row(PURE)
    for bits, part in ((64, builtin.f32), (128, builtin.f64)):
        syntax = _Kernel((), (builtin.ComplexType(part),), real=part, imaginary=part)
        rows[f"constant.complex{bits}"] = Row(PURE, syntax)
    return rows


OPS = OpTable(
    "tfrt",
    (CallOp, ConstantI32Op, RepeatI32Op, ReturnOp, WhileOp),
    {
        **_arithmetic(),
        "if": Row(MAY_TRAP, _If(i1, 2), (IsolatedFromAbove(),)),
        "cond": Row(
            calls("a_true_fn", "b_false_fn"),
            PlainForm(
                f" $condition $a_true_fn.ref $b_false_fn.ref($arguments)$attrs{_SIGNATURE}",
                "condition:i1 *arguments",
                "*results",
            ),
            verify_symbols=_calls("a_true_fn", "b_false_fn", skipped=1),
        ),
        "case": Row(
            calls("branches"),
            PlainForm(
                f" $index $branches($arguments)$attrs{_SIGNATURE}",
                "index:i32 *arguments",
                "*results",
            ),
            verify_symbols=_verify_branches,
        ),
        "once": Row(
            Effects(Kind.STATEFUL, calls=("function",)),
            PlainForm(f" $function.ref($arguments)$attrs{_SIGNATURE}", "*arguments", "*results"),
            verify_symbols=_calls("function"),
        ),
        "new.chain": Row(PURE, _Kernel((), (CHAIN,))),
        "merge.chains": Row(
            PURE, PlainForm(" $values$attrs : $values.type", "*values", f"chain:{CHAIN.data}")
        ),
        "get_device": Row(STATEFUL, _Kernel((CHAIN,), (OpaqueType("!tfrt.device"),))),
    },
    lambda: opaque_classes("tfrt", "chain device string tensor_type"),
)
