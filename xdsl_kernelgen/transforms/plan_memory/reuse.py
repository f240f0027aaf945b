"""`arena=none`: temporaries of one type take turns in one buffer, and there is no `memref.view`.

%a = memref.alloc() : memref<4xf32>             %a = memref.alloc() : memref<4xf32>
... %a is read for the last time ...     =>     ...
%b = memref.alloc() : memref<4xf32>             ... %a in place of %b ...
"""

from collections.abc import Hashable, Sequence
from heapq import heappop, heappush

from xdsl_kernelgen.analysis.buffers.ops import defining_op
from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.analysis.sizes.polynomials import symbols_of
from xdsl_kernelgen.transforms.plan_memory.arena import Arena, Home, Member
from xdsl_kernelgen.transforms.plan_memory.in_place import in_place_chains
from xdsl_kernelgen.transforms.plan_memory.live_ranges import live_ranges_of
from xdsl_kernelgen.transforms.plan_memory.scopes import Scope
from xdsl_kernelgen.transforms.plan_memory.temporaries import FunctionMemory, Temporary
from xdsl_kernelgen.transforms.utils.refusal import Refusal


def require_reusable(temporary: Temporary) -> None:
    """MLIR's `-affine-loop-fusion` would not see that a view overlaps the buffer's other uses."""
    if not temporary.is_plain:
        raise Refusal("it is passed on or freed conditionally, which takes an arena")
    if len(temporary.root.values) > 1:
        _, view, *_ = temporary.root.values
        raise Refusal("{op} at {at} gives it another name", defining_op(view))
    if set(symbols_of(temporary.size[0])) != {
        s for size in temporary.shape for s in symbols_of(size)
    }:
        raise Refusal("its size may differ from one iteration to the next")


def typed_buffers(members: Sequence[Member], scope: Scope, memory: FunctionMemory) -> list[Arena]:
    """As few as the live ranges allow. Each starts with the first temporary that uses it."""
    by_type: dict[Hashable, list[Temporary]] = {}
    for each in members:
        assert isinstance(each, Temporary)
        by_type.setdefault((each.alloc.memref.type, each.shape), []).append(each)
    buffers: list[list[Temporary]] = []
    for temporaries in by_type.values():
        ranges = [live for each in temporaries for live in live_ranges_of(each, may_split=False)]
        in_use: list[tuple[Point, int]] = []
        for chain in in_place_chains(ranges):
            (start, _), (_, end) = chain[0].bounds(), chain[-1].bounds()
            if in_use and in_use[0][0] < start:
                _, number = heappop(in_use)
            else:
                number = len(buffers)
                buffers.append([])
            buffers[number] += (live.temporary for live in chain)
            heappush(in_use, (end, number))
    return [Arena(each, scope, memory, Home.TYPED_BUFFER) for each in buffers]
