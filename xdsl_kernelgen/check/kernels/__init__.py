"""What each op means. Importing a module here registers its kernels."""

from __future__ import annotations

from typing import Any

from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.errors import ExecutionError, Unsupported
from xdsl_kernelgen.check.executor.machine import MALFORMED, Machine
from xdsl_kernelgen.check.executor.program import Run
from xdsl_kernelgen.check.executor.values import holds_vectors
from xdsl_kernelgen.check.kernels import (  # noqa: F401
    affine,
    arith,
    bufferization,
    control,
    flow,
    hlo,
    hlo_shapes,
    linalg,
    memref,
    tensor,
    tf_control,
    tf_math,
    tf_shape,
    tfrt,
    unknown,
    vector,
)
from xdsl_kernelgen.check.kernels.registry import BUILDERS, NoKernel
from xdsl_kernelgen.opdefs.facts import dialect_of

_ON_SCALARS = ("linalg", "lmhlo", "vector")


def compile_op(op: Operation) -> Run:
    """The function that runs `op`. An op that cannot be run only matters if it is reached."""
    try:
        if dialect_of(op) in _ON_SCALARS and any(holds_vectors(v.type) for v in op.operands):
            raise Unsupported("the executor has no kernel for the op on memrefs of vectors")
        try:
            return BUILDERS.get(op.name, unknown.build)(op)
        except NoKernel:
            return unknown.build(op)
    except ExecutionError as error:
        problem = error
    except MALFORMED as error:
        problem = Unsupported(f"the op has a form that cannot be run: {error!r}")

    def fail(m: Machine, *operands: Any) -> None:
        raise problem.with_traceback(None)

    return fail
