"""The names that MLIR gives to an op's values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.traits import OpTrait


@dataclass(frozen=True)
class Names(OpTrait):
    """What MLIR calls the op's values when it prints them."""

    results: str | Callable[[Operation], Sequence[str | None]] = ""
    """The results' names. `None` continues a group, and in a string `*` marks a variadic one."""
    arguments: Callable[[Operation], Sequence[str]] | None = None
    """The names of the arguments of each region."""
    default_dialect: str = ""
    """The dialect whose prefix is left out directly inside the op's regions."""
