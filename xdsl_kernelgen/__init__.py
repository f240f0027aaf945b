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

_MODULES = {
    "api": ("parse", "read", "to_text", "write"),
    "diagnostics": ("KernelgenError", "Position"),
    "remarks": ("Remark", "Report"),
}


if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
