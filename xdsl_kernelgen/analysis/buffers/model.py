"""The things that the buffer analysis talks about: roots, accesses, and what a call does."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.order import NEVER, Point
from xdsl_kernelgen.opdefs.traits.effects import Usage


class RootKind(Enum):
    """Where the memory of a `Root` comes from."""

    TEMPORARY = auto()
    """A `memref.alloc` or `memref.alloca` of this function."""
    CALL_RESULT = auto()
    """A callee has allocated it, and returned it."""
    ARGUMENT = auto()
    GLOBAL = auto()
    UNKNOWN = auto()
    """Any memory that unknown code can reach."""


@dataclass(eq=False, slots=True)
class Root:
    """A piece of memory that buffer values point into: an allocation, an argument or a global.

    A view has the root of its source. The result of `arith.select` has the roots of both choices.
    An allocation in a loop is one root for all iterations.
    """

    kind: RootKind
    op: Operation | None = None
    """The allocation, the call or the global."""
    index: int = 0
    """The position of an argument."""
    values: dict[SSAValue, None] = field(default_factory=dict)
    """Every value that may point into it, each view after its source."""
    accesses: dict[Access, None] = field(default_factory=dict)
    is_forwarded: bool = False
    """Whether it passes through something other than a view: a select, a branch, a loop, a call."""
    returned_by: Operation | None = None
    escapes_through: Operation | None = None
    """The first op that hands it to code which may use it at any later time."""
    escaped_from: Point = NEVER
    freed_from: Point = NEVER
    """The first point at which it may be freed."""

    @property
    def is_local(self) -> bool:
        """Whether it comes into being while this function runs."""
        return self.kind is RootKind.TEMPORARY or self.kind is RootKind.CALL_RESULT

    @property
    def is_private(self) -> bool:
        """Whether only this function can ever see it."""
        return self.is_local and self.escapes_through is None and self.returned_by is None

    @property
    def is_shared(self) -> bool:
        """Whether other threads may see it, so that it escapes as it is allocated."""
        return self.kind is RootKind.TEMPORARY and self.escapes_through is self.op

    @property
    def is_constant(self) -> bool:
        is_global = self.kind is RootKind.GLOBAL
        return is_global and self.op is not None and "constant" in self.op.properties


@dataclass(eq=False, slots=True)
class Access:
    """One op may read, write or free one buffer. A copy makes two accesses."""

    op: Operation
    operand: int | None
    """Which operand is the buffer. `None` if the op reaches it otherwise, as a callee does."""
    buffer: SSAValue | None
    """That operand."""
    point: Point
    reads: bool
    writes: bool
    """A free counts as a write."""
    frees: bool
    only_frees: bool
    """True of `memref.dealloc`, and false of a call that may write the buffer as well."""
    stays_in_view: bool
    """Whether it touches only the elements of its operand, and not the memory around them."""
    roots: list[Root]
    keys: set[Hashable] = field(default_factory=set)
    """Those under which the `AccessIndex` lists it."""


class Requirement(Enum):
    """What an op relies on, beyond the type of its buffer. A replacement must provide it too."""

    LAYOUT = auto()
    """Strides or an offset that the type does not state."""
    ALIGNMENT = auto()
    ROWS = auto()
    """The op may run past the end of a row, or of the view, into whatever follows in memory."""
    ADDRESS = auto()
    """The op compares the buffer's address with others."""


class CallSummary(NamedTuple):
    """What a call of a function may do, so that its callers need not look inside."""

    arguments: dict[int, Usage]
    requirements: dict[int, set[Requirement]]
    globals: dict[Operation, Usage]
    elsewhere: Usage
    """What it does to all other memory that unknown code can reach."""
    results: dict[int, list[int | Operation | RootKind]]
    """What each result may be: an argument by its position, a global, a new buffer or anything."""
    is_guard: bool
    """Whether the call may end the program, or never return."""
    prints: bool
    frees: bool
    """Whether it may free any memory, even its own."""
