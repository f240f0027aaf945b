"""Puts the temporaries of a function into arenas, as few as the peak and their sizes allow."""

from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import NoneAttr
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.analysis.sizes.polynomials import Monomial, terms_of
from xdsl_kernelgen.analysis.sizes.symbols import unbounded_terms, unchecked_terms
from xdsl_kernelgen.transforms.plan_memory.arena import Arena, Home, InnerArena, Member, scope_of
from xdsl_kernelgen.transforms.plan_memory.layout import constant_of
from xdsl_kernelgen.transforms.plan_memory.peak import PeakBounds
from xdsl_kernelgen.transforms.plan_memory.reuse import typed_buffers
from xdsl_kernelgen.transforms.plan_memory.scopes import Hoisting, Scope
from xdsl_kernelgen.transforms.plan_memory.slices import Slices
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory
from xdsl_kernelgen.transforms.utils.refusal import Refusal

_MAX_ARENAS = 8
"""In one scope. A size that is known only late starts another."""


class Grouping:
    """One attempt at one function. It ends with `arenas`, and the members that are `left`."""

    def __init__(self, memory: FunctionMemory, bounds: PeakBounds, home: Home) -> None:
        """`home` is for the arena that can be made when the function is entered."""
        self._memory, self._bounds, self._home = memory, bounds, home
        self._slices = Slices(memory)
        self._of_scope: dict[Scope, list[Arena]] = {}
        self.arenas: list[Arena] = []
        self.left: dict[Member, Refusal] = {}
        self.gave_up_an_arena = False

    def run(self, members: Sequence[Member], *, may_slice: bool) -> None:
        if self._home is not Home.TYPED_BUFFER:
            members = self._slices.join(members)
        if not may_slice:
            members = self._slices.undo(members)
        if self._home not in (Home.HEAP, Home.TYPED_BUFFER):
            members = self._leave_the_heap(members)
        self._place(members, Hoisting.OUT_OF_BRANCHES_TOO)
        self.arenas += self._slices.on_the_stack

    # The arena that is not on the function's own heap

    def _leave_the_heap(self, members: Sequence[Member]) -> list[Member]:
        """Makes that arena. Returns the members that cannot be in it."""
        memory, surely_taken = self._memory, set[Monomial]()
        for member in members:
            loops_run = not unchecked_terms(*member.size)
            skipped = memory.scopes.first_that_may_not_run(
                member.anchor, memory.body, loops_run=loops_run
            )
            if skipped is None and not self._has_guard(memory.body.start, member):
                surely_taken.update(*map(terms_of, member.size))

        def can_leave(member: Member) -> bool:
            return (
                scope_of(member, memory) is memory.body
                and isinstance(member.memory_space, NoneAttr)
                and memory.sizes.is_known_on_entry(*member.size)
                and unbounded_terms(*member.size) <= surely_taken
                and (self._home is not Home.GLOBAL or constant_of(member.size) is not None)
            )

        chosen = {member: can_leave(member) for member in members}
        if leaving := [member for member in members if chosen[member]]:
            self.arenas.append(Arena(leaving, memory.body, memory, self._home))
        return [member for member in members if not chosen[member]]

    def _has_guard(self, start: Point, member: Member) -> bool:
        """Whether the program may stop before it allocates with an integer that is absurd."""
        if not unchecked_terms(*member.size):
            return False
        end = self._point_before(member)
        return self._memory.buffers.timeline.guard_between(start, end) is not None

    def _has_limit(self, start: Point, member: Member) -> bool:
        return self._memory.sizes.is_limited_between(start, self._point_before(member), member.size)

    def _point_before(self, member: Member) -> Point:
        return self._memory.order.start[member.op] - 1

    # Arenas on the heap

    def _place(self, members: Iterable[Member], hoisting: Hoisting) -> None:
        groups: dict[tuple[Scope, Attribute], list[Member]] = {}
        for member in members:
            key = scope_of(member, self._memory, hoisting), member.memory_space
            groups.setdefault(key, []).append(member)
        for (scope, _), group in groups.items():
            if self._home is Home.TYPED_BUFFER:
                arenas = typed_buffers(group, scope, self._memory)
            else:
                arenas = self._by_lateness(group, scope, hoisting)
            for arena in filter(_gains_nothing, arenas):
                self.left[arena.members[0]] = Refusal("no other buffer could share its memory")
            if arenas := [arena for arena in arenas if not _gains_nothing(arena)]:
                self._try(arenas, hoisting)

    def _by_lateness(
        self, members: Sequence[Member], scope: Scope, hoisting: Hoisting
    ) -> list[Arena]:
        """Each member joins the first arena at whose start its size can be worked out."""
        order, scopes = self._memory.order, self._memory.scopes
        groups: dict[Operation, list[Member]] = {}
        vouched: dict[Operation, set[Monomial]] = {}
        """What each arena has room for anyway, since some member of it is sure to take that."""
        guarded: list[Member] = []

        def can_join(first: Operation, member: Member) -> bool:
            start, risky = order.start[first], unbounded_terms(*member.size) - vouched[first]
            if risky and (self._has_guard(start, member) or self._has_limit(start, member)):
                return False
            return scopes.is_known_before(first, member.size)

        for member in sorted(members, key=lambda each: order.start[each.first_user]):
            own = scope.before(member.first_user)
            first = next((each for each in groups if can_join(each, member)), None)
            if first is None and own in groups and hoisting is not Hoisting.NONE:
                guarded.append(member)
            elif first is None and (own in groups or len(groups) == _MAX_ARENAS):
                self.left[member] = Refusal("its size becomes known too late for an arena")
            else:
                groups.setdefault(first or own, []).append(member)
                terms = vouched.setdefault(first or own, set())
                if scopes.first_that_may_not_run(member.anchor, scope, loops_run=False) is None:
                    terms.update(unbounded_terms(*member.size))
        self._place(guarded, Hoisting.NONE)
        return [Arena(group, scope, self._memory) for group in groups.values()]

    def _try(self, arenas: Sequence[Arena], hoisting: Hoisting) -> None:
        scope = arenas[0].scope
        together = [*self._of_scope.get(scope, ()), *arenas]
        try:
            for arena in arenas:
                _require_views_in_one_block(arena)
            self._bounds.require_no_rise(together)
        except Refusal as refusal:
            if any(arena.is_mixed for arena in arenas):
                layered = [Arena(a.members, scope, self._memory, may_mix=False) for a in arenas]
                return self._try(layered, hoisting)
            self.gave_up_an_arena = True
            members = [member for arena in arenas for member in arena.members]
            if not self._try_less(members, scope, hoisting):
                self.left.update(dict.fromkeys(members, refusal))
            # If a buffer has come to be alone, the peak is the true reason.
            self.left.update((member, refusal) for member in members if member in self.left)
        else:
            self._of_scope[scope] = together
            self.arenas += arenas

    def _try_less(self, members: Sequence[Member], scope: Scope, hoisting: Hoisting) -> bool:
        """Places the members in a more modest way. Returns whether there is one."""
        unsliced = self._slices.undo(members)
        if unsliced != members:
            self._place(unsliced, hoisting)
            return True
        kinds: dict[object, list[Member]] = {}
        for member in members:
            kinds.setdefault(_kind_of(member), []).append(member)
        for less in map(Hoisting, reversed(range(hoisting))):
            if less is Hoisting.NONE and len(kinds) > 1:
                break
            if any(scope_of(member, self._memory, less) is not scope for member in members):
                self._place(members, less)
                return True
        if len(kinds) > 1:
            for group in kinds.values():
                self._place(group, hoisting)
        return len(kinds) > 1


def _require_views_in_one_block(arena: Arena) -> None:
    """MLIR's deallocation pipeline would free the arena once for each view that enters a block.

    It cannot follow if the arena is freed already, or if the blocks form a loop. It inlines each
    `scf.execute_region`, and a `-cse` before it joins the equal views of different blocks.
    """
    scope = arena.scope
    if arena.is_freed or arena.home is not Home.HEAP or scope.has_loop:
        return
    users = (op for each in arena.members for op in (each.first_user, each.last_user))
    first, *others = map(scope.holder_of, users)
    obstacle = next((op for op in others if op.parent is not first.parent), scope.inner_blocks)
    if obstacle is not None:
        reason = "nothing frees it, and {op} at {at} would take its arena into another block"
        raise Refusal(reason, obstacle)


def _gains_nothing(arena: Arena) -> bool:
    return (
        len(arena.members) == 1 and not arena.is_hoisted and not any(e.is_loop for e in arena.inner)
    )


def _kind_of(member: Member) -> object:
    """One kind of member may raise the peak where the others do not."""
    if isinstance(member, InnerArena):
        return "a call"
    if not member.is_plain:
        return "passed on"
    return "dynamic" if constant_of(member.size) is None else "static"
