"""Control flow, devices and variables in `tf`, `tfl`, `tf_device` and `tf_executor`."""

import operator
from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import StringAttr
from xdsl.interpreter import PythonValues
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.check.executor.attributes import get, required, segments
from xdsl_kernelgen.check.executor.elements import element_of
from xdsl_kernelgen.check.executor.machine import Event, Machine
from xdsl_kernelgen.check.executor.values import Tensor, token
from xdsl_kernelgen.check.kernels import unknown
from xdsl_kernelgen.check.kernels.arrays import apply
from xdsl_kernelgen.check.kernels.control import call
from xdsl_kernelgen.check.kernels.registry import Kernel, kernel, simple_kernel

_CONTROL = token("control")


def _truth(value: Tensor) -> bool:
    """TensorFlow's rule: a scalar is true unless it is zero, anything else unless it is empty."""
    return bool(value) if not value.shape else bool(value.data.size)


@simple_kernel("tfl.while", "tf.WhileRegion", "stablehlo.while", "mhlo.while")
def _while_region(op: Operation, m: Machine, *carried: Any) -> PythonValues:
    condition, body = op.regions
    while True:
        holds, *forwarded = m.run_ssacfg_region(condition, carried)
        carried = tuple(forwarded) or carried
        if not holds:
            return carried
        carried = m.run_ssacfg_region(body, carried)


@simple_kernel("tf.While", "tf.StatelessWhile")
def _while(op: Operation, m: Machine, *carried: Any, cond: Attribute, body: Attribute) -> Any:
    while _truth(call(m, op, cond, carried)[0]):
        carried = call(m, op, body, carried)
    return carried


@kernel("tf.If", "tf.StatelessIf")
def _if(op: Operation) -> Kernel:
    then, otherwise = required(op, "then_branch"), required(op, "else_branch")
    return lambda m, which, *args: call(m, op, then if _truth(which) else otherwise, args)


def pick_case(choices: Sequence[Any], which: Tensor) -> Any:
    """An index that is out of range picks the last branch."""
    return choices[int(which) if 0 <= int(which) < len(choices) else -1]


@simple_kernel("tf.Case", "tf.StatelessCase")
def _case(op: Operation, m: Machine, which: Tensor, *args: Any, branches: list[Attribute]) -> Any:
    return call(m, op, pick_case(branches, which), args)


@kernel("tf.CaseRegion")
def case_of_regions(op: Operation) -> Kernel:
    return lambda m, which: m.run_ssacfg_region(pick_case(op.regions, which), ())


@kernel("tfl.call_once")
def _call_once(op: Operation) -> Kernel:
    callee: StringAttr = required(op, "session_init_function")
    as_unknown = unknown.build(op)

    def run(m: Machine) -> None:
        if callee.data in m.called_once:
            return
        m.called_once.add(callee.data)
        # The name is a plain string, so MLIR's inliner sees no use and deletes the function.
        if m.program.lookup(op, callee) is None:
            as_unknown(m)
        else:
            call(m, op, callee, ())

    return run


@kernel("tf_executor.graph")
def _graph(op: Operation) -> Kernel:
    return lambda m: m.run_ssacfg_region(op.regions[0], ())[: len(op.results)]


@kernel("tf_executor.island", "tfl.control_node")
def _island(op: Operation) -> Kernel:
    return lambda m, *controls: (*m.run_ssacfg_region(op.regions[0], ()), _CONTROL)


@kernel("tf_device.parallel_execute")
def _parallel_execute(op: Operation) -> Kernel:
    return lambda m: [value for region in op.regions for value in m.run_ssacfg_region(region, ())]


@kernel("tf_device.replicate")
def _replicate(op: Operation) -> Kernel:
    count = get(op, "n")
    replicated, packed = segments(op) if op.operands else (slice(0), slice(0))

    def run(m: Machine, *args: Any) -> list[Any]:
        replicas = [
            m.run_ssacfg_region(op.regions[0], (*args[replicated][replica::count], *args[packed]))
            for replica in range(count)
        ]
        return [value for values in zip(*replicas, strict=True) for value in values]

    return run


@simple_kernel("tfl.var_handle", "tf.VarHandleOp")
def _handle(op: Operation, m: Machine, *, container: str = "", shared_name: str = "") -> Any:
    name = "/".join(filter(None, (container, shared_name)))
    handle = token("variable", name)
    m.variable_names[int(handle)] = f"variable '{name}'"
    return (handle,)


def _value(m: Machine, handle: Tensor, type_: Attribute) -> Tensor:
    """The value of a variable, which is arbitrary until the program writes it."""
    if int(handle) in m.variables:
        return m.variables[int(handle)]
    return m.arbitrary(type_, handle, m.overwritten[int(handle)])


@kernel("tfl.read_variable", "tf.ReadVariableOp")
def _read(op: Operation) -> Kernel:
    return lambda m, handle: (_value(m, handle, op.results[0].type),)


_UPDATES = {"tf.AssignAddVariableOp": operator.add, "tf.AssignSubVariableOp": operator.sub}


@simple_kernel("tfl.assign_variable", "tf.AssignVariableOp", *_UPDATES)
def _assign(op: Operation, m: Machine, handle: Tensor, value: Tensor) -> None:
    if update := _UPDATES.get(op.name):
        type_ = op.operands[1].type
        (value,) = apply(m, update, (_value(m, handle, type_), value), [element_of(type_)])
    m.variables[int(handle)] = value
    name = m.variable_names.get(int(handle), "a variable")
    m.record(Event(op, f"a write to {name}", "", {"the handle": handle, "the value": value}))
