"""What each op does in a proof. An op that has no kernel here or in `buffers` is one step."""

from typing import Any

import numpy as np
from xdsl.dialects.builtin import IndexType, IntegerType, VectorType
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor import errors
from xdsl_kernelgen.check.executor.attributes import constant, get, required
from xdsl_kernelgen.check.executor.elements import element_of, holds_vectors
from xdsl_kernelgen.check.executor.shapes import is_scalar_or_vector, scalar_type_of, shape_of
from xdsl_kernelgen.check.executor.values import Tensor, index
from xdsl_kernelgen.check.kernels import compile_op, compile_with
from xdsl_kernelgen.check.kernels.linalg_maps import STRUCTURED
from xdsl_kernelgen.check.kernels.registry import BUILDERS, ELEMENTWISE, Kernel
from xdsl_kernelgen.check.proof.buffers import BUFFER_BUILDERS, are_equal_pointers, choose
from xdsl_kernelgen.check.proof.calls import call
from xdsl_kernelgen.check.proof.loops import LOOPS, loop
from xdsl_kernelgen.check.proof.machine import ProofMachine
from xdsl_kernelgen.check.proof.step import Hazard, is_buffer
from xdsl_kernelgen.check.proof.structured import StructuredOp
from xdsl_kernelgen.check.proof.terms import POISON, NotProved, Symbolic
from xdsl_kernelgen.opdefs.facts import dialect_of

_AS_IN_THE_SAMPLER = """affine.if affine.yield func.return memref.alloca_scope
    memref.alloca_scope.return memref.cast memref.collapse_shape memref.dim
    memref.expand_shape memref.get_global memref.memory_space_cast memref.prefetch memref.rank
    memref.reinterpret_cast memref.transpose memref.view scf.execute_region
    scf.forall.in_parallel scf.if scf.reduce scf.reduce.return scf.yield tf_device.cluster
    tf_device.launch tf_device.return util.return""".split()
"""These never look at data. If they need a number, `Symbolic` raises `Undecided`."""

_INDEX_ARITHMETIC = """affine.apply affine.delinearize_index affine.linearize_index affine.max
    affine.min vector.constant_mask vector.create_mask""".split()
_EQUAL, _NOT_EQUAL = 0, 1
_MAX_BRANCHES = 20_000


def compile_for_proof(op: Operation) -> Kernel:
    return compile_with(_build, op)


def _build(op: Operation) -> Kernel:
    if dialect_of(op) in ("linalg", "vector") and any(map(holds_vectors, op.operand_types)):
        raise NotProved("the proof has no rule for it on memrefs of vectors")
    types = (*op.operand_types, *op.result_types)
    if any(isinstance(each, VectorType) and each.get_num_scalable_dims() for each in types):
        raise NotProved("the proof has no rule for scalable vectors")
    if op.name in _AS_IN_THE_SAMPLER:
        return compile_op(op)
    if op.name in BUFFER_BUILDERS:
        return BUFFER_BUILDERS[op.name](op)
    if op.name in ("affine.parallel", "scf.forall") and op.results:
        return _step(op)  # The sampler's kernels for these compute with the values.
    if op.name in LOOPS:
        return loop(op)
    if op.name in STRUCTURED and not op.results:
        if not all(is_buffer(each) or shape_of(each.type) == () for each in op.operands):
            raise NotProved("it mixes tensors and buffers")
        return StructuredOp(op)
    if op.name in _BUILDERS:
        return _BUILDERS[op.name](op)
    if op.name in ELEMENTWISE or op.name in _INDEX_ARITHMETIC:
        return _arithmetic(op)
    if op.successors or op.next_op is None or op.name == "func.call_indirect":
        raise NotProved("the proof has no rule for it")
    return _step(op)


def _step(op: Operation) -> Kernel:
    def run(m: ProofMachine, *operands: Any) -> Any:
        if op.name not in BUILDERS:
            m.uninterpreted.add(op.name)
        step = m.side.steps.of(op)
        return m.take(step, m.inputs_of(step, operands))

    return run


def _arithmetic(op: Operation) -> Kernel:
    """Integer arithmetic on known numbers is computed. All else gives a term."""
    types = (*op.operand_types, *op.result_types)
    is_small = all(map(is_scalar_or_vector, types))
    are_integers = all(isinstance(scalar_type_of(t), IndexType | IntegerType) for t in types)
    is_computed = is_small and are_integers and all(element_of(t).is_number for t in types)
    compute = compile_op(op) if is_computed else None

    def run(m: ProofMachine, *operands: Any) -> Any:
        unknown = [each for each in operands if isinstance(each, Symbolic)]
        if compute and not unknown:
            return compute(m, *operands)
        step, terms = m.side.steps.of(op), [m.terms.of(each) for each in operands]
        if POISON in terms and step.hazard is Hazard.NONE and op.name != "arith.select":
            return [Symbolic(POISON, result.type) for result in op.results]
        first = m.apply(op, step.code, terms, len(op.results), step.hazard)
        source = unknown[0] if compute and POISON not in terms else None
        return [m.path.value(first + result.index, result.type, source) for result in op.results]

    return run


def _constant(op: Operation) -> Kernel:
    type_ = op.results[0].type
    try:
        result = [constant(required(op, "value"), type_)] if is_scalar_or_vector(type_) else None
    except errors.Unsupported:
        result = None
    return _arithmetic(op) if result is None else lambda m: result


def _select(op: Operation) -> Kernel:
    as_term = _arithmetic(op)

    def run(m: ProofMachine, condition: Any, a: Any, b: Any) -> Any:
        is_known = isinstance(condition, Tensor) and not condition.shape
        if is_buffer(op.results[0]) or (is_known and condition.poison is None):
            return (a if condition else b,)
        return as_term(m, condition, a, b)

    return run


def _cmpi(op: Operation) -> Kernel:
    """MLIR's deallocation pipeline compares pointers, to free each allocation once."""
    as_term, predicate = _arithmetic(op), get(op, "predicate")

    def run(m: ProofMachine, a: Any, b: Any) -> Any:
        if m.pointers and predicate in (_EQUAL, _NOT_EQUAL):
            are_equal = are_equal_pointers(m, a, b)
            if are_equal is not None:
                return (Tensor(np.bool_(are_equal == (predicate == _EQUAL))),)
        return as_term(m, a, b)

    return run


def _assert(op: Operation) -> Kernel:
    check, as_effect = compile_op(op), _step(op)

    def run(m: ProofMachine, holds: Any) -> None:
        if isinstance(holds, Symbolic) or not holds.defined().all():
            as_effect(m, holds)
        if not isinstance(holds, Symbolic):
            check(m, holds)

    return run


def _index_switch(op: Operation) -> Kernel:
    switch, cases = compile_op(op), get(op, "cases")

    def run(m: ProofMachine, key: Any) -> Any:
        if isinstance(key, Symbolic):
            case = choose(m, key, cases)
            if case is None:
                return m.run_ssacfg_region(op.regions[0], ())
            key = index(case)
        return switch(m, key)

    return run


def _branch(op: Operation) -> Kernel:
    """A loop of branches may never end, so it is not followed far."""
    branch = compile_op(op)

    def run(m: ProofMachine, *operands: Any) -> Any:
        m.branches += 1
        if m.branches > _MAX_BRANCHES:
            raise NotProved(f"it follows at most {_MAX_BRANCHES} branches")
        return branch(m, *operands)

    return run


_BUILDERS = {
    "arith.cmpi": _cmpi,
    "arith.constant": _constant,
    "arith.select": _select,
    "cf.assert": _assert,
    "cf.br": _branch,
    "cf.cond_br": _branch,
    "func.call": call,
    "scf.condition": _branch,
    "scf.index_switch": _index_switch,
    "ub.poison": lambda op: lambda m: (Symbolic(POISON, op.results[0].type),),
    "util.call": call,
}
