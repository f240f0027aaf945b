"""What each op means. Importing a module here registers its kernels."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from xdsl.ir import Operation

from xdsl_kernelgen.check.executor import errors
from xdsl_kernelgen.check.executor.elements import holds_vectors
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.kernels import unknown
from xdsl_kernelgen.check.kernels.registry import BUILDERS, Builder, Kernel, NoKernel
from xdsl_kernelgen.opdefs.facts import dialect_of

_NEED_SCALAR_ELEMENTS = ("linalg", "lmhlo", "vector")

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")


def compile_op(op: Operation) -> Kernel:
    return compile_with(_build, op)


def compile_with(build: Builder, op: Operation) -> Kernel:
    """The kernel of `op`. If there is none, the error is raised only when the op is reached."""
    try:
        return build(op)
    except errors.ExecutionError as error:
        return _failing(error)
    except errors.MALFORMED as error:
        return _failing(errors.malformed_op(error))


def _build(op: Operation) -> Kernel:
    if dialect_of(op) in _NEED_SCALAR_ELEMENTS and any(map(holds_vectors, op.operand_types)):
        raise errors.Unsupported("the executor has no kernel for the op on memrefs of vectors")
    try:
        return BUILDERS.get(op.name, unknown.build)(op)
    except NoKernel:
        return unknown.build(op)


def _failing(problem: errors.ExecutionError) -> Kernel:
    def fail(m: Machine, *operands: Any) -> None:
        raise problem.with_traceback(None)

    return fail
