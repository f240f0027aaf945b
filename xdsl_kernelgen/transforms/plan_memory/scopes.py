"""The block, or the blocks, in which an arena is allocated and freed."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator
from enum import IntEnum
from functools import cached_property

from xdsl.dialects import memref
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint

from xdsl_kernelgen.analysis.buffers.ops import defining_op
from xdsl_kernelgen.analysis.dominance import dominator_tree, reverse_postorder, successors
from xdsl_kernelgen.analysis.order import Order, Point
from xdsl_kernelgen.analysis.regions import can_capture, counter_values, how_regions_run
from xdsl_kernelgen.analysis.sizes.polynomials import Maximum, inputs_of
from xdsl_kernelgen.opdefs.traits.regions import Branches, Loop, RunsOnce
from xdsl_kernelgen.transforms.plan_memory.sizing import has_signed_bounds


class Hoisting(IntEnum):
    """How far out an arena may lie from the allocations that it replaces."""

    NONE = 0
    OUT_OF_LOOPS = 1
    OUT_OF_BRANCHES_TOO = 2


class Scope:
    """One block, or all the reachable blocks of a region, in reverse postorder.

        ^entry  ->  ^header  ->  ^next  ->  ^then  ->  ^last
                     |   ^         |                    ^
                     v   |         +--------------------+
                     ^body

    An arena is allocated and freed only in a *junction*, such as `^entry`, `^next` or `^last`:
    a block that is in no loop, and through which all paths to the later blocks lead.
    """

    def __init__(self, blocks: list[Block], order: Order) -> None:
        self.blocks, self._order = blocks, order
        self._numbers: dict[Block | None, int] = {block: i for i, block in enumerate(blocks)}
        self.start, self.end = order.block_start(blocks[0]), order.block_end(blocks[-1])
        self._junctions, furthest = [0], 0
        for i, block in enumerate(blocks):
            if 0 < i == furthest and not order.has_cycle(block):
                self._junctions.append(i)
            furthest = max([furthest, *(self._numbers.get(s, 0) for s in successors(block))])
        self._exits = [block for block in blocks if len(blocks) == 1 or not successors(block)]

    @cached_property
    def has_loop(self) -> bool:
        return any(map(self._order.has_cycle, self.blocks))

    @cached_property
    def inner_blocks(self) -> Operation | None:
        """An `scf.execute_region` whose blocks MLIR's `-canonicalize` would add to the scope."""
        pending: list[Operation] = [op for block in self.blocks for op in block.ops]
        for op in pending:
            if op.name == "scf.execute_region":
                if len(op.regions[0].blocks) > 1:
                    return op
                pending += op.regions[0].block.ops
        return None

    def __contains__(self, block: Block | None) -> bool:
        return block in self._numbers

    def holder_of(self, op: Operation) -> Operation:
        """The op of the scope that is, or holds, `op`."""
        while op.parent not in self:
            parent = op.parent_op()
            assert parent is not None
            op = parent
        return op

    def before(self, op: Operation) -> Operation:
        """The last op before which something can be made once, in time for `op`."""
        op = self.holder_of(op)
        index = bisect_right(self._junctions, self._numbers[op.parent]) - 1
        junction = self.blocks[self._junctions[index]]
        assert junction.last_op is not None
        return op if junction is op.parent else junction.last_op

    def point_after(self, op: Operation) -> Point:
        """The first point after `op` at which something can be freed once."""
        op = self.holder_of(op)
        junction = self._junction_from(op)
        if junction is op.parent:
            return self._order.end(op)
        return self.end if junction is None else self._order.block_start(junction)

    def places_to_free(self, first: Operation, last: Operation) -> Iterator[InsertPoint]:
        """One on each path, for what is allocated before `first` and used up to `last`."""
        last = self.holder_of(last)
        junction = self._junction_from(last)
        low, high = self._numbers[first.parent], self._numbers.get(junction, len(self.blocks))
        for block in self._exits:
            if low <= self._numbers[block] < high and block.last_op is not None:
                yield InsertPoint.before(block.last_op)
        if junction is not None:
            yield (
                InsertPoint.after(last)
                if junction is last.parent
                else InsertPoint.at_start(junction)
            )

    def _junction_from(self, op: Operation) -> Block | None:
        search = bisect_right if op.successors else bisect_left  # Nothing can follow a branch.
        index = search(self._junctions, self._numbers[op.parent])
        return self.blocks[self._junctions[index]] if index < len(self._junctions) else None

    def surely_runs(self, block: Block | None, *, loops_run: bool = True) -> bool:
        """Whether each run of the scope runs `block`, if that or no loop is taken to run."""
        if len(self.blocks) == 1:
            return True
        return block in self._on_every_path and (loops_run or not self._order.has_cycle(block))

    @cached_property
    def _on_every_path(self) -> set[Block]:
        """The blocks that dominate all exits, and those that each iteration of their loops runs."""
        assert self.blocks[0].parent is not None
        tree = dominator_tree(self.blocks[0].parent)
        parents = {child: block for block, children in tree.items() for child in children}

        def common_dominator(blocks: list[Block]) -> Block:
            common = blocks[-1]
            for other in reversed(blocks):  # In this order each climbs only a few steps.
                while common is not other:
                    common, later = sorted((common, other), key=lambda each: self._numbers[each])
                    other = parents[later]
            return common

        latches: dict[Block, list[Block]] = {}
        for block in self.blocks:
            for target in successors(block):
                if self._numbers[target] <= self._numbers[block]:
                    latches.setdefault(target, []).append(block)
        found: set[Block] = set()
        pending = [common_dominator(self._exits or self.blocks[:1])]
        for block in pending:
            if block not in found:
                found.add(block)
                pending.append(parents.get(block, block))
                pending.append(common_dominator(latches.get(block, [block])))
        return found


class Scopes:
    """The scopes of one function."""

    def __init__(self, order: Order) -> None:
        self._order = order
        self._known: dict[Block | Region, Scope] = {}
        self._outermost: dict[Hashable, Scope] = {}
        self._skipped: dict[Hashable, Block | None] = {}

    def of_block(self, block: Block | None) -> Scope:
        assert block is not None
        if block not in self._known:
            self._known[block] = Scope([block], self._order)
        return self._known[block]

    def of_region(self, region: Region | None) -> Scope:
        assert region is not None
        if region not in self._known:
            blocks = reverse_postorder(region)
            is_one = len(blocks) == 1
            self._known[region] = self.of_block(blocks[0]) if is_one else Scope(blocks, self._order)
        return self._known[region]

    def around(self, op: Operation) -> Scope:
        return self.of_region(op.parent_region())

    def outermost(
        self, op: Operation, size: Maximum, hoisting: Hoisting, *, spans_blocks: bool
    ) -> Scope:
        """The scope for the arena of `op`. It never leaves a parallel loop."""
        own, whole = self.of_block(op.parent), self.around(op)
        if op.parent not in whole:  # It cannot be reached.
            return own
        if whole is not own and not spans_blocks:
            may_leave = hoisting >= _needed(is_branch=not whole.surely_runs(op.parent))
            if not (may_leave and self.is_known_before(whole.before(op), size)):
                return own
        key = whole, inputs_of(*size), hoisting
        if key not in self._outermost:
            around = op.parent_op()
            assert around is not None
            trait = how_regions_run(around)
            is_sequential = isinstance(trait, Loop | RunsOnce) and can_capture(around)
            may_leave = is_sequential and hoisting >= _needed(is_branch=isinstance(trait, Branches))
            if may_leave and self.is_known_before(around, size):
                self._outermost[key] = self.outermost(around, size, hoisting, spans_blocks=False)
            else:
                self._outermost[key] = whole
        return self._outermost[key]

    def is_known_before(self, op: Operation, size: Maximum) -> bool:
        return all(self._is_defined_before(op, value) for value in inputs_of(*size))

    def _is_defined_before(self, op: Operation, value: SSAValue) -> bool:
        """An allocation never is, since the pass may move it."""
        first = defining_op(value)
        if first is value.owner:
            return not isinstance(first, memref.AllocOp) and self._order.dominates(first, op)
        return self._order.is_in(op, first.parent) or self._order.dominates(first, op)

    def first_that_may_not_run(
        self, op: Operation, scope: Scope, *, loops_run: bool
    ) -> Block | None:
        """The outermost block around `op` that a run of `scope` may skip.

        Unless `loops_run`, that includes the body of a loop that a size cannot take into account.
        """
        block, key = op.parent, (op.parent, scope, loops_run)
        if block in scope:
            return None if scope.surely_runs(block, loops_run=loops_run) else block
        if block in self._order.unreachable:
            return block
        if key not in self._skipped:
            around = op.parent_op()
            assert around is not None
            is_sure = self.around(op).surely_runs(block, loops_run=loops_run)
            own = None if is_sure and _enters(around, loops_run) else block
            further_out = self.first_that_may_not_run(around, scope, loops_run=loops_run)
            self._skipped[key] = own if further_out is None else further_out
        return self._skipped[key]


def _needed(*, is_branch: bool) -> Hoisting:
    return Hoisting.OUT_OF_BRANCHES_TOO if is_branch else Hoisting.OUT_OF_LOOPS


def _enters(op: Operation, loops_run: bool) -> bool:
    """Whether `op` is sure to run its regions."""
    trait = how_regions_run(op)
    if isinstance(trait, Loop):
        counts = counter_values(op)
        return loops_run or has_signed_bounds(op) if counts is None else bool(counts)
    return isinstance(trait, RunsOnce) and not isinstance(trait, Branches)
