"""What a function is expected to hold on the heap, for the summary and to compare two plans.

These are estimates, unlike the bounds in `allocations`. A buffer that nothing frees is taken to be
freed where MLIR's deallocation pipeline would, and a parallel loop to run in one thread.
"""

from collections.abc import Container, Iterable, Iterator, Sequence

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import BlockArgument, Operation

from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.analysis.sizes.polynomials import Number, Symbol
from xdsl_kernelgen.analysis.sizes.symbols import TYPICAL_SIZE, evaluated, joined
from xdsl_kernelgen.transforms.plan_memory.arena import Arena
from xdsl_kernelgen.transforms.plan_memory.heap import Held
from xdsl_kernelgen.transforms.plan_memory.layout import upper_bound
from xdsl_kernelgen.transforms.plan_memory.temporaries import Temporary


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


def of_arena(arena: Arena, *, padded: bool = False) -> Held:
    """With `padded`, the alignment is added, which MLIR allocates on top of the size."""
    size = joined(arena.size) + (arena.alignment if padded else 0)
    return Held(arena.start, max(arena.start, arena.end), size)


def live_in(arena: Arena) -> Iterator[Held]:
    """The live ranges of its temporaries, and of those of its parallel loops."""
    for each in arena.with_slices():
        for start, end, size, _ in each.pieces[: len(each.chains)]:
            yield Held(start, end, joined(size))


def allocated(
    temporaries: Iterable[Temporary],
    *,
    padded: bool = False,
    shortened: Container[Temporary] = (),
    freed_early: Container[Temporary] = (),
) -> list[Held]:
    """Those that are `shortened` are allocated late and freed early."""
    held: list[Held] = []
    results: dict[Operation, list[Held]] = {}
    for each in temporaries:
        order, size = each.memory.order, each.size[0] + (each.alignment if padded else 0)
        start, end = order.start[each.first_user if each in shortened else each.alloc], end_of(each)
        if each.frees and (each in shortened or each in freed_early):
            end = order.end(each.last_user)
        if each.state is not None:  # The loop also holds that of the iteration before.
            held.append(Held(each.state.start, each.state.end, size))
        if alternatives := each.memory.alternatives.get(each.alloc):
            assert each.alloc.parent is not None
            leaves = order.block_end(each.alloc.parent)
            results.setdefault(alternatives[0], []).append(Held(leaves, end, size))
            end = leaves
        held.append(Held(start, max(start, end), size))
    for group in results.values():  # Only one of the branches has run.
        starts, ends, sizes = zip(*group, strict=True)
        if max(starts) < max(ends):
            held.append(Held(max(starts) + 1, max(ends), joined(upper_bound(sizes))))
    return held


def needed(temporaries: Iterable[Temporary], movable: Container[Temporary]) -> list[Held]:
    """As `allocated`, but those that are `movable` count from their first use to their last."""
    held, others = [], []
    for each in temporaries:
        if each in movable:
            start, end = (
                each.memory.order.start[each.first_user],
                each.memory.order.end(each.last_user),
            )
            held.append(Held(start, max(start, end), each.size[0]))
        else:
            others.append(each)
    return held + allocated(others)


def end_of(temporary: Temporary) -> Point:
    """Its last free, or else the end of the blocks that it is in."""
    order, root = temporary.memory.order, temporary.root
    if temporary.frees:
        return max(order.start[temporary.frees[-1]], order.end(temporary.anchor))
    if not root.is_private:
        return temporary.memory.body.end
    return max(temporary.memory.scopes.around(temporary.anchor).end, order.end(temporary.anchor))
