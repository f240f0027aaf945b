"""The names that MLIR gives to an op's values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.traits import OpTrait


@dataclass(frozen=True)
class Names(OpTrait):
    """What MLIR calls the op's values when it prints them."""

    results: str | Callable[[Operation], Sequence[str | None]] = ""
    """`None` continues a group, as in `%sizes:2`. In a string, `*` marks the variadic group."""
    arguments: Callable[[Operation], Sequence[str]] | None = None
    """Those of each region."""
    default_dialect: str = ""
    """The dialect whose prefix is left out directly inside the op's regions."""
