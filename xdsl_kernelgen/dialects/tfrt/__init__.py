"""The control flow and the basic kernels of TensorFlow Runtime.

A lowering makes calls and loops by the thousand, so their constructors skip IRDL's slow builder.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import ClassVar

from xdsl.dialects import builtin, func
from xdsl.dialects.builtin import IntegerAttr, SymbolRefAttr, i1, i32
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    attr_def,
    operand_def,
    opt_attr_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import IsolatedFromAbove, NoMemoryEffect, Pure, RecursiveMemoryEffect

from xdsl_kernelgen.dialects.tfrt.syntax import CHAIN, IfSyntax, KernelSyntax, RegionSyntax
from xdsl_kernelgen.ir.attributes import flat_reference
from xdsl_kernelgen.ir.checks import SymbolLookup, require, require_types
from xdsl_kernelgen.ir.opaque import OpaqueType, opaque_classes
from xdsl_kernelgen.ir.walk import final_types
from xdsl_kernelgen.opdefs.base import Terminator, op_definition
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.form import AttributeForm
from xdsl_kernelgen.opdefs.syntax.functions import callee_type, verify_calls, verify_return
from xdsl_kernelgen.opdefs.traits.checks import UsesSymbols, VerifiedByTypes
from xdsl_kernelgen.opdefs.traits.effects import CONSTANT, MAY_TRAP, PURE, STATEFUL, calls

_SIGNATURE = " : ($arguments.type) -> ($outputs.type)"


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

    SYNTAX: ClassVar = KernelSyntax((), (i32,), value=i32)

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

    SYNTAX: ClassVar = RegionSyntax()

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

    SYNTAX: ClassVar = IfSyntax()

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
        rows[f"constant.{name}"] = Row(CONSTANT, KernelSyntax((), (typ,), value=typ))
        if name in ("i64", "f16", "f32", "f64"):
            rows[f"constant_s.{name}"] = rows[f"constant.{name}"]
        binary = partial(KernelSyntax, (typ, typ))
        if name in ("i1", "i32", "i64", "f32", "f64"):
            rows[f"print.{name}"] = Row(STATEFUL, KernelSyntax((typ, CHAIN), (CHAIN,)))
            rows["and.i1" if name == "i1" else f"add.{name}"] = Row(PURE, binary((typ,)))
        if name in ("i32", "i64"):
            rows[f"mul.{name} mul_s.{name}"] = Row(PURE, binary((typ,)))
            rows[f"div.{name}"] = Row(MAY_TRAP, binary((typ, typ)))
            rows[f"equal.{name}"] = Row(PURE, binary((i1,)))
            rows[f"lessequal.{name}"] = Row(PURE)
    for bits, part in ((64, builtin.f32), (128, builtin.f64)):
        syntax = KernelSyntax((), (builtin.ComplexType(part),), real=part, imaginary=part)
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
    "get_device": Row(STATEFUL, KernelSyntax((CHAIN,), (OpaqueType("!tfrt.device"),))),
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
