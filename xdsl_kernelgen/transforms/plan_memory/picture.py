"""What there is to draw of the memory of a function, whether or not it has been planned."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects import memref
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from xdsl_kernelgen.analysis.buffers import Access, BufferAnalysis, FunctionBuffers
from xdsl_kernelgen.analysis.buffers.ops import is_copy
from xdsl_kernelgen.analysis.buffers.views import Views
from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.analysis.symbols import symbol_name
from xdsl_kernelgen.ir.sizes import byte_size
from xdsl_kernelgen.opdefs.facts import constant_int
from xdsl_kernelgen.transforms.plan_memory.packing import Span, pack, peak
from xdsl_kernelgen.transforms.plan_memory.temporaries import Temporary, temporaries_of


class Picture(NamedTuple):
    """The boxes of one panel of `--memory-plot`: program points across, and bytes up."""

    name: str = "no function"
    steps: Sequence[Point] = ()
    """The points of the ops that touch a buffer."""
    allocated: Sequence[tuple[Span, int]] = ()
    """Each allocation of a static size, and an offset at which it could lie."""
    live: Sequence[tuple[Span, int]] = ()
    """The same from first to last access; for an arena, each view of it."""
    copies: Sequence[Point] = ()
    peak: int = 0
    lower_bound: int = 0


def picture_of(module: ModuleOp, name: str | None = None) -> Picture:
    """That of the function `name`, or else of the one whose own buffers have the highest peak."""
    analysis = BufferAnalysis(module)
    pictures = [_picture(analysis.of(function)) for function in analysis.functions]
    return max(pictures, key=lambda each: (each.name == name, each.peak), default=Picture())


def _picture(buffers: FunctionBuffers) -> Picture:
    order, users = buffers.order, buffers.flow.accesses
    temporaries = [each for each in temporaries_of(buffers) if each.size]
    spans = [each.allocated_span()._replace(alignment=1) for each in temporaries]
    offsets = pack(spans)
    parts = [
        (span, base + shift)
        for temporary, base in zip(temporaries, offsets, strict=True)
        for span, shift in _joined(_parts(temporary))
    ]
    return Picture(
        f"@{symbol_name(buffers.function)}",
        sorted(order.start[op] for op in users if not isinstance(op, memref.DeallocOp)),
        [*zip(spans, offsets, strict=True)],
        parts,
        [order.start[op] for op in users if is_copy(op)],
        peak(spans),
        peak([span for span, _ in parts]),
    )


def _parts(temporary: Temporary) -> Iterator[tuple[Span, int]]:
    """The live range of each `memref.view` of the buffer, with its offset, and that of the rest."""
    order, root = temporary.buffers.order, temporary.root
    by_view: dict[memref.ViewOp | None, list[Access]] = {}
    for access in sorted(root.accesses, key=lambda access: access.point):
        if not access.only_frees:
            view = _view_behind(access.buffer, temporary.buffers.views)
            by_view.setdefault(view, []).append(access)
    for view, accesses in by_view.items():
        start = order.start[order.outermost(accesses[0].op, view or temporary.alloc)]
        end = order.end(order.outermost(accesses[-1].op, view or temporary.alloc))
        if view is not None:
            size, offset = byte_size(view.result.type), constant_int(view.byte_shift)
            yield Span(start, end, size or 0), offset or 0
        else:
            end = end if root.is_private else temporary.allocated_span().end
            yield Span(start, end, temporary.size or 0), 0


def _view_behind(value: SSAValue | None, views: Views) -> memref.ViewOp | None:
    while value is not None:
        if isinstance(value.owner, memref.ViewOp):
            return value.owner
        value = views.source_of(value)
    return None


def _joined(parts: Iterable[tuple[Span, int]]) -> list[tuple[Span, int]]:
    """What an op writes in point goes on in the box of its input."""
    joined: list[tuple[Span, int]] = []
    for span, shift in sorted(parts, key=lambda part: (part[1], part[0])):
        if joined and joined[-1][1] == shift and span.start <= joined[-1][0].end:
            last = joined.pop()[0]
            span = Span(last.start, max(last.end, span.end), max(last.size, span.size))
        joined.append((span, shift))
    return joined
