"""Calls, branches and loops: `func`, `cf`, `scf`, and the ops of other dialects that match."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from xdsl.interpreter import PythonValues, ReturnedValues, Successor
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.check.executor.attributes import get, mixed, required, segments, spans
from xdsl_kernelgen.check.executor.elements import element_of
from xdsl_kernelgen.check.executor.errors import Abort, RuntimeFault
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.program import has_body
from xdsl_kernelgen.check.executor.shapes import points
from xdsl_kernelgen.check.executor.values import Tensor, index, ints
from xdsl_kernelgen.check.kernels import unknown
from xdsl_kernelgen.check.kernels.registry import Kernel, kernel, simple_kernel
from xdsl_kernelgen.opdefs.facts import dialect_of


def call(m: Machine, user: Operation, callee: Attribute, args: Sequence[Any]) -> PythonValues:
    """Call the function that `callee`, an attribute of `user`, names."""
    return _call_function(m, user, m.symbol(user, callee), args)


def _call_function(
    m: Machine, user: Operation, function: Operation, args: Sequence[Any]
) -> PythonValues:
    if has_body(function):
        return m.enter(function.regions[0], args)
    return unknown.call_external(m, user, function, args)


@kernel("func.call util.call tfrt.call tf_device.cluster_func tf_device.launch_func")
@kernel("tf.PartitionedCall tf.StatefulPartitionedCall tf.LegacyCall")
def _call(op: Operation) -> Kernel:
    callee = required(op, {"tf": "f", "tf_device": "func"}.get(dialect_of(op), "callee"))
    return lambda m, *args: call(m, op, callee, args)


@kernel("func.constant")
def _function_value(op: Operation) -> Kernel:
    return lambda m: (m.symbol(op, required(op, "value")),)


@kernel("func.call_indirect")
def _call_indirect(op: Operation) -> Kernel:
    as_unknown = unknown.build(op)

    def run(m: Machine, function: Any, *args: Any) -> Any:
        if isinstance(function, Operation):
            return _call_function(m, op, function, args)
        return as_unknown(m, function, *args)

    return run


@kernel("cf.br")
def _branch(op: Operation) -> Kernel:
    return lambda m, *args: Successor(op.successors[0], args)


@kernel("cf.cond_br")
def _conditional_branch(op: Operation) -> Kernel:
    _, taken, other = segments(op)

    def run(m: Machine, *args: Any) -> Successor:
        if args[0]:
            return Successor(op.successors[0], args[taken])
        return Successor(op.successors[1], args[other])

    return run


@kernel("cf.switch")
def _switch(op: Operation) -> Kernel:
    _, default, rest = segments(op)
    operands = spans(get(op, "case_operand_segments", []), rest.start)
    targets = zip(op.successors[1:], operands, strict=True)
    cases = dict(zip(get(op, "case_values", []), targets, strict=True))

    def run(m: Machine, *args: Any) -> Successor:
        block, span = cases.get(int(args[0]), (op.successors[0], default))
        return Successor(block, args[span])

    return run


@simple_kernel("cf.assert")
def _assert(op: Operation, m: Machine, holds: Tensor, *, msg: str = "") -> None:
    if not holds.defined().all():
        raise Abort(f"the assertion '{msg}' fails")


@kernel("scf.if", "tfl.if", "tf.IfRegion", "tfrt.if")
def if_regions(op: Operation) -> Kernel:
    then, otherwise = op.regions
    return lambda m, holds, *args: m.run_ssacfg_region(then if holds else otherwise, args)


@kernel("scf.execute_region tf_device.cluster tf_device.launch lmhlo.fusion flow.dispatch.region")
def _run_once(op: Operation) -> Kernel:
    return lambda m, *operands: m.run_ssacfg_region(op.regions[0], ())


@kernel("scf.index_switch")
def _index_switch(op: Operation) -> Kernel:
    cases = dict(zip(get(op, "cases"), op.regions[1:], strict=True))
    return lambda m, key: m.run_ssacfg_region(cases.get(int(key), op.regions[0]), ())


def steps_of(lower: int, upper: int, step: int) -> range:
    if step <= 0:
        raise RuntimeFault(f"a loop has the step {step}")
    return range(lower, upper, step)


def grid(m: Machine, ranges: Sequence[range]) -> Iterator[list[Tensor]]:
    """The points of a loop nest, as index values."""
    m.spend(math.prod(max(0, -((r.start - r.stop) // r.step)) for r in ranges))  # `len` overflows.
    return ([index(at) for at in point] for point in points(ranges))


@kernel("scf.for")
def _for(op: Operation) -> Kernel:
    body, element = op.regions[0], element_of(op.operands[0].type)
    read = element.unsigned if get(op, "unsignedCmp", False) else element.signed

    def run(m: Machine, *args: Any) -> PythonValues:
        carried = args[3:]
        for at in steps_of(*(int(read(bound.defined())) for bound in args[:3])):
            counter = Tensor(element.fit(np.uint64(at % (1 << 64))))
            carried = m.run_ssacfg_region(body, (counter, *carried))
        return carried

    return run


@simple_kernel("scf.while")
def _while(op: Operation, m: Machine, *carried: Any) -> PythonValues:
    before, after = op.regions
    while True:
        out = m.run_ssacfg_region(before, carried)
        if not out[0]:
            return out[1:]
        carried = m.run_ssacfg_region(after, out[1:])


@kernel("scf.parallel")
def _parallel(op: Operation) -> Kernel:
    *bounds, initial = segments(op)
    body = op.regions[0]
    reducers = list(body.block.ops)[-1].regions

    def run(m: Machine, *args: Any) -> Sequence[Any]:
        totals: Sequence[Any] = args[initial]
        for point in grid(m, list(map(steps_of, *(ints(args[span]) for span in bounds)))):
            terms = m.run_ssacfg_region(body, point)
            totals = [
                m.run_ssacfg_region(reducer, pair)[0]
                for reducer, *pair in zip(reducers, totals, terms, strict=True)
            ]
        return totals

    return run


@kernel("scf.forall.in_parallel")
def _in_parallel(op: Operation) -> Kernel:
    return lambda m: ReturnedValues(m.run_ssacfg_region(op.regions[0], ()))


@kernel("scf.forall")
def _forall(op: Operation) -> Kernel:
    *bounds, shared = segments(op)
    static = [get(op, f"static{name}") for name in ("LowerBound", "UpperBound", "Step")]

    def run(m: Machine, *args: Any) -> list[Tensor]:
        limits = [mixed(known, args[span]) for known, span in zip(static, bounds, strict=True)]
        # Each iteration reads the initial tensors; `tensor.parallel_insert_slice` fills these.
        outputs = [
            SharedTensor(value, Buffer.holding(value, element_of(result.type)))
            for value, result in zip(args[shared], op.results, strict=True)
        ]
        for point in grid(m, list(map(steps_of, *limits))):
            m.run_ssacfg_region(op.regions[0], (*point, *outputs))
        return [output.result.read() for output in outputs]

    return run


class SharedTensor(Tensor):
    """A `shared_outs` argument of `scf.forall`, with the result that is being assembled."""

    __slots__ = ("result",)

    def __init__(self, initial: Tensor, result: Buffer) -> None:
        super().__init__(initial.data, initial.poison)
        self.result = result
