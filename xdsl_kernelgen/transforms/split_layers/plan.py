"""Decides how a model is split. It changes only clones, on which it measures the best choices."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.dialects import tfl
from xdsl_kernelgen.ir.attributes import string_attr
from xdsl_kernelgen.transforms.split_layers.layers import joins_rows, layer_of, multiply_adds
from xdsl_kernelgen.transforms.split_layers.rewrite import StripBuilder
from xdsl_kernelgen.transforms.split_layers.search import Choice, SplitSearch
from xdsl_kernelgen.transforms.split_layers.strips import SplitCost, Stage
from xdsl_kernelgen.transforms.utils.micro_arena import MicroArena
from xdsl_kernelgen.transforms.utils.refusal import Refusal

_TRIES = 4
"""The search counts live bytes, but a packing may need more. So this many choices are measured."""
_LEAST_GAIN = 0.01
"""Less is not worth two more kernels, and the needs of optimized kernels could undo it."""


class Measured(NamedTuple):
    """A choice, and the bytes of the arena that it needs with a plan."""

    choice: Choice
    arena: int


class SplitPlanner:
    """Finds the layers of the first subgraph, and the best way to split them."""

    def __init__(self, module: ModuleOp, arena: MicroArena, max_extra_work: float) -> None:
        self._module, self._arena = module, arena
        operators = arena.model.operators
        self.ops = [each.op for each in operators]
        self.work = sum(map(multiply_adds, self.ops))
        self.live = _live_bytes(arena)
        self.refusals: dict[Operation, Refusal] = {}
        """Why each op that is not a layer stays whole."""
        steps: list[Stage | int] = []
        for each, live, last in zip(operators, self.live, _last_uses(self.ops), strict=True):
            try:
                if each.point == arena.in_place_point:
                    raise Refusal("it needs only the bytes of its input, which it overwrites")
                steps.append(Stage(layer_of(each.op), live, each.tail, last))
            except Refusal as refusal:
                self.refusals[each.op] = refusal
                steps.append(live)
        self._search = SplitSearch(steps, int(max_extra_work * self.work))
        nothing = Choice(SplitCost(max(self.live, default=0), 0, 0))
        self.unsplit = Measured(nothing, arena.best.arena)

    def smallest(self) -> Measured:
        """The choice that needs the least arena."""
        self._require_splittable()
        best = self.unsplit
        for choice in self._search.choices(lambda cost: (self._estimate(cost), cost.work))[:_TRIES]:
            if self._estimate(choice.cost) < best.arena:
                best = min(best, self._measured(choice), key=lambda each: each.arena)
        return best if best.arena <= (1 - _LEAST_GAIN) * self.unsplit.arena else self.unsplit

    def within(self, budget: int) -> Measured:
        """The choice that fits with the least work, or the smallest one if none fits."""
        if self.unsplit.arena <= budget:
            return self.unsplit
        self._require_splittable()
        room = budget

        def rank(cost: SplitCost) -> tuple[int, ...]:
            return max(self._estimate(cost) - budget, 0), cost.work, cost.tail

        tries = 0
        for choice in self._search.choices(rank):
            if self._estimate(choice.cost) <= room and tries < _TRIES:
                if (found := self._measured(choice)).arena <= budget:
                    return found
                # The next choice must leave room for what this packing wasted.
                room = budget - (found.arena - self._estimate(choice.cost))
                tries += 1
        return self.smallest()

    def obstacle(self, op: Operation) -> str | None:
        """Why no strips can lower the bytes that are live at `op`, if none can."""
        if op in self.refusals:
            return str(self.refusals[op])
        if not self._search.is_in_a_stack(self.ops.index(op)):
            return "strips around it would have to begin or end with too large a tensor"
        return None

    def _estimate(self, cost: SplitCost) -> int:
        return cost.peak + self._arena.model.tail + cost.tail

    def _measured(self, choice: Choice) -> Measured:
        copies: dict[SSAValue, SSAValue] = {}
        clone = self._module.clone(copies)
        StripBuilder(copies).carry_out(choice)
        return Measured(choice, MicroArena(clone).best.arena)

    def _require_splittable(self) -> None:
        if (loss := string_attr(self._module, tfl.LOSS)) is not None:
            raise Refusal(f"it can get no new tensors, since {loss}")
        # A second run would spend `max-extra-work` again.
        from_slices: set[SSAValue] = set()
        for op in self.ops:
            if joins_rows(op) and from_slices.issuperset(op.operands):
                raise Refusal("it already runs in strips, which {op} at {at} joins", op)
            if op.name == "tfl.slice" or not from_slices.isdisjoint(op.operands):
                from_slices.update(op.results)


def _live_bytes(arena: MicroArena) -> list[int]:
    """For each operator, the most that is live while it and its subgraphs run."""
    points = [each.point for each in arena.model.operators]
    ranges = [(int(span.start), int(span.end), span.size) for span in arena.tight_spans]
    last = max([*points, *(end for _, end, _ in ranges), 0])
    changes = [0] * (last + 2)
    for start, end, size in ranges:
        changes[max(start, 0)] += size
        changes[end + 1] -= size
    live = [*accumulate(changes)]
    return [max(live[start:stop]) for start, stop in pairwise([*points, last + 1])]


def _last_uses(ops: Sequence[Operation]) -> list[set[SSAValue]]:
    """For each op, the operands that nothing uses later, not even the function's `return`."""
    operands = {value for op in ops for value in op.operands}
    uses_left = {value: value.uses.get_length() for value in operands}
    found = []
    for op in ops:
        for value in op.operands:
            uses_left[value] -= 1
        found.append({value for value in op.operands if not uses_left[value]})
    return found
