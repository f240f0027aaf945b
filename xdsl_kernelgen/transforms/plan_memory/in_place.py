"""An elementwise op writes over an input that dies there.

    linalg.exp ins(%a) outs(%b)      =>      %a and %b have the same offset
    ... no more use of %a ...

Each step of the op reads an element before it writes that one, and touches no other.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import AnyFloat, IntegerType
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.analysis.buffers.contents import goes_in_step
from xdsl_kernelgen.analysis.buffers.model import Access
from xdsl_kernelgen.analysis.buffers.ops import takes_any_layout
from xdsl_kernelgen.analysis.buffers.views import Views
from xdsl_kernelgen.transforms.plan_memory.pieces import Piece


def chains(pieces: Sequence[Piece], views: Views) -> list[list[Piece]]:
    """All the pieces, in lists in which each takes the place of the one before."""
    ranges = {piece: piece.live_range() for piece in pieces}
    dying: dict[Operation, list[Piece]] = {}
    for piece in pieces:
        if piece.accesses and _is_at_end(piece, piece.accesses[-1].op):
            dying.setdefault(piece.accesses[-1].op, []).append(piece)
    chain_of: dict[Piece, list[Piece]] = {}
    found: list[list[Piece]] = []
    for new in sorted(pieces, key=ranges.__getitem__):
        candidates = dying.get(new.origin, [])
        old = next((each for each in candidates if _may_overwrite(new, each, views)), None)
        if old in chain_of:
            candidates.remove(old)
            chain_of[new] = chain_of[old]
        else:
            found.append(chain_of.setdefault(new, []))
        chain_of[new].append(new)
    return found


def _is_at_end(piece: Piece, op: Operation) -> bool:
    """Otherwise a loop around `op` reads the piece again."""
    return op.parent is piece.origin.parent


def _may_overwrite(new: Piece, old: Piece, views: Views) -> bool:
    """`new` is made by the op that is the last to use `old`."""
    write = new.accesses[0]
    reads = [access for access in old.accesses if access.op is write.op]
    elements = (each.temporary.alloc.memref.type.element_type for each in (old, new))
    return (
        old is not new
        and takes_any_layout(write.op)  # A library may require its buffers to be apart.
        and _take_the_same_room(*elements)
        and all(goes_in_step(read, write) and _is_whole(read, old, views) for read in reads)
    )


def _is_whole(access: Access, piece: Piece, views: Views) -> bool:
    return access.buffer is not None and views.whole(access.buffer) is piece.temporary.alloc.memref


def _take_the_same_room(left: Attribute, right: Attribute) -> bool:
    if isinstance(left, IntegerType | AnyFloat) and isinstance(right, IntegerType | AnyFloat):
        return left == right or left.bitwidth == right.bitwidth in (8, 16, 32, 64)
    return left == right
