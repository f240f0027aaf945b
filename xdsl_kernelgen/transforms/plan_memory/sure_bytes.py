"""What one run of a scope is sure to take from the heap, although it has branches and threads.

    scf.if %p {
      %a = memref.alloc()       3 MB
    } else {                            Every path takes 1 MB, and the worst one 2 MB more.
      %b = memref.alloc()       1 MB
    }

That holds if `%p` comes from data. If the sizes settle it, they may rule the worst path out.
"""

import math
from collections.abc import Iterable
from operator import attrgetter

from xdsl.ir import Block, Operation

from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.analysis.regions import how_regions_run, parallel_ranges, trip_count
from xdsl_kernelgen.analysis.sizes.polynomials import (
    Number,
    at_most,
    terms_of,
)
from xdsl_kernelgen.analysis.sizes.symbols import unbounded_terms
from xdsl_kernelgen.opdefs.facts import trait_of
from xdsl_kernelgen.opdefs.traits.regions import Branches, ParallelLoop
from xdsl_kernelgen.transforms.plan_memory.allocations import (
    UNBOUNDED,
    Allocation,
    Allocations,
    may_go_either_way,
    over_branches,
)
from xdsl_kernelgen.transforms.plan_memory.heap import Held, Total
from xdsl_kernelgen.transforms.plan_memory.scopes import Scope
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory

_MAX_DEPTH = 8
"""How deep into nested branches the sure peak is followed."""


class SureBytes:
    """What each run of a scope holds: on every path through its branches, or on the worst one."""

    def __init__(self, memory: FunctionMemory, *, on_worst_path: bool) -> None:
        self._memory, self._on_worst_path = memory, on_worst_path

    def runs(self, each: Allocation, scope: Scope) -> bool:
        return self._skipped_block(each, scope) is None

    def _skipped_block(self, each: Allocation, scope: Scope) -> Block | None:
        loops_run = not unbounded_terms(each.min_bytes)
        return self._memory.scopes.first_that_may_not_run(each.op, scope, loops_run=loops_run)

    def total(
        self,
        allocations: Iterable[Allocation],
        scope: Scope,
        until: Point | None = None,
        depth: int = _MAX_DEPTH,
    ) -> Total:
        """The peak of an op with branches counts just after that op, and from there to `until`."""
        held: list[Held] = []
        extras: list[Held] = []
        counts_blocks = self._on_worst_path and until is None
        branches: dict[Operation, dict[Block, list[Allocation]]] = {}
        for each in allocations:
            if not (each.min_bytes or each.extra_bytes):
                continue
            block, own = self._skipped_block(each, scope), each.surely_held()
            if block is None:
                held.append(own)
                extras.append(own._replace(size=each.extra_bytes))
            elif block not in scope:
                by_block = branches.setdefault(block.parent_op() or each.op, {})
                by_block.setdefault(block, []).append(each)
            elif counts_blocks and each.op.parent is block and _is_on_some_path(block, scope):
                end = min(own.end, self._memory.order.block_end(block))
                held.append(Held(own.start, end, terms_of(own.size).get((), 0)))
        for op, inside in branches.items():
            if depth and _has_plain_branches(op):
                peaks: list[Number] = [0] * (len(op.regions) - len(inside))
                for block, found in inside.items():
                    total = self.total(found, self._memory.scopes.of_block(block), until, depth - 1)
                    peaks.append(total.typical_peak())
                least, extra = over_branches(op, peaks)
                after = self._memory.order.end(op) + 1
                held.append(Held(after, until or after, least))
                extras.append(Held(after, until or after, extra))
        return Total(held + _one_at_a_time(extras) if self._on_worst_path else held)


def _one_at_a_time(extras: Iterable[Held]) -> list[Held]:
    """Two branches may go by one condition, so that no path takes the worst of both."""
    kept: list[Held] = []
    for each in sorted((each for each in extras if each.size), key=attrgetter("start")):
        start = each.start
        if kept and start <= kept[-1].end:  # The larger one counts where the two meet.
            last = kept.pop()
            start = last.end + 1 if at_most(each.size, last.size) else max(start, last.start)
            kept.append(last._replace(end=start - 1))
        if start <= each.end:
            kept.append(each._replace(start=start))
    return [each for each in kept if each.start <= each.end]


def _has_plain_branches(op: Operation) -> bool:
    has_one_block_each = all(len(region.blocks) < 2 for region in op.regions)
    return isinstance(how_regions_run(op), Branches) and has_one_block_each


def _is_on_some_path(block: Block, scope: Scope) -> bool:
    """Whether a block that always runs may branch to it, whatever the sizes."""
    branches = (use.operation for use in block.uses if use.operation.name != "cf.br")
    return any(scope.surely_runs(op.parent) and may_go_either_way(op) for op in branches)


def in_one_run(allocations: Allocations, scope: Scope, memory: FunctionMemory) -> list[Allocation]:
    """The allocations of `scope`, with their bounds for one run of it."""
    if not memory.order.has_parallel_loop:
        return [*allocations.inside(scope)]
    return [_in_all_threads(each, scope) for each in allocations.inside(scope)]


def _in_all_threads(allocation: Allocation, scope: Scope) -> Allocation:
    """Its bounds for one run of `scope`, in which it may run in many threads at once."""
    op = allocation.op
    while op.parent not in scope and (around := op.parent_op()) is not None:
        if trait_of(around, ParallelLoop):
            count = iterations(around)
            is_bounded = isinstance(allocation.max_bytes, int)
            most = allocation.max_bytes * count if is_bounded and count is not None else UNBOUNDED
            # No point is sure to hold it, which an empty range up to `first_free` says.
            allocation = allocation._replace(
                min_bytes=0, extra_bytes=0, max_bytes=most, first_free=0
            )
        op = around
    return allocation


def iterations(loop: Operation) -> int | None:
    """How many iterations of a parallel loop may run at once."""
    if (ranges := parallel_ranges(loop)) is None:
        return None
    return math.prod(trip_count(each.start, each.stop, each.step) for each in ranges)
