"""Numbers the ops of a function, so that "what can run in between" is a range of numbers."""

from __future__ import annotations

from bisect import bisect_left
from fractions import Fraction

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Block, Operation, Region

from xdsl_kernelgen.analysis.dominance import dominator_tree, reverse_postorder, successors
from xdsl_kernelgen.ir.walk import block_ops, walk
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.regions import Counted, Parallel, RunsOnce

Place = int | Fraction
"""A moved op gets a number between its new neighbours, so that no other number changes."""

NEVER = 1 << 62

_GAP = 1 << 12
"""Between the places of two neighbours. Whole numbers compare far more quickly than fractions."""


def counter_values(loop: Operation) -> range | None:
    """What the counter of a loop with constant bounds goes through."""
    if not facts.trait_of(loop, Counted):
        return None
    parts = facts.parts(loop)
    first, end, step = (facts.constant_int(parts[name][0]) for name in ("lower", "upper", "step"))
    if first is None or end is None or step is None:
        return None
    if loop.get_attr_or_prop("unsignedCmp") is not None:
        counter = parts["lower"][0].type
        modulus = 1 << (counter.bitwidth if isinstance(counter, IntegerType) else 64)
        first, end, step = first % modulus, end % modulus, step % modulus
    return range(first, end, step) if step > 0 else None


class Order:
    """Ops are numbered as in the text, but the blocks of a region in reverse postorder."""

    def __init__(self, function: Operation) -> None:
        self.ops: list[Operation] = []
        self.start: dict[Operation, Place] = {}
        self.unreachable: set[Block] = set()
        self._end: dict[Operation, int] = {}
        self._spans: dict[Block, tuple[int, int]] = {}
        self._cycle_end: dict[Block, Block] = {}
        """For a block on a cycle of branches, the last block of that cycle."""
        self._dominated: dict[Block, range] = {}
        self._count = 0
        self._parallel_ends: list[int] = []
        self._parallel_loops: list[Operation | None] = [None]
        """The innermost parallel loop of each stretch of places, up to the end of that stretch."""
        for region in function.regions:
            self._number(region)

    def _number(self, region: Region) -> None:
        blocks = list(region.blocks)
        if len(blocks) > 1 or (blocks and successors(blocks[0])):
            reachable = reverse_postorder(region)
            self._find_cycles(reachable)
            self._number_dominators(region)
            unreachable = [block for block in blocks if block not in self._dominated]
            self.unreachable.update(unreachable)
            blocks = reachable + unreachable
        for block in blocks:
            first = self._count = self._count + _GAP
            for op in block_ops(block):
                self.ops.append(op)
                self.start[op] = self._count = self._count + _GAP
                if op.regions:
                    self._number_inside(op)
            self._spans[block] = (first, self._count)

    def _number_inside(self, op: Operation) -> None:
        outer, is_parallel = self._parallel_loops[-1], facts.trait_of(op, Parallel)
        if is_parallel:
            self._start_stretch(op)
        for region in op.regions:
            self._number(region)
        self._end[op] = self._count
        if is_parallel:
            self._start_stretch(outer)

    def _start_stretch(self, loop: Operation | None) -> None:
        self._parallel_ends.append(self._count)
        self._parallel_loops.append(loop)

    def _find_cycles(self, blocks: list[Block]) -> None:
        number = {block: i for i, block in enumerate(blocks)}
        low, last = len(blocks), blocks[-1]
        for i in reversed(range(len(blocks))):
            if i < low:
                last = blocks[i]
            low = min([low, *(number[s] for s in successors(blocks[i]) if number[s] <= i)])
            if low <= i:
                self._cycle_end[blocks[i]] = last

    def _number_dominators(self, region: Region) -> None:
        children, count = dominator_tree(region), 0
        pending: list[tuple[Block, int | None]] = [(region.blocks[0], None)]
        while pending:
            block, first = pending.pop()
            if first is None:
                pending += [(block, count), *((child, None) for child in children[block])]
                count += 1
            else:
                self._dominated[block] = range(first, count)

    def end(self, op: Operation) -> Place:
        """The place of the last op inside `op`."""
        return self._end.get(op) or self.start[op]

    def block_end(self, block: Block) -> Place:
        return self._spans[block][1]

    def parallel_loop_at(self, place: Place) -> Operation | None:
        """The innermost loop around `place` whose iterations may run at the same time."""
        return self._parallel_loops[bisect_left(self._parallel_ends, place)]

    def has_cycle(self, block: Block | None) -> bool:
        """Whether branches can lead from `block` back to it."""
        return block in self._cycle_end

    def is_in(self, op: Operation, block: Block | None) -> bool:
        first, last = self._spans[block] if block else (0, 0)
        return first < self.start[op] <= last

    def contains(self, outer: Operation, op: Operation) -> bool:
        return self.start[outer] <= self.start[op] <= self.end(outer)

    def ancestors(self, op: Operation, below: Operation) -> list[Operation]:
        """`op` and the ops around it, out to the region of `below`; empty if it is not in that."""
        region, chain = below.parent_region(), [op]
        while chain[-1].parent_region() is not region:
            if (parent := chain[-1].parent_op()) is None or parent not in self.start:
                return []
            chain.append(parent)
        return chain

    def dominates(self, first: Operation, op: Operation) -> bool:
        """Whether `first` has finished on every path to `op`."""
        if self.is_in(op, first.parent):
            return self.start[op] > self.end(first)
        chain = self.ancestors(op, first)
        if not chain or first.parent not in self._dominated:
            return False
        other = self._dominated.get(chain[-1].parent)  # type: ignore[arg-type]
        return other is not None and other.start in self._dominated[first.parent]

    def repeats(self, op: Operation, since: Operation) -> bool:
        """Whether `op` can run twice for one run of `since`."""
        return self._loop_end(op, since) is not None

    def horizon(self, op: Operation, since: Operation) -> Place:
        """The last place that can run after `since` and before `op` has finished."""
        return self._loop_end(op, since) or self.end(op)

    def _loop_end(self, op: Operation, since: Operation) -> Place | None:
        chain = self.ancestors(op, since)
        if not chain:
            return NEVER
        for outer in reversed(chain):
            if outer.parent is not since.parent and outer.parent in self._cycle_end:
                return self._spans[self._cycle_end[outer.parent]][1]
            if outer is not op and not facts.trait_of(outer, RunsOnce):
                return self.end(outer)
        return None

    def place(self, op: Operation) -> None:
        """Renumber `op`, which has just been put where it is. Its regions touch no buffer."""
        assert op.parent is not None
        assert op.next_op is not None
        low = self.end(op.prev_op) if op.prev_op else self._spans[op.parent][0]
        high = self.start[op.next_op]
        place = (low + high) // 2 if high - low >= 2 else Fraction(low + high, 2)
        for inner in walk(op):
            self.start[inner] = place
            self._end.pop(inner, None)
