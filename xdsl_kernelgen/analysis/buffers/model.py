"""The things that the buffer analyses talk about."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum, IntFlag, auto
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.order import NEVER, Place
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.opdefs.traits.effects import Usage


class Origin(Enum):
    TEMPORARY = auto()
    """A `memref.alloc` or `memref.alloca` of this function."""
    FRESH = auto()
    """Allocated by a callee, and returned."""
    ARGUMENT = auto()
    GLOBAL = auto()
    UNKNOWN = auto()
    """Any memory that unknown code can reach."""


class Demand(IntFlag):
    """What a user assumes of a buffer, beyond what its type says."""

    NONE = 0
    LAYOUT = 1
    """Strides or an offset that the type does not state."""
    ALIGNMENT = 2
    ROWS = 4
    """It may run past the end of a row, or of the view, into whatever follows in memory."""
    ADDRESS = 8
    """It compares the buffer's address with others."""


@dataclass(eq=False, slots=True)
class Access:
    op: Operation
    operand: int | None
    """Which operand is the buffer, unless the op reaches it in some other way."""
    at: Place
    reads: bool
    writes: bool
    """Frees count as writes."""
    frees: bool
    only_frees: bool
    is_confined: bool
    """Whether it stays within the view that the operand is."""
    roots: list[Root] = field(default_factory=list)
    lines: set[Hashable] = field(default_factory=set)
    """The timelines that hold it."""

    @property
    def buffer(self) -> SSAValue | None:
        return None if self.operand is None else operands_of(self.op)[self.operand]


@dataclass(eq=False, slots=True)
class Root:
    """One buffer, or one for each run of the op that makes it."""

    origin: Origin
    op: Operation | None = None
    """The allocation, the call or the global."""
    index: int = 0
    values: dict[SSAValue, None] = field(default_factory=dict)
    """Every value that may be this buffer, each view after its source."""
    accesses: dict[Access, None] = field(default_factory=dict)
    merged: bool = False
    """Whether it passes through something other than a view: a select, a branch, a call."""
    returned_by: Operation | None = None
    escape: Operation | None = None
    escaped_from: Place = NEVER
    freed_from: Place = NEVER

    @property
    def is_private(self) -> bool:
        """Whether only this function can ever see the buffer."""
        local = self.origin in (Origin.TEMPORARY, Origin.FRESH)
        return local and self.escape is None and self.returned_by is None

    @property
    def is_shared(self) -> bool:
        """Whether other threads may see the buffer, so that it escapes as it is allocated."""
        return self.origin is Origin.TEMPORARY and self.escape is self.op

    @property
    def is_constant(self) -> bool:
        is_global = self.origin is Origin.GLOBAL and self.op is not None
        return is_global and self.op is not None and "constant" in self.op.properties


class Summary(NamedTuple):
    """What a call to a function can do."""

    arguments: dict[int, Usage]
    demands: dict[int, Demand]
    globals: dict[Operation, Usage]
    elsewhere: Usage
    """What it does to all other memory that unknown code can reach."""
    results: dict[int, list[int | Operation | Origin]]
    """What each result may be: an argument, a global, a fresh buffer or anything."""
    may_stop: bool
    """Whether the call may end the program, or never return."""
    prints: bool
    frees: bool
    """Whether it may free any memory, even its own."""
