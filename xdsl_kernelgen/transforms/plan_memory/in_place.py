"""An elementwise op writes over an input that dies there.

    linalg.exp ins(%a) outs(%b)      =>      %a and %b have the same offset
    ... no more use of %a ...

Each iteration of the op reads an element before it writes that one, and touches no other.
"""

from collections.abc import Sequence

from xdsl.dialects.builtin import AnyFloat, IntegerType
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.analysis.buffers import Access, is_elementwise
from xdsl_kernelgen.analysis.buffers.ops import takes_any_layout
from xdsl_kernelgen.transforms.plan_memory.live_ranges import LiveRange


def in_place_chains(ranges: Sequence[LiveRange]) -> list[list[LiveRange]]:
    """All the live ranges, in lists in which each is written over the one before it."""
    dying_at: dict[Operation, list[LiveRange]] = {}
    for live in ranges:
        # If its last user is in a loop that it is not in itself, that user reads it again.
        if live.accesses and live.accesses[-1].op.parent is live.definition.parent:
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


def _may_overwrite(new: LiveRange, old: LiveRange) -> bool:
    """`new` is made by the op that is the last to use `old`."""
    write = new.accesses[0]
    reads = [access for access in old.accesses if access.op is write.op]
    elements = (each.temporary.alloc.memref.type.element_type for each in (old, new))
    return (
        old is not new
        and takes_any_layout(write.op)  # A library may require its buffers to be apart.
        and _take_the_same_room(*elements)
        and all(is_elementwise(read, write) and _is_to_all_of(read, old) for read in reads)
    )


def _is_to_all_of(access: Access, live: LiveRange) -> bool:
    buffers, root = live.temporary.buffers, live.temporary.root
    return access.buffer is not None and buffers.temporary_of(access.buffer) is root


def _take_the_same_room(left: Attribute, right: Attribute) -> bool:
    if isinstance(left, IntegerType | AnyFloat) and isinstance(right, IntegerType | AnyFloat):
        return left == right or left.bitwidth == right.bitwidth in (8, 16, 32, 64)
    return left == right
