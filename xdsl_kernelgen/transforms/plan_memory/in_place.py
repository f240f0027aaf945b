"""Finds the live ranges that share an offset, although they are live at the same point.

An elementwise op writes over an input that dies there. Each of its iterations reads an element
before it writes that one, and touches no other:

    linalg.exp ins(%a) outs(%b)      =>      %a and %b have the same offset
    ... no more use of %a ...

The buffers that the branches of one op yield share an offset too, since only one of them is made.
So do the second slot of a loop's state and the buffer that the loop starts with.
"""

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import AnyFloat, IntegerType
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.analysis.buffers import Access, is_elementwise
from xdsl_kernelgen.analysis.buffers.ops import takes_any_layout
from xdsl_kernelgen.analysis.sizes.polynomials import symbols_of
from xdsl_kernelgen.transforms.plan_memory.live_ranges import LiveRange
from xdsl_kernelgen.transforms.plan_memory.passed_on import first_states
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory, Temporary


def shared_offsets(
    ranges: Mapping[Temporary, Sequence[LiveRange]], memory: FunctionMemory
) -> list[list[LiveRange]]:
    """All the live ranges, in lists that each get one offset."""
    forwarded = {each.alloc: each for each in ranges if each.root.is_forwarded}
    chain_of = {live: [live] for each in forwarded.values() for live in ranges[each]}

    def join(first: LiveRange, other: LiveRange) -> None:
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
    return joined + _in_place_chains(rest)


def _in_place_chains(ranges: Sequence[LiveRange]) -> list[list[LiveRange]]:
    """The live ranges, in lists in which each is written over the one before it."""
    dying_at: dict[Operation, list[LiveRange]] = {}
    for live in ranges:
        # If its last user is in a loop that it is not in itself, that user reads it again.
        is_local = live.temporary.anchor is live.temporary.alloc and not live.temporary.state
        if is_local and live.accesses and live.accesses[-1].op.parent is live.definition.parent:
            dying_at.setdefault(live.accesses[-1].op, []).append(live)
    chain_of: dict[LiveRange, list[LiveRange]] = {}
    chains: list[list[LiveRange]] = []
    for new in sorted(ranges, key=LiveRange.bounds):
        candidates = dying_at.get(new.definition, [])
        old = next((each for each in candidates if _may_overwrite(new, each)), None)
        if old in chain_of:
            candidates.remove(old)
            chain_of[new] = chain_of[old]
        else:
            chain_of[new] = []
            chains.append(chain_of[new])
        chain_of[new].append(new)
    return chains


def is_in_place(old: LiveRange, new: LiveRange) -> bool:
    """Whether two live ranges that share an offset do so because one op reads and writes them."""
    return bool(old.accesses) and old.accesses[-1].op is new.definition


def _may_overwrite(new: LiveRange, old: LiveRange) -> bool:
    """`new` is made by the op that is the last to use `old`."""
    write = new.accesses[0]
    reads = [access for access in old.accesses if access.op is write.op]
    elements = (each.temporary.alloc.memref.type.element_type for each in (old, new))
    return (
        old is not new
        and takes_any_layout(write.op)  # A library may require its buffers to be apart.
        and _take_the_same_room(*elements)
        and symbols_of(old.temporary.size[0]) == symbols_of(new.temporary.size[0])
        and all(is_elementwise(read, write) and _is_to_all_of(read, old) for read in reads)
    )


def _is_to_all_of(access: Access, live: LiveRange) -> bool:
    buffers, root = live.temporary.buffers, live.temporary.root
    return access.buffer is not None and buffers.temporary_of(access.buffer) is root


def _take_the_same_room(left: Attribute, right: Attribute) -> bool:
    if isinstance(left, IntegerType | AnyFloat) and isinstance(right, IntegerType | AnyFloat):
        return left == right or left.bitwidth == right.bitwidth in (8, 16, 32, 64)
    return left == right
