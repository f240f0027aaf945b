"""Puts the temporaries of a function into arenas, as few as the peak and their sizes allow."""

from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import NoneAttr
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.analysis.regions import counter_values, how_regions_run, trip_count
from xdsl_kernelgen.analysis.sizes.polynomials import Symbol
from xdsl_kernelgen.analysis.sizes.symbols import unchecked_symbols
from xdsl_kernelgen.opdefs.facts import trait_of
from xdsl_kernelgen.opdefs.traits.regions import ParallelLoop, RunsOnce
from xdsl_kernelgen.transforms.plan_memory.arena import Arena, Home, InnerArena, Member
from xdsl_kernelgen.transforms.plan_memory.layout import constant_of
from xdsl_kernelgen.transforms.plan_memory.packing import aligned
from xdsl_kernelgen.transforms.plan_memory.peak import PeakBounds, iterations
from xdsl_kernelgen.transforms.plan_memory.reuse import typed_buffers
from xdsl_kernelgen.transforms.plan_memory.scopes import Hoisting, Scope
from xdsl_kernelgen.transforms.plan_memory.sizing import SMALL
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory, Temporary
from xdsl_kernelgen.transforms.utils.refusal import Refusal

_MAX_ARENAS = 8
"""In one scope. A size that is known only late starts another."""
_CACHE_LINE = 64


class Grouping:
    """One attempt at one function. It ends with `arenas`, and the members that are `left`."""

    def __init__(
        self, memory: FunctionMemory, bounds: PeakBounds, home: Home, *, has_stack: bool
    ) -> None:
        """`home` is for the arena that can be made when the function is entered."""
        self._memory, self._bounds, self._home = memory, bounds, home
        self._stack_left = SMALL if has_stack else 0
        self._of_scope: dict[Scope, list[Arena]] = {}
        self.arenas: list[Arena] = []
        self.left: dict[Member, Refusal] = {}
        self.gave_up_an_arena = False

    def run(self, members: Sequence[Member], *, may_slice: bool) -> None:
        if self._home is not Home.TYPED_BUFFER:
            members = self._with_slices(members)
        if not may_slice:
            members = [each for member in members for each in self._unsliced(member)]
        if self._home not in (Home.HEAP, Home.TYPED_BUFFER):
            members = self._leave_the_heap(members)
        self._place(members, Hoisting.OUT_OF_BRANCHES_TOO)

    def _scope_of(self, member: Member, hoisting: Hoisting) -> Scope:
        outermost = self._memory.scopes.outermost
        return outermost(member.anchor, member.size, hoisting, spans_blocks=member.spans_blocks)

    # Parallel loops

    def _with_slices(self, members: Sequence[Member]) -> list[Member]:
        """The small buffers of a parallel loop become one member, with a slice for each thread."""
        order = self._memory.order
        if not order.has_parallel_loop:
            return [*members]
        # The threads of a loop with a `mapping` may be on a device that cannot see the arena.
        parallel = (op for op in order.ops if trait_of(op, ParallelLoop))
        loops = [op for op in parallel if iterations(op) and not op.get_attr_or_prop("mapping")]
        inside: dict[Operation | None, list[Member]] = {loop: [] for loop in loops}
        rest: list[Member] = []

        def add(member: Member) -> None:
            loop = self._scope_of(member, Hoisting.OUT_OF_BRANCHES_TOO).blocks[0].parent_op()
            is_static = constant_of(member.size) is not None
            inside.get(loop if is_static and _is_on_the_host(member) else None, rest).append(member)

        for member in members:
            add(member)
        for loop in reversed(loops):  # Inner loops come first.
            if inside[loop]:
                scope = self._memory.scopes.of_region(loop.regions[0])
                arena = Arena(inside[loop], scope, self._memory, Home.OUTER_ARENA)
                if (stride := stride_of(arena)) <= SMALL:
                    add(InnerArena(loop, arena, (stride * (iterations(loop) or 0),)))
                else:
                    rest += inside[loop]
        return rest

    def _unsliced(self, member: Member) -> list[Member]:
        """What is left of `member` to place if there is no room for slices."""
        if not (isinstance(member, InnerArena) and member.is_loop):
            return [member]
        # An `alloca` lasts until the function returns, so every run of the loop's body counts.
        total = stride_of(member.arena) * self._runs_of_body(member.anchor)
        if total > self._stack_left:
            return [each for inner in member.arena.members for each in self._unsliced(inner)]
        self._stack_left -= int(total)
        member.arena.home = Home.STACK
        self.arenas.append(member.arena)
        return []

    def _runs_of_body(self, op: Operation | None) -> float:
        runs = 1.0
        while op is not self._memory.function and op is not None:
            if self._memory.order.has_cycle(op.parent):
                return float("inf")
            if (counts := counter_values(op)) is not None:
                runs *= max(trip_count(counts.start, counts.stop, counts.step), 1)
            elif not isinstance(how_regions_run(op), RunsOnce):
                runs *= iterations(op) or float("inf")
            op = op.parent_op()
        return runs

    # The arena that is not on the function's own heap

    def _leave_the_heap(self, members: Sequence[Member]) -> list[Member]:
        """Makes that arena. Returns the members that cannot be in it."""
        memory, checked = self._memory, set[Symbol]()
        for member in members:
            skipped = memory.scopes.first_that_may_not_run(
                member.anchor, memory.body, loops_run=False
            )
            if skipped is None and not self._has_guard(memory.body.start, member):
                checked |= unchecked_symbols(*member.size)

        def can_leave(member: Member) -> bool:
            return (
                self._scope_of(member, Hoisting.OUT_OF_BRANCHES_TOO) is memory.body
                and _is_on_the_host(member)
                and memory.sizes.is_known_on_entry(*member.size)
                and unchecked_symbols(*member.size) <= checked
                and (self._home is not Home.GLOBAL or constant_of(member.size) is not None)
            )

        chosen = {member: can_leave(member) for member in members}
        if leaving := [member for member in members if chosen[member]]:
            self.arenas.append(Arena(leaving, memory.body, memory, self._home))
        return [member for member in members if not chosen[member]]

    def _has_guard(self, start: Point, member: Member) -> bool:
        """Whether the program may stop before it gets to a size that is absurd."""
        if not unchecked_symbols(*member.size):
            return False
        op = member.alloc if isinstance(member, Temporary) else member.anchor
        end = self._memory.order.start[op] - 1
        return self._memory.buffers.timeline.guard_between(start, end) is not None

    # Arenas on the heap

    def _place(self, members: Iterable[Member], hoisting: Hoisting) -> None:
        groups: dict[tuple[Scope, Attribute], list[Member]] = {}
        for member in members:
            key = self._scope_of(member, hoisting), member.memory_space
            groups.setdefault(key, []).append(member)
        for (scope, _), group in groups.items():
            if self._home is Home.TYPED_BUFFER:
                arenas = typed_buffers(group, scope, self._memory)
            else:
                arenas = self._by_lateness(group, scope)
            for arena in filter(_gains_nothing, arenas):
                self.left[arena.members[0]] = Refusal("no other buffer could share its memory")
            if arenas := [arena for arena in arenas if not _gains_nothing(arena)]:
                self._try(arenas, hoisting)

    def _by_lateness(self, members: Sequence[Member], scope: Scope) -> list[Arena]:
        """Each member joins the first arena at whose start its size can be worked out."""
        order, scopes = self._memory.order, self._memory.scopes
        groups: dict[Operation, list[Member]] = {}
        checked: dict[Operation, set[Symbol]] = {}
        for member in sorted(members, key=lambda each: order.start[each.first_user]):
            unchecked = unchecked_symbols(*member.size)
            for first in groups:
                is_safe = unchecked <= checked[first] or not self._has_guard(
                    order.start[first], member
                )
                if is_safe and scopes.is_known_before(first, member.size):
                    break
            else:
                first = scope.before(member.first_user)
            if first not in groups and len(groups) == _MAX_ARENAS:
                self.left[member] = Refusal("too many sizes become known one after the other")
                continue
            groups.setdefault(first, []).append(member)
            checked.setdefault(first, set()).update(unchecked)
        return [Arena(group, scope, self._memory) for group in groups.values()]

    def _try(self, arenas: Sequence[Arena], hoisting: Hoisting) -> None:
        scope = arenas[0].scope
        together = [*self._of_scope.get(scope, ()), *arenas]
        try:
            self._bounds.require_no_rise(together)
        except Refusal as refusal:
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
        unsliced = [each for member in members for each in self._unsliced(member)]
        if unsliced != members:
            self._place(unsliced, hoisting)
            return True
        kinds: dict[object, list[Member]] = {}
        for member in members:
            kinds.setdefault(_kind_of(member), []).append(member)
        for less in map(Hoisting, reversed(range(hoisting))):
            if less is Hoisting.NONE and len(kinds) > 1:
                break
            if any(self._scope_of(member, less) is not scope for member in members):
                self._place(members, less)
                return True
        if len(kinds) > 1:
            for group in kinds.values():
                self._place(group, hoisting)
        return len(kinds) > 1


def stride_of(arena: Arena) -> int:
    """The distance between the slices of two threads, which do not share a cache line."""
    return aligned(constant_of(arena.size) or 0, max(arena.alignment, _CACHE_LINE))


def _is_on_the_host(member: Member) -> bool:
    return isinstance(member.memory_space, NoneAttr)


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
