"""How an op runs its regions, and which values it passes through them."""

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects.builtin import DenseArrayBase, IntegerType
from xdsl.ir import BlockArgument, Operation, OpResult, Region, SSAValue, Use
from xdsl.traits import IsolatedFromAbove, RegionBranchOpTrait

from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import array_ints, int_attr
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.opdefs.facts import constant_int, parts, trait_of
from xdsl_kernelgen.opdefs.traits.regions import (
    Branches,
    Carried,
    CountedLoop,
    Forwards,
    Loop,
    RunsOnce,
    RunsRegions,
)


def how_regions_run(op: Operation) -> RunsRegions | None:
    """The trait of `op`, or one that says what its `RegionBranchOpInterface` does."""
    if (trait := trait_of(op, RunsRegions)) is not None:
        return trait
    if (interface := trait_of(op, RegionBranchOpTrait)) is None:
        return None
    for region in op.regions:
        if any(each.is_region for each in interface.successor_regions_from_region(op, region)):
            return Loop(carried=lambda _: [])
    # xDSL's interface does not say which operands become the results.
    return RunsRegions() if op.results else Branches()


def carried_by(op: Operation) -> Sequence[Carried] | None:
    """The values that a loop or a branch passes along.

    `None` for any other op, and for one that does not fit its trait, as one of an old version may.
    """
    trait = how_regions_run(op)
    if isinstance(trait, Loop):
        if not all(len(region.blocks) == 1 and region.block.last_op for region in op.regions):
            return None
        carried = trait.carried(op)
    elif isinstance(trait, RunsOnce):
        ends = (block.last_op for block in child_blocks(op))
        exits = [end for end in ends if end and not end.successors]
        if not isinstance(trait, Branches):  # Such as `scf.execute_region`, a block may not return.
            exits = [end for end in exits if end.operands]
        carried = [Carried(exits, [op.results])]
    else:
        return None
    return carried if all(map(_fits, carried)) else None


def _fits(carried: Carried) -> bool:
    count = len(carried.receivers[0])
    all_receive = all(len(values) == count for values in carried.receivers)
    return all_receive and all(len(op.operands) >= count for op in senders_of(carried))


def senders_of(carried: Carried) -> list[Operation]:
    """The ops that pass the values on, with its terminator in place of each region."""
    ops = (each.block.last_op if isinstance(each, Region) else each for each in carried.senders)
    return [op for op in ops if op is not None]


def passed_by(sender: Operation, carried: Carried) -> tuple[SSAValue, ...]:
    """The values that one of `senders_of(carried)` passes on, which are its last operands."""
    return operands_of(sender)[len(sender.operands) - len(carried.receivers[0]) :]


def senders_to(value: SSAValue) -> list[tuple[Operation, SSAValue]]:
    """The ops that pass `value` to a block or out of a region, each with what it passes.

    The list is empty unless all of them are known.
    """
    if isinstance(value, BlockArgument) and value.block.prev_block is not None:
        branches = dict.fromkeys(use.operation for use in value.block.uses)
        if not all(trait_of(each, Forwards) for each in branches):
            return []
        return [(op, source) for op in branches for source, to in _passed_by(op) if to is value]
    return [(op, op.operands[index]) for op, index in operands_sent_to(value)]


def operands_sent_to(value: SSAValue) -> list[tuple[Operation, int]]:
    """The operands that become `value`, if it is a result or an argument of an op with regions."""
    op = value.owner if isinstance(value.owner, Operation) else value.owner.parent_op()
    if op is None or not isinstance(value, OpResult | BlockArgument):
        return []
    for carried in carried_by(op) or ():
        for receivers in filter(None, carried.receivers):
            last: Any = receivers[-1]
            from_end = value.index - last.index - 1
            if last.owner is value.owner and -len(receivers) <= from_end < 0:
                return [(each, len(each.operands) + from_end) for each in senders_of(carried)]
    return []


def receivers_of(use: Use) -> list[SSAValue]:
    """The values that an operand becomes, if a loop, a branch or a terminator passes it on."""
    sender = use.operation
    if sender.successors:
        is_condition = use.index == 0 and sender.name != "cf.br"
        passed = () if is_condition else _passed_by(sender)
        return [target for source, target in passed if source is sender.operands[use.index]]
    op = sender if sender.regions else sender.parent_op()
    from_end = use.index - len(sender.operands)
    for carried in (carried_by(op) if op else None) or ():
        if sender in senders_of(carried) and -from_end <= len(carried.receivers[0]):
            return [receivers[from_end] for receivers in carried.receivers]
    return []


def _passed_by(branch: Operation) -> list[tuple[SSAValue, SSAValue]]:
    forwards = trait_of(branch, Forwards)
    flows = forwards.flows(branch) if forwards else ()
    return [pair for sources, targets in flows for pair in zip(sources, targets, strict=False)]


def can_capture(op: Operation) -> bool:
    """Whether the regions of `op` may use values from outside."""
    return not trait_of(op, IsolatedFromAbove)


def counter_values(loop: Operation) -> range | None:
    """The values that the counter of a loop takes, if its bounds are constants."""
    if loop.name == "affine.for":
        first, end = _affine_bound(loop, "lower", max), _affine_bound(loop, "upper", min)
        step = int_attr(loop, "step")
        return None if first is None or end is None or not step else range(first, end, step)
    trait = trait_of(loop, CountedLoop)
    if trait is None or trait.bounds is None:
        return None
    bounds = trait.bounds(loop)
    first, end, step = map(constant_int, bounds)
    if first is None or end is None or step is None:
        return None
    if loop.get_attr_or_prop("unsignedCmp") is not None:
        counter = bounds[0].type
        modulus = 1 << (counter.bitwidth if isinstance(counter, IntegerType) else 64)
        first, end, step = first % modulus, end % modulus, step % modulus
    return range(first, end, step) if step > 0 else None


def _affine_bound(loop: Operation, end: str, choose: Callable[[Sequence[int]], int]) -> int | None:
    bound: Any = loop.properties[f"{end}BoundMap"]
    is_constant = not (bound.data.num_dims or bound.data.num_symbols)
    return choose(bound.data.eval((), ())) if is_constant else None


def parallel_bounds(loop: Operation) -> list[tuple[int | None, ...]]:
    """The lower bound, upper bound and step of each counter of `scf.parallel` or `scf.forall`.

    Those that are not constants are `None`. For any other op the list is empty.
    """
    bounds: list[Sequence[int | None]] = []
    if loop.name == "scf.parallel":
        operands = parts(loop)
        for name in "lowerBound", "upperBound", "step":
            bounds.append([constant_int(value) for value in operands[name]])
    for name in "staticLowerBound", "staticUpperBound", "staticStep":
        listed = loop.properties.get(name)
        if isinstance(listed, DenseArrayBase):
            bounds.append(layouts.known(array_ints(listed)))
    return list(zip(*bounds, strict=True))


def parallel_ranges(loop: Operation) -> list[range] | None:
    """The values of each counter of a parallel loop, if all its bounds are constants."""
    ranges = []
    for lower, upper, step in parallel_bounds(loop):
        if lower is None or upper is None or step is None or step <= 0:
            return None
        ranges.append(range(lower, upper, step))
    return ranges or None


def first_value(counter: SSAValue) -> SSAValue | int | None:
    """What the counter of a loop starts with. From there it only grows."""
    loop = counter.block.parent_op() if isinstance(counter, BlockArgument) else None
    if loop is None or not isinstance(counter, BlockArgument):
        return None
    bounds = parallel_bounds(loop)
    if counter.index < len(bounds):
        return bounds[counter.index][0]
    if counter.index or loop.get_attr_or_prop("unsignedCmp") is not None:
        return None
    if loop.name == "affine.for":
        return _affine_bound(loop, "lower", max)
    return loop.operands[0] if loop.name == "scf.for" else None


def is_counter(value: SSAValue) -> bool:
    loop = value.block.parent_op() if isinstance(value, BlockArgument) else None
    if loop is None or not isinstance(value, BlockArgument):
        return False
    return value.index < (1 if trait_of(loop, CountedLoop) else len(parallel_bounds(loop)))


def trip_count(lower: int, upper: int, step: int) -> int:
    """`len(range(lower, upper, step))`, also where that would overflow."""
    return max(-((lower - upper) // step), 0)
