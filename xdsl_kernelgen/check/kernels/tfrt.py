"""TFRT's control flow and basic kernels."""

from typing import Any

from xdsl.interpreter import PythonValues
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.check.executor.attributes import required
from xdsl_kernelgen.check.executor.elements import element_of
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.values import Tensor, token
from xdsl_kernelgen.check.kernels.arith import combine
from xdsl_kernelgen.check.kernels.control import call
from xdsl_kernelgen.check.kernels.registry import Kernel, kernel, simple_kernel

_CHAIN = (token("chain"),)

simple_kernel("tfrt.new.chain", "tfrt.merge.chains")(lambda op, m, *chains: _CHAIN)


@kernel(*(f"tfrt.add.{name}" for name in "i32 i64 ui32 ui64 f32 f64".split()))
def _add(op: Operation) -> Kernel:
    element = element_of(op.results[0].type)
    name = "addf" if element.kind == "float" else "addi"
    return lambda m, a, b: (combine(name, element, a, b),)


@simple_kernel("tfrt.lessequal.i32", "tfrt.lessequal.i64")
def _less_equal(op: Operation, m: Machine, a: Tensor, b: Tensor, *chain: Tensor) -> tuple[Tensor]:
    return (Tensor(a.data <= b.data, a.mask | b.mask),)


@simple_kernel("tfrt.while")
def _while(op: Operation, m: Machine, holds: Tensor, *carried: Any, body_fn: Attribute) -> Any:
    while holds:
        results = call(m, op, body_fn, carried)
        carried, holds = results[:-1], results[-1]
    return carried


@simple_kernel("tfrt.repeat.i32")
def _repeat(op: Operation, m: Machine, count: Tensor, *carried: Any) -> PythonValues:
    for _ in range(int(count)):
        carried = m.run_ssacfg_region(op.regions[0], carried)
    return carried


@kernel("tfrt.cond")
def _cond(op: Operation) -> Kernel:
    then, otherwise = required(op, "a_true_fn"), required(op, "b_false_fn")
    return lambda m, which, *args: call(m, op, then if which else otherwise, args)
