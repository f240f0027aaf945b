"""`--memory-plot`: the memory of a function or a model, before and after the passes."""

import io
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator
from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.diagnostics import KernelgenError, Position
from xdsl_kernelgen.formats import files
from xdsl_kernelgen.remarks import size_text
from xdsl_kernelgen.transforms.plan_memory.picture import Picture, picture_of
from xdsl_kernelgen.transforms.utils.micro_arena import MicroArena, is_tflite
from xdsl_kernelgen.transforms.utils.packing import Span, peak
from xdsl_kernelgen.transforms.utils.refusal import Refusal

_ALLOCATED = {"facecolor": "#e3e8ee", "edgecolor": "#b6c0cb", "linewidth": 0.3}
_LIVE = {"facecolor": "#3f7cb8", "edgecolor": "#17344f", "linewidth": 0.3}
_PEAK, _BOUND, _COPY = "#222222", "#1a8a4a", "#d1490e"
_SIZES_SHOWN = 6
_COPYING_OPS = "tfl.slice", "tfl.concatenation"


def write(path: str, before: ModuleOp, after: ModuleOp, sizes: Sequence[int]) -> None:
    suffix = Path(path).suffix[1:].lower()
    if suffix not in Figure().canvas.get_supported_filetypes():
        message = "the name of a plot must end in a format, such as .png, .svg or .pdf"
        raise KernelgenError(message, Position(path, 0, 0))
    if is_tflite(before):
        first, second = _arena_picture(before, path), _arena_picture(after, path)
    else:
        first = picture_of(before, sizes=sizes)
        second = picture_of(after, first.name, sizes)
    image = io.BytesIO()
    draw(first, second).savefig(image, format=suffix)
    files.write_atomically(path, [image.getvalue()])


def _arena_picture(module: ModuleOp, path: str) -> Picture:
    """The head of a model's arena, with each buffer where tflite-micro puts it."""
    try:
        arena = MicroArena(module)
    except Refusal as refusal:
        raise KernelgenError(f"cannot draw this model: {refusal}", Position(path, 0, 0)) from None
    boxes = [*zip(arena.spans, arena.current.offsets, strict=True)]
    operators = arena.model.operators
    copies = [each.point for each in operators if each.op.name in _COPYING_OPS]
    steps, head = [each.point for each in operators], arena.current.head
    bound = min(peak(arena.spans), head)
    return Picture("activations", steps, boxes, boxes, copies, head, bound)


def draw(before: Picture, after: Picture) -> Figure:
    """Draw two panels. Each has its own scale, or the lower one would often be a thin strip."""
    figure = Figure(figsize=(11, 7), dpi=110, layout="constrained")
    panels = figure.subplots(2)
    for axes, picture, when in zip(panels, (before, after), ("Before", "After"), strict=True):
        _draw_panel(axes, picture)
        sizes = f"peak {size_text(picture.peak)}, at most {size_text(picture.lower_bound)} live"
        counts = f"allocations: {len(picture.allocated)}, copies: {len(picture.copies)}"
        axes.set_title(f"{when}: {picture.name}, {sizes}; {counts}", loc="left", parse_math=False)
    label = "ops that touch a buffer, in the order of the text"
    if unknown := sorted(before.unknown_sizes.items())[:_SIZES_SHOWN]:
        label += "\ndynamic sizes: " + ", ".join(f"{name} = {size}" for name, size in unknown)
    panels[-1].set_xlabel(label)
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=5, frameon=False)
    return figure


def _draw_panel(axes: Any, picture: Picture) -> None:
    def step(point: Point) -> int:
        return bisect_left(picture.steps, point)

    def boxes(placed: Sequence[tuple[Span, int]], label: str, style: dict[str, Any]) -> None:
        drawn = placed or [(Span(0, 0, 0), 0)]  # So that the legend has it.
        starts = [step(span.start) for span, _ in drawn]
        widths = [step(span.end + 1) - step(span.start) for span, _ in drawn]
        sizes, offsets = [span.size for span, _ in drawn], [offset for _, offset in drawn]
        axes.bar(starts, sizes, widths, offsets, align="edge", label=label, **style)

    boxes(picture.allocated, "allocated", _ALLOCATED)
    boxes(picture.live, "live", _LIVE)
    axes.axhline(picture.peak, color=_PEAK, linewidth=1.2, label="peak")
    axes.axhline(picture.lower_bound, color=_BOUND, linestyle="--", label="lower bound")
    top = max([picture.peak, *(at + span.size for span, at in picture.allocated), 1])
    steps = [step(point) + 0.5 for point in picture.copies]
    axes.plot(steps, [1.05 * top] * len(steps), "v", color=_COPY, markersize=4, label="copy")
    axes.set(xlim=(0, max(len(picture.steps), 1)), ylim=(0, 1.1 * top))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(EngFormatter("B"))
    axes.spines[["top", "right"]].set_visible(False)
