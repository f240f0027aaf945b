"""Passes of the C++ ML compilers for xDSL.

Every run of `xdsl-opt` imports this package, so each name here is loaded on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xdsl_kernelgen.api import parse, read, to_text, write
    from xdsl_kernelgen.diagnostics import KernelgenError, Position
    from xdsl_kernelgen.remarks import Remark, Report

__all__ = ["KernelgenError", "Position", "Remark", "Report", "parse", "read", "to_text", "write"]

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = "api" if name.islower() else "remarks" if name.startswith("Re") else "diagnostics"
        return getattr(import_module(f"{__name__}.{home}"), name)
