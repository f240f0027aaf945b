"""`arena=none`: temporaries of one type take turns in one buffer, and there is no `memref.view`.

%a = memref.alloc() : memref<4xf32>             %a = memref.alloc() : memref<4xf32>
... %a is read for the last time ...     =>     ...
%b = memref.alloc() : memref<4xf32>             ... %a in place of %b ...

MLIR 22's `-affine-loop-fusion` may fuse the last reader of `%a` into the first writer of `%b`, and
miss that this overwrites what is still to be read. A store between the two stops it.
"""

from collections.abc import Hashable, Sequence
from heapq import heappop, heappush

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IndexType, IntegerAttr, IntegerType
from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint

from xdsl_kernelgen.analysis.buffers.ops import defining_op
from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.ir.attributes import INDEX
from xdsl_kernelgen.ir.edits import insert_like
from xdsl_kernelgen.ir.elements import element_count
from xdsl_kernelgen.transforms.plan_memory.arena import Arena, Home, Member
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
    if not temporary.is_exact:
        raise Refusal("its size may differ from one iteration to the next")


def typed_buffers(members: Sequence[Member], scope: Scope, memory: FunctionMemory) -> list[Arena]:
    """As few as the live ranges allow. Each starts with the first temporary that uses it."""
    by_type: dict[Hashable, list[Temporary]] = {}
    for each in members:
        assert isinstance(each, Temporary)
        by_type.setdefault((each.alloc.memref.type, each.shape), []).append(each)
    buffers: list[list[Temporary]] = []
    for temporaries in by_type.values():
        in_use: list[tuple[Point, int]] = []
        bounds = {each: live_ranges_of(each, may_split=False)[0].bounds() for each in temporaries}
        for each, (start, end) in sorted(bounds.items(), key=lambda pair: pair[1]):
            if in_use and in_use[0][0] < start:
                _, number = heappop(in_use)
            else:
                number = len(buffers)
                buffers.append([])
            buffers[number].append(each)
            heappush(in_use, (end, number))
    return [Arena(each, scope, memory, Home.TYPED_BUFFER) for each in buffers]


def separate_turns(arena: Arena, buffer: SSAValue) -> None:
    """Store to `buffer` wherever a loop nest starts to use it for the next temporary."""
    like = arena.temporaries[0].alloc.memref.type
    element = like.element_type
    if not element_count(like) or not isinstance(element, IntegerType | IndexType | AnyFloat):
        return
    for new in arena.chains[0][1:]:
        first = new.accesses[0].op if new.accesses else new.definition
        nest = arena.memory.order.outermost(first, new.definition)
        if nest.regions:
            zero = (
                FloatAttr(0.0, element)
                if isinstance(element, AnyFloat)
                else IntegerAttr(0, element)
            )
            value, index = arith.ConstantOp(zero), arith.ConstantOp(IntegerAttr(0, INDEX))
            store = memref.StoreOp.get(value, buffer, [index] * like.get_num_dims())
            insert_like([value, index, store], InsertPoint.before(nest), nest)
