"""A temporary that a rewrite would replace, with all that refers to it."""

from __future__ import annotations

from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers.model import Root, Usage
from xdsl_kernelgen.analysis.buffers.ops import defining_place, is_view
from xdsl_kernelgen.analysis.buffers.roots import Buffers
from xdsl_kernelgen.analysis.buffers.summaries import demands
from xdsl_kernelgen.transforms.copy_cleanup.refusal import RefusalError


class Temporary:
    def __init__(self, root: Root, buffers: Buffers) -> None:
        assert root.op is not None
        self.root, self.alloc = root, root.op
        self.value = self.alloc.results[0]
        self.disposal: dict[Operation, None] = {}
        """Its deallocations, and the views that serve nothing else. Users come first."""
        self.foreign_free: Operation | None = None
        """An op that may free it, and that cannot simply go."""
        self.layout_user: Operation | None = None
        self.alignment_user: Operation | None = None
        self.row_crosser: Operation | None = None
        self.unfit: dict[Attribute, RefusalError] = {}
        """The types that its users have been found not to take."""
        for access in root.accesses:
            if access.frees and access.op.name == "memref.dealloc" and access.roots == [root]:
                self.disposal[access.op] = None
            elif access.frees:
                self.foreign_free = access.op
        users: dict[Operation, None] = {}
        self.values: list[SSAValue] = []
        for value in reversed(root.values):
            if isinstance(value, OpResult) and is_view(value) and self._is_spare(value.op):
                self.disposal[value.op] = None
                continue
            self.values.append(value)
            for use in value.uses:
                if use.operation not in self.disposal:
                    users[use.operation] = None
                    self._note(use.operation, demands(buffers, use.operation, use.index))
        self.values.reverse()
        self.users = sorted(users, key=buffers.order.start.__getitem__)
        self.merges = [v for v in self.values if v is not self.value and not is_view(v)]
        """The results of selects, branches, loops and calls that may be the temporary."""

    def _is_spare(self, view: Operation) -> bool:
        uses = (use for result in view.results for use in result.uses)
        return view.name != "memref.reshape" and all(u.operation in self.disposal for u in uses)

    def _note(self, user: Operation, demand: Usage) -> None:
        if demand:
            if Usage.SEES_LAYOUT in demand:
                self.layout_user = user
            if Usage.NEEDS_ALIGNMENT in demand:
                self.alignment_user = user
            if Usage.CROSSES_ROWS in demand:
                self.row_crosser = user

    def merge_places(self) -> list[Operation]:
        return [defining_place(value) for value in self.merges]


def require_private(root: Root, side: str) -> None:
    """`side` is `source` or `target`."""
    if root.returned_by is not None:
        raise RefusalError(f"its {side} is returned at {{at}}", root.returned_by)
    if root.escape is not None:
        raise RefusalError(f"its {side} escapes through {{op}} at {{at}}", root.escape)
