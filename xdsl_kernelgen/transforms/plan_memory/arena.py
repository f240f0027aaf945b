"""The plan for one allocation of bytes, in which each live range has an offset."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.analysis.sizes.polynomials import Maximum
from xdsl_kernelgen.transforms.plan_memory.in_place import is_in_place, shared_offsets
from xdsl_kernelgen.transforms.plan_memory.layout import Offsets, Piece, lay_out, upper_bound
from xdsl_kernelgen.transforms.plan_memory.live_ranges import PlannedRange, live_ranges_of
from xdsl_kernelgen.transforms.plan_memory.scopes import Hoisting, Scope
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory, Temporary


class Home(Enum):
    """Where the bytes of an arena come from."""

    HEAP = auto()
    STACK = auto()
    GLOBAL = auto()
    ARGUMENT = auto()
    """From a caller outside the module, and from the arenas of those inside."""
    OUTER_ARENA = auto()
    """From the arena of each caller, or from that around its parallel loop."""
    TYPED_BUFFER = auto()
    """It is on the heap, and has the type of its temporaries, which all take the whole of it."""


@dataclass(eq=False)
class InnerArena:
    """Bytes that an arena lends: to a callee, or in slices to the iterations of a parallel loop."""

    anchor: Operation
    """The call or the loop."""
    arena: Arena
    size: Maximum
    is_all_of_the_call: bool = False
    """Whether the callee takes nothing else from the heap."""
    is_exact: bool = False
    """Whether none of its sizes takes a bound."""
    spans_blocks = False

    @property
    def is_loop(self) -> bool:
        return bool(self.anchor.regions)

    @property
    def op(self) -> Operation:
        return self.anchor

    @property
    def first_user(self) -> Operation:
        return self.anchor

    @property
    def last_user(self) -> Operation:
        return self.anchor

    @property
    def alignment(self) -> int:
        return self.arena.alignment

    @property
    def memory_space(self) -> Attribute:
        return self.arena.memory_space

    @property
    def is_freed(self) -> bool:
        return self.arena.is_freed


Member: TypeAlias = Temporary | InnerArena


def scope_of(
    member: Member, memory: FunctionMemory, hoisting: Hoisting = Hoisting.OUT_OF_BRANCHES_TOO
) -> Scope:
    """The outermost that an arena with `member` may be in."""
    outermost = memory.scopes.outermost
    return outermost(member.anchor, member.size, hoisting, spans_blocks=member.spans_blocks)


class Arena:
    """One allocation in `scope` that replaces some temporaries of one memory space.

    It only works out the offsets. `rewrite` changes the IR.
    """

    def __init__(
        self,
        members: Sequence[Member],
        scope: Scope,
        memory: FunctionMemory,
        home: Home = Home.HEAP,
        *,
        may_mix: bool = True,
    ) -> None:
        # A mixed layout is harder to hold against the peak, and a caller could not undo it.
        self._may_mix = may_mix and home is not Home.OUTER_ARENA
        self.members, self.scope, self.memory, self.home = members, scope, memory, home
        self.temporaries = [each for each in members if isinstance(each, Temporary)]
        self.inner = [each for each in members if isinstance(each, InnerArena)]
        self.alignment: int = max(each.alignment for each in members)
        self.memory_space: Attribute = members[0].memory_space
        self.is_freed: bool = any(each.is_freed for each in members)
        """Before the deallocation pipeline nothing is, and that pipeline refuses a deallocation."""
        start_of = memory.order.start_of
        self.first_user = scope.before(min((each.first_user for each in members), key=start_of))
        self.last_user = scope.holder_of(max((each.last_user for each in members), key=start_of))
        self.start = start_of(self.first_user)
        self.end = scope.point_after(self.last_user) if self.is_freed else scope.end

    @property
    def origin(self) -> Operation:
        """The op of the input that the arena's remark and its new ops are located at."""
        return self.temporaries[0].alloc if self.temporaries else self.inner[0].anchor

    @cached_property
    def is_exact(self) -> bool:
        """Whether none of its sizes takes a bound."""
        return all(each.is_exact for each in self.members)

    @property
    def ops_in_place(self) -> int:
        pairs = (pair for chain in self.chains for pair in pairwise(chain))
        return sum(is_in_place(old, new) for old, new in pairs)

    @cached_property
    def is_hoisted(self) -> bool:
        return any(each.op.parent is not self.first_user.parent for each in self.members)

    @cached_property
    def ranges(self) -> dict[Temporary, list[PlannedRange]]:
        may_split = self.home is not Home.TYPED_BUFFER
        return {each: live_ranges_of(each, may_split) for each in self.temporaries}

    @cached_property
    def chains(self) -> list[list[PlannedRange]]:
        """The live ranges, in lists that each get one offset."""
        if self.home is Home.TYPED_BUFFER:
            return [[live for each in self.ranges.values() for live in each]]
        return shared_offsets(self.ranges, self.memory)

    @cached_property
    def pieces(self) -> list[Piece]:
        """One for each chain, and then one for each inner arena."""
        order = self.memory.order
        pieces = [_piece_of(chain) for chain in self.chains]
        for each in self.inner:
            op = each.anchor
            pieces.append(Piece(order.start[op], order.end(op), each.size, each.alignment))
        return pieces

    @cached_property
    def _layout(self) -> Offsets:
        return lay_out(self.pieces, self.alignment, may_mix=self._may_mix)

    @property
    def size(self) -> Maximum:
        return self._layout.size

    @property
    def is_mixed(self) -> bool:
        return self._layout.is_mixed

    @cached_property
    def offsets(self) -> dict[PlannedRange | InnerArena, Maximum]:
        owners: list[Sequence[PlannedRange | InnerArena]] = [*self.chains]
        owners += ([each] for each in self.inner)
        pairs = zip(owners, self._layout.offsets, strict=True)
        return {each: offset for chain, offset in pairs for each in chain}

    def with_slices(self) -> Iterator[Arena]:
        """This arena, and those of its parallel loops."""
        yield self
        for each in self.inner:
            if each.is_loop:
                yield from each.arena.with_slices()


def _piece_of(chain: Sequence[PlannedRange]) -> Piece:
    starts, ends = zip(*(live.bounds() for live in chain), strict=True)
    temporaries = [live.temporary for live in chain]
    size = upper_bound(each.bytes or 0 for each in temporaries)
    return Piece(min(starts), max(ends), size, max(each.alignment for each in temporaries))
