"""The remarks and the summary of `plan-memory`."""

from collections.abc import Iterable, Sequence

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.sizes.polynomials import Number, inputs_of, largest
from xdsl_kernelgen.analysis.sizes.symbols import unbounded_terms
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.plan_memory.arena import Arena, Home, Member
from xdsl_kernelgen.transforms.plan_memory.arena_remark import describe
from xdsl_kernelgen.transforms.plan_memory.figures import GivenSizes
from xdsl_kernelgen.transforms.plan_memory.plan import MemoryPlan
from xdsl_kernelgen.transforms.plan_memory.program import ModulePlan
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory
from xdsl_kernelgen.transforms.utils.refusal import Refusal

_TOTALS = """buffers_planned buffers_left ops_in_place peak_bytes_before peak_bytes_after
    lower_bound_bytes"""
_MAX_EQUAL_REMARKS = 3
_MAX_ALTERNATIVES = 8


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
        if self._report.is_wanted:
            message = describe(arena, self._sizes)
            reason = self._why_on_the_heap(arena.members, arena.memory, obstacle)
            if arena.home is Home.HEAP and reason is not None:
                message += f"; it is on the heap, since {reason}"
            self._report.applied(arena.origin, message)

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
            if len(allocs) > _MAX_EQUAL_REMARKS:
                self._add_left(allocs[0], f" (and {len(allocs) - 1} more like it)")
            else:
                for alloc in allocs:
                    self._add_left(alloc, "")
        for key, sizes in self._peaks.items():
            report.summary[key] = self._sizes.of(*sizes)
            if inputs_of(*sizes):
                report.notes.append(f"{key.replace('_', ' ')} = {_formula(sizes)}")
        if used := sorted(self._sizes.used.items()):
            values = ", ".join(f"{name} = {size}" for name, size in used)
            note = f"some sizes are known only at run time; the figures take {values}"
            report.notes.insert(0, note)

    def _add_left(self, alloc: Operation, others: str) -> None:
        _, refusal = self._left[alloc]
        if alloc in self.shortened:
            message = f"buffer allocated late and freed early, but not planned: {refusal}{others}"
            self._report.applied(alloc, message)
        else:
            self._report.refused(alloc, f"buffer not planned: {refusal}{others}", refusal.blocker)


def _formula(sizes: Iterable[Number]) -> str:
    first, *others = map(str, largest(sizes, _MAX_ALTERNATIVES, round_up=True))
    return f"max({', '.join([first, *others])})" if others else first
