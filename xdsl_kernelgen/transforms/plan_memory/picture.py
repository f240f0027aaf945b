"""What there is to draw of the memory of a function, whether or not it has been planned."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from xdsl_kernelgen.analysis.buffers import Access, BufferAnalysis, Root
from xdsl_kernelgen.analysis.buffers.ops import is_copy
from xdsl_kernelgen.analysis.buffers.views import Views
from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.analysis.symbols import symbol_name
from xdsl_kernelgen.transforms.plan_memory import figures
from xdsl_kernelgen.transforms.plan_memory.figures import GivenSizes
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory
from xdsl_kernelgen.transforms.utils.packing import Span, pack, peak


class Picture(NamedTuple):
    """The boxes of one panel of `--memory-plot`: program points across, and bytes up."""

    name: str = "no function"
    steps: Sequence[Point] = ()
    """The points of the ops that touch a buffer."""
    allocated: Sequence[tuple[Span, int]] = ()
    """Each allocation or arena, and an offset at which it could lie."""
    live: Sequence[tuple[Span, int]] = ()
    """The same from first to last access; for an arena, each view of it."""
    copies: Sequence[Point] = ()
    peak: int = 0
    lower_bound: int = 0
    unknown_sizes: Mapping[str, int] = {}
    """What each has been taken to be."""


def picture_of(module: ModuleOp, name: str | None = None, sizes: Sequence[int] = ()) -> Picture:
    """That of the function `name`, or else of the one whose own buffers have the highest peak."""
    analysis = BufferAnalysis(module)
    memories = (FunctionMemory(analysis.of(function)) for function in analysis.functions)
    pictures = [_picture(memory, GivenSizes(sizes)) for memory in memories]
    return max(pictures, key=lambda each: (each.name == name, each.peak), default=Picture())


def _picture(memory: FunctionMemory, sizes: GivenSizes) -> Picture:
    order, flow = memory.order, memory.buffers.flow
    boxes: list[tuple[Span, list[tuple[Span, int]]]] = []
    for each in memory.temporaries.values():
        whole = Span(order.start[each.alloc], figures.end_of(each), sizes.of(*each.size))
        if whole.size:
            boxes.append((whole, _joined(_parts(each.root, whole, memory, sizes))))
    for root in filter(_is_an_arena, [*flow.arguments.values(), *flow.globals.values()]):
        whole = Span(memory.body.start, memory.body.end, 0)
        parts = _joined(_parts(root, whole, memory, sizes))
        boxes.append((whole._replace(size=max(at + span.size for span, at in parts)), parts))
    spans = [whole for whole, _ in boxes]
    offsets = pack(spans)
    live = [
        (span, base + shift)
        for (_, parts), base in zip(boxes, offsets, strict=True)
        for span, shift in parts
    ]
    return Picture(
        f"@{symbol_name(memory.function)}",
        sorted(order.start[op] for op in flow.accesses if not isinstance(op, memref.DeallocOp)),
        [*zip(spans, offsets, strict=True)],
        live,
        [order.start[op] for op in flow.accesses if is_copy(op)],
        peak(spans),
        peak([span for span, _ in live]),
        sizes.used,
    )


def _is_an_arena(root: Root) -> bool:
    """Whether an argument or a global is used, and only through `memref.view`."""
    users = (use.operation for use in next(iter(root.values)).uses) if root.values else ()
    return bool(root.accesses and root.values) and all(
        isinstance(op, memref.ViewOp) for op in users
    )


def _parts(
    root: Root, whole: Span, memory: FunctionMemory, sizes: GivenSizes
) -> Iterator[tuple[Span, int]]:
    """The live range of each `memref.view` of the buffer, with its offset, and that of the rest."""
    order = memory.order
    by_view: dict[memref.ViewOp | None, list[Access]] = {}
    for access in sorted(root.accesses, key=lambda access: access.point):
        if not access.only_frees:
            view = _view_behind(access.buffer, memory.buffers.views)
            by_view.setdefault(view, []).append(access)
    for view, accesses in by_view.items():
        since = view or (root.op if root.is_local else None) or order.ops[0]
        start = order.start[order.outermost(accesses[0].op, since)]
        end = order.end(order.outermost(accesses[-1].op, since))
        if view is not None:
            size = sizes.of(memory.sizing.of_buffer(view, view.result) or 0)
            yield Span(start, end, size), _offset(view, memory, sizes)
        elif not root.is_forwarded or len(by_view) == 1:
            yield Span(start, end if root.is_private else whole.end, whole.size), 0


def _offset(view: memref.ViewOp, memory: FunctionMemory, sizes: GivenSizes) -> int:
    """Without its rounding. A loop's state is drawn in its first slot."""
    shift = view.byte_shift
    while isinstance(shift.owner, arith.AndIOp | arith.SelectOp):
        shift = shift.owner.rhs if isinstance(shift.owner, arith.SelectOp) else shift.owner.lhs
    offset = sizes.of(memory.sizes.at(view, shift))
    outer = _view_behind(view.source, memory.buffers.views)
    return offset if outer is None else offset + _offset(outer, memory, sizes)


def _view_behind(value: SSAValue | None, views: Views) -> memref.ViewOp | None:
    while value is not None:
        if isinstance(value.owner, memref.ViewOp):
            return value.owner
        value = views.source_of(value)
    return None


def _joined(parts: Iterable[tuple[Span, int]]) -> list[tuple[Span, int]]:
    """What an op writes in place goes on in the box of its input."""
    joined: list[tuple[Span, int]] = []
    for span, shift in sorted(parts, key=lambda part: (part[1], part[0])):
        if joined and joined[-1][1] == shift and span.start <= joined[-1][0].end:
            last = joined.pop()[0]
            span = Span(last.start, max(last.end, span.end), max(last.size, span.size))
        joined.append((span, shift))
    return joined
