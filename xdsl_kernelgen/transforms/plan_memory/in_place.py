"""Finds the live ranges that share an offset, although they are live at the same point.

An elementwise op or loop nest writes over an input that dies there. It reads each element before it
writes that one:

    linalg.exp ins(%a) outs(%b)      =>      %a and %b have the same offset
    ... no more use of %a ...

The buffers that the branches of one op yield share an offset too, since only one of them is made.
So do the second slot of a loop's state and the buffer that the loop starts with.
"""

from collections.abc import Mapping, Sequence

from xdsl_kernelgen.analysis.sizes.polynomials import symbols_of
from xdsl_kernelgen.transforms.plan_memory.live_ranges import PlannedRange
from xdsl_kernelgen.transforms.plan_memory.passed_on import first_states
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory, Temporary
from xdsl_kernelgen.transforms.utils.live_ranges import written_in_place


def shared_offsets(
    ranges: Mapping[Temporary, Sequence[PlannedRange]], memory: FunctionMemory
) -> list[list[PlannedRange]]:
    """All the live ranges, in lists that each get one offset."""
    forwarded = {each.alloc: each for each in ranges if each.root.is_forwarded}
    chain_of = {live: [live] for each in forwarded.values() for live in ranges[each]}

    def join(first: PlannedRange, other: PlannedRange) -> None:
        chain_of[first] += chain_of.pop(other)

    for each in forwarded.values():
        partners = memory.alternatives.get(each.alloc, ())
        first = next((forwarded[alloc] for alloc in partners if alloc in forwarded), each)
        # One slot is enough only for a state that no other allocation replaces.
        has_one_slot = each.state is not None and each.state.slots == 1
        if first is not each and first.state == each.state and not has_one_slot:
            for pair in zip(ranges[first], ranges[each], strict=True):
                join(*pair)
    for each in forwarded.values():
        if each.state is not None and each.state.slots == 2 and ranges[each][1] in chain_of:
            for alloc in first_states(each.state, each.root, memory.buffers):
                own = ranges[forwarded[alloc]] if alloc in forwarded else ()
                if own and own[0].temporary.state is None and own[0] in chain_of:
                    join(ranges[each][1], own[0])
                    break

    joined = [chain for chain in chain_of.values() if len(chain) > 1]
    taken = {live for chain in joined for live in chain}
    rest = [live for each in ranges.values() for live in each if live not in taken]
    return joined + _in_place_chains(rest, memory)


def _in_place_chains(
    ranges: Sequence[PlannedRange], memory: FunctionMemory
) -> list[list[PlannedRange]]:
    """The live ranges, in lists in which each is written over the one before it."""
    in_order = sorted(ranges, key=PlannedRange.bounds)
    # What a loop or a branch passes on may be read again after its last access in the text.
    local = (r for r in ranges if r.temporary.anchor is r.temporary.alloc and not r.temporary.state)
    replaced = written_in_place(memory.buffers, in_order, local, _take_the_same_bounds)
    chain_of: dict[PlannedRange, list[PlannedRange]] = {}
    chains: list[list[PlannedRange]] = []
    for new in in_order:
        if replaced.get(new) in chain_of:
            chain_of[new] = chain_of[replaced[new]]
        else:
            chain_of[new] = []
            chains.append(chain_of[new])
        chain_of[new].append(new)
    return chains


def _take_the_same_bounds(new: PlannedRange, old: PlannedRange) -> bool:
    return symbols_of(old.temporary.size[0]) == symbols_of(new.temporary.size[0])


def is_in_place(old: PlannedRange, new: PlannedRange) -> bool:
    """Whether two live ranges that share an offset do so because one op reads and writes them."""
    order = new.temporary.memory.order
    return bool(old.accesses) and order.contains(new.definition, old.accesses[-1].op)
