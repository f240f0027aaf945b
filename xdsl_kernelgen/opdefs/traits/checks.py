"""What our verifier needs to know of an op."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xdsl.traits import OpTrait

from xdsl_kernelgen.ir.checks import SymbolLookup


class VerifiedByTypes(OpTrait):
    """Whether the op is valid depends only on its types, and on the kinds of its properties."""


class SelfContained(OpTrait):
    """Whether the op is valid depends only on its types and its properties."""


@dataclass(frozen=True)
class UsesSymbols(OpTrait):
    """Our verifier runs `check`, with a look-up that takes constant time."""

    check: Callable[[Any, SymbolLookup], None]
