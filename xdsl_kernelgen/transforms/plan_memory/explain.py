"""The remarks and the summary of `plan-memory`."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import BlockArgument, Operation

from xdsl_kernelgen.analysis.sizes.polynomials import Number, Symbol, inputs_of, largest
from xdsl_kernelgen.analysis.sizes.symbols import TYPICAL_SIZE, evaluated, unbounded_terms
from xdsl_kernelgen.ir.locations import name_of, position_of
from xdsl_kernelgen.remarks import Report, size_text
from xdsl_kernelgen.transforms.plan_memory.arena import Arena, Home, Member
from xdsl_kernelgen.transforms.plan_memory.heap import Held, Total
from xdsl_kernelgen.transforms.plan_memory.live_ranges import LiveRange
from xdsl_kernelgen.transforms.plan_memory.plan import MemoryPlan
from xdsl_kernelgen.transforms.plan_memory.program import ModulePlan
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory
from xdsl_kernelgen.transforms.utils.refusal import Refusal

_TOTALS = """buffers_planned buffers_left ops_in_place peak_bytes_before peak_bytes_after
    lower_bound_bytes"""
_SHOWN = 3
"""How many of the largest buffers are named, and how many equal remarks are not joined."""
_MAX_ALTERNATIVES = 8
_WHERE = {
    Home.STACK: " on the stack",
    Home.GLOBAL: " in a global",
    Home.ARGUMENT: " in the last argument",
    Home.OUTER_ARENA: " from its callers",
}


class GivenSizes:
    """The values of the unknown sizes. The k-th `?` of each argument takes the k-th of `sizes`.

    Any other unknown takes the last one.
    """

    def __init__(self, sizes: Sequence[int] = ()) -> None:
        self._sizes = sizes or (TYPICAL_SIZE,)
        self.used: dict[str, int] = {}

    def of(self, *alternatives: Number) -> int:
        return max((evaluated(each, self._value_of) for each in alternatives), default=0)

    def _value_of(self, symbol: Symbol) -> int:
        (value,), position = symbol.inputs, len(self._sizes)
        if isinstance(value, BlockArgument) and isinstance(value.type, MemRefType):
            (axis,) = symbol.operands
            assert isinstance(axis, int)
            position = value.type.get_shape()[:axis].count(DYNAMIC_INDEX)
        self.used[symbol.text] = self._sizes[min(position, len(self._sizes) - 1)]
        return self.used[symbol.text]


class Explainer:
    """Gives each allocation of the input one remark, over all the rounds of the pass."""

    def __init__(self, report: Report, home: Home, sizes: Sequence[int]) -> None:
        self._report, self._home, self._sizes = report, home, GivenSizes(sizes)
        self.new_allocations: set[object] = set()
        """The arenas of earlier rounds. They are no allocations of the input."""
        self.shortened: set[Operation] = set()
        self._left: dict[Operation, tuple[Operation, Refusal]] = {}
        """For each allocation, its function and why it is left."""
        self._peaks: dict[str, list[Number]] = {}
        report.summary.update(dict.fromkeys(_TOTALS.split(), 0))
        if home in (Home.GLOBAL, Home.ARGUMENT):
            report.summary.update(arena_bytes=0, arena_alignment=0)

    def add_peaks(self, plan: ModulePlan) -> None:
        self._peaks.setdefault("peak_bytes_before", plan.before.of_entries())
        self._peaks["peak_bytes_after"] = plan.after.of_entries()
        self._peaks.setdefault("lower_bound_bytes", plan.lower_bound.of_entries())

    def add_function(self, plan: MemoryPlan, obstacle: str | None) -> None:
        """`obstacle` is why the function's arena cannot be where it was asked to be."""
        for arena in plan.arenas:
            self._add_arena(arena, obstacle)
        for each in plan.temporaries_left:
            if each.alloc not in self.new_allocations:
                refusal = plan.left[each]
                reason = self._why_on_the_heap([each], plan.memory, obstacle)
                if reason is not None and each not in plan.refused:
                    refusal = Refusal(reason)
                self._left.setdefault(each.alloc, (plan.memory.function, refusal))

    def _add_arena(self, arena: Arena, obstacle: str | None) -> None:
        summary = self._report.summary
        temporaries = [each for part in arena.with_slices() for each in part.temporaries]
        for each in temporaries:
            self._left.pop(each.alloc, None)
            summary["buffers_planned"] += each.alloc not in self.new_allocations
        summary["ops_in_place"] += sum(part.ops_in_place for part in arena.with_slices())
        if arena.home in (Home.GLOBAL, Home.ARGUMENT):
            self._peaks.setdefault("arena_bytes", []).extend(arena.size)
            summary["arena_alignment"] = max(summary["arena_alignment"], arena.alignment)
        if not self._report.is_wanted:
            return
        replaced = self._sizes.of(sum(each.size[0] for each in temporaries))
        parts = (
            [f"{_count(len(temporaries), 'buffer')} of {size_text(replaced)}"]
            if temporaries
            else []
        )
        if calls := [
            each for part in arena.with_slices() for each in part.inner if not each.is_loop
        ]:
            parts.append(f"the arenas of {_count(len(calls), 'call')}")
        size = size_text(self._sizes.of(*arena.size))
        if arena.home is Home.TYPED_BUFFER:
            message = f"one buffer of {size} replaces {parts[0]}"
        else:
            where = _WHERE.get(arena.home, "")
            message = (
                f"an arena of {size}{where} replaces {' and '.join(parts)}; {self._peak_of(arena)}"
            )
        reason = self._why_on_the_heap(arena.members, arena.memory, obstacle)
        if arena.home is Home.HEAP and reason is not None:
            message += f"; it is on the heap, since {reason}"
        self._report.applied(arena.origin, message)

    def _peak_of(self, arena: Arena) -> str:
        """Names the op at which the most is live, and the largest buffers there."""
        order = arena.memory.order
        held = [Held(start, end, self._sizes.of(*size)) for start, end, size, _ in arena.pieces]
        total = Total(held)
        point = max((each.start for each in held), key=lambda at: self._sizes.of(total.at(at)))
        op = order.ops[bisect_left(order.ops, point, key=order.start_of)]
        owners: list[Operation] = []
        for chain in arena.chains:
            begun = [live for live in chain if live.bounds()[0] <= point] or chain
            owners.append(max(begun, key=LiveRange.bounds).temporary.alloc)
        owners += (each.anchor for each in arena.inner)
        live = [
            (self._sizes.of(each.size), owner)
            for each, owner in zip(held, owners, strict=True)
            if each.start <= point <= each.end
        ]
        live.sort(key=lambda each: -each[0])
        named = [f"{size_text(size)} from {position_of(at).short}" for size, at in live[:_SHOWN]]
        if len(live) > _SHOWN:
            named.append(f"{len(live) - _SHOWN} more")
        return (
            f"at most {size_text(self._sizes.of(total.at(point)))} are live at once, "
            f"at '{name_of(op)}' at {position_of(op).short}: {', '.join(named)}"
        )

    def _why_on_the_heap(
        self, members: Sequence[Member], memory: FunctionMemory, obstacle: str | None
    ) -> str | None:
        """None unless the heap was to be avoided."""
        if self._home not in (Home.GLOBAL, Home.ARGUMENT):
            return None
        if obstacle is not None:
            return obstacle
        sizes = [size for each in members for size in each.size]
        if not memory.sizes.is_known_on_entry(*sizes):
            return "its size is not known when the function is entered"
        if self._home is Home.GLOBAL and inputs_of(*sizes):
            return "its size is known only at run time"
        if unbounded_terms(*sizes):
            return "the function may check its size before it allocates, or not allocate at all"
        return "it is in another memory space, or in a region whose threads cannot share an arena"

    def finish(self) -> None:
        report = self._report
        report.summary["buffers_left"] = len(self._left)
        equal: dict[object, list[Operation]] = {}
        for alloc, (function, refusal) in self._left.items():
            equal.setdefault((function, refusal.cause, alloc in self.shortened), []).append(alloc)
        for allocs in equal.values():
            if len(allocs) > _SHOWN:
                self._add_left(allocs[0], f" (and {len(allocs) - 1} more like it)")
            else:
                for alloc in allocs:
                    self._add_left(alloc, "")
        for key, sizes in self._peaks.items():
            report.summary[key] = self._sizes.of(*sizes)
            if inputs_of(*sizes):
                report.notes.append(f"{key.replace('_', ' ')} = {_formula(sizes)}")
        if self._sizes.used:
            values = ", ".join(
                f"{name} = {size}" for name, size in sorted(self._sizes.used.items())
            )
            report.notes.insert(
                0, f"some sizes are known only at run time; the figures take {values}"
            )

    def _add_left(self, alloc: Operation, others: str) -> None:
        _, refusal = self._left[alloc]
        if alloc in self.shortened:
            message = f"buffer allocated late and freed early, but not planned: {refusal}{others}"
            self._report.applied(alloc, message)
        else:
            self._report.refused(alloc, f"buffer not planned: {refusal}{others}", refusal.blocker)


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def _formula(sizes: Iterable[Number]) -> str:
    first, *others = map(str, largest(sizes, _MAX_ALTERNATIVES, round_up=True))
    return f"max({', '.join([first, *others])})" if others else first
