"""What there is to draw of the memory of a function, whether or not it has been planned."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects import memref
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from xdsl_kernelgen.analysis.buffers.alignment import byte_size
from xdsl_kernelgen.analysis.buffers.carried import Carried
from xdsl_kernelgen.analysis.buffers.model import Access
from xdsl_kernelgen.analysis.buffers.ops import is_copy, view_source
from xdsl_kernelgen.analysis.buffers.roots import Buffers
from xdsl_kernelgen.analysis.buffers.summaries import CallGraph, Functions
from xdsl_kernelgen.analysis.order import Place
from xdsl_kernelgen.analysis.symbols import symbol_name
from xdsl_kernelgen.opdefs.facts import constant_int
from xdsl_kernelgen.transforms.plan_memory.heap import as_allocated
from xdsl_kernelgen.transforms.plan_memory.packing import Span, pack, peak
from xdsl_kernelgen.transforms.plan_memory.temporaries import Temporary, temporaries_of


class Picture(NamedTuple):
    name: str = "no function"
    steps: Sequence[Place] = ()
    """The places of the ops that touch a buffer."""
    allocated: Sequence[tuple[Span, int]] = ()
    """Each allocation of a static size, and an offset at which it could lie."""
    live: Sequence[tuple[Span, int]] = ()
    """The same from first to last access; for an arena, each view of it."""
    copies: Sequence[Place] = ()
    peak: int = 0
    lower_bound: int = 0


def picture_of(module: ModuleOp, name: str | None = None) -> Picture:
    """That of the function `name`, or else of the one whose own buffers have the highest peak."""
    pictures = [*map(_picture, Functions(CallGraph(module)).buffers.values())]
    return max(pictures, key=lambda each: (each.name == name, each.peak), default=Picture())


def _picture(buffers: Buffers) -> Picture:
    order = buffers.order
    temporaries = [each for each in temporaries_of(buffers) if each.size]
    spans = [as_allocated(each)._replace(alignment=1) for each in temporaries]
    offsets = pack(spans)
    parts = [
        (span, base + shift)
        for temporary, base in zip(temporaries, offsets, strict=True)
        for span, shift in _joined(_parts(temporary))
    ]
    return Picture(
        f"@{symbol_name(buffers.function)}",
        sorted(order.start[op] for op in buffers.accesses if not isinstance(op, memref.DeallocOp)),
        [*zip(spans, offsets, strict=True)],
        parts,
        [order.start[op] for op in buffers.accesses if is_copy(op)],
        peak(spans),
        peak([span for span, _ in parts]),
    )


def _parts(temporary: Temporary) -> Iterator[tuple[Span, int]]:
    """The live range of each `memref.view` of the buffer, with its offset, and that of the rest."""
    order, root = temporary.buffers.order, temporary.root
    accesses: dict[memref.ViewOp | None, list[Access]] = {}
    carried = Carried()
    for access in sorted(root.accesses, key=lambda access: access.at):
        if not access.only_frees:
            accesses.setdefault(_view_behind(access.buffer, carried), []).append(access)
    for view, (first, *later) in accesses.items():
        ops = (each.op for each in (first, (later or [first])[-1]))
        start, end = ((order.ancestors(op, view or temporary.alloc) or [op])[-1] for op in ops)
        is_local = root.is_private or view is not None
        until = order.end(end) if is_local else as_allocated(temporary).end
        size = byte_size(view.result.type) if view else temporary.size
        shift = constant_int(view.byte_shift) if view else 0
        yield Span(order.start[start], until, size or 0), shift or 0


def _view_behind(value: SSAValue | None, carried: Carried) -> memref.ViewOp | None:
    while value is not None and not isinstance(value.owner, memref.ViewOp):
        value = view_source(value) or carried.first_of(value)
    return value.owner if value is not None and isinstance(value.owner, memref.ViewOp) else None


def _joined(parts: Iterable[tuple[Span, int]]) -> list[tuple[Span, int]]:
    """What an op writes in place goes on in the box of its input."""
    joined: list[tuple[Span, int]] = []
    for span, shift in sorted(parts, key=lambda part: (part[1], part[0])):
        if joined and joined[-1][1] == shift and span.start <= joined[-1][0].end:
            last = joined.pop()[0]
            span = Span(last.start, max(last.end, span.end), max(last.size, span.size))
        joined.append((span, shift))
    return joined
