"""The table from op names to kernels."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.program import Run

Builder: TypeAlias = Callable[[Operation], Run]
"""Reads an op's attributes and types, once, and returns the function that runs it."""

BUILDERS: dict[str, Builder] = {}

ELEMENTWISE: set[str] = set()
"""Scalar ops whose kernels take whole arrays too, and broadcast them."""


class NoKernel(Exception):
    """Raised by a builder for a form of its op that should be treated like an unknown op."""


def kernel(*names: str) -> Callable[[Builder], Builder]:
    def register(builder: Builder) -> Builder:
        for name in names:
            assert name not in BUILDERS, name
            BUILDERS[name] = builder
        return builder

    return register


def direct(*names: str) -> Callable[[Run], Run]:
    """Register the kernel of ops whose attributes and types do not matter."""

    def register(run: Run) -> Run:
        kernel(*names)(lambda op: run)
        return run

    return register


def first_operand(m: Machine, value: Any, *rest: Any) -> tuple[Any]:
    return (value,)
