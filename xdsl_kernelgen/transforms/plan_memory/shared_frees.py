"""Buffers that one op may free go into arenas all together, or not at all.

%either = arith.select %p, %a, %b
memref.dealloc %either                  If only `%a` had moved, this could neither go nor stay.
"""

from collections.abc import Container
from typing import NamedTuple

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import Root
from xdsl_kernelgen.analysis.traversal import postorder
from xdsl_kernelgen.transforms.plan_memory.arena import Member
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory, Temporary
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class _Group(NamedTuple):
    temporaries: list[Temporary]
    has_other_buffers: bool
    """Whether it also has one that is no temporary, such as an argument."""
    free: Operation

    def refusals(self) -> dict[Member, Refusal]:
        reason = Refusal("{op} at {at} may free it, or a buffer that is in no arena", self.free)
        return dict.fromkeys(self.temporaries, reason)


class SharedFrees:
    """The groups of one function's buffers that are linked by their frees."""

    def __init__(self, memory: FunctionMemory) -> None:
        frees = memory.frees
        links = [(roots, op) for op, roots in frees.roots_of.items() if len(roots) > 1]
        compared = [each.root for each in memory.temporaries.values() if each.address_takers]
        if compared and (decided := frees.decided_by_addresses):
            freed = [root for op in decided for root in frees.roots_of[op]]
            links.append((freed + compared, decided[0]))
        partners: dict[Root, list[Root]] = {}
        for (first, *others), _ in links:
            partners.setdefault(first, []).extend(others)
            for other in others:
                partners.setdefault(other, []).append(first)

        self._groups: list[_Group] = []
        seen: set[Root] = set()
        for (first, *_), free in links:
            if first not in seen:
                roots = postorder([first], lambda root: partners[root])
                seen.update(roots)
                found = [memory.temporaries[r.op] for r in roots if r.op in memory.temporaries]
                self._groups.append(_Group(found, len(found) < len(roots), free))

    def stranded_by(self, left: Container[Member]) -> dict[Member, Refusal]:
        """The temporaries that are not `left`, but share a free with a buffer that is."""
        stranded: dict[Member, Refusal] = {}
        for group in self._groups:
            if group.has_other_buffers or any(each in left for each in group.temporaries):
                stranded |= group.refusals()
        return {each: reason for each, reason in stranded.items() if each not in left}

    def everything(self) -> dict[Member, Refusal]:
        return {each: why for group in self._groups for each, why in group.refusals().items()}
