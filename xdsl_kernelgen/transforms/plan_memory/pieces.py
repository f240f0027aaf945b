"""Cuts a temporary into the contents that it holds, each of which can lie anywhere.

    linalg.fill outs(%t)        |
    linalg.matmul ins(%t)       | one piece
    ...
    linalg.fill outs(%t)        |
    linalg.matmul ins(%t)       | another

A bufferizer reuses one buffer all through a network, which would otherwise be live throughout.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers.contents import Contents, contents_after
from xdsl_kernelgen.analysis.buffers.model import Access
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.analysis.order import Place
from xdsl_kernelgen.transforms.plan_memory.temporaries import Temporary


@dataclass(eq=False)
class Piece:
    temporary: Temporary
    origin: Operation
    """The overwrite that makes it, or else the allocation. It dies within the block of that op."""
    accesses: list[Access] = field(default_factory=list)

    def live_range(self) -> tuple[Place, Place]:
        """What a loop touches is live in all of the loop, unless it is made anew there."""
        order = self.temporary.buffers.order
        ops = [access.op for access in self.accesses] or [self.origin]
        first, last = (order.ancestors(op, self.origin)[-1] for op in (ops[0], ops[-1]))
        return order.start[first], order.end(last)


def pieces_of(temporary: Temporary, timeline: Timeline) -> list[Piece]:
    """At least one, in the order in which they begin."""
    rest = Piece(temporary, temporary.alloc)
    pieces = [rest]
    current: list[tuple[Piece, Contents]] = []  # Innermost last.
    accesses = (access for access in temporary.root.accesses if not access.only_frees)
    for access in sorted(accesses, key=lambda access: (access.at, access.writes)):
        while current and (current[-1][1].end is access or current[-1][1].until < access.at):
            current.pop()
        if contents := _begun_by(access, temporary, timeline):
            pieces.append(Piece(temporary, access.op))
            current.append((pieces[-1], contents))
        (current[-1][0] if current else rest).accesses.append(access)
    return [piece for piece in pieces if piece.accesses] or [rest]


def _begun_by(access: Access, temporary: Temporary, timeline: Timeline) -> Contents | None:
    if not temporary.has_only_views or not timeline.overwrites_all(access):
        return None
    contents = contents_after(timeline, access.op, temporary.root)
    return contents if contents and contents.start is access else None
