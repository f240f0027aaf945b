"""The basic kernels of TensorFlow Runtime, and the control flow that no pass builds."""

from __future__ import annotations

from functools import partial

from xdsl.dialects import builtin
from xdsl.dialects.builtin import i1, i32
from xdsl.traits import IsolatedFromAbove

from xdsl_kernelgen.ir.opaque import OpaqueType
from xdsl_kernelgen.opdefs.row import Row
from xdsl_kernelgen.opdefs.syntax.functions import verify_calls
from xdsl_kernelgen.opdefs.syntax.tfrt import CHAIN, If, Kernel, PlainForm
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
    for name, type in _NUMBERS.items():
        rows[f"constant.{name}"] = Row(CONSTANT, Kernel((), (type,), value=type))
        if name in ("i64", "f16", "f32", "f64"):
            rows[f"constant_s.{name}"] = rows[f"constant.{name}"]
        if name in ("i1", "i32", "i64", "f32", "f64"):
            rows[f"print.{name}"] = Row(STATEFUL, Kernel((type, CHAIN), (CHAIN,)))
        binary = partial(Kernel, (type, type))
        if name in ("i1", "i32", "i64", "f32", "f64"):
            rows["and.i1" if name == "i1" else f"add.{name}"] = Row(PURE, binary((type,)))
        if name in ("i32", "i64"):
            rows[f"mul.{name} mul_s.{name}"] = Row(PURE, binary((type,)))
            rows[f"div.{name}"] = Row(MAY_TRAP, binary((type, type)))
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
