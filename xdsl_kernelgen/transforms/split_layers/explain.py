"""The remarks and the summary of `tfl-split-layers`."""

from xdsl.ir import Operation

from xdsl_kernelgen.ir.locations import name_of, position_of
from xdsl_kernelgen.remarks import Report, size_text
from xdsl_kernelgen.transforms.split_layers.layers import NAMES
from xdsl_kernelgen.transforms.split_layers.plan import Measured, SplitPlanner
from xdsl_kernelgen.transforms.split_layers.search import Choice
from xdsl_kernelgen.transforms.utils.micro_arena import Placement

_NO_GAIN = "more strips would save too little, or exceed max-extra-work"


def _peak(planner: SplitPlanner, choice: Choice) -> tuple[Operation, str] | None:
    """The op at which the most bytes are still live, and why they are not fewer."""
    split = {layer.op: each for each in choice.splits() for layer in each.stack.layers}
    live = dict(zip(planner.ops, planner.live, strict=True))
    live |= {op: each.cost.peak for op, each in split.items()}
    if not live:
        return None
    op = max(live, key=lambda op: (live[op], op in planner.refusals))
    if op not in split:
        cause = planner.obstacle(op) or _NO_GAIN
    elif live[op] == split[op].stack.floor:
        op, cause = split[op].stack.layers[-1].op, "its strips are live beside their concatenation"
    else:
        cause = _NO_GAIN
    return op, f"{size_text(choice.cost.peak)} are live at the peak, and {cause}"


def nearest(planner: SplitPlanner, found: Measured) -> str:
    """How near the pass came to a budget."""
    text = f"the least that it found is {found.arena}, from {planner.unsplit.arena}"
    if peak := _peak(planner, found.choice):
        op, cause = peak
        text += f"; at '{name_of(op)}' at {position_of(op).short}, {cause}"
    return text


def add_remarks(report: Report, planner: SplitPlanner, choice: Choice, is_done: bool) -> None:
    """`is_done` says that a budget is met, so that nothing stands in the way any more."""
    for stack, strips, cost in choice.splits():
        first, last = stack.layers[0].op, stack.layers[-1].op
        which = "it runs"
        if first is not last:
            which = f"the {len(stack.layers)} layers up to '{name_of(last)}' at"
            which += f" {position_of(last).short} run"
        sizes = f"{size_text(cost.peak)} live instead of {size_text(stack.peak)}"
        report.applied(first, f"split: {which} in {len(strips)} strips, with {sizes}")
    if is_done or not (peak := _peak(planner, choice)):
        return
    report.refused(peak[0], f"{'not split further' if choice.last else 'not split'}: {peak[1]}")
    for op, refusal in planner.refusals.items():
        if op is not peak[0] and op.name in NAMES:
            report.refused(op, f"not split: {refusal}")


def add_summary(
    report: Report, planner: SplitPlanner, found: Measured, before: Placement, after: Placement
) -> None:
    splits, work = found.choice.splits(), found.choice.cost.work
    report.summary.update(
        layers_split=sum(len(each.stack.layers) for each in splits),
        arena_bytes_before=before.arena,
        arena_bytes_after=after.arena,
        extra_multiply_adds=max(work, 0),
    )
    if work > 0:
        report.notes.append(f"the convolutions do {work / planner.work:.1%} more work")
    if after.plan and after is not before:
        report.notes.append("the model has a new plan, since the runtime's own needs too much")
    elif found.arena < after.arena:
        report.notes.append(f"tfl-plan-arena lowers the arena to {found.arena} bytes")
    present = {op.name for op in planner.ops}
    added = [name for name in ("Slice", "Concatenation") if f"tfl.{name.lower()}" not in present]
    if splits and added:
        calls = " and ".join(f"{name.upper()} with Add{name}()" for name in added)
        report.notes.append(f"the op resolver must now register {calls}")
