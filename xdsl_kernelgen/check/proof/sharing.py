"""How buffers share memory, in a form that can be compared between the two programs."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence

from xdsl_kernelgen.check.executor.memory import Buffer, RuntimeAllocation
from xdsl_kernelgen.check.proof.memory import TermMemory, is_outside


def _relative_placement(a: Buffer, b: Buffer) -> Hashable:
    if a.placement == b.placement:
        return "the same elements"
    return b.start - a.start, a.strides, b.strides, a.element, b.element


def overlaps(
    memory: TermMemory,
    written: Mapping[int, Buffer],
    used: Mapping[int, Buffer],
    harmless: Collection[tuple[int, int]] = (),
) -> Iterator[Hashable]:
    """How each `written` buffer lies over the others that are `used`, if it does or may."""
    for i, target in written.items():
        for j, other in used.items():
            if i == j or (i, j) in harmless:
                continue
            if memory.may_overlap(target.allocation, other.allocation):
                labels = target.allocation.label, other.allocation.label
                yield i, j, labels, target.placement, other.placement
            elif target.overlaps(other):
                yield i, j, _relative_placement(target, other)


def identities(buffers: Sequence[Buffer]) -> Hashable:
    """What code that keeps or frees these buffers can tell about them, besides their contents."""
    found: list[Hashable] = []
    first_in: dict[RuntimeAllocation, int] = {}
    for position, buffer in enumerate(buffers):
        allocation = buffer.allocation
        first = first_in.setdefault(allocation, position)
        if not allocation.writable:
            found.append("a constant")
        elif is_outside(allocation):
            found.append((allocation.label, buffer.placement))
        else:
            placement = _relative_placement(buffers[first], buffer)
            found.append((allocation.owner, buffer.base, first, placement))
    return tuple(found)
