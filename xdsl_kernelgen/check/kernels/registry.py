"""The table from op names to kernels.

A *kernel* runs one op: it takes the machine and the operands' values, and returns the results.
That of a terminator returns xDSL's `ReturnedValues` or `Successor` instead.
A *builder* reads an op's attributes and types once, and returns its kernel:

    @kernel("tensor.expand_shape")
    def _expand(op):
        static = get(op, "static_output_shape")
        return lambda m, value, *sizes: (reshape(value, mixed(static, sizes)),)
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from xdsl.ir import Operation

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


def simple_kernel(*names: str) -> Callable[[Kernel], Kernel]:
    """Register a kernel that needs no builder. It takes the op before the machine."""

    def register(run: Kernel) -> Kernel:
        kernel(*names)(lambda op: partial(run, op))
        return run

    return register
