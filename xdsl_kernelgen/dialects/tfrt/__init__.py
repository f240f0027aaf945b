"""The control flow of TensorFlow Runtime.

A lowering makes calls and loops by the thousand, so their constructors skip IRDL's slow builder.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from typing import ClassVar

from xdsl.dialects import builtin, func
from xdsl.dialects.builtin import IntegerAttr, SymbolRefAttr, i1, i32
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    attr_def,
    irdl_op_definition,
    operand_def,
    opt_attr_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import IsolatedFromAbove, RecursiveMemoryEffect

from xdsl_kernelgen.dialects.tfrt.syntax import CHAIN, If, Kernel, PlainForm, RegionKernel
from xdsl_kernelgen.ir.attributes import flat_reference
from xdsl_kernelgen.ir.checks import SymbolLookup, require, require_types
from xdsl_kernelgen.ir.opaque import OpaqueType, opaque_classes
from xdsl_kernelgen.opdefs.base import Terminator, any_version
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.functions import callee_type, verify_calls, verify_return
from xdsl_kernelgen.opdefs.traits.checks import UsesSymbols, VerifiedByTypes
from xdsl_kernelgen.opdefs.traits.effects import CONSTANT, MAY_TRAP, PURE, STATEFUL, calls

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
SIGNATURE = " : ($arguments.type) -> ($results.type)"


def _arithmetic() -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for name, typ in _NUMBERS.items():
        rows[f"constant.{name}"] = Row(CONSTANT, Kernel((), (typ,), value=typ))
        if name in ("i64", "f16", "f32", "f64"):
            rows[f"constant_s.{name}"] = rows[f"constant.{name}"]
        if name in ("i1", "i32", "i64", "f32", "f64"):
            rows[f"print.{name}"] = Row(STATEFUL, Kernel((typ, CHAIN), (CHAIN,)))
        binary = partial(Kernel, (typ, typ))
        if name in ("i1", "i32", "i64", "f32", "f64"):
            rows["and.i1" if name == "i1" else f"add.{name}"] = Row(PURE, binary((typ,)))
        if name in ("i32", "i64"):
            rows[f"mul.{name} mul_s.{name}"] = Row(PURE, binary((typ,)))
            rows[f"div.{name}"] = Row(MAY_TRAP, binary((typ, typ)))
            rows[f"equal.{name}"] = Row(PURE, binary((i1,)))
            rows[f"lessequal.{name}"] = Row(PURE)
    for bits, part in ((64, builtin.f32), (128, builtin.f64)):
        syntax = Kernel((), (builtin.ComplexType(part),), real=part, imaginary=part)
        rows[f"constant.complex{bits}"] = Row(CONSTANT, syntax)
    return rows


ROWS = {
    **_arithmetic(),
    "if": Row(MAY_TRAP, If(i1, 2), (IsolatedFromAbove(),)),
    "cond": Row(
        calls("a_true_fn", "b_false_fn"),
        PlainForm(
            f" $condition $a_true_fn.ref $b_false_fn.ref($arguments)$attrs{SIGNATURE}",
            "condition:i1 *arguments",
            "*results",
        ),
        verify_symbols=verify_calls("a_true_fn", "b_false_fn", skipped=1),
    ),
    "case": Row(
        calls("branches"),
        PlainForm(
            f" $index $branches($arguments)$attrs{SIGNATURE}",
            "index:i32 *arguments",
            "*results",
        ),
        verify_symbols=verify_calls("branches", skipped=1),
    ),
    "once": Row(
        (*STATEFUL, *calls("function")),
        PlainForm(f" $function.ref($arguments)$attrs{SIGNATURE}", "*arguments", "*results"),
        verify_symbols=verify_calls("function"),
    ),
    "new.chain": Row(PURE, Kernel((), (CHAIN,))),
    "merge.chains": Row(
        PURE, PlainForm(" $values$attrs : $values.type", "*values", f"chain:{CHAIN.data}")
    ),
    "get_device": Row(STATEFUL, Kernel((CHAIN,), (OpaqueType("!tfrt.device"),))),
}


@any_version
@irdl_op_definition
class ReturnOp(Terminator):
    name = "tfrt.return"

    SYNTAX: ClassVar = PlainForm("[? $values : $values.type?]", "*values")

    def verify_(self) -> None:
        if isinstance(self.parent_op(), func.FuncOp):
            verify_return(self)


@any_version
@irdl_op_definition
class ConstantI32Op(IRDLOperation):
    name = "tfrt.constant.i32"

    value = attr_def(IntegerAttr)
    output = result_def(i32)

    traits = traits_def(*CONSTANT)

    SYNTAX: ClassVar = Kernel((), (i32,), value=i32)

    def __init__(self, value: int) -> None:
        super().__init__(result_types=[i32], attributes={"value": IntegerAttr(value, i32)})


@any_version
@irdl_op_definition
class CallOp(IRDLOperation):
    name = "tfrt.call"

    arguments = var_operand_def()
    outputs = var_result_def()
    callee = attr_def(SymbolRefAttr)

    traits = traits_def(*calls("callee"), UsesSymbols(verify_calls("callee")), VerifiedByTypes())

    SYNTAX: ClassVar = PlainForm(
        " $callee.ref($arguments)$attrs : $signature", "*arguments", "*results"
    )

    def __init__(
        self, callee: str, arguments: Sequence[SSAValue], result_types: Sequence[Attribute]
    ) -> None:
        named = {"callee": flat_reference(callee)}
        Operation.__init__(self, operands=arguments, result_types=result_types, attributes=named)


@cache
def _i64(number: int) -> IntegerAttr:
    return IntegerAttr(number, 64)


def _verify_body(op: WhileOp, lookup: SymbolLookup) -> None:
    carried, body = op.result_types, callee_type(op.body, lookup)
    require_types(carried, body.inputs, "carries {}, but its body takes {}")
    require_types(body.outputs, (*carried, i1), "has a body that returns {}, but needs {}")


@any_version
@irdl_op_definition
class WhileOp(IRDLOperation):
    """`while condition: *values, condition = body(*values)`."""

    name = "tfrt.while"

    condition = operand_def(i1)
    values = var_operand_def()
    outputs = var_result_def()
    body = attr_def(SymbolRefAttr, attr_name="body_fn")
    parallel_iterations = opt_attr_def()

    traits = traits_def(*calls("body_fn"), UsesSymbols(_verify_body), VerifiedByTypes())

    SYNTAX: ClassVar = PlainForm(
        " $condition $body_fn.ref($arguments)$attrs"
        f"[? parallel_iterations($parallel_iterations.i64)?]{SIGNATURE}",
        "condition:i1 *arguments",
        "*results",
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


@any_version
@irdl_op_definition
class RepeatI32Op(IRDLOperation):
    """`for _ in range(count): values = body(*values)`. The body sees nothing else."""

    name = "tfrt.repeat.i32"

    count = operand_def(i32)
    values = var_operand_def()
    outputs = var_result_def()
    body = region_def("single_block")

    traits = traits_def(IsolatedFromAbove(), RecursiveMemoryEffect())

    SYNTAX: ClassVar = RegionKernel(i32, 1)

    def __init__(self, count: SSAValue, values: Sequence[SSAValue], body: Region) -> None:
        types = [value.type for value in values]
        super().__init__(operands=[count, values], result_types=[types], regions=[body])

    def verify_(self) -> None:
        require_types(self.result_types, self.values.types, "has results {}, but carries {}")


TFRT = TableDialect(
    "tfrt",
    [CallOp, ConstantI32Op, RepeatI32Op, ReturnOp, WhileOp],
    ROWS,
    lambda: opaque_classes("tfrt", "chain device string tensor_type"),
)
