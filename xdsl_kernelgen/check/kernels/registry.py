"""The table from op names to kernels.

A *kernel* runs one op: it takes the machine and the operands' values, and returns the results.
That of a terminator returns xDSL's `ReturnedValues` or `Successor` instead.
A *builder* reads an op's attributes and types once, and returns its kernel:

    @kernel("vector.shape_cast")
    def _shape_cast(op):
        shape = ranked_shape(op.results[0].type)
        return lambda m, value: (reshape(value, shape),)

A kernel that has nothing to prepare needs no builder. It takes the op before the machine, and the
op's attributes as keyword-only parameters:

    @simple_kernel("tensor.expand_shape")
    def _expand(op, m, value, *sizes, static_output_shape):
        return (reshape(value, mixed(static_output_shape, sizes)),)
"""

from collections.abc import Callable
from functools import partial
from inspect import isfunction
from typing import Any, TypeAlias

from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.attributes import get

Kernel: TypeAlias = Callable[..., Any]
Builder: TypeAlias = Callable[[Operation], Kernel]

BUILDERS: dict[str, Builder] = {}

ELEMENTWISE: set[str] = set()
"""Scalar ops whose kernels take whole arrays too, and broadcast them."""


class NoKernel(Exception):
    """Raised by a builder for a form of its op that should be treated like an unknown op."""


def kernel(*names: str) -> Callable[[Builder], Builder]:
    """Register a builder. Each string holds one or more op names, separated by spaces."""

    def register(builder: Builder) -> Builder:
        for name in " ".join(names).split():
            assert name not in BUILDERS, name
            BUILDERS[name] = builder
        return builder

    return register


def with_attributes(function: Kernel, op: Operation) -> Kernel:
    """`function`, with each keyword-only parameter set to the attribute of `op` of that name."""
    if not (isfunction(function) and function.__code__.co_kwonlyargcount):
        return function
    code, defaults = function.__code__, function.__kwdefaults__ or {}
    names = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    return partial(function, **{name: get(op, name, defaults.get(name)) for name in names})


def simple_kernel(*names: str) -> Callable[[Kernel], Kernel]:
    """Register a kernel that needs no builder."""

    def register(run: Kernel) -> Kernel:
        kernel(*names)(lambda op: partial(with_attributes(run, op), op))
        return run

    return register
