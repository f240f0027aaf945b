"""A loop is unrolled, unless it is long and both programs have it. Then it is one step."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.check.executor.attributes import get
from xdsl_kernelgen.check.executor.elements import INDEX
from xdsl_kernelgen.check.executor.errors import Unsupported
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.kernels import compile_op
from xdsl_kernelgen.check.kernels.registry import Kernel
from xdsl_kernelgen.check.proof.machine import ProofMachine, Side
from xdsl_kernelgen.check.proof.nests import take_nest
from xdsl_kernelgen.check.proof.races import RaceDetector
from xdsl_kernelgen.check.proof.terms import NotProved
from xdsl_kernelgen.ir.walk import child_blocks, walk

PARALLEL_LOOPS = ("affine.parallel", "scf.forall", "scf.parallel")
LOOPS = (*PARALLEL_LOOPS, "affine.for", "scf.for", "scf.while")


def common_loops(before: Side, after: Side) -> Collection[bytes]:
    """The code of the loops that AFTER has as often as BEFORE, or more often, as a fill may be."""
    old, new = _loops_of(before), _loops_of(after)
    return {code for code in old if old[code] <= new[code]}


def _loops_of(side: Side) -> Counter[bytes]:
    found: Counter[bytes] = Counter()
    for op in walk(side.program.module):
        if op.name in LOOPS:
            with suppress(NotProved, Unsupported):
                found[side.steps.of(op).code] += 1
    return found


def _trips(op: Operation, known: Mapping[SSAValue, Any]) -> float:
    """How often `op` runs its regions, if the values that are `known` tell."""
    if op.name not in LOOPS:
        return 1
    numbers = [value for value in map(known.get, op.operands) if isinstance(value, Tensor)]
    if op.name == "scf.for" and all(isinstance(known.get(v), Tensor) for v in op.operands[:3]):
        lower, upper, step = (int(each.data) for each in numbers[:3])
        return max(upper - lower, 0) / max(step, 1)
    if op.name == "scf.forall" and not op.operands:
        return math.prod(get(op, "staticUpperBound")) / math.prod(get(op, "staticStep"))
    if op.name == "affine.for" and len(op.operands) == len(op.results):
        lower, upper = (get(op, f"{end}BoundMap").eval((), ())[0] for end in ("lower", "upper"))
        return float(max(upper - lower, 0) / get(op, "step"))
    if op.name == "scf.parallel" and not op.results and len(numbers) == len(op.operands):
        lower, upper, steps = np.reshape([each.data for each in numbers], (3, -1))
        return float(np.prod(np.maximum(upper - lower, 0) / np.maximum(steps, 1)))
    return math.inf


def _work(op: Operation, known: dict[SSAValue, Any]) -> float:
    """About how many ops it takes to unroll `op`."""
    trips = _trips(op, known)
    if op.name == "scf.for":  # An inner loop may run up to this one's counter.
        known[op.regions[0].block.args[0]] = known.get(op.operands[1])
    inner = (each for block in child_blocks(op) for each in block.ops)
    return 1 + trips * sum(_work(each, known) for each in inner) if trips else 1


def loop(op: Operation) -> Kernel:
    unroll = _parallel(op) if op.name in PARALLEL_LOOPS else compile_op(op)

    def run(m: ProofMachine, *operands: Any) -> Any:
        try:
            step = m.side.steps.of(op)
        except NotProved:
            return unroll(m, *operands)
        values = m.inputs_of(step, operands)
        buffers = [each for each in values if isinstance(each, Buffer)]
        may_compare_pointers = m.pointers and any(each.element is INDEX for each in buffers)
        if step.code in m.side.common_loops and not may_compare_pointers:
            work = _work(op, dict(zip(step.inputs, values, strict=True)))
            if work > m.side.max_unrolled:
                m.side.shortest_step = min(m.side.shortest_step, work)
                return take_nest(m, step, values)
        return unroll(m, *operands)

    return run


def _parallel(op: Operation) -> Kernel:
    in_order = compile_op(op)

    def run(m: ProofMachine, *operands: Any) -> Any:
        m.parallel_loops.append(RaceDetector(op.regions[0]))
        results = in_order(m, *operands)
        finished = m.parallel_loops.pop()
        finished.require_no_race()
        if races := finished.possible_races(m.memory):
            m.require(tuple(races), "its iterations race if the arguments overlap")
        if results:
            terms = map(m.terms.of, (*operands, *results))
            m.require(("any order", finished.iteration, *terms), "it reduces in any order")
        return results

    return run
