"""Numbers the ops of a function, so that "what can run in between" is a range of numbers."""

from bisect import bisect_left
from fractions import Fraction

from xdsl.ir import Block, Operation, Region, SSAValue

from xdsl_kernelgen.analysis.dominance import dominator_tree, reverse_postorder, successors
from xdsl_kernelgen.analysis.regions import how_regions_run
from xdsl_kernelgen.ir.walk import block_ops, walk
from xdsl_kernelgen.opdefs.facts import trait_of
from xdsl_kernelgen.opdefs.traits.regions import ParallelLoop, RunsOnce

Point = int | Fraction
"""A program point. A moved op gets one between its new neighbours, so that no other changes."""

NEVER = 1 << 62
"""A point after all others."""

_GAP = 1 << 12
"""The distance between neighbours. It leaves room, since fractions compare slowly."""


class Order:
    """The program points of one function, and the dominance between its ops.

        scf.for {           start 1, end 3
          memref.load       start 2, end 2
          scf.yield         start 3, end 3
        }
        return              start 4, end 4

    Ops are numbered as in the text, except that the blocks of a region are in reverse postorder.
    """

    def __init__(self, function: Operation) -> None:
        self.ops: list[Operation] = []
        """The ops in order, as they were when they were numbered."""
        self.start: dict[Operation, Point] = {}
        self.unreachable: set[Block] = set()
        self._end: dict[Operation, int] = {}
        self._block_ranges: dict[Block, tuple[int, int]] = {}
        self._cycle_end: dict[Block, Block] = {}
        """For a block on a cycle of branches, the last block of that cycle."""
        self._cycle_start: dict[Block, Block] = {}
        """For the last block of a cycle, its first."""
        self._dominated: dict[Block | None, range] = {}
        """The blocks that each dominates, by their numbers in a preorder of the dominator tree."""
        self._last_point = 0
        self._parallel_ends: list[int] = []
        self._parallel_loops: list[Operation | None] = [None]
        """Entry `i` is the innermost parallel loop around the points up to `_parallel_ends[i]`."""
        for region in function.regions:
            self._number_region(region)
        self.has_parallel_loop = bool(self._parallel_ends)

    def _number_region(self, region: Region) -> None:
        first = region.first_block
        if first is None:
            return
        if first.next_block is None and not successors(first):
            return self._number_block(first)
        reachable = reverse_postorder(region)
        self._find_cycles(reachable)
        self._number_dominators(region)
        unreachable = [block for block in region.blocks if block not in self._dominated]
        self.unreachable.update(unreachable)
        for block in reachable + unreachable:
            self._number_block(block)

    def _number_block(self, block: Block) -> None:
        first = self._last_point = self._last_point + _GAP
        for op in block_ops(block):
            self.ops.append(op)
            self.start[op] = self._last_point = self._last_point + _GAP
            if op.regions:
                self._number_inside(op)
        self._block_ranges[block] = (first, self._last_point)

    def _number_inside(self, op: Operation) -> None:
        outer, is_parallel = self._parallel_loops[-1], trait_of(op, ParallelLoop)
        if is_parallel:
            self._parallel_ends.append(self._last_point)
            self._parallel_loops.append(op)
        for region in op.regions:
            self._number_region(region)
        self._end[op] = self._last_point
        if is_parallel:
            self._parallel_ends.append(self._last_point)
            self._parallel_loops.append(outer)

    def _find_cycles(self, blocks: list[Block]) -> None:
        """A branch to an earlier block puts all the blocks between the two on a cycle."""
        number = {block: i for i, block in enumerate(blocks)}
        cycle_start, cycle_end = len(blocks), blocks[-1]
        for i in reversed(range(len(blocks))):
            if i < cycle_start:
                cycle_end = blocks[i]
            for successor in successors(blocks[i]):
                if number[successor] <= i:
                    cycle_start = min(cycle_start, number[successor])
            if cycle_start <= i:
                self._cycle_end[blocks[i]] = cycle_end
                self._cycle_start[cycle_end] = blocks[i]

    def _number_dominators(self, region: Region) -> None:
        children, count = dominator_tree(region), 0
        pending: list[tuple[Block, int | None]] = [(region.blocks[0], None)]
        while pending:
            block, first = pending.pop()
            if first is None:  # The block comes up again, with its number, after its children.
                pending.append((block, count))
                pending += [(child, None) for child in children[block]]
                count += 1
            else:
                self._dominated[block] = range(first, count)

    def start_of(self, op: Operation) -> Point:
        """`start[op]`, as a key for sorting and searching."""
        return self.start[op]

    def end(self, op: Operation) -> Point:
        """The point of the last op inside `op`, or its own."""
        return self._end.get(op) or self.start[op]

    def block_start(self, block: Block) -> Point:
        """A point before all the ops of `block`."""
        return self._block_ranges[block][0]

    def block_end(self, block: Block) -> Point:
        return self._block_ranges[block][1]

    def parallel_loop_at(self, point: Point) -> Operation | None:
        """The innermost loop around `point` whose iterations may run at the same time."""
        return self._parallel_loops[bisect_left(self._parallel_ends, point)]

    def has_cycle(self, block: Block | None) -> bool:
        """Whether branches can lead from `block` back to it."""
        return block in self._cycle_end

    def cycle_end(self, block: Block) -> Point:
        """The end of the last block that may lead back to `block`, or else its own."""
        return self.block_end(self._cycle_end.get(block, block))

    def is_in(self, op: Operation, block: Block | None) -> bool:
        """Whether `op` is in `block`, at any depth."""
        first, last = self._block_ranges[block] if block else (0, 0)
        return first < self.start[op] <= last

    def contains(self, outer: Operation, op: Operation) -> bool:
        return self.start[outer] <= self.start[op] <= self.end(outer)

    def defines_within(self, outer: Operation, value: SSAValue) -> bool:
        op = value.owner if isinstance(value.owner, Operation) else value.owner.parent_op()
        return op in self.start and self.contains(outer, op)

    def ancestors(self, op: Operation, beside: Operation) -> list[Operation]:
        """`op` and the ops around it, out to the region of `beside`. Empty if it is not in that."""
        region, chain = beside.parent_region(), [op]
        while chain[-1].parent_region() is not region:
            parent = chain[-1].parent_op()
            if parent is None or parent not in self.start:
                return []
            chain.append(parent)
        return chain

    def outermost(self, op: Operation, beside: Operation) -> Operation:
        """The op in the region of `beside` that is `op` or holds it. Without one, `op` itself."""
        chain = self.ancestors(op, beside)
        return chain[-1] if chain else op

    def dominates(self, first: Operation, op: Operation) -> bool:
        """Whether `first` has finished on every path to `op`."""
        if self.is_in(op, first.parent):
            return self.start[op] > self.end(first)
        chain = self.ancestors(op, first)
        if not chain or first.parent not in self._dominated:
            return False
        other = self._dominated.get(chain[-1].parent)
        return other is not None and other.start in self._dominated[first.parent]

    def repeats(self, op: Operation, since: Operation) -> bool:
        """Whether `op` can run twice for one run of `since`."""
        return self._loop_end(op, since) is not None

    def is_in_a_loop(self, op: Operation) -> bool:
        """Whether `op` can run twice in one call of its function."""
        outermost = self.outermost(op, self.ops[0])
        return self.has_cycle(outermost.parent) or self.repeats(op, outermost)

    def live_range_start(self, use: Operation, since: Operation) -> Point:
        """Where what `since` defines is first live: at the op beside it that holds `use`.

        If branches can lead back to that op, and not through `since`, it is where they lead.
        """
        outer = self.outermost(use, since)
        if outer.parent is since.parent or outer.parent not in self._cycle_end:
            return self.start[outer]
        first = self._cycle_start[self._cycle_end[outer.parent]]
        return max(self.block_start(first), self.start[since])

    def live_range_end(self, use: Operation, since: Operation) -> Point:
        """The end of a live range from `since` to `use`: that of `use`, or of a loop around it."""
        return self._loop_end(use, since) or self.end(use)

    def _loop_end(self, op: Operation, since: Operation) -> Point | None:
        """The end of the outermost loop that is around `op` and not around `since`."""
        chain = self.ancestors(op, since)
        if not chain:
            return NEVER
        for outer in reversed(chain):
            if outer.parent is not since.parent and outer.parent in self._cycle_end:
                return self.cycle_end(outer.parent)
            if outer is not op and not isinstance(how_regions_run(outer), RunsOnce):
                return self.end(outer)
        return None

    def renumber(self, op: Operation) -> None:
        """`op` has just been put where it is. The ops inside it touch no buffer."""
        assert op.parent is not None
        assert op.next_op is not None
        low = self.end(op.prev_op) if op.prev_op else self._block_ranges[op.parent][0]
        high = self.start[op.next_op]
        point = (low + high) // 2 if high - low >= 2 else Fraction(low + high, 2)
        for inner in walk(op):
            self.start[inner] = point
            self._end.pop(inner, None)
