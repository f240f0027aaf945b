"""The small temporaries of a parallel loop get a slice of the outer arena for each iteration.

    scf.forall (%i) in (4) {                    scf.forall (%i) in (4) {
      %t = memref.alloc()               =>        %slice = memref.view %arena[%at + %i * 64]
    }                                             %t = memref.view %slice

If the slices would raise the peak of the heap, each iteration may get an `alloca` instead.
"""

import math
from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import NoneAttr
from xdsl.ir import Operation

from xdsl_kernelgen.analysis.regions import counter_values, how_regions_run, trip_count
from xdsl_kernelgen.opdefs.facts import trait_of
from xdsl_kernelgen.opdefs.traits.regions import ParallelLoop, RunsOnce
from xdsl_kernelgen.transforms.plan_memory.arena import Arena, Home, InnerArena, Member, scope_of
from xdsl_kernelgen.transforms.plan_memory.layout import constant_of
from xdsl_kernelgen.transforms.plan_memory.sizing import SMALL
from xdsl_kernelgen.transforms.plan_memory.sure_bytes import iterations
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory
from xdsl_kernelgen.transforms.utils.packing import aligned

_CACHE_LINE = 64


class Slices:
    """Makes the arenas of the parallel loops of one function."""

    def __init__(self, memory: FunctionMemory) -> None:
        self._memory = memory
        self._stack_left = 0 if memory.is_recursive else SMALL
        self.on_the_stack: list[Arena] = []

    def join(self, members: Sequence[Member]) -> list[Member]:
        """The same members, with one inner arena in place of the small ones of each loop."""
        memory = self._memory
        if not memory.order.has_parallel_loop:
            return [*members]
        # The threads of a loop with a `mapping` may be on a device that cannot see the arena.
        parallel = (op for op in memory.order.ops if trait_of(op, ParallelLoop))
        loops = [op for op in parallel if iterations(op) and not op.get_attr_or_prop("mapping")]
        inside: dict[Operation | None, list[Member]] = {loop: [] for loop in loops}
        rest: list[Member] = []

        def add(member: Member) -> None:
            around = scope_of(member, memory).blocks[0].parent_op()
            fits = constant_of(member.size) is not None and isinstance(
                member.memory_space, NoneAttr
            )
            (inside[around] if fits and around in inside else rest).append(member)

        for member in members:
            add(member)
        for loop in reversed(loops):  # Inner loops come first.
            if inside[loop]:
                scope = memory.scopes.of_region(loop.regions[0])
                arena = Arena(inside[loop], scope, memory, Home.OUTER_ARENA)
                if (stride := stride_of(arena)) <= SMALL:
                    add(InnerArena(loop, arena, (stride * (iterations(loop) or 0),)))
                else:
                    rest += inside[loop]
        return rest

    def undo(self, members: Iterable[Member]) -> list[Member]:
        """What is left to place once each loop's arena has gone to the stack, or is taken apart."""
        rest: list[Member] = []
        for member in members:
            if not (isinstance(member, InnerArena) and member.is_loop):
                rest.append(member)
                continue
            # An `alloca` lasts until the function returns, so every run of the body counts.
            total = stride_of(member.arena) * self._runs_of_body(member.anchor)
            if total <= self._stack_left:
                self._stack_left -= int(total)
                member.arena.home = Home.STACK
                self.on_the_stack.append(member.arena)
            else:
                rest += self.undo(member.arena.members)
        return rest

    def _runs_of_body(self, op: Operation | None) -> float:
        runs = 1.0
        while op is not self._memory.function and op is not None:
            if self._memory.order.has_cycle(op.parent):
                return math.inf
            if (counts := counter_values(op)) is not None:
                runs *= max(trip_count(counts.start, counts.stop, counts.step), 1)
            elif not isinstance(how_regions_run(op), RunsOnce):
                runs *= iterations(op) or math.inf
            op = op.parent_op()
        return runs


def stride_of(arena: Arena) -> int:
    """The distance between the slices of two threads, which do not share a cache line."""
    return aligned(constant_of(arena.size) or 1, max(arena.alignment, _CACHE_LINE))
